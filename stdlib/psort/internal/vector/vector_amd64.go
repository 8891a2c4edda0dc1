//go:build !purego

package vector

import (
	"math"
	"sync"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// block is how many bytes the kernels read at a time.
const block = 256

var supported = cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT

// orders has, for each mask of eight 32-bit lanes, the lanes that are in it and then the others.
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

// Partition reorders the first done keys, so that the first k are below the pivot and the others are not.
// It leaves the rest, which may be all of them, to the caller.
func Partition[K Integer](x []K, pivot K) (k, done int) {
	width := int(unsafe.Sizeof(pivot))
	size := len(x) * width / block * block
	if !Enabled || width < 4 || size < 2*block {
		return 0, 0
	}
	var flip uint64 // AVX2 compares only signed numbers
	if ^K(0) > 0 {
		flip = 1 << (8*width - 1)
	}
	kernel := partition64
	if width == 4 {
		kernel = partition32
	}
	return kernel((*byte)(unsafe.Pointer(&x[0])), size, uint64(pivot)^flip, flip, orders()) / width, size / width
}

// Sort sorts up to [Few] keys, with no branch that depends on them: a key's place is the number of those below it.
// It reports whether it did.
func Sort[K Integer](x []K) bool {
	if !Enabled || len(x) > Few {
		return false
	}
	var flip int64
	if ^K(0) > 0 {
		flip = math.MinInt64
	}
	var keys, ranks [Few]int64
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
	return true
}
