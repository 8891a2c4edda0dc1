package chart

import (
	"cmp"
	"slices"

	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/scale"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

const (
	overhang     = 2              // how far a value may reach beyond each side of its bar
	whiskerSpace = whiskerCap + 3 // from a whisker to the value beside it
)

// valueWidth returns the width of the value of bar i, together with its whisker if it has one.
func (s Series) valueWidth(i int) float64 {
	width := words.Width(scale.Roughly(s.Y[i]), frame.SmallSize)
	if s.hasWhisker(i) {
		width += whiskerCap + whiskerSpace
	}
	return width
}

// widthForValues returns how wide the data area must be for every bar to show its value.
// It returns 0 if the values alone would not fit on a page. They must then be read from the axis or a tooltip.
func (c *Chart) widthForValues() float64 {
	var widest, withWhisker, sideBySide float64
	for _, s := range c.Series {
		if s.Kind == Bars {
			sideBySide++
			for i := range s.Y {
				widest = max(widest, words.Width(scale.Roughly(s.Y[i]), frame.SmallSize))
				withWhisker = max(withWhisker, s.valueWidth(i))
			}
		}
	}
	needed := func(valueWidth float64) float64 {
		barWidth := valueWidth - 2*overhang + 1.5 // with the gap to the next bar
		return barWidth * sideBySide * float64(len(c.X.Names)) / barShare
	}
	if needed(widest) > frame.PageWidth-100 {
		return 0
	}
	return needed(withWhisker)
}

func haveRoomForValues(layers []layer) bool {
	return !slices.ContainsFunc(layers, layer.lacksRoomForValues)
}

func (l layer) lacksRoomForValues() bool {
	return slices.ContainsFunc(l.bars, func(b Bar) bool {
		return l.Kind == Bins || l.valueWidth(b.index) >= b.W+2*overhang
	})
}

func (l *layer) drawBars(out *canvas.Canvas, opacity float64) {
	for _, b := range l.bars {
		out.Rect(b.Box, cmp.Or(b.Colour, l.colour), canvas.Opacity(opacity))
		out.Text(b.Centre(), frame.SmallSize, b.Caption, canvas.Centred, canvas.Filled(b.CaptionFill))
	}
}

// whiskerShift returns how far a bar's whisker moves from the middle, to leave room for the value beside it.
func (l *layer) whiskerShift(b Bar) float64 {
	if !l.hasWhisker(b.index) {
		return 0
	}
	return min(0, b.W/2+overhang-l.valueWidth(b.index)+whiskerCap)
}

// annotate draws a bar's whisker and its value. The value stands just beyond the end of the bar, at the height
// that it names. So it stands beside a whisker.
func (l *layer) annotate(out *canvas.Canvas, p *plane, b Bar, withValue bool) {
	whisker := b.Centre().X
	if withValue {
		value := l.Y[b.index]
		at := geom.Pt(b.Centre().X, b.Y-9)
		if value < 0 {
			at.Y = b.Bottom() + 9
		}
		anchor := canvas.Centred
		if l.hasWhisker(b.index) {
			whisker += l.whiskerShift(b)
			at.X, anchor = whisker+whiskerSpace, nil
		}
		out.Text(at, frame.SmallSize, scale.Roughly(value), anchor)
	}
	l.drawWhisker(out, p, whisker, b.index, canvas.Ink)
}

// DrawCells draws the cells of a heat map, which fill an area of f, and gives them tooltips.
func DrawCells(f *frame.Figure, cells []Bar, area geom.Box) {
	l := layer{Series: Series{Kind: Bars}, colour: canvas.Ink, bars: cells}
	f.Group(canvas.With(canvas.Class("marks"), canvas.Crisp), func() { l.drawBars(&f.Canvas, 1) })
	liveCells(l, area).addTo(f, geom.Pt(f.Width, f.Height))
}
