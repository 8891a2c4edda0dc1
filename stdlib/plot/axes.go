package plot

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
)

// axes has gonum/plot lay out and draw two axes and their grid within b, and returns the area left for data.
func (f *figure) axes(b box, x, y scale) box {
	p := gonum.New()
	p.BackgroundColor = nil
	style(&p.X, x, b.w)
	style(&p.Y, y, b.h)
	widest := 0.0
	for _, tick := range x.ticks {
		widest = max(widest, textWidth(tick.Label, labelSize))
	}
	labels := len(slices.DeleteFunc(slices.Clone(x.ticks), gonum.Tick.IsMinor))
	if (widest+8)*float64(labels) > b.w-70 {
		p.X.Tick.Label.Rotation, p.X.Tick.Label.XAlign, p.X.Tick.Label.YAlign = math.Pi/4, draw.XRight, draw.YCenter
	}
	var grid plotter.Grid
	if !x.named {
		grid.Vertical = pen(faint)
	}
	if !y.named {
		grid.Horizontal = pen(faint)
	}
	p.Add(&grid)

	// gonum's y runs upwards, so it works below the zero line and the canvas changes the sign.
	c := draw.Canvas{Canvas: &axisCanvas{svg: &f.svg}, Rectangle: vg.Rectangle{
		Min: vg.Point{X: vg.Length(b.x), Y: vg.Length(-b.y - b.h)},
		Max: vg.Point{X: vg.Length(b.x + b.w), Y: vg.Length(-b.y)},
	}}
	p.Draw(c)
	area := p.DataCanvas(c)
	return box{tenth(float64(area.Min.X)), tenth(float64(-area.Max.Y)), tenth(float64(area.Size().X)), tenth(float64(area.Size().Y))}
}

func style(a *gonum.Axis, s scale, length float64) {
	a.Min, a.Max, a.Padding, a.LineStyle = 0, 1, 0, pen(rule)
	a.Label.Text, a.Label.Padding = clip(s.label, 14, length-60), 8
	a.Label.TextStyle.Font, a.Label.TextStyle.Color = font.From(sans, 14), svgColour(ink)
	a.Tick.Label.Font, a.Tick.Label.Color = font.From(sans, labelSize), svgColour(muted)
	a.Tick.LineStyle, a.Tick.Length, a.Tick.Marker = pen(rule), 6, gonum.ConstantTicks(s.ticks)
}

func pen(colour string) draw.LineStyle { return draw.LineStyle{Color: svgColour(colour), Width: 1} }

// An svgColour is a colour written as #rrggbb.
type svgColour string

func (c svgColour) RGBA() (r, g, b, a uint32) {
	_, _ = fmt.Sscanf(string(c), "#%02x%02x%02x", &r, &g, &b)
	return r * 0x101, g * 0x101, b * 0x101, 0xffff
}

func hex(c color.Color) string {
	if s, ok := c.(svgColour); ok {
		return string(s)
	}
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}

// An axisCanvas writes the lines and text of gonum's axes in the theme's colours and fonts.
// The recorder absorbs the calls that make no difference to them.
type axisCanvas struct {
	recorder.Canvas
	svg    *svg
	colour color.Color
	angle  float64
}

func (c *axisCanvas) SetColor(colour color.Color) { c.colour = colour }
func (c *axisCanvas) Rotate(angle float64)        { c.angle = angle }
func (c *axisCanvas) Pop()                        { c.angle = 0 }

func (c *axisCanvas) Stroke(path vg.Path) {
	points := make([]point, len(path))
	for i, part := range path {
		points[i] = point{float64(part.Pos.X), float64(-part.Pos.Y)}
	}
	c.svg.stroke(polyline(points...), hex(c.colour), 1, "")
}

func (c *axisCanvas) FillString(face font.Face, at vg.Point, text string) {
	attributes, size := ` fill="`+hex(c.colour)+`"`, float64(face.Font.Size)
	if c.angle != 0 {
		attributes += fmt.Sprintf(` transform="rotate(%s)"`, pixels(-c.angle*180/math.Pi))
	}
	c.svg.text(point{float64(at.X), float64(-at.Y) - 0.35*size}, size, text, attributes)
}
