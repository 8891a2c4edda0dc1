// Package standalone makes an ordinary Go program of a cell and the declarations that it needs,
// for the tools that only the go command has: the race detector and package testing.
//
// The program is the cells' own text, behind //line directives. Each earlier declaration gets a file, with the imports
// that it had. Variables are written as literals, and one that cannot be is refused.
package standalone

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/typekey"
)

// A Session is what earlier cells have left. Nothing else may use its parts while a program is written.
type Session struct {
	Files *cell.Files
	Scope *check.Scope
	Value func(variable string) reflect.Value
}

// A Program is the source of a main package.
type Program struct {
	files    []*file
	lines    map[string]string // the text of each "cell:line"
	isTest   bool
	warnings []cell.Error
}

// A writer gathers a program.
type writer struct {
	Session
	*Program
	own     *cell.Files // with the cell as it was typed; checking alters its twin
	cell    *cell.Cell
	objects map[int]types.Object   // what the name at each offset of the cell means
	changed map[string]*check.Decl // by the cell; nil for a name that it removes
	inCell  map[string]bool        // the names that its declarations declare

	included map[string]bool // the names in the program's package block
	passed   map[string]bool // the variables of the statements that have been looked at so far
	carried  map[string]bool // the variables that are needed before the cell declares them, if it does
	shared   map[string]bool // the variables that declarations use
}

// A refusal is the panic that says why there can be no program.
type refusal struct{ error }

func refuse(format string, args ...any) { panic(refusal{fmt.Errorf(format, args...)}) }

// CompileErrors are the faults of a cell.
type CompileErrors []cell.Error

func (e CompileErrors) Error() string { return e[0].Error() }

// Write returns the program that runs a cell or, with test, that runs its statements and then its tests.
// If it has none, the session's are taken. The session stays as it is.
func (s Session) Write(source cell.Source, test bool) (program *Program, err error) {
	checked, errs := s.Files.Parse(source)
	defer s.Files.Forget(checked)
	var change *check.Change
	if len(errs) == 0 {
		change, errs = s.Scope.Check(checked)
	}
	if len(errs) > 0 {
		return nil, CompileErrors(errs)
	}
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case refusal:
			program, err = nil, failure.error
		default:
			panic(failure)
		}
	}()
	w := s.newWriter(source, checked, change)
	w.isTest = test
	w.warnings = change.Warnings
	w.write(shows(checked), change.Shown)
	return w.Program, nil
}

func (s Session) newWriter(source cell.Source, checked *cell.Cell, change *check.Change) *writer {
	w := &writer{Session: s, Program: &Program{lines: map[string]string{}}, own: cell.NewFiles(token.NewFileSet()),
		objects: map[int]types.Object{}, changed: map[string]*check.Decl{}, inCell: map[string]bool{},
		included: map[string]bool{}, passed: map[string]bool{}, carried: map[string]bool{}, shared: map[string]bool{}}
	w.cell, _ = w.own.Parse(source)
	for id, obj := range change.Unit.Info.Uses {
		// The checker adds names of its own, at the positions of others: hooks, and the keys of struct literals.
		offset := offsetOf(s.Files, id.Pos())
		isTyped := checked.Contains(id.Pos()) && strings.HasPrefix(source.Text[offset:], id.Name)
		if isTyped && obj.Parent() != nil {
			w.objects[offset] = obj
		}
	}
	for _, name := range change.Removed {
		w.changed[name] = nil
	}
	for _, d := range slices.Concat(change.Followed, change.Declared) {
		w.changed[d.Name] = d
	}
	for _, d := range change.Declared {
		w.inCell[d.Name] = d.Kind != check.Var && d.Kind != check.Import
	}
	for _, decl := range w.cell.Decls {
		for _, id := range cell.Variables(decl) {
			w.inCell[id.Name] = true
		}
	}
	return w
}

// shows reports whether a checked cell shows its last expression.
func shows(checked *cell.Cell) bool {
	if checked.Body == nil || len(checked.Body.Body.List) == 0 {
		return false
	}
	last, _ := checked.Body.Body.List[len(checked.Body.Body.List)-1].(*ast.ExprStmt)
	return last != nil && strings.HasPrefix(types.ExprString(last.X), check.HookShow)
}

func (w *writer) lookup(name string) *check.Decl {
	if d, ok := w.changed[name]; ok {
		return d
	}
	return w.Scope.Lookup(name)
}

// write follows the cell in the order in which it runs, so as to learn which variables it needs from before.
func (w *writer) write(showsLast bool, shown check.Shown) {
	own := w.newFile()
	var statements []ast.Stmt
	if w.cell.Body != nil {
		statements = w.cell.Body.Body.List
	}
	for _, decl := range w.cell.Decls {
		fn, isFunc := decl.(*ast.FuncDecl)
		runsFirst := len(cell.Variables(decl)) > 0 || isFunc && fn.Name.Name == "init"
		if runsFirst {
			w.follow(own, decl, true)
		}
	}
	for _, stmt := range statements {
		w.follow(own, stmt, false)
		for _, id := range cell.Variables(stmt) {
			w.passed[id.Name] = true
		}
	}
	for _, decl := range w.cell.Decls {
		w.follow(own, decl, true)
		own.copy(w.own, decl, nil)
	}
	for name, declared := range w.inCell {
		if declared {
			w.need(name, false)
		}
	}
	if w.isTest {
		w.needTests()
	}
	w.writeVariables()
	w.writeBody(own, statements, showsLast, shown)
	for _, f := range w.files {
		for name := range f.outside {
			if w.included[name] {
				refuse("the code uses both a %s of its own and the package or built-in of that name, "+
					"which one program cannot: rename it", name)
			}
		}
	}
}

