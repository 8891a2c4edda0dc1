package cell

import (
	"fmt"
	"strings"

	"github.com/gophernb/gophernb/dsl/cellerr"
	"github.com/gophernb/gophernb/dsl/ir"
)

// An Error is a mistake in a cell's text.
type Error struct {
	ir.Position
	Message string
	// Missing is as in [cellerr.Place].
	Missing string
}

func (e Error) Error() string {
	return fmt.Sprintf("%s:%d:%d: %s", e.Cell, e.Line, e.Column, e.Message)
}

// Report lists one or more errors, each with its line of source and a caret under its column.
func Report(errs []Error) *cellerr.Error {
	report := &cellerr.Error{Kind: cellerr.Compile, Message: errs[0].Error()}
	for _, e := range errs {
		place := cellerr.Place{Cell: e.Cell, Line: e.Line, Column: e.Column, Missing: e.Missing}
		place.Detail = ": " + e.Message + e.excerpt()
		report.AddPlaces(place)
	}
	return report
}

func (e Error) excerpt() string {
	if e.Column == 0 {
		return ""
	}
	column := min(e.Column-1, len(e.Text))
	before := strings.ToValidUTF8(e.Text[max(0, column-cellerr.MaxLine):column], "")
	before = strings.ReplaceAll(strings.TrimLeft(before, " \t"), "\t", " ")
	caret := strings.Repeat(" ", len([]rune(before))) + "^"
	return "\n    " + before + cellerr.Clip(e.Text[column:]) + "\n    " + caret
}
