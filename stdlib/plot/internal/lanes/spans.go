package lanes

import (
	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
)

// drawSpans draws the thin lines, and over them all other spans.
func (g *gantt) drawSpans() {
	for _, behind := range []bool{true, false} {
		for s := range g.shown {
			if behind == (s.Shape == thin) {
				g.paint(&g.f.Canvas, s, g.place(s))
			}
		}
	}
}

func (g *gantt) paint(c *canvas.Canvas, s Span, b geom.Box) {
	colour, rounded := canvas.Palette[g.colourIndex(s.Kind)%len(canvas.Palette)], canvas.Rounded(3)
	switch {
	case s.Shape == hollow && s.Marked:
		c.Rect(b, canvas.Paper, canvas.Outlined(canvas.Alarm, 2), canvas.Dashed(5, 3), rounded)
		return
	case s.Shape == hollow:
		c.Rect(b, canvas.Paper, canvas.Outlined(colour, 1.4), canvas.Dashed(4, 3), rounded)
	case s.Shape != solid || b.W < 4:
		c.Rect(b, colour)
	default:
		c.Rect(b, canvas.Paper, rounded)
		c.Rect(b, colour, canvas.Outlined(colour, 1), canvas.FillOpacity(0.3), rounded)
	}
	if s.Marked {
		c.Rect(b, canvas.None, canvas.Outlined(canvas.Alarm, 2.5), rounded)
	}
}

func (g *gantt) drawLinks() {
	drawn := 0
	for _, link := range g.Links {
		from, to := g.Span(link.From), g.Span(link.To)
		if !g.shows(from) || !g.shows(to) {
			continue
		}
		if drawn == g.Most.Links {
			g.f.Remark("The first %d links.", drawn)
			return
		}
		drawn++
		colour := canvas.Ink
		if link.Marked {
			colour = canvas.Alarm
		}
		g.f.Arrow(g.route(g.place(from), g.place(to)), colour, 1.6)
	}
}

// route returns the arrow between the facing sides of two boxes.
func (g *gantt) route(from, to geom.Box) geom.Arc {
	left := func(b geom.Box) geom.Point { return geom.Pt(b.X, b.Centre().Y) }
	right := func(b geom.Box) geom.Point { return geom.Pt(b.Right(), b.Centre().Y) }
	switch {
	case g.Upright && to.X < from.X:
		return geom.Bent(left(from), right(to), 0)
	case g.Upright && to.X == from.X:
		return geom.Bent(right(from), right(to), 12)
	}
	return geom.Bent(right(from), left(to), 0)
}
