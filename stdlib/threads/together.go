package threads

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/internal/story"
	"github.com/gophernb/gophernb/stdlib/internal/search"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// Threads that share more than the [Program] has made cannot run alone. The host then searches their schedules as it
// does those of ordinary Go (live.go), and this file turns what it finds into a result.

// isLiveSchedule reports whether a schedule is one of the host's, which names a kind of time, such as "idle g2 g3".
func isLiveSchedule(text string) bool {
	isKindOfTime := func(word string) bool { return word == "idle" || word == "early" || word == "sleepless" }
	return slices.ContainsFunc(strings.Fields(text), isKindOfTime)
}

// parseLiveSchedule takes the rule that the host does not know off the front of a schedule.
func parseLiveSchedule(text string) (rest string, rules []Option) {
	first, rest, _ := strings.Cut(strings.TrimSpace(text), " ")
	if n, err := strconv.Atoi(strings.TrimPrefix(first, "spurious=")); err == nil {
		return rest, []Option{Spurious(n)}
	}
	return text, nil
}

// liveSchedule puts the rule that the host does not know in front of one of its schedules.
func (m *model) liveSchedule(text string) string {
	if m.spurious == 0 || text == "" {
		return text
	}
	return fmt.Sprintf("spurious=%d %s", m.spurious, text)
}

// searchLive has the host search the program. It returns the last run, which is the one that the findings tell.
// If finished is not nil, it is given each run that the host finds nothing wrong with.
func (m *model) searchLive(seed int, finished func(l *live, schedule string)) (found story.Findings, last *live) {
	s, began := m.settings, time.Now()
	progress, done := search.ShowProgress()
	defer done()
	request := story.Request{
		MaxSteps: s.States, MaxDepth: s.Depth, MaxTime: s.Time, Random: s.Walks, Seed: seed,
		Replays: s.Replays, Schedule: s.Schedule, AllowLeaks: true, AllowRaces: m.allowRaces, IsLibrary: true,
		Progress: func(schedules, steps int) {
			progress(search.Stats{Walks: schedules, Steps: steps, Elapsed: time.Since(began)})
		},
	}
	if finished != nil {
		request.Finished = func(schedule func() string) { finished(last, m.liveSchedule(schedule())) }
	}
	found, err := hosting.Current().Explore(func() {
		last = &live{rules: m.rules, listsEnds: m.listsEnds}
		last.run(m.program)
	}, request)
	if err != nil {
		fail("%w", err)
	}
	found.Schedule = m.liveSchedule(found.Schedule)
	return found, last
}

func (m *model) decideLive(seed int) *Result {
	began := time.Now()
	found, last := m.searchLive(seed, nil)
	r := &Result{Findings: search.Findings{
		Schedule: found.Schedule, Schedules: found.Schedules, Steps: found.Steps, Depth: found.Depth,
		Elapsed: time.Since(began),
	}}
	r.Problem, r.Reason = explainLive(found, last)
	switch {
	case r.Problem != NoProblem:
		r.Verdict = Violated
	case found.IsComplete:
		r.Verdict, r.Reason = Holds, nothingWrong
	}
	if !m.settings.Replays {
		r.effort = phrase.Count(found.Schedules, "schedule")
	}
	if found.Story != nil {
		r.tell(found.Story)
	}
	return r
}

// explainLive puts the host's findings in this package's terms.
func explainLive(found story.Findings, last *live) (Problem, string) {
	switch found.Problem {
	case story.NoProblem:
		return NoProblem, found.Reason
	case story.DataRace:
		return DataRace, "data race: " + found.Reason
	case story.Panic:
		return Panic, found.Reason
	case story.Failed:
		if last.failure == nil { // an Expect
			return FailedAssertion, found.Reason
		}
		return last.failure.Problem, last.failure.reason
	}
	_, stuck, _ := strings.Cut(found.Reason, ": ")
	isIdle := func(clause string) bool { return strings.Contains(clause, waitsForAll) }
	return Deadlock, "deadlock: " + strings.Join(slices.DeleteFunc(strings.Split(stuck, "; "), isIdle), "; ")
}

// tell fills in the steps, the figure and the cycle of a live run.
func (r *Result) tell(s *story.Story) {
	const mainLane = 1
	lanes := plot.Lanes{Title: r.headline(), Upright: true, TimeLabel: "step", Kinds: []string{syncKind}}
	table := plot.NewTable("step", "thread", "action")
	for _, step := range s.Steps {
		isRoutine := step.Lane == mainLane || step.Kind != story.Plain && step.Kind != story.Receives
		if step.Text == waitsForAll || isRoutine && !step.IsFault {
			continue
		}
		name := s.Lanes[step.Lane].Name
		if !slices.Contains(lanes.Names, name) {
			lanes.Names = append(lanes.Names, name)
		}
		r.Steps = append(r.Steps, Step{name, step.Text})
		row := float64(len(r.Steps))
		lane := slices.Index(lanes.Names, name)
		span := plot.Span{Lane: lane, From: row, To: row + 1, Kind: syncKind, Label: step.Text}
		if step.IsFault {
			span.Kind, span.Shape, span.Marked = pendingKind, plot.Hollow, true
		}
		lanes.Spans = append(lanes.Spans, span)
		table.Add(len(r.Steps), name, step.Text+step.Place.Suffix())
	}
	rows := len(r.Steps)
	lanes.Start, lanes.End = float64(1+max(0, rows-plot.MaxUprightRows)), float64(1+max(1, rows))
	r.lanes, r.steps = &lanes, table.String()
	if r.Problem == Deadlock {
		r.Cycle = liveCycle(s)
	}
}

// liveCycle returns a cycle of goroutines that wait for each other's locks at the end of a run, or nil.
func liveCycle(s *story.Story) Cycle {
	last := make([]story.Step, len(s.Lanes))
	for _, step := range s.Steps {
		last[step.Lane] = step
	}
	for lane := range last {
		var cycle Cycle
		for at := lane; len(cycle) < len(last); {
			lock, waits := strings.CutPrefix(strings.TrimSuffix(last[at].Text, " for reading"), "waits to lock ")
			holder := slices.IndexFunc(last, func(step story.Step) bool { return slices.Contains(step.Held, lock) })
			if !waits || holder < 0 {
				break
			}
			cycle = append(cycle, Wait{Thread: s.Lanes[at].Name, For: lock, Holder: s.Lanes[holder].Name})
			if holder == lane {
				return cycle
			}
			at = holder
		}
	}
	return nil
}

// liveOutcomes is [Outcomes] for threads that cannot run alone.
func (m *model) liveOutcomes() *Endings {
	e, seen := new(Endings), map[string]bool{}
	found, last := m.searchLive(defaultSeed, func(l *live, schedule string) {
		if len(seen) == 0 {
			m.objects = l.p.objects
		}
		o := l.ending()
		o.model, o.Schedule = m, schedule
		if !slices.Equal(m.objects, l.p.objects) {
			e.Reason = "the program function makes different variables or locks in different runs"
		} else if !seen[o.key()] {
			seen[o.key()], e.List = true, append(e.List, o)
		}
	})
	if !found.IsComplete {
		_, e.Reason = explainLive(found, last)
	}
	e.Complete, e.States, e.variables = e.Reason == "", found.Steps, m.variables()
	return e
}
