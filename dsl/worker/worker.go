// Package worker runs a [dsl.Session] in a process of its own, so that nothing a cell does can end its host.
//
// The host calls [Start], which runs the host's own binary again with a hidden argument; [Main] notices
// that argument and serves. The two talk over pipes. The worker's standard output and error are
// pipes too, read by the host, so the last words of a dying worker still arrive. When the worker dies, the
// [Client] explains why, starts another and declares again what the cells had declared.
package worker

import (
	"context"
	"os"

	"github.com/gophernb/gophernb/dsl/confine"
	"github.com/gophernb/gophernb/stdlib/display"
)

// Options configure a [Client].
type Options struct {
	// Dir is the working directory of the cells. Empty means the host's.
	Dir string
	// FindDir, if set, replaces Dir. It is asked at each start of the process, since a folder may have been renamed.
	FindDir func() string
	// Args is the cells' os.Args, the program's name first. Empty means just "gophernb".
	Args []string
	// Env holds NAME=VALUE pairs to add to the host's environment.
	Env []string
	// Stdin, if set, is the cells' os.Stdin. Otherwise they read what [IO.Input] returns.
	Stdin *os.File
	// Unlimited delivers all output, as a script needs. Otherwise a flood is cut with a notice.
	Unlimited bool
	// Watch adds events that mark measurements, and keeps what [Client.Inputs] returns.
	Watch bool
	// Confine, if set, makes the session a [confine.Session], in a process that has given up all it can.
	Confine *confine.Rules
}

// The streams of an [Event].
const (
	Stdout = "stdout"
	Stderr = "stderr"
)

// An Event is a piece of output: Text on a Stream or, when Stream is empty, a Display.
type Event struct {
	Stream string
	// Text holds the bytes as they were written. No UTF-8 character is split between events.
	Text    string
	Display display.Output
}

// IO connects a cell to its user.
type IO struct {
	// Output receives the events in order, one call at a time, and must not call the Client. All of a cell's
	// events come before [Client.Run] returns. What the cell's goroutines print later comes here too, also
	// while other cells run, until [Client.Close]. Nil discards the events of this cell only.
	Output func(Event)
	// Input is called when the cell waits on os.Stdin, and returns one line without its newline. The cell
	// reads an error, or a nil Input, as the end of the file. The context ends when the cell does.
	Input func(context.Context) (string, error)
}
