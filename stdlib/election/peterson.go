package election

import "github.com/gophernb/gophernb/stdlib/sim"

// Peterson elects the largest id with O(n log n) messages although links go one way. Each active node stands for
// an id. In a phase it learns the ids of the two active nodes before it. If the nearer one is the largest of the
// three, the node stands for that id from then on; otherwise it becomes a relay. At least half drop out in each
// phase. When an id goes all the way round, it is announced. A node woken by a message starts too.
//
// Model: a one-way FIFO ring with any delays; n is unknown.
//
// Cost before the n announcements: 2n messages a phase and n for the last lap, so 3n at best
// and 2n⌊log₂ n⌋+n at worst.
//
// Source: Peterson, 1982.
func Peterson() sim.Node { return &PetersonNode{} }

// Near is the id that the previous active node stands for.
type Near struct{ ID int }

// Far is the id that the active node before that one stands for.
type Far struct{ ID int }

// A PetersonNode runs [Peterson].
type PetersonNode struct {
	awake, relay bool
	own          int  // the id that the node stands for
	near         int  // the id that the previous active node stands for
	announced    bool // this node began the announcement
}

// Start begins the first phase.
func (n *PetersonNode) Start(c *sim.Ctx) {
	n.awake, n.own = true, c.ID()
	c.Send(c.Next(), Near{n.own})
}

// Receive compares the three ids, or relays.
func (n *PetersonNode) Receive(c *sim.Ctx, from int, msg any) {
	if !n.awake {
		n.Start(c)
	}
	switch m := msg.(type) {
	case Near:
		switch {
		case n.relay:
			c.Send(c.Next(), msg)
		case m.ID == n.own: // this is the last active node, though seldom the one whose id it stands for
			n.announced = true
			n.decide(c, m.ID)
		default:
			n.near = m.ID
			c.Send(c.Next(), Far(m))
		}
	case Far:
		switch {
		case n.relay:
			c.Send(c.Next(), msg)
		case n.near > n.own && n.near > m.ID:
			n.own = n.near
			c.Send(c.Next(), Near{n.own})
		default:
			n.relay = true
			c.SetState("relay")
		}
	case Elected:
		if !n.announced {
			n.decide(c, m.ID)
		}
	}
}

func (n *PetersonNode) decide(c *sim.Ctx, leader int) {
	if leader == c.ID() {
		c.SetState("leader")
	}
	c.Decide(leader)
	c.Send(c.Next(), Elected{leader})
}
