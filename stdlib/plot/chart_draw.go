package plot

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/stdlib/display"
)

const (
	chartWidth, chartHeight = 680.0, 400.0
	// Beyond these numbers of marks a chart stays a picture, and then its marks become pixels.
	maxLiveMarks    = 3000
	maxVectorPoints = 2000
	maxVectorSpots  = 16000
)

// Display draws the chart. It panics, with the reason, if the lengths within a series do not match.
func (c Chart) Display() display.Bundle { return measuredIf(c.Measured, c.figure().bundle()) }

// String describes the chart, with its values if they are few.
func (c Chart) String() string { return c.Display()[display.Text] }

func (c Chart) figure() *figure {
	c.check()
	c.Series, c.Y.Names = slices.Clone(c.Series), nil
	for i, s := range c.Series {
		c.Series[i].X = s.xs()
	}
	xs, ys, note := c.ranges()
	f := &figure{width: chartWidth, height: chartHeight, title: c.Title, note: sentences(c.Note, note)}
	f.summary, f.details = c.describe()
	fr := &frame{x: c.X.scale(xs, 9), y: c.Y.scale(ys, 8)}
	if ys.empty() {
		fr.x.ticks, fr.y.ticks = nil, nil
	}
	fr.area = f.axes(box{margin, 14, chartWidth - 2*margin - 4, chartHeight - 18}, fr.x, fr.y)
	layers := c.styled()
	c.place(layers, fr)
	f.sideLegend(layers)
	if ys.empty() {
		f.text(fr.area.centre(), 15, "no data", centred+quiet)
		return f
	}

	var points, spots, marks int
	for i := range layers {
		l := &layers[i]
		f.group(seriesAttribute(i), func() { l.drawSpread(&f.svg, fr) })
		if l.Kind == Points {
			points += len(l.spots)
		}
		spots += len(l.spots)
		marks += len(l.spots) + len(l.bars)
	}
	dense := points > maxVectorPoints || spots > maxVectorSpots
	f.group(` class="marks"`, func() {
		for i := range layers {
			layers[i].drawBars(&f.svg, layers[i].opacity(len(layers)))
		}
		if dense {
			f.rasterise(layers, fr.area)
			return
		}
		for i := range layers {
			if l := &layers[i]; l.Kind != Dashed {
				l.drawSpots(&f.svg)
			}
		}
	})
	f.overlays(layers, fr)
	if !dense && marks <= maxLiveMarks {
		f.animate(layers, c.X, chartWidth)
	}
	return f
}

// seriesAttribute lets the script hide an element together with series i.
func seriesAttribute(i int) string { return fmt.Sprintf(` data-series="%d"`, i) }

// overlays draws reference curves, and the values of bars if all have room.
func (f *figure) overlays(layers []layer, fr *frame) {
	room := true
	for _, l := range layers {
		for _, b := range l.bars {
			room = room && l.Kind == Bars && textWidth(roughly(l.Y[b.index]), smallSize) < b.w+4
		}
	}
	for i, l := range layers {
		f.group(seriesAttribute(i), func() {
			if a := fr.area; l.Kind == Dashed {
				f.add(`<svg x="%v" y="%v" width="%v" height="%v" viewBox="%[1]v %[2]v %[3]v %[4]v" style="overflow:hidden">`, a.x, a.y, a.w, a.h)
				l.drawSpots(&f.svg)
				f.add("</svg>")
			}
			for _, b := range l.bars {
				top := b.y
				if l.Low != nil {
					l.drawWhisker(&f.svg, fr, b.centre().x, b.index, ink)
					if l.Low[b.index] < l.High[b.index] {
						top = min(top, fr.height(l.High[b.index]))
					}
				}
				if room {
					f.text(point{b.centre().x, top - 9}, smallSize, roughly(l.Y[b.index]), centred)
				}
			}
		})
	}
}

// roughly writes x with three significant digits, but keeps all the digits of a whole part.
func roughly(x float64) string {
	if size := math.Abs(x); size >= 100 && size < 1e9 {
		return tickLabel(math.Round(x), false)
	}
	return strings.Replace(fmt.Sprintf("%.3g", x), "-", "−", 1)
}

func (l *layer) drawBars(s *svg, alpha float64) {
	for _, b := range l.bars {
		colour := l.colour
		if b.colour != "" {
			colour = b.colour
		}
		if alpha < 1 {
			s.rect(b.box, colour, opacity(alpha))
		} else {
			s.rect(b.box, colour, "")
		}
		s.text(b.centre(), smallSize, b.caption, centred+` fill="`+b.captionFill+`"`)
	}
}

func (l *layer) lineWidth() float64 {
	if l.Kind == Dashed || len(l.spots) > 500 {
		return 1.5
	}
	return 2.2
}

