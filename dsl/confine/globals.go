package confine

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/effects"
	"github.com/gophernb/gophernb/dsl/typekey"
)

// globals finds the variables at the top level through which functions could talk to each other.
//
// The cell's own statements run before any test, and may do as they like. Functions may only read such a variable.
// They may hand a slice or a map only to a variable or a parameter that keeps the same rule.
type globals struct {
	*types.Info
	uses      map[types.Object][]inspector.Cursor // in functions
	params    map[types.Object]bool               // of the cell's own functions
	constants map[types.Object]bool               // they begin with a value that cannot change, and get no other
	changes   map[types.Object]ast.Node
}

// changingGlobals returns, for each such variable, a place where it may change.
func changingGlobals(u *check.Unit) (places []*ast.Ident) {
	g := globals{
		Info:      u.Info,
		uses:      map[types.Object][]inspector.Cursor{},
		params:    map[types.Object]bool{},
		constants: map[types.Object]bool{},
		changes:   map[types.Object]ast.Node{},
	}
	for _, id := range g.collect(u) {
		v := u.Pkg.Scope().Lookup(id.Name)
		if !g.constants[v] && !isData(v.Type(), true, nil) {
			places = append(places, id)
		} else if place := g.change(v); place != nil {
			places = append(places, &ast.Ident{NamePos: place.Pos(), Name: id.Name})
		}
	}
	return places
}

// collect fills in the uses, the parameters and the constants, and returns the declarations of the global variables.
func (g *globals) collect(u *check.Unit) (declared []*ast.Ident) {
	var assigned []types.Object // by the cell's own statements
	for c := range inspector.New(u.Files).Root().Preorder((*ast.Ident)(nil)) {
		id := c.Node().(*ast.Ident)
		v, isVariable := u.Info.ObjectOf(id).(*types.Var)
		global := u.Pkg.Scope().Lookup(id.Name)
		isUse := u.Info.Defs[id] == nil
		switch {
		case !isVariable || v.IsField():
		case isUse && inFunction(c):
			g.uses[v] = append(g.uses[v], c)
		case isUse:
			if !isCopy(c) && isTarget(c) {
				assigned = append(assigned, v)
			}
		case global != nil && id.Pos().IsValid() && isTopLevel(c):
			_, isRedeclared := g.constants[global]
			g.constants[global] = !isRedeclared && g.isConstant(initialValue(c))
			declared = append(declared, id)
		case v.Kind() == types.ParamVar || v.Kind() == types.RecvVar:
			g.params[v] = true
		}
	}
	for _, v := range assigned {
		g.constants[v] = false
	}
	return declared
}

// hasTrait reports whether callee is a library function with the trait.
func hasTrait(callee *types.Func, trait effects.Set) bool {
	return callee.Pkg() != nil && !typekey.InSession(callee) && effects.OfObject(callee).Has(trait)
}

// inFunction reports whether c is in code that may run during a test.
func inFunction(c inspector.Cursor) bool {
	for f := range c.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		decl, isDecl := f.Node().(*ast.FuncDecl)
		return !isDecl || decl.Recv != nil || decl.Name.Name != check.BodyName && decl.Name.Name != "init"
	}
	return false
}

// isTopLevel reports whether the name at c is declared in no block or function but the cell's own.
func isTopLevel(c inspector.Cursor) bool {
	for c = c.Parent(); ; c = c.Parent() {
		switch node := c.Node().(type) {
		case *ast.File:
			return true
		case *ast.FuncDecl:
			return node.Name.Name == check.BodyName
		case *ast.ValueSpec, *ast.GenDecl, *ast.DeclStmt, *ast.AssignStmt, *ast.LabeledStmt, *ast.BlockStmt:
			if _, isBlock := node.(*ast.BlockStmt); isBlock && c.ParentEdgeKind() != edge.FuncDecl_Body {
				return false
			}
		default:
			return false
		}
	}
}

// isCopy reports whether c is in a statement that the checker has added, to copy a local of the cell to its variable.
func isCopy(c inspector.Cursor) bool {
	s, ok := c.Parent().Node().(*ast.AssignStmt)
	return ok && s.TokPos == s.Pos()
}

func isTarget(c inspector.Cursor) bool {
	switch c.ParentEdgeKind() {
	case edge.ParenExpr_X:
		return isTarget(c.Parent())
	case edge.UnaryExpr_X:
		return c.Parent().Node().(*ast.UnaryExpr).Op == token.AND
	case edge.AssignStmt_Lhs, edge.IncDecStmt_X, edge.RangeStmt_Key, edge.RangeStmt_Value:
		return true
	}
	return false
}

// sides returns the names and the values of a declaration or an assignment that has as many of each.
func sides(node ast.Node) (names, values []ast.Expr) {
	switch node := node.(type) {
	case *ast.AssignStmt:
		names, values = node.Lhs, node.Rhs
	case *ast.ValueSpec:
		for _, name := range node.Names {
			names = append(names, name)
		}
		values = node.Values
	}
	return names, values
}

