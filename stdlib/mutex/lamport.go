package mutex

import (
	"github.com/gophernb/gophernb/stdlib/clock"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// Lamport keeps a copy of the queue of requests at each node, ordered by Lamport stamp and then id. Requests and
// releases go to all, and each request gets a reply at once. A node enters when its request heads its own queue, and
// each other node has sent it something with a later stamp: as links are FIFO, no earlier request can still come.
//
// Model: a complete graph of FIFO links; any delays; no loss or crash. Entries are in causal order.
//
// Cost: 3(N-1) messages an entry. Client delay 2, synchronisation delay 1.
//
// Source: Lamport, 1978.
func Lamport() Lock { return &LamportNode{} }

// Release takes the sender's request out of the queue.
type Release struct{ Stamp clock.Lamport }

// A LamportNode runs [Lamport].
type LamportNode struct {
	clock clock.Lamport
	stamp clock.Lamport   // of the node's own request, or 0
	queue []clock.Lamport // by id: the stamp of that node's request, or 0
	heard []bool          // by id: it has sent something later than the own request

	// These two counts save a search of the lists at each message.
	ahead   int // the requests in the queue that come before the node's own
	unheard int // the nodes that have sent nothing later than the node's own request
}

// Start makes the lists.
func (n *LamportNode) Start(c *sim.Ctx) {
	NeedComplete(c)
	n.queue, n.heard = make([]clock.Lamport, c.N()+1), make([]bool, c.N()+1)
}

// Acquire sends a request to all others. Its stamp is later than that of every request in the queue.
func (n *LamportNode) Acquire(c *sim.Ctx) {
	n.stamp = n.clock.Tick()
	n.ahead = 0
	n.unheard = c.N() - 1
	for id, stamp := range n.queue {
		n.heard[id] = false
		if stamp != 0 {
			n.ahead++
		}
	}
	c.Broadcast(Request{n.stamp})
}

// Held tells whether the node's request is first, and none can come before it.
func (n *LamportNode) Held() bool { return n.stamp != 0 && n.ahead == 0 && n.unheard == 0 }

// Release tells all others.
func (n *LamportNode) Release(c *sim.Ctx) {
	n.stamp = 0
	c.Broadcast(Release{n.clock.Tick()})
}

// Receive keeps the queue up to date, and replies to a request.
func (n *LamportNode) Receive(c *sim.Ctx, from int, msg any) {
	switch m := msg.(type) {
	case Request:
		n.hear(c, from, m.Stamp)
		n.place(c, from, m.Stamp)
		c.Send(from, Reply{n.clock})
	case Reply:
		n.hear(c, from, m.Stamp)
	case Release:
		n.hear(c, from, m.Stamp)
		n.place(c, from, 0)
	}
}

// hear advances the clock, and notes whether the sender has now sent something later than the node's own request.
func (n *LamportNode) hear(c *sim.Ctx, from int, stamp clock.Lamport) {
	n.clock.Receive(stamp)
	if !n.heard[from] && !n.isAhead(c, from, stamp) {
		n.heard[from] = true
		n.unheard--
	}
}

// place sets another node's entry in the queue.
func (n *LamportNode) place(c *sim.Ctx, id int, stamp clock.Lamport) {
	if n.isAhead(c, id, n.queue[id]) {
		n.ahead--
	}
	n.queue[id] = stamp
	if n.isAhead(c, id, stamp) {
		n.ahead++
	}
}

// isAhead tells whether another node's stamp comes before that of this node's request.
func (n *LamportNode) isAhead(c *sim.Ctx, id int, stamp clock.Lamport) bool {
	return stamp != 0 && clock.Precedes(stamp, id, n.stamp, c.ID())
}
