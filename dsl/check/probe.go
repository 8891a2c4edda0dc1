package check

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/host"
	"github.com/gophernb/gophernb/dsl/typekey"
)

// A Probe is what can be told of a cell that is still being typed.
type Probe struct {
	*Unit
	checker *checker
}

// Probe checks a cell, whose syntax it alters, as well as it can. It checks no earlier declaration again,
// fetches no module, and leaves the scope as it is.
func (s *Scope) Probe(c *cell.Cell) *Probe {
	quick := *s
	quick.importer = atHand{s}
	k := quick.newChecker(c)
	c.Quiet = true
	k.importAll()
	k.collect()
	k.prepareBody()
	p := k.newPass()
	for _, id := range k.defined {
		_, mentioned := p.seenByDecls[id.Name]
		if v := p.Info.Defs[id]; mentioned && v != nil && isValid(v.Type()) && k.own[id.Name] == nil {
			k.early[id.Name] = v.Type()
		}
	}
	if len(k.early) > 0 && k.endlessInterface(p) == nil {
		p = k.newPass()
	}
	return &Probe{p.Unit, k}
}

// atHand imports the packages that are linked in or that a cell has imported.
type atHand struct{ scope *Scope }

func (a atHand) Import(path string) (*types.Package, error) {
	if host.Has(path) || path == "unsafe" {
		return a.scope.importer.Import(path)
	}
	for _, d := range a.scope.decls {
		if name, ok := d.Object.(*types.PkgName); ok && name.Imported().Path() == path {
			return name.Imported(), nil
		}
	}
	return nil, errors.New("not loaded")
}

// Visible returns the objects in scope at pos whose names are wanted, the nearest first. A name may come twice.
// The packages that import themselves are not among them.
func (p *Probe) Visible(pos token.Pos, wanted func(name string) bool) (objects []types.Object) {
	add := func(obj types.Object) {
		if obj != nil && obj.Name() != "_" && !strings.HasPrefix(obj.Name(), "·") && wanted(obj.Name()) {
			objects = append(objects, obj)
		}
	}
	addAll := func(scope *types.Scope, exportedOnly bool) {
		for _, name := range scope.Names() {
			if !exportedOnly || token.IsExported(name) {
				add(scope.Lookup(name))
			}
		}
	}
	locals := p.Locals(pos)
	slices.SortFunc(locals, func(a, b types.Object) int { return int(b.Pos() - a.Pos()) })
	for _, local := range locals {
		if _, found := local.Parent().LookupParent(local.Name(), pos); found == local {
			add(local)
		}
	}
	addAll(p.Pkg.Scope(), false)
	k := p.checker
	if k.cell.Body != nil && (pos < k.cell.Body.Pos() || pos > k.cell.Body.End()) {
		for _, id := range k.defined {
			add(p.Info.Defs[id])
		}
	}
	for _, obj := range k.imported {
		add(obj)
	}
	for name, d := range k.decls {
		if d.Kind != Method && wanted(name) {
			add(d.Object)
		}
	}
	if prelude, err := k.importer.Import(PreludePath); err == nil {
		addAll(prelude.Scope(), true)
	}
	addAll(types.Universe, false)
	return objects
}

// Members is like the function [Members], but has all the methods of a type, whichever cells declare them.
// A name may come twice, the newer first.
func (p *Probe) Members(x ast.Expr) []types.Object {
	members := Members(p.Info, x)
	named, ok := types.Unalias(deref(p.Info.TypeOf(x))).(*types.Named)
	if !ok || !typekey.InSession(named.Obj()) {
		return members
	}
	var newer []types.Object
	for name, d := range p.checker.own {
		if receiverOf(name) == named.Obj().Name() {
			newer = append(newer, p.Info.Defs[d.Syntax.(*ast.FuncDecl).Name])
		}
	}
	for _, d := range p.checker.Methods(named.Obj().Name()) {
		members = append(members, d.Object)
	}
	return slices.DeleteFunc(append(newer, members...), func(obj types.Object) bool { return obj == nil })
}

// Methods returns the methods of a type, by name.
func (s *Scope) Methods(typeName string) (methods []*Decl) {
	for name := range s.dependents[typeName] {
		if receiverOf(name) == typeName {
			methods = append(methods, s.decls[name])
		}
	}
	slices.SortFunc(methods, func(a, b *Decl) int { return strings.Compare(a.Name, b.Name) })
	return methods
}
