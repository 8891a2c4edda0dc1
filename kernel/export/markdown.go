package export

import (
	"bytes"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/stdlib/display"
)

// A File is an image that a Markdown document links to.
type File struct {
	Name string
	Data []byte
}

// A document is a Markdown file under construction.
type document struct {
	Options
	nb     *notebook.Notebook
	folder string
	warn   func(error)
	blocks *pieces // Each is followed by a blank line.
	files  []File
}

// Markdown returns nb as Markdown, and the images that belong in the named folder beside it.
// It calls warn for each thing that it cannot put in.
func (o Options) Markdown(nb *notebook.Notebook, folder string, warn func(error)) ([]byte, []File) {
	d := &document{Options: o, nb: nb, folder: folder, warn: warn, blocks: newPieces()}
	if o.Stopped {
		d.add("**This run stopped before its end.**")
	}
	for _, c := range nb.Cells {
		switch source, outputs := o.parts(c); c.Type {
		case notebook.Markdown:
			d.text(c, source)
		case notebook.Raw:
			d.add(source)
		case notebook.Code:
			d.fence("go", source)
			for _, output := range outputs {
				d.output(c, output)
			}
		}
	}
	d.add("***")
	d.fence("text", factsText(o.Origin.facts(nb)))
	return bytes.TrimSuffix(d.blocks.bytes(), []byte("\n")), d.files
}

func (d *document) add(block string) {
	if strings.TrimSpace(block) != "" {
		d.blocks.add(strings.Trim(strings.ReplaceAll(block, "\r\n", "\n"), "\n"), "\n\n")
	}
}

// fence adds a code block that nothing in text can close.
func (d *document) fence(language, text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	fence := "```"
	for strings.Contains(text, fence) {
		fence += fence
	}
	d.add(fence + language + "\n" + strings.TrimRight(text, "\r\n") + "\n" + fence)
}

// link adds img to the files and returns its address.
func (d *document) link(img image) string {
	name := fmt.Sprintf("figure-%d%s", len(d.files)+1, img.ext)
	d.files = append(d.files, File{name, img.data})
	return url.PathEscape(d.folder) + "/" + name
}

// text adds Markdown, with its attachments and local images among the files.
func (d *document) text(c *notebook.Cell, source string) {
	if !strings.Contains(source, "![") && !strings.Contains(source, "<") { // It can have no image.
		d.add(source)
		return
	}
	seen, links := map[string]bool{}, map[string]string{}
	for n := range parseMarkdown(source).Descendants() {
		if n.DataAtom != atom.Img {
			continue
		}
		src := attribute(n, "src").Val
		if seen[src] {
			continue
		}
		seen[src] = true
		if img, ok := d.findImage(d.nb, c, src, d.warn); ok {
			links[src] = d.link(img)
			if plain := unescape(src); utf8.ValidString(plain) {
				links[plain] = links[src]
			}
		}
	}
	d.add(relink(source, links))
}

// relink replaces addresses in Markdown, all in one pass.
func relink(source string, links map[string]string) string {
	var known []string
	for _, address := range slices.Sorted(maps.Keys(links)) { // In order, the regexp shares their beginnings.
		known = append(known, regexp.QuoteMeta(address))
	}
	if known == nil {
		return source
	}
	// An address stands in brackets, in quotes or in a reference's definition.
	address, err := regexp.Compile(`(?:[(<"'=]|\]:\s*)(` + strings.Join(known, "|") + `)(?:[\s)>"']|$)`)
	if err != nil { // Megabytes of addresses.
		return source
	}
	var b strings.Builder
	done := 0
	for _, m := range address.FindAllStringSubmatchIndex(source, -1) {
		b.WriteString(source[done:m[2]] + links[source[m[2]:m[3]]])
		done = m[3]
	}
	return b.String() + source[done:]
}

func (d *document) output(c *notebook.Cell, o *notebook.Output) {
	picture, isPicture := pictureOf(o.Data)
	switch {
	case o.Type == notebook.Stream:
		d.fence("text", terminalText(o.Text))
	case o.Type == notebook.Error:
		d.fence("text", terminalText(strings.Join(o.Traceback, "\n")))
	case isComposite(o.Data):
		d.composite(o.Data)
	case isPicture:
		d.picture(picture, caption(o.Data))
	case o.Data[display.Markdown] != "":
		d.text(c, o.Data[display.Markdown])
	case o.Data[display.HTML] != "" && !hasScript(o.Data):
		d.blocks.later(func() string { return htmlBlock(fragment(o.Data[display.HTML])) })
	default:
		d.fence("text", terminalText(o.Data[display.Text]))
	}
}

func (d *document) picture(picture image, description string) {
	escaper := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "<", `\<`, "`", "\\`")
	d.add("![" + escaper.Replace(description) + "](" + d.link(picture) + ")")
}

// composite adds the figures of an output as pictures, with the tables and text among them.
func (d *document) composite(b display.Bundle) {
	root := fragment(b[display.HTML])
	for _, part := range slices.Collect(root.ChildNodes()) {
		figures := figuresIn(part)
		for _, figure := range figures {
			if picture, description, ok := stillOf(figure); ok {
				d.picture(picture, description)
			}
		}
		switch {
		case len(figures) > 0:
		case part.DataAtom == atom.Pre:
			d.fence("text", textOf(part))
		case firstUnder(part, atom.Script) == nil && part.DataAtom != atom.Script:
			alone := fragment("")
			root.RemoveChild(part)
			alone.AppendChild(part)
			d.blocks.add(htmlBlock(alone))
		}
	}
}

// htmlBlock returns the content of root on one line, because Markdown takes HTML only up to the first blank line.
func htmlBlock(root *html.Node) string {
	return "<div>" + strings.ReplaceAll(render(root), "\n", "&#10;") + "</div>\n\n"
}
