package election

import "github.com/gophernb/gophernb/stdlib/sim"

// RingElection elects the largest id, and is meant to be started by one node. The initiator sends its id. A node passes
// on a larger id, and replaces a smaller one with its own, but only once. The id that comes home is the leader's.
//
// Model: a one-way ring with any delays; n is unknown.
//
// Cost with one initiator, before the n announcements: n messages if it has the largest id, and 2n-1 if it comes just
// after the largest. With many initiators this is [LCR], and takes up to n(n+1)/2.
//
// Source: Chang and Roberts, 1979.
func RingElection() sim.Node { return &RingElectionNode{} }

// Ballot carries the largest id that it has met.
type Ballot struct{ ID int }

// A RingElectionNode runs [RingElection].
type RingElectionNode struct {
	participant bool
}

// Start sends the node's own id.
func (n *RingElectionNode) Start(c *sim.Ctx) {
	n.participant = true
	c.Send(c.Next(), Ballot{c.ID()})
}

// Receive passes on the larger of the two ids.
func (n *RingElectionNode) Receive(c *sim.Ctx, from int, msg any) {
	switch m := msg.(type) {
	case Ballot:
		switch {
		case m.ID == c.ID():
			Announce(c)
		case m.ID > c.ID():
			n.participant = true
			c.Send(c.Next(), msg)
		case n.participant:
			c.Discard()
		default:
			n.Start(c)
		}
	case Elected:
		Follow(c, m)
	}
}
