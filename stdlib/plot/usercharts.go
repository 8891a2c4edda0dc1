package plot

import (
	"encoding/json"
	"fmt"
	"math"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/components"
	"github.com/go-echarts/go-echarts/v2/render"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot/echarts"
)

// A GoEChart is any chart of the package github.com/go-echarts/go-echarts/v2/charts.
type GoEChart interface {
	components.Charter
	JSON() map[string]any
}

// ECharts shows a chart that was built with go-echarts. Where its script cannot run,
// a plain chart of the same values stands in. It panics if the chart needs an extension of ECharts.
func ECharts(chart GoEChart) display.Bundle {
	chart.Validate()
	for _, asset := range chart.GetAssets().JSAssets.Values {
		if name := path.Base(asset); !strings.HasPrefix(name, "echarts.") && !strings.HasPrefix(name, "echarts@") && !strings.Contains(asset, "themes/") {
			fail("a %s chart needs %s, but only %s is available", chart.Type(), name, echarts.File)
		}
	}
	option, err := json.Marshal(chart.JSON())
	if err != nil {
		fail(`cannot show the %s chart (ECharts takes "-" for a missing value): %w`, chart.Type(), err)
	}
	standIn := approximate(option)
	f := &figure{width: chartWidth, height: 120, title: standIn.Title, summary: chart.Type() + " chart"}
	if len(standIn.Series) > 0 {
		standIn.Note = "A simplified picture. The chart itself needs ECharts and a trusted notebook."
		f = standIn.figure()
	} else {
		f.text(point{chartWidth / 2, 60}, 15, "This "+f.summary+" needs ECharts and a trusted notebook.", centred+quiet)
	}
	live := userChart{Option: option, Width: "900px", Height: "500px"}
	if field := reflect.Indirect(reflect.ValueOf(chart)).FieldByName("BaseConfiguration"); field.IsValid() {
		base, _ := field.Interface().(charts.BaseConfiguration)
		live.Width, live.Height = base.Initialization.Width, base.Initialization.Height
		live.Renderer, live.Code = base.Initialization.Renderer, userCode(&base)
	}
	f.script, f.data, f.echarts = "userchart", live, true
	return f.bundle()
}

// userChart is the data of js/userchart.js.
type userChart struct {
	Option   json.RawMessage `json:"option"`
	Width    string          `json:"width"`
	Height   string          `json:"height"`
	Renderer string          `json:"renderer"`
	Code     string          `json:"code"`
}

// userCode returns the chart's own listeners and scripts, which call it "chart".
func userCode(base *charts.BaseConfiguration) string {
	var code []string
	for _, l := range base.EventListeners {
		query := l.Query
		if query != "" {
			query += ", "
		}
		code = append(code, fmt.Sprintf("chart.on(%q, %s%s);", l.EventName, query, l.Handler))
	}
	for _, script := range base.Fns {
		code = append(code, string(script))
	}
	return strings.NewReplacer("__f__", "", render.EchartsInstancePlaceholder, "chart").Replace(lines(code...))
}

// userOption is the part of an ECharts option that a stand-in needs.
type userOption struct {
	Title        struct{ Text string }
	XAxis, YAxis []userAxis
	Series       []struct {
		Name, Type string
		Data       []any
	}
}

type userAxis struct {
	Name, Type string
	Data       []any
}

func firstAxis(axes []userAxis) (a Axis) {
	if len(axes) > 0 {
		a = Axis{Label: axes[0].Name, Log: axes[0].Type == "log"}
		if axes[0].Type == "" || axes[0].Type == "category" {
			for _, name := range axes[0].Data {
				a.Names = append(a.Names, cellText(name))
			}
		}
	}
	return a
}

// approximate returns the line, bar, scatter and pie series of an option as a chart.
func approximate(option []byte) Chart {
	var o userOption
	_ = json.Unmarshal(option, &o) // it skips what has another shape
	c := Chart{Title: o.Title.Text, X: firstAxis(o.XAxis), Y: firstAxis(o.YAxis)}
	if c.X.Names == nil && c.Y.Names != nil { // horizontal bars
		c.X, c.Y = c.Y, c.X
	}
	kinds := map[string]Kind{"line": Lines, "scatter": Points, "effectScatter": Points, "bar": Bars, "pie": Bars, "funnel": Bars}
	values := 0
	for _, given := range o.Series {
		values += len(given.Data)
	}
	for _, given := range o.Series[:min(len(o.Series), maxSeries)] {
		kind, ok := kinds[given.Type]
		if !ok || len(given.Data) == 0 {
			continue
		}
		s := Series{Name: given.Name, Kind: kind}
		var names []string
		for i, item := range given.Data {
			name, x, y := c.X.item(item, float64(i))
			names, s.X, s.Y = append(names, name), append(s.X, x), append(s.Y, y)
		}
		if len(o.XAxis) == 0 {
			for i, place := range c.X.merge(names) {
				s.X[i] = float64(place)
			}
		}
		if kind == Bars && (c.X.Names == nil || values > maxBars) {
			s.Kind = Points
		}
		c.Series = append(c.Series, s)
	}
	return c
}

// item reads a data item: a value or a pair of them, bare or in an object. A single value lies at place.
func (a Axis) item(item any, place float64) (name string, x, y float64) {
	if object, ok := item.(map[string]any); ok {
		name, item = cellText(object["name"]), object["value"]
	}
	pair, _ := item.([]any)
	if len(pair) < 2 {
		return name, place, itemValue(item)
	}
	if category, ok := pair[0].(string); ok && slices.Contains(a.Names, category) {
		return name, float64(slices.Index(a.Names, category)), itemValue(pair[1])
	}
	return name, itemValue(pair[0]), itemValue(pair[1])
}

func itemValue(v any) float64 {
	x, err := strconv.ParseFloat(fmt.Sprint(v), 64)
	if err != nil {
		return math.NaN()
	}
	return x
}
