package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gophernb/gophernb/dsl/builtin"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/rt"
)

// set emits an instruction whose results are those of v.
func (b *builder) set(v ssa.Value, op ir.Op, args ...ir.Reg) *ir.Instr {
	b.emit(ir.Instr{Op: op, Out: b.outs(v), Args: args})
	return &b.instrs[len(b.instrs)-1]
}

// outsWithOK returns the registers for a value and its "ok", whether or not the code asks for the latter.
func (b *builder) outsWithOK(v ssa.Value) []ir.Reg {
	return slices.Concat(b.outs(v), regs(b.reg(boolType)))[:2]
}

// instr lowers an instruction. It handles control flow and calls itself, and passes the others on.
func (b *builder) instr(instr ssa.Instruction) {
	switch in := instr.(type) {
	case *ssa.Extract, *ssa.DebugRef, *ssa.RunDefers:
	case *ssa.Jump:
		b.emit(ir.Instr{Op: ir.Jump})
	case *ssa.If:
		b.emit(ir.Instr{Op: ir.If, Args: regs(b.operand(in.Cond))})
	case *ssa.Return:
		if b.fn.Defers {
			b.emit(ir.Instr{Op: ir.Return})
		} else {
			b.emit(ir.Instr{Op: ir.Return, Args: b.operands(in.Results)})
		}
	case *ssa.Panic:
		b.panic(in)
	case *ssa.MakeClosure:
		fn, captured := in.Fn.(*ssa.Function), b.operands(in.Bindings)
		if isWrapper(fn) {
			captured[0] = b.box(captured[0])
		}
		body := b.lowerFunc(fn, b.fn.Library)
		if isWrapper(fn) { // a method value
			checkOnEntry(body, b.promotionGuards(in.Bindings[0], fn.Object().Name()))
		}
		b.set(in, ir.MakeClosure, captured...).Func = body
	case *ssa.Call:
		b.checkPromotion(&in.Call)
		b.call(&in.Call, b.outs(in))
	case *ssa.Go:
		b.checkPromotion(&in.Call)
		b.callHost(rt.Go, nil, b.thunk(&in.Call, "go statement"))
	case *ssa.Defer:
		b.checkPromotion(&in.Call)
		b.emit(ir.Instr{Op: ir.Defer, Args: regs(b.thunk(&in.Call, ""), b.operand(in.DeferStack))})
	default:
		b.operation(instr)
	}
}

// operation lowers the operators and conversions.
func (b *builder) operation(instr ssa.Instruction) {
	switch in := instr.(type) {
	case *ssa.BinOp:
		b.binary(in)
	case *ssa.UnOp:
		switch in.Op {
		case token.MUL:
			if !isOnlyRangedOver(in) {
				b.set(in, ir.Load, b.operand(in.X))
			}
		case token.ARROW:
			out := b.outsWithOK(in)
			value, ok, chosen := out[0], out[1], b.reg(intType)
			args := regs(b.operand(in.X), ir.None)
			b.emit(ir.Instr{Op: ir.Select, Blocks: true, Out: regs(chosen, ok, value), Args: args})
		default:
			b.set(in, ir.Unary, b.operand(in.X)).Token = in.Op
		}
	case *ssa.Convert:
		x := b.operand(in.X)
		from, to := b.typeOf(x).Kind(), b.rtype(in.Type()).Kind()
		if from == reflect.UnsafePointer || to == reflect.UnsafePointer {
			b.set(in, ir.Move, x)
		} else {
			b.set(in, ir.Convert, x)
		}
	case *ssa.ChangeType:
		b.change(b.out(in), b.operand(in.X))
	case *ssa.ChangeInterface:
		b.change(b.out(in), b.operand(in.X))
	case *ssa.SliceToArrayPointer:
		b.callHost(builtin.ArrayOf, b.outs(in), b.operand(in.X), b.number(b.rtype(in.Type()).Elem().Len()))
	case *ssa.MakeInterface:
		b.noteBoxed(in.Type())
		b.noteBoxed(in.X.Type())
		b.values[in] = regs(b.makeInterface(b.rtype(in.Type()), b.operand(in.X)))
	case *ssa.TypeAssert:
		b.assert(in)
	default:
		b.memory(instr)
	}
}

