package native

import (
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/rt"
)

func (e *emitter) twinsOf(regs []ir.Reg) []string {
	names := make([]string, len(regs))
	for i, r := range regs {
		names[i] = e.twin(r)
	}
	return names
}

func (e *emitter) values(regs []ir.Reg) []string { return e.arguments(regs, e.twinsOf(regs)) }

func (e *emitter) call(in *ir.Instr) {
	switch in.Op {
	case ir.MakeClosure:
		e.closures[in.Out[0]] = in
		if e.wasRead != nil && !e.wasRead[in.Out[0]] { // It is only ever called directly.
			for _, captured := range e.values(in.Args) {
				e.line("_ = %s", captured)
			}
			return
		}
		keep := e.keep(in.Func)
		e.set(in.Out, "%s", e.cast(e.closure(in.Func, e.captured(in), keep), "ptr"))
	case ir.Call:
		if i, ok := e.callees[in.Callee]; ok {
			e.direct(in.Out, e.Funcs[i], in.Args)
		} else {
			e.indirect(in.Out, e.address(unsafe.Pointer(in.Callee)), e.values(in.Args), e.twinsOf(in.Args))
		}
	case ir.CallValue:
		e.callValue(in.Out, in.Args[0], in.Args[1:], in.Name)
	case ir.Invoke:
		x, args := e.value(in.Args[0]), in.Args[1:]
		method := fmt.Sprintf("ptr(&(*itab)(%s.tab).methods[%d])", x, in.Index)
		values := append([]string{x + ".data"}, e.values(args)...)
		e.indirect(in.Out, method, values, append([]string{"ptr"}, e.twinsOf(args)...))
	case ir.DeferList:
		if e.hasList() {
			e.set(in.Out, "list")
		} else {
			e.set(in.Out, "ptr(nil)")
		}
	case ir.Defer:
		e.deferCall(in)
	}
}

// captured copies the addresses that a closure captures, so that its literal shares no variable with the function.
func (e *emitter) captured(closure *ir.Instr) (env []string) {
	for _, address := range e.values(closure.Args) {
		env = append(env, e.temp(address))
	}
	return env
}

// isHostFunc reports whether the constant fn is this function of the host.
func (e *emitter) isHostFunc(fn ir.Reg, hostFunc any) bool {
	return e.isConst(fn) && *(*pointer)(e.fn.Regs[fn].Const) == layout.DataOf(hostFunc)
}

func (e *emitter) isGo(in *ir.Instr) bool {
	return in.Op == ir.CallValue && e.isHostFunc(in.Args[0], rt.Go)
}

// goThunk makes the closure for a go statement. It holds the operands themselves, which saves an allocation for each.
func (e *emitter) goThunk(thunk *ir.Instr) {
	var copies, env []string
	for i, box := range thunk.Args {
		copies = append(copies, fmt.Sprintf("y%d := %s; ", i, e.temp(e.pointee(box, e.typeOf(box).Elem()))))
		env = append(env, fmt.Sprintf("ptr(&y%d)", i))
	}
	const format = "/*line glue:%d*/func() { %s%sf%d(%s) }"
	literal := fmt.Sprintf(format, glue+1, e.keep(thunk.Func), strings.Join(copies, ""), e.index[thunk.Func], join(env))
	e.set(thunk.Out, "%s", e.cast(literal, "ptr"))
}

// keep returns a statement with which a closure keeps its function alive: see [Compiler.Release].
func (e *emitter) keep(fn *ir.Func) string {
	if len(fn.Variables) == 0 {
		return ""
	}
	return fmt.Sprintf("_ = %s; ", e.temp(e.address(pointer(fn))))
}

