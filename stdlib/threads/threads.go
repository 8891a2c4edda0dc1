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
// This is exact if threads are deterministic and share only what the [Program] made. To test that, schedules are also
// run with all threads together, and must agree (audit.go).
package threads

import (
	"fmt"
	"math"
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
	return newModel(program, options).decide(search.Exhaust)
}

// Sample tries so many random schedules, and shrinks the first that goes wrong. The verdict is never [Holds].
func Sample(program func(*Program), schedules, seed int, options ...Option) *Result {
	atLeast(1, schedules, "the number of schedules")
	return newModel(program, options).decide(func(m search.Model, o search.Options) search.Result {
		return search.Sample(m, o, seed, schedules)
	})
}

// Replay follows the Schedule of an earlier result or outcome. The verdict is never [Holds].
// It panics with an error if the program cannot take those steps.
func Replay(program func(*Program), schedule string, options ...Option) *Result {
	moves, rules := parseSchedule(schedule)
	m := newModel(program, append(rules, options...))
	m.followsOne = true
	return m.decide(func(graph search.Model, _ search.Options) search.Result {
		r, err := search.Follow(graph, m.choices(moves))
		if err != nil {
			fail("%w", err)
		}
		return r
	})
}

// An Option changes the rules of a search or its limits. Reaching a limit gives the verdict [Unknown].
type Option func(*settings)

type settings struct {
	allowRaces     bool
	spurious       int
	steps, repeats int
	limits         search.Options
}

// AllowRaces lets the search go on past data races, to see what harm they do.
func AllowRaces() Option { return func(s *settings) { s.allowRaces = true } }

// Spurious lets [Cond.Wait] return with no signal, up to n times in a run, as it may in pthreads and C++.
func Spurious(n int) Option {
	atLeast(0, n, "Spurious")
	return func(s *settings) { s.spurious = n }
}

// MaxSteps limits the operations of one thread. The default is 500.
func MaxSteps(n int) Option {
	atLeast(1, n, "MaxSteps")
	return func(s *settings) { s.steps = n }
}

// MaxRepeats limits how often in a row a thread may go round a short loop and see the same values. The default is 20.
func MaxRepeats(n int) Option {
	atLeast(2, n, "MaxRepeats")
	return func(s *settings) { s.repeats = min(n, maxCount) }
}

// MaxStates stops the search soon after it has stored n states.
func MaxStates(n int) Option {
	atLeast(1, n, "MaxStates")
	return func(s *settings) { s.limits.States = n }
}

// MaxDepth limits the length of a schedule.
func MaxDepth(n int) Option {
	atLeast(1, n, "MaxDepth")
	return func(s *settings) { s.limits.Depth = n }
}

// MaxTime limits the time of the search.
func MaxTime(d time.Duration) Option {
	if d <= 0 {
		fail("MaxTime is %v; it must be positive", d)
	}
	return func(s *settings) { s.limits.Time = d }
}

// MaxMemory limits the memory of the search. The default is 2,048.
func MaxMemory(megabytes int) Option {
	atLeast(1, megabytes, "MaxMemory")
	return func(s *settings) { s.limits.Memory = min(megabytes, math.MaxInt>>20) << 20 }
}

// Cores sets how many cores search. The default is all; the result is the same.
func Cores(n int) Option {
	atLeast(1, n, "Cores")
	return func(s *settings) { s.limits.Cores = n }
}

func fail(format string, args ...any) { panic(fmt.Errorf("threads: "+format, args...)) }

func atLeast(least, n int, what string) {
	if n < least {
		fail("%s is %d; it must be at least %d", what, n, least)
	}
}