// memory lowers the instructions for variables, structs, arrays and slices.
func (b *builder) memory(instr ssa.Instruction) {
	switch in := instr.(type) {
	case *ssa.Alloc:
		b.set(in, ir.Alloc).Local = !in.Heap
	case *ssa.Store:
		if field, ok := in.Addr.(*ssa.FieldAddr); ok && b.rtype(field.X.Type()).Elem().Field(field.Field).Name == "_" {
			return // a blank field stays zero
		}
		b.emit(ir.Instr{Op: ir.Store, Args: regs(b.operand(in.Addr), b.operand(in.Val))})
	case *ssa.FieldAddr:
		b.set(in, ir.FieldAddr, b.operand(in.X)).Index = in.Field
	case *ssa.Field:
		b.set(in, ir.Field, b.operand(in.X)).Index = in.Field
	case *ssa.IndexAddr:
		b.set(in, ir.IndexAddr, b.operand(in.X), b.integer(in.Index))
	case *ssa.Index:
		b.set(in, ir.Index, b.operand(in.X), b.integer(in.Index))
	case *ssa.MakeSlice:
		b.set(in, ir.MakeSlice, b.integer(in.Len), b.integer(in.Cap))
	case *ssa.Slice:
		b.set(in, ir.Slice, b.operand(in.X), b.integer(in.Low), b.integer(in.High), b.integer(in.Max))
	default:
		b.container(instr)
	}
}

// container lowers the instructions for maps, ranges and channels.
func (b *builder) container(instr ssa.Instruction) {
	switch in := instr.(type) {
	case *ssa.MakeMap:
		hint := b.number(0)
		if in.Reserve != nil {
			hint = b.integer(in.Reserve)
		}
		b.callHost(builtin.MakeMap, b.outs(in), b.typeWord(b.rtype(in.Type())), hint)
	case *ssa.Lookup:
		b.emit(ir.Instr{Op: ir.Lookup, Out: b.outsWithOK(in), Args: regs(b.operand(in.X), b.operand(in.Index))})
	case *ssa.MapUpdate:
		b.emit(ir.Instr{Op: ir.MapUpdate, Args: regs(b.operand(in.Map), b.operand(in.Key), b.operand(in.Value))})
	case *ssa.Range:
		cursor := reflect.TypeFor[*layout.MapCursor]()
		if b.rtype(in.X.Type()).Kind() == reflect.String {
			cursor = reflect.TypeFor[*int]()
		}
		b.values[in] = regs(b.value(cursor, ir.Instr{Op: ir.Alloc, Local: true}))
	case *ssa.Next:
		b.next(in)

	case *ssa.MakeChan:
		b.callHost(layout.MakeChan, b.outs(in), b.typeWord(b.rtype(in.Type())), b.integer(in.Size))
	case *ssa.Send:
		unused := regs(b.reg(intType), b.reg(boolType))
		b.emit(ir.Instr{Op: ir.Select, Blocks: true, Out: unused, Args: regs(b.operand(in.Chan), b.operand(in.X))})
	case *ssa.Select:
		var args []ir.Reg
		for _, state := range in.States {
			args = append(args, b.operand(state.Chan), b.operand(state.Send))
		}
		b.set(in, ir.Select, args...).Blocks = in.Blocking
	default:
		panic(fmt.Sprintf("no lowering for %T", in))
	}
}

// isOnlyRangedOver reports whether load is the *p of "for i := range *p", where p points to an array.
// Go does not evaluate that.
func isOnlyRangedOver(load *ssa.UnOp) bool {
	_, isArray := load.Type().Underlying().(*types.Array)
	if !isArray || len(*load.Referrers()) > 0 || load.Parent().Syntax() == nil {
		return false
	}
	for node := range ast.Preorder(load.Parent().Syntax()) {
		if loop, ok := node.(*ast.RangeStmt); ok && ast.Unparen(loop.X).Pos() == load.Pos() {
			return loop.Value == nil
		}
	}
	return false
}

// rangeErrors has the runtime's errors for the panics that package ssa adds to a range over a function.
var rangeErrors = map[string]string{
	"yield function called after range loop exit": "runtime error: " +
		"range function continued iteration after function for loop body returned false",
	"iterator call did not preserve panic": "runtime error: " +
		"range function recovered a loop body panic and did not resume panicking",
}

func (b *builder) panic(in *ssa.Panic) {
	value := b.operand(in.X)
	if reg := b.fn.Regs[value]; !in.Pos().IsValid() && reg.Const != nil {
		if text, _ := reg.Value().Interface().(string); rangeErrors[text] != "" {
			set := func(v reflect.Value) { v.Set(reflect.ValueOf(layout.Error(rangeErrors[text]))) }
			value = b.constant(anyType, [2]string{text}, set)
		}
	}
	b.emit(ir.Instr{Op: ir.Panic, Args: regs(value)})
}

