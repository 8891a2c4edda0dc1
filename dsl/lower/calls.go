package lower

import (
	"go/token"
	"go/types"
	"io"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gophernb/gophernb/dsl/builtin"
	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/replace"
	"github.com/gophernb/gophernb/dsl/revision"
	"github.com/gophernb/gophernb/dsl/rt"
)

// callHost calls a function of ours whose parameters and results have the layouts of the registers.
func (b *builder) callHost(fn any, out []ir.Reg, args ...ir.Reg) {
	b.callWord(ir.Support, layout.DataOf(fn), out, args)
}

// callWord calls the host's function whose func value is word.
func (b *builder) callWord(name string, word unsafe.Pointer, out, args []ir.Reg) {
	b.emit(ir.Instr{Op: ir.CallValue, Out: out, Args: append(regs(b.word(thunkType, word)), args...), Name: name})
}

func (b *builder) call(c *ssa.CallCommon, out []ir.Reg) {
	switch callee := c.Value.(type) {
	case *ssa.Builtin:
		b.builtin(callee.Name(), c.Args, out)
		return
	case *ssa.Function:
		if callee.Synthetic == "package initializer" { // each package has been initialized when it was added
			return
		}
		if strings.HasPrefix(callee.Name(), "init#") { // it runs once, and so needs no symbol
			body := b.value(thunkType, ir.Instr{Op: ir.MakeClosure, Func: b.lowerFunc(callee, b.fn.Library)})
			b.emit(ir.Instr{Op: ir.CallValue, Args: regs(body)})
			return
		}
		if callee.Parent() == nil {
			args := b.operands(c.Args)
			if word, closure := b.callee(callee); closure != nil {
				b.emit(ir.Instr{Op: ir.Call, Out: out, Args: args, Callee: closure})
			} else {
				b.renew(callee, c.Args, args)
				b.routeWriters(args)
				b.callWord(callee.String(), word, out, args)
				b.keepPointers(c.Args)
			}
			return
		}
	}
	args := b.operands(append([]ssa.Value{c.Value}, c.Args...))
	if !c.IsInvoke() {
		b.emit(ir.Instr{Op: ir.CallValue, Out: out, Args: args})
		return
	}
	b.routeWriters(args[:1])
	methods := slices.Collect(b.typeOf(args[0]).Methods())
	index := slices.IndexFunc(methods, func(m reflect.Method) bool { return m.Name == c.Method.Name() })
	if c.Method.FullName() == "(context.Context).Value" {
		context, key := b.reg(anyType), b.reg(anyType)
		b.change(context, args[0])
		b.callHost(revision.RenewContext, regs(key), context, args[1])
		args[1] = key
	}
	if finder := rt.MethodFinder(c.Method.Name()); finder != nil && methods[index].Type == thunkType {
		found := regs(b.reg(thunkType), b.reg(reflect.TypeFor[*byte]()))
		b.callHost(rt.FindMethod, found, args[0], b.number(index), b.word(pointerType, finder))
		b.emit(ir.Instr{Op: ir.CallValue, Args: found})
	} else {
		b.emit(ir.Instr{Op: ir.Invoke, Out: out, Args: args, Index: index})
	}
}

// routeWriters sends what is written to standard output through an io.Writer to the cell of the goroutine that writes.
func (b *builder) routeWriters(args []ir.Reg) {
	for i, arg := range args {
		if t := b.typeOf(arg); t == reflect.TypeFor[io.Writer]() {
			args[i] = b.reg(t)
			b.callHost(replace.Routed, regs(args[i]), arg)
		}
	}
}

// showers are the packages of gophernb whose functions print their arguments with package fmt.
var showers = []string{check.Hooks.Path(), check.PreludePath, "github.com/gophernb/gophernb/stdlib/display"}

// renew gives the interfaces that go to a function of Go's library the methods that their types have now.
func (b *builder) renew(callee *ssa.Function, values []ssa.Value, args []ir.Reg) {
	path := callee.Object().Pkg().Path()
	if slices.Contains(showers, path) {
		path = "fmt"
	}
	switch name := callee.String(); {
	case strings.Contains(path, "."):
		return
	case strings.HasPrefix(name, "(*sync.Map)."):
		b.callHost(revision.RenewKeys, nil, args[0])
	case name == "(reflect.Value).Elem":
		b.callHost(revision.RenewValue, nil, args[0])
	}
	for i, v := range values {
		switch t := b.typeOf(args[i]); {
		case t.Kind() == reflect.Interface:
			if reader := revision.ReaderOf(path, callee.Name(), t); b.mayBeOld(v, reader) {
				renewed := b.reg(t)
				b.callHost((*revision.Reader).Renew, regs(renewed), b.reader(reader), args[i], b.typeWord(t))
				args[i] = renewed
			}
		case t.Kind() == reflect.Slice && t.Elem() == anyType:
			reader := revision.ReaderOf(path, callee.Name(), anyType)
			list, _ := elements(v)
			if list == nil {
				list = []ssa.Value{v}
			}
			if slices.ContainsFunc(list, func(v ssa.Value) bool { return b.mayBeOld(v, reader) }) {
				b.callHost((*revision.Reader).RenewAll, nil, b.reader(reader), args[i])
			}
		}
	}
}

