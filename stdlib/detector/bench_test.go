package detector_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/gophernb/gophernb/stdlib/detector"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// measure runs and judges.
func measure(b *testing.B, s sim.Scenario, p sim.Protocol) {
	b.ReportAllocs()
	messages := 0
	for b.Loop() {
		run := s.Run(p)
		if detector.Completeness(run) != 1 {
			b.Fatal(detector.Judge(run))
		}
		messages += run.Messages
	}
	b.ReportMetric(float64(messages)/1e6/b.Elapsed().Seconds(), "Mmsg/s")
}

func BenchmarkDetectors(b *testing.B) {
	for _, n := range []int{100, 1000} {
		s := sim.Complete(n).Crash(2, 100)
		for _, p := range []sim.Protocol{
			detector.Central(12, 30), detector.OneWayRing(12, 30), detector.TwoWayRing(12, 30),
			detector.SWIM(detector.SWIMFor(n)),
		} {
			b.Run(fmt.Sprint(p.Name(), "/", n), func(b *testing.B) { measure(b, s.Until(12*2000), p) })
		}
		b.Run(fmt.Sprint("AllToAll/", n), func(b *testing.B) { measure(b, s.Until(12*40), detector.AllToAll(12, 30)) })
	}
}

// BenchmarkLargeSWIM runs 100 periods with 10 crashes. It also reports the memory that the process has taken
// from the system, so run one case at a time.
func BenchmarkLargeSWIM(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		for _, loss := range []float64{0, 0.01, 0.05} {
			b.Run(fmt.Sprintf("n=%d/loss=%v", n, loss), func(b *testing.B) {
				s := sim.Complete(n).Loss(loss).RandomCrashes(10, 0, 12*30).Until(12 * 100)
				measure(b, s, detector.SWIM(detector.SWIMFor(n)))
				var stats runtime.MemStats
				runtime.ReadMemStats(&stats)
				b.ReportMetric(float64(stats.Sys)/1e6, "MB")
			})
		}
	}
}
