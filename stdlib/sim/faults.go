package sim

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/internal/list"
)

// conditions are what a scenario asks for beyond wake-ups and single crashes.
type conditions struct {
	rules      list.List[rule]
	partitions list.List[partition]
	hazards    list.List[hazard]
	spared     list.List[int]
	atomic     bool
	liars      list.List[liar]
	clocks     list.List[clockSetting]
	skew       localClock // the bounds of random clocks
	gst, bound int        // bound is 0 without partial synchrony
}

// maxHazards bounds the random faults that one call asks for.
const maxHazards = 1 << 20

// Crash stops a node: from time at on it handles nothing, its timers are gone, and messages that reach it are lost.
// What it sent before is still delivered. If the run is over by then, the crash does not happen.
func (s Scenario) Crash(id, at int) Scenario {
	return s.direct(direction{name: "Crash", kind: Crashed, at: at, ids: []int{id}})
}

// CrashAfter crashes a node in the middle of the instant at, just after it has taken so many actions in that instant.
// An action is a send, a Save, a Decide or a Record. A node that takes fewer crashes at the end of the instant.
//
//	CrashAfter(1, 0, 2) // Node 1's first broadcast reaches only two nodes.
func (s Scenario) CrashAfter(id, at, actions int) Scenario {
	if actions < 1 {
		return s.refuse("CrashAfter(%d, %d, %d): it needs at least one action; Crash needs none", id, at, actions)
	}
	return s.direct(direction{name: "CrashAfter", kind: Crashed, at: at, actions: actions, ids: []int{id}})
}

// AtomicHandlers tells the searches of packages check and that to crash a node only between its handlers.
// It is for a model which assumes that a broadcast is all or nothing.
func (s Scenario) AtomicHandlers() Scenario {
	s.atomic = true
	return s
}

// Restart brings a crashed node back. The protocol makes a new node, whose Start is called. Only what the old one
// gave to [Ctx.Save] or [Ctx.Disk] is kept; its state and its decision are cleared. A run waits for a restart.
func (s Scenario) Restart(id, at int) Scenario {
	return s.direct(direction{name: "Restart", kind: Restarted, at: at, ids: []int{id}})
}

// Pause freezes a node, as a long garbage collection does. At time to it handles all that fell due meanwhile, in order.
func (s Scenario) Pause(id, from, to int) Scenario {
	if err := (Span{from, to}).check(); err != nil {
		return s.refuse("Pause: %w", err)
	}
	if to == Never {
		return s.refuse("Pause: a pause of node %d that never ends is a Crash", id)
	}
	return s.direct(direction{name: "Pause", kind: Paused, at: from, until: to, ids: []int{id}})
}

// RandomCrashes crashes k different nodes for good, each at a random time from from on, and before to.
func (s Scenario) RandomCrashes(k, from, to int) Scenario {
	return s.risk(hazard{name: "RandomCrashes", kind: Crashed, count: k, when: Span{from, to}, length: Fixed(1)})
}

// RandomRestarts has a random node crash, k times, and restart after it has been down for a while.
// It leaves alone the nodes that crash for another reason.
func (s Scenario) RandomRestarts(k, from, to int, down Delay) Scenario {
	return s.risk(hazard{name: "RandomRestarts", kind: Restarted, count: k, when: Span{from, to}, length: down})
}

// RandomPauses pauses a random node, k times.
func (s Scenario) RandomPauses(k, from, to int, length Delay) Scenario {
	return s.risk(hazard{name: "RandomPauses", kind: Paused, count: k, when: Span{from, to}, length: length})
}

// RandomPartitions splits the nodes in two random groups, k times. Each partition heals after its length.
func (s Scenario) RandomPartitions(k, from, to int, length Delay) Scenario {
	return s.risk(hazard{name: "RandomPartitions", kind: Blocked, count: k, when: Span{from, to}, length: length})
}

// RandomByzantine makes k more nodes, chosen by the seed, [Scenario.Byzantine].
func (s Scenario) RandomByzantine(k int, lie Lie) Scenario {
	if lie == nil {
		return s.refuse("RandomByzantine: the lie is nil")
	}
	atStart := Span{0, 1}
	return s.risk(hazard{name: "RandomByzantine", kind: Altered, count: k, when: atStart, length: Fixed(1), lie: lie})
}

func (s Scenario) risk(h hazard) Scenario {
	if h.count < 0 || h.count > maxHazards {
		return s.refuse("%s: k must be from 0 to %s, not %d", h.name, phrase.Commas(maxHazards), h.count)
	}
	if err := cmp.Or(h.when.check(), h.length.check()); err != nil {
		return s.refuse("%s: %w", h.name, err)
	}
	if h.when.To == Never {
		return s.refuse("%s: to must be a time, not Never", h.name)
	}
	s.hazards = s.hazards.Plus(h)
	return s
}

// Spare keeps random crashes, restarts, pauses and lies away from these nodes.
func (s Scenario) Spare(ids ...int) Scenario {
	s.spared = s.spared.Plus(ids...)
	return s
}

