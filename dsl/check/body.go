package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"

	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/typekey"
)

// The names of the functions that the checker adds calls of. No cell can spell them.
const (
	// BodyName is the function that holds a cell's statements.
	BodyName = "·cell"
	// HookShow is a func(...any) that gets the values of the last expression.
	HookShow = "·show"
	// HookReached is a func() that is called after each statement that declares variables.
	HookReached = "·reached"
	// HookStale is a func(string) that is called with the problem of a function in place of its body.
	HookStale = "·stale"
	// HookInstead is a func(name, problem string) any, which the grader calls in place of a forbidden name.
	HookInstead = "·instead"
)

// Hooks is the package of the hooks.
var Hooks = func() *types.Package {
	pkg := types.NewPackage("hooks", "hooks")
	add := func(name string, variadic bool, params ...*types.Var) {
		signature := types.NewSignatureType(nil, nil, nil, types.NewTuple(params...), nil, variadic)
		pkg.Scope().Insert(types.NewFunc(0, pkg, name, signature))
	}
	add(HookShow, true, types.NewParam(0, pkg, "values", types.NewSlice(types.Universe.Lookup("any").Type())))
	add(HookReached, false)
	add(HookStale, false, types.NewParam(0, pkg, "problem", types.Typ[types.String]))
	text := func(name string) *types.Var { return types.NewParam(0, pkg, name, types.Typ[types.String]) }
	params := types.NewTuple(text("name"), text("problem"))
	results := types.NewTuple(types.NewParam(0, pkg, "", types.Universe.Lookup("any").Type()))
	signature := types.NewSignatureType(nil, nil, nil, params, results, false)
	pkg.Scope().Insert(types.NewFunc(0, pkg, HookInstead, signature))
	pkg.MarkComplete()
	return pkg
}()

func hookCall(name string, pos token.Pos, args ...ast.Expr) *ast.ExprStmt {
	hook := &ast.Ident{NamePos: pos, Name: name}
	return &ast.ExprStmt{X: &ast.CallExpr{Fun: hook, Lparen: pos, Args: args, Rparen: pos}}
}

func assignment(to *ast.Ident, value ast.Expr) *ast.AssignStmt {
	return &ast.AssignStmt{Lhs: []ast.Expr{to}, TokPos: to.Pos(), Tok: token.ASSIGN, Rhs: []ast.Expr{value}}
}

func withStaleBody(fn *ast.FuncDecl, problem string) *ast.FuncDecl {
	stale := *fn
	call := hookCall(HookStale, fn.Name.Pos(), &ast.BasicLit{Kind: token.STRING, Value: strconv.Quote(problem)})
	stale.Body = &ast.BlockStmt{List: []ast.Stmt{&ast.ForStmt{Body: &ast.BlockStmt{List: []ast.Stmt{call}}}}}
	return &stale
}

// prepareBody adds the calls of hooks to the cell's statements.
func (k *checker) prepareBody() {
	if k.cell.Body == nil {
		return
	}
	k.cell.Body.Name.Name = BodyName
	var list []ast.Stmt
	for _, stmt := range k.cell.Body.Body.List {
		// "var (a = 1; b = a)" becomes two statements, because a gets its value only when its statement ends.
		for _, stmt := range separate(stmt) {
			list = append(list, stmt)
			if names := cell.Variables(stmt); len(names) > 0 {
				k.defined = append(k.defined, names...)
				list = append(list, hookCall(HookReached, stmt.Pos()))
			}
		}
	}
	for _, id := range k.defined {
		k.definedNames[id.Name] = true
	}
	if n := len(list); n > 0 && list[n-1] == k.cell.Body.Body.List[len(k.cell.Body.Body.List)-1] {
		if last, ok := list[n-1].(*ast.ExprStmt); ok && !k.cell.Quiet {
			k.shown = hookCall(HookShow, last.Pos(), last.X)
			list[n-1] = k.shown
		} else if ok && !isCall(last.X) {
			list[n-1] = assignment(&ast.Ident{NamePos: last.Pos(), Name: "_"}, last.X)
		}
	}
	k.cell.Body.Body.List = list
}

