package psort

import (
	"math/bits"
	"sync"
	"unsafe"

	"github.com/gophernb/gophernb/stdlib/psort/internal/vector"
)

const (
	fewKeys    = 24      // Up to this many keys, exchangeSort is faster than radixSort.
	radixLimit = 1 << 15 // This many keys, and their copy, fit in a core's second-level cache.
	maxDigit   = 10      // the most bits in a digit
)

// A workspace is what one radix sort needs.
type workspace struct {
	low, high histogram
	spare     []uint64
}

type histogram [1 << maxDigit]uint32

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// exchangeSort is an insertion sort that compares each key with all keys before it. It has no branches to mispredict.
func exchangeSort[K vector.Integer](x []K) {
	for i := 1; i < len(x); i++ {
		v := x[i]
		for j, key := range x[:i] {
			x[j], v = min(key, v), max(key, v)
		}
		x[i] = v
	}
}

// A grid cuts the range of some keys into equal cells. A cell's number has two digits.
type grid struct {
	least uint64
	shift uint // a cell spans 1<<shift keys
	digit uint // bits
}

func cellOf[K vector.Integer](key K, least uint64, shift uint) uint64 {
	return (uint64(key) - least) >> (shift & 63)
}

// radixSort sorts keys by their cells, in a pass for each digit. There are many more cells than keys,
// so little remains to do after that. It declines, and leaves x as it is, if the keys crowd together.
func radixSort[K vector.Integer](x []K) bool {
	least, most := bounds(x)
	width := bits.Len64(uint64(most) - uint64(least))
	digit := min((bits.Len(uint(len(x)))+5)/2, (width+1)/2, maxDigit)
	g := grid{uint64(least), uint(max(width-2*digit, 0)), uint(digit)}

	w := workspaces.Get().(*workspace)
	clear(w.low[:1<<digit])
	clear(w.high[:1<<digit])
	count(x, g, w)
	if fullest := w.offsets(g); g.shift > 0 && fullest > len(x)/4 {
		workspaces.Put(w)
		return false
	}
	step(4 * len(x))
	if len(w.spare) < len(x) {
		w.spare = make([]uint64, max(len(x), min(2*len(w.spare), radixLimit)))
	}
	spare := unsafe.Slice((*K)(unsafe.Pointer(&w.spare[0])), len(x))
	scatter(spare, x, g.least, g.shift, 1<<g.digit-1, &w.low)
	scatter(x, spare, g.least, g.shift+g.digit, 1<<g.digit-1, &w.high)
	workspaces.Put(w)
	if g.shift > 0 {
		sortCells(x, g)
	}
	return true
}

// looksCrowded reports whether half of a sample of the keys lie close together, as skewed and few-valued keys do.
func looksCrowded[K vector.Integer](x []K) bool {
	var sample [8]K
	for i := range sample {
		sample[i] = x[len(x)/8*i+i/2]
	}
	exchangeSort(sample[:])
	span := func(i, j int) uint64 { return uint64(sample[j]) - uint64(sample[i]) }
	return min(span(0, 3), span(1, 4), span(2, 5), span(3, 6), span(4, 7)) <= span(0, 7)/64
}

// bounds returns the least and the greatest key. It must not be inlined, because the compiler turns min and max
// into branches where their result is used to compute an address.
//
//go:noinline
func bounds[K vector.Integer](x []K) (least, most K) {
	least, most = x[0], x[0]
	for i := len(x) % 2; i < len(x)-1; i += 2 {
		least, most = min(least, min(x[i], x[i+1])), max(most, max(x[i], x[i+1]))
	}
	return least, most
}

// count finds how many keys have each value of each digit.
//
//go:noinline
func count[K vector.Integer](x []K, g grid, w *workspace) {
	mask := (uint64(1)<<g.digit - 1) % (1 << maxDigit)
	for _, key := range x {
		cell := cellOf(key, g.least, g.shift)
		w.low[cell&mask]++
		w.high[cell>>(g.digit&63)&mask]++
	}
}

// offsets turns counts into the places where each value's keys start, and returns the greatest count of a high digit.
func (w *workspace) offsets(g grid) int {
	var low, high, fullest uint32
	for d := range min(uint(1)<<g.digit, 1<<maxDigit) {
		fullest = max(fullest, w.high[d])
		w.low[d], low = low, low+w.low[d]
		w.high[d], high = high, high+w.high[d]
	}
	return int(fullest)
}

// scatter copies the keys in the order of one digit. Those with the same digit keep their order.
//
//go:noinline
func scatter[K vector.Integer](to, from []K, least uint64, shift uint, mask uint64, next *histogram) {
	to, mask = to[:len(from)], mask%(1<<maxDigit)
	_ = next[0]
	for _, key := range from {
		d := cellOf(key, least, shift) & mask
		place := next[d]
		next[d] = place + 1
		to[place] = key
	}
}

// sortCells finishes keys whose cells are in order. It sorts by insertion, but gives a crowded cell a sort of its own.
func sortCells[K vector.Integer](x []K, g grid) {
	for i := 1; i < len(x); i++ {
		key := x[i]
		if key >= x[i-1] {
			continue
		}
		j := i
		for ; j > 0 && key < x[j-1]; j-- {
			x[j] = x[j-1]
		}
		x[j] = key
		if i-j > tiny {
			i = sortCell(x, g, j) - 1
		}
	}
}

// sortCell sorts the cell of x[i], and returns where it ends.
func sortCell[K vector.Integer](x []K, g grid, i int) int {
	cell := cellOf(x[i], g.least, g.shift)
	lo, hi := i, i
	for lo > 0 && cellOf(x[lo-1], g.least, g.shift) == cell {
		lo--
	}
	for hi < len(x) && cellOf(x[hi], g.least, g.shift) == cell {
		hi++
	}
	sortIntegers(x[lo:hi])
	return hi
}
