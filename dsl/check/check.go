package check

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/typekey"
)

// A checker works out the change that one cell makes. It checks the cell in passes, until one finds nothing more that is affected.
type checker struct {
	*Scope
	cell         *cell.Cell
	imported     map[string]types.Object // by the cell's own import declarations
	own          map[string]*Decl        // the cell's declarations
	defined      []*ast.Ident            // the variables that its statements declare
	definedNames map[string]bool
	shown        *ast.ExprStmt // its last expression, wrapped in a call of HookShow

	followed map[string]*Decl // copies of the earlier declarations that are checked again
	dropped  map[string]bool  // those of them that are left out
	removed  map[string]bool
	// early has the types of the variables from statements that declarations mention, and so must be known beforehand.
	early map[string]types.Type
	keyed map[*ast.CompositeLit][]ast.Expr // see literals.go
	grew  bool                             // the last pass has found more to check
}

func (s *Scope) newChecker(c *cell.Cell) *checker {
	return &checker{Scope: s, cell: c, imported: map[string]types.Object{}, own: map[string]*Decl{}, definedNames: map[string]bool{},
		followed: map[string]*Decl{}, dropped: map[string]bool{}, removed: map[string]bool{}, early: map[string]types.Type{}, keyed: map[*ast.CompositeLit][]ast.Expr{}}
}

// Check checks a cell, whose syntax it alters, and leaves the scope as it is.
// With errors, the change has only a Unit, with the types that could be worked out, and may be nil.
func (s *Scope) Check(c *cell.Cell) (*Change, []cell.Error) {
	k := s.newChecker(c)
	if errs := k.importAll(); len(errs) > 0 {
		return nil, errs
	}
	k.collect()
	k.prepareBody()
	return k.settle()
}

// Lose returns the change that makes variables unusable, for the reason that the function gives.
func (s *Scope) Lose(cellName string, names []string, reason func(name string) string) *Change {
	k := s.newChecker(&cell.Cell{Source: cell.Source{Name: cellName}})
	for _, name := range names {
		k.follow(name)
		k.followed[name].varType = nil
		k.drop(k.followed[name], reason(name))
	}
	change, _ := k.settle()
	return change
}

func (k *checker) settle() (*Change, []cell.Error) {
	for _, name := range slices.Sorted(maps.Keys(k.own)) {
		switch d := k.own[name]; d.Kind {
		case Type:
			k.replaceType(name)
		case Method:
			k.follow(receiverOf(name))
		}
	}
	for rounds := 0; ; rounds++ {
		p := k.newPass()
		k.grew = false
		k.findLiterals(p)
		k.findAffected(p)
		if !k.grew {
			k.findBroken(p)
		}
		if k.grew && rounds < 100+len(k.followed) {
			continue
		}
		if errs := k.cellErrors(p); len(errs) > 0 {
			return &Change{Unit: p.Unit}, errs
		}
		return k.change(p), nil
	}
}

// replaceType prepares for a new declaration of a type. Its methods follow it, but for those that the user has deleted:
// all of them if it is a program's, and, if it is just as it was, those that were in its cell and no longer are.
func (k *checker) replaceType(name string) {
	spec := func(d *Decl) *ast.TypeSpec { return d.Syntax.(*ast.GenDecl).Specs[0].(*ast.TypeSpec) }
	old := k.decls[name]
	isSame := old != nil && old.Kind == Type && types.ExprString(spec(old).Type) == types.ExprString(spec(k.own[name]).Type)
	for dependent := range k.dependents[name] {
		if receiverOf(dependent) != name || k.own[dependent] != nil {
			continue
		}
		if fset := k.files.Fset; k.cell.Program || isSame && fset.File(old.Syntax.Pos()) == fset.File(k.decls[dependent].Syntax.Pos()) {
			k.removed[dependent] = true
			delete(k.followed, dependent)
		}
	}
	k.followDependents(name)
}

