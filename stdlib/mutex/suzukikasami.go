package mutex

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// SuzukiKasami has one token, which starts at node 1 and moves only on demand. A node without it sends a numbered
// request to all. The token records which requests have been served, so its holder can tell which are still open.
//
// Model: a complete graph; any delays, in any order; no loss, duplicate or crash of the token or its holder.
// It does not keep causal order.
//
// Cost: no message for the node that has the token, and N for any other. Client delay 0 or 2, synchronisation delay 1.
//
// Source: Suzuki and Kasami, 1985.
func SuzukiKasami() Lock { return &SuzukiKasamiNode{} }

// Want asks for the token. Number counts the sender's requests.
type Want struct{ Number int }

// Privilege is the token.
type Privilege struct {
	Served []int // by id: the number of that node's last request that was served
	Queue  []int // the nodes that get the token next
}

func (p Privilege) String() string {
	if len(p.Queue) == 0 {
		return "token"
	}
	return fmt.Sprint("token ", p.Queue)
}

// A SuzukiKasamiNode runs [SuzukiKasami].
type SuzukiKasamiNode struct {
	wanted    bool
	requested []int      // by id: the highest request number seen
	token     *Privilege // or nil
}

// Name names the algorithm in figures.
func (n *SuzukiKasamiNode) Name() string { return "Suzuki-Kasami" }

// Start has node 1 make the token.
func (n *SuzukiKasamiNode) Start(c *sim.Ctx) {
	NeedComplete(c)
	n.requested = make([]int, c.N()+1)
	if c.ID() == 1 {
		n.token = &Privilege{Served: make([]int, c.N()+1)}
	}
}

// Acquire asks all others, unless the token is here.
func (n *SuzukiKasamiNode) Acquire(c *sim.Ctx) {
	n.wanted = true
	if n.token == nil {
		n.requested[c.ID()]++
		c.Broadcast(Want{n.requested[c.ID()]})
	}
}

// Held tells whether the node uses the token.
func (n *SuzukiKasamiNode) Held() bool { return n.wanted && n.token != nil }

// Release queues each open request that is not queued yet, and sends the token to the first.
func (n *SuzukiKasamiNode) Release(c *sim.Ctx) {
	n.wanted = false
	t := n.token
	t.Served[c.ID()] = n.requested[c.ID()]
	queued := make([]bool, len(t.Served))
	for _, id := range t.Queue {
		queued[id] = true
	}
	for id, number := range n.requested {
		if number > t.Served[id] && !queued[id] {
			t.Queue = append(t.Queue, id)
		}
	}
	if len(t.Queue) > 0 {
		next := t.Queue[0]
		t.Queue = t.Queue[1:]
		n.pass(c, next)
	}
}

// Receive notes a request, and gives up a token that is not in use.
func (n *SuzukiKasamiNode) Receive(c *sim.Ctx, from int, msg any) {
	switch m := msg.(type) {
	case Want:
		n.requested[from] = max(n.requested[from], m.Number)
		idleToken := n.token != nil && !n.wanted
		if idleToken && n.requested[from] > n.token.Served[from] {
			n.pass(c, from)
		}
	case *Privilege:
		n.token = m
	}
}

func (n *SuzukiKasamiNode) pass(c *sim.Ctx, to int) {
	c.Send(to, n.token)
	n.token = nil
}
