package interp

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/dsl/ir"
)

// A text is a function or a loop that yaegi has evaluated. It has this form:
//
//	func F(in host.Instance) func() {
//		var r1 int       // a register
//		var s0 host.Step // some ops
//		host.Bind(in, &stop, &exit, &r1, &s0)
//		return func() {
//		L1:
//			host.Run(s0)
//			r1 = r1 + 1
//			if r1 < 10 { goto L1 }
//			...
//		}
//	}
//
// Yaegi allocates a value for each subexpression at every call, so each statement has one operator at most.
type text struct {
	regs  []ir.Reg
	steps [][]op
	// makeVariables is F.
	makeVariables func(*instance) func()
}

// A writer writes a text.
type writer struct {
	text
	p         *program
	within    []int // the blocks to write, in order
	body      strings.Builder
	mentioned map[ir.Reg]bool
	pending   []op  // the next step
	mayStop   bool  // some pending op may set stop
	exits     []int // where the text may have to go on if it does
}

// newText returns the text that begins at a block and has the given blocks, or all of them if those are nil.
// It returns nil if they have no operator, and yaegi would have nothing to do.
func (p *program) newText(first int, blocks []int) *text {
	if blocks == nil {
		for i := range p.blocks {
			blocks = append(blocks, i)
		}
	}
	isOperator := func(in ir.Instr) bool { return in.Op == ir.Binary || in.Op == ir.Unary }
	hasOperator := func(block int) bool { return slices.ContainsFunc(p.fn.Blocks[block].Instrs, isOperator) }
	if !slices.ContainsFunc(blocks, hasOperator) {
		return nil
	}
	w := &writer{p: p, within: blocks, mentioned: map[ir.Reg]bool{}}
	if first != blocks[0] {
		w.goTo(first)
	}
	inLoop := map[int]bool{}
	for i, index := range blocks {
		if l := p.blocks[index].loop; l != nil {
			for _, block := range l.Blocks {
				inLoop[block] = true
			}
		}
		next := -1
		if i+1 < len(blocks) {
			next = blocks[i+1]
		}
		w.block(index, next, inLoop[index])
	}
	var decls, addresses strings.Builder
	for _, r := range w.regs {
		fmt.Fprintf(&decls, "var r%d %s\n", r, p.typeOf(r).Kind())
		fmt.Fprintf(&addresses, ", &r%d", r)
	}
	for i := range w.steps {
		fmt.Fprintf(&decls, "var s%d host.Step\n", i)
		fmt.Fprintf(&addresses, ", &s%d", i)
	}
	fn := evaluate(fmt.Sprintf("(in host.Instance) func() {\nvar stop bool\nvar exit int\n%s"+
		"host.Bind(in, &stop, &exit%s)\nreturn func() {\n%s}\n}\n", &decls, &addresses, &w.body))
	return &text{w.regs, w.steps, fn.Interface().(func(*instance) func())}
}

func (w *writer) has(block int) bool {
	_, found := slices.BinarySearch(w.within, block)
	return found
}

// goTo goes to a block, and leaves the text if that is outside.
func (w *writer) goTo(block int) {
	if w.has(block) {
		w.line("goto L%d", block)
	} else {
		w.line("stop = true\nexit = %d\nreturn", block)
	}
}

// line writes a statement, after the pending ops.
func (w *writer) line(format string, args ...any) {
	w.flush()
	fmt.Fprintf(&w.body, format+"\n", args...)
}

func (w *writer) flush() {
	if len(w.pending) == 0 {
		return
	}
	fmt.Fprintf(&w.body, "host.Run(s%d)\n", len(w.steps))
	if w.mayStop {
		w.body.WriteString("if stop {\n")
		for _, to := range w.exits {
			if w.has(to) {
				fmt.Fprintf(&w.body, "if exit == %d { stop = false; goto L%[1]d }\n", to)
			}
		}
		w.body.WriteString("return\n}\n")
	}
	w.steps = append(w.steps, w.pending)
	w.pending, w.mayStop, w.exits = nil, false, nil
}

func (w *writer) variable(r ir.Reg) string {
	if !w.mentioned[r] {
		w.mentioned[r] = true
		w.regs = append(w.regs, r)
	}
	return fmt.Sprint("r", r)
}

// operand is variable, or a literal where yaegi cannot get its type or value wrong.
func (w *writer) operand(r ir.Reg) string {
	if reg := w.p.regs[r]; reg.Const != nil && reg.Type.Kind() == reflect.Int {
		if n := *(*int)(reg.Const); 0 < n && n < 1<<31 {
			return fmt.Sprint(n)
		}
	}
	return w.variable(r)
}

// block writes a block, which the block next will follow.
func (w *writer) block(index, next int, inLoop bool) {
	b := &w.p.fn.Blocks[index]
	w.line("L%d:", index)
	if len(b.Edges) == 0 || len(b.Instrs) == 1 && b.Instrs[0].Op == ir.Jump {
		w.line("{}") // yaegi loses its way at a label on a bare return, or on another label
	}
	var condition string
	for i := range b.Instrs {
		switch in := &b.Instrs[i]; in.Op {
		case ir.Binary:
			if guard := w.p.guard(in); guard != nil {
				w.pending = append(w.pending, op{in.Site, guard})
			}
			x := fmt.Sprintf("%s %s %s", w.variable(in.Args[0]), in.Token, w.operand(in.Args[1]))
			if inLoop && w.isOnlyTested(in.Out[0], &b.Instrs[i+1]) {
				condition = x
			} else {
				w.line("%s = %s", w.variable(in.Out[0]), x)
			}
		case ir.Unary:
			w.line("%s = %s%s", w.variable(in.Out[0]), in.Token, w.variable(in.Args[0]))
		case ir.Jump:
			w.jump(index, 0, next)
		case ir.If:
			if condition == "" {
				condition = w.variable(in.Args[0])
			}
			w.line("if %s {", condition)
			w.jump(index, 0, -1)
			w.line("}")
			w.jump(index, 1, next)
		case ir.Return:
			if len(in.Args) > 0 {
				w.line("exit = %d", index)
			}
			w.line("return")
		default:
			w.pending = append(w.pending, w.p.blocks[index].ops[i])
			w.mayStop = w.mayStop || in.Op == ir.Call || in.Op == ir.CallValue || in.Op == ir.Invoke
			if in.Op == ir.Panic {
				w.line("return")
			}
		}
	}
}

// isOnlyTested reports whether the instruction next is a branch on r, and the only one that reads r.
func (w *writer) isOnlyTested(r ir.Reg, next *ir.Instr) bool {
	return next.Op == ir.If && next.Args[0] == r && w.p.uses()[r] == 1
}

// jump follows an edge of a block: it sets the phis and goes to the edge's block, unless that is the next.
func (w *writer) jump(from, way, next int) {
	e, to := w.p.blocks[from].edges[way], w.p.fn.Blocks[from].Edges[way].To
	if to <= from {
		w.mayStop, w.exits = true, w.p.blocks[to].loop.Exits
	}
	// A move is quicker as an op than in yaegi, unless it needs a step of its own.
	if len(e.ops) == 1 && to > from && len(w.pending) == 0 && ir.IsBasic(w.p.typeOf(e.moves[0].to)) {
		w.line("%s = %s", w.variable(e.moves[0].to), w.operand(e.moves[0].from))
	} else {
		w.pending = append(w.pending, e.ops...)
	}
	if to != next {
		w.goTo(to)
	}
}
