package mutex

import "github.com/gophernb/gophernb/stdlib/sim"

// Central has node 1 coordinate: it grants the lock to one client at a time, in the order in which requests reach it.
// The coordinator is no client itself.
//
// Model: a link from node 1 to each other node; any delays, in any order; no loss. It tolerates the crash of a client
// that neither waits nor holds, and no other. It does not keep causal order.
//
// Cost: 2 messages to enter and 1 to leave. Client delay 2, synchronisation delay 2.
func Central() Lock { return &CentralNode{} }

// Coordinator is the id of the node that grants the lock in [Central].
const Coordinator = 1

// Ask asks the coordinator for the lock.
type Ask struct{}

// Grant hands a client the lock.
type Grant struct{}

// Return hands it back.
type Return struct{}

// A CentralNode runs [Central].
type CentralNode struct {
	held  bool
	queue []int // at the coordinator: the holder, then those who wait
}

// Serves tells the driver that the coordinator never asks for the lock.
func (n *CentralNode) Serves(c *sim.Ctx) bool { return c.ID() == Coordinator }

// Start does nothing.
func (n *CentralNode) Start(c *sim.Ctx) {}

// Acquire asks the coordinator.
func (n *CentralNode) Acquire(c *sim.Ctx) { c.Send(Coordinator, Ask{}) }

// Held tells whether the grant has come.
func (n *CentralNode) Held() bool { return n.held }

// Release tells the coordinator.
func (n *CentralNode) Release(c *sim.Ctx) {
	n.held = false
	c.Send(Coordinator, Return{})
}

// Receive grants the lock to each client that reaches the head of the queue.
func (n *CentralNode) Receive(c *sim.Ctx, from int, msg any) {
	switch msg.(type) {
	case Ask:
		n.queue = append(n.queue, from)
		if len(n.queue) == 1 {
			c.Send(from, Grant{})
		}
	case Return:
		if len(n.queue) > 0 {
			n.queue = n.queue[1:]
		}
		if len(n.queue) > 0 {
			c.Send(n.queue[0], Grant{})
		}
	case Grant:
		n.held = true
	}
}
