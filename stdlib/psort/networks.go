package psort

import (
	"slices"

	"github.com/gophernb/gophernb/stdlib/psort/internal/vector"
)

// sortByNetworks is a serial quicksort whose leaves are sorting networks. With AVX-512 it beats radix sort.
// A partition of a few hundred keys is then so quick that the calls of [quicksort] would take longer than it does.
// It may go depth levels deeper.
func sortByNetworks[K vector.Integer](x []K, depth int) {
	for ; !vector.Sort(x); depth-- {
		if depth == 0 { // The pivots have been bad too often.
			slices.Sort(x)
			return
		}
		pivot := ninther(x)
		k := integerSteps[K]{}.partition(x, pivot, false)
		if k == 0 { // The pivot is the least key, so its copies belong at the front.
			k = integerSteps[K]{}.partition(x, pivot, true)
		} else {
			sortByNetworks(x[:k], depth-1)
		}
		x = x[k:]
	}
}

// ninther returns the median of three medians of three keys. Like [bounds], it must not be inlined.
//
//go:noinline
func ninther[K vector.Integer](x []K) K {
	median := func(a, b, c K) K { return max(min(a, b), min(max(a, b), c)) }
	n := len(x) / 9
	x = x[n/2:]
	return median(median(x[0], x[3*n], x[6*n]), median(x[n], x[4*n], x[7*n]), median(x[2*n], x[5*n], x[8*n]))
}
