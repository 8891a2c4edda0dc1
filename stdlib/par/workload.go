package par

import (
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// A Workload is the tasks and loops of a computation, with their costs. The costs are seconds if the workload comes
// from [Trace], and otherwise the units of [Cost]. It shows as its DAG.
type Workload struct {
	tape     *tape
	root     *record
	analysed atomic.Pointer[analysis]
}

// An analysis is the graph for as many workers as could be used, with its longest path.
type analysis struct {
	*graph
	order []int32 // of all the nodes, with each after its predecessors
	path  []int32
	span  float64
}

func (w *Workload) analysis() *analysis {
	if w.analysed.Load() == nil {
		w.analysed.Store(analyse(w.build(maxPieces, settings{})))
	}
	return w.analysed.Load()
}

// marked returns a text about the workload, and marks it as a measurement if the costs are real times.
func (w *Workload) marked(text string) string {
	if w.tape.timed {
		return display.Measurement(text).String()
	}
	return text
}

// analyse sorts the graph topologically, and finds its longest path on the way.
func analyse(g *graph) *analysis {
	a := &analysis{graph: g, order: []int32{0}}
	starts, via := make([]float64, len(g.nodes)), make([]int32, len(g.nodes))
	met := make([]int32, len(g.nodes)) // how many of each node's predecessors have been visited
	var last int32
	for i := 0; i < len(a.order); i++ {
		id := a.order[i]
		end := starts[id] + g.nodes[id].cost
		if end >= a.span {
			a.span, last = end, id
		}
		for _, next := range g.nodes[id].successors {
			if met[next] == 0 || end > starts[next] {
				starts[next], via[next] = end, id
			}
			met[next]++
			if met[next] == g.nodes[next].predecessors {
				a.order = append(a.order, next)
			}
		}
	}
	for a.path = []int32{last}; last != 0; last = via[last] {
		a.path = append(a.path, via[last])
	}
	slices.Reverse(a.path)
	return a
}

// Work returns the sum of all costs: the time on one worker.
func (w *Workload) Work() float64 { return w.analysis().work }

// Span returns the cost of the critical path: the time that no number of workers can beat.
// Critical sections and MutexInOut fix no order and add nothing to it, though they do slow a replay.
func (w *Workload) Span() float64 { return w.analysis().span }

// Parallelism returns the work over the span: the greatest possible speed-up.
func (w *Workload) Parallelism() float64 { return ratio(w.Work(), w.Span()) }

// ratio returns a / b, or 1 if there is no work at all.
func ratio(a, b float64) float64 {
	if b == 0 {
		return 1
	}
	return a / b
}

// CriticalPath returns the names of the work on the longest path, in order.
// A task has its own name, a chunk is named after its iterations, and other work after its kind.
func (w *Workload) CriticalPath() (names []string) {
	a := w.analysis()
	var last label
	for _, id := range a.path {
		if n := a.nodes[id]; n.cost > 0 && (n.label != last || n.isTask) {
			names, last = append(names, n.title()), n.label
		}
	}
	return names
}

func (l label) title() string {
	if name := l.String(); name != "" {
		return name
	}
	return l.kind
}

// Scaling plots the simulated speed-up on each number of workers, beside its limit.
// The default numbers are 1, 2, 4 and so on to 64. It takes the options of [Workload.Replay].
func (w *Workload) Scaling(workers []int, options ...Option) plot.Chart {
	if len(workers) == 0 {
		workers = []int{1, 2, 4, 8, 16, 32, 64}
	}
	workers = slices.Sorted(slices.Values(workers))
	speedups := make([]float64, len(workers))
	for i, p := range workers {
		speedups[i] = w.Replay(p, options...).Speedup()
	}
	chart := plot.Line(workers, speedups).Named("simulated").
		Labels("virtual workers", "speed-up").Titled("Simulated speed-up")
	chart.Note = w.summary() + "."
	chart.Measured = w.tape.timed
	if limit := w.Parallelism(); len(options) == 0 { // another schedule has another span
		return chart.Bound("min(workers, work/span)", func(p float64) float64 { return min(p, limit) })
	}
	return chart.Bound("ideal", func(p float64) float64 { return p })
}

func (w *Workload) summary() string {
	return fmt.Sprintf("Work %s, span %s, parallelism %s",
		w.amount(w.Work()), w.amount(w.Span()), digits(w.Parallelism(), 3))
}

// digits writes x with n significant digits, but keeps all digits of its whole part.
func digits(x float64, n int) string {
	if whole := strconv.FormatFloat(x, 'f', 0, 64); len(whole) >= n && x < 1e15 {
		return whole
	}
	return strconv.FormatFloat(x, 'g', n, 64)
}

// amount writes a cost.
func (w *Workload) amount(cost float64) string {
	if !w.tape.timed {
		return digits(cost, 5)
	}
	factor, unit := timeUnit(cost)
	return digits(cost*factor, 3) + " " + unit
}

func timeUnit(seconds float64) (factor float64, unit string) {
	switch {
	case seconds < 1e-3:
		return 1e6, "µs"
	case seconds < 1:
		return 1e3, "ms"
	}
	return 1, "s"
}

// Display draws the DAG.
func (w *Workload) Display() display.Bundle { return w.DAG().Display() }

func (w *Workload) String() string { return w.marked(w.summary()) }
