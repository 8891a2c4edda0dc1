package psort

import (
	"cmp"
	"slices"
)

// The serial steps of Quick and Merge. On random input a branch on a comparison is guessed wrong half of the time,
// and that costs more than the rest of the step, so these loops add the outcome to an index instead.

// tiny is the size up to which insertion is the quickest sort.
const tiny = 12

// bit compiles to one instruction, with no branch.
func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// below is [cmp.Less] with no branch that depends on the order.
func below[E cmp.Ordered](a, b E) int {
	if a != a { // NaN
		return bit(b == b)
	}
	return bit(a < b)
}

func insertionSort[E cmp.Ordered](x []E) {
	for i := 1; i < len(x); i++ {
		v := x[i]
		for j := i; j > 0 && cmp.Less(v, x[j-1]); j-- {
			x[j], x[j-1] = x[j-1], v
		}
	}
}

func partitionOrdered[E cmp.Ordered](x []E, pivot E, orEqual bool) int {
	if !orEqual {
		return lomuto(x, pivot, 0, 0)
	}
	k := 0
	for i, v := range x {
		x[i], x[k] = x[k], v
		k += 1 - below(pivot, v)
	}
	return k
}

// lomuto completes a partition in which x[:k] is below the pivot and x[k:done] is not.
func lomuto[E cmp.Ordered](x []E, pivot E, k, done int) int {
	for i := done; i < len(x); i++ {
		v := x[i]
		x[i], x[k] = x[k], v
		k += below(v, pivot)
	}
	return k
}

func mergeOrdered[E cmp.Ordered](out, a, b []E) {
	i, j := 0, 0
	for i < len(a) && j < len(b) {
		heads := [2]E{a[i], b[j]}
		second := below(heads[1], heads[0])
		out[i+j] = heads[second&1]
		i, j = i+1-second, j+second
	}
	copy(out[i+j:], a[i:])
	copy(out[len(a)+j:], b[j:])
}

// A comparator has the same steps for elements that it orders. None relies on its answers to stay inside a slice.
type comparator[E any] func(a, b E) int

func (c comparator[E]) finish(x []E) bool {
	if len(x) <= tiny {
		c.insertionSort(x)
		return true
	}
	return slices.IsSortedFunc(x, c)
}

func (c comparator[E]) insertionSort(x []E) {
	for i := 1; i < len(x); i++ {
		v := x[i]
		for j := i; j > 0 && c(v, x[j-1]) < 0; j-- {
			x[j], x[j-1] = x[j-1], v
		}
	}
}

func (c comparator[E]) partition(x []E, pivot E, orEqual bool) int {
	k, limit := 0, bit(orEqual)
	for i, v := range x {
		small := bit(c(v, pivot) < limit)
		x[i], x[k] = x[k], v
		k += small
	}
	return k
}

func (c comparator[E]) merge(out, a, b []E) {
	i, j := 0, 0
	for i < len(a) && j < len(b) {
		heads := [2]*E{&a[i], &b[j]}
		second := bit(c(b[j], a[i]) < 0)
		out[i+j] = *heads[second&1]
		i, j = i+1-second, j+second
	}
	copy(out[i+j:], a[i:])
	copy(out[len(a)+j:], b[j:])
}
