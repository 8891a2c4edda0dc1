// Package isolation proves, from the IR of a cell's function, that its calls share nothing or always do the same.
// The library then overlaps the runs of a sweep, and spares a protocol most of the checker's trials.
package isolation

import (
	"reflect"
	"regexp"
	"slices"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
)

// stateless matches the functions of the host that touch nothing but their arguments.
var stateless = regexp.MustCompile(`^\(?\*?(cmp|container/\w+|errors|maps|math|math/bits|slices|sort|strconv|strings|unicode|unicode/utf8|` +
	`github.com/gophernb/gophernb/stdlib/(sim|election|clock))\.|^\(\*math/rand(/v2)?\.Rand\)|^fmt\.(Sprint|Errorf)`)

// IsIsolated reports whether it is certain that calls of a cell's function, and of the methods of what it makes,
// share nothing that can change: of the variables outside, they only read numbers and strings, and they print nothing.
func IsIsolated(fn any) bool { return avoids(fn, true) }

// IsDeterministic is IsIsolated, and also rules out the order of a map and the use of channels.
func IsDeterministic(fn any) bool { return avoids(fn, true, ir.MapNext, ir.Select) }

// NeverSelects reports whether it is certain that calls of a cell's function use no channel.
func NeverSelects(fn any) bool { return avoids(fn, false, ir.Select) }

// avoids reports whether the code that fn leads to has none of the ops and, if sharing is set, shares nothing.
func avoids(fn any, sharing bool, ops ...ir.Op) bool {
	root := ir.ClosureAt(layout.DataOf(fn))
	if root == nil {
		return false
	}
	work := []*ir.Func{root.Func.Load()}
	reach := func(fn *ir.Func) {
		if !slices.Contains(work, fn) {
			work = append(work, fn)
		}
	}
	for i := 0; i < len(work); i++ {
		fn := work[i]
		for _, method := range fn.Methods {
			reach(method.Func.Load())
		}
		uses := fn.Uses() // what is left once the harmless uses are taken off
		for in := range fn.Instrs {
			switch {
			case slices.Contains(ops, in.Op):
				return false
			case in.Op == ir.Load && ir.IsBasic(fn.Regs[in.Out[0]].Type), in.Op == ir.CallValue && (in.Name == ir.Support || stateless.MatchString(in.Name)):
				uses[in.Args[0]]--
			case in.Func != nil:
				reach(in.Func)
			case in.Callee != nil:
				reach(in.Callee.Func.Load())
			}
		}
		for r, reg := range fn.Regs {
			isOutside := i == 0 && r < fn.Captured
			if k := reg.Type.Kind(); reg.Const != nil && (k == reflect.Pointer || k == reflect.Func) && !reg.Value().IsNil() {
				if symbol := *(*unsafe.Pointer)(reg.Const); k == reflect.Func && ir.ClosureAt(symbol) != nil {
					reach(ir.ClosureAt(symbol).Func.Load())
				} else {
					isOutside = true
				}
			}
			if sharing && isOutside && uses[r] > 0 {
				return false
			}
		}
	}
	return true
}
