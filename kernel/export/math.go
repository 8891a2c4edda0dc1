package export

import (
	"bytes"
	"html"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
)

// mathParser finds $formulas$, $$displayed formulas$$ and environments such as \begin{align} in Markdown.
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
		name, _, _ := bytes.Cut(line[:min(len(line), 20)], []byte("}"))
		name, ok := bytes.CutPrefix(name, []byte(`\begin{`))
		if _, known := lookUp(texEnvironments, strings.TrimSuffix(string(name), "*")); !ok || !known {
			return nil
		}
		delimiter = []byte(`\end{` + string(name) + "}")
	} else {
		block.Advance(len(delimiter))
	}
	var source []byte
	for {
		line, _ = block.PeekLine()
		if line == nil || len(source) > 10*maxTokens {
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
		if isEnvironment {
			source, delimiter = append(source, delimiter...), []byte("$$")
		}
		markup := mathML(string(source), string(delimiter))
		return ast.NewRawHTML(text.NewMultiLineValueFromString(markup, text.IdentityDecoder))
	}
}

// mathML translates the TeX that running text uses: symbols, scripts, accents, fractions, roots, sums and tables.
// A formula with anything else is shown as it was typed.
func mathML(source, delimiter string) string {
	f := formula{tokens: texTokenRE().FindAllString(source, -1)}
	f.failed = len(f.tokens) > maxTokens
	markup := f.row("")
	switch {
	case f.failed:
		return "<code>" + html.EscapeString(delimiter+source+delimiter) + "</code>"
	case delimiter == "$$":
		return `<math display="block">` + markup + "</math>"
	}
	return "<math>" + markup + "</math>"
}

var texTokenRE = sync.OnceValue(func() *regexp.Regexp {
	const commandWithWord = `\\(?:begin|end|text|textrm|mathrm|mathit|texttt|operatorname)\{[^{}\\]*\}`
	return regexp.MustCompile(`(?s)` + commandWithWord + `|\\[a-zA-Z]+|\\.|[0-9]+(?:\.[0-9]+)?|\S`)
})

// A formula is the tokens that are left to translate.
type formula struct {
	tokens []string
	failed bool
}

func (f *formula) take(token string) bool {
	found := len(f.tokens) > 0 && f.tokens[0] == token
	if found {
		f.tokens = f.tokens[1:]
	}
	return found
}

// row translates terms up to the token end, or all of them if end is empty.
func (f *formula) row(end string) string {
	var b strings.Builder
	for !f.failed && !f.take(end) && (end != "" || len(f.tokens) > 0) {
		b.WriteString(f.term())
	}
	return element("mrow", b.String())
}

