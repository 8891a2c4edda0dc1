package simd

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// askForHugePages spares a large matrix most of its page faults and TLB misses. The system is free to refuse.
func askForHugePages(start *byte, size int) {
	const huge = 2 << 20
	if skip := int(-uintptr(unsafe.Pointer(start)) % huge); size-skip >= huge {
		_ = unix.Madvise(unsafe.Slice(start, size)[skip:][:(size-skip)/huge*huge], unix.MADV_HUGEPAGE)
	}
}
