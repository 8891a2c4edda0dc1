package control

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// A turn of a loop is idle if it leaves the goroutine and the program as it found them:
//
//	for !done.Load() {}
//
// Another idle turn would show nothing new, so the goroutine stops spinning until nothing else can run. It is then
// probed with one more turn. If that is idle too and nothing has changed meanwhile, the loop can never end.

// luckyProbes is how often a loop whose turns take choices is probed before the runtime gives up on it.
const luckyProbes = 200

// A spin describes a goroutine's last idle turn.
type spin struct {
	since    int32 // the first event of the turn
	chose    bool
	probedAt int // the run's progress at the last probe, plus one
	probes   int // with that progress
	polledAt int // the progress throughout the last idle turn that took time, plus one
}

// A Mark is the state of a goroutine at the head of a loop. The zero Mark stands before the first turn.
type Mark struct {
	changes, choices, clockReads int
	locks                        int // a sum over those that it holds
	event                        int
	now                          int
	progress                     int
}

// Count is called at each turn of a loop that always makes progress.
func Count() {
	active.work(1)
	active.current.turns++
}

// Both is &&, for the observed code that works out the argument of [Turn].
func Both(a, b bool) bool { return a && b }

// Turn is called at each turn of any other loop. Same says that the loop's own variables are as they were at the last.
func Turn(last Mark, same bool) Mark {
	g := active.current
	g.work(1)
	g.turns++
	now := g.mark()
	if !same || now.changes != last.changes || now.locks != last.locks {
		return now
	}
	if now.clockReads == last.clockReads {
		g.spin.since, g.spin.chose = int32(last.event), now.choices != last.choices
		if g.keepsPolling(last, now) {
			return g.mark()
		}
		if g.Narrate {
			g.narrateWait("spins in a loop")
		}
		g.state = spinning
		g.pause()
	} else if now.now == last.now { // It is waiting for a time, which will not come while it runs.
		sleep(busyWait)
	}
	return g.mark()
}

// keepsPolling follows an idle turn, and reports whether the loop must go on instead of spinning. If time passes only
// when all goroutines wait, a loop that sleeps must keep its times for as long as something else can happen.
// It sleeps through the turns that come before that.
func (g *goroutine) keepsPolling(last, now Mark) bool {
	period := time.Duration(now.now - last.now)
	if g.Time != WhenIdle || period == 0 || g.isLenient() {
		return false
	}
	if now.progress != last.progress {
		return true
	}
	g.spin.polledAt = g.progress + 1
	isBusy := func(other *goroutine) bool { return other.state == running && !other.isPolling() }
	if slices.ContainsFunc(g.goroutines, isBusy) {
		return true
	}
	next := slices.IndexFunc(g.timing.timers, func(t *timer) bool { return !t.pacesPolling() })
	if next < 0 {
		return false
	}
	if skipped := (g.timing.timers[next].deadline - g.timing.now - 1).Truncate(period); skipped > 0 {
		if g.Narrate {
			g.narrateWait(fmt.Sprint("repeats its loop for ", skipped))
		}
		g.arm(&timer{sleeper: g, setter: g.id, setting: g.release()}, skipped)
		g.block()
	}
	return true
}

// isPolling reports whether g has had an idle turn that took time, and nothing has changed since that turn began.
func (g *goroutine) isPolling() bool { return g != nil && g.spin.polledAt == g.progress+1 }

// pacesPolling reports whether t would only give a polling loop another turn.
func (t *timer) pacesPolling() bool {
	switch {
	case t.sleeper != nil:
		return t.sleeper.isPolling()
	case t.period > 0:
		return t.receiver.isPolling()
	}
	return t.body == nil && t.maker.isPolling() && !t.isOld(t.maker)
}

func (g *goroutine) mark() Mark {
	m := Mark{g.changes + 1, g.choices, g.clockReads, 0, len(g.events), int(g.timing.now), g.progress}
	for _, lock := range g.held {
		m.locks += int(lock.id+1) * int(lock.id+7) * 0x9e3779b1
	}
	return m
}

// probeSpinner wakes a loop that may end now, and reports whether there was one.
func (r *Runtime) probeSpinner() bool {
	for _, g := range r.goroutines {
		if g.state != spinning {
			continue
		}
		if g.spin.probedAt != r.progress+1 {
			g.spin.probedAt, g.spin.probes = r.progress+1, 0
		} else if !g.spin.chose || g.spin.probes == luckyProbes {
			continue
		}
		g.spin.probes++
		if g.spin.probes > 1 { // A chooser may take the same choice for ever.
			g.luck = rand.New(rand.NewPCG(uint64(g.spin.probes), 0))
		}
		r.chooser.Quiet(r.Time != WhenIdle || !r.result.UsedTimers)
		g.wake()
		return true
	}
	return false
}
