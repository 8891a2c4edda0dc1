// Package rt runs the goroutines of cells, in either tier, so that they can be stopped.
//
// Each cell's goroutines form a [Group]. Code polls at loop heads and calls, and every wait can be called off.
// When the group stops, each goroutine unwinds with a [Signal], a panic that recover does not see. A group stops when
// it is interrupted, when one of its goroutines panics, and when all goroutines are asleep. It then has a traceback
// for each of them.
package rt

import (
	"fmt"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/internal/hosting"
)

// StackLimit is how many bytes of stack a goroutine may use.
const StackLimit = 250 << 20

// gracePolls is how long a deferred call may run in a goroutine that is being stopped.
const gracePolls = 10_000

// A Goroutine is what we know about one goroutine. Only that goroutine touches it.
type Goroutine struct {
	layout.Local
	id     int64
	group  *Group
	wake   <-chan struct{} // closed when the group stops
	isMain bool
	// isGuarded says that a panic which reaches the bottom of the stack is caught there.
	isGuarded bool
	redirect  func(*ir.Func) *ir.Func // see [Goroutine.Control]
	// Watcher is set while the goroutine must run watched code.
	Watcher Watcher

	// Scheduler is set in a goroutine of the controlled runtime.
	Scheduler hosting.Scheduler

	top      *Activation    // the innermost interpreted call
	offer    *Panic         // what the running deferred call may recover
	flying   *Panic         // the panic last passed to Go's own unwinding
	stopping *Panic         // set once the goroutine has seen that its group stopped
	cleaning bool           // a deferred call is running since then
	grace    int            // polls that it may still pass
	released unsafe.Pointer // the lock that a stopped Cond.Wait gave up: its deferred Unlock is skipped
}

// Current returns the calling goroutine. One that the host started belongs to the group of its parent.
func Current() *Goroutine {
	parent := (*Goroutine)(unsafe.Pointer(layout.Attached()))
	switch {
	case parent == nil:
		return orphans.adopt()
	case parent.id != layout.GoroutineID():
		return parent.group.adopt()
	}
	return parent
}

// Group returns the group that g belongs to.
func (g *Goroutine) Group() *Group { return g.group }

// Stopped reports whether g has to stop.
func (g *Goroutine) Stopped() bool { return g.group.signal.Load() != nil }

// MustPoll reports whether [Goroutine.Poll] has more to do than look at the stack.
func (g *Goroutine) MustPoll() bool { return g.Stopped() || paused.Load() != nil }

// Poll unwinds the goroutine if it has to stop or has used up its stack.
func (g *Goroutine) Poll() {
	waitIfPaused()
	switch {
	case g.grace > 0:
		g.grace--
	case g.Stopped():
		g.unwind("")
	case layout.StackUsed() > StackLimit:
		const format = "stack overflow: a goroutine's stack passed %d MB; is this recursion endless?"
		Fail(&Signal{Kind: StackOverflow, Message: fmt.Sprintf(format, StackLimit>>20)})
	}
}

// Poll is [Goroutine.Poll] for the calling goroutine.
func Poll() {
	polls.Add(1)
	Current().Poll()
}

// unwind panics with the group's signal. The goroutine was waiting in the named operation, if any.
func (g *Goroutine) unwind(waiting string) {
	g.noteStop(waiting)
	panic(g.stopping.Value)
}

func (g *Goroutine) noteStop(waiting string) {
	if g.stopping == nil {
		g.stopping = &Panic{Value: g.group.signal.Load()}
		g.group.witness(g, waiting)
	}
}

// Fail stops the calling goroutine's group, and unwinds the goroutine.
func Fail(s *Signal) {
	g := Current()
	if !g.Stopped() {
		s.Trace = g.trace()
		cellHasEnded := g.group.returned.Load() || g.group == orphans
		if cellHasEnded && s.Kind != Exit {
			g.leaveGroup() // The other goroutines of that cell go on.
		}
		g.group.Stop(s)
	}
	g.unwind("")
}

// Refuse stands for code that must not run.
func Refuse(kind, reason string) { Fail(&Signal{Kind: kind, Message: reason}) }

// Trip fails with the problem of a guard that has failed.
func Trip(g *ir.Guard) { Refuse(Stale, g.Problem) }

// leaveGroup moves g to a group of its own.
func (g *Goroutine) leaveGroup() {
	alone := g.group.offshoot()
	g.group, g.wake = alone, alone.wakes[0]
}

// An Activation is one call of an interpreted function.
type Activation struct {
	Func *ir.Func
	Site int32 // of the instruction that is running
	// Run runs the body. It may panic, or set Failure and return.
	Run     func()
	Failure *Panic
	Defers  *DeferList
	parent  *Activation
}

// Interpret runs a and its deferred calls, and returns the panic that it ends with, if any.
// Each frame of this method on the stack stands for one activation in a traceback.
//
//go:noinline
func (g *Goroutine) Interpret(a *Activation) (p *Panic) {
	a.parent, g.top = g.top, a
	returned := false
	defer func() {
		if !returned && a.Defers != nil { // runtime.Goexit
			p = a.Defers.Run(g, nil)
		}
		g.top, a.parent = a.parent, nil
		if !returned && p != nil {
			g.Rethrow(p)
		}
	}()
	p = g.Try(a.Run)
	if p == nil {
		p = a.Failure
	}
	if a.Defers != nil {
		p = a.Defers.Run(g, p)
	}
	returned = true
	return p
}
