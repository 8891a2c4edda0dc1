package interp

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
)

// A program is a function made ready for the interpreter.
type program struct {
	engine *Engine
	fn     *ir.Func
	regs   []ir.Register // the function's, and more
	blocks []block
	text   func() *text // of the whole function, for when it is warm
	uses   func() []int

	// Where the registers are that are not constants.
	inNumbers  []ir.Reg
	inCells    []cellPlace
	apart      []ir.Reg
	hasStrings bool

	paramMoves, resultMoves []mover
	paramViews, resultViews []layout.View

	callWork int
	work     atomic.Int64
	wasDeep  [2]atomic.Bool // Deep has been called without urgency, and with
	flat     func() unsafe.Pointer
	calls    atomic.Int32 // up to Engine.Warm
	// A cold function makes do with one spare activation. The runtime keeps a pool that has been used for two more
	// collections, which is too long for a function that is run once and declared again.
	spare atomic.Pointer[activation]
	pool  sync.Pool
}

type cellPlace struct {
	reg    ir.Reg
	offset uint32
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
	p := &program{engine: e, fn: fn, regs: slices.Clip(fn.Regs)}
	for t := range fn.Type.Ins() {
		p.paramMoves, p.paramViews = append(p.paramMoves, moverOf(t)), append(p.paramViews, layout.ViewOf(t))
	}
	for t := range fn.Type.Outs() {
		p.resultMoves, p.resultViews = append(p.resultMoves, moverOf(t)), append(p.resultViews, layout.ViewOf(t))
	}
	p.flat = sync.OnceValue(func() unsafe.Pointer { return e.newFlat(fn) })
	p.text = sync.OnceValue(func() *text { return p.newText(0, nil) })
	p.uses = sync.OnceValue(fn.Uses)
	p.makeBlocks()
	p.place()
	p.callWork = 10 + min(len(p.regs), 50)
	return p
}

// newReg adds a register for the interpreter's own use.
func (p *program) newReg(t reflect.Type) ir.Reg {
	p.regs = append(p.regs, ir.Register{Type: t})
	return ir.Reg(len(p.regs) - 1)
}

// place finds room for the registers.
func (p *program) place() {
	for i, reg := range p.regs {
		switch r, t := ir.Reg(i), reg.Type; {
		case reg.Const != nil:
		case !layout.HasPointers(t) && t.Size() <= unsafe.Sizeof(numbers{}):
			p.inNumbers = append(p.inNumbers, r)
		case t.Kind() == reflect.String || t.Kind() == reflect.Slice:
			p.hasStrings = p.hasStrings || t.Kind() == reflect.String
			p.inCells = append(p.inCells, cellPlace{r, uint32(unsafe.Offsetof(cell{}.second))})
		case t.Size() == 8 || t.Kind() == reflect.Interface:
			p.inCells = append(p.inCells, cellPlace{r, 0})
		default:
			p.apart = append(p.apart, r)
		}
	}
}
