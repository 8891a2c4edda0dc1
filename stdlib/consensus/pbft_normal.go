package consensus

import (
	"slices"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// PBFT's normal case: a request is numbered, prepared, committed and applied.

// request queues a client's request. A backup passes it on to the primary, and the primary proposes it.
func (n *PBFTNode) request(c *sim.Ctx, from int, m Request) {
	if !n.genuine(m) {
		return
	}
	fromClient := from == int(m.Client)
	// A client asks a backup, or asks the primary a second time, only after a time-out.
	if fromClient && (c.ID() != n.primary(n.View) || m.Seq <= n.proposed[m.Client]) {
		n.repeat(c)
	}
	if n.Store.Seen(m.Command) {
		n.Store.Answer(c, m.Command, n.primary(n.View))
		return
	}
	same := func(r Request) bool { return r.Client == m.Client && r.Seq == m.Seq }
	if !slices.ContainsFunc(n.waiting, same) {
		n.waiting = append(n.waiting, m)
		if len(n.waiting) == 1 && !n.changing {
			n.restartTimer(c)
		}
	}
	if fromClient && c.ID() != n.primary(n.View) {
		c.Send(n.primary(n.View), m)
	}
	n.propose(c)
}

// repeat sends the server's proposals and votes again, in case they were lost, for all numbers that are not stable.
// It does that at most twice in a Timeout.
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

// restartTimer starts the view's timer afresh, if the server is waiting for a request or for a new view.
func (n *PBFTNode) restartTimer(c *sim.Ctx) {
	c.Cancel(n.timer)
	if n.changing || len(n.waiting) > 0 {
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

// slot returns the slot of a number. It returns nil if the number is applied and stable, or lies past the window.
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

// mayAccept tells whether a proposal comes from the primary of the current view, with a new number and a real request.
func (n *PBFTNode) mayAccept(from int, m PrePrepare) bool {
	current := m.View == n.View && !n.changing
	return current && from == n.primary(m.View) && m.Seq > n.settled && n.genuine(m.Request)
}

// accept takes the first proposal for a number in this view, and counts the votes that came before it.
func (n *PBFTNode) accept(c *sim.Ctx, m PrePrepare) {
	s := n.slot(m.Seq)
	if s == nil {
		return
	}
	alreadyAccepted := s.claim.Seq != 0 && s.claim.View == m.View
	if alreadyAccepted {
		return
	}
	s.proposal = m
	s.claim = m.Claim()
	s.prepared = false
	s.commits = 0
	// The certificate of an earlier view shares its memory with s.prepares, which is about to be overwritten.
	s.certificate.Prepares = slices.Clone(s.certificate.Prepares)
	s.prepares = s.prepares[:0]

	if c.ID() == n.primary(m.View) {
		n.proposed[m.Request.Client] = max(n.proposed[m.Request.Client], m.Request.Seq)
	} else {
		s.votes[c.ID()].prepare = Prepare{s.claim, Sign(c, s.claim.Digest())}
		n.cluster.Tell(c, s.votes[c.ID()].prepare)
	}
	for i := range s.votes {
		v := &s.votes[i]
		if v.prepare.Claim == s.claim {
			s.prepares = append(s.prepares, v.prepare.Signature)
		}
		if v.commit.Claim == s.claim {
			s.commits++
		}
	}
	n.advance(c, s)
}

// follows tells whether a vote is its sender's first, or is for a later view than its last.
func follows(vote, last Claim) bool { return last.Seq == 0 || vote.View > last.View }

// mayCount tells whether a Prepare is signed by a backup, and is not for a view that this server has left.
// The server's ViewChange has said what it prepared in that view, so it may prepare nothing more there.
func (n *PBFTNode) mayCount(from int, m Prepare) bool {
	return m.View >= n.View && from != n.primary(m.View) && m.Signature.Proves(from, m.Digest())
}

// prepare notes a backup's Prepare, and counts it if it matches the accepted proposal.
func (n *PBFTNode) prepare(c *sim.Ctx, from int, m Prepare) {
	s := n.slot(m.Seq)
	if s == nil || !follows(m.Claim, s.votes[from].prepare.Claim) {
		return
	}
	s.votes[from].prepare = m
	if m.Claim == s.claim {
		s.prepares = append(s.prepares, m.Signature)
		n.advance(c, s)
	}
}

// commit notes a server's Commit, and counts it if it matches the accepted proposal.
func (n *PBFTNode) commit(c *sim.Ctx, from int, m Commit) {
	s := n.slot(m.Seq)
	if s == nil || !follows(m.Claim, s.votes[from].commit.Claim) {
		return
	}
	s.votes[from].commit = m
	if m.Claim == s.claim {
		s.commits++
		n.advance(c, s)
	}
}

// advance takes a slot from accepted to prepared, and from prepared to committed.
func (n *PBFTNode) advance(c *sim.Ctx, s *slot) {
	if !s.prepared && len(s.prepares) >= n.quorum-1 {
		s.prepared = true
		s.certificate = Certificate{s.proposal, s.prepares}
		s.commits++ // the server's own
		n.cluster.Tell(c, Commit{s.claim})
	}
	if s.prepared && !s.committed && s.commits >= n.quorum {
		s.committed = true
		n.applyCommitted(c)
	}
}

// applyCommitted applies committed requests in order, up to the first number that is not committed.
func (n *PBFTNode) applyCommitted(c *sim.Ctx) {
	for {
		s := n.slot(len(n.log) + 1)
		if s == nil || !s.committed {
			return
		}
		n.apply(c, s.proposal.Request.Command)
	}
}

// apply executes the next command of the log, answers its client, and announces a checkpoint when one is due.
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
