package hosting

import (
	"context"
	"time"
)

// A Machine runs the goroutines of one simulated process, one at a time and on a virtual clock.
//
// The simulator calls Run after each message and timer. The library's code that runs on the machine's goroutines needs
// no locks, because it is only ever switched away from in [Signal.Wait], Receive, or the user's own code.
type Machine interface {
	// Run moves the clock, fires the timers that are due, and returns when every goroutine waits.
	Run(now time.Time) Status
	// Stop ends all goroutines without running their deferred calls. It must be called at last.
	// It says where the first goroutine was, as in "waits in <-done at In[3]:12", unless that had returned.
	Stop() (waiting string)

	// Go starts a goroutine. The process exits when the first one returns.
	Go(body func())
	// Observed returns the version of a cell's function that the goroutines must call.
	Observed(function any) any
	// Now reads the clock.
	Now() time.Time
	// NewSignal returns something that goroutines can wait for.
	NewSignal() Signal
	// AfterDone calls f when the context is done, unless stop has been called by then.
	AfterDone(ctx context.Context, f func()) (stop func())

	// Adopt makes a channel that the library has made one of the process's own.
	Adopt(channel any)
	// Send queues a value on a channel, even if that is full. Receive waits for a value.
	Send(channel, value any)
	Receive(channel any) any

	// Sending counts as a read of all that the value leads to. Receiving counts as a write of what the target points
	// to, and is ordered after every earlier Sending, as reads from sockets are for Go's race detector. Both take nil.
	Sending(value any)
	Receiving(target any)

	// A message cannot be a consequence of what the process has done after the message was sent. These methods use that
	// to find the races between the goroutines that serve requests. The moments are numbers that never fall.

	// Reached gives a moment to every Sending so far. Hear says that a message has come, sent just after a moment.
	Reached(moment int)
	Hear(moment int)
	// Reading is ordered after each Sending that a message so far can be a consequence of, and after each Publishing.
	Reading()
	Publishing()
}

// A Status says how a process stands when all its goroutines wait.
type Status struct {
	// Alarm is the deadline of its earliest timer, or zero.
	Alarm     time.Time
	HasExited bool
	// Failure describes a panic, a data race, or something that a simulated process cannot do.
	Failure error
}

// A Signal is a condition variable that needs no lock.
type Signal interface {
	// Wait returns after the next Broadcast, or at the deadline unless that is zero.
	Wait(deadline time.Time)
	Broadcast()
}

// Surroundings are what a [Machine] needs from the simulator.
type Surroundings interface {
	// Choose returns a number below n: which goroutine runs next, or a random number.
	Choose(n uint64) uint64
	// IsSeeded reports whether the choices follow from a seed. Otherwise a checker takes them, and has to get them all.
	IsSeeded() bool
	// Print is given what the process writes to its standard output and error.
	Print(text string)
	// Substitute returns what the process calls in place of the library function with the full name, or nil.
	// A method's receiver is its first parameter.
	Substitute(fullName string) any
}
