package layout

import "unsafe"

// A G is the runtime's record of a goroutine, as far as its stack.
type G struct{ low, high uintptr }

func currentG() unsafe.Pointer

// CurrentG identifies the calling goroutine for as long as it lives.
func CurrentG() *G { return (*G)(currentG()) }

// StackUsed returns how many bytes of stack the calling goroutine uses.
func StackUsed() uintptr {
	var here byte
	high := CurrentG().high
	return high - uintptr(unsafe.Pointer(&here))
}

// PointsToStack reports whether any word of the size bytes at p is an address in the caller's stack.
func PointsToStack(p unsafe.Pointer, size uintptr) bool {
	g := CurrentG()
	for _, word := range unsafe.Slice((*uintptr)(p), size/8) {
		if g.low <= word && word < g.high {
			return true
		}
	}
	return false
}

// A Local must be the first field of a value that is attached to a goroutine.
// It takes the place of the profiler's labels, which a new goroutine inherits, and reads as an empty set of them.
type Local struct{ labels [][2]string }

var localMark [1][2]string

// Attach makes l the value of the calling goroutine and of those that it starts.
func (l *Local) Attach() {
	l.labels = localMark[:0]
	setLabels(unsafe.Pointer(l))
}

// Attached returns the calling goroutine's value, or nil.
func Attached() *Local {
	if l := (*Local)(labels()); l != nil && unsafe.SliceData(l.labels) == &localMark[0] {
		return l
	}
	return nil
}

//go:linkname setLabels runtime/pprof.runtime_setProfLabel
func setLabels(unsafe.Pointer)

//go:linkname labels runtime/pprof.runtime_getProfLabel
func labels() unsafe.Pointer
