package psort

import (
	"unsafe"

	"github.com/gophernb/gophernb/stdlib/internal/pool"
	"github.com/gophernb/gophernb/stdlib/par"
	"github.com/gophernb/gophernb/stdlib/psort/internal/vector"
)

// countingSort sorts keys from a narrow range: it counts how often each value occurs, and writes it that many times.
// It returns false, and leaves x as it is, if the range is too wide.
func countingSort[K vector.Integer](x []K) bool {
	if len(x) <= block {
		return false
	}
	parts := min(pool.Current().Workers(), len(x)/block)
	size := (len(x) + parts - 1) / parts
	part := func(p int) []K { return x[p*size : min((p+1)*size, len(x))] }
	// The counters must fit in the cache, and take no more than half the room of the keys.
	widest := uint64(min(1<<16, len(x)*int(unsafe.Sizeof(x[0]))/(16*parts)))
	if least, most := bounds(x[:64]); uint64(most)-uint64(least) >= widest {
		return false
	}
	ends := make([]K, 2*parts)
	par.For(parts, func(p int) { ends[2*p], ends[2*p+1] = bounds(part(p)) })
	least, most := bounds(ends)
	span := uint64(most) - uint64(least)
	if span >= widest {
		return false
	}

	counts := make([][]int, parts)
	par.For(parts, func(p int) {
		step(size)
		own := make([]int, span+1, span+1+16) // padded against false sharing
		for _, key := range part(p) {
			own[uint64(key)-uint64(least)]++
		}
		counts[p] = own
	})
	// This loop overwrites x, so an interrupt in the middle would lose keys. That is why it uses no tasks.
	rest := x
	for value := range span + 1 {
		n := 0
		for _, own := range counts {
			n += own[value]
		}
		fill(rest[:n], least+K(value))
		rest = rest[n:]
	}
	return true
}

func fill[K vector.Integer](x []K, key K) {
	first := x[:min(len(x), 128)]
	for i := range first {
		first[i] = key
	}
	for i := len(first); i < len(x); i += len(first) {
		copy(x[i:], first)
	}
}
