// Package notice carries what gophernb itself tells the user about a cell, such as a warning of an unused variable.
//
// A notice is no part of the cell's output. It travels as a display, because nbgrader scores any text on standard error
// as a failure. Its bundle has an extra MIME type, which Jupyter stores but does not show, so a notice can also be
// recognized in a saved notebook. A terminal prints notices on standard error, and comparisons of outputs skip them.
package notice

import "github.com/gophernb/gophernb/stdlib/display"

// marker is the MIME type that only a notice has.
const marker = "application/vnd.gophernb.notice"

// Bundle returns the notice with the given text.
func Bundle(text string) display.Bundle {
	return display.Bundle{display.Text: text, marker: "notice"}
}

// Send shows a notice under the running cell.
func Send(text string) { display.Show(Bundle(text)) }

// Is reports whether a bundle is a notice.
func Is(b display.Bundle) bool {
	_, ok := b[marker]
	return ok
}
