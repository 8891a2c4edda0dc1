package consensus

import (
	"slices"

	"github.com/gophernb/gophernb/stdlib/sim"
)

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

// The normal case.

func (n *PBFTNode) request(c *sim.Ctx, from int, m Request) {
	if !n.genuine(m) {
		return
	}
	if from == int(m.Client) && (c.ID() != n.primary(n.View) || m.Seq <= n.proposed[m.Client]) {
		n.repeat(c) // the client has timed out
	}
	if n.Store.Seen(m.Command) {
		n.Store.Answer(c, m.Command, n.primary(n.View))
		return
	}
	if !slices.ContainsFunc(n.waiting, func(r Request) bool { return r.Client == m.Client && r.Seq == m.Seq }) {
		if n.waiting = append(n.waiting, m); len(n.waiting) == 1 && !n.changing {
			n.restartTimer(c)
		}
	}
	if primary := n.primary(n.View); primary != c.ID() && from == int(m.Client) {
		c.Send(primary, m)
	}
	n.propose(c)
}

// repeat says again what the server has said of the numbers that are not stable, in case it was lost.
func (n *PBFTNode) repeat(c *sim.Ctx) {
	if n.repeated != 0 && c.Clock()-n.repeated < n.cluster.Timeout/2 {
		return
	}
	n.repeated = c.Clock()
	for _, s := range n.unstable() {
		if s.claim.Seq == 0 || s.claim.View != n.View {
			continue
		}
		if c.ID() == n.primary(n.View) {
			n.cluster.Tell(c, s.proposal)
		} else {
			n.cluster.Tell(c, s.votes[c.ID()].prepare)
		}
		if s.prepared {
			n.cluster.Tell(c, Commit{s.claim})
		}
	}
}

func (n *PBFTNode) unstable() []*slot { return n.slots[min(n.stable+1, len(n.slots)):] }

func (n *PBFTNode) restartTimer(c *sim.Ctx) {
	if c.Cancel(n.timer); n.changing || len(n.waiting) > 0 {
		n.timer = c.After(n.cluster.Timeout*(2+n.failures), viewTimeout{})
	}
}

// propose has a primary number the waiting requests.
func (n *PBFTNode) propose(c *sim.Ctx) {
	if c.ID() != n.primary(n.View) || n.changing {
		return
	}
	for _, m := range n.waiting {
		if n.assigned >= n.stable+window/2 {
			return
		}
		if m.Seq > n.proposed[m.Client] {
			n.assigned++
			proposal := PrePrepare{n.View, n.assigned, m}
			n.cluster.Tell(c, proposal)
			n.accept(c, proposal)
		}
	}
}

// slot returns nil for a number that is finished with, or too far ahead.
func (n *PBFTNode) slot(seq int) *slot {
	if seq <= min(n.stable, len(n.log)) || seq > n.stable+window {
		return nil
	}
	for len(n.slots) <= seq {
		n.slots = append(n.slots, n.newSlot())
	}
	return n.slots[seq]
}

func (n *PBFTNode) newSlot() *slot {
	if len(n.spare) == 0 {
		return &slot{votes: make([]votes, len(n.peers))}
	}
	s := n.spare[len(n.spare)-1]
	n.spare = n.spare[:len(n.spare)-1]
	clear(s.votes)
	*s = slot{votes: s.votes, prepares: s.prepares}
	return s
}

// accept takes the first proposal for a number in this view, and counts the votes that came before it.
func (n *PBFTNode) accept(c *sim.Ctx, m PrePrepare) {
	s := n.slot(m.Seq)
	if s == nil || s.claim.Seq != 0 && s.claim.View == m.View {
		return
	}
	s.proposal, s.claim, s.prepared = m, m.Claim(), false
	s.prepares, s.commits = s.prepares[:0], 0
	s.certificate.Prepares = slices.Clone(s.certificate.Prepares) // of an earlier view, in the same memory
	if c.ID() == n.primary(m.View) {
		n.proposed[m.Request.Client] = max(n.proposed[m.Request.Client], m.Request.Seq)
	} else {
		s.votes[c.ID()].prepare = Prepare{s.claim, Sign(c, s.claim.Digest())}
		n.cluster.Tell(c, s.votes[c.ID()].prepare)
	}
	for i := range s.votes {
		if v := &s.votes[i]; v.prepare.Claim == s.claim {
			s.prepares = append(s.prepares, v.prepare.Signature)
		}
		if s.votes[i].commit.Claim == s.claim {
			s.commits++
		}
	}
	n.advance(c, s)
}

