// Package story holds one run of ordinary Go in the user's own terms. The controlled runtime writes it,
// and the library prints and draws it.
package story

import "fmt"

// A Story is the steps of a run, in their order.
type Story struct {
	// Lanes has one entry for each goroutine. The first stands for the clock, and the second is the main goroutine.
	Lanes []Lane
	Steps []Step
	// Output is all that the run has printed.
	Output string
}

// A Lane is a goroutine.
type Lane struct {
	Name  string // such as "main", "worker #2" or "func at line 12"
	Start Place  // of its go statement
}

// A Step is one thing that a goroutine has done.
type Step struct {
	Kind  Kind
	Lane  int
	Text  string // follows the lane's name, as in "locks mu" or "waits to receive from done"
	Place Place
	// LeftOut counts the steps just before this one that the story lacks, because the run is very long.
	LeftOut int
	// Follows has the steps of other lanes that this one had to wait for: a send, an unlock, a go statement.
	Follows []int
	// Held names the locks that the goroutine holds after the step.
	Held []string
	// Waits says that the goroutine is blocked from this step until its next.
	Waits bool
	// IsFault marks the steps that the verdict is about.
	IsFault bool
}

// A Kind sets apart the steps that a picture treats in a way of their own.
type Kind int

// The kinds of step.
const (
	Plain Kind = iota
	Begins
	Returns
	Receives
	// Internal steps happen inside a library. They are shown only if they wake a goroutine or end its wait.
	// Their Text is empty if it would name what the user cannot see.
	Internal
)

// A Place is a line of a cell or a file. The zero Place is no line.
type Place struct {
	Cell string
	Line int
	Text string
}

// Suffix returns an ending for a sentence, such as " at In[3]:12", or "" if p is no line.
func (p Place) Suffix() string {
	if p.Line == 0 {
		return ""
	}
	return fmt.Sprintf(" at %s:%d", p.Cell, p.Line)
}
