package cache

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// A State is what MESI says of one core's copy of a line.
type State uint8

// The states.
const (
	Invalid   State = iota // the core has no copy
	Shared                 // it may read, and others may have copies
	Exclusive              // it has the only copy, as in memory
	Modified               // it has the only copy, and has written to it
)

func (s State) String() string { return [...]string{"invalid", "shared", "exclusive", "modified"}[s] }

// A lineCopy is what one core knows of a line. The masks have a bit for each byte, or for each 64th of a longer line.
type lineCopy struct {
	state State
	// used has the bytes that this core has accessed since it last missed on the line. It outlasts an eviction,
	// until some core has the line to itself.
	used  uint64
	stale uint64 // the bytes that other cores have written since this core lost its copy
}

// serveShared simulates the one access in the queue when there are several cores.
//
// Two kinds of access are sharing misses: one to a line that another core has invalidated, and a write to a Shared
// line. As in Hennessy and Patterson, the sharing is true if the other core wrote the bytes that are now accessed,
// or used the bytes that are now written.
func (m *Machine) serveShared(r *Region, address, size int, write bool) {
	q := m.queue[0]
	m.queued = 0
	m.pause()
	m.enter()
	m.heat[q.tally].accesses++
	copies, bytes := m.copiesOf(q.line), m.mask(address, size)
	mine := &copies[m.core.id]

	// The bytes through which this core and the others really communicate.
	var communicated uint64
	if mine.state == Invalid {
		communicated = mine.stale
	}
	if write {
		communicated |= m.acquireForWrite(q.line, copies, bytes)
	} else if mine.state == Invalid {
		acquireForRead(mine, copies)
	}
	mine.used |= bytes

	sharing := FalseSharing
	if communicated&bytes != 0 {
		sharing = TrueSharing
	}
	m.queue[0] = q
	cause := m.serve(m.queue[:1], sharing)

	for _, h := range m.watches {
		if h.line != q.line {
			continue
		}
		h.Accesses++
		if len(h.Steps) < plot.MaxGridRows {
			element := r.elementName(address)
			h.add(Step{Core: m.core.id, Write: write, Element: element, Hit: cause == hit, Cause: cause}, copies)
		}
	}
	m.busy = false
}

// acquireForRead handles a read miss. The line arrives Exclusive if no other core has it.
// Otherwise every copy becomes Shared.
func acquireForRead(mine *lineCopy, copies []lineCopy) {
	state := Exclusive
	for id := range copies {
		if copies[id].state != Invalid {
			copies[id].state, state = Shared, Shared
		}
	}
	if state == Exclusive {
		for id := range copies {
			copies[id].used = 0
		}
	}
	*mine = lineCopy{state: state}
}

// acquireForWrite makes the running core's copy Modified and invalidates all others.
// It returns the bytes that the cores which shared the line had used.
func (m *Machine) acquireForWrite(line uint32, copies []lineCopy, bytes uint64) (usedByOthers uint64) {
	me := m.core.id
	var usedInEvicted uint64
	invalidatedAny := false
	for id := range copies {
		switch other := &copies[id]; {
		case id == me:
		case other.state == Invalid:
			usedInEvicted |= other.used
			*other = lineCopy{stale: other.stale | bytes}
		default:
			usedByOthers |= other.used
			invalidatedAny = true
			m.invalidate(id, line)
			m.invalidations++
			*other = lineCopy{stale: bytes}
		}
	}

	switch mine := &copies[me]; mine.state {
	case Exclusive, Modified:
		mine.state = Modified
	case Shared:
		// Evictions are silent, so the core must use the bus even if no other copy is left.
		// This upgrade costs as much as fetching the line again.
		m.invalidate(me, line)
		if !invalidatedAny {
			usedByOthers = usedInEvicted
		}
		fallthrough
	case Invalid:
		*mine = lineCopy{state: Modified}
	}
	return usedByOthers
}

// copiesOf returns each core's copy of a line. It first marks as Invalid the copies that have been evicted.
func (m *Machine) copiesOf(line uint32) []lineCopy {
	copies := m.copies[int(line)*len(m.cores):][:len(m.cores)]
	for id := range copies {
		if copies[id].state != Invalid && !m.holds(id, line) {
			copies[id] = lineCopy{used: copies[id].used}
		}
	}
	return copies
}

func (m *Machine) holds(core int, line uint32) bool {
	for _, c := range m.cores[core].levels[:m.private] {
		if c.holds(line) {
			return true
		}
	}
	return false
}

func (m *Machine) invalidate(core int, line uint32) {
	for _, c := range m.cores[core].levels[:m.private] {
		c.invalidate(line)
	}
}

// mask returns the bits of a lineCopy's masks that stand for size bytes at an address.
func (m *Machine) mask(address, size int) uint64 {
	grain := max(m.shift, 6) - 6
	offset := address & (1<<m.shift - 1)
	first, last := offset>>grain, (offset+size-1)>>grain
	return ^uint64(0) >> (63 - last + first) << first
}

// A History is the first [plot.MaxGridRows] accesses to one line.
// It shows as a row for each access, with the line's state in every core.
type History struct {
	Steps []Step
	// Accesses also counts those that are not kept.
	Accesses int

	line  uint32
	title string
	cores int
}

// A Step is an access to a watched line.
type Step struct {
	Core    int
	Write   bool
	Element string // such as "x[3]"
	// Hit says whether L1 hit. If not, Cause says why.
	Hit   bool
	Cause Cause
	// States has each core's state after the access.
	States []State
}

func (r *Region) watch(offset int) *History {
	m := r.machine
	if m.copies == nil || m.private == 0 {
		fail("Watch needs several cores with private caches; make the machine with Multicore")
	}
	address := r.base + offset
	h := &History{line: uint32(address >> m.shift), title: "The line of " + r.elementName(address), cores: len(m.cores)}
	m.watches = append(m.watches, h)
	return h
}

func (h *History) add(s Step, copies []lineCopy) {
	for _, c := range copies {
		s.States = append(s.States, c.state)
	}
	h.Steps = append(h.Steps, s)
}

// Grid has a row for each step and a column for each core.
func (h *History) Grid() plot.Grid {
	kinds := []string{Shared.String(), Modified.String(), Exclusive.String(), plot.GreyKind: Invalid.String()}
	g := plot.Grid{Title: h.title, Kinds: kinds}
	for id := range h.cores {
		g.Columns = append(g.Columns, fmt.Sprint("core ", id))
	}
	for row, s := range h.Steps {
		verb, remark := "reads", "hit"
		if s.Write {
			verb = "writes"
		}
		if !s.Hit {
			remark = "miss: " + s.Cause.String()
		}
		g.Rows = append(g.Rows, fmt.Sprintf("core %d %s %s", s.Core, verb, s.Element))
		g.Remarks = append(g.Remarks, remark)
		for id, state := range s.States {
			letter := "ISEM"[state : state+1]
			cell := plot.Cell{Row: row, Column: id, Kind: state.String(), Label: letter, Hollow: state == Invalid}
			g.Cells = append(g.Cells, cell)
		}
	}
	if h.Accesses > len(h.Steps) {
		g.Note = fmt.Sprintf("The first %d of %d accesses.", len(h.Steps), h.Accesses)
	}
	return g
}

// Display draws the grid.
func (h *History) Display() display.Bundle { return h.Grid().Display() }

func (h *History) String() string { return h.Grid().String() }
