package layout

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/goplus/reflectx"
)

type structDescriptor struct {
	descriptor
	pkgPath *byte
	fields  []fieldDescriptor
}

type fieldDescriptor struct {
	name   *byte
	word   unsafe.Pointer
	offset uintptr
}

// encodeName writes a name as descriptors hold it: flags, then each text behind its length.
func encodeName(name, tag string, exported, embedded bool) []byte {
	b := append(binary.AppendUvarint([]byte{0}, uint64(len(name))), name...)
	if exported {
		b[0] |= 1 << 0
	}
	if tag != "" {
		b[0] |= 1 << 1
		b = append(binary.AppendUvarint(b, uint64(len(tag))), tag...)
	}
	if embedded {
		b[0] |= 1 << 3
	}
	return b
}

// StructOf is [reflect.StructOf] for every struct that Go allows: it takes any embedded and blank fields.
// The result has no methods. With such fields, each call makes a new type.
func StructOf(fields []reflect.StructField) reflect.Type {
	var t reflect.Type
	if slices.ContainsFunc(fields, func(f reflect.StructField) bool { return f.Anonymous || f.Name == "_" }) {
		t = renamedStruct(fields)
	} else {
		t = reflect.StructOf(fields)
	}
	d := descriptorOf(t)
	comparesByField := d.equal != nil && d.flags&flagRegular == 0
	if d.madeAtRunTime() && comparesByField && isPlainMemory(t) {
		size := d.size
		d.flags |= flagRegular
		d.equal = func(a, b unsafe.Pointer) bool {
			return unsafe.String((*byte)(a), size) == unsafe.String((*byte)(b), size)
		}
	}
	return t
}

// isPlainMemory reports whether two values of the struct type t are equal just when their bytes are.
func isPlainMemory(t reflect.Type) bool {
	var end uintptr
	for f := range t.Fields() {
		if f.Name == "_" || f.Offset != end || descriptorOf(f.Type).flags&flagRegular == 0 {
			return false
		}
		end += f.Type.Size()
	}
	return end == t.Size()
}

// renamedStruct lets reflect lay the fields out under neutral names, and names them in a copy of the descriptor.
func renamedStruct(fields []reflect.StructField) reflect.Type {
	neutral := make([]reflect.StructField, len(fields))
	for i, f := range fields {
		neutral[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: f.Type}
	}
	t := reflectx.NamedTypeOf("", "", reflect.StructOf(neutral))
	d := (*structDescriptor)(Word(t))
	d.fields = slices.Clone(d.fields)
	var parts []string
	var compared []fieldDescriptor
	for i, f := range fields {
		d.fields[i].name = &encodeName(f.Name, string(f.Tag), f.IsExported(), f.Anonymous)[0]
		if !f.IsExported() {
			d.pkgPath = &encodeName(f.PkgPath, "", false, false)[0]
		}
		if f.Name != "_" {
			compared = append(compared, d.fields[i])
		}
		part := f.Type.String()
		if !f.Anonymous {
			part = f.Name + " " + part
		}
		if f.Tag != "" {
			part += " " + strconv.Quote(string(f.Tag))
		}
		parts = append(parts, part)
	}
	text := "struct { " + strings.Join(parts, "; ") + " }"
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(text))
	d.hash, d.flags = hash.Sum32(), d.flags&^(flagExtraStar|flagRegular)
	d.name = addReflectOff(unsafe.Pointer(&encodeName(text, "", false, false)[0]))
	if d.equal != nil {
		d.equal = func(a, b unsafe.Pointer) bool {
			for _, f := range compared {
				if !Equal(f.word, unsafe.Add(a, f.offset), unsafe.Add(b, f.offset)) {
					return false
				}
			}
			return true
		}
	}
	return t
}

// ChanOf is [reflect.ChanOf], whose result is broken in a binary that has the type *chan unsafe.Pointer.
func ChanOf(dir reflect.ChanDir, elem reflect.Type) reflect.Type {
	t := reflect.ChanOf(dir, elem)
	if d := descriptorOf(t); d.madeAtRunTime() {
		d.pointerTo = 0
	}
	return t
}

var namedTypes atomic.Uint32

// NamedOf returns a new type with a name. It has a hash of its own,
// or the tables of reflect and the runtime would slow down as one name is declared again and again.
func NamedOf(pkgPath, name string, underlying reflect.Type) reflect.Type {
	t := reflectx.NamedTypeOf(pkgPath, name, underlying)
	descriptorOf(t).hash ^= namedTypes.Add(1) * 0x9e3779b1
	return t
}

// SetUnderlying gives a type from [NamedOf] its real underlying type, which has the layout of the first one.
func SetUnderlying(named, underlying reflect.Type) { reflectx.SetUnderlying(named, underlying) }

