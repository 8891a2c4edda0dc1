package runner

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/stdlib/param"
)

// A UsageError is a fault in the [Options], found before any cell has run.
type UsageError struct{ error }

func usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// parametersCell returns the index of the first code cell that is tagged "parameters", or -1.
func parametersCell(nb *notebook.Notebook) int {
	return slices.IndexFunc(nb.Cells, func(c *notebook.Cell) bool { return runs(c) && c.HasTag(notebook.Parameters) })
}

// inject adds cells that set the parameters, in place of those of an earlier run, as papermill does.
// Variables are set after the cell that declares them, and the rest before any code can call Param.
// It returns the names that only the run can show to be right.
func inject(nb *notebook.Notebook, settings []param.Setting) (unseen []string, err error) {
	if len(settings) == 0 {
		return nil, nil
	}
	m := scan(nb)
	var early, late strings.Builder
	for i, s := range settings {
		lines := &early
		switch {
		case slices.ContainsFunc(settings[:i], func(other param.Setting) bool { return other.Name == s.Name }):
			return nil, usagef("the parameter %s is given twice", s.Name)
		case slices.Contains(m.params, s.Name):
		case slices.Contains(m.variables, s.Name):
			lines = &late
		case m.open && param.IsName(s.Name):
			unseen = append(unseen, s.Name)
		default:
			return nil, UsageError{unknownParameter(nb, s.Name, slices.Concat(m.params, m.variables))}
		}
		fmt.Fprintf(lines, "\n%%param %s=%s", s.Name, onOneLine(s.Value))
	}

	nb.Cells = slices.DeleteFunc(nb.Cells, func(c *notebook.Cell) bool { return c.HasTag(notebook.InjectedParameters) })
	insert := func(at int, lines string) {
		if lines != "" {
			nb.Cells = slices.Insert(nb.Cells, at, notebook.TaggedCode("// Parameters"+lines, notebook.InjectedParameters))
		}
	}
	insert(parametersCell(nb)+1, late.String())
	insert(slices.IndexFunc(nb.Cells, runs), early.String())
	return unseen, nil
}

// onOneLine quotes a value that would not come through as the rest of a magic's line.
func onOneLine(value string) string {
	if value == "" || value != strings.TrimSpace(value) || strings.ContainsFunc(value, unicode.IsControl) ||
		strings.Contains(value, "`") || strings.Contains(value, "/*") { // These would hide later cells of a script.
		return param.Quote(value)
	}
	return value
}

func unknownParameter(nb *notebook.Notebook, name string, known []string) error {
	known = slices.Compact(slices.Sorted(slices.Values(known)))
	advice := "it has " + strings.Join(known, ", ")
	if len(known) == 0 {
		advice = `declare one with Param, or in a cell tagged "parameters"`
	}
	if i := slices.IndexFunc(known, func(k string) bool {
		return levenshtein.ComputeDistance(strings.ToLower(k), strings.ToLower(name)) <= len(k)/3
	}); i >= 0 {
		advice = "did you mean " + known[i] + "?"
	}
	return fmt.Errorf("%s has no parameter %q (%s)", nb.Path, name, advice)
}

// checkRead fails if no cell has asked for one of the names.
func checkRead(nb *notebook.Notebook, names []string, read []param.Setting) error {
	var known []string
	for _, s := range read {
		known = append(known, s.Name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return unknownParameter(nb, name, known)
		}
	}
	return nil
}
