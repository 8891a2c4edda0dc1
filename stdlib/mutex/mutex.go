// Package mutex holds algorithms for distributed mutual exclusion, one to a file, a driver that puts any of them under
// a [Workload], and the measures and checks of a run.
//
//	run := mutex.Busy(10).Run(sim.Complete(5), mutex.RicartAgrawala)
//	mutex.Check(run)   // nil
//	mutex.Measure(run) // 8 messages an entry, synchronisation delay 1
//
// Measures and checks read only the states [Wanted], [Held] and [Released], so they also take a protocol
// that drives itself and sets those states. Each algorithm uses only exported names, so a copy of its file runs
// in a cell.
package mutex

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// A Lock is one node's part in mutual exclusion. The driver calls Start first, whatever woke the node,
// and Receive with each message and timer but its own.
type Lock interface {
	sim.Node
	// Acquire asks for the lock. It is not called again before Release.
	Acquire(c *sim.Ctx)
	// Held tells whether the node may enter. The driver asks after each call, while its client waits.
	Held() bool
	// Release gives the lock up.
	Release(c *sim.Ctx)
}

// An Algorithm makes a new lock each time it is called.
type Algorithm func() Lock

// A Server is a [Lock] of which some nodes, such as a coordinator, are no clients.
type Server interface {
	Serves(c *sim.Ctx) bool
}

// The states of a client. The empty label counts as Released, and is the one that the driver sets, as it draws no band.
const (
	Wanted   = "wanted"
	Held     = "held"
	Released = "released"
)

func fail(format string, args ...any) { panic(fmt.Errorf("mutex: "+format, args...)) }
