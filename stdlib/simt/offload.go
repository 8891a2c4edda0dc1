package simt

import (
	"cmp"
	"fmt"
	"math"
	"sort"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// An Offload weighs a computation of size n on the CPU against sending it to the GPU. It shows as both times against n.
// A number that is zero has its default.
type Offload struct {
	// Bytes is what crosses the bus, in both directions together, and Operations is the work.
	Bytes, Operations func(n float64) float64
	// CPU and GPU are in operations a second: by default 50e9 and 10e12.
	CPU, GPU float64
	// Bandwidth is the bus's bytes a second, 16e9 by default.
	// Overhead is the seconds that the transfers and the launch take to start, 20e-6 by default.
	Bandwidth, Overhead float64
}

// Times returns the seconds on the CPU, those on the GPU with the transfers, and those of the transfers alone.
func (o Offload) Times(n float64) (cpu, gpu, transfers float64) {
	if o.Bytes == nil || o.Operations == nil {
		fail("an Offload needs both Bytes and Operations")
	}
	check := func(name string, x float64) float64 {
		if !(x >= 0) {
			fail("%s is %v, but cannot be negative", name, x)
		}
		return x
	}
	operations, bytes := check("Operations", o.Operations(n)), check("Bytes", o.Bytes(n))
	overhead := check("Overhead", cmp.Or(o.Overhead, 20e-6))
	bandwidth := check("Bandwidth", cmp.Or(o.Bandwidth, 16e9))
	cpuRate := check("CPU", cmp.Or(o.CPU, 50e9))
	gpuRate := check("GPU", cmp.Or(o.GPU, 10e12))

	transfers = overhead + bytes/bandwidth
	return operations / cpuRate, transfers + operations/gpuRate, transfers
}

// BreakEven returns the size from which the GPU is faster, or false if it is not at any power of two up to 2³⁰.
func (o Offload) BreakEven() (n int, ok bool) {
	wins := func(n int) bool {
		cpu, gpu, _ := o.Times(float64(n))
		return gpu < cpu
	}
	for power := range 31 {
		if n := 1 << power; wins(n) {
			return n/2 + 1 + sort.Search(n/2, func(i int) bool { return wins(n/2 + 1 + i) }), true
		}
	}
	return 0, false
}

// Chart draws the times around the break-even point.
func (o Offload) Chart() plot.Chart {
	title, from, to := "The GPU never wins", 1e2, 1e9
	if n, ok := o.BreakEven(); ok {
		title, from, to = fmt.Sprint("The GPU wins from n = ", n), max(1, float64(n)/16), float64(n)*64
	}
	var sizes, cpu, gpu, transfers []float64
	for i := range 21 {
		n := math.Round(from * math.Pow(to/from, float64(i)/20))
		c, g, t := o.Times(n)
		sizes, cpu, gpu, transfers = append(sizes, n), append(cpu, c), append(gpu, g), append(transfers, t)
	}
	return plot.NewChart(
		plot.Series{Name: "CPU", X: sizes, Y: cpu}, plot.Series{Name: "GPU, with transfers", X: sizes, Y: gpu},
		plot.Series{Name: "transfers alone", Kind: plot.Dashed, X: sizes, Y: transfers},
	).Titled(title).Labels("n", "seconds").LogX().LogY()
}

// Display draws the chart.
func (o Offload) Display() display.Bundle { return o.Chart().Display() }
