package detector

import "github.com/gophernb/gophernb/stdlib/sim"

// OneWayRing has every node send heartbeats to the next, which declares it dead after a silence of timeout.
//
// Model: a ring or a complete graph. The ring is not repaired after a crash.
//
// Guarantee: a crash is noticed unless the next node crashes too. False alarms are as for [Central].
//
// Cost: n messages a period; each node sends one and receives one.
func OneWayRing(period, timeout int) sim.Protocol {
	pulse := NewPulse(period, timeout, func(c *sim.Ctx) (watchers, watched []int) {
		return []int{c.Next()}, []int{c.Prev()}
	})
	return func() sim.Node { return &OneWayRingNode{pulse} }
}

// A OneWayRingNode runs [OneWayRing].
type OneWayRingNode struct{ Pulse }
