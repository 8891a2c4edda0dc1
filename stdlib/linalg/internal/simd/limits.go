package simd

import "runtime"

// Spin does arithmetic as fast as a core can, on float64s in registers. It returns the number of operations.
func Spin(rounds int) int {
	switch {
	case AVX512:
		spinAVX512(rounds)
		return rounds * 12 * 8 * 2
	case AVX2:
		spinAVX2(rounds)
		return rounds * 12 * 4 * 2
	case NEON:
		spinNEON(rounds)
		return rounds * 24 * 2 * 2
	}
	runtime.KeepAlive(portableSpin(rounds, 0.5, 1))
	return rounds * 12 * 2
}

//go:noinline
func portableSpin(rounds int, x, y float64) float64 {
	a, b, c, d, e, f, g, h, i, j, k, l := 0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0
	for range rounds {
		a, b, c, d, e, f = a*x+y, b*x+y, c*x+y, d*x+y, e*x+y, f*x+y
		g, h, i, j, k, l = g*x+y, h*x+y, i*x+y, j*x+y, k*x+y, l*x+y
	}
	return a + b + c + d + e + f + g + h + i + j + k + l
}

// Read brings x in from memory as fast as a core can, as several streams side by side. It returns the number of bytes.
func Read(x []float64, streams int) int {
	lines := len(x) / (streams * 8)
	if AVX2 {
		read(&x[0], streams, lines)
	} else {
		runtime.KeepAlive(portableRead(x, streams, lines))
	}
	return streams * lines * Line
}

//go:noinline
func portableRead(x []float64, streams, lines int) (odd int) {
	for i := range lines {
		for s := range streams {
			if x[(s*lines+i)*8] < 0 { // one element brings its whole line
				odd++
			}
		}
	}
	return odd
}
