// Package parameters puts the values that -p gives into a notebook, as cells that set them.
package parameters

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/gophernb/gophernb/internal/exit"
	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/stdlib/param"
)

// Cell returns the first code cell that is tagged "parameters", or nil.
func Cell(nb *notebook.Notebook) *notebook.Cell {
	for _, c := range nb.Cells {
		if c.Runs() && c.HasTag(notebook.Parameters) {
			return c
		}
	}
	return nil
}

// Inject adds cells that set the parameters, in place of those of an earlier run, as papermill does.
// Variables are set after the cell that declares them, and the rest before any code can call Param.
// It returns the names that only the run can show to be right; see [CheckRead].
func Inject(nb *notebook.Notebook, settings []param.Setting) (unseen []string, err error) {
	if len(settings) == 0 {
		return nil, nil
	}
	m := scan(nb)
	given := map[string]bool{}
	var early, late strings.Builder
	for _, s := range settings {
		lines := &early
		switch {
		case given[s.Name]:
			return nil, exit.Usagef("the parameter %s is given twice", s.Name)
		case slices.Contains(m.params, s.Name):
		case slices.Contains(m.variables, s.Name):
			lines = &late
		case m.open && param.IsName(s.Name):
			unseen = append(unseen, s.Name)
		default:
			return nil, exit.Usagef("%w", unknown(nb, s.Name, slices.Concat(m.params, m.variables)))
		}
		given[s.Name] = true
		fmt.Fprintf(lines, "\n%%param %s=%s", s.Name, onOneLine(s.Value))
	}
	if d, found := m.leftBehind(given); found {
		return nil, exit.Usagef("the parameters cell of %s computes %s from %s, but %[3]s is set after that cell, "+
			"so %[2]s would keep its default: move %[2]s to a later cell, or set it too", nb.Path, d.name, d.from)
	}

	nb.Cells = slices.DeleteFunc(nb.Cells, func(c *notebook.Cell) bool { return c.HasTag(notebook.InjectedParameters) })
	insert := func(at int, lines string) {
		if lines != "" {
			injected := notebook.TaggedCode("// Parameters"+lines, notebook.InjectedParameters)
			nb.Cells = slices.Insert(nb.Cells, at, injected)
		}
	}
	insert(slices.Index(nb.Cells, Cell(nb))+1, late.String())
	insert(slices.IndexFunc(nb.Cells, (*notebook.Cell).Runs), early.String())
	return unseen, nil
}

// onOneLine quotes a value that would not come through as the rest of a magic's line.
func onOneLine(value string) string {
	isTrimmed := value != "" && value == strings.TrimSpace(value)
	hidesLaterCells := strings.Contains(value, "`") || strings.Contains(value, "/*") // In a script.
	if !isTrimmed || hidesLaterCells || strings.ContainsFunc(value, unicode.IsControl) {
		return param.Quote(value)
	}
	return value
}

func unknown(nb *notebook.Notebook, name string, known []string) error {
	known = slices.Compact(slices.Sorted(slices.Values(known)))
	advice := phrase.DidYouMean(name, known)
	switch {
	case len(known) == 0:
		advice = ` (declare one with Param, or in a cell tagged "parameters")`
	case advice == "":
		advice = " (it has " + strings.Join(known, ", ") + ")"
	}
	return fmt.Errorf("%s has no parameter %q%s", nb.Path, name, advice)
}

// CheckRead fails if one of the names is not among the parameters that the cells have read.
func CheckRead(nb *notebook.Notebook, names []string, read []param.Setting) error {
	var known []string
	for _, s := range read {
		known = append(known, s.Name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return unknown(nb, name, known)
		}
	}
	return nil
}
