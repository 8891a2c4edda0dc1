package election

import "github.com/gophernb/gophernb/stdlib/sim"

// ItaiRodeh elects a leader among nodes that have no ids. In each round an active node draws a number from 1 to n and
// sends it round the ring. A later round, or a larger number, makes a node passive. A node knows its own draw by its
// n hops; it is leader if no other active node drew the same, and otherwise draws again. A node woken by a message
// is passive. There is no id to decide on, so no node decides: one ends in the state "leader", the rest in "follower".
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
	n.active = true
	n.round++
	n.number = int32(1 + c.Rand(c.N()))
	c.Send(c.Next(), Draw{Round: n.round, Number: n.number, Hops: 1})
}

// Receive compares a draw with the node's own.
func (n *ItaiRodehNode) Receive(c *sim.Ctx, from int, msg any) {
	switch m := msg.(type) {
	case Draw:
		home := int(m.Hops) == c.N()
		sameRound := m.Round == n.round
		switch {
		case !n.active:
			n.pass(c, m)
		case home && m.Tied:
			n.Start(c)
		case home:
			n.leader = true
			c.SetState("leader")
			c.Send(c.Next(), Over{})
		case sameRound && m.Number == n.number:
			m.Tied = true
			n.pass(c, m)
		case m.Round > n.round || (sameRound && m.Number > n.number):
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
