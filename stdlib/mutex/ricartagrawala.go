package mutex

import (
	"github.com/gophernb/gophernb/stdlib/clock"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// RicartAgrawala asks all other nodes, and enters when all have replied. A node replies at once unless it holds the
// lock, or wants it with an earlier request (by Lamport stamp, ties by id). Then it defers its reply until it leaves.
//
// Model: a complete graph; any delays, in any order; no loss, duplicate or crash. Entries are in causal order.
//
// Cost: 2(N-1) messages an entry. A deferred reply is one of the N-1 replies, and no extra.
// Client delay 2, synchronisation delay 1.
//
// Source: Ricart and Agrawala, 1981.
func RicartAgrawala() Lock { return &RicartAgrawalaNode{} }

// A RicartAgrawalaNode runs [RicartAgrawala].
type RicartAgrawalaNode struct {
	wanted, held bool // the states WANTED and HELD; in RELEASED both are false
	clock        clock.Lamport
	stamp        clock.Lamport // of the node's own request
	missing      int           // how many replies are still to come
	deferred     []int         // the nodes that get their reply when this one leaves
}

// Name names the algorithm in figures.
func (n *RicartAgrawalaNode) Name() string { return "Ricart-Agrawala" }

// Start checks the network.
func (n *RicartAgrawalaNode) Start(c *sim.Ctx) { NeedComplete(c) }

// Acquire sends a request to all others.
func (n *RicartAgrawalaNode) Acquire(c *sim.Ctx) {
	n.wanted = true
	n.stamp = n.clock.Tick()
	n.missing = c.N() - 1
	c.Broadcast(Request{n.stamp})
	n.tryToEnter()
}

// Held tells whether all have replied.
func (n *RicartAgrawalaNode) Held() bool { return n.held }

// Release sends the deferred replies.
func (n *RicartAgrawalaNode) Release(c *sim.Ctx) {
	var reply any = Reply{n.clock.Tick()}
	for _, id := range n.deferred {
		c.Send(id, reply)
	}
	n.deferred = n.deferred[:0]
	n.held = false
	n.stamp = 0
}

// Receive answers or defers a request, and counts replies.
func (n *RicartAgrawalaNode) Receive(c *sim.Ctx, from int, msg any) {
	switch m := msg.(type) {
	case Request:
		n.clock.Receive(m.Stamp)
		goesFirst := n.wanted && clock.Precedes(n.stamp, c.ID(), m.Stamp, from)
		if n.held || goesFirst {
			n.deferred = append(n.deferred, from)
		} else {
			c.Send(from, Reply{n.clock})
		}
	case Reply:
		n.clock.Receive(m.Stamp)
		n.missing--
		n.tryToEnter()
	}
}

func (n *RicartAgrawalaNode) tryToEnter() {
	if n.missing == 0 && n.wanted {
		n.wanted, n.held = false, true
	}
}
