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
// the protocol's code, and its speed hardly depends on that. Properties are in property.go, and the rest turns a
// path into a run, a text and a figure.
package check

import (
	"fmt"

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
	graph := search.Model{
		Initial:     m.initial,
		Memory:      m.memory,
		NewExpander: func() search.Expander { return m.newWorker().expand },
	}
	return m.report(m.search.Run(graph, m.stage.Seed, func() search.Result { return m.follow(graph) }))
}

func fail(format string, args ...any) { panic(fmt.Errorf("check: "+format, args...)) }
