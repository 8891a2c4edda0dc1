// Package explore searches the schedules of observed code.
//
// It runs the function again for each schedule. It begins a systematic search (reduction.go), and if that is not over
// soon, it tries random schedules for shallow bugs (random.go) before it goes on. It does all that first with time
// passing only when every goroutine waits, because such a counterexample is easier to follow, and then with timers
// that may fire at any moment. A schedule that fails is shrunk (shrink.go), and run once more to tell its story.
//
// Budgets count steps and the search has one thread, so its result is the same on every machine.
package explore

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gophernb/gophernb/dsl/control"
	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/internal/story"
)

const (
	defaultSteps = 5_000_000
	defaultDepth = 10_000
	// If runs are longer than defaultDepth, so many are made that may be as long as longDepth.
	longRuns, longDepth = 8, 1_000_000
	// workPerStep is how many turns of loops and words of memory count as a step.
	workPerStep = 8
	// The first systematic search and each random one stop after this many runs, or this share of the budget.
	quickRuns, quickShare = 400, 16
	// mostDoubtfulRuns is how many runs may be cut short before a search stops. Its verdict is unknown already.
	mostDoubtfulRuns = 30
)

// A search is one call of [Search].
type search struct {
	story.Request
	runtime *control.Runtime
	main    func()
	grading *control.Grading // if main is a lab's test
	// longDepth is MaxDepth for the runs of a ranked chooser.
	longDepth int

	began, reported time.Time
	found           story.Findings
	racy            map[*control.Site]bool
	usedTimers      bool
	toldTime        bool
	recorder        recorder
	outcomes        map[story.Outcome]bool // without their schedules

	failure      *run // the first that has a violation
	doubt        *run // the first that was cut short
	doubtfulRuns int
	sampled      string
	gaveUp       string
}

// A run is a schedule with how it went.
type run struct {
	schedule
	problem control.Problem
	race    [2]int
	raced   []*control.Site
	events  []control.ID // the goroutine of each
}

// Search runs main, which is observed code, on the schedules that the request asks for.
func Search(runtime *control.Runtime, main func(), request story.Request) (story.Findings, error) {
	request.MaxSteps = cmp.Or(request.MaxSteps, defaultSteps)
	s := &search{Request: request, runtime: runtime, main: main, racy: map[*control.Site]bool{}}
	s.MaxDepth, s.longDepth = cmp.Or(request.MaxDepth, defaultDepth), cmp.Or(request.MaxDepth, longDepth)
	s.began = time.Now()
	s.reported = s.began
	switch {
	case s.Replays:
		given, err := parseSchedule(s.Schedule, s.MaxDepth)
		if err != nil {
			return s.found, err
		}
		s.replay(given)
		return s.found, nil
	case s.Random > 0:
		s.sampleAll()
	default:
		s.exhaust()
	}
	s.tryLongRuns()
	s.conclude()
	s.concludeOutcomes()
	return s.found, nil
}

func (s *search) sampleAll() {
	s.MaxSteps = max(s.MaxSteps, s.Random*s.MaxDepth)
	s.sample(control.WhenIdle, (s.Random+1)/2, s.MaxSteps)
	mode := control.WhenIdle
	if s.needsEarlyTimers() {
		mode = control.AnyMoment
	}
	s.sample(mode, s.Random/2, s.MaxSteps)
	s.gaveUp = cmp.Or(s.gaveUp, "only "+phrase.Count(s.Random, "random schedule")+" were asked for")
}

// tryLongRuns follows a few runs to their ends, if the search has had to cut its runs short.
func (s *search) tryLongRuns() {
	if s.doubt == nil || s.doubt.problem != control.TooLong || s.found.Depth < s.MaxDepth {
		return
	}
	s.doubtfulRuns = 0
	for seed := 1; seed <= longRuns && s.longDepth > s.MaxDepth && s.doubtfulRuns == 0 && s.mayGoOn(); seed++ {
		s.try(newRanked(seed), control.WhenIdle)
	}
}

func (s *search) needsEarlyTimers() bool { return s.usedTimers && !s.TimeWhenIdle }

