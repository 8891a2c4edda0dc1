package snapshot

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// Bank is a protocol to take snapshots of. Each node opens with the given balance, and that many times sends a random
// part of what it has to a random neighbour, 1 to 4 time units apart. No money is made or destroyed.
func Bank(balance, transfers int) sim.Protocol {
	if balance < 0 || transfers < 0 {
		panic(fmt.Errorf("snapshot: Bank(%d, %d): the balance and the number of transfers must not be negative",
			balance, transfers))
	}
	return func() sim.Node { return &BankNode{Balance: balance, left: transfers} }
}

// Transfer is money on its way.
type Transfer struct{ Amount int }

func (t Transfer) String() string { return fmt.Sprintf("$%d", t.Amount) }

// Pay is the timer for the next transfer.
type Pay struct{}

func (Pay) String() string { return "" }

// A BankNode is a branch of a [Bank].
type BankNode struct {
	Balance int
	left    int
}

func (n *BankNode) String() string { return fmt.Sprintf("$%d", n.Balance) }

// Start plans the first transfer. A branch that is woken by a message makes none.
func (n *BankNode) Start(c *sim.Ctx) { n.plan(c) }

// Receive books a transfer, or makes one.
func (n *BankNode) Receive(c *sim.Ctx, from int, msg any) {
	switch m := msg.(type) {
	case Transfer:
		n.Balance += m.Amount
	case Pay:
		amount := c.Rand(n.Balance/2 + 1)
		n.Balance -= amount
		n.left--
		c.Send(c.RandomNeighbor(), Transfer{amount})
		n.plan(c)
	}
}

func (n *BankNode) plan(c *sim.Ctx) {
	if n.left > 0 {
		c.After(1+c.Rand(4), Pay{})
	}
}

// Money adds up what the branches of a [Bank] have in a snapshot, and what is on its way.
func Money(s *Snapshot) (atBranches, inTransit int) {
	for _, id := range s.IDs() {
		branch, ok := s.State(id).(*BankNode)
		if !ok {
			panic(fmt.Errorf("snapshot: Money: the state of node %d is a %T, and no branch of a Bank", id, s.State(id)))
		}
		atBranches += branch.Balance
	}
	for _, m := range s.InTransit {
		if t, ok := m.Value.(Transfer); ok {
			inTransit += t.Amount
		}
	}
	return atBranches, inTransit
}
