package observe

import (
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/builtin"
	"github.com/gophernb/gophernb/dsl/control"
	"github.com/gophernb/gophernb/dsl/effects"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/replace"
	"github.com/gophernb/gophernb/dsl/rt"
)

// The functions that observed code calls to find its callees.

func findFunc(fn unsafe.Pointer, site *control.Site) unsafe.Pointer {
	return active.Func(fn, site.Type)
}

func findFuncs(all []unsafe.Pointer) []unsafe.Pointer {
	all = slices.Clone(all)
	for i, fn := range all {
		all[i] = active.Func(fn, thunkType)
	}
	return all
}

func findMethod(x layout.Interface, index int) (method, receiver unsafe.Pointer) {
	return active.Method(x.Tab, index), x.Data
}

// resolve returns a register with the observed version of the func value in fn.
func (w *rewriter) resolve(fn ir.Reg) ir.Reg {
	if in := w.setBy[fn]; in != nil && (in.Op == ir.MakeClosure || w.isSupport(in, rt.FindMethod)) {
		return fn
	}
	return w.ask(w.typeOf(fn), findFunc, fn, w.newSite(fn, w.typeOf(fn)))
}

// resolveAll resolves the func values among the arguments for a function of the host.
func (w *rewriter) resolveAll(args []ir.Reg) []ir.Reg {
	args = slices.Clone(args)
	for i, r := range args {
		if t := w.typeOf(r); t.Kind() == reflect.Func {
			args[i] = w.resolve(r)
		} else if t == reflect.SliceOf(thunkType) {
			w.readElements(r)
			args[i] = w.ask(t, findFuncs, r)
		}
	}
	return args
}

func (w *rewriter) call(in ir.Instr) {
	w.noteHarmlessCall(&in)
	switch {
	case in.Op == ir.Call:
		w.callSymbol(in)
	case in.Op == ir.Invoke:
		method, receiver := w.reg(thunkType), w.reg(reflect.TypeFor[*byte]())
		w.hook(findMethod, []ir.Reg{method, receiver}, in.Args[0], constant(w, in.Index))
		w.emit(ir.Instr{Op: ir.CallValue, Out: in.Out, Args: append([]ir.Reg{method, receiver}, in.Args[1:]...)})
	case in.Name == "":
		in.Args = append([]ir.Reg{w.resolve(in.Args[0])}, in.Args[1:]...)
		w.emit(in)
	case in.Name == ir.Support || w.isSupport(&in, builtin.Print):
		w.callSupport(in)
	default:
		w.callLibrary(in)
	}
}

func (w *rewriter) callSymbol(in ir.Instr) {
	callee := in.Callee.Func.Load()
	if callee.Library && strings.HasPrefix(callee.Name, "math/rand/v2.N[") {
		w.hook(control.RandomBelow(callee.Type), in.Out, in.Args...)
		return
	}
	if callee.Library && strings.HasPrefix(callee.Name, "(*sync/atomic.") {
		w.hint(in.Args[0])
		w.keepTurn()
	}
	in.Callee = w.symbol(in.Callee)
	w.emit(in)
}

// keepTurn precedes an operation with which a library may only be looking after a cache.
func (w *rewriter) keepTurn() {
	if w.from.Library && !strings.HasPrefix(w.from.Name, "(*sync/atomic.") {
		w.hook(control.KeepTurn, nil)
	}
}

// hint gives the name of x to the lock or the like that the next operation uses.
func (w *rewriter) hint(x ir.Reg) {
	if w.nameOf(x) == "" {
		return
	}
	t := w.typeOf(x)
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	w.hook(control.Hint, nil, w.newSite(x, t))
}

// isSupport reports whether the instruction calls the given function of the host.
func (w *rewriter) isSupport(in *ir.Instr, fn any) bool {
	callsHost := in.Op == ir.CallValue && in.Name != ""
	return callsHost && *(*unsafe.Pointer)(w.from.Regs[in.Args[0]].Const) == layout.DataOf(fn)
}

