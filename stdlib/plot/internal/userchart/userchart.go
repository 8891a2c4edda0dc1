// Package userchart shows a chart that a user built with go-echarts.
package userchart

import (
	_ "embed"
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

	"github.com/gophernb/gophernb/stdlib/plot/echarts"
	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/chart"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/table"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

//go:embed userchart.js
var script string

// Figure returns a plain chart of the values of c, with a script that puts c itself in its place.
// The option is that of c, which must have been validated.
func Figure(c components.Charter, option map[string]any) *frame.Figure {
	for _, asset := range c.GetAssets().JSAssets.Values {
		name := path.Base(asset)
		isECharts := strings.HasPrefix(name, "echarts.") || strings.HasPrefix(name, "echarts@")
		if !isECharts && !strings.Contains(asset, "themes/") {
			frame.Fail("a %s chart needs %s, but only %s is available", c.Type(), name, echarts.File)
		}
	}
	encoded, err := json.Marshal(option)
	if err != nil {
		frame.Fail(`cannot show the %s chart (ECharts takes "-" for a missing value): %w`, c.Type(), err)
	}
	standIn := approximate(encoded)
	f := &frame.Figure{Width: chart.Width, Height: 120, Title: standIn.Title, Summary: c.Type() + " chart"}
	if len(standIn.Series) > 0 {
		standIn.Note = "A simplified picture. The chart itself needs ECharts and a trusted notebook."
		f = standIn.Figure()
	} else {
		excuse := "This " + f.Summary + " needs ECharts and a trusted notebook."
		f.Text(geom.Pt(chart.Width/2, 60), 15, excuse, canvas.Centred, canvas.Quiet)
	}
	live := userChart{Option: encoded, Width: "900px", Height: "500px"}
	if field := reflect.Indirect(reflect.ValueOf(c)).FieldByName("BaseConfiguration"); field.IsValid() {
		base, _ := field.Interface().(charts.BaseConfiguration)
		live.Width, live.Height = base.Initialization.Width, base.Initialization.Height
		live.Renderer, live.Code = base.Initialization.Renderer, userCode(&base)
	}
	f.Script, f.Data, f.ECharts = script, live, true
	return f
}

// userChart is the data of userchart.js.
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
	for _, fn := range base.Fns {
		code = append(code, string(fn))
	}
	return strings.NewReplacer("__f__", "", render.EchartsInstancePlaceholder, "chart").Replace(words.Lines(code...))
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

func firstAxis(axes []userAxis) (a chart.Axis) {
	if len(axes) > 0 {
		a = chart.Axis{Label: axes[0].Name, Log: axes[0].Type == "log"}
		if axes[0].Type == "" || axes[0].Type == "category" {
			for _, name := range axes[0].Data {
				a.Names = append(a.Names, table.CellText(name))
			}
		}
	}
	return a
}

// approximate returns the line, bar, scatter and pie series of an option as a chart.
func approximate(option []byte) chart.Chart {
	var o userOption
	_ = json.Unmarshal(option, &o) // Unmarshal skips the parts that have another shape, which is what is wanted.
	c := chart.Chart{Title: o.Title.Text, X: firstAxis(o.XAxis), Y: firstAxis(o.YAxis)}
	if c.X.Names == nil && c.Y.Names != nil { // horizontal bars
		c.X, c.Y = c.Y, c.X
	}
	kinds := map[string]chart.Kind{
		"line": chart.Lines, "scatter": chart.Points, "effectScatter": chart.Points,
		"bar": chart.Bars, "pie": chart.Bars, "funnel": chart.Bars,
	}
	values := 0
	for _, given := range o.Series {
		values += len(given.Data)
	}
	for _, given := range o.Series[:min(len(o.Series), chart.MaxSeries)] {
		kind, ok := kinds[given.Type]
		if !ok || len(given.Data) == 0 {
			continue
		}
		s := chart.Series{Name: given.Name, Kind: kind}
		var names []string
		for i, item := range given.Data {
			name, x, y := readItem(c.X, item, float64(i))
			names, s.X, s.Y = append(names, name), append(s.X, x), append(s.Y, y)
		}
		if len(o.XAxis) == 0 {
			for i, place := range c.X.Merge(names) {
				s.X[i] = float64(place)
			}
		}
		if kind == chart.Bars && (c.X.Names == nil || values > chart.MaxBars) {
			s.Kind = chart.Points
		}
		c.Series = append(c.Series, s)
	}
	return c
}

// readItem reads a data item: a value or a pair of them, bare or in an object. A single value lies at place.
func readItem(a chart.Axis, item any, place float64) (name string, x, y float64) {
	if object, ok := item.(map[string]any); ok {
		name, item = table.CellText(object["name"]), object["value"]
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
