// Package psort sorts slices on all cores. It is a ladder, to be read and timed from the bottom up:
//
//	SerialQuick  SerialMerge   the textbook's algorithms                     ladder.go
//	TaskQuick    TaskMerge     the same, with a task for each half           ladder.go
//	Quick        Merge         the partition or the merge is parallel too    quick.go, merge.go
//	Sort                       vector partitions, then networks or radix     sort.go
//
// All sort in ascending order, as [slices.Sort] does: NaNs come first, and -0 equals 0.
// [QuickFunc] and [MergeFunc] take a comparator, which they call from several goroutines at once.
//
// If a comparator panics or the sort is interrupted, the slice still has all its elements, in some order.
// The same holds after a sort whose comparator contradicts itself.
package psort

import "cmp"

// Sort is the fastest sort of this package. It works in place, apart from a buffer of under 1 MB for each worker.
// Keys that are nearly in order, or from a narrow range, may take more room, but less than a copy of x.
func Sort[S ~[]E, E cmp.Ordered](x S) {
	if len(x) <= tiny {
		insertionSort(x)
		return
	}
	SortAny([]E(x))
}
