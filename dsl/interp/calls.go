package interp

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
)

// A callSite is one call instruction.
type callSite struct {
	engine    *Engine
	args, out []ir.Reg
	// viaInterface says that the first argument is an interface, of which the callee gets the data word.
	viaInterface bool
	// host calls a func value that is not interpreted.
	host func(a *activation, fn pointer)
}

func (s *callSite) arg(a *activation, i int) pointer {
	if i == 0 && s.viaInterface {
		return pointer(&get[layout.Interface](a, s.args[0]).Data)
	}
	return a.at[s.args[i]]
}

func (p *program) callOp(in *ir.Instr) func(*activation) {
	s := &callSite{engine: p.engine, args: in.Args, out: in.Out, viaInterface: in.Op == ir.Invoke}
	if in.Op == ir.CallValue {
		s.args = in.Args[1:]
	}
	s.host = p.hostCall(s)
	switch in.Op {
	case ir.Call:
		return func(a *activation) { s.call(a, pointer(in.Callee), in.Callee) }
	case ir.CallValue:
		return func(a *activation) {
			fn := deref(a, in.Args[0])
			s.call(a, fn, ir.ClosureAt(fn))
		}
	}
	return func(a *activation) {
		method := &(*layout.Itab)(deref(a, in.Args[0])).Methods[in.Index]
		s.call(a, pointer(method), (*ir.Closure)(pointer(layout.StubTarget(*method))))
	}
}

// call calls the func value fn, which leads to c if that is not nil.
func (s *callSite) call(a *activation, fn pointer, c *ir.Closure) {
	if c != nil {
		if body := c.Func.Load(); s.engine.code(body) == nil {
			s.interpret(a, s.engine.program(body), c.Env)
			return
		}
	}
	failure := a.g.Try(func() {
		s.host(a, fn)
		if a.g.MustPoll() {
			a.g.Poll()
		}
	})
	if failure != nil {
		a.fail(failure)
	}
}

func (s *callSite) interpret(a *activation, p *program, env []pointer) {
	callee := p.activate(a.g, env)
	for i, move := range p.paramMoves {
		move(callee.at[len(env)+i], s.arg(a, i))
	}
	if failure := callee.run(); failure != nil {
		a.fail(failure)
	} else {
		for i, move := range p.resultMoves {
			move(a.at[s.out[i]], callee.result(i))
		}
	}
	callee.release()
}

func (p *program) hostCall(s *callSite) func(*activation, pointer) {
	var in, out []reflect.Type
	for _, r := range s.args {
		in = append(in, p.typeOf(r))
	}
	if s.viaInterface {
		in[0] = pointerType
	}
	for _, r := range s.out {
		out = append(out, p.typeOf(r))
	}
	if quick := s.quickCall(in, out); quick != nil {
		return quick
	}
	function, params, results := layout.ViewOf(reflect.FuncOf(in, out, false)), views(in), views(out)
	return func(a *activation, fn pointer) {
		var room [6]reflect.Value
		args := room[:0]
		for i, view := range params {
			args = append(args, view.At(s.arg(a, i)))
		}
		a.callee = fn
		for i, result := range function.At(pointer(&a.callee)).Call(args) {
			results[i].At(a.at[s.out[i]]).Set(result)
		}
		a.callee = nil
	}
}

// quickCall returns a call that needs no reflection, or nil.
// It has the commonest short calls, among which are the hooks of observed code.
func (s *callSite) quickCall(in, out []reflect.Type) func(*activation, pointer) {
	has := func(types []reflect.Type, kinds ...reflect.Kind) bool {
		return slices.EqualFunc(types, kinds, func(t reflect.Type, k reflect.Kind) bool { return t.Kind() == k })
	}
	const p = reflect.Pointer
	switch args := s.args; {
	case has(in) && has(out):
		return func(_ *activation, fn pointer) { as[func()](fn)() }
	case has(in, p) && has(out):
		return func(a *activation, fn pointer) { as[func(pointer)](fn)(word(a, args[0])) }
	case has(in, p, p) && has(out):
		return func(a *activation, fn pointer) { as[func(_, _ pointer)](fn)(word(a, args[0]), word(a, args[1])) }
	case has(in, p, p, p) && has(out):
		return func(a *activation, fn pointer) {
			as[func(_, _, _ pointer)](fn)(word(a, args[0]), word(a, args[1]), word(a, args[2]))
		}
	case has(in, reflect.Int) && has(out):
		return func(a *activation, fn pointer) { as[func(int)](fn)(*get[int](a, args[0])) }
	case has(in) && has(out, reflect.Int):
		return func(a *activation, fn pointer) { *get[int](a, s.out[0]) = as[func() int](fn)() }
	case has(in, reflect.Float64) && has(out, reflect.Float64):
		return func(a *activation, fn pointer) {
			*get[float64](a, s.out[0]) = as[func(float64) float64](fn)(*get[float64](a, args[0]))
		}
	}
	return nil
}

func word(a *activation, r ir.Reg) pointer { return *get[pointer](a, r) }

// as returns the func value with the given word.
func as[Func any](fn pointer) Func { return *(*Func)(unsafe.Pointer(&fn)) }

func views(types []reflect.Type) (list []layout.View) {
	for _, t := range types {
		list = append(list, layout.ViewOf(t))
	}
	return list
}
