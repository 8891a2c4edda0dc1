// Package observe makes the observed version of a function: the same IR, with calls of package control wherever
// another goroutine could notice what the function does. Both tiers run that version like any other function,
// and ordinary cells pay nothing for it.
//
//	count++        Read(&count); x := count; Write(&count); count = x + 1
//	mu.Lock()      the model of Lock
//	f()            the observed version of whatever f holds
//
// Watched versions (watch.go) are a lighter kind, for code that must share nothing.
//
// A library function is replaced by a model, or run from its source, or called as it is if it can touch only its
// arguments. The table of package effects decides which. A call of any other ends the run with the verdict unknown.
package observe

import (
	"cmp"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/rt"
)

// A Session is what an observer needs from the session whose code it observes.
type Session interface {
	// Define gives a body to the closure of a function that has a name, and Bind to that of a function literal.
	Define(c *ir.Closure, fn *ir.Func)
	Bind(c *ir.Closure, fn *ir.Func)
	// Source returns a function of a linked package, lowered from its source.
	Source(fullName string) (*ir.Closure, error)
	// HostName returns the full name of the library function that cells have got as this func value, or "".
	HostName(fn unsafe.Pointer) string
}

// An Observer finds observed versions during one search, in which no function is declared again.
type Observer struct {
	session Session
	watch   *Watch                            // set if the observer finds watched versions instead
	met     func(*ir.Func, []unsafe.Pointer)  // if set, is told of each function, with what it has captured
	current map[*ir.Func]bool                 // the observed versions whose callees are known to be up to date
	values  map[unsafe.Pointer]unsafe.Pointer // by func value, or by entry of an itab
	codes   map[uintptr]bool                  // the machine code of observed function literals
}

// active is the observer that observed code calls. As with package control, there is one at a time.
var active *Observer

// New returns an observer. [Observer.Activate] must be called before observed code runs.
func New(session Session) *Observer {
	return &Observer{
		session: session,
		current: map[*ir.Func]bool{}, values: map[unsafe.Pointer]unsafe.Pointer{}, codes: map[uintptr]bool{},
	}
}

// Activate makes o the observer that observed code calls, until the result is called.
func (o *Observer) Activate() (end func()) {
	outer := active
	active = o
	return func() { active = outer }
}

// isOwn reports whether fn is a version of the kind that o makes.
func (o *Observer) isOwn(fn *ir.Func) bool {
	return fn.Original != nil && fn.IsWatched() == (o.watch != nil)
}

// Redirect returns the observed version of fn.
func (o *Observer) Redirect(fn *ir.Func) *ir.Func {
	if o.isOwn(fn) {
		return fn
	}
	fn = cmp.Or(fn.Original, fn)
	version := &fn.Observed
	if o.watch != nil {
		version = &fn.Watched
	}
	if o.current[*version] {
		return *version
	}
	if o.met != nil {
		o.met(fn, nil)
	}
	if *version != nil {
		o.refresh(*version)
		return *version
	}
	*version = &ir.Func{Original: fn}
	o.current[*version] = true
	o.rewrite(*version)
	return *version
}

// refresh brings up to date an observed version from an earlier search, whose callees may have been declared again.
func (o *Observer) refresh(observed *ir.Func) {
	o.current[observed] = true
	observed.SetSites(observed.Original.Sites())
	for in := range observed.Instrs {
		if in.Func != nil {
			o.Redirect(in.Func.Original)
		} else if in.Callee != nil {
			o.symbol(in.Callee.Original)
		}
	}
}

// symbol returns the closure through which observed code calls a function that has a name.
func (o *Observer) symbol(original *ir.Closure) *ir.Closure {
	version := &original.Observed
	if o.watch != nil {
		version = &original.Watched
	}
	if *version == nil {
		*version = ir.NewClosure(nil)
		(*version).Original = original
	}
	if body := o.Redirect(original.Func.Load()); (*version).Func.Load() != body {
		o.session.Define(*version, body) // In a recursion, the body may not have its blocks yet.
	}
	return *version
}

