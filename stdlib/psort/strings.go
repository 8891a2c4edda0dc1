package psort

import (
	"math/bits"
	"slices"
	"strings"
	"sync"
)

const (
	fewStrings  = 48      // Up to this many strings, comparing them is faster than making keys.
	stringLimit = 1 << 14 // The text of this many strings fits in the cache.
)

// A stringSpace is what one sort by keys needs.
type stringSpace struct {
	keys  []uint64
	spare []string
}

var stringSpaces = sync.Pool{New: func() any { return new(stringSpace) }}

// sortStrings is quicksort until the parts are small. Then it sorts integers made of their first bytes.
func sortStrings(x []string) {
	if steps := (stringSteps{}); !steps.finish(x) {
		runOnWorkers(x, steps)
	}
}

type stringSteps struct{ ordered[string] } //nolint:unused // called through quickSteps

func (stringSteps) finish(x []string) bool {
	switch {
	case len(x) > stringLimit:
		return ascending(x) == len(x)
	case looksFewValued(x):
		sortFewValued(x)
	case len(x) <= fewStrings:
		slices.Sort(x)
	default:
		step(len(x))
		w := stringSpaces.Get().(*stringSpace)
		w.keys, w.spare = slices.Grow(w.keys, len(x)), slices.Grow(w.spare, len(x))
		sortByKeys(x, w.spare[:len(x)], w.keys[:len(x)], 0)
		clear(w.spare[:len(x)])
		stringSpaces.Put(w)
	}
	return true
}

// looksFewValued reports whether a sample of x has equal strings.
// With few distinct values, a few three-way partitions are faster than making keys.
func looksFewValued(x []string) bool {
	pairs, equal := min(len(x)/4, 64), 0
	for i := 0; i < pairs && equal <= pairs/16; i++ {
		equal += bit(x[i] == x[len(x)-1-i])
	}
	return equal > pairs/16
}

// sortFewValued is three-way quicksort for as long as many strings equal each pivot.
// It does not call threeWay, whose two comparisons for each element make this sort a quarter slower.
func sortFewValued(x []string) {
	pivot, lo, hi := x[len(x)/2], 0, len(x)
	for i := 0; i < hi; {
		switch order := strings.Compare(x[i], pivot); {
		case order < 0:
			x[lo], x[i] = x[i], x[lo]
			lo++
			i++
		case order > 0:
			hi--
			x[hi], x[i] = x[i], x[hi]
		default:
			i++
		}
	}
	for _, part := range [][]string{x[:lo], x[hi:]} {
		if len(part) > tiny && hi-lo > len(x)/16 {
			sortFewValued(part)
		} else {
			slices.Sort(part)
		}
	}
}

// sortByKeys sorts strings that agree in their first skip bytes, as far as they have them.
// A string's key has the bits after those that all share, and in its low bits the string's index.
func sortByKeys(x, spare []string, keys []uint64, skip int) {
	skip, same := commonPrefix(x, skip)
	if same {
		return
	}
	indexBits := bits.Len(uint(len(x) - 1))
	index := uint64(1)<<indexBits - 1
	for i, s := range x {
		keys[i] = word(s, skip)&^index | uint64(i)
	}
	sortIntegers(keys)
	copy(spare, x)
	for i, key := range keys {
		x[i] = spare[key&index]
	}
	for lo, hi := 0, 1; lo < len(x); lo, hi = hi, hi+1 {
		for hi < len(x) && keys[hi]^keys[lo] <= index {
			hi++
		}
		switch tied := x[lo:hi]; {
		case len(tied) == 1:
		case len(tied) <= tiny:
			insertionSort(tied)
		case len(tied) > len(x)-len(x)/8: // keys do not tell these apart
			slices.Sort(tied)
		default:
			sortByKeys(tied, spare, keys[lo:hi], skip+(64-indexBits)/8)
		}
	}
}

// commonPrefix returns how many bytes all strings share, at least skip, and whether they are all the same.
func commonPrefix(x []string, skip int) (n int, same bool) {
	first := x[0]
	i := slices.IndexFunc(x, func(s string) bool { return s != first })
	if i < 0 {
		return 0, true
	}
	n = len(first)
	for _, s := range x[i:] {
		n = min(n, len(s))
		if n <= skip {
			return skip, false
		}
		if s[skip:n] != first[skip:n] {
			for n = skip; s[n] == first[n]; {
				n++
			}
		}
	}
	return n, false
}

// word returns eight bytes of s from skip on, as a number. Zeros stand for what is past the end.
func word(s string, skip int) (w uint64) {
	s = s[min(skip, len(s)):]
	if len(s) >= 8 {
		return uint64(s[0])<<56 | uint64(s[1])<<48 | uint64(s[2])<<40 | uint64(s[3])<<32 |
			uint64(s[4])<<24 | uint64(s[5])<<16 | uint64(s[6])<<8 | uint64(s[7])
	}
	for i := range len(s) {
		w |= uint64(s[i]) << ((56 - 8*i) & 63)
	}
	return w
}
