package capture

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"unsafe"
)

// A Mode says how much of a value's surroundings an encoding keeps.
type Mode int

const (
	// Exact keeps references to pinned memory, and references into the middle of a slice or struct.
	Exact Mode = iota
	// Copy gives each of those its own memory.
	Copy
	// Message is like Copy, and refuses names, which mean nothing outside the value that they came from.
	Message
)

// A block is what a pointer, slice, map or function refers to.
type block struct {
	at   unsafe.Pointer
	len  int // -1 for a map or a function
	elem *plan
}

// An extent is a block as it was met.
type extent struct {
	block
	cap   int
	field *field
	owner int // for Pin
}

type encoder[N comparable] struct {
	*Codec[N]
	out     []byte
	mode    Mode
	inKey   bool
	badKey  bool
	names   []N
	seen    map[block]int
	extents []extent
	inside  map[block]extent
	err     error
}

// Encode appends v to out. An error says what in v cannot be captured.
func (c *Codec[N]) Encode(out []byte, v any, mode Mode) ([]byte, error) {
	e := &c.encoder
	e.walk(out, v, mode, nil)
	if mode == Exact && e.err == nil && len(e.extents) > 1 {
		if inside := e.nest(); inside != nil && e.err == nil {
			e.walk(out, v, mode, inside)
		}
	}
	return e.out, e.err
}

func (e *encoder[N]) reset(out []byte, mode Mode) {
	clear(e.seen)
	e.out, e.mode, e.names, e.extents, e.inside, e.err = out, mode, e.names[:0], e.extents[:0], nil, nil
}

func (e *encoder[N]) walk(out []byte, v any, mode Mode, inside map[block]extent) {
	e.reset(out, mode)
	e.inside = inside
	e.dynamic(reflect.ValueOf(v))
}

func (e *encoder[N]) refuse(f *field, why string) {
	if e.err == nil && f.name == "" {
		e.err = fmt.Errorf("it holds %s", why)
	} else if e.err == nil {
		e.err = fmt.Errorf("the field %s holds %s", f.name, why)
	}
}

func (e *encoder[N]) number(n int) { e.out = binary.AppendUvarint(e.out, uint64(n)) }

func (e *encoder[N]) id(id uint32) { e.out = binary.LittleEndian.AppendUint32(e.out, id) }

// dynamic encodes a value with its type.
func (e *encoder[N]) dynamic(v reflect.Value) {
	if !v.IsValid() {
		e.id(0)
		return
	}
	p := e.plan(v.Type())
	e.id(p.id)
	e.copyOf(v, p)
}

// copyOf encodes a value that has no address.
func (e *encoder[N]) copyOf(v reflect.Value, p *plan) {
	if p.size > 0 {
		holder := reflect.New(p.typ)
		holder.Elem().Set(v)
		e.values(holder.UnsafePointer(), p, 1)
	}
}

func (e *encoder[N]) values(at unsafe.Pointer, p *plan, n int) {
	if p.dense() {
		e.out = append(e.out, unsafe.Slice((*byte)(at), uintptr(n)*p.size)...)
		return
	}
	for i := range uintptr(n) {
		for k := range p.fields {
			e.field(unsafe.Add(at, i*p.size+p.fields[k].offset), &p.fields[k])
		}
	}
}

func (e *encoder[N]) field(at unsafe.Pointer, f *field) {
	switch f.kind {
	case plainBytes:
		e.out = append(e.out, unsafe.Slice((*byte)(at), f.size)...)
	case reflect.String:
		e.number(len(*(*string)(at)))
		e.out = append(e.out, *(*string)(at)...)
	case reflect.Interface:
		e.dynamic(reflect.NewAt(f.typ, at).Elem().Elem())
	case nameKind:
		e.rename(*(*N)(at), f)
	case opaqueKind:
		v, text := reflect.NewAt(f.typ, at).Elem(), f.typ.String()
		if err, ok := v.Interface().(error); ok && !v.IsZero() {
			text = err.Error()
		}
		e.id(e.identify(v.Interface(), text))
	default:
		e.reference(at, f)
	}
}