// Func returns the observed version of a func value of type t.
func (o *Observer) Func(fn unsafe.Pointer, t reflect.Type) unsafe.Pointer {
	c := ir.ClosureAt(fn)
	if fn == nil || c != nil && o.isOwn(c.Func.Load()) || c == nil && o.codes[layout.CodeOf(fn)] {
		return fn
	}
	if known := o.values[fn]; known != nil {
		return known
	}
	var observed unsafe.Pointer
	switch literal, env := rt.Literal(fn); {
	case c != nil && c.Method != nil:
		observed = unsafe.Pointer(o.symbol(c))
	case c != nil && c.Original != nil:
		observed = unsafe.Pointer(o.symbol(c.Original))
	case literal == nil:
		name := cmp.Or(o.session.HostName(fn), runtime.FuncForPC(layout.CodeOf(fn)).Name())
		observed = o.wrap(name, fn, slices.Collect(t.Ins()), slices.Collect(t.Outs()))
	case o.isOwn(literal):
		o.codes[layout.CodeOf(fn)] = true
		return fn
	default:
		observed = o.bind(literal, env)
	}
	if len(o.values) > 1<<16 { // A library may make new func values in every run.
		clear(o.values)
	}
	o.values[fn] = observed
	return observed
}

func (o *Observer) bind(literal *ir.Func, env []unsafe.Pointer) unsafe.Pointer {
	if o.met != nil {
		o.met(literal, env)
	}
	c := ir.NewClosure(env)
	o.session.Bind(c, o.Redirect(literal))
	return unsafe.Pointer(c)
}

// Method returns the observed func value for a method in an itab. Its first parameter is the interface's data word.
func (o *Observer) Method(tab unsafe.Pointer, index int) unsafe.Pointer {
	_ = *(*[0]byte)(tab)
	entry := unsafe.Pointer(&(*layout.Itab)(tab).Methods[index])
	if o.values[entry] == nil {
		o.values[entry] = o.findMethod(tab, index, entry)
	}
	return o.values[entry]
}

func (o *Observer) findMethod(tab unsafe.Pointer, index int, entry unsafe.Pointer) unsafe.Pointer {
	if target := layout.StubTarget(*(*unsafe.Pointer)(entry)); target != nil {
		return unsafe.Pointer(o.symbol((*ir.Closure)(unsafe.Pointer(target))))
	}
	itab := (*layout.Itab)(tab)
	method := layout.TypeAt(itab.Interface).Method(index)
	receiver := layout.TypeAt(itab.Type)
	if !layout.IsDirect(receiver) {
		receiver = reflect.PointerTo(receiver)
	}
	name := fmt.Sprintf("(%s.%s).%s", receiver.PkgPath(), receiver.Name(), method.Name)
	if receiver.Kind() == reflect.Pointer {
		name = fmt.Sprintf("(*%s.%s).%s", receiver.Elem().PkgPath(), receiver.Elem().Name(), method.Name)
	}
	params := slices.AppendSeq([]reflect.Type{receiver}, method.Type.Ins())
	return o.wrap(name, entry, params, slices.Collect(method.Type.Outs()))
}

// wrap returns the observed version of a function that only calls one of the host's.
func (o *Observer) wrap(name string, fn unsafe.Pointer, params, results []reflect.Type) unsafe.Pointer {
	wrapper := &ir.Func{Body: ir.Body{Type: reflect.FuncOf(params, results, false), Wrapper: true}, Library: true}
	wrapper.SetSites([]ir.Position{{}})
	var regs []ir.Reg
	for _, t := range slices.Concat(params, results) {
		regs = append(regs, ir.Reg(len(regs)))
		wrapper.Regs = append(wrapper.Regs, ir.Register{Type: t})
	}
	callee := ir.Reg(len(regs))
	wrapper.Regs = append(wrapper.Regs, ir.Register{Type: thunkType, Const: unsafe.Pointer(&fn)})
	args, out := regs[:len(params)], regs[len(params):]
	wrapper.Blocks = []ir.Block{{Instrs: []ir.Instr{
		{Op: ir.CallValue, Name: name, Out: out, Args: append([]ir.Reg{callee}, args...)},
		{Op: ir.Return, Args: out},
	}}}
	return o.bind(wrapper, nil)
}
