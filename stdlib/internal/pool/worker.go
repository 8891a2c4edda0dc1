package pool

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// A Worker is a place in a crew. Its exported methods are for the goroutine that fills it.
type Worker struct {
	crew  *crew
	index int
	_     pad

	task   *Task // the one that is running
	mark   int64 // where the bottom of the deque stood when it began
	spare  *Task
	polls  uint32
	waits  int32         // calls of WaitChildren on its stack
	victim int           // the worker that w last stole from
	stole  time.Duration // the time of that steal, or 0 once holdBack has judged it
	worth  time.Duration // how long the stolen task must run for the steal to pay
	pause  time.Duration // how long w last waited before stealing again
	_      pad

	assigned atomic.Pointer[Task] // a task that no other worker may run
	wanted   atomic.Pointer[Task] // while it sleeps: the task whose descendants it may run, or nil for any
	asleep   atomic.Bool
	started  atomic.Bool
	mu       sync.Mutex
	woken    sync.Cond
	_        pad

	deque deque

	// These are for a search of schedules.
	unpark func()
	seats  *seats
	seat   seat
}

const (
	// spinTime is how long a worker looks for work before it sleeps. Waking it takes about as long.
	spinTime = 60 * time.Microsecond
	// yieldTime is how often it lets other goroutines run meanwhile.
	yieldTime = 10 * time.Microsecond
	// A steal moves several cache lines, which costs the victim more than running a task shorter than worthStealing.
	// The victim's last task must be longer still, because the victim will soon wait for it.
	// After each steal in a row that did not pay, a thief pauses twice as long, up to longestPause.
	worthStealing     = time.Microsecond
	worthStealingLast = 3 * time.Microsecond
	longestPause      = 6 * time.Microsecond
)

var epoch = time.Now()

func now() time.Duration { return time.Since(epoch) }

// newWorker returns a worker whose goroutine starts when it is first woken.
func newWorker(c *crew, index int) *Worker {
	w := &Worker{crew: c, index: index}
	w.woken.L = &w.mu
	if index == 0 {
		w.started.Store(true)
	} else {
		w.asleep.Store(true)
		c.sleepers.Add(1)
	}
	return w
}

// Size returns the number of workers in w's crew.
func (w *Worker) Size() int { return len(w.crew.workers) }

// Index returns w's number in its crew.
func (w *Worker) Index() int { return w.index }

// A Place tells apart the goroutines of one job.
type Place struct {
	Index  int     // in the crew
	Nested *Worker // nil in the outermost crew
}

// Place returns the place of w's goroutine. A nil worker is in the place of worker 0.
func (w *Worker) Place() Place {
	if w == nil {
		return Place{}
	}
	for w.index == 0 && w.crew.outer != nil {
		w = w.crew.outer
	}
	if w.crew.outer == nil {
		return Place{Index: w.index}
	}
	return Place{w.index, w}
}

// serve is the main loop of a worker's own goroutine.
func (w *Worker) serve() {
	l := Enter()
	l.Worker = w
	exited := true
	defer func() {
		l.Leave()
		if exited { // A task has called runtime.Goexit, so the worker needs a new goroutine.
			go w.serve()
		}
	}()
	var t *Task
	run := func() { w.execute(t, true) }
	dismissed := w.crew.dismissed.Load
	for t = w.next(nil, dismissed); t != nil; t = w.next(nil, dismissed) {
		t.scope.root.owner.Do(run)
	}
	exited = false
}

// help runs descendants of wanted until done returns true. Whoever makes that true must wake w.
// The reason says what w waits for, in a picture of a schedule.
func (w *Worker) help(wanted *Task, reason string, done func() bool) {
	if w.crew.search != nil {
		w.park(reason, done)
		return
	}
	for t := w.next(wanted, done); t != nil; t = w.next(wanted, done) {
		w.execute(t, true)
	}
}

