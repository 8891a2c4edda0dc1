package frame

import (
	"image/color"
	"math"

	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/scale"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

// NameScale returns an axis with a slot for each name, and the length that the axis needs to show them all.
// Names that only count, such as 0, 1, 2, are thinned to the usual number and need no particular length.
func (f *Figure) NameScale(names []string, usual int) (s scale.Scale, length float64) {
	const pitch = 18.0 // from one name to the next, if they are slanted or one below the other
	length = pitch * float64(len(names))
	switch {
	case scale.Counting(names):
		s, length = scale.Names(names, usual), 0
	case length > MaxSide:
		s, length = scale.Names(names, usual), 0
		f.Remark("An axis shows %d of its %s.", len(s.Ticks), phrase.Count(len(names), "name"))
	default:
		s = scale.Names(names, len(names))
	}
	for i, tick := range s.Ticks {
		s.Ticks[i].Label = words.Clip(tick.Label, LabelSize, MaxLabel)
	}
	return s, length
}

// Axes has gonum/plot draw two axes and their grid within b, and returns the area that is left for data.
// It first makes b larger if that area would be narrower than least.X or lower than least.Y.
func (f *Figure) Axes(b *geom.Box, least geom.Point, x, y scale.Scale) geom.Box {
	// A larger box may lay out its labels differently, so it can take a few rounds to settle.
	for range 4 {
		p, c := f.layOutAxes(*b, x, y)
		area := dataArea(p, c)
		if area.W >= least.X && area.H >= least.Y {
			break
		}
		b.W += geom.WholePixels(max(0, least.X-area.W))
		b.H += geom.WholePixels(max(0, least.Y-area.H))
	}
	p, c := f.layOutAxes(*b, x, y)
	lines := axisCanvas{out: &f.Canvas}
	c.Canvas = &lines
	f.Group(canvas.Class("axes"), func() { p.Draw(c) }) // A script may draw these anew.
	f.Append(lines.names)
	return dataArea(p, c)
}

func (f *Figure) layOutAxes(b geom.Box, x, y scale.Scale) (*gonum.Plot, draw.Canvas) {
	p := gonum.New()
	p.BackgroundColor = nil
	styleAxis(&p.X, x, b.W)
	styleAxis(&p.Y, y, b.H)
	var labels []string
	for _, tick := range x.Ticks {
		if !tick.IsMinor() {
			labels = append(labels, tick.Label)
		}
	}
	crowded := (words.Widest(labels, LabelSize)+8)*float64(len(labels)) > b.W-70
	if crowded {
		p.X.Tick.Label.Rotation, p.X.Tick.Label.XAlign, p.X.Tick.Label.YAlign = math.Pi/4, draw.XRight, draw.YCenter
	}
	var lines plotter.Grid
	if !x.Named {
		lines.Vertical = thinLine(canvas.Faint)
	}
	if !y.Named {
		lines.Horizontal = thinLine(canvas.Faint)
	}
	p.Add(&lines)

	// Gonum's y points up. So it draws at negative y, and the axisCanvas changes the sign.
	return p, draw.Canvas{Rectangle: vg.Rectangle{
		Min: vg.Point{X: vg.Length(b.X), Y: vg.Length(-b.Bottom())},
		Max: vg.Point{X: vg.Length(b.Right()), Y: vg.Length(-b.Y)},
	}}
}

func dataArea(p *gonum.Plot, c draw.Canvas) geom.Box {
	area := p.DataCanvas(c)
	size := area.Size()
	return geom.Rect(float64(area.Min.X), float64(-area.Max.Y), float64(size.X), float64(size.Y)).Rounded()
}

// nameSize is the size of the name of an axis.
const nameSize = 14

func styleAxis(a *gonum.Axis, s scale.Scale, length float64) {
	a.Min, a.Max, a.Padding, a.LineStyle = 0, 1, 0, thinLine(canvas.Rule)
	a.Label.Text, a.Label.Padding = words.Lines(words.Wrap(s.Label, nameSize, length-60, MaxLines)...), 8
	a.Label.TextStyle.Font, a.Label.TextStyle.Color = font.From(words.Sans, nameSize), canvas.Ink
	a.Tick.Label.Font, a.Tick.Label.Color = font.From(words.Sans, LabelSize), canvas.Muted
	a.Tick.LineStyle, a.Tick.Length, a.Tick.Marker = thinLine(canvas.Rule), 6, gonum.ConstantTicks(s.Ticks)
}

func thinLine(colour canvas.Colour) draw.LineStyle { return draw.LineStyle{Color: colour, Width: 1} }

// An axisCanvas adds the lines and text of gonum's axes to a display list.
// The embedded recorder absorbs the calls that make no difference to them.
type axisCanvas struct {
	recorder.Canvas
	out    *canvas.Canvas
	names  canvas.Canvas // of the axes
	colour canvas.Colour
	angle  float64
}

func (c *axisCanvas) SetColor(colour color.Color) { c.colour = canvas.ColourOf(colour) }
func (c *axisCanvas) Rotate(angle float64)        { c.angle = angle }
func (c *axisCanvas) Pop()                        { c.angle = 0 }

func (c *axisCanvas) Stroke(path vg.Path) {
	points := make([]geom.Point, len(path))
	for i, part := range path {
		points[i] = geom.Pt(float64(part.Pos.X), float64(-part.Pos.Y))
	}
	c.out.Stroke(geom.Polyline(points...), c.colour, 1)
}

func (c *axisCanvas) FillString(face font.Face, baseline vg.Point, text string) {
	size := float64(face.Font.Size)
	middle := geom.Pt(float64(baseline.X), float64(-baseline.Y)-0.35*size)
	out := c.out
	if size == nameSize {
		out = &c.names
	}
	out.Text(middle, size, text, canvas.Filled(c.colour), canvas.Turned(-c.angle*180/math.Pi))
}
