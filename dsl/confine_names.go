package dsl

import (
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/typekey"
)

const modulePath = "github.com/gophernb/gophernb/"

// violations returns where an untrusted cell breaks the rules.
//
// Only names at the top level of packages are judged, whatever import or alias leads to them.
// A method or a field needs a value, which the cell can get only from a name that is allowed, or from a test.
func (c Confinement) violations(files *cell.Files, u *check.Unit) (errs []cell.Error) {
	for _, file := range u.Files {
		for node := range ast.Preorder(file) {
			if id, ok := node.(*ast.Ident); ok {
				if problem := c.judge(u.Info.Uses[id]); problem != "" {
					errs = append(errs, files.Errorf(id.Pos(), "%s", problem))
				}
			}
			if id := mutableGlobal(u, node); c.NoGlobals && id != nil {
				errs = append(errs, files.Errorf(id.Pos(), "this lab allows no global variable that can change, such as %s: keep state in your nodes", id.Name))
			}
		}
	}
	return errs
}

// judge returns why obj may not be used, or "".
func (c Confinement) judge(obj types.Object) string {
	if obj == nil || !typekey.IsGlobal(obj) || typekey.InSession(obj) || obj.Pkg() == check.Hooks {
		return ""
	}
	// gophernb's packages go by their names, and all others by their paths.
	pkg, isOurs := obj.Pkg().Path(), strings.HasPrefix(obj.Pkg().Path(), modulePath)
	if isOurs {
		pkg = obj.Pkg().Name()
	}
	matches := func(pattern string) bool {
		ok, _ := path.Match(pattern, pkg+"."+obj.Name())
		return ok
	}
	name := strings.TrimPrefix(obj.Pkg().Name()+"."+obj.Name(), "prelude.")
	switch {
	case slices.ContainsFunc(c.Forbidden, matches):
		return "this lab does not allow " + name
	case c.Open && !isOurs || slices.ContainsFunc(c.Allowed, matches):
		return ""
	}
	return "a submission may not use " + name
}

// mutableGlobal returns the name of a variable of the session, if node declares it with room for more than
// a number or a string, or may change it.
func mutableGlobal(u *check.Unit, node ast.Node) *ast.Ident {
	var targets []ast.Expr
	switch node := node.(type) {
	case *ast.Ident:
		if v, ok := u.Info.Defs[node].(*types.Var); ok && !v.IsField() && isTopLevel(u, v) {
			if _, isBasic := types.Unalias(v.Type()).(*types.Basic); !isBasic && node.Pos().IsValid() {
				return node
			}
		}
	case *ast.AssignStmt:
		if node.TokPos != node.Pos() { // or else the checker has added it, to copy a variable of the statements
			targets = node.Lhs
		}
	case *ast.IncDecStmt:
		targets = []ast.Expr{node.X}
	case *ast.RangeStmt:
		targets = []ast.Expr{node.Key, node.Value}
	case *ast.UnaryExpr:
		if node.Op == token.AND {
			targets = []ast.Expr{node.X}
		}
	}
	for _, x := range targets {
		if id, ok := ast.Unparen(x).(*ast.Ident); ok {
			if v, ok := u.Info.Uses[id].(*types.Var); ok && typekey.InSession(v) {
				return id
			}
		}
	}
	return nil
}

// isTopLevel reports whether v is a variable of the session, or the local of the cell's statements that becomes one.
func isTopLevel(u *check.Unit, v *types.Var) bool {
	namesake := u.Pkg.Scope().Lookup(v.Name())
	return namesake != nil && (namesake == v || namesake.Pos() == v.Pos() || !namesake.Pos().IsValid() && types.Identical(namesake.Type(), v.Type()))
}
