package snapshot

import (
	"cmp"
	"maps"
	"slices"
	"sort"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// control tells whether a message or timer belongs to the snapshot algorithm.
func control(value any) bool {
	switch value.(type) {
	case Marker, Begin:
		return true
	}
	return false
}

// A surveyor follows messages and timers through a trace, and notes in each cut those that cross it.
type surveyor struct {
	cuts           []*Cut         // by their lowest step
	reach          []int          // for each cut, the highest step of it and all earlier ones
	flying, timers map[int]flight // by serial number
}

// survey reads the trace once, and fills in what crosses each of the cuts.
func (g *grid) survey(cuts []*Cut) {
	for _, c := range cuts {
		c.low, c.high = slices.Min(c.before), slices.Max(c.before)
	}
	s := surveyor{reach: make([]int, len(cuts)), flying: map[int]flight{}, timers: map[int]flight{}}
	s.cuts = slices.SortedFunc(slices.Values(cuts), func(a, b *Cut) int { return cmp.Compare(a.low, b.low) })
	for i, c := range s.cuts {
		s.reach[i] = max(c.high, s.reach[max(0, i-1)])
	}
	for e := range g.run.Events() {
		s.observe(&e)
	}
	// What is still pending when the run ends comes after every cut.
	for _, serial := range slices.Sorted(maps.Keys(s.flying)) {
		f := s.flying[serial]
		for range f.copies {
			s.arrive(f, sim.Never, f.value)
		}
	}
	for _, t := range s.timers {
		s.await(t.from, t.step, sim.Never)
	}
}

func (s *surveyor) observe(e *sim.Event) {
	switch e.Kind {
	case sim.Sent:
		if !control(e.Value) {
			s.flying[e.Serial] = flight{e.Node, e.Peer, e.Step, e.Serial, 1, e.Value}
		}
	case sim.Duplicated:
		if f, ok := s.flying[e.Serial]; ok {
			f.copies++
			s.flying[e.Serial] = f
		}
	case sim.Received, sim.Dropped, sim.Blocked, sim.Lost:
		f, ok := s.flying[e.Serial]
		if !ok {
			return
		}
		if e.Kind == sim.Received {
			s.arrive(f, e.Step, e.Value)
		}
		f.copies--
		if f.copies == 0 {
			delete(s.flying, e.Serial)
		} else {
			s.flying[e.Serial] = f
		}
	case sim.TimerSet:
		if !control(e.Value) {
			s.timers[e.Serial] = flight{from: e.Node, step: e.Step}
		}
	case sim.TimerFired, sim.TimerCancelled:
		if t, ok := s.timers[e.Serial]; ok {
			s.await(t.from, t.step, e.Step)
			delete(s.timers, e.Serial)
		}
	case sim.Woke, sim.Restarted:
		s.await(e.Node, 0, e.Step)
	}
}

// between returns all the cuts that may separate two steps, and few others.
func (s *surveyor) between(from, to int) []*Cut {
	cuts := s.cuts[sort.SearchInts(s.reach, from+1):]
	return cuts[:sort.Search(len(cuts), func(i int) bool { return cuts[i].low > to })]
}

// arrive adds a message that is received at a step to each cut that has only its sending, or only its receipt.
func (s *surveyor) arrive(f flight, step int, value any) {
	for _, c := range s.between(f.step, step) {
		sent, received := c.holds(f.from, f.step), c.holds(f.to, step)
		switch {
		case sent && !received:
			c.InTransit = append(c.InTransit, Message{f.from, f.to, value})
			c.crossing = append(c.crossing, f.serial)
		case received && !sent:
			c.Orphans = append(c.Orphans, Message{f.from, f.to, value})
			c.orphaned = append(c.orphaned, f.serial)
		}
	}
}

// await marks the cuts that fall between two steps in which a node waits for an event of its own.
// Step 0 stands for the start of the run.
func (s *surveyor) await(id, from, to int) {
	for _, c := range s.between(from, to) {
		hasBegun := from == 0 || c.holds(id, from)
		if hasBegun && !c.holds(id, to) {
			c.restless = true
		}
	}
}

// A flight is a message under way, or a running timer.
type flight struct {
	from, to, step, serial, copies int
	value                          any
}
