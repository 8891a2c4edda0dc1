package control

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/layout"
)

// A Mutex and a RWMutex have one model. Lock and RLock join a queue, which is served in order. Any order in which Go
// could hand out the lock is an order in which the goroutines could have joined the queue.

// The parts of a lock that events use.
const (
	lockQueue = 0
	lockState = 1
)

var lockSite = siteFor[sync.Mutex]("a lock")

// lockAt returns the model of a lock. Copying or overwriting a variable changes the lock in it, so that is looked at.
func (g *goroutine) lockAt(p unsafe.Pointer) *object {
	o := g.objectAt(p)
	g.mirror(o, lockSite)
	g.turn()
	if isLocked := layout.IsLocked((*sync.Mutex)(p)); isLocked != (o.isLocked || o.readers > 0) {
		o.isLocked, o.readers = isLocked, 0
	}
	return o
}

func (o *object) isFreeFor(isWriter bool) bool {
	return !o.isLocked && (!isWriter || o.readers == 0)
}

func (g *goroutine) takeLock(o *object, isWriter bool) {
	if isWriter {
		o.isLocked = true
		g.acquireAll(o)
		o.stamps = o.stamps[:0]
	} else {
		o.readers++
		g.acquire(o.last)
	}
	layout.SetLocked((*sync.Mutex)(o.address), true)
	g.held = append(g.held, o)
}

func lock(p unsafe.Pointer, isWriter bool) {
	g := active.current
	o := g.lockAt(p)
	mode := Reads
	if isWriter {
		mode = Writes
	}
	g.use(o.id+lockQueue, mode)
	if len(o.waiters) == 0 && o.isFreeFor(isWriter) {
		g.takeLock(o, isWriter)
	} else {
		o.waiters = append(o.waiters, waiter{g, isWriter})
		if g.Narrate {
			g.narrateWait("waits to lock " + o.label() + manner(isWriter))
			g.awaited = o
		}
		g.block()
	}
	if g.Narrate {
		g.narrate("locks " + o.label() + manner(isWriter))
	}
}

func manner(isWriter bool) string {
	if isWriter {
		return ""
	}
	return " for reading"
}

func tryLock(p unsafe.Pointer, isWriter bool) bool {
	g := active.current
	o := g.lockAt(p)
	isFree := len(o.waiters) == 0 && o.isFreeFor(isWriter)
	verb := "fails to lock "
	if isFree {
		verb = "locks "
		g.takeLock(o, isWriter)
		g.use(o.id+lockQueue, Writes)
		g.use(o.id+lockState, Writes)
	} else { // A failure conflicts with every Lock, RLock and Unlock, but not with another failure.
		g.use(o.id+lockQueue, Commutes)
		g.use(o.id+lockState, Reads)
	}
	if g.Narrate {
		g.narrate(verb + o.label() + manner(isWriter))
	}
	return isFree
}

func unlock(p unsafe.Pointer, isWriter bool) {
	g := active.current
	o := g.lockAt(p)
	if isWriter && !o.isLocked || !isWriter && o.readers == 0 {
		g.stop(Panic, "fails with a fatal error: it unlocks "+o.label()+manner(isWriter)+", which is not locked")
	}
	if i := slices.Index(g.held, o); i >= 0 {
		g.held = slices.Delete(g.held, i, i+1)
		g.use(o.id+lockState, Commutes)
	} else {
		g.unlockForAnother(o)
	}
	if g.Narrate {
		g.narrate("unlocks " + o.label())
	}
	if isWriter {
		o.isLocked, o.last = false, g.release()
	} else {
		o.readers--
		o.stamps = append(o.stamps, g.release())
	}
	layout.SetLocked((*sync.Mutex)(p), o.readers > 0)
	for len(o.waiters) > 0 && o.isFreeFor(o.waiters[0].isWriter) {
		w := o.waiters[0]
		o.waiters = slices.Delete(o.waiters, 0, 1)
		w.takeLock(o, w.isWriter)
		w.wake()
	}
}

// unlockForAnother releases a lock that another goroutine has taken, which Go allows.
func (g *goroutine) unlockForAnother(o *object) {
	g.use(o.id+lockQueue, Writes)
	g.use(o.id+lockState, Writes)
	g.change()
	for _, holder := range g.goroutines {
		if i := slices.Index(holder.held, o); i >= 0 {
			holder.held = slices.Delete(holder.held, i, i+1)
			holder.changes++
			return
		}
	}
}

// A readLocker is the result of RWMutex.RLocker.
type readLocker sync.RWMutex

func (l *readLocker) Lock()   { lock(unsafe.Pointer(l), false) }
func (l *readLocker) Unlock() { unlock(unsafe.Pointer(l), false) }

// callLocker calls a method of a sync.Locker: 0 is Lock, and 1 is Unlock.
func (g *goroutine) callLocker(l sync.Locker, index int) {
	words := (*layout.Interface)(unsafe.Pointer(&l))
	method := g.observer.Method(words.Tab, index)
	(*(*func(unsafe.Pointer))(unsafe.Pointer(&method)))(words.Data)
}

func waitForCond(c *sync.Cond) {
	g := active.current
	o := g.useCond(c)
	g.change()
	o.waiters = append(o.waiters, waiter{goroutine: g})
	g.callLocker(c.L, 1)
	// A signal may have come while the lock was being released.
	if slices.Contains(o.waiters, waiter{goroutine: g}) {
		if g.Narrate {
			g.narrateWait("waits for a signal on " + o.label())
		}
		g.waitsOnCond = true
		g.block()
		g.waitsOnCond = false
	}
	g.acquire(g.outcome.stamp)
	if g.Narrate {
		g.narrate("is woken on " + o.label())
	}
	g.callLocker(c.L, 0)
}

// wakeCond wakes up to n waiters.
func wakeCond(c *sync.Cond, n int, verb string) {
	g := active.current
	o := g.useCond(c)
	n = min(n, len(o.waiters))
	if g.Narrate {
		text := verb + o.label()
		if n == 0 {
			text += ", where nobody waits"
		}
		g.narrate(text)
	}
	for _, w := range o.waiters[:n] {
		g.change()
		w.outcome.stamp = g.release()
		if w.waitsOnCond {
			w.wake()
		}
	}
	o.waiters = slices.Delete(o.waiters, 0, n)
}

var condSite = siteFor[sync.Cond]("a sync.Cond")

// useCond begins an event on a condition variable.
func (g *goroutine) useCond(c *sync.Cond) *object {
	o := g.objectAt(unsafe.Pointer(c))
	g.turn()
	g.use(o.id, Writes)
	g.saveOnce(o, condSite)
	c.Signal() // Nobody waits on the real variable. This marks it as used, and panics if it is a copy of a used one.
	return o
}
