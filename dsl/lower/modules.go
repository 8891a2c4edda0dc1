package lower

import (
	"go/token"
	"go/types"
	"reflect"
	"sync"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/typekey"
)

// AddModules makes packages that are not linked available, and returns their initializers.
// A package that was there before is replaced: all callers get its new functions, and its variables start from zero.
func (l *Lowerer) AddModules(scope *check.Scope, units []*check.Unit) []*ir.Func {
	var replaced []*check.Unit
	for _, u := range units {
		if l.modules[u.Pkg.Path()] != nil {
			replaced, l.ssa = append(replaced, u), nil
		}
		l.modules[u.Pkg.Path()] = u
	}
	l.refresh(scope, units[0])
	l.create(units...)
	var building sync.WaitGroup
	for _, u := range units {
		building.Go(l.ssa.Package(u.Pkg).Build)
	}
	building.Wait()
	p := l.newPlan(&check.Change{Cell: "an edit of its package"})
	for _, u := range replaced {
		p.replace(u.Pkg)
	}
	for _, u := range units {
		p.run(l.ssa.Package(u.Pkg).Func("init"))
	}
	p.finish()
	p.Commit()
	return p.Run
}

// replace queues the functions and methods of a package's new version, and clears the variables of the old one.
func (p *Plan) replace(pkg *types.Package) {
	for _, name := range pkg.Scope().Names() {
		switch obj := pkg.Scope().Lookup(name).(type) {
		case *types.Func:
			if obj.Signature().TypeParams().Len() == 0 {
				p.symbolOf(p.ssa.FuncValue(obj))
			}
		case *types.TypeName:
			if named, ok := obj.Type().(*types.Named); ok && isValueType(named) {
				p.rtype(named)
				p.wrappersDue = append(p.wrappersDue, named)
			}
		case *types.Var:
			if v := p.variables[pkg.Path()+"."+name]; v != nil {
				reflect.NewAt(v.typ, v.Address).Elem().SetZero()
			}
		}
	}
}

// editableSymbol is [Plan.symbolOf] for a function of a package that may be replaced.
// Like the session's, it is keyed by layout, so that old callers reach a new body.
func (p *Plan) editableSymbol(fn *ssa.Function) *symbol {
	key := keyOf(fn, p.keys.Layout)
	if fn.Signature.Recv() != nil {
		key = p.methodKey(fn)
	}
	s, origin := p.symbolAt(key, ""), fn.Object()
	if generic := fn.Origin(); generic != nil {
		origin = generic.Object()
	}
	isCurrent := p.modules[origin.Pkg().Path()].Pkg == origin.Pkg()
	if v := (version{origin, keyOf(fn, p.keys.Full)}); v != s.version && isCurrent || s.Func.Load() == nil {
		p.define(s, fn, v)
	}
	return s
}

// supplied returns the func value or the address that the loader has supplied for a member of a package, or nil.
func (p *Plan) supplied(obj types.Object) unsafe.Pointer {
	if u := p.modules[obj.Pkg().Path()]; u != nil && typekey.IsGlobal(obj) {
		return u.Supplied[obj.Name()]
	}
	return nil
}

// keepPointers follows a call of the host. As Go does for system calls and assembly, it keeps alive and in place
// what the arguments of the form uintptr(unsafe.Pointer(x)) point to.
func (b *builder) keepPointers(args []ssa.Value) {
	for _, arg := range args {
		if convert, ok := arg.(*ssa.Convert); ok && types.Identical(convert.X.Type(), types.Typ[types.UnsafePointer]) {
			if types.Identical(convert.Type(), types.Typ[types.Uintptr]) {
				b.callHost(func(unsafe.Pointer) {}, nil, b.operand(convert.X))
			}
		}
	}
}

// position returns the place of pos. For a function that is not from a cell, only the places in modules count.
func (b *builder) position(pos token.Pos) (ir.Position, bool) {
	switch {
	case !b.fn.Library:
		return b.Files.Position(pos)
	case len(b.modules) == 0 || b.fn.Wrapper:
		return ir.Position{}, false
	}
	return b.InModule(pos)
}
