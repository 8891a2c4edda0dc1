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
	used  uint64 // by this core, since it last missed on the line
	stale uint64 // written by others, since it lost the copy
}

// serveShared simulates the one access in the queue when there are several cores.
//
// A miss on a line that was invalidated, or a write that must invalidate other copies, is for sharing. That is true sharing if
// another core has written these very bytes, or has used those that are now written, as Hennessy and Patterson define it.
func (m *Machine) serveShared(r *Region, address, size int, write bool) {
	q := m.queue[0]
	m.queued = 0
	m.pause()
	m.enter()
	m.heat[q.tally].accesses++
	line, me := q.line, m.core.id
	copies, bytes := m.copiesOf(line), m.mask(address, size)
	mine := &copies[me]
	sharing, others := FalseSharing, false
	if mine.state == Invalid && mine.stale&bytes != 0 {
		sharing = TrueSharing
	}
	for id := range copies {
		switch other := &copies[id]; {
		case id == me:
		case other.state == Invalid && write:
			other.stale |= bytes
		case other.state == Invalid:
		case write:
			if other.used&bytes != 0 {
				sharing = TrueSharing
			}
			m.invalidate(id, line)
			m.invalidations++
			others, *other = true, lineCopy{stale: bytes}
		default:
			others, other.state = true, Shared
		}
	}
	if write && others {
		m.invalidate(me, line) // asking for a shared line costs as much as getting it anew
		mine.used = 0
	}
	m.queue[0] = q
	cause := m.serve(m.queue[:1], sharing)

	if mine.state == Invalid {
		if *mine = (lineCopy{state: Exclusive}); others {
			mine.state = Shared
		}
	}
	if mine.used |= bytes; write {
		mine.state = Modified
	}
	for _, h := range m.watches {
		if h.line != line {
			continue
		}
		if h.Accesses++; len(h.Steps) < plot.MaxGridRows {
			h.add(Step{Core: me, Write: write, Element: r.elementName(address), Hit: cause == hit, Cause: cause}, copies)
		}
	}
	m.busy = false
}

// copiesOf returns each core's copy of a line. It is here that evictions are noticed.
func (m *Machine) copiesOf(line uint32) []lineCopy {
	copies := m.copies[int(line)*len(m.cores):][:len(m.cores)]
	for id := range copies {
		if copies[id].state != Invalid && !m.holds(id, line) {
			copies[id] = lineCopy{}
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

func (m *Machine) mask(address, size int) uint64 {
	grain := max(m.shift, 6) - 6
	offset := address & (1<<m.shift - 1)
	first, last := offset>>grain, (offset+size-1)>>grain
	return ^uint64(0) >> (63 - last + first) << first
}

// A History is the first [plot.MaxGridRows] accesses to one line. It shows as a row for each, with the line's state in every core.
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
	h := &History{line: uint32((r.base + offset) >> m.shift), title: "The line of " + r.elementName(r.base+offset), cores: len(m.cores)}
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
	g := plot.Grid{Title: h.title, Kinds: []string{Shared.String(), Modified.String(), Exclusive.String(), plot.GreyKind: Invalid.String()}}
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
		g.Rows, g.Remarks = append(g.Rows, fmt.Sprintf("core %d %s %s", s.Core, verb, s.Element)), append(g.Remarks, remark)
		for id, state := range s.States {
			g.Cells = append(g.Cells, plot.Cell{Row: row, Column: id, Kind: state.String(), Label: "ISEM"[state : state+1], Hollow: state == Invalid})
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
