package psort

import (
	"sort"

	"github.com/gophernb/gophernb/stdlib/par"
)

// A mergesort is the plan of [Merge] and [MergeFunc], which differ in their serial steps.
type mergesort[E any] struct {
	compare func(a, b E) int
	// mergeSerial fills out with the elements of a and b, in order. A tie goes to a.
	mergeSerial func(out, a, b []E)
	sortTiny    func(x []E)
}

func mergeSort[E any](x []E, compare func(a, b E) int, mergeSerial func(out, a, b []E), sortTiny func([]E)) {
	if len(x) <= tiny {
		sortTiny(x)
		return
	}
	reverseIfDescending(x, compare)
	for i := 1; i < len(x); i++ {
		if compare(x[i], x[i-1]) < 0 {
			(&mergesort[E]{compare, mergeSerial, sortTiny}).sort(x, make([]E, len(x)))
			return
		}
	}
}

// sort merges into spare and copies back, so that x has all its elements whenever a comparator may panic.
func (m *mergesort[E]) sort(x, spare []E) {
	if len(x) <= tiny {
		m.sortTiny(x)
		return
	}
	half := len(x) / 2
	if len(x) > grain {
		par.Do(func() { m.sort(x[:half], spare[:half]) }, func() { m.sort(x[half:], spare[half:]) })
	} else {
		m.sort(x[:half], spare[:half])
		m.sort(x[half:], spare[half:])
	}
	if m.compare(x[half], x[half-1]) >= 0 {
		return
	}
	m.merge(spare, x[:half], x[half:])
	if len(x) > grain {
		copyBack(x, spare)
	} else {
		copy(x, spare)
	}
}

// merge is the parallel merge. It finds how much of a and b make up the first half of out, and fills both halves at once.
func (m *mergesort[E]) merge(out, a, b []E) {
	if len(out) <= 2*grain {
		step(len(out))
		m.mergeSerial(out, a, b)
		return
	}
	half := len(out) / 2
	least, most := max(0, half-len(b)), min(half, len(a))
	i := least + sort.Search(most-least, func(k int) bool { return m.compare(b[half-least-k-1], a[least+k]) < 0 })
	j := half - i
	par.Do(func() { m.merge(out[:half], a[:i], b[:j]) }, func() { m.merge(out[half:], a[i:], b[j:]) })
}

// copyBack copies in parallel. Half a copy would lose elements, so it is completed even after an interrupt.
func copyBack[E any](x, spare []E) {
	done := false
	defer func() {
		if !done {
			copy(x, spare)
		}
	}()
	inBlocks(len(x), func(lo, hi int) { copy(x[lo:hi], spare[lo:hi]) })
	done = true
}
