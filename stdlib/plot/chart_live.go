package plot

import (
	"github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/opts"
)

// liveChart is the data of js/chart.js.
type liveChart struct {
	Width  float64           `json:"width"`
	Height float64           `json:"height"`
	Option map[string]any    `json:"option"`
	Series []liveSeries      `json:"series"`
	Dark   map[string]string `json:"dark"`
}

type liveSeries struct {
	Name   string `json:"name"`
	Colour string `json:"colour"`
	// A passive series stays in the picture, and only adds its values to the tooltips of the others.
	Passive bool `json:"passive"`
}

// animate describes the layers, which lie within width, to go-echarts. Its axes are hidden and count pixels,
// so the marks stay where the picture has them. No user's text goes where ECharts would format it.
func (f *figure) animate(layers []layer, x Axis, width float64) {
	chart := charts.NewLine()
	live := liveChart{Width: width, Height: chartHeight, Dark: map[string]string{}}
	trigger := "axis"
	for _, l := range layers {
		if l.Kind != Lines && l.Kind != Dashed {
			trigger = "item"
		}
		chart.MultiSeries = append(chart.MultiSeries, l.live(x, len(layers)))
		live.Series = append(live.Series, liveSeries{brief(l.Name), l.colour, l.Kind == Dashed})
	}
	chart.SetGlobalOptions(
		charts.WithAnimation(false),
		charts.WithLegendOpts(opts.Legend{Show: opts.Bool(false)}),
		charts.WithTooltipOpts(opts.Tooltip{Show: opts.Bool(true), Trigger: trigger, AxisPointer: &opts.AxisPointer{Type: "none"}}),
		charts.WithGridOpts(opts.Grid{Left: "0", Top: "0", Right: "0", Bottom: "0"}),
		charts.WithXAxisOpts(opts.XAxis{Type: "value", Show: opts.Bool(false), Min: 0, Max: width}),
		charts.WithYAxisOpts(opts.YAxis{Type: "value", Show: opts.Bool(false), Min: 0, Max: chartHeight, Inverse: opts.Bool(true)}),
	)
	live.Option = chart.JSON()
	for _, pair := range darkColours {
		live.Dark[pair[0]] = pair[1]
	}
	f.script, f.data, f.echarts = "chart", live, true
}

func (l *layer) live(x Axis, layers int) charts.SingleSeries {
	rows := [][]any{}
	for i, s := range l.spots {
		if s.first && i > 0 {
			rows = append(rows, []any{"-", "-"}) // a gap
		}
		rows = append(rows, []any{tenth(s.x), tenth(s.y), x.text(l.X[s.index]), l.value(s.index)})
	}
	for _, b := range l.bars {
		row := []any{tenth(b.x), tenth(b.y), b.heading, b.value, tenth(b.w), tenth(b.h)}
		if b.colour != "" {
			row = append(row, b.colour, b.caption, b.captionFill)
		}
		rows = append(rows, row)
	}
	s := charts.SingleSeries{
		Type: "line", Data: rows, Symbol: "path://" + l.symbol.path(point{}, 10), SymbolSize: tenth(max(2.2*l.radius(), 4)),
		ShowSymbol: opts.Bool(l.radius() > 0 || l.Kind == Lines && len(l.runs()) > 1),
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
