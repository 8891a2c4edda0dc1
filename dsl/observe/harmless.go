package observe

import (
	"go/token"
	"reflect"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/dsl/control"
	"github.com/gophernb/gophernb/dsl/ir"
)

// Some choices cannot matter, and a search that tried all their alternatives would never end. This file finds them:
//
//	for _, v := range m { sum += v }                 // 12 keys have 479 million orders
//	time.Sleep(rand.N(100) * time.Millisecond)       // any goroutine can be slow anyway

// users returns the instructions that use a register, and whether nothing else does.
func (w *rewriter) users(r ir.Reg) (users []*ir.Instr, areAll bool) {
	for in := range w.from.Instrs {
		if slices.Contains(in.Args, r) {
			users = append(users, in)
		}
	}
	return users, len(users) == w.uses[r]
}

// calls reports whether an instruction calls one of the library's functions, or an instance of one.
func calls(in *ir.Instr, names ...string) bool {
	if in == nil {
		return false
	}
	name := in.Name
	if in.Op == ir.Call && in.Callee.Func.Load().Library {
		name = in.Callee.Func.Load().Name
	}
	name, _, _ = strings.Cut(name, "[")
	return slices.Contains(names, name)
}

// onlySleeps reports whether a number serves only to work out how long to sleep.
func (w *rewriter) onlySleeps(r ir.Reg) bool {
	users, areAll := w.users(r)
	return areAll && !slices.ContainsFunc(users, func(in *ir.Instr) bool {
		computes := in.Op == ir.Convert || in.Op == ir.Move ||
			in.Op == ir.Binary && (in.Token == token.ADD || in.Token == token.MUL)
		if computes {
			return !w.onlySleeps(in.Out[0])
		}
		return !calls(in, "time.Sleep")
	})
}

// onlySeedsInVain reports whether a call is the time.Now in rand.Seed(time.Now().UnixNano()). Go ignores that seed.
func (w *rewriter) onlySeedsInVain(in *ir.Instr) bool {
	if !calls(in, "time.Now") {
		return false
	}
	number := w.soleUser(in.Out[0])
	return number != nil && makesTimeNumber(number) && calls(w.soleUser(number.Out[0]), "math/rand.Seed")
}

// soleUser returns the only instruction that uses a register, or nil.
func (w *rewriter) soleUser(r ir.Reg) *ir.Instr {
	if users, areAll := w.users(r); areAll && len(users) == 1 {
		return users[0]
	}
	return nil
}

// noteHarmlessCall tells the runtime if the choices that a call is about to make cannot matter.
func (w *rewriter) noteHarmlessCall(in *ir.Instr) {
	draws := strings.HasPrefix(in.Name, "math/rand") || calls(in, "math/rand/v2.N")
	if draws && len(in.Out) == 1 && ir.IsBasic(w.typeOf(in.Out[0])) && w.onlySleeps(in.Out[0]) {
		w.hook(control.DrawForSleep, nil)
	}
	if calls(in, "slices.Sorted") && calls(w.setBy[in.Args[0]], "maps.Keys", "maps.Values") {
		w.hook(control.RangeToSort, nil)
	}
}

// A mapLoop is a range over a map.
type mapLoop struct {
	*rewriter
	ir.Loop
	next *ir.Instr
	// sorted has the values of the slices that the loop fills, and that are sorted right after it.
	sorted map[ir.Reg]bool
}

// loopOf returns the loop that a MapNext begins, unless that has no second turn or is irregular.
func (w *rewriter) loopOf(next ir.Instr) (_ mapLoop, ok bool) {
	for head, loop := range w.from.Loops() {
		for i, in := range w.from.Blocks[head].Instrs {
			if in.Op == ir.MapNext && in.Out[0] == next.Out[0] && loop.Blocks != nil {
				return mapLoop{w, loop, &w.from.Blocks[head].Instrs[i], map[ir.Reg]bool{}}, true
			}
		}
	}
	return mapLoop{}, false
}

// orderOf says what is known about the loop that a MapNext begins.
func (w *rewriter) orderOf(next ir.Instr) control.Order {
	if loop, ok := w.loopOf(next); ok {
		return loop.order()
	}
	return control.OrderMatters
}

