package par

import (
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/gophernb/gophernb/internal/origin"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// Sharing is the result of [FalseSharing]. Its times are the nanoseconds that one increment takes a thread.
// It shows as a bar chart.
type Sharing struct {
	Threads int
	// Alone is the time of one thread with the machine to itself.
	// Shared is the time when all threads use one counter, which is true sharing.
	Alone, Shared float64
	// Unpadded is the time with a counter for each thread, side by side, which is false sharing.
	// Padded is the time with the counters 128 bytes apart.
	Unpadded, Padded float64
	// Times[i] is the time with the counters Distances[i] bytes apart. It falls at the size of a cache line.
	Distances []int
	Times     []float64
}

// FalseSharing times threads that each increment a counter atomically, with the counters near and far apart.
// It needs about a third of a second. It takes [Threads]. The default is [Workers], but at least 2, and at most 8,
// because a cache line holds 8 counters.
func FalseSharing(options ...Option) Sharing {
	origin.Note(origin.Clock)
	var set settings
	set.read("FalseSharing", optThreads, options)
	if set.threads == 0 {
		set.threads = min(max(2, Workers()), 8)
	}
	s := Sharing{Threads: set.threads, Distances: []int{8, 16, 32, 64, 128, 256}}
	const rounds = 7
	times := make([][rounds]float64, 2+len(s.Distances))
	for round := range rounds { // The layouts take turns, so that a busy moment does not spoil all times of one.
		times[0][round], times[1][round] = timeCounters(1, 0), timeCounters(s.Threads, 0)
		for i, distance := range s.Distances {
			times[2+i][round] = timeCounters(s.Threads, distance)
		}
	}
	var medians []float64
	for _, t := range times {
		slices.Sort(t[:])
		medians = append(medians, t[rounds/2])
	}
	s.Alone, s.Shared, s.Times = medians[0], medians[1], medians[2:]
	s.Unpadded, s.Padded = s.Times[0], s.Times[slices.Index(s.Distances, 128)]
	return s
}

// timeCounters returns the nanoseconds for an increment when the threads' counters are distance bytes apart.
func timeCounters(threads, distance int) float64 {
	const (
		alignment = 256
		duration  = 5 * time.Millisecond
		batch     = 1000
	)
	memory := make([]atomic.Int64, (threads*distance+2*alignment)/8)
	counters := memory[-uintptr(unsafe.Pointer(&memory[0]))%alignment/8:]
	var start time.Time
	var increments atomic.Int64
	Team(threads, func(t *Thread) {
		t.Barrier()
		t.Single(func() { start = time.Now() })
		counter, done := &counters[t.ID()*distance/8], 0
		for ; done == 0 || time.Since(start) < duration; done += batch {
			for range batch {
				counter.Add(1)
			}
		}
		increments.Add(int64(done))
	})
	return float64(time.Since(start).Nanoseconds()) * float64(threads) / float64(increments.Load())
}

// Slowdown returns how many times slower the unpadded counters are than the padded ones.
func (s Sharing) Slowdown() float64 { return s.Unpadded / s.Padded }

// Chart draws the times.
func (s Sharing) Chart() plot.Chart {
	names := []string{"one thread", "one counter"}
	for _, distance := range s.Distances {
		names = append(names, fmt.Sprintf("%d B apart", distance))
	}
	chart := plot.NewBars(names, append([]float64{s.Alone, s.Shared}, s.Times...)).
		Labels("counters", "ns for an increment").Titled(s.String())
	chart.Measured = true
	chart.Note = "One counter for all is true sharing. Counters in one cache line are false sharing."
	if cores := min(runtime.NumCPU(), runtime.GOMAXPROCS(0)); cores < s.Threads {
		const note = " Only %d of the threads can run at once here; those that take turns share no line."
		chart.Note += fmt.Sprintf(note, cores)
	}
	return chart
}

// Display draws the chart.
func (s Sharing) Display() display.Bundle { return s.Chart().Display() }

func (s Sharing) String() string {
	text := fmt.Sprintf("%d threads: unpadded %s ns, padded %s ns, a slowdown of %s",
		s.Threads, digits(s.Unpadded, 3), digits(s.Padded, 3), digits(s.Slowdown(), 2))
	return display.Measurement(text).String()
}
