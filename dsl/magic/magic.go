// Package magic finds the lines of a cell that are commands to the notebook rather than Go.
//
// A magic starts a line on which a top-level statement could start. "%name" takes the rest of its line,
// "%%name" the rest of the cell, and "!" gives its line to the shell.
package magic

import (
	"go/scanner"
	"go/token"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Shell is the name of the magic that runs a shell command.
const Shell = "!"

// Args is the name of the magic that sets the arguments. In gonb's notebooks they follow a "%%" or "%main".
const Args = "%args"

// A Spec describes one magic.
type Spec struct {
	Name string // with its % signs
	Args string // how its arguments are written
	// Help begins with a one-line summary.
	Help string
	// TakesGo says that the argument of a line magic, or the body of a cell magic, is Go.
	TakesGo bool
}

// Usage returns how the magic is written.
func (s Spec) Usage() string {
	if s.Name == Shell {
		return s.Name + s.Args
	}
	return strings.TrimSpace(s.Name + " " + s.Args)
}

// Doc returns the usage and the help.
func (s Spec) Doc() string { return s.Usage() + "\n\n" + s.Help }

// A Set is the magics that there are.
type Set []Spec

// Find returns the magic with this name.
func (set Set) Find(name string) (Spec, bool) {
	if i := slices.IndexFunc(set, func(s Spec) bool { return s.Name == name }); i >= 0 {
		return set[i], true
	}
	return Spec{}, false
}

// A Part is a run of whole lines: a magic, or the Go between magics.
type Part struct {
	Name       string // of the magic, which may be unknown, or "" for Go
	Args       string
	Text       string
	Start      int // the offset of Text in the cell
	NameOffset int // in Text
	Line       int // the number of lines before Text
}

// IsCell reports whether p is a cell magic.
func (p Part) IsCell() bool { return strings.HasPrefix(p.Name, "%%") }

// Body returns what follows the first line.
func (p Part) Body() string {
	_, body, _ := strings.Cut(p.Text, "\n")
	return body
}

// Code returns the text of a line magic with spaces in place of the name, so that columns stay true.
func (p Part) Code() string {
	end := p.NameOffset + len(p.Name)
	return strings.Repeat(" ", end) + p.Text[end:]
}

// Split divides a cell. The texts of the parts add up to the cell, but for a bare "%%" or "%main", with which gonb
// starts a cell's statements: that becomes spaces, as does what [fromGonb] removes.
func (set Set) Split(text string) (parts []Part) {
	text = fromGonb(text)
	src := []byte(text)
	start, line := 0, 0
	add := func(p Part, end int) {
		if end > start {
			p.Text, p.Start, p.Line = string(src[start:end]), start, line
			parts = append(parts, p)
			start, line = end, line+strings.Count(p.Text, "\n")
		}
	}
	isMagic := func(at int) bool { return src[at] == '%' || src[at] == '!' && !negation().Match(src[at:]) }
	for from := 0; ; {
		at := nextStatement(src, from, isMagic)
		if at == len(src) {
			add(Part{}, at)
			return parts
		}
		first, _, _ := strings.Cut(text[at:], "\n")
		from = min(at+len(first)+1, len(src))
		word, _, _ := strings.Cut(first, "//")
		word = strings.TrimSpace(word)
		if word == "%%" || word == "%main" {
			copy(src[at:], strings.Repeat(" ", len(word)))
			continue
		}
		add(Part{}, lineStart(src, at))
		p := set.parseLine(first)
		p.NameOffset = at - start
		if spec, _ := set.Find(p.Name); p.IsCell() {
			from = len(src)
		} else if spec.TakesGo {
			from = statementEnd(src, at+len(p.Name))
		}
		add(p, from)
	}
}

// parseLine returns a part with the name and the arguments in the first line of a magic.
func (set Set) parseLine(line string) Part {
	p := Part{Name: Shell}
	if line[0] == '%' {
		p.Name = line[:strings.IndexFunc(line+" ", unicode.IsSpace)]
	}
	p.Args = strings.TrimSpace(line[len(p.Name):])
	// "%% race" is a slip for "%%race". It must be reported, and not taken for gonb's way to give arguments.
	_, isSlip := set.Find(p.Name + strings.Fields(p.Args + " .")[0])
	if p.Name == "%main" || p.Name == "%%" && !isSlip {
		p.Name = Args
	}
	return p
}

// statementEnd returns the end of the last line of the statement at from, which may take several.
func statementEnd(src []byte, from int) int {
	next := nextStatement(src, from, func(int) bool { return true })
	if next == len(src) {
		return next
	}
	return lineStart(src, next)
}

// negation matches what can only be Go: the negation of a call or an element.
var negation = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^!+[\pL_][\pL\pN_.]*[(\[]`)
})

// nextStatement returns the offset of the first wanted token that starts both a line and a top-level statement.
// If there is none, it returns len(src).
func nextStatement(src []byte, from int, wanted func(at int) bool) int {
	file := token.NewFileSet().AddFile("", -1, len(src)-from)
	var s scanner.Scanner
	s.Init(file, src[from:], nil, scanner.ScanComments)
	for depth, between := 0, true; ; {
		pos, tok, _ := s.Scan()
		at := from + file.Offset(pos)
		if tok == token.EOF {
			return len(src)
		}
		if between && tok != token.SEMICOLON && startsLine(src, at) && wanted(at) {
			return at
		}
		switch tok {
		case token.COMMENT:
			continue
		case token.LPAREN, token.LBRACK, token.LBRACE:
			depth++
		case token.RPAREN, token.RBRACK, token.RBRACE:
			depth = max(0, depth-1)
		}
		between = tok == token.SEMICOLON && depth == 0
	}
}

func startsLine(src []byte, at int) bool {
	for at > 0 && (src[at-1] == ' ' || src[at-1] == '\t') {
		at--
	}
	return at == 0 || src[at-1] == '\n'
}

func lineStart(src []byte, at int) int {
	for at > 0 && src[at-1] != '\n' {
		at--
	}
	return at
}

// Code returns the Go in a cell, at its own offsets, and the magic whose own text holds the offset, if there is one.
func (set Set) Code(text string, offset int) (code string, under Part) {
	var b strings.Builder
	for _, p := range set.Split(text) {
		spec, _ := set.Find(p.Name)
		own := len(p.Text) // how much of it is not Go
		var rest string
		switch {
		case p.Name == "":
			own, rest = 0, p.Text
		case spec.TakesGo && p.IsCell():
			own -= len(p.Body())
			var inner Part
			rest, inner = set.Code(p.Body(), offset-p.Start-own)
			if inner.Name != "" {
				under = inner
				under.Start += p.Start + own
			}
		case spec.TakesGo:
			own = p.NameOffset + len(p.Name)
			rest = p.Text[own:]
		}
		if at := offset - p.Start; own > 0 && at >= 0 && (at < own || at == own && p.Text[own-1] != '\n') {
			under = p
		}
		for _, c := range []byte(p.Text[:own]) {
			if c != '\n' {
				c = ' '
			}
			b.WriteByte(c)
		}
		b.WriteString(rest)
	}
	return b.String(), under
}
