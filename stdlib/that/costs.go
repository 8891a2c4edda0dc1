package that

import (
	"cmp"

	"github.com/gophernb/gophernb/stdlib/plot"
	"github.com/gophernb/gophernb/stdlib/sweep"
)

// SendsAtMost is [StaysWithin] for the messages.
//
//	that.SendsAtMost(runs, "4n", func(n float64) float64 { return 4 * n })
func SendsAtMost(runs sweep.Results, name string, bound func(n float64) float64) error {
	return StaysWithin(runs.Of("messages"), name, bound)
}

// StaysWithin checks that in no run of a sweep does the current measure exceed the bound.
func StaysWithin(runs sweep.Results, name string, bound func(n float64) float64) error {
	chart := runs.Bound(name, bound).Chart()
	for _, series := range runs.Names() {
		for _, p := range runs.Points(series) {
			limit := bound(p.X)
			if p.Max <= limit {
				continue
			}
			culprit := plot.Scatter([]float64{p.X}, []float64{p.Max}).Named("over the bound")
			return failf(chart.With(culprit), "at %s = %v a run has %s = %v, and the bound %s is %.6g",
				chart.X.Label, p.X, chart.Y.Label, p.Max, name, limit)
		}
	}
	return nil
}

// GrowsAs checks that the current measure of a sweep grows no faster than a class of [sweep.Results.Growth],
// such as "n log n". It needs at least three sizes, and is surer with a wide range of them.
func GrowsAs(runs sweep.Results, class string) error {
	const large = 1 << 30 // here the classes are in their final order
	limit := sweep.Class(class)
	for _, series := range runs.Names() {
		found := runs.Growth(series)
		if found != "" && sweep.Class(found)(large) <= limit(large) {
			continue
		}
		first := runs.Points(series)[0]
		fromFirstPoint := func(n float64) float64 { return first.Mean * limit(n) / limit(first.X) }
		chart := runs.Bound("growth as "+class, fromFirstPoint).Chart()
		return failf(chart, "the growth of %s is like %s, and should be at most %s",
			chart.Y.Label, cmp.Or(found, "none of the usual classes"), class)
	}
	return nil
}
