// Package revision lets a type gain or lose methods while values of it exist.
//
// The runtime and the libraries remember which methods a type lacks. So a type with other methods has to be a new
// run-time type of the same layout, which is called a revision. Values in interfaces then have to be renewed:
// their first word must name the new revision.
//
// [Migrate] renews the values that variables lead to. Others, such as those of a running goroutine, cannot be found.
// So comparisons and maps take all revisions for one type, and a value is renewed when code looks for its methods:
// in a type assertion, and on its way to a library (see [Reader]).
package revision

import (
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
	"weak"

	"github.com/gophernb/gophernb/dsl/layout"
)

var (
	// Any is set from the first revision on. Compiled code reads it as a uint32.
	Any atomic.Bool

	families sync.Map // each revision → the *atomic.Value with the current one
	// suspects is set at a hash of each revision's address, which clears most other types in one load.
	suspects [1 << 12]atomic.Bool
)

func suspect(word unsafe.Pointer) *atomic.Bool {
	return &suspects[uintptr(word)>>4%uintptr(len(suspects))]
}

// Note says that the types are revisions of one, and that the last is the current one.
func Note(revisions []reflect.Type) {
	Any.Store(true)
	defer renewedMaps.Clear()
	itself := func(t reflect.Type) reflect.Type { return t }
	for _, derive := range []func(reflect.Type) reflect.Type{itself, reflect.PointerTo, reflect.SliceOf} {
		family, _ := families.LoadOrStore(derive(revisions[0]), new(atomic.Value))
		family.(*atomic.Value).Store(derive(revisions[len(revisions)-1]))
		for _, t := range revisions {
			families.Store(derive(t), family)
			suspect(layout.Word(derive(t))).Store(true)
		}
	}
}

// Current returns the current revision of t.
func Current(t reflect.Type) reflect.Type {
	if suspect(layout.Word(t)).Load() {
		if family, ok := families.Load(t); ok {
			return family.(*atomic.Value).Load().(reflect.Type)
		}
	}
	return t
}

// Renew returns x, whose type has the word iface, with the current revision of the type that it holds.
func Renew(x layout.Interface, iface unsafe.Pointer) layout.Interface {
	if !Any.Load() || x.Tab == nil {
		return x
	}
	if held := layout.DynamicType(x.Tab, iface); suspect(held).Load() {
		if tab := layout.Tab(Current(layout.TypeAt(iface)), layout.Word(Current(layout.TypeAt(held)))); tab != nil {
			x.Tab = tab
		}
	}
	return x
}

// renewedMaps has a *sync.Once for each sync.Map that has been used since the last revision, by a weak pointer.
var renewedMaps sync.Map

// RenewKeys renews what m holds, once after each revision, for it compares keys with Go's own ==.
func RenewKeys(m *sync.Map) {
	if !Any.Load() || m == nil {
		return
	}
	key := weak.Make(m)
	once, ok := renewedMaps.Load(key)
	if !ok {
		once, ok = renewedMaps.LoadOrStore(key, new(sync.Once))
		if !ok {
			runtime.AddCleanup(m, func(key weak.Pointer[sync.Map]) { renewedMaps.Delete(key) }, key)
		}
	}
	once.(*sync.Once).Do(func() {
		var w walk
		w.visitSyncMap(m)
		w.finish()
	})
}

var anyType = reflect.TypeFor[any]()
