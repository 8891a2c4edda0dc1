package layout

import (
	"runtime/metrics"
	"sync/atomic"
	"unsafe"

	"github.com/petermattis/goid"
)

// GoroutineID returns the number that Go gives the calling goroutine. No other goroutine ever has it.
// The library, which cannot import this package, calls goid.Get itself.
func GoroutineID() int64 { return goid.Get() }

const (
	runningMetric  = "/sched/goroutines/running:goroutines"
	runnableMetric = "/sched/goroutines/runnable:goroutines"
)

// IsAlone reports whether no goroutine but the caller is running or ready to run.
func IsAlone() bool {
	busy := []metrics.Sample{{Name: runningMetric}, {Name: runnableMetric}}
	metrics.Read(busy)
	return busy[0].Value.Uint64()+busy[1].Value.Uint64() <= 1
}

// bounds are the first words of the runtime's record of a goroutine: where its stack lies.
type bounds struct{ low, high uintptr }

func currentG() unsafe.Pointer

func stackBounds() *bounds { return (*bounds)(currentG()) }

// StackUsed returns how many bytes of stack the calling goroutine uses.
func StackUsed() uintptr {
	var here byte
	high := stackBounds().high
	return high - uintptr(unsafe.Pointer(&here))
}

// PointsToStack reports whether any word of the size bytes at p is an address in the caller's stack.
func PointsToStack(p unsafe.Pointer, size uintptr) bool {
	stack := stackBounds()
	for _, word := range unsafe.Slice((*uintptr)(p), size/8) {
		if stack.low <= word && word < stack.high {
			return true
		}
	}
	return false
}

// A Local must be the first field of a value that is attached to a goroutine.
// It takes the place of the profiler's labels, which a new goroutine inherits. The profiler sees no labels in it.
type Local struct {
	labels  [][2]string
	g       unsafe.Pointer // the goroutine that has attached it
	channel atomic.Pointer[hchan]
}

var localMark [1][2]string

// Attach makes l the value of the calling goroutine and of those that it starts.
func (l *Local) Attach() {
	l.labels, l.g = localMark[:0], currentG()
	setLabels(unsafe.Pointer(l))
}

// Attached returns the calling goroutine's value, or nil.
func Attached() *Local { return localAt(labels()) }

func localAt(labels unsafe.Pointer) *Local {
	if labels != nil && unsafe.SliceData(*(*[][2]string)(labels)) == &localMark[0] {
		return (*Local)(labels)
	}
	return nil
}

//go:linkname setLabels runtime/pprof.runtime_setProfLabel
func setLabels(unsafe.Pointer)

//go:linkname labels runtime/pprof.runtime_getProfLabel
func labels() unsafe.Pointer
