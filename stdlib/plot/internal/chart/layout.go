package chart

import (
	"math"
	"slices"

	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/scale"
)

// A layer is one series in pixels. The picture and the script both get their marks from layers.
type layer struct {
	Series
	colour canvas.Colour
	dashes []float64
	symbol geom.Symbol
	spots  []spot
	bars   []Bar
}

// A spot is the place of point number index of a series.
type spot struct {
	geom.Point
	index int
	first bool // no line leads to it
}

// A Bar is a rectangle with the texts of its tooltip. The cells of a heat map also have a colour and a caption.
type Bar struct {
	geom.Box
	Heading, Value      string
	Caption             string
	Colour, CaptionFill canvas.Colour
	index               int
	left, right         float64 // on the x axis
}

// A plane maps a chart's values to pixels.
type plane struct {
	area geom.Box
	x, y scale.Scale
}

func (p *plane) at(x, y float64) geom.Point {
	const far = 30 // A steep curve leaves the area, but not by so much that its dashes take long to draw.
	return geom.Point{
		X: p.area.X + p.area.W*min(far, max(-far, p.x.Share(x))),
		Y: p.area.Y + p.area.H*(1-min(far, max(-far, p.y.Share(y)))),
	}
}

// height returns the pixel row of y, kept within the area. Zero on a log axis lies at the bottom.
func (p *plane) height(y float64) float64 {
	if p.y.Log && y <= 0 {
		return p.area.Bottom()
	}
	return p.area.Y + p.area.H*(1-min(1, max(0, p.y.Share(y))))
}

// styled returns a layer for each series, with no marks yet.
func (c *Chart) styled() []layer {
	patterns := [...][]float64{{7, 4}, {2, 4}, {10, 4, 2, 4}, {14, 6}}
	layers := make([]layer, len(c.Series))
	var coloured, curves int
	for i, s := range c.Series {
		layers[i] = layer{Series: s, colour: canvas.Muted}
		if s.Kind == Dashed {
			layers[i].dashes = patterns[curves%len(patterns)]
			curves++
		} else {
			layers[i].colour = canvas.Palette[coloured%len(canvas.Palette)]
			layers[i].symbol = geom.Symbol(coloured+coloured/len(canvas.Palette)) % geom.Symbols
			coloured++
		}
	}
	return layers
}

// The bars of one name together fill at most barShare of its slot, and one bar is at most maxBarWidth wide.
const barShare, maxBarWidth = 0.76, 90

// place gives the layers their marks.
func (c *Chart) place(layers []layer, p *plane) {
	var barLayers []*layer
	points := 0
	for _, l := range layers {
		points += len(l.Y)
	}
	for i := range layers {
		switch l := &layers[i]; l.Kind {
		case Bars:
			barLayers = append(barLayers, l)
		case Bins:
			c.placeBars(l, p, 0, 0)
		default:
			c.placeSpots(l, p, points > maxLiveMarks)
		}
	}
	for i, l := range barLayers {
		width := min(barShare/float64(len(barLayers)), maxBarWidth*float64(len(c.X.Names))/p.area.W)
		c.placeBars(l, p, (float64(i)-float64(len(barLayers))/2)*width, width)
	}
}

// placeBars puts each bar at an offset from its x. Bins have their own edges.
func (c *Chart) placeBars(l *layer, p *plane, offset, width float64) {
	for i, y := range l.Y {
		if !c.holds(&l.Series, i) {
			continue
		}
		left, right := l.X[i]+offset, l.X[i]+offset+width
		if l.Kind == Bins {
			right = l.X[i+1]
		}
		bar := Bar{index: i, left: left, right: right, Heading: l.heading(i, c.X), Value: l.value(i)}
		left, right = p.at(left, y).X, p.at(right, y).X
		gap := min(1, (right-left)/6)
		end, base := p.height(y), p.height(0)
		bar.Box = geom.Rect(left+gap/2, min(end, base), right-left-gap, math.Abs(end-base))
		if y != 0 {
			bar.H = max(bar.H, 1)
		}
		l.bars = append(l.bars, bar)
	}
}

// A column holds the first, highest, lowest and last of the consecutive points of a line in one column of pixels.
// These four draw the same line as all the points do.
type column struct {
	spots [4]spot
	used  bool
}

// flush appends the column's spots in the order of the series, and empties the column.
func (c *column) flush(spots []spot) []spot {
	if !c.used {
		return spots
	}
	if c.spots[1].index > c.spots[2].index {
		c.spots[1], c.spots[2] = c.spots[2], c.spots[1]
	}
	c.used = false
	return append(spots, slices.Compact(c.spots[:])...)
}

// placeSpots keeps every point of a scatter. If it may thin a line, it keeps at most four in each [column].
func (c *Chart) placeSpots(l *layer, p *plane, mayThin bool) {
	const leftmost, highest, lowest, rightmost = 0, 1, 2, 3
	var col column
	first := true
	if l.Kind == Points {
		l.spots = make([]spot, 0, len(l.Y))
	}
	for i, y := range l.Y {
		if i%(1<<16) == 0 {
			interrupt.Check()
		}
		if !c.holds(&l.Series, i) {
			l.spots, first = col.flush(l.spots), true
			continue
		}
		s := spot{p.at(l.X[i], y), i, first}
		first = false
		switch {
		case l.Kind == Points || !mayThin:
			l.spots = append(l.spots, s)
		case !col.used || math.Floor(s.X) != math.Floor(col.spots[leftmost].X):
			l.spots = col.flush(l.spots)
			col = column{[4]spot{s, s, s, s}, true}
		default:
			col.spots[rightmost] = s
			if s.Y < col.spots[highest].Y {
				col.spots[highest] = s
			} else if s.Y > col.spots[lowest].Y {
				col.spots[lowest] = s
			}
		}
	}
	l.spots = col.flush(l.spots)
}

// runs returns the spots in unbroken stretches.
func (l *layer) runs() [][]spot {
	var runs [][]spot
	start := 0
	for i := 1; i <= len(l.spots); i++ {
		if i == len(l.spots) || l.spots[i].first {
			runs, start = append(runs, l.spots[start:i]), i
		}
	}
	return runs
}

// radius returns the size of the layer's symbols, or 0 if it has too many points for them.
func (l *layer) radius() float64 {
	switch n := len(l.Y); {
	case l.Kind == Dashed, l.Kind == Lines && n > 40:
		return 0
	case n > 300:
		return 2.2
	}
	return 3.8
}

// opacity lets marks that may cover each other show through.
func (l *layer) opacity(layers int) float64 {
	if l.Kind == Points && len(l.Y) > 40 || l.Kind == Bins && layers > 1 {
		return 0.65
	}
	return 1
}

func (l *layer) lineWidth() float64 {
	if l.Kind == Dashed || len(l.spots) > 500 {
		return 1.5
	}
	return 2.2
}
