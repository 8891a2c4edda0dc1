// Package interrupt lets a host stop long library calls that take no context.
//
// A library calls [Check] every millisecond or so. When the host wants the calling goroutine stopped,
// Check panics with a [Signal]. A library that recovers panics must let a Signal through, and one that
// starts goroutines must catch a Signal there and raise it again in its caller.
// Without a host, Check does nothing.
package interrupt

import "sync/atomic"

// A Signal is the panic value that unwinds a stopped goroutine.
type Signal interface {
	error
	// Interrupt only marks the type.
	Interrupt()
}

var hook atomic.Pointer[func()]

// SetHook makes [Check] call f, which panics with a [Signal] if its goroutine has to stop.
func SetHook(f func()) { hook.Store(&f) }

// Check panics with a [Signal] if the host wants the calling goroutine stopped.
func Check() {
	if f := hook.Load(); f != nil {
		(*f)()
	}
}
