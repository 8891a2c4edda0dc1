// Package sim runs distributed protocols on a simulated network.
//
// A [Scenario] says where and how, a [Protocol] says what each node does, and a [Result] says what happened:
//
//	run := sim.Ring(3, 1, 2).Async(1, 20).Seed(7).Run(election.LCR)
//
// Time is an integer, and idle time is skipped. At one instant a node handles its wake-up, then its messages in
// the order sent, then its timers in the order set. One seed gives one run, on any machine.
//
// The package has three layers. The model (node.go, ctx.go, scenario.go, topology.go, network.go) says what a run
// may do, and a Ctx reaches whatever drives it only through the world interface. The engine (engine.go, links.go,
// timers.go, calendar.go) is one such driver: it orders events by time. The rest (trace.go, result.go, figures.go)
// turns a run into data for package plot.
//
// Faults cross the layers. A scenario asks for them (faults.go), a schedule places the random ones (schedule.go),
// and the engine carries out those of nodes (outage.go) and of messages (unreliable.go).
package sim

import (
	"context"

	"github.com/gophernb/gophernb/internal/origin"
)

// Run runs the protocol until no message, timer or wake-up is pending, or as far as [Scenario.Until] says.
// If the scenario is invalid or the run fails, it panics with an [*Error].
func (s Scenario) Run(p Protocol) *Result {
	return s.run(context.Background(), p)
}

// Try is like [Scenario.Run], but returns the [*Error].
func (s Scenario) Try(p Protocol) (*Result, error) {
	return s.TryContext(context.Background(), p)
}

// TryContext is like [Scenario.Try], and also fails soon after ctx is done.
func (s Scenario) TryContext(ctx context.Context, p Protocol) (r *Result, err error) {
	err = catch(func() { r = s.run(ctx, p) })
	return r, err
}

func (s Scenario) run(ctx context.Context, p Protocol) *Result {
	e := newEngine(ctx, s, p)
	e.trace.keep(s.traceSize, len(e.members))
	e.attachObservers()
	origin.Simulate(e.run)
	return e.result
}
