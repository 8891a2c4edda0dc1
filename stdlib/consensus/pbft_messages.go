package consensus

import (
	"cmp"
	"fmt"
	"slices"
)

// The messages of PBFT, which its servers share with the lies that tamper with them.

// PrePrepare is the primary's proposal of a request as number Seq.
type PrePrepare struct {
	View, Seq int
	Request   Request
}

// A Claim is that, in a view, the request with this digest is number Seq.
type Claim struct {
	View, Seq int
	Request   Digest
}

// Prepare says that a backup has accepted a proposal. It is signed, so that it can go into a [Certificate].
type Prepare struct {
	Claim
	Signature Signature
}

// Commit says that its sender is prepared.
type Commit struct{ Claim }

// A Certificate proves that a proposal was prepared: it has the signatures of a quorum, less the primary.
type Certificate struct {
	PrePrepare
	Prepares []Signature
}

// Checkpoint says that its signer has applied the log up to Seq.
type Checkpoint struct {
	Seq       int
	Signature Signature
}

// ViewChange calls for a view. Its checkpoints prove how much of the log is stable, and it has a certificate
// for each later number that its signer has prepared.
type ViewChange struct {
	View, Applied int
	Checkpoints   []Checkpoint
	Prepared      []Certificate
	Signature     Signature
}

// NewView starts a view. From a quorum's calls, each server works out what the primary has to propose again.
type NewView struct {
	View  int
	Calls []ViewChange
}

// Progress answers a [ViewChange] that lags, with the sender's view and the commands that follow number After.
type Progress struct {
	View, After int
	Commands    []Command
}

func (m PrePrepare) String() string {
	return fmt.Sprintf("PrePrepare(#%d %v)", m.Seq, m.Request.Command)
}
func (m Prepare) String() string    { return fmt.Sprintf("Prepare(#%d)", m.Seq) }
func (m Commit) String() string     { return fmt.Sprintf("Commit(#%d)", m.Seq) }
func (m Checkpoint) String() string { return fmt.Sprintf("Checkpoint(#%d)", m.Seq) }
func (m ViewChange) String() string { return fmt.Sprintf("ViewChange(%d)", m.View) }
func (m NewView) String() string    { return fmt.Sprintf("NewView(%d)", m.View) }

// Claim returns what a backup says in accepting the proposal.
func (m PrePrepare) Claim() Claim { return Claim{m.View, m.Seq, m.Request.Digest()} }

// Digest returns what is signed in a [Prepare].
func (m Claim) Digest() Digest { return m.Request.With('P', m.View, m.Seq) }

// Digest returns what is signed.
func (m Checkpoint) Digest() Digest { return Digest(0).With('C', m.Seq) }

// Digest returns what is signed.
func (m ViewChange) Digest() Digest {
	d := Digest(0).With('V', m.View, m.Applied, len(m.Checkpoints))
	for _, checkpoint := range m.Checkpoints {
		d = d.With(checkpoint.Seq)
	}
	for _, certificate := range m.Prepared {
		d = d.With(int(certificate.Claim().Digest()))
	}
	return d
}

// Stable returns how much of the log the call proves a quorum to have applied.
func (m ViewChange) Stable(quorum int) int {
	if len(m.Checkpoints) < quorum {
		return 0
	}
	highestFirst := func(a, b Checkpoint) int { return cmp.Compare(b.Seq, a.Seq) }
	sorted := slices.SortedFunc(slices.Values(m.Checkpoints), highestFirst)
	return sorted[quorum-1].Seq
}
