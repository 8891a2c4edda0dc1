package standalone

import (
	"bytes"
	"cmp"
	"fmt"
	"go/types"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/typekey"
)

// Limits on the values that are written as literals, past which the compiler takes long.
const (
	maxValues      = 100_000
	maxStringBytes = 10 << 20
	maxDepth       = 100
)

// A valueWriter writes variables with their present values.
type valueWriter struct {
	*writer
	file          *file
	name          string // of the variable being written
	values, bytes int
	blocks        []block
}

// A block is memory that a variable reaches. Literals would part two that overlap.
type block struct {
	start, size uintptr
	variable    string
}

func (w *valueWriter) cannot(why string) { cannotCarry(w.name, why) }

func cannotCarry(name, why string) {
	const format = "the value of %s cannot be carried into a separate program, because %s: declare %[1]s in this cell"
	refuse(format, name, why)
}

func (w *valueWriter) declare(name string) {
	w.file, w.name = w.newFile(), name
	t, value := w.lookup(name).Object.Type(), ""
	if old := w.Scope.Lookup(name); w.carried[name] && old != nil && old.Kind == check.Var {
		if old.Problem != "" {
			refuse("%s", old.Problem)
		}
		if check.TypeString(old.Object.Type()) != check.TypeString(t) { // a statement gives the name to a new variable
			t = old.Object.Type()
			if w.shared[name] {
				w.cannot("the cell changes its type after the first code that may use it")
			}
		}
		v := w.Value(name)
		w.claim(v.Addr().UnsafePointer(), v.Type().Size())
		value = w.literal(t, v, 0)
		if value != "" {
			value = " = " + value
		}
	}
	w.file.printf("//line the variable %s:1\nvar %[1]s %s%s\n", name, w.spell(t), value)
}

func (w *valueWriter) spell(t types.Type) string {
	for _, name := range typekey.Mentions(t) {
		w.need(name, true)
	}
	return types.TypeString(t, func(pkg *types.Package) string {
		if pkg.Path() == typekey.SessionPath {
			return ""
		}
		return w.file.alias(pkg.Path())
	})
}

func (w *valueWriter) claim(start unsafe.Pointer, size uintptr) {
	if size > 0 {
		w.blocks = append(w.blocks, block{uintptr(start), size, w.name})
	}
}

func (w *valueWriter) checkSharing() {
	slices.SortStableFunc(w.blocks, func(a, b block) int { return cmp.Compare(a.start, b.start) })
	for i := 1; i < len(w.blocks); i++ {
		if a, b := w.blocks[i-1], w.blocks[i]; b.start < a.start+a.size && a.variable == b.variable {
			cannotCarry(a.variable, "parts of it share memory")
		} else if b.start < a.start+a.size {
			cannotCarry(b.variable, "it shares memory with "+a.variable)
		}
	}
}

// literal returns an expression that can be assigned to a t and has the value v, or "" if that is zero.
func (w *valueWriter) literal(t types.Type, v reflect.Value, depth int) string {
	if v.CanAddr() && isZero(v.Addr().UnsafePointer(), v.Type().Size()) {
		return ""
	}
	w.values++
	if w.values > maxValues || w.bytes > maxStringBytes {
		w.cannot("it is too large")
	}
	depth++
	if depth > maxDepth {
		w.cannot("it refers to itself, or is nested too deeply")
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		if u.Kind() != types.UnsafePointer {
			return w.basic(t, v)
		}
	case *types.Struct:
		return w.composite(t, w.fields(t, v, depth))
	case *types.Array:
		return w.composite(t, w.elements(u.Elem(), v, depth))
	}
	if v.IsNil() {
		return ""
	}
	switch u := t.Underlying().(type) {
	case *types.Pointer:
		w.claim(v.UnsafePointer(), v.Type().Elem().Size())
		return fmt.Sprintf("new((%s)(%s))", w.spell(u.Elem()), w.orZero(u.Elem(), v.Elem(), depth))
	case *types.Slice: // what lies between its length and its capacity matters to append
		size := uintptr(v.Cap()) * v.Type().Elem().Size()
		w.claim(v.UnsafePointer(), size)
		if isZero(v.UnsafePointer(), size) {
			return fmt.Sprintf("make(%s, %d, %d)", w.spell(t), v.Len(), v.Cap())
		}
		start := w.composite(t, w.elements(u.Elem(), v.Slice(0, v.Cap()), depth))
		return fmt.Sprintf("append(make(%s, 0, %d), %s...)[:%d]", w.spell(t), v.Cap(), start, v.Len())
	case *types.Map:
		w.claim(v.UnsafePointer(), 1)
		var pairs []string
		for key, value := range v.Seq2() {
			pairs = append(pairs, w.orZero(u.Key(), key, depth)+": "+w.orZero(u.Elem(), value, depth))
		}
		return cmp.Or(w.composite(t, pairs), w.spell(t)+"{}")
	}
	w.cannot("it holds a " + check.TypeString(t) + ", which is not plain data")
	return ""
}

func (w *valueWriter) orZero(t types.Type, v reflect.Value, depth int) string {
	if value := w.literal(t, v, depth); value != "" {
		return value
	}
	return "*new(" + w.spell(t) + ")"
}

func (w *valueWriter) composite(t types.Type, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return w.spell(t) + "{" + strings.Join(items, ", ") + "}"
}

func (w *valueWriter) fields(t types.Type, v reflect.Value, depth int) (items []string) {
	for i, f := range slices.Collect(t.Underlying().(*types.Struct).Fields()) {
		isPrivate := !f.Exported() && f.Pkg().Path() != typekey.SessionPath
		if isPrivate && !v.Field(i).IsZero() {
			w.cannot("it holds a " + check.TypeString(t) + " that is in use")
		}
		if value := w.literal(f.Type(), v.Field(i), depth); value != "" {
			items = append(items, f.Name()+": "+value)
		}
	}
	return items
}

func (w *valueWriter) elements(t types.Type, v reflect.Value, depth int) (items []string) {
	for i := range v.Len() {
		if value := w.literal(t, v.Index(i), depth); value != "" {
			items = append(items, strconv.Itoa(i)+": "+value)
		}
	}
	return items
}

func (w *valueWriter) basic(t types.Type, v reflect.Value) string {
	switch {
	case v.CanFloat() && math.Float64bits(v.Float()) != 0:
		return fmt.Sprintf("%s(%s)", w.spell(t), w.float(v.Float()))
	case v.CanComplex() && math.Float64bits(real(v.Complex()))|math.Float64bits(imag(v.Complex())) != 0:
		return fmt.Sprintf("%s(complex(%s, %s))", w.spell(t), w.float(real(v.Complex())), w.float(imag(v.Complex())))
	case v.IsZero():
		return ""
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10)
	case v.Kind() == reflect.String:
		w.bytes += v.Len()
		if w.bytes > maxStringBytes {
			w.cannot("it is too large")
		}
		return strconv.Quote(v.String())
	}
	return "true"
}

// float writes as bits what no constant can be.
func (w *valueWriter) float(x float64) string {
	if x == 0 || math.IsInf(x, 0) || math.IsNaN(x) {
		return fmt.Sprintf("%s.Float64frombits(%#x)", w.file.alias("math"), math.Float64bits(x))
	}
	return strconv.FormatFloat(x, 'x', -1, 64)
}

func isZero(start unsafe.Pointer, size uintptr) bool {
	return len(bytes.TrimLeft(unsafe.Slice((*byte)(start), size), "\x00")) == 0
}
