package cache

import (
	"math"
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/gophernb/gophernb/internal/origin"
	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// MaxWorkingSet is the most bytes that a latency is found for.
const MaxWorkingSet = 512 * MB

// Latency returns the mean cycles of an access when one core repeatedly reads one word from each line
// of a working set of the given size.
func (h Hierarchy) Latency(bytes int) float64 {
	within("the working set", bytes, 1, MaxWorkingSet)
	h.Cores = 1
	m := h.New()
	line := m.hierarchy.Levels[0].Line
	r := m.Region("the working set", (bytes+line-1)/line, line)
	for range 2 { // the first round fills the caches
		m.Reset()
		for i := range r.n {
			if i%(1<<14) == 0 {
				interrupt.Check()
			}
			r.Read(i)
		}
	}
	return m.Report().MeanTime()
}

// MeasureLatency is [Hierarchy.Latency] on the real machine, in nanoseconds. Each line points to the next,
// in a random order, so that the processor can neither overlap the loads nor prefetch them.
func MeasureLatency(bytes int) float64 {
	within("the working set", bytes, 1, MaxWorkingSet)
	origin.Note(origin.Clock)
	type line struct {
		next *line
		_    [7]int64
	}
	lines := make([]line, (bytes+63)/64)
	random := rand.New(rand.NewPCG(1, 1))
	at := &lines[0]
	at.next = at
	for i := 1; i < len(lines); i++ { // Insert each line at a random place in a circular list.
		if i%(1<<14) == 0 {
			interrupt.Check()
		}
		before := &lines[random.IntN(i)]
		lines[i].next, before.next = before.next, &lines[i]
	}

	// Take the best of many short samples, so that other programs and the cold start do not spoil the result.
	const steps = 1 << 13
	best := math.Inf(1)
	for range 16 + min(len(lines), 1<<19)/steps {
		interrupt.Check()
		n, start := 0, time.Now()
		for ; n == 0 || time.Since(start) == 0; n += steps { // some clocks are coarse
			for range steps {
				at = at.next
			}
		}
		best = min(best, float64(time.Since(start))/float64(n))
	}
	runtime.KeepAlive(at)
	return best
}

// LatencyChart draws the time of an access against the working set, from an eighth of L1 to four times the last level.
func (h Hierarchy) LatencyChart() plot.Chart {
	h = h.complete()
	return h.curve("model", func(bytes int) float64 { return h.Latency(bytes) / h.GHz })
}

// MeasuredChart is [Hierarchy.LatencyChart] with the real machine's curve beside the model's.
func (h Hierarchy) MeasuredChart() plot.Chart {
	chart := h.LatencyChart().With(h.complete().curve("this machine", MeasureLatency))
	chart.Measured = true
	return chart
}

func (h Hierarchy) curve(name string, nanoseconds func(bytes int) float64) plot.Chart {
	var sizes, times []float64
	largest := min(MaxWorkingSet, 4*h.Levels[len(h.Levels)-1].Size)
	for bytes := max(1, h.Levels[0].Size/8); bytes <= largest; bytes *= 2 {
		sizes = append(sizes, float64(bytes)/KB)
		times = append(times, nanoseconds(bytes))
	}
	return plot.Line(sizes, times).Named(name).LogX().LogY().
		Labels("working set (KB)", "ns for an access").Titled("Latency against working set")
}
