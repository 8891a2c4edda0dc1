// Package interrupt lets a host stop long library calls that take no context.
//
// A library calls [Check] every millisecond or so. When the host wants the calling goroutine stopped,
// Check panics with a [Signal]. A library that recovers panics must let a Signal through, and one that
// starts goroutines must catch a Signal there and raise it again in its caller.
// Without a host, Check does nothing.
package interrupt

import "github.com/gophernb/gophernb/internal/hosting"

// A Signal is the panic value that unwinds a stopped goroutine.
type Signal interface {
	error
	// Interrupt only marks the type.
	Interrupt()
}

// Check panics with a [Signal] if the host wants the calling goroutine stopped.
func Check() { hosting.Current().Poll() }
