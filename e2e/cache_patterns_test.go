//go:build e2e

package e2e

import (
	"time"

	"github.com/gophernb/gophernb/stdlib/cache"
)

// From the next line on, this file is also run as a cell. Its loops are those of bench/patterns.c.

const side = 1024

type pattern func(a, b *cache.Matrix) (sum float64)

var patterns = map[string]pattern{"rows": byRows, "columns": byColumns, "tiles": byTiles, "scattered": scattered}

func byRows(a, _ *cache.Matrix) (sum float64) {
	for i := range side {
		for j := range side {
			sum += a.At(i, j)
		}
	}
	return sum
}

func byColumns(a, _ *cache.Matrix) (sum float64) {
	for j := range side {
		for i := range side {
			sum += a.At(i, j)
		}
	}
	return sum
}

func byTiles(a, b *cache.Matrix) float64 {
	for top := 0; top < side; top += 8 {
		for left := 0; left < side; left += 8 {
			for i := top; i < top+8; i++ {
				for j := left; j < left+8; j++ {
					b.Set(j, i, a.At(i, j))
				}
			}
		}
	}
	return 0
}

func scattered(a, _ *cache.Matrix) (sum float64) {
	x := uint32(1)
	for range side * side {
		x = x*1664525 + 1013904223
		sum += a.At(int(x>>29), int(x>>19)%side)
	}
	return sum
}

// patternMachine has the default L1 and, as cachegrind has two levels, perhaps the default L3.
func patternMachine(levels int) (m *cache.Machine, a, b *cache.Matrix) {
	all := cache.Default().Levels
	m = cache.New([]cache.Level{all[0], all[2]}[:levels]...)
	a, b = m.Matrix("a", side, side), m.Matrix("b", side, side)
	for i := range side {
		for j := range side {
			a.Data[i][j], b.Data[i][j] = 1, 1
		}
	}
	return m, a, b
}

// patternRate returns the millions of accesses a second in the best of some rounds.
func patternRate(name string, levels int) (best float64) {
	m, a, b := patternMachine(levels)
	for range 8 {
		m.Reset()
		start := time.Now()
		patterns[name](a, b)
		seconds := time.Since(start).Seconds()
		best = max(best, float64(m.Report().Accesses)/seconds/1e6)
	}
	return best
}
