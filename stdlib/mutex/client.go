package mutex

import "github.com/gophernb/gophernb/stdlib/sim"

// A Client is the node of a driven run: it uses a [Lock] as its [Workload] says.
type Client struct {
	Lock Lock

	habits                    // entries counts down to the last exit
	script      map[int][]int // by id: the times of requests, until the node starts
	due         int           // requests whose time has come, and that are not made yet
	started     bool
	waits, held bool
}

// Hello is a message between clients. Locks do not see it.
type Hello struct{}

// The client's timers, which figures leave out.
type (
	think struct{}
	work  struct{}
)

func (think) String() string { return "" }
func (work) String() string  { return "" }

// Name is that of the lock.
func (n *Client) Name() string { return sim.Protocol(func() sim.Node { return n.Lock }).Name() }

// Report sums up the entries.
func (n *Client) Report(run *sim.Result) string { return ledgerOf(run).metrics(run).String() }

// Start plans the requests and starts the lock.
func (n *Client) Start(c *sim.Ctx) {
	times := n.script[c.ID()]
	n.started, n.script = true, nil
	server, ok := n.Lock.(Server)
	switch serves := ok && server.Serves(c); {
	case c.ID() < 1 || c.ID() > c.N():
		fail("the nodes must have the ids 1 to %d", c.N())
	case n.highest > c.N():
		fail("the script has node %d ask for the lock, but there are only %d nodes", n.highest, c.N())
	case serves && len(times) > 0:
		fail("the script has node %d ask for the lock, but in %s it is no client", c.ID(), n.Name())
	case serves:
		n.entries = 0
	}
	// These timers come before the lock's own, so that a request at time 0 finds the first token.
	if n.entries > 0 {
		c.After(n.thinkTime(c), think{})
	}
	for _, time := range times {
		c.At(time, think{})
		n.entries++
	}
	n.Lock.Start(c)
}

func (n *Client) thinkTime(c *sim.Ctx) int {
	if n.maxThink == n.minThink {
		return n.minThink
	}
	return n.minThink + c.Rand(n.maxThink-n.minThink+1)
}

// Receive passes all but the client's own messages and timers to the lock, and enters when it may.
func (n *Client) Receive(c *sim.Ctx, from int, msg any) {
	if !n.started {
		n.Start(c)
	}
	switch msg.(type) {
	case think:
		n.due++
		if !n.waits && !n.held {
			n.ask(c)
		}
	case work:
		n.leave(c)
	case Hello:
	default:
		n.Lock.Receive(c, from, msg)
	}
	if n.waits && n.Lock.Held() {
		n.waits, n.held = false, true
		c.SetState(Held)
		c.After(n.hold, work{})
	}
}

func (n *Client) ask(c *sim.Ctx) {
	n.due--
	n.waits = true
	c.SetState(Wanted)
	n.Lock.Acquire(c)
	if n.gossip {
		c.Broadcast(Hello{})
	}
}

func (n *Client) leave(c *sim.Ctx) {
	n.held = false
	n.Lock.Release(c)
	n.entries--
	scripted := n.highest > 0 // a script has set the timers of all its requests at the start
	if n.entries > 0 && !scripted {
		if n.maxThink == 0 {
			n.due++
		} else {
			c.After(n.thinkTime(c), think{})
		}
	}
	if n.due > 0 {
		n.ask(c)
	} else {
		c.SetState("")
	}
}

func (n *Client) finished() bool { return n.started && n.entries == 0 }

// owesRequest tells whether the workload has more for the node to do. A Busy client that was left asleep has nothing.
func (n *Client) owesRequest(id int) bool {
	if !n.started {
		return n.script[id] != nil
	}
	inLastEntry := n.entries == 1 && n.held
	return n.entries > 0 && !inLastEntry
}
