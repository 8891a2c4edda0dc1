package clock

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// Cristian has each client ask node 1 for the time, and measure the round trip RTT. If a request takes at least a and a
// reply at least b, then a reply that says t arrives between t+b and t+RTT-a. The client takes the middle,
// t + (RTT+b-a)/2, which is wrong by at most (RTT-a-b)/2.
//
// Model: a link from node 1 to each other node; any delays of at least a and b; loss, duplicates and reordering.
// It trusts the server, and the bound leaves out drift during the round trip.
//
// Cost: 2 messages for each client and round.
//
// Source: Cristian, 1989.
func Cristian(o Options) sim.Protocol {
	o = o.Complete()
	return func() sim.Node { return &CristianNode{options: o} }
}

// Query asks for the time. Sent is by the client's hardware clock.
type Query struct{ Sent int }

func (Query) String() string { return "time?" }

// Answer gives the server's time, and returns the Sent of the query.
type Answer struct{ Sent, Time int }

func (a Answer) String() string { return fmt.Sprint("it is ", a.Time) }

// A CristianNode runs [Cristian].
type CristianNode struct {
	options Options
	clock   Clock
	fresh   int // a reply counts if its query was sent no earlier
}

// Start begins a client's first round.
func (n *CristianNode) Start(c *sim.Ctx) {
	if c.ID() != Server {
		n.fresh = c.Clock()
		n.Receive(c, c.ID(), Round{})
	}
}

// Receive asks, answers, or sets the clock.
func (n *CristianNode) Receive(c *sim.Ctx, from int, msg any) {
	switch m := msg.(type) {
	case Round:
		c.Send(Server, Query{c.Clock()})
		n.options.NextRound(c)
	case Query:
		c.Send(from, Answer{m.Sent, c.Clock()})
	case Answer:
		if m.Sent < n.fresh {
			c.Discard()
			return
		}
		n.fresh = m.Sent + 1
		rtt := c.Clock() - m.Sent
		a, b := n.options.MinRequest, n.options.MinReply
		estimate := float64(m.Time) + float64(rtt+b-a)/2
		bound := float64(rtt-a-b) / 2
		n.options.Correct(c, &n.clock, estimate, bound)
	}
}
