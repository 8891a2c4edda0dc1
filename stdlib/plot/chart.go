package plot

import (
	"fmt"
	"math"
	"slices"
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

// NewChart returns a chart of the series. It panics if the lengths within one do not match.
func NewChart(series ...Series) Chart {
	c := Chart{Series: slices.Clone(series)}
	c.check()
	return c
}

// NewBars is [Bar] for strings and float64s.
func NewBars(names []string, values []float64) Chart {
	if len(names) != len(values) {
		fail("a bar chart has %s but %s", count(len(names), "label"), count(len(values), "value"))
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
	if c.Series = slices.Clone(c.Series); len(c.Series) > 0 {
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
		other.check()
		places := c.X.merge(other.X.Names)
		for _, s := range other.Series {
			if s.X = slices.Clone(s.xs()); len(places) > 0 {
				for i, x := range s.X {
					if j := int(x); float64(j) == x && j >= 0 && j < len(places) {
						s.X[i] = float64(places[j])
					}
				}
			}
			c.Series = append(c.Series, s)
		}
		c.Note = sentences(c.Note, other.Note)
		c.Measured = c.Measured || other.Measured
	}
	return c
}

// merge adds the names that a lacks, and returns the place of each. A repeated name has a place for each time.
func (a *Axis) merge(names []string) []int {
	free := map[string][]int{}
	for i, name := range a.Names {
		free[name] = append(free[name], i)
	}
	places := make([]int, len(names))
	a.Names = slices.Clip(a.Names) // other charts may share them
	for i, name := range names {
		if len(free[name]) > 0 {
			places[i], free[name] = free[name][0], free[name][1:]
		} else {
			places[i], a.Names = len(a.Names), append(a.Names, name)
		}
	}
	return places
}

// Bound returns c with f as a dashed curve over the x values that c has so far.
func (c Chart) Bound(name string, f func(x float64) float64) Chart {
	const samples = 32
	var xs []float64
	covered := emptyRange()
	for _, s := range c.Series {
		for _, x := range s.xs() {
			if finite(x) && s.Kind != Dashed {
				covered.add(x)
				if len(xs) < 8*samples { // for tooltips, which compare at the data's own x
					xs = append(xs, x)
				}
			}
		}
	}
	for i := 0; i <= samples && !covered.empty(); i++ {
		share := float64(i) / samples
		xs = append(xs, covered.lo*(1-share)+covered.hi*share)
		if covered.lo > 0 && i > 0 && i < samples { // the axis may yet become logarithmic
			xs = append(xs, math.Pow(covered.lo, 1-share)*math.Pow(covered.hi, share))
		}
	}
	slices.Sort(xs)
	curve := Series{Name: name, Kind: Dashed, X: slices.Compact(xs)}
	for _, x := range curve.X {
		curve.Y = append(curve.Y, f(x))
	}
	c.Series = append(slices.Clip(c.Series), curve)
	return c
}

// xs returns X, or else the indexes of Y.
func (s Series) xs() []float64 {
	if s.X != nil {
		return s.X
	}
	xs := make([]float64, len(s.Y))
	for i := range xs {
		xs[i] = float64(i)
	}
	return xs
}

const maxSeries, maxBars = 200, 2000

func (c Chart) check() {
	if len(c.Series) > maxSeries {
		fail("a chart has %d series, and can show %d", len(c.Series), maxSeries)
	}
	if c.X.Log && len(c.X.Names) > 0 {
		fail("an axis of names cannot be logarithmic")
	}
	bars := 0
	for i, s := range c.Series {
		name := fmt.Sprintf("series %q", s.Name)
		if s.Name == "" {
			name = fmt.Sprintf("series %d", i+1)
		}
		switch {
		case s.Kind < Lines || s.Kind > Dashed:
			fail("%s has the unknown kind %d", name, s.Kind)
		case s.Kind == Bins && len(s.Y) > 0 && len(s.X) != len(s.Y)+1:
			fail("%s has %s, which need %d edges, not %d", name, count(len(s.Y), "bin"), len(s.Y)+1, len(s.X))
		case s.Kind != Bins && s.X != nil && len(s.X) != len(s.Y):
			fail("%s has %s but %s", name, count(len(s.X), "x value"), count(len(s.Y), "y value"))
		case (s.Low != nil || s.High != nil) && (len(s.Low) != len(s.Y) || len(s.High) != len(s.Y)):
			fail("%s has %s, but %d in Low and %d in High", name, count(len(s.Y), "y value"), len(s.Low), len(s.High))
		case s.Kind == Bars && len(s.Y) > 0 && len(c.X.Names) == 0:
			fail("%s has bars, but the x axis has no Names", name)
		case s.Kind == Bars || s.Kind == Bins:
			bars += len(s.Y)
		}
	}
	if bars > maxBars {
		fail("a chart has %s, and can show %s; try Sequence or Histogram", count(bars, "bar"), grouped(maxBars))
	}
}