// follow has an earlier declaration checked again.
func (k *checker) follow(name string) {
	old := k.decls[name]
	if old == nil || old.Kind == Import || old.IsLost() || k.followed[name] != nil || k.own[name] != nil || k.removed[name] {
		return
	}
	if old.Kind != Var && k.isDefined(name) {
		return
	}
	d := *old
	d.Problem, d.Object, d.Unit = "", nil, nil
	k.followed[name], k.grew = &d, true
	switch d.Kind {
	case Type: // checking it makes another type
		k.followDependents(name)
	case Method: // it can only be declared in the package of its type
		k.follow(receiverOf(name))
	}
}

func (k *checker) followDependents(name string) {
	for dependent := range k.dependents[name] {
		k.follow(dependent)
	}
}

func (k *checker) isDefined(name string) bool { return k.definedNames[name] }

// findAffected follows the dependents of each name whose meaning the pass has changed.
func (k *checker) findAffected(p *pass) {
	note := func(name string, obj types.Object) {
		if old := k.decls[name]; old != nil && !interchangeable(old.Object, obj) {
			k.followDependents(name)
		}
	}
	for _, decls := range []map[string]*Decl{k.own, k.followed} {
		for name, d := range decls {
			if d.Kind != Method && d.Kind != Import && !k.isDefined(name) {
				note(name, p.Pkg.Scope().Lookup(name))
			} else if d.Kind == Import {
				note(name, nil)
			}
		}
	}
	for _, id := range k.defined {
		v, ok := p.Info.Defs[id].(*types.Var)
		if !ok || !isValid(v.Type()) || k.own[id.Name] != nil {
			continue
		}
		note(id.Name, v)
		seen, mentioned := p.seenByDecls[id.Name]
		if seen == nil {
			seen = p.Pkg.Scope().Lookup(id.Name)
		}
		if (mentioned || p.declared[id.Name]) && !interchangeable(seen, v) && !slices.Contains(typekey.Mentions(v.Type()), id.Name) {
			k.early[id.Name], k.grew = v.Type(), true
		}
	}
}

// interchangeable reports whether code that was checked against a need not be checked again for b.
func interchangeable(a, b types.Object) bool {
	if a == nil || b == nil || !types.Identical(a.Type(), b.Type()) {
		return false
	}
	switch a := a.(type) {
	case *types.Var:
		_, ok := b.(*types.Var)
		return ok
	case *types.Func:
		_, ok := b.(*types.Func)
		return ok && a.Signature().TypeParams().Len() == 0
	case *types.Const:
		b, ok := b.(*types.Const)
		return ok && a.Val().ExactString() == b.Val().ExactString()
	}
	return false
}

// findBroken gives a problem to each earlier declaration that no longer compiles, or no longer fits its value.
func (k *checker) findBroken(p *pass) {
	keys := typekey.New()
	for name, d := range k.followed {
		if d.Kind == Var && d.Problem == "" && k.early[name] == nil {
			if keys.Layout(p.Pkg.Scope().Lookup(name).Type()) != d.varLayout {
				k.drop(d, k.problem(d, "its type has changed",
					fmt.Sprintf("%s holds a value of type %s as it was before %s changed it; declare %[1]s again", name, TypeString(d.varType), k.cell.Name)))
			}
		}
	}
	if k.grew {
		return
	}
	for _, e := range p.errors {
		for _, d := range k.followed {
			if d.Syntax == nil || e.Pos < d.Syntax.Pos() || e.Pos >= d.Syntax.End() || k.isDropped(d) || strings.HasPrefix(e.Msg, "\t") {
				continue
			}
			cause := k.explain(p, e).Error()
			problem := k.problem(d, cause, fmt.Sprintf("%s no longer compiles since %s changed what it uses: %s", d.Name, k.cell.Name, cause))
			if fn, ok := d.Syntax.(*ast.FuncDecl); !ok || e.Pos < fn.Body.Pos() {
				k.drop(d, problem)
			} else if d.Problem == "" {
				d.Problem, k.grew = problem, true
			}
		}
	}
}

// problem returns the new text, or the earlier one if the cause is the same, for that names the right cell.
func (k *checker) problem(d *Decl, cause, text string) string {
	if old := k.decls[d.Name]; old.Problem != "" && old.cause == cause {
		return old.Problem
	}
	d.cause = cause
	return text
}

