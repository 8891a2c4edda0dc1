package rt

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/layout"
)

// A wait inside package sync cannot be called off. So cells take its locks only by trying,
// and wait in queues of ours, which whoever releases a lock then serves.

// QueueBuckets is the length of [Queued].
const QueueBuckets = 1024

// Queued counts the waiters for the objects whose address, divided by 8, has each remainder.
// After it has released an object whose count is not zero, code must call [Serve].
var Queued [QueueBuckets]atomic.Int32

func queuedAt(object unsafe.Pointer) *atomic.Int32 { return &Queued[uintptr(object)/8%QueueBuckets] }

// A waiter is a goroutine in a queue.
type waiter struct {
	take    func() bool // takes the object on the goroutine's behalf, if it is free
	isWrite bool        // it wants a read-write lock to itself
	served  chan struct{}
}

var queues struct {
	sync.Mutex
	byObject map[unsafe.Pointer][]*waiter
	sweeping bool
}

func enqueue(object unsafe.Pointer, w *waiter) {
	w.served = make(chan struct{})
	queues.Lock()
	defer queues.Unlock()
	if queues.byObject == nil {
		queues.byObject = map[unsafe.Pointer][]*waiter{}
	}
	queues.byObject[object] = append(queues.byObject[object], w)
	queuedAt(object).Add(1)
	serve(object, nil)
	if !queues.sweeping {
		queues.sweeping = true
		go sweep()
	}
}

// Serve hands a released object to those who wait for it, in their order.
func Serve(object unsafe.Pointer) {
	if queuedAt(object).Load() != 0 {
		queues.Lock()
		defer queues.Unlock()
		serve(object, nil)
	}
}

// serve lets waiters go for as long as they can take the object, or pass the test if there is one.
func serve(object unsafe.Pointer, test func() bool) {
	queue := queues.byObject[object]
	mayGo := func(w *waiter) bool {
		if test != nil {
			return test()
		}
		return w.take()
	}
	for len(queue) > 0 && mayGo(queue[0]) {
		close(queue[0].served)
		queue = queue[1:]
	}
	setQueue(object, queue)
}

func setQueue(object unsafe.Pointer, queue []*waiter) {
	queuedAt(object).Add(int32(len(queue) - len(queues.byObject[object])))
	if len(queue) == 0 {
		delete(queues.byObject, object)
	} else {
		queues.byObject[object] = queue
	}
}

// sweep serves the objects that a library has released, because libraries do not know of the queues.
func sweep() {
	for more := true; more; more = serveAll(true) {
		time.Sleep(5 * time.Millisecond)
	}
}

func serveAll(isSweep bool) (anyLeft bool) {
	queues.Lock()
	defer queues.Unlock()
	for object := range queues.byObject {
		serve(object, nil)
	}
	anyLeft = len(queues.byObject) > 0
	if isSweep {
		queues.sweeping = anyLeft
	}
	return anyLeft
}

// await waits until w is served. If the goroutine is stopped, it leaves the queue or gives back what it was served.
func (w *waiter) await(object unsafe.Pointer, operation string, giveBack func()) {
	g := Current()
	select {
	case <-w.served:
	case <-g.wake:
	}
	waitIfPaused()
	if !g.Stopped() {
		return
	}
	queues.Lock()
	queue := queues.byObject[object]
	if i := slices.Index(queue, w); i == 0 {
		setQueue(object, queue[1:])
	} else if i > 0 {
		setQueue(object, slices.Delete(queue, i, i+1))
	}
	queues.Unlock()
	if isClosed(w.served) {
		giveBack()
	}
	g.unwind(operation)
}

func waitFor(object unsafe.Pointer, w *waiter, operation string, giveBack func()) {
	enqueue(object, w)
	w.await(object, operation, giveBack)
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
		waitFor(unsafe.Pointer(m), &waiter{take: m.TryLock}, "sync.Mutex.Lock", func() { unlock(m) })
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
		w := &waiter{take: m.TryLock, isWrite: true}
		waitFor(unsafe.Pointer(m), w, "sync.RWMutex.Lock", func() { unlockForWriting(m) })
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
		waitFor(unsafe.Pointer(m), &waiter{take: m.TryRLock}, "sync.RWMutex.RLock", func() { unlockForReading(m) })
	}
}

func unlockForReading(m *sync.RWMutex) {
	m.RUnlock()
	Serve(unsafe.Pointer(m))
}

func hasWriter(object unsafe.Pointer) bool {
	if queuedAt(object).Load() == 0 {
		return false
	}
	queues.Lock()
	defer queues.Unlock()
	return slices.ContainsFunc(queues.byObject[object], func(w *waiter) bool { return w.isWrite })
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

func waitForCond(c *sync.Cond) {
	w := &waiter{take: func() bool { return false }}
	enqueue(unsafe.Pointer(c), w)
	unlockLocker(c.L)
	g, holds := Current(), false
	defer func() {
		if !holds && g.Stopped() {
			anyReleased.Store(true)
			g.released = layout.DataOf(c.L)
		}
	}()
	w.await(unsafe.Pointer(c), "sync.Cond.Wait", func() { wakeCond(c, 1) })
	lockLocker(c.L)
	holds = true
}

// wakeCond wakes up to n waiters.
func wakeCond(c *sync.Cond, n int) {
	if queuedAt(unsafe.Pointer(c)).Load() != 0 {
		queues.Lock()
		defer queues.Unlock()
		serve(unsafe.Pointer(c), func() bool {
			n--
			return n >= 0
		})
	}
}

func addToGroup(wg *sync.WaitGroup, delta int) {
	wg.Add(delta)
	if delta < 0 && layout.Count(wg) == 0 {
		Serve(unsafe.Pointer(wg))
	}
}

func waitForGroup(wg *sync.WaitGroup) {
	if isDone := func() bool { return layout.Count(wg) == 0 }; !isDone() {
		waitFor(unsafe.Pointer(wg), &waiter{take: isDone}, "sync.WaitGroup.Wait", func() {})
	}
}
