package confine

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/typekey"
)

var (
	// readsOnly matches the functions that neither change nor keep their arguments, and whose results share nothing with them.
	readsOnly = regexp.MustCompile(`^(fmt\.(F?[pP]rint|Sprint)|log\.Print|strings\.Join$|reflect\.DeepEqual$|(slices|maps)\.(Contains|Index|Equal|Compare|BinarySearch|IsSorted)$)`)
	// copies matches those that do the same if the elements hold no references.
	copies = regexp.MustCompile(`^(slices|maps)\.(Clone|Concat|Repeat|Min|Max|Keys|Values|All|Backward|(Contains|Index|Min|Max)Func)$`)
	// makesConstant matches those whose result never changes.
	makesConstant = regexp.MustCompile(`^(errors\.New|regexp\.MustCompile|strings\.NewReplacer)$`)
)

// globals finds the variables at the top level through which functions could talk to each other.
//
// The cell's own statements run before any test, and may do as they like. Functions may only read, and hand a slice or a map
// only to a variable or a parameter that keeps the same rule.
type globals struct {
	*types.Info
	uses      map[types.Object][]inspector.Cursor // in functions
	params    map[types.Object]bool               // of the cell's own functions
	constants map[types.Object]bool               // they begin with a value that cannot change, and get no other
	changes   map[types.Object]ast.Node
}

// changingGlobals returns, for each such variable, a place where it may change.
func changingGlobals(u *check.Unit) (places []*ast.Ident) {
	g := globals{u.Info, map[types.Object][]inspector.Cursor{}, map[types.Object]bool{}, map[types.Object]bool{}, map[types.Object]ast.Node{}}
	var declared []*ast.Ident
	isSet := map[types.Object]bool{}
	for c := range inspector.New(u.Files).Root().Preorder((*ast.Ident)(nil)) {
		id := c.Node().(*ast.Ident)
		v, isVariable := u.Info.ObjectOf(id).(*types.Var)
		switch global := u.Pkg.Scope().Lookup(id.Name); {
		case !isVariable || v.IsField():
		case u.Info.Defs[id] == nil && inFunction(c):
			g.uses[v] = append(g.uses[v], c)
		case u.Info.Defs[id] == nil:
			isSet[v] = isSet[v] || !isCopy(c) && isTarget(c)
		case global != nil && id.Pos().IsValid() && isTopLevel(c):
			g.constants[global] = g.isConstant(initialValue(c)) && !slices.ContainsFunc(declared, func(d *ast.Ident) bool { return d.Name == id.Name })
			declared = append(declared, id)
		case v.Kind() == types.ParamVar || v.Kind() == types.RecvVar:
			g.params[v] = true
		}
	}
	for _, id := range declared {
		v := u.Pkg.Scope().Lookup(id.Name)
		g.constants[v] = g.constants[v] && !isSet[v]
		if !g.constants[v] && !isData(v.Type(), true, nil) {
			places = append(places, id)
		} else if place := g.change(v); place != nil {
			places = append(places, &ast.Ident{NamePos: place.Pos(), Name: id.Name})
		}
	}
	return places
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
		return callee != nil && !typekey.InSession(callee) && makesConstant.MatchString(callee.FullName())
	}
	return false
}

// isData reports whether t is made of numbers and strings, in arrays and structs and, if tables is set, in slices and maps.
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
	t, parent := g.valueType(c.Node().(ast.Expr)), c.Parent()
	keptBy := func(x ast.Expr) bool {
		id, isName := x.(*ast.Ident)
		return x == nil || isName && (id.Name == "_" || isData(g.TypeOf(id), false, nil) || g.Defs[id] != nil && g.change(g.Defs[id]) == nil)
	}
	switch kind := c.ParentEdgeKind(); {
	case isTarget(c):
		return false
	case kind == edge.SelectorExpr_X && g.Selections[parent.Node().(*ast.SelectorExpr)].Kind() != types.FieldVal:
		receiver := g.Selections[parent.Node().(*ast.SelectorExpr)].Obj().(*types.Func).Origin().Signature().Recv()
		return isData(receiver.Type(), false, nil) || g.params[receiver] && g.change(receiver) == nil
	case kind == edge.ParenExpr_X || kind == edge.SelectorExpr_X || kind == edge.IndexExpr_X || kind == edge.SliceExpr_X:
		return g.onlyReads(parent)
	case isData(t, false, nil) || kind == edge.BinaryExpr_X || kind == edge.BinaryExpr_Y:
		return true
	case kind == edge.RangeStmt_X:
		return keptBy(parent.Node().(*ast.RangeStmt).Value)
	case kind == edge.AssignStmt_Rhs || kind == edge.ValueSpec_Values:
		names, _ := sides(parent.Node())
		return keptBy(names[c.ParentEdgeIndex()])
	case kind == edge.CallExpr_Args:
		return g.callOnlyReads(parent.Node().(*ast.CallExpr), c.ParentEdgeIndex(), t)
	}
	return false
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
		return name == "len" || name == "cap" || isFlat && argument > 0 && (name == "copy" || name == "append" && call.Ellipsis.IsValid())
	case *types.Func:
		params := callee.Origin().Signature().Params()
		if v := params.At(min(argument, params.Len()-1)); g.params[v] {
			return g.change(v) == nil
		}
		return !typekey.InSession(callee) && (readsOnly.MatchString(callee.FullName()) || isFlat && copies.MatchString(callee.FullName()))
	}
	return false
}
