package parameters

import (
	"go/ast"
	"go/scanner"
	"go/token"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/kernel/notebook"
)

// mentions is what can be told of a notebook's parameters without running it.
type mentions struct {
	// params are the names in calls of Param, and variables are those that the cell tagged "parameters" declares.
	params, variables []string
	derived           []derivation
	// open says that there may be more params: a name is computed, or code is loaded from a file.
	open bool
}

// A derivation says that the parameters cell computes one name from another.
type derivation struct {
	name, from string
	// isConstant says that name is a constant, which the session computes again when from changes.
	isConstant bool
}

func scan(nb *notebook.Notebook) (m mentions) {
	for _, c := range nb.Cells {
		if c.Runs() {
			m.scanCalls(c.Source)
		}
	}
	if c := Cell(nb); c != nil {
		m.scanDeclarations(c.Source)
	}
	return m
}

// leftBehind finds a variable that is computed from one of the given parameters, and so would keep its default.
func (m mentions) leftBehind(given map[string]bool) (derivation, bool) {
	changed := maps.Clone(given)
	for _, name := range m.params { // These are set before the cell runs.
		delete(changed, name)
	}
	for _, d := range m.derived {
		switch {
		case !changed[d.from] || given[d.name]:
		case d.isConstant:
			changed[d.name] = true
		default:
			return d, true
		}
	}
	return derivation{}, false
}

// Declared returns the variables and constants that a cell declares at its top level.
func Declared(source string) []string {
	var m mentions
	m.scanDeclarations(source)
	return m.variables
}

type lexeme struct {
	token.Token
	text string
}

func lex(source string) (all []lexeme) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), []byte(source), nil, 0)
	for _, tok, text := s.Scan(); tok != token.EOF; _, tok, text = s.Scan() {
		if tok == token.STRING {
			text, _ = strconv.Unquote(text) // The cell's run reports a bad one.
		}
		all = append(all, lexeme{tok, text})
	}
	return all
}

// scanCalls finds the calls of Param. It reads tokens, because a cell with magics is not Go.
func (m *mentions) scanCalls(source string) {
	all := lex(source)
	for i, l := range all {
		isSelected := i > 0 && all[i-1].Token == token.PERIOD
		if l != (lexeme{token.IDENT, "Param"}) || isSelected {
			continue
		}
		call := withoutTypeArguments(all[i+1:])
		hasLiteralName := len(call) > 2 &&
			call[0].Token == token.LPAREN && call[1].Token == token.STRING && call[2].Token == token.COMMA
		if hasLiteralName {
			m.params = append(m.params, call[1].text)
		} else {
			m.open = true
		}
	}
	for line := range strings.Lines(source) {
		m.open = m.open || strings.HasPrefix(strings.TrimSpace(line), "%load ")
	}
}

func withoutTypeArguments(rest []lexeme) []lexeme {
	depth := 0
	for len(rest) > 0 && (depth > 0 || rest[0].Token == token.LBRACK) {
		switch rest[0].Token {
		case token.LBRACK:
			depth++
		case token.RBRACK:
			depth--
		}
		rest = rest[1:]
	}
	return rest
}

func (m *mentions) scanDeclarations(source string) {
	parsed, _ := cell.NewFiles(token.NewFileSet()).Parse(cell.Source{Text: source}) // The cell's run reports errors.
	isConstant := false
	visit := func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ValueSpec:
			for i, name := range n.Names {
				m.declare(name, n.Values, i, isConstant)
			}
		case *ast.AssignStmt:
			for i, left := range n.Lhs {
				if name, ok := left.(*ast.Ident); ok {
					m.declare(name, n.Rhs, i, false)
				}
			}
		case *ast.GenDecl:
			isConstant = n.Tok == token.CONST
			return true
		case *ast.DeclStmt:
			return true
		}
		return false
	}
	for _, decl := range parsed.Decls {
		ast.Inspect(decl, visit)
	}
	if parsed.Body != nil {
		for _, statement := range parsed.Body.Body.List {
			ast.Inspect(statement, visit)
		}
	}
}

// declare notes the i'th name of a declaration or assignment, and the names that its value is computed from.
func (m *mentions) declare(name *ast.Ident, values []ast.Expr, i int, isConstant bool) {
	m.variables = append(m.variables, name.Name)
	if len(values) == 0 || name.Name == "_" {
		return
	}
	var fields []ast.Expr
	ast.Inspect(values[min(i, len(values)-1)], func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false // It reads the variable when it is called.
		case *ast.SelectorExpr:
			fields = append(fields, n.Sel)
		case *ast.KeyValueExpr:
			fields = append(fields, n.Key)
		case *ast.Ident:
			if !slices.Contains(fields, ast.Expr(n)) {
				m.derived = append(m.derived, derivation{name.Name, n.Name, isConstant})
			}
		}
		return true
	})
}
