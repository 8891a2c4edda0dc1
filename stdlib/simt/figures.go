package simt

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// keptWarps is how many warps at each end of the grid can be drawn.
const keptWarps = 64

// A story is the first steps of a warp, kept so that they can be drawn.
type story struct {
	lanes int
	steps []step
	total int
}

func (s *story) add(next step) {
	s.total++
	if len(s.steps) < plot.MaxGridRows {
		s.steps = append(s.steps, next)
	}
}

func (r *Result) story(warp int) *story {
	within("the warp", warp, 0, r.Warps-1)
	if r.stories[warp] == nil {
		fail("warp %d cannot be drawn: only the first and last %d are kept", warp, keptWarps)
	}
	return r.stories[warp]
}

func numbers(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = strconv.Itoa(i)
	}
	return names
}

const (
	globalKind, sharedKind, workKind = "global memory", "shared memory", "arithmetic"
	branchKind, barrierKind          = "condition", "barrier"
	idleKind                         = "masked off"
)

// Warp draws a warp's first instructions, with the lanes that are active in each. Warps are numbered through
// the whole grid. Where an access takes several transactions, each lane has the number of the one that serves it.
func (r *Result) Warp(warp int) plot.Grid {
	story := r.story(warp)
	g := plot.Grid{
		Title: fmt.Sprint("Warp ", warp), ColumnLabel: "lane", Columns: numbers(story.lanes), Note: r.summary(),
		Kinds: []string{globalKind, branchKind, sharedKind, barrierKind, 5: workKind, plot.GreyKind: idleKind},
	}
	for row, s := range story.steps {
		name, kind, remark := s.describe()
		g.Rows = append(g.Rows, fmt.Sprintf("%d. %s%s", row, strings.Repeat("│ ", s.depth), name))
		g.Remarks = append(g.Remarks, remark)
		for lane := range story.lanes {
			cell := plot.Cell{Row: row, Column: lane, Kind: kind}
			switch {
			case s.active>>lane&1 == 0:
				cell.Kind, cell.Hollow = idleKind, true
			case s.kind >= branch:
				cell.Label = []string{"F", "T"}[s.taken>>lane&1]
			case s.transactions > 1:
				cell.Label = strconv.Itoa(int(s.served[lane]) + 1)
			}
			g.Cells = append(g.Cells, cell)
		}
	}
	if story.total > len(story.steps) {
		g.Title += fmt.Sprintf(": the first %d of %d steps", len(story.steps), story.total)
	}
	return g
}

func (s *step) describe() (name, kind, remark string) {
	switch s.kind {
	case work:
		return fmt.Sprint("work ", s.n), workKind, ""
	case barrier:
		return "sync", barrierKind, ""
	case branch, loop:
		name = "if"
		if s.kind == loop {
			name = "loop"
		}
		if s.taken != 0 && s.taken != s.active {
			remark = "diverges"
		}
		return name, branchKind, remark
	}
	name = [...]string{load: "load ", store: "store ", atomicAdd: "add to "}[s.kind] + s.name
	switch {
	case !s.shared:
		return name, globalKind, phrase.Count(s.transactions, "transaction")
	case s.transactions > 1:
		return name, sharedKind, fmt.Sprintf("%d-way bank conflict", s.transactions)
	}
	return name, sharedKind, "no conflict"
}

// Access draws a load or store, given by its row in [Result.Warp], from the memory's side.
// Each row is a transaction, and each word in it has the first lane that wants it.
func (r *Result) Access(warp, row int) plot.Grid {
	steps := r.story(warp).steps
	within("the row", row, 0, len(steps)-1)
	s := steps[row]
	name, kind, remark := s.describe()
	if s.kind > atomicAdd {
		fail("row %d of warp %d is %q, not an access", row, warp, name)
	}
	width := r.device.Segment / 4
	g := plot.Grid{
		Title:       fmt.Sprintf("Warp %d, %s: %s", warp, name, remark),
		ColumnLabel: "word of the segment",
		Rows:        make([]string, s.transactions),
		Kinds:       []string{globalKind, 2: sharedKind, plot.GreyKind: "moved in vain"},
		Note:        "A number is the first lane that wants the word.",
	}
	if s.shared {
		width, g.ColumnLabel, g.Kinds[plot.GreyKind] = WarpSize, "bank", "idle"
	}
	g.Columns = numbers(width)
	for i := range s.transactions * width {
		unused := plot.Cell{Row: i / width, Column: i % width, Kind: g.Kinds[plot.GreyKind], Hollow: true}
		g.Cells = append(g.Cells, unused)
	}
	for lane := range s.active.lanes {
		i, element := int(s.served[lane]), int(s.elements[lane])
		if cell := &g.Cells[i*width+element%width]; cell.Hollow {
			cell.Kind, cell.Label, cell.Hollow = kind, strconv.Itoa(lane), false
		}
		if first := element / width * width; s.shared {
			g.Rows[i] = fmt.Sprint("transaction ", i+1)
		} else {
			g.Rows[i] = fmt.Sprintf("%s[%d:%d]", s.name, first, first+width)
		}
	}
	return g
}
