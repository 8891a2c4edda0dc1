package observe

import (
	"reflect"
	"slices"

	"github.com/gophernb/gophernb/dsl/control"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
)

func (w *rewriter) alloc(in ir.Instr) {
	out := in.Out[0]
	if w.typeOf(out) == reflect.TypeFor[*layout.MapCursor]() {
		w.to.Regs[out].Type = reflect.TypeFor[*control.Cursor]()
		in.Local = false
	}
	w.emit(in)
	w.fresh[out] = true
	if !in.Local && w.nameOf(out) != "" {
		w.hook(control.Declare, nil, out, w.elementSite(out))
	}
}

// variableOf returns the register with the address of the whole variable that p points into, as far as it is known.
func (w *rewriter) variableOf(p ir.Reg) ir.Reg {
	for in := w.setBy[p]; in != nil; in = w.setBy[p] {
		isInArray := in.Op == ir.IndexAddr && w.typeOf(in.Args[0]).Kind() == reflect.Pointer
		if in.Op != ir.FieldAddr && !isInArray {
			break
		}
		p = in.Args[0]
	}
	return p
}

// isLocal reports whether p points into a variable that no other call can reach.
func (w *rewriter) isLocal(p ir.Reg) bool {
	in := w.setBy[w.variableOf(p)]
	return in != nil && in.Op == ir.Alloc && in.Local
}

func (w *rewriter) mayBeShared(p ir.Reg) bool {
	isSavedOperand := w.from.Wrapper && int(p) < w.from.Captured // of a go or defer statement, or of a method value
	return !isSavedOperand && !w.isLocal(p) && !w.fresh[w.variableOf(p)]
}

// noteEscapes forgets the fresh variables whose addresses the instruction may pass on.
func (w *rewriter) noteEscapes(in *ir.Instr) {
	args := in.Args
	switch in.Op {
	case ir.Load, ir.Store, ir.FieldAddr, ir.IndexAddr:
		args = args[1:]
	}
	for _, r := range args {
		delete(w.fresh, w.variableOf(r))
	}
}

// observeMemory emits what precedes an instruction that reads or writes memory.
func (w *rewriter) observeMemory(in ir.Instr) {
	if len(in.Args) == 0 {
		return
	}
	x := in.Args[0]
	switch in.Op {
	case ir.Load:
		if w.mayBeShared(x) {
			w.hook(control.Read, nil, x, w.newSite(x, w.typeOf(in.Out[0])))
		}
	case ir.Store:
		if w.mayBeShared(x) {
			w.hook(control.Write, nil, x, w.newSite(x, w.typeOf(in.Args[1])))
		}
	case ir.Convert:
		w.readElements(x)
	case ir.Append:
		w.hook(control.Append, nil, x, constant(w, len(in.Args)-1), w.elementSite(x))
	case ir.AppendSlice:
		w.readElements(in.Args[1])
		w.hook(control.Append, nil, x, w.value(intType, ir.Len, in.Args[1]), w.elementSite(x))
	case ir.Copy:
		from, fromSite := in.Args[1], w.newSite(in.Args[1], w.typeOf(x).Elem())
		n := w.value(intType, ir.Len, from)
		if w.typeOf(from).Kind() == reflect.String {
			from = constant(w, []byte(nil))
		}
		w.hook(control.Copy, nil, x, from, n, w.elementSite(x), fromSite)
	case ir.Len, ir.Lookup, ir.MapUpdate, ir.Delete:
		if w.typeOf(x).Kind() == reflect.Map {
			w.observeMap(in)
		}
	}
}

func (w *rewriter) readElements(x ir.Reg) {
	if w.typeOf(x).Kind() == reflect.Slice {
		w.hook(control.ReadAll, nil, x, w.elementSite(x))
	}
}

func (w *rewriter) observeMap(in ir.Instr) {
	m := in.Args[0]
	site := w.newSite(m, w.typeOf(m))
	if in.Op == ir.Len || in.Op == ir.Lookup {
		w.hook(control.ReadMap, nil, m, site)
		return
	}
	w.hook(control.WriteMap, nil, m, site)
	if in.Op == ir.MapUpdate && !ir.IsBasic(w.typeOf(m).Key()) {
		w.hook(control.Rank, nil, w.box(in.Args[1]), site)
	}
}

func (w *rewriter) mapNext(in ir.Instr) {
	m := in.Args[0]
	w.replaceMapNext(in, control.Next, w.newSite(m, w.typeOf(m)), constant(w, w.orderOf(in)))
}

// replaceMapNext calls a hook with the map, the cursor and the details. The hook returns the entry's addresses.
func (w *rewriter) replaceMapNext(in ir.Instr, next any, details ...ir.Reg) {
	t := w.typeOf(in.Args[0])
	key, value := w.reg(reflect.PointerTo(t.Key())), w.reg(reflect.PointerTo(t.Elem()))
	w.hook(next, []ir.Reg{in.Out[0], key, value}, slices.Concat(in.Args, details)...)
	w.emit(ir.Instr{Op: ir.Load, Out: in.Out[1:2], Args: []ir.Reg{key}})
	w.emit(ir.Instr{Op: ir.Load, Out: in.Out[2:3], Args: []ir.Reg{value}})
}
