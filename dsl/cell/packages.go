package cell

import (
	"fmt"
	"go/ast"
	"strconv"

	"golang.org/x/tools/go/ast/astutil"
)

// A Package is files that are compiled as one cell.
type Package struct {
	Files []Source
	// Path is its import path. A file of external tests may import that, and then uses the other files directly.
	Path string
}

// ParsePackage parses the files as one cell. A cell has one set of imports, so if two files give one name to
// different packages, the later import gets another name.
func (fs *Files) ParsePackage(p Package) (all *Cell, errs []Error) {
	all = &Cell{Source: p.Files[0], Program: true}
	paths := map[string]string{} // by name
	for i, source := range p.Files {
		c, more := fs.parseCell(source, 0)
		for _, spec := range c.Imports {
			name := namesOf(spec)[0]
			switch path, _ := strconv.Unquote(spec.Path.Value); {
			case path == p.Path:
				c.replaceQualified(name, func(x *ast.SelectorExpr) ast.Expr { return x.Sel })
				continue
			case paths[name] == "" || paths[name] == path || name == "_":
				paths[name] = path
			default:
				spec.Name = &ast.Ident{NamePos: spec.Pos(), Name: fmt.Sprint(name, "·", i)}
				c.replaceQualified(name, func(x *ast.SelectorExpr) ast.Expr {
					return &ast.SelectorExpr{X: &ast.Ident{NamePos: x.Pos(), Name: spec.Name.Name}, Sel: x.Sel}
				})
			}
			all.Imports = append(all.Imports, spec)
		}
		all.Decls, all.files, errs = append(all.Decls, c.Decls...), append(all.files, c.files...), append(errs, more...)
	}
	return all, errs
}

// replaceQualified replaces each name that is qualified by the given package.
func (c *Cell) replaceQualified(pkg string, replace func(*ast.SelectorExpr) ast.Expr) {
	for _, decl := range c.Decls {
		astutil.Apply(decl, nil, func(at *astutil.Cursor) bool {
			if x, ok := at.Node().(*ast.SelectorExpr); ok {
				// The parser has set Obj for the names that the file itself declares.
				if id, ok := x.X.(*ast.Ident); ok && id.Name == pkg && id.Obj == nil {
					at.Replace(replace(x))
				}
			}
			return true
		})
	}
}
