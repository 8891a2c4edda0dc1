// Package cell parses a cell, in which imports, declarations and statements may come in any order.
package cell

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/dsl/ir"
)

// A Source is the text of a cell.
type Source struct {
	Name, Text string
	Line       int // the number of lines before Text in its file
}

// A Cell is a parsed cell.
type Cell struct {
	Source
	// Program says that the cell has a package clause, and so means what it would in a file.
	Program bool
	Imports []*ast.ImportSpec
	// Decls are the types, constants and functions, and the variables that are declared before the first statement.
	Decls []ast.Decl
	// Body is a function that holds the rest, or nil if there is no more.
	Body *ast.FuncDecl
	// Quiet says that the cell ends in a semicolon, which hides its last expression.
	Quiet bool
	files []*token.File
}

// Files knows the source of every position in the cells that it has parsed.
type Files struct {
	Fset    *token.FileSet
	sources map[*token.File]*Source
}

// NewFiles returns an empty set of cells, whose positions go in fset.
func NewFiles(fset *token.FileSet) *Files { return &Files{fset, map[*token.File]*Source{}} }

// The text is parsed twice: once without its statements, and once without its declarations.
// Each time, a line with one of these heads comes first.
const (
	declsHead   = "package main\n"
	programHead = "\n"
	bodyHead    = "package main;func _(){\n"
)

// Parse parses a cell. With errors it also returns as much of the cell as it could make out.
func (fs *Files) Parse(source Source) (*Cell, []Error) {
	return fs.parseCell(source, parser.SkipObjectResolution)
}

func (fs *Files) parseCell(source Source, mode parser.Mode) (*Cell, []Error) {
	c := &Cell{Source: source}
	parts := split(source.Text)
	c.Program, c.Quiet = parts.program, parts.quiet
	head := declsHead
	if c.Program {
		head = programHead
	}
	file, errs := fs.parse(c, head+parts.decls, mode)
	for _, decl := range file.Decls {
		if gen, ok := decl.(*ast.GenDecl); !ok || gen.Tok != token.IMPORT {
			c.Decls = append(c.Decls, decl)
		}
	}
	c.Imports = file.Imports
	if parts.hasStatements {
		file, bodyErrs := fs.parse(c, bodyHead+parts.statements+"\n}", mode)
		if len(file.Decls) > 0 { // after many errors the parser gives up
			c.Body, _ = file.Decls[0].(*ast.FuncDecl)
		}
		errs = append(errs, bodyErrs...)
		if len(errs) == 0 && len(file.Decls) > 1 {
			errs = append(errs, fs.Errorf(c.Body.Body.Rbrace, "unexpected }"))
		}
	}
	if parts.embed >= 0 {
		directive := c.files[0].Pos(len(head) + parts.embed)
		errs = append(errs, fs.Errorf(directive, "a cell cannot use go:embed: read the file with os.ReadFile"))
	}
	if parts.strayBrace >= 0 {
		// The brace has closed the function around the statements, so the parser blames whatever follows it.
		errs = []Error{fs.Errorf(c.files[0].Pos(len(head)+parts.strayBrace), "unexpected }")}
	}
	if slices.ContainsFunc(errs, isBadCharacter) { // the other errors mostly follow from these
		errs = slices.DeleteFunc(errs, func(e Error) bool { return !isBadCharacter(e) })
	}
	slices.SortStableFunc(errs, func(a, b Error) int { return a.Line - b.Line })
	return c, errs
}

func (fs *Files) parse(c *Cell, text string, mode parser.Mode) (*ast.File, []Error) {
	file, err := parser.ParseFile(fs.Fset, c.Name, text, mode|parser.ParseComments)
	tokens := fs.Fset.File(file.FileStart)
	fs.sources[tokens] = &Source{c.Name, c.Text, c.Line}
	c.files = append(c.files, tokens)
	var list scanner.ErrorList
	var errs []Error
	if errors.As(err, &list) {
		tokens.SetLinesForContent([]byte(text)) // a parser that has given up knows no later lines
		for _, e := range list {
			if e.Msg != "imports must appear before other declarations" {
				errs = append(errs, fs.Errorf(tokens.Pos(e.Pos.Offset), "%s", explain(e.Msg)))
			}
		}
	}
	if stmt := tooDeep(file); stmt != nil {
		file.Decls = nil
		const format = `this statement is nested more than %d deep, counting each "else if": use a switch or a table`
		errs = append(errs, fs.Errorf(stmt.Pos(), format, maxDepth))
	}
	return file, errs
}

