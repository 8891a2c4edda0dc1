package consensus

import (
	"slices"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// PBFT's checkpoints, which tell how much of the log is stable.

// ownCheckpoint signs and notes how far this server has applied the log.
func (n *PBFTNode) ownCheckpoint(c *sim.Ctx) Checkpoint {
	m := Checkpoint{Seq: len(n.log)}
	m.Signature = Sign(c, m.Digest())
	n.checkpoint(m)
	return m
}

// checkpoint notes a server's checkpoint, and frees the slots that have become both stable and applied.
func (n *PBFTNode) checkpoint(m Checkpoint) {
	id := m.Signature.Signer()
	if !n.signedByServer(m.Signature, m.Digest()) || m.Seq <= n.peers[id].checkpoint.Seq {
		return
	}
	n.peers[id].checkpoint = m
	n.stable = n.ranked(n.quorum, func(p *peer) int { return p.checkpoint.Seq })
	for seq := min(n.stable, len(n.log), len(n.slots)-1); seq > 0 && n.slots[seq] != nil; seq-- {
		n.spare = append(n.spare, n.slots[seq])
		n.slots[seq] = nil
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
