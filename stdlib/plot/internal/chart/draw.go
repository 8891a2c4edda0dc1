package chart

import (
	"slices"
	"strconv"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/scale"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

// The size of a chart that has not had to grow.
const Width, Height = 680.0, 400.0

const (
	maxLiveMarks = 3000 // A chart with more marks stays a picture.
	// Beyond these numbers, the points of scatters and the spots of all series are drawn as pixels.
	maxVectorPoints = 2000
	maxVectorSpots  = 16000
)

// Figure draws the chart.
func (c Chart) Figure() *frame.Figure {
	c = c.checked()
	xs, ys, note := c.ranges()
	f := &frame.Figure{Title: c.Title, Note: words.Sentences(c.Note, note)}
	f.Summary, f.Details = c.describe()
	p := c.drawAxes(f, xs, ys)
	size := geom.Pt(f.Width, f.Height) // without the legend
	layers := c.styled()
	c.place(layers, p)
	drawLegend(f, layers)
	if ys.Empty() {
		f.Text(p.area.Centre(), 15, "no data", canvas.Centred, canvas.Quiet)
		return f
	}

	var points, spots, marks int
	for i := range layers {
		l := &layers[i]
		if l.Low != nil && len(l.spots) > maxVectorSpots {
			f.Remark("The spread of %s is left out.", phrase.Count(len(l.Y), "point"))
			l.Low, l.High = nil, nil
		}
		if l.Kind == Points {
			points += len(l.spots)
		}
		spots += len(l.spots)
		marks += len(l.spots) + len(l.bars)
	}
	dense := points > maxVectorPoints || spots > maxVectorSpots
	f.Group(canvas.Class("marks"), func() { // The script draws all these anew.
		drawMarks(&f.Canvas, layers, p, dense)
		drawOverlays(&f.Canvas, layers, p)
	})
	if !dense && marks <= maxLiveMarks {
		c.live(layers, p, xs.Whole, ys.Whole).addTo(f, size)
	}
	return f
}

// checked returns c with the x values of all its series. It panics if c cannot be drawn.
func (c Chart) checked() Chart {
	c.Check()
	c.Series = slices.Clone(c.Series)
	for i, s := range c.Series {
		c.Series[i].X = s.Xs()
	}
	return c
}

// drawAxes also gives the figure its size, which grows so that the names and values of bars have room.
func (c *Chart) drawAxes(f *frame.Figure, xs, ys scale.Range) *plane {
	p := &plane{x: c.X.scale(xs, 9), y: c.Y.scale(ys, 8)}
	least := geom.Pt(400, 240)
	if len(c.X.Names) > 0 {
		var forNames float64
		p.x, forNames = f.NameScale(c.X.Names, 32)
		least.X = max(least.X, forNames, c.widthForValues())
	}
	p.x.Label, p.y.Label = c.X.Label, c.Y.Label
	if ys.Empty() {
		p.x.Ticks, p.y.Ticks = nil, nil
	}
	box := geom.Rect(frame.Margin, 14, Width-2*frame.Margin-4, Height-18)
	p.area = f.Axes(&box, least, p.x, p.y)
	f.Width, f.Height = box.Right()+frame.Margin+4, box.Bottom()+4
	return p
}

func drawMarks(out *canvas.Canvas, layers []layer, p *plane, dense bool) {
	for _, l := range layers {
		if l.Low != nil {
			l.drawSpread(out, p)
		}
	}
	for _, l := range layers {
		l.drawBars(out, l.opacity(len(layers)))
	}
	if dense {
		rasterise(out, layers, p.area)
		return
	}
	for _, l := range layers {
		if l.Kind != Dashed {
			l.drawSpots(out)
		}
	}
}

// drawOverlays draws reference curves and the whiskers of bars, and the values of bars if all have room.
func drawOverlays(out *canvas.Canvas, layers []layer, p *plane) {
	withValues := haveRoomForValues(layers)
	for _, l := range layers {
		if l.Kind == Dashed {
			out.Group(canvas.Clipped(p.area), func() { l.drawSpots(out) })
		}
		for _, b := range l.bars {
			l.annotate(out, p, b, withValues)
		}
	}
}

func (l *layer) drawSpots(out *canvas.Canvas) {
	var line, dots geom.Path
	for _, run := range l.runs() {
		points := make([]geom.Point, len(run))
		for i, spot := range run {
			points[i] = spot.Point
			if r := l.radius(); r > 0 {
				dots = append(dots, l.symbol.Path(spot.Point, r)...)
			} else if len(run) == 1 && l.Kind == Lines {
				dots = append(dots, geom.Disc.Path(spot.Point, 1.5)...)
			}
		}
		if l.Kind != Points {
			line = append(line, geom.Polyline(points...)...)
		}
	}
	out.Stroke(line, l.colour, l.lineWidth(), canvas.Dashed(l.dashes...))
	out.Fill(dots, l.colour, canvas.Opacity(l.opacity(1)))
}

// drawSpread draws a band along a line, and whiskers on points that stand alone.
func (l *layer) drawSpread(out *canvas.Canvas, p *plane) {
	for _, run := range l.runs() {
		if l.Kind == Points || len(run) == 1 {
			for _, spot := range run {
				l.drawWhisker(out, p, spot.X, spot.index, l.colour)
			}
			continue
		}
		outline := make([]geom.Point, 2*len(run))
		for i, spot := range run {
			lo, hi := l.spread(run, i)
			outline[i] = geom.Pt(spot.X, p.height(hi))
			outline[len(outline)-1-i] = geom.Pt(spot.X, p.height(lo))
		}
		out.Fill(geom.Polygon(outline...), l.colour, canvas.Opacity(0.22))
	}
}

// spread returns the lowest Low and the highest High that spot i of a run stands for. It passes over NaN.
// A spot also stands for the points up to the next spot, which thinning has removed.
func (l *layer) spread(run []spot, i int) (lo, hi float64) {
	start, end := run[i].index, run[i].index+1
	if i+1 < len(run) {
		end = run[i+1].index
	}
	lo, hi = l.Y[start], l.Y[start]
	for i := start; i < end; i++ {
		if l.Low[i] < lo {
			lo = l.Low[i]
		}
		if l.High[i] > hi {
			hi = l.High[i]
		}
	}
	return lo, hi
}

// whiskerCap is how far the ends of a whisker reach to each side.
const whiskerCap = 4

func (s Series) hasWhisker(i int) bool { return s.Low != nil && s.Low[i] < s.High[i] }

func (l *layer) drawWhisker(out *canvas.Canvas, p *plane, x float64, i int, colour canvas.Colour) {
	if !l.hasWhisker(i) {
		return
	}
	low, high := geom.Pt(x, p.height(l.Low[i])), geom.Pt(x, p.height(l.High[i]))
	path := geom.From(low.Minus(geom.Pt(whiskerCap, 0))).LineBy(2*whiskerCap, 0).LineTo(low)
	path = path.LineTo(high).LineBy(-whiskerCap, 0).LineBy(2*whiskerCap, 0)
	out.Stroke(path, colour, 1.2)
}

// drawLegend lists the named layers to the right of the chart, and makes the figure larger for them.
func drawLegend(f *frame.Figure, layers []layer) {
	const widest, lineHeight = 200, 16
	left, y := f.Width, 24.0
	textLeft := left + frame.KeyWidth + 7
	for i, l := range layers {
		label := words.Wrap(l.Name, frame.LabelSize, widest, frame.MaxLines)
		if len(label) == 0 {
			continue
		}
		f.Group(canvas.Data("key", strconv.Itoa(i)), func() {
			f.Rect(geom.Rect(left, y-10, frame.KeyWidth+8, 20), canvas.Paper) // something to click on
			l.drawSample(&f.Canvas, geom.Pt(left+frame.KeyWidth/2, y))
			for _, line := range label {
				f.Text(geom.Pt(textLeft, y), frame.LabelSize, line)
				y += lineHeight
			}
		})
		y += 7
		f.Width = max(f.Width, geom.WholePixels(textLeft+words.Widest(label, frame.LabelSize)+frame.Margin))
		f.Height = max(f.Height, y)
	}
}

func (l *layer) drawSample(out *canvas.Canvas, p geom.Point) {
	if l.hasBars() {
		out.Rect(geom.Around(p, 18, 12), l.colour)
		return
	}
	if l.Kind != Points {
		out.Stroke(frame.SampleLine(p).Path(), l.colour, l.lineWidth(), canvas.Dashed(l.dashes...))
	}
	if l.radius() > 0 {
		out.Fill(l.symbol.Path(p, 3.8), l.colour)
	}
}
