package detector

import "github.com/gophernb/gophernb/stdlib/sim"

// TwoWayRing has every node send heartbeats to both its neighbours on the ring, each of which declares it dead
// after a silence of timeout.
//
// Model: a ring or a complete graph. The ring is not repaired after a crash.
//
// Guarantee: a crash is noticed unless both neighbours crash too. False alarms are as for [Central].
//
// Cost: 2n messages a period; each node sends two and receives two.
func TwoWayRing(period, timeout int) sim.Protocol {
	pulse := NewPulse(period, timeout, func(c *sim.Ctx) (watchers, watched []int) {
		sides := []int{c.Prev(), c.Next()}
		return sides, sides
	})
	return func() sim.Node { return &TwoWayRingNode{pulse} }
}

// A TwoWayRingNode runs [TwoWayRing].
type TwoWayRingNode struct{ Pulse }
