package story

import "time"

// A Request asks the host to search the schedules of a function.
type Request struct {
	// MaxSteps bounds the whole search, and MaxDepth one run. Zero means the default. MaxTime may be zero for no bound.
	MaxSteps, MaxDepth int
	MaxTime            time.Duration
	// Random, if it is not zero, is how many random schedules to try in place of all. They follow from Seed.
	Random, Seed int
	// Replays says that only Schedule is to be run. Its story is told whether or not it fails.
	Replays  bool
	Schedule string

	// IsLibrary says that the function is the library's own, and tells the host's scheduler what it does.
	IsLibrary bool

	AllowLeaks, AllowRaces bool
	// ListsOutcomes goes on after a problem, and takes the order of prints to matter.
	ListsOutcomes bool
	// TimeWhenIdle lets time pass only when all goroutines wait.
	TimeWhenIdle bool

	// Progress, if set, is called now and then during a long search.
	Progress func(schedules, steps int)
	// Finished, if set, is called at the end of each run that has no problem, before its writes are undone.
	Finished func(schedule func() string)
}

// A Problem is a fault that a search has found.
type Problem int

// The problems.
const (
	NoProblem Problem = iota
	DataRace
	Deadlock
	Leak
	Panic
	Failed // an Expect or a test
	EndlessLoop
)

// OnlyOneRun is the reason after a replay in which nothing went wrong.
const OnlyOneRun = "only one schedule was run"

// Findings are the answer to a [Request].
type Findings struct {
	Problem Problem
	// IsComplete says that every schedule was covered.
	IsComplete bool
	// Reason explains the problem, or why the search is not complete.
	Reason string
	// Schedule leads to the problem, or to what the search could not observe. Story tells that run.
	Schedule string
	Story    *Story
	// NeedsSlowGoroutine says that in that run time passes while some goroutine could go on.
	NeedsSlowGoroutine bool
	// RanOut says that the search reached its limit of steps or time, and WasCutShort that one run did.
	RanOut, WasCutShort bool
	UsedTimers          bool
	// Outcomes are in the order in which they were found, if the request lists them.
	Outcomes []Outcome

	Schedules, Steps, Depth int
}

// An Outcome is one way in which a function can end.
type Outcome struct {
	Output   string
	Problem  Problem
	Schedule string
}
