package psort

import (
	"cmp"
	"math/rand/v2"

	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/par"
)

// SerialQuick is quicksort on one core: put the small elements first and the large ones last, and sort both parts.
func SerialQuick[E cmp.Ordered](x []E) {
	if len(x) > 1 {
		small, large := threeWay(x)
		SerialQuick(small)
		SerialQuick(large)
	}
}

// TaskQuick is [SerialQuick] with a task for each part, down to parts of cutoff elements.
// The first partition runs alone, so its span is O(n) and its speed-up at most O(log n).
func TaskQuick[E cmp.Ordered](x []E, cutoff int) {
	if len(x) <= max(cutoff, 1) {
		SerialQuick(x)
		return
	}
	small, large := threeWay(x)
	par.Do(func() { TaskQuick(small, cutoff) }, func() { TaskQuick(large, cutoff) })
}

// threeWay reorders x into elements below, equal to and above a pivot, and returns the first and the last part.
// The pivot is chosen at random, because the first element is the worst choice if x is sorted.
// Elements that equal the pivot are left out, because a part that has nothing else would never shrink.
func threeWay[E cmp.Ordered](x []E) (small, large []E) {
	step(len(x))
	var random rand.PCG
	random.Seed(uint64(len(x)), uint64(cap(x))) // The seed is the same on every run.
	pivot := x[random.Uint64()%uint64(len(x))]

	// Throughout, x[:lo] is below the pivot, x[lo:i] equals it, and x[hi:] is above it.
	lo, hi := 0, len(x)
	for i := 0; i < hi; {
		switch {
		case cmp.Less(x[i], pivot):
			x[lo], x[i] = x[i], x[lo]
			lo++
			i++
		case cmp.Less(pivot, x[i]):
			hi--
			x[hi], x[i] = x[i], x[hi]
		default:
			i++
		}
	}
	return x[:lo], x[hi:]
}

// SerialMerge is merge sort on one core: sort both halves, and merge them. Equal elements keep their order.
func SerialMerge[E cmp.Ordered](x []E) { taskMerge(x, make([]E, len(x)), len(x)) }

// TaskMerge is [SerialMerge] with a task for each half, down to halves of cutoff elements.
// The last merge runs alone, so its span is O(n) and its speed-up at most O(log n).
func TaskMerge[E cmp.Ordered](x []E, cutoff int) { taskMerge(x, make([]E, len(x)), cutoff) }

func taskMerge[E cmp.Ordered](x, spare []E, cutoff int) {
	if len(x) < 2 {
		return
	}
	half := len(x) / 2
	a, b := x[:half], x[half:]
	if len(x) <= cutoff {
		taskMerge(a, spare[:half], cutoff)
		taskMerge(b, spare[half:], cutoff)
	} else {
		par.Do(func() { taskMerge(a, spare[:half], cutoff) }, func() { taskMerge(b, spare[half:], cutoff) })
	}
	step(len(x))
	i, j := 0, 0
	for k := range spare {
		if i == len(a) || j < len(b) && cmp.Less(b[j], a[i]) { // A tie goes to a, which keeps the sort stable.
			spare[k] = b[j]
			j++
		} else {
			spare[k] = a[i]
			i++
		}
	}
	copy(x, spare)
}

// step declares n comparisons or moves, which [par.Record] counts. Before a long step it checks for an interrupt.
func step(n int) {
	par.Cost(float64(n))
	if n >= 1024 {
		interrupt.Check()
	}
}
