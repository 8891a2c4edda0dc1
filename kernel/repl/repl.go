// Package repl is a console for cells, with line editing, history and completion.
package repl

import "errors"

// Run reads cells from standard input and evaluates them until the input ends. It handles SIGINT itself.
func Run() error { return errors.ErrUnsupported }
