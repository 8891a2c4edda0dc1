package psort

import (
	"cmp"
	"sort"

	"github.com/gophernb/gophernb/stdlib/par"
)

// Merge sorts x with a parallel merge sort, which keeps equal elements in their order. It needs room for a copy of x.
func Merge[S ~[]E, E cmp.Ordered](x S) {
	if hasNaN(x) {
		MergeFunc(x, cmp.Compare[E])
	} else {
		mergeSort(x, ordered[E]{})
	}
}

// MergeFunc is [Merge] in the order of compare, as for [QuickFunc].
func MergeFunc[S ~[]E, E any](x S, compare func(a, b E) int) { mergeSort(x, comparator[E](compare)) }

// mergeSteps are the serial steps in which [Merge] and [MergeFunc] differ.
type mergeSteps[E any] interface {
	compare(a, b E) int
	// merge fills out with the elements of a and b, in order. A tie goes to a.
	merge(out, a, b []E)
	// finish sorts x if it is tiny or in order, keeping the order of equal elements, and reports whether it did.
	finish(x []E) bool
}

type mergesort[E any] struct{ steps mergeSteps[E] }

func mergeSort[E any](x []E, steps mergeSteps[E]) {
	reverseIfDescending(x, steps.compare)
	if !steps.finish(x) {
		mergesort[E]{steps}.sort(x, make([]E, len(x)), false)
	}
}

// sort sorts the elements of x. The result is in spare if intoSpare is set, and otherwise in x.
// The two slices swap roles at each level of the recursion, so that nothing has to be copied back.
func (m mergesort[E]) sort(x, spare []E, intoSpare bool) {
	if len(x) <= leaf {
		m.steps.finish(x)
		if intoSpare {
			copy(spare, x)
		}
		return
	}
	half := len(x) / 2
	if len(x) > grain {
		m.sortBoth(x, spare, half, !intoSpare)
	} else {
		m.sort(x[:half], spare[:half], !intoSpare)
		m.sort(x[half:], spare[half:], !intoSpare)
	}
	if intoSpare {
		m.merge(spare, x[:half], x[half:])
	} else {
		m.mergeBack(x, spare, half)
	}
}

func (m mergesort[E]) sortBoth(x, spare []E, half int, intoSpare bool) {
	par.Do(func() { m.sort(x[:half], spare[:half], intoSpare) }, func() { m.sort(x[half:], spare[half:], intoSpare) })
}

// mergeBack merges the halves of spare into x. This is the only step during which x lacks some of its elements,
// so it restores them after a panic or an interrupt.
func (m mergesort[E]) mergeBack(x, spare []E, half int) {
	done := false
	defer func() {
		if !done {
			copy(x, spare)
		}
	}()
	m.merge(x, spare[:half], spare[half:])
	done = true
}

func (m mergesort[E]) merge(out, a, b []E) {
	if len(out) > 2*grain {
		m.mergeHalves(out, a, b)
		return
	}
	step(len(out))
	alreadyInOrder := len(a) == 0 || len(b) == 0 || m.steps.compare(b[0], a[len(a)-1]) >= 0
	if alreadyInOrder {
		copy(out, a)
		copy(out[len(a):], b)
	} else {
		m.steps.merge(out, a, b)
	}
}

// mergeHalves is the parallel merge. A binary search finds i and j such that a[:i] and b[:j] make up
// the first half of out. Then two tasks fill the two halves.
func (m mergesort[E]) mergeHalves(out, a, b []E) {
	half := len(out) / 2
	least, most := max(0, half-len(b)), min(half, len(a))
	i := least + sort.Search(most-least, func(k int) bool {
		fromA := least + k
		fromB := half - fromA
		return m.steps.compare(b[fromB-1], a[fromA]) < 0
	})
	j := half - i
	par.Do(func() { m.merge(out[:half], a[:i], b[:j]) }, func() { m.merge(out[half:], a[i:], b[j:]) })
}
