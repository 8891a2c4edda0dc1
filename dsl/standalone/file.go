package standalone

import (
	"fmt"
	"go/ast"
	"go/format"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/typekey"
)

// A file is one Go file of a program.
type file struct {
	program *Program
	imports map[[2]string]bool // each name and path
	outside map[string]bool    // the names that mean a package, a member of one, or a built-in
	text    strings.Builder
}

func (p *Program) newFile() *file {
	f := &file{program: p, imports: map[[2]string]bool{}, outside: map[string]bool{}}
	p.files = append(p.files, f)
	return f
}

func (f *file) printf(format string, args ...any) { fmt.Fprintf(&f.text, format, args...) }

func (f *file) String() string {
	head := "package main\n"
	compare := func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }
	for _, spec := range slices.SortedFunc(maps.Keys(f.imports), compare) {
		head += fmt.Sprintf("import %s %q\n", spec[0], spec[1])
	}
	return head + f.text.String()
}

// use makes name mean obj, if that is from outside the session.
func (f *file) use(name string, obj types.Object) {
	if pkg, ok := obj.(*types.PkgName); ok {
		f.imports[[2]string{name, pkg.Imported().Path()}] = true
	} else if obj.Parent() != types.Universe {
		if !typekey.IsGlobal(obj) {
			return
		}
		f.imports[[2]string{".", obj.Pkg().Path()}] = true
	}
	f.outside[name] = true
}

// alias imports a package by a name that no cell would choose.
func (f *file) alias(path string) string {
	name := fmt.Sprintf("package_%x", path)
	f.imports[[2]string{name, path}] = true
	return name
}

// An edit is text to insert.
type edit struct {
	pos  token.Pos
	text string
}

func offsetOf(files *cell.Files, pos token.Pos) int {
	_, offset, _ := files.SourceAt(pos)
	return offset
}

// copy writes the text of a node, with its place in its cell.
func (f *file) copy(files *cell.Files, node ast.Node, edits []edit) {
	start := node.Pos()
	if fn, ok := node.(*ast.FuncDecl); ok && fn.Doc != nil { // it may hold a directive such as go:noinline
		start = fn.Doc.Pos()
	}
	source, from, _ := files.SourceAt(start)
	at, _ := files.Position(start)
	f.printf("//line %s:%d:%d\n", at.Cell, at.Line, at.Column)
	lines := strings.Split(source.Text[from:offsetOf(files, node.End())], "\n")
	for i, line := range lines {
		if i == 0 {
			line = at.Text
		}
		f.program.lines[fmt.Sprintf("%s:%d", at.Cell, at.Line+i)] = strings.TrimSpace(line)
	}
	edits = append(useVariables(node), edits...)
	slices.SortStableFunc(edits, func(a, b edit) int { return int(a.pos - b.pos) })
	for _, e := range append(edits, edit{node.End(), "\n"}) {
		to := offsetOf(files, e.pos)
		f.printf("%s%s", source.Text[from:to], e.text)
		from = to
	}
}

func (f *file) copyEarlier(files *cell.Files, d *check.Decl) {
	switch d.Kind {
	case check.Const: // its syntax is not as it was typed
		f.printf("const (\n%s", strings.Repeat("_ = 0\n", d.Iota))
		_ = format.Node(&f.text, token.NewFileSet(), d.Syntax.(*ast.GenDecl).Specs[0])
		f.printf("\n)\n")
	case check.Type:
		f.printf("type (\n")
		f.copy(files, d.Syntax.(*ast.GenDecl).Specs[0], nil)
		f.printf(")\n")
	default:
		f.copy(files, d.Syntax, nil)
	}
}

// useVariables returns the edits that use every variable declared inside root, for a cell may leave them unused.
func useVariables(root ast.Node) (edits []edit) {
	use := func(pos token.Pos, format string, stmts ...ast.Stmt) {
		for _, stmt := range stmts {
			for _, id := range cell.Variables(stmt) {
				edits = append(edits, edit{pos, fmt.Sprintf(format, id.Name)})
			}
		}
	}
	const before, after = "_ = %s;", "; _ = %s"
	useEach := func(list []ast.Stmt) {
		for _, stmt := range list {
			use(stmt.End(), after, stmt)
		}
	}
	useInCases := func(body *ast.BlockStmt, stmts ...ast.Stmt) {
		if len(body.List) > 0 {
			use(body.List[0].(*ast.CaseClause).Colon+1, before, stmts...)
		}
	}
	for node := range ast.Preorder(root) {
		switch node := node.(type) {
		case *ast.BlockStmt:
			useEach(node.List)
		case *ast.CaseClause:
			useEach(node.Body)
		case *ast.CommClause:
			use(node.Colon+1, before, node.Comm)
			useEach(node.Body)
		case *ast.IfStmt:
			use(node.Body.Lbrace+1, before, node.Init)
		case *ast.ForStmt:
			use(node.Body.Lbrace+1, before, node.Init)
		case *ast.RangeStmt:
			use(node.Body.Lbrace+1, before, &ast.AssignStmt{Lhs: []ast.Expr{node.Key, node.Value}, Tok: node.Tok})
		case *ast.SwitchStmt:
			useInCases(node.Body, node.Init)
		case *ast.TypeSwitchStmt:
			useInCases(node.Body, node.Init, node.Assign)
		}
	}
	return edits
}
