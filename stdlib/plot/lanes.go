package plot

import (
	"cmp"
	"slices"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/lanes"
	"github.com/gophernb/gophernb/stdlib/plot/internal/scale"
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
	// The first [MaxUprightRows] rows are drawn, and no Level. If a marked span lies beyond them,
	// rows before it are left out instead.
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
	// Kind chooses the colour and is listed in the legend. Label is written on the span, or else above it.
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
			frame.Fail("span %d is on lane %d, of %s", i, s.Lane, phrase.Count(len(l.Names), "lane"))
		case !scale.Finite(s.To-s.From) || s.To < s.From:
			frame.Fail("span %d runs from %v to %v", i, s.From, s.To)
		case s.Shape < Solid || s.Shape > Edging:
			frame.Fail("span %d has the unknown shape %d", i, s.Shape)
		}
	}
	for i, link := range l.Links {
		if min(link.From, link.To) < 0 || max(link.From, link.To) >= len(l.Spans) {
			frame.Fail("link %d joins spans %d and %d, of %s",
				i, link.From, link.To, phrase.Count(len(l.Spans), "span"))
		}
	}
	level := l.Level
	isOdd := func(x float64) bool { return !scale.Finite(x) }
	switch {
	case !scale.Finite(l.End-l.Start) || l.End < l.Start:
		frame.Fail("the lanes run from %v to %v", l.Start, l.End)
	case len(level.Times) != len(level.Values):
		frame.Fail("the level has %s and %s",
			phrase.Count(len(level.Times), "time"), phrase.Count(len(level.Values), "value"))
	case slices.ContainsFunc(level.Times, isOdd) || slices.ContainsFunc(level.Values, isOdd):
		frame.Fail("the level has a NaN or an infinity")
	case !slices.IsSorted(level.Times):
		frame.Fail("the level's times are not in order")
	}
}

// ScaledLike returns l with a time axis that also covers the others, as [Chart.ScaledLike] does.
// It panics if their axes have different names, since their times may then be in different units.
func (l Lanes) ScaledLike(others ...Lanes) Lanes {
	times := l.times()
	for _, other := range others {
		if other.TimeLabel != l.TimeLabel {
			frame.Fail("lanes whose axis is %q cannot be scaled like lanes whose axis is %q",
				l.TimeLabel, other.TimeLabel)
		}
		times.Cover(other.times())
		l.Measured = l.Measured || other.Measured
	}
	if !times.Empty() {
		l.Start, l.End = times.Lo, times.Hi
	}
	return l
}

// times returns what the axis covers.
func (l Lanes) times() scale.Range {
	if l.Start != 0 || l.End != 0 {
		return scale.Range{Lo: l.Start, Hi: l.End}
	}
	times := scale.EmptyRange()
	for _, s := range l.Spans {
		times.Add(s.From)
		times.Add(s.To)
	}
	return times
}

// Display draws the lanes.
func (l Lanes) Display() display.Bundle {
	l.check()
	chart := lanes.Chart{
		Title: l.Title, Note: l.Note, TimeLabel: cmp.Or(l.TimeLabel, "time"), Names: l.Names, Kinds: l.Kinds,
		Start: l.Start, End: l.End, Upright: l.Upright, Level: lanes.Level(l.Level),
		Links: internalLinks(l.Links),
		Spans: len(l.Spans),
		Span: func(i int) lanes.Span {
			s := &l.Spans[i]
			return lanes.Span{
				Lane: s.Lane, From: s.From, To: s.To,
				Kind: s.Kind, Label: s.Label, Shape: lanes.Shape(s.Shape), Marked: s.Marked,
			}
		},
		Most: lanes.Limits{Lanes: MaxGanttLanes, Spans: MaxSpans, Links: MaxMessages, Rows: MaxUprightRows},
	}
	return measuredIf(l.Measured, chart.Draw().Bundle())
}

// String describes the lanes and lists the first boxes of each.
func (l Lanes) String() string { return l.Display()[display.Text] }
