package threads

import (
	"cmp"
	"fmt"
	"html"
	"strings"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/internal/search"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// A Result is what a search found. A violation shows as its interleaving, and a deadlock also as its cycle.
type Result struct {
	Verdict Verdict
	Problem Problem
	// Reason says what holds, what is violated, or why the verdict is unknown.
	Reason string
	// Steps lead to the violation, and Schedule is their text for [Replay].
	Steps    []Step
	Schedule string
	// Cycle is the cycle of a deadlock that has one.
	Cycle Cycle
	// States counts the states that were visited.
	States int
	// Audited counts the schedules that were also run with all threads together, to look for hidden sharing.
	Audited int

	effort string
	lanes  *plot.Lanes
	steps  string // as text
}

type searcher func(search.Model, search.Options) search.Result

// search runs a search, and then the audit unless a schedule is the whole answer.
// It returns what stands in the way of trusting the result, if anything does.
func (m *model) search(run searcher) (found search.Result, audited int, problem flaw) {
	progress, done := search.ShowProgress()
	defer done()
	defer func() {
		if value := recover(); value != nil {
			var ok bool
			if problem, ok = value.(flaw); !ok {
				panic(value)
			}
		}
	}()
	m.limits.Progress = progress
	found = run(m.graph(), m.limits)
	if found.Verdict == Violated || m.followsOne {
		for range 20 {
			m.confirm(movesOf(found.Path))
		}
		return found, 1, ""
	}
	m.auditWaits()
	for _, goal := range found.Goals[:min(auditRuns, len(found.Goals))] {
		m.confirm(movesOf(goal.Path))
	}
	return found, m.audit(), ""
}

func (m *model) decide(run searcher) *Result {
	found, audited, problem := m.search(run)
	if problem != "" {
		return &Result{Verdict: Unknown, Reason: string(problem), States: found.States}
	}
	r := &Result{Verdict: found.Verdict, Reason: found.Reason, States: found.States, Audited: audited}
	if !m.followsOne {
		r.effort = fmt.Sprint(found.Stats)
	}
	if r.Verdict == Holds {
		r.Reason = "no schedule goes wrong on " + m.scope()
	}
	if r.Verdict == Violated || m.followsOne {
		r.fill(m.trace(movesOf(found.Path)))
	}
	return r
}

// fill describes a schedule and what is wrong with it.
func (r *Result) fill(t *trace) {
	r.Problem, r.Steps, r.Schedule = t.finding.kind, t.steps(), t.formatSchedule(t.schedule)
	r.lanes, r.steps = new(t.lanes()), t.text()
	switch r.Problem {
	case NoProblem:
	case Deadlock:
		var lost int
		r.Cycle = t.cycle()
		if r.Reason, lost = t.diagnose(r.Cycle); lost != none {
			r.Problem, r.lanes.Spans[lost].Marked = LostWakeup, true
		}
	default:
		r.Reason = t.explain(t.last(), t.finding)
	}
	r.lanes.Title = r.headline()
}

// scope names what the search has seen, so that a variable which is not among it stands out.
func (m *model) scope() string {
	const most = 8
	var names []string
	for _, o := range m.objects[:min(most, len(m.objects))] {
		names = append(names, o.name)
	}
	if len(m.objects) > most {
		names = append(names, fmt.Sprintf("and %d more", len(m.objects)-most))
	}
	return "what the search can see (" + cmp.Or(strings.Join(names, ", "), "no variable or lock") + ")"
}

func (r *Result) headline() string { return fmt.Sprintf("%v: %s", r.Verdict, r.Reason) }

// footnote gives the effort, and how to replay.
func (r *Result) footnote() string {
	var parts []string
	if r.effort != "" {
		parts = append(parts, "Searched "+r.effort+".")
	}
	if r.lanes != nil {
		parts = append(parts, fmt.Sprintf("To repeat: threads.Replay(program, %q)", r.Schedule))
	}
	return strings.Join(parts, " ")
}

// Lanes returns the figure of the schedule, which is empty if there is none.
func (r *Result) Lanes() plot.Lanes {
	if r.lanes == nil {
		return plot.Lanes{Title: r.headline()}
	}
	return *r.lanes
}

func (r *Result) String() string {
	text := r.headline()
	if r.lanes != nil {
		text += "\n" + r.steps
	}
	if r.Cycle != nil {
		text += "\n" + r.Cycle.Coffman().String()
	}
	return strings.TrimSpace(text + "\n" + r.footnote())
}

// Display shows the verdict, and the schedule if there is one.
func (r *Result) Display() display.Bundle {
	if r.lanes == nil {
		return display.Bundle{display.Text: r.String()}
	}
	b := r.lanes.Display()
	if r.Cycle != nil {
		b[display.HTML] += r.Cycle.Graph().Display()[display.HTML] + r.Cycle.Coffman().Display()[display.HTML]
	}
	b[display.HTML] += "<pre style=\"white-space:pre-wrap\">" + html.EscapeString(r.footnote()) + "</pre>"
	b[display.Text] = r.String()
	return b
}
