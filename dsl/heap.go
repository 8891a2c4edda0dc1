package dsl

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

const (
	// ballastSize is memory that is never touched but counts as live. The evaluator's own data makes each collection
	// cost more than it would in a small program, so while a cell allocates much they are made rarer.
	ballastSize = 24 << 20
	// longCell is when a cell's use of the heap is first looked at.
	longCell = 10 * time.Millisecond
)

// heap tunes the collector to the running cell.
type heap struct{ cells atomic.Int64 }

// tend looks after a cell until end is called.
func (h *heap) tend() (end func()) {
	cell, allocated, ended := h.cells.Add(1), metric("/gc/heap/allocs:bytes"), make(chan struct{})
	timer := time.AfterFunc(longCell, func() {
		go h.watch(cell, allocated, ended) // a goroutine that we start is known not to be a cell's
	})
	return func() { timer.Stop(); close(ended) }
}

// watch holds the ballast for a long cell. Afterwards memory goes back to the system, unless another cell follows soon.
func (h *heap) watch(cell int64, allocated uint64, ended <-chan struct{}) {
	var ballast []byte
	for wait, running := longCell, true; running; wait *= 2 {
		if ballast == nil && metric("/gc/heap/allocs:bytes")-allocated > 2<<20 && metric("/gc/heap/live:bytes") < ballastSize && os.Getenv("GOGC") == "" {
			ballast = make([]byte, ballastSize)
		}
		select {
		case <-ended:
			running = false
		case <-time.After(wait):
		}
	}
	runtime.KeepAlive(ballast)
	if time.Sleep(3 * time.Second); h.cells.Load() == cell {
		debug.FreeOSMemory()
	}
}

func metric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
