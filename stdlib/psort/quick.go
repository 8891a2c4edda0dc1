package psort

import (
	"math/bits"
	"slices"

	"github.com/gophernb/gophernb/stdlib/par"
)

// grain is the serial cut-off: less work than this is not worth a task.
const grain = 2048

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
	chunk int // the most that one task partitions
}

// quickSort cuts its work by the size of x alone, so it orders equal elements alike on every machine.
func quickSort[E any](x []E, steps quickSteps[E]) {
	reverseIfDescending(x, steps.compare)
	if !steps.finish(x) {
		quicksort[E]{steps, max(len(x)/64, 2*grain)}.run(x)
	}
}

// run sorts x, which finish has declined.
func (q quicksort[E]) run(x []E) { q.divide(x, 2*bits.Len(uint(len(x)))) }

func (q quicksort[E]) sort(x []E, depth int) {
	if !q.steps.finish(x) {
		q.divide(x, depth)
	}
}

// divide partitions x and sorts the parts. It may go depth levels deeper.
func (q quicksort[E]) divide(x []E, depth int) {
	if depth == 0 { // the pivots have been bad too often
		slices.SortFunc(x, q.steps.compare)
		return
	}
	pivot := x[q.median(x, 0, len(x))]
	k := q.split(x, pivot, false)
	small, large := x[:k], x[k:]
	if k <= len(x)/16 { // a sign of many elements that equal the pivot: they come next, and are then in place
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

// median returns the index of a middling element of x[lo:lo+n]: a median of three medians, of about √n elements in all.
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
		return q.splitHalves(x, pivot, orEqual)
	}
	step(len(x))
	return q.steps.partition(x, pivot, orEqual)
}

// splitHalves partitions both halves at once. That gives small, large, small, large, and the middle two change places.
func (q quicksort[E]) splitHalves(x []E, pivot E, orEqual bool) int {
	half := len(x) / 2
	var i, j int
	par.Do(func() { i = q.split(x[:half], pivot, orEqual) }, func() { j = q.split(x[half:], pivot, orEqual) })
	n := min(half-i, j)
	large, small := x[i:i+n], x[half+j-n:half+j]
	inBlocks(n, func(lo, hi int) {
		step(hi - lo)
		swap(large[lo:hi], small[lo:hi])
	})
	return i + j
}

func swap[E any](a, b []E) {
	b = b[:len(a)]
	for i := range a {
		a[i], b[i] = b[i], a[i]
	}
}

// inBlocks covers 0 to n with calls of body, in parallel if n is large. It is for loops that only move or scan elements.
func inBlocks(n int, body func(lo, hi int)) {
	const block = 8 * grain
	if n <= block {
		body(0, n)
		return
	}
	par.Range(n, body, par.Dynamic(block))
}

// reverseIfDescending turns x round if each element comes after the next. That keeps a sort stable.
func reverseIfDescending[E any](x []E, compare func(a, b E) int) {
	for i := 1; i < len(x); i++ {
		if compare(x[i], x[i-1]) >= 0 {
			return
		}
	}
	slices.Reverse(x)
}
