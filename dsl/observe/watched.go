package observe

import (
	"fmt"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/dsl/builtin"
	"github.com/gophernb/gophernb/dsl/effects"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/rt"
)

// watchInstr rewrites an instruction for a watched version.
func (w *rewriter) watchInstr(in ir.Instr) {
	switch in.Op {
	case ir.Alloc:
		w.watchAlloc(in)
		return
	case ir.MapNext:
		w.watchMapNext(in)
		return
	case ir.Call:
		w.watchSymbol(in)
		return
	case ir.CallValue, ir.Invoke:
		w.watchCall(in)
		return
	case ir.Select:
		w.hook(effect, nil, constant(w, "uses a channel"))
	case ir.MakeClosure:
		in.Func = w.Redirect(in.Func)
	case ir.Defer:
		in.Args = []ir.Reg{w.watchedValue(in.Args[0]), in.Args[1]}
	default:
		w.watchWrite(in)
	}
	w.emit(in)
}

// operand returns a constant that describes values of type t, which are named after x.
func (w *rewriter) operand(x ir.Reg, t reflect.Type) ir.Reg {
	return constant(w, &operand{w.nameOf(x), t, t.Size()})
}

func (w *rewriter) elements(x ir.Reg) ir.Reg { return w.operand(x, w.typeOf(x).Elem()) }

// watchWrite emits what precedes an instruction that writes memory.
func (w *rewriter) watchWrite(in ir.Instr) {
	if len(in.Args) == 0 {
		return
	}
	switch x := in.Args[0]; in.Op {
	case ir.Store:
		isNew := w.setBy[w.variableOf(x)] != nil && w.setBy[w.variableOf(x)].Op == ir.Alloc
		if !isNew {
			w.hook(write, nil, x, constant(w, 1), w.operand(x, w.typeOf(in.Args[1])))
		}
	case ir.MapUpdate, ir.Delete:
		w.hook(write, nil, x, constant(w, 1), w.operand(x, reflect.TypeFor[byte]()))
	case ir.Append:
		w.hook(extend, nil, x, constant(w, len(in.Args)-1), w.elements(x))
	case ir.AppendSlice:
		w.hook(extend, nil, x, w.value(intType, ir.Len, in.Args[1]), w.elements(x))
	case ir.Copy:
		w.hook(overwrite, nil, x, w.value(intType, ir.Len, in.Args[1]), w.elements(x))
	}
}

// watchedValue returns a register with the watched version of the func value in fn.
func (w *rewriter) watchedValue(fn ir.Reg) ir.Reg {
	if in := w.setBy[fn]; in != nil && (in.Op == ir.MakeClosure || w.isSupport(in, rt.FindMethod)) {
		return fn
	}
	return w.ask(w.typeOf(fn), watchedFunc, fn, w.operand(fn, w.typeOf(fn)))
}

func (w *rewriter) watchSymbol(in ir.Instr) {
	if calls(&in, "math/rand/v2.N") {
		w.hook(effect, nil, constant(w, "draws a random number with rand.N"))
	}
	sortsMap := calls(&in, "slices.Sorted") && calls(w.setBy[in.Args[0]], "maps.Keys", "maps.Values")
	in.Callee = w.symbol(in.Callee)
	if !sortsMap {
		w.emit(in)
		return
	}
	w.hook(noteSorting, nil, constant(w, 1))
	w.emit(in)
	w.hook(noteSorting, nil, constant(w, -1))
}

func (w *rewriter) watchCall(in ir.Instr) {
	switch {
	case in.Op == ir.Invoke:
		method, receiver := w.reg(thunkType), w.reg(reflect.TypeFor[*byte]())
		w.hook(watchedMethod, []ir.Reg{method, receiver}, in.Args[0], constant(w, in.Index))
		w.emit(ir.Instr{Op: ir.CallValue, Out: in.Out, Args: append([]ir.Reg{method, receiver}, in.Args[1:]...)})
	case in.Name == "":
		in.Args = append([]ir.Reg{w.watchedValue(in.Args[0])}, in.Args[1:]...)
		w.emit(in)
	case in.Name == ir.Support || w.isSupport(&in, builtin.Print):
		w.watchSupport(in)
	default:
		w.watchLibrary(in)
	}
}

