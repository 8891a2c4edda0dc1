package interp

import (
	"fmt"
	"reflect"
	"unicode/utf8"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
)

func (p *program) sliceOp(in *ir.Instr) func(*activation) {
	x, y, out := in.Args[0], in.Args[1], in.Out[0]
	switch in.Op {
	case ir.MakeSlice:
		elem := layout.Word(p.typeOf(out).Elem())
		return func(a *activation) {
			length, capacity := *get[int](a, x), *get[int](a, y)
			data := layout.MakeSlice(elem, length, capacity)
			*get[layout.Slice](a, out) = layout.Slice{Data: data, Len: length, Cap: capacity}
		}
	case ir.Slice:
		return p.resliceOp(in)
	case ir.NextRune:
		return func(a *activation) {
			s, i := *get[string](a, x), *get[int](a, y)
			r, size := utf8.DecodeRuneInString(s[i:])
			*get[bool](a, out), *get[rune](a, in.Out[1]), *get[int](a, in.Out[2]) = size > 0, r, i+size
		}
	}
	t := p.typeOf(x).Elem()
	elem, size, move := layout.Word(t), int(t.Size()), moverOf(t)
	grow := func(a *activation, n int) (added layout.Slice) {
		s := *get[layout.Slice](a, x)
		old := s.Len
		s.Len += n
		if uint(s.Len) > uint(s.Cap) {
			s = layout.GrowSlice(s.Data, s.Len, s.Cap, n, elem)
		}
		*get[layout.Slice](a, out) = s
		if n == 0 {
			return layout.Slice{}
		}
		return layout.Slice{Data: unsafe.Add(s.Data, old*size), Len: n, Cap: n}
	}
	// A string is read as far as it is like a slice.
	source := func(a *activation) layout.Slice {
		s := *get[string](a, y)
		return layout.Slice{Data: pointer(unsafe.StringData(s)), Len: len(s), Cap: len(s)}
	}
	switch in.Op {
	case ir.Append:
		elements := in.Args[1:]
		return func(a *activation) {
			added := grow(a, len(elements))
			for i, r := range elements {
				move(unsafe.Add(added.Data, i*size), a.at[r])
			}
		}
	case ir.AppendSlice:
		return func(a *activation) { layout.CopySlice(elem, grow(a, source(a).Len), source(a)) }
	}
	return func(a *activation) { *get[int](a, out) = layout.CopySlice(elem, *get[layout.Slice](a, x), source(a)) }
}

// beyondArray returns the error for a bound beyond the end of an array. Go words it differently than for a slice.
func beyondArray(bound, length int, isLimit bool) error {
	colons := ":"
	if isLimit {
		colons = "::"
	}
	const format = "runtime error: slice bounds out of range [%s%d] with length %d"
	return layout.Error(fmt.Sprintf(format, colons, bound, length))
}

func (p *program) resliceOp(in *ir.Instr) func(*activation) {
	x, low, high, limit, out := in.Args[0], in.Args[1], in.Args[2], in.Args[3], in.Out[0]
	bound := func(a *activation, r ir.Reg, absent int) int {
		if r == ir.None {
			return absent
		}
		return *get[int](a, r)
	}
	t := p.typeOf(x)
	if t.Kind() == reflect.String {
		return func(a *activation) {
			s := *get[string](a, x)
			*get[string](a, out) = s[bound(a, low, 0):bound(a, high, len(s))]
		}
	}
	size, arrayLen := int(p.typeOf(out).Elem().Size()), -1
	if t.Kind() == reflect.Pointer {
		arrayLen = t.Elem().Len()
	}
	return func(a *activation) {
		var s layout.Slice
		if arrayLen >= 0 {
			s = layout.Slice{Data: deref(a, x), Len: arrayLen, Cap: arrayLen}
			if last := bound(a, limit, bound(a, high, 0)); last > arrayLen {
				panic(beyondArray(last, arrayLen, limit != ir.None))
			}
		} else {
			s = *get[layout.Slice](a, x)
		}
		// Slicing a stand-in gives the runtime's own errors.
		model, from := make([]struct{}, s.Len, s.Cap), bound(a, low, 0)
		if limit == ir.None {
			model = model[from:bound(a, high, s.Len)]
		} else {
			model = model[from:*get[int](a, high):*get[int](a, limit)]
		}
		if cap(model) > 0 { // never point past the end
			s.Data = unsafe.Add(s.Data, from*size)
		}
		*get[layout.Slice](a, out) = layout.Slice{Data: s.Data, Len: len(model), Cap: cap(model)}
	}
}
