package pool

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"

	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// A Scope is a task that waits for all its descendants, and stops as a whole: at the first panic in it,
// when its context is cancelled, or when an outer scope stops.
type Scope struct {
	Task
	outer, root *Scope
	skip        *Scope                 // an outer one, chosen so that any is reached in few steps (Myers 1983)
	level       int32                  // the number of outer scopes
	contexts    *contextList           // its own, if any, and those around it
	failure     atomic.Pointer[func()] // raises what stopped the scope
	owner       interrupt.Owner        // of a root
	// alerts counts, in a root, the contexts and failures under it. While it is zero, nothing can have stopped.
	alerts atomic.Int32
	doomed atomic.Bool // an outer scope has failed
}

type contextList struct {
	context.Context
	outer *contextList
}

// A Config says how to run a scope.
type Config struct {
	// Workers, if not zero, is the size of a crew to hire. Otherwise a scope uses that of the one around it.
	Workers int
	Context context.Context
}

// maxNesting bounds the scopes inside each other, and the waits on one stack. Each takes about a kilobyte of stack.
const maxNesting = 50_000

func checkNesting(depth int32) {
	if depth > maxNesting {
		panic(errors.New("par: parallel work is nested more than 50,000 deep; is this recursion endless?"))
	}
}

// abandoned unwinds a task whose scope has stopped.
type abandoned struct{}

func (abandoned) Error() string { return "par: the work around this call has stopped" }
func (abandoned) Interrupt()    {}

// unwind ends a task that has to stop. An interrupt comes first, so that the host sees where the task was.
func unwind() {
	interrupt.Check()
	panic(abandoned{})
}

// Run calls body as a scope, and returns when body and all the tasks under it have returned.
// It raises their first panic again. l must be the result of [Current].
func Run(l *Local, config Config, body func(*Worker)) {
	if l == nil {
		l = Enter()
		defer l.Leave()
	}
	s, outer := new(Scope), l.Worker
	if outer == nil {
		interrupt.Check()
		s.root, s.owner = s, interrupt.Current()
	} else {
		outer.adopt(&s.Task, nil)
		s.outer = s.scope
		s.root, s.contexts, s.level = s.outer.root, s.outer.contexts, s.outer.level+1
		checkNesting(s.level)
		s.skip = s.outer.skipOfChild()
	}
	s.scope = s
	if outer == nil || config.Workers > 0 {
		c := hire(config.Workers, outer)
		defer func() { l.Worker = outer; c.release() }()
		l.Worker = c.workers[0]
	}
	if config.Context != nil {
		s.contexts = &contextList{config.Context, s.contexts}
		s.root.alerts.Add(1)
		defer s.root.alerts.Add(-1)
	}
	l.Worker.runScope(s, body)
	if s.root.alerts.Load() != 0 {
		s.raise()
	}
}

// skipOfChild returns the skip pointer for a scope directly inside s.
// Two skips of equal length join into one, so that the lengths form a skew-binary number.
func (s *Scope) skipOfChild() *Scope {
	near := s.skip
	if near != nil && near.skip != nil && s.level-near.level == near.level-near.skip.level {
		return near.skip
	}
	return s
}

func (w *Worker) runScope(s *Scope, body func(*Worker)) {
	if w.crew.search != nil {
		defer w.exploreScope(s)()
	}
	outer, mark := w.task, w.mark
	w.task, w.mark, s.worker = &s.Task, w.deque.bottom.Load(), w
	exited := true
	defer func() {
		if exited { // runtime.Goexit: the tasks must still end before the scope does
			s.exit()
			w.WaitDescendants()
		}
		w.task, w.mark, s.table = outer, mark, nil
	}()
	w.call(s, func() { body(w) })
	w.WaitDescendants()
	exited = false
}

// call calls f, unless s has stopped. A panic in f stops s.
func (w *Worker) call(s *Scope, f func()) {
	if s.stopped() {
		s.abandon()
		return
	}
	switch value, raise := interrupt.Try(func() { w.tick(); f() }); {
	case raise == nil:
	case value == abandoned{} && s.stopped():
		s.abandon()
	default:
		s.fail(raise)
	}
}

// raise passes on what has stopped s, unless that was its own context.
func (s *Scope) raise() {
	if failure := s.failure.Load(); failure != nil {
		s.root.alerts.Add(-1)
		(*failure)()
	}
	if s.outer != nil && s.outer.stopped() {
		unwind()
	}
}

func (s *Scope) stopped() bool { return s.root.alerts.Load() != 0 && s.isAlerted() }

// isAlerted reports whether a context of s is cancelled, or s or an outer scope has failed. To stay cheap in deep
// recursion, it skips the scopes that have no context, and marks the scopes between s and a failed one as doomed.
func (s *Scope) isAlerted() bool {
	contexts := int32(0)
	for c := s.contexts; c != nil; c = c.outer {
		contexts++
		if c.Err() != nil {
			return true
		}
	}
	if s.root.alerts.Load() == contexts {
		return false
	}
	failed := s
	for failed != nil && failed.failure.Load() == nil && !failed.doomed.Load() {
		failed = failed.outer
	}
	for ; failed != nil && s != failed; s = s.outer {
		s.doomed.Store(true)
	}
	return failed != nil
}

// fail stops s. The first failure is the one that is raised.
func (s *Scope) fail(raise func()) {
	s.root.alerts.Add(1)
	if !s.failure.CompareAndSwap(nil, &raise) {
		s.root.alerts.Add(-1)
	}
	s.abandon()
}

func (s *Scope) exit() { s.fail(runtime.Goexit) }

// abandon wakes the workers that may be waiting for a task which will not go on.
func (s *Scope) abandon() { s.worker.crew.wakeAll() }

// Alerts returns a counter that is zero unless the running task's scope may have stopped. It is for the tightest loops.
func (w *Worker) Alerts() *atomic.Int32 { return &w.task.scope.root.alerts }

// Stopped reports whether the running task's scope has stopped.
func (w *Worker) Stopped() bool { return w.task.scope.stopped() }

// AfterCancel calls f when a context of the running task's scope is cancelled, until stop is called.
// It is for waits outside the pool.
func (w *Worker) AfterCancel(f func()) (stop func()) {
	var stops []func() bool
	for c := w.task.scope.contexts; c != nil; c = c.outer {
		stops = append(stops, context.AfterFunc(c.Context, f))
	}
	return func() {
		for _, stop := range stops {
			stop()
		}
	}
}

// Poll unwinds the running task if its scope has stopped. Now and then it looks for an interrupt too.
func (w *Worker) Poll() {
	if w.Stopped() {
		unwind()
	}
	w.tick()
}

func (w *Worker) tick() {
	w.polls++
	if w.polls%128 == 0 {
		interrupt.Check()
	}
}
