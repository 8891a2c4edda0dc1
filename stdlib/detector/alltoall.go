package detector

import "github.com/gophernb/gophernb/stdlib/sim"

// AllToAll has every node send heartbeats to all others, each of which declares it dead after a silence of timeout.
//
// Model: a complete graph. On any other, neighbours watch each other.
//
// Guarantee: every live node notices every crash. Each link can raise a false alarm of its own, so under loss
// there are n-1 times as many as with [OneWayRing].
//
// Cost: n(n-1) messages a period, spread evenly.
func AllToAll(period, timeout int) sim.Protocol {
	pulse := NewPulse(period, timeout, func(c *sim.Ctx) (watchers, watched []int) {
		all := c.Neighbors()
		return all, all
	})
	return func() sim.Node { return &AllToAllNode{pulse} }
}

// An AllToAllNode runs [AllToAll].
type AllToAllNode struct{ Pulse }
