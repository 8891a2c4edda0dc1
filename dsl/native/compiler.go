// Package native turns hot functions into machine code.
//
// It writes them as a Go plugin in which every type is replaced by a twin of the same layout (twin.go),
// builds that in the background with the local toolchain (build.go), and loads it into this process.
// The code then works on the same variables as the interpreter, which hands over at the next call or loop head.
package native

import (
	"errors"
	"slices"
	"sync"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/rt"
)

// An Interpreter runs what has no machine code.
type Interpreter interface {
	// Define makes fn the body of c.
	Define(c *ir.Closure, fn *ir.Func)
	// Flat returns a func value like [ir.Code.Flat].
	Flat(fn *ir.Func) unsafe.Pointer
}

// A Compiler compiles the functions of one session, one unit at a time.
type Compiler struct {
	interpreter Interpreter
	tools       *tools

	mu      sync.Mutex
	symbols map[*ir.Func]*ir.Closure // the current bodies of the functions that have names
	units   map[*ir.Func][]*unit     // where each function has machine code
	failed  map[*ir.Func]error
	next    *request // waits for the build in progress
	busy    bool
}

// A request is for one unit.
type request struct {
	funcs []*ir.Func
	cell  []*ir.Func
	done  chan struct{}
	err   error
}

// New returns a compiler, and starts to prepare the toolchain if this machine has not done so before.
func New(interpreter Interpreter) *Compiler {
	return &Compiler{interpreter: interpreter, tools: sharedTools(),
		symbols: map[*ir.Func]*ir.Closure{}, units: map[*ir.Func][]*unit{}, failed: map[*ir.Func]error{}}
}

// Ready reports whether a build would start at once.
func (c *Compiler) Ready() bool { return c.tools.isReady() && c.tools.err == nil }

// Problem returns the reason for which fn will not be compiled, or nil.
func (c *Compiler) Problem(fn *ir.Func) error {
	if c.tools.isReady() && c.tools.err != nil {
		return c.tools.err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.failed[fn]
}

// Define makes fn the body of c, and retires the machine code that has the old body built in.
func (c *Compiler) Define(symbol *ir.Closure, fn *ir.Func) {
	c.mu.Lock()
	defer c.mu.Unlock()
	old := symbol.Func.Load()
	c.interpreter.Define(symbol, fn)
	delete(c.symbols, old)
	delete(c.failed, old)
	c.symbols[fn] = symbol
	for _, u := range slices.Clone(c.units[old]) {
		c.outdate(u, u.index[old])
	}
}

// outdate retires a function's code in u, and that of its callers there.
func (c *Compiler) outdate(u *unit, index int) {
	if u.IsOutdated(index) {
		return
	}
	fn := u.Funcs[index]
	if symbol := c.symbols[fn]; fn.Compiled.CompareAndSwap(u.codes[index], nil) && symbol != nil {
		c.interpreter.Define(symbol, fn)
	}
	u.Outdate(index)
	if c.units[fn] = slices.DeleteFunc(c.units[fn], func(other *unit) bool { return other == u }); len(c.units[fn]) == 0 {
		delete(c.units, fn)
	}
	for _, caller := range u.callers[index] {
		c.outdate(u, caller)
	}
}

// Start has a function compiled in the background, along with all that it and the running cell's functions call.
// Head is that of the loop that is hot, or 0 if calls are. Of the cell's functions, which run once, only the loops are compiled.
func (c *Compiler) Start(fn *ir.Func, head int, cell []*ir.Func) {
	c.request([]*ir.Func{fn}, head, cell)
}

// Compile is Start for calls, and waits for the result. An interrupt ends the wait.
func (c *Compiler) Compile(funcs, cell []*ir.Func) error {
	r := c.request(funcs, 0, cell)
	select {
	case <-r.done:
	case <-rt.BeginWait(true):
	}
	rt.EndWait(true, "")
	return r.err
}

func (c *Compiler) request(funcs []*ir.Func, head int, cell []*ir.Func) *request {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.next == nil {
		c.next = &request{done: make(chan struct{})}
	}
	r := c.next
	for _, fn := range funcs {
		if !slices.Contains(r.funcs, fn) {
			r.funcs = append(r.funcs, fn)
		}
		if !slices.Contains(fn.Hot, head) && (head > 0 || !slices.Contains(cell, fn)) {
			fn.Hot = append(fn.Hot[max(0, len(fn.Hot)+1-hotParts):], head)
		}
	}
	if r.cell = cell; !c.busy {
		c.busy = true
		go c.work()
	}
	return r
}

func (c *Compiler) work() {
	<-c.tools.ready
	for {
		c.mu.Lock()
		r := c.next
		c.next, c.busy = nil, r != nil
		c.mu.Unlock()
		if r == nil {
			return
		}
		if r.err = c.tools.err; r.err == nil {
			for r.err = errRedefined; errors.Is(r.err, errRedefined); {
				r.err = c.serve(r)
			}
		}
		close(r.done)
	}
}

var errRedefined = errors.New("a function was redefined during the build")

func (c *Compiler) serve(r *request) error {
	c.mu.Lock()
	u, err := c.collect(r)
	c.mu.Unlock()
	if u == nil {
		return err
	}
	source, profile := u.source(c.hooks(u))
	entries, err := c.tools.load(u, source, profile)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		for _, fn := range u.Funcs {
			c.failed[fn] = err
		}
		return err
	}
	for i, symbol := range u.symbols {
		if symbol != nil && symbol.Func.Load() != u.Funcs[i] {
			return errRedefined
		}
	}
	rt.Register(&u.Unit)
	u.makeCodes(entries)
	for i, fn := range u.Funcs {
		c.units[fn] = append(c.units[fn], u)
		if old := fn.Compiled.Load(); old == nil || !isComplete(fn, old) {
			fn.Compiled.Store(u.codes[i])
		}
	}
	return nil
}

// moved is what a function of u calls on entry while its flag is set. It returns the func value to call instead, or nil.
// The arguments are in the size bytes at args.
func (c *Compiler) moved(u *unit, index int, args unsafe.Pointer, size uintptr) unsafe.Pointer {
	rt.Poll()
	if !u.IsOutdated(index) {
		return nil
	}
	fn, symbol := u.Funcs[index], u.symbols[index]
	// The caller was compiled knowing that this function keeps none of its arguments, and another might.
	if layout.PointsToStack(args, size) {
		if symbol != nil && symbol.Func.Load() != fn {
			rt.Refuse(rt.Stale, fn.Name+" has been declared again, and this goroutine cannot take up the new one while it runs as machine code; start it again")
		}
		return nil
	}
	if symbol != nil {
		return unsafe.Pointer(symbol)
	}
	if code := fn.Compiled.Load(); code != nil && code.Flat != nil {
		return code.Flat
	}
	return c.interpreter.Flat(fn)
}
