package cache

import (
	"math"
	"math/bits"

	"github.com/gophernb/gophernb/stdlib/internal/turns"
	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// A Machine is a hierarchy with its memory and its counts. It shows as its [Report].
// It is for one goroutine at a time: [Machine.Parallel] is how to use several cores.
type Machine struct {
	// Accesses wait in a queue until it is full or the counts are wanted.
	// With several cores, each access is simulated at once.
	queue  [1 << 8]request
	queued uint8   // wraps round when the queue is full
	batch  uint8   // the queue is emptied when none of these bits of queued is set
	shift  uint8   // turns an address into the number of its line in L1
	busy   bool    // set while an access is simulated, to detect use by several goroutines
	heat   []tally // the counts behind the heat maps of all regions

	hierarchy Hierarchy
	cores     []core
	core      *core // the one that runs
	caches    [][]*level
	private   int // the number of private levels
	end       int // the first address that is not in use

	copies        []lineCopy // by line and core; nil with one core
	invalidations int
	watches       []*History
	threads       *turns.Group // during Parallel
	atomic        bool
}

type core struct {
	id     int
	levels []*level // the private ones and then the shared
	cycles int
}

// Arrays start at multiples of pageSize, as large ones really do. The first page stays unused.
const pageSize = 4096

// New returns a machine with empty caches. It panics, naming the parameter, if h cannot be built.
func (h Hierarchy) New() *Machine {
	h = h.complete()
	m := &Machine{hierarchy: h, cores: make([]core, h.Cores), caches: make([][]*level, len(h.Levels)), end: pageSize}
	m.core, m.shift = &m.cores[0], uint8(bits.TrailingZeros(uint(h.Levels[0].Line)))
	if h.Cores == 1 {
		m.batch = math.MaxUint8
	}
	for i, l := range h.Levels {
		for id := range m.cores {
			if id == 0 || !l.Shared {
				m.caches[i] = append(m.caches[i], newLevel(l, bits.TrailingZeros(uint(l.Line>>m.shift))))
			}
			m.cores[id].id = id
			m.cores[id].levels = append(m.cores[id].levels, m.caches[i][len(m.caches[i])-1])
		}
		if !l.Shared {
			m.private++
		}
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
// They can wait for each other only through traced arrays and [Machine.Atomic], not with real locks or channels.
func (m *Machine) Parallel(body func(core int)) {
	if m.threads != nil {
		fail("Parallel cannot be called inside Parallel")
	}
	before := m.core
	m.threads = turns.New(len(m.cores), body)
	defer func() {
		m.threads.Close()
		m.threads, m.core = nil, before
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
			m.core = &m.cores[id]
			if unfinished := m.threads.Run(id); unfinished {
				rest = append(rest, id)
			}
		}
		running = rest
	}
}

// Atomic runs f in one turn, so that no other core comes between its accesses, as in an atomic instruction.
func (m *Machine) Atomic(f func()) {
	m.pause()
	outer := m.atomic
	m.atomic = true
	defer func() { m.atomic = outer }()
	f()
}

// pause lets the other cores have their turns.
func (m *Machine) pause() {
	if m.threads != nil && !m.atomic {
		m.threads.Pause()
	}
}

// Reset sets all counts to zero and leaves the caches as they are, so that what follows is measured warm.
func (m *Machine) Reset() {
	m.flush()
	m.invalidations = 0
	for id := range m.cores {
		m.cores[id].cycles = 0
		for _, c := range m.cores[id].levels {
			c.seen += c.misses[Cold]
			c.hits, c.misses = 0, [causes]int{}
		}
	}
	clear(m.heat)
}

// flush simulates the accesses in the queue.
func (m *Machine) flush() {
	n := m.queued
	m.queued = 0
	m.serveQueue(int(n))
}

// serveQueue simulates the first n accesses in the queue. When consecutive accesses are to one line,
// all but the first are hits that change nothing, so they are only counted.
func (m *Machine) serveQueue(n int) {
	m.enter()
	heat, last, kept := m.heat, uint32(0), 0
	for _, r := range m.queue[:n] {
		heat[r.tally].accesses++
		if r.line != last {
			m.queue[uint8(kept)], last = r, r.line
			kept++
		}
	}
	l1 := m.core.levels[0]
	l1.hits += n - kept
	m.core.cycles += (n - kept) * l1.Latency
	m.serve(m.queue[:kept], FalseSharing)
	m.busy = false
}

func (m *Machine) enter() {
	if m.busy {
		fail("a machine is used by several goroutines at once; use its Parallel method to run on several cores")
	}
	m.busy = true
}

// serve sends requests of the running core through the levels.
// It returns the cause of the last miss in L1, or hit if there was none.
func (m *Machine) serve(requests []request, sharing Cause) Cause {
	inL1 := hit
	for i, c := range m.core.levels {
		missed := c.serve(requests, sharing)
		m.core.cycles += (len(requests) - len(missed)) * c.Latency
		requests = missed
		if len(missed) == 0 {
			break
		}
		if i == 0 {
			inL1 = c.cause
			heat := m.heat
			for _, r := range missed {
				heat[r.tally].misses++
			}
		}
	}
	m.core.cycles += len(requests) * m.hierarchy.Memory
	return inL1
}
