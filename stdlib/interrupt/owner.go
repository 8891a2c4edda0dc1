package interrupt

import (
	"context"
	"sync/atomic"
)

// An Owner is a piece of work that the host stops as a whole, such as a cell. A goroutine has the owner of the one that started it.
// Goroutines that outlive that work and serve others, as those of a pool do, must say whose work they are doing.
type Owner interface {
	// Do calls f as part of the owner's work: in f, and in the goroutines that it starts, [Check] answers for this owner.
	Do(f func())
	// Done returns a channel that is closed when the owner's work has to stop, for waits that may be long. It may be nil.
	Done() <-chan struct{}
	// Context returns a context that is cancelled then. With [context.AfterFunc] it ends a wait in a [sync.Cond].
	Context() context.Context
}

var owners atomic.Pointer[func() Owner]

// SetOwners makes [Current] call f.
func SetOwners(f func() Owner) { owners.Store(&f) }

// Current returns the owner of the calling goroutine. Owners can be compared.
func Current() Owner {
	if f := owners.Load(); f != nil {
		return (*f)()
	}
	return nobody{}
}

type nobody struct{}

func (nobody) Do(f func())              { f() }
func (nobody) Done() <-chan struct{}    { return nil }
func (nobody) Context() context.Context { return context.Background() }
