package detector

import "github.com/gophernb/gophernb/stdlib/sim"

// Central has every node send heartbeats to node 1, which declares a node dead after a silence of timeout.
//
// Model: a star or a complete graph.
//
// Guarantee: the centre notices every crash but its own, since nobody watches it. There is no false alarm if
// no heartbeat is lost and timeout ≥ period + the spread of the delays, and ≥ the first delay.
//
// Cost: n-1 messages a period, all of which the centre handles.
func Central(period, timeout int) sim.Protocol {
	pulse := NewPulse(period, timeout, func(c *sim.Ctx) (watchers, watched []int) {
		const centre = 1
		if c.ID() == centre {
			return nil, c.Neighbors()
		}
		return []int{centre}, nil
	})
	return func() sim.Node { return &CentralNode{pulse} }
}

// A CentralNode runs [Central].
type CentralNode struct{ Pulse }