// next waits for a task under wanted. It returns nil as soon as done returns true.
func (w *Worker) next(wanted *Task, done func() bool) *Task {
	const looksPerTick = 256 // how many deques to look at between two readings of the clock
	var since, yielded time.Duration
	for looks := 0; !done(); looks += len(w.crew.workers) {
		if t := w.find(wanted); t != nil {
			return t
		}
		spins := w.crew.spins.Load()
		if spins && looks < looksPerTick {
			continue
		}
		switch t := now(); {
		case spins && since == 0:
			since, yielded = t, t
		case !spins || t-since > spinTime:
			w.sleep(wanted, done)
			since = 0
		case t-yielded > yieldTime:
			runtime.Gosched()
			yielded = t
		}
		looks = 0
	}
	return nil
}

func (w *Worker) find(wanted *Task) *Task {
	if wanted == nothing {
		return nil
	}
	if wanted == nil && w.assigned.Load() != nil {
		return w.assigned.Swap(nil)
	}
	if t := w.crew.shared.first(wanted, true); t != nil {
		return t
	}
	if t := w.deque.pop(w.mark); t != nil {
		return t
	}
	if w.stole != 0 && w.crew.spins.Load() {
		w.holdBack()
	}
	return w.steal(wanted)
}

// holdBack pauses if the task that w last stole was too short to be worth stealing.
func (w *Worker) holdBack() {
	start := now()
	if start == w.stole || start-w.stole > w.worth { // If the times are equal, the clock is too coarse to tell.
		w.pause = 0
	} else {
		w.pause = min(max(2*w.pause, longestPause/16), longestPause)
	}
	w.stole = 0
	for w.pause > 0 && now()-start < w.pause && w.assigned.Load() == nil {
		// Spin: the pause is far shorter than a sleep.
	}
}

func (w *Worker) steal(wanted *Task) *Task {
	workers := w.crew.workers
	for range workers {
		d := &workers[w.victim].deque
		if t, place := d.peek(); t != nil && t.isUnder(wanted) && d.steal(place) {
			w.worth = worthStealingLast
			if following, _ := d.peek(); following != nil {
				w.worth = worthStealing
				w.crew.announce(following)
			}
			w.stole = now()
			return t
		}
		w.victim++
		if w.victim == len(workers) {
			w.victim = 0
		}
	}
	return nil
}

// seesWork reports whether find might succeed.
func (w *Worker) seesWork(wanted *Task) bool {
	if wanted == nil && w.assigned.Load() != nil || w.crew.shared.first(wanted, false) != nil {
		return true
	}
	for _, other := range w.crew.workers {
		if t, _ := other.deque.peek(); t != nil && t.isUnder(wanted) {
			return true
		}
	}
	return false
}

// sleep waits until w is woken. It marks w as asleep before it looks for work one last time, so that either w sees
// new work or the goroutine that made the work sees w asleep.
// It waits in a sync.Cond, which a host's deadlock detector recognises.
func (w *Worker) sleep(wanted *Task, done func() bool) {
	if w.task != nil {
		if owner := w.task.scope.root.owner.Context(); owner.Done() != nil && owner.Err() == nil {
			defer context.AfterFunc(owner, func() { w.wake() })()
		}
	}
	w.wanted.Store(wanted)
	w.crew.sleepers.Add(1)
	w.asleep.Store(true)
	if done() || w.seesWork(wanted) {
		w.wake()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.asleep.Load() {
		w.woken.Wait()
	}
}

// wake reports whether w was asleep. Any goroutine may call it.
func (w *Worker) wake() bool {
	if !w.asleep.Load() || !w.asleep.CompareAndSwap(true, false) {
		return false
	}
	w.crew.sleepers.Add(-1)
	if w.crew.search != nil {
		w.unpark()
		return true
	}
	if !w.started.Swap(true) {
		go w.serve()
		return true
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.woken.Signal()
	return true
}
