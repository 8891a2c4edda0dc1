package native

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
)

// An emitter writes one function of the plugin: a whole function of the session, or one of its loops.
//
// Blocks are nested as they dominate each other, and each register is declared where it is set.
// So Go's escape analysis sees which variables belong to one turn of a loop, as it would in the source.
type emitter struct {
	*file
	fn       *ir.Func
	body     strings.Builder
	site     int32
	temps    int
	fileName string
	bare     bool // it calls the bare forms of functions
	uses     []int
	idom     []int
	children [][]int
	loops    map[int]ir.Loop
	region   []bool   // the blocks to write
	kept     []ir.Reg // for a loop, what it sets and the interpreter may read afterwards
	origins  []int    // see [part]
	setIn    []int    // the block that sets each register, or -1
	setBy    []*ir.Instr

	// The function is written twice. The first time tells which registers are read, for Go refuses an unused variable.
	read, wasRead map[ir.Reg]bool
	places        map[ir.Reg]string    // for an address that is known as a variable or a field of one, that expression
	addresses     map[ir.Reg]ir.Reg    // for a uintptr, the pointer that it was converted from
	closures      map[ir.Reg]*ir.Instr // the MakeClosure that set a register
	entries       map[*ir.Instr]string // for a MapUpdate, the address of the element if its Lookup has found it
}

func (f *file) newEmitter(p part, fileName string) *emitter {
	fn := p.Func
	e := &emitter{
		file:     f,
		fileName: fileName,
		fn:       fn,
		uses:     fn.Uses(),
		idom:     fn.Dominators(),
		loops:    fn.Loops(),
		children: make([][]int, len(fn.Blocks)),
		region:   p.within,
		origins:  p.origins,
		setBy:    make([]*ir.Instr, len(fn.Regs)),
		setIn:    slices.Repeat([]int{-1}, len(fn.Regs)),
	}
	for i, b := range fn.Blocks {
		if i > 0 {
			e.children[e.idom[i]] = append(e.children[e.idom[i]], i)
		}
		for _, phi := range b.Phis {
			e.setIn[phi] = i
		}
		for j, in := range b.Instrs {
			for _, r := range in.Out {
				e.setIn[r], e.setBy[r] = i, &b.Instrs[j]
			}
		}
	}
	return e
}

// write returns the function whose text the callback gives.
func (e *emitter) write(text func()) string {
	for range 2 {
		e.body.Reset()
		e.wasRead, e.read = e.read, map[ir.Reg]bool{}
		e.places = map[ir.Reg]string{}
		e.addresses = map[ir.Reg]ir.Reg{}
		e.closures = map[ir.Reg]*ir.Instr{}
		e.entries = map[*ir.Instr]string{}
		e.temps, e.site = 0, glue
		text()
		e.line("}")
	}
	return e.body.String()
}

// line writes a line, with the position that [rt.Unit] describes.
func (e *emitter) line(format string, args ...any) {
	fmt.Fprintf(&e.body, "/*line %s:%d*/%s\n", e.fileName, e.site+1, fmt.Sprintf(format, args...))
}

// function returns a whole function: a declaration if it has a name, or else a literal with the captured variables
// in env. The statement keep comes first in it. A bare function does not test its flag.
func (f *file) function(index int, name string, env []string, keep string, bare bool) string {
	e := f.newEmitter(f.part(index, 0), fmt.Sprint("f", index))
	e.bare = bare && f.isQuick(index)
	in, out := f.signature(e.fn)
	params, results, values := numbered("r", len(in)), numbered("o", len(out)), numbered("v", len(out))
	return strings.TrimSpace(e.write(func() {
		e.line("func %s(%s) (%s) { %s", name, join(declare(params, in)[len(env):]), join(declare(results, out)), keep)
		if len(env) > 0 {
			e.line("%s := %s", join(params[:len(env)]), join(env))
		}
		if !bare {
			args := join(append([]string{fmt.Sprint(index)}, params...))
			call := fmt.Sprintf("%s := %s(%s)", join(append(slices.Clone(values), "moved")), f.redirect(in, out), args)
			e.line("if Flags[%d] != 0 { if %s; moved { return %s } }", index, call, join(values))
		}
		if e.fn.Defers {
			e.guard()
		}
		e.block(0)
	}))
}