// InterfaceOf returns a new interface type.
func InterfaceOf(methods []reflect.Method) reflect.Type {
	return reflectx.NewContext().InterfaceOf(nil, methods) // A shared context would confuse types of one spelling.
}

// LinkedTypes returns the types in the binary that are spelled like this. The linker lists only those without a name,
// such as "*sync.Mutex".
func LinkedTypes(spelling string) []reflect.Type { return reflectx.TypesByString(spelling) }

// WithRoomForMethods returns a copy of t with room for the methods of its values, and for those of pointers to it.
func WithRoomForMethods(t reflect.Type, onValue, onPointer int) reflect.Type {
	return reflectx.NewMethodSet(t, onValue, onPointer)
}

type methodDescriptor struct{ name, typ, viaInterface, direct int32 }

// methodHeader follows the descriptor of a type that has a name or methods.
type methodHeader struct {
	pkgPath         int32
	count, exported uint16
	offset          uint32
}

type probeMap map[int]int

func (probeMap) One() {}
func (probeMap) Two() {}

// mapDescriptorSize is measured, because it changes between releases of Go. It is 0 if the header is not found.
var mapDescriptorSize = sync.OnceValue(func() uintptr {
	for size := unsafe.Sizeof(mapDescriptor{}); size < 256; size += 8 {
		h := (*methodHeader)(unsafe.Add(Word(reflect.TypeFor[probeMap]()), size))
		if h.count == 2 && h.exported == 2 && h.offset == 16 {
			return size
		}
	}
	return 0
})

// methodTable returns the header and the entries of t's methods.
func methodTable(t reflect.Type) (*methodHeader, []methodDescriptor) {
	size := unsafe.Sizeof(descriptor{})
	switch t.Kind() {
	case reflect.Struct:
		size = unsafe.Sizeof(structDescriptor{})
	case reflect.Pointer, reflect.Func, reflect.Slice:
		size += 8
	case reflect.Chan:
		size += 16
	case reflect.Array:
		size += 24
	case reflect.Map:
		size = mapDescriptorSize()
	}
	h := (*methodHeader)(unsafe.Add(Word(t), size))
	if h.count == 0 {
		return h, nil
	}
	return h, unsafe.Slice((*methodDescriptor)(unsafe.Add(unsafe.Pointer(h), h.offset)), h.count)
}

// A Method is one entry of a method set.
type Method struct {
	Name, PkgPath string
	Type          reflect.Type // without the receiver
	// OnPointer and OnValue are stubs that take the receiver as a pointer and as a value.
	// OnValue is nil for a method that only the pointer has.
	OnPointer, OnValue unsafe.Pointer
}

// SetMethods fills in the method sets of t and its pointer type, for which [WithRoomForMethods] has made room.
func SetMethods(t reflect.Type, methods []Method) {
	slices.SortFunc(methods, func(a, b Method) int { return strings.Compare(a.Name, b.Name) })
	valueHeader, values := methodTable(t)
	pointerHeader, pointers := methodTable(reflect.PointerTo(t))
	valueHeader.exported, pointerHeader.exported = 0, 0
	for i, m := range methods {
		onPointer, exported := addReflectOff(m.OnPointer), uint16(0)
		if m.PkgPath == "" {
			exported = 1
		}
		pointers[i] = methodDescriptor{m.encodedName(), addReflectOff(Word(m.Type)), onPointer, onPointer}
		pointerHeader.exported += exported
		if m.OnValue != nil {
			values[0] = pointers[i]
			values[0].direct = addReflectOff(m.OnValue)
			if IsDirect(t) {
				values[0].viaInterface = values[0].direct
			}
			values = values[1:]
			valueHeader.exported += exported
		}
	}
}

// encodedName returns the offset of m's name. A private method's name is followed by the offset of its package's path.
func (m Method) encodedName() int32 {
	name := encodeName(m.Name, "", m.PkgPath == "", false)
	if m.PkgPath != "" {
		name[0] |= 1 << 2
		pkgPath := addReflectOff(unsafe.Pointer(&encodeName(m.PkgPath, "", false, false)[0]))
		name = binary.NativeEndian.AppendUint32(name, uint32(pkgPath))
	}
	return addReflectOff(unsafe.Pointer(&name[0]))
}

// AssertionError returns the runtime's error for x.(want), where x has type iface and holds the type word.
func AssertionError(iface, word, want unsafe.Pointer) error {
	if word != nil && TypeAt(want).Kind() == reflect.Interface {
		GetItab(want, word, false) // panics, and names the missing method
	}
	return (*runtime.TypeAssertionError)(unsafe.Pointer(&struct {
		iface, concrete, asserted unsafe.Pointer
		missing                   string
	}{iface, word, want, ""}))
}
