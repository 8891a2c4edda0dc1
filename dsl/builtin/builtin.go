// Package builtin has the operations of the language that are calls of the host in both tiers,
// such as print and the assertion to an interface type. A word is that of a type: see [layout.Word].
package builtin

import (
	"fmt"
	"os"
	"reflect"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/revision"
	"github.com/gophernb/gophernb/dsl/rt"
)

// MakeMap is make for maps.
func MakeMap(word unsafe.Pointer, hint int) unsafe.Pointer { return layout.MakeMap(word, hint, nil) }

// Close is the built-in function. The element type does not matter to it.
func Close(c chan struct{}) { close(c) }

// Clear is the built-in function, for the map or slice in x.
func Clear(x any) { reflect.ValueOf(x).Clear() }

// ClearBytes is the built-in function for a slice without pointers, whose elements have the given size.
func ClearBytes(s layout.Slice, size int) { clear(unsafe.Slice((*byte)(s.Data), s.Len*size)) }

// ArrayOf converts a slice to a pointer to an array of length n.
func ArrayOf(s layout.Slice, n int) unsafe.Pointer {
	if s.Len < n {
		const format = "runtime error: cannot convert slice with length %d to array or pointer to array with length %d"
		panic(layout.Error(fmt.Sprintf(format, s.Len, n)))
	}
	return s.Data
}

// Throw is the built-in panic, for go and defer statements.
func Throw(value any) { panic(value) }

// CheckInterface panics as a call of a method does if x is nil.
func CheckInterface(x layout.Interface) { _ = *(*[0]byte)(x.Tab) }

// AssertInterface is x.(T) for an interface type T. The word of T is want, and that of x's own type is from.
func AssertInterface(x layout.Interface, from, want unsafe.Pointer, must bool) (layout.Interface, bool) {
	word := layout.DynamicType(revision.Renew(x, from).Tab, from)
	if word != nil {
		if tab := layout.Tab(layout.TypeAt(want), word); tab != nil {
			return layout.Interface{Tab: tab, Data: x.Data}, true
		}
	}
	if must {
		FailAssertion(x.Tab, from, want)
	}
	return layout.Interface{}, false
}

// ChangeInterface converts x, whose type has methods, to the interface type want.
func ChangeInterface(x layout.Interface, want unsafe.Pointer) layout.Interface {
	if x.Tab != nil {
		x.Tab = layout.GetItab(want, (*layout.Itab)(x.Tab).Type, false)
	}
	return x
}

// ToAny converts x, whose type has methods, to the empty interface.
func ToAny(x error) any { return x }

// FailAssertion panics as x.(T) does. The first word of x is tab.
func FailAssertion(tab, from, want unsafe.Pointer) {
	word := layout.DynamicType(tab, from)
	err := layout.AssertionError(from, word, want)
	if word != nil && layout.TypeAt(word).String() == layout.TypeAt(want).String() {
		err = layout.Error(err.Error() + ": the value may have been made before its type was declared again")
	}
	panic(err)
}

// Real is the built-in function.
func Real(c complex128) float64 { return real(c) }

// Imag is the built-in function.
func Imag(c complex128) float64 { return imag(c) }

// Complex is the built-in function.
func Complex(re, im float64) complex128 { return complex(re, im) }

// UnsafeAdd is unsafe.Add.
func UnsafeAdd(p unsafe.Pointer, n int) unsafe.Pointer { return unsafe.Add(p, n) }

// SliceData is unsafe.SliceData.
func SliceData(s []byte) *byte { return unsafe.SliceData(s) }

// StringData is unsafe.StringData.
func StringData(s string) *byte { return unsafe.StringData(s) }

// UnsafeString is unsafe.String.
func UnsafeString(p *byte, n int) string { return unsafe.String(p, n) }

// UnsafeSlice is unsafe.Slice, for elements of the given size.
func UnsafeSlice(p *byte, n, size int) layout.Slice {
	if size > 0 && n > 1<<48/size {
		n = -1
	}
	return layout.Slice{Data: unsafe.Pointer(unsafe.SliceData(unsafe.Slice(p, n))), Len: n, Cap: n}
}

// stderr is where the built-in print writes, whatever a cell assigns to os.Stderr.
var stderr = os.Stderr

// Print is the built-in print, or println if line is set. An operand that is an interface comes as a pointer to it.
func Print(line bool, operands []any, isInterface string) {
	if os.Stderr == nil { // a confined session prints nothing
		return
	}
	defer rt.Current().Group().CellRun.Claim(stderr)()
	for i, x := range operands {
		if i > 0 && line {
			print(" ")
		}
		switch v := reflect.ValueOf(x); {
		case isInterface[i] == 'y':
			print(*(*any)(v.UnsafePointer()))
		case v.CanInt():
			print(v.Int())
		case v.CanUint():
			print(v.Uint())
		case v.Kind() == reflect.Float32:
			print(float32(v.Float()))
		case v.CanFloat():
			print(v.Float())
		case v.Kind() == reflect.Complex64:
			print(complex64(v.Complex()))
		case v.CanComplex():
			print(v.Complex())
		case v.Kind() == reflect.Bool:
			print(v.Bool())
		case v.Kind() == reflect.String:
			print(v.String())
		case v.Kind() == reflect.Slice:
			print(*(*[]byte)(layout.AddressOf(v)))
		default:
			print(*(*unsafe.Pointer)(layout.AddressOf(v)))
		}
	}
	if line {
		println()
	}
}
