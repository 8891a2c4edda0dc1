package election

import "github.com/gophernb/gophernb/stdlib/sim"

// LCR elects the largest id. Each node sends its id to the next, and passes on only ids larger than its own.
// The id that comes home is the leader's. A node woken by a message sends its own id only if that is the larger.
//
// Model: a one-way ring with any delays; n is unknown.
//
// Cost when all nodes start, before the n announcements: 2n-1 messages at best, n(n+1)/2 at worst,
// and n·H(n) on average over all rings. When one node starts, at most 2n-1.
//
// Source: Le Lann, 1977; Chang and Roberts, 1979.
func LCR() sim.Node { return &LCRNode{} }

// Candidate is an id that no node has beaten yet.
type Candidate struct{ ID int }

// An LCRNode runs [LCR].
type LCRNode struct {
	awake bool
}

// Start sends the node's id.
func (n *LCRNode) Start(c *sim.Ctx) {
	n.awake = true
	c.Send(c.Next(), Candidate{c.ID()})
}

// Receive passes on a larger id and swallows a smaller one.
func (n *LCRNode) Receive(c *sim.Ctx, from int, msg any) {
	switch m := msg.(type) {
	case Candidate:
		switch {
		case m.ID > c.ID():
			n.awake = true
			c.Send(c.Next(), msg)
		case m.ID == c.ID():
			Announce(c)
		default:
			c.Discard()
			if !n.awake {
				n.Start(c)
			}
		}
	case Elected:
		Follow(c, m)
	}
}