// follow takes in what a part of the cell refers to.
func (w *writer) follow(f *file, node ast.Node, inDecl bool) {
	declared := cell.Variables(node)
	var visit func(ast.Node) bool
	visit = func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			ast.Inspect(n.X, visit)
			return false
		case *ast.Ident:
			if obj := w.objects[offsetOf(w.own, n.Pos())]; obj == nil || slices.Contains(declared, n) {
				break
			} else if typekey.InSession(obj) {
				w.need(n.Name, inDecl)
			} else {
				f.use(n.Name, obj)
			}
		}
		return true
	}
	ast.Inspect(node, visit)
}

// need takes in a name of the session, and all that it depends on.
func (w *writer) need(name string, inDecl bool) {
	d := w.lookup(name)
	if d == nil || d.Kind == check.Import {
		return
	}
	if d.Problem != "" {
		refuse("%s", d.Problem)
	}
	if d.Kind == check.Var {
		w.shared[name] = w.shared[name] || inDecl
		if w.inCell[name] {
			w.included[name] = true
		} else if !w.passed[name] {
			w.carried[name] = true
		}
		return
	}
	if w.included[name] {
		return
	}
	w.included[name] = true
	if !w.inCell[name] {
		f := w.newFile()
		for name, obj := range d.Outside() {
			f.use(name, obj)
		}
		f.copyEarlier(w.Files, d)
	}
	for _, used := range slices.Sorted(d.Uses()) {
		w.need(used, true)
	}
	if d.Kind == check.Type {
		for _, method := range w.Scope.Methods(name) {
			w.need(method.Name, true)
		}
		for other := range w.changed {
			if strings.HasPrefix(other, name+".") {
				w.need(other, true)
			}
		}
	}
}

var testName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(Test|Benchmark|Fuzz|Example)($|[^\p{Ll}.][^.]*$)`)
})

// mayBeForTesting tells a test from a function that only has the name of one. Without a signature it cannot tell.
func mayBeForTesting(d *check.Decl) bool {
	isExample := strings.HasPrefix(d.Name, "Example")
	return d.Object == nil || isExample || strings.Contains(d.Object.Type().String(), "*testing.")
}

func (w *writer) needTests() {
	isTest := func(d *check.Decl) bool { return d != nil && d.Kind == check.Func && testName().MatchString(d.Name) }
	for name, declared := range w.inCell {
		if declared && isTest(w.changed[name]) && name != "TestMain" {
			return
		}
	}
	found := false
	for d := range w.Scope.Decls() {
		d = w.lookup(d.Name)
		if isTest(d) && mayBeForTesting(d) {
			w.need(d.Name, true)
			found = true
		}
	}
	if !found {
		refuse("there are no tests: declare a func TestName(t *testing.T) or a func BenchmarkName(b *testing.B)")
	}
}

// writeVariables declares those that are needed from before, and those of the statements that declarations use.
func (w *writer) writeVariables() {
	values := &valueWriter{writer: w}
	for done := map[string]bool{}; ; {
		var due []string // a type that one brings in may have methods that need others
		for _, name := range slices.Concat(slices.Collect(maps.Keys(w.carried)), slices.Collect(maps.Keys(w.shared))) {
			if !done[name] && !w.inCell[name] && (w.carried[name] || w.shared[name]) {
				due, done[name] = append(due, name), true
			}
		}
		if len(due) == 0 {
			values.checkSharing()
			return
		}
		slices.Sort(due)
		for _, name := range due {
			w.included[name] = true
			values.declare(name)
		}
	}
}

// writeBody writes the statements as a function. Their variables are its own, but for those that declarations use.
func (w *writer) writeBody(f *file, statements []ast.Stmt, showsLast bool, shown check.Shown) {
	f.printf("//line gophernb:1\nfunc %s() {\n", bodyName)
	for i, stmt := range statements {
		var edits []edit
		for _, id := range cell.Variables(stmt) {
			if w.shared[id.Name] {
				assign := fmt.Sprintf("; %s = %[1]s_new_", id.Name)
				edits = append(edits, edit{id.End(), "_new_"}, edit{stmt.End(), assign})
			} else {
				edits = append(edits, edit{stmt.End(), "; _ = " + id.Name})
			}
		}
		if last, ok := stmt.(*ast.ExprStmt); ok && !showsLast && i == len(statements)-1 {
			if _, isCall := ast.Unparen(last.X).(*ast.CallExpr); !isCall {
				edits = append(edits, edit{stmt.Pos(), "_ = "})
			}
		} else if showsLast && i == len(statements)-1 {
			edits = append(edits, edit{stmt.Pos(), "show_("}, edit{stmt.End(), ")"})
			support := w.newFile()
			support.printf(showSource, support.alias("fmt"), shown.EndsInError, shown.StartsWithCount)
		}
		f.copy(w.own, stmt, edits)
	}
	f.printf("//line gophernb:1\n}\n")
	switch {
	case w.isTest:
		f.printf("func init() { %s() }\n", bodyName)
	case !w.included["main"]:
		f.printf("func main() { %s() }\n", bodyName)
	case len(statements) > 0 || !w.inCell["main"]: // main is a function like any other
		f.printf("func init() { %s(); %s.Exit(0) }\n", bodyName, f.alias("os"))
	}
}

const bodyName = "cell_"

const showSource = `func show_(values ...any) {
	if %[2]t && values[len(values)-1] == nil {
		values = values[:len(values)-1]
	}
	if %[3]t {
		values = values[1:]
	}
	if len(values) > 1 || len(values) == 1 && values[0] != struct{}{} {
		%[1]s.Println(values...)
	}
}
`
