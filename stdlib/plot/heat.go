package plot

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// A Heat is a heat map. Row 0 is at the top. Its methods return a changed copy.
type Heat struct {
	Title string
	// X names the columns and Y the rows. Without Names they are numbered from 0. Log has no effect.
	X, Y   Axis
	Values [][]float64
	// FromZero makes the colours include 0, as suits counts.
	FromZero bool
	// Note is printed under the figure.
	Note string
}

// HeatMap returns a heat map of rows, which must be of one length.
func HeatMap[T Number](rows [][]T) Heat {
	values := make([][]float64, len(rows))
	for i, row := range rows {
		values[i] = Floats(row)
	}
	return Heat{Values: values}
}

// Matrix returns a heat map of m. That of a large sparse matrix has a value for each block: its largest in magnitude.
func Matrix(m mat.Matrix) Heat {
	rows, columns := m.Dims()
	if visit := nonZeros(m); visit != nil && max(rows, columns) > maxHeatSide {
		return sparseHeat(rows, columns, visit)
	}
	values := make([][]float64, rows)
	for i := range values {
		values[i] = mat.Row(nil, i, m)
	}
	return Heat{Values: values}
}

// nonZeros returns the function that visits the elements of a sparse matrix, or nil for a dense one.
func nonZeros(m mat.Matrix) func(func(i, j int, v float64)) {
	switch m := m.(type) {
	case mat.Untransposer:
		if visit := nonZeros(m.Untranspose()); visit != nil {
			return func(see func(i, j int, v float64)) { visit(func(i, j int, v float64) { see(j, i, v) }) }
		}
	case mat.NonZeroDoer:
		return m.DoNonZero
	}
	return nil
}

func sparseHeat(rows, columns int, visit func(func(i, j int, v float64))) (h Heat) {
	// A round size of block gives the axis round numbers.
	divide := func(n int, axis *Axis) (size int) {
		size = 1
		for k := 0; size*maxHeatSide < n; k++ {
			size = size * []int{4, 5, 4}[k%3] / 2
		}
		for first := 0; first < n; first += size {
			axis.Names = append(axis.Names, strconv.Itoa(first))
		}
		return size
	}
	height, width := divide(rows, &h.Y), divide(columns, &h.X)
	for range h.Y.Names {
		h.Values = append(h.Values, make([]float64, len(h.X.Names)))
	}
	visit(func(i, j int, v float64) {
		if kept := &h.Values[i/height][j/width]; math.Abs(v) > math.Abs(*kept) || math.IsNaN(v) {
			*kept = v
		}
	})
	h.Note = fmt.Sprintf("Each block of %d × %d elements shows its largest in magnitude.", height, width)
	return h
}

// Titled returns h with a title.
func (h Heat) Titled(title string) Heat {
	h.Title = title
	return h
}

// Labels returns h with names for its axes.
func (h Heat) Labels(x, y string) Heat {
	h.X.Label, h.Y.Label = x, y
	return h
}

// Names returns h with a name for each column and row. Either list may be nil.
func (h Heat) Names(columns, rows []string) Heat {
	h.X.Names, h.Y.Names = columns, rows
	return h
}

const (
	maxVectorCells = 600
	maxHeatSide    = 256 // pixels of a larger map's image
)

// Display draws the heat map. It panics, with the reason, if lengths do not match.
func (h Heat) Display() display.Bundle { return h.figure().bundle() }

// String describes the heat map.
func (h Heat) String() string { return h.Display()[display.Text] }

func (h Heat) size() (rows, columns int) {
	if rows = len(h.Values); rows > 0 {
		columns = len(h.Values[0])
	}
	for i, row := range h.Values {
		if len(row) != columns {
			fail("row %d of the heat map has %s, but row 0 has %d", i, count(len(row), "value"), columns)
		}
	}
	if h.X.Names != nil && len(h.X.Names) != columns || h.Y.Names != nil && len(h.Y.Names) != rows {
		fail("the heat map has %s and %s, but names for %d and %d", count(columns, "column"), count(rows, "row"), len(h.X.Names), len(h.Y.Names))
	}
	return rows, columns
}

func (a Axis) name(i int) string {
	if a.Names != nil {
		return brief(a.Names[i])
	}
	return strconv.Itoa(i)
}

func (h Heat) figure() *figure {
	rows, columns := h.size()
	cells, missing, note := h.blocks(rows, columns)
	r := emptyRange()
	for _, row := range cells {
		for _, v := range row {
			if finite(v) {
				r.add(v)
			}
		}
	}
	note = sentences(h.Note, note, leftOut(missing, "value", notFinite))
	if r.empty() {
		return Chart{Title: h.Title, Note: note}.figure()
	}
	width := min(chartWidth-80, max(340, 100+(chartHeight-60)*float64(columns)/float64(rows)))
	f := &figure{width: margin + width + 120, height: chartHeight, title: h.Title, note: note}
	f.summary = fmt.Sprintf("heat map of %s and %s", count(rows, "row"), count(columns, "column"))
	f.details = fmt.Sprintf("  colours from %s to %s", number(r.lo), number(r.hi))
	x, y := nameScale(columns, 16, h.X.name), nameScale(rows, 20, h.Y.name)
	x.label, y.label = h.X.Label, h.Y.Label
	for i := range y.ticks {
		y.ticks[i].Value = 1 - y.ticks[i].Value
	}
	area := f.axes(box{margin, 14, width, chartHeight - 18}, x, y)
	if h.FromZero {
		r.add(0)
	}
	colours := newRamp(r)
	colours.drawBar(&f.svg, box{margin + width + 18, area.y, 14, area.h})

	if rows*columns > maxVectorCells || len(cells) < rows || len(cells[0]) < columns {
		f.image(area, colours.image(cells), ` style="image-rendering:pixelated"`)
		return f
	}
	l := h.layer(area, colours)
	f.group(` class="marks" shape-rendering="crispEdges"`, func() { l.drawBars(&f.svg, 1) })
	f.animate([]layer{l}, h.X, margin+width)
	return f
}

