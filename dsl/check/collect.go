package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"strconv"

	"github.com/gophernb/gophernb/dsl/cell"
)

// importAll carries out the cell's import declarations.
func (k *checker) importAll() (errs []cell.Error) {
	for _, spec := range k.cell.Imports {
		path, _ := strconv.Unquote(spec.Path.Value)
		pkg, err := k.importer.Import(path)
		if err != nil {
			errs = append(errs, k.files.Errorf(spec.Path.Pos(), "could not import %s (%v)", path, err))
			continue
		}
		name := pkg.Name()
		if spec.Name != nil {
			name = spec.Name.Name
		}
		k.importNames[spec] = name
		switch name {
		case "_":
		case ".":
			k.importNames[spec] += pkg.Path()
			for _, member := range pkg.Scope().Names() {
				if token.IsExported(member) {
					k.imported[member] = pkg.Scope().Lookup(member)
				}
			}
		default:
			if other, ok := k.imported[name].(*types.PkgName); ok && other.Imported() != pkg {
				errs = append(errs, k.files.Errorf(spec.Pos(), "%s redeclared in this block", name))
			}
			k.imported[name] = types.NewPkgName(0, nil, name, pkg)
		}
	}
	return errs
}

// collect lists the cell's declarations.
func (k *checker) collect() {
	for name, obj := range k.imported {
		k.declare(name, Import, nil).Object = obj
	}
	var methods []*ast.FuncDecl
	for _, decl := range k.cell.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if decl.Recv != nil && len(decl.Recv.List) > 0 {
				methods = append(methods, decl)
			} else if decl.Name.Name != "init" {
				k.declare(decl.Name.Name, Func, decl)
			}
		case *ast.GenDecl:
			k.collectGroup(decl)
		}
	}
	for _, m := range methods {
		receiver := k.baseType(m.Recv.List[0].Type, 0)
		if m.Name.Name != "_" {
			k.declare(receiver+"."+m.Name.Name, Method, m)
		} else {
			k.follow(receiver)
		}
	}
}

// collectGroup lists types, variables or constants. Each type and constant gets syntax of its own,
// so that it can be checked again without the rest of its group.
func (k *checker) collectGroup(group *ast.GenDecl) {
	valued := new(ast.ValueSpec) // A constant without a value repeats the last spec that has values.
	for position, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			alone := &ast.GenDecl{Doc: group.Doc, TokPos: spec.Pos(), Tok: token.TYPE, Specs: []ast.Spec{spec}}
			k.declare(spec.Name.Name, Type, alone)
		case *ast.ValueSpec:
			if len(spec.Values) > 0 {
				valued = spec
			}
			for i, name := range spec.Names {
				if group.Tok == token.VAR {
					k.declare(name.Name, Var, nil)
				} else if i < len(valued.Values) {
					one := &ast.ValueSpec{Names: []*ast.Ident{name}, Type: valued.Type, Values: valued.Values[i : i+1]}
					alone := *group
					alone.Doc, alone.Specs = nil, []ast.Spec{one}
					k.declare(name.Name, Const, &alone).Iota = position
				}
			}
		}
	}
}

func (k *checker) declare(name string, kind Kind, syntax ast.Decl) *Decl {
	d := &Decl{Name: name, Kind: kind, Cell: k.cell.Name, Syntax: syntax}
	if name != "_" {
		k.own[name] = d
	}
	return d
}

// baseType returns the name of the type of a receiver, through any aliases.
func (k *checker) baseType(x ast.Expr, aliases int) string {
	switch x := x.(type) {
	case *ast.StarExpr:
		return k.baseType(x.X, aliases)
	case *ast.ParenExpr:
		return k.baseType(x.X, aliases)
	case *ast.IndexExpr:
		return k.baseType(x.X, aliases)
	case *ast.IndexListExpr:
		return k.baseType(x.X, aliases)
	case *ast.Ident:
		d := k.own[x.Name]
		if d == nil {
			d = k.decls[x.Name]
		}
		if d != nil && d.Kind == Type && aliases < 100 {
			if spec := d.Syntax.(*ast.GenDecl).Specs[0].(*ast.TypeSpec); spec.Assign.IsValid() {
				return k.baseType(spec.Type, aliases+1)
			}
		}
		return x.Name
	}
	return "_"
}

// eachName calls f with each identifier that may refer to a declaration.
// If the identifier is the x of "x.y" or "x(y)", heads is that selector or call.
func eachName(node ast.Node, f func(id *ast.Ident, heads ast.Node)) {
	var visit func(ast.Node) bool
	visit = func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			f(n, nil)
		case *ast.SelectorExpr:
			if id, ok := n.X.(*ast.Ident); ok {
				f(id, n)
			} else {
				ast.Inspect(n.X, visit)
			}
			return false
		case *ast.CallExpr:
			if id, ok := n.Fun.(*ast.Ident); ok {
				f(id, n)
			}
		}
		return true
	}
	ast.Inspect(node, visit)
}
