package sweep

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mathext"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// Results are the measures of a sweep. One measure is current, at first the messages: [Results.Chart],
// [Results.Growth] and [Results.Points] are about that one. Methods that return Results return a changed copy.
type Results struct {
	parameter string
	series    []series
	metrics   []string
	shown     string
	bounds    []bound
	intervals bool // whether chart and table show confidence intervals
}

type series struct {
	name   string
	xs     []float64
	seeds  int
	values map[string][]float64 // by metric; then by x, then seed
}

type bound struct {
	name, metric string
	of           func(n float64) float64
}

// A Point sums up the runs of one series at one value of the parameter.
type Point struct {
	X              float64
	N              int // X as a whole number, for sizes
	Mean, Min, Max float64
	// StdDev is the sample standard deviation; it is 0 for a single run.
	StdDev float64
	// Margin makes Mean ± Margin the 95% confidence interval of the mean, by Student's t.
	// It is infinite for a single run.
	Margin float64
}

// with adds a series, numbering it if its name is taken.
func (r Results) with(s series) Results {
	names, name := r.Names(), s.name
	for k := 2; slices.Contains(names, s.name); k++ {
		s.name = fmt.Sprintf("%s (%d)", name, k)
	}
	r.series = append(slices.Clip(r.series), s)
	return r
}

// With adds the series and bounds of other sweeps, such as one protocol's on other rings.
// The measures that they all have remain, and the current one must be among them.
func (r Results) With(others ...Results) Results {
	for _, other := range others {
		if other.parameter != r.parameter {
			fail("With: one sweep varies %s, and the other %s", r.parameter, other.parameter)
		}
		other.Of(r.shown)
		for _, s := range other.series {
			r = r.with(s)
		}
		r.bounds = slices.Concat(r.bounds, other.bounds)
		missing := func(m string) bool { return !slices.Contains(other.metrics, m) }
		r.metrics = slices.DeleteFunc(slices.Clone(r.metrics), missing)
	}
	return r
}

// Names returns the names of the series.
func (r Results) Names() []string {
	var names []string
	for _, s := range r.series {
		names = append(names, s.name)
	}
	return names
}

// Of makes a measure current: "messages", "time", or one given to [Plan.Measure].
func (r Results) Of(measure string) Results {
	if !slices.Contains(r.metrics, measure) {
		fail("there is no measure %q, only %q", measure, r.metrics)
	}
	r.shown = measure
	return r
}

// Time makes time the current measure.
func (r Results) Time() Results { return r.Of("time") }

// Intervals has the chart's band and the table show the 95% confidence interval of each mean.
func (r Results) Intervals() Results {
	for _, s := range r.series {
		if s.seeds < 2 {
			fail("Intervals: %s has one run for each value, and an interval needs more; ask for Seeds", s.name)
		}
	}
	r.intervals = true
	return r
}

// studentT returns the two-sided 95% quantile of Student's t distribution.
// It is rounded as in a table, and so is the same on any processor.
func studentT(freedom int) float64 {
	n := float64(freedom)
	share := mathext.InvRegIncBeta(0.5, n/2, 0.95) // t²/(n+t²) has a beta distribution
	return math.Round(1000*math.Sqrt(n*share/(1-share))) / 1000
}

// Bound adds a dashed curve to the chart of the current measure.
func (r Results) Bound(name string, of func(n float64) float64) Results {
	if of == nil {
		fail("Bound(%q): the function is nil", name)
	}
	r.bounds = append(slices.Clip(r.bounds), bound{name, r.shown, of})
	return r
}

func (r Results) named(name string) series {
	i := slices.Index(r.Names(), name)
	if i < 0 {
		fail("there is no series %q, only %q", name, r.Names())
	}
	return r.series[i]
}

// Points returns the numbers of one series, in ascending order of the parameter.
func (r Results) Points(name string) []Point { return r.named(name).points(r.shown) }

// Growth returns the class that fits the means of a series best: "1", "log n", "√n", "n", "n log n", "n²" or "n³".
// It returns "" if none fits, there are fewer than three sizes, or the parameter is not n.
// A fit is evidence, and no proof.
func (r Results) Growth(name string) string {
	line := r.line(r.named(name))
	if r.parameter != size {
		return ""
	}
	return growth(line.X, line.Y)
}

func (s series) points(metric string) []Point {
	var points []Point
	t := studentT(max(1, s.seeds-1))
	for values := range slices.Chunk(s.values[metric], s.seeds) {
		x := s.xs[len(points)]
		p := Point{X: x, N: int(x), Min: slices.Min(values), Max: slices.Max(values)}
		var sum, squares float64
		for _, x := range values {
			sum += x
		}
		p.Mean = min(max(sum/float64(s.seeds), p.Min), p.Max)
		for _, x := range values {
			// The conversion forbids a fused multiply-add, so that every processor rounds alike.
			squares += float64((x - p.Mean) * (x - p.Mean))
		}
		p.StdDev = math.Sqrt(squares / float64(max(1, s.seeds-1)))
		p.Margin = math.Inf(1)
		if s.seeds > 1 {
			p.Margin = t * p.StdDev / math.Sqrt(float64(s.seeds))
		}
		points = append(points, p)
	}
	return points
}

