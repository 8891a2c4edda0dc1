package magic

import (
	"regexp"
	"strings"
	"sync"
)

// gonbEscape may precede gonb's "%%" or another magic, to make the line a comment for other tools.
const gonbEscape = "//gonb:"

var (
	gonbMain = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^[ \t]*(%%|%main)(\s|$)`) })
	funcMain = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^func main\(`) })
)

// fromGonb puts spaces in place of two things that only gonb needs: the escape in "//gonb:%%",
// and the package clause of a cell in which "%%" stands for func main.
func fromGonb(text string) string {
	text = blankStatements(text, gonbEscape+"%", len(gonbEscape))
	const clause = "package main"
	if strings.Contains(text, clause) && gonbMain().MatchString(text) && !funcMain().MatchString(text) {
		text = blankStatements(text, clause, len(clause))
	}
	return text
}

// blankStatements puts spaces in place of the first n bytes of each top-level line that begins with prefix.
func blankStatements(text, prefix string, n int) string {
	if !strings.Contains(text, prefix) {
		return text
	}
	src := []byte(text)
	hasPrefix := func(at int) bool { return strings.HasPrefix(text[at:], prefix) }
	for at := nextStatement(src, 0, hasPrefix); at < len(src); at = nextStatement(src, at+len(prefix), hasPrefix) {
		copy(src[at:], strings.Repeat(" ", n))
	}
	return string(src)
}
