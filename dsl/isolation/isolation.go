// Package isolation proves, from the IR of a cell's function, that its calls share nothing or always do the same.
// The library then overlaps the runs of a sweep, and spares a protocol most of the checker's trials.
package isolation

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/effects"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
)

// IsIsolated reports whether it is certain that calls of a cell's function, and of the methods of what it makes,
// share nothing that can change. Of the variables outside, they only read numbers and strings, and they print nothing.
func IsIsolated(fn any) bool {
	return holdsForAll(fn, func(f *ir.Func, isRoot bool) bool { return sharesNothing(f, isRoot, effects.Unordered) })
}

// IsDeterministic is IsIsolated, and also rules out the order of a map and the use of channels.
func IsDeterministic(fn any) bool {
	return holdsForAll(fn, func(f *ir.Func, isRoot bool) bool {
		return !has(f, ir.MapNext) && !has(f, ir.Select) && sharesNothing(f, isRoot, 0)
	})
}

// NeverSelects reports whether it is certain that calls of a cell's function use no channel.
func NeverSelects(fn any) bool {
	return holdsForAll(fn, func(f *ir.Func, _ bool) bool { return !has(f, ir.Select) })
}

// holdsForAll reports whether fn is a cell's function, and the test holds for it and for all that it leads to.
func holdsForAll(fn any, test func(f *ir.Func, isRoot bool) bool) bool {
	root := ir.ClosureAt(layout.DataOf(fn))
	if root == nil {
		return false
	}
	work := []*ir.Func{root.Func.Load()}
	for i := 0; i < len(work); i++ {
		if !test(work[i], i == 0) {
			return false
		}
		for _, next := range leadsTo(work[i]) {
			if !slices.Contains(work, next) {
				work = append(work, next)
			}
		}
	}
	return true
}

// leadsTo returns the functions that fn calls or names, and the methods of the values that it makes.
func leadsTo(fn *ir.Func) (funcs []*ir.Func) {
	for _, method := range fn.Methods {
		funcs = append(funcs, method.Func.Load())
	}
	for in := range fn.Instrs {
		if in.Func != nil {
			funcs = append(funcs, in.Func)
		} else if in.Callee != nil {
			funcs = append(funcs, in.Callee.Func.Load())
		}
	}
	for _, reg := range fn.Regs {
		if closure := closureIn(reg); closure != nil {
			funcs = append(funcs, closure.Func.Load())
		}
	}
	return funcs
}

// closureIn returns the function of a cell that a constant holds, or nil.
func closureIn(reg ir.Register) *ir.Closure {
	if !isAddress(reg) || reg.Type.Kind() != reflect.Func {
		return nil
	}
	return ir.ClosureAt(*(*unsafe.Pointer)(reg.Const))
}

// isAddress reports whether reg is a constant that points at a variable or a function.
func isAddress(reg ir.Register) bool {
	kind := reg.Type.Kind()
	return reg.Const != nil && (kind == reflect.Pointer || kind == reflect.Func) && !reg.Value().IsNil()
}

func has(fn *ir.Func, op ir.Op) bool {
	for in := range fn.Instrs {
		if in.Op == op {
			return true
		}
	}
	return false
}

// sharesNothing reports whether fn uses what lies outside it only to read numbers and strings,
// and to call library functions that have no effects but the tolerated ones.
func sharesNothing(fn *ir.Func, isRoot bool, tolerated effects.Set) bool {
	uses := fn.Uses() // what is left once the harmless uses are taken off
	for in := range fn.Instrs {
		readsBasic := in.Op == ir.Load && ir.IsBasic(fn.Regs[in.Out[0]].Type)
		if readsBasic || in.Op == ir.CallValue && isHarmless(in.Name, tolerated) {
			uses[in.Args[0]]--
		}
	}
	for r, reg := range fn.Regs {
		isCaptured := isRoot && r < fn.Captured
		isOutside := isCaptured || isAddress(reg) && closureIn(reg) == nil
		if isOutside && uses[r] > 0 {
			return false
		}
	}
	return true
}

func isHarmless(callee string, tolerated effects.Set) bool {
	return callee == ir.Support || !effects.Of(callee).Has(effects.Any&^tolerated)
}
