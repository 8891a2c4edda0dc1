package confine

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strconv"

	"golang.org/x/tools/go/ast/astutil"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/effects"
)

// diversions maps the uses of names that a cell may not have to the code that takes their place.
// The forbidden names are then not in the program at all, and only a run that reaches one of those places fails.
type diversions map[ast.Node]ast.Node

// add has the name at c replaced by *hook(name, problem).(*T), which can stand wherever the name can.
// That goes for a function or a variable. Other names are left to [diversions.cut].
func (d diversions) add(info *types.Info, c inspector.Cursor, problem string) bool {
	id := c.Node().(*ast.Ident)
	obj := info.Uses[id]
	switch obj.(type) {
	case *types.Func, *types.Var:
	default:
		return d.cut(info, c, problem)
	}
	if c.ParentEdgeKind() == edge.SelectorExpr_Sel {
		c = c.Parent()
	}
	t := obj.Type()
	if instance, isGeneric := info.Instances[id]; isGeneric {
		t = instance.Type
		if kind := c.ParentEdgeKind(); kind == edge.IndexExpr_X || kind == edge.IndexListExpr_X {
			c = c.Parent()
		}
	}
	use, pos := c.Node().(ast.Expr), id.Pos()
	pointer := &ast.TypeAssertExpr{X: callInstead(info, id, problem), Lparen: pos, Rparen: pos}
	info.Types[pointer] = types.TypeAndValue{Type: types.NewPointer(t)}
	value := &ast.StarExpr{Star: pos, X: pointer}
	asBefore := info.Types[use] // A variable must stay addressable.
	asBefore.Type = t
	info.Types[value] = asBefore
	d[use] = value
	return true
}

// cut has the branch in which a type is named end in a call of the hook, just before the statement that names it.
// It reports false if the name stands in no branch, or if a goto could lead into what is cut off.
func (d diversions) cut(info *types.Info, c inspector.Cursor, problem string) bool {
	for inner := range c.Enclosing() {
		kind, index := inner.ParentEdge()
		var list []ast.Stmt
		switch inner.Node().(type) {
		case *ast.CaseClause, *ast.CommClause:
			continue
		}
		switch kind {
		case edge.BlockStmt_List:
			list = inner.Parent().Node().(*ast.BlockStmt).List
		case edge.CaseClause_Body:
			list = inner.Parent().Node().(*ast.CaseClause).Body
		default:
			continue
		}
		if inner.Parent().ParentEdgeKind() == edge.FuncDecl_Body || slices.ContainsFunc(list[index:], isLabelled) {
			return false
		}
		id := c.Node().(*ast.Ident)
		call := &ast.BlockStmt{List: []ast.Stmt{&ast.ExprStmt{X: callInstead(info, id, problem)}}}
		for _, statement := range list[index:] {
			d[statement] = &ast.ForStmt{For: id.Pos(), Body: call} // No statement need follow an endless loop.
		}
		return true
	}
	return false
}

func isLabelled(s ast.Stmt) bool {
	_, ok := s.(*ast.LabeledStmt)
	return ok
}

// callInstead returns the call hook(name, problem).
func callInstead(info *types.Info, id *ast.Ident, problem string) ast.Expr {
	obj, pos := info.Uses[id], id.Pos()
	typed := func(x ast.Expr, t types.Type) ast.Expr {
		info.Types[x] = types.TypeAndValue{Type: t}
		return x
	}
	text := func(s string) ast.Expr {
		literal := &ast.BasicLit{ValuePos: pos, Kind: token.STRING, Value: strconv.Quote(s)}
		info.Types[literal] = types.TypeAndValue{Type: types.Typ[types.String], Value: constant.MakeString(s)}
		return literal
	}
	hook := check.Hooks.Scope().Lookup(check.HookInstead).(*types.Func)
	name := &ast.Ident{NamePos: pos, Name: hook.Name()}
	info.Uses[name] = hook
	call := &ast.CallExpr{
		Fun: typed(name, hook.Type()), Lparen: pos, Args: []ast.Expr{text(effects.FullName(obj)), text(problem)},
		Rparen: pos,
	}
	return typed(call, hook.Signature().Results().At(0).Type())
}

// apply rewrites the unit.
func (d diversions) apply(u *check.Unit) {
	if len(d) == 0 {
		return
	}
	for _, file := range u.Files {
		astutil.Apply(file, func(c *astutil.Cursor) bool {
			if other := d[c.Node()]; other != nil {
				c.Replace(other)
				return false
			}
			return true
		}, nil)
	}
	for _, initializer := range u.Info.InitOrder {
		if other := d[initializer.Rhs]; other != nil {
			initializer.Rhs = other.(ast.Expr)
		}
	}
}
