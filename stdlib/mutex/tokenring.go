package mutex

import "github.com/gophernb/gophernb/stdlib/sim"

// TokenRing passes one token round the ring, from node 1 on. A node that wants the lock keeps the token when it comes,
// and passes it on when it leaves. The token moves even while nobody wants it.
//
// Model: a one-way ring; any delays; no loss, duplicate or crash.
// It does not keep causal order.
//
// Cost: up to N messages while a client waits. Client delay 0 to N, synchronisation delay 1 to N-1.
//
// Source: Le Lann, 1977.
func TokenRing() Lock { return &TokenRingNode{} }

// Token is the right to enter.
type Token struct{}

// Create is the timer by which node 1 gets the first token.
type Create struct{}

func (Create) String() string { return "" }

// A TokenRingNode runs [TokenRing].
type TokenRingNode struct {
	wanted, held bool
}

// Name names the algorithm in figures.
func (n *TokenRingNode) Name() string { return "Token ring" }

// Start has node 1 make the token.
func (n *TokenRingNode) Start(c *sim.Ctx) {
	if c.ID() == 1 {
		c.After(0, Create{})
	}
}

// Acquire sends nothing: the token will come.
func (n *TokenRingNode) Acquire(c *sim.Ctx) { n.wanted = true }

// Held tells whether the node keeps the token.
func (n *TokenRingNode) Held() bool { return n.held }

// Release passes the token on.
func (n *TokenRingNode) Release(c *sim.Ctx) {
	n.wanted, n.held = false, false
	c.Send(c.Next(), Token{})
}

// Receive keeps the token or passes it on.
func (n *TokenRingNode) Receive(c *sim.Ctx, from int, msg any) {
	if n.wanted {
		n.held = true
	} else {
		c.Send(c.Next(), Token{})
	}
}
