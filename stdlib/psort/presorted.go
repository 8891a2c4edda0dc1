package psort

import (
	"cmp"
	"slices"
	"sort"
	"sync"

	"github.com/gophernb/gophernb/stdlib/par"
)

const (
	short      = 96        // Up to this length, insertFew is faster than reinsertStrays.
	serialScan = 4 * block // Up to this length, one core scans a slice faster than several.
)

// sortPresorted sorts x if, apart from a few elements, it is in order or in reverse order. It reports whether it did.
// The first n elements are in order.
func sortPresorted[E cmp.Ordered](x []E, n int, sortStrays func([]E)) bool {
	switch trend(x) {
	case 0:
		return false
	case -1:
		reverse(x)
		n = ascending(x)
		if n == len(x) {
			return true
		}
	}
	if len(x) <= short {
		return insertFew(x, n)
	}
	return reinsertStrays(x, n, sortStrays)
}

// insertFew is an insertion sort of x[n:] into x[:n]. It gives up if the elements have far to go.
func insertFew[E cmp.Ordered](x []E, n int) bool {
	moves := 0
	for i := n; i < len(x); i++ {
		if v := x[i]; cmp.Less(v, x[i-1]) {
			x[i] = x[i-1]
			j := i - 1
			for ; j > 0 && cmp.Less(v, x[j-1]); j-- {
				x[j] = x[j-1]
			}
			x[j] = v
			moves += i - j
			if moves > 2*len(x)+i {
				return i == len(x)-1
			}
		}
	}
	return true
}

// trend tells whether x mostly rises (1), mostly falls (-1), or does neither (0). If x is long, it looks at a sample.
func trend[E cmp.Ordered](x []E) int {
	if len(x) <= 48 {
		return trendOfAll(x)
	}
	samples := min(3+len(x)/32, 16)
	half := len(x) / 2
	rises, falls := 0, 0
	for i, stride := 0, half/samples; i < samples; i++ {
		near, far := 2*i*stride, i*stride
		a, b, c, d := x[near], x[near+1], x[far], x[far+half]
		rises += bit(a < b) + bit(c < d)
		falls += bit(a > b) + bit(c > d)
		if 2*min(rises, falls) > samples {
			return 0
		}
	}
	if most, least := max(rises, falls), min(rises, falls); most < 4*least || least > 0 && most < samples {
		return 0
	}
	return 1 - 2*bit(falls > rises)
}

func trendOfAll[E cmp.Ordered](x []E) int {
	few, falls, rises := 2+len(x)/32, 0, 0
	for i := 1; i < len(x); i++ {
		falls += bit(x[i] < x[i-1])
	}
	if falls <= few {
		return 1
	}
	for i := 1; i < len(x) && rises <= few; i++ {
		rises += bit(x[i] > x[i-1])
	}
	return -bit(rises <= few)
}

// ascending returns how many elements at the start of x are in order.
func ascending[E cmp.Ordered](x []E) int {
	if n := ascendingSerial(x[:min(len(x), serialScan)]); n < serialScan {
		return n
	}
	return ascendingParallel(x)
}

// ascendingParallel is [ascending] for an x whose first serialScan elements are in order.
func ascendingParallel[E cmp.Ordered](x []E) int {
	var mu sync.Mutex
	n := len(x)
	shorten := func(to int) int {
		mu.Lock()
		defer mu.Unlock()
		n = min(n, to)
		return n
	}
	par.Range(len(x)-serialScan, func(lo, hi int) {
		lo, hi = lo+serialScan-1, hi+serialScan // The chunks overlap by one element, so that every pair is compared.
		if lo < shorten(len(x)) {
			if end := lo + ascendingSerial(x[lo:hi]); end < hi {
				shorten(end)
			}
		}
	}, par.Dynamic(block))
	return n
}

func reverse[E any](x []E) {
	if len(x) <= serialScan {
		slices.Reverse(x)
		return
	}
	par.Range(len(x)/2, func(lo, hi int) {
		front, back := x[lo:hi], x[len(x)-hi:len(x)-lo]
		for i := range front {
			j := len(back) - 1 - i
			front[i], back[j] = back[j], front[i]
		}
	}, par.Dynamic(block))
}

// reinsertStrays sorts x, whose first n elements are in order. It takes out the strays, the elements that break
// the order, sorts them and merges them back. It gives up if there are many.
func reinsertStrays[E cmp.Ordered](x []E, n int, sortStrays func([]E)) bool {
	var strays []E
	kept, next := n, n // x[:kept] is in order, x[next:] is unread, and the strays would fill the gap
	defer func() { copy(x[kept:], strays) }()
	for next < len(x) {
		switch {
		case kept == 0 || !cmp.Less(x[next], x[kept-1]):
			run := x[next : next+ascendingSerial(x[next:])]
			kept, next = kept+copy(x[kept:], run), next+len(run)
		case kept > 1 && !cmp.Less(x[next], x[kept-2]) && (next+1 == len(x) || !cmp.Less(x[next+1], x[kept-1])):
			x[kept-1], x[next] = x[next], x[kept-1] // only two neighbours are the wrong way round
		case len(strays) > min(16+next/4, len(x)/5):
			return false
		default: // either of the two may be the stray
			if len(strays) == cap(strays) {
				strays = append(make([]E, 0, max(2*len(strays), 8)), strays...)
			}
			strays = append(strays, x[kept-1], x[next])
			kept, next = kept-1, next+1
		}
	}
	sortStrays(strays)
	for ; len(strays) > 0; strays = strays[:len(strays)-1] {
		stray := strays[len(strays)-1]
		place := placeFromEnd(x[:kept], stray)
		copy(x[place+len(strays):], x[place:kept])
		x[place+len(strays)-1], kept = stray, place
	}
	return true
}

// placeFromEnd returns the last place for v in the sorted x, in time that grows with its distance from the end.
func placeFromEnd[E cmp.Ordered](x []E, v E) int {
	lo, hi := len(x), len(x)
	for stride := 1; lo > 0 && cmp.Less(v, x[lo-1]); stride *= 2 {
		lo, hi = max(lo-stride, 0), lo-1
	}
	return lo + sort.Search(hi-lo, func(i int) bool { return cmp.Less(v, x[lo+i]) })
}
