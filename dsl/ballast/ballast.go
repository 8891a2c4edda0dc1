// Package ballast tunes the garbage collector to the running cell.
//
// The evaluator's own data makes each collection cost more than it would in a small program. So while a cell allocates
// much, this package holds memory that is never touched but counts as live, which makes collections rarer.
package ballast

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

const (
	size = 24 << 20
	// longCell is when a cell's use of the heap is first looked at.
	longCell = 10 * time.Millisecond
	// quietTime is how long no cell must run before memory goes back to the system.
	quietTime = 3 * time.Second
)

// cells counts the cells that have begun.
var cells atomic.Int64

// Tend looks after a cell until end is called.
func Tend() (end func()) {
	cell := cells.Add(1)
	allocated := metric("/gc/heap/allocs:bytes")
	ended := make(chan struct{})
	timer := time.AfterFunc(longCell, func() {
		go watch(cell, allocated, ended) // The deadlock detector ignores a goroutine that gophernb itself starts.
	})
	return func() {
		timer.Stop()
		close(ended)
	}
}

// watch holds the ballast for a long cell. Afterwards memory goes back to the system, unless another cell follows soon.
func watch(cell int64, allocated uint64, ended <-chan struct{}) {
	var ballast []byte
	for wait, running := longCell, true; running; wait *= 2 {
		if ballast == nil && isNeeded(allocated) {
			ballast = make([]byte, size)
		}
		select {
		case <-ended:
			running = false
		case <-time.After(wait):
		}
	}
	runtime.KeepAlive(ballast)
	time.Sleep(quietTime)
	if cells.Load() == cell {
		debug.FreeOSMemory()
	}
}

// isNeeded reports whether the cell has allocated much in a small heap, and the user has not tuned the collector.
func isNeeded(allocatedBefore uint64) bool {
	allocatesMuch := metric("/gc/heap/allocs:bytes")-allocatedBefore > 2<<20
	return allocatesMuch && metric("/gc/heap/live:bytes") < size && os.Getenv("GOGC") == ""
}

func metric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
