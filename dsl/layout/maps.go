package layout

import (
	"reflect"
	"unsafe"
)

//go:linkname MakeMap runtime.makemap
func MakeMap(word unsafe.Pointer, hint int, into unsafe.Pointer) unsafe.Pointer

//go:linkname MapAccess runtime.mapaccess2
//go:noescape
func MapAccess(word, m, key unsafe.Pointer) (elem unsafe.Pointer, ok bool)

//go:linkname MapAssign runtime.mapassign
//go:noescape
func MapAssign(word, m, key unsafe.Pointer) (elem unsafe.Pointer)

//go:linkname MapDelete runtime.mapdelete
//go:noescape
func MapDelete(word, m, key unsafe.Pointer)

//go:linkname mapiterinit runtime.mapiterinit
func mapiterinit(word, m unsafe.Pointer, c *MapCursor)

//go:linkname mapiternext runtime.mapiternext
func mapiternext(c *MapCursor)

// A MapCursor is the state of a range loop over a map. The zero value is at the start.
type MapCursor struct {
	key, elem, word, _ unsafe.Pointer
}

// MapNext advances c and returns the addresses of the entry's key and element, or nil at the end.
func MapNext(word, m unsafe.Pointer, c *MapCursor) (key, elem unsafe.Pointer) {
	if c.word == nil {
		mapiterinit(word, m, c)
	} else {
		mapiternext(c)
	}
	return c.key, c.elem
}

type mapDescriptor struct {
	descriptor
	key, elem, group unsafe.Pointer
	hasher           func(key unsafe.Pointer, seed uintptr) uintptr
}

func mapDescriptorOf(t reflect.Type) *mapDescriptor { return (*mapDescriptor)(Word(t)) }

// MapOf is [reflect.MapOf], with the compiler's hash function for the commonest keys.
// It gives the same hashes as reflect's, sooner.
func MapOf(key, elem reflect.Type) reflect.Type {
	t := reflect.MapOf(key, elem)
	var model reflect.Type
	switch key.Kind() {
	case reflect.Int, reflect.Int64, reflect.Uint, reflect.Uint64, reflect.Pointer:
		model = reflect.TypeFor[map[int]int]()
	case reflect.String:
		model = reflect.TypeFor[map[string]int]()
	}
	if model != nil && descriptorOf(t).madeAtRunTime() {
		mapDescriptorOf(t).hasher = mapDescriptorOf(model).hasher
	}
	return t
}

// madeAtRunTime reports whether d may be written to. The linker's names have positive offsets.
func (d *descriptor) madeAtRunTime() bool { return d.name < 0 }

// MapWithEqual returns a word that the runtime's map functions take in place of t's, and with which they compare keys
// by equal. The caller must keep t alive.
//
//go:nocheckptr
func MapWithEqual(t reflect.Type, equal func(a, b unsafe.Pointer) bool) unsafe.Pointer {
	type whole[T any] struct {
		head T
		rest [8]uintptr // a struct's fields, an interface's methods, a map's sizes
	}
	m, key := *(*whole[mapDescriptor])(Word(t)), *(*whole[descriptor])(Word(t.Key()))
	key.head.equal, m.head.key = equal, unsafe.Pointer(&key)
	return unsafe.Pointer(&m)
}
