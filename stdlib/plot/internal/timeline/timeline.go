// Package timeline draws a run as a space-time diagram: a lane for each node, with time running to the right.
package timeline

import (
	"fmt"
	"slices"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/run"
)

// A diagram is a window of a run that is being drawn.
type diagram struct {
	*run.Run
	room
	f      *frame.Figure
	style  *run.Style
	events []run.Event
	index  map[run.Moment]int // in events
	hover  *hover

	axis   axis
	xs     []float64 // of the events
	ys     []float64 // of the lanes
	gap    float64   // the least distance between two lanes
	top    float64   // of the grid
	right  float64   // where the lanes end
	header []label   // above the grid
	notes  []label   // at the lanes

	unmoving int // how many of the figure's first items belong to no time, so that zooming leaves them alone

	placer frame.Placer
	labels canvas.Canvas // drawn last, above all else
}

// room says how far a diagram has grown for the sake of its labels.
type room struct {
	// stretch multiplies the length of the axis, and spread the distance between lanes.
	stretch, spread float64
	// stacked gives the notes rows of their own. Otherwise each takes a free place beside its event, if there is one.
	stacked bool
}

const (
	// fewMessages is the most messages for whose labels a diagram grows. More are read by pointing at their events.
	fewMessages = 100
	mostStretch = 4.0
	mostSpread  = 2.5
)

// Draw draws the part of a run that is within the limits.
func Draw(r *run.Run, most run.Limits) *frame.Figure {
	w := r.Window(most)
	d := newDiagram(w).grow()
	what := phrase.Count(len(w.Messages), "message")
	if len(w.Messages) == 0 && len(w.Operations) > 0 {
		what = phrase.Count(len(w.Operations), "operation")
	}
	d.f.Summary = fmt.Sprintf("timeline of %s and %s, %s %s to %s",
		phrase.Count(len(w.Lanes), "node"), what, w.Clock(), phrase.Commas(w.Start), phrase.Commas(w.End))
	d.f.Details = w.Transcript(d.events)
	d.addScript(r)
	return d.f
}

// newDiagram returns the empty diagram of a window.
func newDiagram(w *run.Run) diagram {
	d := diagram{Run: w, room: room{stretch: 1, spread: 1}, style: run.NewStyle(w), events: w.Events()}
	d.index = map[run.Moment]int{}
	for i, e := range d.events {
		d.index[e.Moment] = i
	}
	d.hover = newHover(w, d.events)
	return d
}

// grow draws copies of an empty diagram with more and more room, until the labels that matter fit.
func (empty diagram) grow() *diagram {
	for {
		d := empty
		d.layOut()
		arcs := d.drawElements()
		if !d.writeNotes(arcs) {
			empty.stacked = true
			continue
		}
		d.labelHolds()
		written, missing := d.labelMessages(arcs)
		if missing > 0 && len(d.Messages) <= fewMessages && d.spread < mostSpread {
			empty.spread *= 1.4
			empty.stretch = max(1, empty.spread/1.4)
			continue
		}
		d.labelStates()
		timed := canvas.Canvas{Items: slices.Concat(d.f.Items[d.unmoving:], d.labels.Items)}
		d.f.Items = d.f.Items[:d.unmoving]
		d.f.Group(canvas.Class("times"), func() { d.f.Append(timed) })
		if missing > 0 && written == 0 {
			d.f.Remark("There are too many messages to label; point at an event to see its own.")
		} else if missing > 0 {
			d.f.Remark("There is no room to label %s; point at an event to see its own.",
				phrase.Count(missing, "message"))
		}
		return &d
	}
}

// drawElements draws all but the labels that compete for room, and returns the curves of the messages.
func (d *diagram) drawElements() []geom.Arc {
	d.drawPartitions()
	d.drawMilestones()
	d.drawLanes()
	d.drawStates()
	d.drawOperations()
	d.drawPauses()
	d.drawCuts()
	d.drawHolds()
	arcs := d.drawMessages()
	d.drawEvents()
	return arcs
}
