// Package threads tries every interleaving of a small shared-memory program.
//
//	threads.Explore(func(p *threads.Program) {
//		counter := p.Var("counter", 0)
//		p.Go("A", func() { counter.Store(counter.Load() + 1) })
//		p.Go("B", func() { counter.Store(counter.Load() + 1) })
//	})
//
// [Explore] finds a shortest schedule to a data race, a deadlock, a lost wake-up, a failed assertion or a panic.
// [Outcomes] lists all the ways in which a program can end, [Sample] tries random schedules, and [Replay] repeats one.
// Memory is sequentially consistent.
//
// A Go function cannot be copied in mid-run, so a thread's state is its history: the results that its operations
// have returned. To learn what a thread does after a new history, the program function is called afresh and that thread
// runs alone, fed with the history (history.go). The answer is kept, and the search runs on small integers (steps.go).
// Only [Cond.WaitUntil] leads back to an earlier history.
//
// This is exact if threads are deterministic and share only what the [Program] made. In a cell, the host watches
// for anything else (watch.go), such as a plain variable or a sync.Mutex. If there is any, the host searches the
// program as it does ordinary Go, with all threads together (live.go). In a program that Go has compiled there is no
// such host, so some schedules are run with all threads together, and must agree (audit.go).
package threads

import (
	"fmt"
	"time"

	"github.com/gophernb/gophernb/stdlib/internal/search"
)

// A Verdict prints as "holds", "violated" or "unknown".
type Verdict = search.Verdict

// The three verdicts.
const (
	Unknown  = search.Unknown  // a limit was reached, or the program cannot be checked
	Holds    = search.Holds    // no schedule goes wrong
	Violated = search.Violated // the result has one that does
)

// Explore searches all schedules of a program, shortest first. It calls program many times, one call at a time,
// so everything that the threads change must be made inside it.
func Explore(program func(*Program), options ...Option) *Result {
	return newModel(program, options).decide(defaultSeed)
}

// defaultSeed chooses the schedules of check.Random. It is the same as a scenario's default seed.
const defaultSeed = 1

// Sample tries so many random schedules, and shrinks the first that goes wrong. The verdict is never [Holds].
func Sample(program func(*Program), schedules, seed int, options ...Option) *Result {
	if schedules < 1 {
		fail("the number of schedules is %d; it must be at least 1", schedules)
	}
	return newModel(program, append([]Option{search.Random(schedules)}, options...)).decide(seed)
}

// Replay follows the Schedule of an earlier result or outcome. The verdict is never [Holds].
// It panics with an error if the program cannot take those steps.
func Replay(program func(*Program), schedule string, options ...Option) *Result {
	return Explore(program, append([]Option{search.Replay(schedule)}, options...)...)
}

// An Option changes the rules of a search or its limits. Reaching a limit gives the verdict [Unknown].
// It is the same type as check.Option, so check's limits, check.Random and check.Replay apply here too.
type Option = search.Option

// rules are the settings that only a search of threads has.
type rules struct {
	allowRaces     bool
	spurious       int
	steps, repeats int
}

var defaultRules = rules{steps: 500, repeats: 20}

// AllowRaces lets the search go on past data races, to see what harm they do.
func AllowRaces() Option {
	return search.Rule("threads.AllowRaces", func(r *rules) { r.allowRaces = true })
}

// Spurious lets [Cond.Wait] return with no signal, up to n times in a run, as it may in pthreads and C++.
func Spurious(n int) Option {
	search.AtLeast(0, "Spurious", n)
	return search.Rule("threads.Spurious", func(r *rules) { r.spurious = n })
}

// MaxSteps limits the operations of one thread. The default is 500.
func MaxSteps(n int) Option {
	search.AtLeast(1, "MaxSteps", n)
	return search.Rule("threads.MaxSteps", func(r *rules) { r.steps = n })
}

// MaxRepeats limits how often in a row a thread may go round a short loop and see the same values. The default is 20.
func MaxRepeats(n int) Option {
	search.AtLeast(2, "MaxRepeats", n)
	return search.Rule("threads.MaxRepeats", func(r *rules) { r.repeats = min(n, maxCount) })
}

// MaxStates is check.MaxStates.
func MaxStates(n int) Option { return search.MaxStates(n) }

// MaxDepth is check.MaxDepth.
func MaxDepth(steps int) Option { return search.MaxDepth(steps) }

// MaxTime is check.MaxTime.
func MaxTime(d time.Duration) Option { return search.MaxTime(d) }

// MaxMemory is check.MaxMemory.
func MaxMemory(megabytes int) Option { return search.MaxMemory(megabytes) }

// Cores is check.Cores.
func Cores(n int) Option { return search.Cores(n) }

func fail(format string, args ...any) { panic(fmt.Errorf("threads: "+format, args...)) }