func (b *builder) reader(r *revision.Reader) ir.Reg { return b.word(pointerType, unsafe.Pointer(r)) }

// mayBeOld reports whether the reader may find a value of an earlier revision in the argument v.
func (b *builder) mayBeOld(v ssa.Value, reader *revision.Reader) bool {
	made, isMade := v.(*ssa.MakeInterface)
	if !isMade {
		_, isConst := v.(*ssa.Const)
		return !isConst
	}
	users := *made.Referrers()
	isMadeForCall := !made.Pos().IsValid() && len(users) == 1 && users[0].Block() == made.Block()
	return !isMadeForCall || reader != nil && revision.MayHoldInterface(b.rtype(made.X.Type()))
}

// thunk returns a func() that makes the call with the operands as they are now. A traceback shows it if it has a name.
func (b *builder) thunk(c *ssa.CallCommon, name string) ir.Reg {
	_, isBuiltin := c.Value.(*ssa.Builtin)
	isFuncValue := !isBuiltin && !c.IsInvoke() && c.Signature().Recv() == nil
	isCancel := c.Value.Type().String() == "context.CancelFunc" // Its thunk gives a story the line of "defer cancel()".
	if name == "" && isFuncValue && !isCancel && len(c.Args)+c.Signature().Results().Len() == 0 {
		return b.operand(c.Value)
	}
	if c.IsInvoke() { // a nil interface panics here, not at the call
		b.callHost(builtin.CheckInterface, nil, b.operand(c.Value))
	}
	t := b.newBuilder(name, thunkType, b.fn.Library)
	t.at(b.pos)
	t.sites[0] = t.sites[t.site]
	var saved []ssa.Value
	var boxes []ir.Reg
	for _, v := range append([]ssa.Value{c.Value}, c.Args...) {
		switch v := v.(type) {
		case *ssa.Builtin, *ssa.Const, *ssa.Global:
			continue
		case *ssa.Function:
			if v.Parent() == nil {
				continue
			}
		}
		if !slices.Contains(saved, v) {
			saved, boxes = append(saved, v), append(boxes, b.box(b.operand(v)))
			t.reg(b.typeOf(boxes[len(boxes)-1]))
		}
	}
	for i, v := range saved {
		t.values[v] = regs(t.load(ir.Reg(i)))
	}
	var out []ir.Reg
	for _, result := range b.rtypes(c.Signature().Results()) {
		out = append(out, t.reg(result))
	}
	t.call(c, out)
	t.emit(ir.Instr{Op: ir.Return})
	t.fn.Captured, t.fn.Wrapper, t.fn.Library = len(saved), true, b.fn.Library || name == ""
	return b.value(thunkType, ir.Instr{Op: ir.MakeClosure, Args: boxes, Func: t.straight()})
}

// elements returns the variadic arguments of a call, if it lists them,
// and the instructions with which package ssa has put them in a slice.
func elements(last ssa.Value) (list []ssa.Value, packing []ssa.Instruction) {
	slice, ok := last.(*ssa.Slice)
	if !ok {
		return nil, nil
	}
	array, ok := slice.X.(*ssa.Alloc)
	if !ok || array.Comment != "varargs" {
		return nil, nil
	}
	packing = append(packing, array, slice)
	for _, user := range *array.Referrers() {
		if element, ok := user.(*ssa.IndexAddr); ok {
			store := (*element.Referrers())[0].(*ssa.Store)
			list, packing = append(list, store.Val), append(packing, element, store)
		}
	}
	return list, packing
}

// findElements marks the instructions that an Append makes needless.
func (b *builder) findElements(in ssa.Instruction) {
	if call, ok := in.(*ssa.Call); ok {
		if builtin, ok := call.Call.Value.(*ssa.Builtin); ok && builtin.Name() == "append" && len(call.Call.Args) == 2 {
			_, packing := elements(call.Call.Args[1])
			for _, in := range packing {
				b.skipped[in] = true
			}
		}
	}
}

