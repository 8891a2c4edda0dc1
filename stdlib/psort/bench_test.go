package psort

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// BenchmarkShapes reports how many times faster Sort is than slices.Sort.
// It sorts many different short slices, so that the branch predictor cannot learn one by heart.
func BenchmarkShapes(b *testing.B) {
	benchmarkShapes(b, asInteger[int64])
	benchmarkShapes(b, asInteger[id])
	benchmarkShapes(b, asFloat[float64])
	benchmarkShapes(b, asString)
}

func benchmarkShapes[E cmp.Ordered](b *testing.B, convert func(int64) E) {
	for _, s := range shapes {
		for _, n := range []int{7, 21, 77, 501, 20_011, 300_007} {
			b.Run(fmt.Sprintf("%T/%s/n=%d", convert(0), s.name, n), func(b *testing.B) {
				r := rand.New(rand.NewPCG(1, 2))
				var input []E
				for len(input) < 20_000 {
					input = append(input, generate(r, s, n, convert)...)
				}
				x := slices.Clone(input)
				timeOf := func(sort func([]E)) time.Duration {
					copy(x, input)
					start := time.Now()
					for i := 0; i < len(x); i += n {
						sort(x[i : i+n])
					}
					return time.Since(start)
				}
				peer, ours := time.Hour, time.Hour
				for b.Loop() {
					peer = min(peer, timeOf(func(x []E) { slices.Sort(x) }))
					ours = min(ours, timeOf(func(x []E) { Sort(x) }))
				}
				b.ReportMetric(float64(ours)/float64(len(x)/n), "ns/op")
				b.ReportMetric(float64(peer)/float64(ours), "speed-up")
			})
		}
	}
}
