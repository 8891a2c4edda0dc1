package assist

import (
	"go/scanner"
	"go/token"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/magic"
)

// A level is an open bracket, or the top of the cell.
type level struct {
	closer     token.Token
	callee     int         // the offset of the name before the bracket, or -1
	keyword    token.Token // that began the unfinished statement inside it
	semicolons int         // so far in the header of an if, for or switch
	imports    bool        // it is the bracket of an import declaration
}

// A prefix is the lexical state at the end of some Go text.
type prefix struct {
	levels     []level
	last       token.Token    // not counting comments and the semicolons that Go inserts
	lastAt     token.Position // of that
	between    bool           // a statement has ended
	unclosed   token.Token    // STRING, CHAR or COMMENT, if the text ends inside one
	unclosedAt int
	mismatched bool // some bracket closes nothing
}

var closers = map[token.Token]token.Token{
	token.LPAREN: token.RPAREN,
	token.LBRACK: token.RBRACK,
	token.LBRACE: token.RBRACE,
}

func scan(text string) prefix {
	p := prefix{levels: []level{{callee: -1}}, between: true}
	file := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	unterminated := -1
	s.Init(file, []byte(text), func(at token.Position, message string) {
		if strings.HasSuffix(message, "not terminated") {
			unterminated = at.Offset
		}
	}, scanner.ScanComments)
	for callee := -1; ; {
		pos, tok, literal := s.Scan()
		at := file.Offset(pos)
		if tok == token.EOF {
			return p
		}
		if at == len(text) { // the semicolon at the end: the statement may yet go on
			p.between = true
			continue
		}
		isOpen := at == unterminated || tok == token.COMMENT && literal[1] == '/'
		spansLines := text[at] == '`' || strings.HasPrefix(literal, "/*")
		if isOpen && (spansLines || !strings.Contains(text[at:], "\n")) {
			p.unclosed, p.unclosedAt = tok, at
		}
		if tok == token.COMMENT {
			continue
		}
		callee = p.take(tok, literal, callee)
		if tok == token.IDENT {
			callee = at
		}
		p.between = tok == token.SEMICOLON
		if literal != "\n" {
			p.last, p.lastAt = tok, file.PositionFor(pos, false)
		}
	}
}

// take moves past a token, and returns the offset of the name that a bracket after it would call.
func (p *prefix) take(tok token.Token, literal string, callee int) int {
	top := &p.levels[len(p.levels)-1]
	inHeader := slices.Contains([]token.Token{token.IF, token.FOR, token.SWITCH, token.RANGE}, top.keyword)
	switch tok {
	case token.IF, token.FOR, token.SWITCH, token.RANGE, token.CASE, token.GO, token.DEFER, token.IMPORT:
		top.keyword, top.semicolons = tok, 0
	case token.COLON:
		if top.keyword == token.CASE {
			top.keyword = token.ILLEGAL
		}
	case token.SEMICOLON:
		top.semicolons++
		if !inHeader || literal == "\n" {
			top.keyword = token.ILLEGAL
		}
	case token.LPAREN, token.LBRACK, token.LBRACE:
		if tok == token.LBRACE && inHeader {
			top.keyword = token.ILLEGAL
		}
		p.levels = append(p.levels, level{closer: closers[tok], callee: callee, imports: top.keyword == token.IMPORT})
	case token.RPAREN, token.RBRACK, token.RBRACE:
		if top.closer != tok {
			p.mismatched = true
			break
		}
		p.levels = p.levels[:len(p.levels)-1]
		if tok == token.RBRACK { // The brackets may have held type arguments, as in f[int](x).
			return top.callee
		}
	}
	return -1
}

// inImport reports whether the text ends inside an import declaration.
func (p prefix) inImport() bool {
	top := p.levels[len(p.levels)-1]
	return top.imports || top.keyword == token.IMPORT
}

// ending returns what makes whole statements of text that ends in an operand.
func (p prefix) ending() string {
	var b strings.Builder
	for i, l := range slices.Backward(p.levels) {
		switch l.keyword {
		case token.IF, token.SWITCH:
			b.WriteString(strings.Repeat("; true", max(0, 1-l.semicolons)) + " {}")
		case token.FOR:
			b.WriteString(strings.Repeat(";", max(0, 2-l.semicolons)) + " {}")
		case token.RANGE:
			b.WriteString(" {}")
		case token.CASE:
			b.WriteString(":")
		case token.GO, token.DEFER:
			b.WriteString("()")
		}
		if i > 0 {
			b.WriteString(l.closer.String())
		}
	}
	return b.String()
}

var nextDecl = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\n(func|type|const|var|import)\b`) })

// finish returns code with word in place of the rest of the statement from start on. Later declarations stay.
func finish(code string, start int, before prefix, word string) string {
	later := ""
	if at := nextDecl().FindStringIndex(code[start:]); at != nil {
		later = code[start+at[0]:]
	}
	return code[:start] + word + before.ending() + later
}

// IsComplete says whether source is "complete", "incomplete" or "invalid", and how to indent the line to come.
// The body of a cell magic goes on until an empty line.
func IsComplete(source string, magics magic.Set) (status, indent string) {
	code, _ := magics.Code(source, -1)
	p := scan(code)
	indent = strings.Repeat("    ", len(p.levels)-1)
	if p.unclosed != token.ILLEGAL && (code[p.unclosedAt] == '`' || strings.HasPrefix(code[p.unclosedAt:], "/*")) {
		return "incomplete", ""
	}
	_, errs := cell.NewFiles(token.NewFileSet()).Parse(cell.Source{Text: code})
	early := slices.ContainsFunc(errs, func(e cell.Error) bool {
		return e.Line < p.lastAt.Line || e.Line == p.lastAt.Line && e.Column <= p.lastAt.Column
	})
	switch parts := magics.Split(source); {
	case early || p.mismatched:
		return "invalid", ""
	case len(p.levels) > 1 || !p.between:
		return "incomplete", indent
	case len(errs) > 0:
		return "invalid", ""
	case len(parts) > 0 && parts[len(parts)-1].IsCell() && !strings.HasSuffix(strings.TrimRight(source, " \t\r"), "\n"):
		return "incomplete", ""
	}
	return "complete", ""
}
