// Package edits tells whether the code that a test depends on has been edited since the test ran.
//
// For example, a test calls quorum, and quorum calls half. When a later cell declares half with another text,
// the test's outcome says nothing about the solution any more. The package reads only the text of the cells,
// so it also sees an edit that does not compile. It parses nothing until a test asks.
package edits

import (
	"go/ast"
	"go/token"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gophernb/gophernb/dsl/cell"
)

// A Log has the latest text of each name that cells have declared. Any goroutine may use it.
type Log struct {
	mu      sync.Mutex
	unread  []string
	items   []cell.Item // of the latest cell that has been read
	names   map[string]declaration
	methods map[string][]string // the names of each type's methods, as "Type.method"
}

type declaration struct {
	text     string
	mentions []string
}

// Add notes a cell that is about to run.
func (l *Log) Add(source string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unread = append(l.unread, source)
}

// Clear forgets all cells.
func (l *Log) Clear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unread, l.items, l.names, l.methods = nil, nil, nil, nil
}

// Watch is called by a test of the latest cell. It returns a function that names
// a declaration which the test depends on and which has changed since, or returns "".
func (l *Log) Watch(test string) (changed func() string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.read()
	roots, own := l.rootsOf(test)
	before := l.texts(roots, own)
	return func() string {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.read()
		after := l.texts(roots, own)
		both := maps.Clone(before)
		maps.Copy(both, after)
		for _, name := range slices.Sorted(maps.Keys(both)) {
			if before[name] != after[name] {
				return name
			}
		}
		return ""
	}
}

// rootsOf returns the names that the latest cell's statements mention, leaving out its other tests,
// and the variables that the cell declares. Those are its own, and later cells may reuse their names.
func (l *Log) rootsOf(test string) (roots, own []string) {
	isThisTest := func(it cell.Item) bool { return strings.Contains(it.Text, strconv.Quote(test)) }
	isWrittenOut := slices.ContainsFunc(l.items, isThisTest)
	for _, it := range l.items {
		isOtherTest := isWrittenOut && callsTest(it) && !isThisTest(it)
		isStatement := it.Kind == cell.Statement || it.Kind == cell.Expression || it.Kind == cell.Variable
		if isStatement && !isOtherTest {
			roots = append(roots, it.Mentions...)
		}
		if it.Kind == cell.Variable {
			own = append(own, it.Declares...)
		}
	}
	return roots, own
}

func callsTest(it cell.Item) bool { return slices.Contains(it.Mentions, "Test") }

// texts returns the text of each declaration that the roots lead to, apart from those in skip.
func (l *Log) texts(roots, skip []string) map[string]string {
	texts := map[string]string{}
	for todo := slices.Clone(roots); len(todo) > 0; todo = todo[1:] {
		name := todo[0]
		d, isDeclared := l.names[name]
		if _, seen := texts[name]; isDeclared && !seen && !slices.Contains(skip, name) {
			texts[name] = d.text
			todo = append(append(todo, d.mentions...), l.methods[name]...)
		}
	}
	return texts
}

// read takes in the cells that have been added.
func (l *Log) read() {
	if l.names == nil {
		l.names, l.methods = map[string]declaration{}, map[string][]string{}
	}
	for _, source := range l.unread {
		l.items = cell.Items(source)
		hasTests := slices.ContainsFunc(l.items, callsTest)
		for _, it := range l.items {
			// The variables in a cell with tests are those tests' inputs, and no part of a solution.
			isInput := hasTests && it.Kind == cell.Variable
			if it.Kind != cell.Import && !isInput {
				l.declare(it)
			}
			isCode := it.Kind == cell.Statement || it.Kind == cell.Expression
			if isCode && !hasTests && it.Syntax != nil {
				l.noteAssignments(it)
			}
		}
	}
	l.unread = nil
}

// noteAssignments makes a statement such as "limit = 4" or "table[1]++" part of the text of each variable that it sets.
func (l *Log) noteAssignments(it cell.Item) {
	for node := range ast.Preorder(it.Syntax) {
		var targets []ast.Expr
		switch s := node.(type) {
		case *ast.IncDecStmt:
			targets = []ast.Expr{s.X}
		case *ast.AssignStmt:
			if s.Tok != token.DEFINE {
				targets = s.Lhs
			}
		}
		for _, target := range targets {
			name := variableIn(target)
			if d, isDeclared := l.names[name]; isDeclared && slices.Contains(it.Mentions, name) {
				l.names[name] = declaration{d.text + "\n" + it.Text, slices.Concat(d.mentions, it.Mentions)}
			}
		}
	}
}

// variableIn returns the first name in an assignment's target, such as "table" in "table[i].count".
func variableIn(target ast.Expr) string {
	for node := range ast.Preorder(target) {
		if id, ok := node.(*ast.Ident); ok {
			return id.Name
		}
	}
	return ""
}

func (l *Log) declare(it cell.Item) {
	for _, name := range it.Declares {
		text := it.Text
		if it.Kind == cell.Type {
			text += l.methodsBeside(name) // Removing a method from the type's cell deletes the method.
		}
		l.names[name] = declaration{text, it.Mentions}
		if receiver, _, isMethod := strings.Cut(name, "."); isMethod && !slices.Contains(l.methods[receiver], name) {
			l.methods[receiver] = append(l.methods[receiver], name)
		}
	}
}

// methodsBeside lists the methods of a type that the latest cell declares.
func (l *Log) methodsBeside(typeName string) (list string) {
	for _, it := range l.items {
		if it.Kind == cell.Method && strings.HasPrefix(it.Declares[0], typeName+".") {
			list += " " + it.Declares[0]
		}
	}
	return list
}
