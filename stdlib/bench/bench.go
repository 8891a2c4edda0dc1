// Package bench times functions across input sizes and numbers of workers.
//
//	bench.Of("serial", sum).With("parallel", parallelSum).Sizes(1e6, 1e7).Workers(1, 2, 4).Run()
//
// A function takes the size n, the number of workers, both in that order, or neither. With one parameter it takes
// the size if there are sizes, and otherwise the number of workers.
// If it returns a func(), it is set-up: only that func is timed. Any other result is dropped.
package bench

import (
	"fmt"
	"runtime"
	"slices"

	"github.com/gophernb/gophernb/internal/origin"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// A Plan says what to time. It is immutable: each method returns a changed copy, or panics if its argument is invalid.
type Plan struct {
	subjects       []subject
	sizes, workers []int
	repeats        int
	reuse          bool
}

// Of plans to time a function.
func Of(name string, f any) Plan { return Plan{}.With(name, f) }

// With adds a function to compare.
func (p Plan) With(name string, f any) Plan {
	if slices.ContainsFunc(p.subjects, func(s subject) bool { return s.name == name }) {
		fail("two functions are named %q", name)
	}
	p.subjects = append(slices.Clip(p.subjects), newSubject(name, f))
	return p
}

// Sizes sets the values of n.
func (p Plan) Sizes(sizes ...int) Plan {
	p.sizes = ascending("Sizes", sizes)
	return p
}

// Workers sets the numbers of workers. One worker is always timed too, because speed-up is measured against it.
func (p Plan) Workers(counts ...int) Plan {
	p.workers = slices.Compact(append([]int{1}, ascending("Workers", counts)...))
	return p
}

func ascending(method string, values []int) []int {
	if len(values) == 0 || slices.Min(values) < 1 {
		fail("%s needs one or more numbers, each at least 1, and got %v", method, values)
	}
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

// Repeats sets how many times each point is measured.
// By default that is 7 times, or as few as 3 once a point has taken a second.
func (p Plan) Repeats(n int) Plan {
	if n < 1 {
		fail("Repeats needs at least 1, and got %d", n)
	}
	p.repeats = n
	return p
}

// Reuse runs set-up once for many timed calls, rather than before each. It suits code that leaves its input as it is.
func (p Plan) Reuse() Plan {
	p.reuse = true
	return p
}

func (p Plan) String() string { return "a benchmark that has not been run: add .Run()" }

// Run times the functions, one call at a time.
func (p Plan) Run() Results {
	origin.Note(origin.Clock)
	var points []Point
	var owners []subject
	for _, s := range p.subjects {
		sizes, workers := p.axes(s)
		for _, n := range sizes {
			for _, w := range workers {
				points, owners = append(points, Point{Name: s.name, N: n, Workers: w}), append(owners, s)
			}
		}
	}
	progress := plot.NewProgress("benchmark", len(points))
	defer progress.Done()
	r := Results{points: points, cores: min(runtime.GOMAXPROCS(0), runtime.NumCPU())}
	var alone float64 // the time of one worker
	for i := range points {
		point := &points[i]
		args := slices.DeleteFunc([]int{point.N, point.Workers}, func(x int) bool { return x == 0 })
		m := measurement{Plan: p, subject: owners[i], args: args, progress: progress}
		if err := m.fill(point); err != nil && r.cause == "" {
			r.cause = err.Error()
		}
		if point.Workers == 1 {
			alone = point.Seconds
		}
		if point.Workers > 0 {
			point.Speedup = alone / point.Seconds
			point.Efficiency = point.Speedup / float64(point.Workers)
		}
		progress.Add(1)
	}
	return r
}

// axes returns the sizes and the numbers of workers for a function.
// A zero stands for a parameter that the function does not have.
func (p Plan) axes(s subject) (sizes, workers []int) {
	none := []int{0}
	switch params := s.fn.Type().NumIn(); {
	case params == 0:
		return none, none
	case params == 1 && p.sizes != nil:
		takesBoth := func(s subject) bool { return s.fn.Type().NumIn() == 2 }
		if p.workers != nil && !slices.ContainsFunc(p.subjects, takesBoth) {
			fail("with both Sizes and Workers, some function must be a func(n, workers int)")
		}
		return p.sizes, none
	case params == 1 && p.workers != nil:
		return none, p.workers
	case params == 1:
		fail("%q has a parameter, so the plan needs Sizes or Workers", s.name)
	case p.sizes == nil || p.workers == nil:
		fail("%q has two parameters, so the plan needs Sizes and Workers", s.name)
	}
	return p.sizes, p.workers
}

func fail(format string, args ...any) { panic(fmt.Errorf("bench: "+format, args...)) }
