// Package lower turns a checked cell into functions of package ir, by way of go/ssa, which instantiates generics.
// It also owns what outlasts a cell at run time: types, variables, and the closures through which functions are called.
//
// All of these are found by key (see package typekey), never by the objects of go/types, which each check makes anew.
package lower

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gophernb/gophernb/dsl/bundle"
	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/dsl/typekey"
)

// Config is what a [Lowerer] works with.
type Config struct {
	Bundle *bundle.Bundle
	Files  *cell.Files
	// Hooks has the functions of [check.Hooks], by name.
	Hooks map[string]any
	// Replace returns what cells get in place of a library function or variable, or nil if they get the real one.
	Replace func(name string) any
	// InModule returns the place of a position in one of the packages of [Lowerer.AddModules].
	InModule func(token.Pos) (ir.Position, bool)
	// Define gives a closure its body, or a new one.
	Define func(*ir.Closure, *ir.Func)
}

// A Lowerer lowers the cells of one session, in order.
type Lowerer struct {
	Config
	program
	types     typeTable
	symbols   map[string]*symbol
	owned     map[string][]*symbol // by the name of their declaration
	variables map[string]*variable // by name for the session's, by full name for those of imported modules
	hostFuncs map[string]unsafe.Pointer
	privates  map[string]map[string]unsafe.Pointer // by package and name; see [Lowerer.Source]
	guards    map[string][]*guard                  // by name
	servesRPC atomic.Bool                          // some code registers an object with net/rpc
}

// A variable is the memory of a variable at the top level.
type variable struct {
	*ir.Variable
	layout string
	typ    reflect.Type
}

// New returns a lowerer that has seen no cell.
func New(config Config) *Lowerer {
	return &Lowerer{Config: config, types: newTypeTable(), symbols: map[string]*symbol{}, owned: map[string][]*symbol{},
		variables: map[string]*variable{}, hostFuncs: map[string]unsafe.Pointer{},
		privates: map[string]map[string]unsafe.Pointer{}, guards: map[string][]*guard{},
		program: program{shadows: map[string]*check.Unit{}, modules: map[string]*check.Unit{}}}
}

// A Plan is the lowering of one change. Nothing that the session can see has changed before [Plan.Commit].
type Plan struct {
	*Lowerer
	// Run has the functions that carry out the cell.
	Run []*ir.Func

	change    *check.Change
	keys      *typekey.Keys
	errors    []cell.Error
	queue     []*definition
	defined   map[*symbol]*definition
	fresh     map[string]*variable // by name and layout
	met       map[types.Type]reflect.Type
	metKeys   map[string]bool
	made      []string // the keys of the types that are new
	methodDue []types.Type
	// wrappersDue are the revised types whose wrappers have not been queued yet.
	wrappersDue []types.Type
	// revised has, by layout, the earlier revisions of the types that have changed their methods.
	revised      map[string][]reflect.Type
	reshaped     []string // the names of the types that have other fields now
	metBoxed     map[types.Type]bool
	instance     *ssa.Function // the instance of a generic function that is being lowered
	initializing bool          // the initializer of a linked package is being lowered
	reached      token.Pos     // the last position in a cell that has been worked on
}

// A definition gives a symbol a body.
type definition struct {
	*symbol
	fn      *ssa.Function
	version version
	body    *ir.Func
}

