package cell

import (
	"go/scanner"
	"go/token"
	"strings"
)

// parts has two copies of a cell's text, each with the other's part blanked out, so that offsets stay true.
type parts struct {
	decls, statements             string
	hasStatements, program, quiet bool
	embed, strayBrace             int // offsets of the first go:embed line and the first unmatched }, or -1
}

type lexeme struct {
	offset  int
	token   token.Token
	isTyped bool // a semicolon is in the text, and not implied by the end of a line
	depth   int  // of the brackets around it
}

func (p *parts) scan(text string) (lexemes []lexeme) {
	file := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	s.Init(file, []byte(text), nil, scanner.ScanComments)
	lexemes = make([]lexeme, 0, len(text)/3)
	for depth := 0; ; {
		pos, tok, literal := s.Scan()
		switch tok {
		case token.EOF:
			return lexemes
		case token.COMMENT:
			if strings.HasPrefix(literal, "//go:embed ") && p.embed < 0 {
				p.embed = file.Offset(pos)
			}
			continue
		case token.RPAREN, token.RBRACK, token.RBRACE:
			if depth == 0 && tok == token.RBRACE && p.strayBrace < 0 {
				p.strayBrace = file.Offset(pos)
			}
			depth = max(0, depth-1)
		}
		lexemes = append(lexemes, lexeme{file.Offset(pos), tok, literal == ";", depth})
		if tok == token.LPAREN || tok == token.LBRACK || tok == token.LBRACE {
			depth++
		}
	}
}

func split(text string) parts {
	p := parts{decls: text, embed: -1, strayBrace: -1}
	lexemes := p.scan(text)
	if len(lexemes) == 0 {
		return p
	}
	if lexemes[0].token == token.PACKAGE {
		p.program, p.strayBrace = true, -1
		return p
	}
	p.quiet = lexemes[len(lexemes)-1].isTyped
	decls, statements := []byte(text), []byte(text)
	// An item runs from the end of the one before, so that a declaration keeps its comment.
	for start := 0; len(lexemes) > 0; {
		n := 1
		for n < len(lexemes) && (lexemes[n-1].token != token.SEMICOLON || lexemes[n-1].depth > 0) {
			n++
		}
		item, end := lexemes[:n], len(text)
		lexemes = lexemes[n:]
		if len(lexemes) > 0 {
			end = item[n-1].offset + 1
		}
		if isDecl(item, p.hasStatements) {
			blank(statements[start:end])
		} else {
			blank(decls[start:end])
			p.hasStatements = true
		}
		start = end
	}
	p.decls, p.statements = string(decls), string(statements)
	return p
}

func blank(text []byte) {
	for i, b := range text {
		if b != '\n' {
			text[i] = ' '
		}
	}
}

func isDecl(item []lexeme, afterStatement bool) bool {
	switch item[0].token {
	case token.IMPORT, token.TYPE, token.CONST:
		return true
	case token.VAR:
		return !afterStatement
	case token.FUNC:
		// Outside brackets, a function is "func name" and a method "func ( ) name (". Anything else is a literal.
		var outer []token.Token
		for _, l := range item[1:] {
			if l.depth == 0 && len(outer) < 4 {
				outer = append(outer, l.token)
			}
		}
		isFunction := len(outer) > 0 && outer[0] == token.IDENT
		isMethod := len(outer) == 4 && outer[0] == token.LPAREN && outer[2] == token.IDENT && outer[3] == token.LPAREN
		return isFunction || isMethod
	}
	return false
}
