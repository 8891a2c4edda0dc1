package snapshot

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// Calls is a protocol that can deadlock. Each node makes that many calls to random neighbours, and rests 1 to rest
// time units before each. While it waits for an answer, it answers no call itself.
func Calls(calls, rest int) sim.Protocol {
	if calls < 1 || rest < 1 {
		panic(fmt.Errorf("snapshot: Calls(%d, %d): the number of calls and the rest must be at least 1", calls, rest))
	}
	return func() sim.Node { return &CallsNode{left: calls, rest: rest} }
}

// Call asks for an [Answer].
type Call struct{}

// Answer lets a caller go on.
type Answer struct{}

// Dial is the timer for the next call.
type Dial struct{}

func (Dial) String() string { return "" }

// A CallsNode runs [Calls].
type CallsNode struct {
	left, rest int
	callee     []int // the node that it waits for, if any
	callers    []int // the nodes that wait for it
}

// WaitsFor makes the node a [Waiter].
func (n *CallsNode) WaitsFor() []int { return n.callee }

func (n *CallsNode) String() string {
	if n.callee == nil {
		return "free"
	}
	return fmt.Sprintf("waits for %d", n.callee[0])
}

// Start plans the first call.
func (n *CallsNode) Start(c *sim.Ctx) { c.After(1+c.Rand(n.rest), Dial{}) }

// Receive makes a call or takes one, and answers all callers if the node is free.
func (n *CallsNode) Receive(c *sim.Ctx, from int, msg any) {
	switch msg.(type) {
	case Dial:
		n.callee = []int{c.RandomNeighbor()}
		c.SetState("blocked")
		c.Send(n.callee[0], Call{})
	case Call:
		n.callers = append(n.callers, from)
	case Answer:
		n.callee = nil
		c.SetState("")
		n.left--
		if n.left > 0 {
			n.Start(c)
		}
	}
	if n.callee == nil {
		for _, id := range n.callers {
			c.Send(id, Answer{})
		}
		n.callers = n.callers[:0]
	}
}
