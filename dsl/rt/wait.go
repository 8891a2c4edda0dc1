package rt

import (
	"os"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
)

// anyReleased spares Unlock a look at its goroutine until a Cond.Wait has been stopped.
var anyReleased atomic.Bool

// Wait returns the arguments of [BeginWait] and [EndWait] for a Select of b.
func Wait(b *ir.Body, in *ir.Instr) (alarm bool, operation string) {
	operation = "select"
	for c := range in.Cases {
		elem := b.Regs[c.Channel].Type.Elem()
		alarm = alarm || elem == reflect.TypeFor[time.Time]() || elem == reflect.TypeFor[os.Signal]()
		if len(in.Args) == 2 && c.Sends {
			operation = "chan send"
		} else if len(in.Args) == 2 {
			operation = "chan receive"
		}
	}
	return alarm, operation
}

// BeginWait returns the channel that a blocking select must also receive from.
// Alarm says that a timer or a signal can end the wait.
func BeginWait(alarm bool) <-chan struct{} {
	if alarm {
		alarms.Add(1)
	}
	return Current().wake
}

// EndWait follows the select, and unwinds the goroutine if it has to stop.
func EndWait(alarm bool, operation string) {
	if alarm {
		alarms.Add(-1)
	}
	if g := Current(); g.Stopped() {
		g.unwind(operation)
	}
}

func sleep(d time.Duration) {
	if d <= 0 {
		return
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-BeginWait(true):
	}
	EndWait(true, "time.Sleep")
}

// block lets another goroutine do a wait that cannot be woken. If the caller is stopped, undo follows the wait.
func block(operation string, wait, undo func()) {
	g, done := Current(), make(chan any)
	go func() {
		defer func() {
			failure := recover()
			select {
			case done <- failure:
			case <-g.wake:
				undo()
			}
		}()
		wait()
	}()
	select {
	case failure := <-done:
		if failure != nil {
			panic(failure)
		}
		if !g.Stopped() {
			return
		}
		undo()
	case <-g.wake:
	}
	g.unwind(operation)
}

// contend takes a lock that was held a moment ago.
func contend(operation string, try func() bool, lock, unlock func()) {
	for range 16 {
		runtime.Gosched()
		if try() {
			return
		}
	}
	block(operation, lock, unlock)
}

func lock(m *sync.Mutex) {
	if !m.TryLock() {
		contend("sync.Mutex.Lock", m.TryLock, m.Lock, m.Unlock)
	}
}

func lockForWriting(m *sync.RWMutex) {
	if !m.TryLock() {
		block("sync.RWMutex.Lock", m.Lock, m.Unlock) // at once, for a waiting writer holds up new readers
	}
}

func lockForReading(m *sync.RWMutex) {
	if !m.TryRLock() {
		contend("sync.RWMutex.RLock", m.TryRLock, m.RLock, m.RUnlock)
	}
}

func unlock(m *sync.Mutex) {
	if !wasReleased(unsafe.Pointer(m)) {
		m.Unlock()
	}
}

func unlockForWriting(m *sync.RWMutex) {
	if !wasReleased(unsafe.Pointer(m)) {
		m.Unlock()
	}
}

func lockLocker(l sync.Locker) {
	switch m := l.(type) {
	case *sync.Mutex:
		lock(m)
	case *sync.RWMutex:
		lockForWriting(m)
	default:
		l.Lock()
	}
}

func unlockLocker(l sync.Locker) {
	if l == nil || !wasReleased(addressOfLock(l)) {
		l.Unlock()
	}
}

func addressOfLock(l sync.Locker) unsafe.Pointer { return (*layout.Interface)(unsafe.Pointer(&l)).Data }

// wasReleased reports whether a stopped Cond.Wait has unlocked m on the caller's behalf.
func wasReleased(m unsafe.Pointer) bool {
	if !anyReleased.Load() {
		return false
	}
	g := Current()
	if g.released != m || m == nil {
		return false
	}
	g.released = nil
	return true
}

func waitForGroup(wg *sync.WaitGroup) { block("sync.WaitGroup.Wait", wg.Wait, func() {}) }

func waitForCond(c *sync.Cond) {
	g := Current()
	g.group.countCond(c, 1)
	defer g.group.countCond(c, -1)
	if !g.Stopped() {
		c.Wait()
	}
	if g.Stopped() { // leave the lock free, whether or not an Unlock is deferred
		anyReleased.Store(true)
		g.released = addressOfLock(c.L)
		c.L.Unlock()
		g.unwind("sync.Cond.Wait")
	}
}

func (gr *Group) countCond(c *sync.Cond, delta int) {
	gr.mu.Lock()
	defer gr.mu.Unlock()
	if gr.conds[c] += delta; gr.conds[c] == 0 {
		delete(gr.conds, c)
	}
}

func (gr *Group) wakeConds() {
	gr.mu.Lock()
	defer gr.mu.Unlock()
	for c := range gr.conds {
		c.Broadcast()
	}
}

// A coroutine of iter.Pull is a goroutine that takes turns with its caller.
type coroutine chan struct{}

func newCoroutine(body func(coroutine)) coroutine {
	c := make(coroutine)
	Go(func() {
		defer close(c)
		c.awaitTurn()
		body(c)
	})
	return c
}

func (c coroutine) awaitTurn() {
	select {
	case <-c:
	case <-BeginWait(false):
	}
	EndWait(false, "iter.Pull")
}

func (c coroutine) swap() {
	c <- struct{}{}
	c.awaitTurn()
}
