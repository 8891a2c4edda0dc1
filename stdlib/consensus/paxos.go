package consensus

import (
	"fmt"
	"slices"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// Paxos agrees on one value; node i proposes inputs[i-1]. The nodes take turns to lead ballots. In phase 1, the leader
// gathers promises from a majority, and adopts the latest value that any of them has accepted, or else its own.
// In phase 2, it asks all nodes to accept that value. When a majority has accepted it, the value is chosen.
// Ballot b times out after b·timeout. Nothing is random.
//
// Model: a complete graph. Nodes crash, restart and pause; links lose, duplicate, reorder and partition.
//
// Guarantee: all decisions are alike, and are one of the inputs. If a majority is up and delays have some bound,
// known or not, every live node decides. Without a bound, [Stall] keeps it from ever deciding.
//
// Cost: 5(n-1) messages if the first ballot succeeds.
//
// Source: Lamport, 1998.
func Paxos(timeout int, inputs ...int) sim.Protocol {
	InRange("the time-out", timeout, 1)
	InRange("the number of inputs", len(inputs), 1)
	inputs = slices.Clone(inputs)
	return func() sim.Node { return &PaxosNode{timeout: timeout, inputs: inputs} }
}

// Ballot is the paper's prepare request. It asks for a promise to take part in no earlier ballot.
type Ballot struct{ Number int }

// Promise answers [Ballot] with the last proposal that its sender has accepted, whose Ballot is 0 if there is none.
type Promise struct {
	Ballot int
	Last   Accept
}

// Accept proposes a value.
type Accept struct{ Ballot, Value int }

// Accepted answers [Accept].
type Accepted struct{ Ballot int }

// Chosen announces the decision.
type Chosen struct{ Value int }

func (m Promise) String() string { return fmt.Sprintf("Promise(%d)", m.Ballot) }

// ballotOver is the timer of a PaxosNode.
type ballotOver struct{}

// paxosDisk is what a node keeps through a crash.
type paxosDisk struct {
	promised int    // the highest ballot in which the node has taken part
	accepted Accept // the last proposal that it has accepted
}

// A PaxosNode runs [Paxos].
type PaxosNode struct {
	paxosDisk
	timeout int
	inputs  []int
	ballot  int // the current one
	timer   sim.Timer
	chosen  *Chosen // nil until the node has decided

	// The leader of the current ballot keeps these.
	latest               Accept // of the proposals in the promises so far, the one with the highest ballot
	promisers, acceptors []int
}

// Start joins the first ballot in which the node has not taken part.
func (n *PaxosNode) Start(c *sim.Ctx) {
	if len(n.inputs) != c.N() {
		panic(fmt.Errorf("consensus: Paxos has %d inputs for %d nodes", len(n.inputs), c.N()))
	}
	n.paxosDisk, _ = c.Load("paxos").(paxosDisk)
	n.enter(c, n.promised+1)
}

// Receive plays both parts, acceptor and leader.
func (n *PaxosNode) Receive(c *sim.Ctx, from int, msg any) {
	if n.ballot == 0 { // woken by this message
		n.Start(c)
	}
	if n.chosen != nil {
		if _, asks := msg.(Ballot); asks {
			c.Send(from, *n.chosen)
		}
		return
	}
	switch m := msg.(type) {
	case ballotOver:
		n.enter(c, n.ballot+1)
	case Ballot:
		if n.promise(c, m.Number, n.accepted) {
			n.send(c, from, Promise{m.Number, n.accepted})
		}
	case Promise:
		if m.Ballot != n.ballot {
			return
		}
		if m.Last.Ballot > n.latest.Ballot {
			n.latest = m.Last
		}
		if completesMajority(c, &n.promisers, from) {
			n.sendAll(c, Accept{n.ballot, n.latest.Value})
		}
	case Accept:
		if n.promise(c, m.Ballot, m) {
			c.SetState(fmt.Sprint("accepted ", m.Value))
			n.send(c, from, Accepted{m.Ballot})
		}
	case Accepted:
		if m.Ballot == n.ballot && completesMajority(c, &n.acceptors, from) {
			n.sendAll(c, Chosen{n.accepted.Value})
		}
	case Chosen:
		n.chosen = &m
		c.Cancel(n.timer)
		c.Decide(m.Value)
	}
}

// enter moves the node to a ballot, and begins phase 1 if the node leads it.
func (n *PaxosNode) enter(c *sim.Ctx, ballot int) {
	n.ballot = ballot
	n.promisers, n.acceptors = nil, nil
	c.Cancel(n.timer)
	n.timer = c.After(ballot*n.timeout, ballotOver{})
	leader := (ballot-1)%c.N() + 1
	if leader == c.ID() {
		n.latest = Accept{Ballot: 0, Value: n.inputs[c.ID()-1]}
		n.sendAll(c, Ballot{ballot})
	}
}

// promise takes part in a ballot, and saves the ballot and the accepted proposal in stable storage.
// It returns false, and does nothing, if the node has made a promise for a later ballot.
func (n *PaxosNode) promise(c *sim.Ctx, ballot int, accepted Accept) bool {
	if ballot < n.promised {
		c.Discard()
		return false
	}
	n.paxosDisk = paxosDisk{ballot, accepted}
	c.Save("paxos", n.paxosDisk)
	if ballot > n.ballot {
		n.enter(c, ballot)
	}
	return true
}

// completesMajority adds a node to a set, and tells whether the set has just become a majority.
func completesMajority(c *sim.Ctx, set *[]int, id int) bool {
	if slices.Contains(*set, id) {
		return false
	}
	*set = append(*set, id)
	return len(*set) == c.N()/2+1
}

// send sends a message, or handles it at once if it is for this node itself.
func (n *PaxosNode) send(c *sim.Ctx, to int, msg any) {
	if to == c.ID() {
		n.Receive(c, to, msg)
	} else {
		c.Send(to, msg)
	}
}

func (n *PaxosNode) sendAll(c *sim.Ctx, msg any) {
	c.Broadcast(msg)
	n.Receive(c, c.ID(), msg)
}
