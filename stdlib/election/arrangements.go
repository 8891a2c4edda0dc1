package election

import (
	"fmt"
	"math/bits"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// An Arrangement makes a ring of any size, with its wake-ups. A sweep takes one in On.
type Arrangement = func(n int) sim.Scenario

// Best returns the rings on which one of this package's ring algorithms sends the fewest messages.
// All nodes start, except that [RingElection] has one initiator, and so have [ItaiRodeh] and the variable speeds,
// which gain most by that. It panics if p is another protocol.
func Best(p sim.Protocol) Arrangement {
	best, _ := extremes("Best", p)
	return best
}

// Worst returns the rings on which one of this package's ring algorithms sends the most messages. For the variable
// speeds they are the worst that we know; for [ItaiRodeh], which sees no ids, all nodes start and the rest is chance.
// Those for [HS] have at most [MaxWorstHS] nodes. It panics if p is another protocol.
func Worst(p sim.Protocol) Arrangement {
	_, worst := extremes("Worst", p)
	return worst
}

// Random returns random rings for any protocol. All nodes start, except that [RingElection] has one initiator.
func Random(p sim.Protocol) Arrangement {
	if _, one := p().(*RingElectionNode); one {
		return func(n int) sim.Scenario { return sim.RandomRing(n).Wake(1) }
	}
	return sim.RandomRing
}

func extremes(function string, p sim.Protocol) (best, worst Arrangement) {
	largestStarts := func(n int) sim.Scenario { return sim.AscendingRing(n).Wake(n) }
	smallestStarts := func(n int) sim.Scenario { return sim.AscendingRing(n).Wake(1) }
	switch node := p().(type) {
	case *LCRNode:
		return sim.AscendingRing, sim.DescendingRing
	case *RingElectionNode:
		return largestStarts, smallestStarts
	case *HSNode:
		return sim.AscendingRing, worstForHS
	case *PetersonNode, *FranklinNode:
		return sim.AscendingRing, sim.AlternatingRing
	case *ItaiRodehNode:
		return smallestStarts, sim.AscendingRing
	case *TimeSliceNode:
		return sim.AscendingRing, sim.AscendingRing
	case *VariableSpeedsNode:
		if node.EagerRelays {
			return smallestStarts, StaggeredRing
		}
		return smallestStarts, worstForVariableSpeeds
	}
	const advice = "try sim.AscendingRing, sim.DescendingRing and sim.AlternatingRing"
	panic(fmt.Errorf("election.%s: no ring is known for %s; %s", function, p.Name(), advice))
}

// worstForVariableSpeeds comes close to 4n. The nodes wake in turn, each just in time to be active, with node 0 last.
// Each small id starts as far before it as the id can get without being caught.
func worstForVariableSpeeds(n int) sim.Scenario {
	if n < 1 || n > sim.MaxNodes {
		return sim.AscendingRing(n) // running it reports that n is out of range
	}
	ids := make([]int, n)
	for i := 1; i < n; i++ {
		ids[i] = bits.UintSize + i
	}
	for id := 1; 2*n>>id > 3; id++ {
		ids[n-(2*n>>id-3)] = id
	}
	s := sim.Ring(ids...)
	for i, id := range ids {
		s = s.WakeAt((i+n-1)%n, id)
	}
	return s
}

// MaxWorstHS is the size of the largest worst ring for [HS], which takes O(n²) time to find.
const MaxWorstHS = 1 << 14

// worstForHS uses that a node's messages depend only on how far away the nearest larger id is on each side.
// So the largest id of a stretch splits it into two that can be made worst independently.
func worstForHS(n int) sim.Scenario {
	if n > MaxWorstHS {
		panic(fmt.Errorf("election.Worst: n must be at most %d for HS, not %d", MaxWorstHS, n))
	}
	if n < 1 {
		return sim.AscendingRing(n) // running it reports that n is out of range
	}
	// For a stretch of m nodes between larger ones: its most messages, and how many nodes precede its largest.
	most, split := make([]int, n), make([]int, n)
	for m := 1; m < n; m++ {
		for before := 0; before <= m-1-before; before++ {
			after := m - 1 - before
			if sum := most[before] + most[after] + messagesOfHS(before+1, after+1); sum > most[m] {
				most[m], split[m] = sum, before
			}
		}
	}
	ids, next := make([]int, n), n
	var fill func(stretch []int, at int)
	fill = func(stretch []int, at int) {
		if len(stretch) > 0 {
			stretch[at] = next
			next--
			fill(stretch[:at], split[at])
			fill(stretch[at+1:], split[len(stretch)-1-at])
		}
	}
	fill(ids, 0)
	return sim.Ring(ids...)
}

// messagesOfHS counts the probes and replies of a node whose nearest larger ids are so many hops away.
func messagesOfHS(near, far int) int {
	reach := 1 << bits.Len(uint(near-1)) // of its last phase
	earlier := 4 * (reach - 1)
	if far <= reach {
		return earlier + near + far
	}
	return earlier + near + 2*reach
}
