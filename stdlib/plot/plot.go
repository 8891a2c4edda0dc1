// Package plot draws figures. It knows no simulator: others make the data.
//
//	Line, Sequence, Scatter, Bar, Histogram   a [Chart]; combine them with [Chart.With], add bounds with [Chart.Bound]
//	HeatMap, Matrix                           a [Heat] map
//	[Timeline]                                lanes, messages and states of a distributed run
//	[Graph]                                   the same run on its network, round by round
//	NewTable, NewProgress                     a [Table], a [Progress] bar
//	Markdown, HTML, SVG, Image, ECharts, Gonum   what was made elsewhere
//
// A figure's Display method returns one bundle with an SVG picture, plain text, and HTML. The HTML holds the picture
// and a script (see the js folder) that makes it interactive where scripts run. The same figure always gives the same bytes.
//
// Data that cannot be drawn, such as slices of different lengths, cause a panic with an error that names the cause.
// What a figure leaves out, such as a NaN or the later part of a long run, it says in a note.
package plot

import (
	"image"
	"reflect"

	"gonum.org/v1/gonum/mat"
	gonum "gonum.org/v1/plot"

	"github.com/gophernb/gophernb/stdlib/display"
)

// Of returns the bundle of a value that has a picture: a [display.Displayer], a go-echarts chart,
// a gonum plot or matrix, or an image. It reports false for any other value, and for a nil pointer.
func Of(value any) (display.Bundle, bool) {
	if v := reflect.ValueOf(value); v.Kind() == reflect.Pointer && v.IsNil() {
		return nil, false
	}
	switch v := value.(type) {
	case display.Displayer:
		return v.Display(), true
	case GoEChart:
		return ECharts(v), true
	case *gonum.Plot:
		return Gonum(v), true
	case image.Rectangle, *image.Rectangle, *image.Uniform: // images only by their methods
		return nil, false
	case image.Image:
		return Image(v), true
	case mat.Matrix:
		return matrixBundle(v), true
	}
	return nil, false
}
