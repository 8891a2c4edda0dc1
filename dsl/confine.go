package dsl

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/interp"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/prelude/score"
	"github.com/gophernb/gophernb/dsl/rt"
	explore "github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/display"
)

// A Confinement has the rules of a session that grades: it runs a submission's cells, and then trusted cells that test them.
type Confinement struct {
	// Allowed and Forbidden hold patterns for path.Match, such as "sort.*", which are matched against PACKAGE.NAME.
	// An untrusted cell may use a name of a package only if it matches one of the first and none of the second.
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

// The keys of the bundle that a cell of a [Confined] session returns.
const (
	CardKey  = "card"  // the tests that the cell has run: a score.Card as JSON
	StepsKey = "steps" // how many it took
)

// OutOfSteps is the kind of [Error] of a cell that has used up its steps.
const OutOfSteps = "OutOfSteps"

// A Confined session has no magics and no modules, compiles nothing, and runs the same way each time:
// see [rt.MakeRepeatable], [rt.Turns] and [interp.Order]. A cell's goroutines end with it.
type Confined struct {
	*Session
	rules  Confinement
	reseed func()
	order  *interp.Order
	turns  rt.Turns
	steps  atomic.Int64
	sealed bool     // a trusted cell has come
	hidden []string // names of the untrusted cells that no trusted one has declared yet
}

// Confine restricts a new session, which must be the only one of its process.
func (s *Session) Confine(rules Confinement) *Confined {
	rt.Silence()
	order := new(interp.Order)
	c := &Confined{Session: s, rules: rules, order: order}
	c.reseed = rt.MakeRepeatable(order.Range, &c.turns)
	s.tiers = &tiers{mode: tierInterpreted, engine: &interp.Engine{Step: c.step, Order: order, Warm: interp.Warm}}
	s.admit = c.admit
	// Here only a select differs from call to call. A print or a map must not cost a submission the steps of further trials.
	explore.SetDeterminismProof(func(fn any) bool { return avoids(fn, false, ir.Select) })
	s.reset()
	return c
}

func (c *Confined) step() {
	c.turns.Step()
	if c.steps.Add(1) == int64(c.rules.Steps)+1 {
		if x := c.running.Load(); x != nil {
			x.group.Stop(&rt.Signal{Kind: OutOfSteps, Message: fmt.Sprintf("no end within %d steps (calls and turns of loops)", c.rules.Steps)})
		}
	}
}

// Run evaluates a cell. In place of its value it returns a bundle with [CardKey] and [StepsKey].
func (c *Confined) Run(source Cell) (display.Bundle, *Error) {
	if c.sealed && !source.Trusted {
		return nil, newError(usageError, "an untrusted cell cannot follow a trusted one")
	}
	if source.Trusted && !c.sealed {
		c.sealed, c.hidden = true, c.scope.HideAllBut(c.rules.Shared)
	}
	x := &execution{group: rt.NewGroup()}
	c.running.Store(x)
	defer c.running.Store(nil)
	defer x.group.Stop(&rt.Signal{Kind: rt.Ended})
	if c.rules.CompileOnly {
		_, _, err := c.compile(x, source)
		return nil, err
	}
	c.steps.Store(0)
	c.reseed()
	c.order.Restart()
	score.Reset()
	if _, err := c.runGo(x, source); err != nil {
		return nil, err
	}
	card, err := json.Marshal(score.Current())
	if err != nil {
		return nil, newError(usageError, err.Error())
	}
	return display.Bundle{CardKey: string(card), StepsKey: strconv.FormatInt(c.steps.Load(), 10)}, nil
}

// admit has the last word on a cell that has passed the type checker.
func (c *Confined) admit(change *check.Change) []cell.Error {
	if !c.sealed {
		return c.rules.violations(c.files, change.Unit)
	}
	for _, d := range change.Declared {
		if i := slices.Index(c.hidden, d.Name); i >= 0 {
			c.lowerer.Detach(d.Name)
			c.hidden = slices.Delete(c.hidden, i, i+1)
		}
	}
	return nil
}

// WithoutMagics returns the Go in a cell, at the same offsets.
func WithoutMagics(source string) string {
	code, _ := magicSet().Code(source, -1)
	return code
}

// tryWithTraceback is [score.Try].
func tryWithTraceback(f func()) (value any, where []string) {
	p := rt.Current().Try(f)
	if p == nil {
		return nil, nil
	}
	if p.Trace != nil {
		where = stackLines(p.Trace)
	}
	return p.Value, where
}
