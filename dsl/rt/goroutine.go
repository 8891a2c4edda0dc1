// Package rt is the run-time support that interpreted and compiled code share:
// goroutines that can be stopped, panics and deferred calls, tracebacks, and waits that can be woken.
//
// Each cell's goroutines form a [Group]. Code polls at loop heads and calls, and every wait also listens for its group.
// When the group stops, each goroutine unwinds with a [Signal], a panic that recover does not see.
package rt

import (
	"fmt"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
)

// StackLimit is how many bytes of stack a goroutine may use.
const StackLimit = 250 << 20

// gracePolls is how long a deferred call may run in a goroutine that is being stopped.
const gracePolls = 10_000

// A Goroutine is what we know about one goroutine. Only that goroutine touches it.
type Goroutine struct {
	layout.Local
	id     *layout.G
	group  *Group
	wake   <-chan struct{} // closed when the group stops
	isMain bool
	isOurs bool // the group started it
	number int  // Go's, once [Turns] has needed it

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
	case parent.id != layout.CurrentG():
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
	switch waitIfPaused(); {
	case g.grace > 0:
		g.grace--
	case g.Stopped():
		g.unwind("")
	case layout.StackUsed() > StackLimit:
		Fail(&Signal{Kind: StackOverflow, Message: fmt.Sprintf("stack overflow: a goroutine's stack passed %d MB; is this recursion endless?", StackLimit>>20)})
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
		if s.Trace = g.trace(); s.Kind != Exit && (g.group.returned.Load() || g.group == orphans) {
			g.leaveGroup() // the other goroutines of a cell that has ended go on
		}
		g.group.Stop(s)
	}
	g.unwind("")
}

// leaveGroup moves g to a group of its own.
func (g *Goroutine) leaveGroup() {
	alone := NewGroup()
	alone.Late = g.group.Late
	alone.returned.Store(true)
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
	if p = g.Try(a.Run); p == nil {
		p = a.Failure
	}
	if a.Defers != nil {
		p = a.Defers.Run(g, p)
	}
	returned = true
	return p
}