// guard sets up what deferred calls need. See [rt.Panic] for how they work.
func (e *emitter) guard() {
	e.line("var failure ptr")
	e.line("calm := false; _ = calm // the function is returning, and no deferred call has panicked")
	if !e.hasLoneDefer() {
		e.line("defer func() { %s }()", e.rethrow())
	}
	if e.hasList() {
		e.line("list := %s()", e.hooks["newList"])
		e.line("defer func() { failure = %s(list, recover()) }()", e.hooks["runList"])
	}
}

func (e *emitter) rethrow() string {
	return fmt.Sprintf("if failure != nil { %s(failure) }", e.hooks["rethrow"])
}

// hasLoneDefer reports whether the function's one deferred call may raise the panic again itself, which saves a call.
// That leaves the old panic on the stack, so it is not for a function that may recurse.
func (e *emitter) hasLoneDefer() bool {
	defers := 0
	for in := range e.fn.Instrs {
		switch in.Op {
		case ir.Defer:
			defers++
		case ir.Call, ir.Invoke, ir.DeferList:
			return false
		case ir.CallValue:
			if !isBriefCall(in.Name) {
				return false
			}
		}
	}
	return defers == 1 && len(e.loops) == 0
}

// hasList reports whether the function lets others defer calls for it.
func (e *emitter) hasList() bool {
	for in := range e.fn.Instrs {
		if in.Op == ir.DeferList {
			return e.fn.Defers
		}
	}
	return false
}

// loop returns a function for [ir.Code.Loops].
func (f *file) loop(index, origin int) string {
	e := f.newEmitter(f.part(index, origin), fmt.Sprint("l", index))
	head := slices.Index(e.origins, origin)
	isInside := func(r ir.Reg) bool { return e.setIn[r] >= 0 && e.region[e.setIn[r]] }
	inputs := slices.Clone(e.fn.Blocks[head].Phis)
	for i := range e.fn.Blocks {
		for r := range e.fn.Blocks[i].Reads {
			if e.region[i] && !isInside(r) && e.fn.Regs[r].Const == nil {
				inputs = append(inputs, r)
			} else if !e.region[i] && isInside(r) {
				e.kept = append(e.kept, r)
			}
		}
	}
	slices.Sort(inputs)
	slices.Sort(e.kept)
	inputs, e.kept = slices.Compact(inputs), slices.Compact(e.kept)
	return e.write(func() {
		e.line("func l%d_%d(regs []ptr) int {", index, origin)
		for _, r := range inputs {
			e.line("r%d := *(*%s)(regs[%[1]d]); _ = r%[1]d", r, e.twin(r))
		}
		e.line("L%d:", head)
		e.block(head)
	})
}

func (e *emitter) block(index int) {
	b := &e.fn.Blocks[index]
	children := slices.DeleteFunc(slices.Clone(e.children[index]), func(child int) bool { return !e.region[child] })
	e.line("{")
	for _, child := range children {
		for _, phi := range e.fn.Blocks[child].Phis {
			e.declare(phi)
		}
	}
	if loop, ok := e.loops[index]; ok {
		e.site = b.Instrs[0].Site
		if !e.isBrief(loop) {
			e.poll()
		}
	}
	for i := range b.Instrs {
		in := &b.Instrs[i]
		e.site = in.Site
		switch in.Op {
		case ir.Jump:
			e.jump(index, b.Edges[0])
		case ir.If:
			e.line("if %s {", e.value(in.Args[0]))
			e.jump(index, b.Edges[0])
			e.line("}")
			e.jump(index, b.Edges[1])
		case ir.Return:
			if e.fn.Defers {
				e.line("calm = true")
			}
			e.line("return %s", join(e.arguments(in.Args, e.list(slices.Collect(e.fn.Type.Outs())))))
		case ir.Panic:
			e.line("panic(%s)", e.as(in.Args[0], "any"))
		default:
			e.instr(in, b.Instrs[i+1:])
		}
	}
	for _, child := range children {
		e.line("L%d:", child)
		e.block(child)
	}
	e.line("}")
}

func (e *emitter) jump(from int, edge ir.Edge) {
	phis := e.fn.Blocks[edge.To].Phis
	var targets, types []string
	for _, phi := range phis {
		targets, types = append(targets, fmt.Sprint("r", phi)), append(types, e.twin(phi))
	}
	sources := e.arguments(edge.Sources, types)
	if e.region[edge.To] {
		if len(phis) > 0 {
			e.line("%s = %s", join(targets), join(sources))
		}
		e.line("goto L%d", edge.To)
		return
	}
	for _, r := range e.kept {
		if dominates(e.idom, e.setIn[r], from) {
			e.line("*(*%s)(regs[%d]) = %s", e.twin(r), r, e.value(r))
		}
	}
	for i, phi := range phis {
		e.line("*(*%s)(regs[%d]) = %s", types[i], phi, sources[i])
	}
	e.line("return %d", e.origins[edge.To])
}

