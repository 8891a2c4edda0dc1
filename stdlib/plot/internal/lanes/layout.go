package lanes

import (
	"math"
	"slices"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/scale"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

// A gantt is a chart that is laid out. Its Names are those of the lanes that are drawn.
type gantt struct {
	Chart
	f      frame.Figure
	window scale.Range
	axis   scale.Scale
	// skipped is the rows that an upright chart leaves out within its window. They are drawn as a single row.
	skipped   scale.Range
	area      geom.Box // of the lanes
	pitch     float64  // the thickness of a lane
	headroom  float64  // above each lane, for labels
	visible   int      // how many spans are in view
	raised    []raisedLabel
	described [][]string // by lane: its first boxes, in words

	colours map[string]int // by kind: the place in the palette
	edgings map[int][]int  // by lane: the colours of its edgings, from the inside out
}

const (
	usualWidth  = 940.0
	rowHeight   = 27.0 // of a unit of time in an upright chart
	levelHeight = 56.0
	nameWidth   = frame.MaxLabel // the most for the name of a lane
)

func newGantt(c Chart) *gantt {
	g := &gantt{Chart: c, colours: map[string]int{}, edgings: map[int][]int{}}
	g.f = frame.Figure{Title: c.Title, Note: c.Note}
	if len(c.Names) > c.Most.Lanes {
		g.Names = c.Names[:c.Most.Lanes]
		g.f.Remark("The first %d of %s.", c.Most.Lanes, phrase.Count(len(c.Names), "lane"))
	}
	g.chooseWindow()
	g.axis = scale.Scale{Lo: g.window.Lo, Hi: g.squeezed(g.window.Hi)}
	keys := g.survey()
	if c.Upright {
		g.layOutColumns(keys)
	} else {
		g.layOutRows(keys)
	}
	return g
}

func (g *gantt) chooseWindow() {
	g.window = scale.EmptyRange()
	if g.Start != 0 || g.End != 0 {
		g.window.Add(g.Start)
		g.window.Add(g.End)
	} else {
		for i := range g.Spans {
			if s := g.Span(i); s.Lane < len(g.Names) {
				g.window.Add(s.From)
				g.window.Add(s.To)
			}
		}
	}
	g.window = g.window.Widened()
	if g.Upright && g.window.Hi-g.window.Lo > float64(g.Most.Rows) {
		g.limitRows()
	}
}

// limitRows keeps the first rows. If a marked span lies beyond them, it keeps fewer of them,
// and also the rows that lead to that span.
func (g *gantt) limitRows() {
	rows, most := words.Number(g.window.Hi-g.window.Lo), float64(g.Most.Rows)
	end := g.window.Lo + most
	for s := range g.shown {
		if s.Marked {
			end = max(end, min(s.To, g.window.Hi))
		}
	}
	g.window.Hi = end
	if end-g.window.Lo < most+1 {
		g.f.Remark("The first %d of %s rows.", g.Most.Rows, rows)
		return
	}
	g.skipped.Lo = math.Floor(g.window.Lo + most/3)
	g.skipped.Hi = math.Ceil(end - 2*most/3)
	g.f.Remark("Rows %s to %s are left out.", words.Number(g.skipped.Lo), words.Number(g.skipped.Hi-1))
}

// shown yields the spans that are in view.
func (g *gantt) shown(yield func(Span) bool) {
	for i := range g.Spans {
		if s := g.Span(i); g.shows(s) && !yield(s) {
			return
		}
	}
}

func (g *gantt) shows(s Span) bool {
	isSkipped := s.From >= g.skipped.Lo && s.From < g.skipped.Hi && s.To <= g.skipped.Hi
	switch {
	case s.Lane >= len(g.Names) || isSkipped:
		return false
	case s.From == s.To:
		return s.From >= g.window.Lo && s.From <= g.window.Hi
	}
	return s.To > g.window.Lo && s.From < g.window.Hi
}

// survey counts and describes the spans in view, hands out their colours, and returns the keys of the legend.
func (g *gantt) survey() (keys []frame.Key) {
	for _, kind := range g.Kinds {
		g.colourIndex(kind)
	}
	listed := map[Span]bool{}
	g.described = make([][]string, len(g.Names))
	var previous Span
	for s := range g.shown {
		g.visible++
		g.describe(&s)
		sample := Span{Kind: s.Kind, Shape: s.Shape, Marked: s.Marked && s.Shape == hollow}
		isRepeat := g.visible > 1 && sample == previous // Comparing is much quicker than the map.
		previous = sample
		if isRepeat || listed[sample] {
			continue
		}
		listed[sample] = true
		g.colourIndex(s.Kind)
		if s.Kind != "" {
			keys = append(keys, g.key(sample))
		}
	}
	return keys
}

func (g *gantt) key(sample Span) frame.Key {
	height := [...]float64{solid: 14, thin: 4, hollow: 14, edging: 3}[sample.Shape]
	return frame.Key{Label: sample.Kind, Width: 22, Sample: func(c *canvas.Canvas, p geom.Point) {
		g.paint(c, sample, geom.Around(p, 22, height))
	}}
}

func (g *gantt) colourIndex(kind string) int {
	i, ok := g.colours[kind]
	if !ok {
		i = len(g.colours)
		g.colours[kind] = i
	}
	return i
}

func (g *gantt) widestName() float64 {
	return min(nameWidth, words.Widest(g.Names, frame.LabelSize*words.BoldWidth))
}

// layOutColumns makes the columns of an upright chart as wide as their longest label.
func (g *gantt) layOutColumns(keys []frame.Key) {
	const left = 56
	longest := 0.0
	for s := range g.shown {
		longest = max(longest, min(frame.MaxLabel, words.Width(s.Label, frame.SmallSize)))
	}
	n := float64(max(1, len(g.Names)))
	needed := max(longest+44, g.widestName()+10, 60)
	comfortable := min(max(needed+8, 130), 1100/n)
	g.pitch = min(max(needed, comfortable), frame.MaxSide/n)
	g.f.Width = max(620, geom.WholePixels(left+n*g.pitch+frame.Margin))
	rows := g.axis.Hi - g.axis.Lo
	g.area = geom.Rect(left, g.f.Legend(keys)+32, n*g.pitch, rows*rowHeight)
}

func (g *gantt) layOutRows(keys []frame.Key) {
	widest := g.widestName()
	if len(g.Level.Values) > 0 {
		widest = max(widest, min(nameWidth, words.Width(g.Level.Name, frame.LabelSize)+24))
	}
	n := float64(max(1, len(g.Names)))
	g.pitch = min(34, max(14, math.Floor(480/n)))
	g.area.X = frame.Margin + widest + 12
	g.area.W = usualWidth - min(g.area.X, 170) - 2*frame.Margin
	if g.visible <= g.Most.Spans {
		g.growForLabels()
	}
	g.f.Width = geom.WholePixels(g.area.Right() + 2*frame.Margin)
	g.area.Y = g.f.Legend(keys) + 6
	g.area.H = n * (g.headroom + g.pitch)
}

// squeezed returns a time as it would be if the skipped rows were one.
func (g *gantt) squeezed(time float64) float64 {
	switch skipped := g.skipped.Hi - g.skipped.Lo; {
	case skipped <= 0 || time <= g.skipped.Lo:
		return time
	case time < g.skipped.Hi:
		return g.skipped.Lo + 0.5
	default:
		return time - skipped + 1
	}
}

// along returns how many pixels from the start of the lanes a time lies.
func (g *gantt) along(time float64) float64 {
	length := g.area.W
	if g.Upright {
		time, length = g.squeezed(time), g.area.H
	}
	return length * min(1, max(0, g.axis.Share(time)))
}

// across returns how many pixels from the first edge of the area a lane starts.
func (g *gantt) across(lane int) float64 { return g.headroom + float64(lane)*(g.headroom+g.pitch) }

// place returns the box of a span.
func (g *gantt) place(s Span) geom.Box {
	from := g.along(s.From)
	length := max(1.5, g.along(s.To)-from)
	thickness := g.pitch * 0.72
	if g.Upright {
		thickness = g.pitch - 36
	}
	side := (g.pitch - thickness) / 2
	switch s.Shape {
	case thin:
		side, thickness = g.pitch/2-2, 4
	case edging:
		side, thickness = side-5-4*float64(g.edgingNumber(s)%3), 3
	}
	side += g.across(s.Lane)
	if g.Upright {
		return geom.Rect(g.area.X+side, g.area.Y+from+2, thickness, max(1.5, length-4))
	}
	return geom.Rect(g.area.X+from, g.area.Y+side, length, thickness)
}

// edgingNumber numbers the kinds of edging on each lane, so that they lie side by side.
func (g *gantt) edgingNumber(s Span) int {
	colour := g.colourIndex(s.Kind)
	if !slices.Contains(g.edgings[s.Lane], colour) {
		g.edgings[s.Lane] = append(g.edgings[s.Lane], colour)
	}
	return slices.Index(g.edgings[s.Lane], colour)
}