func (l mapLoop) order() control.Order {
	for i := range l.from.Blocks[l.Head].Phis {
		if !l.accumulates(i) {
			return control.OrderMatters
		}
	}
	switch {
	case l.changesLocals(l.Loop, l.next):
		return control.OrderMatters
	case !slices.ContainsFunc(l.body(), l.mayInterfere):
		return control.TurnsCommute
	case len(l.sorted) > 0:
		return control.OrderMatters
	}
	return control.TurnsMayCommute
}

func (l mapLoop) body() (instrs []*ir.Instr) {
	for _, block := range l.Blocks {
		for i := range l.from.Blocks[block].Instrs {
			instrs = append(instrs, &l.from.Blocks[block].Instrs[i])
		}
	}
	return instrs
}

// mayInterfere reports whether an instruction could let one turn affect another.
// Turns that use maps only at their own keys do not.
func (l mapLoop) mayInterfere(in *ir.Instr) bool {
	switch in.Op {
	case ir.Lookup, ir.MapUpdate, ir.Delete:
		return in.Args[1] != l.next.Out[1]
	case ir.Len:
		return l.typeOf(in.Args[0]).Kind() == reflect.Map
	case ir.Append:
		return !l.sorted[in.Args[0]]
	case ir.MapNext:
		return in != l.next
	case ir.Store, ir.AppendSlice, ir.Copy, ir.Select, ir.Call, ir.CallValue, ir.Invoke:
		return true
	}
	return false
}

// accumulates reports whether the loop only adds to its i-th variable, and never looks at it.
// The variable must be an integer, or a slice that is sorted before anything else is done with it.
func (l mapLoop) accumulates(i int) bool {
	phi := l.from.Blocks[l.Head].Phis[i]
	if !ir.IsInteger(l.typeOf(phi)) && !l.isSortedNext(phi) {
		return false
	}
	values := map[ir.Reg]bool{phi: true} // that the variable has during a turn
	isValue := func(r ir.Reg) bool { return values[r] }
	for _, block := range l.Blocks {
		for _, in := range l.from.Blocks[block].Instrs {
			if !slices.ContainsFunc(in.Args, isValue) {
				continue
			}
			adds := in.Op == ir.Append || in.Op == ir.Binary && in.Token == token.ADD
			if !adds || slices.ContainsFunc(in.Args[1:], isValue) {
				return false
			}
			values[in.Out[0]] = true
		}
		for _, edge := range l.from.Blocks[block].Edges {
			for j, source := range edge.Sources {
				if values[source] && slices.Contains(l.Blocks, edge.To) {
					values[l.from.Blocks[edge.To].Phis[j]] = true
				}
			}
		}
	}
	for r := range values {
		if !ir.IsInteger(l.typeOf(r)) {
			l.sorted[r] = true
		}
	}
	return l.isOneVariable(values)
}

// isOneVariable reports whether the values flow only into each other within the loop, and nothing else into them.
func (l mapLoop) isOneVariable(values map[ir.Reg]bool) bool {
	for _, block := range l.Blocks {
		for _, edge := range l.from.Blocks[block].Edges {
			for j, source := range edge.Sources {
				isInnerLoop := edge.To != l.Head && edge.To <= block
				differs := values[source] != values[l.from.Blocks[edge.To].Phis[j]]
				if slices.Contains(l.Blocks, edge.To) && (differs || isInnerLoop && values[source]) {
					return false
				}
			}
		}
	}
	isValue := func(r ir.Reg) bool { return values[r] }
	phis := l.from.Blocks[l.Head].Phis
	return len(slices.DeleteFunc(slices.Clone(phis), isValue)) == len(phis)-1
}

// isSortedNext reports whether the first thing done with a slice after the loop is to sort it.
func (l mapLoop) isSortedNext(slice ir.Reg) bool {
	for _, in := range l.from.Blocks[l.Exits[0]].Instrs {
		if slices.Contains(in.Args, slice) {
			return len(l.Exits) == 1 && calls(&in, "slices.Sort", "sort.Strings", "sort.Ints")
		}
	}
	return false
}
