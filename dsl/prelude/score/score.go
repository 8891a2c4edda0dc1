// Package score runs the tests of a lab and keeps their outcomes. Cells reach it only through the prelude.
package score

import (
	"errors"
	"fmt"
	"slices"
	"strings"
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
	// Credit is what a test that has not passed has earned nevertheless.
	Credit float64 `json:",omitempty"`
	Reason string
	// Note is a remark that is shown whether or not the test has passed.
	Note string `json:",omitempty"`
	// Where is the traceback of a panic, and Calls has its positions, for the grader.
	Where []string
	Calls []hosting.Call `json:",omitempty"`
	// Figure is a picture of the failure, or nil.
	Figure display.Bundle
	// Transcript lists the steps that lead to the failure, and says how to replay them.
	Transcript string `json:",omitempty"`
	// Outdated says that code which the test depends on has changed since it ran. Such a test has not passed.
	Outdated bool

	changed func() string // names that code, or returns ""
}

var state struct {
	sync.Mutex
	running bool
	failure error   // the first of the running test
	credit  float64 // that the running test has earned so far
	card    Card
	cells   []Cell
	lab     Lab
	rules   string // that lab was opened from
}

// Credit adds to the points that the running test keeps if it fails.
func Credit(points float64) {
	state.Lock()
	defer state.Unlock()
	if !state.running || !(points >= 0) {
		panic(errors.New("a call of Credit belongs in a Test, and needs points that are not negative"))
	}
	state.credit += points
}

// DropCredit takes back the credit of the running test, which is about to be repeated.
func DropCredit() {
	state.Lock()
	defer state.Unlock()
	state.credit = 0
}

// Validate panics unless these are sound arguments for a test.
func Validate(name string, points float64, body func()) {
	if name == "" || !(points >= 0) || body == nil {
		panic(errors.New("a Test needs a name, points that are not negative, and a function"))
	}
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
func Run(name string, points float64, body func()) (o Outcome) {
	Validate(name, points, body)
	if !begin() {
		panic(fmt.Errorf("the Test %q began inside another", name))
	}
	o = Outcome{Name: name, Points: points, Reason: "The test was stopped before its end."}
	o.changed = hosting.Current().WatchCode(name)
	defer func() { o = finish(o) }()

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
		d, isDrawn := value.(display.Displayer)
		if err, ok := value.(error); ok && !isDrawn {
			isDrawn = errors.As(err, &d)
		}
		if !isDrawn {
			return
		}
		o.Figure = d.Display()
		o.Transcript = o.Figure[display.Text]
		if t, ok := d.(interface{ Transcript() string }); ok {
			o.Transcript = t.Transcript()
		}
		if strings.Contains(o.Reason, o.Transcript) {
			o.Transcript = ""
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
	state.running, state.failure, state.credit = true, nil, 0
	return true
}

func finish(o Outcome) Outcome {
	state.Lock()
	state.running = false
	if !o.Passed {
		o.Credit = min(round(state.credit), o.Points)
	}
	state.Unlock()
	record(o)
	return o
}

// record puts an outcome on the card, in place of any earlier one of that name.
func record(o Outcome) {
	state.Lock()
	defer state.Unlock()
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

// Reset empties the card, and forgets the cells and the lab.
func Reset() {
	state.Lock()
	defer state.Unlock()
	state.card, state.running = nil, false
	state.cells, state.lab, state.rules = nil, nil, ""
}