// Lower lowers a change to the scope, which has not been committed yet.
func (l *Lowerer) Lower(scope *check.Scope, change *check.Change) (p *Plan, errs []cell.Error) {
	l.refresh(scope, change.Unit)
	p = l.newPlan(change)
	defer p.abandonOnPanic(&errs)
	pkg := l.create(change.Unit)
	pkg.Build()
	for _, d := range slices.Concat(change.Declared, change.Followed) {
		if d.Object != nil {
			p.reach(d.Object.Pos())
		}
		switch obj := d.Object.(type) {
		case *types.Func:
			if d.Kind != check.Import && d.Unit == nil {
				fn := l.ssa.FuncValue(obj)
				p.define(p.symbolOf(fn), fn, version{})
			} else if d.Kind == check.Func {
				p.refreshInstances(obj)
			}
		case *types.Var:
			if d.Kind == check.Var {
				p.variable(obj.Name(), obj.Type())
			}
		case *types.TypeName:
			if named, ok := obj.Type().(*types.Named); ok && d.Kind == check.Type && isValueType(named) {
				p.rtype(named)
			}
		}
	}
	if len(change.Unit.Info.InitOrder) > 0 || pkg.Members["init#1"] != nil {
		p.run(pkg.Func("init"))
	}
	if change.Entry != nil {
		p.run(l.ssa.FuncValue(change.Entry))
	}
	p.reviseBoxed(scope)
	p.finish()
	if len(p.errors) > 0 {
		maps.Copy(p.types.revisions, p.revised)
	}
	return p, p.errors
}

// refreshInstances makes the instances of a generic function again, for the sake of function literals that call them.
func (p *Plan) refreshInstances(generic *types.Func) {
	for _, s := range p.owned[generic.Name()] {
		if s.typeArgs != nil {
			if fn, err := p.instantiate(generic, s.typeArgs); err == nil {
				p.symbolOf(fn)
			}
		}
	}
}

// abandonOnPanic forgets the types that a failed plan may have left half made. It turns a [limitError] into errs.
func (p *Plan) abandonOnPanic(errs *[]cell.Error) {
	failure := recover()
	if failure == nil {
		return
	}
	for _, key := range p.made {
		delete(p.types.byKey, key)
	}
	maps.Copy(p.types.revisions, p.revised)
	p.ssa = nil
	limit, ok := failure.(limitError)
	if !ok {
		panic(failure)
	}
	*errs = []cell.Error{p.Files.Errorf(p.reached, "%s", limit)}
}

// reach notes that the code at pos is being lowered, if that is in a cell.
func (p *Plan) reach(pos token.Pos) {
	if _, ok := p.Files.Position(pos); ok {
		p.reached = pos
	}
}

func isValueType(t *types.Named) bool {
	iface, ok := t.Underlying().(*types.Interface)
	return t.TypeParams().Len() == 0 && (!ok || iface.IsMethodSet())
}

func (l *Lowerer) newPlan(change *check.Change) *Plan {
	return &Plan{
		Lowerer:  l,
		change:   change,
		keys:     typekey.New(),
		defined:  map[*symbol]*definition{},
		fresh:    map[string]*variable{},
		met:      map[types.Type]reflect.Type{},
		metKeys:  map[string]bool{},
		revised:  map[string][]reflect.Type{},
		metBoxed: map[types.Type]bool{},
	}
}

func (p *Plan) run(fn *ssa.Function) { p.Run = append(p.Run, p.lowerFunc(fn, !p.isOwn(fn))) }

// finish lowers all that is queued. What is not the session's own is the same for every cell, and is defined at once.
func (p *Plan) finish() {
	for i := 0; ; i++ {
		p.finishTypes()
		p.refreshWrappers()
		if i == len(p.queue) {
			break
		}
		d := p.queue[i]
		d.body = p.lowerFunc(d.fn, !p.isOwn(d.fn))
	}
	for _, d := range p.queue {
		if !p.isOwn(d.fn) && d.Func.Load() == nil {
			d.symbol.version = d.version
			p.Define(d.Closure, d.body)
		}
	}
}

func (p *Plan) errorf(pos token.Pos, format string, args ...any) {
	if e := p.Files.Errorf(pos, format, args...); !slices.Contains(p.errors, e) {
		p.errors = append(p.errors, e)
	}
}

// variable returns the memory for a variable: what it has, if its type's layout is the same.
func (p *Plan) variable(name string, t types.Type) *variable {
	key := p.keys.Layout(t)
	if p.fresh[name+" "+key] == nil {
		v := &variable{layout: key, typ: p.rtype(t)}
		if old := p.variables[name]; old != nil && old.layout == key {
			v.Variable = old.Variable
		} else if uint64(v.typ.Size()) > maxVariableSize {
			exceed("%s: symbol too large (%d bytes > %d bytes)", name, v.typ.Size(), int64(maxVariableSize))
		} else {
			v.Variable = &ir.Variable{Address: reflect.New(v.typ).UnsafePointer()}
		}
		p.fresh[name+" "+key] = v
	}
	return p.fresh[name+" "+key]
}

