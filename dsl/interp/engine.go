// Package interp runs functions with yaegi.
//
// Yaegi is given a tiny subset of Go that it runs exactly: variables of basic types, their operators, if and goto.
// Whatever touches memory, channels or other functions is an op, which yaegi's conversion hook hands to the host.
// See text.go for the text, and instance.go for how the two sides share variables.
//
// Yaegi takes as long to evaluate a text as to run it many times, and most code runs once. So a function or a loop
// gets its text when it is warm. Until then the host walks it (walk.go), and has yaegi apply one operator at a time.
package interp

import (
	"iter"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/rt"
)

// An Engine interprets functions until they have machine code.
type Engine struct {
	// Hot is called now and then with a function that has done much work, and with the head of the loop that it is in,
	// or 0 at a call. It must not block.
	Hot func(fn *ir.Func, head int)
	// Deep is called with a function whose recursion is deep. It may wait for machine code, which needs far less stack.
	// Urgent says that the stack is nearly full.
	Deep func(fn *ir.Func, urgent bool)
	// Step, if set, is called at each call of a function and each turn of its loops.
	Step func(fn *ir.Func)
	// Order, if set, takes the chance out of maps and selects.
	Order *Order
	// Warm is how many calls make a function warm, and how many turns a loop.
	Warm int32
	// LoopsOnly keeps calls interpreted, so that machine code is entered in the middle of loops alone. It is for tests.
	LoopsOnly bool

	// While someone watches, each call and turn of a loop is counted, and its function noted.
	watched atomic.Bool
	count   atomic.Int64
	lately  sync.Map // *ir.Func → nil

	work atomic.Int64 // of all functions, since one was hot or the cell began

	observing atomic.Int32 // see [Engine.Observe]

	mu sync.Mutex // orders changes to closures' targets
}

const (
	// Warm is the best value for [Engine.Warm]: walking has then taken about as long as making the text will.
	Warm = 50
	// hotWork is how many instructions make a function hot: a few milliseconds' worth.
	hotWork = 150_000
	// spreadWork is how many make it hot along with others, in a cell whose work is spread over many functions.
	spreadWork = 10 * hotWork
	// deepStack is how many bytes of stack make a recursion deep.
	deepStack = 16 << 20
)

// isWarm counts a call or a turn, and reports whether there had been enough.
func (e *Engine) isWarm(count *atomic.Int32) bool {
	return count.Load() >= e.Warm || count.Add(1) > e.Warm
}

// Interpreted returns a count that grows with each interpreted call and turn of a loop.
// The counting begins when it is first called.
func (e *Engine) Interpreted() int64 {
	e.watched.Store(true)
	return e.count.Load()
}

// Lately returns the functions that have been counted since it was last called.
func (e *Engine) Lately() (funcs []*ir.Func) {
	for fn := range e.lately.Range {
		funcs = append(funcs, fn.(*ir.Func))
	}
	e.lately.Clear()
	return funcs
}

// Unwatch stops the counting, which takes time, until [Engine.Interpreted] is called again.
func (e *Engine) Unwatch() {
	e.watched.Store(false)
	e.lately.Clear()
}

// Define makes fn the body of c, for all who hold c.
func (e *Engine) Define(c *ir.Closure, fn *ir.Func) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.define(c, fn)
}

func (e *Engine) define(c *ir.Closure, fn *ir.Func) {
	c.Func.Store(fn)
	if c.Method != nil {
		c.Method.SetEntries(c.Method.Stub)
	}
	c.SetTarget(makeFunc(fn.Type, func(args []reflect.Value) []reflect.Value {
		if e.observing.Load() > 0 && !fn.IsWatched() {
			g := rt.Current()
			if g.Watcher != nil {
				return callWord(fn.Type, g.Watcher.Divert(c), args)
			}
			if fn.Original == nil && (c.Method != nil || g.IsControlled()) {
				return e.callOnce(g.Redirect(fn), c.Env, args)
			}
		}
		if code := e.code(fn); code != nil {
			return callWord(fn.Type, e.promote(c, fn, code), args)
		}
		return e.enter(fn, c.Env, args)
	}))
}

