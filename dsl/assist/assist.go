// Package assist helps while a cell is being typed: it completes names, shows docs, and tells whether more is to come.
//
// Unfinished code is cut at the cursor, its open brackets and statements are closed, and go/types checks what results.
package assist

import (
	"go/ast"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/tools/txtar"

	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/magic"
)

// An Assistant answers questions about a session, which it leaves as it is. Nothing else may use its parts meanwhile.
type Assistant struct {
	Source func(path string) []txtar.File // returns the Go files of a package
	Files  *cell.Files
	Scope  *check.Scope
	Magics magic.Set
}

// A site is an identifier in a checked cell.
type site struct {
	*check.Probe
	id      *ast.Ident
	parents []ast.Node // the innermost first
}

// selector returns the x of "x.id", or nil.
func (s site) selector() ast.Expr {
	if x, ok := s.parents[0].(*ast.SelectorExpr); ok && x.Sel == s.id {
		return x.X
	}
	return nil
}

// visit checks code and calls f with the identifier that starts at the offset, if there is one.
func (a Assistant) visit(code string, offset int, f func(site)) {
	parsed, _ := a.Files.Parse(cell.Source{Name: "this cell", Text: code})
	defer a.Files.Forget(parsed)
	s := site{Probe: a.Scope.Probe(parsed)}
	_, end := wordAround(code, offset)
	positions, word := parsed.Pos(offset), code[offset:end]
	for _, file := range s.Files {
		ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
			id, ok := n.(*ast.Ident)
			// The name matters, because the checker adds identifiers of its own at the same positions.
			if ok && s.id == nil && id.Name == word && slices.Contains(positions, id.Pos()) {
				s.id, s.parents = id, slices.Clone(stack)
			}
			return s.id == nil
		})
	}
	if s.id != nil {
		slices.Reverse(s.parents)
		f(s)
	}
}

func isWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// wordAround returns the ends of the identifier, keyword or number that the offset touches.
func wordAround(text string, offset int) (start, end int) {
	before, after := strings.TrimRightFunc(text[:offset], isWord), strings.TrimLeftFunc(text[offset:], isWord)
	return len(before), len(text) - len(after)
}
