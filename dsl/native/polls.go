package native

import (
	"fmt"
	"go/token"
	"reflect"
	"slices"

	"github.com/gophernb/gophernb/dsl/ir"
)

// attention returns the condition that some goroutine may have to stop.
func (e *emitter) attention() string { return fmt.Sprintf("Flags[%d] != 0", len(e.Funcs)) }

func (e *emitter) poll() { e.line("if %s { %s() }", e.attention(), e.hooks["poll"]) }

// isBrief reports whether a loop need not poll: its turns are quick, and each indexes a slice or an array at a place
// that moves in one direction. So it has no more turns than there are elements in memory.
func (e *emitter) isBrief(loop ir.Loop) bool {
	var latches []int
	size := 0
	for _, index := range loop.Blocks {
		b := &e.fn.Blocks[index]
		_, isHead := e.loops[index]
		size += len(b.Instrs)
		if isHead && index != loop.Head || size > smallFunc || slices.ContainsFunc(b.Instrs, e.isSlow) {
			return false
		}
		if slices.ContainsFunc(b.Edges, func(edge ir.Edge) bool { return edge.To == loop.Head }) {
			latches = append(latches, index)
		}
	}
	walks := func(in ir.Instr) bool {
		return in.Op == ir.IndexAddr && e.typeOf(in.Out[0]).Elem().Size() > 0 && e.moves(in.Args[1], loop, latches)
	}
	return slices.ContainsFunc(loop.Blocks, func(index int) bool {
		isSkipped := slices.ContainsFunc(latches, func(latch int) bool { return !dominates(e.idom, index, latch) })
		return !isSkipped && slices.ContainsFunc(e.fn.Blocks[index].Instrs, walks)
	})
}

// isSlow reports whether an instruction may take more than a moment.
func (e *emitter) isSlow(in ir.Instr) bool {
	switch in.Op {
	case ir.Binary, ir.Convert:
		return e.typeOf(in.Args[0]).Kind() == reflect.String || e.typeOf(in.Out[0]).Kind() == reflect.String
	case ir.Alloc, ir.Load:
		t := e.typeOf(in.Out[0])
		if in.Op == ir.Alloc {
			t = t.Elem()
		}
		return t.Size() > 1<<10
	case ir.CallValue:
		return !instantFunc.MatchString(in.Name)
	}
	return in.Op >= ir.MakeSlice && in.Op != ir.Jump && in.Op != ir.If
}

// moves reports whether the int r changes by the same small step in each turn of a loop that ends at the latches.
func (e *emitter) moves(r ir.Reg, loop ir.Loop, latches []int) bool {
	if i := slices.Index(e.fn.Blocks[loop.Head].Phis, r); i >= 0 {
		steps := map[int64]bool{}
		for _, latch := range latches {
			for _, edge := range e.fn.Blocks[latch].Edges {
				if edge.To == loop.Head {
					steps[e.step(r, edge.Sources[i])] = true
				}
			}
		}
		return len(steps) == 1 && !steps[0]
	}
	sum := e.sum(r)
	if sum == nil {
		return false
	}
	x, y := sum.Args[0], sum.Args[1]
	if e.isInvariant(x, loop) {
		x, y = y, x
	}
	return e.isInvariant(y, loop) && e.moves(x, loop, latches)
}

// step returns the small constant by which next is more than phi, or 0.
func (e *emitter) step(phi, next ir.Reg) int64 {
	sum := e.sum(next)
	if sum == nil || sum.Args[0] != phi || !e.isConst(sum.Args[1]) {
		return 0
	}
	step := e.fn.Regs[sum.Args[1]].Value().Int()
	if step < 0 || step > 1<<20 {
		return 0
	}
	if sum.Token == token.SUB {
		return -step
	}
	return step
}

// isInvariant reports whether r is the same in all turns of a loop.
func (e *emitter) isInvariant(r ir.Reg, loop ir.Loop) bool {
	isOutside := func(r ir.Reg) bool { return !slices.Contains(loop.Blocks, e.setIn[r]) }
	in := e.setBy[r]
	return isOutside(r) || in != nil && in.Op == ir.Binary && isOutside(in.Args[0]) && isOutside(in.Args[1])
}

// sum returns the addition or subtraction of ints that sets r, or nil.
func (e *emitter) sum(r ir.Reg) *ir.Instr {
	in := e.setBy[r]
	if in == nil || in.Op != ir.Binary || in.Token != token.ADD && in.Token != token.SUB {
		return nil
	}
	return in
}
