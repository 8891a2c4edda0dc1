// Package confine is the grader's policy: what a submission may use, how long it may run, and how its runs are
// made to repeat. Each test runs under the controlled runtime (test.go).
package confine

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/interp"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/prelude/score"
	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/dsl/shared"
	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/internal/story"
	"github.com/gophernb/gophernb/stdlib/display"
)

// Rules govern a [Session], which runs a submission's cells and then the trusted cells that test them.
type Rules struct {
	// Allowed and Forbidden hold patterns for path.Match, such as "sort.*", which are matched against PACKAGE.NAME.
	// An untrusted cell may use the harmless names and the allowed ones, except those that are forbidden.
	Allowed, Forbidden []string
	// Open also allows all that is not gophernb's own, and leaves the process its files, network and environment.
	Open bool
	// NoGlobals fails a test that changes a variable of the untrusted cells, or anything that one leads to.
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
	ListKey  = "list"  // the tests that the cell has met, whether or not it ran them: a score.Card as JSON
	StuckKey = "stuck" // is there if the test has ended in a deadlock, an endless loop or a data race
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
	steps        atomic.Int64
	mostSteps    int64                                     // of the runs of the cell's tests
	sealed       bool                                      // a trusted cell has come
	untrusted    []string                                  // the names of those cells
	submission   shared.Set                                // their memory
	restore      func() (variable string, hasChanged bool) // puts that memory back as they left it
	findings     *story.Findings                           // see [Session.report]
	wanted       string                                    // the test that the cell is to run
	listed       score.Card
	isStuck      bool
}

// New starts a session, which must be the only one of its process.
// The caller must leave the process one core and nil standard files.
func New(rules Rules, options dsl.Options) (*Session, error) {
	s := &Session{rules: rules}
	s.replacements = silentPrints()
	maps.Copy(s.replacements, s.repeatable())
	forTests := map[string]any{modulePath + "dsl/prelude.Test": s.runTest}
	maps.Copy(forTests, s.replacements)
	options.Restrictions = &dsl.Restrictions{
		Engine:       &interp.Engine{Step: s.step, Order: &s.order, Warm: interp.Warm},
		Replacements: forTests,
		Admit:        s.admit,
	}
	var err error
	s.Session, err = dsl.New(options)
	return s, err
}

// Host returns the session's answers to what the library asks of its host.
func (s *Session) Host() hosting.Host { return host{s.Session.Host(), s} }

func (s *Session) step(fn *ir.Func) {
	// A library's generic functions are always interpreted, and the others only in observed code. Those are free.
	if fn.Library && !strings.Contains(fn.Name, "[") {
		return
	}
	if s.steps.Add(1) == int64(s.rules.Steps)+1 {
		message := fmt.Sprintf("no end within %d steps (calls and turns of loops)", s.rules.Steps)
		s.Stop(&rt.Signal{Kind: OutOfSteps, Message: message})
	}
}

// Run evaluates a cell. In place of its value it returns a bundle with [CardKey] and the other keys.
// A cell that fails has such a bundle too, since its test may have earned partial credit.
func (s *Session) Run(c dsl.Cell) (display.Bundle, *dsl.Error) {
	if s.sealed && !c.Trusted {
		return nil, usageError("an untrusted cell cannot follow a trusted one")
	}
	if c.Trusted && !s.sealed {
		s.sealed = true
		s.AddMemory(&s.submission)
		s.restore = s.submission.Save()
		s.HideAllBut(s.rules.Shared)
	}
	if c.Trusted {
		defer s.restore()
	} else {
		s.untrusted = append(s.untrusted, c.Name)
	}
	if s.rules.CompileOnly {
		return nil, s.Declare(c)
	}
	s.steps.Store(0)
	s.random.Seed(1)
	s.mostSteps = 0
	s.order.Restart()
	score.Reset()
	s.wanted, s.listed, s.isStuck = c.Test, nil, false
	failure := s.RunAlone(c)
	card, cardErr := json.Marshal(score.Current())
	list, listErr := json.Marshal(s.listed)
	if err := errors.Join(cardErr, listErr); err != nil {
		return nil, usageError(err.Error())
	}
	steps := max(s.mostSteps, s.steps.Load())
	answer := display.Bundle{CardKey: string(card), ListKey: string(list), StepsKey: strconv.FormatInt(steps, 10)}
	if s.isStuck {
		answer[StuckKey] = "yes"
	}
	return answer, failure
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
