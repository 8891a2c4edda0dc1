// Package plot draws figures. It knows no simulator: others make the data.
//
//	Line, Sequence, Scatter, Bar, Histogram      a [Chart]; combine them with [Chart.With] and [Chart.Bound]
//	HeatMap, Matrix                              a [Heat] map
//	[Timeline]                                   lanes, messages and states of a distributed run
//	[Graph]                                      the same run on its network, round by round
//	[Lanes], [Grid], [DAG]                       spans of time, a table of coloured boxes, tasks and dependences
//	NewTable, NewProgress                        a [Table], a [Progress] bar
//	Markdown, HTML, SVG, Image, ECharts, Gonum   what was made elsewhere
//
// A figure's Display method returns one bundle with an SVG picture, plain text, and HTML. The HTML holds the picture
// and a script that makes it interactive where scripts run. The same figure always gives the same bytes.
//
// Data that cannot be drawn, such as slices of different lengths, cause a panic with an error that names the cause.
// What a figure leaves out, such as a NaN or the later part of a long run, it says in a note.
//
// This package holds the types that users fill in. Each kind of figure is laid out by an internal package of its own,
// which draws into a display list. That list is then written as SVG, PNG or PDF.
package plot

import (
	"image"
	"reflect"

	"gonum.org/v1/gonum/mat"
	gonum "gonum.org/v1/plot"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/table"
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
	case image.Rectangle, *image.Rectangle, *image.Uniform: // These have the methods of an image, but are no pictures.
		return nil, false
	case image.Image:
		return Image(v), true
	case mat.Matrix:
		return table.Matrix(v).Bundle(), true
	}
	return nil, false
}

// converted returns the result of convert for each element. It hands a figure's parts to its internal package.
func converted[From, To any](from []From, convert func(From) To) []To {
	to := make([]To, len(from))
	for i, element := range from {
		to[i] = convert(element)
	}
	return to
}

func internalLinks(links []Link) []frame.Link {
	return converted(links, func(l Link) frame.Link { return frame.Link(l) })
}
