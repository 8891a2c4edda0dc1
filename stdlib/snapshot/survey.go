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

// survey reads the trace once, and fills in what crosses each of the cuts.
func (g *grid) survey(cuts []*Cut) {
	for _, c := range cuts {
		c.low, c.high = slices.Min(c.before), slices.Max(c.before)
	}
	cuts = slices.SortedFunc(slices.Values(cuts), func(a, b *Cut) int { return cmp.Compare(a.low, b.low) })
	reach := make([]int, len(cuts)) // the highest step of any cut so far
	for i, c := range cuts {
		reach[i] = max(c.high, reach[max(0, i-1)])
	}
	// between returns all cuts that may separate two steps, and few others.
	between := func(from, to int) []*Cut {
		cuts := cuts[sort.SearchInts(reach, from+1):]
		return cuts[:sort.Search(len(cuts), func(i int) bool { return cuts[i].low > to })]
	}
	arrive := func(f flight, step int, value any) {
		for _, c := range between(f.step, step) {
			if sent := c.holds(f.from, f.step); sent && !c.holds(f.to, step) {
				c.InTransit, c.crossing = append(c.InTransit, Message{f.from, f.to, value}), append(c.crossing, f.serial)
			} else if !sent && c.holds(f.to, step) {
				c.Orphans, c.orphaned = append(c.Orphans, Message{f.from, f.to, value}), append(c.orphaned, f.serial)
			}
		}
	}
	await := func(id, from, to int) {
		for _, c := range between(from, to) {
			c.restless = c.restless || (from == 0 || c.holds(id, from)) && !c.holds(id, to)
		}
	}

	flying, timers := map[int]flight{}, map[int]flight{}
	for e := range g.run.Events() {
		switch e.Kind {
		case sim.Sent:
			if !control(e.Value) {
				flying[e.Serial] = flight{e.Node, e.Peer, e.Step, e.Serial, 1, e.Value}
			}
		case sim.Duplicated, sim.Received, sim.Dropped, sim.Blocked, sim.Lost:
			f, ok := flying[e.Serial]
			if !ok {
				continue
			}
			if e.Kind == sim.Received {
				arrive(f, e.Step, e.Value)
			}
			if f.copies--; e.Kind == sim.Duplicated {
				f.copies += 2
			}
			if flying[e.Serial] = f; f.copies == 0 {
				delete(flying, e.Serial)
			}
		case sim.TimerSet:
			if !control(e.Value) {
				timers[e.Serial] = flight{from: e.Node, step: e.Step}
			}
		case sim.TimerFired, sim.TimerCancelled:
			if t, ok := timers[e.Serial]; ok {
				await(t.from, t.step, e.Step)
				delete(timers, e.Serial)
			}
		case sim.Woke, sim.Restarted:
			await(e.Node, 0, e.Step)
		}
	}
	for _, serial := range slices.Sorted(maps.Keys(flying)) {
		for range flying[serial].copies {
			arrive(flying[serial], sim.Never, flying[serial].value)
		}
	}
	for _, t := range timers {
		await(t.from, t.step, sim.Never)
	}
}

// A flight is a message under way, or a running timer.
type flight struct {
	from, to, step, serial, copies int
	value                          any
}
