package linalg

import (
	"fmt"
	"runtime/debug"
	"time"

	"github.com/gophernb/gophernb/internal/origin"
	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/bench"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/linalg/internal/simd"
	"github.com/gophernb/gophernb/stdlib/par"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// A Machine has two limits: how fast it does arithmetic, and how fast it reads memory.
type Machine struct {
	Peak      float64 // float64 operations a second
	Bandwidth float64 // bytes a second
	Workers   int
	SIMD      string
}

// Measure finds the limits of this machine on all its cores, each as the best of many short trials.
// That takes about half a second, and 512 MB for an array that no cache holds.
func Measure() Machine {
	origin.Note(origin.Clock)
	m := Machine{Workers: par.Workers(), SIMD: SIMD()}
	for range 20 {
		m.Peak = max(m.Peak, rate(16*m.Workers, func(int) int { return simd.Spin(1 << 17) }))
	}
	m.Bandwidth = bandwidth()
	debug.FreeOSMemory() // An idle notebook makes no garbage, so nothing else would free the array.
	return m
}

func bandwidth() (best float64) {
	// The size of a piece is not a power of two, so that the streams do not compete for the same sets of the cache.
	const pieces, piece = 256, 1<<18 + 1<<9 + 1<<6
	array := simd.Blank[float64](pieces * piece)
	inPieces(len(array), piece, func(lo, hi int) {
		for i := lo; i < hi; i += 512 { // Write to each page, or all would be the system's one shared page of zeros.
			array[i] = float64(i)
		}
	})
	for trial := range 16 {
		best = max(best, rate(pieces, func(i int) int { return simd.Read(array[i*piece:][:piece], 1<<(trial%4)) }))
	}
	return best
}

// rate runs tasks that each do the same amount of something, and returns the amount a second.
func rate(tasks int, task func(i int) int) float64 {
	amounts, start := make([]int, tasks), time.Now()
	par.For(tasks, func(i int) {
		interrupt.Check()
		amounts[i] = task(i)
	}, par.Dynamic(1))
	return float64(tasks) * float64(amounts[0]) / time.Since(start).Seconds()
}

// Ridge returns the operations a byte above which arithmetic is the limit, and below which memory is.
func (m Machine) Ridge() float64 { return m.Peak / m.Bandwidth }

// Limit returns the most operations a second that code can reach with the given operations for each byte.
func (m Machine) Limit(intensity float64) float64 { return min(m.Peak, intensity*m.Bandwidth) }

func (m Machine) String() string {
	text := fmt.Sprintf("%.1f GFLOP/s and %.1f GB/s (%s, %s)",
		m.Peak/1e9, m.Bandwidth/1e9, m.SIMD, phrase.Count(m.Workers, "core"))
	return display.Measurement(text).String()
}

// Display draws the roofline.
func (m Machine) Display() display.Bundle {
	return m.Roofline().Display()
}

// A Kernel is a point under the roofline: a piece of work, and the time that it took.
type Kernel struct {
	Name string
	// Flops is the number of operations, and Bytes the least traffic to and from memory that they need.
	Flops, Bytes, Seconds float64
}

// Time times f with [bench], as compiled code.
func Time(name string, flops, bytes float64, f func()) Kernel {
	if !(flops > 0 && bytes > 0) {
		const format = "linalg: %q needs positive numbers of operations and bytes, not %v and %v"
		panic(fmt.Errorf(format, name, flops, bytes))
	}
	return Kernel{name, flops, bytes, bench.Of(name, f).Repeats(3).Run().Points()[0].Min}
}

// Intensity returns the operations for each byte.
func (k Kernel) Intensity() float64 { return k.Flops / k.Bytes }

// Rate returns the operations a second.
func (k Kernel) Rate() float64 { return k.Flops / k.Seconds }

func (k Kernel) String() string {
	rates := fmt.Sprintf("%.3g GFLOP/s, %.3g GB/s", k.Rate()/1e9, k.Bytes/k.Seconds/1e9)
	return fmt.Sprintf("%s: %s", k.Name, display.Measurement(rates))
}

// Roofline plots the machine's limit against the intensity (Williams, Waterman and Patterson), with the kernels
// under it. The legend gives each kernel's share of its limit.
func (m Machine) Roofline(kernels ...Kernel) plot.Chart {
	lo, hi := min(1.0/16, m.Ridge()/4), 16*m.Ridge()
	series := []plot.Series{{Name: "limit"}}
	for _, k := range kernels {
		lo, hi = min(lo, k.Intensity()/2), max(hi, 2*k.Intensity())
		name := fmt.Sprintf("%s (%.0f%%)", k.Name, 100*k.Rate()/m.Limit(k.Intensity()))
		x, y := []float64{k.Intensity()}, []float64{k.Rate() / 1e9}
		series = append(series, plot.Series{Name: name, Kind: plot.Points, X: x, Y: y})
	}
	series[0].X = []float64{lo, m.Ridge(), hi}
	series[0].Y = []float64{m.Limit(lo) / 1e9, m.Peak / 1e9, m.Peak / 1e9}
	chart := plot.NewChart(series...).Titled("Roofline: " + m.String())
	chart.Measured = true
	return chart.Labels("operations per byte", "GFLOP/s").LogX().LogY()
}