func dominates(idom []int, a, b int) bool {
	for b > a {
		b = idom[b]
	}
	return a == b
}

func (e *emitter) typeOf(r ir.Reg) reflect.Type { return e.fn.Regs[r].Type }
func (e *emitter) twin(r ir.Reg) string         { return e.of(e.typeOf(r)) }
func (e *emitter) isConst(r ir.Reg) bool        { return e.fn.Regs[r].Const != nil }

// declare declares a register that is assigned later, and returns its name.
func (e *emitter) declare(r ir.Reg) string {
	if e.wasRead[r] {
		e.line("var r%d %s", r, e.twin(r))
	} else {
		e.line("var r%d %s; _ = r%[1]d", r, e.twin(r))
	}
	return fmt.Sprint("r", r)
}

// set declares registers with the value of an expression.
func (e *emitter) set(out []ir.Reg, format string, args ...any) {
	names, assign := make([]string, len(out)), "="
	for i, r := range out {
		names[i] = "_"
		if e.wasRead[r] {
			names[i], assign = fmt.Sprint("r", r), ":="
		}
	}
	if len(out) == 0 {
		e.line(format, args...)
	} else {
		e.line("%s %s %s", join(names), assign, fmt.Sprintf(format, args...))
	}
}

// temp puts the value of an expression in a new variable.
func (e *emitter) temp(expr string) string {
	e.temps++
	e.line("x%d := %s", e.temps, expr)
	return fmt.Sprint("x", e.temps)
}

// value returns the expression for a register.
func (e *emitter) value(r ir.Reg) string {
	if place, ok := e.places[r]; ok {
		return "ptr(&" + place + ")"
	}
	if e.isConst(r) {
		return e.literal(e.fn.Regs[r])
	}
	e.read[r] = true
	return fmt.Sprint("r", r)
}

// variable is value for where Go would work a constant out, and might refuse the result.
func (e *emitter) variable(r ir.Reg) string {
	if e.isConst(r) {
		return e.temp(e.value(r))
	}
	return e.value(r)
}

// as returns the expression for a register read as another type of its layout.
func (e *emitter) as(r ir.Reg, twin string) string {
	if e.twin(r) == twin {
		return e.value(r)
	}
	return e.cast(e.value(r), twin)
}

func (e *emitter) cast(expr, twin string) string {
	return fmt.Sprintf("(*(*%s)(ptr(&%s)))", twin, e.temp(expr))
}

func (e *emitter) arguments(args []ir.Reg, types []string) []string {
	list := make([]string, len(args))
	for i, r := range args {
		list[i] = e.as(r, types[i])
	}
	return list
}

// pointee returns the expression for the variable, of type t, that p points to.
func (e *emitter) pointee(p ir.Reg, t reflect.Type) string {
	if place, ok := e.places[p]; ok && e.of(e.typeOf(p).Elem()) == e.of(t) {
		return place
	}
	return fmt.Sprintf("(*(*%s)(%s))", e.of(t), e.value(p))
}

func (f *file) literal(reg ir.Register) string {
	v, twin := reg.Value(), f.of(reg.Type)
	float := func(x float64) string { return strconv.FormatFloat(x, 'x', -1, 64) }
	switch {
	case v.CanInt():
		return fmt.Sprintf("%s(%d)", twin, v.Int())
	case v.CanUint():
		return fmt.Sprintf("%s(%d)", twin, v.Uint())
	case v.CanFloat():
		return fmt.Sprintf("%s(%s)", twin, float(v.Float()))
	case v.CanComplex():
		return fmt.Sprintf("%s(complex(%s, %s))", twin, float(real(v.Complex())), float(imag(v.Complex())))
	case v.Kind() == reflect.Bool:
		return fmt.Sprint(v.Bool())
	case v.Kind() == reflect.String:
		return strconv.Quote(v.String())
	case twin == "ptr":
		return f.address(*(*unsafe.Pointer)(reg.Const))
	case twin == "words":
		words := (*layout.Interface)(reg.Const)
		return fmt.Sprintf("(words{%s, %s})", f.address(words.Tab), f.address(words.Data))
	case v.Kind() == reflect.Slice:
		return twin + "(nil)"
	}
	return "(" + twin + "{})"
}
