package rt

import "unsafe"

// Frames returns the calls of cells' functions that the calling goroutine is in, innermost first.
func Frames() []Frame { return Current().trace().Frames() }

// AllFrames is [Frames] with the calls in other people's modules.
func AllFrames() []Frame { return Current().trace().frames(true) }

// InterpreterState returns a hash of where the calling goroutine's interpreted calls are.
func InterpreterState() (hash uint64) {
	for a := Current().top; a != nil; a = a.parent {
		hash = call{a.Func, a.Site}.addTo(hash)
	}
	return hash
}

// Place returns a hash of where the calling goroutine is in the functions of cells. It is the same in every tier.
func Place() (hash uint64) {
	for c := range Current().trace().calls() {
		if c.fn != nil && !c.fn.Library {
			hash = c.addTo(hash)
		}
	}
	return hash
}

func (c call) addTo(hash uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	return ((hash+uint64(uintptr(unsafe.Pointer(c.fn))))*odd + uint64(c.site)) * odd
}
