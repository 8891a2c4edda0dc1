package consensus

import "github.com/gophernb/gophernb/stdlib/sim"

// PBFT's view change, and how a server that lags catches up.

// reachedBy returns the highest view that k servers are known to have reached.
func (n *PBFTNode) reachedBy(k int) int { return n.ranked(k, func(p *peer) int { return p.view }) }

// timeOut calls for the next view. If too few servers have joined the view that this one has called for,
// it repeats that call instead.
func (n *PBFTNode) timeOut(c *sim.Ctx) {
	if n.changing && n.reachedBy(n.quorum) < n.View {
		n.call(c, n.View)
	} else {
		n.call(c, n.View+1)
	}
}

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

// viewChange notes a call for a view, and helps a caller that lags. With a quorum of calls, the new primary begins.
func (n *PBFTNode) viewChange(c *sim.Ctx, from int, m ViewChange) {
	for _, checkpoint := range m.Checkpoints {
		n.checkpoint(checkpoint)
	}
	lacksCommands := m.Applied < len(n.log)
	viewHasBegun := m.View <= n.View && !n.changing
	if lacksCommands || viewHasBegun {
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
	for {
		seq := len(n.log) + 1
		command, ok := commandAt(m, seq)
		if !ok || n.witnesses(seq, command) <= n.f {
			break
		}
		n.apply(c, command)
		n.applyCommitted(c)
	}
	n.heardOfView(c, from, m.View)
}

// witnesses counts the servers whose latest Progress has a command as number seq.
func (n *PBFTNode) witnesses(seq int, command Command) int {
	count := 0
	for _, p := range n.peers {
		if reported, ok := commandAt(p.progress, seq); ok && reported == command {
			count++
		}
	}
	return count
}

// commandAt returns the command that a Progress has as number seq, if it has one.
func commandAt(m Progress, seq int) (Command, bool) {
	i := seq - m.After - 1
	if i < 0 || i >= len(m.Commands) {
		return Command{}, false
	}
	return m.Commands[i], true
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
		signers[n.primary(p.View)] = true // the primary sends no Prepare, so its signature must not count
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
	stable, last := 0, 0
	latest := map[int]PrePrepare{} // by number
	for _, call := range m.Calls {
		stable = max(stable, call.Stable(n.quorum))
		for _, checkpoint := range call.Checkpoints {
			n.checkpoint(checkpoint)
		}
		for _, p := range call.Prepared {
			if old, found := latest[p.Seq]; !found || p.View > old.View {
				latest[p.Seq] = p.PrePrepare
				last = max(last, p.Seq)
			}
		}
	}
	n.View = m.View
	n.changing = false
	n.peers[c.ID()].view = m.View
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
