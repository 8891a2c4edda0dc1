package export

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	mdhtml "github.com/yuin/goldmark/v2/renderer/html"
	"github.com/yuin/goldmark/v2/util"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/gophernb/gophernb/kernel/notebook"
)

var converter = sync.OnceValues(func() (parser.Parser, mdhtml.Renderer) {
	formulas := parser.WithInlineParsers(util.Prioritized[parser.InlineParser](mathParser{}, 150))
	return parser.New(parser.WithExtensions(extension.NewGFMParser()), formulas),
		mdhtml.New(mdhtml.WithExtensions(extension.NewGFMHTMLRenderer()), mdhtml.WithUnsafe())
})

// markdown returns Markdown from cell c as HTML, and notes its headings.
func (p *page) markdown(c *notebook.Cell, source string) string {
	root := parseMarkdown(source)
	for _, n := range slices.Collect(root.Descendants()) {
		switch n.DataAtom {
		case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
			p.heading(n)
		case atom.Img:
			src := attribute(n, "src")
			if img, ok := p.findImage(p.nb, c, src.Val, p.warn); ok {
				src.Val = img.uri()
			}
		case atom.Code:
			isFormula := slices.Contains(n.Attr, html.Attribute{Key: "class", Val: "tex"})
			p.hasFormulas = p.hasFormulas || isFormula
		}
	}
	return render(highlightGo(root))
}

// Formatted returns Markdown as HTML that runs no code, with its formulas marked for setFormulas. It reads no files.
func Formatted(markdown string) string { return render(highlightGo(parseMarkdown(markdown))) }

// highlightGo colours the blocks of Go under root, which it returns.
func highlightGo(root *html.Node) *html.Node {
	for n := range root.Descendants() {
		if n.DataAtom == atom.Code && slices.Contains(n.Attr, html.Attribute{Key: "class", Val: "language-go"}) {
			highlighted := &html.Node{Type: html.RawNode, Data: highlight(textOf(n))}
			n.FirstChild, n.LastChild = highlighted, highlighted
		}
	}
	return root
}

// heading gives n the id that it has in Jupyter, so that links to it work in both.
func (p *page) heading(n *html.Node) {
	text := strings.TrimSpace(textOf(n))
	id := attribute(n, "id")
	if id.Val == "" {
		id.Val = strings.ReplaceAll(text, " ", "-")
	}
	if p.ids[id.Val] {
		id.Val = fmt.Sprint(id.Val, "-", len(p.headings))
	}
	p.ids[id.Val] = true
	p.headings = append(p.headings, heading{int(n.Data[1] - '0'), id.Val, text})
}

// parseMarkdown returns a node that holds the formatted text.
func parseMarkdown(source string) *html.Node {
	p, r := converter()
	var out bytes.Buffer
	src := []byte(source)
	_ = r.Render(&out, src, p.Parse(src)) // A Buffer takes every write.
	return fragment(onlyFormatting(&out))
}

const (
	formattingTags = " a abbr b blockquote br caption center cite code col colgroup dd del details" +
		" div dl dt em figcaption figure font h1 h2 h3 h4 h5 h6 hr i img input ins kbd li mark ol p pre q s" +
		" samp small span strike strong sub summary sup table tbody td tfoot th thead tr tt u ul var math" +
		" mfrac mi mn mo mover mroot mrow mspace msqrt msub msubsup msup mtable mtd mtext mtr munder" +
		" munderover "
	formattingAttributes = " accent align alt checked class color colspan disabled display height href" +
		" id linethickness mathvariant name open rowspan size src start stretchy style title type valign width "
)

// onlyFormatting turns every other tag, such as <script> or the <T> of a generic type, into text.
// It also drops attributes that run code.
func onlyFormatting(source *bytes.Buffer) string {
	var b strings.Builder
	for z := html.NewTokenizer(source); z.Next() != html.ErrorToken; {
		raw := string(z.Raw())
		switch t := z.Token(); {
		case t.Type == html.CommentToken && strings.HasPrefix(raw, "<!--"):
		case t.Type == html.TextToken:
			b.WriteString(t.String())
		case strings.Contains(formattingTags, " "+t.Data+" "):
			t.Attr = slices.DeleteFunc(t.Attr, func(a html.Attribute) bool {
				return !strings.Contains(formattingAttributes, " "+a.Key+" ") || a.Key == "href" && runsCode(a.Val)
			})
			b.WriteString(t.String())
		default:
			z.NextIsNotRawText()
			b.WriteString(html.EscapeString(raw))
		}
	}
	return b.String()
}

// runsCode reports whether a link does. Browsers ignore spaces and control characters in its scheme.
func runsCode(link string) bool {
	visible := strings.FieldsFunc(strings.ToLower(link), func(r rune) bool { return r <= ' ' })
	return mdhtml.IsDangerousURL(strings.Join(visible, ""))
}

// fragment parses HTML as the content of a div, which it returns. An unclosed tag cannot reach past it.
func fragment(source string) *html.Node {
	root := &html.Node{Type: html.ElementNode, Data: "div", DataAtom: atom.Div}
	nodes, err := html.ParseFragment(strings.NewReader(source), root)
	if err != nil { // Nested too deeply.
		nodes = []*html.Node{{Type: html.TextNode, Data: source}}
	}
	for _, n := range nodes {
		root.AppendChild(n)
	}
	return root
}

// render returns the content of root as HTML.
func render(root *html.Node) string {
	var b strings.Builder
	for n := range root.ChildNodes() {
		_ = html.Render(&b, n) // What the parser built can be rendered.
	}
	return b.String()
}

// attribute returns an attribute of n, which it adds if need be.
func attribute(n *html.Node, key string) *html.Attribute {
	i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key })
	if i < 0 {
		i, n.Attr = len(n.Attr), append(n.Attr, html.Attribute{Key: key})
	}
	return &n.Attr[i]
}

func textOf(n *html.Node) string {
	var b strings.Builder
	for d := range n.Descendants() {
		if d.Type == html.TextNode {
			b.WriteString(d.Data)
		}
	}
	return b.String()
}
