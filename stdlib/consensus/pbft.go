package consensus

import "github.com/gophernb/gophernb/stdlib/sim"

// PBFT replicates a log among n servers, of which f = ⌊(n-1)/3⌋ may lie. The primary of the view gives each request
// a number. A server that finds a quorum to have seen the same numbering is prepared, and when a quorum is prepared
// the request is committed. The client believes f+1 equal replies. A server whose request waits too long calls for
// the next view, whose primary must propose again all that may have been committed. A quorum is 2f+1 if n = 3f+1.
//
// There are three differences from the paper. A checkpoint says only how far a server has come, and has no digest of
// the state. A server that lags copies the commands on which f+1 others agree. The time-out grows linearly with each
// view that fails.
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
	// checkpointEvery is the number of requests between two checkpoints.
	checkpointEvery = 16
	// window is the distance between the paper's water marks: how far a number may lie past the stable part of the log.
	// The primary uses only half of it, because a backup may not have heard of the latest checkpoint yet.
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
	changing  bool      // the server has called for View, which has not begun yet
	failures  int       // how many views it has called for since it last applied a request
	log       []Command // the commands that it has applied
	slots     []*slot   // by number; a slot is nil once it is both applied and stable
	spare     []*slot   // old slots, kept for reuse
	stable    int       // a quorum has applied the log up to this number
	settled   int       // the numbers up to this one were given out before the view began
	waiting   []Request // the requests that are not applied yet, oldest first; the timer runs for the first
	timer     sim.Timer
	repeated  int    // when the server last repeated its votes
	peers     []peer // by id, including this server

	// The primary keeps these.
	assigned int             // the last number that it has given out
	proposed map[int32]int32 // by client: the last request that has got a number in this view
}

// A slot is what a server knows of one number.
type slot struct {
	proposal            PrePrepare
	claim               Claim       // zero until a proposal is accepted
	votes               []votes     // by id
	prepares            []Signature // the signatures of the Prepares that match claim
	commits             int         // how many Commits match claim
	certificate         Certificate // from the last view in which it was prepared
	prepared, committed bool
}

// votes are one server's latest Prepare and Commit for a slot. They may arrive before the proposal.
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
		if n.mayAccept(from, m) {
			n.accept(c, m)
		}
	case Prepare:
		if n.mayCount(from, m) {
			n.prepare(c, from, m)
		}
	case Commit:
		n.commit(c, from, m)
	case Checkpoint:
		n.checkpoint(m)
		n.propose(c) // the window may have moved
	case viewTimeout:
		n.timeOut(c)
	case ViewChange:
		if m.Signature.Signer() == from && n.valid(m) {
			n.viewChange(c, from, m)
		}
	case NewView:
		notBegun := m.View > n.View || (m.View == n.View && n.changing)
		if from == n.primary(m.View) && notBegun && n.justified(m) {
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
	isNoOp := m == Request{}
	return isNoOp || (client > n.cluster.Servers && m.Signature.Proves(client, m.Digest()))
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
