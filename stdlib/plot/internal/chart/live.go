package chart

import (
	_ "embed"

	"github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/opts"

	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/render"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

//go:embed chart.js
var script string

// liveChart is the data of chart.js, which describes the fields.
type liveChart struct {
	Width  float64                         `json:"width"`
	Height float64                         `json:"height"`
	Area   [4]float64                      `json:"area"`
	Option map[string]any                  `json:"option"`
	Series []liveSeries                    `json:"series"`
	Dark   map[canvas.Colour]canvas.Colour `json:"dark"`
}

type liveSeries struct {
	Name    string        `json:"name"`
	Colour  canvas.Colour `json:"colour"`
	Passive bool          `json:"passive"`
}

// animate describes the layers to go-echarts, for a chart of the given size. That chart's axes are hidden and count
// pixels, so the marks stay where the picture has them. No user's text goes where ECharts would format it.
func animate(f *frame.Figure, layers []layer, x Axis, size geom.Point, area geom.Box) {
	marks := charts.NewLine()
	live := liveChart{Width: size.X, Height: size.Y, Area: [4]float64{area.X, area.Y, area.W, area.H}}
	live.Dark = map[canvas.Colour]canvas.Colour{}
	for _, l := range layers {
		marks.MultiSeries = append(marks.MultiSeries, l.live(x, len(layers)))
		live.Series = append(live.Series, liveSeries{words.Brief(l.Name), l.colour, l.Kind == Dashed})
		live.Dark[l.colour] = canvas.Dark[l.colour]
	}
	no := opts.Bool(false)
	marks.SetGlobalOptions(
		charts.WithAnimation(false),
		charts.WithLegendOpts(opts.Legend{Show: no}),
		charts.WithTooltipOpts(opts.Tooltip{Show: no}),
		charts.WithGridOpts(opts.Grid{Left: "0", Top: "0", Right: "0", Bottom: "0"}),
		charts.WithXAxisOpts(opts.XAxis{Type: "value", Show: no, Min: 0, Max: size.X}),
		charts.WithYAxisOpts(opts.YAxis{Type: "value", Show: no, Min: 0, Max: size.Y, Inverse: opts.Bool(true)}),
	)
	live.Option = marks.JSON()
	f.Script, f.Data, f.ECharts = script, live, true
}

func (l *layer) live(x Axis, layers int) charts.SingleSeries {
	rows := [][]any{}
	for i, s := range l.spots {
		if s.first && i > 0 {
			rows = append(rows, []any{"-", "-"}) // ECharts leaves a gap in the line here.
		}
		rows = append(rows, []any{geom.Tenth(s.X), geom.Tenth(s.Y), l.heading(s.index, x), l.value(s.index)})
	}
	for _, b := range l.bars {
		box := b.Rounded()
		row := []any{box.X, box.Y, b.Heading, b.Value, box.W, box.H}
		if b.Colour != "" {
			row = append(row, b.Colour, b.Caption, b.CaptionFill)
		}
		rows = append(rows, row)
	}
	hasGaps := l.Kind == Lines && len(l.runs()) > 1 // A point between two gaps shows only by its symbol.
	s := charts.SingleSeries{
		Type:       "line",
		Data:       rows,
		Symbol:     "path://" + render.PathData(l.symbol.Path(geom.Point{}, 10)),
		SymbolSize: geom.Tenth(max(2.2*l.radius(), 4)),
		ShowSymbol: opts.Bool(l.radius() > 0 || hasGaps),
		LineStyle:  &opts.LineStyle{Width: float32(l.lineWidth())},
		ItemStyle:  &opts.ItemStyle{Opacity: opts.Float(float32(l.opacity(layers)))},
	}
	switch l.Kind {
	case Points:
		s.Type = "scatter"
	case Bars, Bins:
		s.Type = "custom"
	case Dashed:
		s.LineStyle.Opacity = opts.Float(0)
	}
	return s
}