func (s *search) exhaust() {
	systematic := &reduction{runtime: s.runtime}
	if !s.reduceQuickly(systematic, control.WhenIdle) {
		s.sample(control.WhenIdle, quickRuns, s.MaxSteps/quickShare)
		if !s.needsEarlyTimers() {
			s.reduceFully(systematic, control.WhenIdle)
		}
	}
	if s.needsEarlyTimers() {
		s.doubtfulRuns, s.sampled = 0, ""
		systematic = &reduction{runtime: s.runtime}
		if !s.reduceQuickly(systematic, control.Sleepless) {
			s.sample(control.AnyMoment, 2*quickRuns, s.MaxSteps/quickShare)
			s.reduceFully(systematic, control.Sleepless)
		}
	}
	s.found.IsComplete = systematic.isDone && s.failure == nil && s.doubt == nil && s.sampled == ""
}

// reduceQuickly begins a systematic search, and reports whether it is done. It stops early at a run that is cut short,
// because the runs that follow such a run in depth-first order are long and much alike.
func (s *search) reduceQuickly(r *reduction, mode control.TimeMode) bool {
	lastRun, lastStep := s.found.Schedules+quickRuns, s.found.Steps+s.MaxSteps/quickShare
	for !r.isDone && s.found.Schedules < lastRun && s.found.Steps < lastStep && s.doubtfulRuns == 0 && s.mayGoOn() {
		s.reduce(r, mode)
	}
	return r.isDone
}

func (s *search) reduceFully(r *reduction, mode control.TimeMode) {
	for !r.isDone && s.mayGoOn() {
		s.reduce(r, mode)
	}
}

// reduce makes the next run of a systematic search. Sleepless stands for AnyMoment if the program can tell the time.
func (s *search) reduce(r *reduction, mode control.TimeMode) {
	if mode == control.Sleepless && s.toldTime {
		mode = control.AnyMoment
	}
	assumed := s.assumptions()
	if assumed != r.assumed {
		r.restart(assumed)
	}
	result := s.try(r, mode)
	s.sampled = cmp.Or(s.sampled, result.Sampled)
	switch {
	case r.hasDiverged:
		s.gaveUp = "the program did not do the same when it was run again on the same schedule"
	case s.assumptions() == assumed:
		r.advance(result.Problem == control.Panic || result.Problem == control.Failed)
	}
}

// assumptions counts what the runs have taught the search. When it grows, a systematic search begins again.
func (s *search) assumptions() int {
	n := s.runtime.Facts() + len(s.racy)
	if s.toldTime {
		n++
	}
	return n
}

func (s *search) sample(mode control.TimeMode, runs, steps int) {
	var r random
	for end := s.found.Steps + steps; runs > 0 && s.found.Steps < end && s.mayGoOn(); runs-- {
		r.begin(s.Seed, s.found.Schedules, s.found.Depth)
		s.try(&r, mode)
	}
}

// mayGoOn reports whether there is a reason and a budget for another run.
func (s *search) mayGoOn() bool {
	if s.found.Schedules%64 == 0 || s.found.Depth > 100 {
		rt.Poll()
		now := time.Now()
		if s.MaxTime > 0 && now.Sub(s.began) > s.MaxTime {
			s.gaveUp = fmt.Sprint("the search reached its limit of ", s.MaxTime)
			s.found.RanOut = true
		}
		if s.Progress != nil && now.Sub(s.reported) > time.Second/2 {
			s.reported = now
			s.Progress(s.found.Schedules, s.found.Steps)
		}
	}
	if s.found.Steps >= s.MaxSteps {
		s.gaveUp = "the search reached its limit of " + phrase.Count(s.MaxSteps, "step")
		s.found.RanOut = true
	}
	return s.failure == nil && s.gaveUp == "" && s.doubtfulRuns < mostDoubtfulRuns
}

// try makes one run of the search, and notes what it shows.
func (s *search) try(chooser control.Chooser, mode control.TimeMode) *control.Result {
	settings := s.settings(mode)
	_, settings.IsSystematic = chooser.(*reduction)
	settings.KeepsOutput = s.ListsOutcomes
	if s.AllowRaces {
		settings.IsRacy = func(site *control.Site, number int) bool {
			if s.racy[site] {
				s.recorder.racy = append(s.recorder.racy, number)
			}
			return s.racy[site]
		}
	}
	if s.Finished != nil {
		settings.Finish = func() { s.Finished(s.recorder.String) }
	}
	result := s.run(chooser, settings)
	s.found.Schedules++
	s.found.Steps += s.cost(result)
	s.found.Depth = max(s.found.Depth, len(s.runtime.Events()))
	s.usedTimers = s.usedTimers || result.UsedTimers
	s.toldTime = s.toldTime || result.ToldTime
	for _, site := range result.Racy {
		s.racy[site] = true
	}
	switch {
	case s.ListsOutcomes && (result.Problem == control.None || result.Problem.IsViolation()):
		s.noteOutcome(result)
	case result.Problem.IsViolation():
		s.failure = s.lastRun(result)
	case result.Problem != control.None && (mode != control.Sleepless || !result.ToldTime):
		s.doubtfulRuns++
		if s.doubt == nil {
			s.doubt = s.lastRun(result)
		}
	}
	return result
}

