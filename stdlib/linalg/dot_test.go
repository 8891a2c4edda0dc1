package linalg

import (
	"math/rand/v2"
	"testing"

	"github.com/gophernb/gophernb/stdlib/linalg/internal/simd"
)

// onEachPath runs a test with each kind of assembly that this processor has, and then with the portable code.
func onEachPath(t *testing.T, test func(t *testing.T, rng *rand.Rand)) {
	simd.EachPath(func() { t.Run(SIMD(), func(t *testing.T) { test(t, rand.New(rand.NewPCG(1, 2))) }) })
}

func TestDot(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 150 {
			if n == 149 {
				n = 1<<20 + 77
			}
			// Small whole numbers give the same sum in any order. The elements past n must not count.
			x, y := make([]float64, n+9), make([]float64, n+9)
			x32, y32 := make([]float32, n+9), make([]float32, n+9)
			want := 0.0
			for i := range x {
				x[i], y[i] = float64(rng.IntN(9)-4), float64(rng.IntN(9)-4)
				x32[i], y32[i] = float32(x[i]), float32(y[i])
				if i < n {
					want += x[i] * y[i]
				}
			}
			x, y, x32, y32 = x[:n], y[:n], x32[:n], y32[:n]
			for i, got := range []float64{DotScalar(x, y), DotUnrolled(x, y), Dot(x, y),
				float64(DotScalar32(x32, y32)), float64(DotUnrolled32(x32, y32)), float64(Dot32(x32, y32))} {
				if got != want {
					t.Fatalf("function %d on %d elements gave %v, want %v", i, n, got, want)
				}
			}
		}
	})
}