func (b *builder) binary(in *ssa.BinOp) {
	x, y := b.operand(in.X), b.operand(in.Y)
	isNil := func(v ssa.Value) bool { c, ok := v.(*ssa.Const); return ok && c.IsNil() }
	switch t := b.typeOf(x); {
	case isNil(in.Y):
		b.set(in, ir.IsNil, x).Token = in.Op
	case isNil(in.X):
		b.set(in, ir.IsNil, y).Token = in.Op
	case ir.IsBasic(t):
		b.set(in, ir.Binary, x, y).Token = in.Op
	default:
		if t.Kind() == reflect.Interface && t != b.typeOf(y) { // each interface type has its own itabs
			same := b.reg(t)
			b.change(same, y)
			y = same
		}
		b.set(in, ir.Equal, x, y).Token = in.Op
	}
}

// change converts between types of one layout, or between interfaces.
func (b *builder) change(out, x ir.Reg) {
	switch from, to := b.typeOf(x), b.typeOf(out); {
	case from.Kind() != reflect.Interface || from.NumMethod() == 0:
		b.emit(ir.Instr{Op: ir.Move, Out: regs(out), Args: regs(x)})
	case to.NumMethod() == 0:
		b.callHost(builtin.ToAny, regs(out), x)
	default:
		b.callHost(builtin.ChangeInterface, regs(out), x, b.typeWord(to))
	}
}

func (b *builder) makeInterface(iface reflect.Type, x ir.Reg) ir.Reg {
	b.finishTypes()
	reg := b.fn.Regs[x]
	owner := reg.Type
	if owner.Kind() == reflect.Pointer {
		owner = owner.Elem()
	}
	for _, s := range b.types.methods[owner] {
		b.fn.Methods = append(b.fn.Methods, s.Closure)
	}
	tab := layout.Tab(iface, layout.Word(reg.Type))
	if tab == nil {
		const format = "gophernb cannot make a %s a %s: the linker has dropped one of its methods"
		b.refuse(fmt.Sprintf(format, reg.Type, iface))
		return b.zero(iface)
	}
	for i := range iface.NumMethod() {
		entry := &(*layout.Itab)(tab).Methods[i]
		if target := layout.StubTarget(atomic.LoadPointer(entry)); target != nil {
			(*ir.Closure)(unsafe.Pointer(target)).Method.AddEntry(entry)
		}
	}
	current := b.types.currentTab(iface, reg.Type)
	if reg.Const != nil && ir.IsBasic(reg.Type) && current == nil {
		return b.constant(iface, x, func(v reflect.Value) {
			*(*layout.Interface)(v.Addr().UnsafePointer()) = layout.Interface{Tab: tab, Data: reg.Const}
		})
	}
	return b.value(iface, ir.Instr{Op: ir.MakeInterface, Args: regs(x), Tabs: []unsafe.Pointer{tab}, Tab: current})
}

func (b *builder) assert(in *ssa.TypeAssert) {
	x, want := b.operand(in.X), b.rtype(in.AssertedType)
	if types.IsInterface(in.AssertedType) {
		out := b.outsWithOK(in)
		b.callHost(builtin.AssertInterface, out, x, b.typeWord(b.typeOf(x)), b.typeWord(want), b.flag(!in.CommaOk))
		return
	}
	b.finishTypes()
	var tabs []unsafe.Pointer
	for _, iface := range b.types.revisionsOf(b.typeOf(x)) {
		for _, t := range b.types.revisionsOf(want) {
			if tab := layout.Tab(iface, layout.Word(t)); tab != nil && !slices.Contains(tabs, tab) {
				tabs = append(tabs, tab)
			}
		}
	}
	current := b.types.currentTab(b.typeOf(x), want)
	b.emit(ir.Instr{Op: ir.Assert, Out: b.outs(in), Args: regs(x), Tabs: tabs, Tab: current})
}

func (b *builder) next(in *ssa.Next) {
	x, cursor, out := b.operand(in.Iter.(*ssa.Range).X), b.out(in.Iter), b.outs(in)
	if !in.IsString {
		b.set(in, ir.MapNext, x, cursor)
		return
	}
	after := b.reg(intType)
	b.emit(ir.Instr{Op: ir.Load, Out: regs(out[1]), Args: regs(cursor)})
	b.emit(ir.Instr{Op: ir.NextRune, Out: regs(out[0], out[2], after), Args: regs(x, out[1])})
	b.emit(ir.Instr{Op: ir.Store, Args: regs(cursor, after)})
}