// layer returns a rectangle for each cell, with its value written on it if all have room.
func (h Heat) layer(area box, colours ramp) layer {
	l := layer{Series: Series{Kind: Bars}, colour: ink}
	w, height := area.w/float64(len(h.Values[0])), area.h/float64(len(h.Values))
	room := height > 17
	for i, row := range h.Values {
		for j, v := range row {
			if !finite(v) {
				continue
			}
			colour := colours.colour(colours.share(v))
			b := bar{
				box:     box{area.x + float64(j)*w, area.y + float64(i)*height, w + 0.4, height + 0.4},
				heading: fmt.Sprintf("row %s, column %s", h.Y.name(i), h.X.name(j)), value: number(v),
				colour: hex(colour), caption: roughly(v), captionFill: "white",
			}
			if color.GrayModel.Convert(colour).(color.Gray).Y > 118 {
				b.captionFill = "black"
			}
			room = room && textWidth(b.caption, smallSize) < w-4
			l.bars = append(l.bars, b)
		}
	}
	for i := 0; i < len(l.bars) && !room; i++ {
		l.bars[i].caption = ""
	}
	return l
}

// blocks returns the values, or the means of blocks of them if they are too many, and how many are not finite.
func (h Heat) blocks(rows, columns int) (means [][]float64, missing int, note string) {
	height, width := min(rows, maxHeatSide), min(columns, maxHeatSide)
	means = make([][]float64, height)
	for i := range means {
		interrupt.Check()
		means[i] = make([]float64, width)
		for j := range means[i] {
			block := h.Values[i*rows/height : (i+1)*rows/height]
			left, right := j*columns/width, (j+1)*columns/width
			size, sum, n := len(block)*(right-left), 0.0, 0
			for _, row := range block {
				for _, v := range row[left:right] {
					if finite(v) {
						sum += v / float64(size) // which cannot overflow
						n++
					}
				}
			}
			means[i][j] = sum * (float64(size) / float64(n))
			missing += size - n
		}
	}
	if height < rows || width < columns {
		note = fmt.Sprintf("The %d × %d values are shown as the means of %d × %d blocks.", rows, columns, height, width)
	}
	return means, missing, note
}

// A ramp maps values to colours. It runs from dark to light, or from blue through white to red if values have both signs.
type ramp struct {
	scale
	stops []color.RGBA
}

func newRamp(r valueRange) ramp {
	stops := []color.RGBA{{64, 20, 96, 255}, {52, 84, 146, 255}, {30, 144, 142, 255}, {104, 200, 98, 255}, {250, 230, 50, 255}}
	if r.lo < 0 && r.hi > 0 {
		r.lo, r.hi = -r.magnitude(), r.magnitude()
		stops = []color.RGBA{{20, 80, 160, 255}, {120, 175, 215, 255}, {242, 242, 240, 255}, {240, 160, 110, 255}, {170, 40, 20, 255}}
	}
	r = r.widened()
	s := scale{lo: r.lo, hi: r.hi}
	s.evenTicks(r, 7)
	return ramp{s, stops}
}

func (r ramp) colour(share float64) color.RGBA {
	place := min(1, max(0, share)) * float64(len(r.stops)-1)
	i := min(int(place), len(r.stops)-2)
	mix := func(a, b uint8) uint8 {
		return uint8(math.Round(float64(a) + (float64(b)-float64(a))*(place-float64(i))))
	}
	a, b := r.stops[i], r.stops[i+1]
	return color.RGBA{mix(a.R, b.R), mix(a.G, b.G), mix(a.B, b.B), 255}
}

// image returns a pixel for each value, clear where it is not finite.
func (r ramp) image(values [][]float64) image.Image {
	const top = 126
	colours := color.Palette{color.Transparent}
	for level := range top + 1 {
		colours = append(colours, r.colour(float64(level)/top))
	}
	img := image.NewPaletted(image.Rect(0, 0, len(values[0]), len(values)), colours)
	for i, row := range values {
		for j, v := range row {
			if finite(v) {
				img.SetColorIndex(j, i, 1+uint8(math.Round(r.share(v)*top)))
			}
		}
	}
	return img
}

func (r ramp) drawBar(s *svg, b box) {
	const steps = 64
	img := image.NewRGBA(image.Rect(0, 0, 1, steps))
	for i := range steps {
		img.Set(0, i, r.colour(1-(float64(i)+0.5)/steps))
	}
	s.image(b, img, "")
	for _, tick := range r.ticks {
		p := point{b.x + b.w, b.y + b.h*(1-tick.Value)}
		s.stroke(polyline(p, p.plus(point{4, 0})), rule, 1, "")
		s.text(p.plus(point{7, 0}), labelSize, tick.Label, quiet)
	}
}
