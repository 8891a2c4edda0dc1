package lower_test

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/dsl/bundle"
	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/lower"
	"github.com/gophernb/gophernb/dsl/replace"
)

var (
	mutants = flag.Int("mutants", 60, "how many mutants to make of each program")
	seed    = flag.Uint64("seed", 1, "the seed of the mutations")
)

// A frontEnd checks and lowers cells, and runs none of them.
type frontEnd struct {
	files   *cell.Files
	scope   *check.Scope
	lowerer *lower.Lowerer
}

func openBundle(t *testing.T) *bundle.Bundle {
	b, err := bundle.Open()
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func newFrontEnd(b *bundle.Bundle) *frontEnd {
	files := cell.NewFiles(b.Fset)
	hooks := map[string]any{
		check.HookShow:    func(...any) {},
		check.HookReached: func() {},
		check.HookStale:   func(string) {},
	}
	define := func(c *ir.Closure, fn *ir.Func) { c.Func.Store(fn) }
	config := lower.Config{Bundle: b, Files: files, Hooks: hooks, Define: define, Replace: replace.Lookup}
	return &frontEnd{files, check.NewScope(files, b), lower.New(config)}
}

// compile returns a cell's errors, or else its warnings. A session would report a panic as "cannot run this cell".
func (f *frontEnd) compile(t *testing.T, text string) (errs, warnings []cell.Error) {
	t.Helper()
	defer func() {
		if failure := recover(); failure != nil {
			t.Errorf("panic: %v\n%s\nin this cell:\n%s", failure, debug.Stack(), text)
			errs = []cell.Error{{Message: "panic"}}
		}
	}()
	parsed, errs := f.files.Parse(cell.Source{Name: "cell", Text: text})
	var change *check.Change
	if len(errs) == 0 {
		change, errs = f.scope.Check(parsed)
	}
	var plan *lower.Plan
	if len(errs) == 0 {
		plan, errs = f.lowerer.Lower(f.scope, change)
	}
	for _, e := range errs {
		if e.Line == 0 || strings.Contains(e.Message, "·") {
			t.Errorf("the error %q has no position, or shows an internal name, in this cell:\n%s", e, text)
		}
	}
	if len(errs) > 0 {
		return errs, nil
	}
	f.scope.Commit(change)
	plan.Commit()
	return nil, change.Warnings
}

// askGo returns what go/parser and go/types say of a file, and its syntax if it has no syntax errors.
func askGo(b *bundle.Bundle, text string) (file *ast.File, errs []string) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "cell", text, parser.SkipObjectResolution)
	if err != nil {
		return nil, []string{err.Error()}
	}
	config := types.Config{Importer: b, Error: func(err error) { errs = append(errs, err.Error()) }}
	_, _ = config.Check("main", fset, []*ast.File{file}, nil)
	for _, decl := range file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body == nil {
			errs = append(errs, "missing function body")
		}
	}
	return file, errs
}

// A span is the range of bytes of one token, or of a pair of brackets with all that is between them.
type span struct {
	start, end int
	token      token.Token
}

func spansOf(text string) (spans []span) {
	file := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	s.Init(file, []byte(text), nil, 0)
	var open []span
	for {
		pos, tok, literal := s.Scan()
		here := span{file.Offset(pos), file.Offset(pos) + max(len(literal), 1), tok}
		switch {
		case tok == token.EOF:
			return spans[3 : len(spans)-1] // The package clause and the last newline stay.
		case tok == token.LPAREN || tok == token.LBRACE || tok == token.LBRACK:
			open = append(open, here)
			continue
		case tok == token.RPAREN || tok == token.RBRACE || tok == token.RBRACK:
			here.start, open = open[len(open)-1].start, open[:len(open)-1]
		case literal == "":
			here.end = here.start + len(tok.String())
		}
		spans = append(spans, here)
	}
}

// oddNames are the names that the language, or a cell, treats in a special way.
var oddNames = strings.Fields("_ init main nil iota any error comparable len new recover true int fmt")

func isOdd(name string) bool { return slices.Contains(oddNames, name) }

// mutate makes one small change of the kind that a slip in editing makes.
func mutate(random *rand.Rand, text string) string {
	spans := spansOf(text)
	at := spans[random.IntN(len(spans))]
	replace := func(with string) string { return text[:at.start] + with + text[at.end:] }
	switch random.IntN(8) {
	case 0:
		return replace("")
	case 1: // The line is deleted, or repeated.
		at.start = strings.LastIndex(text[:at.start], "\n") + 1
		at.end = at.start + strings.Index(text[at.start:], "\n") + 1
		return replace(strings.Repeat(text[at.start:at.end], 2*random.IntN(2)))
	case 2, 3: // A name changes everywhere.
		if at.token == token.IDENT {
			name := regexp.MustCompile(`\b` + text[at.start:at.end] + `\b`)
			head, rest, _ := strings.Cut(text, "package main")
			return head + "package main" + name.ReplaceAllString(rest, oddNames[random.IntN(len(oddNames))])
		}
	}
	alike := slices.DeleteFunc(spans, func(s span) bool {
		areOperators := s.token.IsOperator() && at.token.IsOperator()
		return s.token != at.token && !areOperators
	})
	other := alike[random.IntN(len(alike))]
	return replace(text[other.start:other.end])
}

