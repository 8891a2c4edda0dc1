package chart

import (
	_ "embed"
	"math"
	"slices"

	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/render"
	"github.com/gophernb/gophernb/stdlib/plot/internal/scale"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

var (
	//go:embed chart.js
	chartScript string
	//go:embed view.js
	viewScript string
)

// mostZoom is the greatest magnification of a chart.
const mostZoom = 128

// These types are the data of the scripts, which describe the fields.
type (
	liveChart struct {
		Width   float64                         `json:"width"`
		Height  float64                         `json:"height"`
		Area    map[string]float64              `json:"area"`
		X       liveAxis                        `json:"x"`
		Y       liveAxis                        `json:"y"`
		Zoom    map[string]int                  `json:"zoom"`
		Thinned bool                            `json:"thinned"`
		Series  []liveSeries                    `json:"series"`
		Dark    map[canvas.Colour]canvas.Colour `json:"dark"`
	}
	liveAxis struct {
		Lo    float64 `json:"lo"`
		Hi    float64 `json:"hi"`
		Log   bool    `json:"log"`
		Named bool    `json:"named"`
		Whole bool    `json:"whole"`
		Ticks [][]any `json:"ticks"`
	}
	liveSeries struct {
		Name   string         `json:"name"`
		Colour canvas.Colour  `json:"colour"`
		Kind   string         `json:"kind"`
		Look   map[string]any `json:"look"`
		Rows   [][]any        `json:"rows"`
		Spread [][]float64    `json:"spread,omitempty"`
		Values [][]any        `json:"values,omitempty"`
	}
)

// addTo makes a figure interactive. The size leaves out its legend.
func (live liveChart) addTo(f *frame.Figure, size geom.Point) {
	live.Width, live.Height, live.Dark = size.X, size.Y, map[canvas.Colour]canvas.Colour{}
	for _, s := range live.Series {
		live.Dark[s.Colour] = canvas.Dark[s.Colour]
	}
	f.Script, f.Data, f.Zoom, f.ECharts = viewScript+chartScript, live, true, true
}

// live describes a chart to its script. No user's text goes where ECharts would format it.
func (c *Chart) live(layers []layer, p *plane, wholeX, wholeY bool) liveChart {
	live := liveChart{Area: liveBox(p.area), X: newLiveAxis(p.x, wholeX), Y: newLiveAxis(p.y, wholeY)}
	live.Zoom = map[string]int{"x": mostZoom, "y": mostZoom}
	if p.x.Named { // One name stays on view.
		live.Zoom["x"] = max(2, len(p.x.Ticks))
	}
	if p.x.Named || slices.ContainsFunc(c.Series, Series.hasBars) { // A bar without its base would mislead.
		live.Zoom["y"] = 1
	}
	withValues := haveRoomForValues(layers)
	for _, l := range layers {
		s := l.live(len(layers))
		l.addSpots(&s, c.X)
		l.addBars(&s, withValues)
		live.Series = append(live.Series, s)
		live.Thinned = live.Thinned || l.isThinned()
	}
	return live
}

// liveCells describes a heat map to the script. Its axes count pixels, and it cannot be zoomed.
func liveCells(l layer, area geom.Box) liveChart {
	s := l.live(1)
	for _, b := range l.bars {
		box := b.Rounded()
		right, bottom := geom.Tenth(box.Right()), geom.Tenth(box.Bottom())
		row := []any{box.X, box.Y, b.Heading, b.Value, right, bottom, b.Colour, b.Caption, b.CaptionFill}
		s.Rows = append(s.Rows, row)
	}
	return liveChart{
		Area: liveBox(area), Series: []liveSeries{s}, Zoom: map[string]int{"x": 1, "y": 1},
		X: liveAxis{Lo: area.X, Hi: geom.Tenth(area.Right())}, Y: liveAxis{Lo: geom.Tenth(area.Bottom()), Hi: area.Y},
	}
}

func liveBox(b geom.Box) map[string]float64 {
	return map[string]float64{"x": b.X, "y": b.Y, "width": b.W, "height": b.H}
}

func newLiveAxis(s scale.Scale, whole bool) liveAxis {
	// The last digits of the ends depend on the processor, so they are rounded to a millionth of the axis.
	grain := math.Ldexp(1, math.Ilogb(s.Hi/2-s.Lo/2)-20)
	round := func(x float64) float64 { return x - math.Remainder(x, grain) }
	a := liveAxis{Lo: scale.Bounded(round(s.Lo)), Hi: scale.Bounded(round(s.Hi)), Log: s.Log, Named: s.Named}
	a.Whole, a.Ticks = whole, [][]any{}
	for _, tick := range s.Ticks {
		if !tick.IsMinor() {
			a.Ticks = append(a.Ticks, []any{float32(tick.Value), tick.Label})
		}
	}
	return a
}

// live returns the layer without rows. Its Look has options of a series of ECharts.
func (l *layer) live(layers int) liveSeries {
	hasGaps := l.Kind == Lines && len(l.runs()) > 1 // A point between two gaps shows only by its symbol.
	line := map[string]any{"width": l.lineWidth()}
	if l.dashes != nil {
		line["type"] = l.dashes
	}
	return liveSeries{
		Name: words.Brief(l.Name), Colour: l.colour, Rows: [][]any{},
		Kind: [...]string{Lines: "line", Points: "points", Bars: "boxes", Bins: "boxes", Dashed: "curve"}[l.Kind],
		Look: map[string]any{
			"symbol":     "path://" + render.PathData(l.symbol.Path(geom.Point{}, 10)),
			"symbolSize": geom.Tenth(max(2.2*l.radius(), 4)),
			"showSymbol": l.radius() > 0 || hasGaps,
			"lineStyle":  line,
			"itemStyle":  map[string]any{"opacity": l.opacity(layers)},
		},
	}
}

func (l *layer) addSpots(s *liveSeries, x Axis) {
	for i, run := range l.runs() {
		if i > 0 {
			s.add(l, nil)
		}
		for k, spot := range run {
			row := []any{l.X[spot.index], l.Y[spot.index], l.heading(spot.index, x), l.value(spot.index)}
			s.add(l, row, run[k:min(len(run), k+2)]...)
		}
	}
}

func (l *layer) addBars(s *liveSeries, withValues bool) {
	for _, b := range l.bars {
		left, right := b.left, b.right
		if l.Kind == Bars { // These are computed, so their last digits depend on the processor.
			left, right = math.Round(left*1e5)/1e5, math.Round(right*1e5)/1e5
		}
		s.add(l, []any{left, l.Y[b.index], b.Heading, b.Value, right}, spot{index: b.index})
		if withValues {
			s.Values = append(s.Values, []any{scale.Roughly(l.Y[b.index]), geom.Tenth(l.whiskerShift(b))})
		}
	}
}

// add adds a row, with the spread of the first of some spots. A gap has neither.
func (s *liveSeries) add(l *layer, row []any, spots ...spot) {
	s.Rows = append(s.Rows, row)
	if l.Low == nil {
		return
	}
	var ends []float64
	if row != nil {
		lo, hi := l.spread(spots, 0)
		ends = []float64{scale.Bounded(lo), scale.Bounded(hi)}
	}
	s.Spread = append(s.Spread, ends)
}

func (l *layer) isThinned() bool {
	for i, s := range l.spots {
		if !s.first && i > 0 && s.index > l.spots[i-1].index+1 {
			return true
		}
	}
	return false
}
