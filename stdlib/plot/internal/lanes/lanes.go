// Package lanes draws Gantt charts: who did what, from when until when.
package lanes

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

// A Chart is a plot.Lanes that has been checked, with its limits. Package plot documents the fields.
type Chart struct {
	Title, Note, TimeLabel string
	Names, Kinds           []string
	Start, End             float64
	Upright                bool
	Level                  Level
	Links                  []frame.Link
	// Spans counts the spans, and Span returns one. There may be millions, so they are not copied.
	Spans int
	Span  func(i int) Span
	Most  Limits
}

// Limits are the most that a chart draws one by one. Rows are those of an upright chart.
type Limits struct{ Lanes, Spans, Links, Rows int }

// A Span is a stretch of time on one lane.
type Span struct {
	Lane        int
	From, To    float64
	Kind, Label string
	Shape       Shape
	Marked      bool
}

// A Shape has the values of plot.SpanShape.
type Shape int

const (
	solid Shape = iota
	thin
	hollow
	edging
)

func (s Span) isBox() bool { return s.Shape == solid || s.Shape == hollow }

// A Level is a quantity that changes in steps.
type Level struct {
	Name          string
	Times, Values []float64
}

// Draw draws the chart.
func (c Chart) Draw() *frame.Figure {
	g := newGantt(c)
	if g.Upright {
		g.drawRows()
	} else {
		g.drawAxis()
	}
	if g.visible > g.Most.Spans {
		g.drawCrowd()
	} else {
		g.drawSpans()
		g.drawLinks()
		g.drawLabels()
	}
	g.f.Summary = phrase.Count(len(c.Names), "lane") + ", " + phrase.Count(c.Spans, "span")
	g.f.Details = g.text()
	return &g.f
}

// describe adds a span to the text of its lane, if it is one of the lane's first boxes.
func (g *gantt) describe(s *Span) {
	const most = 12
	switch listed := g.described[s.Lane]; {
	case len(listed) > most || !s.isBox():
	case len(listed) == most:
		g.described[s.Lane] = append(listed, "…")
	default:
		period := fmt.Sprintf("[%s, %s)", words.Number(s.From), words.Number(s.To))
		g.described[s.Lane] = append(listed, words.Sentences(period, words.Brief(cmp.Or(s.Label, s.Kind))))
	}
}

func (g *gantt) text() string {
	var rows []string
	for lane, name := range g.Names {
		if g.described[lane] != nil {
			rows = append(rows, words.Brief(name)+": "+strings.Join(g.described[lane], ", "))
		}
	}
	return words.Lines(rows...)
}
