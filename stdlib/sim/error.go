package sim

import (
	"errors"
	"fmt"
	"math"

	"github.com/gophernb/gophernb/internal/phrase"
)

// NoNode is the Node of an [Error] that is no single node's fault.
const NoNode = math.MinInt

// Causes that an [Error] may wrap.
var (
	ErrLimit    = errors.New("no end within the limit")
	ErrClock    = errors.New("past the clock's range")
	ErrDiverged = errors.New("the replay differs from the run")
)

var errStopped = errors.New("the run was stopped")

// A Moment is a node at a time. Its Node may be [NoNode].
type Moment struct{ Node, Time int }

// An Error says why a run failed, or what is wrong with its outcome.
// Its picture shows Node at Time, each of the Related moments, and what led to them.
type Error struct {
	Node  int // an id, or NoNode
	Time  int
	Cause error
	// Related lists the other nodes and times that Cause names, such as the first of two conflicting decisions.
	Related []Moment
	// Panic is the value that a handler panicked with, if one did. If it is an error, Cause wraps it.
	Panic any
	// Run is the run as far as it got. It is nil for a mistake in the scenario.
	Run *Result
}

func (e *Error) Error() string {
	switch {
	case e.Run == nil:
		return fmt.Sprintf("bad scenario: %v", e.Cause)
	case e.Node == NoNode:
		return fmt.Sprintf("at time %d: %v", e.Time, e.Cause)
	}
	return fmt.Sprintf("node %d at time %d: %v", e.Node, e.Time, e.Cause)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Cause }

// stopped tells whether the caller's context ended the run.
func (e *Error) stopped() bool { return e.Panic == nil && errors.Is(e, errStopped) }

func badScenario(cause error) *Error { return &Error{Node: NoNode, Cause: cause} }

// catch returns the *Error that f panics with, if any.
func catch(f func()) (err error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case *Error:
			err = value
		default:
			panic(value)
		}
	}()
	f()
	return nil
}

// fail ends the run because of the current node.
func (e *engine) fail(format string, args ...any) {
	if e.fault == nil {
		e.fault = e.blame(fmt.Errorf(format, args...))
	}
	e.raiseFault()
}

func (e *engine) raiseFault() {
	if e.fault != nil {
		panic(e.fault)
	}
}

func (e *engine) failLimit() {
	e.fail("%w of %s; give the scenario an Until if the protocol never stops, or a higher Limit if it needs more",
		ErrLimit, phrase.Count(e.limit, "event"))
}

// failPending reports too many messages in flight or timers running.
func (e *engine) failPending(noun string) {
	if e.maxPending == e.limit {
		e.failLimit()
	}
	e.fail("%w of %s pending at once", ErrLimit, phrase.Count(e.maxPending, noun))
}

// failClock reports that the run has to wait for something that is due Never.
func (e *engine) failClock(m *member, what string) {
	e.self, e.now = m, e.lastEvent
	e.fail("the run's end lies %w: it waits for %s, due at time %d or later", ErrClock, what, Never)
}

func (e *engine) blame(cause error) *Error {
	return &Error{Node: e.self.id, Time: e.now, Cause: cause, Run: e.result}
}

// failure completes the run that a panic has ended.
func (e *engine) failure(value any) *Error {
	if e.fault == nil {
		cause := fmt.Errorf("panic: %v", value)
		if err, ok := value.(error); ok {
			cause = fmt.Errorf("panic: %w", err)
		}
		e.fault = e.blame(cause)
		e.fault.Panic = value
	}
	e.finish()
	e.result.failure = e.fault
	return e.fault
}
