package revision

import (
	"iter"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
)

// A migration gives the values in interfaces the current revisions of their types, so that they have the new methods.
// It does not see into compiled closures.
type migration struct {
	inMaps bool
	work   []place
	seen   map[place]bool
}

// A place is count values of one type in a row.
type place struct {
	typ     reflect.Type
	address unsafe.Pointer
	count   int
}

// Migrate renews the values that the variables, each with its type and address, lead to. It leaves maps alone unless the goroutines stand still,
// for to read one while it is written is fatal.
func Migrate(still bool, variables iter.Seq2[reflect.Type, unsafe.Pointer]) {
	m := migration{inMaps: still, seen: map[place]bool{}}
	for t, address := range variables {
		m.reach(t, address, 1)
	}
	for len(m.work) > 0 {
		next := m.work[len(m.work)-1]
		m.work = m.work[:len(m.work)-1]
		for i := range next.count {
			m.visit(next.typ, unsafe.Add(next.address, i*int(next.typ.Size())))
		}
	}
}

// MigrateOne is [Migrate] for one variable, while goroutines run.
func MigrateOne[T any](p *T) {
	Migrate(false, func(yield func(reflect.Type, unsafe.Pointer) bool) { yield(reflect.TypeFor[T](), unsafe.Pointer(p)) })
}

func (m *migration) reach(t reflect.Type, address unsafe.Pointer, count int) {
	if at := (place{t, address, count}); address != nil && matters(t) && !m.seen[at] {
		m.seen[at] = true
		m.work = append(m.work, at)
	}
}

// matters reports whether a t can lead to an interface.
func matters(t reflect.Type) bool {
	if !layout.HasPointers(t) {
		return false
	}
	answer, ok := mayHold.Load(t)
	if !ok {
		answer, _ = mayHold.LoadOrStore(t, leadsToInterface(t, map[reflect.Type]bool{}))
	}
	return answer.(bool)
}

var mayHold sync.Map // by type

func leadsToInterface(t reflect.Type, seen map[reflect.Type]bool) bool {
	// The goroutines of servers and connections do not stand still.
	if seen[t] || t == syncMapType || t.Kind() == reflect.Struct && strings.HasPrefix(t.PkgPath()+"/", "net/") {
		return t == syncMapType
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Chan:
		return leadsToInterface(t.Elem(), seen)
	case reflect.Map:
		return leadsToInterface(t.Key(), seen) || leadsToInterface(t.Elem(), seen)
	case reflect.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return leadsToInterface(f.Type, seen) })
	}
	return t.Kind() == reflect.Interface || t.Kind() == reflect.Func
}

// visit migrates the value at p, queues what it points to, and reports whether it has changed.
func (m *migration) visit(t reflect.Type, p unsafe.Pointer) (changed bool) {
	if t == syncMapType {
		m.visitSyncMap((*sync.Map)(p))
		return false
	}
	if !matters(t) {
		return false
	}
	switch t.Kind() {
	case reflect.Pointer:
		m.reach(t.Elem(), *(*unsafe.Pointer)(p), 1)
	case reflect.Slice:
		m.reach(t.Elem(), (*layout.Slice)(p).Data, (*layout.Slice)(p).Len)
	case reflect.Chan:
		if channel := *(*unsafe.Pointer)(p); channel != nil {
			data, capacity := layout.Buffer(channel)
			m.reach(t.Elem(), data, capacity)
		}
	case reflect.Array:
		for i := range t.Len() {
			changed = m.visit(t.Elem(), unsafe.Add(p, i*int(t.Elem().Size()))) || changed
		}
	case reflect.Struct:
		if t.PkgPath() == "sync/atomic" && strings.HasPrefix(t.Name(), "Pointer[") { // its first field only tells the type
			return m.visit(t.Field(0).Type.Elem(), p)
		}
		for f := range t.Fields() {
			changed = m.visit(f.Type, unsafe.Add(p, f.Offset)) || changed
		}
	case reflect.Func:
		if c := ir.ClosureAt(*(*unsafe.Pointer)(p)); c != nil {
			for i, captured := range c.Env {
				m.reach(c.Func.Load().Regs[i].Type.Elem(), captured, 1)
			}
		}
	case reflect.Map:
		m.visitMap(t, p)
	case reflect.Interface:
		return m.visitInterface(t, (*layout.Interface)(p))
	}
	return changed
}

func (m *migration) visitMap(t reflect.Type, p unsafe.Pointer) {
	at := place{t, *(*unsafe.Pointer)(p), 0}
	if m.seen[at] || !m.inMaps {
		return
	}
	m.seen[at] = true
	entries := reflect.NewAt(t, p).Elem()
	for _, old := range entries.MapKeys() {
		if value := entries.MapIndex(old); value.IsValid() {
			key, elem := layout.AddressOf(old), layout.AddressOf(value)
			keyChanged := m.visit(t.Key(), key)
			if keyChanged {
				entries.SetMapIndex(old, reflect.Value{})
			}
			if m.visit(t.Elem(), elem) || keyChanged {
				entries.SetMapIndex(reflect.NewAt(t.Key(), key).Elem(), reflect.NewAt(t.Elem(), elem).Elem())
			}
		}
	}
}

var syncMapType = reflect.TypeFor[sync.Map]()

func (m *migration) visitSyncMap(entries *sync.Map) {
	var moves [][3]any
	for old, value := range entries.Range {
		key := old
		if keyChanged := m.visit(anyType, unsafe.Pointer(&key)); m.visit(anyType, unsafe.Pointer(&value)) || keyChanged {
			moves = append(moves, [3]any{old, key, value})
		}
	}
	for _, move := range moves {
		entries.Delete(move[0])
		entries.Store(move[1], move[2])
	}
}

func (m *migration) visitInterface(t reflect.Type, x *layout.Interface) (changed bool) {
	if x.Tab == nil {
		return false
	}
	held := layout.TypeAt(layout.DynamicType(x.Tab, layout.Word(t)))
	if held == reflect.TypeOf(held) { // it is a reflect.Type
		old := x.Data
		if word := layout.Word(Current(layout.TypeAt(old))); word != old {
			x.Data = word
		}
		return x.Data != old
	}
	current := Current(held)
	if tab := layout.Tab(Current(t), layout.Word(current)); tab != nil && tab != x.Tab {
		x.Tab, changed = tab, true
	}
	if layout.IsDirect(current) {
		return m.visit(current, unsafe.Pointer(&x.Data)) || changed
	}
	m.reach(current, x.Data, 1)
	return changed
}
