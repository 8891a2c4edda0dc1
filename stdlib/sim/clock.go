package sim

import (
	"math"
	"sort"
)

// A localClock is a node's own clock.
type localClock struct {
	offset int
	drift  float64
}

type clockSetting struct {
	id int
	localClock
}

const maxOffset = 1 << 60

// localClocks returns each node's clock, or nil if the scenario sets none.
func (s Scenario) localClocks(net *network) []localClock {
	if s.clocks.Items == nil && s.skew == (localClock{}) {
		return nil
	}
	clocks := make([]localClock, len(net.ids))
	r := newStream(s.seed, forClocks)
	for i := range clocks {
		clocks[i] = localClock{r.below(2*s.skew.offset+1) - s.skew.offset, (float64(2*r.fraction()) - 1) * s.skew.drift}
	}
	for _, c := range s.clocks.Items {
		net.require("Clock", c.id)
		index, _ := net.index(c.id)
		clocks[index] = c.localClock
	}
	return clocks
}

// elapsed returns how many ticks the clock has made by time t, up to Never.
func (c localClock) elapsed(t int) int {
	return later(t, int(math.Floor(float64(t)*c.drift)))
}

func (c localClock) read(t int) int { return later(c.elapsed(t), c.offset) }

// wait returns the least time from now in which the clock makes that many ticks.
func (c localClock) wait(now, ticksToGo int) int {
	goal := later(c.elapsed(now), ticksToGo)
	if c.drift == 0 || ticksToGo <= 0 || goal == Never {
		return ticksToGo
	}
	reached := func(wait int) bool { return c.elapsed(later(now, wait)) >= goal }
	if guess := ticks(math.Ceil(float64(goal)/(1+c.drift))) - now; guess > 0 && reached(guess) && !reached(guess-1) {
		return guess
	}
	return sort.Search(Never-now, reached)
}

func (plan *schedule) clockOf(m *member) localClock {
	if plan.clocks == nil {
		return localClock{}
	}
	return plan.clocks[m.index]
}

func (e *engine) clock() int { return e.result.plan.clockOf(e.self).read(e.now) }

// A drifting is the world of a run whose timers go by the nodes' own clocks.
type drifting struct{ *engine }

func (d drifting) setTimer(delay int, value any) Timer {
	return d.engine.setTimer(d.result.plan.clockOf(d.self).wait(d.now, delay), value)
}
