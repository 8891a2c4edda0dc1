package render

import (
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"math"
	"slices"

	"git.sr.ht/~sbinet/gg"

	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
)

// A mark is what the writers of PNG and PDF paint: an outline, which is filled and then stroked, or else an image.
// Its coordinates are those of the whole picture.
type mark struct {
	outline      geom.Path
	fill, stroke color.NRGBA
	width        float64
	dashes       []float64
	roundCaps    bool
	clip         geom.Box // empty for none

	text  *text // what the outline spells, if anything
	image canvas.Image
}

// maxSide keeps a page within the 200 inches that PDF allows.
const maxSide = 19_200

// inherited is what a group passes on to its items.
type inherited struct {
	matrix  gg.Matrix
	clip    geom.Box
	opacity float64
	fill    canvas.Colour
	anchor  canvas.Anchor
}

// flatten turns the groups, texts and shapes of a picture into one list of marks, in the light theme.
func flatten(p *canvas.Picture) ([]mark, error) {
	if min(p.Width, p.Height) < 1 || max(p.Width, p.Height) > maxSide {
		return nil, fmt.Errorf("its sides must be from 1 to %d pixels long", maxSide)
	}
	var f flattener
	err := f.add(canvas.Item{Shape: canvas.Group(p.Items)}, inherited{matrix: gg.Identity(), opacity: 1, fill: "black"})
	return f.marks, err
}

type flattener struct{ marks []mark }

func (f *flattener) add(item canvas.Item, outer inherited) error {
	if item.Hidden {
		return nil
	}
	in := outer.within(item.Style)
	switch shape := item.Shape.(type) {
	case canvas.Path:
		return f.paint(shape.Path, item.Style, in)
	case canvas.Rect:
		return f.paint(rectangle(shape.Box, item.CornerRadius), item.Style, in)
	case canvas.Circle:
		square := geom.Around(shape.Centre, 2*shape.Radius, 2*shape.Radius)
		return f.paint(rectangle(square, shape.Radius), item.Style, in)
	case canvas.Text:
		return f.text(shape, item.Style, in)
	case canvas.Image:
		if m := in.matrix; m.XY != 0 || m.XX < 0 || m.YY < 0 {
			return errors.New("it has an image that is turned")
		}
		shape.Box = in.place(shape.Box)
		f.marks = append(f.marks, mark{image: shape, clip: in.clip})
	case canvas.Group:
		for _, inner := range shape {
			if err := f.add(inner, in); err != nil {
				return err
			}
		}
	}
	return nil
}

// within returns what holds inside an item with the style s.
func (in inherited) within(s canvas.Style) inherited {
	in.matrix = in.matrix.Translate(s.Shift.X, s.Shift.Y).Rotate(gg.Radians(s.Angle))
	if s.Scale != (geom.Point{}) {
		in.matrix = in.matrix.Scale(s.Scale.X, s.Scale.Y)
	}
	if s.Clip.W > 0 {
		in.clip = in.place(s.Clip)
	}
	in.opacity *= cmp.Or(s.Opacity, 1)
	in.fill = cmp.Or(s.Fill, in.fill)
	in.anchor = cmp.Or(s.Anchor, in.anchor)
	return in
}

// place returns where an upright box ends up.
func (in inherited) place(b geom.Box) geom.Box {
	x, y := in.matrix.TransformPoint(b.X, b.Y)
	w, h := in.matrix.TransformVector(b.W, b.H)
	return geom.Rect(x, y, w, h)
}

func (f *flattener) paint(outline geom.Path, s canvas.Style, in inherited) error {
	zoom := math.Sqrt(math.Abs(in.matrix.XX*in.matrix.YY - in.matrix.XY*in.matrix.YX))
	m := mark{
		outline:   transformed(cubics(outline), in.matrix),
		fill:      faded(in.fill, in.opacity*cmp.Or(s.FillOpacity, 1)),
		width:     zoom * s.Width,
		roundCaps: s.RoundCaps,
		clip:      in.clip,
	}
	if m.width > 0 {
		m.stroke = faded(s.Stroke, in.opacity)
	}
	for _, dash := range s.Dashes {
		m.dashes = append(m.dashes, max(zoom*dash, 0.1))
	}
	const far = 500_000 // Beyond this distance, the rasteriser's numbers overflow.
	isFar := func(s geom.Segment) bool {
		return !(max(s.To.Length(), s.Control1.Length(), s.Control2.Length()) < far)
	}
	if m.width > far || slices.ContainsFunc(m.outline, isFar) {
		return errors.New("it has a shape that reaches far beyond its edges")
	}
	f.marks = append(f.marks, m)
	return nil
}

func faded(colour canvas.Colour, opacity float64) color.NRGBA {
	c, _ := colour.Parse()
	c.A = uint8(math.Round(float64(c.A) * opacity))
	return c
}
