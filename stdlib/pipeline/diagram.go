package pipeline

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/stdlib/plot"
)

// A recorder keeps what happens to some of the ops that are fetched. A nil one keeps nothing.
type recorder struct {
	skip, want int
	depth      int
	rows       []*row
	waiting    []mark // the stalls of the op that is fetched next
}

// A row is what happened to one op, cycle by cycle.
type row struct {
	text      string
	marks     []mark
	forwarded []*row // the rows whose results were forwarded to this one
	started   int    // the cycle in which they were forwarded
	flushed   bool
	remark    string
}

type mark struct {
	cycle int
	stage stage
	stall
}

func (d *recorder) beforeFetch(cycle int, why stall) {
	if d != nil {
		d.waiting = append(d.waiting, mark{cycle: cycle, stall: why})
	}
}

func (d *recorder) add(o *op, cycle int) {
	if d == nil {
		return
	}
	d.skip--
	if d.skip < 0 && len(d.rows) < d.want {
		o.row = &row{text: o.text, marks: d.waiting}
		d.rows = append(d.rows, o.row)
		d.mark(o, cycle, stall{cause: working})
	}
	d.waiting = nil
}

func (d *recorder) mark(o *op, cycle int, why stall) {
	o.row.marks = append(o.row.marks, mark{cycle, o.stage, why})
}

func (d *recorder) redirected(o *op) {
	if d == nil {
		return
	}
	d.waiting = slices.DeleteFunc(d.waiting, func(m mark) bool { return m.cause != Control })
	switch {
	case o.row == nil || len(d.waiting) > 0:
	case !o.decided:
		o.row.remark = "target known after ID"
	case o.class == indirect:
		o.row.remark = "target known after EX"
	case o.taken:
		o.row.remark = "mispredicted: it is taken"
	default:
		o.row.remark = "mispredicted: it is not taken"
	}
}

func (d *recorder) stageName(s stage) string {
	if s >= decode {
		return [...]string{decode: "ID", execute: "EX", access: "MEM", writeBack: "WB"}[s]
	}
	if d.depth == 5 {
		return "IF"
	}
	return fmt.Sprint("IF", int(s)+d.depth-3)
}

// Diagram draws n instructions against the cycles, with the cause of each stall, and an arrow for each forwarded value.
// It skips the first ones, counting in the order of fetch, with those that were flushed.
func (r *Result) Diagram(skip, n int) plot.Grid {
	fetched := r.Instructions + r.Flushed
	if skip < 0 || skip >= fetched || n < 1 {
		fail("cannot draw %d instructions after the first %d: %d were fetched", n, skip, fetched)
	}
	// A run keeps no history, so it is repeated, until the last of the rows is finished.
	m := newMachine(r.program, r.CPU)
	d := &recorder{skip: skip, want: min(n, plot.MaxGridRows), depth: m.Depth}
	m.diagram = d
	for m.step() {
		if len(d.rows) == d.want && !m.drawing() {
			break
		}
	}
	g := d.grid()
	g.Title, g.Note = r.CPU.String(), r.summary()+"."
	if len(g.Rows) < fetched {
		g.Note += fmt.Sprintf(" These are %d to %d of the %d that were fetched.", skip+1, skip+len(g.Rows), fetched)
	}
	return g
}

// drawing reports whether an op in flight has a row.
func (m *machine) drawing() bool {
	for n := m.oldest; n < m.newest; n++ {
		if m.op(n).row != nil {
			return true
		}
	}
	return false
}

const atWork, flushed = "at work", "flushed"

var stallLabels = [causes]string{Data: "data", LoadUse: "load", Name: "name", Structural: "busy", Control: "ctrl"}

func (d *recorder) grid() plot.Grid {
	g := plot.Grid{ColumnLabel: "cycle", Kinds: []string{
		atWork, Data.String(), Structural.String(), flushed, Name.String(), LoadUse.String(), Control.String(),
		plot.GreyKind: InOrder.String(),
	}}
	first, last := d.rows[0].marks[0].cycle, 0
	origins := map[*row]int{} // The cell of row r in a cycle is g.Cells[origins[r]+cycle].
	for i, r := range d.rows {
		g.Rows, g.Remarks = append(g.Rows, r.text), append(g.Remarks, r.remarks())
		origins[r] = len(g.Cells) - r.marks[0].cycle
		for _, source := range slices.Compact(r.forwarded) {
			g.Links = append(g.Links, plot.Link{From: origins[source] + r.started - 1, To: origins[r] + r.started})
		}
		for _, m := range r.marks {
			cell := plot.Cell{Row: i, Column: m.cycle - first, Kind: m.cause.String(), Hollow: true}
			last = max(last, m.cycle)
			if m.cause == working {
				cell.Kind, cell.Label, cell.Hollow = atWork, d.stageName(m.stage), false
			} else {
				cell.Label = stallLabels[m.cause]
			}
			if r.flushed {
				cell.Kind = flushed
			}
			g.Cells = append(g.Cells, cell)
		}
	}
	for cycle := first; cycle <= last; cycle++ {
		g.Columns = append(g.Columns, strconv.Itoa(cycle))
	}
	return g
}

// remarks says in words what an op has waited for.
func (r *row) remarks() string {
	if r.flushed {
		return flushed
	}
	var parts []string
	counts := map[stall]int{}
	for _, m := range r.marks {
		counts[m.stall]++
	}
	for _, m := range r.marks {
		if n := counts[m.stall]; n > 0 && m.cause == Name {
			parts = append(parts, fmt.Sprintf("waits %d to overwrite %s", n, m.what))
		} else if n > 0 && m.what != "" {
			parts = append(parts, fmt.Sprintf("waits %d for %s", n, m.what))
		}
		delete(counts, m.stall)
	}
	if r.remark != "" {
		parts = append(parts, r.remark)
	}
	return strings.Join(parts, "; ")
}
