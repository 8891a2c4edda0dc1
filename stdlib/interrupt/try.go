package interrupt

import (
	"fmt"
	"runtime"
	"sync/atomic"
)

// Try calls f. If that panics, Try returns the value, and a function that panics with it again on whichever goroutine calls it.
// The report of that panic still shows where in f it began. Unless the value is a [Signal], or a later one
// of several, the function must be called.
//
//go:noinline
func Try(f func()) (value any, raise func()) {
	defer func() {
		if value = recover(); value == nil {
			return
		} else if c := carrier.Load(); c != nil {
			raise = (*c)(value)
		} else {
			raise = carry(value)
		}
	}()
	f()
	return nil, nil
}

var carrier atomic.Pointer[func(any) func()]

// SetCarrier makes [Try] get its result from f, which it calls while the stack of the panic still stands.
func SetCarrier(f func(value any) (raise func())) { carrier.Store(&f) }

// carry raises the value while another panic, which holds the stack, is under way.
// Recover sees only the later one; a program that dies prints both.
func carry(value any) func() {
	pcs := make([]uintptr, 32)
	pcs = pcs[:runtime.Callers(4, pcs)]
	return func() {
		origin := "the panic below began at"
		for frames, more := runtime.CallersFrames(pcs), true; more; {
			var frame runtime.Frame
			frame, more = frames.Next()
			origin += fmt.Sprintf("\n%s\n\t%s:%d", frame.Function, frame.File, frame.Line)
		}
		defer func() { panic(value) }()
		panic(origin)
	}
}
