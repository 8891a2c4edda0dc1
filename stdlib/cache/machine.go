package cache

import (
	"errors"
	"slices"

	"github.com/gophernb/gophernb/stdlib/internal/turns"
	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// A Machine is a hierarchy with its memory and its counts. It shows as its [Report].
// It is for one goroutine at a time: [Machine.Parallel] is how to use several cores.
type Machine struct {
	// A run of accesses to one line is the common case. With one core, all but the first are hits that change nothing,
	// and only their region counts them.
	last  int    // the line of the last access, or 0 with several cores
	shift uint8  // from an address to its line in L1
	busy  bool   // catches goroutines
	l1    *level // if there is only one core

	hierarchy Hierarchy
	cores     []core
	core      *core // the one that runs
	caches    [][]*level
	private   int // how many levels are
	end       int // of the addresses in use
	regions   []*Region

	copies        []lineCopy // by line and core; nil with one core
	invalidations int
	watches       []*History
	threads       *turns.Group // during Parallel
}

type core struct {
	id     int
	levels []*level // the private ones and then the shared
	// served counts the accesses by how many levels they missed. Those that take the shortcut are left out.
	served [MaxLevels + 1]int
}

// Arrays start at multiples of pageSize, as large ones really do. The first page stays unused.
const pageSize = 4096

// New returns a machine with empty caches. It panics, naming the parameter, if h cannot be built.
func (h Hierarchy) New() *Machine {
	h = h.complete()
	m := &Machine{hierarchy: h, cores: make([]core, h.Cores), caches: make([][]*level, len(h.Levels)), end: pageSize}
	for id := range m.cores {
		m.cores[id] = core{id: id, levels: make([]*level, len(h.Levels))}
		var c *level
		for i, l := range slices.Backward(h.Levels) {
			if id > 0 && l.Shared {
				c = m.caches[i][0]
			} else {
				c = newLevel(l, c)
				m.caches[i] = append(m.caches[i], c)
			}
			if m.cores[id].levels[i] = c; !l.Shared {
				m.private = max(m.private, i+1)
			}
		}
	}
	m.core = &m.cores[0]
	if m.shift = m.core.levels[0].shift; h.Cores == 1 {
		m.l1 = m.core.levels[0]
	}
	return m
}

// Hierarchy returns what m was built from, with the defaults filled in.
func (m *Machine) Hierarchy() Hierarchy { return m.hierarchy.complete() }

// On makes the accesses that follow come from a core. At first they come from core 0.
func (m *Machine) On(core int) {
	within("the core", core, 0, len(m.cores)-1)
	if m.threads != nil {
		fail("On cannot be called inside Parallel")
	}
	m.core = &m.cores[core]
}

// Parallel runs body on every core, and returns when all have finished. The cores take turns, with one access each.
// They can wait for each other only through traced arrays, not with locks or channels.
func (m *Machine) Parallel(body func(core int)) {
	if m.threads != nil {
		fail("Parallel cannot be called inside Parallel")
	}
	before := m.core
	m.threads = turns.New(len(m.cores), body)
	defer func() {
		m.threads.Close()
		m.threads, m.core, m.busy = nil, before, false
	}()
	running := make([]int, len(m.cores))
	for id := range running {
		running[id] = id
	}
	for round := 0; len(running) > 0; round++ {
		if round%256 == 0 {
			interrupt.Check()
		}
		rest := running[:0]
		for _, id := range running {
			if m.core = &m.cores[id]; m.threads.Run(id) {
				rest = append(rest, id)
			}
		}
		running = rest
	}
}

// Reset sets all counts to zero and leaves the caches as they are, so that what follows is measured warm.
func (m *Machine) Reset() {
	m.invalidations = 0
	for id := range m.cores {
		clear(m.cores[id].served[:])
		for _, c := range m.cores[id].levels {
			c.hits, c.misses = 0, [causes]int{}
		}
	}
	for _, r := range m.regions {
		clear(r.heat)
	}
}

func (m *Machine) enter() {
	if m.busy {
		panic(errBusy)
	}
	m.busy = true
}

var errBusy = errors.New("cache: a machine is used by several goroutines at once; use its Parallel method to run on several cores")
