package clock

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// NTP spreads node 1's time down a tree. Node 1 is stratum 1, and a node that takes its time from stratum s is in
// stratum s+1. In each round a node asks its parent or, if it has had no reply since the round before, all its
// neighbours. It listens only to lower strata, so that there is never a loop. The tree grows by one stratum a round.
//
// A request leaves at t0 and arrives at t1; the reply leaves at t2 and arrives at t3. The client is behind by
// ((t1-t0) + (t2-t3))/2, give or take half the delay (t3-t0) - (t2-t1). The bounds add up along the path from node 1.
//
// Model: any connected graph; any delays; loss, duplicates and reordering. A parent may crash if its child has another
// neighbour in a lower stratum. NTP trusts its servers, and the bound leaves out drift. Real NTP also filters samples.
//
// Cost: 2 messages for each node and round, once the tree stands.
//
// Source: Mills, 1991.
func NTP(o Options) sim.Protocol {
	o = o.Complete()
	return func() sim.Node { return &NTPNode{options: o} }
}

// Request asks for the time. T0 is by the client's hardware clock.
type Request struct{ T0 int }

// Reply carries the stamps, and how good the server's time is.
type Reply struct {
	T0, Stratum   int
	T1, T2, Bound float64
}

func (r Reply) String() string { return fmt.Sprintf("Reply(%.0f, %.0f)", r.T1, r.T2) }

// Pending is the timer of a server that has yet to reply. Arrived is by its hardware clock.
type Pending struct{ Client, T0, Arrived int }

func (Pending) String() string { return "" }

// An NTPNode runs [NTP].
type NTPNode struct {
	// Stratum is 0 until the node has the time.
	Stratum, Parent int

	options Options
	clock   Clock
	bound   float64
	heard   bool // from the parent, in this round
	fresh   int  // a reply counts if its request was sent no earlier
}

// Start makes node 1 the primary server, and begins the first round of any other.
func (n *NTPNode) Start(c *sim.Ctx) {
	if c.ID() == Server {
		n.join(c, 1)
	} else {
		n.fresh = c.Clock()
		n.Receive(c, c.ID(), Round{})
	}
}

func (n *NTPNode) join(c *sim.Ctx, stratum int) {
	if stratum != n.Stratum {
		n.Stratum = stratum
		c.SetState(fmt.Sprint("stratum ", stratum))
	}
}

// Receive asks, answers, or sets the clock.
func (n *NTPNode) Receive(c *sim.Ctx, from int, msg any) {
	switch m := msg.(type) {
	case Round:
		if n.heard {
			c.Send(n.Parent, Request{c.Clock()})
		} else {
			c.Broadcast(Request{c.Clock()})
		}
		n.heard = false
		n.options.NextRound(c)
	case Request:
		if c.ID() == Server {
			n.join(c, 1) // it may have been woken by this message
		}
		pending := Pending{Client: from, T0: m.T0, Arrived: c.Clock()}
		switch {
		case n.Stratum == 0: // the node has no time to give yet
			c.Discard()
		case n.options.Hold > 0:
			c.After(n.options.Hold, pending)
		default:
			n.reply(c, pending)
		}
	case Pending:
		n.reply(c, m)
	case Reply:
		n.synchronise(c, from, m)
	}
}

// synchronise sets the clock from a reply. Of the replies to one request, it takes the first from a lower stratum,
// and any later one that brings the node nearer to the top of the tree.
func (n *NTPNode) synchronise(c *sim.Ctx, server int, m Reply) {
	first := m.Stratum < n.Stratum && m.T0 >= n.fresh
	nearerTheTop := n.Stratum == 0 || m.Stratum+1 < n.Stratum
	if !first && !nearerTheTop {
		c.Discard()
		return
	}
	t0, t1, t2, t3 := float64(m.T0), m.T1, m.T2, float64(c.Clock())
	offset := ((t1 - t0) + (t2 - t3)) / 2
	delay := (t3 - t0) - (t2 - t1)

	n.Parent = server
	n.heard = true
	n.fresh = m.T0 + 1
	n.bound = m.Bound + delay/2
	n.join(c, m.Stratum+1)
	n.options.Correct(c, &n.clock, t3+offset, n.bound)
}

// reply answers a request. It works t1 out from t2, so that a correction between the two affects both alike.
func (n *NTPNode) reply(c *sim.Ctx, p Pending) {
	t2 := n.clock.Target(c)
	t1 := t2 - float64(c.Clock()-p.Arrived)
	c.Send(p.Client, Reply{T0: p.T0, Stratum: n.Stratum, T1: t1, T2: t2, Bound: n.bound})
}
