//go:build !purego

package vector

import (
	"math"
	"sync"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// These limits follow from the kernels' use of registers.
const (
	leastAVX2   = 8 * 32  // bytes that a partition needs
	leastAVX512 = 16 * 64 // the same, and the most that a sorting network takes
	mostRanks   = 64      // keys that sortByRank takes
)

func supported() (avx2, avx512 bool) {
	avx2 = cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT && cpu.X86.HasBMI2
	return avx2, avx2 && cpu.X86.HasAVX512F
}

// orders has, for each mask of eight lanes, the lanes that are in it and then the others.
var orders = sync.OnceValue(func() *[256][8]uint32 {
	table := new([256][8]uint32)
	for mask := range table {
		order := table[mask][:0]
		for _, bit := range []int{1, 0} {
			for lane := range uint32(8) {
				if mask>>lane&1 == bit {
					order = append(order, lane)
				}
			}
		}
	}
	return table
})

// signBit returns what to flip in a key, so that it compares as a signed number: the top bit if K is unsigned.
func signBit[K Integer]() uint64 {
	if greatest := ^K(0); greatest > 0 {
		return uint64(greatest - greatest>>1)
	}
	return 0
}

// Partition moves the keys that are below the pivot to the front, and returns their number.
// It reports whether it did. It takes only keys of 32 and 64 bits, and not very few.
func Partition[K Integer](x []K, pivot K) (k int, ok bool) {
	width := int(unsafe.Sizeof(pivot))
	keys, size, flip := (*byte)(unsafe.Pointer(unsafe.SliceData(x))), len(x)*width, signBit[K]()
	switch {
	case AVX512 && size >= leastAVX512 && width == 8:
		size = partition64AVX512(keys, size, uint64(pivot)^flip, flip, orders())
	case AVX512 && size >= leastAVX512 && width == 4:
		size = partition32AVX512(keys, size, uint64(pivot)^flip, flip, nil)
	case AVX2 && size >= leastAVX2 && width == 8:
		size = partition64AVX2(keys, size, uint64(pivot)^flip, flip, orders())
	case AVX2 && size >= leastAVX2 && width == 4:
		size = partition32AVX2(keys, size, uint64(pivot)^flip, flip, orders())
	default:
		return 0, false
	}
	return size / width, true
}

// Sort sorts a few keys with no branch that depends on them, and reports whether it did.
// With AVX-512 it takes up to 128 keys of 64 bits, or 256 of 32 bits.
func Sort[K Integer](x []K) bool {
	width := int(unsafe.Sizeof(K(0)))
	keys, fits := (*byte)(unsafe.Pointer(unsafe.SliceData(x))), len(x)*width <= leastAVX512
	switch {
	case len(x) < 2:
	case AVX512 && fits && width == 8:
		network64AVX512(keys, len(x), signBit[K]())
	case AVX512 && fits && width == 4:
		network32AVX512(keys, len(x), signBit[K]())
	case AVX2 && len(x) <= mostRanks:
		sortByRank(x)
	default:
		return false
	}
	return true
}

// sortByRank puts each key in its place, which is the number of keys below it.
func sortByRank[K Integer](x []K) {
	var flip int64
	if ^K(0) > 0 {
		flip = math.MinInt64
	}
	var keys, ranks [mostRanks]int64
	for i, key := range x {
		keys[i] = int64(key) ^ flip
	}
	for i := 0; i < len(x); i += 16 {
		rank16(&keys[i], &ranks[i], keys[:len(x)])
	}
	// Equal keys have the same rank, so the places after that rank would stay unwritten. Fill x with the least
	// possible key first, and at the end raise each place to the key before it.
	var least K
	if flip == 0 {
		least = ^least << (8*unsafe.Sizeof(least) - 1)
	}
	for i := range x {
		x[i] = least
	}
	for i, rank := range ranks[:len(x)] {
		x[rank] = K(keys[i] ^ flip)
	}
	for i, key := range x {
		least = max(least, key)
		x[i] = least
	}
}
