package simd

import (
	"strings"
	"unsafe"
)

// Zeros returns n zeros.
func Zeros[T Float](n int) []T {
	s := make([]T, n)
	askForHugePages(address(s), n*Size[T]())
	return s
}

// Blank returns room for n elements, which may hold anything. If they are many, they start on a cache line.
//
// Make would clear them first, on one core, which takes as long as a whole sparse product.
// Growing a [strings.Builder] is the one public way to get memory that is not cleared.
func Blank[T Float](n int) []T {
	size := n * Size[T]()
	if size < 32<<10 {
		return make([]T, n)
	}
	var b strings.Builder
	b.Grow(size + Line)
	b.WriteByte(0)
	start := unsafe.Pointer(unsafe.StringData(b.String()))
	start = unsafe.Add(start, -uintptr(start)%Line)
	askForHugePages((*byte)(start), size)
	return unsafe.Slice((*T)(start), n)
}
