package control

import (
	"cmp"
	"reflect"
	"slices"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/layout"
)

// A whole map counts as one variable, as it does for Go's race detector.

// A savedMap is an entry of the undo log.
type savedMap struct {
	m            reflect.Value
	keys, values []reflect.Value
}

func mapAt(m unsafe.Pointer, t reflect.Type) reflect.Value {
	return reflect.NewAt(t, unsafe.Pointer(&m)).Elem()
}

func saveMap(m reflect.Value) savedMap {
	saved := savedMap{m: m}
	for key, value := range m.Seq2() {
		saved.keys, saved.values = append(saved.keys, key), append(saved.values, value)
	}
	return saved
}

func (s savedMap) restore() {
	if !s.hasChanged() {
		return
	}
	s.m.Clear()
	for i, key := range s.keys {
		s.m.SetMapIndex(key, s.values[i])
	}
}

func (g *goroutine) accessMap(m unsafe.Pointer, site *Site, k kind) (mustSave bool) {
	if g.IsRacy != nil && g.isRacy(site) {
		g.takeTurnOn(m, 1, site, k)
	}
	return g.check(m, 1, site, k)
}

// ReadMap precedes a look at a map.
func ReadMap(m unsafe.Pointer, site *Site) {
	if m != nil {
		active.current.accessMap(m, site, 0)
	}
}

// WriteMap precedes a change to a map.
func WriteMap(m unsafe.Pointer, site *Site) {
	if m == nil {
		return
	}
	g := active.current
	if g.accessMap(m, site, writing) {
		g.memory.maps = append(g.memory.maps, saveMap(mapAt(m, site.Type)))
		g.work(mapAt(m, site.Type).Len())
	}
	g.change()
}

// Rank precedes the insertion of a key that may hold pointers. Their addresses differ from run to run,
// so they are ordered by when they first became keys.
func Rank(key unsafe.Pointer, site *Site) {
	active.memory.rank(reflect.NewAt(site.Type.Key(), key).Elem())
}

func (m *memory) rank(key reflect.Value) {
	switch key.Kind() {
	case reflect.Pointer, reflect.Chan, reflect.UnsafePointer:
		if m.ranks == nil {
			m.ranks = map[unsafe.Pointer]int{}
		}
		if m.ranks[key.UnsafePointer()] == 0 {
			m.ranks[key.UnsafePointer()] = len(m.ranks) + 1
		}
	default:
		for _, part := range partsOf(key) {
			m.rank(part)
		}
	}
}

// partsOf returns the fields, the elements or the dynamic value of a key.
func partsOf(key reflect.Value) (parts []reflect.Value) {
	switch key.Kind() {
	case reflect.Struct:
		for i := range key.NumField() {
			parts = append(parts, key.Field(i))
		}
	case reflect.Array:
		for i := range key.Len() {
			parts = append(parts, key.Index(i))
		}
	case reflect.Interface:
		if !key.IsNil() {
			parts = append(parts, key.Elem())
		}
	}
	return parts
}

// compareKeys orders keys in the same way in every run.
func (m *memory) compareKeys(a, b reflect.Value) int {
	switch kind := a.Kind(); {
	case a.Type() != b.Type():
		return cmp.Compare(a.Type().String(), b.Type().String())
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	case kind == reflect.Pointer || kind == reflect.Chan || kind == reflect.UnsafePointer:
		byRank := cmp.Compare(m.ranks[a.UnsafePointer()], m.ranks[b.UnsafePointer()])
		return cmp.Or(byRank, cmp.Compare(a.Pointer(), b.Pointer()))
	case kind == reflect.String:
		return cmp.Compare(a.String(), b.String())
	}
	return cmp.Or(slices.CompareFunc(partsOf(a), partsOf(b), m.compareKeys), cmp.Compare(valueText(a), valueText(b)))
}

// SortedKeys returns the keys of a map in a fixed order. There is none if several keys hold pointers.
func SortedKeys(m reflect.Value) (keys []reflect.Value, ok bool) {
	var order memory
	for key := range m.Seq() {
		order.rank(key)
	}
	return slices.SortedFunc(m.Seq(), order.compareKeys), len(order.ranks) < 2
}

// Clear precedes the built-in function, for the map or the slice in x.
func Clear(x any, site *Site) {
	v := reflect.ValueOf(x)
	if v.Kind() == reflect.Map {
		WriteMap(v.UnsafePointer(), NewSite(site.Name, v.Type()))
	} else {
		active.current.access(v.UnsafePointer(), NewSite(site.Name, v.Type().Elem()), v.Len(), writing)
	}
}

func cloneMap(m any) any {
	from := reflect.ValueOf(m)
	ReadMap(from.UnsafePointer(), NewSite("a map that is cloned", from.Type()))
	return layout.CloneMap(m)
}
