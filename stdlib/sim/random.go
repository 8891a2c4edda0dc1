package sim

import "math/bits"

// A stream is a SplitMix64 generator. It is small enough to be inlined in a send,
// and its numbers never change with the version of Go.
type stream uint64

// Each use of randomness has a stream of its own, so that changing the delays leaves a random ring as it was.
const (
	forTopology = iota + 1
	forDelays
	forNodes
	forFaults
	forClocks
	forHazards // and all later numbers
)

const golden = 0x9e3779b97f4a7c15

func newStream(seed int, use uint64) stream {
	return stream(scramble(scramble(uint64(seed)) + use*golden))
}

// below returns a number from 0 to n-1, with a bias of at most n/2^64.
func (s *stream) below(n int) int {
	*s += golden
	high, _ := bits.Mul64(scramble(uint64(*s)), uint64(n))
	return int(high)
}

// fraction returns a number above 0 and at most 1.
func (s *stream) fraction() float64 { return float64(s.below(1<<53)+1) / (1 << 53) }

func scramble(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

func (s *stream) shuffle(ids []int) []int {
	for i := len(ids) - 1; i > 0; i-- {
		j := s.below(i + 1)
		ids[i], ids[j] = ids[j], ids[i]
	}
	return ids
}

// A fingerprint sums up a sequence of numbers, to tell whether a replay repeats its run.
type fingerprint uint64

func (f fingerprint) with(x uint64) fingerprint {
	return fingerprint((bits.RotateLeft64(uint64(f), 29) ^ x) * golden)
}
