package interp

import (
	"fmt"
	"io"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	yaegi "github.com/traefik/yaegi/interp"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
)

// A program is a function made ready for the interpreter.
type program struct {
	engine *Engine
	fn     *ir.Func
	regs   []ir.Register // the function's, and more
	steps  [][]op
	// newBody makes the variables of an activation, and returns the function that runs on them.
	newBody func(*activation) func()

	// Where the registers are.
	inText  []ir.Reg
	inCells []cellPlace
	apart   []ir.Reg
	shared  []ir.Reg // constants

	paramMoves, resultMoves []mover
	paramViews, resultViews []layout.View

	callWork int
	work     atomic.Int64
	wasDeep  [2]atomic.Bool // Deep has been called without urgency, and with
	flat     func() unsafe.Pointer
	calls    atomic.Int32 // up to callsBeforePool
	spare    atomic.Pointer[activation]
	pool     sync.Pool
}

type cellPlace struct {
	reg    ir.Reg
	offset uintptr
}

// program returns fn's program, and makes it at the first call.
func (e *Engine) program(fn *ir.Func) *program {
	if p, ok := fn.Interpreted.Load().(*program); ok {
		return p
	}
	fn.Interpreted.CompareAndSwap(nil, e.newProgram(fn))
	return fn.Interpreted.Load().(*program)
}

func (e *Engine) newProgram(fn *ir.Func) *program {
	p := &program{engine: e, fn: fn, regs: slices.Clone(fn.Regs)}
	for t := range fn.Type.Ins() {
		p.paramMoves, p.paramViews = append(p.paramMoves, moverOf(t)), append(p.paramViews, layout.ViewOf(t))
	}
	for t := range fn.Type.Outs() {
		p.resultMoves, p.resultViews = append(p.resultMoves, moverOf(t)), append(p.resultViews, layout.ViewOf(t))
	}
	p.flat = sync.OnceValue(func() unsafe.Pointer { return e.newFlat(fn) })
	text := p.text()
	p.place()
	p.callWork = 10 + min(len(p.regs), 50)
	if fn.Wrapper && len(fn.Blocks) == 1 && len(p.inText) == 0 { // yaegi would have nothing to do
		ops := slices.Concat(p.steps...)
		p.newBody = func(a *activation) func() {
			a.stop, a.exit = new(bool), new(int)
			return func() { *a.exit = 0; a.runOps(ops) }
		}
	} else {
		p.newBody = evaluate(text)
	}
	return p
}

// newReg adds a register for the interpreter's own use.
func (p *program) newReg(t reflect.Type) ir.Reg {
	p.regs = append(p.regs, ir.Register{Type: t})
	return ir.Reg(len(p.regs) - 1)
}

// place finds room for the registers that the text does not have.
func (p *program) place() {
	inText := make([]bool, len(p.regs))
	for _, r := range p.inText {
		inText[r] = true
	}
	for i, reg := range p.regs {
		switch offset, fits := cellOffset(reg.Type); {
		case inText[i]:
		case reg.Const != nil:
			p.shared = append(p.shared, ir.Reg(i))
		case fits:
			p.inCells = append(p.inCells, cellPlace{ir.Reg(i), offset})
		default:
			p.apart = append(p.apart, ir.Reg(i))
		}
	}
}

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
		"Activation": reflect.ValueOf((**activation)(nil)),
		"Step":       reflect.ValueOf((**step)(nil)),
		"Run":        reflect.ValueOf((*ranStep)(nil)),
		"Bind":       reflect.ValueOf((*activation).bind),
	},
	"github.com/traefik/yaegi/yaegi": {"convert": reflect.ValueOf(convertHook)},
}

// evaluate gives the text to an interpreter of its own, which is freed with the function.
func evaluate(text string) func(*activation) func() {
	interpreter := yaegi.New(yaegi.Options{Stderr: io.Discard})
	err := interpreter.Use(exports)
	if err == nil {
		_, err = interpreter.Eval(text)
	}
	if err != nil {
		panic(fmt.Sprintf("gophernb has a fault: yaegi refused its text: %v", err))
	}
	return interpreter.Symbols("main")["main"]["New"].Interface().(func(*activation) func())
}
