package bench

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/stdlib/plot"
)

// Results are the times of a benchmark.
type Results struct {
	points []Point
	cores  int
	cause  string // of interpreted points
}

// A Point is the time of one call of one function.
type Point struct {
	Name string
	// N and Workers are 0 if the function does not take them.
	N, Workers int
	// Seconds is the median of the repeats, and Min and Max are their range.
	Seconds, Min, Max float64
	// Speedup is the function's time with one worker over this time, and Efficiency is Speedup over Workers.
	// They are 0 if Workers is.
	Speedup, Efficiency float64
	// Interpreted says that the time is not that of compiled code.
	Interpreted bool
}

// Points returns all the points: by function, then by size, then by number of workers.
func (r Results) Points() []Point {
	return slices.Clone(r.points)
}

// At returns one point. Give 0 for a parameter that the function does not take.
func (r Results) At(name string, n, workers int) Point {
	i := slices.IndexFunc(r.points, func(p Point) bool { return p.Name == name && p.N == n && p.Workers == workers })
	if i < 0 {
		fail("%q was not timed with n = %d and %d workers", name, n, workers)
	}
	return r.points[i]
}

// Serial returns the share s, from 0 to 1, for which Amdahl's law T(p) = T(1)·(s + (1-s)/p) fits a function's times
// at one size best, by least squares. The law assumes a core for each worker, so points with more workers than cores
// are left out. It returns NaN if only the point for one worker remains.
func (r Results) Serial(name string, n int) float64 {
	r.At(name, n, 1)
	var xy, xx float64
	for _, p := range r.points {
		if p.Name == name && p.N == n && p.Workers <= r.cores {
			x := 1 - 1/float64(p.Workers)
			xy += x * (1/p.Speedup - 1/float64(p.Workers))
			xx += x * x
		}
	}
	return min(max(xy/xx, 0), 1)
}

func (r Results) has(f func(Point) bool) bool { return slices.ContainsFunc(r.points, f) }

func hasSize(p Point) bool    { return p.N > 0 }
func hasWorkers(p Point) bool { return p.Workers > 0 }

// warning begins the note of every figure.
func (r Results) warning() string {
	if r.cause == "" {
		return ""
	}
	return "Times marked (interpreted) are not those of compiled Go, which may be hundreds of times faster: " +
		strings.TrimSuffix(r.cause, ".") + ". "
}

func (p Point) label() string {
	if p.Interpreted {
		return p.Name + " (interpreted)"
	}
	return p.Name
}

// unit returns the unit in which a time is at least 1, and its length in seconds.
func unit(seconds float64) (string, float64) {
	for i, name := range []string{"s", "ms", "µs"} {
		if length := math.Pow10(-3 * i); seconds >= length {
			return name, length
		}
	}
	return "ns", 1e-9
}

// Table has a row for each point, with times rounded to three digits.
func (r Results) Table() *plot.Table {
	t := r.table([]string{"time", "least", "most"}, func(seconds float64) any {
		name, length := unit(seconds)
		return fmt.Sprintf("%.*f %s", max(0, min(2, 2-int(math.Log10(seconds/length)))), seconds/length, name)
	}, func(x float64) any { return math.Round(x*100) / 100 })
	t.Note = r.warning() + "The time of one call: the median and range of the repeats."
	return t
}

// CSV is the table with times in seconds, in full precision.
func (r Results) CSV() string {
	same := func(x float64) any { return x }
	return r.table([]string{"seconds", "least", "most"}, same, same).CSV()
}

func (r Results) String() string { return r.Table().String() }

func (r Results) table(timeColumns []string, time, ratio func(float64) any) *plot.Table {
	sized, parallel := r.has(hasSize), r.has(hasWorkers)
	when := func(wanted bool, cells ...any) []any {
		if !wanted {
			return nil
		}
		return cells
	}
	row := func(name, n, workers, median, least, most, speedup, efficiency any) []any {
		times := []any{median, least, most}
		ratios := when(parallel, speedup, efficiency)
		return slices.Concat([]any{name}, when(sized, n), when(parallel, workers), times, ratios)
	}
	t := &plot.Table{Measured: true}
	header := row("function", "n", "workers", timeColumns[0], timeColumns[1], timeColumns[2], "speed-up", "efficiency")
	for _, column := range header {
		t.Columns = append(t.Columns, column.(string))
	}
	for _, p := range r.points {
		var n, workers, speedup, efficiency any
		if hasSize(p) {
			n = p.N
		}
		if hasWorkers(p) {
			workers, speedup, efficiency = p.Workers, ratio(p.Speedup), ratio(p.Efficiency)
		}
		t.Add(row(p.label(), n, workers, time(p.Seconds), time(p.Min), time(p.Max), speedup, efficiency)...)
	}
	return t
}
