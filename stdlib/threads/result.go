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
	// Findings are the same as in a check.Report. Their Reason also says what holds, if the verdict is [Holds].
	search.Findings
	// Steps lead to the violation. They hide the number of steps that were tried, which is Findings.Steps.
	Steps []Step
	// Cycle is the cycle of a deadlock that has one.
	Cycle Cycle
	// Audited counts the schedules that were also run with all threads together, to look for hidden sharing.
	// It is 0 for the code of a cell, which is observed instead.
	Audited int

	effort string
	caveat string
	lanes  *plot.Lanes
	steps  string // as text
}

// search runs a search. Unless the code is watched, the audit follows.
// It returns what stands in the way of trusting the result, if anything does.
func (m *model) search(seed int) (found search.Result, audited int, problem flaw) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case flaw:
			problem = value
		default:
			panic(value)
		}
	}()
	graph := m.graph()
	found = m.settings.Run(graph, seed, func() search.Result { return m.follow(graph) })
	if m.watch != nil {
		return found, 0, ""
	}
	if found.Verdict == Violated || m.settings.Replays {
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

func (m *model) decide(seed int) (r *Result) {
	if !m.tryAlone(func() { r = m.decideAlone(seed) }) {
		r = m.decideLive(seed)
	}
	return r
}

const nothingWrong = "no schedule goes wrong"

func (m *model) decideAlone(seed int) *Result {
	found, audited, problem := m.search(seed)
	r := &Result{Findings: found.Findings(), Audited: audited}
	if problem != "" {
		r.Verdict, r.Reason = Unknown, string(problem)
		return r
	}
	if !m.settings.Replays {
		r.effort = fmt.Sprint(found.Stats)
	}
	if r.Verdict == Holds {
		r.Reason = nothingWrong
		if m.watch == nil {
			r.Reason, r.caveat = nothingWrong+" on "+m.scope(), search.NotObserved
		}
	}
	if r.Verdict == Violated || m.settings.Replays {
		r.fill(m.trace(movesOf(found.Path)))
	}
	return r
}

// fill describes a schedule and what is wrong with it.
func (r *Result) fill(t *trace) {
	r.Problem = t.finding.kind
	r.Schedule = t.formatSchedule(t.schedule)
	r.Steps, r.steps = t.steps(), t.text()
	lost := none
	switch r.Problem {
	case NoProblem:
	case Deadlock:
		r.Cycle = t.cycle()
		r.Reason, lost = t.diagnose(r.Cycle)
		if lost != none {
			r.Problem = LostWakeup
		}
	default:
		r.Reason = t.explain(t.last(), t.finding)
	}
	r.lanes = new(t.lanes(lost))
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
	if r.caveat != "" {
		parts = append(parts, r.caveat)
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