// follows tells whether a vote is its sender's first, or is for a later view than its last.
func follows(vote, last Claim) bool { return last.Seq == 0 || vote.View > last.View }

func (n *PBFTNode) prepare(c *sim.Ctx, from int, m Prepare) {
	if s := n.slot(m.Seq); s != nil && follows(m.Claim, s.votes[from].prepare.Claim) {
		if s.votes[from].prepare = m; m.Claim == s.claim {
			s.prepares = append(s.prepares, m.Signature)
			n.advance(c, s)
		}
	}
}

func (n *PBFTNode) commit(c *sim.Ctx, from int, m Commit) {
	if s := n.slot(m.Seq); s != nil && follows(m.Claim, s.votes[from].commit.Claim) {
		if s.votes[from].commit = m; m.Claim == s.claim {
			s.commits++
			n.advance(c, s)
		}
	}
}

// advance takes a slot from accepted to prepared, and from prepared to committed.
func (n *PBFTNode) advance(c *sim.Ctx, s *slot) {
	if !s.prepared && len(s.prepares) >= n.quorum-1 {
		s.prepared, s.certificate = true, Certificate{s.proposal, s.prepares}
		s.commits++
		n.cluster.Tell(c, Commit{s.claim})
	}
	if s.prepared && !s.committed && s.commits >= n.quorum {
		s.committed = true
		n.applyCommitted(c)
	}
}

func (n *PBFTNode) applyCommitted(c *sim.Ctx) {
	for s := n.slot(len(n.log) + 1); s != nil && s.committed; s = n.slot(len(n.log) + 1) {
		n.apply(c, s.proposal.Request.Command)
	}
}

func (n *PBFTNode) apply(c *sim.Ctx, m Command) {
	n.log = append(n.log, m)
	n.Store.Apply(c, m)
	n.Store.Answer(c, m, n.primary(n.View))
	if len(n.waiting) > 0 {
		oldest := n.waiting[0]
		n.waiting = slices.DeleteFunc(n.waiting, func(r Request) bool { return r.Client == m.Client && r.Seq <= m.Seq })
		if !n.changing && n.Store.Seen(oldest.Command) {
			n.failures = 0
			n.restartTimer(c)
		}
	}
	if len(n.log)%checkpointEvery == 0 {
		n.cluster.Tell(c, n.ownCheckpoint(c))
	}
}

// Checkpoints.

func (n *PBFTNode) ownCheckpoint(c *sim.Ctx) Checkpoint {
	m := Checkpoint{Seq: len(n.log)}
	m.Signature = Sign(c, m.Digest())
	n.checkpoint(m)
	return m
}

func (n *PBFTNode) checkpoint(m Checkpoint) {
	id := m.Signature.Signer()
	if !n.signedByServer(m.Signature, m.Digest()) || m.Seq <= n.peers[id].checkpoint.Seq {
		return
	}
	n.peers[id].checkpoint = m
	n.stable = n.ranked(n.quorum, func(p *peer) int { return p.checkpoint.Seq })
	for seq := min(n.stable, len(n.log), len(n.slots)-1); seq > 0 && n.slots[seq] != nil; seq-- {
		n.spare, n.slots[seq] = append(n.spare, n.slots[seq]), nil
	}
}

func (n *PBFTNode) signedByServer(s Signature, d Digest) bool {
	return n.cluster.IsServer(s.Signer()) && s.Proves(s.Signer(), d)
}

// ranked returns the highest value that k servers have reached.
func (n *PBFTNode) ranked(k int, value func(*peer) int) int {
	values := make([]int, n.cluster.Servers)
	for i := range values {
		values[i] = value(&n.peers[i+1])
	}
	slices.Sort(values)
	return values[len(values)-k]
}

// The view change.

func (n *PBFTNode) reachedBy(k int) int { return n.ranked(k, func(p *peer) int { return p.view }) }

// call leaves the current view for a later one, or repeats the call for it.
func (n *PBFTNode) call(c *sim.Ctx, view int) {
	if view > n.View {
		n.View, n.changing = view, true
		n.failures++
		n.showRole(c)
	}
	m := ViewChange{View: view, Applied: n.ownCheckpoint(c).Seq}
	for _, p := range n.peers {
		if p.checkpoint.Seq > 0 {
			m.Checkpoints = append(m.Checkpoints, p.checkpoint)
		}
	}
	for _, s := range n.unstable() {
		if s.certificate.Seq != 0 {
			m.Prepared = append(m.Prepared, s.certificate)
		}
	}
	m.Signature = Sign(c, m.Digest())
	n.cluster.Tell(c, m)
	n.restartTimer(c)
	n.viewChange(c, c.ID(), m)
}