// line returns the means of the current measure in a series, with a band if there are several seeds.
func (r Results) line(s series) plot.Series {
	line := plot.Series{Name: s.name}
	for _, p := range s.points(r.shown) {
		line.X, line.Y = append(line.X, p.X), append(line.Y, p.Mean)
		if s.seeds == 1 {
			continue
		}
		low, high := p.Min, p.Max
		if r.intervals {
			low, high = p.Mean-p.Margin, p.Mean+p.Margin
		} else if r.parameter != size {
			// Such measures are often 0 or 1, and their range would fill the chart.
			margin := 2 * p.StdDev / math.Sqrt(float64(s.seeds))
			low, high = max(low, p.Mean-margin), min(high, p.Mean+margin)
		}
		line.Low, line.High = append(line.Low, low), append(line.High, high)
	}
	return line
}

// Chart plots the current measure against the parameter: the mean of each series, its range over the seeds,
// its growth class, and the bounds. Over n, an axis is logarithmic if all its values are positive.
// Over another parameter the axes are linear, and the band is two standard errors of the mean.
func (r Results) Chart() plot.Chart {
	overSizes := r.parameter == size
	c := plot.Chart{
		Title: "Mean " + r.shown + ", by " + r.parameter,
		X:     plot.Axis{Label: r.parameter, Log: overSizes},
		Y:     plot.Axis{Label: r.shown, Log: overSizes},
		Note:  r.bandNote(),
	}
	if overSizes {
		c.Title = "Growth of " + r.shown
	}
	var sizes []float64
	fitted := false
	for _, s := range r.series {
		line := r.line(s)
		if class := r.Growth(s.name); class != "" {
			line.Name += " ~ " + class
			fitted = true
		}
		c.X.Log = c.X.Log && s.xs[0] > 0
		c.Y.Log = c.Y.Log && slices.Min(slices.Concat(s.values[r.shown], line.Low)) > 0
		c.Series = append(c.Series, line)
		sizes = append(sizes, line.X...)
	}
	slices.Sort(sizes)
	sizes = slices.Compact(sizes)
	for _, b := range r.bounds {
		if b.metric == r.shown {
			curve := plot.Series{Name: b.name, Kind: plot.Dashed, X: sizes}
			for _, n := range sizes {
				curve.Y = append(curve.Y, b.of(n))
			}
			c.Series = append(c.Series, curve)
		}
	}
	if fitted {
		c.Note = strings.TrimSpace(c.Note + " After ~ is the growth class that fits best.")
	}
	return c
}

// bandNote says what the chart's bands show, if it has any.
func (r Results) bandNote() string {
	var seeds []int
	for _, s := range r.series {
		if s.seeds > 1 && !slices.Contains(seeds, s.seeds) {
			seeds = append(seeds, s.seeds)
		}
	}
	band := "range"
	if r.intervals {
		band = "its 95% confidence interval"
	} else if r.parameter != size {
		band = "two standard errors"
	}
	switch len(seeds) {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("Mean and %s over %d seeds.", band, seeds[0])
	}
	return "Mean and " + band + " over the seeds."
}

// Display draws the chart. Its text form is the table.
func (r Results) Display() display.Bundle {
	b := r.Chart().Display()
	b[display.Text] = r.String()
	return b
}

// Table has a row for each series and value, with the current measure.
func (r Results) Table() *plot.Table { return r.table([]string{r.shown}) }

// CSV is the table with all the measures.
func (r Results) CSV() string { return r.table(r.metrics).CSV() }

func (r Results) String() string { return r.Table().String() }

func (r Results) table(metrics []string) *plot.Table {
	columns := []string{"series", "measure", r.parameter, "runs", "mean", "min", "max", "std dev"}
	if r.intervals {
		columns = slices.Insert(columns, 5, "± (95%)")
	}
	if r.parameter == size {
		columns = append(columns, "growth")
	}
	t := plot.NewTable(columns...)
	for _, metric := range metrics {
		for _, s := range r.series {
			class := r.Of(metric).Growth(s.name)
			for _, p := range s.points(metric) {
				row := []any{s.name, metric, p.X, s.seeds, p.Mean, p.Min, p.Max, p.StdDev, class}
				if r.intervals {
					row = slices.Insert(row, 5, any(p.Margin))
				}
				if float64(p.N) == p.X {
					row[2] = p.N
				}
				t.Add(row[:len(columns)]...)
			}
		}
	}
	return t
}
