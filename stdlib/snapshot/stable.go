package snapshot

import (
	"slices"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// Detect returns the snapshot that ends first of those in which a property holds, or nil.
// It panics if the run fails [Check].
//
// A property is stable if, once true, it stays true. If a stable property holds in a snapshot, it holds at the
// snapshot's End. If it does not hold in the snapshot, it did not hold at the snapshot's Begin.
func Detect(run *sim.Result, property func(*Snapshot) bool) *Snapshot {
	if property == nil {
		fail("Detect: the property is nil")
	}
	var first *Snapshot
	for _, s := range All(run) {
		if err := s.check(); err != nil {
			panic(err)
		}
		if (first == nil || s.End < first.End) && property(s) {
			first = s
		}
	}
	return first
}

// Idle tells whether no node would do anything by itself: none had a timer running when it saved its state, or
// had yet to wake. That is not stable, as a message may be on its way.
func Idle(s *Snapshot) bool { return !s.Cut.restless }

// Terminated tells whether all nodes are [Idle] and all links are empty. That is stable.
func Terminated(s *Snapshot) bool { return Idle(s) && len(s.InTransit) == 0 }

// A Waiter is a state that can be blocked.
type Waiter interface {
	// WaitsFor returns the nodes from each of which this one needs a message before it sends anything again.
	WaitsFor() []int
}

// Deadlocked tells whether there is a [Deadlock]. That is stable.
func Deadlocked(s *Snapshot) bool { return Deadlock(s) != nil }

// Deadlock returns a cycle of nodes of which each waits for the next, and has no message on its way from it, or nil.
// It panics if no saved state is a [Waiter].
func Deadlock(s *Snapshot) []int {
	coming := map[[2]int]bool{}
	for _, m := range s.InTransit {
		coming[[2]int{m.From, m.To}] = true
	}
	return s.cycle(coming)
}

// WaitCycle is like [Deadlock], but ignores the links. The cycle may be a phantom, which a message is about to break.
func WaitCycle(s *Snapshot) []int { return s.cycle(nil) }

func (s *Snapshot) cycle(coming map[[2]int]bool) []int {
	ids, waiters := s.Cut.ids, 0
	edges := make([][]int, len(ids))
	for lane, state := range s.states {
		if w, ok := state.(Waiter); ok {
			waiters++
			for _, id := range w.WaitsFor() {
				if !coming[[2]int{id, ids[lane]}] {
					edges[lane] = append(edges[lane], s.Cut.lane(id))
				}
			}
		}
	}
	if waiters == 0 {
		fail("no saved state says whom it waits for: %T has no method WaitsFor() []int", s.states[0])
	}

	// A depth-first search that uses up the edges that it follows.
	onPath := make([]bool, len(ids))
	for root := range ids {
		for path := []int{root}; len(path) > 0; {
			last := path[len(path)-1]
			onPath[last] = len(edges[last]) > 0
			if !onPath[last] {
				path = path[:len(path)-1]
				continue
			}
			next := edges[last][0]
			if onPath[next] {
				cycle := path[slices.Index(path, next):]
				for i, lane := range cycle {
					cycle[i] = ids[lane]
				}
				return cycle
			}
			edges[last], path = edges[last][1:], append(path, next)
		}
	}
	return nil
}
