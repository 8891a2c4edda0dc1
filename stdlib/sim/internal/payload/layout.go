// Package payload copies and fingerprints values of any type, unexported fields included.
// It holds all the unsafe code of package sim.
package payload

import (
	"encoding/binary"
	"errors"
	"hash/maphash"
	"math/bits"
	"reflect"
	"sync"
	"time"
	"unsafe"
)

// A Layout says where the values of one type keep their data and their references.
type Layout struct {
	// Flat says that the values refer to nothing that can change, so that they need no copying.
	Flat bool
	// Tag tells the type from others in a fingerprint.
	Tag uint64

	word     unsafe.Pointer // the type, as an interface holds it
	typ      reflect.Type
	size     uintptr
	oneWord  bool    // a value is eight bytes of plain data
	short    uintptr // the size of a value that is 9 to 16 bytes of plain data, but for padding at its end; else 0
	indirect bool    // an interface holds the address of the value
	data     []span
	strings  []uintptr
	refs     []ref
}

// A span is a run of bytes that holds numbers, with no padding.
type span struct{ offset, size uintptr }

// A ref is a field that refers to other memory.
type ref struct {
	offset uintptr
	typ    reflect.Type
	kind   reflect.Kind
	word   unsafe.Pointer
	elem   func() *Layout // worked out when first needed, since a type may refer to itself
}

// An eface is how Go stores an any.
type eface struct{ typ, data unsafe.Pointer }

func unpack(v *any) *eface { return (*eface)(unsafe.Pointer(v)) }

func wordOf(t reflect.Type) unsafe.Pointer { return reflect.ValueOf(t).UnsafePointer() }

var (
	layouts   sync.Map // by reflect.Type
	nilLayout = Layout{Flat: true}
	seed      = maphash.MakeSeed()
)

// LayoutOf returns the layout of v's type.
func LayoutOf(v any) *Layout {
	if v == nil {
		return &nilLayout
	}
	return layoutOf(reflect.TypeOf(v))
}

// A Cache makes [LayoutOf] quick for one goroutine. Its zero value is ready to use.
type Cache [16]*Layout

// Of returns the layout of v's type.
func (c *Cache) Of(v any) *Layout {
	slot := &c[uint64(uintptr(unpack(&v).typ))*mixer>>60]
	if *slot == nil || !(*slot).Describes(v) {
		*slot = LayoutOf(v)
	}
	return *slot
}

const mixer = 0x9e3779b97f4a7c15

func layoutOf(t reflect.Type) *Layout {
	if l, ok := layouts.Load(t); ok {
		return l.(*Layout)
	}
	word := wordOf(t)
	l := &Layout{Tag: maphash.Comparable(seed, word), word: word, typ: t, size: t.Size()}
	l.add(t, 0)
	l.Flat = len(l.refs) == 0
	// A value that is a single pointer is stored in the interface itself, and then has no data to read.
	l.indirect = len(l.data)+len(l.strings) > 0
	l.oneWord = l.size == 8 && t.Align() == 8 && len(l.data) == 1 && l.data[0].size == 8
	onePlainRun := l.Flat && l.strings == nil && len(l.data) == 1 && l.data[0].offset == 0
	if onePlainRun && l.data[0].size > 8 && l.data[0].size <= 16 {
		l.short = l.data[0].size
	}
	layouts.Store(t, l)
	return l
}

func (l *Layout) add(t reflect.Type, offset uintptr) {
	if t.Size() == 0 || shared(t) {
		return
	}
	switch t.Kind() {
	case reflect.Struct:
		for i := range t.NumField() {
			f := t.Field(i)
			l.add(f.Type, offset+f.Offset)
		}
	case reflect.Array:
		if layoutOf(t.Elem()).dense() {
			l.addData(offset, t.Size())
			return
		}
		for i := range t.Len() {
			l.add(t.Elem(), offset+uintptr(i)*t.Elem().Size())
		}
	case reflect.String:
		l.strings = append(l.strings, offset)
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface,
		reflect.Chan, reflect.Func, reflect.UnsafePointer:
		elem := sync.OnceValue(func() *Layout { return layoutOf(t.Elem()) })
		l.refs = append(l.refs, ref{offset, t, t.Kind(), wordOf(t), elem})
	default:
		l.addData(offset, t.Size())
	}
}

