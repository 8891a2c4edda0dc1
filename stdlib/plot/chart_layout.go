package plot

import (
	"fmt"
	"math"
	"slices"

	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// A layer is one series in pixels. The picture and ECharts are both drawn from layers.
type layer struct {
	Series
	colour, dashes string
	symbol         symbol
	spots          []spot
	bars           []bar
}

// A spot is point number index of a series.
type spot struct {
	point
	index int
	first bool // no line leads to it
}

// A bar is a rectangle with the texts of its tooltip. A heat map's cells have their own colour and caption.
type bar struct {
	box
	index                        int
	heading, value               string
	colour, caption, captionFill string
}

// Why values are left out.
const (
	notFinite   = "NaN or infinite"
	notPositive = "zero or negative, on a log axis"
)

func leftOut(n int, noun, reason string) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("Left out: %s (%s).", count(n, noun), reason)
}

func (a Axis) holds(v float64) bool { return finite(v) && (v > 0 || !a.Log) }

// holds reports whether point i of s can be drawn.
func (c *Chart) holds(s *Series, i int) bool {
	return c.X.holds(s.X[i]) && c.Y.holds(s.Y[i]) && (s.Kind != Bins || c.X.holds(s.X[i+1]))
}

// ranges returns what the axes must cover, and a note on the points that they cannot.
func (c *Chart) ranges() (x, y valueRange, note string) {
	x, y = emptyRange(), emptyRange()
	var curves []valueRange
	var curvesX []float64
	var broken, negative int
	hasBars := false
	for _, s := range c.Series {
		interrupt.Check()
		curve := emptyRange()
		for i, v := range s.Y {
			switch {
			case s.Kind == Dashed:
				if c.holds(&s, i) {
					curve.add(v)
					curvesX = append(curvesX, s.X[i])
				}
			case c.holds(&s, i):
				x.add(s.X[i])
				y.add(v)
				if s.Kind == Bins {
					x.add(s.X[i+1])
				}
				if s.Low != nil && c.Y.holds(s.Low[i]) {
					y.add(s.Low[i])
				}
				if s.High != nil && c.Y.holds(s.High[i]) {
					y.add(s.High[i])
				}
			case !finite(v) || !finite(s.X[i]):
				broken++
			case s.Kind != Bins || v != 0: // an empty bin looks right
				negative++
			}
		}
		if !curve.empty() {
			curves = append(curves, curve)
		}
		hasBars = hasBars || s.Kind == Bars || s.Kind == Bins
	}
	if y.empty() { // the curves are all there is
		for _, v := range curvesX {
			x.add(v)
		}
	}
	y = c.Y.admit(y, curves)
	switch {
	case y.empty():
	case !c.Y.Log && (hasBars || y.lo > 0 && y.lo < y.hi/3):
		y.add(0)
	case hasBars:
		y.add(max(y.lo/2.1, math.SmallestNonzeroFloat64)) // so that the lowest bar has a height
	}
	y.powersOfTwo = y.powersOfTwo && y.lo < y.hi
	return x, y, sentences(leftOut(broken, "point", notFinite), leftOut(negative, "point", notPositive))
}

// admit widens the data's range for reference curves: always so far that each curve shows,
// and beyond that only while the data keep about half the height.
func (a Axis) admit(data valueRange, curves []valueRange) valueRange {
	floor, ceiling := math.Inf(-1), math.Inf(1)
	if span := data.hi - data.lo; span > 0 && a.Log {
		ratio := max(math.Sqrt(data.hi/data.lo), 10)
		floor, ceiling = data.lo/ratio, data.hi*ratio
	} else if span > 0 {
		floor, ceiling = data.lo-span, data.hi+span*1.5
	}
	for _, curve := range curves {
		data.add(min(max(curve.lo, floor), curve.hi))
		data.add(max(min(curve.hi, ceiling), curve.lo))
	}
	return data
}

func (a Axis) scale(r valueRange, parts float64) (s scale) {
	switch {
	case len(a.Names) > 0:
		s = nameScale(len(a.Names), 32, func(i int) string { return a.Names[i] })
	case a.Log:
		s = logScale(r, parts)
	default:
		s = linearScale(r, parts)
	}
	s.label = a.Label
	return s
}

// text writes a value as a tooltip shows it.
func (a Axis) text(v float64) string {
	if i := int(v); float64(i) == v && i >= 0 && i < len(a.Names) {
		return brief(a.Names[i])
	}
	if a.Label == "" {
		return number(v)
	}
	return brief(a.Label) + " = " + number(v)
}

