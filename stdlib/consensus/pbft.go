package consensus

import "github.com/gophernb/gophernb/stdlib/sim"

// PBFT replicates a log among n servers, of which f = ⌊(n-1)/3⌋ may lie. The primary of the view gives each request
// a number. A server that finds a quorum to have seen the same numbering is prepared, and when a quorum is prepared
// the request is committed. The client believes f+1 equal replies. A server whose request waits too long calls for
// the next view, whose primary must propose again all that may have been committed. A quorum is 2f+1 if n = 3f+1.
//
// Unlike in the paper, a checkpoint says only how far a server has come, one that lags copies commands on which
// f+1 others agree, and the time-out grows linearly with each view that fails.
//
// Model: a complete graph with at least 4 servers. Links lose, duplicate, reorder and partition. A server keeps
// nothing through a crash, so one that restarts counts among the f. Clients are honest.
//
// Guarantee: the honest servers always have one log, and the history is linearizable. Requests are answered
// once delays are bounded.
//
// Cost: 2n²-n+1 messages a request, the client's included, and 5 message delays; n(n-1) for each checkpoint.
//
// Source: Castro and Liskov, 1999.
func PBFT(cluster Cluster) sim.Protocol {
	InRange("Servers of PBFT", cluster.Servers, 4)
	f := (cluster.Servers - 1) / 3
	return cluster.Serve(f+1, func(cluster Cluster) sim.Node {
		return &PBFTNode{
			cluster: cluster, f: f, quorum: (cluster.Servers+f)/2 + 1,
			peers: make([]peer, cluster.Servers+1), proposed: map[int32]int32{},
		}
	})
}

const (
	checkpointEvery = 16
	// window is how far past the stable part of the log a number may be. The primary uses only half,
	// since a backup may not yet know as much to be stable.
	window = 128
)

// viewTimeout is the timer of a PBFTNode.
type viewTimeout struct{}

// A PBFTNode is a server of [PBFT].
type PBFTNode struct {
	View  int
	Store Store

	cluster   Cluster
	f, quorum int
	changing  bool      // it has called for View, which has not begun
	failures  int       // views called for since a request was last applied
	log       []Command // as applied
	slots     []*slot   // by number; nil once both applied and stable
	spare     []*slot   // finished with, and to be used again
	stable    int       // a quorum has applied the log this far
	settled   int       // the numbers up to this one were given out before the view began
	waiting   []Request // oldest first; the timer runs for the first
	timer     sim.Timer
	repeated  int    // when it last repeated itself
	peers     []peer // by id, itself included

	assigned int             // of a primary: the last number given out
	proposed map[int32]int32 // and the last request of each client that has one in this view
}

// A slot is what a server knows of one number.
type slot struct {
	proposal            PrePrepare
	claim               Claim // zero until a proposal is accepted
	votes               []votes
	prepares            []Signature // of the votes that match claim
	commits             int
	certificate         Certificate // from the last view in which it was prepared
	prepared, committed bool
}

// votes are one server's latest for a slot. They may come before the proposal.
type votes struct {
	prepare Prepare
	commit  Commit
}

// A peer is the latest that a server has heard from another.
type peer struct {
	view       int
	checkpoint Checkpoint
	call       ViewChange
	progress   Progress
}

// Start begins view 0, whose primary is server 1.
func (n *PBFTNode) Start(c *sim.Ctx) { n.showRole(c) }

// Receive ignores whatever is not properly signed.
func (n *PBFTNode) Receive(c *sim.Ctx, from int, msg any) {
	switch m := msg.(type) {
	case Request:
		n.request(c, from, m)
	case PrePrepare:
		if from == n.primary(m.View) && m.View == n.View && !n.changing && m.Seq > n.settled && n.genuine(m.Request) {
			n.accept(c, m)
		}
	case Prepare:
		// A server that has left a view has said what it prepared there, and may not add to that.
		if m.View >= n.View && from != n.primary(m.View) && m.Signature.Proves(from, m.Digest()) {
			n.prepare(c, from, m)
		}
	case Commit:
		n.commit(c, from, m)
	case Checkpoint:
		n.checkpoint(m)
		n.propose(c)
	case viewTimeout:
		if n.changing && n.reachedBy(n.quorum) < n.View {
			n.call(c, n.View) // too few have heard
		} else {
			n.call(c, n.View+1)
		}
	case ViewChange:
		if m.Signature.Signer() == from && n.valid(m) {
			n.viewChange(c, from, m)
		}
	case NewView:
		if from == n.primary(m.View) && (m.View > n.View || m.View == n.View && n.changing) && n.justified(m) {
			n.begin(c, m)
		}
	case Progress:
		n.progress(c, from, m)
	}
}

func (n *PBFTNode) primary(view int) int { return view%n.cluster.Servers + 1 }

// genuine tells whether a request is a no-op or is signed by its client.
func (n *PBFTNode) genuine(m Request) bool {
	client := int(m.Client)
	return m == Request{} || client > n.cluster.Servers && m.Signature.Proves(client, m.Digest())
}

func (n *PBFTNode) showRole(c *sim.Ctx) {
	switch {
	case n.changing:
		c.SetState("changing view")
	case c.ID() == n.primary(n.View):
		c.SetState("primary")
		Lead(c, n.View)
	default:
		c.SetState("backup")
	}
}