// Observe sends the host's calls of the named functions through [rt.Goroutine.Redirect] or a [rt.Watcher],
// until end is called. That is how a method such as String comes to be observed when package fmt calls it.
func (e *Engine) Observe(symbols iter.Seq[*ir.Closure]) (end func()) {
	e.observing.Add(1)
	for c := range symbols {
		if fn := c.Func.Load(); fn.Compiled.Load() != nil {
			e.Define(c, fn)
		}
	}
	return func() { e.observing.Add(-1) }
}

// callOnce calls fn, and leaves later calls to come the same way.
func (e *Engine) callOnce(fn *ir.Func, env []unsafe.Pointer, args []reflect.Value) []reflect.Value {
	if code := e.code(fn); code != nil {
		return callWord(fn.Type, bound(fn, code, env), args)
	}
	return e.enter(fn, env, args)
}

// bound returns the func value for machine code with the given captured variables.
func bound(fn *ir.Func, code *ir.Code, env []unsafe.Pointer) unsafe.Pointer {
	if fn.Captured > 0 {
		return code.Bind(env)
	}
	return code.Flat
}

// code returns the machine code to call fn with, if there is any.
func (e *Engine) code(fn *ir.Func) *ir.Code {
	code := fn.Compiled.Load()
	if code == nil || code.Flat == nil || e.LoopsOnly {
		return nil
	}
	if fn.Served != nil && fn.Served.Load() {
		return nil
	}
	return code
}

// promote sends later calls of c straight to the machine code.
func (e *Engine) promote(c *ir.Closure, fn *ir.Func, code *ir.Code) unsafe.Pointer {
	target := bound(fn, code, c.Env)
	e.mu.Lock()
	defer e.mu.Unlock()
	if c.Func.Load() == fn && fn.Compiled.Load() == code {
		c.SetTarget(target)
		if c.Method != nil {
			c.Method.SetEntries(*(*unsafe.Pointer)(target))
		}
	}
	return target
}

// Flat returns a func value that interprets fn and takes the captured variables as its first parameters.
func (e *Engine) Flat(fn *ir.Func) unsafe.Pointer { return e.program(fn).flat() }

func (e *Engine) newFlat(fn *ir.Func) unsafe.Pointer {
	in := slices.AppendSeq(slices.Repeat([]reflect.Type{pointerType}, fn.Captured), fn.Type.Ins())
	t := reflect.FuncOf(in, slices.Collect(fn.Type.Outs()), false)
	return makeFunc(t, func(args []reflect.Value) []reflect.Value {
		env := make([]unsafe.Pointer, fn.Captured)
		for i := range env {
			env[i] = args[i].UnsafePointer()
		}
		return e.enter(fn, env, args[fn.Captured:])
	})
}

// enter interprets a call that comes from the host or from machine code.
func (e *Engine) enter(fn *ir.Func, env []unsafe.Pointer, args []reflect.Value) []reflect.Value {
	g, p := rt.Current(), e.program(fn)
	a := p.activate(g, env)
	for i, arg := range args {
		p.paramViews[i].At(a.at[fn.Captured+i]).Set(arg)
	}
	if failure := a.run(); failure != nil {
		a.release()
		g.Escape(failure)
	}
	results := make([]reflect.Value, len(p.resultMoves))
	for i, move := range p.resultMoves {
		result := layout.New(layout.Word(fn.Type.Out(i)))
		move(result, a.result(i))
		results[i] = p.resultViews[i].At(result)
	}
	a.release()
	return results
}

var pointerType = reflect.TypeFor[unsafe.Pointer]()

// makeFunc returns the word of a func value.
func makeFunc(t reflect.Type, body func([]reflect.Value) []reflect.Value) unsafe.Pointer {
	return layout.DataOf(reflect.MakeFunc(t, body).Interface())
}

func callWord(t reflect.Type, fn unsafe.Pointer, args []reflect.Value) []reflect.Value {
	return reflect.NewAt(t, unsafe.Pointer(&fn)).Elem().Call(args)
}

// Call calls a function that carries out a cell.
func (e *Engine) Call(fn *ir.Func) {
	e.work.Store(0)
	if code := e.code(fn); code != nil {
		callWord(fn.Type, code.Flat, nil)
	} else {
		e.enter(fn, nil, nil)
	}
}