// value writes Y[i] with its spread.
func (s Series) value(i int) string {
	if s.Low == nil || s.Low[i] == s.High[i] {
		return number(s.Y[i])
	}
	return fmt.Sprintf("%s (%s to %s)", number(s.Y[i]), number(s.Low[i]), number(s.High[i]))
}

// A frame maps a chart's values to pixels.
type frame struct {
	area box
	x, y scale
}

func (f *frame) at(x, y float64) point {
	const far = 30 // a steep curve leaves the area, but not by so much that its dashes take long to draw
	return point{
		f.area.x + f.area.w*min(far, max(-far, f.x.share(x))),
		f.area.y + f.area.h*(1-min(far, max(-far, f.y.share(y)))),
	}
}

// height returns the pixel row of y, kept within the area. Zero on a log axis lies at the bottom.
func (f *frame) height(y float64) float64 {
	if f.y.log && y <= 0 {
		return f.area.y + f.area.h
	}
	return f.area.y + f.area.h*(1-min(1, max(0, f.y.share(y))))
}

// styled returns a layer for each series, with no marks yet.
func (c *Chart) styled() []layer {
	patterns := [...]string{"7 4", "2 4", "10 4 2 4", "14 6"}
	layers := make([]layer, len(c.Series))
	var coloured, curves int
	for i, s := range c.Series {
		layers[i] = layer{Series: s, colour: muted}
		if s.Kind == Dashed {
			layers[i].dashes = patterns[curves%len(patterns)]
			curves++
		} else {
			layers[i].colour = palette[coloured%len(palette)]
			layers[i].symbol = symbol(coloured+coloured/len(palette)) % symbols
			coloured++
		}
	}
	return layers
}

// place gives the layers their marks.
func (c *Chart) place(layers []layer, f *frame) {
	var barLayers []*layer
	for i := range layers {
		switch l := &layers[i]; l.Kind {
		case Bars:
			barLayers = append(barLayers, l)
		case Bins:
			c.placeBars(l, f, 0, 0)
		default:
			c.placeSpots(l, f)
		}
	}
	for i, l := range barLayers {
		width := min(0.76/float64(len(barLayers)), 90*float64(len(c.X.Names))/f.area.w)
		c.placeBars(l, f, (float64(i)-float64(len(barLayers))/2)*width, width)
	}
}

// placeBars puts each bar at an offset from its x. Bins have their own edges.
func (c *Chart) placeBars(l *layer, f *frame, offset, width float64) {
	for i, y := range l.Y {
		if !c.holds(&l.Series, i) {
			continue
		}
		left, right, heading := l.X[i]+offset, l.X[i]+offset+width, c.X.text(l.X[i])
		if l.Kind == Bins {
			right, heading = l.X[i+1], binLabel(l.X, i)
		}
		left, right = f.at(left, y).x, f.at(right, y).x
		gap := min(1, (right-left)/6)
		top, base := f.height(y), f.height(0)
		b := box{left + gap/2, min(top, base), right - left - gap, math.Abs(top - base)}
		if y != 0 {
			b.h = max(b.h, 1)
		}
		l.bars = append(l.bars, bar{box: b, index: i, heading: heading, value: l.value(i)})
	}
}

// placeSpots keeps, of a line's run of points within one column of pixels, the first, highest, lowest and last.
// That draws the same line, however many points there are.
func (c *Chart) placeSpots(l *layer, f *frame) {
	var run [4]spot
	running, first := false, true
	if l.Kind == Points {
		l.spots = make([]spot, 0, len(l.Y))
	}
	flush := func() {
		if running {
			if run[1].index > run[2].index {
				run[1], run[2] = run[2], run[1]
			}
			l.spots = append(l.spots, slices.Compact(run[:])...)
		}
		running = false
	}
	for i, y := range l.Y {
		if i%(1<<16) == 0 {
			interrupt.Check()
		}
		if !c.holds(&l.Series, i) {
			flush()
			first = true
			continue
		}
		s := spot{f.at(l.X[i], y), i, first}
		first = false
		if l.Kind == Points {
			l.spots = append(l.spots, s)
		} else if !running || math.Floor(s.x) != math.Floor(run[0].x) {
			flush()
			run, running = [4]spot{s, s, s, s}, true
		} else if run[3] = s; s.y < run[1].y {
			run[1] = s
		} else if s.y > run[2].y {
			run[2] = s
		}
	}
	flush()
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
