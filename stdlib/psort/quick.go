package psort

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/gophernb/gophernb/stdlib/par"
)

// Quick sorts x in place with a parallel quicksort. It takes O(n log n) steps on any input.
func Quick[S ~[]E, E cmp.Ordered](x S) {
	if hasNaN(x) {
		QuickFunc(x, cmp.Compare[E])
	} else {
		quickSort(x, ordered[E]{})
	}
}

// QuickFunc is [Quick] in the order of compare, which is negative if a comes before b, positive if a comes after b,
// and otherwise zero.
func QuickFunc[S ~[]E, E any](x S, compare func(a, b E) int) { quickSort(x, comparator[E](compare)) }

// quickSteps are the serial steps in which [Quick], [QuickFunc] and [Sort] differ.
type quickSteps[E any] interface {
	compare(a, b E) int
	// partition moves to the front the elements below the pivot, or also those equal to it, and returns their number.
	partition(x []E, pivot E, orEqual bool) int
	// finish sorts x if that needs no more partitions, and reports whether it did.
	finish(x []E) bool
}

type quicksort[E any] struct {
	steps quickSteps[E]
	chunk int // the most elements that one task partitions
}

// quickSort divides its work by the length of x alone, so equal elements end in the same order on every machine.
func quickSort[E any](x []E, steps quickSteps[E]) {
	reverseIfDescending(x, steps.compare)
	if !steps.finish(x) {
		quicksort[E]{steps, max(len(x)/64, 2*grain)}.run(x)
	}
}

// run sorts x. The caller has already tried steps.finish.
func (q quicksort[E]) run(x []E) { q.divide(x, 2*bits.Len(uint(len(x)))) }

func (q quicksort[E]) sort(x []E, depth int) {
	if !q.steps.finish(x) {
		q.divide(x, depth)
	}
}

// divide partitions x and sorts the parts. It may go depth levels deeper.
func (q quicksort[E]) divide(x []E, depth int) {
	if depth == 0 { // The pivots have been bad too often. Switch to a sort that is O(n log n) in the worst case.
		slices.SortFunc(x, q.steps.compare)
		return
	}
	pivot := x[q.median(x, 0, len(x))]
	k := q.split(x, pivot, false)
	small, large := x[:k], x[k:]
	if k <= len(x)/16 {
		// So few small elements suggest that many equal the pivot. Move those next, which is their final place.
		large = large[q.split(large, pivot, true):]
	}
	if min(len(small), len(large)) > grain/2 {
		q.sortBoth(small, large, depth-1)
	} else {
		q.sort(small, depth-1)
		q.sort(large, depth-1)
	}
}

func (q quicksort[E]) sortBoth(small, large []E, depth int) {
	par.Do(func() { q.sort(small, depth) }, func() { q.sort(large, depth) })
}

// median returns the index of an element near the median of x[lo:lo+n].
// It takes a median of three medians, recursively, and so looks at about √n elements.
func (q quicksort[E]) median(x []E, lo, n int) int {
	n /= 8
	a, b, c := lo, lo+4*n, lo+7*n
	if n >= 8 {
		a, b, c = q.median(x, a, n), q.median(x, b, n), q.median(x, c, n)
	}
	if q.steps.compare(x[b], x[a]) < 0 {
		a, b = b, a
	}
	switch {
	case q.steps.compare(x[c], x[b]) >= 0:
		return b
	case q.steps.compare(x[c], x[a]) >= 0:
		return c
	}
	return a
}

// split is the parallel partition.
func (q quicksort[E]) split(x []E, pivot E, orEqual bool) int {
	if len(x) > q.chunk {
		return q.splitChunks(x, pivot, orEqual)
	}
	step(len(x))
	return q.steps.partition(x, pivot, orEqual)
}

// splitChunks partitions each chunk in a task of its own. The chunks' counts of small elements add up to the final
// boundary. The large elements before the boundary then change places with the small elements after it.
func (q quicksort[E]) splitChunks(x []E, pivot E, orEqual bool) (boundary int) {
	chunks := (len(x) + q.chunk - 1) / q.chunk
	start := func(c int) int { return c*(len(x)/chunks) + min(c, len(x)%chunks) }
	counts := make([]int, chunks)
	par.For(chunks, func(c int) { counts[c] = q.split(x[start(c):start(c+1)], pivot, orEqual) }, par.Dynamic(1))
	for _, count := range counts {
		boundary += count
	}

	var large, small [][]E // the stretches that are on the wrong side
	for c, count := range counts {
		lo, mid, hi := start(c), start(c)+count, start(c+1)
		if end := min(hi, boundary); mid < end {
			large = append(large, x[mid:end])
		}
		if begin := max(lo, boundary); begin < mid {
			small = append(small, x[begin:mid])
		}
	}
	pairs := pairUp(large, small)
	par.For(len(pairs), func(i int) { swap(pairs[i][0], pairs[i][1]) }, par.Dynamic(1))
	return boundary
}

// pairUp cuts two lists of slices, with the same total length, into pairs of equal length that each suit one task.
func pairUp[E any](as, bs [][]E) (pairs [][2][]E) {
	for len(as) > 0 {
		n := min(len(as[0]), len(bs[0]), block)
		pairs = append(pairs, [2][]E{as[0][:n], bs[0][:n]})
		as[0], bs[0] = as[0][n:], bs[0][n:]
		if len(as[0]) == 0 {
			as = as[1:]
		}
		if len(bs[0]) == 0 {
			bs = bs[1:]
		}
	}
	return pairs
}

func swap[E any](a, b []E) {
	step(len(a))
	b = b[:len(a)]
	for i := range a {
		a[i], b[i] = b[i], a[i]
	}
}
