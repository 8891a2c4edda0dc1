// Package check searches every schedule of a protocol for one that breaks a property.
//
//	report := check.Explore(sim.Complete(3), protocol, check.AtMostOne("held"), check.Crashes(1))
//	report.Verdict // holds, violated or unknown
//
// It takes the scenarios and the nodes that package sim runs. A step is one call of a handler, or one fault.
// Unless [Timed] is given, messages and timers may take any time.
//
// A state of the system is a vector of small numbers: one for what is global, one for each node and one for each link
// (model.go). What a handler does with a node's state and an event is worked out once (handler.go), on copies that
// package capture makes, and looked up from then on (moves.go). So the search, which is package search, seldom calls
// the protocol's code, and its speed hardly depends on that. Properties are in property.go and custom.go,
// and reductions in reduce.go and symmetry.go. The rest turns a path into a run, a text and a figure.
//
// [Hunt] is for systems that are too large for that. It runs the simulator with faults of its own choice.
package check

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/stdlib/internal/search"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// Findings are what every search reports, whatever it explores: Verdict, Problem, Reason and Schedule, and the
// search's size in Schedules, States, Steps, Depth, Bytes and Elapsed. A [Report] embeds them, and so does the Result
// of package threads.
type Findings = search.Findings

// A Problem is a kind of violation. It prints in words, such as "deadlock".
type Problem = search.Problem

// The problems that a protocol can have.
const (
	NoProblem      = search.NoProblem
	Deadlock       = search.Deadlock       // [NoDeadlock] is violated
	Panic          = search.Panic          // a handler panics, or does what would fail a run
	BrokenProperty = search.BrokenProperty // any other property is violated
)

// A Verdict prints as holds, violated or unknown.
type Verdict = search.Verdict

// The three verdicts.
const (
	Unknown  = search.Unknown  // no violation was found, but one may exist; the report's Reason says why
	Holds    = search.Holds    // on every schedule
	Violated = search.Violated // on the report's schedule
)

// Explore tries every schedule of the protocol in the scenario, shortest first, on all cores.
// Besides the properties that are given, it checks that no handler panics.
//
// The protocol's and the properties' code is called by one goroutine at a time, many times over, and in no set order.
// If it writes a shared variable, or uses the real clock or math/rand, the verdict is [Unknown].
// Explore panics if an option is invalid, or the scenario asks for something that it cannot explore.
func Explore(s sim.Scenario, p sim.Protocol, options ...Option) *Report {
	m := newModel(s, p, options)
	m.watch = hosting.Current().Watch(m.populate()...)
	if m.watch != nil {
		defer m.watch.Close()
	}
	return m.report(m.explore())
}

// graph returns the model as the search takes it.
func (m *model) graph(initial []uint32) search.Model {
	return search.Model{
		Initial:     initial,
		Memory:      m.memory,
		Action:      m.newWorker().action,
		Withdrawn:   m.newWorker().withdrawn,
		NewExpander: func() search.Expander { return m.newWorker().expand },
	}
}

// explore does the search that the options ask for. The paths of its result are whole schedules.
func (m *model) explore() search.Result {
	if m.search.Replays {
		replay := func() search.Result { return m.follow("Replay", strings.Fields(m.search.Schedule)) }
		return m.search.Run(search.Model{}, 0, replay)
	}
	began := time.Now()
	if m.symmetric != nil {
		m.symmetry, m.search.Cores = m.newSymmetry(), 1
	}
	prefix := search.Result{}
	if m.from != nil {
		symmetry := m.symmetry
		m.walk(len(m.from), func(i int, x move, _ []uint32) bool { return m.word(x) == m.from[i] }) // learns images
		m.symmetry = nil
		m.isInPrefix = true
		prefix = m.follow("From", m.from)
		m.isInPrefix = false
		if prefix.Verdict == Violated {
			return prefix
		}
		m.symmetry = symmetry
	}
	states := prefix.Path.States(m.initial)
	m.before = states[:len(prefix.Path)]
	m.isBounded = slices.ContainsFunc(m.properties, func(p *property) bool { return p.when == within })
	run := func() search.Result { return m.search.Run(m.graph(states[len(prefix.Path)]), m.stage.Seed, nil) }
	var found search.Result
	if m.partialOrder {
		found = m.searchReduced(run)
	} else {
		found = run()
	}
	if m.symmetry != nil && m.symmetry.broken != "" {
		found = search.Result{Reason: m.symmetry.broken, Stats: found.Stats}
	}
	if m.from != nil && found.Verdict == Holds {
		found.Verdict, found.Bounded = Unknown, true
	}
	if found.Path != nil {
		found.Path = m.wholePath(prefix.Path, found.Path)
	}
	for i, g := range found.Goals {
		found.Goals[i].Path = m.wholePath(prefix.Path, g.Path)
	}
	m.isBounded, m.symmetry, m.addressees, m.before = false, nil, nil, nil
	found.Elapsed = time.Since(began)
	return found
}

// wholePath returns the schedule that a path of the search stands for, after the steps that [From] has given.
func (m *model) wholePath(prefix, path search.Path) search.Path {
	steps := slices.Concat(prefix, path)
	whole, _ := m.walk(len(steps), func(i int, x move, next []uint32) bool {
		if m.symmetry == nil || i < len(prefix) {
			return uint64(x) == steps[i].Label
		}
		if f := m.globals.items[steps[i].State[0]].failure; f.text != "" { // Its text names other nodes.
			other := m.globals.items[next[0]].failure
			return other.text != "" && other.property == f.property
		}
		return slices.Equal(m.symmetry.representative(next), steps[i].State)
	})
	return whole
}

func fail(format string, args ...any) { panic(fmt.Errorf("check: "+format, args...)) }
