// Package capture turns a value of any type into bytes and back, unexported fields included.
//
// Two values give the same bytes if they hold the same data and their references are aliased alike. Addresses, the
// order of maps and the spare capacity of slices do not count. What cannot be brought back exactly is refused.
package capture

import (
	"errors"
	"hash/fnv"
	"reflect"
	"time"
	"unsafe"
)

// A Codec encodes values, and decodes what it has encoded. One goroutine may use it at a time.
//
// Values of type N are mere names, such as handles. They are numbered in the order that they appear in a value,
// so only whether they are zero, or equal to each other, counts.
type Codec[N comparable] struct {
	name   func(number int) N
	opaque map[reflect.Type]bool
	plans  map[reflect.Type]*plan
	// Types and opaque values are known by a hash of their text, so that no encoding depends on what was met first.
	ids    map[any]uint32
	things map[uint32]any
	pinned map[block]int
	pins   []pin

	encoder encoder[N]
}

// New returns a codec that makes names with the given function. Values of the opaque types, which must be
// comparable, are kept as they are.
func New[N comparable](name func(number int) N, opaque ...reflect.Type) *Codec[N] {
	c := &Codec[N]{
		name: name, opaque: map[reflect.Type]bool{}, plans: map[reflect.Type]*plan{},
		ids: map[any]uint32{}, things: map[uint32]any{}, pinned: map[block]int{},
	}
	// These never change, and are compared by address.
	location, plainError := reflect.TypeFor[*time.Location](), reflect.TypeOf(errors.ErrUnsupported)
	reflectType := reflect.TypeOf(reflect.TypeFor[int]())
	for _, t := range append(opaque, location, plainError, reflectType) {
		c.opaque[t] = true
	}
	c.encoder = encoder[N]{Codec: c, seen: map[block]int{}}
	return c
}

// A plan lists the parts of a type's values, with nested structs and arrays laid flat.
type plan struct {
	typ    reflect.Type
	size   uintptr
	id     uint32
	fields []field
}

type field struct {
	kind         reflect.Kind // or one of those below
	offset, size uintptr
	typ          reflect.Type
	name         string
	elem         *plan // set at first use, since a type may refer to itself
}

const (
	plainBytes = reflect.UnsafePointer + 1 + iota
	nameKind
	opaqueKind
)

// A sliceHeader is how Go stores a slice.
type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// How a reference is encoded.
const (
	isNil    = iota
	isNew    // its length and contents follow
	isSeen   // the number of an earlier block follows
	isPinned // the number of a pin follows
	isInside // a larger block follows, and the place in it
)

func (c *Codec[N]) plan(t reflect.Type) *plan {
	p := c.plans[t]
	if p == nil {
		p = &plan{typ: t, size: t.Size(), id: c.identify(t, t.String())}
		c.lay(p, t, 0, "")
		c.plans[t] = p
	}
	return p
}

func (c *Codec[N]) elem(f *field) *plan {
	if f.elem == nil {
		f.elem = c.plan(f.typ.Elem())
	}
	return f.elem
}

func (c *Codec[N]) lay(p *plan, t reflect.Type, offset uintptr, name string) {
	f := field{kind: t.Kind(), offset: offset, size: t.Size(), typ: t, name: name}
	switch {
	case f.size == 0:
		return
	case t == reflect.TypeFor[N]():
		f.kind = nameKind
	case c.opaque[t] || t.PkgPath() == "unique":
		f.kind = opaqueKind
	case f.kind == reflect.Struct:
		for i := range t.NumField() {
			member := t.Field(i)
			c.lay(p, member.Type, offset+member.Offset, member.Name)
		}
		return
	case f.kind == reflect.Array && !c.plan(t.Elem()).dense():
		for i := range uintptr(t.Len()) {
			c.lay(p, t.Elem(), offset+i*t.Elem().Size(), name)
		}
		return
	case f.kind <= reflect.Array:
		f.kind = plainBytes
		last := len(p.fields) - 1
		if last >= 0 && p.fields[last].kind == plainBytes && p.fields[last].offset+p.fields[last].size == offset {
			p.fields[last].size += f.size
			return
		}
	}
	p.fields = append(p.fields, f)
}

// dense tells whether every byte of a value is plain data.
func (p *plan) dense() bool {
	return p.size == 0 || len(p.fields) == 1 && p.fields[0].kind == plainBytes && p.fields[0].size == p.size
}

// identify returns a number other than 0 that stands for a thing.
func (c *Codec[N]) identify(thing any, text string) uint32 {
	id := c.ids[thing]
	if id == 0 {
		h := fnv.New32a()
		_, _ = h.Write([]byte(text)) // which cannot fail
		for id = h.Sum32(); id == 0 || c.things[id] != nil; {
			id++
		}
		c.ids[thing], c.things[id] = id, thing
	}
	return id
}
