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
// An Add need not precede Wait if a worker makes it before its own Done, as in a recursion,
// because the count cannot reach zero in between.

// unusualWaitGroup is the fact that a WaitGroup is used in another way.
type unusualWaitGroup struct{}

// A token is a moment of one goroutine: an Add that has counts left for Dones to claim, or the end of a Wait.
type token struct {
	goroutine ID
	time      uint32
	count     int
	// parentTime is how much the goroutine had seen of its parent's time at an Add.
	parentTime uint32
	// cover is the index of an earlier Add whose count the goroutine has claimed after this Add, or -1.
	cover      int
	hasBlocked bool // in the Wait
}

// A lateAdd is an Add that does not precede a Wait, which began with the given vector clock.
type lateAdd struct {
	group *object
	token int
	clock []uint32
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
	isReused := delta > 0 && layout.Count(wg) == 0 && slices.ContainsFunc(o.waits, g.mayOvertake)
	if isReused && g.choose(2) == 0 { // The choice is whether the waiter has been slow to return.
		g.stop(Panic, "uses "+o.label()+" again: a Wait that is slower to return panics with "+
			`"WaitGroup is reused before previous Wait has returned"`)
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

// mayOvertake reports whether a Wait has been woken, and nothing says that it has returned before g's present.
func (g *goroutine) mayOvertake(wait token) bool {
	return wait.hasBlocked && !g.hasSeen(wait.goroutine, wait.time)
}

// isUsualAdd reports whether an Add follows every Wait that has returned,
// or a Done follows an Add that no other Done has claimed.
func (g *goroutine) isUsualAdd(o *object, delta int) bool {
	if delta <= 0 {
		left := g.claim(o, -delta, true)
		return g.claim(o, left, false) == 0
	}
	for _, w := range o.waiters {
		g.lateAdds = append(g.lateAdds, lateAdd{o, len(o.tokens), slices.Clone(w.clock)})
	}
	add := token{goroutine: g.id, time: g.clock[g.id], count: delta, parentTime: g.clock[g.parent], cover: -1}
	o.tokens = append(o.tokens, add)
	isUnseen := func(wait token) bool { return !g.hasSeen(wait.goroutine, wait.time) }
	return !slices.ContainsFunc(o.waits, isUnseen)
}

// claim takes up to n counts from the Adds that g has seen, and returns how many it still needs.
func (g *goroutine) claim(o *object, n int, onlyFromParent bool) int {
	for i := len(o.tokens) - 1; i >= 0 && n > 0; i-- {
		t := &o.tokens[i]
		isFromParent := t.goroutine == g.parent
		if t.count == 0 || onlyFromParent && !isFromParent || !g.hasSeen(t.goroutine, t.time) {
			continue
		}
		claimed := min(t.count, n)
		t.count -= claimed
		n -= claimed
		for j := i + 1; j < len(o.tokens) && isFromParent; j++ {
			if own := &o.tokens[j]; own.goroutine == g.id && t.time <= own.parentTime {
				own.cover = i
			}
		}
	}
	return n
}

// isCovered reports whether a chain of covers leads from the Add to one that precedes the Wait.
func (a lateAdd) isCovered() bool {
	for i := a.token; i >= 0; i = a.group.tokens[i].cover {
		if t := a.group.tokens[i]; int(t.goroutine) < len(a.clock) && t.time <= a.clock[t.goroutine] {
			return true
		}
	}
	return false
}

// judgeLateAdds is called at the end of a run, when all the Dones that could cover an Add are known.
func (r *Runtime) judgeLateAdds() {
	for _, add := range r.lateAdds {
		if !add.isCovered() {
			r.learn(unusualWaitGroup{})
		}
	}
}

func waitForGroup(wg *sync.WaitGroup) {
	g := active.current
	o := g.objectAt(unsafe.Pointer(wg))
	g.turn()
	g.useWaitGroup(o)
	for i, add := range o.tokens {
		if !g.hasSeen(add.goroutine, add.time) {
			g.lateAdds = append(g.lateAdds, lateAdd{o, i, slices.Clone(g.clock)})
		}
	}
	blocks := layout.Count(wg) > 0
	if !blocks {
		g.acquireAll(o)
	} else {
		o.waiters = append(o.waiters, waiter{goroutine: g})
		if g.Narrate {
			g.narrateWait("waits in " + o.label() + ".Wait()")
		}
		g.block()
	}
	if !g.isLenient() {
		o.waits = append(o.waits, token{goroutine: g.id, time: g.clock[g.id], hasBlocked: blocks})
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