func (l *Layout) addData(offset, size uintptr) {
	if last := len(l.data) - 1; last >= 0 && l.data[last].offset+l.data[last].size == offset {
		l.data[last].size += size
	} else {
		l.data = append(l.data, span{offset, size})
	}
}

// dense tells whether every byte of a value is plain data.
func (l *Layout) dense() bool { return len(l.data) == 1 && l.data[0].size == l.size }

// shared tells whether t is one of the standard library's immutable types that are compared by address,
// so that a copy would no longer be equal: a time zone, an error from errors.New, a type, an interned value.
func shared(t reflect.Type) bool {
	return t == reflect.TypeFor[*time.Location]() || t == reflect.TypeOf(errors.ErrUnsupported) ||
		t == reflect.TypeOf(t) || t.PkgPath() == "unique"
}

// Describes tells whether v has this layout's type.
func (l *Layout) Describes(v any) bool { return unpack(&v).typ == l.word }

// refersToNothing tells whether all the references directly inside v are nil.
func (l *Layout) refersToNothing(v any) bool {
	if l.size <= unsafe.Sizeof(uintptr(0)) { // a single pointer, in the interface itself or not
		return false
	}
	for i := range l.refs {
		if *(*unsafe.Pointer)(unsafe.Add(unpack(&v).data, l.refs[i].offset)) != nil {
			return false
		}
	}
	return true
}

// Word is a short cut for [Layout.Sum]: it returns v itself, if that has this type and is eight bytes of plain data.
func (l *Layout) Word(v any) (uint64, bool) {
	if l.oneWord && l.Describes(v) {
		return *(*uint64)(unpack(&v).data), true
	}
	return 0, false
}

// Short is a short cut for a fingerprint of v, which has this type, if that is flat and has up to 16 bytes.
func (l *Layout) Short(v any) (uint64, bool) {
	if l.short == 0 {
		return 0, l.size == 0
	}
	p := unpack(&v).data
	return binary.LittleEndian.Uint64((*[8]byte)(p)[:])*mixer +
		binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(p, l.short-8))[:]), true
}

// Sum returns a fingerprint, valid in this process, of the numbers and strings directly inside v.
func (l *Layout) Sum(v any) uint64 {
	if word, ok := l.Word(v); ok || !l.indirect {
		return word
	}
	return l.sumAt(unpack(&v).data)
}

func (l *Layout) sumAt(p unsafe.Pointer) (sum uint64) {
	for _, s := range l.data {
		sum = sum*31 + sumBytes(unsafe.Add(p, s.offset), s.size)
	}
	for _, offset := range l.strings {
		sum = sum*31 + SumString(*(*string)(unsafe.Add(p, offset)))
	}
	return sum
}

func sumBytes(p unsafe.Pointer, size uintptr) (sum uint64) {
	bytes := unsafe.Slice((*byte)(p), size)
	if size > 64 {
		return maphash.Bytes(seed, bytes)
	}
	for ; len(bytes) >= 8; bytes = bytes[8:] {
		sum = (bits.RotateLeft64(sum, 29) ^ binary.LittleEndian.Uint64(bytes)) * mixer
	}
	for _, b := range bytes {
		sum = bits.RotateLeft64(sum, 8) ^ uint64(b)
	}
	return sum
}

// SumString returns a fingerprint of s that is valid in this process.
func SumString(s string) uint64 {
	if len(s) >= 8 {
		return maphash.String(seed, s)
	}
	sum := uint64(len(s))
	for i := range len(s) {
		sum = sum<<8 | uint64(s[i])
	}
	return bits.RotateLeft64(sum*mixer, 8)
}

// Touch brings the start of v into the processor's cache.
func Touch(v any) byte {
	if p := unpack(&v).data; p != nil {
		return *(*byte)(p)
	}
	return 0
}
