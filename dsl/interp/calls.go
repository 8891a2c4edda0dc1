package interp

import (
	"reflect"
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
	// The commonest short calls need no reflection.
	switch {
	case len(in) == 0 && len(out) == 0:
		return func(_ *activation, fn pointer) { (*(*func())(unsafe.Pointer(&fn)))() }
	case len(in) == 1 && len(out) == 0 && in[0].Kind() == reflect.Pointer:
		return func(a *activation, fn pointer) { (*(*func(pointer))(unsafe.Pointer(&fn)))(*get[pointer](a, s.args[0])) }
	case len(in) == 1 && len(out) == 1 && in[0].Kind() == reflect.Float64 && out[0].Kind() == reflect.Float64:
		return func(a *activation, fn pointer) {
			*get[float64](a, s.out[0]) = (*(*func(float64) float64)(unsafe.Pointer(&fn)))(*get[float64](a, s.args[0]))
		}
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

func views(types []reflect.Type) (list []layout.View) {
	for _, t := range types {
		list = append(list, layout.ViewOf(t))
	}
	return list
}
