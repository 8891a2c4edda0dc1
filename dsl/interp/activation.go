package interp

import (
	"unsafe"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/rt"
)

// An activation holds the registers of one call. Yaegi is slow to make variables, so activations are used again.
//
// Once a text has been entered, the registers that it mentions are variables of yaegi's. The others are ours.
type activation struct {
	rt.Activation
	program *program
	g       *rt.Goroutine
	at      []unsafe.Pointer // the address of each register
	cells   []cell
	loops   map[*text]*instance
	isWarm  bool
	// stop says that a step has failed or has run a whole loop, or that a text has come to its end.
	// exit is then the block to go on at, or -1. After a return, exit is the block that returned.
	stop *bool
	exit *int
	work int
	// Room for values whose address an op needs.
	scratch int64
	callee  unsafe.Pointer
}

// A cell has room for one register of most types with pointers, which are where the collector looks for them.
type cell struct {
	first, second unsafe.Pointer
	_             numbers
}

// numbers has room for one register of most other types.
type numbers [2]int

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
		ops[i].run(a)
		if *a.stop {
			return
		}
	}
}

// get returns the register r as a T.
func get[T any](a *activation, r ir.Reg) *T { return (*T)(a.at[r]) }

func (p *program) newActivation(isWarm bool) *activation {
	a := &activation{
		program: p,
		at:      make([]unsafe.Pointer, len(p.regs)),
		cells:   make([]cell, len(p.inCells)),
		isWarm:  isWarm,
		stop:    new(bool),
		exit:    new(int),
	}
	for r, reg := range p.regs {
		a.at[r] = reg.Const
	}
	room := make([]numbers, len(p.inNumbers))
	for i, r := range p.inNumbers {
		a.at[r] = unsafe.Pointer(&room[i])
	}
	for i, place := range p.inCells {
		a.at[place.reg] = unsafe.Add(unsafe.Pointer(&a.cells[i]), place.offset)
	}
	for _, r := range p.apart {
		a.at[r] = layout.New(layout.Word(p.regs[r].Type))
	}
	a.Func, a.Run = p.fn, a.walk
	if isWarm && p.text() != nil {
		a.Run = a.newInstance(p.text()).takeRegisters()
	}
	return a
}

func (p *program) activate(g *rt.Goroutine, env []unsafe.Pointer) *activation {
	var a *activation
	isWarm := p.engine.isWarm(&p.calls)
	if isWarm {
		a, _ = p.pool.Get().(*activation)
	} else {
		a = p.spare.Swap(nil)
	}
	if a == nil {
		a = p.newActivation(isWarm)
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
	if a.isWarm {
		p.pool.Put(a)
	} else if a.loops == nil || !p.hasStrings { // Yaegi's variables would keep their strings, however large.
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
	a.addWork(0, p.callWork)
	if p.fn.Defers {
		a.Defers = new(rt.DeferList)
	}
	return a.g.Interpret(&a.Activation)
}

func (a *activation) pollOnEntry() {
	a.g.Poll()
	// A function that has hardly been called is no part of the recursion, and a build for it alone would not help.
	p, used := a.program, layout.StackUsed()
	if used <= deepStack || !a.isWarm || a.g.Stopped() || p.engine.Deep == nil {
		return
	}
	urgency := min(1, used/(rt.StackLimit/2))
	if !p.wasDeep[urgency].Swap(true) {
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

func (a *activation) addWork(head, n int) {
	if step := a.program.engine.Step; step != nil {
		step(a.Func)
	}
	if e := a.program.engine; e.watched.Load() {
		e.count.Add(1)
		e.lately.LoadOrStore(a.Func, nil)
	}
	a.work += n
	// The work of a long function's cold loops counts for the next loop that is warm, so that they are not compiled.
	if a.work > workBatch && a.isWarmAt(head) {
		a.program.addWork(head, a.work)
		a.work = 0
	}
}

// workBatch is how much work an activation gathers before it adds that to the counters that goroutines share.
const workBatch = 4096

// isWarmAt reports whether the loop with this head is warm. The head 0 stands for the call itself.
func (a *activation) isWarmAt(head int) bool {
	return head == 0 || a.isWarm || a.program.blocks[head].loop.turns.Load() >= a.program.engine.Warm
}

func (p *program) addWork(head, n int) {
	own, all := p.work.Add(int64(n)), p.engine.work.Add(int64(n))
	if (own > hotWork || all > spreadWork) && p.engine.Hot != nil {
		p.work.Store(0)
		p.engine.work.Store(0)
		p.engine.Hot(p.fn, head)
	}
}

// nextTurn returns the op that ends a turn of a loop.
// It polls, counts work, and hands the loop to machine code once there is some.
func nextTurn(head, work int) func(*activation) {
	return func(a *activation) {
		if a.g.MustPoll() {
			a.g.Poll()
		}
		a.addWork(head, work)
		if code := a.Func.Compiled.Load(); code != nil && code.Loops[head] != nil {
			*a.stop = true
			if failure := a.g.Try(func() { *a.exit = code.Loops[head](a.at) }); failure != nil {
				a.fail(failure)
			}
		}
	}
}