func initialValue(name inspector.Cursor) ast.Expr {
	if names, values := sides(name.Parent().Node()); len(names) == len(values) {
		return values[name.ParentEdgeIndex()]
	}
	return nil
}

func (g *globals) isConstant(x ast.Expr) bool {
	switch x := ast.Unparen(x).(type) {
	case *ast.FuncLit:
		return true
	case *ast.Ident:
		_, isFunction := g.Uses[x].(*types.Func)
		return isFunction
	case *ast.CallExpr:
		callee, _ := typeutil.Callee(g.Info, x).(*types.Func)
		return callee != nil && hasTrait(callee, effects.MakesConstant)
	}
	return false
}

// isData reports whether t is made of numbers and strings, in arrays and structs.
// If tables is set, slices and maps of those count too.
func isData(t types.Type, tables bool, around []types.Type) bool {
	if slices.Contains(around, t) {
		return true
	}
	around = append(around, t)
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Kind() != types.UnsafePointer
	case *types.Array:
		return isData(t.Elem(), tables, around)
	case *types.Slice:
		return tables && isData(t.Elem(), tables, around)
	case *types.Map:
		return tables && isData(t.Key(), tables, around) && isData(t.Elem(), tables, around)
	case *types.Struct:
		for field := range t.Fields() {
			if !isData(field.Type(), tables, around) {
				return false
			}
		}
		return true
	}
	return false
}

// change returns where a function may change v or what it leads to, or nil.
func (g *globals) change(v types.Object) ast.Node {
	if place, known := g.changes[v]; known {
		return place
	}
	g.changes[v] = nil
	for _, use := range g.uses[v] {
		if isTarget(use) || !g.constants[v] && !g.onlyReads(use) {
			g.changes[v] = use.Node()
			break
		}
	}
	return g.changes[v]
}

// onlyReads reports whether nothing changes through the expression at c, which is a global variable or part of one.
func (g *globals) onlyReads(c inspector.Cursor) bool {
	t := g.valueType(c.Node().(ast.Expr))
	parent := c.Parent()
	if isTarget(c) {
		return false
	}
	kind := c.ParentEdgeKind()
	switch kind {
	case edge.SelectorExpr_X:
		selection := g.Selections[parent.Node().(*ast.SelectorExpr)]
		if selection.Kind() == types.FieldVal {
			return g.onlyReads(parent)
		}
		receiver := selection.Obj().(*types.Func).Origin().Signature().Recv()
		return isData(receiver.Type(), false, nil) || g.params[receiver] && g.change(receiver) == nil
	case edge.ParenExpr_X, edge.IndexExpr_X, edge.SliceExpr_X:
		return g.onlyReads(parent)
	}
	if isData(t, false, nil) {
		return true
	}
	switch kind {
	case edge.BinaryExpr_X, edge.BinaryExpr_Y:
		return true
	case edge.RangeStmt_X:
		return g.keepsUnchanged(parent.Node().(*ast.RangeStmt).Value)
	case edge.AssignStmt_Rhs, edge.ValueSpec_Values:
		names, _ := sides(parent.Node())
		return g.keepsUnchanged(names[c.ParentEdgeIndex()])
	case edge.CallExpr_Args:
		return g.callOnlyReads(parent.Node().(*ast.CallExpr), c.ParentEdgeIndex(), t)
	}
	return false
}

// keepsUnchanged reports whether nothing changes through the target of an assignment, which may be absent.
func (g *globals) keepsUnchanged(target ast.Expr) bool {
	id, isName := target.(*ast.Ident)
	if !isName {
		return target == nil
	}
	if id.Name == "_" || isData(g.TypeOf(id), false, nil) {
		return true
	}
	return g.Defs[id] != nil && g.change(g.Defs[id]) == nil
}

// valueType returns the type of x, without the bool that may follow an element of a map.
func (g *globals) valueType(x ast.Expr) types.Type {
	if both, ok := g.TypeOf(x).(*types.Tuple); ok {
		return both.At(0).Type()
	}
	return g.TypeOf(x)
}

func (g *globals) callOnlyReads(call *ast.CallExpr, argument int, t types.Type) bool {
	table, isTable := t.Underlying().(interface{ Elem() types.Type })
	isFlat := isTable && isData(table.Elem(), false, nil)
	switch callee := typeutil.Callee(g.Info, call).(type) {
	case *types.Builtin:
		name := callee.Name()
		copiesElements := argument > 0 && (name == "copy" || name == "append" && call.Ellipsis.IsValid())
		return name == "len" || name == "cap" || isFlat && copiesElements
	case *types.Func:
		params := callee.Origin().Signature().Params()
		if v := params.At(min(argument, params.Len()-1)); g.params[v] {
			return g.change(v) == nil
		}
		return hasTrait(callee, effects.OnlyReads) || isFlat && hasTrait(callee, effects.Copies)
	}
	return false
}
