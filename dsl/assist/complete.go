package assist

import (
	"go/ast"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/host"
	"github.com/gophernb/gophernb/dsl/magic"
)

// A Match is one way to complete a word.
type Match struct {
	Text string
	// Kind is "function", "variable", "constant", "type", "field", "module", "keyword", "magic" or "path".
	Kind      string
	Signature string
}

// hole stands for the word that is being completed.
const hole = "ˑhole"

// A menu collects the matches for a word.
type menu struct {
	word    string
	matches []Match
	seen    map[string]bool
}

// fits ignores case; see [menu.result].
func (m *menu) fits(name string) bool {
	return len(name) >= len(m.word) && strings.EqualFold(name[:len(m.word)], m.word) && !m.seen[name]
}

func (m *menu) add(text, kind, signature string) {
	if m.fits(text) {
		m.seen[text] = true
		m.matches = append(m.matches, Match{text, kind, signature})
	}
}

func (m *menu) addObjects(objects []types.Object) {
	for _, obj := range objects {
		if m.fits(obj.Name()) && obj.Name() != hole {
			kind, signature := classify(obj)
			m.add(obj.Name(), kind, signature)
		}
	}
}

// result returns the matches in order: those in the word's own case, if there are any.
func (m *menu) result() []Match {
	otherCase := func(match Match) bool { return !strings.HasPrefix(match.Text, m.word) }
	if exact := slices.DeleteFunc(slices.Clone(m.matches), otherCase); len(exact) > 0 {
		m.matches = exact
	}
	slices.SortFunc(m.matches, func(a, b Match) int { return strings.Compare(a.Text, b.Text) })
	return m.matches
}

func classify(obj types.Object) (kind, signature string) {
	switch obj := obj.(type) {
	case *types.PkgName:
		return "module", obj.Imported().Path()
	case *types.TypeName:
		return "type", ""
	case *types.Builtin:
		return "function", ""
	case *types.Func:
		return "function", strings.TrimPrefix(check.TypeString(obj.Type()), "func")
	case *types.Const:
		return "constant", check.TypeString(obj.Type())
	case *types.Var:
		if obj.IsField() {
			return "field", check.TypeString(obj.Type())
		}
		return "variable", check.TypeString(obj.Type())
	}
	return "constant", "" // nil
}

// Complete returns what may replace the text from start to the offset.
func (a Assistant) Complete(source string, offset int) (start int, matches []Match) {
	m := &menu{seen: map[string]bool{}}
	if code, under := a.Magics.Code(source, offset); under.Name != "" {
		a.completeMagic(m, under, offset-under.Start)
	} else {
		a.completeGo(m, code, offset)
	}
	return offset - len(m.word), m.result()
}

func (a Assistant) completeMagic(m *menu, p magic.Part, offset int) {
	if offset < p.NameOffset || strings.Contains(p.Text[:offset], "\n") {
		return
	}
	typed := p.Text[p.NameOffset:offset]
	m.word = strings.TrimPrefix(typed[strings.LastIndexAny(typed, " \t")+1:], magic.Shell)
	if m.word == typed || p.Name == "%help" {
		for _, spec := range a.Magics {
			summary, _, _ := strings.Cut(spec.Help, "\n")
			m.add(spec.Name, "magic", summary)
		}
		return
	}
	dir, base := filepath.Split(m.word)
	entries, _ := os.ReadDir(filepath.Clean(dir))
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() {
			name += "/"
		}
		if base != "" || name[0] != '.' {
			m.add(dir+name, "path", "")
		}
	}
}

func (a Assistant) completeGo(m *menu, code string, offset int) {
	start, _ := wordAround(code, offset)
	before := scan(code[:start])
	if before.unclosed == token.STRING && before.inImport() {
		m.word = code[before.unclosedAt+1 : offset]
		for _, path := range host.Paths() {
			m.add(path, "module", "")
		}
		return
	}
	m.word = code[start:offset]
	isInNumber := before.last == token.FLOAT && code[start-1] == '.'
	if before.unclosed != token.ILLEGAL || before.inImport() || isInNumber {
		return
	}
	a.visit(finish(code, start, before, hole), start, func(s site) {
		if x := s.selector(); x != nil {
			m.addObjects(s.Members(x))
			return
		}
		fields, onlyFields := s.keys()
		m.addObjects(fields)
		defined := s.Info.Defs[s.id]
		isNewName := defined != nil && !isEmbedded(defined)
		if onlyFields || isNewName {
			return
		}
		m.addObjects(s.Visible(s.id.Pos(), m.fits))
		for name, paths := range check.Automatic() {
			m.add(name, "module", paths[0])
		}
		for tok := token.BREAK; tok <= token.VAR; tok++ {
			m.add(tok.String(), "keyword", "")
		}
	})
}

func isEmbedded(obj types.Object) bool {
	v, ok := obj.(*types.Var)
	return ok && v.Embedded()
}

// keys returns the fields not yet given, if s is an element of a struct literal, and whether it has to be a key.
func (s site) keys() (fields []types.Object, only bool) {
	literal, ok := s.parents[0].(*ast.CompositeLit)
	if !ok || literal.Type == s.id || s.Info.TypeOf(literal) == nil {
		return nil, false
	}
	t := s.Info.TypeOf(literal).Underlying()
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem().Underlying()
	}
	structure, ok := t.(*types.Struct)
	if !ok {
		return nil, false
	}
	given := map[string]bool{}
	for _, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			given[types.ExprString(pair.Key)] = true
		} else if element != s.id {
			return nil, false
		}
	}
	for field := range structure.Fields() {
		if !given[field.Name()] && isReachable(field) {
			fields = append(fields, field)
		}
	}
	return fields, len(given) > 0
}
