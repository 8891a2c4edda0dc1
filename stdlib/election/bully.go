package election

import (
	"fmt"
	"slices"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// Bully elects the largest id that is alive. A node that wakes, or restarts, sends Election to every higher id.
// Those nodes answer OK and hold elections of their own. A node that gets no OK within the timeout sends Coordinator
// to every lower id. The highest node of all has nobody to wait for, so it does that at once, whatever woke it.
// A node that gets an OK, but then no Coordinator, starts again.
//
// The nodes that wake by themselves have noticed the crash of the nodes in failed, such as the old leader.
// If all higher ids are in failed, such a node announces itself at once.
//
// Model: a complete graph with reliable links, on which a round trip takes at most timeout. Nodes may crash and
// restart. Bully does not watch its leader: if the leader crashes after its announcement, some node has to wake again.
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
type Election struct {
	Echo bool // the sender holds this election only because a lower node has asked it
}

func (Election) String() string { return "Election" }

// OK answers [Election]: the sender is alive, and takes over the election.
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

	electing  bool      // the node has sent Election, and does not know the winner yet
	answered  bool      // a higher node has sent OK in this election
	following bool      // the node has accepted a leader, which may be itself
	leader    int       // that leader's id
	timer     sim.Timer // NoAnswer or NoCoordinator
}

// Start holds an election, unless no node is left that could object.
func (n *BullyNode) Start(c *sim.Ctx) {
	for _, id := range n.failed {
		if id != c.ID() && !slices.Contains(n.others(c), id) {
			panic(fmt.Errorf("election.Bully: there is no node %d to have failed", id))
		}
	}
	for _, id := range n.others(c) {
		knownDead := c.Restarts() == 0 && slices.Contains(n.failed, id) // a node that restarts knows of no crash
		if id > c.ID() && !knownDead {
			n.elect(c, Election{})
			return
		}
	}
	n.announce(c)
}

// Receive answers lower nodes and yields to higher ones.
func (n *BullyNode) Receive(c *sim.Ctx, from int, msg any) {
	switch m := msg.(type) {
	case Election:
		c.Send(from, OK{})
		// The election that caused an echo was sent to this node too, so a follower has dealt with it already.
		// If late echoes began new elections, uneven delays would cost O(n³) messages.
		dealtWith := m.Echo && n.following && n.leader != c.ID()
		if !n.electing && !dealtWith {
			n.elect(c, Election{Echo: true})
		}
	case OK:
		if n.electing && !n.answered {
			n.answered = true
			c.Cancel(n.timer)
			n.timer = c.After(2*n.timeout, NoCoordinator{})
		}
	case Coordinator:
		if n.following && from < n.leader {
			// Either the leader has crashed, or this message was sent before the leader's. A new election will tell.
			n.elect(c, Election{})
			return
		}
		n.settle(c, from, "follower")
	case NoAnswer:
		n.announce(c)
	case NoCoordinator:
		n.elect(c, Election{})
	}
}

// others returns the ids of all other nodes. It fails the run unless the graph is complete.
func (n *BullyNode) others(c *sim.Ctx) []int {
	ids := c.Neighbors()
	if len(ids) != c.N()-1 {
		panic(fmt.Errorf("election.Bully needs a complete graph, but the node has links to %d of the %d others",
			len(ids), c.N()-1))
	}
	return ids
}

// elect sends Election to every higher id, and waits for an OK.
func (n *BullyNode) elect(c *sim.Ctx, m Election) {
	n.electing = true
	n.answered = false
	n.following = false
	c.SetState("electing")

	// The highest node waits for no time at all. Its timer fires after the other messages of this instant,
	// so one announcement serves all the Elections that arrive together.
	wait := 0
	for _, id := range n.others(c) {
		if id > c.ID() {
			c.Send(id, m)
			wait = n.timeout
		}
	}
	n.timer = c.After(wait, NoAnswer{})
}

// announce makes the node leader, and tells every lower id.
func (n *BullyNode) announce(c *sim.Ctx) {
	n.settle(c, c.ID(), "leader")
	for _, id := range c.Neighbors() {
		if id < c.ID() {
			c.Send(id, Coordinator{})
		}
	}
}

// settle ends the node's election, if it holds one, and accepts a leader.
func (n *BullyNode) settle(c *sim.Ctx, leader int, state string) {
	c.Cancel(n.timer)
	n.electing = false
	n.following = true
	n.leader = leader
	c.SetState(state)
	c.Decide(leader)
}
