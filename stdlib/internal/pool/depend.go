package pool

import (
	"sync"
	"unsafe"
)

// An Access is how a task uses a variable.
type Access int

const (
	Read      Access = iota // may overlap other reads
	Write                   // comes after all earlier uses, and before all later ones
	Exclusive               // a write that may swap places with other exclusive uses, but not overlap them
)

// A Use is an access to the variable at Key.
type Use struct {
	Key    unsafe.Pointer
	Access Access
}

// Terms describe a task.
type Terms struct {
	Priority int
	// Tag is the client's name for the task.
	Tag any
}

// An order is a task's place among its siblings. The table's lock guards the fields that change.
type order struct {
	priority   int
	tag        any
	table      *table
	waiting    int // the number of earlier tasks that have yet to return
	done       bool
	successors []*Task
	turns      []*Turn
	room       [2]*Task // holds the first successors, which saves an allocation
}

// A Turn is the lock that the tasks with exclusive access to a variable pass among themselves.
type Turn struct {
	taken   bool
	waiters []*Task
}

// A table knows who last used each variable, among the children of one task.
type table struct {
	mu        sync.Mutex
	variables map[unsafe.Pointer]*variable
}

// A variable's users come in rounds. A round is one writer, a run of readers, or a run of exclusive users.
// Each task depends on all tasks of the round before.
type variable struct {
	access            Access
	current, previous []*order
	turn              *Turn
}

// window is how many children a task may have outstanding before it stops to run some.
// That bounds the memory of a long loop of tasks.
const window = 4096

// SpawnOn starts f as a child of the running task, to run when its uses allow. They order it among its siblings only.
// If the task has a tag, note is first told the tags of the tasks that it follows, and the turns that it takes.
func (w *Worker) SpawnOn(terms Terms, uses []Use, f func(), note func(after []any, turns []*Turn)) {
	if parent := w.task; parent.state.Load()&children >= window {
		w.help(parent, forTasks, func() bool { return parent.state.Load()&children <= window/2 })
	}
	if w.crew.search != nil {
		w.spawnOnExplored(terms, uses, f, note)
		return
	}
	both := &struct {
		task  Task
		order order
	}{order: order{priority: terms.Priority, tag: terms.Tag}}
	t := w.adopt(&both.task, f)
	w.expect(1)
	t.order = &both.order
	if len(uses) == 0 {
		w.push(t)
		return
	}
	tab := w.task.ownTable()
	tab.mu.Lock()
	defer tab.mu.Unlock()
	t.order.table, t.order.successors = tab, t.order.room[:0]
	var after []any
	for _, use := range merged(uses) {
		for _, earlier := range tab.enter(t.order, use) {
			if terms.Tag != nil {
				after = append(after, earlier.tag)
			}
			if !earlier.done {
				earlier.successors = append(earlier.successors, t)
				t.order.waiting++
			}
		}
	}
	if terms.Tag != nil {
		note(after, t.order.turns)
	}
	if t.order.waiting == 0 {
		w.admit(t)
	}
}

func (t *Task) ownTable() *table {
	if t.table == nil {
		t.table = &table{variables: map[unsafe.Pointer]*variable{}}
	}
	return t.table
}

// merged returns one access for each variable. Two different ones make a write.
func merged(uses []Use) []Use {
	places, kept := map[unsafe.Pointer]int{}, uses[:0]
	for _, use := range uses {
		if i, seen := places[use.Key]; !seen {
			places[use.Key] = len(kept)
			kept = append(kept, use)
		} else if kept[i].Access != use.Access {
			kept[i].Access = Write
		}
	}
	return kept
}

// enter records a use, and returns the tasks that it follows.
func (tab *table) enter(o *order, use Use) []*order {
	v := tab.variables[use.Key]
	if v == nil {
		v = &variable{access: Write}
		tab.variables[use.Key] = v
	}
	if use.Access == Write || use.Access != v.access {
		clear(v.previous)
		*v = variable{access: use.Access, current: v.previous[:0], previous: v.current}
	}
	if use.Access == Exclusive {
		if v.turn == nil {
			v.turn = new(Turn)
		}
		o.turns = append(o.turns, v.turn)
	}
	v.current = append(v.current, o)
	return v.previous
}

// admit queues a task whose predecessors have all returned, if it can take all its turns at once.
// Otherwise the task waits for one of the turns.
func (w *Worker) admit(t *Task) {
	for _, turn := range t.order.turns {
		if turn.taken {
			turn.waiters = append(turn.waiters, t)
			return
		}
	}
	for _, turn := range t.order.turns {
		turn.taken = true
	}
	w.push(t)
}

// release queues on w the tasks that have waited for t.
func (tab *table) release(t *Task, w *Worker) {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	o := t.order
	for _, turn := range o.turns {
		turn.taken = false
	}
	for _, turn := range o.turns {
		for !turn.taken && len(turn.waiters) > 0 {
			waiter := turn.waiters[0]
			turn.waiters = turn.waiters[1:]
			w.admit(waiter)
		}
	}
	for _, successor := range o.successors {
		successor.order.waiting--
		if successor.order.waiting == 0 {
			w.admit(successor)
		}
	}
	o.done = true
	// A deque's old slot may still point at t, and must not keep the user's data alive.
	o.successors, o.room, o.table = nil, [2]*Task{}, nil
}
