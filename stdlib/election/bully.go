package election

import (
	"fmt"
	"slices"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// Bully elects the largest id that is alive. A node that wakes, or restarts, sends Election to every higher id. Those
// answer OK and hold elections of their own. A node that gets no OK within the timeout sends Coordinator to every
// lower id; the highest of all does so as soon as it wakes. One that gets an OK but then no Coordinator starts again.
//
// The nodes that wake by themselves have noticed the crash of those in failed, such as the old leader.
// If all higher ids are among them, a node announces itself at once.
//
// Model: a complete graph whose links are reliable and take at most timeout there and back. Nodes may crash and restart.
// Bully does not watch its leader: if that crashes after it has announced itself, some node has to wake again.
// A partition yields a leader on each side.
//
// Cost in a synchronous network of n nodes, the dead leader among them: n-2 messages if the second highest starts.
// If the lowest does, n(n-1)/2 Election, (n-1)(n-2)/2 OK and n-2 Coordinator messages.
//
// Source: Garcia-Molina, 1982.
func Bully(timeout int, failed ...int) sim.Protocol {
	if timeout < 1 || timeout > sim.Never/2 {
		panic(fmt.Errorf("election.Bully: the timeout must be at least 1 and below 2^62, not %d", timeout))
	}
	failed = slices.Clone(failed)
	return func() sim.Node { return &BullyNode{timeout: timeout, failed: failed} }
}

// Election asks a higher node whether it is alive.
type Election struct{}

// OK says that it is, and takes over.
type OK struct{}

// Coordinator says that the sender leads.
type Coordinator struct{}

// NoAnswer is the timer that waits for an OK.
type NoAnswer struct{}

// NoCoordinator is the timer that waits for the winner.
type NoCoordinator struct{}

// A BullyNode runs [Bully].
type BullyNode struct {
	timeout int
	failed  []int

	electing, answered bool
	following          bool
	leader             int
	timer              sim.Timer
}

// Start holds an election, unless no node is left that could object.
func (n *BullyNode) Start(c *sim.Ctx) {
	for _, id := range n.failed {
		if id != c.ID() && !slices.Contains(n.others(c), id) {
			panic(fmt.Errorf("election.Bully: there is no node %d to have failed", id))
		}
	}
	for _, id := range n.others(c) {
		if id > c.ID() && (c.Restarts() > 0 || !slices.Contains(n.failed, id)) {
			n.elect(c)
			return
		}
	}
	n.announce(c)
}

// Receive answers lower nodes and yields to higher ones.
func (n *BullyNode) Receive(c *sim.Ctx, from int, msg any) {
	switch msg.(type) {
	case Election:
		c.Send(from, OK{})
		if !n.electing {
			n.elect(c)
		}
	case OK:
		if n.electing && !n.answered {
			n.answered = true
			c.Cancel(n.timer)
			n.timer = c.After(2*n.timeout, NoCoordinator{})
		}
	case Coordinator:
		if n.following && from < n.leader {
			// Either the leader has crashed, or this is old news. Only an election can tell.
			n.elect(c)
			return
		}
		n.settle(c, from, "follower")
	case NoAnswer:
		n.announce(c)
	case NoCoordinator:
		n.elect(c)
	}
}

func (n *BullyNode) others(c *sim.Ctx) []int {
	ids := c.Neighbors()
	if len(ids) != c.N()-1 {
		panic(fmt.Errorf("election.Bully needs a complete graph, but the node has links to %d of the %d others", len(ids), c.N()-1))
	}
	return ids
}

func (n *BullyNode) elect(c *sim.Ctx) {
	n.electing, n.answered, n.following = true, false, false
	c.SetState("electing")
	for _, id := range n.others(c) {
		if id > c.ID() {
			c.Send(id, Election{})
		}
	}
	n.timer = c.After(n.timeout, NoAnswer{})
}

func (n *BullyNode) announce(c *sim.Ctx) {
	n.settle(c, c.ID(), "leader")
	for _, id := range c.Neighbors() {
		if id < c.ID() {
			c.Send(id, Coordinator{})
		}
	}
}

func (n *BullyNode) settle(c *sim.Ctx, leader int, state string) {
	c.Cancel(n.timer)
	n.electing, n.following, n.leader = false, true, leader
	c.SetState(state)
	c.Decide(leader)
}
