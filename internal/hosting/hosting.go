// Package hosting is the one seam between the library and the program that hosts it.
//
// For example, a simulation calls Current().Poll() every millisecond or so. In an ordinary Go program the host is
// [Plain], and the call does nothing. In a notebook the worker has installed its own [Host], and the call stops the
// simulation when the user interrupts the cell.
//
// The package is internal, so cells can neither call the host nor replace it.
package hosting

import (
	"context"
	"reflect"
	"sync/atomic"

	"github.com/gophernb/gophernb/internal/story"
)

// A Host runs the user's code, and knows things about that code that a library cannot find out for itself.
// Any goroutine may call its methods.
type Host interface {
	// Poll panics with an interrupt.Signal if the calling goroutine has to stop.
	Poll()
	// Owner returns the piece of work that the calling goroutine belongs to.
	Owner() Owner
	// Carry takes a value that the caller has just recovered, while the stack of that panic still stands.
	// It returns a function that panics with the value again on any goroutine, and keeps the first traceback.
	Carry(value any) (raise func())
	// Try calls f. If f panics, Try returns the value and where that happened.
	Try(f func()) (value any, where Traceback)

	// Show delivers an output to the user.
	Show(Output)

	// Compile returns when the functions, all that they call, and all that has been interpreted lately are
	// machine code. Otherwise it says why they cannot be compiled.
	Compile(functions ...any) error
	// Interpreted counts the calls and loop iterations that have been interpreted so far.
	Interpreted() int64
	// InterpretedCalls quickly hashes the calls under way that have no return address, because they are interpreted.
	InterpretedCalls() uint64
	// SourcePlace hashes the source positions of the calls under way, which stay the same when a function is compiled.
	// A host whose code never moves returns stack, which is the caller's own hash of the return addresses.
	SourcePlace(stack uint64) uint64

	// NewMachine returns a machine for the goroutines of a simulated process.
	NewMachine(Surroundings) (Machine, error)
	// Explore searches the schedules of a function from a cell. The error says that the request is invalid.
	Explore(f func(), request story.Request) (story.Findings, error)
	// Scheduler returns the search that the calling goroutine is part of, or nil.
	Scheduler() Scheduler

	// Watch begins to watch the user's code. All that the roots lead to is shared.
	// It returns nil if the host cannot see that code.
	Watch(roots ...any) Watch

	// LacksType reports whether it is certain that no type of the user's program has this name.
	LacksType(name string) bool
	// Types returns the types that the user's program has used so far, under keys that depend only on its text.
	Types() map[string]reflect.Type
	// WatchCode is called by a lab's test. The function that it returns names a declaration
	// which the test depends on and which has been edited since, or returns "".
	WatchCode(test string) (changed func() string)
}

// A Traceback lists the calls that were under way in the user's code, innermost first.
type Traceback struct {
	// Lines is the text for people, and Calls is the same for programs.
	Lines []string
	Calls []Call
}

// A Call is one entry of a [Traceback].
type Call struct {
	Cell string
	Line int
	// Detail is the text that follows the position: the function's name, and the line of source.
	Detail string
}

// An Owner is a piece of work that the host stops as a whole, such as a cell.
type Owner interface {
	// Do calls f as part of the owner's work. Polls in f, and in the goroutines that f starts, answer for this owner.
	Do(f func())
	// Done returns a channel that is closed when the work has to stop, for waits that may be long. It may be nil.
	Done() <-chan struct{}
	// Context returns a context that is cancelled then. With [context.AfterFunc] it can end a wait in a sync.Cond.
	Context() context.Context
}

// An Output is a value on its way to the user.
type Output struct {
	// Bundle holds the forms of the value, by MIME type.
	Bundle map[string]string
	// ID names an output that a later one may replace. It is empty for the others.
	ID string
	// Update says that this output replaces the one with the same ID.
	Update bool
	// Progress marks a progress report, which is no part of a program's result.
	Progress bool
	// Mark, if set, means that there is nothing to show. The mark describes the outputs that follow.
	Mark Mark
}

var installed atomic.Pointer[Host]

// Install makes h the host of this process.
func Install(h Host) { installed.Store(&h) }

// Current returns the host of this process, which is [Plain] until another is installed.
func Current() Host {
	if h := installed.Load(); h != nil {
		return *h
	}
	return Plain{}
}
