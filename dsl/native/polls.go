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

// isBrief reports whether a loop need not poll: it calls nothing, and counts up to the length of something in memory.
func (e *emitter) isBrief(loop ir.Loop) bool {
	head := &e.fn.Blocks[loop.Head]
	branch := head.Instrs[len(head.Instrs)-1]
	if branch.Op != ir.If || len(loop.Blocks) != 2 || head.Edges[0].To != loop.Blocks[1] {
		return false
	}
	body := &e.fn.Blocks[loop.Blocks[1]]
	isSlow := func(in ir.Instr) bool { return in.Op >= ir.MakeSlice && in.Op != ir.Jump && in.Op != ir.If }
	if len(body.Edges) != 1 || slices.ContainsFunc(slices.Concat(head.Instrs, body.Instrs), isSlow) {
		return false
	}
	test := e.arithmetic(branch.Args[0])
	if test == nil || test.Token != token.LSS || !e.isFixedLength(test.Args[1], loop) {
		return false
	}
	return e.countsUp(test.Args[0], head.Phis, body.Edges[0].Sources)
}

// isFixedLength reports whether r is the length of a slice that takes up memory, and that the loop does not change.
func (e *emitter) isFixedLength(r ir.Reg, loop ir.Loop) bool {
	length := e.arithmetic(r)
	if length == nil || length.Op != ir.Len {
		return false
	}
	slice := length.Args[0]
	t := e.typeOf(slice)
	return t.Kind() == reflect.Slice && t.Elem().Size() > 0 && !slices.Contains(loop.Blocks, e.setIn[slice])
}

// countsUp reports whether r grows by one in each turn of a loop, which sets its phis to nexts at the end of a turn.
func (e *emitter) countsUp(r ir.Reg, phis, nexts []ir.Reg) bool {
	for i, phi := range phis {
		step := e.arithmetic(nexts[i])
		addsToPhi := step != nil && step.Token == token.ADD && step.Args[0] == phi
		if addsToPhi && (r == phi || r == nexts[i]) {
			return e.isConst(step.Args[1]) && e.fn.Regs[step.Args[1]].Value().Int() == 1
		}
	}
	return false
}

// arithmetic returns the Len or Binary that sets r, or nil.
func (e *emitter) arithmetic(r ir.Reg) *ir.Instr {
	if e.setIn[r] >= 0 {
		for i, in := range e.fn.Blocks[e.setIn[r]].Instrs {
			if (in.Op == ir.Len || in.Op == ir.Binary) && in.Out[0] == r {
				return &e.fn.Blocks[e.setIn[r]].Instrs[i]
			}
		}
	}
	return nil
}
