package bench

import "sync/atomic"

// A Tier is a host that interprets code before it compiles it. Timings of interpreted code say nothing about the code.
type Tier interface {
	// Compile returns when the functions, all that they call, and all that has been interpreted lately are machine code,
	// or says why they cannot be.
	Compile(fns ...any) error
	// Interpreted counts the calls and loop iterations that have been interpreted so far.
	Interpreted() int64
}

var tier atomic.Pointer[Tier]

// SetTier tells this package of the host. With nil, as in an ordinary Go program, all code is taken to be compiled.
func SetTier(t Tier) { tier.Store(&t) }

func host() Tier {
	if t := tier.Load(); t != nil && *t != nil {
		return *t
	}
	return compiled{}
}

// compiled is the tier of an ordinary Go program.
type compiled struct{}

func (compiled) Compile(...any) error { return nil }
func (compiled) Interpreted() int64   { return 0 }

// Compile returns when a function, and all that it calls, is machine code, or says why it cannot be.
// It is for those who time code by other means than this package. In an ordinary Go program it does nothing.
func Compile(f any) error { return host().Compile(f) }
