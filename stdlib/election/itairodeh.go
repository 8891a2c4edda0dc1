package election

import "github.com/gophernb/gophernb/stdlib/sim"

// ItaiRodeh elects a leader among nodes that have no ids. In each round an active node draws a number from 1 to n and
// sends it round the ring. A later round, or a larger number, makes a node passive. A node knows its own draw by its
// n hops; it is leader if no other active node drew the same, and otherwise draws again. A node woken by a message
// is passive. No node decides, as there is no id to decide on: one ends in the state "leader" and the rest in "follower".
//
// Model: an anonymous one-way ring with any delays, FIFO or not; n is known. It ends with probability 1.
//
// Cost before the n announcements: O(n log n) messages expected when all nodes start, and n when one does.
//
// Source: Itai and Rodeh, 1981.
func ItaiRodeh() sim.Node { return &ItaiRodehNode{} }

// Draw is an active node's number in a round. Tied says that it has met an active node with the same.
type Draw struct {
	Round, Number, Hops int32
	Tied                bool
}

// Over tells the nodes that there is a leader.
type Over struct{}

// An ItaiRodehNode runs [ItaiRodeh].
type ItaiRodehNode struct {
	active, leader bool
	round, number  int32
}

// Start begins a round.
func (n *ItaiRodehNode) Start(c *sim.Ctx) {
	n.active, n.round, n.number = true, n.round+1, int32(1+c.Rand(c.N()))
	c.Send(c.Next(), Draw{n.round, n.number, 1, false})
}

// Receive compares a draw with the node's own.
func (n *ItaiRodehNode) Receive(c *sim.Ctx, from int, msg any) {
	switch m := msg.(type) {
	case Draw:
		switch home := int(m.Hops) == c.N(); {
		case !n.active:
			n.pass(c, m)
		case home && m.Tied:
			n.Start(c)
		case home:
			n.leader = true
			c.SetState("leader")
			c.Send(c.Next(), Over{})
		case m.Round == n.round && m.Number == n.number:
			m.Tied = true
			n.pass(c, m)
		case m.Round > n.round || m.Round == n.round && m.Number > n.number:
			n.active = false
			c.SetState("passive")
			n.pass(c, m)
		default:
			c.Discard()
		}
	case Over:
		if !n.leader {
			c.SetState("follower")
			c.Send(c.Next(), msg)
		}
	}
}

func (n *ItaiRodehNode) pass(c *sim.Ctx, m Draw) {
	m.Hops++
	c.Send(c.Next(), m)
}
