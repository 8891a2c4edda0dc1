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

// A naiveMachine has no MESI states. It asks the caches who has a line, and keeps the time of everything that happens to a byte.
type naiveMachine struct {
	Hierarchy
	caches     [][]*naiveCache // by core
	report     Report
	got, lost  map[[2]int]int // by core and line
	used       map[[2]int]int // by core and byte
	lastWrites map[int]int    // by byte
}

func newNaive(h Hierarchy) *naiveMachine {
	m := &naiveMachine{
		Hierarchy: h, caches: make([][]*naiveCache, h.Cores), report: Report{Levels: make([]Counts, len(h.Levels)), Cycles: make([]int, h.Cores)},
		got: map[[2]int]int{}, lost: map[[2]int]int{}, used: map[[2]int]int{}, lastWrites: map[int]int{},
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

func (m *naiveMachine) holds(core, line int) bool {
	return slices.ContainsFunc(m.caches[core], func(c *naiveCache) bool { return !c.Shared && c.has(line) })
}

func (m *naiveMachine) drop(core, line int) {
	for _, c := range m.caches[core] {
		if !c.Shared && c.has(line) {
			c.sets[c.set(line)], c.taken[line] = without(c.sets[c.set(line)], line), true
		}
	}
}

func (m *naiveMachine) access(core int, bytes []int, write bool) {
	m.report.Accesses++
	now, line, sharing, others := m.report.Accesses, bytes[0]/m.Levels[0].Line, FalseSharing, false
	if !m.holds(core, line) {
		m.got[[2]int{core, line}] = now
		if slices.ContainsFunc(bytes, func(b int) bool { return m.lastWrites[b] >= m.lost[[2]int{core, line}] }) {
			sharing = TrueSharing
		}
	}
	for other := range m.Cores {
		if write && other != core && m.holds(other, line) {
			if slices.ContainsFunc(bytes, func(b int) bool { return m.used[[2]int{other, b}] >= m.got[[2]int{other, line}] }) {
				sharing = TrueSharing
			}
			m.drop(other, line)
			m.report.Invalidations++
			m.lost[[2]int{other, line}], others = now, true
		}
	}
	if others {
		m.drop(core, line)
		m.got[[2]int{core, line}] = now
	}
	for _, b := range bytes {
		if m.used[[2]int{core, b}] = now; write {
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
		if shared = shared || random.IntN(4) < i+random.IntN(2); shared || h.Cores == 1 {
			line = min(64, line<<random.IntN(2))
		}
		ways := 1 + random.IntN(5)
		h.Levels = append(h.Levels, Level{Size: line * ways * (1 + random.IntN(4<<i)), Line: line, Ways: ways, Shared: shared, Replacement: Policy(random.IntN(2))})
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
			for b := r.base + i*r.size; b < r.base+(i+1)*r.size; b++ {
				if bytes = append(bytes, b); (b+1)%h.Levels[0].Line == 0 || b+1 == r.base+(i+1)*r.size {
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
