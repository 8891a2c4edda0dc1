package control

import (
	"fmt"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/internal/phrase"
)

// active is the runtime that observed code calls.
var (
	active *Runtime
	isOpen atomic.Bool
)

// A Runtime runs one function many times.
type Runtime struct {
	observer Observer
	outer    *Runtime // see [Open]
	// facts are the things that runs have shown the program to do. Until then, events are taken to commute
	// that would not if it did them.
	facts map[any]bool
	// process is set if the runtime is that of a simulated process.
	process *Process
	// guard is that of the test which the runtime runs, or inside which it was opened.
	guard func(p unsafe.Pointer, size uintptr) string

	all     []*goroutine // with their coroutines, for all runs. The first stands for the clock
	events  []Event
	uses    []Use    // room for those of the events
	causes  []int32  // likewise
	clocks  []uint32 // room for copies of vector clocks
	objects []*object
	memory  memory
	timing  timing

	// All that follows belongs to one run.
	Settings
	run
}

type run struct {
	chooser    Chooser
	result     Result
	goroutines []*goroutine // by ID
	current    *goroutine
	ready      []*goroutine // they run up to their next event
	candidates []ID         // they have reached it
	objectsMet int
	tasks      taskState
	openRanges []*Cursor  // unfinished loops over maps, whose order is taken not to matter
	idler      *goroutine // it is in synctest.Wait
	lingering  int        // goroutines that have ended, and that runtime.NumGoroutine may still count
	lateAdds   []lateAdd
	progress   int // counts what has changed the program's state
	hasEnded   bool
	hasExited  bool   // a goroutine has called os.Exit(0)
	isTesting  bool   // TestMain is running, whose os.Exit does not excuse a leak
	refusal    string // says that an attempt to connect has failed
	// hasTimeAsNumber says that the program has turned a time into a number; see [Seed].
	hasTimeAsNumber bool
	// isBetweenEvents is set while timers fire because nothing else could happen.
	isBetweenEvents bool
	signal          *rt.Panic // the cell has been stopped
}

// Open returns a runtime, or false if one is open already. A controlled goroutine may open another inside its own,
// which stands still until that is closed.
func Open(observer Observer) (*Runtime, bool) {
	if !rt.Current().IsControlled() && !isOpen.CompareAndSwap(false, true) {
		return nil, false
	}
	active = &Runtime{observer: observer, outer: active, facts: map[any]bool{}}
	if active.outer != nil {
		active.guard = active.outer.guard
	}
	return active, true
}

// Close ends the runtime's coroutines.
func (r *Runtime) Close() {
	for _, g := range r.all {
		g.retire()
	}
	active = r.outer
	isOpen.Store(r.outer != nil)
}

// Facts counts what the runs so far have shown about the program. When it grows, earlier runs have taken
// some events to commute that do not, and a search that has relied on that must begin again.
func (r *Runtime) Facts() int { return len(r.facts) }

// Events returns the events of the run so far.
func (r *Runtime) Events() []Event { return r.events }

// Run calls main, which must be observed code, and waits until no goroutine can go on. Then it undoes the run's writes.
func (r *Runtime) Run(main func(), chooser Chooser, settings Settings) *Result {
	r.Settings = settings
	r.run = run{chooser: chooser, goroutines: r.goroutines[:0], ready: r.ready[:0], candidates: r.candidates[:0]}
	r.events, r.uses, r.causes, r.clocks = r.events[:0], r.uses[:0], r.causes[:0], r.clocks[:0]
	r.timing.reset(r)
	r.memory.reset()
	defer r.memory.undo()
	if r.Narrate {
		r.result.Story = newStory(settings.Events)
	}
	if r.Graded != nil {
		main = r.beginGrading(main)
		defer r.endGrading()
	}
	r.newGoroutine(nil, "clock").state = ended
	r.start(main, "main")
	for r.current = r.next(); r.current != nil; {
		r.current.resume()
	}
	r.abandonAll()
	if r.signal != nil {
		rt.Poll()
		panic(r.signal.Value)
	}
	for _, c := range r.openRanges {
		r.learnOrderMatters(c)
	}
	r.judgeLateAdds()
	r.doubtAfterRefusal()
	if r.Finish != nil && r.result.Problem == None {
		r.Finish()
	}
	return &r.result
}

// abandonAll ends the run, and lets its goroutines leave their stacks.
func (r *Runtime) abandonAll() {
	r.hasEnded = true
	for _, g := range r.goroutines {
		if g.hasBegun {
			r.current = g
			g.resume()
		}
	}
}

// isLenient reports whether the run proves nothing about other schedules, so that it need not see everything.
func (r *Runtime) isLenient() bool { return r.Graded != nil || r.process != nil }