// asCells returns the declarations of a program without its function main, and the statements of main.
func asCells(file *ast.File, text string) (decls, statements string, ok bool) {
	offset := func(pos token.Pos) int { return int(pos - file.FileStart) }
	for _, decl := range file.Decls {
		if fn, isFunc := decl.(*ast.FuncDecl); isFunc && fn.Name.Name == "main" && fn.Recv == nil && fn.Body != nil {
			decls = text[offset(file.Name.End()):offset(fn.Pos())] + text[offset(fn.End()):]
			isPlain := fn.Type.Params.NumFields()+fn.Type.Results.NumFields()+fn.Type.TypeParams.NumFields() == 0
			return decls, text[offset(fn.Body.Lbrace)+1 : offset(fn.Body.Rbrace)], isPlain
		}
	}
	return "", "", false
}

var (
	// allowed matches Go's errors for what a cell may do: leave things unused, and declare an imported name again.
	allowed = regexp.MustCompile(`and not used|already declared through|other declaration|redeclared`)
	// undefined matches Go's error for a package without its import, or for a variable of main in another function.
	undefined = regexp.MustCompile(`undefined: \w+$`)
)

// isSerious reports whether a cell must be refused for these errors of Go.
func isSerious(goErrs []string) bool {
	isForbidden := func(e string) bool { return !allowed.MatchString(e) }
	return slices.ContainsFunc(goErrs, isForbidden) && !slices.ContainsFunc(goErrs, undefined.MatchString)
}

// TestMutants compares the verdicts on damaged programs with those of Go, and requires that no stage panics.
func TestMutants(t *testing.T) {
	b := openBundle(t)
	programs, _ := filepath.Glob("../testdata/programs/*.go")
	accepted, refused := 0, 0
	for i, program := range programs {
		data, err := os.ReadFile(program)
		if err != nil {
			t.Fatal(err)
		}
		random := rand.New(rand.NewPCG(*seed, uint64(i)))
		edited := newFrontEnd(b) // It gets each mutant in turn, like a cell that is edited and run again.
		for range *mutants {
			text := mutate(random, string(data))
			file, goErrs := askGo(b, text)
			errs, warnings := newFrontEnd(b).compile(t, text)
			compare(t, text, goErrs, errs, warnings)
			if len(errs) > 0 {
				refused++
			} else {
				accepted++
			}
			if file == nil {
				edited.compile(t, strings.Replace(text, "package main", "", 1))
			} else if decls, statements, ok := asCells(file, text); ok {
				compareCells(t, newFrontEnd(b), decls+"\n"+statements, goErrs)
				edited.compile(t, decls)
				edited.compile(t, statements)
			}
		}
	}
	if accepted < len(programs) || refused < len(programs) || len(programs) == 0 {
		t.Errorf("of the mutants, %d were accepted and %d refused", accepted, refused)
	}
}

func TestGenericFunctionAsResult(t *testing.T) {
	errs, _ := newFrontEnd(openBundle(t)).compile(t, "slices.Sort")
	if len(errs) != 1 || !strings.HasPrefix(errs[0].Message, "cannot infer S") {
		t.Errorf("got %v", errs)
	}
}

func TestTooManyParameters(t *testing.T) {
	errs, _ := newFrontEnd(openBundle(t)).compile(t, "\nfunc f("+strings.Repeat("int, ", 129)+") {}")
	if len(errs) != 1 || !strings.HasPrefix(errs[0].Error(), "cell:2:6: in a cell, a function can have at most 128") {
		t.Errorf("got %v", errs)
	}
}

// compare requires that a program is refused only if Go refuses it, and that it is not accepted in silence if Go does.
func compare(t *testing.T, text string, goErrs []string, errs, warnings []cell.Error) {
	t.Helper()
	hasUnused := strings.Contains(fmt.Sprint(goErrs), "declared and not used")
	importsLate := strings.Contains(fmt.Sprint(goErrs), "imports must appear before")
	switch {
	case len(goErrs) == 0 && len(errs)+len(warnings) > 0:
		t.Errorf("Go accepts this, but we say %v %v:\n%s", errs, warnings, text)
	case isSerious(goErrs) && !importsLate && len(errs) == 0, hasUnused && len(errs)+len(warnings) == 0:
		t.Errorf("we accept this, but Go says %q:\n%s", goErrs, text)
	}
}

// oneScope matches our errors for names that clash because a cell's statements and declarations share one scope.
var oneScope = regexp.MustCompile(`redeclared|name of this variable's type|used before this cell declares`)

// compareCells is [compare] for a program that has become one cell of declarations and statements.
func compareCells(t *testing.T, f *frontEnd, text string, goErrs []string) {
	t.Helper()
	errs, _ := f.compile(t, text)
	// The function main is gone, and its variables now hide built-in names from the other functions too.
	isOddInCell := slices.ContainsFunc(cell.Items(text), func(it cell.Item) bool {
		hidesBuiltin := it.Kind == cell.Variable && slices.ContainsFunc(it.Declares, isOdd)
		return hidesBuiltin || slices.Contains(it.Mentions, "main")
	})
	showsLast := strings.Contains(fmt.Sprint(goErrs), "is not used")
	switch {
	case len(goErrs) == 0 && len(errs) > 0 && !oneScope.MatchString(errs[0].Message) && !isOddInCell:
		t.Errorf("Go accepts this as a program, but we say %v:\n%s", errs, text)
	case isSerious(goErrs) && !showsLast && len(errs) == 0:
		t.Errorf("we accept this, but as a program Go says %q:\n%s", goErrs, text)
	}
}
