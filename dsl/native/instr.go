package native

import (
	"fmt"
	"go/token"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/revision"
)

// instr writes an instruction. The rest of its block follows it.
func (e *emitter) instr(in *ir.Instr, rest []ir.Instr) {
	switch in.Op {
	case ir.Move, ir.Binary, ir.Unary, ir.Equal, ir.IsNil, ir.Convert, ir.Min, ir.Max, ir.Len, ir.Cap:
		e.set(in.Out, "%s", e.expression(in))
	case ir.Alloc, ir.Load, ir.Store, ir.FieldAddr, ir.Field, ir.IndexAddr, ir.Index:
		e.memory(in)
	case ir.MakeSlice, ir.Slice, ir.Append, ir.AppendSlice, ir.Copy, ir.NextRune:
		e.slice(in)
	case ir.Lookup, ir.MapUpdate, ir.Delete, ir.MapNext:
		e.mapOp(in, rest)
	case ir.Check:
		if in.Guard == nil { // The copy of the function with this index follows: see [inliner.splice].
			e.line("if Flags[%d] != 0 { %s(%[1]d) }", in.Index, e.hooks["inlined"])
		} else {
			e.line("if *(*bool)(%s) { %s(%[1]s) }", e.address(pointer(in.Guard)), e.hooks["trip"])
		}
	case ir.Select:
		e.choose(in)
	case ir.MakeInterface:
		data := e.value(in.Args[0])
		if e.twin(in.Args[0]) != "ptr" { // the compiler knows best how to box it
			data = e.cast("any("+data+")", "words") + ".data"
		}
		e.set(in.Out, "words{%s, %s}", e.tab(in), data)
	case ir.Assert:
		e.assert(in)
	case ir.MakeClosure, ir.Call, ir.CallValue, ir.Invoke, ir.DeferList, ir.Defer:
		if in.Op == ir.MakeClosure && e.isGo(&rest[0]) && rest[0].Args[1] == in.Out[0] {
			e.goThunk(in)
			return
		}
		e.call(in)
		for _, arg := range in.Args { // what a call gets as a number lives until it returns
			if p, ok := e.addresses[arg]; ok {
				e.escape(e.value(p))
			}
		}
	default:
		panic(fmt.Sprintf("gophernb has a fault: no way to compile op %d", in.Op))
	}
}

func (e *emitter) expression(in *ir.Instr) string {
	x := in.Args[0]
	t, twin := e.typeOf(x), e.twin(in.Out[0])
	switch in.Op {
	case ir.Move:
		if twin == "uintptr" && e.twin(x) == "ptr" { // a stack may move, and the number would not
			e.escape(e.value(x))
			e.addresses[in.Out[0]] = x
		}
		return e.as(x, twin)
	case ir.Binary:
		return e.binary(in)
	case ir.Unary:
		return in.Token.String() + e.variable(x)
	case ir.Convert:
		return fmt.Sprintf("%s(%s)", twin, e.variable(x))
	case ir.Min:
		return fmt.Sprintf("min(%s, %s)", e.value(x), e.value(in.Args[1]))
	case ir.Max:
		return fmt.Sprintf("max(%s, %s)", e.value(x), e.value(in.Args[1]))
	case ir.IsNil:
		if t.Kind() == reflect.Interface {
			return fmt.Sprintf("%s.tab %s nil", e.value(x), in.Token)
		}
		return fmt.Sprintf("%s %s nil", e.value(x), in.Token)
	case ir.Equal:
		return e.equal(in)
	}
	builtin, operand := map[ir.Op]string{ir.Len: "len", ir.Cap: "cap"}[in.Op], e.value(x)
	switch t.Kind() {
	case reflect.Map:
		operand = e.cast(operand, "map[int]int")
	case reflect.Chan:
		operand = e.cast(operand, "chan int")
	}
	return builtin + "(" + operand + ")"
}

func (e *emitter) escape(expr string) { e.line("if never { sink = %s }", expr) }

func (e *emitter) binary(in *ir.Instr) string {
	x, y := e.value(in.Args[0]), e.value(in.Args[1])
	if right := e.fn.Regs[in.Args[1]]; right.Const != nil {
		x = e.variable(in.Args[0])
		divides := in.Token == token.QUO || in.Token == token.REM
		shifts := in.Token == token.SHL || in.Token == token.SHR
		if v := right.Value(); divides && v.IsZero() || shifts && v.CanInt() && v.Int() < 0 {
			y = e.temp(y)
		}
	}
	if k := e.typeOf(in.Out[0]).Kind(); in.Token == token.MUL && (k == reflect.Float32 || k == reflect.Float64) {
		return fmt.Sprintf("%s(%s * %s)", k, x, y) // never fused with an addition, as it is not in the interpreter
	}
	return fmt.Sprintf("%s %s %s", x, in.Token, y)
}

