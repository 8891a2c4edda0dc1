package election

import (
	"math/bits"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// VariableSpeedsEagerRelays is [VariableSpeeds] as it is often walked through: only active nodes hold
// a slow message, and relays pass it on at once.
//
// Model: that of VariableSpeeds. It elects the same node.
//
// Cost: the bound of 4n does not hold. On a [StaggeredRing] it sends about n(log₂ n - 1) messages.
func VariableSpeedsEagerRelays() sim.Node { return &VariableSpeedsNode{EagerRelays: true} }

// StaggeredRing is the ring 0, 1, ..., n-1 with the wake-ups that make eager relays costly.
// The first log₂ n - 1 nodes wake in descending order, each when the id before it has just left that stretch.
// Beyond it there are only relays, so no id is ever caught, and each goes all the way to node 0.
func StaggeredRing(n int) sim.Scenario {
	if n < 1 || n > sim.MaxNodes {
		return sim.AscendingRing(n) // running it reports that n is out of range
	}
	ids := make([]int, n)
	for i := range ids {
		ids[i] = i
	}
	s := sim.Ring(ids...)
	active := max(1, bits.Len(uint(n))-2)
	at := 0
	for id := active - 1; id >= 0; id-- {
		s = s.WakeAt(at, id)
		at += 1 + (active-1-id)*(sim.Pow2(id)+1)
	}
	return s
}
