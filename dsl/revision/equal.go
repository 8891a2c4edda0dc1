package revision

import (
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/layout"
)

// Equal applies == to two values of the comparable type with the given word, and takes revisions for one type.
func Equal(word, a, b unsafe.Pointer) bool {
	return layout.Equal(word, a, b) || Any.Load() && equal(layout.TypeAt(word), a, b)
}

// EqualInterfaces is [Equal] for two interfaces that Go's own == has found to differ.
func EqualInterfaces(x, y layout.Interface, iface unsafe.Pointer) bool {
	if x.Tab == nil || y.Tab == nil {
		return x.Tab == y.Tab
	}
	t := Current(layout.TypeAt(layout.DynamicType(x.Tab, iface)))
	switch {
	case x.Tab != y.Tab && t != Current(layout.TypeAt(layout.DynamicType(y.Tab, iface))):
		return false
	case !t.Comparable():
		panic(layout.Error("runtime error: comparing uncomparable type " + t.String()))
	case layout.IsDirect(t):
		return x.Data == y.Data
	}
	return equal(t, x.Data, y.Data)
}

func equal(t reflect.Type, a, b unsafe.Pointer) bool {
	switch {
	case t.Kind() == reflect.Interface:
		return EqualInterfaces(*(*layout.Interface)(a), *(*layout.Interface)(b), layout.Word(t))
	case !HasInterface(t):
		return layout.Equal(layout.Word(t), a, b)
	}
	for _, p := range partsOf(t) {
		if !equal(p.typ, unsafe.Add(a, p.offset), unsafe.Add(b, p.offset)) {
			return false
		}
	}
	return true
}

// HasInterface reports whether == on a t compares an interface.
func HasInterface(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Interface:
		return true
	case reflect.Struct, reflect.Array:
		return layout.HasPointers(t) && partsOf(t) != nil
	}
	return false
}

// A part is a field or an element.
type part struct {
	typ    reflect.Type
	offset uintptr
}

var parts, mapWords sync.Map // by type

// partsOf returns what == compares of a struct or an array, or nil if there is no interface in that.
func partsOf(t reflect.Type) []part {
	if known, ok := parts.Load(t); ok {
		return known.([]part)
	}
	var list []part
	if t.Kind() == reflect.Struct {
		for f := range t.Fields() {
			if f.Name != "_" {
				list = append(list, part{f.Type, f.Offset})
			}
		}
	} else if HasInterface(t.Elem()) {
		for i := range uintptr(t.Len()) {
			list = append(list, part{t.Elem(), i * t.Elem().Size()})
		}
	}
	if !slices.ContainsFunc(list, func(p part) bool { return HasInterface(p.typ) }) {
		list = nil
	}
	parts.Store(t, list)
	return list
}

// MapWord returns the word with which to look up, set and delete keys in a map of type t, so that they are compared
// by [Equal]. The hash needs no change, because the hash of an interface leaves out its type.
func MapWord(t reflect.Type) unsafe.Pointer {
	if !HasInterface(t.Key()) {
		return layout.Word(t)
	}
	word, ok := mapWords.Load(t)
	if !ok {
		key := layout.Word(t.Key())
		sameKey := func(a, b unsafe.Pointer) bool { return Equal(key, a, b) }
		word, _ = mapWords.LoadOrStore(t, layout.MapWithEqual(t, sameKey))
	}
	return word.(unsafe.Pointer)
}