// maxDepth is how deeply statements may be nested.
// Package go/types looks for each name in every scope around it, so deeper nesting takes quadratic time.
const maxDepth = 10_000

// tooDeep returns the first statement that is past maxDepth, or nil.
func tooDeep(file *ast.File) (found ast.Stmt) {
	depths := []int{0} // of the nodes on the way down
	ast.Inspect(file, func(node ast.Node) bool {
		if node == nil {
			depths = depths[:len(depths)-1]
			return true
		}
		depth := depths[len(depths)-1]
		if stmt, ok := node.(ast.Stmt); ok && found == nil {
			depth++
			if depth > maxDepth {
				found = stmt
			}
		}
		depths = append(depths, depth)
		return true
	})
	return found
}

// pasted has the characters that slides, web pages and word processors put in place of Go's, and what to do about them.
var pasted = map[string]string{
	"\u00a0\u202f\u2009":             "a no-break space, as slides and web pages have: type an ordinary space",
	"\u3000\u2002\u2003\u2007":       "a wide space: type an ordinary space",
	"\u2028\u2029\v":                 "a line break, as slides have: type an ordinary one",
	"„«»":                            `a typeset quotation mark: type "`,
	"\u200b\u200c\u200d\u00ad\u2060": "an invisible character, as web pages have: delete it",
	"‘’‚":                            "a curly quote: type '",
	"–—−":                            "a dash, as slides have: type -",
	"≤≥≠←…×":                         "a typeset sign: type <=, >=, !=, <-, ... or *",
}

func explain(message string) string {
	var r rune
	if _, err := fmt.Sscanf(message, "illegal character %U", &r); err == nil {
		for characters, advice := range pasted {
			if strings.ContainsRune(characters, r) {
				return fmt.Sprintf("%s (%s)", message, advice)
			}
		}
	}
	return message
}

func isBadCharacter(e Error) bool {
	return strings.HasPrefix(e.Message, "illegal character") || strings.HasPrefix(e.Message, "curly quotation mark")
}

// Forget frees what is known of a cell that nothing refers to.
func (fs *Files) Forget(c *Cell) {
	for _, file := range c.files {
		delete(fs.sources, file)
		fs.Fset.RemoveFile(file)
	}
}

// Pos returns the positions of a byte offset of the cell's text.
// The first is in the syntax of its declarations. The second, if it has statements, is in the syntax of those.
func (c *Cell) Pos(offset int) (positions []token.Pos) {
	for _, file := range c.files {
		positions = append(positions, textStart(file)+token.Pos(offset))
	}
	return positions
}

// Contains reports whether pos is in the cell.
func (c *Cell) Contains(pos token.Pos) bool {
	return slices.ContainsFunc(c.files, func(f *token.File) bool { return f.Pos(0) <= pos && pos <= f.Pos(f.Size()) })
}

// Position returns the place of pos, and false if it is not in a cell.
func (fs *Files) Position(pos token.Pos) (ir.Position, bool) {
	file := fs.Fset.File(pos)
	source := fs.sources[file]
	if source == nil {
		return ir.Position{}, false
	}
	start := textStart(file)
	offset := max(0, min(int(pos-start), len(strings.TrimRight(source.Text, " \t\r\n"))))
	p := file.PositionFor(start+token.Pos(offset), false)
	text := source.Text[max(0, offset-p.Column+1):]
	if p.Line < file.LineCount() {
		text = text[:min(len(text), int(file.LineStart(p.Line+1)-file.LineStart(p.Line))-1)]
	}
	text = strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
	return ir.Position{Cell: source.Name, Line: source.Line + max(1, p.Line-1), Column: p.Column, Text: text}, true
}

// SourceAt returns the cell that holds pos and the offset of pos in its text, or false if pos is in no cell.
func (fs *Files) SourceAt(pos token.Pos) (source Source, offset int, ok bool) {
	file := fs.Fset.File(pos)
	found := fs.sources[file]
	if found == nil {
		return Source{}, 0, false
	}
	return *found, max(0, min(int(pos-textStart(file)), len(found.Text))), true
}

// textStart returns the position at which the cell's own text begins, after the line with the head.
func textStart(file *token.File) token.Pos { return file.LineStart(min(2, file.LineCount())) }

// Errorf returns an error at pos.
func (fs *Files) Errorf(pos token.Pos, format string, args ...any) Error {
	position, _ := fs.Position(pos)
	return Error{Position: position, Message: fmt.Sprintf(format, args...)}
}
