package that

import (
	"slices"

	"github.com/gophernb/gophernb/stdlib/par"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// Scales checks that a workload has at least this speed-up on so many virtual workers.
// Its costs are those that [par.Cost] declares, so a test should declare them itself,
// in a function that the submission has to call for its work.
func Scales(w *par.Workload, speedup float64, workers int) error {
	got := w.Replay(workers).Speedup()
	if got >= speedup {
		return nil
	}
	counts := []int{workers}
	for n := 1; n <= 2*workers; n *= 2 {
		counts = append(counts, n)
	}
	slices.Sort(counts)
	goal := plot.Scatter([]int{workers}, []float64{speedup}).Named("the goal")
	chart := w.Scaling(slices.Compact(counts)).With(goal)
	return failf(chart, "on %d workers the speed-up is %.3g, and should be at least %v: "+
		"the work is %.0f and the span %.0f",
		workers, got, speedup, w.Work(), w.Span())
}
