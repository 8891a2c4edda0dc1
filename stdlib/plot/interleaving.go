package plot

import (
	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/interleaving"
)

// An Interleaving shows goroutines that take turns. It has a column for each goroutine and a row for each step,
// with the step's line of source beside it. Steps are referred to by their numbers, so some may be left out.
type Interleaving struct {
	// Lead is printed under the title, and Note under the figure.
	Title, Lead, Note string
	Lanes             []Goroutine
	// Steps are in the order of their numbers. A jump in the numbers is drawn as a gap.
	Steps []Step
}

// MaxInterleavedSteps is the most steps that an [Interleaving] may have.
const MaxInterleavedSteps = 1000

// A Goroutine is a column of an [Interleaving].
type Goroutine struct {
	Name string
	// StartedBy is the step that starts the goroutine, and EndsAfter the last step before it returns. Either may be 0.
	StartedBy, EndsAfter int
}

// A Step is a row of an [Interleaving].
type Step struct {
	Number int // from 1
	Lane   int // an index of Lanes
	Label  string
	// Place says where the step is in the source, and Source is that line.
	Place, Source string
	// Follows has the steps from which an arrow leads to this one. The arrows are messages or else wake-ups.
	Follows   []int
	IsMessage bool
	// Held names the locks that the goroutine holds after the step.
	Held []string
	// Waits says that the goroutine is blocked until its next step. Marked draws the step in red.
	Waits, Marked bool
}

func (v Interleaving) check() {
	if len(v.Steps) > MaxInterleavedSteps {
		frame.Fail("an interleaving may have %d steps, and this has %d", MaxInterleavedSteps, len(v.Steps))
	}
	last := 0
	for _, s := range v.Steps {
		if s.Number <= last {
			frame.Fail("the numbers of steps must rise from 1, and %d follows %d", s.Number, last)
		}
		if s.Lane < 0 || s.Lane >= len(v.Lanes) {
			frame.Fail("step %d is on lane %d, of %s", s.Number, s.Lane, phrase.Count(len(v.Lanes), "lane"))
		}
		last = s.Number
	}
}

// Display draws the steps.
func (v Interleaving) Display() display.Bundle {
	v.check()
	return interleaving.Chart{
		Title: v.Title, Lead: v.Lead, Note: v.Note,
		Lanes: converted(v.Lanes, func(g Goroutine) interleaving.Lane { return interleaving.Lane(g) }),
		Steps: converted(v.Steps, func(s Step) interleaving.Step { return interleaving.Step(s) }),
	}.Figure().Bundle()
}

// String lists the steps.
func (v Interleaving) String() string { return v.Display()[display.Text] }
