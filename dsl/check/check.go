package check

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/typekey"
)

// A checker works out the change that one cell makes.
// It checks the cell in passes, until a pass finds no more earlier declarations that the cell affects.
type checker struct {
	*Scope
	cell         *cell.Cell
	imported     map[string]types.Object    // by the cell's own import declarations
	importNames  map[*ast.ImportSpec]string // that of a dot import is ".PATH"
	own          map[string]*Decl           // the cell's declarations
	defined      []*ast.Ident               // the variables that its statements declare
	definedNames map[string]bool
	shown        *ast.ExprStmt // its last expression, wrapped in a call of HookShow

	followed map[string]*Decl // copies of the earlier declarations that are checked again
	dropped  map[string]bool  // those of them that are left out
	removed  map[string]bool
	// forecasts has the problems that this cell would cause, worded for the case that the cell is refused.
	forecasts map[string]string
	// early has the types of the statements' variables that declarations use. A pass must know these beforehand.
	early map[string]types.Type
	keyed map[*ast.CompositeLit][]ast.Expr // see literals.go
	grew  bool                             // the last pass has found more to check
}

func (s *Scope) newChecker(c *cell.Cell) *checker {
	return &checker{
		Scope:        s,
		cell:         c,
		imported:     map[string]types.Object{},
		importNames:  map[*ast.ImportSpec]string{},
		own:          map[string]*Decl{},
		definedNames: map[string]bool{},
		followed:     map[string]*Decl{},
		dropped:      map[string]bool{},
		removed:      map[string]bool{},
		forecasts:    map[string]string{},
		early:        map[string]types.Type{},
		keyed:        map[*ast.CompositeLit][]ast.Expr{},
	}
}

// Check checks a cell, whose syntax it alters, and leaves the scope as it is.
// With errors, the change has only a Unit, with the types that could be worked out, and may be nil.
func (s *Scope) Check(c *cell.Cell) (*Change, []cell.Error) {
	k := s.newChecker(c)
	if errs := append(k.importAll(), k.missingBodies()...); len(errs) > 0 {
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
		if errs := k.endlessInterface(p); len(errs) > 0 {
			return nil, errs
		}
		k.grew = false
		k.findLiterals(p)
		k.findAffected(p)
		if !k.grew {
			k.findMisfits(p)
		}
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

// replaceType prepares for a new declaration of a type. Its methods follow it, unless the user has deleted them.
// A program deletes all the methods that it lacks. Any other cell deletes a method only if it declares the type
// unchanged, and the method came from the same cell as the type's earlier declaration.
func (k *checker) replaceType(name string) {
	text := func(d *Decl) string { return types.ExprString(d.Syntax.(*ast.GenDecl).Specs[0].(*ast.TypeSpec).Type) }
	fileOf := func(d *Decl) *token.File { return k.files.Fset.File(d.Syntax.Pos()) }
	old := k.decls[name]
	isSame := old != nil && old.Kind == Type && text(old) == text(k.own[name])
	for dependent := range k.dependents[name] {
		if receiverOf(dependent) != name || k.own[dependent] != nil {
			continue
		}
		if k.cell.Program || isSame && fileOf(old) == fileOf(k.decls[dependent]) {
			k.removed[dependent] = true
			delete(k.followed, dependent)
		}
	}
	k.followDependents(name)
}

// follow has an earlier declaration checked again.
func (k *checker) follow(name string) {
	old := k.decls[name]
	isSettled := k.followed[name] != nil || k.own[name] != nil || k.removed[name]
	if old == nil || old.Kind == Import || old.IsLost() || isSettled {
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
		isNeeded := mentioned || p.declared[id.Name] && !isReserved(id.Name)
		if isNeeded && !interchangeable(seen, v) && !slices.Contains(typekey.Mentions(v.Type()), id.Name) {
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

// findMisfits drops each earlier variable whose value no longer fits its type.
func (k *checker) findMisfits(p *pass) {
	keys := typekey.New()
	for name, d := range k.followed {
		if d.Kind != Var || d.Problem != "" || k.early[name] != nil {
			continue
		}
		if isReserved(name) {
			problem := "a variable called " + name + " cannot follow a change of its type; give it another name"
			k.drop(d, k.problem(d, "its name is reserved", problem, problem))
			continue
		}
		t := p.Pkg.Scope().Lookup(name).Type()
		if keys.Layout(t) == d.varLayout && meetsConstraints(t) {
			continue
		}
		holds := fmt.Sprintf("%s holds a value of type %s", name, TypeString(d.varType))
		problem := fmt.Sprintf("%s as it was before %s changed it; declare %s again", holds, k.cell.Name, name)
		forecast := fmt.Sprintf("%s, which this cell would change; declare %s again before you use it", holds, name)
		k.drop(d, k.problem(d, "its type has changed", problem, forecast))
	}
}

// meetsConstraints reports whether the type arguments in t satisfy their constraints, which a cell may have changed.
func meetsConstraints(t types.Type) bool {
	t = types.Unalias(t)
	parts := partsOf(t)
	if named, ok := t.(*types.Named); ok && named.TypeArgs().Len() > 0 {
		parts = slices.Collect(named.TypeArgs().Types())
		if _, err := types.Instantiate(nil, named.Origin(), parts, true); err != nil {
			return false
		}
	}
	return !slices.ContainsFunc(parts, func(part types.Type) bool { return !meetsConstraints(part) })
}

// findBroken gives a problem to each earlier declaration that no longer compiles.
func (k *checker) findBroken(p *pass) {
	for _, e := range p.errors {
		if isContinuation(e) {
			continue
		}
		for _, d := range k.followed {
			if d.Syntax == nil || e.Pos < d.Syntax.Pos() || e.Pos >= d.Syntax.End() || k.isDropped(d) {
				continue
			}
			fn, isFunc := d.Syntax.(*ast.FuncDecl)
			isInBody := isFunc && e.Pos >= fn.Body.Pos()
			if isInBody && d.Problem != "" {
				continue
			}
			cause := k.explain(p, e, k.problemOf).Error()
			problem := k.problem(d, cause,
				fmt.Sprintf("%s no longer compiles since %s changed what it uses: %s", d.Name, k.cell.Name, cause),
				fmt.Sprintf("%s would no longer compile after this cell: %s", d.Name, k.explain(p, e, k.forecastOf)))
			if isInBody {
				d.Problem, k.grew = problem, true
			} else {
				k.drop(d, problem)
			}
		}
	}
}

// problem returns the text for d's problem, and notes the forecast in case the cell is refused.
// If d had the same cause before, its earlier text stays, because that names the cell to blame.
func (k *checker) problem(d *Decl, cause, text, forecast string) string {
	if old := k.decls[d.Name]; old.Problem != "" && old.cause == cause {
		return old.Problem
	}
	d.cause, k.forecasts[d.Name] = cause, forecast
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
	c.Warnings = k.warnings(p)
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

// setVariable gives d a copy of v in a package of its own.
// With v itself, each "x := f(x)" would keep the cell before it in memory.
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
