package consensus

import "github.com/gophernb/gophernb/stdlib/sim"

// A Digest stands for a list of numbers. It models a cryptographic hash, but is not a secure one.
type Digest uint64

// With returns the digest of the list followed by more numbers.
func (d Digest) With(numbers ...int) Digest {
	for _, x := range numbers {
		d = (d + 0x9e3779b97f4a7c15 ^ Digest(x)) * 0xbf58476d1ce4e5b9
		d ^= d >> 29
	}
	return d
}

// Digest returns the digest of all the command's fields.
func (m Command) Digest() Digest {
	return Digest(0).With(int(m.Client), int(m.Seq), int(m.Op), int(m.Key), m.Value)
}

// A Signature shows anyone that a node has vouched for a digest. It can be passed on, but not forged:
// its fields are private, and only a node's own handlers have the Ctx that [Sign] takes.
type Signature struct {
	signer int
	digest Digest
}

// Sign returns the running node's signature of a digest.
func Sign(c *sim.Ctx, d Digest) Signature { return Signature{c.ID(), d} }

// Signer returns the id of the node that signed.
func (s Signature) Signer() int { return s.signer }

// Proves tells whether this is node id's signature of d.
func (s Signature) Proves(id int, d Digest) bool { return s == Signature{id, d} }
