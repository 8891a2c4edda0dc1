package confine

import (
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/effects"
	"github.com/gophernb/gophernb/dsl/typekey"
)

const modulePath = "github.com/gophernb/gophernb/"

// violations diverts the names that an untrusted cell may not use, so that only a run which reaches one fails.
// It returns the places where that cannot be done, such as a forbidden type in a signature.
//
// Only names at the top level of packages are judged, whatever import or alias leads to them.
// A method or a field needs a value, which the cell can get only from a name that is allowed, or from a test.
func (s *Session) violations(files *cell.Files, u *check.Unit) (errs []cell.Error) {
	diverted := diversions{}
	for use := range inspector.New(u.Files).Root().Preorder((*ast.Ident)(nil)) {
		id := use.Node().(*ast.Ident)
		problem := s.judge(u.Info.Uses[id], use)
		if problem != "" && !diverted.add(u.Info, use, problem) {
			errs = append(errs, files.Errorf(id.Pos(), "%s", problem))
		}
	}
	if len(errs) == 0 {
		diverted.apply(u)
	}
	return errs
}

// judge returns why obj may not be used in that place, or "".
func (s *Session) judge(obj types.Object, use inspector.Cursor) string {
	if obj == nil || !typekey.IsGlobal(obj) || typekey.InSession(obj) || obj.Pkg() == check.Hooks {
		return ""
	}
	// gophernb's packages go by their names, and all others by their paths.
	pkg := obj.Pkg().Path()
	isOurs := strings.HasPrefix(pkg, modulePath)
	if isOurs {
		pkg = obj.Pkg().Name()
	}
	matches := func(pattern string) bool {
		ok, _ := path.Match(pattern, pkg+"."+obj.Name())
		return ok
	}
	name := strings.TrimPrefix(obj.Pkg().Name()+"."+obj.Name(), "prelude.")
	_, isVariable := obj.(*types.Var)
	switch {
	case slices.ContainsFunc(s.rules.Forbidden, matches):
		return "this lab does not allow " + name
	case !s.rules.Open && isVariable && isChanged(use):
		return "a submission may not change " + name
	case s.rules.Open && !isOurs, s.isHarmless(obj), slices.ContainsFunc(s.rules.Allowed, matches):
		return ""
	}
	return "a submission may not use " + name
}

// isHarmless reports whether every lab allows a name, unless the lab forbids it.
func (s *Session) isHarmless(obj types.Object) bool {
	set, name := effects.OfObject(obj), effects.FullName(obj)
	if set.Has(effects.ForSubmissions) || s.replacements[name] != nil || slices.Contains(forDebugging, name) {
		return true
	}
	// A name from outside Go's own library could be the algorithm that the lab asks for.
	isStandard := !strings.Contains(obj.Pkg().Path(), ".")
	// The session schedules goroutines, orders maps and has no console, so those effects do no harm.
	const harmful = effects.Any &^ (effects.Waits | effects.Unordered | effects.Console)
	_, isConstant := obj.(*types.Const)
	return isStandard && (isConstant || !set.Has(harmful))
}

// forDebugging are names that do no harm here, because prints are silent and reflect.TypeOf has a substitute.
var forDebugging = []string{"log.New", "log.Default", "log.Logger", "reflect.Type", "reflect.Kind"}

// isChanged reports whether the variable named at c, or a part of it, is set or has its address taken.
func isChanged(c inspector.Cursor) bool {
	switch c.ParentEdgeKind() {
	case edge.SelectorExpr_Sel, edge.SelectorExpr_X, edge.IndexExpr_X, edge.StarExpr_X, edge.ParenExpr_X:
		return isChanged(c.Parent())
	case edge.UnaryExpr_X:
		return c.Parent().Node().(*ast.UnaryExpr).Op == token.AND
	case edge.AssignStmt_Lhs, edge.IncDecStmt_X, edge.RangeStmt_Key, edge.RangeStmt_Value:
		return true
	}
	return false
}
