package export

import (
	"go/doc"
	"go/scanner"
	"go/token"
	"html"
	"strings"
)

// highlight returns a cell's Go source, which need not be valid, as HTML.
func highlight(source string) string {
	source = strings.ReplaceAll(source, "\r", "") // The scanner leaves them out of literals.
	file := token.NewFileSet().AddFile("", -1, len(source))
	var s scanner.Scanner
	s.Init(file, []byte(source), nil, scanner.ScanComments)
	var b strings.Builder
	done := 0
	for {
		pos, tok, text := s.Scan()
		if tok == token.EOF {
			return b.String() + html.EscapeString(source[done:])
		}
		start, class := file.Offset(pos), ""
		switch {
		case start < done:
		case (tok == token.REM || tok == token.NOT) && (start == 0 || source[start-1] == '\n'):
			class = "magic"
			text, _, _ = strings.Cut(source[start:], "\n")
		case tok.IsKeyword():
			class = "keyword"
		case tok == token.COMMENT:
			class = "comment"
		case tok == token.STRING || tok == token.CHAR:
			class = "string"
		case tok == token.IDENT && strings.HasPrefix(source[start+len(text):], "("):
			class = "call"
		case tok == token.IDENT && doc.IsPredeclared(text), tok != token.IDENT && tok.IsLiteral():
			class = "constant"
		}
		if class != "" {
			b.WriteString(html.EscapeString(source[done:start]))
			b.WriteString(`<span class="go-` + class + `">` + html.EscapeString(text) + "</span>")
			done = start + len(text)
		}
	}
}
