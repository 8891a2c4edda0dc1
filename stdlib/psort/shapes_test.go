package psort

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// A shape is a kind of input. It draws element i of n, and may then rearrange the converted elements.
type shape struct {
	name    string
	draw    func(r *rand.Rand, i, n int) int64
	arrange string
}

func uniform(r *rand.Rand, _, _ int) int64 { return int64(r.Uint64()) }

func among(values int64) func(*rand.Rand, int, int) int64 {
	return func(r *rand.Rand, _, _ int) int64 { return (r.Int64N(values) - values/2) * 0x1f3d5b79a1c3e5 }
}

var shapes = []shape{
	{"random", uniform, ""},
	{"sorted", uniform, "sorted"},
	{"reversed", uniform, "reversed"},
	{"one-swap", uniform, "one swap"},
	{"neighbours", uniform, "neighbours"},
	{"nearly", uniform, "nearly"},
	{"nearly-reversed", uniform, "nearly reversed"},
	{"tail", uniform, "tail"},
	{"pipe", uniform, "pipe"},
	{"runs", uniform, "runs"},
	{"equal", among(1), ""},
	{"two", among(2), ""},
	{"few", among(9), ""},
	{"few-reversed", among(9), "reversed"},
	{"narrow", func(r *rand.Rand, _, _ int) int64 { return r.Int64N(1000) - 300 }, ""},
	{"saw", func(_ *rand.Rand, i, _ int) int64 { return int64(i % 37) }, ""},
	{"skewed", func(r *rand.Rand, _, _ int) int64 { return r.Int64() >> r.IntN(63) }, ""},
	{"clusters", func(r *rand.Rand, _, _ int) int64 { return r.Int64N(20)<<58 + r.Int64N(1<<20) }, ""},
	{"mostly-equal", func(r *rand.Rand, _, _ int) int64 { return int64(r.Uint64()) * int64(bit(r.IntN(50) == 0)) }, ""},
	{"extremes", func(r *rand.Rand, _, _ int) int64 {
		return []int64{math.MinInt64, math.MaxInt64, math.MinInt32, math.MaxInt32, -1, 0}[r.IntN(6)]
	}, ""},
}

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

func asInteger[E integer](v int64) E { return E(v) }

func asFloat[E ~float32 | ~float64](v int64) E { return E(v) / (1 << 40) }

func asString(v int64) string { return fmt.Sprintf("%x", uint64(v)) }

func asPath(v int64) string { return fmt.Sprintf("/home/course/students/%d/notebook.ipynb", v) }

func generate[E cmp.Ordered](r *rand.Rand, s shape, n int, convert func(int64) E) []E {
	x := make([]E, n)
	for i := range x {
		x[i] = convert(s.draw(r, i, n))
	}
	if n < 2 {
		return x
	}
	swaps := func(count int) {
		slices.Sort(x)
		for range count {
			i, j := r.IntN(n), r.IntN(n)
			x[i], x[j] = x[j], x[i]
		}
	}
	switch s.arrange {
	case "sorted":
		swaps(0)
	case "reversed":
		swaps(0)
		slices.Reverse(x)
	case "one swap":
		swaps(1)
	case "neighbours":
		swaps(0)
		i := r.IntN(n - 1)
		x[i], x[i+1] = x[i+1], x[i]
	case "nearly":
		swaps(1 + n/100)
	case "nearly reversed":
		swaps(1 + n/100)
		slices.Reverse(x)
	case "tail":
		slices.Sort(x[:n-1-n/20])
	case "pipe":
		slices.Sort(x[:n/2])
		slices.Sort(x[n/2:])
		slices.Reverse(x[n/2:])
	case "runs":
		for run := range slices.Chunk(x, 1+n/5) {
			slices.Sort(run)
		}
	}
	return x
}
