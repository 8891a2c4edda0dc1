package observe

import (
	"cmp"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/effects"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/dsl/shared"
	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/internal/story"
)

// The watched version of a function is a lighter observed version, for code that must share nothing: the handlers of
// a protocol, and the runs of a sweep. It needs no controlled runtime, so it runs on all cores.
// It has hooks only at stores, ranges over maps and calls of libraries (watched.go).
// On a goroutine that is not in [Watch.Do] the hooks do nothing.

// A Watch implements [hosting.Watch].
type Watch struct {
	// hasShared is set once any memory is shared. Until then a store needs no check.
	hasShared atomic.Bool
	shared    shared.Set
	funcs     sync.Map // the watched func values, by func value or by entry of an itab
	codes     sync.Map // by their machine code, the func values that need no other version
	captures  sync.Map // those that [Watch.Version] has met

	mu           sync.Mutex // guards what follows, and additions to shared
	observer     *Observer
	forProcesses *Observer     // see [Restraint]
	diverted     []*ir.Closure // their calls go straight to their watched versions

	outer *Watch // the one that was open when this one began
	ends  []func()
}

var (
	// watching is the innermost open watch.
	watching atomic.Pointer[Watch]
	// watchTurn holds a value while a watch is open.
	watchTurn = make(chan struct{}, 1)
)

// OpenWatch begins a watch, when any that another goroutine has opened has ended.
// The function intercept must send the host's calls of the session's functions to the interpreter, until end is called.
func OpenWatch(session Session, intercept func() (end func()), roots []any) *Watch {
	w := &Watch{observer: New(session), shared: shared.Set{ForWrites: true}}
	w.observer.watch, w.observer.met = w, w.share
	if v := currentVisit(); v != nil {
		w.outer = v.Watch
		w.outer.restoreClosures()
	} else {
		awaitTurn()
	}
	w.ends = []func(){intercept(), rt.BeginWatching()}
	w.shared.AddValues(roots...)
	w.hasShared.Store(!w.shared.IsEmpty())
	watching.Store(w)
	return w
}

func awaitTurn() {
	for {
		select {
		case watchTurn <- struct{}{}:
			return
		case <-rt.Current().Group().Done():
			rt.Poll()
		}
	}
}

// Close implements [hosting.Watch].
func (w *Watch) Close() {
	watching.Store(w.outer)
	w.restoreClosures()
	for _, end := range w.ends {
		end()
	}
	if w.outer == nil {
		<-watchTurn
	}
}

func (w *Watch) restoreClosures() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, c := range w.diverted {
		w.observer.session.Bind(c, c.Func.Load())
	}
	w.diverted = nil
}

// share notes the variables outside a function that it uses. The caller holds mu.
func (w *Watch) share(fn *ir.Func, env []unsafe.Pointer) {
	w.shared.AddUsedBy(fn, env)
	if !w.shared.IsEmpty() {
		w.hasShared.Store(true)
	}
}

// Divert implements [rt.Watcher]. Later calls of c, on any goroutine, skip this step.
func (w *Watch) Divert(c *ir.Closure) unsafe.Pointer {
	watched := w.resolve(unsafe.Pointer(c), nil)
	w.mu.Lock()
	defer w.mu.Unlock()
	if watching.Load() == w {
		c.SetTarget(watched)
		w.diverted = append(w.diverted, c)
	}
	return watched
}

