package hunt

import (
	"math/rand/v2"
	"slices"
)

// An archive keeps, for each shape, the plot that has led to it soonest.
type archive struct {
	entries []*entry
	byShape map[uint64]*entry
}

type entry struct {
	plot        plot
	time        int
	seen, tries int
}

const (
	longestFreshPlot = 8 // in scenes
	longestSequel    = 4
	longestPlot      = 16
	contestants      = 8
	mostShapes       = 1 << 17
)

// add takes what a run has seen.
func (a *archive) add(n *nemesis) {
	if a.byShape == nil {
		a.byShape = map[uint64]*entry{}
	}
	for _, s := range n.sights {
		e := a.byShape[s.shape]
		if s.episodes > longestPlot || e == nil && len(a.entries) == mostShapes {
			continue
		}
		if e == nil {
			e = &entry{time: s.time + 1}
			a.byShape[s.shape], a.entries = e, append(a.entries, e)
		}
		e.seen++
		if s.time < e.time {
			e.plot, e.time = plot{n.plot.seed, n.plot.scenes[:s.episodes]}, s.time
		}
	}
}

// propose returns the plot of the next run. Three in four go on from a shape that is rare and little tried.
func (a *archive) propose(random *rand.Rand) plot {
	p, more := plot{seed: random.IntN(1_000_000)}, 1+random.IntN(longestFreshPlot)
	if len(a.entries) > 0 && random.IntN(4) > 0 {
		best := oneOf(random, a.entries...)
		for range contestants {
			if e := oneOf(random, a.entries...); e.familiarity() < best.familiarity() {
				best = e
			}
		}
		best.tries++
		p, more = plot{best.plot.seed, slices.Clip(best.plot.scenes)}, 1+random.IntN(longestSequel)
	}
	style := random.Uint64()
	for range more {
		p.scenes = append(p.scenes, scene{style, random.Uint64()})
	}
	return p
}

func (e *entry) familiarity() int { return (1 + e.tries) * (4 + e.seen) }
