package observe

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/gophernb/gophernb/dsl/control"
	"github.com/gophernb/gophernb/dsl/ir"
)

// nameOf returns the expression for a register, or for what it points to, much as the user wrote it.
// It returns "" if there is none, and in a library.
func (w *rewriter) nameOf(r ir.Reg) string {
	if w.from.Library || int(r) >= len(w.from.Regs) {
		return ""
	}
	reg, in := w.from.Regs[r], w.setBy[r]
	if reg.Name != "" || in == nil {
		return reg.Name
	}
	if in.Op == ir.Call {
		return in.Callee.Func.Load().Name + "()"
	}
	if len(in.Args) == 0 {
		return ""
	}
	x := in.Args[0]
	switch in.Op {
	case ir.Load, ir.Move, ir.Slice, ir.Assert, ir.MakeInterface, ir.Append:
		return w.nameOf(x)
	case ir.FieldAddr:
		return selector(w.nameOf(x), w.typeOf(x).Elem().Field(in.Index).Name)
	case ir.Field:
		return selector(w.nameOf(x), w.typeOf(x).Field(in.Index).Name)
	case ir.IndexAddr, ir.Index, ir.Lookup:
		return cmp.Or(w.nameOf(x), "a slice") + "[" + w.indexText(in.Args[1]) + "]"
	case ir.Invoke:
		return selector(w.nameOf(x), w.typeOf(x).Method(in.Index).Name+"()")
	}
	return ""
}

// declare follows an instruction that makes something, and gives that its name in stories.
func (w *rewriter) declare(in ir.Instr) {
	for _, r := range in.Out {
		t := w.typeOf(r)
		switch {
		case w.from.Regs[r].Name == "":
		case in.Op == ir.MakeSlice:
			w.hook(control.DeclareElements, nil, r, w.elementSite(r))
		case in.Op == ir.Call && t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct:
			w.hook(control.Declare, nil, r, w.elementSite(r))
		}
	}
}

func selector(x, name string) string {
	if x == "" {
		return name
	}
	return x + "." + name
}

func (w *rewriter) indexText(index ir.Reg) string {
	if reg := w.from.Regs[index]; reg.Const != nil && ir.IsInteger(reg.Type) {
		return fmt.Sprintf("%d", reg.Value().Interface())
	}
	return cmp.Or(w.nameOf(index), "…")
}
