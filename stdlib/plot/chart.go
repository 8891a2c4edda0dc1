package plot

import (
	"fmt"
	"slices"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot/internal/chart"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

// A Chart is a set of series on two axes. Its methods return a changed copy.
type Chart struct {
	Title  string
	X, Y   Axis
	Series []Series
	// Note is printed under the figure.
	Note string
	// Measured marks the chart as a measurement, as [display.Measurement] does.
	Measured bool

	like []Chart // whose data the axes cover too
}

// An Axis is one side of a [Chart].
type Axis struct {
	Label string
	// Log makes the scale logarithmic. Values that are not positive are left out, and the figure says so.
	Log bool
	// Names, on the x axis, turns it into a list of categories: the value i stands for Names[i].
	Names []string
}

// A Series is a list of points. A point with a NaN or an infinity is left out, and the figure says so.
type Series struct {
	Name string
	Kind Kind
	// X, if nil, is 0, 1, 2 and so on.
	X, Y []float64
	// Low and High, if not nil, are the spread around each Y.
	Low, High []float64
}

// A Kind says how a [Series] is drawn.
type Kind int

const (
	Lines  Kind = iota // joined in order, with the spread as a band
	Points             // not joined
	Bars               // on an axis with Names
	Bins               // a histogram: X holds the edges, one more than Y has counts
	Dashed             // a reference curve, such as a bound
)

// A Number is any type that a chart can take.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Floats returns a copy of values as float64s.
func Floats[T Number](values []T) []float64 {
	floats := make([]float64, len(values))
	for i, v := range values {
		floats[i] = float64(v)
	}
	return floats
}

// Line returns a chart that joins the points (xs[i], ys[i]).
func Line[X, Y Number](xs []X, ys []Y) Chart {
	return NewChart(Series{Kind: Lines, X: Floats(xs), Y: Floats(ys)})
}

// Sequence returns a chart that joins the points (i, ys[i]).
func Sequence[Y Number](ys []Y) Chart {
	return NewChart(Series{Kind: Lines, Y: Floats(ys)})
}

// Scatter returns a chart of the points (xs[i], ys[i]).
func Scatter[X, Y Number](xs []X, ys []Y) Chart {
	return NewChart(Series{Kind: Points, X: Floats(xs), Y: Floats(ys)})
}

// Bar returns a chart with a bar for each label.
func Bar[L any, Y Number](labels []L, values []Y) Chart {
	names := make([]string, len(labels))
	for i, label := range labels {
		names[i] = fmt.Sprint(label)
	}
	return NewBars(names, Floats(values))
}

// Histogram returns a chart of how often values fall in each of a fitting number of bins.
func Histogram[T Number](values []T) Chart { return NewHistogram(Floats(values), 0) }

// NewHistogram is [Histogram] with a given number of bins of equal width, or a fitting number if bins is 0.
// A bin holds its left edge; the last one holds its right edge too.
func NewHistogram(values []float64, bins int) Chart {
	const maxBins = 1000
	if bins < 0 || bins > maxBins {
		frame.Fail("a histogram can have 1 to %d bins, not %d", maxBins, bins)
	}
	edges, counts, note := chart.Histogram(values, bins)
	c := Chart{Y: Axis{Label: "count"}, Note: note}
	if counts != nil {
		c.Series = []Series{{Kind: Bins, X: edges, Y: counts}}
	}
	return c
}

// NewChart returns a chart of the series. It panics if the lengths within one do not match.
func NewChart(series ...Series) Chart {
	c := Chart{Series: slices.Clone(series)}
	c.internal().Check()
	return c
}

// NewBars is [Bar] for strings and float64s.
func NewBars(names []string, values []float64) Chart {
	if len(names) != len(values) {
		frame.Fail("a bar chart has %s but %s",
			phrase.Count(len(names), "label"), phrase.Count(len(values), "value"))
	}
	return Chart{X: Axis{Names: names}, Series: []Series{{Kind: Bars, Y: values}}}
}

// Titled returns c with a title.
func (c Chart) Titled(title string) Chart {
	c.Title = title
	return c
}

// Labels returns c with names for its axes.
func (c Chart) Labels(x, y string) Chart {
	c.X.Label, c.Y.Label = x, y
	return c
}

// Named returns c with a name, in the legend, for its last series.
func (c Chart) Named(name string) Chart {
	c.Series = slices.Clone(c.Series)
	if len(c.Series) > 0 {
		c.Series[len(c.Series)-1].Name = name
	}
	return c
}

// LogX returns c with a logarithmic x axis.
func (c Chart) LogX() Chart {
	c.X.Log = true
	return c
}

// LogY returns c with a logarithmic y axis.
func (c Chart) LogY() Chart {
	c.Y.Log = true
	return c
}

// With returns c with the series of the others added. Bars with the same label stand side by side.
func (c Chart) With(others ...Chart) Chart {
	c.Series = slices.Clone(c.Series)
	for _, other := range others {
		other.internal().Check()
		places := (*chart.Axis)(&c.X).Merge(other.X.Names)
		for _, s := range other.Series {
			s.X = slices.Clone(s.internal().Xs())
			for i, x := range s.X {
				if j := int(x); j >= 0 && j < len(places) && float64(j) == x {
					s.X[i] = float64(places[j])
				}
			}
			c.Series = append(c.Series, s)
		}
		c.Note = words.Sentences(c.Note, other.Note)
		c.Measured = c.Measured || other.Measured
	}
	return c
}

// ScaledLike returns c with axes that also cover the data of the others, which are not drawn.
// So after.ScaledLike(before) has the scale of before, unless its own data need more room.
func (c Chart) ScaledLike(others ...Chart) Chart {
	c.like = slices.Concat(c.like, others)
	c.Measured = c.Measured || slices.ContainsFunc(others, func(other Chart) bool { return other.Measured })
	return c
}

// Bound returns c with f as a dashed curve over the x values that c has so far.
func (c Chart) Bound(name string, f func(x float64) float64) Chart {
	curve := Series{Name: name, Kind: Dashed, X: c.internal().Samples()}
	for _, x := range curve.X {
		curve.Y = append(curve.Y, f(x))
	}
	c.Series = append(slices.Clip(c.Series), curve)
	return c
}

// Display draws the chart. It panics, with the reason, if the lengths within a series do not match.
func (c Chart) Display() display.Bundle {
	return measuredIf(c.Measured, c.internal().Figure().Bundle())
}

// String describes the chart, with its values if they are few.
func (c Chart) String() string { return c.Display()[display.Text] }

func (c Chart) internal() chart.Chart {
	return chart.Chart{
		Title: c.Title, Note: c.Note, X: chart.Axis(c.X), Y: chart.Axis(c.Y),
		Series: converted(c.Series, Series.internal), Like: converted(c.like, Chart.internal),
	}
}

func (s Series) internal() chart.Series {
	return chart.Series{Name: s.Name, Kind: chart.Kind(s.Kind), X: s.X, Y: s.Y, Low: s.Low, High: s.High}
}
