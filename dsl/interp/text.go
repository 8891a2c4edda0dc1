package interp

import (
	"fmt"
	"go/token"
	"reflect"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/dsl/ir"
)

// A writer writes the text of one program, which has this form:
//
//	func New(a host.Activation) func() {
//		var r1 int       // a register
//		var s0 host.Step // some ops
//		host.Bind(a, &stop, &exit, &r1, &s0)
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
type writer struct {
	*program
	body      strings.Builder
	uses      []int
	loops     map[int]ir.Loop
	inLoop    map[int]bool
	mentioned map[ir.Reg]bool
	pending   []op  // the next step
	mayStop   bool  // some pending op may set stop
	exits     []int // where the text may have to go on if it does
}

func (p *program) text() string {
	w := &writer{program: p, uses: p.fn.Uses(), loops: p.fn.Loops(), mentioned: map[ir.Reg]bool{}, inLoop: map[int]bool{}}
	for _, loop := range w.loops {
		for _, block := range loop.Blocks {
			w.inLoop[block] = true
		}
	}
	for i := range p.fn.Blocks {
		w.block(i)
	}
	var decls, addresses strings.Builder
	for _, r := range p.inText {
		fmt.Fprintf(&decls, "var r%d %s\n", r, p.regs[r].Type.Kind())
		fmt.Fprintf(&addresses, ", &r%d", r)
	}
	for i := range p.steps {
		fmt.Fprintf(&decls, "var s%d host.Step\n", i)
		fmt.Fprintf(&addresses, ", &s%d", i)
	}
	return fmt.Sprintf("package main\nimport \"host\"\nfunc New(a host.Activation) func() {\nvar stop bool\nvar exit int\n%s"+
		"host.Bind(a, &stop, &exit%s)\nreturn func() {\n%s}\n}\n", &decls, &addresses, &w.body)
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
			fmt.Fprintf(&w.body, "if exit == %d { stop = false; goto L%[1]d }\n", to)
		}
		w.body.WriteString("return\n}\n")
	}
	w.steps = append(w.steps, w.pending)
	w.pending, w.mayStop, w.exits = nil, false, nil
}

func (w *writer) variable(r ir.Reg) string {
	if !w.mentioned[r] {
		w.mentioned[r] = true
		w.inText = append(w.inText, r)
	}
	return fmt.Sprint("r", r)
}

// operand is variable, or a literal where yaegi cannot get its type or value wrong.
func (w *writer) operand(r ir.Reg) string {
	if reg := w.regs[r]; reg.Const != nil && reg.Type.Kind() == reflect.Int {
		if n := *(*int)(reg.Const); 0 < n && n < 1<<31 {
			return fmt.Sprint(n)
		}
	}
	return w.variable(r)
}

func (w *writer) block(index int) {
	b := &w.fn.Blocks[index]
	w.line("L%d:", index)
	if len(b.Edges) == 0 || len(b.Instrs) == 1 && b.Instrs[0].Op == ir.Jump {
		w.line("{}") // yaegi loses its way at a label on a bare return, or on another label
	}
	var condition string
	for i := range b.Instrs {
		switch in := &b.Instrs[i]; in.Op {
		case ir.Binary:
			w.guard(in)
			x := fmt.Sprintf("%s %s %s", w.variable(in.Args[0]), in.Token, w.operand(in.Args[1]))
			if next := b.Instrs[i+1]; next.Op == ir.If && next.Args[0] == in.Out[0] && w.uses[in.Out[0]] == 1 && w.inLoop[index] {
				condition = x
			} else {
				w.line("%s = %s", w.variable(in.Out[0]), x)
			}
		case ir.Unary:
			w.line("%s = %s%s", w.variable(in.Out[0]), in.Token, w.variable(in.Args[0]))
		case ir.Jump:
			w.jump(index, b.Edges[0], index+1)
		case ir.If:
			if condition == "" {
				condition = w.variable(in.Args[0])
			}
			w.line("if %s {", condition)
			w.jump(index, b.Edges[0], -1)
			w.line("}")
			w.jump(index, b.Edges[1], index+1)
		case ir.Return:
			if len(in.Args) > 0 {
				w.line("exit = %d", index)
			}
			w.line("return")
		default:
			w.pending = append(w.pending, op{in.Site, w.op(in)})
			w.mayStop = w.mayStop || in.Op == ir.Call || in.Op == ir.CallValue || in.Op == ir.Invoke
			if in.Op == ir.Panic {
				w.line("return")
			}
		}
	}
}

// guard makes the host raise the panics of an operator, so that they have the runtime's text and a position.
func (w *writer) guard(in *ir.Instr) {
	y := in.Args[1]
	reg := w.regs[y]
	var check func(*activation)
	switch {
	case (in.Token == token.QUO || in.Token == token.REM) && ir.IsInteger(reg.Type) && (reg.Const == nil || reg.Value().IsZero()):
		check = checkDivisor(reg.Type, y)
	case (in.Token == token.SHL || in.Token == token.SHR) && ir.IsSigned(reg.Type) && (reg.Const == nil || reg.Value().Int() < 0):
		check = checkShift(reg.Type, y)
	default:
		return
	}
	w.pending = append(w.pending, op{in.Site, check})
}

// jump follows an edge of a block: it sets the phis and goes to the edge's block, unless that is the next.
func (w *writer) jump(from int, e ir.Edge, next int) {
	target := &w.fn.Blocks[e.To]
	phis, sources, site := target.Phis, slices.Clone(e.Sources), target.Instrs[0].Site
	closesLoop := e.To <= from
	// A move is quicker as an op than in yaegi, unless it needs a step of its own.
	move := func(to, from ir.Reg) {
		if ir.IsBasic(w.regs[to].Type) && len(phis) == 1 && len(w.pending) == 0 && !closesLoop {
			w.line("%s = %s", w.variable(to), w.operand(from))
		} else {
			w.pending = append(w.pending, op{site, w.op(&ir.Instr{Op: ir.Move, Out: []ir.Reg{to}, Args: []ir.Reg{from}})})
		}
	}
	for i, source := range sources {
		if slices.Contains(phis[:i], source) { // it is overwritten before its turn
			sources[i] = w.newReg(w.regs[source].Type)
			move(sources[i], source)
		}
	}
	for i, phi := range phis {
		if phi != sources[i] {
			move(phi, sources[i])
		}
	}
	if closesLoop {
		loop, work := w.loops[e.To], 4
		for _, block := range loop.Blocks {
			work += min(len(w.fn.Blocks[block].Instrs), 8)
		}
		w.pending = append(w.pending, op{site, nextTurn(e.To, min(work, 64))})
		w.mayStop, w.exits = true, loop.Exits
	}
	if e.To != next {
		w.line("goto L%d", e.To)
	}
}