// drop leaves a declaration out of the passes to come.
func (k *checker) drop(d *Decl, problem string) {
	d.Problem, k.dropped[d.Name], k.grew = problem, true, true
	k.followDependents(d.Name)
}

func (k *checker) isDropped(d *Decl) bool { return k.dropped[d.Name] }

// change finishes the last pass.
func (k *checker) change(p *pass) *Change {
	c := &Change{Cell: k.cell.Name, Unit: p.Unit, Removed: slices.Sorted(maps.Keys(k.removed))}
	for _, name := range slices.Sorted(maps.Keys(k.followed)) {
		if !k.isDefined(name) {
			c.Followed = append(c.Followed, k.describe(p, k.followed[name]))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(k.own)) {
		d := k.describe(p, k.own[name])
		c.Declared = append(c.Declared, d)
		if v, ok := d.Object.(*types.Var); ok && d.Kind == Var {
			c.Reset = append(c.Reset, v)
		}
	}
	for _, initializer := range p.Info.InitOrder {
		for _, v := range initializer.Lhs {
			if k.own[v.Name()] != nil {
				c.Initialized = append(c.Initialized, v.Name())
			}
		}
	}
	if k.cell.Body != nil {
		k.finishBody(p, c)
	} else if main := k.own["main"]; main != nil && main.Kind == Func {
		c.Entry = main.Object.(*types.Func)
	}
	return c
}

// describe fills in what the pass has found out about d.
func (k *checker) describe(p *pass, d *Decl) *Decl {
	if d.Kind == Import || k.isDropped(d) {
		return d
	}
	if d.Kind == Var {
		d.setVariable(p.Pkg.Scope().Lookup(d.Name))
		return d
	}
	generic := false
	if fn, ok := d.Syntax.(*ast.FuncDecl); ok {
		d.Object = p.Info.Defs[fn.Name]
		signature := d.Object.(*types.Func).Signature()
		generic = signature.TypeParams().Len()+signature.RecvTypeParams().Len() > 0
	} else {
		d.Object = p.Pkg.Scope().Lookup(d.Name)
	}
	if generic {
		d.Unit = p.Unit
	}
	if d.Problem != "" { // its body was not checked
		return d
	}
	d.uses, d.outside = map[string]bool{}, map[string]types.Object{}
	if d.Kind == Method {
		d.uses[receiverOf(d.Name)] = true
	}
	eachName(d.Syntax, func(id *ast.Ident, _ ast.Node) {
		switch obj := p.Info.Uses[id]; {
		case obj == nil:
		case typekey.InSession(obj):
			d.uses[id.Name] = true
		case d.Kind == Const && id.Name == "iota" && obj.Pkg() == nil: // other constants may share the expression
			d.outside[id.Name] = types.NewConst(0, nil, id.Name, obj.Type(), constant.MakeInt64(int64(d.Iota)))
		case isOutside(obj):
			d.outside[id.Name] = portable(obj)
		}
	})
	return d
}

// setVariable gives d a copy of v in a package of its own. With v itself, each "x := f(x)" would keep the cell before it in memory.
func (d *Decl) setVariable(v types.Object) {
	pkg := types.NewPackage(typekey.SessionPath, "main")
	d.Object = types.NewVar(v.Pos(), pkg, v.Name(), v.Type())
	pkg.Scope().Insert(d.Object)
	pkg.MarkComplete()
	d.varType, d.varLayout, d.uses = v.Type(), typekey.New().Layout(v.Type()), map[string]bool{}
	for _, name := range typekey.Mentions(v.Type()) {
		d.uses[name] = true
	}
}

func isOutside(obj types.Object) bool {
	_, isPackage := obj.(*types.PkgName)
	return isPackage || obj.Pkg() == nil || typekey.IsGlobal(obj)
}

// portable returns obj without its tie to the package of one pass.
func portable(obj types.Object) types.Object {
	if name, ok := obj.(*types.PkgName); ok {
		return types.NewPkgName(0, nil, name.Name(), name.Imported())
	}
	return obj
}