func (e *encoder[N]) rename(name N, f *field) {
	var zero N
	if name != zero && e.mode == Message {
		e.refuse(f, "a "+f.typ.String()+", which only its own node can use")
	}
	if name != zero && !slices.Contains(e.names, name) {
		e.names = append(e.names, name)
	}
	e.number(slices.Index(e.names, name) + 1)
}

func (e *encoder[N]) reference(at unsafe.Pointer, f *field) {
	x := extent{block: block{at: *(*unsafe.Pointer)(at), len: -1}, field: f}
	switch {
	case x.at == nil:
		e.number(isNil)
		return
	case e.inKey:
		e.badKey = true
		e.refuse(f, "a "+f.typ.String()+" in the key of a map")
		return
	case f.kind == reflect.Chan || f.kind == reflect.UnsafePointer:
		e.refuse(f, "a "+f.typ.String())
		return
	case f.kind == reflect.Pointer:
		x.len, x.cap, x.elem = 1, 1, e.elem(f)
	case f.kind == reflect.Slice:
		x.len, x.cap, x.elem = (*sliceHeader)(at).len, (*sliceHeader)(at).cap, e.elem(f)
	}
	if pin, ok := e.pinned[x.block]; ok && (e.mode == Exact || f.kind == reflect.Func) {
		e.number(isPinned)
		e.number(pin)
	} else if outer, ok := e.inside[x.block]; ok {
		offset := uintptr(x.at) - uintptr(outer.at)
		e.number(isInside)
		e.id(outer.elem.id)
		e.block(outer)
		e.number(int(offset))
		e.number(x.len)
		room := (uintptr(outer.len)*outer.elem.size - offset) / x.elem.size
		if x.elem == outer.elem && x.cap >= int(room) {
			e.number(0) // its capacity ends with that of the outer block
		} else {
			e.number(1 + x.cap)
		}
	} else {
		e.block(x)
	}
}

func (e *encoder[N]) block(x extent) {
	if x.end() > uintptr(x.at) { // all that is empty may share an address
		if number, ok := e.seen[x.block]; ok {
			e.number(isSeen)
			e.number(number)
			return
		}
		e.seen[x.block] = len(e.extents)
	}
	e.extents = append(e.extents, x)
	e.number(isNew)
	e.contents(x)
}

func (e *encoder[N]) contents(x extent) {
	switch x.field.kind {
	case reflect.Func:
		e.refuse(x.field, "a function value that is made anew, and whose variables cannot be read")
	case reflect.Map:
		e.entries(reflect.NewAt(x.field.typ, unsafe.Pointer(&x.at)).Elem(), x.field)
	default:
		e.number(x.len)
		e.values(x.at, x.elem, x.len)
	}
}

// entries encodes a map in the order of its keys' encodings.
func (e *encoder[N]) entries(m reflect.Value, f *field) {
	type entry struct {
		order      []byte
		key, value reflect.Value
	}
	keys, start, names := e.plan(f.typ.Key()), len(e.out), len(e.names)
	entries := make([]entry, 0, m.Len())
	e.inKey, e.badKey = true, false
	for it := m.MapRange(); it.Next(); {
		x := entry{key: it.Key(), value: it.Value()}
		e.copyOf(x.key, keys)
		x.order = bytes.Clone(e.out[start:])
		if len(e.names) > names {
			x.order = fmt.Append(x.order, x.key)
		}
		e.out, e.names, entries = e.out[:start], e.names[:names], append(entries, x)
	}
	e.inKey = false
	if e.badKey {
		return
	}
	slices.SortFunc(entries, func(a, b entry) int { return bytes.Compare(a.order, b.order) })
	e.number(len(entries))
	for _, x := range entries {
		e.copyOf(x.key, keys)
		e.copyOf(x.value, e.elem(f))
	}
}
