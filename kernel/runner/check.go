package runner

import (
	"fmt"
	"strings"
	"sync"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/stdlib/display"
)

// A check compares a run with the outputs that its notebook had stored. A nil check does nothing.
//
// It is the run that says which outputs are measured, so the file needs no marks, and any tool may have saved it.
type check struct {
	mu     sync.Mutex
	cells  map[*notebook.Cell]*checkedCell
	record *record // Of the fresh outputs.
}

type checkedCell struct {
	stored []*notebook.Output
	// fresh has the outputs up to the point where the cell began to measure, which cut says that it did.
	fresh         notebook.Cell
	cut, measured bool
}

func newCheck(nb *notebook.Notebook) (*check, error) {
	if nb.Script {
		return nil, usagef("%s is a script, which stores no outputs to check; save a notebook with -o NAME.ipynb, and check that", nb.Path)
	}
	k := &check{cells: map[*notebook.Cell]*checkedCell{}, record: newRecord()}
	hasRun := false
	for _, c := range nb.Cells {
		k.cells[c] = &checkedCell{stored: c.Outputs}
		k.record.extra[&k.cells[c].fresh] = uncutText(c.Outputs)
		hasRun = hasRun || c.Count > 0 || len(c.Outputs) > 0
	}
	if !hasRun {
		return nil, fmt.Errorf("%s has no stored outputs to check; store them with: gophernb run %[1]s -o %[1]s", nb.Path)
	}
	return k, nil
}

// uncutText returns the size of the printed text in outputs, or 0 if a run has cut it. Other tools save more than [maxSaved].
func uncutText(outputs []*notebook.Output) (size int) {
	for _, o := range outputs {
		if strings.Contains(o.Text, notSaved) {
			return 0
		}
		size += len(o.Text)
	}
	return size
}

// with calls f with what is known of c.
func (k *check) with(c *notebook.Cell, f func(*checkedCell)) {
	if k != nil {
		k.mu.Lock()
		defer k.mu.Unlock()
		f(k.cells[c])
	}
}

func (k *check) event(c *notebook.Cell, e worker.Event) {
	k.with(c, func(cell *checkedCell) {
		switch mark := e.Display.Mark; {
		case mark == display.MeasuredRest:
			cell.cut, cell.measured = true, true
			return
		case mark == display.MeasuredLine:
			cell.measured, e = true, worker.Event{Stream: worker.Stdout, Text: anything}
		case cell.cut && e.Display.Update: // It may replace what was shown before the cut.
			e.Display.Bundle = display.Bundle{display.Text: anything}
		}
		if !cell.cut || e.Display.Update {
			k.record.event(&cell.fresh, e)
		}
	})
}

// end takes the value of a cell's last expression, or its failure.
func (k *check) end(c *notebook.Cell, value display.Bundle, failure *dsl.Error) {
	k.with(c, func(cell *checkedCell) {
		switch {
		case cell.cut:
		case failure != nil:
			k.record.fail(&cell.fresh, failure)
		case value != nil:
			k.record.result(&cell.fresh, value)
		}
	})
}

// report prints the differences in the cells that have run, and sums up. It returns whether there are none.
func (k *check) report(nb *notebook.Notebook, console *console) bool {
	k.record.finish()
	var ran, differ int
	var measured []string
	for _, c := range nb.Cells {
		if c.Count == 0 {
			continue
		}
		ran++
		cell := k.cells[c]
		if cell.measured {
			measured = append(measured, fmt.Sprint(c.Count))
		}
		if found := differences(cell.stored, cell.fresh.Outputs, cell.cut); len(found) > 0 {
			differ++
			first, _, _ := strings.Cut(strings.TrimSpace(c.Source), "\n")
			console.print(fmt.Sprintf("%s, code cell %d: %s\n%s\n", nb.Path, c.Count, shorten(first, 0), strings.Join(found, "")))
		}
	}
	summary := fmt.Sprintf("gophernb: %s: all %d code cells gave their stored outputs", nb.Path, ran)
	if differ > 0 {
		summary = fmt.Sprintf("gophernb: %s: outputs differ in %d of %d code cells", nb.Path, differ, ran)
	}
	if len(measured) > 0 {
		summary += " (measurements are not compared, in cells: " + strings.Join(measured, ", ") + ")"
	}
	console.say(summary)
	return differ == 0
}
