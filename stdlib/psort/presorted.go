package psort

import (
	"cmp"
	"slices"
	"sort"
	"sync"
)

// sortPresorted sorts x if it is in order or in reverse order but for a few elements, and reports whether it did.
func sortPresorted[E cmp.Ordered](x []E, sortStrays func([]E)) bool {
	n := ascending(x)
	if n == len(x) {
		return true
	}
	switch trend(x) {
	case 0:
		return false
	case -1:
		reverse(x)
		n = ascending(x)
	}
	return n == len(x) || len(x) > 64 && mend(x, n, sortStrays)
}

// trend tells from a sample whether x mostly rises (1), mostly falls (-1), or does neither.
func trend[E cmp.Ordered](x []E) int {
	samples := min(2+len(x)/32, 16)
	stride := (len(x) - 1) / samples
	rises, falls := 0, 0
	for i := range samples {
		a, near, far := x[i*stride], x[i*stride+1], x[(i+1)*stride]
		rises += bit(a < near) + bit(a < far)
		falls += bit(a > near) + bit(a > far)
		if min(rises, falls) > samples/3 {
			return 0
		}
	}
	return cmp.Compare(rises, falls)
}

// ascending returns how many elements at the start of x are in order.
func ascending[E cmp.Ordered](x []E) int {
	const start = 16 * grain
	if len(x) <= start {
		return ascendingSerial(x)
	}
	if n := ascendingSerial(x[:start]); n < start {
		return n
	}
	var mu sync.Mutex
	n := len(x)
	shorten := func(to int) int {
		mu.Lock()
		defer mu.Unlock()
		n = min(n, to)
		return n
	}
	inBlocks(len(x)-start, func(lo, hi int) {
		if lo, hi = lo+start-1, hi+start; lo < shorten(len(x)) {
			if end := lo + ascendingSerial(x[lo:hi]); end < hi {
				shorten(end)
			}
		}
	})
	return n
}

func ascendingSerial[E cmp.Ordered](x []E) int {
	i := 0
	for ; i < len(x)-4; i += 4 {
		if y := x[i : i+5 : i+5]; !(y[0] <= y[1] && y[1] <= y[2] && y[2] <= y[3] && y[3] <= y[4]) {
			break
		}
	}
	for i++; i < len(x); i++ {
		if cmp.Less(x[i], x[i-1]) {
			return i
		}
	}
	return len(x)
}

func reverse[E any](x []E) {
	if len(x) <= 16*grain {
		slices.Reverse(x)
		return
	}
	inBlocks(len(x)/2, func(lo, hi int) {
		front, back := x[lo:hi], x[len(x)-hi:len(x)-lo]
		for i := range front {
			j := len(back) - 1 - i
			front[i], back[j] = back[j], front[i]
		}
	})
}

// mend sorts x, whose first n elements are in order, by taking out those that break the order, sorting them and
// merging them back. It gives up if they are many.
func mend[E cmp.Ordered](x []E, n int, sortStrays func([]E)) bool {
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
