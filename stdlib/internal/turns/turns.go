// Package turns runs the threads of a simulated machine as coroutines: one at a time, in an order that the simulator
// chooses.
package turns

import (
	"iter"

	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// A Group is a number of threads that run one function. A panic in a thread comes out of [Group.Run].
type Group struct {
	threads []thread
	current int
	closed  bool
	raise   func() // the panic of the thread that has just run
}

type thread struct {
	resume func() (paused, ok bool)
	yield  func(paused bool) bool
	stop   func()
}

// closing is the panic that unwinds a paused thread.
type closing struct{}

// New returns n threads, none of which has started. The caller must close the group.
func New(n int, body func(id int)) *Group {
	g := &Group{threads: make([]thread, n)}
	for id := range g.threads {
		t := &g.threads[id]
		t.resume, t.stop = iter.Pull(func(yield func(bool) bool) {
			t.yield = yield
			_, g.raise = interrupt.Try(func() {
				defer g.unwind()
				for body(id); yield(false); {
					body(id)
				}
			})
		})
	}
	return g
}

// Run lets a thread go on until it pauses or its body returns, and reports whether it paused.
// After a return, the next Run calls the body again.
func (g *Group) Run(id int) (paused bool) {
	g.current = id
	paused, _ = g.threads[id].resume()
	if g.raise != nil {
		g.raise()
	}
	return paused
}

// Pause, called by the running thread, returns when its next turn comes.
func (g *Group) Pause() {
	if !g.threads[g.current].yield(true) {
		panic(closing{})
	}
}

// Close ends the threads. Those that are paused are unwound, as after another's panic, which is the one to report.
func (g *Group) Close() {
	g.closed = true
	for id, t := range g.threads {
		g.current = id
		t.stop()
	}
}

// unwind ends the panic of a thread that is being closed.
func (g *Group) unwind() {
	if g.closed {
		_ = recover()
	}
}
