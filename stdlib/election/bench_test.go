package election_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/gophernb/gophernb/stdlib/election"
	"github.com/gophernb/gophernb/stdlib/sim"
)

func measure(b *testing.B, s sim.Scenario, p sim.Protocol) {
	messages := 0
	for b.Loop() {
		run := s.Run(p)
		election.Leader(run)
		messages += run.Messages
	}
	b.ReportMetric(float64(messages)/1e6/b.Elapsed().Seconds(), "Mmsg/s")
}

// BenchmarkLCR is the workload by which simulators are compared: the worst ring of 2,000 nodes.
func BenchmarkLCR(b *testing.B) {
	b.Run("unit", func(b *testing.B) { measure(b, sim.DescendingRing(2000), election.LCR) })
	b.Run("random", func(b *testing.B) { measure(b, sim.DescendingRing(2000).Async(1, 64), election.LCR) })
}

// BenchmarkMillion also reports the memory that the process has taken from the system, so run one case at a time.
func BenchmarkMillion(b *testing.B) {
	for _, p := range all {
		for _, delay := range []struct {
			name string
			max  int
		}{{"unit", 1}, {"random", 64}} {
			if delay.max > 1 && synchronous(p) {
				continue
			}
			b.Run(p.Name()+"/"+delay.name, func(b *testing.B) {
				measure(b, sim.RandomRing(1_000_000).Async(1, delay.max), p)
				var stats runtime.MemStats
				runtime.ReadMemStats(&stats)
				b.ReportMetric(float64(stats.Sys)/1e6, "MB")
			})
		}
	}
}

// BenchmarkElections runs every election at a small size, a usual one, and ten times that; and on its worst ring
// of 2,000 nodes with no trace, as the other simulators run LCR.
func BenchmarkElections(b *testing.B) {
	for _, p := range append([]sim.Protocol{election.RingElection, election.ItaiRodeh}, all...) {
		b.Run(p.Name()+"/worst", func(b *testing.B) { measure(b, election.Worst(p)(2000).Trace(0), p) })
		for _, n := range []int{8, 10_000, 100_000} {
			b.Run(fmt.Sprint(p.Name(), "/", n), func(b *testing.B) { measure(b, election.Random(p)(n), p) })
		}
	}
	for _, n := range []int{8, 300, 3000} {
		lowestStarts := sim.Complete(n).Crash(n, 0).Wake(1)
		b.Run(fmt.Sprint("Bully/", n), func(b *testing.B) { measure(b, lowestStarts, election.Bully(2, n)) })
	}
}
