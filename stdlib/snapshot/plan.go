package snapshot

import (
	"slices"

	"github.com/gophernb/gophernb/stdlib/internal/list"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// MaxSnapshots is the most snapshots in a [Plan].
const MaxSnapshots = 100_000

// A Plan says when snapshots begin, and at which nodes. They are numbered from 1. A plan is immutable.
// An initiator that is asleep at its time begins when it wakes.
type Plan struct {
	starts list.List[start]
}

type start struct {
	time int
	ids  []int // sorted
}

// At plans one snapshot, which these nodes begin at the given time.
func At(time int, initiators ...int) Plan { return Plan{}.At(time, initiators...) }

// At adds a snapshot to a plan.
func (p Plan) At(time int, initiators ...int) Plan {
	if time < 0 || len(initiators) == 0 || len(p.starts.Items) >= MaxSnapshots {
		fail("At(%d, %v): it needs a time that is not negative and an initiator, in a plan of at most %d",
			time, initiators, MaxSnapshots)
	}
	return Plan{p.starts.Plus(start{time, slices.Compact(slices.Sorted(slices.Values(initiators)))})}
}

// Every plans count snapshots, which these nodes begin at the times period, 2·period and so on.
func Every(period, count int, initiators ...int) Plan {
	if period < 1 || period > 1<<40 || count < 1 || count > MaxSnapshots || len(initiators) == 0 {
		fail("Every(%d, %d, %v): it needs a period from 1 to 2^40, a count from 1 to %d and an initiator",
			period, count, initiators, MaxSnapshots)
	}
	p := At(period, initiators...)
	for number := 2; number <= count; number++ {
		p.starts = p.starts.Plus(start{number * period, p.starts.Items[0].ids})
	}
	return p
}

// Len returns the number of snapshots.
func (p Plan) Len() int { return len(p.starts.Items) }

// SetTimers gives the calling node a [Begin] timer for each snapshot of which it is an initiator.
// Once all nodes have called it, the run has failed if the plan names a node that does not exist.
func (p Plan) SetTimers(c *sim.Ctx) {
	for i, s := range p.starts.Items {
		place, begins := slices.BinarySearch(s.ids, c.ID())
		if begins {
			c.At(s.time, Begin{i + 1})
			place++
		}
		// Each node checks the initiator after itself, so that together they check all.
		if next := s.ids[place%len(s.ids)]; !c.Exists(next) {
			fail("there is no node %d to begin snapshot %d", next, i+1)
		}
	}
}
