// Package export turns a notebook that has just been run into a document: one HTML page, or Markdown with image files.
//
// The HTML that cells show goes into a page with its scripts, since the cells themselves were trusted to run.
// HTML in Markdown is limited to what formats text.
package export

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"html"
	"path/filepath"
	"strings"

	"github.com/gophernb/gophernb/internal/npm"
	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot/echarts"
)

var (
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
)

// A page is an HTML document under construction.
type page struct {
	Options
	nb   *notebook.Notebook
	warn func(error)
	body *pieces

	headings []heading
	ids      map[string]bool
	// charts is the place in body before the first output that needs ECharts, or nil.
	charts                       *string
	figures                      int
	failed, hasCode, hasFormulas bool
}

type heading struct {
	level    int
	id, text string
}

// HTML returns nb as one page that needs no other file. It calls warn for each thing that it cannot put in.
func (o Options) HTML(ctx context.Context, nb *notebook.Notebook, warn func(error)) []byte {
	p := &page{Options: o, nb: nb, warn: warn, body: newPieces(), ids: map[string]bool{}}
	head := p.body.reserve()
	p.cells()
	if p.charts != nil {
		if script, err := echarts.Script(ctx); err != nil {
			warn(fmt.Errorf("with no network, the page's charts will be still pictures: %w", err))
		} else {
			*p.charts = "<script>" + string(script) + "</script>\n"
		}
	}

	name, top := filepath.Base(nb.Path), ""
	title, headings := nb.Title(), p.headings
	if len(headings) > 0 && headings[0].level == 1 {
		title, headings = cmp.Or(title, headings[0].text), headings[1:]
	} else {
		title = cmp.Or(title, strings.TrimSuffix(name, filepath.Ext(name)))
		top = `<div class="text"><h1>` + html.EscapeString(title) + "</h1></div>\n"
	}
	if p.failed {
		top = `<p class="stopped">This run stopped at <a href="#gophernb-error">an error</a>.</p>` + "\n" + top
	} else if o.Stopped {
		top = `<p class="stopped">This run stopped before its end.</p>` + "\n" + top
	}
	if p.hasCode {
		top = `<label class="switch"><input type="checkbox" id="gophernb-hide-code"> Hide code</label>` + "\n" + top
	}
	*head = fmt.Sprintf(`<!DOCTYPE html>
<html>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="gophernb">
<title>%[1]s</title>
<link rel="icon" href="data:,">
<style>
%[2]s</style>
</head>
<body>
%[3]s<main>
%[4]s`, html.EscapeString(title), pageCSS, contents(headings), top)
	p.printf("<footer>%s</footer>\n</main>\n", factsHTML(o.Origin.facts(nb)))
	if p.hasFormulas {
		p.setFormulas(ctx)
	}
	p.printf("<script>\n%s</script>\n</body>\n</html>\n", pageJS)
	return p.body.bytes()
}

// setFormulas adds Temml, and has it set the formulas before it.
func (p *page) setFormulas(ctx context.Context) {
	files, err := npm.Get(ctx, FormulaFiles()...)
	if err != nil {
		p.warn(fmt.Errorf("the page's formulas will be shown as they were typed: cannot get Temml: %w", err))
		return
	}
	script, style := FormulaCode(files)
	p.printf("<style>\n%s</style>\n<script>\n%s\nsetFormulas(document.body);\n</script>\n", style, script)
}

// contents lists the two highest levels of headings, if there are enough to be of use.
func contents(headings []heading) string {
	if len(headings) < 3 {
		return ""
	}
	top := headings[0].level
	for _, h := range headings {
		top = min(top, h.level)
	}
	var b strings.Builder
	b.WriteString("<nav><details><summary>Contents</summary>\n")
	for _, h := range headings {
		if h.level <= top+1 {
			id, text := html.EscapeString(h.id), html.EscapeString(h.text)
			fmt.Fprintf(&b, "<a class=\"depth%d\" href=\"#%s\">%s</a>\n", h.level-top, id, text)
		}
	}
	return b.String() + "</details></nav>\n"
}

func (p *page) printf(format string, args ...any) { p.body.add(fmt.Sprintf(format, args...)) }

func (p *page) cell(c *notebook.Cell) {
	source, outputs := p.parts(c)
	if source == "" && len(outputs) == 0 {
		return
	}
	switch c.Type {
	case notebook.Markdown:
		p.printf("<div class=\"text\">\n%s</div>\n", p.markdown(c, c.Source))
	case notebook.Raw:
		p.printf("<pre class=\"raw\">\n%s</pre>\n", html.EscapeString(c.Source))
	case notebook.Code:
		count := ""
		if c.Count > 0 && source != "" {
			count = fmt.Sprintf(` data-count="%d"`, c.Count)
		}
		p.printf("<div class=\"cell\"%s>\n", count)
		if source != "" {
			p.hasCode = true
			code := highlight(strings.TrimRight(source, "\r\n"))
			p.printf("<pre class=\"code\"><code>%s</code></pre>\n", inBlocks(code))
		}
		for _, o := range outputs {
			p.output(c, o)
		}
		p.printf("</div>\n")
	}
}

func (p *page) output(c *notebook.Cell, o *notebook.Output) {
	switch o.Type {
	case notebook.Stream:
		p.printed(`class="printed `+html.EscapeString(o.Name)+`"`, o.Text)
		return
	case notebook.Error:
		attributes := `class="printed error"`
		if !p.failed && !c.HasTag(notebook.RaisesException) {
			p.failed, attributes = true, attributes+` id="gophernb-error"`
		}
		p.printed(attributes, strings.Join(o.Traceback, "\n"))
		return
	}
	picture, isPicture := pictureOf(o.Data)
	switch {
	case o.Data[display.HTML] != "":
		p.shownHTML(o.Data)
		if isPicture && hasScript(o.Data) && countFigures(o.Data) == 0 { // A cell's own live figure.
			p.picture("shown on-paper", picture, caption(o.Data))
		}
	case o.Data[display.Markdown] != "":
		p.printf("<div class=\"shown text\">%s</div>\n", p.markdown(c, o.Data[display.Markdown]))
	case isPicture:
		p.picture("shown", picture, caption(o.Data))
	default:
		p.printed(`class="printed"`, o.Data[display.Text])
	}
}

func (p *page) shownHTML(b display.Bundle) {
	if p.charts == nil && echarts.UsedBy(b[display.HTML]) {
		p.charts = p.body.reserve()
	}
	script := "<script"
	if countFigures(b) > 0 {
		p.figures++
		if p.figures > eagerFigures {
			script += ` type="text/gophernb-later"`
		}
	}
	p.body.add(`<div class="shown">`)
	p.body.later(func() string {
		return strings.ReplaceAll(render(addPaperCopies(fragment(b[display.HTML]))), "<script", script)
	})
	p.body.add("</div>\n")
}

func (p *page) picture(class string, picture image, description string) {
	p.body.add(`<div class="` + class + `"><img src="`)
	p.body.later(picture.uri)
	p.printf("\" alt=\"%s\"></div>\n", html.EscapeString(description))
}

func hasScript(b display.Bundle) bool { return strings.Contains(b[display.HTML], "<script") }

func (p *page) printed(attributes, text string) {
	if text != "" {
		// A browser drops the newline that follows <pre>.
		p.body.add("<pre "+attributes+">\n", inBlocks(terminalHTML(text)), "</pre>\n")
	}
}
