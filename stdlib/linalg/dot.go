package linalg

import (
	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/linalg/internal/simd"
)

// DotScalar returns the dot product by the plain loop, in which each addition waits for the one before.
// Like the other dot products it runs on one core, and panics if the lengths differ.
func DotScalar(x, y []float64) float64 { return dot(x, y, dotScalar) }

// DotUnrolled keeps four scalar sums, which a superscalar core works on at once.
func DotUnrolled(x, y []float64) float64 { return dot(x, y, simd.DotUnrolled) }

// Dot keeps eight sums of four lanes each, in 256-bit registers. Without AVX2 it is [DotUnrolled].
func Dot(x, y []float64) float64 { return dot(x, y, simd.Dot) }

// DotScalar32 is [DotScalar] for float32.
func DotScalar32(x, y []float32) float32 { return dot(x, y, dotScalar) }

// DotUnrolled32 is [DotUnrolled] for float32.
func DotUnrolled32(x, y []float32) float32 { return dot(x, y, simd.DotUnrolled) }

// Dot32 is [Dot] for float32, of which a register holds eight.
func Dot32(x, y []float32) float32 { return dot(x, y, simd.Dot) }

func dotScalar[T simd.Float](x, y []T) (sum T) {
	y = y[:len(x)]
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

func dot[T simd.Float](x, y []T, kernel func(x, y []T) T) (sum T) {
	if len(x) != len(y) {
		panic(shapeError("a dot product of vectors with %d and %d elements", len(x), len(y)))
	}
	const piece = 1 << 20
	for ; len(x) > piece; x, y = x[piece:], y[piece:] {
		sum += kernel(x[:piece], y[:piece])
		interrupt.Check()
	}
	return sum + kernel(x, y)
}
