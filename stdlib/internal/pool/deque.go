package pool

import (
	"container/heap"
	"sync"
	"sync/atomic"
)

// plenty is how many tasks a deque holds before it grows. It is a power of two.
const plenty = 256

// A deque is that of Chase and Lev (2005). Its owner pushes and pops at the bottom; thieves take from the top.
type deque struct {
	top    atomic.Int64
	_      pad
	bottom atomic.Int64
	ring   atomic.Pointer[ring]
}

type ring []atomic.Pointer[Task]

func (r ring) slot(i int64) *atomic.Pointer[Task] { return &r[i&int64(len(r)-1)] }

func (d *deque) slot(i int64) *atomic.Pointer[Task] { return d.ring.Load().slot(i) }

func (d *deque) hasPlenty() bool { return d.bottom.Load()-d.top.Load() >= plenty }

// push adds t, and reports whether it is the next to be stolen.
func (d *deque) push(t *Task) bool {
	top, bottom := d.top.Load(), d.bottom.Load()
	if old := d.ring.Load(); old == nil || int(bottom-top) == len(*old) {
		larger := make(ring, max(plenty, 2*(bottom-top)))
		for i := top; i < bottom; i++ {
			larger.slot(i).Store(old.slot(i).Load())
		}
		d.ring.Store(&larger)
	}
	d.slot(bottom).Store(t)
	d.bottom.Store(bottom + 1)
	return d.top.Load() == bottom
}

// pop takes the newest task, if it was pushed since the bottom stood at mark.
func (d *deque) pop(mark int64) *Task {
	last := d.bottom.Load() - 1
	if last < mark || last < d.top.Load() {
		return nil
	}
	d.bottom.Store(last)
	t, top := d.slot(last).Load(), d.top.Load()
	if top < last {
		return t
	}
	if top > last || !d.top.CompareAndSwap(top, top+1) { // A thief has taken the last task.
		t = nil
	}
	d.bottom.Store(last + 1)
	return t
}

// peek returns the oldest task, or nil, and its place.
func (d *deque) peek() (*Task, int64) {
	top := d.top.Load()
	if top >= d.bottom.Load() {
		return nil, 0
	}
	return d.slot(top).Load(), top
}

// steal takes the task that peek has seen at a place, unless somebody else has.
func (d *deque) steal(place int64) bool { return d.top.CompareAndSwap(place, place+1) }

// A sharedQueue holds a crew's tasks that have a priority.
type sharedQueue struct {
	length  atomic.Int32
	mu      sync.Mutex
	entries entries
	added   int64
}

type entry struct {
	task     *Task
	priority int
	number   int64
}

func (q *sharedQueue) add(t *Task, priority int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.added++
	heap.Push(&q.entries, entry{t, priority, q.added})
	q.length.Add(1)
}

// first returns the most urgent task under wanted, or nil. With take, it removes it.
func (q *sharedQueue) first(wanted *Task, take bool) *Task {
	if q.length.Load() == 0 {
		return nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	best := -1
	for i := 0; i < len(q.entries) && best != 0; i++ {
		if (best < 0 || q.entries.Less(i, best)) && q.entries[i].task.isUnder(wanted) {
			best = i
		}
	}
	if best < 0 {
		return nil
	}
	t := q.entries[best].task
	if take {
		heap.Remove(&q.entries, best)
		q.length.Add(-1)
	}
	return t
}

// entries is a heap, with the highest priority first, and of those the oldest.
type entries []entry

func (e entries) Len() int      { return len(e) }
func (e entries) Swap(i, j int) { e[i], e[j] = e[j], e[i] }
func (e *entries) Push(x any)   { *e = append(*e, x.(entry)) }

func (e entries) Less(i, j int) bool {
	return e[i].priority > e[j].priority || e[i].priority == e[j].priority && e[i].number < e[j].number
}

func (e *entries) Pop() any {
	last := len(*e) - 1
	(*e)[last].task = nil
	*e = (*e)[:last]
	return nil
}
