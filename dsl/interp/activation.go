package interp

import (
	"reflect"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/rt"
)

// An activation holds the registers of one call. Yaegi is slow to make variables, so activations are used again.
//
// A register that the text mentions is a variable of yaegi's, whose address the text gives us. The others are ours.
type activation struct {
	rt.Activation
	program *program
	g       *rt.Goroutine
	at      []unsafe.Pointer // the address of each register
	cells   []cell
	// stop tells the text that a step has failed or has run a whole loop. exit is the block to go on at, or -1.
	// After a return, exit is the block that returned.
	stop *bool
	exit *int
	work int
	// Room for values whose address an op needs.
	scratch int64
	callee  unsafe.Pointer
}

// A cell has room for one register of most types, with its pointers where the collector looks for them.
type cell struct {
	first, second unsafe.Pointer
	numbers       [2]int
}

// cellOffset returns where in a cell a t goes.
func cellOffset(t reflect.Type) (offset uintptr, fits bool) {
	switch {
	case !layout.HasPointers(t):
		return unsafe.Offsetof(cell{}.numbers), t.Size() <= 16
	case t.Kind() == reflect.String || t.Kind() == reflect.Slice:
		return unsafe.Offsetof(cell{}.second), true
	}
	return 0, t.Size() == 8 || t.Kind() == reflect.Interface
}

// A step is an op, or several in a row, that the text can run.
type step struct {
	a   *activation
	ops []op
}

// An op carries out one instruction.
type op struct {
	site int32
	run  func(*activation)
}

func (a *activation) runOps(ops []op) {
	for i := range ops {
		a.Site = ops[i].site
		if ops[i].run(a); *a.stop {
			return
		}
	}
}

// get returns the register r as a T.
func get[T any](a *activation, r ir.Reg) *T { return (*T)(a.at[r]) }

func (p *program) newActivation() *activation {
	a := &activation{program: p, at: make([]unsafe.Pointer, len(p.regs)), cells: make([]cell, len(p.inCells))}
	a.Func = p.fn
	for i, place := range p.inCells {
		a.at[place.reg] = unsafe.Add(unsafe.Pointer(&a.cells[i]), place.offset)
	}
	for _, r := range p.apart {
		a.at[r] = layout.New(layout.Word(p.regs[r].Type))
	}
	for _, r := range p.shared {
		a.at[r] = p.regs[r].Const
	}
	a.Run = p.newBody(a)
	return a
}

// bind is called by the text with the addresses of its variables.
func (a *activation) bind(stop *bool, exit *int, variables ...any) {
	p := a.program
	a.stop, a.exit = stop, exit
	for i, r := range p.inText {
		a.at[r] = reflect.ValueOf(variables[i]).UnsafePointer()
		if reg := p.regs[r]; reg.Const != nil {
			layout.Move(layout.Word(reg.Type), a.at[r], reg.Const)
		}
	}
	steps := make([]step, len(p.steps))
	for i, ops := range p.steps {
		steps[i] = step{a, ops}
		*variables[len(p.inText)+i].(**step) = &steps[i]
	}
}

// callsBeforePool is how many calls make do with one spare activation. The runtime keeps a pool that has been used for two more
// collections, and with it the whole interpreter, which is too much for a function that is run once and declared again.
const callsBeforePool = 20

func (p *program) activate(g *rt.Goroutine, env []unsafe.Pointer) *activation {
	var a *activation
	if p.calls.Load() >= callsBeforePool {
		a, _ = p.pool.Get().(*activation)
	} else {
		p.calls.Add(1)
		a = p.spare.Swap(nil)
	}
	if a == nil {
		a = p.newActivation()
	}
	a.g = g
	for i, variable := range env {
		*get[unsafe.Pointer](a, ir.Reg(i)) = variable
	}
	return a
}

func (a *activation) release() {
	p := a.program
	clear(a.cells)
	for _, r := range p.apart {
		layout.Clear(layout.Word(p.regs[r].Type), a.at[r])
	}
	a.g, a.Site, a.Failure, a.Defers, *a.stop = nil, 0, nil, nil, false
	if p.calls.Load() >= callsBeforePool {
		p.pool.Put(a)
	} else {
		p.spare.Store(a)
	}
}

// run makes the call. The parameters have been set.
func (a *activation) run() *rt.Panic {
	p := a.program
	if a.g.MustPoll() || layout.StackUsed() > deepStack {
		if failure := a.g.Try(a.pollOnEntry); failure != nil {
			return failure
		}
	}
	a.addWork(p.callWork)
	if p.fn.Defers {
		a.Defers = new(rt.DeferList)
	}
	return a.g.Interpret(&a.Activation)
}

func (a *activation) pollOnEntry() {
	a.g.Poll()
	urgency := min(1, layout.StackUsed()/(rt.StackLimit/2))
	// A function that has hardly been called is no part of the recursion, and a build for it alone would not help.
	if p := a.program; layout.StackUsed() > deepStack && p.calls.Load() >= callsBeforePool && !a.g.Stopped() && p.engine.Deep != nil && !p.wasDeep[urgency].Swap(true) {
		p.engine.Deep(p.fn, urgency == 1)
	}
}

// result returns the address of a result of the finished call.
func (a *activation) result(i int) unsafe.Pointer {
	fn := a.Func
	if fn.Defers {
		return *get[unsafe.Pointer](a, fn.Results[i])
	}
	instrs := fn.Blocks[*a.exit].Instrs
	return a.at[instrs[len(instrs)-1].Args[i]]
}

// fail ends the body with a panic. It does not let the panic pass through yaegi, which is slow to unwind.
func (a *activation) fail(p *rt.Panic) { a.Failure, *a.stop, *a.exit = p, true, -1 }

func (a *activation) addWork(n int) {
	if step := a.program.engine.Step; step != nil {
		step()
	}
	if e := a.program.engine; e.watched.Load() {
		e.count.Add(1)
		e.lately.LoadOrStore(a.Func, nil)
	}
	if a.work += n; a.work > 4096 {
		a.program.addWork(a.work)
		a.work = 0
	}
}

func (p *program) addWork(n int) {
	if p.work.Add(int64(n)) > hotWork && p.engine.Hot != nil {
		p.work.Store(0)
		p.engine.Hot(p.fn)
	}
}

// nextTurn returns the op that ends a turn of a loop. It polls, counts work, and hands the loop to machine code once there is some.
func nextTurn(head, work int) func(*activation) {
	return func(a *activation) {
		if a.g.MustPoll() {
			a.g.Poll()
		}
		a.addWork(work)
		if code := a.Func.Compiled.Load(); code != nil && code.Loops[head] != nil {
			*a.stop = true
			if failure := a.g.Try(func() { *a.exit = code.Loops[head](a.at) }); failure != nil {
				a.fail(failure)
			}
		}
	}
}
