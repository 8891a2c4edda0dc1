package goroutines

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/internal/story"
	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/internal/search"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// An Outcome is one way in which a function can end. Showing it runs the function on its Schedule, and draws that.
type Outcome struct {
	// Output is what the function has printed, without the last line break.
	Output string
	// Problem is check.NoProblem if all went well.
	Problem check.Problem
	// Schedule is for check.Replay.
	Schedule string

	f       func()
	request story.Request
}

// Endings lists the outcomes of a function. It shows as a table.
type Endings struct {
	// List is in the order of the outputs, with those that end in a problem last.
	List []Outcome
	// Complete says that there are no others. If not, Reason says why that is unknown.
	Complete  bool
	Reason    string
	Schedules int
}

// Outcomes lists every way in which f can end: what it prints, and whether it goes wrong. Data races are allowed,
// as with [AllowRaces]. To see the values that a variable can end with, print it.
//
//	goroutines.Outcomes(func() {
//		count := 0
//		var wg sync.WaitGroup
//		wg.Go(func() { count++ })
//		wg.Go(func() { count++ })
//		wg.Wait()
//		fmt.Println(count)
//	}).Outputs() // "1" and "2"
func Outcomes(f func(), options ...Option) *Endings {
	request := requestFor(options)
	if request.Replays {
		panic(errors.New("goroutines: Outcomes tries many schedules, so check.Replay does not apply"))
	}
	listing := request
	listing.AllowRaces, listing.ListsOutcomes = true, true
	r := explore(f, listing)
	e := &Endings{Complete: r.found.IsComplete, Reason: r.Reason, Schedules: r.Schedules}
	for _, o := range r.found.Outcomes {
		output := strings.TrimSuffix(o.Output, "\n")
		e.List = append(e.List, Outcome{output, problems[o.Problem], o.Schedule, f, request})
	}
	slices.SortFunc(e.List, func(a, b Outcome) int {
		// Shorter texts come first, which puts numbers in their order.
		return cmp.Or(int(a.Problem-b.Problem), len(a.Output)-len(b.Output), cmp.Compare(a.Output, b.Output))
	})
	return e
}

func (o Outcome) ending() string {
	if o.Problem == search.NoProblem {
		return "returns"
	}
	return o.Problem.String()
}

func (o Outcome) String() string { return fmt.Sprintf("prints %q: %s", o.Output, o.ending()) }

// Display draws a run with this outcome.
func (o Outcome) Display() display.Bundle {
	o.request.Random, o.request.Replays, o.request.Schedule = 0, true, o.Schedule
	r := explore(o.f, o.request)
	r.isTrace = true
	return r.Display()
}

// Outputs returns, in order, all that the function can print in a run that has no problem.
// It panics if the list is not complete.
func (e *Endings) Outputs() (outputs []string) {
	if !e.Complete {
		panic(errors.New("goroutines: the outputs are unknown: " + e.Reason))
	}
	for _, o := range e.List {
		if o.Problem == search.NoProblem {
			outputs = append(outputs, o.Output)
		}
	}
	return slices.Compact(outputs)
}

// Table has a row for each outcome, with its index in List.
func (e *Endings) Table() *plot.Table {
	t := plot.NewTable("outcome", "output", "ending")
	for i, o := range e.List {
		t.Add(i, strings.ReplaceAll(o.Output, "\n", " / "), o.ending())
	}
	t.Title = "All outcomes: " + phrase.Commas(len(e.List)) + ", from " + phrase.Count(e.Schedules, "schedule")
	if !e.Complete {
		t.Title = "These may not be all the outcomes, because " + e.Reason
	}
	return t
}

// Display shows the table.
func (e *Endings) Display() display.Bundle { return e.Table().Display() }

func (e *Endings) String() string { return e.Table().String() }
