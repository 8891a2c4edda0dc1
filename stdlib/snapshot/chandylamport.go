package snapshot

import (
	"fmt"
	"slices"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// ChandyLamport runs a protocol, unchanged, and takes the planned snapshots of it while it runs.
//
// An initiator, or a node at its first marker, saves its state and sends a marker on each link. The state of a link is
// what arrives on it between that moment and the link's own marker. So the link that brought the first marker is empty.
// Snapshots may overlap, and several nodes may begin the same one.
//
// Model: a connected graph of FIFO links; any delays; no loss, duplicate or crash.
//
// Cost: one marker for each direction of each link.
//
// Source: Chandy and Lamport, 1985.
func ChandyLamport(protocol sim.Protocol, plan Plan) sim.Protocol {
	if protocol == nil || plan.Len() == 0 {
		panic(fmt.Errorf("snapshot: ChandyLamport needs a protocol, and a plan from At or Every"))
	}
	return func() sim.Node { return &ChandyLamportNode{Inner: protocol(), plan: plan} }
}

// A ChandyLamportNode runs [ChandyLamport] around the node Inner.
type ChandyLamportNode struct {
	Inner sim.Node

	plan       Plan         // dropped once the node has set its timers
	awake      bool         // Inner has handled an event
	links      []int        // the ids of the neighbours, sorted
	saved      []bool       // by snapshot number: the node has saved its state
	recordings []*Recording // the snapshots for which it still waits for markers
}

// A Recording is a node's part of a snapshot that is under way.
type Recording struct {
	number    int
	closed    []bool // for each link: its marker has come
	open      int    // how many markers are still to come
	inTransit []Message
}

// Name is that of the inner protocol, marked as wrapped.
func (n *ChandyLamportNode) Name() string {
	return sim.Protocol(func() sim.Node { return n.Inner }).Name() + " with snapshots"
}

// Start starts the inner node.
func (n *ChandyLamportNode) Start(c *sim.Ctx) {
	n.prepare(c)
	n.awake = true
	n.Inner.Start(c)
}

// prepare sets the node up at its first event, whether that is a wake-up or a message.
func (n *ChandyLamportNode) prepare(c *sim.Ctx) {
	if n.saved != nil {
		return
	}
	n.links, n.saved = c.Neighbors(), make([]bool, n.plan.Len()+1)
	slices.Sort(n.links)
	n.plan.SetTimers(c)
	n.plan = Plan{}
}

// Receive handles markers, and passes all else to the inner node.
func (n *ChandyLamportNode) Receive(c *sim.Ctx, from int, msg any) {
	n.prepare(c)
	switch m := msg.(type) {
	case Begin:
		n.save(c, m.Number)
	case Marker:
		n.save(c, m.Number)
		n.close(c, m.Number, from)
	default:
		n.record(c, from, msg)
		n.awake = true
		n.Inner.Receive(c, from, msg)
	}
	if !n.awake {
		c.StayAsleep()
	}
}

// save records the node's state, sends the markers, and begins to record all links.
// It does nothing if the node has saved its state for this snapshot already.
func (n *ChandyLamportNode) save(c *sim.Ctx, number int) {
	if n.saved[number] {
		return
	}
	n.saved[number] = true
	Save(c, number, n.Inner)
	c.Broadcast(Marker{number})
	if len(n.links) == 0 {
		Finish(c, number, nil)
		return
	}
	recording := &Recording{number: number, closed: make([]bool, len(n.links)), open: len(n.links)}
	n.recordings = append(n.recordings, recording)
}

// record adds a message to each snapshot for which its link is still open. A timer comes by no link.
func (n *ChandyLamportNode) record(c *sim.Ctx, from int, msg any) {
	for _, r := range n.recordings {
		if link, ok := slices.BinarySearch(n.links, from); ok && !r.closed[link] {
			r.inTransit = append(r.inTransit, Message{From: from, To: c.ID(), Value: sim.Copy(msg)})
		}
	}
}

// close ends the recording of one link, and with the last link the node's part.
func (n *ChandyLamportNode) close(c *sim.Ctx, number, from int) {
	link, _ := slices.BinarySearch(n.links, from)
	for i, r := range n.recordings {
		if r.number == number && !r.closed[link] {
			r.closed[link] = true
			r.open--
			if r.open == 0 {
				Finish(c, number, r.inTransit)
				n.recordings = slices.Delete(n.recordings, i, i+1)
			}
			return
		}
	}
}
