package lower

import (
	"fmt"
	"go/token"
	"go/types"
	"reflect"
	"strings"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gophernb/gophernb/dsl/effects"
	"github.com/gophernb/gophernb/dsl/ir"
)

// Observed code runs some functions of linked packages from their source. The private variables of such a package
// cannot be reached, so that code gets variables of its own, which the package's own initializer fills.

// Source lowers a function or a method of a linked package, given its full name. The first time that a private
// variable of the package is used, it also returns an initializer, which must run before the function does.
func (l *Lowerer) Source(fullName string) (source *ir.Closure, initializer *ir.Func, err error) {
	if s := l.symbols["source "+fullName]; s != nil {
		return s.Closure, nil, nil
	}
	path, name := effects.Split(fullName)
	unit, err := l.shadow(path)
	if err != nil {
		return nil, nil, err
	}
	pkg := l.create(unit)
	pkg.Build()
	fn := pkg.Func(name)
	if typeName, method, isMethod := strings.Cut(name, "."); isMethod && pkg.Type(typeName) != nil {
		receiver := pkg.Type(typeName).Type()
		if strings.HasPrefix(fullName, "(*") {
			receiver = types.NewPointer(receiver)
		}
		fn = l.ssa.LookupMethod(receiver, pkg.Pkg, method)
	}
	if fn == nil {
		return nil, nil, fmt.Errorf("there is no source for it")
	}
	p := l.newPlan(nil)
	defer p.abandonOnPanic(&p.errors)
	if l.privates[path] == nil {
		l.privates[path] = map[string]unsafe.Pointer{}
	}
	hadVariables := len(l.privates[path]) > 0
	s := p.symbolAt("source "+fullName, "")
	p.define(s, fn, version{})
	p.finish()
	if !hadVariables && len(l.privates[path]) > 0 {
		p = l.newPlan(nil)
		p.initializing = true
		initializer = p.lowerFunc(pkg.Func("init"), true)
		p.initializing = false
		p.finish()
	}
	return s.Closure, initializer, nil
}

// privateVariable returns the memory that stands for a variable of a linked package, or nil if the real one is meant.
// The initializer must not set the exported variables again, so it gets others too.
func (p *Plan) privateVariable(g *ssa.Global) unsafe.Pointer {
	own := p.privates[g.Pkg.Pkg.Path()]
	if own == nil || token.IsExported(g.Name()) && (!p.initializing || g.Pkg.Func("init").Blocks == nil) {
		return nil
	}
	if own[g.Name()] == nil {
		own[g.Name()] = reflect.New(p.rtype(g.Type()).Elem()).UnsafePointer()
	}
	return own[g.Name()]
}

// HostName returns the full name of the library function that cells have got as this func value, or "".
func (l *Lowerer) HostName(fn unsafe.Pointer) string {
	for name, word := range l.hostFuncs {
		if word == fn {
			return name
		}
	}
	return ""
}

// Symbols iterates over the closures of the functions and methods that have names.
func (l *Lowerer) Symbols(yield func(*ir.Closure) bool) {
	for _, s := range l.symbols {
		if s.Func.Load() != nil && !yield(s.Closure) {
			return
		}
	}
}
