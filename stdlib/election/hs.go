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
	ID   int
	Hops int32
	Way  Direction
}

// Reply tells node ID that its probe met no larger id.
type Reply struct {
	ID  int
	Way Direction
}

// An HSNode runs [HS].
type HSNode struct {
	reach   int32 // how many hops the probes of the current phase go; 0 while the node sleeps
	replied bool  // one of the phase's two replies has come
	leader  bool
}

// Start begins phase 0.
func (n *HSNode) Start(c *sim.Ctx) { n.probe(c, 1) }

func (n *HSNode) probe(c *sim.Ctx, reach int32) {
	n.reach, n.replied = reach, false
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
		switch {
		case m.ID != c.ID():
			c.Send(m.Way.From(c), msg)
		case n.replied: // this is the second
			n.probe(c, 2*n.reach)
		default:
			n.replied = true
		}
	case Elected:
		Follow(c, m)
	}
}
