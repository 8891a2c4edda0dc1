package cache

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

// A naiveCache keeps each set as a list, the newest line first.
type naiveCache struct {
	Level
	sets        map[int][]int
	ideal       []int
	seen, taken map[int]bool
}

func without(lines []int, line int) []int {
	return slices.DeleteFunc(lines, func(l int) bool { return l == line })
}

func renew(lines []int, line, most int) []int {
	lines = slices.Insert(without(lines, line), 0, line)
	return lines[:min(len(lines), most)]
}

func (c *naiveCache) set(line int) int { return line % (c.Size / c.Line / c.Ways) }

func (c *naiveCache) has(line int) bool { return slices.Contains(c.sets[c.set(line)], line) }

func (c *naiveCache) access(address int, sharing Cause) Cause {
	line, cause := address/c.Line, Capacity
	switch {
	case c.has(line):
		cause = hit
	case !c.seen[line]:
		cause = Cold
	case c.taken[line]:
		cause = sharing
	case slices.Contains(c.ideal, line):
		cause = Conflict
	}
	if cause != hit || c.Replacement == LRU {
		c.sets[c.set(line)] = renew(c.sets[c.set(line)], line, c.Ways)
	}
	c.ideal, c.seen[line], c.taken[line] = renew(c.ideal, line, c.Size/c.Line), true, false
	return cause
}

// A busRequest is what a cache puts on the bus.
type busRequest int

const (
	noRequest busRequest = iota
	busRead
	busReadExclusive
	busUpgrade
)

// processorSide is the half of MESI's state diagram that the core's own accesses drive. For each state, it gives
// the requests that a read and a write cause. It depends on the core's own state alone.
var processorSide = map[State]struct{ read, write busRequest }{
	Invalid:   {busRead, busReadExclusive},
	Shared:    {noRequest, busUpgrade},
	Exclusive: {noRequest, noRequest},
	Modified:  {noRequest, noRequest},
}

// snoopSide is the other half: the state in which another core's request leaves a valid copy.
var snoopSide = map[busRequest]State{busRead: Shared, busReadExclusive: Invalid, busUpgrade: Invalid}

// A pair is a core with a line or a byte.
type pair [2]int

// A naiveMachine follows MESI's state diagram. To tell true sharing from false, it keeps the time of everything
// that happens to a line or a byte.
type naiveMachine struct {
	Hierarchy
	caches     [][]*naiveCache // by core
	report     Report
	states     map[pair]State
	got, lost  map[pair]int // when a core last missed on a line, and when its copy was last invalidated
	used       map[pair]int // when a core last accessed a byte
	lastWrites map[int]int  // when any core last wrote a byte
	owned      map[int]int  // when a line last became one core's own
}

func newNaive(h Hierarchy) *naiveMachine {
	m := &naiveMachine{
		Hierarchy: h,
		caches:    make([][]*naiveCache, h.Cores),
		report:    Report{Levels: make([]Counts, len(h.Levels)), Cycles: make([]int, h.Cores)},
		states:    map[pair]State{},
		got:       map[pair]int{}, lost: map[pair]int{}, used: map[pair]int{},
		lastWrites: map[int]int{}, owned: map[int]int{},
	}
	for core := range m.caches {
		for i, l := range h.Levels {
			c := &naiveCache{Level: l, sets: map[int][]int{}, seen: map[int]bool{}, taken: map[int]bool{}}
			if l.Shared && core > 0 {
				c = m.caches[0][i]
			}
			m.caches[core] = append(m.caches[core], c)
		}
	}
	return m
}

// state returns the state of a core's copy. An eviction makes it Invalid, and tells no other core.
func (m *naiveMachine) state(core, line int) State {
	if slices.ContainsFunc(m.caches[core], func(c *naiveCache) bool { return !c.Shared && c.has(line) }) {
		return m.states[pair{core, line}]
	}
	return Invalid
}

func (m *naiveMachine) drop(core, line int) {
	for _, c := range m.caches[core] {
		if !c.Shared && c.has(line) {
			c.sets[c.set(line)], c.taken[line] = without(c.sets[c.set(line)], line), true
		}
	}
}

// snoop shows a core's request to all other cores, and returns those that had a copy.
func (m *naiveMachine) snoop(core, line int, request busRequest) (holders []int) {
	for other := range m.Cores {
		if other == core || m.state(other, line) == Invalid {
			continue
		}
		holders = append(holders, other)
		m.states[pair{other, line}] = snoopSide[request]
		if snoopSide[request] == Invalid {
			m.drop(other, line)
			m.report.Invalidations++
			m.lost[pair{other, line}] = m.report.Accesses
		}
	}
	return holders
}

