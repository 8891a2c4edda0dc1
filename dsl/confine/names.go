package confine

import (
	"go/ast"
	"go/types"
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/typekey"
)

const modulePath = "github.com/gophernb/gophernb/"

// violations returns where an untrusted cell breaks the rules.
//
// Only names at the top level of packages are judged, whatever import or alias leads to them.
// A method or a field needs a value, which the cell can get only from a name that is allowed, or from a test.
func (c Rules) violations(files *cell.Files, u *check.Unit) (errs []cell.Error) {
	for use := range inspector.New(u.Files).Root().Preorder((*ast.Ident)(nil)) {
		id := use.Node().(*ast.Ident)
		if problem := c.judge(u.Info.Uses[id], use); problem != "" {
			errs = append(errs, files.Errorf(id.Pos(), "%s", problem))
		}
	}
	if c.NoGlobals {
		for _, id := range changingGlobals(u) {
			errs = append(errs, files.Errorf(id.Pos(), "this lab allows no global variable that could change, as %s could here: keep state in fields and arguments", id.Name))
		}
	}
	return errs
}

// judge returns why obj may not be used in that place, or "".
func (c Rules) judge(obj types.Object, use inspector.Cursor) string {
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
	switch _, isVariable := obj.(*types.Var); {
	case slices.ContainsFunc(c.Forbidden, matches):
		return "this lab does not allow " + name
	case !c.Open && isVariable && isChanged(use):
		return "a submission may not change " + name
	case c.Open && !isOurs || slices.ContainsFunc(c.Allowed, matches):
		return ""
	}
	return "a submission may not use " + name
}

// isChanged reports whether the variable named at c, or a part of it, is set or has its address taken.
func isChanged(c inspector.Cursor) bool {
	switch c.ParentEdgeKind() {
	case edge.SelectorExpr_Sel, edge.SelectorExpr_X, edge.IndexExpr_X, edge.StarExpr_X, edge.ParenExpr_X:
		return isChanged(c.Parent())
	}
	return isTarget(c)
}
