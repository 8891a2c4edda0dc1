// Package psort sorts slices on all cores. It is a ladder, to be read and timed from the bottom up:
//
//	SerialQuick  SerialMerge   the textbook's algorithms                     ladder.go
//	TaskQuick    TaskMerge     the same, with a task for each half           ladder.go
//	Quick        Merge         the partition or the merge is parallel too    quick.go, merge.go
//	Sort                       vector partitions, then radix sort in cache   sort.go
//
// All sort in ascending order, as [slices.Sort] does: NaNs come first, and -0 equals 0.
// [QuickFunc] and [MergeFunc] take a comparator, which they call from several goroutines at once.
//
// If a comparator panics or the sort is interrupted, the slice still has all its elements, in some order.
// The same holds after a sort whose comparator contradicts itself.
package psort

import "cmp"

// Sort sorts x as fast as we can. It works in place, but for a buffer of under 1 MB for each worker.
// Keys that are nearly in order, or from a narrow range, may take more room, but less than a copy of x.
func Sort[S ~[]E, E cmp.Ordered](x S) {
	if len(x) <= tiny {
		insertionSort(x)
		return
	}
	SortAny([]E(x))
}

// Quick sorts x in place with a parallel quicksort. It takes O(n log n) steps on any input.
func Quick[S ~[]E, E cmp.Ordered](x S) {
	if hasNaN(x) {
		QuickFunc(x, cmp.Compare[E])
	} else {
		quickSort(x, ordered[E]{})
	}
}

// QuickFunc is [Quick] in the order of compare, which is negative if a comes before b, positive if after, and else zero.
func QuickFunc[S ~[]E, E any](x S, compare func(a, b E) int) { quickSort(x, comparator[E](compare)) }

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
