package observe

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/control"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
)

var (
	thunkType = reflect.TypeFor[func()]()
	boolType  = reflect.TypeFor[bool]()
	intType   = reflect.TypeFor[int]()
)

// A rewriter makes one observed version. The registers of the original keep their numbers.
type rewriter struct {
	*Observer
	from, to *ir.Func
	uses     []int
	setBy    map[ir.Reg]*ir.Instr
	fresh    map[ir.Reg]bool // variables that the block in hand has made, and that nothing else can reach yet
	instrs   []ir.Instr      // of that block
	site     int32
}

// rewrite fills in an observed version from its original.
func (o *Observer) rewrite(to *ir.Func) {
	from := to.Original
	to.Body = from.Body
	to.Regs, to.Blocks = slices.Clone(from.Regs), slices.Clone(from.Blocks)
	to.Name, to.Library, to.Variables = from.Name, from.Library, from.Variables
	to.SetSites(from.Sites())
	if from.Wrapper && from.Sites()[0].Line > 0 { // A story shows a deferred call at its defer statement.
		to.Library = false
	}
	w := &rewriter{Observer: o, from: from, to: to, uses: from.Uses(), setBy: map[ir.Reg]*ir.Instr{}}
	for in := range from.Instrs {
		for _, r := range in.Out {
			w.setBy[r] = in
		}
	}
	for i := range to.Blocks {
		to.Blocks[i].Edges = slices.Clone(to.Blocks[i].Edges)
	}
	loops := from.Loops()
	for i, block := range from.Blocks {
		w.instrs, w.fresh = nil, map[ir.Reg]bool{}
		if loop, ok := loops[i]; ok && o.watch == nil {
			w.site = block.Instrs[0].Site
			w.loopHead(loop)
		}
		for _, in := range block.Instrs {
			w.site = in.Site
			w.noteEscapes(&in)
			if o.watch != nil {
				w.watchInstr(in)
				continue
			}
			w.instr(in)
			w.declare(in)
		}
		to.Blocks[i].Instrs = w.instrs
	}
}

func (w *rewriter) instr(in ir.Instr) {
	switch in.Op {
	case ir.Select:
		w.selectCases(in)
	case ir.MapNext:
		w.mapNext(in)
	case ir.Call, ir.CallValue, ir.Invoke:
		w.call(in)
	case ir.MakeClosure:
		in.Func = w.Redirect(in.Func)
		w.emit(in)
	case ir.Defer:
		in.Args = []ir.Reg{w.resolve(in.Args[0]), in.Args[1]}
		w.emit(in)
	case ir.Alloc:
		w.alloc(in)
	default:
		if in.Op == ir.Len && w.typeOf(in.Args[0]).Kind() == reflect.Chan {
			w.hook(control.Length, in.Out, in.Args[0], w.elementSite(in.Args[0]))
			return
		}
		w.observeMemory(in)
		w.emit(in)
	}
}

func (w *rewriter) emit(in ir.Instr) {
	in.Site = w.site
	w.instrs = append(w.instrs, in)
}

func (w *rewriter) typeOf(r ir.Reg) reflect.Type { return w.to.Regs[r].Type }

func (w *rewriter) reg(t reflect.Type) ir.Reg {
	w.to.Regs = append(w.to.Regs, ir.Register{Type: t})
	return ir.Reg(len(w.to.Regs) - 1)
}

// value emits an instruction with a new result of type t.
func (w *rewriter) value(t reflect.Type, op ir.Op, args ...ir.Reg) ir.Reg {
	out := w.reg(t)
	w.emit(ir.Instr{Op: op, Out: []ir.Reg{out}, Args: args})
	return out
}

// constant returns a register that always holds the value.
func constant[T any](w *rewriter, value T) ir.Reg {
	r := w.reg(reflect.TypeFor[T]())
	w.to.Regs[r].Const = unsafe.Pointer(&value)
	return r
}

// hook calls a function of the host whose parameters and results have the layouts of the registers.
func (w *rewriter) hook(fn any, out []ir.Reg, args ...ir.Reg) {
	callee := constant(w, layout.DataOf(fn))
	w.emit(ir.Instr{Op: ir.CallValue, Name: ir.Support, Out: out, Args: append([]ir.Reg{callee}, args...)})
}

// ask is hook for a function with one result, of type t.
func (w *rewriter) ask(t reflect.Type, fn any, args ...ir.Reg) ir.Reg {
	out := w.reg(t)
	w.hook(fn, []ir.Reg{out}, args...)
	return out
}

// box copies x to a new variable and returns its address.
func (w *rewriter) box(x ir.Reg) ir.Reg {
	p := w.value(reflect.PointerTo(w.typeOf(x)), ir.Alloc)
	w.emit(ir.Instr{Op: ir.Store, Args: []ir.Reg{p, x}})
	return p
}

// newSite returns a constant that describes an operation on values of type t, which are named after x.
func (w *rewriter) newSite(x ir.Reg, t reflect.Type) ir.Reg {
	return w.placed(control.NewSite(w.nameOf(x), t))
}

// placed returns a constant for a site, which is at the instruction in hand.
func (w *rewriter) placed(site *control.Site) ir.Reg {
	fn, index := w.to, w.site
	site.Position = func() ir.Position { return fn.Sites()[index] }
	return constant(w, site)
}

// elementSite is newSite for what a pointer, a slice or a channel leads to.
func (w *rewriter) elementSite(x ir.Reg) ir.Reg { return w.newSite(x, w.typeOf(x).Elem()) }

// selectCases replaces a Select, which is also how the IR writes a lone send or receive.
func (w *rewriter) selectCases(in ir.Instr) {
	cases := slices.Collect(in.Cases)
	for _, c := range cases {
		value := constant(w, unsafe.Pointer(nil))
		if c.Sends {
			value = w.box(c.Value)
		}
		w.hook(control.Case, nil, c.Channel, value, w.elementSite(c.Channel))
	}
	w.hook(control.Select, in.Out[:2], constant(w, in.Blocks))
	for i, c := range cases {
		if !c.Sends {
			pointer := reflect.PointerTo(w.typeOf(c.Value))
			address := w.ask(pointer, control.Received, constant(w, i), w.elementSite(c.Channel))
			w.emit(ir.Instr{Op: ir.Load, Out: []ir.Reg{c.Value}, Args: []ir.Reg{address}})
		}
	}
}
