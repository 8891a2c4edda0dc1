package capture

import (
	"reflect"
	"slices"
	"unsafe"
)

// A Style varies what an encoding leaves out, so that a caller can find out whether some code depends on it.
type Style struct {
	Spare    bool // slices get room to grow
	Backward bool // maps are filled in the opposite order
	NoEmpty  bool // empty slices and maps become nil
}

type decoder[N comparable] struct {
	*Codec[N]
	Style
	in     string
	blocks []sliceHeader
}

// Decode returns a new value that encodes as in does.
func (c *Codec[N]) Decode(in string, style Style) any {
	d := decoder[N]{Codec: c, Style: style, in: in}
	if v := d.dynamic(); v.IsValid() {
		return v.Interface()
	}
	return nil
}

func (d *decoder[N]) take(n int) string {
	s := d.in[:n]
	d.in = d.in[n:]
	return s
}

func (d *decoder[N]) number() (n int) {
	for shift := 0; ; shift += 7 {
		b := d.take(1)[0]
		n |= int(b&0x7f) << shift
		if b < 0x80 {
			return n
		}
	}
}

func (d *decoder[N]) thing() any {
	s := d.take(4)
	return d.things[uint32(s[0])|uint32(s[1])<<8|uint32(s[2])<<16|uint32(s[3])<<24]
}

func (d *decoder[N]) dynamic() reflect.Value {
	t, ok := d.thing().(reflect.Type)
	if !ok {
		return reflect.Value{}
	}
	return d.value(d.plan(t))
}

func (d *decoder[N]) value(p *plan) reflect.Value {
	v := reflect.New(p.typ)
	d.values(v.UnsafePointer(), p, 1)
	return v.Elem()
}

func (d *decoder[N]) values(at unsafe.Pointer, p *plan, n int) {
	if size := n * int(p.size); p.dense() {
		copy(unsafe.Slice((*byte)(at), size), d.take(size))
		return
	}
	for i := range uintptr(n) {
		for k := range p.fields {
			d.field(unsafe.Add(at, i*p.size+p.fields[k].offset), &p.fields[k])
		}
	}
}

func (d *decoder[N]) field(at unsafe.Pointer, f *field) {
	switch f.kind {
	case plainBytes:
		copy(unsafe.Slice((*byte)(at), f.size), d.take(int(f.size)))
	case reflect.String:
		*(*string)(at) = d.take(d.number())
	case reflect.Interface:
		if v := d.dynamic(); v.IsValid() {
			reflect.NewAt(f.typ, at).Elem().Set(v)
		}
	case nameKind:
		if n := d.number(); n > 0 {
			*(*N)(at) = d.name(n)
		}
	case opaqueKind:
		reflect.NewAt(f.typ, at).Elem().Set(reflect.ValueOf(d.thing()))
	case reflect.Slice:
		*(*sliceHeader)(at) = d.reference(f, d.elem(f))
	case reflect.Pointer, reflect.Map:
		*(*unsafe.Pointer)(at) = d.reference(f, d.elem(f)).data
	default:
		*(*unsafe.Pointer)(at) = d.reference(f, nil).data
	}
}

func (d *decoder[N]) reference(f *field, elem *plan) sliceHeader {
	switch d.number() {
	case isNil:
		return sliceHeader{}
	case isSeen:
		return d.blocks[d.number()]
	case isPinned:
		p := d.pins[d.number()]
		return sliceHeader{p.at, p.len, p.cap}
	case isInside:
		outer := d.reference(&field{kind: reflect.Slice}, d.plan(d.thing().(reflect.Type)))
		offset := d.number()
		inner := sliceHeader{outer.data, d.number(), d.number() - 1}
		if inner.cap < 0 {
			inner.cap = outer.cap - offset/int(elem.size)
		}
		if inner.cap > 0 { // or else the address might be past the block
			inner.data = unsafe.Add(outer.data, offset)
		}
		return inner
	}
	n := d.number()
	if n == 0 && d.NoEmpty {
		d.blocks = append(d.blocks, sliceHeader{})
		return sliceHeader{}
	}
	if f.kind == reflect.Map {
		return d.entries(f, n)
	}
	b := sliceHeader{len: n, cap: n}
	if d.Spare && f.kind == reflect.Slice {
		b.cap += 4
	}
	if b.cap == 1 {
		b.data = reflect.New(elem.typ).UnsafePointer()
	} else {
		b.data = reflect.MakeSlice(reflect.SliceOf(elem.typ), n, b.cap).UnsafePointer()
	}
	d.blocks = append(d.blocks, b)
	d.values(b.data, elem, n)
	return b
}

func (d *decoder[N]) entries(f *field, n int) sliceHeader {
	m := reflect.MakeMapWithSize(f.typ, n)
	b := sliceHeader{data: m.UnsafePointer()}
	d.blocks = append(d.blocks, b)
	entries := make([][2]reflect.Value, n)
	for i := range entries {
		entries[i] = [2]reflect.Value{d.value(d.plan(f.typ.Key())), d.value(d.elem(f))}
	}
	if d.Backward {
		slices.Reverse(entries)
	}
	for _, x := range entries {
		m.SetMapIndex(x[0], x[1])
	}
	return b
}
