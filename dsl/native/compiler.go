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
	"time"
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

	mu     sync.Mutex // also guards the state of each function
	loaded []*unit
	next   *request // waits for the build in progress
	busy   bool
}

// A state is what the compiler knows about one function. The function itself holds it, so that both are freed together.
type state struct {
	symbol *ir.Closure   // set while the function is the current body of one with a name
	hot    []int         // the heads of the loops that have been hot lately, and 0 if calls have
	copies map[*unit]int // the units that have machine code for the function, and its index in each

	failure error         // why the last build of the function failed
	retryAt time.Time     // when it may be built again
	backOff time.Duration // how long that was after the failure

	retiredFor int // for how many cells it has used a retired variable; see [Compiler.Release]
}

func stateOf(fn *ir.Func) *state {
	if fn.Native == nil {
		fn.Native = new(state)
	}
	return fn.Native.(*state)
}

// A build can fail by accident, for example because an editor sends SIGINT to all descendants of the kernel.
// The exit status of a tool does not tell that from a real failure, so every build is tried again:
// a few times at once, and then at growing intervals for as long as the function stays hot.
const (
	attempts     = 3
	firstBackOff = time.Second
	lastBackOff  = 5 * time.Minute
)

func (s *state) fail(err error) {
	s.backOff = min(max(firstBackOff, 2*s.backOff), lastBackOff)
	s.failure, s.retryAt = err, time.Now().Add(s.backOff)
}

// problem returns the function's last failure, unless it is time to try again.
func (s *state) problem() error {
	if s.failure != nil && time.Now().Before(s.retryAt) {
		return s.failure
	}
	return nil
}

// A request is for one unit.
type request struct {
	funcs []*ir.Func
	cell  []*ir.Func
	done  chan struct{}
	err   error
}

// New returns a compiler, and starts to prepare the toolchain if this process has not done so before.
func New(interpreter Interpreter) *Compiler {
	go prepared() //nolint:errcheck // [Unavailable] reports the error
	return &Compiler{interpreter: interpreter}
}

// Ready reports whether a build would start at once.
func Ready() bool {
	t, _ := lastPrepared()
	return t != nil
}

// Unavailable returns the reason why this machine cannot compile, if one is known yet.
func Unavailable() error {
	_, problem := lastPrepared()
	return problem
}

// Problem returns the reason why fn will not be compiled for now, or nil.
func (c *Compiler) Problem(fn *ir.Func) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return stateOf(fn).problem()
}

// Define makes fn the body of c, and retires the machine code that has the old body built in.
func (c *Compiler) Define(symbol *ir.Closure, fn *ir.Func) {
	c.mu.Lock()
	defer c.mu.Unlock()
	old := symbol.Func.Load()
	c.interpreter.Define(symbol, fn)
	if old != nil {
		stateOf(old).symbol = nil
		for u, index := range stateOf(old).copies {
			c.outdate(u, index)
		}
	}
	stateOf(fn).symbol = symbol
}

// outdate retires a function's code in u, and that of its callers there.
func (c *Compiler) outdate(u *unit, index int) {
	if u.IsOutdated(index) {
		return
	}
	fn := u.Funcs[index]
	s := stateOf(fn)
	wasInUse := fn.Compiled.CompareAndSwap(u.codes[index], nil)
	if wasInUse && s.symbol != nil {
		c.interpreter.Define(s.symbol, fn)
	}
	u.Outdate(index)
	delete(s.copies, u)
	for _, caller := range u.callers[index] {
		c.outdate(u, caller)
	}
}

// Start has a function compiled in the background, along with all that it and the running cell's functions call.
// Head is that of the loop that is hot, or 0 if calls are.
// The cell's own functions run once, so only their loops are compiled.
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
	r.cell = cell
	for _, fn := range funcs {
		if !slices.Contains(r.funcs, fn) {
			r.funcs = append(r.funcs, fn)
		}
		isOnlyCall := head == 0 && slices.Contains(cell, fn)
		if s := stateOf(fn); !isOnlyCall && !slices.Contains(s.hot, head) {
			s.hot = append(s.hot[max(0, len(s.hot)+1-hotParts):], head)
		}
	}
	if !c.busy {
		c.busy = true
		go c.work()
	}
	return r
}

