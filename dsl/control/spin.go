package control

import "math/rand/v2"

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
}

// A Mark is the state of a goroutine at the head of a loop. The zero Mark stands before the first turn.
type Mark struct {
	changes, choices, clockReads int
	locks                        int // a sum over those that it holds
	event                        int
	now                          int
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

func (g *goroutine) mark() Mark {
	m := Mark{g.changes + 1, g.choices, g.clockReads, 0, len(g.events), int(g.timing.now)}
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