// callSupport observes a call that stands for an operation of the language.
func (w *rewriter) callSupport(in ir.Instr) {
	args := in.Args[1:]
	switch {
	case w.isSupport(&in, rt.Go):
		w.hook(control.Go, nil, w.resolve(args[0]))
	case w.isSupport(&in, builtin.Close):
		w.hook(control.Close, nil, args[0], w.elementSite(args[0]))
	case w.isSupport(&in, builtin.Print):
		w.hook(control.Print, nil, args...)
	case w.isSupport(&in, rt.FindMethod):
		w.hint(args[0])
		w.hook(findMethod, in.Out, args[:2]...)
	case w.isSupport(&in, replace.Routed): // The models of printing know the standard files themselves.
		w.emit(ir.Instr{Op: ir.Move, Out: in.Out, Args: args})
	case w.isSupport(&in, rt.Refuse):
		w.hook(refuse, nil, args...)
	case w.isSupport(&in, layout.MakeChan):
		w.emit(in)
		w.hook(control.MakeChannel, nil, in.Out[0], w.elementSite(in.Out[0]))
	case w.isSupport(&in, builtin.Clear):
		w.hook(control.Clear, nil, args[0], w.newSite(args[0], nil))
		w.emit(in)
	case w.isSupport(&in, builtin.ClearBytes):
		w.hook(control.WriteAll, nil, args[0], w.elementSite(args[0]))
		w.emit(in)
	default:
		w.emit(in)
	}
}

// refuse stands for code that must not run. What gophernb cannot run is no fault of the program.
func refuse(kind, reason string) {
	if kind == rt.Unsupported {
		control.Refuse("reaches code that cannot be observed (" + reason + ")")
	}
	rt.Refuse(kind, reason)
}

func (w *rewriter) callLibrary(in ir.Instr) {
	args := in.Args[1:]
	path, name := effects.Split(in.Name)
	set := effects.OfAny(in.Name)
	switch {
	case w.onlySeedsInVain(&in):
		w.hook(control.Epoch, in.Out)
	case control.Model(in.Name) != nil:
		args = w.resolveAll(args)
		if strings.HasPrefix(in.Name, "(*sync.") {
			w.hint(args[0])
			w.keepTurn()
		}
		w.hook(control.Model(in.Name), in.Out, args...)
	case path == "sync/atomic":
		w.keepTurn()
		w.callAtomic(in, name[strings.Index(name, ".")+1:])
	case set.Has(effects.Observable):
		w.callSource(in)
	case set.Has(effects.Scheduled):
		in.Args = append([]ir.Reg{in.Args[0]}, w.resolveAll(args)...)
		w.emit(in)
	case set.Has(effects.Any):
		w.keepTurn()
		w.callForeign(in, &control.Call{Name: in.Name, LeavesSimulation: set.Has(effects.LeavesSimulation),
			IsOurs: effects.InLibrary(path)})
	default:
		call := &control.Call{Name: in.Name, OnlyReads: set.Has(effects.OnlyReads),
			IsOurs: effects.InLibrary(path), IsFromLibrary: w.from.Library}
		narrow(call, path, name)
		w.callAsItIs(w.observeSeeds(in), call)
	}
}

// observeSeeds tells the runtime of a time that becomes a number, and lets it replace a seed that is not a constant.
func (w *rewriter) observeSeeds(in ir.Instr) ir.Instr {
	if makesTimeNumber(&in) {
		w.hook(control.NoteTimeAsNumber, nil)
	}
	if !calls(&in, "math/rand.NewSource", "(*math/rand.Rand).Seed", "math/rand/v2.NewPCG") {
		return in
	}
	in.Args = slices.Clone(in.Args)
	for i, r := range in.Args {
		if ir.IsInteger(w.typeOf(r)) && w.to.Regs[r].Const == nil {
			in.Args[i] = w.ask(w.typeOf(r), control.Seed, r)
			break
		}
	}
	return in
}

func makesTimeNumber(in *ir.Instr) bool {
	return strings.HasPrefix(in.Name, "(time.Time).Unix") || in.Name == "(time.Time).Nanosecond"
}

