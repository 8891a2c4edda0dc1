package rt

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

// QueueBuckets is the length of [Queued].
const QueueBuckets = 1024

// Queued counts the waiters for the objects whose address, divided by 8, has each remainder.
// After it has released an object whose count is not zero, code must call [Serve].
var Queued [QueueBuckets]atomic.Int32

// buckets has the queues of the same objects.
var buckets [QueueBuckets]bucket

func bucketOf(object unsafe.Pointer) uintptr       { return uintptr(object) / 8 % QueueBuckets }
func queuedAt(object unsafe.Pointer) *atomic.Int32 { return &Queued[bucketOf(object)] }

type bucket struct {
	sync.Mutex
	queues []queue
}

// A queue has the waiters for one object, in the order of their arrival.
type queue struct {
	object      unsafe.Pointer
	first, last *waiter
	writers     int
}

// A claim is what a waiter wants of an object.
type claim struct {
	operation string
	take      func(object unsafe.Pointer) bool // takes the object on the goroutine's behalf, if it is free
	isWrite   bool                             // it wants a read-write lock to itself
}

// A waiter is a goroutine in a queue.
type waiter struct {
	*claim
	g      *Goroutine
	next   *waiter
	served chan bool // gets false if the goroutine's group has stopped
}

var idleWaiters = sync.Pool{New: func() any { return &waiter{served: make(chan bool, 1)} }}

// find returns the queue for an object, or nil.
func (b *bucket) find(object unsafe.Pointer) *queue {
	for i := range b.queues {
		if b.queues[i].object == object {
			return &b.queues[i]
		}
	}
	return nil
}

func (b *bucket) dropEmpty() {
	b.queues = slices.DeleteFunc(b.queues, func(q queue) bool { return q.first == nil })
}

func (q *queue) push(w *waiter) {
	if q.first == nil {
		q.first = w
	} else {
		q.last.next = w
	}
	q.last = w
	if w.isWrite {
		q.writers++
	}
}

func (q *queue) pop() *waiter {
	w := q.first
	q.first, w.next = w.next, nil
	if w.isWrite {
		q.writers--
	}
	return w
}

// serve lets n waiters go, and then others for as long as they can take the object.
func (q *queue) serve(n int) {
	for ; q.first != nil && (n > 0 || q.first.take(q.object)); n-- {
		queuedAt(q.object).Add(-1)
		q.pop().served <- true
	}
}

// enqueue puts the calling goroutine in the queue for an object.
func enqueue(object unsafe.Pointer, c *claim) *waiter {
	w := idleWaiters.Get().(*waiter)
	w.claim, w.g = c, Current()
	b := &buckets[bucketOf(object)]
	b.Lock()
	defer b.Unlock()
	queuedAt(object).Add(1)
	if w.g.Stopped() {
		queuedAt(object).Add(-1)
		w.served <- false
		return w
	}
	q := b.find(object)
	if q == nil {
		b.queues = append(b.queues, queue{object: object})
		q = &b.queues[len(b.queues)-1]
	}
	q.push(w)
	if c != forSignal {
		q.serve(0) // The object may have been released before the count went up.
		b.dropEmpty()
		if !sweeping.Load() && !sweeping.Swap(true) {
			go sweep()
		}
	}
	return w
}

// await waits until w is served. If the goroutine is stopped, it gives back what it was served, and unwinds.
func (w *waiter) await(giveBack func()) {
	wasServed := <-w.served
	g, operation := w.g, w.operation
	w.g = nil
	idleWaiters.Put(w)
	waitIfPaused()
	if g.Stopped() {
		if wasServed {
			giveBack()
		}
		g.unwind(operation)
	}
}

// Serve hands a released object to those who wait for it, in their order.
func Serve(object unsafe.Pointer) {
	if queuedAt(object).Load() != 0 {
		serve(object, 0)
	}
}

// serve is [queue.serve] for the queue of an object.
func serve(object unsafe.Pointer, n int) {
	b := &buckets[bucketOf(object)]
	b.Lock()
	defer b.Unlock()
	if q := b.find(object); q != nil {
		q.serve(n)
		b.dropEmpty()
	}
}

// hasWriter reports whether a goroutine waits to lock a read-write lock for writing.
func hasWriter(object unsafe.Pointer) bool {
	return queuedAt(object).Load() != 0 && countWriters(object) > 0
}

func countWriters(object unsafe.Pointer) int {
	b := &buckets[bucketOf(object)]
	b.Lock()
	defer b.Unlock()
	if q := b.find(object); q != nil {
		return q.writers
	}
	return 0
}

// eachQueue calls f for every queue, and reports whether any waiter is left.
func eachQueue(f func(*queue)) (anyLeft bool) {
	for i := range buckets {
		if Queued[i].Load() == 0 {
			continue
		}
		b := &buckets[i]
		b.Lock()
		for j := range b.queues {
			f(&b.queues[j])
		}
		b.dropEmpty()
		anyLeft = anyLeft || len(b.queues) > 0
		b.Unlock()
	}
	return anyLeft
}

func serveAll() (anyLeft bool) { return eachQueue(func(q *queue) { q.serve(0) }) }

var sweeping atomic.Bool

// sweep serves the objects that a library has released, because libraries do not know of the queues.
func sweep() {
	for {
		time.Sleep(5 * time.Millisecond)
		if serveAll() {
			continue
		}
		sweeping.Store(false)
		if !serveAll() || sweeping.Swap(true) { // A waiter may have come in between.
			return
		}
	}
}

// leaveQueues wakes the waiters of a stopped group. No other can join a queue.
func (gr *Group) leaveQueues() {
	eachQueue(func(q *queue) {
		others := queue{object: q.object}
		for q.first != nil {
			if w := q.pop(); w.g.group != gr {
				others.push(w)
			} else {
				queuedAt(q.object).Add(-1)
				w.served <- false
			}
		}
		*q = others
		q.serve(0)
	})
}