func (e *emitter) deferCall(in *ir.Instr) {
	fn := in.Args[0]
	if in.Args[1] != ir.None {
		e.line("%s(%s, %s)", e.hooks["push"], e.value(in.Args[1]), e.value(fn))
		return
	}
	if e.hasList() {
		e.line("%s(list, %s)", e.hooks["push"], e.value(fn))
		return
	}
	e.site = glue
	e.line("defer func() {")
	e.line("if !calm {")
	e.line("failure = %s(failure, recover(), hide(%s))", e.hooks["deferred"], e.value(fn))
	if e.hasLoneDefer() {
		e.line("%s", e.rethrow())
	}
	e.line("return }")
	e.line("calm = false")
	// A thunk is written out here, so that the compiler inlines it.
	if thunk := e.closures[fn]; thunk != nil && thunk.Func.Wrapper && !has(thunk.Func, ir.Call) {
		e.line("%s()", e.function(e.index[thunk.Func], "", e.captured(thunk), "", true))
	} else {
		e.callValue(nil, fn, nil, "")
	}
	e.line("calm = true")
	e.line("}()")
}

func (e *emitter) direct(out []ir.Reg, fn *ir.Func, args []ir.Reg) {
	params, results := e.signature(fn)
	e.callLines[e.site+1] = true
	form := "f"
	if e.bare || e.isFixed(e.index[fn]) {
		form = "bare"
	}
	call := fmt.Sprintf("%s%d(%s)", form, e.index[fn], join(e.arguments(args, params)))
	if slices.Equal(results, e.twinsOf(out)) {
		e.set(out, "%s", call)
		return
	}
	e.temps++
	names := numbered(fmt.Sprintf("x%d_", e.temps), len(out))
	e.line("%s := %s", join(names), call)
	for i, r := range out {
		e.set(out[i:i+1], "%s", e.cast(names[i], e.twin(r)))
	}
}

// indirect calls the func value that the expression fn is the word of.
func (e *emitter) indirect(out []ir.Reg, fn string, args, params []string) {
	e.set(out, "%s(%s)", e.cast(fn, e.funcType(params, e.twinsOf(out))), join(args))
}

// callValue calls the func value in fn, which is the host's function with the given name if that is not empty.
func (e *emitter) callValue(out []ir.Reg, fn ir.Reg, args []ir.Reg, name string) {
	if closure := e.closures[fn]; closure != nil {
		e.direct(out, closure.Func, slices.Concat(closure.Args, args))
	} else if !e.intrinsic(out, fn, args, name) {
		e.indirect(out, e.value(fn), e.values(args), e.twinsOf(args))
		// The library may have swallowed a signal, or an interrupt may have come while it ran.
		if name != "" && !isBriefCall(name) {
			e.poll()
		}
	}
}

// isBriefCall reports whether the host's function with this name neither takes long nor calls back, or polls itself.
func isBriefCall(name string) bool { return name == ir.Support || strings.HasPrefix(name, "(*sync.") }

// choose writes a Select.
func (e *emitter) choose(in *ir.Instr) {
	chosen, ok := e.declare(in.Out[0]), e.declare(in.Out[1])
	var cases []string
	for c := range in.Cases {
		elem := e.of(e.typeOf(c.Channel).Elem())
		channel := e.cast(e.value(c.Channel), "chan "+elem)
		var operation string
		if c.Sends {
			operation = fmt.Sprintf("%s <- %s", channel, e.as(c.Value, elem))
		} else {
			operation = fmt.Sprintf("%s, %s = <-%s", e.declare(c.Value), ok, channel)
		}
		cases = append(cases, fmt.Sprintf("case %s: %s = %d; ", operation, chosen, len(cases)))
	}
	all := strings.Join(cases, "")
	if !in.Blocks {
		e.line("select { %sdefault: %s = -1 }", all, chosen)
		return
	}
	channel := e.temp("ptr(nil)") // any that is not nil
	for c := range in.Cases {
		e.line("if %s == nil { %[1]s = %s }", channel, e.value(c.Channel))
	}
	alarm, operation := rt.Wait(&e.fn.Body, in)
	wait := fmt.Sprintf("{ g := %s(%s, %t, %q); select { %s}; %s(g, %[3]t, %[4]q) }",
		e.hooks["beginWait"], channel, alarm, operation, all, e.hooks["endWait"])
	if len(cases) == 1 { // A send or receive that need not wait is quicker alone.
		wait = fmt.Sprintf("select { %sdefault: %s }", all, wait)
	}
	e.line("%s", wait)
}
