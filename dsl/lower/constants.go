package lower

import (
	"fmt"
	"go/constant"
	"reflect"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
)

// constant returns the register for a constant. Equal keys mean equal values.
func (b *builder) constant(t reflect.Type, key any, set func(reflect.Value)) ir.Reg {
	r, ok := b.consts[constKey{t, key}]
	if !ok {
		p := reflect.New(t)
		set(p.Elem())
		r = b.reg(t)
		b.fn.Regs[r].Const, b.consts[constKey{t, key}] = p.UnsafePointer(), r
	}
	return r
}

func (b *builder) zero(t reflect.Type) ir.Reg { return b.constant(t, nil, func(reflect.Value) {}) }

func (b *builder) number(n int) ir.Reg {
	return b.constant(intType, fmt.Sprint(n), func(v reflect.Value) { v.SetInt(int64(n)) })
}

func (b *builder) text(s string) ir.Reg {
	return b.constant(stringType, [1]string{s}, func(v reflect.Value) { v.SetString(s) })
}

func (b *builder) flag(on bool) ir.Reg {
	return b.constant(boolType, on, func(v reflect.Value) { v.SetBool(on) })
}

// word returns a constant of a type that is one pointer.
func (b *builder) word(t reflect.Type, p unsafe.Pointer) ir.Reg {
	return b.constant(t, p, func(v reflect.Value) { *(*unsafe.Pointer)(v.Addr().UnsafePointer()) = p })
}

func (b *builder) typeWord(t reflect.Type) ir.Reg { return b.word(pointerType, layout.Word(t)) }

func (b *builder) literal(c *ssa.Const, t reflect.Type) ir.Reg {
	if c.Value == nil {
		return b.zero(t)
	}
	return b.constant(t, c.Value.ExactString(), func(v reflect.Value) {
		switch re, im := constant.Real, constant.Imag; {
		case v.CanInt():
			v.SetInt(c.Int64())
		case v.CanUint():
			v.SetUint(c.Uint64())
		case v.CanFloat():
			v.SetFloat(float(c.Value, t.Size()))
		case v.CanComplex():
			v.SetComplex(complex(float(re(c.Value), t.Size()/2), float(im(c.Value), t.Size()/2)))
		case v.Kind() == reflect.UnsafePointer:
			*(*uintptr)(v.Addr().UnsafePointer()) = uintptr(c.Uint64())
		case v.Kind() == reflect.Bool:
			v.SetBool(constant.BoolVal(c.Value))
		default:
			v.SetString(constant.StringVal(c.Value))
		}
	})
}

// float rounds a constant once, to the given size. No constant is -0.
func float(c constant.Value, size uintptr) float64 {
	f, _ := constant.Float64Val(constant.ToFloat(c))
	if size == 4 {
		narrow, _ := constant.Float32Val(constant.ToFloat(c))
		f = float64(narrow)
	}
	if f == 0 {
		return 0
	}
	return f
}
