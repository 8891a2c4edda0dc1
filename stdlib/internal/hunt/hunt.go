// Package hunt searches for a run that fails, in a system that is too large to explore.
//
// A nemesis (nemesis.go) steers each run through a series of episodes. An episode is a set of faults, such as "the node
// that has just become leader is cut off", and lasts until some node does something. Each run has its own mix of
// faults, as in swarm testing (Groce et al., 2012). The search keeps the episodes that have led to a state of a new
// shape (shape.go), and begins later runs with those.
//
// A run that fails is written down as a script (script.go), which lists each message and timer that is handled.
// Shrinking (shrink.go) leaves out as much of the script as it can. The nemesis and the scripts both act through a
// referee (referee.go), which allows only the faults that the user has asked for.
package hunt

import (
	"errors"
	"math/rand/v2"
	"regexp"

	"github.com/gophernb/gophernb/stdlib/internal/backstage"
	"github.com/gophernb/gophernb/stdlib/internal/search"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// Faults says what may happen in one run.
type Faults struct {
	Crashes, Restarts, Losses, Duplicates int
	Unordered                             bool
}

// A Hunt is a search.
type Hunt struct {
	Scenario sim.Scenario
	Plan     backstage.Plan
	Protocol sim.Protocol
	Judge    func(run *sim.Result) error
	Faults   Faults
	// Stats counts the runs as Walks, and their work as Steps.
	Stats search.Stats

	habits habits
	reader reader
}

// A Failure is a run that the judge has rejected, or that has failed by itself.
type Failure struct {
	Err    *sim.Error
	Script Script
	// IsRepeatable says that the script leads to the failure. It does unless the protocol is not deterministic.
	IsRepeatable bool

	cause  string
	events int // that are worth showing
}

// ShortEnough is the number of events at which the search stops looking for a shorter failure.
const ShortEnough = 40

// mostFailures is how many failures are shrunk to find a short one.
const mostFailures = 12

// Search makes runs for as long as goesOn says, which is told whether the search only looks for a shorter failure.
// It returns a short failure, or nil if it finds none.
func (h *Hunt) Search(goesOn func(hasFailure bool) bool) (shortest *Failure) {
	calm, failure := h.run(Script{Seed: h.Plan.Seed}.director(h), withTrace)
	if failure != nil {
		failure.Script, failure.IsRepeatable = Script{Seed: h.Plan.Seed}, true
		return failure
	}
	h.habits = habitsOf(calm, h.Plan)
	random := rand.New(rand.NewPCG(uint64(h.Plan.Seed), 0))
	var known archive
	for failures := 0; failures < mostFailures && goesOn(failures > 0); {
		n := &nemesis{Hunt: h, plot: known.propose(random)}
		_, failure := h.run(n.direct, withoutTrace)
		h.Stats.Walks++
		if failure == nil {
			known.add(n)
			continue
		}
		failures++
		failure = h.shrink(n, failure)
		if shortest == nil || failure.isBetterThan(shortest) {
			shortest = failure
		}
		if shortest.IsRepeatable && shortest.events <= ShortEnough {
			break
		}
	}
	return shortest
}

func (f *Failure) isBetterThan(other *Failure) bool {
	return f.IsRepeatable && (!other.IsRepeatable || f.events < other.events)
}

// Follow makes the run of a script. The failure is nil if there is none.
func (h *Hunt) Follow(s Script) (*sim.Result, *Failure) {
	run, failure := h.run(s.director(h), withTrace)
	if failure != nil {
		failure.Script, failure.IsRepeatable = s, true
	}
	return run, failure
}

const (
	withoutTrace = 0
	withTrace    = 200_000
)

// run makes one run, and judges it.
func (h *Hunt) run(direct func(backstage.Cast) backstage.Director, trace int) (*sim.Result, *Failure) {
	run, err := backstage.Direct(h.Scenario.Trace(trace), direct).(sim.Scenario).Try(h.Protocol)
	if own, ok := errors.AsType[*sim.Error](err); ok {
		if own.Run == nil {
			panic(own)
		}
		run = own.Run
	} else {
		err = h.Judge(run)
	}
	h.Stats.Steps += backstage.Work(run) + costOfARun
	if err == nil {
		return run, nil
	}
	placed, ok := errors.AsType[*sim.Error](err)
	if !ok || placed.Run != run {
		placed = &sim.Error{Node: sim.NoNode, Time: run.End(), Cause: err, Run: run}
	}
	return run, &Failure{Err: placed, cause: causeOf(err)}
}

// costOfARun is the work of setting a run up and of judging it, in steps.
const costOfARun = 20

var numbers = regexp.MustCompile(`\d+`)

// causeOf names the kind of an error, alike for all nodes and times.
func causeOf(err error) string {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return numbers.ReplaceAllString(err.Error(), "")
}

// mix hashes some numbers. Random choices are made with it, so that none depends on how many came before.
func mix(numbers ...int) uint64 {
	var h uint64
	for _, n := range numbers {
		h = (h ^ uint64(n)) * 0x9e3779b97f4a7c15
		h = (h ^ h>>32) * 0xbf58476d1ce4e5b9
		h = h ^ h>>29 + 0x94d049bb133111eb
	}
	return h
}

func hashText(text string) (h int) {
	for i := range len(text) {
		h = h*31 + int(text[i])
	}
	return h
}
