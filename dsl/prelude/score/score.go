// Package score runs the tests of a lab and keeps their outcomes. Cells reach it only through the prelude.
package score

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// An Outcome is how one test went.
type Outcome struct {
	Name   string
	Points float64 // that the test is worth
	Passed bool
	Reason string
	// Where is the traceback of a panic, and Calls has its positions, for the grader.
	Where []string
	Calls []hosting.Call `json:",omitempty"`
	// Figure is a picture of the failure, or nil.
	Figure display.Bundle
	// Outdated says that code which the test depends on has changed since it ran. Such a test has not passed.
	Outdated bool

	changed func() string // names that code, or returns ""
}

var state struct {
	sync.Mutex
	running bool
	failure error // the first of the running test
	card    Card
}

// Fail ends the running test, or the cell if there is none. To recover from it does not save the test.
func Fail(err error) {
	state.Lock()
	if state.failure == nil {
		state.failure = err
	}
	state.Unlock()
	panic(err)
}

// Run runs a test and puts it on the card, in place of any earlier one of that name.
func Run(name string, points float64, body func()) Outcome {
	if name == "" || !(points >= 0) || body == nil {
		panic(errors.New("a Test needs a name, points that are not negative, and a function"))
	}
	if !begin() {
		panic(fmt.Errorf("the Test %q began inside another", name))
	}
	o := Outcome{Name: name, Points: points, Reason: "The test was stopped before its end."}
	o.changed = hosting.Current().WatchCode(name)
	defer func() { finish(o) }()

	value, where := try(body)
	state.Lock()
	if state.failure != nil {
		value, where = state.failure, hosting.Traceback{}
	} else if verdict, ok := value.(Verdict); ok {
		value = verdict.Reason
	} else if _, drawn := value.(display.Displayer); value != nil && !drawn {
		value = panicked{value}
	}
	state.Unlock()
	o.Passed = value == nil
	if o.Passed {
		o.Reason = ""
		return o
	}
	o.Reason = "The test failed with a value that cannot be printed."
	o.Where, o.Calls = where.Lines, where.Calls
	try(func() {
		o.Reason = fmt.Sprint(value)
		if d, ok := value.(display.Displayer); ok {
			o.Figure = d.Display()
		} else if err, ok := value.(error); ok && errors.As(err, &d) {
			o.Figure = d.Display()
		}
	})
	return o
}

// A Verdict is a panic value that fails a test with a traceback, and is not reported as a panic.
type Verdict struct{ Reason error }

type panicked struct{ value any }

func (p panicked) String() string { return fmt.Sprint("panic: ", p.value) }

// try catches a panic of f with its traceback, but lets an interrupt through.
func try(f func()) (value any, where hosting.Traceback) {
	value, where = hosting.Current().Try(f)
	if signal, ok := value.(interrupt.Signal); ok {
		panic(signal)
	}
	return value, where
}

func begin() (alone bool) {
	state.Lock()
	defer state.Unlock()
	if state.running {
		return false
	}
	state.running, state.failure = true, nil
	return true
}

func finish(o Outcome) {
	state.Lock()
	defer state.Unlock()
	state.running = false
	if i := slices.IndexFunc(state.card, func(old Outcome) bool { return old.Name == o.Name }); i >= 0 {
		state.card[i] = o
	} else {
		state.card = append(state.card, o)
	}
}

// Current returns the card of the tests that have run.
func Current() Card {
	state.Lock()
	defer state.Unlock()
	card := slices.Clone(state.card)
	for i, o := range card {
		if name := o.changed(); name != "" {
			reason := name + " has changed since this test ran. Run the test again."
			card[i] = Outcome{Name: o.Name, Points: o.Points, Reason: reason, Outdated: true}
		}
	}
	return card
}

// Reset empties the card.
func Reset() {
	state.Lock()
	defer state.Unlock()
	state.card, state.running = nil, false
}
