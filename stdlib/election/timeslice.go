package election

import "github.com/gophernb/gophernb/stdlib/sim"

// TimeSlice elects the smallest id by keeping silent. Phase p lasts n rounds. At the start of phase x,
// a node with id x that has heard nothing becomes leader and sends its id round the ring.
//
// Model: a synchronous one-way ring; nodes know n and all wake at time 0; no id is negative.
//
// Cost: exactly n messages. It ends at time n(m+1), where m is the smallest id.
//
// Source: Frederickson and Lynch, 1987.
func TimeSlice() sim.Node { return &TimeSliceNode{} }

// MyPhase is the timer that marks the start of a node's own phase.
type MyPhase struct{}

// A TimeSliceNode runs [TimeSlice].
type TimeSliceNode struct {
	turn sim.Timer
}

// Start waits for the phase that has the node's id.
func (n *TimeSliceNode) Start(c *sim.Ctx) {
	if c.ID() < 0 {
		panic("TimeSlice needs ids that are not negative")
	}
	wait := sim.Never // stands for n·id if that would overflow
	if c.ID() <= sim.Never/c.N() {
		wait = c.N() * c.ID()
	}
	n.turn = c.After(wait, MyPhase{})
}

// Receive leads if the node's phase comes first, and follows if a message does.
func (n *TimeSliceNode) Receive(c *sim.Ctx, from int, msg any) {
	switch m := msg.(type) {
	case MyPhase:
		Announce(c)
	case Elected:
		c.Cancel(n.turn)
		Follow(c, m)
	}
}
