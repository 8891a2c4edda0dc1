package run

import (
	"slices"

	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
)

const (
	// HoldWidth is the thickness of a held message.
	HoldWidth = 5.0
	// LostShare is how much of its way a lost message is drawn.
	LostShare = 0.6
)

// A Style gives a run's message types and states their looks, the same in a timeline and a graph.
type Style struct {
	types    []string // those that are drawn, in order of first appearance
	coloured []string // the types in the order of their colours
	tinted   []string // the states and the kinds of operation, in the order of their tints
}

// NewStyle hands out the colours for a window.
func NewStyle(r *Run) *Style {
	s := &Style{coloured: slices.Clone(r.Types), tinted: slices.Clone(r.Kinds)}
	note := func(names *[]string, name string) {
		if !slices.Contains(*names, name) {
			*names = append(*names, name)
		}
	}
	for _, m := range r.Messages {
		note(&s.types, m.Type)
	}
	for _, h := range r.Holds {
		if h.Type != "" {
			note(&s.types, h.Type)
		}
	}
	for _, name := range s.types {
		note(&s.coloured, name)
	}
	for _, state := range r.States {
		if state.Label != "" && !isGolden(state.Label) {
			note(&s.tinted, state.Label)
		}
	}
	for _, op := range r.Operations {
		note(&s.tinted, op.Kind)
	}
	return s
}

// isGolden tells whether a state always gets the colour that stands out most: a leader's, or a lock holder's.
func isGolden(state string) bool { return state == "leader" || state == "held" }

// Colour returns the colour of a message type.
func (s *Style) Colour(messageType string) canvas.Colour {
	return canvas.Palette[slices.Index(s.coloured, messageType)%len(canvas.Palette)]
}

// Tint returns the colours that fill and outline the shape of a state, or of a kind of operation.
func (s *Style) Tint(name string) (fill, outline canvas.Colour) {
	if isGolden(name) {
		return canvas.GoldTint, canvas.Orange
	}
	tint := tints[slices.Index(s.tinted, name)%len(tints)]
	return tint.fill, tint.outline
}

var tints = [...]struct{ fill, outline canvas.Colour }{
	{canvas.SkyTint, canvas.Sky}, {canvas.GreyTint, canvas.Grey}, {canvas.GreenTint, canvas.Green},
	{canvas.PinkTint, canvas.Pink}, {canvas.IndigoTint, canvas.Indigo}, {canvas.VermilionTint, canvas.Vermilion},
}

// DrawMessage draws m along a, with its fate and its badges.
func (s *Style) DrawMessage(c *canvas.Canvas, m Message, a geom.Arc, width float64) {
	colour := s.Colour(m.Type)
	// Few colours are distinct to every eye, so later types also differ in their stroke.
	var pattern canvas.Option
	if i := slices.Index(s.coloured, m.Type); i >= len(canvas.Palette) {
		pattern = canvas.Dashed(10, 2, 2, 2)
	} else if i >= 4 {
		pattern = canvas.Dashed(11, 2)
	}
	if m.Marked {
		c.Stroke(a.Path(), canvas.Alarm, 8, canvas.Opacity(0.3))
	}
	switch m.Fate {
	case Lost:
		c.Stroke(a.Part(0, LostShare).Path(), colour, width, canvas.Dashed(4, 3))
		c.Stroke(geom.Cross(a.At(LostShare), 4), colour, 2, canvas.Pinned(a.At(LostShare).X))
	case InFlight:
		c.Arrow(a, colour, width, canvas.Dashed(4, 3))
	default:
		c.Arrow(a, colour, width, pattern)
	}

	if m.Altered {
		p := a.At(alteredAt)
		c.Circle(p, 6.5, canvas.Alarm, canvas.Outlined(canvas.Paper, 1))
		notEqual := geom.From(p.Plus(geom.Pt(-3.5, -1.5))).LineBy(7, 0).MoveBy(-7, 3).LineBy(7, 0)
		c.Stroke(notEqual.MoveBy(-2, -5.5).LineBy(-3, 8), canvas.Paper, 1.2, canvas.Pinned(p.X))
	}
	if m.Duplicate {
		c.Circle(a.At(duplicateAt), 6, canvas.Paper, canvas.Outlined(colour, 1.2))
		c.Text(a.At(duplicateAt), 9, "2", canvas.Centred, canvas.Bold)
	}
	if m.Overtaken {
		p := a.At(overtakenAt)
		c.Fill(geom.Hourglass.Path(p, 4.5), canvas.Ink, canvas.Outlined(canvas.Paper, 1), canvas.Pinned(p.X))
	}
}

// How far along an arrow each badge lies.
const alteredAt, overtakenAt, duplicateAt = 0.3, 0.55, 0.72

// Badges returns the boxes that the badges of m take on its arrow.
func (m Message) Badges(a geom.Arc) (boxes []geom.Box) {
	for i, has := range []bool{m.Altered, m.Overtaken, m.Duplicate} {
		if has {
			boxes = append(boxes, geom.Around(a.At([]float64{alteredAt, overtakenAt, duplicateAt}[i]), 12, 12))
		}
	}
	return boxes
}

// DrawMark draws the symbol of a kind of mark around p. An annotation and a resumption have none.
func DrawMark(c *canvas.Canvas, kind MarkKind, p geom.Point) {
	edged := canvas.Outlined(canvas.Paper, 1)
	pen := func(dx, dy float64) geom.Path { return geom.From(p.Plus(geom.Pt(dx, dy))) }
	switch kind {
	case Wake:
		c.Circle(p, 4.5, canvas.Paper, canvas.Outlined(canvas.Ink, 2))
	case Decision:
		c.Fill(geom.Diamond.Path(p, 5.5), canvas.Ink, edged)
	case Timeout:
		c.Circle(p, 5.5, canvas.Paper, canvas.Outlined(canvas.Muted, 1.4))
		c.Stroke(pen(0, -3.5).LineBy(0, 3.5).LineBy(3, 0), canvas.Muted, 1.2)
	case Drop:
		c.Stroke(geom.Cross(p, 4.2), canvas.Paper, 4.5)
		c.Stroke(geom.Cross(p, 4), canvas.Ink, 2)
	case Crash:
		bolt := pen(4, -11).LineBy(-10, 13).LineBy(5, 0).LineBy(-3, 9).LineBy(10, -13).LineBy(-5, 0)
		c.Fill(bolt.Close(), canvas.Alarm, edged)
	case Restart:
		c.Fill(pen(-4, -7).LineBy(11, 7).LineBy(-11, 7).Close(), canvas.Green, edged)
	case Pause:
		c.Rect(geom.Around(p, 13, 14), canvas.Paper, canvas.Rounded(2))
		c.Stroke(pen(-2.5, -6).LineBy(0, 12).MoveBy(5, -12).LineBy(0, 12), canvas.Ink, 3)
	case Withhold:
		c.Circle(p, 5.5, canvas.Paper, canvas.Outlined(canvas.Alarm, 2))
		c.Stroke(pen(-4, 4).LineBy(8, -8), canvas.Alarm, 2)
	case Failure:
		c.Circle(p, 8, canvas.Alarm, edged)
		c.Text(p, frame.LabelSize, "!", canvas.Centred, canvas.Bold, canvas.Filled(canvas.Paper))
	case Point:
		c.Fill(pen(0, -4).LineBy(5, 8).LineBy(-10, 0).Close(), canvas.Ink, edged)
	case Mention:
		c.Circle(p, 8, canvas.None, canvas.Outlined(canvas.Alarm, 2.5))
	}
}