// narrow notes what is known of a function that uses less than all that its arguments lead to.
func narrow(call *control.Call, path, name string) {
	switch path {
	case "fmt":
		call.Formats = strings.HasPrefix(name, "Sprint")
	case "encoding/json":
		call.UsesExported = strings.HasPrefix(name, "Marshal") || name == "Encoder.Encode"
	case "errors":
		call.UsesErrors = true
	case "sort":
		call.IsShallow = true
	case "encoding/binary":
		_, bits, _ := strings.Cut(strings.Replace(name, ".PutUint", ".Uint", 1), "Endian.Uint")
		call.Prefix = map[string]int{"16": 2, "32": 4, "64": 8}[bits]
	}
}

// callForeign lets the runtime refuse a call that has effects, or put another function in its place.
func (w *rewriter) callForeign(in ir.Instr, call *control.Call) {
	site := w.placed(control.NewSite("what it sends", nil))
	fn := w.ask(thunkType, control.Foreign, in.Args[0], constant(w, call), site)
	w.emit(ir.Instr{Op: ir.CallValue, Out: in.Out, Args: append([]ir.Reg{fn}, w.resolveAll(in.Args[1:])...)})
}

// unseen ends the run. The call stays, although it is never reached, because it sets registers.
func (w *rewriter) unseen(in ir.Instr, reason string) {
	w.hook(control.Refuse, nil, constant(w, reason))
	w.emit(in)
}

func (w *rewriter) callAtomic(in ir.Instr, operation string) {
	kind := control.AtomicUpdate
	switch {
	case strings.HasPrefix(operation, "Load"):
		kind = control.AtomicLoad
	case strings.HasPrefix(operation, "Store"):
		kind = control.AtomicStore
	case strings.HasPrefix(operation, "Add") && w.uses[in.Out[0]] == 0:
		kind = control.AtomicCount
	}
	w.hook(control.BeginAtomic, nil, in.Args[1], constant(w, kind), w.elementSite(in.Args[1]))
	w.emit(in)
	w.hook(control.EndAtomic, nil)
}

func (w *rewriter) callSource(in ir.Instr) {
	source, err := w.session.Source(in.Name)
	if err != nil {
		w.unseen(in, fmt.Sprintf("calls %s, which cannot be observed (%v),", in.Name, err))
		return
	}
	w.emit(ir.Instr{Op: ir.Call, Out: in.Out, Args: in.Args[1:], Callee: w.symbol(source)})
	if strings.HasPrefix(in.Name, "context.With") {
		w.hook(makeDoneChannel, nil, in.Out[0])
	}
}

// makeDoneChannel has a new context make its channel at once. Otherwise the goroutines that wait for it would compete
// to make it, in many orders that are all alike.
func makeDoneChannel(ctx layout.Interface) { control.DoneChannel(ctx) }

// standIns has the functions that replace an argument whose method must be observed.
var standIns = map[reflect.Type]any{
	reflect.TypeFor[io.Writer](): control.ObserveWriter,
	reflect.TypeFor[io.Reader](): control.ObserveReader,
}

// callAsItIs calls a function that can touch only what its arguments lead to.
func (w *rewriter) callAsItIs(in ir.Instr, call *control.Call) {
	in.Args = append([]ir.Reg{in.Args[0]}, w.resolveAll(in.Args[1:])...)
	for i, r := range in.Args {
		if standIn := standIns[w.typeOf(r)]; standIn != nil {
			in.Args[i] = w.ask(w.typeOf(r), standIn, r)
		}
	}
	references := slices.DeleteFunc(slices.Clone(in.Args[1:]), func(r ir.Reg) bool {
		t := w.typeOf(r)
		return ir.IsBasic(t) || !layout.HasPointers(t) || t.Kind() == reflect.Func
	})
	if len(references) == 0 {
		w.emit(in)
		return
	}
	mark := w.ask(intType, control.BeginCall)
	for _, r := range references {
		w.hook(control.Reach, nil, w.box(r), w.newSite(r, w.typeOf(r)), constant(w, call))
	}
	w.emit(in)
	w.hook(control.EndCall, nil, mark)
}
