package layout

import (
	"sync"
	"sync/atomic"
	"unsafe"
)

// Count returns the counter of a WaitGroup.
func Count(wg *sync.WaitGroup) int { return int((*atomic.Uint64)(unsafe.Pointer(wg)).Load() >> 32) }

// IsLocked reports whether m is locked.
func IsLocked(m *sync.Mutex) bool { return (*atomic.Int32)(unsafe.Pointer(m)).Load()&1 != 0 }

// Buffer returns the memory for the elements of a channel, which is not nil. The free places are zero.
func Buffer(channel unsafe.Pointer) (data unsafe.Pointer, capacity int) {
	c := (*struct {
		length, capacity int
		data             unsafe.Pointer
	})(channel)
	return c.data, c.capacity
}
