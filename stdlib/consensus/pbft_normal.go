package consensus

import (
	"slices"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// PBFT's normal case: a request is numbered, prepared, committed and applied.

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
