package runner

import (
	"go/ast"
	"go/scanner"
	"go/token"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/kernel/notebook"
)

// mentions is what can be told of a notebook's inputs without running it.
type mentions struct {
	// params are the names in calls of Param, and variables those that the cell tagged "parameters" declares.
	params, variables []string
	// open says that there may be more params: a name is computed, or code is loaded from a file.
	open bool
}

func scan(nb *notebook.Notebook) (m mentions) {
	for _, c := range nb.Cells {
		if runs(c) {
			m.scanCell(c.Source)
		}
	}
	if i := parametersCell(nb); i >= 0 {
		m.variables = declared(nb.Cells[i].Source)
	}
	return m
}

func (m *mentions) scanCell(source string) {
	type lexeme struct {
		token.Token
		text string
	}
	var all []lexeme
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), []byte(source), nil, 0)
	for _, tok, text := s.Scan(); tok != token.EOF; _, tok, text = s.Scan() {
		if tok == token.STRING {
			text, _ = strconv.Unquote(text) // The cell's run reports a bad one.
		}
		all = append(all, lexeme{tok, text})
	}
	for i, l := range all {
		if l != (lexeme{token.IDENT, "Param"}) || i > 0 && all[i-1].Token == token.PERIOD {
			continue
		}
		rest := all[i+1:]
		for depth := 0; len(rest) > 0 && (depth > 0 || rest[0].Token == token.LBRACK); rest = rest[1:] { // A type argument.
			depth += map[token.Token]int{token.LBRACK: 1, token.RBRACK: -1}[rest[0].Token]
		}
		if len(rest) > 2 && rest[0].Token == token.LPAREN && rest[1].Token == token.STRING && rest[2].Token == token.COMMA {
			m.params = append(m.params, rest[1].text)
		} else {
			m.open = true
		}
	}
	for line := range strings.Lines(source) {
		m.open = m.open || strings.HasPrefix(strings.TrimSpace(line), "%load ")
	}
}

// declared returns the variables and constants that a cell declares at its top level.
func declared(source string) (names []string) {
	parsed, _ := cell.NewFiles(token.NewFileSet()).Parse(cell.Source{Text: source}) // The cell's run reports errors.
	visit := func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ValueSpec:
			for _, name := range n.Names {
				names = append(names, name.Name)
			}
		case *ast.AssignStmt:
			for _, left := range n.Lhs {
				if name, ok := left.(*ast.Ident); ok {
					names = append(names, name.Name)
				}
			}
		case *ast.DeclStmt, *ast.GenDecl:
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
	return names
}
