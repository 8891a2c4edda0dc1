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
		switch name {
		case "_":
		case ".":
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
	add := func(name string, kind Kind, syntax ast.Decl) *Decl {
		d := &Decl{Name: name, Kind: kind, Cell: k.cell.Name, Syntax: syntax}
		if name != "_" {
			k.own[name] = d
		}
		return d
	}
	for name, obj := range k.imported {
		add(name, Import, nil).Object = obj
	}
	var methods []*ast.FuncDecl
	for _, decl := range k.cell.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if decl.Recv != nil && len(decl.Recv.List) > 0 {
				methods = append(methods, decl)
			} else if decl.Name.Name != "init" {
				add(decl.Name.Name, Func, decl)
			}
		case *ast.GenDecl:
			valued := new(ast.ValueSpec) // the last one that has values
			for position, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					add(spec.Name.Name, Type, &ast.GenDecl{Doc: decl.Doc, TokPos: spec.Pos(), Tok: token.TYPE, Specs: []ast.Spec{spec}})
				case *ast.ValueSpec:
					if len(spec.Values) > 0 {
						valued = spec
					}
					for i, name := range spec.Names {
						if decl.Tok == token.VAR {
							add(name.Name, Var, nil)
						} else if i < len(valued.Values) {
							alone := &ast.ValueSpec{Names: []*ast.Ident{name}, Type: valued.Type, Values: valued.Values[i : i+1]}
							add(name.Name, Const, &ast.GenDecl{TokPos: decl.TokPos, Tok: token.CONST, Lparen: decl.Lparen, Specs: []ast.Spec{alone}, Rparen: decl.Rparen}).Iota = position
						}
					}
				}
			}
		}
	}
	for _, m := range methods {
		if m.Name.Name != "_" {
			add(k.baseType(m.Recv.List[0].Type, 0)+"."+m.Name.Name, Method, m)
		} else {
			k.follow(k.baseType(m.Recv.List[0].Type, 0))
		}
	}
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

// eachName calls f with each identifier that may refer to a declaration, and with the selector or call that it heads, if any.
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
