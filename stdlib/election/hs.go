package election

import "github.com/gophernb/gophernb/stdlib/sim"

// HS elects the largest id. In phase k a node probes 2^k nodes in each direction. A node with a larger id swallows
// the probe; otherwise the last one replies. With both replies the node starts its next phase, and when its probe
// goes all the way round it is leader. A node woken by a message starts too.
//
// Model: a two-way ring with any delays; n is unknown.
//
// Cost: at most 8n(1+⌈log₂ n⌉) messages before the n announcements. Every hop of a probe or a reply counts,
// and so do both probes of the last lap.
//
// Source: Hirschberg and Sinclair, 1980.
func HS() sim.Node { return &HSNode{} }

// Probe asks whether any node within Hops more hops has a larger id.
type Probe struct {
	ID, Hops int
	Way      Direction
}

// Reply tells node ID that its probe met no larger id.
type Reply struct {
	ID  int
	Way Direction
}

// An HSNode runs [HS].
type HSNode struct {
	reach   int // of the current phase; 0 while the node sleeps
	replies int
	leader  bool
}

// Start begins phase 0.
func (n *HSNode) Start(c *sim.Ctx) { n.probe(c, 1) }

func (n *HSNode) probe(c *sim.Ctx, reach int) {
	n.reach, n.replies = reach, 0
	c.Send(c.Next(), Probe{c.ID(), reach, Forward})
	c.Send(c.Prev(), Probe{c.ID(), reach, Backward})
}

// Receive passes probes out and replies back.
func (n *HSNode) Receive(c *sim.Ctx, from int, msg any) {
	if n.reach == 0 {
		n.Start(c)
	}
	switch m := msg.(type) {
	case Probe:
		switch {
		case m.ID == c.ID():
			if !n.leader {
				n.leader = true
				Announce(c)
			}
		case m.ID < c.ID():
			c.Discard()
		case m.Hops > 1:
			c.Send(m.Way.From(c), Probe{m.ID, m.Hops - 1, m.Way})
		default:
			c.Send(from, Reply{m.ID, m.Way.Opposite()})
		}
	case Reply:
		if m.ID != c.ID() {
			c.Send(m.Way.From(c), msg)
		} else if n.replies++; n.replies == 2 {
			n.probe(c, 2*n.reach)
		}
	case Elected:
		Follow(c, m)
	}
}
