// Package confine is the grader's policy: what a submission may use, how long it may run, and how its runs are
// made to repeat.
package confine

import (
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"sync/atomic"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/interp"
	"github.com/gophernb/gophernb/dsl/prelude/score"
	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/dsl/turns"
	"github.com/gophernb/gophernb/stdlib/display"
)

// Rules govern a [Session], which runs a submission's cells and then the trusted cells that test them.
type Rules struct {
	// Allowed and Forbidden hold patterns for path.Match, such as "sort.*", which are matched against PACKAGE.NAME.
	// An untrusted cell may use the harmless names and the allowed ones, except those that are forbidden.
	Allowed, Forbidden []string
	// Open also allows all that is not gophernb's own, and leaves the process its files, network and environment.
	Open bool
	// NoGlobals refuses variables at the top level that a function could change.
	NoGlobals bool
	// Shared are the names of the untrusted cells that trusted cells see. To those, any other name means what it would
	// in a new session, and to declare it does not affect the untrusted code.
	Shared []string
	// Steps is how many calls and turns of loops a cell may take.
	Steps int
	// CompileOnly runs nothing.
	CompileOnly bool
}

// The keys of the bundle that a cell of a [Session] returns.
const (
	CardKey  = "card"  // the tests that the cell has run: a score.Card as JSON
	StepsKey = "steps" // how many it took
)

// OutOfSteps is the kind of [dsl.Error] of a cell that has used up its steps.
const OutOfSteps = "OutOfSteps"

// A Session has no magics and no modules, compiles nothing, and runs the same way each time.
// A cell's goroutines end with it.
type Session struct {
	*dsl.Session
	rules        Rules
	replacements map[string]any
	random       seededSource
	order        interp.Order
	turns        turns.Turns
	steps        atomic.Int64
	sealed       bool // a trusted cell has come
}

// New starts a session, which must be the only one of its process.
// The caller must leave the process one core and nil standard files.
func New(rules Rules, options dsl.Options) (*Session, error) {
	s := &Session{rules: rules}
	s.replacements = silentPrints()
	maps.Copy(s.replacements, s.repeatable())
	options.Restrictions = &dsl.Restrictions{
		Engine:       &interp.Engine{Step: s.step, Order: &s.order, Warm: interp.Warm},
		Replacements: s.replacements,
		Admit:        s.admit,
	}
	var err error
	s.Session, err = dsl.New(options)
	return s, err
}

func (s *Session) step() {
	s.turns.Step()
	if s.steps.Add(1) == int64(s.rules.Steps)+1 {
		message := fmt.Sprintf("no end within %d steps (calls and turns of loops)", s.rules.Steps)
		s.Stop(&rt.Signal{Kind: OutOfSteps, Message: message})
	}
}

// Run evaluates a cell. In place of its value it returns a bundle with [CardKey] and [StepsKey].
func (s *Session) Run(c dsl.Cell) (display.Bundle, *dsl.Error) {
	if s.sealed && !c.Trusted {
		return nil, usageError("an untrusted cell cannot follow a trusted one")
	}
	if c.Trusted && !s.sealed {
		s.sealed = true
		s.HideAllBut(s.rules.Shared)
	}
	if s.rules.CompileOnly {
		return nil, s.Declare(c)
	}
	s.steps.Store(0)
	s.random.Seed(1)
	s.turns.Restart()
	s.order.Restart()
	score.Reset()
	if err := s.RunAlone(c); err != nil {
		return nil, err
	}
	card, err := json.Marshal(score.Current())
	if err != nil {
		return nil, usageError(err.Error())
	}
	return display.Bundle{CardKey: string(card), StepsKey: strconv.FormatInt(s.steps.Load(), 10)}, nil
}

func (s *Session) admit(files *cell.Files, u *check.Unit) []cell.Error {
	if s.sealed {
		return nil
	}
	return s.violations(files, u)
}

func usageError(message string) *dsl.Error {
	return &dsl.Error{Kind: "UsageError", Message: message, Traceback: []string{message}}
}
