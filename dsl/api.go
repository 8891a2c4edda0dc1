package dsl

import (
	"strings"

	"github.com/gophernb/gophernb/stdlib/display"
)

// A Cell is one piece of source text to evaluate.
type Cell struct {
	// Name is what errors call the cell: "In[3]", or the name of the file that it comes from.
	Name   string
	Source string
	// Line is the number of lines that come before Source in its file.
	Line int
	// Script marks a cell whose process ends after the run: os.Exit(0) in it is no failure.
	Script bool
}

// An Error says why a cell failed.
type Error struct {
	// Kind is a short label such as "CompileError", "Panic", "Interrupted", "Deadlock" or "Exit".
	Kind    string
	Message string
	// Traceback is the whole report as plain lines, the message included.
	Traceback []string
	// Status is the argument of os.Exit, when Kind is "Exit".
	Status int
}

func (e *Error) Error() string { return strings.Join(e.Traceback, "\n") }

// Options configure a [Session].
type Options struct {
	// Committed is called with each cell that has changed the declarations, before its statements run.
	// These are the cells to give to [Session.Restore].
	Committed func(Cell)
}

// A Completion offers replacements for the bytes from Start to End of a cell.
type Completion struct {
	Start, End int
	Matches    []Match
}

// A Match is one candidate of a [Completion].
type Match struct {
	Text string
	// Kind is "function", "variable", "constant", "type", "field", "module", "keyword" or "magic".
	Kind      string
	Signature string
}

// A Session evaluates cells. A process has at most one. Cells print to os.Stdout and os.Stderr,
// read os.Stdin and os.Args, and show values through package display.
type Session struct{}

// New starts a session.
func New(Options) (*Session, error) { return &Session{}, nil }

// Run evaluates a cell and returns the value of its last expression, or nil if it has none.
func (s *Session) Run(Cell) (display.Bundle, *Error) {
	return nil, &Error{Kind: "CompileError", Message: "no evaluator", Traceback: []string{"no evaluator"}}
}

// Interrupt stops the running cell and its goroutines. It may be called from any goroutine.
func (s *Session) Interrupt() {}

// Restore declares again what the cells declared, without running them,
// and returns the names of the variables, whose values are lost.
func (s *Session) Restore([]Cell) (lost []string) { return nil }

// Complete offers completions at a byte offset of source.
func (s *Session) Complete(source string, offset int) Completion { return Completion{} }

// Inspect documents the name at a byte offset of source, with its source if detail is set. It returns nil if there is none.
func (s *Session) Inspect(source string, offset int, detail bool) display.Bundle { return nil }

// IsComplete tells a console whether source is "complete", "incomplete" or "invalid", and how to indent the next line.
func IsComplete(source string) (status, indent string) { return "complete", "" }