func isCall(x ast.Expr) bool {
	_, ok := ast.Unparen(x).(*ast.CallExpr)
	return ok
}

func separate(stmt ast.Stmt) []ast.Stmt {
	if s, ok := stmt.(*ast.DeclStmt); ok {
		if decl, ok := s.Decl.(*ast.GenDecl); ok && decl.Tok == token.VAR {
			var list []ast.Stmt
			for _, spec := range decl.Specs {
				alone := &ast.GenDecl{TokPos: spec.Pos(), Tok: token.VAR, Specs: []ast.Spec{spec}}
				list = append(list, &ast.DeclStmt{Decl: alone})
			}
			return list
		}
	}
	return []ast.Stmt{stmt}
}

// finishBody makes the variables that the statements declare into variables of the package.
// They were checked as locals. Now each is copied to its namesake, and whatever used the local uses that.
func (k *checker) finishBody(p *pass, c *Change) {
	body := k.cell.Body.Body
	c.Entry = p.Info.Defs[k.cell.Body.Name].(*types.Func)
	if k.shown != nil {
		c.Shown = k.finishShown(p)
	}
	p.Files[0].Decls = slices.Clip(p.Files[0].Decls) // Appending must not overwrite the cell's own slice.
	globals := map[types.Object]types.Object{}
	var list []ast.Stmt
	copies := map[*ast.Ident]types.Object{}
	for _, stmt := range body.List {
		list = append(list, stmt)
		names := cell.Variables(stmt)
		var unset []string
		for _, id := range names {
			local := p.Info.Defs[id]
			if local == nil {
				continue
			}
			globals[local] = k.global(p, local)
			to, from := &ast.Ident{NamePos: id.Pos(), Name: id.Name}, &ast.Ident{NamePos: id.Pos(), Name: id.Name}
			copies[to], copies[from] = globals[local], local
			list = append(list, assignment(to, from))
			if k.own[id.Name] != nil {
				continue
			}
			d := k.variableDecl(p, stmt, globals[local])
			c.Declared = append(c.Declared, d)
			if old := k.decls[id.Name]; old == nil || old.varType == nil || old.varLayout != d.varLayout {
				unset = append(unset, id.Name)
			}
		}
		if len(names) > 0 {
			c.Unset = append(c.Unset, unset)
		}
	}
	body.List = list
	for id, obj := range p.Info.Uses {
		if global := globals[obj]; global != nil {
			p.Info.Uses[id] = global
		}
	}
	for id, obj := range copies {
		p.Info.Uses[id] = obj
	}
}

// variableDecl returns the declaration of a variable that a statement declares.
// It remembers the package or built-in that the variable hides, as in "list := list.New()".
func (k *checker) variableDecl(p *pass, stmt ast.Stmt, v types.Object) *Decl {
	d := &Decl{Name: v.Name(), Kind: Var, Cell: k.cell.Name, outside: map[string]types.Object{}}
	d.setVariable(v)
	eachName(stmt, func(id *ast.Ident, _ ast.Node) {
		if obj := p.Info.Uses[id]; id.Name == d.Name && obj != nil && isOutside(obj) && !typekey.InSession(obj) {
			d.outside[d.Name] = portable(obj)
		}
	})
	return d
}

// global returns the package's variable for a local of the statements.
func (k *checker) global(p *pass, local types.Object) types.Object {
	if v := p.Pkg.Scope().Lookup(local.Name()); v != nil {
		return v
	}
	v, name := types.NewVar(local.Pos(), p.Pkg, local.Name(), local.Type()), ast.NewIdent(local.Name())
	p.Pkg.Scope().Insert(v)
	p.Info.Defs[name] = v
	p.Files[0].Decls = append(p.Files[0].Decls, varDecl(name, nil, nil))
	return v
}
