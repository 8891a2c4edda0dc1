package search

import (
	"fmt"
	"time"
)

// Findings are the part of a report that every checker has. A checker's own report embeds them.
type Findings struct {
	Verdict Verdict
	// Problem is the kind of violation. It is NoProblem unless the verdict is Violated.
	Problem Problem
	// Reason says what is violated and how, or why the verdict is unknown.
	Reason string
	// Schedule leads to the violation, or to what made the verdict unknown. Replay takes it.
	Schedule string

	// Schedules counts the schedules that were run one by one, at random or in a replay.
	// It is 0 after a full search, which visits states instead.
	Schedules int
	// States counts the distinct states, and Steps the steps that were tried. In a random search, repeats count too.
	States, Steps int
	Depth         int // the most steps that the search went from the start
	Bytes         int // about how much memory the search held
	Elapsed       time.Duration
}

// Findings returns what the search itself knows. The checker adds the Problem and the Schedule.
func (r Result) Findings() Findings {
	f := Findings{
		Verdict: r.Verdict, Reason: r.Reason,
		Schedules: r.Walks, States: r.States, Steps: r.Steps, Depth: r.Depth, Bytes: r.Bytes, Elapsed: r.Elapsed,
	}
	if r.followed {
		f.Schedules = 1
	}
	return f
}

// NotObserved is what a report says when there is no host to watch the user's code.
const NotObserved = "The code was compiled by Go and could not be observed, " +
	"so only repeated calls suggest that it is deterministic and shares nothing."

// A Verdict is the answer of a search.
type Verdict int

// The three verdicts.
const (
	Unknown  Verdict = iota // no violation was found, but not every state was seen
	Holds                   // every state was seen, and none is a violation
	Violated                // a violation was found
)

// String returns "unknown", "holds" or "violated".
func (v Verdict) String() string {
	switch v {
	case Holds:
		return "holds"
	case Violated:
		return "violated"
	}
	return "unknown"
}

// A Problem is a way in which a program or a protocol goes wrong.
type Problem int

// The problems that the checkers find. Packages check and threads say what each means to them.
const (
	NoProblem Problem = iota
	DataRace
	Deadlock
	LostWakeup
	FailedAssertion
	Panic
	Misuse
	BrokenProperty
	GoroutineLeak
	EndlessLoop
)

var problemNames = [...]string{
	NoProblem:       "no problem",
	DataRace:        "data race",
	Deadlock:        "deadlock",
	LostWakeup:      "lost wake-up",
	FailedAssertion: "failed assertion",
	Panic:           "panic",
	Misuse:          "misuse",
	BrokenProperty:  "broken property",
	GoroutineLeak:   "goroutine leak",
	EndlessLoop:     "endless loop",
}

func (p Problem) String() string {
	if p < 0 || int(p) >= len(problemNames) {
		return fmt.Sprintf("Problem(%d)", int(p))
	}
	return problemNames[p]
}
