package control

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/internal/story"
)

// A fork, a join and a barrier leave nothing to chance, so they are no events. They only pass on vector clocks.
// A program whose tasks share no lock and no atomic variable therefore has a single schedule.
//
// One goroutine stands for many tasks in a row, as long as they do not synchronise. Its own clock goes down from each
// task to the next, so that a task has not seen the accesses of the earlier ones, and races with them.

const (
	// manyCores is the larger of the two machines that a search tries. The other has one core.
	manyCores = 4
	// mostTaskGoroutines is how many goroutines a run may have before further tasks run in their callers.
	mostTaskGoroutines = 2000
	// The clock of a goroutine's first task begins at firstTaskTime, and that of each next one taskTime earlier.
	firstTaskTime, taskTime = 1 << 31, 1 << 18
)

// A scheduler implements hosting.Scheduler.
type scheduler struct{ *Runtime }

// taskState is what one run knows of package par.
type taskState struct {
	cores  int
	points map[any]*point
	locks  map[any]*sync.Mutex
}

// A point gathers what has been released under one key.
type point struct {
	clock  []uint32
	events []int32
	steps  []int32
}

// A task is what a goroutine stands for.
type task struct {
	kind      string
	number    int
	began     uint32 // by the goroutine's own clock
	hasPaused bool
	start     Place
	cause     int // the step that started it
}

// valueFor returns the value for a key, which it makes if there is none.
func valueFor[T any](m *map[any]*T, key any) *T {
	if *m == nil {
		*m = map[any]*T{}
	}
	if (*m)[key] == nil {
		(*m)[key] = new(T)
	}
	return (*m)[key]
}

func (s scheduler) Cores() int {
	if s.tasks.cores == 0 {
		s.tasks.cores = manyCores
		if s.choose(2) == 1 {
			s.tasks.cores = 1
			s.Tell("runs on a machine with one core")
		}
	}
	return s.tasks.cores
}

func (s scheduler) Start(body func(), mayInline bool) {
	g := s.current
	if mayInline && len(s.goroutines) > mostTaskGoroutines {
		s.Doubt("needs more than " + phrase.Count(mostTaskGoroutines, "goroutine") +
			" for its tasks, so the later tasks ran one after another; use a smaller input")
		g.task.hasPaused = true // It stands for its own task until that ends.
		g.work(1)
		body()
		return
	}
	g.settleRegions()
	g.change()
	child := s.start(body, unnamedTask)
	child.clock[child.id] = firstTaskTime
	child.task = task{kind: "task", number: -1, began: firstTaskTime, cause: g.step}
	if s.Narrate {
		child.task.start = here()
	}
	child.acquire(g.release())
	child.after = append(child.after, g.after...)
	s.ready = slices.Insert(s.ready[:len(s.ready)-1], 0, child, g)
	g.pause()
}

func (s scheduler) Renew() bool {
	g := s.current
	if g.task.hasPaused || g.clock[g.id] != g.task.began || g.task.began <= taskTime {
		return false
	}
	g.work(1)
	g.task.began -= taskTime
	g.clock[g.id] = g.task.began
	if g.Narrate && g.laneNumber >= 0 {
		g.laneNumber, g.step = -1, -1
		g.result.Story.link(g.task.cause, g)
	}
	return true
}

func (s scheduler) Release(key any) {
	s.Finish(key)
	s.current.clock[s.current.id]++
}

func (s scheduler) Finish(key any) {
	g, p := s.current, valueFor(&s.tasks.points, key)
	for len(p.clock) < len(g.clock) {
		p.clock = append(p.clock, 0)
	}
	for i, time := range g.clock {
		p.clock[i] = max(p.clock[i], time)
	}
	p.events = union(p.events, g.after)
	if g.step >= 0 {
		p.steps = append(p.steps, int32(g.step))
	}
}

func union(all, more []int32) []int32 {
	for _, event := range more {
		if !slices.Contains(all, event) {
			all = append(all, event)
		}
	}
	return all
}

func (s scheduler) Acquire(key any) {
	g, p := s.current, s.tasks.points[key]
	if p == nil {
		return
	}
	g.acquire(stamp{p.clock, -1, -1})
	for _, step := range p.steps {
		g.result.Story.link(int(step), g)
	}
	g.after = union(union(nil, g.after), p.events)
	if len(g.after) > 1 { // One event stands for all these causes, which each later task would have to carry.
		g.turn()
	}
}

func (s scheduler) Park(reason string, wake *func()) {
	g := s.current
	if g.Narrate && reason != "" {
		g.narrateWait(reason)
	}
	*wake = g.wake
	g.block()
}

// keyed returns the object for a key.
func (s scheduler) keyed(key any) *object {
	return s.current.objectAt(unsafe.Pointer(valueFor(&s.tasks.locks, key)))
}

func (s scheduler) Lock(key any, name string) func() {
	o := s.keyed(key)
	o.name = name
	lock(o.address, true)
	return func() { unlock(o.address, true) }
}

func (s scheduler) Compete(key any) func(bool) {
	o := s.keyed(key)
	s.current.turn()
	return func(took bool) {
		mode := Reads
		if took {
			mode = Writes
		}
		s.use(o.id, mode)
	}
}

func (s scheduler) Observe(f func()) func() {
	observed := s.observer.Func(layout.DataOf(f), reflect.TypeOf(f))
	return *(*func())(unsafe.Pointer(&observed))
}

func (s scheduler) Context(ctx context.Context) context.Context {
	return observedContext{ctx, s.observer}
}

type observedContext struct {
	context.Context
	observer Observer
}

func (c observedContext) Err() error {
	err, _ := reflect.TypeFor[context.Context]().MethodByName("Err")
	words := (*layout.Interface)(unsafe.Pointer(&c.Context))
	method := c.observer.Method(words.Tab, err.Index)
	return (*(*func(unsafe.Pointer) error)(unsafe.Pointer(&method)))(words.Data)
}

func (s scheduler) Name(kind string, number int) {
	s.current.task.kind, s.current.task.number = kind, number
}

func (s scheduler) Tell(step string) {
	if s.Narrate {
		s.current.narrate(step)
	}
}

func (s scheduler) Doubt(reason string) {
	if s.result.Sampled == "" {
		s.result.Sampled = reason
	}
}

// unnamedTask is the name of a goroutine that stands for tasks. A task gets a lane when it first takes a step,
// because most iterations of a loop take none.
const unnamedTask = "(task)"

// lane returns the number of g's lane in the story.
func (g *goroutine) lane() int {
	if s := g.result.Story; g.laneNumber < 0 {
		name := g.task.kind
		if g.task.number >= 0 {
			name = fmt.Sprint(name, " ", g.task.number)
		}
		g.laneNumber = len(s.Lanes)
		s.Lanes = append(s.Lanes, story.Lane{Name: s.unique(name), Start: g.task.start})
		g.narrateAt("begins", g.task.start).Kind = story.Begins
	}
	return g.laneNumber
}
