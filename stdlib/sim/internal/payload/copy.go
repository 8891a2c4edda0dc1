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
	// Sum is a fingerprint of the data that the last value referred to. The order of maps does not affect it.
	Sum uint64
	// Bytes is about how much memory the last value holds, apart from strings.
	Bytes int

	copies map[origin]reflect.Value
	todo   []job // a list, not recursion, so that a long chain needs no deep stack
	last   *Layout
	err    error
}

// An origin identifies memory that has been copied.
type origin struct {
	at     unsafe.Pointer
	length int
	typ    reflect.Type
}

// A job is a new pointer, slice or map that has yet to be made independent of the old one.
type job struct{ to, from reflect.Value }

// Copy returns a value like v that shares no mutable memory with it; a flat v is returned as it is.
// It fails if v holds a channel, function or unsafe pointer that is not nil.
func (c *Copier) Copy(v any) (any, error) {
	if c.last == nil || !c.last.Describes(v) {
		c.last = LayoutOf(v)
	}
	c.Sum, c.Bytes = 0, int(c.last.size)
	if c.last.Flat {
		return v, nil
	}
	if c.copies == nil {
		c.copies = map[origin]reflect.Value{}
	}
	c.err = nil
	clone := c.detached(reflect.ValueOf(v))
	for len(c.todo) > 0 {
		last := len(c.todo) - 1
		j := c.todo[last]
		c.todo[last], c.todo = job{}, c.todo[:last]
		c.fill(j)
	}
	if len(c.copies) > 64 {
		c.copies = nil // clearing a large map would slow down every later copy
	}
	clear(c.copies)
	return clone.Interface(), c.err
}

// detached returns a copy of v whose references lead to new memory.
func (c *Copier) detached(v reflect.Value) reflect.Value {
	clone := reflect.New(v.Type())
	clone.Elem().Set(v)
	c.detach(clone.UnsafePointer(), layoutOf(v.Type()), 1)
	return clone.Elem()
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
		for _, r := range l.refs {
			// Going through the address makes an unexported field settable.
			c.redirect(reflect.NewAt(r.typ, unsafe.Add(value, r.offset)).Elem())
		}
	}
	c.Sum += sum
}

func (c *Copier) redirect(field reflect.Value) {
	if field.IsNil() {
		return
	}
	t := field.Type()
	switch t.Kind() {
	case reflect.Interface:
		field.Set(c.detached(field.Elem()))
		return
	case reflect.Chan, reflect.Func, reflect.UnsafePointer:
		c.err = fmt.Errorf("it holds a %v, through which two nodes could share memory", t)
		return
	}

	from := origin{at: field.UnsafePointer(), typ: t}
	if t.Kind() == reflect.Slice {
		from.length = field.Len()
	}
	clone, ok := c.copies[from]
	if !ok {
		clone = c.allocate(field)
		c.copies[from] = clone
	}
	field.Set(clone)
}

// allocate returns new memory for what field refers to, and leaves the rest of the copying as a job.
func (c *Copier) allocate(field reflect.Value) reflect.Value {
	var j job
	switch t := field.Type(); t.Kind() {
	case reflect.Pointer:
		j.to = reflect.New(t.Elem())
		j.to.Elem().Set(field.Elem())
	case reflect.Slice:
		j.to = reflect.MakeSlice(t, field.Len(), field.Len())
		reflect.Copy(j.to, field)
	default:
		j.to = reflect.MakeMapWithSize(t, field.Len())
		j.from = reflect.ValueOf(field.Interface()) // the field is about to change
	}
	c.todo = append(c.todo, j)
	return j.to
}

func (c *Copier) fill(j job) {
	switch t := j.to.Type(); t.Kind() {
	case reflect.Pointer:
		c.detach(j.to.UnsafePointer(), layoutOf(t.Elem()), 1)
	case reflect.Slice:
		c.detach(j.to.UnsafePointer(), layoutOf(t.Elem()), j.to.Len())
	default:
		key, elem := reflect.New(t.Key()), reflect.New(t.Elem())
		keyLayout, elemLayout := layoutOf(t.Key()), layoutOf(t.Elem())
		for entry := j.from.MapRange(); entry.Next(); {
			key.Elem().SetIterKey(entry)
			elem.Elem().SetIterValue(entry)
			c.detach(key.UnsafePointer(), keyLayout, 1)
			c.detach(elem.UnsafePointer(), elemLayout, 1)
			j.to.SetMapIndex(key.Elem(), elem.Elem())
		}
	}
}
