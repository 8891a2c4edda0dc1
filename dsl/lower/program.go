package lower

import (
	_ "embed"
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"math"
	"path"
	"slices"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/txtar"

	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/typekey"
)

// A program is the SSA program that cells are built in.
type program struct {
	ssa  *ssa.Program
	mode ssa.BuilderMode
	life int // how many more cells may use it
	// shadows are linked packages checked again from source, for the bodies of their generic functions.
	// A shadow has the path of its package, so their types have the same keys.
	shadows map[string]*check.Unit
	modules map[string]*check.Unit // the packages that are run from source
}

// programLife is the least number of cells that share an SSA program. A program keeps all its cells in memory,
// but saves building again what they have in common. In a long session a new program takes longer to make, so each
// serves more cells. That number grows slowly, because each instance of generic code makes the next one slower.
const programLife = 50

// manyBranches is the most that one declaration may have for its variables to become registers.
// Package ssa needs time and memory for that in proportion to branches times variables.
const manyBranches = 1000

func hasManyBranches(decl ast.Decl) bool {
	branches := 0
	for node := range ast.Preorder(decl) {
		switch node.(type) {
		case *ast.IfStmt, *ast.ForStmt, *ast.RangeStmt, *ast.CaseClause, *ast.CommClause:
			branches++
		}
	}
	return branches > manyBranches
}

// refresh starts a new SSA program if the present one is used up, or cannot take the next unit.
func (l *Lowerer) refresh(scope *check.Scope, next *check.Unit) {
	mode := ssa.InstantiateGenerics
	isBranchy := func(f *ast.File) bool { return slices.ContainsFunc(f.Decls, hasManyBranches) }
	if next.Pkg.Path() == typekey.SessionPath && slices.ContainsFunc(next.Files, isBranchy) {
		mode |= ssa.NaiveForm
	}
	l.life--
	if l.ssa != nil && l.life > 0 && mode == l.mode {
		return
	}
	l.ssa, l.mode = ssa.NewProgram(l.Bundle.Fset, mode), mode
	var units []*check.Unit
	decls := 0
	for d := range scope.Decls() {
		decls++
		if d.Unit != nil {
			units = append(units, d.Unit)
		}
	}
	l.life = programLife + decls/100 + int(8*math.Sqrt(float64(len(units))))
	for _, u := range l.modules {
		units = append(units, u)
	}
	l.create(units...)
}

// create adds the units to the SSA program, with the packages that they use. It returns the last.
func (l *Lowerer) create(units ...*check.Unit) (last *ssa.Package) {
	var added []*check.Unit
	for _, u := range units {
		last = l.ssa.Package(u.Pkg)
		if last == nil {
			last, added = l.ssa.CreatePackage(u.Pkg, u.Files, u.Info, false), append(added, u)
		}
	}
	declare := func(pkg *types.Package) {
		if pkg.Complete() && l.ssa.Package(pkg) == nil {
			l.ssa.CreatePackage(pkg, nil, nil, false)
		}
	}
	for _, u := range added {
		for _, pkg := range u.Pkg.Imports() {
			declare(pkg)
		}
		for _, obj := range u.Info.Uses {
			if typekey.IsGlobal(obj) {
				declare(obj.Pkg())
			}
		}
	}
	return last
}

// overlays has source to use in place of a package's own, where that reaches into the runtime.
//
//go:embed overlays.txtar
var overlays []byte

func (l *Lowerer) shadow(importPath string) (*check.Unit, error) {
	if u := l.shadows[importPath]; u != nil {
		return u, nil
	}
	sources := slices.DeleteFunc(txtar.Parse(overlays).Files, func(f txtar.File) bool { return f.Name != importPath })
	if len(sources) == 0 {
		var err error
		sources, err = l.Bundle.Source(importPath)
		if err != nil {
			return nil, err
		}
	}
	var files []*ast.File
	for _, source := range sources {
		name := path.Join(importPath, source.Name)
		file, err := parser.ParseFile(l.Bundle.Fset, name, source.Data, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	u, err := check.Package(l.Bundle.Fset, importPath, files, l.Bundle, "")
	if err == nil {
		l.shadows[importPath] = u
	}
	return u, err
}

// withBody returns the instance of a linked package's generic function that has a body.
func (l *Lowerer) withBody(fn *ssa.Function) (*ssa.Function, error) {
	obj := fn.Origin().Object().(*types.Func)
	shadow, err := l.shadow(obj.Pkg().Path())
	if err != nil {
		return nil, err
	}
	l.create(shadow)
	if recv := fn.Signature.Recv(); recv != nil {
		named, isPointer := receiverType(recv.Type())
		t, err := types.Instantiate(nil, shadow.Pkg.Scope().Lookup(named.Obj().Name()).Type(), fn.TypeArgs(), false)
		if err != nil {
			return nil, err
		}
		if isPointer {
			t = types.NewPointer(t)
		}
		return l.ssa.LookupMethod(t, shadow.Pkg, obj.Name()), nil
	}
	generic, ok := shadow.Pkg.Scope().Lookup(obj.Name()).(*types.Func)
	if !ok {
		return nil, fmt.Errorf("there is no source for it")
	}
	return l.instantiate(generic, fn.TypeArgs())
}

func (l *Lowerer) instantiate(generic *types.Func, args []types.Type) (*ssa.Function, error) {
	mention, err := check.Instantiate(l.Bundle.Fset, generic, args)
	if err != nil {
		return nil, err
	}
	pkg := l.create(mention)
	pkg.Build()
	for _, b := range pkg.Func("init").Blocks {
		for _, in := range b.Instrs {
			if store, ok := in.(*ssa.Store); ok && store.Addr == pkg.Var("V") {
				return store.Val.(*ssa.Function), nil
			}
		}
	}
	return nil, fmt.Errorf("it has no instance")
}

func receiverType(t types.Type) (named *types.Named, isPointer bool) {
	pointer, isPointer := types.Unalias(t).(*types.Pointer)
	if isPointer {
		t = pointer.Elem()
	}
	named, _ = types.Unalias(t).(*types.Named)
	return named, isPointer
}
