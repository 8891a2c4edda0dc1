package sim

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// Display draws the moments that the error names, and what led to them.
func (e *Error) Display() display.Bundle {
	if e.Run == nil {
		return display.Bundle{display.Text: e.Error()}
	}
	var t plot.Timeline
	if catch(func() { t = e.timeline() }) != nil {
		return display.Bundle{display.Text: e.Error()}
	}
	t.Note = strings.TrimSpace(fmt.Sprintf("Error: %v. %s", e, t.Note))
	b := t.Display()
	b[display.Text] = e.Error()
	return b
}

// longestEndlessReplay is the most events of a run without an end that are replayed just to draw its last moment.
const longestEndlessReplay = 5_000_000

func (e *Error) endless() bool { return e == e.Run.failure && errors.Is(e, ErrLimit) }

// whyOutOfReach says why no replay is made to draw the error's moment, or returns "" if one may be.
func (e *Error) whyOutOfReach() string {
	switch {
	case e.stopped() && e.Run.allBefore != Never:
		return "a replay would take as long as the run that was stopped"
	case e.endless() && e.Run.steps > longestEndlessReplay:
		return "a replay would take too long; with a lower Limit it is drawn"
	}
	return ""
}

// timeline draws the error's moments and marks them. If they cannot be reached, it draws the beginning and says why.
func (e *Error) timeline() plot.Timeline {
	r := e.Run
	beginning := func(why any) plot.Timeline {
		t := r.Timeline()
		t.Note += fmt.Sprintf(" The time of the failure cannot be drawn: %v.", why)
		return t
	}
	if why := e.whyOutOfReach(); why != "" {
		return beginning(why)
	}

	moments := e.moments()
	var t plot.Timeline
	err := catch(func() {
		focus := slices.Clone(moments)
		if e.endless() { // The beginning shows how the loop started.
			focus = append(focus, Moment{NoNode, 0})
		} else if e != r.failure {
			focus = append(focus, r.lastChanges(moments)...)
		}
		t = r.Draw(View{Focus: focus})
	})
	if err != nil {
		return beginning(errors.Unwrap(err))
	}
	for i, m := range moments {
		lane := -1
		if m.Node != NoNode {
			lane = slices.Index(t.Lanes, r.labels([]int{m.Node})[0])
		}
		mark := plot.Mark{Lane: lane, Time: int64(m.Time), Step: afterAllSteps, Kind: plot.Mention}
		switch {
		case i == 0 && lane < 0:
			t.Milestones = append(t.Milestones, plot.Milestone{Time: mark.Time, Label: "failure", Marked: true})
		case lane < 0 || i == 0 && e == r.failure: // The sketch has marked the end of a failed run.
		case i == 0:
			mark.Kind = plot.Failure
			t.Marks = append(t.Marks, mark)
		default:
			t.Marks = append(t.Marks, mark)
		}
	}
	return t
}

// moments returns the error's own moment and then the related ones, without repeats.
// Anyone may make an Error, so a node that the run lacks becomes NoNode, and a time is moved into the run.
func (e *Error) moments() (moments []Moment) {
	for _, m := range append([]Moment{{e.Node, e.Time}}, e.Related...) {
		if _, exists := e.Run.net.index(m.Node); !exists {
			m.Node = NoNode
		}
		m.Time = max(0, min(m.Time, e.Run.end))
		if len(moments) < plot.MaxLanes && !slices.Contains(moments, m) {
			moments = append(moments, m)
		}
	}
	return moments
}

// lastChanges is for a verdict on how a run ended, all of whose moments lie at the end. What led to such a verdict
// may be long ago, so it returns when each of their nodes last changed its state, decided or crashed.
func (r *Result) lastChanges(moments []Moment) []Moment {
	var changes []Moment
	for _, m := range moments {
		if m.Time < r.Time {
			return nil
		}
		if m.Node != NoNode {
			changes = append(changes, m)
		}
	}
	if changes == nil {
		return nil
	}
	for e := range r.Events() {
		isChange := e.Kind == StateChanged || e.Kind == Decided || e.Kind == Crashed
		for i := range changes {
			if isChange && changes[i].Node == e.Node {
				changes[i].Time = e.Time
			}
		}
	}
	return changes
}
