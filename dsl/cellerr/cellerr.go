// Package cellerr describes why a cell failed, as plain data that can pass between processes.
//
// Programs decide by an error's [Kind] and its [Place]s. The texts are for people, and may change.
package cellerr

import (
	"fmt"
	"strings"
)

// A Kind is a class of failure. Notebooks store it as the name of the error.
type Kind string

// The ways in which a cell is refused before it runs.
const (
	Compile     Kind = "CompileError"
	Unsupported Kind = "Unsupported" // The code is valid Go that gophernb cannot run.
	Usage       Kind = "UsageError"  // A magic is unknown, or has the wrong arguments.
)

// The ways in which running code stops.
const (
	Panic         Kind = "Panic"
	Interrupted   Kind = "Interrupted"
	Deadlock      Kind = "Deadlock"
	StackOverflow Kind = "StackOverflow"
	Exit          Kind = "Exit"
	Stale         Kind = "StaleCode" // A later cell has changed what the code needs.
	OutOfSteps    Kind = "OutOfSteps"
	OutOfTime     Kind = "OutOfTime"
)

// The ways in which a magic fails.
const (
	Magic       Kind = "MagicError"
	Shell       Kind = "ShellError"
	Parameter   Kind = "ParameterError"
	DataRace    Kind = "DataRace"
	TestFailure Kind = "TestFailure"
)

// The ways in which the process that runs the cells fails.
const (
	Start Kind = "StartError"
	Fatal Kind = "Fatal" // It died during a cell.
	Crash Kind = "Crash" // It failed after the last cell.
)

// An Error says why a cell failed.
type Error struct {
	Kind    Kind
	Message string
	// Traceback is the whole report as plain lines, the message included.
	Traceback []string
	// Places are the positions that Traceback names, in the same order.
	Places []Place
	// Status is the argument of os.Exit, when Kind is Exit.
	Status int
	// WasKilled says that a signal from outside has ended the process, when Kind is Fatal.
	WasKilled bool
}

// New returns an error whose report is just its message.
func New(kind Kind, message string) *Error {
	return &Error{Kind: kind, Message: message, Traceback: strings.Split(message, "\n")}
}

func (e *Error) Error() string { return strings.Join(e.Traceback, "\n") }

// Add appends text, which may have several lines, to the report.
func (e *Error) Add(text string) {
	e.Traceback = append(e.Traceback, strings.Split(text, "\n")...)
}

// AddPlaces appends places to the report.
func (e *Error) AddPlaces(places ...Place) {
	e.Places = append(e.Places, places...)
	for _, p := range places {
		e.Add(p.String())
	}
}

// A Place is one entry of a report: a mistake that the compiler found, or a call in a traceback.
type Place struct {
	Cell string
	// Line and Column count from 1. Column counts bytes, and is 0 if only the line is known.
	Line, Column int
	// Detail is the text that follows the position: the message or the function's name, and then the line of source.
	Detail string
	// Missing is set if the mistake is that a declaration is missing.
	// It is the undefined name, or a dot and the name of the method that some type lacks.
	Missing string
}

func (p Place) String() string {
	if p.Column == 0 {
		return fmt.Sprintf("%s:%d%s", p.Cell, p.Line, p.Detail)
	}
	return fmt.Sprintf("%s:%d:%d%s", p.Cell, p.Line, p.Column, p.Detail)
}

// MaxLine is how many bytes of a line of source a report quotes.
const MaxLine = 200

// Clip cuts a line of source down to [MaxLine] bytes.
func Clip(line string) string {
	if len(line) > MaxLine {
		return strings.ToValidUTF8(line[:MaxLine], "") + "…"
	}
	return line
}