func (l *layer) drawSpots(s *svg) {
	var line, dots strings.Builder
	for _, run := range l.runs() {
		points := make([]point, len(run))
		for i, spot := range run {
			points[i] = spot.point
			if r := l.radius(); r > 0 {
				dots.WriteString(l.symbol.path(spot.point, r))
			} else if len(run) == 1 && l.Kind == Lines {
				dots.WriteString(disc.path(spot.point, 1.5))
			}
		}
		if l.Kind != Points {
			line.WriteString(polyline(points...))
		}
	}
	l.strokeLine(s, line.String())
	s.fill(dots.String(), l.colour, opacity(l.opacity(1)))
}

func (l *layer) strokeLine(s *svg, path string) {
	if l.Kind == Dashed {
		s.stroke(path, l.colour, l.lineWidth(), dashed(l.dashes))
	} else {
		s.stroke(path, l.colour, l.lineWidth(), "")
	}
}

// drawSpread draws a band along a line, and whiskers on points that stand alone.
func (l *layer) drawSpread(s *svg, f *frame) {
	if l.Low == nil || len(l.spots) > maxVectorSpots {
		return
	}
	for _, run := range l.runs() {
		if l.Kind == Points || len(run) == 1 {
			for _, spot := range run {
				l.drawWhisker(s, f, spot.x, spot.index, l.colour)
			}
			continue
		}
		outline := make([]point, 2*len(run))
		for i, spot := range run {
			lo, hi := l.Y[spot.index], l.Y[spot.index]
			for j := spot.index; j == spot.index || i+1 < len(run) && j < run[i+1].index; j++ { // with the points thinned away
				if l.Low[j] < lo {
					lo = l.Low[j]
				}
				if l.High[j] > hi {
					hi = l.High[j]
				}
			}
			outline[i], outline[len(outline)-1-i] = point{spot.x, f.height(hi)}, point{spot.x, f.height(lo)}
		}
		s.fill(polygon(outline...), l.colour, opacity(0.22))
	}
}

func (l *layer) drawWhisker(s *svg, f *frame, x float64, i int, colour string) {
	if l.Low[i] < l.High[i] {
		s.stroke(fmt.Sprintf("M%vh8h-4V%sh-4h8", point{x - 4, f.height(l.Low[i])}, pixels(f.height(l.High[i]))), colour, 1.2, "")
	}
}

// sideLegend lists the named layers to the right of the chart, and makes the figure wider for them.
func (f *figure) sideLegend(layers []layer) {
	const widest, lineHeight = 200, 16
	p := point{chartWidth + keyWidth/2, 24}
	for i, l := range layers {
		label := wrap(l.Name, labelSize, widest, 3)
		if len(label) == 0 {
			continue
		}
		f.group(fmt.Sprintf(` data-key="%d"`, i), func() {
			f.rect(box{chartWidth, p.y - 10, keyWidth + 8, 20}, paper, "") // something to click on
			l.drawSample(&f.svg, p)
			for _, line := range label {
				f.text(point{chartWidth + keyWidth + 7, p.y}, labelSize, line, "")
				f.width = max(f.width, wholePixels(chartWidth+keyWidth+7+textWidth(line, labelSize)+margin))
				p.y += lineHeight
			}
		})
		p.y += 7
		f.height = max(f.height, p.y)
	}
}

func (l *layer) drawSample(s *svg, p point) {
	if l.Kind == Bars || l.Kind == Bins {
		s.rect(around(p, 18, 12), l.colour, "")
		return
	}
	if l.Kind != Points {
		l.strokeLine(s, sampleLine(p).path())
	}
	if l.radius() > 0 {
		s.fill(l.symbol.path(p, 3.8), l.colour, "")
	}
}

// describe returns the chart in words: what it is, and a line for each series.
func (c *Chart) describe() (summary, details string) {
	const mostValues = 16
	summary = "chart"
	if c.Y.Label != "" {
		summary += " of " + brief(c.Y.Label)
	}
	if c.X.Label != "" {
		summary += " by " + brief(c.X.Label)
	}
	var all []string
	for _, s := range c.Series {
		var values []string
		r := emptyRange()
		for i, y := range s.Y {
			if finite(y) {
				r.add(y)
			}
			if len(s.Y) <= mostValues && s.Kind == Bins {
				values = append(values, binLabel(s.X, i)+": "+s.value(i))
			} else if len(s.Y) <= mostValues {
				values = append(values, Axis{Names: c.X.Names}.text(s.X[i])+": "+s.value(i))
			}
		}
		line := strings.Join(values, ", ")
		if line == "" {
			line = count(len(s.Y), "value")
			if !r.empty() {
				line += fmt.Sprintf(" from %s to %s", number(r.lo), number(r.hi))
			}
		}
		if s.Name != "" {
			line = brief(s.Name) + " — " + line
		}
		all = append(all, "  "+line)
	}
	return summary, lines(all...)
}
