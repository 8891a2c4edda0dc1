// Package heat draws heat maps. Its type mirrors that of package plot, where it is documented.
package heat

import (
	"fmt"
	"image/color"
	"strconv"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/chart"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/scale"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

type Heat struct {
	Title, Note string
	X, Y        chart.Axis
	Values      [][]float64
	FromZero    bool
}

const (
	maxVectorCells = 600
	MaxSide        = 256 // A larger map is divided into this many blocks on a side.
	colourBarRoom  = 120
)

func (h Heat) size() (rows, columns int) {
	rows = len(h.Values)
	if rows > 0 {
		columns = len(h.Values[0])
	}
	for i, row := range h.Values {
		if len(row) != columns {
			frame.Fail("row %d of the heat map has %s, but row 0 has %d", i, phrase.Count(len(row), "value"), columns)
		}
	}
	if h.X.Names != nil && len(h.X.Names) != columns || h.Y.Names != nil && len(h.Y.Names) != rows {
		frame.Fail("the heat map has %s and %s, but names for %d and %d",
			phrase.Count(columns, "column"), phrase.Count(rows, "row"), len(h.X.Names), len(h.Y.Names))
	}
	return rows, columns
}

// names returns the names of an axis with n slots, which are numbers by default.
func names(a chart.Axis, n int) []string {
	for i := len(a.Names); i < n; i++ {
		a.Names = append(a.Names, strconv.Itoa(i))
	}
	return a.Names
}

// Figure draws the heat map.
func (h Heat) Figure() *frame.Figure {
	rows, columns := h.size()
	cells, missing, note := h.blocks(rows, columns)
	r := scale.EmptyRange()
	for _, row := range cells {
		for _, v := range row {
			if scale.Finite(v) {
				r.Add(v)
			}
		}
	}
	note = words.Sentences(h.Note, note, chart.LeftOut(missing, "value", chart.NotFinite))
	if r.Empty() {
		return chart.Chart{Title: h.Title, Note: note}.Figure()
	}
	f := &frame.Figure{Title: h.Title, Note: note}
	f.Summary = fmt.Sprintf("heat map of %s and %s", phrase.Count(rows, "row"), phrase.Count(columns, "column"))
	f.Details = fmt.Sprintf("  colours from %s to %s", words.Number(r.Lo), words.Number(r.Hi))
	h.X.Names, h.Y.Names = names(h.X, columns), names(h.Y, rows)
	asPixels := rows*columns > maxVectorCells || max(rows, columns) > MaxSide
	var captioned geom.Point
	if !asPixels {
		captioned = h.sizeForCaptions()
	}
	area := h.drawAxes(f, captioned)
	if h.FromZero {
		r.Add(0)
	}
	colours := newRamp(r)
	colours.drawBar(&f.Canvas, geom.Rect(f.Width-colourBarRoom+18, area.Y, 14, area.H))
	if asPixels {
		f.Image(area, colours.image(cells), canvas.Crisp)
	} else {
		chart.DrawCells(f, h.cells(area, colours, captioned.X > 0), area)
	}
	return f
}

// sizeForCaptions returns the size at which every cell has room for its value, or zero if a page is too small for that.
func (h Heat) sizeForCaptions() geom.Point {
	widest := 0.0
	for _, row := range h.Values {
		for _, v := range row {
			widest = max(widest, words.Width(scale.Roughly(v), frame.SmallSize))
		}
	}
	size := geom.Pt((widest+4)*float64(len(h.X.Names)), 17*float64(len(h.Y.Names)))
	if max(size.X, size.Y) > frame.PageWidth-colourBarRoom-80 {
		return geom.Point{}
	}
	return size
}

// drawAxes gives the figure its size, and returns the area for the cells, which is at least as large as least.
func (h Heat) drawAxes(f *frame.Figure, least geom.Point) geom.Box {
	x, forColumns := f.NameScale(h.X.Names, 16)
	y, forRows := f.NameScale(h.Y.Names, 20)
	x.Label, y.Label = h.X.Label, h.Y.Label
	for i := range y.Ticks {
		y.Ticks[i].Value = 1 - y.Ticks[i].Value // Row 0 is at the top.
	}
	forSquareCells := 100 + (chart.Height-60)*float64(len(h.X.Names))/float64(len(h.Y.Names))
	box := geom.Rect(frame.Margin, 14, min(chart.Width-80, max(340, forSquareCells)), chart.Height-18)
	area := f.Axes(&box, geom.Pt(max(least.X, forColumns, 160), max(least.Y, forRows, 240)), x, y)
	f.Width, f.Height = geom.Tenth(box.Right()+colourBarRoom), box.Bottom()+4
	return area
}

// cells returns a rectangle for each finite value.
func (h Heat) cells(area geom.Box, colours ramp, captioned bool) (cells []chart.Bar) {
	const overlap = 0.4 // keeps the paper from showing between cells
	width, height := area.W/float64(len(h.X.Names)), area.H/float64(len(h.Y.Names))
	for i, row := range h.Values {
		for j, v := range row {
			if !scale.Finite(v) {
				continue
			}
			colour := colours.colour(colours.Share(v))
			cell := chart.Bar{
				Box:     geom.Rect(area.X+float64(j)*width, area.Y+float64(i)*height, width+overlap, height+overlap),
				Heading: fmt.Sprintf("row %s, column %s", words.Brief(h.Y.Names[i]), words.Brief(h.X.Names[j])),
				Value:   words.Number(v),
				Colour:  canvas.ColourOf(colour),
			}
			if captioned {
				// These are names and not the theme's colours, because a cell is the same in both themes.
				cell.Caption, cell.CaptionFill = scale.Roughly(v), "white"
				if color.GrayModel.Convert(colour).(color.Gray).Y > 118 {
					cell.CaptionFill = "black"
				}
			}
			cells = append(cells, cell)
		}
	}
	return cells
}

// blocks returns the values, or the means of blocks of them if they are too many, and how many are not finite.
func (h Heat) blocks(rows, columns int) (means [][]float64, missing int, note string) {
	height, width := min(rows, MaxSide), min(columns, MaxSide)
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
					if scale.Finite(v) {
						sum += v / float64(size) // Dividing first keeps the sum from overflowing.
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