// term translates an atom with its subscript and superscript.
func (f *formula) term() string {
	first := ""
	if len(f.tokens) > 0 {
		first = strings.TrimPrefix(f.tokens[0], `\`)
	}
	base, sub, sup := f.atom(), "", ""
	f.take(`\limits`)
	for range 2 {
		if sub == "" && f.take("_") {
			sub = f.argument()
		} else if sup == "" && f.take("^") {
			sup = f.argument()
		}
	}
	tags := [...]string{"msub", "msup", "msubsup"}
	if first == "sum" || first == "prod" {
		tags = [...]string{"munder", "mover", "munderover"}
	}
	switch {
	case sub != "" && sup != "":
		base = element(tags[2], base+sub+sup)
	case sup != "":
		base = element(tags[1], base+sup)
	case sub != "":
		base = element(tags[0], base+sub)
	}
	if strings.Contains(texFunctions, " "+first+" ") {
		return thinSpace + base + thinSpace
	}
	return base
}

// argument is like atom, but takes one digit of a number, as TeX does.
func (f *formula) argument() string {
	if len(f.tokens) > 0 && len(f.tokens[0]) > 1 && unicode.IsDigit(rune(f.tokens[0][0])) {
		digit := f.tokens[0][:1]
		f.tokens[0] = f.tokens[0][1:]
		return element("mn", digit)
	}
	return f.atom()
}

// atom translates the next token, with the arguments that it takes.
func (f *formula) atom() string {
	if f.failed || len(f.tokens) == 0 {
		f.failed = true
		return ""
	}
	token := f.tokens[0]
	f.tokens = f.tokens[1:]
	if markup, ok := f.construct(token); ok {
		return markup
	}
	switch token {
	case "{":
		return f.row("}")
	case `\frac`, `\tfrac`, `\dfrac`:
		return element("mfrac", f.argument()+f.argument())
	case `\binom`:
		return `<mrow><mo>(</mo><mfrac linethickness="0">` + f.argument() + f.argument() + "</mfrac><mo>)</mo></mrow>"
	case `\sqrt`:
		if f.take("[") {
			degree := f.row("]")
			return element("mroot", f.argument()+degree)
		}
		return element("msqrt", f.argument())
	case `\left`:
		return element("mrow", f.fence()+f.row(`\right`)+f.fence())
	case `\,`, `\;`, `\:`, `\ `, "~":
		return thinSpace
	case `\quad`, `\qquad`:
		return `<mspace width="1em"></mspace>`
	case "}", "^", "_", "&":
		f.failed = true
		return ""
	}
	return f.symbol(token)
}

// symbol translates a token that takes no arguments: a letter, a number, a sign, a function's name or some text.
func (f *formula) symbol(token string) string {
	if name, isCommand := strings.CutPrefix(token, `\`); isCommand {
		if _, words, ok := strings.Cut(name, "{"); ok && words != "" && !strings.HasPrefix(name, "end{") {
			unbroken := strings.ReplaceAll(strings.TrimSuffix(words, "}"), " ", "\u00a0")
			return element("mtext", html.EscapeString(unbroken))
		}
		if strings.Contains(texFunctions, " "+name+" ") {
			return element("mi", name)
		}
		symbol, known := lookUp(texSymbols, name)
		token, f.failed = symbol, !known
	}
	switch r, _ := utf8.DecodeRuneInString(token); {
	case unicode.IsDigit(r):
		return element("mn", token)
	case unicode.Is(unicode.Greek, r) && unicode.IsUpper(r), strings.ContainsRune("/|∞…", r):
		return `<mi mathvariant="normal">` + token + "</mi>"
	case unicode.IsLetter(r):
		return element("mi", token)
	case strings.ContainsRune("()[]{}⌊⌋⌈⌉⟨⟩", r):
		return `<mo stretchy="false">` + token + "</mo>"
	}
	return element("mo", html.EscapeString(signs.Replace(token)))
}

var signs = strings.NewReplacer("-", "−", "'", "′", "*", "∗")

// fence translates the bracket after \left or \right, which grows with what it holds.
func (f *formula) fence() string {
	if f.take(".") {
		return ""
	}
	return strings.Replace(f.atom(), ` stretchy="false"`, "", 1)
}

func element(tag, content string) string { return "<" + tag + ">" + content + "</" + tag + ">" }

const (
	thinSpace    = `<mspace width="0.17em"></mspace>`
	texFunctions = " log lg ln exp min max lim sin cos tan gcd det Pr sup inf arg mod bmod "
	texSymbols   = " alpha=α beta=β gamma=γ delta=δ epsilon=ϵ varepsilon=ε zeta=ζ eta=η theta=θ" +
		" kappa=κ lambda=λ mu=μ nu=ν xi=ξ pi=π rho=ρ sigma=σ tau=τ phi=ϕ varphi=φ chi=χ psi=ψ omega=ω ell=ℓ" +
		" Gamma=Γ Delta=Δ Theta=Θ Lambda=Λ Pi=Π Sigma=Σ Phi=Φ Psi=Ψ Omega=Ω le=≤ leq=≤ ge=≥ geq=≥ ne=≠ neq=≠" +
		" lt=< gt=> ll=≪ gg=≫ approx=≈ sim=∼ equiv=≡ propto=∝ prec=≺ parallel=∥ mid=∣ cdot=⋅ times=× div=÷" +
		" pm=± sum=∑ prod=∏ int=∫ infty=∞ dots=… ldots=… cdots=⋯ vdots=⋮ ddots=⋱ partial=∂ nabla=∇ circ=∘" +
		" ast=∗ star=⋆ oplus=⊕ otimes=⊗ top=⊤ bot=⊥ perp=⊥ prime=′ simeq=≃ cong=≅ preceq=⪯ succ=≻ supset=⊃" +
		" supseteq=⊇ bigcup=⋃ bigcap=⋂ lnot=¬ Box=□ Diamond=◇ models=⊨ vdash=⊢ leadsto=⇝ leftrightarrow=↔" +
		" Leftarrow=⇐ nrightarrow=↛ lVert=‖ rVert=‖ lvert=| rvert=| in=∈ notin=∉ subset=⊂ subseteq=⊆ cup=∪" +
		" cap=∩ setminus=∖ emptyset=∅ forall=∀ exists=∃ neg=¬ land=∧ wedge=∧ lor=∨ vee=∨ to=→ rightarrow=→" +
		" leftarrow=← gets=← Rightarrow=⇒ implies=⟹ iff=⟺ Leftrightarrow=⇔ mapsto=↦ lfloor=⌊ rfloor=⌋ lceil=⌈" +
		" rceil=⌉ langle=⟨ rangle=⟩ {={ }=} |=‖ %=% #=# _=_ &=& "
)
