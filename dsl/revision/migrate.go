package revision

import (
	"iter"
	"reflect"
	"strings"
	"sync"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/layout"
)

// Variables iterates over variables, each with its type and its address.
type Variables = iter.Seq2[reflect.Type, unsafe.Pointer]

// A walk follows pointers from some values, and gives each interface that it meets the current revision of the type
// that the interface holds.
type walk struct {
	// reader is set if the walk must go only where some library function is about to read.
	reader *Reader
	// inMaps is false if other goroutines may be writing to the maps, because to read one then is fatal.
	inMaps bool
	// captured returns the variables of a func value. If it is nil, the walk does not enter functions.
	captured func(fn unsafe.Pointer) Variables

	work []place
	seen map[place]bool
}

// A place is count values of one type in a row.
type place struct {
	typ     reflect.Type
	address unsafe.Pointer
	count   int
}

// Migrate renews all the values that the variables lead to. The function captured returns the variables of a closure.
// Migrate leaves maps alone unless the other goroutines stand still.
func Migrate(variables Variables, captured func(fn unsafe.Pointer) Variables, still bool) {
	w := walk{inMaps: still, captured: captured}
	for t, address := range variables {
		w.reach(t, address, 1)
	}
	w.finish()
}

// reach queues a place, unless the walk has been there or has nothing to do there.
func (w *walk) reach(t reflect.Type, address unsafe.Pointer, count int) {
	at := place{t, address, count}
	if address != nil && w.enters(t) && w.isNew(at) {
		w.work = append(w.work, at)
	}
}

// isNew reports whether this is the first time that it is asked about the place.
func (w *walk) isNew(at place) bool {
	if w.seen[at] {
		return false
	}
	if w.seen == nil {
		w.seen = map[place]bool{}
	}
	w.seen[at] = true
	return true
}

// finish visits all that is queued.
func (w *walk) finish() {
	for len(w.work) > 0 {
		next := w.work[len(w.work)-1]
		w.work = w.work[:len(w.work)-1]
		for i := range next.count {
			w.visit(next.typ, unsafe.Add(next.address, i*int(next.typ.Size())))
		}
	}
}

func (w *walk) enters(t reflect.Type) bool {
	return MayHoldInterface(t) && (w.reader == nil || w.reader.enters(t))
}

// MayHoldInterface reports whether a value of type t can lead to an interface.
func MayHoldInterface(t reflect.Type) bool {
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
	// The goroutines of servers and connections never stand still, so their data must be left alone.
	belongsToNet := t.Kind() == reflect.Struct && strings.HasPrefix(t.PkgPath()+"/", "net/")
	if seen[t] || belongsToNet {
		return false
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Chan:
		return leadsToInterface(t.Elem(), seen)
	case reflect.Map:
		return leadsToInterface(t.Key(), seen) || leadsToInterface(t.Elem(), seen)
	case reflect.Struct:
		for f := range t.Fields() {
			if leadsToInterface(f.Type, seen) {
				return true
			}
		}
	}
	return t.Kind() == reflect.Interface || t.Kind() == reflect.Func || t == syncMapType
}

// visit renews the value at p, queues what it points to, and reports whether the value itself has changed.
func (w *walk) visit(t reflect.Type, p unsafe.Pointer) (changed bool) {
	if !w.enters(t) {
		return false
	}
	switch t.Kind() {
	case reflect.Pointer:
		if w.reader == nil || w.reader.followsPointers {
			w.reach(t.Elem(), *(*unsafe.Pointer)(p), 1)
		}
	case reflect.Slice:
		w.reach(t.Elem(), (*layout.Slice)(p).Data, (*layout.Slice)(p).Len)
	case reflect.Chan:
		if channel := *(*unsafe.Pointer)(p); channel != nil && w.reader == nil {
			data, capacity := layout.Buffer(channel)
			w.reach(t.Elem(), data, capacity)
		}
	case reflect.Array:
		for i := range t.Len() {
			changed = w.visit(t.Elem(), unsafe.Add(p, i*int(t.Elem().Size()))) || changed
		}
	case reflect.Struct:
		return w.visitStruct(t, p)
	case reflect.Func:
		if fn := *(*unsafe.Pointer)(p); fn != nil && w.captured != nil {
			for t, address := range w.captured(fn) {
				w.reach(t, address, 1)
			}
		}
	case reflect.Map:
		w.visitMap(t, p)
	case reflect.Interface:
		return w.visitInterface(t, (*layout.Interface)(p))
	}
	return changed
}

