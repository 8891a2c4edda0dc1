package sim

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gophernb/gophernb/stdlib/internal/backstage"
)

// A Scenario is a network and the conditions on it. It is immutable: each method returns a changed copy.
// By default all nodes wake at time 0, the seed is 1, and links are synchronous, reliable and FIFO.
//
// A mistake in a scenario is reported when it is run or shown.
type Scenario struct {
	build              func(seed int) (*network, error)
	seed               int
	minDelay, maxDelay int
	script             *direction
	limit              int // 0 for the default
	traceSize          int
	until              int // Never if the run has no set end
	done               func(*Result) bool
	observations       []observation
	countsActions      bool
	newDirector        func(backstage.Cast) backstage.Director
	err                error // the first mistake
	conditions
}

// A direction has some nodes wake, crash, pause or restart. Directions form a list, newest first, that scenarios share.
type direction struct {
	name    string // of the method that made it
	kind    Kind
	at      int
	until   int // of a pause
	actions int // that come before a crash in the middle of an instant
	ids     []int
	earlier *direction
}

// A cue is a direction for one node.
type cue struct {
	at, until, actions int
	index              int32
	kind               Kind
}

func (c cue) isPlainCrash() bool { return c.kind == Crashed && c.actions == 0 }

// A wakeUp is a cue that is kept small, since there may be one for every node.
type wakeUp struct {
	at    int
	index int32
}

const (
	defaultTraceSize = 20_000
	// maxPending bounds the memory of a run: it is the most messages in flight, and the most timers.
	maxPending = 1 << 25
)

func newScenario(build func(seed int) (*network, error)) Scenario {
	return Scenario{build: build, seed: 1, minDelay: 1, maxDelay: 1, until: Never, traceSize: defaultTraceSize}
}

// refuse returns s marked with a mistake.
func (s Scenario) refuse(format string, args ...any) Scenario {
	s.err = cmp.Or(s.err, fmt.Errorf(format, args...))
	return s
}

// Wake has these nodes wake at time 0. Once a scenario names nodes to wake, the others sleep until a message comes.
func (s Scenario) Wake(ids ...int) Scenario { return s.WakeAt(0, ids...) }

// WakeAt is like [Scenario.Wake], at a given time. A node that is awake or crashed by then is left as it is.
func (s Scenario) WakeAt(at int, ids ...int) Scenario {
	if len(ids) == 0 {
		return s.refuse("no node is named to wake at time %d", at)
	}
	return s.direct(direction{name: "WakeAt", kind: Woke, at: at, ids: slices.Clone(ids)})
}

var directionVerbs = map[Kind]string{Woke: "wake", Crashed: "crash", Paused: "pause", Restarted: "restart"}

func (s Scenario) direct(d direction) Scenario {
	if d.at < 0 || d.at == Never {
		return s.refuse("node %d cannot %s at time %d, which is outside the clock's range",
			d.ids[0], directionVerbs[d.kind], d.at)
	}
	d.earlier, s.script = s.script, &d
	return s
}

// Async gives each message a random delay from min to max, both included. Links stay FIFO:
// a message that would overtake another arrives just after it.
func (s Scenario) Async(min, max int) Scenario {
	if min < 1 || max < min {
		return s.refuse("Async(%d, %d): delays need 1 ≤ min ≤ max", min, max)
	}
	s.minDelay, s.maxDelay = min, max
	return s
}

// Seed chooses all that is random: delays, the shape of a random network, and the numbers from [Ctx.Rand].
func (s Scenario) Seed(seed int) Scenario {
	s.seed = seed
	return s
}

// Limit sets how many events (wake-ups, arrivals and time-outs) a run may take before it fails.
// For n nodes the default is 2,000,000 + 200n², and at most 2,000,000,000.
func (s Scenario) Limit(events int) Scenario {
	if events < 1 {
		return s.refuse("Limit(%d): the limit must be at least 1", events)
	}
	s.limit = events
	return s
}

// Trace sets how many entries of its trace a run keeps; the default is 20,000.
// To draw or list anything beyond them, the run is replayed.
func (s Scenario) Trace(entries int) Scenario {
	if entries < 0 {
		return s.refuse("Trace(%d): the size is negative", entries)
	}
	s.traceSize = entries
	return s
}

func (s Scenario) eventLimit(n int) int {
	n = min(n, 10_000)
	return cmp.Or(s.limit, min(2_000_000+200*n*n, 2_000_000_000))
}

// network builds the network, or panics with the scenario's mistake.
func (s Scenario) network() *network {
	if s.err != nil {
		panic(badScenario(s.err))
	}
	if s.build == nil {
		panic(badScenario(errors.New("it has no nodes; start from a network such as sim.Ring")))
	}
	net, err := s.build(s.seed)
	if err != nil {
		panic(badScenario(err))
	}
	return net
}

// cues lists the directions of one kind.
func (s Scenario) cues(net *network, kind Kind) []cue {
	var cues []cue
	for d := s.script; d != nil; d = d.earlier {
		if d.kind != kind {
			continue
		}
		for _, id := range d.ids {
			index, ok := net.index(id)
			if !ok {
				panic(badScenario(fmt.Errorf("there is no node %d to %s at time %d", id, directionVerbs[kind], d.at)))
			}
			cues = append(cues, cue{d.at, d.until, d.actions, index, kind})
		}
	}
	return cues
}

// wakeUps lists them by time, then by node.
func (s Scenario) wakeUps(net *network) []wakeUp {
	var wakes []wakeUp
	for _, c := range s.cues(net, Woke) {
		wakes = append(wakes, wakeUp{c.at, c.index})
	}
	if wakes == nil {
		wakes = make([]wakeUp, len(net.ids))
		for i := range wakes {
			wakes[i].index = int32(i)
		}
		return wakes
	}
	slices.SortFunc(wakes, func(a, b wakeUp) int {
		return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.index, b.index))
	})
	return wakes
}
