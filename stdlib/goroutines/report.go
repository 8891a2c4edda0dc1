package goroutines

import (
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/internal/story"
	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/internal/search"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// The problems that [Explore] finds.
const (
	DataRace        = search.DataRace
	Deadlock        = search.Deadlock // no goroutine can go on, and the function has not returned
	GoroutineLeak   = search.GoroutineLeak
	Panic           = search.Panic
	FailedAssertion = search.FailedAssertion // a failed Expect or test
	EndlessLoop     = search.EndlessLoop
)

var problems = map[story.Problem]search.Problem{
	story.DataRace: DataRace, story.Deadlock: Deadlock, story.Leak: GoroutineLeak,
	story.Panic: Panic, story.Failed: FailedAssertion, story.EndlessLoop: EndlessLoop,
}

// A Report is what a search found. It shows as a few sentences, and as a picture if it has a schedule.
type Report struct {
	check.Findings
	// Output is what the function prints on the Schedule.
	Output string
	// NamesFlags makes the report's advice name the flags of %%explore and of the command, and not the options.
	NamesFlags bool

	request story.Request
	found   story.Findings
	isTrace bool
}

func newReport(request story.Request, found story.Findings) *Report {
	r := &Report{request: request, found: found}
	r.Problem, r.Reason, r.Schedule = problems[found.Problem], found.Reason, found.Schedule
	r.Schedules, r.Steps, r.Depth = found.Schedules, found.Steps, found.Depth
	if found.Story != nil {
		r.Output = found.Story.Output
	}
	if found.Problem != story.NoProblem {
		r.Verdict = search.Violated
	} else if found.IsComplete {
		r.Verdict = search.Holds
	}
	return r
}

// isPlainTrace reports whether r is one run that was asked for as such, and in which nothing went wrong.
func (r *Report) isPlainTrace() bool { return r.isTrace && r.Reason == story.OnlyOneRun }

func (r *Report) headline() string {
	switch {
	case r.Verdict == search.Holds:
		return "holds on every schedule"
	case r.Problem == EndlessLoop:
		return "violated by an endless loop"
	case r.Verdict == search.Violated:
		return fmt.Sprint("violated by a ", r.Problem)
	case r.isPlainTrace():
		return "One run"
	}
	return "unknown after " + phrase.Count(r.Schedules, "schedule") + " without a problem"
}

// lead is the reason as a sentence. It has a line for each goroutine that is stuck.
func (r *Report) lead() string {
	if r.Verdict == search.Holds || r.isPlainTrace() || r.Reason == "" {
		return ""
	}
	text := r.Reason + "."
	if r.Problem == Deadlock || r.Problem == GoroutineLeak || r.Problem == EndlessLoop {
		text = strings.ReplaceAll(strings.Replace(text, ": ", ":\n  ", 1), "; ", ";\n  ")
	}
	beginsWithName := func(lane story.Lane) bool { return strings.HasPrefix(text, lane.Name+" ") }
	if r.found.Story != nil && slices.ContainsFunc(r.found.Story.Lanes, beginsWithName) {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// longSchedule is the length of a schedule that is not worth printing.
const longSchedule = 1000

// footer says how much was tried, what the user can do next, and how to see the same run again.
func (r *Report) footer() []string {
	var lines []string
	if !r.request.Replays {
		effort := fmt.Sprintf("Ran %s in %s.", phrase.Count(r.Schedules, "schedule"), phrase.Count(r.Steps, "step"))
		if r.Verdict == search.Holds {
			effort += " The others differ only in an order that cannot matter."
		}
		lines = append(lines, effort)
	}
	lines = append(lines, r.advice()...)
	if r.Schedule != "" && !r.request.Replays && !r.found.WasCutShort {
		option := fmt.Sprintf("check.Replay(%q)", r.Schedule)
		if len(r.Schedule) > longSchedule {
			option = "check.Replay(report.Schedule)"
		}
		lines = append(lines, "To repeat this run: "+r.spell(option, "--replay '"+r.Schedule+"'"))
	}
	return lines
}

// Interleaving returns the figure of the Schedule. Of a long run it has the fault and what led to it.
func (r *Report) Interleaving() plot.Interleaving {
	var figure plot.Interleaving
	if r.found.Story != nil {
		figure = newRun(r.found.Story).excerpt()
	}
	figure.Title, figure.Lead = r.headline(), r.lead()
	return figure
}

// Table lists the steps of the Schedule. It lacks only the middle of a run of thousands.
func (r *Report) Table() *plot.Table {
	t := plot.NewTable("step", "goroutine", "action", "holds", "place", "source")
	if r.found.Story != nil {
		run := newRun(r.found.Story)
		for i := range run.steps {
			s := run.shownStep(i)
			t.Add(s.Number, run.lanes[s.Lane].Name, s.Label, strings.Join(s.Held, ", "), s.Place, s.Source)
		}
	}
	return t
}

// String gives the verdict, its reason, and the steps that lead to it.
func (r *Report) String() string { return r.Display()[display.Text] }

// Display draws the Schedule, if there is one.
func (r *Report) Display() display.Bundle {
	figure, footer := r.Interleaving(), strings.Join(r.footer(), "\n")
	if len(figure.Steps) == 0 {
		return display.Bundle{display.Text: joinLines(figure.Title, figure.Lead, footer)}
	}
	b := figure.Display()
	_, steps, _ := strings.Cut(b[display.Text], "\n")
	b[display.Text] = joinLines(figure.Title, steps, footer)
	if footer != "" {
		b[display.HTML] += `<pre style="white-space:pre-wrap">` + html.EscapeString(footer) + "</pre>"
	}
	return b
}

func joinLines(parts ...string) string {
	return strings.Join(strings.FieldsFunc(strings.Join(parts, "\n"), func(r rune) bool { return r == '\n' }), "\n")
}

// Err returns nil if the verdict is holds, and otherwise an error that shows as the report does. It suits Expect:
//
//	Expect(Explore(f).Err())
func (r *Report) Err() error {
	if r.Verdict == search.Holds {
		return nil
	}
	return failure{r}
}

type failure struct{ report *Report }

func (f failure) Error() string           { return f.report.headline() + ": " + f.report.Reason }
func (f failure) Display() display.Bundle { return f.report.Display() }
