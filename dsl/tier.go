package dsl

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gophernb/gophernb/dsl/ballast"
	"github.com/gophernb/gophernb/dsl/interp"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/native"
	"github.com/gophernb/gophernb/dsl/notice"
)

// The values of GOPHERNB_TIER. Without it, code is interpreted until it is hot.
const (
	tierInterpreted = "interpreted" // never compile
	tierWarm        = "warm"        // the same, and give code a text for yaegi when it runs a second time
	tierCompiled    = "compiled"    // compile each cell before it runs
	tierLoops       = "loops"       // the same, but enter machine code only in the middle of loops
)

// slowCell is how long a cell runs before it is worth saying why it is not compiled.
const slowCell = 2 * time.Second

// tiers decides when code is compiled.
type tiers struct {
	mode     string
	engine   *interp.Engine
	compiler *native.Compiler // nil if nothing is to be compiled
	explain  sync.Once

	mu      sync.Mutex
	cell    []*ir.Func // what the running cell runs
	started time.Time
	recent  []*ir.Func // what the last few cells ran, whose machine code serves if one is run again
}

var errSwitchedOff = errors.New("GOPHERNB_TIER is " + tierInterpreted + "; unset it")

func newTiers() (*tiers, error) {
	t := &tiers{mode: os.Getenv("GOPHERNB_TIER")}
	if !slices.Contains([]string{"", tierInterpreted, tierWarm, tierCompiled, tierLoops}, t.mode) {
		return nil, fmt.Errorf("GOPHERNB_TIER is %q, not %s, %s, %s or %s",
			t.mode, tierInterpreted, tierWarm, tierCompiled, tierLoops)
	}
	t.engine = &interp.Engine{Warm: interp.Warm, LoopsOnly: t.mode == tierLoops}
	if t.mode == tierWarm {
		t.engine.Warm = 1
	} else if t.mode != tierInterpreted {
		t.compiler = native.New(t.engine)
		t.engine.Hot, t.engine.Deep = t.hot, t.deep
	}
	return t, nil
}

func (t *tiers) define(c *ir.Closure, fn *ir.Func) {
	if t.compiler != nil {
		t.compiler.Define(c, fn)
	} else {
		t.engine.Define(c, fn)
	}
}

// reuse replaces each of a cell's functions by one that did the same in a recent cell, and may have machine code.
func (t *tiers) reuse(funcs []*ir.Func) {
	const kept = 32
	t.mu.Lock()
	defer t.mu.Unlock()
	for i, fn := range funcs {
		if j := slices.IndexFunc(t.recent, func(old *ir.Func) bool { return old.Adopt(fn) }); j >= 0 {
			funcs[i] = t.recent[j]
			t.recent = slices.Delete(t.recent, j, j+1)
		}
		t.recent = append(t.recent, funcs[i])
	}
	t.recent = slices.Delete(t.recent, 0, max(0, len(t.recent)-kept))
}

// begin notes that a cell with the given functions is about to run, and lets go of what earlier cells have retired.
func (t *tiers) begin(funcs []*ir.Func) {
	t.mu.Lock()
	t.cell, t.started = funcs, time.Now()
	t.recent = slices.DeleteFunc(t.recent, (*ir.Func).UsesRetired)
	t.mu.Unlock()
	t.engine.Unwatch()
	if t.compiler != nil {
		t.compiler.Release()
	}
}

// run carries out a cell in the calling goroutine, and counts the functions that have returned.
func (t *tiers) run(funcs []*ir.Func, returned *atomic.Int64) {
	if t.mode == tierCompiled || t.mode == tierLoops {
		if err := t.compiler.Compile(funcs, nil); err != nil {
			panic(err)
		}
	}
	defer ballast.Tend()()
	for _, fn := range funcs {
		t.engine.Call(fn)
		returned.Add(1)
	}
}

func (t *tiers) running() ([]*ir.Func, time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.cell, t.started
}

func (t *tiers) hot(fn *ir.Func, head int) {
	cell, started := t.running()
	if problem := t.compiler.Problem(fn); problem == nil {
		t.compiler.Start(fn, head, cell)
	} else if time.Since(started) > slowCell {
		t.explain.Do(func() {
			const format = "This code is interpreted, and compiled it would be about a hundred times faster. But %v."
			notice.Send(fmt.Sprintf(format, problem))
		})
	}
}

// problem returns what keeps this machine from compiling, if anything does.
func (t *tiers) problem() error {
	if t.compiler == nil {
		return nil // the user has asked for that
	}
	return native.Unavailable()
}

// deep waits for machine code, whose frames are small: if that is quick to get, or if the stack is nearly full.
func (t *tiers) deep(fn *ir.Func, urgent bool) {
	if cell, _ := t.running(); urgent || native.Ready() {
		_ = t.compiler.Compile([]*ir.Func{fn}, cell) // if it fails, hot says why
	}
}

// Compile implements [hosting.Host].
func (t *tiers) Compile(fns ...any) error {
	if t.compiler == nil {
		return errSwitchedOff
	}
	funcs := t.engine.Lately()
	for _, fn := range fns {
		if v := reflect.ValueOf(fn); v.Kind() == reflect.Func {
			if c := ir.ClosureAt(layout.DataOf(fn)); c != nil {
				funcs = append(funcs, c.Func.Load())
			}
		}
	}
	cell, _ := t.running()
	return t.compiler.Compile(funcs, cell)
}

// Interpreted implements [hosting.Host].
func (t *tiers) Interpreted() int64 { return t.engine.Interpreted() }
