package control

import (
	"slices"
	"testing"
)

// This file has the models of the functions that look at all goroutines at once.

// countsGoroutines is the fact that the program calls runtime.NumGoroutine. Any event may then change its result.
type countsGoroutines struct{}

// census is the part of the clock's object that stands for the number of goroutines.
const census = 1

// countGoroutines is runtime.NumGoroutine. As in Go, a goroutine whose function has returned may be slow to go away.
// It is sure to be gone only when all goroutines have waited.
func countGoroutines() int {
	g := active.current
	g.learn(countsGoroutines{})
	g.turn()
	g.use(g.timing.id+census, Writes)
	alive := 0
	for _, other := range g.goroutines {
		if other.state != ended {
			alive++
		}
	}
	if !g.isLenient() {
		g.lingering = g.choose(g.lingering + 1)
		alive += g.lingering
	}
	return alive
}

// waitUntilIdle is synctest.Wait.
func waitUntilIdle() {
	g := active.current
	if g.idler != nil {
		panic("wait already in progress")
	}
	g.idler = g
	g.change()
	if g.Narrate {
		g.narrateWait("waits until all the other goroutines are blocked")
	}
	g.block()
	if g.Narrate {
		g.narrate("finds that the others are blocked")
	}
}

// wakeIdler ends a call of [waitUntilIdle], which then follows all that the other goroutines have done.
func (r *Runtime) wakeIdler() {
	for _, other := range r.goroutines[Main:] {
		r.idler.acquire(other.release())
	}
	r.idler.wake()
	r.idler = nil
}

// runInBubble is synctest.Test. In a bubble, time passes only when all goroutines wait,
// and the goroutines must end without the help of time once the function has returned.
func runInBubble(p pointer, f func(*testing.T)) {
	g := active.current
	outer, first := g.Time, len(g.goroutines)
	g.Time = WhenIdle
	defer func() { g.Time = outer }()
	parent := testAt(p)
	t := newTest(parent.name, parent)
	addToGroup(&t.turn, 1)
	addToGroup(&parent.subtests, 1)
	t.run(f)
	waitUntilIdle()
	remains := func(other *goroutine) bool { return other.state != ended }
	if !g.AllowLeaks && slices.ContainsFunc(g.goroutines[first:], remains) {
		g.state = ended // The report names only the goroutines that remain.
		g.endStuck(Leak)
		panic(abandon)
	}
}