// sharing says whether a request, if it is due to sharing, is due to true or false sharing.
func (m *naiveMachine) sharing(core, line int, bytes []int, request busRequest, holders []int) Cause {
	sharers := holders
	if request == busUpgrade && len(holders) == 0 {
		for other := range m.Cores {
			if other != core && m.got[pair{other, line}] >= m.owned[line] {
				sharers = append(sharers, other)
			}
		}
	}
	for _, b := range bytes {
		writtenSinceLost := m.lastWrites[b] >= m.lost[pair{core, line}]
		usedBySharer := slices.ContainsFunc(sharers, func(other int) bool {
			return m.used[pair{other, b}] >= m.got[pair{other, line}]
		})
		if request != busUpgrade && writtenSinceLost || request != busRead && usedBySharer {
			return TrueSharing
		}
	}
	return FalseSharing
}

func (m *naiveMachine) access(core int, bytes []int, write bool) {
	m.report.Accesses++
	now, line := m.report.Accesses, bytes[0]/m.Levels[0].Line
	state := m.state(core, line)
	request := processorSide[state].read
	if write {
		request = processorSide[state].write
	}
	sharing := FalseSharing
	if request != noRequest {
		holders := m.snoop(core, line, request)
		sharing = m.sharing(core, line, bytes, request, holders)
		if request == busUpgrade {
			m.drop(core, line) // Whatever needs the bus misses the private levels.
		}
		m.got[pair{core, line}] = now
		state = Shared
		if write || len(holders) == 0 {
			state, m.owned[line] = Exclusive, now
		}
	}
	if write {
		state = Modified
	}
	m.states[pair{core, line}] = state
	for _, b := range bytes {
		m.used[pair{core, b}] = now
		if write {
			m.lastWrites[b] = now
		}
	}
	for i, c := range m.caches[core] {
		cause := c.access(bytes[0], sharing)
		if cause == hit {
			m.report.Levels[i].Hits++
			m.report.Cycles[core] += c.Latency
			return
		}
		m.report.Levels[i].Misses++
		m.report.Levels[i].By[cause]++
	}
	m.report.Cycles[core] += m.Memory
}

func randomHierarchy(random *rand.Rand) Hierarchy {
	h := Hierarchy{Cores: 1 + random.IntN(4)}
	line, shared := 8<<random.IntN(4), false
	for i := range 1 + random.IntN(3) {
		shared = shared || random.IntN(4) < i+random.IntN(2)
		if shared || h.Cores == 1 {
			line = min(64, line<<random.IntN(2))
		}
		ways, sets := 1+random.IntN(5), 1+random.IntN(4<<i)
		policy := Policy(random.IntN(2))
		level := Level{Size: line * ways * sets, Line: line, Ways: ways, Shared: shared, Replacement: policy}
		h.Levels = append(h.Levels, level)
	}
	return h.complete()
}

func TestAgainstNaiveTwin(t *testing.T) {
	var total [causes]int
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		h := randomHierarchy(random)
		m, twin := h.New(), newNaive(h)
		regions := []*Region{m.Region("a", 100, 8), m.Region("b", 40, 1+random.IntN(100))}
		i := 0
		for range 1000 {
			r, core, write := regions[random.IntN(5)/4], random.IntN(h.Cores), random.IntN(3) == 0
			i = (i + random.IntN(1<<random.IntN(7))) % r.n
			m.On(core)
			r.touch(i, write)
			var bytes []int
			end := r.base + (i+1)*r.size
			for b := r.base + i*r.size; b < end; b++ {
				bytes = append(bytes, b)
				if (b+1)%h.Levels[0].Line == 0 || b+1 == end {
					twin.access(core, bytes, write)
					bytes = nil
				}
			}
		}
		if got := m.Report(); !reflect.DeepEqual(got, twin.report) {
			t.Fatalf("seed %d, %+v:\n%v\nthe twin has\n%v", seed, h, got, twin.report)
		}
		for cause, n := range twin.report.Levels[0].By {
			total[cause] += n
		}
	}
	if slices.Min(total[:]) < 1000 {
		t.Errorf("some cause is hardly tested: %v", total)
	}
}
