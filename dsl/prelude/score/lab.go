package score

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/gophernb/gophernb/internal/hosting"
)

// A Cell is code that the session has been given.
type Cell struct {
	Name, Source string
	// Line is the number of lines that come before Source in its file.
	Line int
}

// A Lab is the grader of a hand-out.
type Lab interface {
	// Has reports whether the cell has the test just as the hand-out has it.
	Has(test string, c Cell) bool
	// Grade runs the test on the code of the cells. Prints are silent there,
	// so it also reports whether a run in the notebook would end and could print something.
	Grade(ctx context.Context, test string, cells []Cell) (o Outcome, mayPrint bool, err error)
	// Sheet returns the tests, of which none has run.
	Sheet() Sheet
}

// OpenLab makes a [Lab] of the argument of the prelude's UseRules. The program that has the grader sets it.
var OpenLab = func(context.Context, string) (Lab, error) { return nil, errors.New("this program has no grader") }

// InNbgrader reports whether nbgrader runs the notebook.
func InNbgrader() bool { return os.Getenv("NBGRADER_EXECUTION") != "" }

// NoteCell adds a cell to those that a [Lab] grades, in place of an earlier one with the same text.
func NoteCell(c Cell) {
	state.Lock()
	defer state.Unlock()
	state.cells = append(slices.DeleteFunc(state.cells, func(old Cell) bool { return old.Source == c.Source }), c)
}

// UseRules opens the lab that grades the tests from now on.
func UseRules(rules string) error {
	state.Lock()
	isOpen := state.rules == rules
	state.Unlock()
	if isOpen {
		return nil
	}
	lab, err := OpenLab(hosting.Current().Owner().Context(), rules)
	hosting.Current().Poll()
	if err != nil {
		return err
	}
	state.Lock()
	defer state.Unlock()
	state.lab, state.rules = lab, rules
	return nil
}

// RunUnderRules is [Run], but leaves the verdict on a hand-out's test to its [Lab].
func RunUnderRules(name string, points float64, body func()) (o Outcome) {
	state.Lock()
	lab, cells := state.lab, slices.Clone(state.cells)
	state.Unlock()
	if lab == nil {
		return Run(name, points, body)
	}
	if !lab.Has(name, cells[len(cells)-1]) {
		o = Run(name, points, body)
		o.Note = "not as in the hand-out, so it ran without the lab's rules"
		record(o)
		return o
	}
	o, mayPrint, err := lab.Grade(hosting.Current().Owner().Context(), name, cells)
	hosting.Current().Poll()
	if err != nil {
		panic(err)
	}
	o.changed = hosting.Current().WatchCode(name)
	defer record(o)
	if mayPrint {
		Run(name, points, body)
	}
	return o
}

// CurrentSheet returns the card, with the lab's tests that have not run and with what the lab has besides.
func CurrentSheet() Sheet {
	state.Lock()
	lab := state.lab
	state.Unlock()
	if lab == nil {
		return Sheet{Card: Current()}
	}
	sheet := lab.Sheet()
	for _, o := range Current() {
		if i := slices.IndexFunc(sheet.Card, func(t Outcome) bool { return t.Name == o.Name }); i >= 0 {
			sheet.Card[i] = o
		} else {
			sheet.Card = append(sheet.Card, o)
		}
	}
	return sheet
}