// watchSupport watches a call that stands for an operation of the language.
func (w *rewriter) watchSupport(in ir.Instr) {
	args := in.Args[1:]
	switch {
	case w.isSupport(&in, rt.Go):
		w.hook(effect, nil, constant(w, "starts a goroutine"))
	case w.isSupport(&in, builtin.Close):
		w.hook(effect, nil, constant(w, "closes a channel"))
	case w.isSupport(&in, builtin.Print):
		w.hook(output, nil)
	case w.isSupport(&in, builtin.Clear):
		w.hook(clearAll, nil, args[0], w.operand(args[0], w.typeOf(args[0])))
	case w.isSupport(&in, builtin.ClearBytes):
		w.hook(overwrite, nil, args[0], w.value(intType, ir.Len, args[0]), w.elements(args[0]))
	case w.isSupport(&in, rt.FindMethod):
		out := in.Out
		in.Out = []ir.Reg{w.reg(w.typeOf(out[0])), w.reg(w.typeOf(out[1]))}
		w.emit(in)
		w.hook(watchedLockMethod, out, args[0], args[1], in.Out[0], in.Out[1])
		return
	}
	w.emit(in)
}

var (
	// outputs are the functions that print or show their operands, and give the caller nothing to depend on.
	outputs = regexp.MustCompile(`^(fmt\.Print|log\.(Print|Panic)|.*/prelude\.(Show|Expect)$|.*/display\.Show$)`)
	// locks are the methods of package sync that touch only their receivers.
	locks = regexp.MustCompile(`^\(\*sync\.(Mutex|RWMutex|Once)\)`)
	// readers are further functions that change nothing.
	readers = regexp.MustCompile(
		`^(fmt\.Errorf|maps\.clone|errors\.(Is|Join|Unwrap)|reflect\.TypeOf|\(\*reflect\.rtype\).*)$`)
)

// watchLibrary watches a call of a linked function.
func (w *rewriter) watchLibrary(in ir.Instr) {
	pkg, name := effects.Split(in.Name)
	callee := path.Base(strings.TrimSuffix(pkg, "/v2")) + "." + name
	args := in.Args[1:]
	set := effects.OfAny(in.Name)
	synchronises := locks.MatchString(in.Name)
	switch {
	case outputs.MatchString(in.Name):
		w.hook(output, nil)
		args = nil
	case strings.HasPrefix(in.Name, "fmt.Fprint"):
		args = args[:1]
	case readers.MatchString(in.Name):
		args = nil
	case !synchronises && w.effectsOf(in).Has(effects.Any):
		w.hook(effect, nil, constant(w, describeEffect(callee, pkg, set)))
	case set.Has(effects.OnlyReads) || effects.IsSealed(pkg):
		args = nil
	}
	lent := constant(w, (*loan)(nil))
	operands := slices.DeleteFunc(slices.Clone(args), w.leadsToNothing)
	for _, x := range operands {
		details := []ir.Reg{lent, w.box(x), w.operand(x, w.typeOf(x)), constant(w, callee), constant(w, synchronises)}
		lent = w.ask(w.typeOf(lent), lend, details...)
	}
	in.Args = slices.Clone(in.Args)
	for i, x := range in.Args {
		if i > 0 && w.typeOf(x).Kind() == reflect.Func && !effects.IsSealed(pkg) {
			in.Args[i] = w.watchedValue(x)
		}
	}
	w.emit(in)
	if len(operands) > 0 {
		w.hook(reclaim, nil, lent)
	}
}

// leadsToNothing reports whether a library function can write none of the user's memory through an operand.
func (w *rewriter) leadsToNothing(x ir.Reg) bool {
	t := w.typeOf(x)
	isSealed := t.Kind() == reflect.Pointer && effects.IsSealed(t.Elem().PkgPath())
	return ir.IsBasic(t) || !layout.HasPointers(t) || t.Kind() == reflect.Func || isSealed
}

// effectsOf returns the effects of a library call that matter to a watch.
func (w *rewriter) effectsOf(in ir.Instr) effects.Set {
	pkg, _ := effects.Split(in.Name)
	if !effects.InLibrary(pkg) {
		return effects.OfAny(in.Name) &^ effects.Unordered
	}
	set := effects.Of(in.Name)
	if set == effects.Any { // The name is private, and its effects count where its value was made.
		return 0
	}
	// The library's own locks, caches and maps change no result. But a function that waits
	// may call the user's function on another goroutine, where it is not watched.
	matter := effects.Clock | effects.Console | effects.System
	isFunc := func(x ir.Reg) bool { return w.typeOf(x).Kind() == reflect.Func }
	if !effects.IsSealed(pkg) && slices.ContainsFunc(in.Args[1:], isFunc) {
		matter |= effects.Waits
	}
	return set & matter
}

func describeEffect(callee, pkg string, set effects.Set) string {
	switch set &= effects.Any; {
	case set == effects.Clock && !effects.InLibrary(pkg):
		return "uses the real clock with " + callee
	case set == effects.Random:
		return "draws a random number with " + callee
	}
	return fmt.Sprintf("calls %s, whose effects cannot be observed,", callee)
}
