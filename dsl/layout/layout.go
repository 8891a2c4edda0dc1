// Package layout holds everything that depends on the insides of Go's runtime and standard library: type descriptors,
// interfaces, maps, func values, goroutines, the text of stack dumps, and private names.
// [Check] and [CheckSource] probe these assumptions, and docs/go-release.md says what to do when one fails.
package layout

import (
	"reflect"
	"unsafe"
)

// An Interface is the two words of an interface value.
// Tab is the type descriptor in an empty interface and the itab in any other.
type Interface struct{ Tab, Data unsafe.Pointer }

// A Slice is the three words of a slice.
type Slice struct {
	Data     unsafe.Pointer
	Len, Cap int
}

// An Itab pairs an interface type with a dynamic type. Methods is as long as the interface's method set.
type Itab struct {
	Interface, Type unsafe.Pointer
	Hash            uint32
	Methods         [1 << 16]unsafe.Pointer
}

// descriptor is the part that the descriptors of all types share.
type descriptor struct {
	size, pointerBytes uintptr
	hash               uint32
	flags              uint8
	_                  [3]uint8
	equal              func(a, b unsafe.Pointer) bool
	_                  unsafe.Pointer
	name, pointerTo    int32
}

const (
	flagExtraStar = 1 << 1
	flagRegular   = 1 << 3
	flagDirect    = 1 << 5
)

func descriptorOf(t reflect.Type) *descriptor { return (*descriptor)(Word(t)) }

// Word returns the address of t's descriptor, which is how an empty interface names t.
func Word(t reflect.Type) unsafe.Pointer { return (*Interface)(unsafe.Pointer(&t)).Data }

// TypeAt is the inverse of [Word].
func TypeAt(word unsafe.Pointer) reflect.Type {
	return reflect.TypeOf(*(*any)(unsafe.Pointer(&Interface{Tab: word})))
}

// DataOf returns the one word that a pointer, map, channel or func value is.
func DataOf(value any) unsafe.Pointer { return (*Interface)(unsafe.Pointer(&value)).Data }

// IsDirect reports whether an interface holds a t in its data word, not behind it.
func IsDirect(t reflect.Type) bool { return descriptorOf(t).flags&flagDirect != 0 }

// HasPointers reports whether the collector looks inside a t.
func HasPointers(t reflect.Type) bool { return descriptorOf(t).pointerBytes != 0 }

// Equal applies == to two values of the comparable type with the given word.
func Equal(word, a, b unsafe.Pointer) bool { return (*descriptor)(word).equal(a, b) }

// Tab returns the first word of an interface of type iface that holds the type with the given word,
// or nil if that type does not implement iface.
func Tab(iface reflect.Type, word unsafe.Pointer) unsafe.Pointer {
	if iface.NumMethod() == 0 {
		return word
	}
	return GetItab(Word(iface), word, true)
}

// DynamicType returns the word of the type that an interface of type from holds, given its first word.
func DynamicType(tab, from unsafe.Pointer) unsafe.Pointer {
	if tab == nil || TypeAt(from).NumMethod() == 0 {
		return tab
	}
	return (*Itab)(tab).Type
}

// An Error is a run-time error that the runtime has no way to raise for us.
type Error string

func (e Error) Error() string { return string(e) }

// RuntimeError makes e a [runtime.Error].
func (Error) RuntimeError() {}

// A View reads memory as one type.
type View struct{ value reflect.Value }

// ViewOf returns the view for t.
func ViewOf(t reflect.Type) View { return View{reflect.NewAt(t, unsafe.Pointer(&View{})).Elem()} }

// At returns the variable at p.
func (v View) At(p unsafe.Pointer) reflect.Value {
	(*Interface)(unsafe.Pointer(&v.value)).Data = p
	return v.value
}

// AddressOf returns the address of a copy of v.
func AddressOf(v reflect.Value) unsafe.Pointer {
	p := reflect.New(v.Type())
	p.Elem().Set(v)
	return p.UnsafePointer()
}

// The runtime's own operations. Each word is that of the type to operate on.

//go:linkname Move runtime.typedmemmove
//go:noescape
func Move(word, dst, src unsafe.Pointer)

//go:linkname Clear reflect.typedmemclr
//go:noescape
func Clear(word, p unsafe.Pointer)

//go:linkname New reflect.unsafe_New
func New(word unsafe.Pointer) unsafe.Pointer

//go:linkname MakeSlice runtime.makeslice
func MakeSlice(elem unsafe.Pointer, length, capacity int) unsafe.Pointer

//go:linkname GrowSlice runtime.growslice
func GrowSlice(old unsafe.Pointer, newLen, oldCap, added int, elem unsafe.Pointer) Slice

//go:linkname CopySlice reflect.typedslicecopy
//go:noescape
func CopySlice(elem unsafe.Pointer, dst, src Slice) int

//go:linkname MakeChan reflect.makechan
func MakeChan(word unsafe.Pointer, size int) unsafe.Pointer

//go:linkname GetItab runtime.getitab
func GetItab(iface, word unsafe.Pointer, mayFail bool) unsafe.Pointer

//go:linkname addReflectOff reflect.addReflectOff
func addReflectOff(unsafe.Pointer) int32
