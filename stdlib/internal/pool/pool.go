// Package pool is the work-stealing scheduler under package par.
//
// Workers come in crews. The goroutine that begins parallel work hires a crew and is its worker 0; the others are
// goroutines that persist, and sleep between jobs. A program that does one thing at a time has one crew.
// A goroutine that finds that crew taken gets another, so callers never wait for each other, and never run
// each other's tasks.
//
// Each worker has a deque of tasks. It takes its own newest task, and steals another worker's oldest.
// Tasks form a tree. A worker that waits runs only the descendants of the task that it waits for, so it never starts
// a task that needs something, such as a lock, which is held further up its stack.
//
// The workers cannot all be stuck. Consider the wait that began last: the tasks under it were queued after every
// other wait began, so the worker that queued such a task is allowed to run it.
package pool

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// A crew is a fixed number of workers.
type crew struct {
	workers []*Worker
	outer   *Worker // on whose goroutine worker 0 runs, if the crew was hired inside another's work
	shared  sharedQueue
	// isExplored says that it works for a search of schedules. It has a search if it has several workers.
	isExplored bool
	search     *search

	spins     atomic.Bool // there is a core for each worker
	dismissed atomic.Bool
	_         pad
	sleepers  atomic.Int32
	_         pad
}

// pad keeps the fields on either side out of one cache line.
type pad [64]byte

// At most keptCrews idle crews are kept for reuse. A crew with more than keptWorkers workers is not kept.
const (
	keptCrews   = 8
	keptWorkers = 256
)

var idle struct {
	sync.Mutex
	crews []*crew // the most recently used is last
}

// hire returns a crew of the given size, or of GOMAXPROCS if that is zero.
func hire(size int, outer *Worker) *crew {
	if scheduler := Scheduler(); scheduler != nil {
		if size == 0 {
			size = scheduler.Cores()
		}
		return exploredCrew(size, outer, scheduler)
	}
	cores := runtime.GOMAXPROCS(0)
	if size == 0 {
		size = cores
	}
	c := takeIdle(size)
	if c == nil {
		c = &crew{workers: make([]*Worker, size)}
		for i := range c.workers {
			c.workers[i] = newWorker(c, i)
		}
	}
	c.outer = outer
	if c.spins.Load() != (size <= cores) {
		c.spins.Store(size <= cores)
	}
	return c
}

func takeIdle(size int) *crew {
	idle.Lock()
	defer idle.Unlock()
	for i, c := range slices.Backward(idle.crews) {
		if len(c.workers) == size {
			idle.crews = slices.Delete(idle.crews, i, i+1)
			return c
		}
	}
	return nil
}

func (c *crew) release() {
	if c.isExplored {
		return
	}
	if len(c.workers) > max(keptWorkers, runtime.NumCPU()) {
		c.dismiss()
		return
	}
	idle.Lock()
	defer idle.Unlock()
	idle.crews = append(idle.crews, c)
	if len(idle.crews) > keptCrews {
		idle.crews[0].dismiss()
		idle.crews = slices.Delete(idle.crews, 0, 1)
	}
}

// dismiss ends the crew's goroutines.
func (c *crew) dismiss() {
	c.dismissed.Store(true)
	c.wakeAll()
}

// announce wakes a worker that may run t, if one sleeps.
func (c *crew) announce(t *Task) {
	if t == nil || c.sleepers.Load() == 0 {
		return
	}
	for _, w := range c.workers {
		if w.asleep.Load() && t.isUnder(w.wanted.Load()) && w.wake() {
			return
		}
	}
}

// wakeAll wakes the workers that have been started.
func (c *crew) wakeAll() {
	if c.sleepers.Load() == 0 {
		return
	}
	if c.search != nil {
		c.search.wakeAll()
		return
	}
	for _, w := range c.workers {
		if w.asleep.Load() && w.started.Load() {
			w.wake()
		}
	}
}