func (w *walk) visitStruct(t reflect.Type, p unsafe.Pointer) (changed bool) {
	if t == syncMapType {
		if w.reader == nil {
			w.visitSyncMap((*sync.Map)(p))
		}
		return false
	}
	if pointer := layout.PointerInAtomic(t); pointer != nil && w.reader == nil {
		return w.visit(pointer, p)
	}
	for f := range t.Fields() {
		if w.reader == nil || w.reader.reads(f) {
			changed = w.visit(f.Type, unsafe.Add(p, f.Offset)) || changed
		}
	}
	return changed
}

// visitMap renews the entries where they lie, which other goroutines that read the map do not notice.
// A key keeps its place, because the hash of an interface leaves out its type.
func (w *walk) visitMap(t reflect.Type, p unsafe.Pointer) {
	m := *(*unsafe.Pointer)(p)
	if !w.inMaps || !w.isNew(place{t, m, 0}) {
		return
	}
	var cursor layout.MapCursor
	for {
		key, elem := layout.MapNext(layout.Word(t), m, &cursor)
		if key == nil {
			break
		}
		w.visit(t.Elem(), elem)
		if w.reader != nil {
			w.visit(t.Key(), key)
		}
	}
	if w.reader == nil && MayHoldInterface(t.Key()) {
		w.moveKeys(reflect.NewAt(t, p).Elem())
	}
}

// moveKeys renews the keys of a map by deleting and inserting them. That also works for a key that is a reflect.Type,
// whose hash does change.
func (w *walk) moveKeys(m reflect.Value) {
	for _, old := range m.MapKeys() {
		key := layout.AddressOf(old)
		changed := w.visit(old.Type(), key)
		if elem := m.MapIndex(old); changed && elem.IsValid() {
			m.SetMapIndex(old, reflect.Value{})
			m.SetMapIndex(reflect.NewAt(old.Type(), key).Elem(), elem)
		}
	}
}

var syncMapType = reflect.TypeFor[sync.Map]()

func (w *walk) visitSyncMap(entries *sync.Map) {
	type move struct{ old, key, value any }
	var moves []move
	for old, value := range entries.Range {
		m := move{old, old, value}
		keyChanged := w.visit(anyType, unsafe.Pointer(&m.key))
		valueChanged := w.visit(anyType, unsafe.Pointer(&m.value))
		if keyChanged || valueChanged {
			moves = append(moves, m)
		}
	}
	for _, m := range moves {
		entries.Delete(m.old)
		entries.Store(m.key, m.value)
	}
}

func (w *walk) visitInterface(t reflect.Type, x *layout.Interface) (changed bool) {
	if x.Tab == nil {
		return false
	}
	if renewed := Renew(*x, layout.Word(t)); renewed.Tab != x.Tab {
		x.Tab, changed = renewed.Tab, true
	}
	held := layout.TypeAt(layout.DynamicType(x.Tab, layout.Word(t)))
	switch {
	case held == reflectType:
		if word := layout.Word(Current(layout.TypeAt(x.Data))); word != x.Data && w.reader == nil {
			x.Data, changed = word, true
		}
	case layout.IsDirect(held):
		changed = w.visit(held, unsafe.Pointer(&x.Data)) || changed
	default:
		w.reach(held, x.Data, 1)
	}
	return changed
}

// reflectType is the type of the values that a reflect.Type holds.
var reflectType = reflect.TypeOf(anyType)
