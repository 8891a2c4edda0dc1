package election

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// Franklin elects the largest id. In a phase each active node sends its id to the nearest active node on either
// side, and stays active only if it beats both; the others relay. The node that gets its own id from both sides
// is leader. A node woken by a message starts too.
//
// Model: a two-way FIFO ring with any delays; n is unknown.
//
// Cost before the n announcements: 2n messages a phase, the last lap included, which goes both ways.
// That is 4n at best and 2n⌊log₂ n⌋+2n at worst.
//
// Source: Franklin, 1982.
func Franklin() sim.Node { return &FranklinNode{} }

// Rival is the id of an active node, on its way to the next one.
type Rival struct {
	ID  int
	Way Direction
}

// String leaves out the direction, which a timeline shows.
func (m Rival) String() string { return fmt.Sprintf("Rival(%d)", m.ID) }

// A FranklinNode runs [Franklin].
type FranklinNode struct {
	awake, relay bool
	// heard queues the ids by direction, since one side may be a phase ahead of the other.
	heard [2][]int
}

// Start begins a phase.
func (n *FranklinNode) Start(c *sim.Ctx) {
	n.awake = true
	c.Send(c.Next(), Rival{c.ID(), Forward})
	c.Send(c.Prev(), Rival{c.ID(), Backward})
}

// Receive collects an id from each side, or relays.
func (n *FranklinNode) Receive(c *sim.Ctx, from int, msg any) {
	if !n.awake {
		n.Start(c)
	}
	switch m := msg.(type) {
	case Rival:
		if n.relay {
			c.Send(m.Way.From(c), msg)
			return
		}
		n.heard[m.Way] = append(n.heard[m.Way], m.ID)
		if len(n.heard[m.Way.Opposite()]) > 0 {
			n.endPhase(c)
		}
	case Elected:
		Follow(c, m)
	}
}

// endPhase compares the node's id with those of its two rivals. A node that loses becomes a relay,
// and passes on any ids of the next phase that have come already.
func (n *FranklinNode) endPhase(c *sim.Ctx) {
	best := max(n.heard[Forward][0], n.heard[Backward][0])
	n.heard[Forward], n.heard[Backward] = n.heard[Forward][1:], n.heard[Backward][1:]
	switch {
	case best == c.ID():
		Announce(c)
	case best < c.ID():
		n.Start(c)
	default:
		n.relay = true
		c.SetState("relay")
		for _, way := range []Direction{Forward, Backward} {
			for _, id := range n.heard[way] {
				c.Send(way.From(c), Rival{id, way})
			}
		}
		n.heard = [2][]int{}
	}
}