func (b *builder) builtin(name string, operands []ssa.Value, out []ir.Reg) {
	emit := func(op ir.Op, args ...ir.Reg) { b.emit(ir.Instr{Op: op, Out: out, Args: args}) }
	if name == "append" && len(operands) == 2 {
		if list, _ := elements(operands[1]); list != nil {
			emit(ir.Append, b.operands(append([]ssa.Value{operands[0]}, list...))...)
			return
		}
	}
	args := b.operands(operands)
	switch name {
	case "append":
		emit(ir.AppendSlice, args...)
	case "copy":
		emit(ir.Copy, args...)
	case "delete":
		emit(ir.Delete, args...)
	case "len", "cap":
		b.length(name, args[0], out)
	case "min", "max":
		op, best := map[string]ir.Op{"min": ir.Min, "max": ir.Max}[name], args[0]
		for _, x := range args[1:] {
			best = b.value(b.typeOf(best), ir.Instr{Op: op, Args: regs(best, x)})
		}
		emit(ir.Move, best)
	case "close":
		b.callHost(builtin.Close, nil, args...)
	case "clear":
		b.clear(args[0])
	case "panic":
		b.callHost(builtin.Throw, nil, args...)
	case "recover":
		b.callHost(rt.Recover, slices.Concat(out, regs(b.reg(anyType)))[:1])
	case "print", "println":
		b.print(name == "println", args)
	case "real", "imag":
		part := b.reg(reflect.TypeFor[float64]())
		take := map[string]any{"real": builtin.Real, "imag": builtin.Imag}[name]
		b.callHost(take, regs(part), b.widen(args[0], reflect.TypeFor[complex128]()))
		emit(ir.Convert, part)
	case "complex":
		whole, wide := b.reg(reflect.TypeFor[complex128]()), reflect.TypeFor[float64]()
		b.callHost(builtin.Complex, regs(whole), b.widen(args[0], wide), b.widen(args[1], wide))
		emit(ir.Convert, whole)
	case "ssa:wrapnilchk": // the load that follows checks for nil
		emit(ir.Move, args[0])
	case "ssa:deferstack":
		emit(ir.DeferList)
	default:
		b.unsafeBuiltin(name, operands, out)
	}
}

func (b *builder) clear(x ir.Reg) {
	if t := b.typeOf(x); t.Kind() == reflect.Slice && !layout.HasPointers(t.Elem()) {
		b.callHost(builtin.ClearBytes, nil, x, b.number(int(t.Elem().Size())))
	} else {
		b.callHost(builtin.Clear, nil, b.makeInterface(anyType, x))
	}
}

// length lowers len or cap. For an array, or a pointer to one, both are a constant.
func (b *builder) length(name string, x ir.Reg, out []ir.Reg) {
	in := ir.Instr{Op: ir.Cap, Out: out, Args: regs(x)}
	switch t := b.typeOf(x); {
	case t.Kind() == reflect.Pointer:
		in.Op, in.Args = ir.Move, regs(b.number(t.Elem().Len()))
	case t.Kind() == reflect.Array:
		in.Op, in.Args = ir.Move, regs(b.number(t.Len()))
	case name == "len":
		in.Op = ir.Len
	}
	b.emit(in)
}

func (b *builder) widen(x ir.Reg, t reflect.Type) ir.Reg {
	return b.value(t, ir.Instr{Op: ir.Convert, Args: regs(x)})
}

func (b *builder) unsafeBuiltin(name string, operands []ssa.Value, out []ir.Reg) {
	x := b.operand(operands[0])
	size := func(n uintptr) { b.emit(ir.Instr{Op: ir.Convert, Out: out, Args: regs(b.number(int(n)))}) }
	switch t := b.typeOf(x); name {
	case "Sizeof":
		size(t.Size())
	case "Alignof":
		size(uintptr(t.Align()))
	case "Offsetof":
		offset, ok := b.offsetOf(operands[0])
		if !ok {
			b.refuse("in generic code, gophernb can work out unsafe.Offsetof " +
				"only for a field that is not inside an embedded one")
		}
		size(offset)
	case "Add":
		b.callHost(builtin.UnsafeAdd, out, x, b.integer(operands[1]))
	case "String":
		b.callHost(builtin.UnsafeString, out, x, b.integer(operands[1]))
	case "Slice":
		b.callHost(builtin.UnsafeSlice, out, x, b.integer(operands[1]), b.number(int(t.Elem().Size())))
	case "SliceData":
		b.callHost(builtin.SliceData, out, x)
	case "StringData":
		b.callHost(builtin.StringData, out, x)
	default:
		b.refuse("gophernb does not know the built-in function " + name)
	}
}

// offsetOf returns the offset of the field that v reads.
// It returns false if the SSA form does not tell which struct the offset is relative to.
func (b *builder) offsetOf(v ssa.Value) (uintptr, bool) {
	field := func(v ssa.Value) (outer ssa.Value, f reflect.StructField) {
		switch v := v.(type) {
		case *ssa.Field:
			return v.X, b.rtype(v.X.Type()).Field(v.Field)
		case *ssa.FieldAddr:
			return v.X, b.rtype(v.X.Type().Underlying().(*types.Pointer).Elem()).Field(v.Field)
		}
		return nil, f
	}
	if load, ok := v.(*ssa.UnOp); ok && load.Op == token.MUL {
		v = load.X
	}
	outer, f := field(v)
	_, around := field(outer)
	return f.Offset, outer != nil && !around.Anonymous
}

func (b *builder) print(line bool, args []ir.Reg) {
	list, isInterface := b.zero(reflect.TypeFor[[]any]()), ""
	for _, x := range args {
		if b.typeOf(x).Kind() == reflect.Interface {
			x, isInterface = b.box(x), isInterface+"y"
		} else {
			isInterface += "n"
		}
		list = b.value(b.typeOf(list), ir.Instr{Op: ir.Append, Args: regs(list, b.makeInterface(anyType, x))})
	}
	b.callHost(builtin.Print, nil, b.flag(line), list, b.text(isInterface))
	b.instrs[len(b.instrs)-1].Name = "print"
}
