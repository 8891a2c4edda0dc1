package export

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"html"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"

	"github.com/gophernb/gophernb/internal/npm"
)

//go:embed formulas.js
var formulasJS string

// maxFormula is the length in bytes past which the end of a formula is no longer looked for.
const maxFormula = 20_000

// mathParser finds $formulas$, $$displayed formulas$$ and environments such as \begin{align} in Markdown.
// It keeps each as it was typed, in a code element of the class "tex", which formulas.js sets in the browser.
type mathParser struct{}

func (mathParser) Trigger() []byte { return []byte{'$', '\\'} }

func (mathParser) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, _ := block.PeekLine()
	delimiter := []byte("$")
	if bytes.HasPrefix(line, []byte("$$")) {
		delimiter = []byte("$$")
	}
	isEnvironment := line[0] == '\\'
	if isEnvironment {
		opening, _, isClosed := bytes.Cut(line[:min(len(line), 20)], []byte("}"))
		name, isBegin := bytes.CutPrefix(opening, []byte(`\begin{`))
		if !isClosed || !isBegin {
			return nil
		}
		delimiter = []byte(`\end{` + string(name) + "}")
	} else {
		block.Advance(len(delimiter))
	}
	var source []byte
	for {
		line, _ = block.PeekLine()
		if line == nil || len(source) > maxFormula {
			return nil
		}
		before, after, found := bytes.Cut(line, delimiter)
		source = append(source, before...)
		if !found {
			block.AdvanceLine()
			continue
		}
		// In "$5 or $6", and in "$HOME or `$PWD`", the signs are text.
		isPrice := len(delimiter) == 1 && len(after) > 0 && unicode.IsDigit(rune(after[0]))
		if len(source) == 0 || bytes.ContainsRune(source, '`') || isPrice {
			return nil
		}
		block.Advance(len(before) + len(delimiter))
		typed := string(source) + string(delimiter)
		if !isEnvironment {
			typed = string(delimiter) + typed
		}
		markup := `<code class="tex">` + html.EscapeString(typed) + "</code>"
		return ast.NewRawHTML(text.NewMultiLineValueFromString(markup, text.IdentityDecoder))
	}
}

// FormulaFiles are the files that [FormulaCode] needs.
func FormulaFiles() []npm.File { return []npm.File{npm.Temml, npm.TemmlStyle, npm.TemmlFont} }

// FormulaCode returns a script that defines setFormulas, and the style sheet for what that function makes.
// Neither refers to another file.
func FormulaCode(files map[npm.File][]byte) (script, style string) {
	font := "data:font/woff2;base64," + base64.StdEncoding.EncodeToString(files[npm.TemmlFont])
	style = strings.Replace(string(files[npm.TemmlStyle]), "url('Temml.woff2')", "url("+font+")", 1)
	return string(files[npm.Temml]) + "\n" + formulasJS, style
}