// Byzantine has a node run the protocol, but pass each message that it sends through lie.
func (s Scenario) Byzantine(id int, lie Lie) Scenario {
	if lie == nil {
		return s.refuse("Byzantine: the lie of node %d is nil", id)
	}
	s.liars = s.liars.Plus(liar{id, lie})
	return s
}

// Partition cuts the links between groups of nodes from time from until it heals at time to, which may be [Never].
// The nodes not named are one more group. A message is lost if its link is cut at any time while it is under way.
func (s Scenario) Partition(from, to int, groups ...[]int) Scenario {
	return s.divide(partition{name: "Partition", Span: Span{from, to}}, groups)
}

// OneWay is a [Scenario.Partition] that stops only the messages from the senders to the receivers.
func (s Scenario) OneWay(from, to int, senders, receivers []int) Scenario {
	return s.divide(partition{name: "OneWay", Span: Span{from, to}, oneWay: true}, [][]int{senders, receivers})
}

func (s Scenario) divide(p partition, groups [][]int) Scenario {
	if err := p.check(); err != nil {
		return s.refuse("%s: %w", p.name, err)
	}
	if len(groups) == 0 || slices.ContainsFunc(groups, func(ids []int) bool { return len(ids) == 0 }) {
		return s.refuse("%s: it needs groups, each with a node", p.name)
	}
	p.groups = map[int]int{}
	for i, ids := range groups {
		for _, id := range ids {
			if other := p.groups[id]; other != 0 && other != i+1 {
				return s.refuse("%s: node %d is in two groups", p.name, id)
			}
			p.groups[id] = i + 1
		}
	}
	s.partitions = s.partitions.Plus(p)
	return s
}

// Loss has the links lose each message with chance p. With filters and a chance of 1 it is a script:
//
//	Loss(1, sim.OfType("Token"), sim.Nth(3))
func (s Scenario) Loss(p float64, which ...Filter) Scenario {
	return s.apply(rule{name: "Loss", kind: Dropped, chance: p, delay: Fixed(1)}, which)
}

// Duplicate has each message arrive a second time with chance p. The copy has a delay of its own.
func (s Scenario) Duplicate(p float64, which ...Filter) Scenario {
	return s.apply(rule{name: "Duplicate", kind: Duplicated, chance: p, delay: Fixed(1)}, which)
}

// Reorder holds each message back with chance p, for a further time of 1 to by.
// Later messages on its link may then overtake it.
func (s Scenario) Reorder(p float64, by int, which ...Filter) Scenario {
	if by < 1 {
		return s.refuse("Reorder: by must be at least 1, not %d", by)
	}
	return s.apply(rule{name: "Reorder", kind: Overtaken, chance: p, delay: Uniform(1, by)}, which)
}

// Delay draws the delays of messages from d. Links stay FIFO. Of several calls that fit a message, the last counts;
// if none does, [Scenario.Async] does.
//
//	Delay(sim.Exponential(1, 10)).Delay(sim.Fixed(80), sim.Between(1, 2))
func (s Scenario) Delay(d Delay, which ...Filter) Scenario {
	return s.apply(rule{name: "Delay", kind: Sent, chance: 1, delay: d}, which)
}

func (s Scenario) apply(r rule, which []Filter) Scenario {
	err := cmp.Or(checkChance(r.chance), r.delay.check())
	for _, f := range which {
		err = cmp.Or(err, f.check())
	}
	if err != nil {
		return s.refuse("%s: %w", r.name, err)
	}
	r.filters = slices.Clone(which)
	s.rules = s.rules.Plus(r)
	return s
}

func checkChance(p float64) error {
	if !(p >= 0 && p <= 1) {
		return fmt.Errorf("the chance p must be from 0 to 1, not %v", p)
	}
	return nil
}

// PartialSynchrony has the network settle at the stabilisation time gst. A message sent at time t arrives by
// max(t, gst) + bound, and from gst on none is lost, duplicated or reordered.
// Partitions and faults of nodes stay as they are.
func (s Scenario) PartialSynchrony(gst, bound int) Scenario {
	if gst < 0 || bound < 1 {
		return s.refuse("PartialSynchrony(%d, %d): gst must be at least 0, and the bound at least 1", gst, bound)
	}
	s.gst, s.bound = gst, bound
	return s
}

// Clock has a node's own clock read offset + t·(1+drift) at time t, rounded down. Its timers run by that clock.
func (s Scenario) Clock(id, offset int, drift float64) Scenario {
	if !(math.Abs(drift) < 1) || offset < -maxOffset || offset > maxOffset {
		return s.refuse("Clock(%d, %d, %v): the drift must be above -1 and below 1, and the offset within ±2^60",
			id, offset, drift)
	}
	s.clocks = s.clocks.Plus(clockSetting{id, localClock{offset, drift}})
	return s
}

// RandomClocks gives each node without a [Scenario.Clock] a random offset and drift, of either sign, up to these.
func (s Scenario) RandomClocks(offset int, drift float64) Scenario {
	if !(drift >= 0 && drift < 1) || offset < 0 || offset > maxOffset {
		const ranges = "the offset must be from 0 to 2^60, and the drift at least 0 and below 1"
		return s.refuse("RandomClocks(%d, %v): %s", offset, drift, ranges)
	}
	s.skew = localClock{offset, drift}
	return s
}
