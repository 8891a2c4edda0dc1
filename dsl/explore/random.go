package explore

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/gophernb/gophernb/dsl/control"
)

// random is a chooser with three styles, which take turns from run to run.
type random struct {
	source rand.PCG
	style  int
	last   control.ID
	// For the prioritised style:
	priorities []uint64 // by goroutine
	steps      int
	demotions  []int // the steps at which the goroutine that runs gets the lowest priority
}

const (
	// The prioritised style always runs the candidate of the highest priority, and lowers a few at random steps.
	// This is PCT, from Burckhardt, Kothari, Musuvathi and Nagarakatte, ASPLOS 2010.
	prioritised = iota
	fewSwitches
	uniform
	styles
)

// begin prepares the run with the given number. Depth is the length of the longest run so far.
func (r *random) begin(seed, number, depth int) {
	r.source.Seed(uint64(seed), uint64(number))
	r.style, r.steps = number%styles, 0
	r.priorities, r.demotions = r.priorities[:0], r.demotions[:0]
	for range 1 + number/styles%3 {
		// Many programs show their bugs early in a long run, so a demotion is as likely in each order of magnitude.
		r.demotions = append(r.demotions, r.Choose(max(depth>>r.Choose(6), 8)))
	}
}

func (r *random) Choose(n int) int { return int(r.source.Uint64() >> 32 * uint64(n) >> 32) }

func (r *random) Quiet(bool) {}

func (r *random) Pick(candidates []control.ID) control.ID {
	switch {
	case r.style == prioritised:
		r.last = r.highest(candidates)
	case r.style == fewSwitches && r.Choose(5) > 0 && slices.Contains(candidates, r.last):
	default:
		r.last = candidates[r.Choose(len(candidates))]
	}
	return r.last
}

func (r *random) highest(candidates []control.ID) control.ID {
	for len(r.priorities) <= int(candidates[len(candidates)-1]) {
		r.priorities = append(r.priorities, r.source.Uint64()|1<<63)
	}
	best := candidates[0]
	for _, id := range candidates {
		if r.priorities[id] > r.priorities[best] {
			best = id
		}
	}
	// A goroutine that never waits must not keep the others from ever running.
	if slices.Contains(r.demotions, r.steps) || r.steps%(4*longestTurn) == 4*longestTurn-1 {
		r.priorities[best] = 1<<62 - uint64(r.steps)
	}
	r.steps++
	return best
}

// ranked is the chooser for very long runs. It always picks the candidate of the highest rank, and ranks never change.
// Stored schedules name such runs by their seeds, so a seed must keep its meaning.
type ranked struct {
	seed   int
	source *rand.PCG
	ranks  []uint64 // by goroutine
}

func newRanked(seed int) *ranked { return &ranked{seed: seed, source: rand.NewPCG(uint64(seed), 0)} }

func (r *ranked) Choose(n int) int { return int(r.source.Uint64() % uint64(n)) }

func (r *ranked) Quiet(bool) {}

func (r *ranked) Pick(candidates []control.ID) control.ID {
	for len(r.ranks) <= int(candidates[len(candidates)-1]) {
		r.ranks = append(r.ranks, r.source.Uint64())
	}
	return slices.MaxFunc(candidates, func(a, b control.ID) int { return cmp.Compare(r.ranks[a], r.ranks[b]) })
}
