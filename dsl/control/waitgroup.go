package control

import (
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/layout"
)

// A WaitGroup is nearly always used in one way: each Done follows an Add of its own, and Wait follows all Adds.
// No order of those calls then differs from another, so they are taken to commute until a run shows another use.

// unusualWaitGroup is the fact that a WaitGroup is used in another way.
type unusualWaitGroup struct{}

// A token is a moment of one goroutine: an Add that has counts left for Dones to claim, or the end of a Wait.
type token struct {
	goroutine ID
	time      uint32
	count     int
}

var waitGroupSite = siteFor[sync.WaitGroup]("a WaitGroup")

func (g *goroutine) useWaitGroup(o *object) {
	if len(g.facts) > 0 && g.facts[unusualWaitGroup{}] {
		g.use(o.id, Writes)
	}
}

func addToGroup(wg *sync.WaitGroup, delta int) {
	g := active.current
	o := g.objectAt(unsafe.Pointer(wg))
	g.mirror(o, waitGroupSite)
	g.turn()
	g.useWaitGroup(o)
	g.change()
	if layout.Count(wg)+delta < 0 {
		panic("sync: negative WaitGroup counter")
	}
	wg.Add(delta)
	if g.Narrate {
		call := fmt.Sprintf("Add(%d)", delta)
		if delta == -1 {
			call = "Done()"
		}
		g.narrate(fmt.Sprintf("calls %s.%s: count %d", o.label(), call, layout.Count(wg)))
	}
	if !g.isLenient() && !g.isUsualAdd(o, delta) {
		g.facts[unusualWaitGroup{}] = true
	}
	if delta < 0 {
		o.stamps = append(o.stamps, g.release())
	}
	if layout.Count(wg) == 0 {
		for _, w := range o.waiters {
			w.acquireAll(o)
			w.wake()
		}
		o.waiters = o.waiters[:0]
	}
}

// isUsualAdd reports whether an Add follows every earlier Wait,
// or a Done follows an Add that no other Done has claimed.
func (g *goroutine) isUsualAdd(o *object, delta int) bool {
	if delta > 0 {
		o.tokens = append(o.tokens, token{g.id, g.clock[g.id], delta})
		isUnseen := func(wait token) bool { return !g.hasSeen(wait.goroutine, wait.time) }
		return len(o.waiters) == 0 && !slices.ContainsFunc(o.waits, isUnseen)
	}
	for i := len(o.tokens) - 1; i >= 0 && delta < 0; i-- {
		if t := &o.tokens[i]; g.hasSeen(t.goroutine, t.time) {
			claimed := min(t.count, -delta)
			t.count -= claimed
			delta += claimed
		}
	}
	return delta == 0
}

func waitForGroup(wg *sync.WaitGroup) {
	g := active.current
	o := g.objectAt(unsafe.Pointer(wg))
	g.turn()
	g.useWaitGroup(o)
	if slices.ContainsFunc(o.tokens, func(add token) bool { return !g.hasSeen(add.goroutine, add.time) }) {
		g.facts[unusualWaitGroup{}] = true
	}
	if layout.Count(wg) == 0 {
		g.acquireAll(o)
	} else {
		o.waiters = append(o.waiters, waiter{goroutine: g})
		if g.Narrate {
			g.narrateWait("waits in " + o.label() + ".Wait()")
		}
		g.block()
	}
	if !g.isLenient() {
		o.waits = append(o.waits, token{g.id, g.clock[g.id], 0})
	}
	if g.Narrate {
		g.narrate("returns from " + o.label() + ".Wait()")
	}
}

func goInGroup(wg *sync.WaitGroup, f func()) {
	g := active.current
	hint := g.hint
	addToGroup(wg, 1)
	g.hideLastStep()
	g.spawn(func() {
		defer func() {
			if value := recover(); value != nil && value != any(goexit) {
				panic(value)
			}
			Hint(hint)
			addToGroup(wg, -1)
		}()
		f()
	}, "")
}
