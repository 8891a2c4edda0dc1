// Package compare is "gophernb run --check": it compares a run with the outputs that its notebook has stored.
//
// Everything is compared, apart from what the run marks as a measurement. Since the marks come from the run,
// the file needs none, and any tool may have saved it.
package compare

import (
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/internal/exit"
	"github.com/gophernb/gophernb/internal/origin"
	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/kernel/console"
	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/kernel/outputs"
)

// MeasuredTag is the cell tag that marks all of a cell's outputs as measurements.
const MeasuredTag = "measured"

const howToMark = `If an output is a measurement, such as a timing, mark it, and the rest is still compared:
    fmt.Println("the sum is", sum, "after", display.Measurement(took))
display.Measured() marks the rest of its cell, and the cell tag "measured" marks a whole cell.`

// A Check takes the events of a run, and then reports how they differ from the stored outputs.
type Check struct {
	nb    *notebook.Notebook
	mu    sync.Mutex
	cells map[*notebook.Cell]*checkedCell
	fresh outputs.Reducer
}

type checkedCell struct {
	stored []*notebook.Output
	marks  marks
}

// New returns the check of a notebook that is about to run.
func New(nb *notebook.Notebook) (*Check, error) {
	if nb.Script {
		return nil, exit.Usagef("%s is a script, which stores no outputs to check; "+
			"save a notebook with -o NAME.ipynb, and check that", nb.Path)
	}
	k := &Check{nb: nb, cells: map[*notebook.Cell]*checkedCell{}}
	k.fresh.Limit = func(c *notebook.Cell) int { return outputs.MaxText + uncutText(k.cells[c].stored) }
	hasRun := false
	for _, c := range nb.Cells {
		pass := func(e worker.Event) { k.fresh.Event(c, e) }
		tagged := c.HasTag(MeasuredTag)
		k.cells[c] = &checkedCell{stored: c.Outputs, marks: marks{pass: pass, rest: tagged, used: tagged}}
		hasRun = hasRun || c.Count > 0 || len(c.Outputs) > 0
	}
	if !hasRun {
		return nil, fmt.Errorf("%s has no stored outputs to check; "+
			"store them with: gophernb run %[1]s -o %[1]s", nb.Path)
	}
	return k, nil
}

// uncutText returns the size of the stored text, or 0 if a run has cut it. Other tools store more than gophernb does.
func uncutText(stored []*notebook.Output) (size int) {
	for _, o := range stored {
		if strings.Contains(o.Text, outputs.NotSaved) {
			return 0
		}
		size += len(o.Text)
	}
	return size
}

// Event takes an event of the cell c.
func (k *Check) Event(c *notebook.Cell, e worker.Event) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.cells[c].marks.event(e)
}

// Add takes the value or the failure of the cell c.
func (k *Check) Add(c *notebook.Cell, o *notebook.Output) {
	k.mu.Lock()
	defer k.mu.Unlock()
	m := &k.cells[c].marks
	m.flush()
	if m.rest {
		return
	}
	masked := *o
	masked.Data = m.maskBundle(o.Data)
	masked.Traceback = []string{m.mask(strings.Join(o.Traceback, "\n"))}
	k.fresh.Add(c, &masked)
}

// Report prints the differences and a summary, and returns whether there are no differences.
// The sources are those that the run has used; they may explain a difference.
func (k *Check) Report(out *console.Console, sources origin.Sources) bool {
	var compared, differ, skipped int
	var measured []string
	for _, c := range k.nb.Cells {
		cell := k.cells[c]
		if c.Count == 0 && len(cell.stored) == 0 {
			continue
		}
		if c.HasTag(notebook.SkipExecution) {
			skipped++
			continue
		}
		compared++
		if cell.marks.used {
			measured = append(measured, strconv.Itoa(c.Count))
		}
		if found := k.differences(c); len(found) > 0 {
			differ++
			out.Print(fmt.Sprintf("%s, %s\n%s\n", k.nb.Path, describe(c), strings.Join(found, "")))
		}
	}
	summary := fmt.Sprintf("all %d code cells gave their stored outputs", compared)
	if differ > 0 {
		summary = fmt.Sprintf("outputs differ in %d of %d code cells", differ, compared)
	}
	if len(measured) > 0 {
		summary += " (marked measurements are not compared, in cells: " + strings.Join(measured, ", ") + ")"
	}
	if skipped > 0 {
		summary += fmt.Sprintf("; not run, for the tag %s: %s", notebook.SkipExecution, phrase.Count(skipped, "cell"))
	}
	out.Say("gophernb: " + k.nb.Path + ": " + summary)
	if differ == 0 {
		return true
	}
	if unfixed := sources &^ origin.Seed; unfixed != 0 {
		out.Say(fmt.Sprintf("The cells used %v, which no seed fixes.", unfixed))
	}
	out.Say(howToMark)
	return false
}

func (k *Check) differences(c *notebook.Cell) []string {
	cell := k.cells[c]
	if outputs.AreStale(cell.stored) {
		return []string{"  its stored outputs are out of date, because the last run did not complete it\n"}
	}
	cell.marks.flush()
	return cell.marks.differences(cell.stored, k.fresh.Take(c))
}

func describe(c *notebook.Cell) string {
	if c.Count == 0 {
		return "an empty code cell"
	}
	first, _, _ := strings.Cut(strings.TrimSpace(c.Source), "\n")
	return fmt.Sprintf("code cell %d: %s", c.Count, shorten(first, 0))
}
