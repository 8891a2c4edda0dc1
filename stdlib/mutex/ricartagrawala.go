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
	wanted, held bool // neither in the state RELEASED
	clock        clock.Lamport
	stamp        clock.Lamport // of the node's own request
	missing      int           // replies
	deferred     []int
}

// Name names the algorithm in figures.
func (n *RicartAgrawalaNode) Name() string { return "Ricart-Agrawala" }

// Start checks the network.
func (n *RicartAgrawalaNode) Start(c *sim.Ctx) { NeedComplete(c) }

// Acquire sends a request to all others.
func (n *RicartAgrawalaNode) Acquire(c *sim.Ctx) {
	n.wanted, n.stamp, n.missing = true, n.clock.Tick(), c.N()-1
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
	n.held, n.stamp, n.deferred = false, 0, n.deferred[:0]
}

// Receive answers or defers a request, and counts replies.
func (n *RicartAgrawalaNode) Receive(c *sim.Ctx, from int, msg any) {
	switch m := msg.(type) {
	case Request:
		n.clock.Receive(m.Stamp)
		if n.held || n.wanted && clock.Precedes(n.stamp, c.ID(), m.Stamp, from) {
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
