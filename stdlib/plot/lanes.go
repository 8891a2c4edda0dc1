package plot

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/stdlib/display"
)

// Lanes is a Gantt chart: who did what, from when until when.
//
// It draws the first [MaxGanttLanes] lanes. Of more than [MaxSpans] spans it draws, for each pixel of a lane,
// the kind that fills most of it. It says what it left out.
type Lanes struct {
	Title string
	Names []string
	Spans []Span
	Links []Link
	// Level, if it has values, is a quantity drawn under the lanes, such as the length of a queue.
	Level Level
	// Start and End are the times at the ends of the axis. If both are zero, the axis covers the lanes' spans.
	Start, End float64
	// TimeLabel names the axis; it is "time" by default.
	TimeLabel string
	// Kinds, if given, hands out colours in this order, so that several figures agree.
	Kinds []string
	// Upright makes each lane a column, and each unit of time a numbered row. It suits steps with long labels.
	// The first [MaxUprightRows] rows are drawn, and no Level.
	Upright bool
	// Note is printed under the figure.
	Note string
	// Measured marks the figure as a measurement, as [display.Measurement] does.
	Measured bool
}

// The most that [Lanes] draws one by one.
const (
	MaxGanttLanes  = 64
	MaxSpans       = 1500
	MaxUprightRows = 120
)

// A Span is a stretch of time on one lane.
type Span struct {
	Lane     int
	From, To float64
	// Kind chooses the colour and is listed in the legend. Label is written on the span if it fits.
	Kind, Label string
	Shape       SpanShape
	// Marked draws attention to the span.
	Marked bool
}

// A SpanShape says how a [Span] is drawn.
type SpanShape int

const (
	Solid  SpanShape = iota // a box: work
	Thin                    // a line, behind the boxes: waiting
	Hollow                  // a dashed outline: what did not happen, such as a stall
	Edging                  // a line along the lane's side: something held meanwhile, such as a lock
)

// A Link is an arrow from one span to another, given by their indices: a dependence, a steal, a wake-up.
type Link struct {
	From, To int
	// Marked draws it in red.
	Marked bool
}

// A Level has each of its Values from the matching time until the next. Times must not decrease.
type Level struct {
	Name          string
	Times, Values []float64
}

func (l Lanes) check() {
	for i, s := range l.Spans {
		switch {
		case s.Lane < 0 || s.Lane >= len(l.Names):
			fail("span %d is on lane %d, of %s", i, s.Lane, count(len(l.Names), "lane"))
		case !finite(s.To-s.From) || s.To < s.From:
			fail("span %d runs from %v to %v", i, s.From, s.To)
		case s.Shape < Solid || s.Shape > Edging:
			fail("span %d has the unknown shape %d", i, s.Shape)
		}
	}
	for i, link := range l.Links {
		if min(link.From, link.To) < 0 || max(link.From, link.To) >= len(l.Spans) {
			fail("link %d joins spans %d and %d, of %s", i, link.From, link.To, count(len(l.Spans), "span"))
		}
	}
	switch level := l.Level; {
	case !finite(l.End-l.Start) || l.End < l.Start:
		fail("the lanes run from %v to %v", l.Start, l.End)
	case len(level.Times) != len(level.Values):
		fail("the level has %s and %s", count(len(level.Times), "time"), count(len(level.Values), "value"))
	case slices.ContainsFunc(slices.Concat(level.Times, level.Values), func(x float64) bool { return !finite(x) }):
		fail("the level has a NaN or an infinity")
	case !slices.IsSorted(level.Times):
		fail("the level's times are not in order")
	}
}

// times returns the range of the axis.
func (l Lanes) times() valueRange {
	r := emptyRange()
	if l.Start != 0 || l.End != 0 {
		r.add(l.Start)
		r.add(l.End)
		return r.widened()
	}
	for _, s := range l.Spans {
		if s.Lane < MaxGanttLanes {
			r.add(s.From)
			r.add(s.To)
		}
	}
	return r.widened()
}

// Display draws the lanes.
func (l Lanes) Display() display.Bundle {
	l.check()
	g := newGantt(l)
	g.draw()
	g.f.summary = count(len(l.Names), "lane") + ", " + count(len(l.Spans), "span")
	g.f.details = g.text()
	return measuredIf(l.Measured, g.f.bundle())
}

func (l Lanes) String() string { return l.Display()[display.Text] }

// text lists the first boxes of each lane.
func (g *gantt) text() string {
	const most = 12
	listed := make([][]string, len(g.Names))
	for _, s := range g.Spans {
		if !g.shows(s) || s.Shape == Thin || s.Shape == Edging {
			continue
		}
		if n := len(listed[s.Lane]); n < most {
			listed[s.Lane] = append(listed[s.Lane], sentences(s.period(), brief(cmp.Or(s.Label, s.Kind))))
		} else if n == most {
			listed[s.Lane] = append(listed[s.Lane], "…")
		}
	}
	var rows []string
	for lane, name := range g.Names {
		if listed[lane] != nil {
			rows = append(rows, brief(name)+": "+strings.Join(listed[lane], ", "))
		}
	}
	return lines(rows...)
}

func (s Span) period() string { return fmt.Sprintf("[%s, %s)", number(s.From), number(s.To)) }
