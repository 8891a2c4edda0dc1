package observe

import (
	"go/token"
	"reflect"
	"slices"

	"github.com/gophernb/gophernb/dsl/control"
	"github.com/gophernb/gophernb/dsl/ir"
)

// loopHead emits what each turn of a loop begins with. Unless the loop is sure to make progress, new phis carry
// the state of the last turn, so that [control.Turn] can tell whether the loop only spins.
func (w *rewriter) loopHead(loop ir.Loop) {
	phis := w.from.Blocks[loop.Head].Phis
	hidesState := w.changesLocals(loop, nil) || slices.ContainsFunc(phis, w.cannotCompare)
	if loop.Blocks == nil || hidesState || w.counts(loop) {
		w.hook(control.Count, nil)
		return
	}
	markType := reflect.TypeFor[control.Mark]()
	lastMark, same := w.reg(markType), constant(w, true)
	added := []ir.Reg{lastMark}
	for _, phi := range phis {
		last := w.reg(w.typeOf(phi))
		added = append(added, last)
		op := ir.Equal
		if ir.IsBasic(w.typeOf(phi)) {
			op = ir.Binary
		}
		isEqual := w.value(boolType, op, phi, last)
		w.instrs[len(w.instrs)-1].Token = token.EQL
		same = w.ask(boolType, control.Both, same, isEqual)
	}
	mark := w.ask(markType, control.Turn, lastMark, same)
	w.to.Blocks[loop.Head].Phis = slices.Concat(phis, added)
	for from, block := range w.to.Blocks {
		for i, edge := range block.Edges {
			if edge.To == loop.Head && from >= loop.Head {
				block.Edges[i].Sources = slices.Concat(edge.Sources, []ir.Reg{mark}, phis)
			} else if edge.To == loop.Head {
				noMark := constant(w, control.Mark{})
				block.Edges[i].Sources = slices.Concat(edge.Sources, []ir.Reg{noMark}, edge.Sources)
			}
		}
	}
}

func (w *rewriter) cannotCompare(phi ir.Reg) bool {
	t := w.typeOf(phi)
	return !ir.IsBasic(t) && t.Kind() != reflect.Pointer && t.Kind() != reflect.Chan
}

// changesLocals reports whether a turn may change something that outlasts it, and that the runtime is not told of.
// It leaves out the cursor of the given MapNext, which may be nil.
func (w *rewriter) changesLocals(loop ir.Loop, except *ir.Instr) bool {
	madeInside := map[ir.Reg]bool{}
	for _, block := range loop.Blocks {
		for _, in := range w.from.Blocks[block].Instrs {
			switch in.Op {
			case ir.Alloc:
				madeInside[in.Out[0]] = true
			case ir.Store:
				if w.isLocal(in.Args[0]) && !madeInside[w.variableOf(in.Args[0])] {
					return true
				}
			case ir.MapNext:
				if !madeInside[in.Args[1]] && (except == nil || except.Args[1] != in.Args[1]) {
					return true
				}
			case ir.Defer:
				return true
			}
		}
	}
	return false
}

// counts reports whether some variable of the loop grows by a constant in every turn.
func (w *rewriter) counts(loop ir.Loop) bool {
	for i, phi := range w.from.Blocks[loop.Head].Phis {
		always := ir.IsInteger(w.typeOf(phi))
		for _, block := range loop.Blocks {
			for _, edge := range w.from.Blocks[block].Edges {
				always = always && (edge.To != loop.Head || w.isStepFrom(phi, edge.Sources[i]))
			}
		}
		if always {
			return true
		}
	}
	return false
}

func (w *rewriter) isStepFrom(phi, next ir.Reg) bool {
	in := w.setBy[next]
	if in == nil || in.Op != ir.Binary || in.Token != token.ADD && in.Token != token.SUB {
		return false
	}
	return in.Args[0] == phi && w.from.Regs[in.Args[1]].Const != nil
}
