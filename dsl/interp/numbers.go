package interp

import (
	"cmp"
	"reflect"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
)

type number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// sized returns the kind of the same size and sign that names its size.
func sized(k reflect.Kind) reflect.Kind {
	switch k {
	case reflect.Int:
		return reflect.Int64
	case reflect.Uint, reflect.Uintptr:
		return reflect.Uint64
	}
	return k
}

// A numberKind has the compiled operations on one kind of number.
type numberKind struct {
	convert func(to reflect.Kind) mover
	pick    func(least bool) func(dst, x, y pointer)
}

var numberKinds = map[reflect.Kind]numberKind{
	reflect.Int8:    kindOf[int8](),
	reflect.Int16:   kindOf[int16](),
	reflect.Int32:   kindOf[int32](),
	reflect.Int64:   kindOf[int64](),
	reflect.Uint8:   kindOf[uint8](),
	reflect.Uint16:  kindOf[uint16](),
	reflect.Uint32:  kindOf[uint32](),
	reflect.Uint64:  kindOf[uint64](),
	reflect.Float32: kindOf[float32](),
	reflect.Float64: kindOf[float64](),
}

func kindOf[T number]() numberKind { return numberKind{convertFrom[T], pickAs[T]} }

func convertAs[From, To number](dst, src pointer) { *(*To)(dst) = To(*(*From)(src)) }

func convertFrom[T number](to reflect.Kind) mover {
	return map[reflect.Kind]mover{
		reflect.Int8:    convertAs[T, int8],
		reflect.Int16:   convertAs[T, int16],
		reflect.Int32:   convertAs[T, int32],
		reflect.Int64:   convertAs[T, int64],
		reflect.Uint8:   convertAs[T, uint8],
		reflect.Uint16:  convertAs[T, uint16],
		reflect.Uint32:  convertAs[T, uint32],
		reflect.Uint64:  convertAs[T, uint64],
		reflect.Float32: convertAs[T, float32],
		reflect.Float64: convertAs[T, float64],
	}[sized(to)]
}

func converter(from, to reflect.Type) mover {
	if kind, ok := numberKinds[sized(from.Kind())]; ok && to.Kind() != reflect.String {
		return kind.convert(to.Kind())
	}
	plain := func(t reflect.Type) reflect.Type { // reflect refuses slices of named bytes and runes
		switch {
		case t.Kind() != reflect.Slice:
			return t
		case t.Elem().Kind() == reflect.Uint8:
			return reflect.TypeFor[[]byte]()
		}
		return reflect.TypeFor[[]rune]()
	}
	to = plain(to)
	source, result := layout.ViewOf(plain(from)), layout.ViewOf(to)
	return func(dst, src pointer) { result.At(dst).Set(source.At(src).Convert(to)) }
}

func pickAs[T cmp.Ordered](least bool) func(dst, x, y pointer) {
	if least {
		return func(dst, x, y pointer) { *(*T)(dst) = min(*(*T)(x), *(*T)(y)) }
	}
	return func(dst, x, y pointer) { *(*T)(dst) = max(*(*T)(x), *(*T)(y)) }
}

func picker(k reflect.Kind, least bool) func(dst, x, y pointer) {
	if k == reflect.String {
		return pickAs[string](least)
	}
	return numberKinds[sized(k)].pick(least)
}

// integerIn returns a function that reads the integer register r, of type t.
func integerIn(t reflect.Type, r ir.Reg) func(*activation) int64 {
	if t.Size() == 8 {
		return func(a *activation) int64 { return *get[int64](a, r) }
	}
	widen := converter(t, reflect.TypeFor[int64]())
	return func(a *activation) int64 {
		widen(pointer(&a.scratch), a.at[r])
		return a.scratch
	}
}

func checkDivisor(t reflect.Type, r ir.Reg) func(*activation) {
	read := integerIn(t, r)
	return func(a *activation) {
		if n := read(a); n == 0 {
			_ = 1 / n
		}
	}
}

func checkShift(t reflect.Type, r ir.Reg) func(*activation) {
	read := integerIn(t, r)
	return func(a *activation) { _ = 1 << read(a) }
}
