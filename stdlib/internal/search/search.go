// Package search explores a graph whose states are short vectors of small integers.
//
// A [Model] gives the first state and says what follows any state. [Exhaust] visits every state, breadth first and
// on all cores; [Sample] takes seeded random walks and shrinks the first that fails; [Follow] repeats one path.
//
// The checkers share their options (option.go) and the core of their reports (findings.go) through this package too.
//
// States are stored whole and compared whole, so no two are ever confused. Results depend on the order in which a
// model lists its steps, and neither on the numbers in the states nor on the number of cores. A model may
// therefore number things as it first meets them, on any goroutine.
package search

import (
	"cmp"
	"fmt"
	"runtime"
	"time"

	"github.com/gophernb/gophernb/internal/origin"
)

// A Model is a graph to search.
type Model struct {
	Initial []uint32
	// NewExpander is called once for each core. What it returns is called by one goroutine at a time.
	NewExpander func() Expander
	// Memory, if set, returns the bytes that the model itself holds. No Expander runs during the call.
	Memory func() int
	// Action is needed by a model that calls [Out.Wait]. It names what a step does, alike in every state. Steps from
	// one state with the same action are the outcomes of a random choice. An action that is owed cannot be put off
	// for ever. No Expander runs during the call.
	Action func(state []uint32, label uint64) (action uint64, isOwed bool)
	// Withdrawn, if set, lists the actions that a step calls off. One that the step offers anew is not owed from
	// before.
	Withdrawn func(state []uint32, label uint64) (actions []uint64)
}

// An Expander tells out about a state: the same things, in the same order, each time it is asked
// (but see [Out.Arrival]).
// It must neither change nor keep the slice. If it panics, so does the search, on its caller's goroutine.
type Expander func(state []uint32, out *Out)

// Out takes what an [Expander] says about one state.
type Out struct {
	step      func(label uint64, next []uint32)
	reach     func(goal string)
	trail     func() [][]uint32
	arrival   uint64
	violation string
	cut       string
	waits     uint64
	pruned    bool
}

// Step adds a step to the state next, which is copied. The label should name the action, such as "thread 2 moves",
// in any state that allows it: shrinking repeats a walk by its labels.
// A step that fails should lead to a state that is a violation.
func (o *Out) Step(label uint64, next []uint32) { o.step(label, next) }

// Violate says that the state is a violation of what is named. Only a state's first call counts.
func (o *Out) Violate(what string) { o.violation = cmp.Or(o.violation, what, "a property") }

// Cut says that something after this state is left out, so that the verdict cannot be [Holds].
func (o *Out) Cut(reason string) { o.cut = cmp.Or(o.cut, reason, "a step was left out") }

// Reach says that the state is an example of a goal, such as one outcome. [Result.Goals] keeps the first of each.
func (o *Out) Reach(goal string) {
	if o.reach != nil {
		o.reach(goal)
	}
}

// Prune says that the state lies beyond a bound that the user has set. See [Result.Bounded].
func (o *Out) Prune() { o.pruned = true }

// Wait says that the state still waits for something, which has a number below 64. If [Exhaust] finds a fair loop of
// states that wait for the same thing, that is a violation. If the loop needs bad luck, the verdict is [Unknown].
func (o *Out) Wait(group int) { o.waits |= 1 << group }

// Arrival returns the label, with all but its top 24 bits cleared, of the last step of a shortest path to this state,
// or 0. With it a model may leave out a step whose state it knows to be reached as soon in another way.
// A model that calls Wait must not.
func (o *Out) Arrival() uint64 { return o.arrival }

// Trail returns the states of one path to this state, both ends included.
// What the model says of a state must not depend on which path that is.
func (o *Out) Trail() [][]uint32 { return o.trail() }

func (o *Out) ask(expand Expander, state []uint32) {
	o.violation, o.cut, o.waits, o.pruned = "", "", 0, false
	expand(state, o)
}

// defaultMemory is the limit on memory unless [Limits] set another.
const defaultMemory = 1 << 30

// WalkDepth is the most steps of a random walk, unless [Limits] set another.
const WalkDepth = 1000

// Limits bound a search. A zero means no limit, except where it says otherwise.
type Limits struct {
	States   int           // the search stops soon after it has stored more
	Depth    int           // the most steps of a path; for a walk the default is WalkDepth
	Time     time.Duration // on the real clock
	Memory   int           // in bytes; the default is defaultMemory
	Cores    int           // the default is all
	Progress func(Stats)   // called on the caller's goroutine, a few times a second
}

func (o Limits) cores() int { return cmp.Or(o.Cores, runtime.GOMAXPROCS(0)) }

// Stats measure a search.
type Stats struct {
	States  int // distinct states stored; in random walks, states visited
	Steps   int
	Depth   int // the longest of the shortest paths to the states visited; the longest walk
	Walks   int
	Bytes   int // memory held by the search and the model
	Elapsed time.Duration
}

// A Result is what a search found.
type Result struct {
	Verdict Verdict
	Reason  string // what is violated, or why the verdict is unknown
	Path    Path   // to the violation
	Loop    int    // if not 0, the path ends in a loop of this many steps among states that wait
	Group   int    // what those states wait for
	Goals   []Goal // in the order found
	// Bounded says that nothing was left out but what lies beyond Prune, the depth limit or the number of walks.
	Bounded bool
	// Revisits says that some step leads to a state that is no further from the start. Otherwise there is no loop.
	Revisits bool
	Stats

	followed bool // it comes from [Follow]
}

// A Goal is a name given to [Out.Reach], with a path to it, which after [Exhaust] is a shortest one.
type Goal struct {
	Name string
	Path Path
}

// A Path is a list of steps from the initial state.
type Path []Step

// A Step is one step of a path.
type Step struct {
	Label  uint64
	Choice int      // its place among the steps of the state before
	State  []uint32 // the state after
}

// Choices returns what [Follow] needs to repeat the path.
func (p Path) Choices() []int {
	choices := make([]int, len(p))
	for i, s := range p {
		choices[i] = s.Choice
	}
	return choices
}

// States returns the states along the path, the initial one first.
func (p Path) States(initial []uint32) [][]uint32 {
	states := [][]uint32{initial}
	for _, s := range p {
		states = append(states, s.State)
	}
	return states
}

// A watch applies the limits on states, time and memory, and reports progress.
type watch struct {
	Limits
	start, shown time.Time
}

func newWatch(o Limits) *watch {
	o.Memory = cmp.Or(o.Memory, defaultMemory)
	now := time.Now()
	return &watch{o, now, now}
}

// Watch returns a function that names the limit which a search has passed, if any, and that reports its progress.
func Watch(o Limits) (exceeded func(*Stats) string) { return newWatch(o).exceeded }

// exceeded names the limit that the search has passed, if any.
func (w *watch) exceeded(s *Stats) string {
	now := time.Now()
	s.Elapsed = now.Sub(w.start)
	if w.Progress != nil && now.Sub(w.shown) > 500*time.Millisecond {
		w.shown = now
		w.Progress(*s)
	}
	switch {
	case w.States > 0 && s.States > w.States:
		return fmt.Sprintf("the limit of %d states was reached", w.States)
	case s.Bytes > w.Memory:
		return fmt.Sprintf("the limit of %.4g MB of memory was reached", float64(w.Memory)/(1<<20))
	case w.Time > 0 && s.Elapsed > w.Time:
		origin.Note(origin.Clock)
		return fmt.Sprintf("the time limit of %v was reached", w.Time)
	}
	return ""
}

func (m Model) memory() int {
	if m.Memory == nil {
		return 0
	}
	return m.Memory()
}
