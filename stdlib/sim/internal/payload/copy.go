package payload

import (
	"fmt"
	"reflect"
	"unsafe"
)

// A Copier makes deep copies. Its zero value is ready to use.
//
// Within one value, equal pointers, maps and slices stay equal, so cycles are kept.
// A pointer into a slice or struct, and slices that overlap in part, get memory of their own.
type Copier struct {
	// ShareFuncs lets a copy share functions with its original.
	ShareFuncs bool
	// Sum is a fingerprint of the data that the last value referred to. The order of maps does not affect it.
	Sum uint64
	// Bytes is about how much memory the last value holds, apart from strings.
	Bytes int

	// The blocks copied so far. Most values have few, and need no map.
	few     []block
	many    map[origin]unsafe.Pointer
	todo    []block // a list, not recursion, so that a long chain needs no deep stack
	layouts Cache
	err     error
}

// An origin identifies what a pointer, slice or map refers to.
type origin struct {
	at     unsafe.Pointer
	length int
	typ    unsafe.Pointer
}

// A block is a piece of memory and its copy.
type block struct {
	origin
	clone unsafe.Pointer
	ref   *ref
}

const fewBlocks = 8

// A sliceHeader is how Go stores a slice. Like a pointer and a map, it begins with an address.
type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// Copy returns a value like v that shares no mutable memory with it; a flat v is returned as it is.
// It fails if v holds a channel, function or unsafe pointer that is not nil.
func (c *Copier) Copy(v any) (any, error) {
	l := c.layouts.Of(v)
	c.Sum, c.Bytes = 0, int(l.size)
	if l.Flat || l.refersToNothing(v) {
		return v, nil
	}
	if len(l.refs) == 1 && l.refs[0].kind == reflect.Slice && l.refs[0].elem().dense() {
		return c.withOneList(v, l), nil
	}
	c.few, c.many, c.err = c.few[:0], nil, nil
	clone := c.detached(v, l)
	for len(c.todo) > 0 {
		b := c.todo[len(c.todo)-1]
		c.todo = c.todo[:len(c.todo)-1]
		if b.ref.kind == reflect.Map {
			c.fillMap(b)
		} else {
			c.detach(b.clone, b.ref.elem(), b.length)
		}
	}
	return clone, c.err
}

// withOneList copies a value whose only reference is a slice of plain data, and so can have no cycle.
func (c *Copier) withOneList(v any, l *Layout) any {
	clone := reflect.New(l.typ)
	p, r := clone.UnsafePointer(), &l.refs[0]
	clone.Elem().Set(reflect.ValueOf(v))
	list := (*sliceHeader)(unsafe.Add(p, r.offset))
	size := uintptr(list.len) * r.elem().size
	list.data, list.cap = cloneBytes(list.data, size), list.len
	c.Sum, c.Bytes = l.sumAt(p)+sumBytes(list.data, size), c.Bytes+int(size)
	unpack(&v).data = p
	return v
}

// cloneBytes copies plain data to memory that is aligned for any of it.
func cloneBytes(from unsafe.Pointer, size uintptr) unsafe.Pointer {
	to := unsafe.Pointer(unsafe.SliceData(make([]uint64, (size+7)/8)))
	copy(unsafe.Slice((*byte)(to), size), unsafe.Slice((*byte)(from), size))
	return to
}

// detached returns a copy of v whose references lead to new memory.
func (c *Copier) detached(v any, l *Layout) any {
	clone := reflect.New(l.typ)
	clone.Elem().Set(reflect.ValueOf(v))
	c.detach(clone.UnsafePointer(), l, 1)
	if l.size > unsafe.Sizeof(uintptr(0)) { // stored by address, so the interface can take the copy over
		unpack(&v).data = clone.UnsafePointer()
		return v
	}
	return clone.Elem().Interface()
}

// detach redirects the references of the n values at p to new memory.
func (c *Copier) detach(p unsafe.Pointer, l *Layout, n int) {
	c.Bytes += n * int(l.size)
	if l.size == 0 || n == 0 {
		return
	}
	if l.dense() {
		c.Sum += sumBytes(p, uintptr(n)*l.size)
		return
	}
	var sum uint64
	for i := range n {
		value := unsafe.Add(p, uintptr(i)*l.size)
		sum = sum*31 + l.sumAt(value)
		for k := range l.refs {
			c.redirect(unsafe.Add(value, l.refs[k].offset), &l.refs[k])
		}
	}
	c.Sum += sum
}

func (c *Copier) redirect(field unsafe.Pointer, r *ref) {
	address := (*unsafe.Pointer)(field)
	if *address == nil || c.ShareFuncs && r.kind == reflect.Func {
		return
	}
	from := origin{*address, 1, r.word}
	switch r.kind {
	case reflect.Chan, reflect.Func, reflect.UnsafePointer:
		c.err = fmt.Errorf("it holds a %v, through which two nodes could share memory", r.typ)
		return
	case reflect.Interface:
		// Going through the address makes an unexported field settable.
		holder := reflect.NewAt(r.typ, field).Elem()
		held := holder.Interface()
		holder.Set(reflect.ValueOf(c.detached(held, c.layouts.Of(held))))
		return
	case reflect.Slice:
		slice := (*sliceHeader)(field)
		from.length, slice.cap = slice.len, slice.len
	}
	*address = c.cloneOf(from, r)
}

// cloneOf returns the copy of a block. A new copy may have old references, or be an empty map, until its turn in todo.
func (c *Copier) cloneOf(from origin, r *ref) unsafe.Pointer {
	for i := range c.few {
		if c.few[i].origin == from {
			return c.few[i].clone
		}
	}
	if clone, ok := c.many[from]; ok {
		return clone
	}

	b := block{origin: from, ref: r}
	switch elem := r.elem(); {
	case r.kind == reflect.Map:
		b.clone = reflect.MakeMapWithSize(r.typ, mapAt(r, from.at).Len()).UnsafePointer()
	case elem.dense():
		b.clone = cloneBytes(from.at, uintptr(from.length)*elem.size)
	case r.kind == reflect.Pointer:
		clone := reflect.New(elem.typ)
		clone.Elem().Set(reflect.NewAt(elem.typ, from.at).Elem())
		b.clone = clone.UnsafePointer()
	default:
		clone := reflect.MakeSlice(r.typ, from.length, from.length)
		reflect.Copy(clone, reflect.SliceAt(elem.typ, from.at, from.length))
		b.clone = clone.UnsafePointer()
	}

	c.todo = append(c.todo, b)
	if len(c.few) < fewBlocks {
		c.few = append(c.few, b)
	} else if c.many == nil {
		c.many = map[origin]unsafe.Pointer{from: b.clone}
	} else {
		c.many[from] = b.clone
	}
	return b.clone
}

func mapAt(r *ref, address unsafe.Pointer) reflect.Value {
	return reflect.NewAt(r.typ, unsafe.Pointer(&address)).Elem()
}

func (c *Copier) fillMap(b block) {
	t, clone := b.ref.typ, mapAt(b.ref, b.clone)
	key, elem := reflect.New(t.Key()), reflect.New(t.Elem())
	keyLayout := layoutOf(t.Key())
	for entry := mapAt(b.ref, b.at).MapRange(); entry.Next(); {
		key.Elem().SetIterKey(entry)
		elem.Elem().SetIterValue(entry)
		c.detach(key.UnsafePointer(), keyLayout, 1)
		c.detach(elem.UnsafePointer(), b.ref.elem(), 1)
		clone.SetMapIndex(key.Elem(), elem.Elem())
	}
}