func (c *Compiler) work() {
	for {
		_, _ = prepared() // This may take seconds, in which the request grows.
		c.mu.Lock()
		r := c.next
		c.next, c.busy = nil, r != nil
		c.mu.Unlock()
		if r == nil {
			return
		}
		r.err = c.serve(r)
		for errors.Is(r.err, errRedefined) {
			r.err = c.serve(r)
		}
		close(r.done)
	}
}

var errRedefined = errors.New("a function was redefined during the build")

func (c *Compiler) serve(r *request) error {
	c.mu.Lock()
	u, err := collect(r)
	c.mu.Unlock()
	if u == nil {
		return err
	}
	entries, err := c.load(u)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		for _, fn := range u.Funcs {
			stateOf(fn).fail(err)
		}
		return err
	}
	return c.install(u, entries)
}

// load writes, builds and loads the unit's plugin, and returns its entries.
func (c *Compiler) load(u *unit) (entries []any, err error) {
	text := sync.OnceValues(func() (source, profile string) { return u.source(c.hooks(u)) })
	for range attempts {
		var t *tools
		t, err = prepared()
		if err != nil {
			continue
		}
		entries, err = t.load(u, text)
		if err == nil {
			break
		}
	}
	return entries, err
}

// install makes the unit's functions use its machine code.
func (c *Compiler) install(u *unit, entries []any) error {
	c.loaded = append(c.loaded, u) // Even a plugin that is never used holds on to variables.
	u.index, u.parts = nil, nil
	u.makeCodes(entries)
	for i, symbol := range u.symbols {
		if symbol != nil && symbol.Func.Load() != u.Funcs[i] {
			return errRedefined
		}
	}
	rt.Register(&u.Unit)
	for i, fn := range u.Funcs {
		s := stateOf(fn)
		if s.copies == nil {
			s.copies = map[*unit]int{}
		}
		s.copies[u] = i
		if old := fn.Compiled.Load(); old == nil || !isComplete(fn, old) {
			fn.Compiled.Store(u.codes[i])
		}
	}
	return nil
}

// moved is what a function of u calls on entry while its flag is set. It returns the func value to call instead,
// or nil. The arguments are in the size bytes at args.
func (c *Compiler) moved(u *unit, index int, args unsafe.Pointer, size uintptr) unsafe.Pointer {
	rt.Poll()
	fn, symbol := u.Funcs[index], u.symbols[index]
	if watcher := rt.Current().Watcher; watcher != nil && !fn.IsWatched() { // The caller is the host.
		if symbol != nil {
			return watcher.Divert(symbol)
		}
		return c.flat(watcher.Version(fn, unsafe.Slice((*unsafe.Pointer)(args), fn.Captured)))
	}
	if !u.IsOutdated(index) {
		return nil
	}
	// The caller was compiled knowing that this function keeps none of its arguments. Another body might keep them.
	if layout.PointsToStack(args, size) {
		u.refuseIfReplaced(index)
		return nil
	}
	if symbol != nil {
		return unsafe.Pointer(symbol)
	}
	return c.flat(fn)
}

// flat returns a func value for fn that takes the captured variables as its first parameters.
func (c *Compiler) flat(fn *ir.Func) unsafe.Pointer {
	if code := fn.Compiled.Load(); code != nil && code.Flat != nil {
		return code.Flat
	}
	return c.interpreter.Flat(fn)
}

// refuseIfReplaced keeps a goroutine from running the body that a function had before it was declared again.
func (u *unit) refuseIfReplaced(index int) {
	if fn, symbol := u.Funcs[index], u.symbols[index]; symbol != nil && symbol.Func.Load() != fn {
		rt.Refuse(rt.Stale, fn.Name+" has been declared again, and this goroutine cannot take up the new one "+
			"while it runs as machine code; start it again")
	}
}