// Commit makes the change real.
func (p *Plan) Commit() {
	for _, d := range p.queue {
		p.commitDefinition(d)
	}
	for _, name := range p.change.Removed {
		p.updateGuards(name, absent)
		p.retire(name, fmt.Sprintf("%s was removed by %s", name, p.change.Cell), true)
	}
	for _, d := range p.change.Declared {
		reason := fmt.Sprintf("this code calls %s as it was before %s declared it again", d.Name, p.change.Cell)
		p.commitDecl(d, reason, true)
	}
	for _, d := range p.change.Followed {
		const format = "this code calls %s with types as they were before %s changed them"
		p.commitDecl(d, fmt.Sprintf(format, d.Name, p.change.Cell), d.Problem != "")
	}
	for _, v := range p.change.Reset {
		memory := p.variables[v.Name()]
		reflect.NewAt(memory.typ, memory.Address).Elem().SetZero()
	}
	for _, name := range p.reshaped {
		delete(p.types.boxed, name)
	}
	if len(p.revised) > 0 {
		p.retireWrappers()
		rt.Pause(p.migrate)
	}
}

func (p *Plan) commitDefinition(d *definition) {
	d.symbol.version = d.version
	switch i := slices.Index(p.owned[d.owner], d.symbol); {
	case p.isOwn(d.fn) && i < 0:
		p.owned[d.owner] = append(p.owned[d.owner], d.symbol)
	case !p.isOwn(d.fn) && i >= 0: // A promoted method takes the place of one that was deleted.
		p.owned[d.owner] = slices.Delete(p.owned[d.owner], i, i+1)
	}
	if old := d.Func.Load(); old != d.body && (old == nil || !old.Adopt(d.body)) {
		p.Define(d.Closure, d.body)
	}
}

func (p *Plan) commitDecl(d *check.Decl, reason string, instancesToo bool) {
	if len(p.guards[d.Name]) > 0 && (d.Kind == check.Const || d.Kind == check.Type || d.Kind == check.Method) {
		meaning := p.meaning(d.Object) // a variable or a function of that name leaves the guards alone
		if d.Kind == check.Method && d.Object == nil {
			meaning = absent
		}
		p.updateGuards(d.Name, meaning)
	}
	p.retire(d.Name, cmp.Or(d.Problem, reason), instancesToo)
	old := p.variables[d.Name]
	switch {
	case d.Kind == check.Var && d.Object != nil:
		p.variables[d.Name] = p.variable(d.Name, d.Object.Type())
	case d.Kind != check.Var || d.IsLost():
		delete(p.variables, d.Name)
	}
	if now := p.variables[d.Name]; old != nil && (now == nil || now.Variable != old.Variable) {
		old.Retired.Store(true)
	}
}

// retire makes the functions of a declaration that the plan has not defined fail when called.
func (p *Plan) retire(name, reason string, instancesToo bool) {
	p.owned[name] = slices.DeleteFunc(p.owned[name], func(s *symbol) bool {
		if p.defined[s] != nil || s.version.origin != nil && !instancesToo {
			return false
		}
		s.version = version{}
		p.Define(s.Closure, p.refusal(s.Func.Load().Type, rt.Stale, reason))
		return true
	})
	if len(p.owned[name]) == 0 {
		delete(p.owned, name)
	}
}

// Func returns the func value of one of the session's functions, which must not be generic.
func (l *Lowerer) Func(name string) *ir.Closure { return l.owned[name][0].Closure }

// Value returns the value of one of the session's variables, which is invalid if there is none.
func (l *Lowerer) Value(name string) reflect.Value {
	if v := l.variables[name]; v != nil {
		return reflect.NewAt(v.typ, v.Address).Elem()
	}
	return reflect.Value{}
}
