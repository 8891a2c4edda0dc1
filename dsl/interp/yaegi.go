package interp

import (
	"fmt"
	"go/token"
	"io"
	"reflect"
	"sync"

	yaegi "github.com/traefik/yaegi/interp"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
)

// ranStep is what the text converts a step to, in order to run it. A call of the host would take ten times as long.
type ranStep *step

func convertHook(_, to reflect.Type) func(src, dest reflect.Value) {
	if to != reflect.TypeFor[ranStep]() {
		return nil
	}
	return func(src, _ reflect.Value) {
		s := (*step)(src.UnsafePointer())
		s.a.runOps(s.ops)
	}
}

var exports = yaegi.Exports{
	"host/host": {
		"Instance": reflect.ValueOf((**instance)(nil)),
		"Step":     reflect.ValueOf((**step)(nil)),
		"Run":      reflect.ValueOf((*ranStep)(nil)),
		"Bind":     reflect.ValueOf((*instance).bind),
	},
	"github.com/traefik/yaegi/yaegi": {"convert": reflect.ValueOf(convertHook)},
}

// evaluate returns the function with the given signature and body.
// It has an interpreter of its own, which is freed with it.
func evaluate(function string) reflect.Value {
	interpreter := yaegi.New(yaegi.Options{Stderr: io.Discard})
	err := interpreter.Use(exports)
	if err == nil {
		_, err = interpreter.Eval("package main\nimport \"host\"\nfunc F" + function)
	}
	if err != nil {
		panic(fmt.Sprintf("gophernb has a fault: yaegi refused its text: %v", err))
	}
	return interpreter.Symbols("main")["main"]["F"]
}

// An operation is an operator with the kinds of its operands and its result. A unary one has no y.
type operation struct {
	token   token.Token
	x, y, z reflect.Kind
}

// An operator is the function that yaegi has made for an operation.
type operator struct {
	fn      reflect.Value
	x, y, z layout.View
}

var operators sync.Map // operation → func() *operator

func (o operation) evaluate() *operator {
	params, expression := fmt.Sprint("x ", o.x), fmt.Sprint(o.token, " x")
	if o.y != reflect.Invalid {
		params, expression = fmt.Sprint(params, ", y ", o.y), fmt.Sprint("x ", o.token, " y")
	}
	fn := evaluate(fmt.Sprintf("(%s) %s {\nvar z %[2]s\nz = %s\nreturn z\n}", params, o.z, expression))
	t := fn.Type()
	return &operator{fn, layout.ViewOf(t.In(0)), layout.ViewOf(t.In(t.NumIn() - 1)), layout.ViewOf(t.Out(0))}
}

// operatorOp carries out a Binary or a Unary outside a text. That is slow, but far quicker than making a text for it.
func (p *program) operatorOp(in *ir.Instr) func(*activation) {
	x, y, z := in.Args[0], in.Args[len(in.Args)-1], in.Out[0]
	o := operation{token: in.Token, x: p.typeOf(x).Kind(), z: p.typeOf(z).Kind()}
	if in.Op == ir.Binary {
		o.y = p.typeOf(y).Kind()
	}
	entry, ok := operators.Load(o)
	if !ok {
		entry, _ = operators.LoadOrStore(o, sync.OnceValue(o.evaluate))
	}
	made, guard := entry.(func() *operator), p.guard(in)
	return func(a *activation) {
		if guard != nil {
			guard(a)
		}
		o := made()
		args := []reflect.Value{o.x.At(a.at[x]), o.y.At(a.at[y])}
		o.z.At(a.at[z]).Set(o.fn.Call(args[:len(in.Args)])[0])
	}
}

// guard returns the op that raises the panic of an operator, with the runtime's text and a position.
// It returns nil if the operator cannot panic.
func (p *program) guard(in *ir.Instr) func(*activation) {
	y := in.Args[len(in.Args)-1]
	reg := p.regs[y]
	switch in.Token {
	case token.QUO, token.REM:
		if ir.IsInteger(reg.Type) && (reg.Const == nil || reg.Value().IsZero()) {
			return checkDivisor(reg.Type, y)
		}
	case token.SHL, token.SHR:
		if ir.IsSigned(reg.Type) && (reg.Const == nil || reg.Value().Int() < 0) {
			return checkShift(reg.Type, y)
		}
	}
	return nil
}