func (n *PBFTNode) viewChange(c *sim.Ctx, from int, m ViewChange) {
	for _, checkpoint := range m.Checkpoints {
		n.checkpoint(checkpoint)
	}
	if m.Applied < len(n.log) || m.View <= n.View && !n.changing {
		c.Send(from, Progress{n.View, m.Applied, n.log[min(m.Applied, len(n.log)):]})
	}
	if m.View >= n.peers[from].call.View {
		n.peers[from].call = m
	}
	n.heardOfView(c, from, m.View)
	if n.changing && c.ID() == n.primary(n.View) {
		start := NewView{View: n.View}
		for _, p := range n.peers {
			if p.call.View == n.View {
				start.Calls = append(start.Calls, p.call)
			}
		}
		if len(start.Calls) >= n.quorum {
			n.cluster.Tell(c, start)
			n.begin(c, start)
		}
	}
}

// heardOfView joins a view that f+1 servers have reached, since one of them is honest.
func (n *PBFTNode) heardOfView(c *sim.Ctx, from, view int) {
	n.peers[from].view = max(n.peers[from].view, view)
	if view := n.reachedBy(n.f + 1); view > n.View {
		n.call(c, view)
	}
}

// progress applies each command that f+1 servers say comes next.
func (n *PBFTNode) progress(c *sim.Ctx, from int, m Progress) {
	n.peers[from].progress = m
	for seq := len(n.log) + 1; m.After < seq && seq <= m.After+len(m.Commands); seq = len(n.log) + 1 {
		command, witnesses := m.Commands[seq-m.After-1], 0
		for _, p := range n.peers {
			if i := seq - p.progress.After - 1; i >= 0 && i < len(p.progress.Commands) && p.progress.Commands[i] == command {
				witnesses++
			}
		}
		if witnesses <= n.f {
			break
		}
		n.apply(c, command)
		n.applyCommitted(c)
	}
	n.heardOfView(c, from, m.View)
}

// valid checks every signature in a call.
func (n *PBFTNode) valid(m ViewChange) bool {
	signers := map[int]bool{}
	fresh := func(s Signature, d Digest) bool {
		repeated := signers[s.Signer()]
		signers[s.Signer()] = true
		return !repeated && n.signedByServer(s, d)
	}
	ok := m.View > 0 && m.Applied >= 0 && n.signedByServer(m.Signature, m.Digest())
	for _, checkpoint := range m.Checkpoints {
		ok = ok && fresh(checkpoint.Signature, checkpoint.Digest())
	}
	for _, p := range m.Prepared {
		clear(signers)
		signers[n.primary(p.View)] = true // it has no vote
		ok = ok && p.View < m.View && len(p.Prepares) >= n.quorum-1
		digest := p.Claim().Digest()
		for _, signature := range p.Prepares {
			ok = ok && fresh(signature, digest)
		}
	}
	return ok
}

// justified tells whether a quorum has called for the view.
func (n *PBFTNode) justified(m NewView) bool {
	callers := map[int]bool{}
	for _, call := range m.Calls {
		if call.View != m.View || !n.valid(call) {
			return false
		}
		callers[call.Signature.Signer()] = true
	}
	return len(callers) >= n.quorum
}

// begin starts a view. Each number past the stable part of the log gets the request that was prepared for it
// in the latest view, or else a no-op.
func (n *PBFTNode) begin(c *sim.Ctx, m NewView) {
	stable, last, latest := 0, 0, map[int]PrePrepare{}
	for _, call := range m.Calls {
		stable = max(stable, call.Stable(n.quorum))
		for _, checkpoint := range call.Checkpoints {
			n.checkpoint(checkpoint)
		}
		for _, p := range call.Prepared {
			if old, found := latest[p.Seq]; !found || p.View > old.View {
				latest[p.Seq], last = p.PrePrepare, max(last, p.Seq)
			}
		}
	}
	n.View, n.changing, n.peers[c.ID()].view = m.View, false, m.View
	n.settled = max(stable, last)
	n.assigned = n.settled
	clear(n.proposed)
	n.showRole(c)
	n.restartTimer(c)
	for seq := stable + 1; seq <= last; seq++ {
		n.accept(c, PrePrepare{m.View, seq, latest[seq].Request})
	}
	n.propose(c)
}