func (s *search) settings(mode control.TimeMode) control.Settings {
	settings := control.Settings{Time: mode, AllowLeaks: s.AllowLeaks, MaxEvents: s.MaxDepth, MaxWork: s.maxWork()}
	if s.grading != nil { // The interpreter counts a test's steps.
		settings.Graded, settings.MaxWork = s.grading, math.MaxInt
	}
	return settings
}

// maxWork lets one run compute for up to half of the default budget.
func (s *search) maxWork() int { return min(s.MaxSteps, defaultSteps) / 2 * workPerStep }

func (s *search) run(chooser control.Chooser, settings control.Settings) *control.Result {
	s.recorder.begin(chooser, settings)
	if s.recorder.ranks > 0 {
		settings.MaxEvents = s.longDepth
	}
	return s.runtime.Run(s.main, &s.recorder, settings)
}

func (s *search) cost(result *control.Result) int {
	return 1 + len(s.runtime.Events()) + result.Work/workPerStep
}

func (s *search) lastRun(result *control.Result) *run {
	r := &run{schedule: s.recorder.clone(), problem: result.Problem, race: result.Race, raced: result.Racy}
	for _, event := range s.runtime.Events() {
		r.events = append(r.events, event.Goroutine)
	}
	return r
}

// follow runs a schedule. If that does not fit, it keeps as close to it as it can.
func (s *search) follow(given schedule, story *run) (*control.Result, *follower) {
	settings := s.settings(given.mode)
	settings.KeepsOutput = given.keepsOutput
	if given.allowsRaces {
		settings.IsRacy = func(_ *control.Site, number int) bool {
			isRacy := slices.Contains(given.racy, number)
			if isRacy {
				s.recorder.racy = append(s.recorder.racy, number)
			}
			return isRacy
		}
	}
	if story != nil {
		settings.Narrate, settings.Race = true, story.race
		settings.Events, settings.Raced = story.events, story.raced
	}
	f := &follower{schedule: given}
	if given.ranks > 0 {
		return s.run(newRanked(given.ranks), settings), f
	}
	return s.run(f, settings), f
}

func (s *search) replay(given schedule) {
	given.allowsRaces = given.allowsRaces || s.AllowRaces
	result, f := s.follow(given, nil)
	s.found.Schedules, s.found.Steps, s.found.Depth = 1, s.cost(result), len(s.runtime.Events())
	s.tell(s.lastRun(result))
	if result.Problem != control.None {
		return
	}
	s.found.Reason = story.OnlyOneRun
	if f.hasStrayed || len(f.picks) > 0 {
		s.found.Reason = "the schedule does not fit this program, and nothing went wrong in the most similar one"
	}
}

func (s *search) conclude() {
	s.found.UsedTimers = s.usedTimers
	s.found.WasCutShort = s.doubt != nil && s.doubt.problem == control.TooLong
	switch {
	case s.failure != nil:
		s.tell(s.shrink(s.failure))
	case s.found.IsComplete:
	case s.doubt != nil:
		s.tell(s.doubt)
	case s.gaveUp != "":
		s.found.Reason = s.gaveUp
	default:
		s.found.Reason = "the program " + s.sampled
	}
}

// tell runs a schedule once more, to find its story.
func (s *search) tell(r *run) {
	result, _ := s.follow(r.schedule, r)
	s.found.Schedule, s.found.Reason, s.found.Story = r.String(), result.Reason, &result.Story.Story
	s.found.NeedsSlowGoroutine = r.mode != control.WhenIdle
	if result.Problem != r.problem {
		s.found.Reason = "the program did not do the same when it was run again on the same schedule"
	} else if r.problem.IsViolation() {
		s.found.Problem = toldAs(r.problem)
	}
}
