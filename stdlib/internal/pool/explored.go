package pool

import (
	"cmp"
	"slices"

	"github.com/gophernb/gophernb/internal/hosting"
)

// While the host searches a function's schedules, a crew of several workers steals nothing. Each of its tasks is
// a goroutine of the search, with a Worker of its own, so any two tasks that could overlap on some machine do overlap.
// A crew of one worker runs as it always does.

// Scheduler returns the search that the calling goroutine is part of, or nil.
func Scheduler() hosting.Scheduler { return hosting.Current().Scheduler() }

// A search is the part of a crew that is being explored.
type search struct {
	hosting.Scheduler
	parked []*Worker
	turns  map[*Turn]int // numbered in the order in which tasks lock them
}

// The keys under which a task releases what it has done.
type (
	childrenOf    struct{ *Task }
	descendantsOf struct{ *Task }
)

// exploredCrew returns a crew that is not used again, because the search may abandon it in any state.
func exploredCrew(size int, outer *Worker, scheduler hosting.Scheduler) *crew {
	c := &crew{workers: make([]*Worker, size), outer: outer, isExplored: true}
	c.workers[0] = newWorker(c, 0)
	if size > 1 {
		c.search = &search{Scheduler: scheduler, turns: map[*Turn]int{}}
		c.workers[0].seats = &seats{taken: make([]bool, size)}
	}
	return c
}

// Search returns the scheduler of w's tasks if they are goroutines of a search, and otherwise nil.
func (w *Worker) Search() hosting.Scheduler {
	if w.crew.search == nil {
		return nil
	}
	return w.crew.search.Scheduler
}

// start calls body with a new worker, on a goroutine of the search.
func (w *Worker) start(mayInline bool, body func(runner *Worker)) {
	runner := &Worker{crew: w.crew, seats: w.seats}
	w.crew.search.Start(func() {
		l := Current()
		if l == nil {
			l = Enter()
			defer l.Leave()
		} else {
			defer w.standUp()()
			defer func() { l.Worker = w }()
		}
		l.Worker = runner
		body(runner)
	}, mayInline)
}

// runChild runs f as t, which is a child that its parent has counted.
func (w *Worker) runChild(t *Task, f func()) {
	t.run = func() {
		defer func() {
			w.standUp()
			w.crew.search.Finish(childrenOf{t.parent})
			for above := t.parent; above != t.scope.parent; above = above.parent {
				w.crew.search.Finish(descendantsOf{above})
			}
		}()
		f()
	}
	w.execute(t, true)
}

func (w *Worker) spawnExplored(f func()) {
	t := w.adopt(new(Task), nil)
	w.expect(1)
	w.crew.search.Tell("starts a task")
	w.start(true, func(runner *Worker) { runner.runChild(t, f) })
}

func (w *Worker) forkExplored(n int, child func(i int) func()) {
	s, sibling := w.crew.search, w.adopt(new(Task), nil)
	s.Tell("starts parallel work")
	for next := 0; next < n; {
		w.start(true, func(runner *Worker) {
			for more := true; more; more = next < n && s.Renew() {
				i := next
				next++
				sibling.parent.state.Add(oneChild + oneSubtree)
				s.Name("section", i+1)
				runner.runChild(&Task{parent: sibling.parent, scope: sibling.scope, depth: sibling.depth}, child(i))
			}
		})
	}
}

func (w *Worker) assignExplored(n int, f func()) {
	w.expect(n)
	w.crew.search.Tell("starts a team")
	for i := range n {
		t := w.adopt(new(Task), nil)
		w.start(false, func(runner *Worker) {
			runner.index = i
			w.crew.search.Name("thread", i)
			runner.runChild(t, f)
		})
	}
}

// spawnOnExplored starts a task that waits for those that it depends on, and then takes its turns as locks.
func (w *Worker) spawnOnExplored(terms Terms, uses []Use, f func(), note func(after []any, turns []*Turn)) {
	s, o := w.crew.search, &order{tag: terms.Tag}
	var earlier []*order
	for _, use := range merged(uses) {
		earlier = append(earlier, w.task.ownTable().enter(o, use)...)
	}
	if terms.Tag != nil {
		var after []any
		for _, other := range earlier {
			after = append(after, other.tag)
		}
		note(after, o.turns)
	}
	for _, turn := range o.turns {
		s.turns[turn] = cmp.Or(s.turns[turn], len(s.turns)+1)
	}
	slices.SortFunc(o.turns, func(a, b *Turn) int { return s.turns[a] - s.turns[b] })
	w.spawnExplored(func() {
		runner := Current().Worker
		for _, other := range earlier {
			runner.Await(false, "waits for a task that it depends on", func() bool { return other.done })
			s.Acquire(other)
		}
		for _, turn := range o.turns {
			defer s.Lock(turn, "its MutexInOut")()
		}
		f()
		s.Release(o)
		o.done = true
		s.wakeAll()
	})
}

// park returns when done returns true. Other tasks may use w's seat meanwhile.
func (w *Worker) park(reason string, done func() bool) {
	if done() {
		return
	}
	s, sitDown := w.crew.search, w.standUp()
	for waits := true; waits; waits = !done() {
		s.parked = append(s.parked, w)
		w.crew.sleepers.Add(1)
		w.asleep.Store(true)
		s.Park(reason, &w.unpark)
		reason = ""
	}
	sitDown()
}

func (s *search) wakeAll() {
	for _, w := range s.parked {
		w.wake()
	}
	s.parked = s.parked[:0]
}

// Seats are the numbers of the workers, for the tasks that ask which worker runs them. Such a task keeps its seat
// until it waits or ends, so no two tasks that run at once have the same number.
type seats struct {
	first int // the number of the first seat
	taken []bool
	next  int
}

type seat struct {
	*seats
	index int
}

// Number returns the number of the worker that runs the task.
func (w *Worker) Number() int {
	if w.crew.search == nil {
		return w.index
	}
	if all := w.seats; w.seat.seats == nil {
		w.park("waits for a worker", func() bool { return slices.Contains(all.taken, false) })
		if w.index > 0 && w.index < len(all.taken) { // A team's thread has the worker of its own number.
			all.next = w.index
		}
		for all.taken[all.next] {
			all.next = (all.next + 1) % len(all.taken)
		}
		mine := seat{all, all.next}
		all.next = (all.next + 1) % len(all.taken)
		w.sitDown(mine)
	}
	return w.seat.first + w.seat.index
}

func (w *Worker) sitDown(s seat) {
	w.park("waits for a worker", func() bool { return !s.taken[s.index] })
	s.taken[s.index], w.seat = true, s
	w.crew.search.Acquire(s)
}

// standUp frees w's seat, if it has one, and returns a function that takes it again.
func (w *Worker) standUp() (sitDown func()) {
	s := w.seat
	if s.seats == nil {
		return func() {}
	}
	w.crew.search.Release(s)
	s.taken[s.index], w.seat = false, seat{}
	w.crew.search.wakeAll()
	return func() { w.sitDown(s) }
}

// exploreScope prepares w to run a scope, and returns what must follow it.
// A worker that waits for a scope runs only the tasks under it, so only those may use its seat.
func (w *Worker) exploreScope(s *Scope) (end func()) {
	all, own := w.seats, w.seat
	if own.seats != nil {
		w.seats = &seats{first: w.Number(), taken: []bool{true}}
		w.seat = seat{w.seats, 0}
	}
	return func() {
		if own.seats != nil {
			w.seats, w.seat = all, own
		}
		if s.failure.Load() != nil {
			w.crew.search.Doubt("recovers from a task's panic, after which any of the other tasks may have run")
		}
	}
}
