package cell

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/dsl/ir"
)

// An ItemKind says what an [Item] is.
type ItemKind int

// The kinds of item.
const (
	Statement  ItemKind = iota // any other, and func init
	Expression                 // a call or a value on its own
	Variable                   // var or :=
	Import
	Constant
	Type
	Function
	Method
)

// An Item is one declaration or statement at the top level of a cell.
type Item struct {
	Kind ItemKind
	Text string
	// Offset is where Text would begin in the cell, and Line the number of lines before it.
	Offset, Line int
	// Declares has the names that the item declares. That of a method is "Type.method".
	Declares []string
	// Mentions has the names that it uses and does not declare, and perhaps some of fields.
	Mentions []string
	// Syntax is nil if the text makes no sense. Its position [Item.Base] stands for the start of Text.
	Syntax ast.Node
	Base   token.Pos
	// Err is the first syntax error, or nil. Its line counts from the item's first.
	Err *Error
}

// Items divides Go text into its items. Each member of a group of imports, types or variables is one.
// A syntax error spoils only the item that has it, unless it leaves a bracket open.
func Items(text string) (items []Item) {
	line, counted := 0, 0
	for lexemes := new(parts).scan(text); len(lexemes) > 0; {
		// A typed semicolon does not end a statement with a label or a header, such as "for a; b; c".
		hasHeader := slices.Contains([]token.Token{token.FOR, token.IF, token.SWITCH}, lexemes[0].token) ||
			len(lexemes) > 1 && lexemes[1].token == token.COLON
		n := slices.IndexFunc(lexemes, func(l lexeme) bool {
			return l.token == token.SEMICOLON && l.depth == 0 && (!hasHeader || !l.isTyped)
		})
		end := len(text)
		if n >= 0 {
			end = lexemes[n].offset
		} else {
			n = len(lexemes) - 1
		}
		if start := lexemes[0].offset; start < end {
			line, counted = line+strings.Count(text[counted:start], "\n"), start
			item := Item{Text: text[start:end], Offset: start, Line: line}
			if lexemes[0].token != token.PACKAGE {
				item.parse(isDecl(lexemes[:n+1], false))
				items = append(items, item.members()...)
			}
		}
		lexemes = lexemes[n+1:]
	}
	return items
}

// members returns the items of a sound group, or else just the item.
func (it *Item) members() (items []Item) {
	group, ok := it.Syntax.(*ast.GenDecl)
	if !ok || it.Err != nil || !group.Lparen.IsValid() || group.Tok == token.CONST {
		return []Item{*it}
	}
	keyword, line, counted := group.Tok.String()+" ", it.Line, 0
	for _, spec := range group.Specs {
		start, end := int(spec.Pos()-it.Base), int(spec.End()-it.Base)
		line, counted = line+strings.Count(it.Text[counted:start], "\n"), start
		member := Item{Text: keyword + it.Text[start:end], Offset: it.Offset + start - len(keyword), Line: line}
		member.parse(true)
		items = append(items, member)
	}
	return items
}

func (it *Item) parse(isDeclaration bool) {
	head, tail := bodyHead, "\n}"
	if isDeclaration {
		head, tail = declsHead, ""
	}
	file, err := parser.ParseFile(token.NewFileSet(), "", head+it.Text+tail, parser.AllErrors)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		if len(list) > 1 && list[1].Pos == list[0].Pos { // For an illegal character, the second error names it.
			list = list[1:]
		}
		lines := strings.Split(it.Text, "\n")
		line := min(max(list[0].Pos.Line-1, 1), len(lines))
		it.Err = &Error{Position: ir.Position{Line: line, Text: lines[line-1]}, Message: explain(list[0].Msg)}
	}
	it.Kind, it.Base = Statement, file.FileStart+token.Pos(len(head))
	if len(file.Decls) == 0 {
		return
	}
	if isDeclaration {
		it.Syntax = file.Decls[0]
	} else if statements := file.Decls[0].(*ast.FuncDecl).Body.List; len(statements) > 0 {
		it.Syntax = statements[0]
	} else {
		return
	}
	it.classify()
	it.Declares = slices.DeleteFunc(it.Declares, func(name string) bool { return name == "_" })
	it.findMentions(it.Syntax)
	slices.Sort(it.Mentions)
	it.Mentions = slices.Compact(it.Mentions)
}

var kindOf = map[token.Token]ItemKind{
	token.IMPORT: Import,
	token.CONST:  Constant,
	token.TYPE:   Type,
	token.VAR:    Variable,
}

func (it *Item) classify() {
	switch node := it.Syntax.(type) {
	case *ast.ExprStmt:
		it.Kind = Expression
	case *ast.AssignStmt:
		for _, id := range Variables(node) {
			it.Kind, it.Declares = Variable, append(it.Declares, id.Name)
		}
	case *ast.FuncDecl:
		if node.Recv != nil && len(node.Recv.List) > 0 {
			for part := range ast.Preorder(node.Recv.List[0].Type) {
				if id, ok := part.(*ast.Ident); ok {
					it.Kind, it.Declares = Method, []string{id.Name + "." + node.Name.Name}
					break
				}
			}
		} else if node.Name.Name != "init" {
			it.Kind, it.Declares = Function, []string{node.Name.Name}
		}
	case *ast.GenDecl:
		it.Kind = kindOf[node.Tok]
		for _, spec := range node.Specs {
			it.Declares = append(it.Declares, namesOf(spec)...)
		}
	}
}

// namesOf returns the names that a spec declares. That of a dot import is ".PATH".
func namesOf(spec ast.Spec) (names []string) {
	switch spec := spec.(type) {
	case *ast.ImportSpec:
		importPath, _ := strconv.Unquote(spec.Path.Value)
		importPath, _, _ = strings.Cut(importPath, "@")
		switch {
		case spec.Name == nil:
			return []string{path.Base(strings.TrimSuffix(importPath, "/v2"))}
		case spec.Name.Name == ".":
			return []string{"." + importPath}
		}
		return []string{spec.Name.Name}
	case *ast.TypeSpec:
		return []string{spec.Name.Name}
	case *ast.ValueSpec:
		for _, id := range spec.Names {
			names = append(names, id.Name)
		}
	}
	return names
}

func (it *Item) findMentions(root ast.Node) {
	var notUse *ast.Ident
	ast.Inspect(root, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.ImportSpec:
			return false
		case *ast.FuncDecl:
			notUse = node.Name
		case *ast.SelectorExpr:
			it.findMentions(node.X)
			return false
		case *ast.Ident:
			// The parser has set Obj for the names that the item itself declares.
			if node.Obj == nil && node != notUse && node.Name != "_" {
				it.Mentions = append(it.Mentions, node.Name)
			}
		}
		return true
	})
}

// Variables returns the variables that a declaration or statement itself declares.
func Variables(node ast.Node) (names []*ast.Ident) {
	add := func(tok token.Token, list ...ast.Expr) {
		for _, x := range list {
			if id, ok := x.(*ast.Ident); ok && tok == token.DEFINE {
				names = append(names, id)
			}
		}
	}
	switch node := node.(type) {
	case *ast.LabeledStmt:
		return Variables(node.Stmt)
	case *ast.DeclStmt:
		return Variables(node.Decl)
	case *ast.AssignStmt:
		add(node.Tok, node.Lhs...)
	case *ast.GenDecl:
		for _, spec := range node.Specs {
			if node.Tok == token.VAR {
				names = append(names, spec.(*ast.ValueSpec).Names...)
			}
		}
	}
	return slices.DeleteFunc(names, func(id *ast.Ident) bool { return id.Name == "_" })
}
