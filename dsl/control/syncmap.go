package control

import (
	"maps"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/layout"
)

// A syncMap is the model of a sync.Map. Each key has an object of its own, so operations on different keys commute.
type syncMap struct {
	*object
	entries   map[any]*entry
	additions int // counts the stores of a key that was absent
}

type entry struct {
	*object
	value   any
	present bool
}

var (
	syncMapSite = siteFor[sync.Map]("a sync.Map")
	poolNewSite = siteFor[func() any]("the New of a sync.Pool")
)

// forgetSyncMaps drops the model of each sync.Map that begins in a word which is overwritten, as by m = sync.Map{}.
func (w *word) forgetSyncMaps() {
	if o := w.objects[0]; o != nil {
		if _, isMap := o.model.(*syncMap); isMap {
			o.model = nil
		}
	}
}

func (g *goroutine) syncMapAt(real *sync.Map) *syncMap {
	o := g.objectAt(unsafe.Pointer(real))
	g.check(o.address, 4, syncMapSite, atomically)
	if o.model == nil {
		m := &syncMap{object: o, entries: map[any]*entry{}}
		values := map[any]any{}
		for key, value := range real.Range {
			values[key] = value
		}
		for _, key := range sortedKeys(g, values) {
			m.entries[key] = &entry{g.newObject(nil), values[key], true}
		}
		o.model = m
	}
	return o.model.(*syncMap)
}

func sortedKeys[V any](g *goroutine, m map[any]V) (keys []any) {
	for _, key := range slices.SortedFunc(reflect.ValueOf(m).Seq(), g.memory.compareKeys) {
		keys = append(keys, key.Interface())
	}
	return keys
}

// updateEntry is an event on one key. The function may change the entry, and reports whether it has.
// The results are the entry as it was before.
func updateEntry(real *sync.Map, key any, update func(*entry) bool) (value any, present bool) {
	g := active.current
	m := g.syncMapAt(real)
	if m.entries[key] == nil {
		g.memory.rank(reflect.ValueOf(key))
		m.entries[key] = &entry{object: g.newObject(nil)}
	}
	e := m.entries[key]
	g.turn()
	g.acquire(e.last)
	value, present = e.value, e.present
	verb := "looks up "
	hasChanged := update != nil && update(e)
	if hasChanged {
		verb = "changes "
	}
	if e.present && !present {
		m.additions++
	}
	if g.Narrate {
		g.narrate(verb + m.label() + "[" + valueText(reflect.ValueOf(key)) + "]")
	}
	if hasChanged {
		g.use(e.id, Writes)
		g.use(m.id, Commutes)
		g.change()
		e.last = g.release()
	} else {
		g.use(e.id, Reads)
	}
	return value, present
}

func (e *entry) holds(value any) bool { return e.present && e.value == value }

func (e *entry) store(value any) bool {
	e.value, e.present = value, true
	return true
}

func (e *entry) remove() (wasPresent bool) {
	wasPresent = e.present
	e.value, e.present = nil, false
	return wasPresent
}

// rangeSyncMap visits the keys that are present when it begins, in an order that is a choice.
// Whether it visits a key that is stored meanwhile is a choice too.
func rangeSyncMap(real *sync.Map, visit func(key, value any) bool) {
	g := active.current
	m := g.syncMapAt(real)
	isVisited, isDue := map[any]bool{}, map[any]bool{}
	isDone := func(key any) bool { return isVisited[key] || !m.entries[key].present }
	g.turn()
	g.use(m.id, Reads)
	keys, additions := slices.DeleteFunc(sortedKeys(g, m.entries), isDone), m.additions
	for _, key := range keys {
		isDue[key] = true
	}
	for len(keys) > 0 {
		if len(isDue) == 0 && g.choose(2) == 0 {
			return
		}
		i := g.choose(len(keys))
		key := keys[i]
		keys = slices.Delete(keys, i, i+1)
		isVisited[key] = true
		delete(isDue, key)
		if value, present := updateEntry(real, key, nil); present && !visit(key, value) {
			return
		}
		g.turn()
		g.use(m.id, Reads)
		if m.additions != additions {
			keys, additions = slices.DeleteFunc(sortedKeys(g, m.entries), isDone), m.additions
			maps.DeleteFunc(isDue, func(key any, _ bool) bool { return isDone(key) })
		}
	}
}

func syncMapModels() map[string]any {
	swap := func(m *sync.Map, key, value any) (any, bool) {
		return updateEntry(m, key, func(e *entry) bool { return e.store(value) })
	}
	remove := func(m *sync.Map, key any) (any, bool) { return updateEntry(m, key, (*entry).remove) }
	return map[string]any{
		"(*sync.Map).Load":          func(m *sync.Map, key any) (any, bool) { return updateEntry(m, key, nil) },
		"(*sync.Map).Swap":          swap,
		"(*sync.Map).Store":         func(m *sync.Map, key, value any) { swap(m, key, value) },
		"(*sync.Map).LoadAndDelete": remove,
		"(*sync.Map).Delete":        func(m *sync.Map, key any) { remove(m, key) },
		"(*sync.Map).Range":         rangeSyncMap,
		"(*sync.Map).Clear": func(m *sync.Map) {
			rangeSyncMap(m, func(key, _ any) bool {
				remove(m, key)
				return true
			})
		},
		"(*sync.Map).LoadOrStore": func(m *sync.Map, key, value any) (any, bool) {
			old, present := updateEntry(m, key, func(e *entry) bool { return !e.present && e.store(value) })
			if present {
				return old, true
			}
			return value, false
		},
		"(*sync.Map).CompareAndSwap": func(m *sync.Map, key, old, value any) bool {
			was, present := updateEntry(m, key, func(e *entry) bool { return e.holds(old) && e.store(value) })
			return present && was == old
		},
		"(*sync.Map).CompareAndDelete": func(m *sync.Map, key, old any) bool {
			was, present := updateEntry(m, key, func(e *entry) bool { return e.holds(old) && e.remove() })
			return present && was == old
		},
		"(*sync.Pool).Put": putInPool,
		"(*sync.Pool).Get": getFromPool,
	}
}

// A sync.Pool may forget its values at any time. It is empty when a run begins, and Get chooses.

func putInPool(p *sync.Pool, value any) {
	if value == nil {
		return
	}
	g := active.current
	o := g.objectAt(unsafe.Pointer(p))
	g.turn()
	g.use(o.id, Writes)
	g.change()
	if g.Narrate {
		g.narrate("puts a value in " + o.label())
	}
	values, _ := o.model.([]any)
	o.model, o.stamps = append(values, value), append(o.stamps, g.release())
}

func getFromPool(p *sync.Pool) any {
	g := active.current
	o := g.objectAt(unsafe.Pointer(p))
	hasChoice := !g.keepsTurn
	g.turn()
	g.use(o.id, Writes)
	values, _ := o.model.([]any)
	i := len(values) - 1
	if hasChoice {
		i -= g.choose(len(values) + 1)
	}
	if i < 0 {
		Read(unsafe.Pointer(&p.New), poolNewSite)
	}
	if i < 0 && p.New == nil {
		return nil
	}
	if i < 0 {
		observed := g.observer.Func(layout.DataOf(p.New), reflect.TypeOf(p.New))
		return (*(*func() any)(unsafe.Pointer(&observed)))()
	}
	value := values[i]
	g.acquire(o.stamps[i])
	g.change()
	o.model, o.stamps = slices.Delete(values, i, i+1), slices.Delete(o.stamps, i, i+1)
	if g.Narrate {
		g.narrate("gets a used value from " + o.label())
	}
	return value
}