func (e *emitter) equal(in *ir.Instr) string {
	x, y := in.Args[0], in.Args[1]
	t, twin := e.typeOf(x), e.twin(x)
	switch {
	case t.Kind() == reflect.Interface:
		twin = "error"
		if t.NumMethod() == 0 {
			twin = "any"
		}
		hidden := func(r ir.Reg) string { return fmt.Sprintf("words{%s.tab, hide(%[1]s.data)}", e.value(r)) }
		same := fmt.Sprintf("%s == %s", e.as(x, twin), e.as(y, twin))
		anyRevision := fmt.Sprintf("*(*uint32)(%s) != 0", e.address(unsafe.Pointer(&revision.Any)))
		sameRenewed := fmt.Sprintf("%s(%s, %s, %s)", e.hooks["equalInterfaces"], hidden(x), hidden(y), e.word(t))
		return fmt.Sprintf("(%s || %s && %s) %s true", same, anyRevision, sameRenewed, in.Token)
	case revision.HasInterface(t):
		address := func(r ir.Reg) string { return fmt.Sprintf("hide(ptr(&%s))", e.temp(e.value(r))) }
		return fmt.Sprintf("%s(%s, %s, %s) %s true", e.hooks["equal"], e.word(t), address(x), address(y), in.Token)
	}
	return fmt.Sprintf("%s %s %s", e.as(x, twin), in.Token, e.as(y, twin))
}

func (e *emitter) memory(in *ir.Instr) {
	if in.Op == ir.Alloc {
		out := in.Out[0]
		if i := slices.Index(e.fn.Results, out); i >= 0 {
			e.places[out] = fmt.Sprint("o", i)
		} else {
			e.places[out] = fmt.Sprint("v", out)
			e.line("var v%d %s; _ = v%[1]d", out, e.of(e.typeOf(out).Elem()))
		}
		return
	}
	x := in.Args[0]
	switch t := e.typeOf(x); in.Op {
	case ir.Load:
		e.set(in.Out, "%s", e.pointee(x, e.typeOf(in.Out[0])))
	case ir.Store:
		e.line("%s = %s", e.pointee(x, e.typeOf(in.Args[1])), e.value(in.Args[1]))
	case ir.Field:
		e.set(in.Out, "%s.%s", e.value(x), fieldName(t, in.Index))
	case ir.FieldAddr:
		name, outer := fieldName(t.Elem(), in.Index), e.pointee(x, t.Elem())
		if _, isPlace := e.places[x]; name == "_" {
			e.set(in.Out, "unsafe.Add(ptr(&%s), %d)", outer, t.Elem().Field(in.Index).Offset)
		} else if isPlace {
			e.places[in.Out[0]] = outer + "." + name
		} else {
			e.set(in.Out, "ptr(&%s.%s)", outer, name)
		}
	case ir.IndexAddr:
		e.set(in.Out, "ptr(&%s[%s])", e.sequence(x), e.variable(in.Args[1]))
	case ir.Index:
		e.set(in.Out, "%s[%s]", e.variable(x), e.variable(in.Args[1]))
	}
}

// sequence returns the slice or string in x, or the array that it points to.
func (e *emitter) sequence(x ir.Reg) string {
	if t := e.typeOf(x); t.Kind() == reflect.Pointer {
		return e.pointee(x, t.Elem())
	}
	return e.variable(x)
}

func (e *emitter) slice(in *ir.Instr) {
	x, y := in.Args[0], in.Args[1]
	switch in.Op {
	case ir.MakeSlice:
		e.set(in.Out, "make(%s, %s, %s)", e.twin(in.Out[0]), e.variable(x), e.variable(y))
	case ir.Slice:
		var bounds []string
		for i, r := range in.Args[1:] {
			if r != ir.None {
				bounds = append(bounds, e.variable(r))
			} else if i < 2 {
				bounds = append(bounds, "")
			}
		}
		e.set(in.Out, "%s(%s[%s])", e.twin(in.Out[0]), e.sequence(x), strings.Join(bounds, ":"))
	case ir.Append:
		elem := e.of(e.typeOf(x).Elem())
		slice := e.as(x, e.twin(in.Out[0]))
		elements := e.arguments(in.Args[1:], slices.Repeat([]string{elem}, len(in.Args)))
		e.set(in.Out, "append(%s, %s)", slice, join(elements))
	case ir.AppendSlice:
		e.set(in.Out, "append(%s, %s...)", e.as(x, e.twin(in.Out[0])), e.value(y))
	case ir.Copy:
		e.set(in.Out, "copy(%s, %s)", e.value(x), e.value(y))
	case ir.NextRune:
		s, i := e.variable(x), e.value(y)
		ok, r, next := e.declare(in.Out[0]), e.declare(in.Out[1]), e.declare(in.Out[2])
		e.line("if %s = uint(%s) < uint(len(%s)); %[1]s {", ok, i, s)
		e.line("if c := %s[%s]; c < 0x80 { %s, %s = int32(c), %[2]s+1 } else {", s, i, r, next)
		e.line("%s, %s = %s(%s[%s:]); %[2]s += %[5]s }", r, next, e.hooks["decodeRune"], s, i)
		e.line("}")
	}
}

