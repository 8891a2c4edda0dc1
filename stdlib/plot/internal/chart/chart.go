// Package chart draws series on two axes. Its types mirror those of package plot, where they are documented.
package chart

import (
	"fmt"
	"math"
	"slices"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/scale"
)

type Chart struct {
	Title, Note string
	X, Y        Axis
	Series      []Series
	Like        []Chart // whose ranges the axes cover too
}

type Axis struct {
	Label string
	Log   bool
	Names []string
}

type Series struct {
	Name            string
	Kind            Kind
	X, Y, Low, High []float64
}

type Kind int

const (
	Lines Kind = iota
	Points
	Bars
	Bins
	Dashed
)

// The most that a chart may have.
const MaxSeries, MaxBars = 200, 2000

// Xs returns X, or else the indexes of Y.
func (s Series) Xs() []float64 {
	if s.X != nil {
		return s.X
	}
	xs := make([]float64, len(s.Y))
	for i := range xs {
		xs[i] = float64(i)
	}
	return xs
}

func (s Series) hasBars() bool { return s.Kind == Bars || s.Kind == Bins }

// Merge adds the names that a lacks, and returns the place of each. A repeated name has a place for each time.
func (a *Axis) Merge(names []string) []int {
	free := map[string][]int{}
	for i, name := range a.Names {
		free[name] = append(free[name], i)
	}
	places := make([]int, len(names))
	a.Names = slices.Clip(a.Names) // Other charts may share the slice.
	for i, name := range names {
		if len(free[name]) > 0 {
			places[i], free[name] = free[name][0], free[name][1:]
		} else {
			places[i], a.Names = len(a.Names), append(a.Names, name)
		}
	}
	return places
}

// Samples returns the x values, in order, at which to evaluate a curve that runs along the data.
func (c Chart) Samples() []float64 {
	const samples = 32
	var xs []float64
	covered := scale.EmptyRange()
	for _, s := range c.Series {
		for _, x := range s.Xs() {
			if scale.Finite(x) && s.Kind != Dashed {
				covered.Add(x)
				if len(xs) < 8*samples { // A tooltip compares the curve with the data at the data's own x.
					xs = append(xs, x)
				}
			}
		}
	}
	for i := 0; i <= samples && !covered.Empty(); i++ {
		share := float64(i) / samples
		xs = append(xs, covered.Lo*(1-share)+covered.Hi*share)
		if covered.Lo > 0 && i > 0 && i < samples { // The axis may yet become logarithmic.
			xs = append(xs, math.Pow(covered.Lo, 1-share)*math.Pow(covered.Hi, share))
		}
	}
	slices.Sort(xs)
	return slices.Compact(xs)
}

// Check panics, with the reason, if the chart cannot be drawn.
func (c Chart) Check() {
	if len(c.Series) > MaxSeries {
		frame.Fail("a chart has %d series, and can show %d", len(c.Series), MaxSeries)
	}
	if c.X.Log && len(c.X.Names) > 0 {
		frame.Fail("an axis of names cannot be logarithmic")
	}
	bars := 0
	for i, s := range c.Series {
		name := fmt.Sprintf("series %q", s.Name)
		if s.Name == "" {
			name = fmt.Sprintf("series %d", i+1)
		}
		s.check(name, c.X)
		if s.hasBars() {
			bars += len(s.Y)
		}
	}
	if bars > MaxBars {
		frame.Fail("a chart has %s, and can show %s; try Sequence or Histogram",
			phrase.Count(bars, "bar"), phrase.Commas(MaxBars))
	}
}

func (s Series) check(name string, x Axis) {
	n := len(s.Y)
	hasSpread := s.Low != nil || s.High != nil
	switch {
	case s.Kind < Lines || s.Kind > Dashed:
		frame.Fail("%s has the unknown kind %d", name, s.Kind)
	case s.Kind == Bins && n > 0 && len(s.X) != n+1:
		frame.Fail("%s has %s, which need %d edges, not %d", name, phrase.Count(n, "bin"), n+1, len(s.X))
	case s.Kind != Bins && s.X != nil && len(s.X) != n:
		frame.Fail("%s has %s but %s", name, phrase.Count(len(s.X), "x value"), phrase.Count(n, "y value"))
	case hasSpread && (len(s.Low) != n || len(s.High) != n):
		frame.Fail("%s has %s, but %d in Low and %d in High", name, phrase.Count(n, "y value"), len(s.Low), len(s.High))
	case s.Kind == Bars && n > 0 && len(x.Names) == 0:
		frame.Fail("%s has bars, but the x axis has no Names", name)
	}
}
