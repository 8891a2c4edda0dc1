package election

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// VariableSpeeds elects the smallest id among the nodes that wake by themselves, which are active;
// the others are relays. An id travels fast until it meets an active node. From there on it is slow,
// and each node holds id y for 2^y rounds, so that small ids catch up with large ones before these get far.
//
// Model: a synchronous one-way ring; n is unknown; any nodes wake, at any times; no id is negative.
//
// Cost: at most 4n messages, in the three [Classes]; there is no announcement.
// It takes O(n·2^m) time, where m is the winning id.
//
// Source: Frederickson and Lynch, 1987.
func VariableSpeeds() sim.Node { return &VariableSpeedsNode{} }

// Fast is an id that has met no active node yet.
type Fast struct{ ID int }

// Slow is an id that has met an active node.
type Slow struct{ ID int }

// A VariableSpeedsNode runs [VariableSpeeds].
type VariableSpeedsNode struct {
	// EagerRelays makes it run [VariableSpeedsEagerRelays].
	EagerRelays bool

	active, relay bool
	smallest      int       // of the ids seen
	held          sim.Timer // ends the wait of the slow message that is held
}

// Start makes the node active.
func (n *VariableSpeedsNode) Start(c *sim.Ctx) {
	if c.ID() < 0 {
		panic("VariableSpeeds needs ids that are not negative")
	}
	n.active, n.smallest = true, c.ID()
	c.SetState("active")
	c.Send(c.Next(), Fast{c.ID()})
}

// Receive handles an id from the previous node, or the end of a wait.
func (n *VariableSpeedsNode) Receive(c *sim.Ctx, from int, msg any) {
	switch m := msg.(type) {
	case Fast:
		if !n.accept(c, m.ID) {
			return
		}
		if n.relay {
			c.Send(c.Next(), m)
		} else {
			n.held = c.After(sim.Pow2(m.ID), Slow(m))
		}
	case Slow:
		switch {
		case from == c.ID(): // the wait is over
			c.Send(c.Next(), m)
		case !n.accept(c, m.ID):
			// The id goes no further.
		case n.relay && n.EagerRelays:
			c.Send(c.Next(), m)
		default:
			n.held = c.After(sim.Pow2(m.ID), m)
		}
	}
}

// accept tells whether an id that has arrived is to travel on.
func (n *VariableSpeedsNode) accept(c *sim.Ctx, id int) bool {
	switch {
	case !n.active && !n.relay: // woken by this message; the node's own id takes no part
		n.relay = true
		c.SetState("relay")
	case n.active && id == c.ID():
		c.SetState("leader")
		c.Decide(id)
		return false
	case id >= n.smallest:
		c.Discard()
		return false
	}
	n.smallest = id
	c.Cancel(n.held)
	return true
}

// Name tells the two variants apart in figures.
func (n *VariableSpeedsNode) Name() string {
	if n.EagerRelays {
		return "VariableSpeedsEagerRelays"
	}
	return "VariableSpeeds"
}

// Report adds the classes to the summary of a run.
func (n *VariableSpeedsNode) Report(run *sim.Result) string {
	if Check(run) != nil {
		return ""
	}
	return "By class: " + ClassesOf(run).String() + "."
}

// Classes splits the messages of a run of [VariableSpeeds] as the usual proof of its bound does.
//
// That proof has a slow hop take 2^y rounds. Here the link adds one, so ids placed to reach the winner's node
// all at once can push SlowLate to 2.5n. The sum of the three is still at most 4n.
type Classes struct {
	Fast      int // at most n
	SlowEarly int // slow, and sent before the winner's id turned slow: at most n
	SlowLate  int // slow, and sent since: 2n in the proof
}

func (k Classes) String() string {
	return fmt.Sprintf("%d fast, %d slow while the winner's is fast, %d slow while the winner's is slow",
		k.Fast, k.SlowEarly, k.SlowLate)
}

// ClassesOf counts the classes in a run of either variant.
// It panics if the run is of another protocol, or has no [Leader].
func ClassesOf(run *sim.Result) Classes {
	winner := Leader(run)
	if _, ok := run.Node(winner).(*VariableSpeedsNode); !ok {
		panic("ClassesOf needs a run of VariableSpeeds")
	}
	k := Classes{Fast: run.Count("Fast")}
	// At one instant, messages arrive before timers fire. So a slow message that is sent at the instant
	// when the winner's id turns slow counts as late.
	for e := range run.Events() {
		m, slow := e.Value.(Slow)
		if slow && m.ID == winner {
			break
		}
		if slow && e.Kind == sim.Sent {
			k.SlowEarly++
		}
	}
	k.SlowLate = run.Count("Slow") - k.SlowEarly
	return k
}
