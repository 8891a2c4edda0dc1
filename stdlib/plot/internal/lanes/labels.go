package lanes

import (
	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

// A raisedLabel stands in a row above its span, which is too narrow for it.
type raisedLabel struct {
	Span
	x   float64
	row int
}

const (
	// mostRaised is the most labels for which a chart grows. With more, the pattern matters and not the single span.
	mostRaised = 60
	// usualRows is how many rows of raised labels a chart accepts before it tries to grow wider.
	usualRows = 2
)

// hasLabel tells whether a span has a label to draw. A line has no room for one.
func (s Span) hasLabel() bool { return s.Label != "" && s.isBox() }

func (g *gantt) fits(s Span) bool {
	return g.Upright || words.Width(s.Label, frame.SmallSize) < g.place(s).W-2
}

// growForLabels raises the labels that do not fit, and makes the chart higher and perhaps wider for them.
func (g *gantt) growForLabels() {
	narrow := 0
	for s := range g.shown {
		if s.hasLabel() && !g.fits(s) {
			narrow++
		}
	}
	if narrow > mostRaised {
		g.f.Remark("%s are too narrow for their labels; Start and End zoom in.", phrase.Count(narrow, "span"))
		return
	}
	usual := g.area.W
	best, rows := usual, g.raiseLabels()
	for _, factor := range []float64{1.35, 2, 3} {
		if rows <= usualRows {
			break
		}
		g.area.W = usual * factor
		if fewer := g.raiseLabels(); 3*fewer <= 2*rows {
			best, rows = g.area.W, fewer
		}
	}
	g.area.W = best
	g.headroom = frame.RowHeight * float64(g.raiseLabels())
}

// raiseLabels stacks the labels that do not fit, and returns the most rows that any lane needs.
func (g *gantt) raiseLabels() (most int) {
	g.raised = nil
	rows := make([]frame.Rows, len(g.Names))
	for s := range g.shown {
		if !s.hasLabel() || g.fits(s) {
			continue
		}
		s.Label = words.Clip(s.Label, frame.SmallSize, frame.MaxLabel)
		width := words.Width(s.Label, frame.SmallSize) + 4
		x := max(g.area.X+width/2-8, min(g.place(s).Centre().X, g.area.Right()+frame.Margin-width/2))
		g.raised = append(g.raised, raisedLabel{s, x, rows[s.Lane].Add(x, width)})
		most = max(most, len(rows[s.Lane]))
	}
	return most
}

func (g *gantt) drawLabels() {
	for s := range g.shown {
		if b := g.place(s); s.hasLabel() && g.fits(s) {
			g.f.Text(b.Centre(), frame.SmallSize, words.Clip(s.Label, frame.SmallSize, b.W-2), canvas.Centred)
		}
	}
	var leaders geom.Path
	var texts canvas.Canvas
	for _, label := range g.raised {
		b := g.place(label.Span)
		y := b.Y - 10 - frame.RowHeight*float64(label.row)
		leaders = leaders.MoveTo(geom.Pt(b.Centre().X, b.Y)).LineTo(geom.Pt(b.Centre().X, y+6))
		texts.Text(geom.Pt(label.x, y), frame.SmallSize, label.Label, canvas.Centred, canvas.Outlined(canvas.Paper, 3))
	}
	g.f.Stroke(leaders, canvas.Muted, 0.8)
	g.f.Append(texts)
}
