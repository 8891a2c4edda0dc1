package threads

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/internal/search"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// An Outcome is one way in which a program can end. It shows as a shortest schedule that ends so.
type Outcome struct {
	// Problem is NoProblem if all threads ended.
	Problem Problem
	// Output has the lines of [Program.Print].
	Output []string
	// Schedule is for [Replay].
	Schedule string

	model    *model
	final    []int // the values of the variables and atomics, in the order in which they were made
	ended    bool  // all threads ended, except perhaps that of Finally
	reason   string
	schedule []move
}

// Endings lists the outcomes of a program. It shows as a table.
type Endings struct {
	// List is in the order of the variables' values, with those that end in a problem last.
	List []Outcome
	// Complete says that there are no others. If not, Reason says why that is unknown.
	Complete bool
	Reason   string
	States   int

	variables []string
}

// Outcomes lists every way in which a program can end: the values of its variables, its output, and whether it went
// wrong. Data races are allowed.
func Outcomes(program func(*Program), options ...Option) *Endings {
	m := newModel(program, options)
	m.allowRaces, m.listsEnds = true, true
	var e *Endings
	if !m.tryAlone(func() { e = m.outcomesAlone() }) {
		e = m.liveOutcomes()
	}
	slices.SortStableFunc(e.List, func(a, b Outcome) int {
		return cmp.Or(
			cmp.Compare(a.Problem, b.Problem), slices.Compare(a.final, b.final), slices.Compare(a.Output, b.Output))
	})
	return e
}

func (m *model) outcomesAlone() *Endings {
	found, _, problem := m.search(defaultSeed)
	e := &Endings{States: found.States, Reason: cmp.Or(string(problem), found.Reason), variables: m.variables()}
	if problem != "" {
		return e
	}
	e.Complete = found.Verdict == Holds
	for _, goal := range found.Goals {
		last := m.initial
		if n := len(goal.Path); n > 0 {
			last = goal.Path[n-1].State
		}
		o := m.outcome(last, m.inspect(last, m.moves(nil, last)))
		o.schedule = movesOf(goal.Path)
		o.Schedule = m.formatSchedule(o.schedule)
		e.List = append(e.List, o)
	}
	return e
}

func (m *model) variables() (names []string) {
	for _, o := range m.objects {
		if o.isVariable() {
			names = append(names, o.name)
		}
	}
	return names
}

func (m *model) outcome(s state, f finding) Outcome {
	o := Outcome{model: m, Problem: f.kind, Output: m.printed(s), reason: "ends"}
	o.ended = f.kind == NoProblem || m.final != none && m.mayRun(s, m.final)
	if f.kind != NoProblem {
		o.reason = m.explain(s, f)
	}
	for i, object := range m.objects {
		if object.isVariable() {
			o.final = append(o.final, s.get(m.places[i]))
		}
	}
	return o
}

func (o Outcome) key() string { return fmt.Sprintf("%v %q %q", o.final, o.Output, o.reason) }

func (o Outcome) values() string {
	names := o.model.variables()
	for i, value := range o.final {
		names[i] += fmt.Sprintf(" = %d", value)
	}
	return strings.Join(names, ", ")
}

func indexOfVariable(names []string, name string) int {
	i := slices.Index(names, name)
	if i < 0 {
		fail("there is no variable %q; there are %q", name, names)
	}
	return i
}

// Value returns the last value of a variable.
func (o Outcome) Value(name string) int { return o.final[indexOfVariable(o.model.variables(), name)] }

func (o Outcome) String() string {
	parts := []string{o.reason}
	if len(o.final) > 0 {
		parts = append(parts, "with "+o.values())
	}
	if len(o.Output) > 0 {
		parts = append(parts, fmt.Sprintf("after printing %q", o.Output))
	}
	return strings.Join(parts, " ")
}

// Display draws a shortest schedule with this outcome.
func (o Outcome) Display() display.Bundle {
	r := &Result{Findings: search.Findings{Verdict: Violated}}
	if isLiveSchedule(o.Schedule) {
		r = Replay(o.model.program, o.Schedule)
	} else {
		r.fill(o.model.trace(o.schedule))
	}
	if o.Problem != NoProblem {
		return r.Display()
	}
	r.lanes.Title = "A schedule that " + o.String()
	b := r.lanes.Display()
	b[display.Text] = r.lanes.Title + "\n" + r.steps
	return b
}

// Values returns, in order, the values that a variable can have when all threads have ended,
// whatever [Program.Finally] asserts. It panics if the list is not complete.
func (e *Endings) Values(name string) []int {
	i := indexOfVariable(e.variables, name)
	if !e.Complete {
		fail("the values of %s are unknown: %s", name, e.Reason)
	}
	var values []int
	for _, o := range e.List {
		if o.ended {
			values = append(values, o.final[i])
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// Table has a row for each outcome, with its index in List.
func (e *Endings) Table() *plot.Table {
	prints := slices.ContainsFunc(e.List, func(o Outcome) bool { return len(o.Output) > 0 })
	t := plot.NewTable(append([]string{"outcome"}, e.variables...)...)
	if prints {
		t.Columns = append(t.Columns, "output")
	}
	t.Columns = append(t.Columns, "how")
	for i, o := range e.List {
		row := []any{i}
		for _, value := range o.final {
			row = append(row, value)
		}
		if prints {
			row = append(row, strings.Join(o.Output, " / "))
		}
		t.Add(append(row, o.reason)...)
	}
	t.Title = fmt.Sprintf("All outcomes: %s, from %s states", phrase.Commas(len(e.List)), phrase.Commas(e.States))
	if !e.Complete {
		t.Title = "The outcomes are unknown, and any below may not be all: " + e.Reason
	}
	return t
}

// Display shows the table.
func (e *Endings) Display() display.Bundle { return e.Table().Display() }

func (e *Endings) String() string { return e.Table().String() }