// mapCall returns a call of one of the runtime's map functions, in the variant that suits the key.
func (e *emitter) mapCall(op layout.MapOp, m, key ir.Reg) string {
	t, operand := e.typeOf(m), e.value(key)
	if op == layout.MapUpdate && layout.HasPointers(t.Key()) {
		e.escape(operand)
	}
	name, keyType := op.Func(t)
	switch keyType {
	case "string":
	case "ptr":
		operand = "ptr(&" + e.temp(operand) + ")"
	default:
		operand = fmt.Sprintf("%s(%s)", keyType, e.variable(key))
	}
	return fmt.Sprintf("%s(%s, %s, %s)", name, e.address(revision.MapWord(t)), e.value(m), operand)
}

// updateOf returns the MapUpdate that, with the Lookup, makes up an assignment such as m[k] += x.
func (e *emitter) updateOf(lookup *ir.Instr, rest []ir.Instr) *ir.Instr {
	if len(rest) < 2 || e.wasRead[lookup.Out[1]] {
		return nil
	}
	change, update := &rest[0], &rest[1]
	mayPanic := []token.Token{token.QUO, token.REM, token.SHL, token.SHR}
	cannotPanic := change.Op == ir.Append || change.Op == ir.Binary && !slices.Contains(mayPanic, change.Token)
	if cannotPanic && update.Op == ir.MapUpdate && slices.Equal(update.Args[:2], lookup.Args) {
		return update
	}
	return nil
}

func (e *emitter) mapOp(in *ir.Instr, rest []ir.Instr) {
	m, key := in.Args[0], in.Args[1]
	switch in.Op {
	case ir.Lookup:
		if update := e.updateOf(in, rest); update != nil {
			e.entries[update] = e.temp(e.mapCall(layout.MapUpdate, m, key))
			e.set(in.Out[:1], "*(*%s)(%s)", e.twin(in.Out[0]), e.entries[update])
			return
		}
		call, elem, ok := e.mapCall(layout.MapLookup, m, key), e.declare(in.Out[0]), e.declare(in.Out[1])
		e.line("if p, ok := %s; ok { %s, %s = *(*%s)(p), true }", call, elem, ok, e.twin(in.Out[0]))
	case ir.MapUpdate:
		entry := e.entries[in]
		if entry == "" {
			entry = e.mapCall(layout.MapUpdate, m, key)
		}
		e.line("*(*%s)(%s) = %s", e.twin(in.Args[2]), entry, e.value(in.Args[2]))
	case ir.Delete:
		e.line("%s", e.mapCall(layout.MapRemove, m, key))
	case ir.MapNext:
		ok, key, elem := e.declare(in.Out[0]), e.declare(in.Out[1]), e.declare(in.Out[2])
		cursor := e.value(in.Args[1])
		next := fmt.Sprintf("%s(%s, %s, hide(%s))", e.hooks["mapNext"], e.word(e.typeOf(m)), e.value(m), cursor)
		e.line("if k, v := %s; k != nil { %s, %s, %s = true, *(*%s)(k), *(*%s)(v) }",
			next, ok, key, elem, e.twin(in.Out[1]), e.twin(in.Out[2]))
	}
}

func (e *emitter) tab(in *ir.Instr) string {
	if in.Tab == nil {
		return e.address(in.Tabs[0])
	}
	return fmt.Sprintf("*(*ptr)(%s)", e.address(unsafe.Pointer(in.Tab)))
}

func (e *emitter) assert(in *ir.Instr) {
	x, t := e.value(in.Args[0]), e.typeOf(in.Out[0])
	tests := []string{"false"}
	for _, tab := range in.Tabs {
		tests = append(tests, fmt.Sprintf("%s.tab == %s", x, e.address(tab)))
	}
	if in.Tab != nil {
		tests = append(tests, fmt.Sprintf("(*tabs)(%s).has(%s.tab)", e.address(pointer(in.Tab)), x))
	}
	out, ok := e.declare(in.Out[0]), "_"
	if len(in.Out) > 1 {
		ok = e.declare(in.Out[1])
	}
	e.line("if %s {", strings.Join(tests[min(1, len(in.Tabs)):], " || "))
	value := fmt.Sprintf("*(*%s)(%s.data)", e.of(t), x)
	if e.of(t) == "ptr" {
		value = x + ".data"
	} else if layout.IsDirect(t) {
		value = e.cast(x+".data", e.of(t))
	}
	e.line("%s, %s = %s, true", out, ok, value)
	if len(in.Out) == 1 {
		from := e.word(e.typeOf(in.Args[0]))
		e.line("} else { %s(%s.tab, %s, %s); panic(0)", e.hooks["failAssertion"], x, from, e.word(t))
	}
	e.line("}")
}