// Version implements [rt.Watcher].
func (w *Watch) Version(literal *ir.Func, env []unsafe.Pointer) *ir.Func {
	literal = cmp.Or(literal.Original, literal)
	isNew := func(address unsafe.Pointer) bool {
		_, ok := w.captures.Load(capture{literal, address})
		return !ok
	}
	if !isNew(nil) && !slices.ContainsFunc(env, isNew) {
		return literal.Watched
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.share(literal, env)
	watched := w.observer.Redirect(literal)
	for _, address := range append(slices.Clip(env), nil) {
		w.captures.Store(capture{literal, address}, nil)
	}
	return watched
}

// A capture is a variable of a function literal. With no address it stands for the literal itself.
type capture struct {
	literal *ir.Func
	address unsafe.Pointer
}

// resolve returns the watched version of a func value of type t.
func (w *Watch) resolve(fn unsafe.Pointer, t reflect.Type) unsafe.Pointer {
	c := ir.ClosureAt(fn)
	if fn == nil || c != nil && c.Func.Load().IsWatched() {
		return fn
	}
	code := *(*unsafe.Pointer)(fn)
	if _, ok := w.codes.Load(code); ok {
		return fn
	}
	if watched, ok := w.funcs.Load(fn); ok {
		return watched.(unsafe.Pointer)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	watched := fn
	if !w.isLibraryClosure(fn) {
		watched = w.observer.Func(fn, t)
	}
	if watched == fn {
		w.codes.Store(code, nil)
	} else {
		w.funcs.Store(fn, watched)
	}
	return watched
}

// isLibraryClosure reports whether gophernb's library has made a func value. Its effects count where it was made.
func (w *Watch) isLibraryClosure(fn unsafe.Pointer) bool {
	name := runtime.FuncForPC(layout.CodeOf(fn)).Name()
	return effects.InLibrary(name) && w.observer.session.HostName(fn) == ""
}

// method returns the watched func value for a method in an itab.
func (w *Watch) method(tab unsafe.Pointer, index int) unsafe.Pointer {
	entry := unsafe.Pointer(&(*layout.Itab)(tab).Methods[index])
	if watched, ok := w.funcs.Load(entry); ok {
		return watched.(unsafe.Pointer)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	watched := w.observer.Method(tab, index)
	w.funcs.Store(entry, watched)
	return watched
}

// A visit is one call of [Watch.Do].
type visit struct {
	*Watch
	hosting.Rules
	others  *shared.Set // made from Rules.Others when it is first needed
	sorting int         // counts the running calls that sort what they take from a map
	fault   string
}

// currentVisit returns the calling goroutine's visit, or nil.
func currentVisit() *visit {
	v, _ := rt.Current().Watcher.(*visit)
	return v
}

// Do implements [hosting.Watch].
func (w *Watch) Do(rules hosting.Rules, f func()) (fault string) {
	g := rt.Current()
	v, outer := &visit{Watch: w, Rules: rules}, g.Watcher
	if rules.Others != nil {
		w.hasShared.Store(true)
	}
	g.Watcher = v
	defer func() {
		g.Watcher, fault = outer, v.fault
		if fault != "" {
			_ = recover() // A library may have wrapped the panic of [visit.stop] in one of its own.
		}
	}()
	f()
	return ""
}

// stopped is what a goroutine panics with to leave [Watch.Do].
var stopped = rt.NewUnwind(false)

// stop ends the visit.
func (v *visit) stop(fault string) {
	var place story.Place
	if frames := rt.Frames(); len(frames) > 0 {
		place = story.Place{Cell: frames[0].Cell, Line: frames[0].Line}
	}
	v.fault = cmp.Or(v.fault, fault+place.Suffix())
	panic(stopped)
}

// sets returns the shared memory of the visit. Either result may be nil.
func (v *visit) sets() [2]*shared.Set {
	if v.others == nil && v.Others != nil {
		v.others = &shared.Set{SkipsSealed: true}
		v.others.AddValues(v.Others...)
	}
	return [2]*shared.Set{&v.shared, v.others}
}

// mayWrite returns the calling goroutine's visit if its writes have to be checked, and otherwise nil.
func mayWrite() *visit {
	if w := watching.Load(); w == nil || !w.hasShared.Load() {
		return nil
	}
	if v := currentVisit(); v != nil && !v.AllowsWrites {
		return v
	}
	return nil
}

// describe names shared memory, which an operand with the given name leads to.
func describe(variable, operand string) string {
	root := operand[:strings.IndexAny(operand+".", ".[")]
	switch {
	case variable == "" && operand == "":
		return "shared memory"
	case variable == "":
		return "shared memory through " + operand
	case operand == "" || root == variable:
		return "the shared variable " + variable
	}
	return fmt.Sprintf("the shared variable %s through %s", variable, operand)
}

// An operand describes a register for the hooks.
type operand struct {
	name string
	typ  reflect.Type
	size uintptr
}

// The functions that watched code calls.

// write precedes a write of count values at p.
func write(p unsafe.Pointer, count int, x *operand) {
	v := mayWrite()
	if v == nil {
		return
	}
	for _, set := range v.sets() {
		if set == nil {
			continue
		}
		if variable, ok := set.Find(p, x.size*uintptr(count)); ok {
			v.stop("writes " + describe(variable, x.name))
		}
	}
}

// overwrite precedes a write of up to n elements at the start of a slice.
func overwrite(s layout.Slice, n int, x *operand) { write(s.Data, min(n, s.Len), x) }

// extend precedes the appending of n elements.
func extend(s layout.Slice, n int, x *operand) {
	if n > 0 && s.Len+n <= s.Cap {
		write(unsafe.Add(s.Data, uintptr(s.Len)*x.size), n, x)
	}
}

// clearAll precedes the built-in function clear, for the map or the slice in container.
func clearAll(container any, x *operand) {
	if v := reflect.ValueOf(container); v.Kind() == reflect.Map {
		write(v.UnsafePointer(), 1, &operand{name: x.name, size: 1})
	} else {
		write(v.UnsafePointer(), v.Len(), &operand{name: x.name, size: v.Type().Elem().Size()})
	}
}

// effect precedes something that reaches beyond the call.
func effect(fault string) {
	if v := currentVisit(); v != nil && !v.AllowsEffects {
		v.stop(fault)
	}
}

// output precedes a print.
func output() {
	if v := currentVisit(); v != nil && v.Silent {
		v.stop("prints")
	}
}

// A loan is the shared memory that a library function has been given.
type loan struct {
	images []shared.Image
	callee string
}

// lend precedes a call of a library function, once for each operand. The address of the operand is p.
// A function that synchronises is never given shared memory, since it may wait, or leave a lock held.
func lend(earlier *loan, p unsafe.Pointer, x *operand, callee string, synchronises bool) *loan {
	v := mayWrite()
	if v == nil {
		return nil
	}
	var images []shared.Image
	for _, set := range v.sets() {
		if set != nil {
			images = append(images, set.Images(x.typ, p)...)
		}
	}
	switch {
	case len(images) == 0:
		return earlier
	case v.Foresees || synchronises:
		v.stop(fmt.Sprintf("calls %s on %s", callee, describe(images[0].Variable, x.name)))
	case earlier != nil:
		images = slices.Concat(earlier.images, images)
	}
	return &loan{images, callee}
}

// reclaim follows that call.
func reclaim(l *loan) {
	if l == nil {
		return
	}
	if i := slices.IndexFunc(l.images, shared.Image.HasChanged); i >= 0 {
		currentVisit().stop(fmt.Sprintf("writes %s with %s", describe(l.images[i].Variable, ""), l.callee))
	}
}

func watchedFunc(fn unsafe.Pointer, x *operand) unsafe.Pointer {
	if v := currentVisit(); v != nil {
		return v.resolve(fn, x.typ)
	}
	return fn
}

func watchedMethod(x layout.Interface, index int) (method, receiver unsafe.Pointer) {
	_ = *(*[0]byte)(x.Tab)
	if v := currentVisit(); v != nil {
		return v.method(x.Tab, index), x.Data
	}
	return unsafe.Pointer(&(*layout.Itab)(x.Tab).Methods[index]), x.Data
}

// watchedLockMethod is watchedMethod for the calls that need [rt.FindMethod].
func watchedLockMethod(x layout.Interface, index int, found, data unsafe.Pointer) (method, receiver unsafe.Pointer) {
	if currentVisit() == nil {
		return found, data
	}
	return watchedMethod(x, index)
}
