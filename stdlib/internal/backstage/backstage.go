// Package backstage lets other packages of the library reach into package sim, without adding to sim's public API.
//
// Package sim imports this package and sets its variables. So this package cannot name sim's types, and has
// any or a type parameter in their place.
package backstage

// Open lays a sim.Scenario open for a driver that picks the order of events itself, as package check does.
// It panics with a *sim.Error if the scenario is invalid, or has more than the given number of one-way links.
//
// The stage calls handlers for the driver. One goroutine may use it at a time. It has these methods:
//
//	Timer(number int) sim.Timer
//	Call(node, now int, d Driver[sim.Timer, sim.Kind], handler func(*sim.Ctx)) (awake bool)
//	Inner(node int, rerun sim.Node) sim.Node
//	Result(trace []sim.Event, end int, nodes []sim.Node) *sim.Result
var Open func(scenario any, maxLinks int) (plan Plan, stage any)

// Rerun turns a sim.Protocol into one whose nodes can be copied, because they hold only what they have handled.
// The stage's Inner makes the original's node from one of them.
var Rerun func(protocol any) any

// A Plan is what a scenario asks for. It knows a node by its index in IDs.
type Plan struct {
	IDs                      []int
	Links                    [][2]int // one-way: the sender and the receiver
	Seed, MinDelay, MaxDelay int
	Until                    int     // or sim.Never
	WakeUps, Crashes         [][]int // by node: the times
	Spared                   []bool
	RandomCrashes            int
	// Uses names all else in the scenario that bears on a run, by the method that set it.
	// A driver must refuse each name that it does not know.
	Uses []string
}

// A Driver carries out what a handler does on a stage. Timer and Kind stand for sim's types of those names.
type Driver[Timer, Kind any] interface {
	Send(link int, msg any)
	After(delay int, value any) Timer
	Cancel(Timer)
	Rand(n int) int
	Clock() int
	Restarts() int
	Storage() map[any]any
	Done()
	// Acting is called at each moment in a handler at which a crash could make a difference.
	Acting()
	// Cut says that some of what the handler could do is left out.
	Cut(reason string)
	// Declare takes a StateChanged, Decided, Discarded, Noted or Recorded.
	Declare(kind Kind, value any)
}
