package pool

import (
	"math"
	"sync/atomic"
)

// A Task is a function that some worker will call.
type Task struct {
	run      func()
	parent   *Task
	scope    *Scope
	worker   *Worker // that runs it
	order    *order  // its place among its siblings, if it has a priority or dependences
	table    *table  // of its children's dependences
	depth    int32
	isParent bool
	// state packs two counts: the children that have not returned, and the children whose subtree is unfinished.
	state atomic.Int64
}

// The parts of a task's state.
const (
	oneChild   int64 = 1
	oneSubtree int64 = 1 << 31
	returned   int64 = 1 << 62 // the task itself has returned, while some subtree was unfinished
	children         = oneSubtree - 1
)

// nothing is a task without descendants. A worker that waits for it runs no tasks.
var nothing = &Task{depth: math.MaxInt32}

// isUnder reports whether t descends from ancestor. Every task descends from nil.
func (t *Task) isUnder(ancestor *Task) bool {
	if ancestor == nil {
		return true
	}
	for t.depth > ancestor.depth {
		if skip := t.scope.skip; skip != nil && skip.depth >= ancestor.depth {
			t = &skip.Task
		} else if scope := &t.scope.Task; scope != t && scope.depth >= ancestor.depth {
			t = scope
		} else {
			t = t.parent
		}
	}
	return t == ancestor
}

// Task returns the task that w is running.
func (w *Worker) Task() *Task { return w.task }

// adopt makes t a child of the running task.
func (w *Worker) adopt(t *Task, f func()) *Task {
	if !w.task.isParent { // Other workers read this cache line, so avoid writing it.
		w.task.isParent = true
	}
	t.run, t.parent, t.scope, t.depth = f, w.task, w.task.scope, w.task.depth+1
	return t
}

// expect counts n children that the running task is about to hand out.
func (w *Worker) expect(n int) { w.task.state.Add(int64(n) * (oneChild + oneSubtree)) }

// Spawn starts f as a child of the running task. If w has plenty queued, it calls f at once.
func (w *Worker) Spawn(f func()) {
	if w.crew.search != nil {
		w.spawnExplored(f)
		return
	}
	if !w.deque.hasPlenty() {
		w.expect(1)
		w.push(w.adopt(new(Task), f))
		return
	}
	t := w.spare
	w.spare = nil
	if t == nil {
		t = new(Task)
	}
	w.execute(w.adopt(t, f), false)
	if !t.isParent { // No other worker has seen t, so it can be used again.
		w.spare = t
	}
}

// Fork starts n children, at least one, and runs the first itself. A worker that gets no help runs them in order.
func (w *Worker) Fork(n int, child func(i int) func()) {
	if w.crew.search != nil {
		w.forkExplored(n, child)
		return
	}
	tasks := make([]Task, n)
	w.expect(n - 1)
	for i := n - 1; i > 0; i-- {
		w.push(w.adopt(&tasks[i], child(i)))
	}
	w.execute(w.adopt(&tasks[0], child(0)), false)
}

// Assign starts f as a child on each of the first n workers, so that all run at once. The crew must be newly hired.
func (w *Worker) Assign(n int, f func()) {
	if w.crew.search != nil {
		w.assignExplored(n, f)
		return
	}
	tasks := make([]Task, n)
	w.expect(n - 1)
	for i, other := range w.crew.workers[1:n] {
		other.assigned.Store(w.adopt(&tasks[i+1], f))
		other.wake()
	}
	w.execute(w.adopt(&tasks[0], f), false)
}

// push queues a task that is ready to run.
func (w *Worker) push(t *Task) {
	switch {
	case t.order != nil && t.order.priority > 0:
		w.crew.shared.add(t, t.order.priority)
	case !w.deque.push(t):
		return // Whoever steals the task above it will announce it.
	}
	w.crew.announce(t)
}

// execute runs t, unless its scope has stopped. A parent need not have counted a child that it runs at once.
func (w *Worker) execute(t *Task, counted bool) {
	outer, mark, run := w.task, w.mark, t.run
	w.task, w.mark, t.worker, t.run = t, w.deque.bottom.Load(), w, nil
	exited := true
	defer func() {
		if exited {
			t.scope.exit()
		}
		w.task, w.mark = outer, mark
		if !counted && t.state.Load() != 0 { // it has left tasks behind
			counted = true
			w.expect(1)
		}
		t.table = nil
		if counted {
			w.finish(t)
		}
	}()
	w.call(t.scope, run)
	exited = false
}

// finish tells t's siblings and ancestors that it has returned.
func (w *Worker) finish(t *Task) {
	if t.order != nil && t.order.table != nil {
		t.order.table.release(t, w)
	}
	ended := oneChild + oneSubtree
	if t.state.Load() != 0 {
		t.parent.subtract(oneChild)
		if t.state.Add(returned) != returned {
			return // The last descendant to finish will report the subtree.
		}
		ended = oneSubtree
	}
	// Go up through the ancestors that have returned and were waiting only for this subtree.
	for t = t.parent; t.subtract(ended) == returned; t = t.parent {
		ended = oneSubtree
	}
}

func (t *Task) subtract(ended int64) (left int64) {
	left = t.state.Add(-ended)
	if left&children == 0 {
		t.worker.wake()
	}
	return left
}

const forTasks = "waits for its tasks"

// WaitChildren returns when the running task's children have returned.
func (w *Worker) WaitChildren() {
	t := w.task
	w.waits++
	defer func() { w.waits-- }()
	checkNesting(w.waits)
	w.help(t, forTasks, func() bool { return t.state.Load()&children == 0 })
	if w.crew.search != nil {
		w.crew.search.Acquire(childrenOf{t})
	}
	w.Poll()
}

// WaitDescendants returns when all the running task's descendants have returned.
func (w *Worker) WaitDescendants() {
	t := w.task
	w.help(t, forTasks, func() bool { return t.state.Load() == 0 })
	if w.crew.search != nil {
		w.crew.search.Acquire(descendantsOf{t})
	}
}

// Await returns when done returns true, and unwinds if the work stops first. Whoever makes done true must call
// [Worker.Notify]. If help is set, w runs the tasks of its scope meanwhile.
func (w *Worker) Await(help bool, reason string, done func() bool) {
	s, wanted := w.task.scope, nothing
	if help {
		wanted = &s.Task
	}
	owner := s.root.owner.Context()
	// In a search, other tasks can run while a context is looked at, so done comes last.
	w.help(wanted, reason, func() bool { return s.stopped() || owner.Err() != nil || done() })
	if !done() {
		unwind()
	}
	w.Poll()
}

// Notify has the workers in [Worker.Await] look again.
func (w *Worker) Notify() { w.crew.wakeAll() }
