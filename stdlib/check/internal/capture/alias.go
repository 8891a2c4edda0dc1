package capture

import (
	"bytes"
	"cmp"
	"reflect"
	"slices"
)

// end returns the address after the extent's capacity.
func (x extent) end() uintptr {
	if x.len < 0 {
		return uintptr(x.at) + 1
	}
	return uintptr(x.at) + uintptr(x.cap)*x.elem.size
}

// used returns the address after its length.
func (x extent) used() uintptr {
	x.cap = x.len
	return x.end()
}

// overlaps calls f with each group of extents that share memory.
// A group begins with the extent that has the lowest address, or with the longest of several such.
func overlaps(extents []extent, f func(group []extent)) {
	extents = slices.DeleteFunc(extents, func(x extent) bool { return x.end() == uintptr(x.at) })
	slices.SortStableFunc(extents, func(a, b extent) int {
		return cmp.Or(cmp.Compare(uintptr(a.at), uintptr(b.at)), cmp.Compare(b.used(), a.used()))
	})
	for len(extents) > 0 {
		n, end := 1, extents[0].end()
		for ; n < len(extents) && uintptr(extents[n].at) < end; n++ {
			end = max(end, extents[n].end())
		}
		if n > 1 {
			f(extents[:n])
		}
		extents = extents[n:]
	}
}

// nest finds the blocks that lie inside others.
func (e *encoder[N]) nest() (inside map[block]extent) {
	overlaps(e.extents, func(group []extent) {
		if inside == nil {
			inside = map[block]extent{}
		}
		outer := group[0]
		for _, x := range group[1:] {
			if x.used() > outer.used() || x.end() > outer.used() && x.elem != outer.elem {
				e.refuse(x.field, "memory that overlaps in part with that of another slice")
			}
			inside[x.block] = outer
		}
	})
	return inside
}

// A pin is memory that belongs to no one value. It is kept by address, and must not change.
type pin struct {
	extent
	image []byte
}

// Pin pins the memory, and the functions, that more than one of the values reach.
func (c *Codec[N]) Pin(values ...any) {
	var all []extent
	e := &c.encoder
	for owner, v := range values {
		e.walk(nil, v, Exact, nil)
		for _, x := range e.extents {
			x.owner = owner
			all = append(all, x)
		}
	}
	old := len(c.pins)
	overlaps(all, func(group []extent) {
		if !slices.ContainsFunc(group, func(x extent) bool { return x.owner != group[0].owner }) {
			return
		}
		for _, x := range group {
			if _, ok := c.pinned[x.block]; !ok {
				c.pinned[x.block], c.pins = len(c.pins), append(c.pins, pin{extent: x})
			}
		}
	})
	for i := old; i < len(c.pins); i++ {
		c.pins[i].image = c.image(nil, c.pins[i].extent)
	}
}

func (c *Codec[N]) image(out []byte, x extent) []byte {
	e := &c.encoder
	e.reset(out, Exact)
	if x.field.kind != reflect.Func { // its variables are like global ones
		e.contents(x)
	}
	return e.out
}

// Disturbed names a field that refers to pinned memory that has changed or cannot be read, if there is one.
func (c *Codec[N]) Disturbed() (field string, ok bool) {
	var image []byte
	for _, p := range c.pins {
		image = c.image(image[:0], p.extent)
		if c.encoder.err != nil || !bytes.Equal(image, p.image) {
			return cmp.Or(p.field.name, p.field.typ.String()), true
		}
	}
	return "", false
}