// next returns the goroutine to run, or nil at the end of the run or when a process has to wait.
func (r *Runtime) next() *goroutine {
	for !r.hasEnded {
		if len(r.ready) > 0 {
			g := r.ready[0]
			r.ready = slices.Delete(r.ready, 0, 1)
			return g
		}
		r.offer(Clock, r.Time == AnyMoment && len(r.timing.timers) > 0)
		switch {
		case len(r.events) >= r.MaxEvents:
			r.end(TooLong, "a run did not end within "+phrase.Count(r.MaxEvents, "step"))
		case r.result.Work > r.MaxWork:
			r.end(TooLong, "a run with "+phrase.Count(len(r.goroutines)-1, "goroutine")+" did not end in time")
		case len(r.candidates) == 0 && r.process != nil:
			if !r.probeSpinner() {
				return nil
			}
		case len(r.candidates) == 0:
			r.whenQuiet()
		case r.Graded != nil && r.beforeGradedEvent():
		default:
			g := r.goroutines[r.chooser.Pick(r.candidates)]
			r.offer(g.id, false)
			r.beginEvent(g)
			if g.id != Clock {
				return g
			}
			r.fireTimers()
		}
	}
	return nil
}

// offer adds a goroutine to the candidates, or takes it out.
func (r *Runtime) offer(id ID, isCandidate bool) {
	i := 0
	for i < len(r.candidates) && r.candidates[i] < id {
		i++
	}
	wasCandidate := i < len(r.candidates) && r.candidates[i] == id
	if isCandidate && !wasCandidate {
		r.candidates = append(r.candidates, 0)
		copy(r.candidates[i+1:], r.candidates[i:])
		r.candidates[i] = id
	} else if wasCandidate && !isCandidate {
		r.candidates = append(r.candidates[:i], r.candidates[i+1:]...)
	}
}

func (r *Runtime) beginEvent(g *goroutine) {
	first := len(r.causes)
	r.causes = append(r.causes, g.after...)
	r.events = append(r.events, Event{Goroutine: g.id, Causes: r.causes[first:]})
	g.event = int32(len(r.events) - 1)
	g.after = append(g.after[:0], g.event)
	if len(r.facts) > 0 && r.facts[countsGoroutines{}] {
		r.use(r.timing.id+census, Commutes)
	}
}

// use notes that the running event uses an object.
func (r *Runtime) use(object int32, mode Mode) {
	e := &r.events[len(r.events)-1]
	r.uses = append(r.uses, Use{object, mode})
	e.Uses = r.uses[len(r.uses)-len(e.Uses)-1:]
}

// whenQuiet is called when no goroutine can go on. It wakes a loop that spins, lets time pass, or ends the run.
func (r *Runtime) whenQuiet() {
	main := r.goroutines[Main]
	r.lingering = 0
	switch {
	case r.probeSpinner():
	case r.idler != nil:
		r.chooser.Quiet(false)
		r.wakeIdler()
	case len(r.timing.timers) > 0:
		r.chooser.Quiet(false)
		r.fireTimers()
	case main.state != ended && !r.hasExited:
		r.endStuck(Deadlock)
	case !r.AllowLeaks && slices.ContainsFunc(r.goroutines, func(g *goroutine) bool { return g.state != ended }):
		r.endStuck(Leak)
	default:
		r.hasEnded = true
	}
}

// end ends the run, unless it has ended already.
func (r *Runtime) end(problem Problem, reason string) {
	if !r.hasEnded {
		r.hasEnded = true
		r.result.Problem, r.result.Reason = problem, reason
	}
}

// stop is end for the running goroutine, which it abandons.
func (r *Runtime) stop(problem Problem, reason string) {
	if problem.IsViolation() {
		r.current.awaitFailure()
	}
	if r.Narrate && !r.hasEnded {
		r.current.narrateFault(reason)
		reason = r.current.sentence(reason)
	} else if r.process != nil {
		reason = "a goroutine " + reason + here().Suffix()
	}
	r.end(problem, reason)
	panic(abandon)
}

// unseen ends the run because the program has done something that the runtime cannot follow.
func (r *Runtime) unseen(format string, args ...any) { r.stop(Unseen, fmt.Sprintf(format, args...)) }

// work counts n units of work.
func (r *Runtime) work(n int) {
	r.result.Work += n
	if r.result.Work > r.MaxWork {
		r.stop(TooLong, "was still running after "+phrase.Commas(r.MaxWork)+" turns of loops and uses of memory")
	}
}

// choose returns a number below n.
func (r *Runtime) choose(n int) int { return r.chooseAmong(n, true) }

// chooseAmong is choose for alternatives that may all be alike. A systematic search is then offered only the first.
func (r *Runtime) chooseAmong(n int, differ bool) int {
	if n < 2 {
		return 0
	}
	if r.hasEnded {
		panic(abandon)
	}
	r.current.choices++
	if r.current.luck != nil {
		return r.current.luck.IntN(n)
	}
	if r.IsSystematic && !differ {
		n = 1
	}
	return r.chooser.Choose(n)
}

// Refuse ends the run at code that cannot be observed. The reason follows the goroutine's name in the report.
// A lenient run goes on.
func Refuse(reason string) {
	if !active.isLenient() {
		active.stop(Unseen, reason)
	}
	active.current.change()
}

// Foreign precedes the call of a library function whose effects cannot be observed, and returns the function to call.
func Foreign(fn unsafe.Pointer, call *Call, site *Site) unsafe.Pointer {
	g := active.current
	if g.process != nil {
		g.turn()
		g.change()
		g.calling = site
		return g.process.substitute(fn, call)
	}
	if dial := failingDials()[call.Name]; dial != nil {
		return layout.DataOf(dial)
	}
	Refuse("calls " + call.Name + ", whose effects cannot be observed,")
	return fn
}
