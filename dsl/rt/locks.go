package rt

import (
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/layout"
)

// A wait inside package sync cannot be called off. So cells take its locks only by trying,
// and wait in queues of ours, which whoever releases a lock then serves.

// The ways to wait for an object of package sync.
var (
	forMutex   = &claim{"sync.Mutex.Lock", as((*sync.Mutex).TryLock), false}
	forWriting = &claim{"sync.RWMutex.Lock", as((*sync.RWMutex).TryLock), true}
	forReading = &claim{"sync.RWMutex.RLock", as((*sync.RWMutex).TryRLock), false}
	forZero    = &claim{"sync.WaitGroup.Wait", as(isZero), false}
	forSignal  = &claim{"sync.Cond.Wait", func(unsafe.Pointer) bool { return false }, false}
)

func as[T any](take func(*T) bool) func(unsafe.Pointer) bool {
	return func(object unsafe.Pointer) bool { return take((*T)(object)) }
}

// spin reports whether it could take a lock within a moment. Most are held for less time than it takes to queue.
func spin(take func() bool) bool {
	for range 16 {
		runtime.Gosched()
		if take() {
			return true
		}
	}
	return false
}

func lock(m *sync.Mutex) {
	if !m.TryLock() && !spin(m.TryLock) {
		enqueue(unsafe.Pointer(m), forMutex).await(func() { unlock(m) })
	}
}

func unlock(m *sync.Mutex) {
	if !wasReleased(unsafe.Pointer(m)) {
		// Go would end the process, although the cause may be that a later cell has reset the mutex.
		if !layout.IsLocked(m) && Current().group.returned.Load() {
			const problem = "sync: unlock of unlocked mutex (has a later cell declared it again?)"
			Fail(&Signal{Kind: Panicked, Value: problem})
		}
		m.Unlock()
		Serve(unsafe.Pointer(m))
	}
}

func lockForWriting(m *sync.RWMutex) {
	if !m.TryLock() && !spin(m.TryLock) {
		enqueue(unsafe.Pointer(m), forWriting).await(func() { unlockForWriting(m) })
	}
}

func unlockForWriting(m *sync.RWMutex) {
	if !wasReleased(unsafe.Pointer(m)) {
		m.Unlock()
		Serve(unsafe.Pointer(m))
	}
}

func lockForReading(m *sync.RWMutex) {
	// A writer that waits holds up new readers.
	take := func() bool { return !hasWriter(unsafe.Pointer(m)) && m.TryRLock() }
	if !take() && !spin(take) {
		enqueue(unsafe.Pointer(m), forReading).await(func() { unlockForReading(m) })
	}
}

func unlockForReading(m *sync.RWMutex) {
	m.RUnlock()
	Serve(unsafe.Pointer(m))
}

// A reader is the [sync.Locker] of RWMutex.RLocker.
type reader sync.RWMutex

func (r *reader) Lock()   { lockForReading((*sync.RWMutex)(r)) }
func (r *reader) Unlock() { unlockForReading((*sync.RWMutex)(r)) }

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
	switch m := l.(type) {
	case *sync.Mutex:
		unlock(m)
	case *sync.RWMutex:
		unlockForWriting(m)
	default:
		if !wasReleased(layout.DataOf(l)) {
			l.Unlock()
		}
	}
}

// anyReleased is set once a Cond.Wait has been stopped. Until then, Unlock need not look up its goroutine.
var anyReleased atomic.Bool

// wasReleased reports whether the caller was stopped in a Cond.Wait, and so does not hold m.
func wasReleased(m unsafe.Pointer) bool { return anyReleased.Load() && forgetReleased(m) }

func forgetReleased(m unsafe.Pointer) bool {
	g := Current()
	if g.released != m || m == nil {
		return false
	}
	g.released = nil
	return true
}

func waitForCond(c *sync.Cond) {
	w := enqueue(unsafe.Pointer(c), forSignal)
	unlockLocker(c.L)
	g, holds := w.g, false
	defer func() {
		if !holds && g.Stopped() {
			anyReleased.Store(true)
			g.released = layout.DataOf(c.L)
		}
	}()
	w.await(func() { wakeCond(c, 1) })
	lockLocker(c.L)
	holds = true
}

// wakeCond wakes up to n waiters.
func wakeCond(c *sync.Cond, n int) {
	if queuedAt(unsafe.Pointer(c)).Load() != 0 {
		serve(unsafe.Pointer(c), n)
	}
}

func addToGroup(wg *sync.WaitGroup, delta int) {
	wg.Add(delta)
	if delta < 0 && isZero(wg) {
		Serve(unsafe.Pointer(wg))
	}
}

func isZero(wg *sync.WaitGroup) bool { return layout.Count(wg) == 0 }

func waitForGroup(wg *sync.WaitGroup) {
	if !isZero(wg) {
		enqueue(unsafe.Pointer(wg), forZero).await(func() {})
	}
}
