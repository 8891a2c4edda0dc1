// Package goroutines searches the schedules of ordinary Go: goroutines, channels, select, sync, context and time.
//
//	report := goroutines.Explore(func() {
//		count := 0
//		var wg sync.WaitGroup
//		wg.Go(func() { count++ })
//		wg.Go(func() { count++ })
//		wg.Wait()
//	})
//	report.Problem // data race
//
// In a cell, Explore and Trace need no package name. They work on the code of cells and scripts, which gophernb can
// observe. In a program that Go itself has compiled, the verdict is unknown.
package goroutines

import (
	"errors"
	"time"

	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/internal/story"
	"github.com/gophernb/gophernb/stdlib/internal/search"
)

// An Option is one of this package's, or one of check.MaxStates, MaxDepth, MaxTime, Random and Replay.
type Option = search.Option

// AllowLeaks lets goroutines stay blocked after the function has returned, as they may when a program ends.
func AllowLeaks() Option {
	return search.Rule("goroutines.AllowLeaks", func(r *story.Request) { r.AllowLeaks = true })
}

// AllowRaces reports no data race, and lets goroutines switch at the accesses that race. That shows what a race does,
// such as a lost update. Accesses happen in the order of the source, which a real machine does not promise.
func AllowRaces() Option {
	return search.Rule("goroutines.AllowRaces", func(r *story.Request) { r.AllowRaces = true })
}

// TimeWhenIdle lets time pass only when all goroutines wait. Without it a timer may fire at any moment,
// because any goroutine can be slow.
func TimeWhenIdle() Option {
	return search.Rule("goroutines.TimeWhenIdle", func(r *story.Request) { r.TimeWhenIdle = true })
}

// Explore runs f on every schedule, and looks for a data race, a deadlock, a goroutine that stays blocked after f has
// returned, a panic, a failed Expect, or a loop that can never end.
// Each run starts from the session's variables and leaves them as they were. What f prints is not shown.
func Explore(f func(), options ...Option) *Report { return explore(f, requestFor(options)) }

// Trace runs f once, and returns a report that shows the run whether or not it fails.
// With check.Replay it runs that schedule.
func Trace(f func(), options ...Option) *Report {
	request := requestFor(options)
	if request.Random > 0 {
		panic(errors.New("goroutines: Trace makes one run, so check.Random does not apply"))
	}
	if !request.Replays {
		request.Replays, request.Schedule = true, "idle"
	}
	r := explore(f, request)
	r.isTrace = true
	return r
}

func requestFor(options []Option) story.Request {
	var request story.Request
	settings := search.Configure(&request, options)
	request.MaxSteps, request.MaxDepth, request.MaxTime = settings.States, settings.Depth, settings.Time
	request.Random, request.Replays, request.Schedule = settings.Walks, settings.Replays, settings.Schedule
	return request
}

func explore(f func(), request story.Request) *Report {
	if f == nil {
		panic(errors.New("goroutines: the function to explore is nil"))
	}
	began := time.Now()
	progress, done := search.ShowProgress()
	defer done()
	request.Progress = func(schedules, steps int) {
		progress(search.Stats{Walks: schedules, Steps: steps, Elapsed: time.Since(began)})
	}
	found, err := hosting.Current().Explore(f, request)
	if err != nil {
		panic(err)
	}
	r := newReport(request, found)
	r.Elapsed = time.Since(began)
	return r
}
