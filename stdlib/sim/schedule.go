package sim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gophernb/gophernb/internal/phrase"
)

// A schedule is a scenario's faults for one seed and network, with all that is random about nodes and partitions drawn.
type schedule struct {
	cues       []cue // crashes, pauses, their ends and restarts, in the order that they happen
	partitions []partition
	lies       map[int]Lie  // by id
	clocks     []localClock // by index; nil if all are true
}

// A hazard is a number of faults for the seed to place.
type hazard struct {
	name   string
	kind   Kind // Crashed, Restarted, Paused, Blocked for partitions, or Altered for lies
	count  int
	when   Span
	length Delay
	lie    Lie
}

type liar struct {
	id  int
	lie Lie
}

type partition struct {
	Span
	name   string
	groups map[int]int // by id, from 1; the rest are group 0
	oneWay bool        // only from group 1 to group 2
}

func (p *partition) separates(from, to int) bool {
	if p.oneWay {
		return p.groups[from] == 1 && p.groups[to] == 2
	}
	return p.groups[from] != p.groups[to]
}

// cueOrder is the order of the faults of one instant.
var cueOrder = [...]int{Crashed: 1, Paused: 2, Resumed: 3, Restarted: 4}

// schedule panics if the scenario names a node that the network lacks, or asks for more than it can give.
func (s Scenario) schedule(net *network) schedule {
	var plan schedule
	for _, kind := range []Kind{Crashed, Paused, Restarted} {
		plan.cues = append(plan.cues, s.cues(net, kind)...)
	}
	for _, r := range s.rules.Items {
		for _, f := range r.filters {
			net.require(r.name, f.ids...)
			for _, name := range f.types {
				if err := checkTypeName("OfType", name); err != nil {
					panic(badScenario(fmt.Errorf("%s: %w", r.name, err)))
				}
			}
		}
	}
	for _, p := range s.partitions.Items {
		net.require(p.name, slices.Sorted(maps.Keys(p.groups))...)
		namesAll := !p.oneWay && len(p.groups) == len(net.ids)
		isCutOff := func(id int) bool { return p.separates(net.ids[0], id) }
		if namesAll && !slices.ContainsFunc(net.ids, isCutOff) {
			panic(badScenario(fmt.Errorf("%s: all nodes are in one group", p.name)))
		}
	}
	plan.partitions = slices.Clone(s.partitions.Items)
	net.require("Spare", s.spared.Items...)
	for _, l := range s.liars.Items {
		net.require("Byzantine", l.id)
		plan.addLiar(l.id, l.lie)
	}
	plan.clocks = s.localClocks(net)

	plan.sortCues()
	plan.checkRestarts(net)
	if len(s.hazards.Items) > 0 {
		plan.draw(s, net)
	}
	for _, c := range plan.cues {
		if c.kind == Paused {
			plan.cues = append(plan.cues, cue{at: c.until, index: c.index, kind: Resumed})
		}
	}
	plan.sortCues()
	slices.SortStableFunc(plan.partitions, func(a, b partition) int { return cmp.Compare(a.From, b.From) })
	return plan
}

func (g *network) require(method string, ids ...int) {
	for _, id := range ids {
		if _, ok := g.index(id); !ok {
			panic(badScenario(fmt.Errorf("%s: there is no node %d", method, id)))
		}
	}
}

func (plan *schedule) addLiar(id int, lie Lie) {
	if plan.lies == nil {
		plan.lies = map[int]Lie{}
	}
	plan.lies[id] = lie
}

func (plan *schedule) sortCues() {
	slices.SortFunc(plan.cues, func(a, b cue) int {
		return cmp.Or(
			cmp.Compare(a.at, b.at), cmp.Compare(a.actions, b.actions), cueOrder[a.kind]-cueOrder[b.kind],
			cmp.Compare(a.index, b.index), cmp.Compare(a.until, b.until))
	})
}

func (plan *schedule) checkRestarts(net *network) {
	down := map[int32]bool{}
	for _, c := range plan.cues {
		if c.kind == Restarted && !down[c.index] {
			const format = "node %d cannot restart at time %d: no Crash has stopped it by then"
			panic(badScenario(fmt.Errorf(format, net.ids[c.index], c.at)))
		}
		if c.kind != Paused {
			down[c.index] = c.kind == Crashed
		}
	}
}

// draw places the random faults. Each hazard has its own stream, so that changing one moves few of the others.
func (plan *schedule) draw(s Scenario, net *network) {
	spared, crashing := map[int]bool{}, map[int]bool{}
	for _, id := range s.spared.Items {
		spared[id] = true
	}
	for _, c := range plan.cues {
		crashing[net.ids[c.index]] = crashing[net.ids[c.index]] || c.kind == Crashed
	}
	// Crashes for good come first, since restarts must leave those nodes alone.
	for _, kind := range []Kind{Crashed, Restarted, Paused, Altered, Blocked} {
		for i, h := range s.hazards.Items {
			if h.kind != kind || h.count == 0 {
				continue
			}
			r := newStream(s.seed, forHazards+uint64(i))
			pool := slices.DeleteFunc(slices.Clone(net.ids), func(id int) bool {
				switch kind {
				case Crashed, Restarted:
					return spared[id] || crashing[id]
				case Altered:
					return spared[id] || plan.lies[id] != nil
				case Blocked:
					return false // every node is on one side of a partition
				}
				return spared[id]
			})
			h.require(len(pool))
			r.shuffle(pool)
			for k := range h.count {
				id := plan.place(h, k, pool, &r, net)
				crashing[id] = crashing[id] || kind == Crashed
			}
		}
	}
}

// require panics if the hazard cannot do with so few nodes.
func (h hazard) require(nodes int) {
	need := 1
	switch h.kind {
	case Crashed, Altered:
		need = h.count
	case Blocked:
		need = 2
		if h.count > MaxNodes/nodes {
			most := phrase.Commas(MaxNodes)
			panic(badScenario(fmt.Errorf("%s: k times the number of nodes must be at most %s", h.name, most)))
		}
	}
	if nodes < need {
		const format = "%s: k = %d needs %s to choose from, and has %d"
		panic(badScenario(fmt.Errorf(format, h.name, h.count, phrase.Count(need, "node"), nodes)))
	}
}

// place adds the hazard's k-th fault, among the shuffled nodes of the pool, and returns the node that it strikes.
func (plan *schedule) place(h hazard, k int, pool []int, r *stream, net *network) int {
	id := pool[r.below(len(pool))]
	if h.kind == Crashed || h.kind == Altered {
		id = pool[k]
	}
	index, _ := net.index(id)
	from := h.when.pick(r)
	to := min(later(from, h.length.draw(r)), Never-1)
	switch h.kind {
	case Crashed:
		plan.cues = append(plan.cues, cue{at: from, index: index, kind: Crashed})
	case Restarted:
		plan.cues = append(plan.cues, cue{at: from, index: index, kind: Crashed})
		plan.cues = append(plan.cues, cue{at: to, index: index, kind: Restarted})
	case Paused:
		plan.cues = append(plan.cues, cue{at: from, until: to, index: index, kind: Paused})
	case Altered:
		plan.addLiar(id, h.lie)
	case Blocked:
		p := partition{Span: Span{from, to}, groups: map[int]int{}}
		for _, id := range r.shuffle(pool)[:1+r.below(len(pool)/2)] {
			p.groups[id] = 1
		}
		plan.partitions = append(plan.partitions, p)
	}
	return id
}
