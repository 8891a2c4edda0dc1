package export

import (
	"encoding/base64"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
)

func contains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if unwanted, not := strings.CutPrefix(want, "!"); strings.Contains(got, unwanted) == not {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

// pageOf returns the page of these cells, less its style and script.
func pageOf(t testing.TB, cells ...*notebook.Cell) string {
	nb := &notebook.Notebook{Path: "dir/a<b>.ipynb", Cells: cells}
	page := string(Options{}.HTML(t.Context(), nb, func(err error) { t.Error(err) }))
	return strings.NewReplacer(pageCSS, "", "<script>\n"+pageJS+"</script>", "").Replace(page)
}

func prose(source string) *notebook.Cell {
	return &notebook.Cell{Type: notebook.Markdown, Source: source}
}

func code(outputs ...*notebook.Output) *notebook.Cell {
	return &notebook.Cell{Type: notebook.Code, Source: `x := "</pre>"`, Count: 1, Outputs: outputs}
}

func shown(b display.Bundle) *notebook.Output {
	return &notebook.Output{Type: notebook.Display, Data: b}
}

func TestTitleAndContents(t *testing.T) {
	contains(t, pageOf(t, prose("# A &lt; *B*\n## One two\n### Sub\n#### Deep"), prose("## One two")),
		"<title>A &lt; B</title>", `<h2 id="One-two">`, `<a class="depth1" href="#Sub">Sub</a>`,
		`href="#One-two-4"`, `!href="#Deep"`, `!href="#A`)
	contains(t, pageOf(t, code()), "<title>a&lt;b&gt;</title>", "<h1>a&lt;b&gt;</h1>", "!<nav>")
}

func TestProse(t *testing.T) {
	for source, wants := range map[string][]string{
		"| a |\n|--:|\n| 1 |":                       {"<table>", "right", ">1</td>"},
		"```go\nif a < 1 {}\n```":                   {`<span class="go-keyword">if</span> a &lt; `},
		"List<T> and <b>bold":                       {"List&lt;T&gt; and <b>bold</b>"},
		"<script>alert(1)</script>":                 {"&lt;script&gt;alert(1)&lt;/script&gt;", "!<script>"},
		"<plaintext><i>a</i>":                       {"&lt;plaintext&gt;<i>a</i>"},
		"</div></main>after <!-- note -->":          {"&lt;/main&gt;after", "!note"},
		"<p onclick=\"f()\" align=center>a":         {`<p align="center">`},
		"<a href=\" Java\tScript:f()\">a</a>":       {"<a>a</a>"},
		"[a](javascript:f()) [b](https://b.test/c)": {"<a>a</a>", `href="https://b.test/c"`},
	} {
		contains(t, pageOf(t, prose(source)), wants...)
	}
}

func TestFormulasAreKeptAsTyped(t *testing.T) {
	for source, want := range map[string]string{
		"$a_1 * b_{i} * 2$":                        `<code class="tex">$a_1 * b_{i} * 2$</code>`,
		"$$\n\\frac{n}{2} <b>\n$$":                 "<code class=\"tex\">$$\n\\frac{n}{2} &lt;b&gt;\n$$</code>",
		"\\begin{align*}a \\\\ b\\end{align*} \\*": `<code class="tex">\begin{align*}a \\ b\end{align*}</code> *`,
		"$5 or $6, `$a$`, \\$b\\$":                 "$5 or $6, <code>$a$</code>, $b$",
	} {
		contains(t, Formatted(source), want)
	}
	contains(t, pageOf(t, prose("$5 or $6")), "!setFormulas")
}

func TestFormulasWithoutTemml(t *testing.T) {
	for _, name := range []string{"PATH", "HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
	var warning string
	nb := &notebook.Notebook{Cells: []*notebook.Cell{prose("$n^2$")}}
	page := Options{}.HTML(t.Context(), nb, func(err error) { warning = err.Error() })
	contains(t, string(page), "$n^2$", "!setFormulas")
	contains(t, warning, "shown as they were typed", "npm")
}

func TestOutputs(t *testing.T) {
	page := pageOf(t, code(
		&notebook.Output{Type: notebook.Stream, Name: "stdout", Text: "\n10%\r<b>\x1b[1;31mred\x1b[0m\x1b[K\r\n"},
		shown(display.Bundle{display.Text: "unseen", display.HTML: "<div><script>a<b</script><table>"}),
		shown(display.Bundle{display.Text: `"pic"`, display.SVG: "<svg/>"}),
		shown(display.Bundle{display.HTML: "<script>live()</script>", display.PNG: "AAAA"}),
		shown(display.Bundle{display.Text: "unseen", display.Markdown: "**bold**"}),
		&notebook.Output{Type: notebook.Error, Traceback: []string{"<-c", "line"}},
	))
	contains(t, page, "&#34;&lt;/pre&gt;&#34;",
		">\n\n&lt;b&gt;<span class=\"ansi-bold ansi-1\">red</span>\n</pre>", "!10%", "!unseen",
		"<div><script>a<b</script><table></table></div></div>",
		`src="data:image/svg+xml;base64,PHN2Zy8+" alt="&#34;pic&#34;"`,
		"live()</script></div>\n<div class=\"shown on-paper\"><img src=\"data:image/png;base64,AAAA\"",
		"<strong>bold</strong>", "id=\"gophernb-error\">\n&lt;-c\nline", "This run stopped")
}

// illustrated returns a notebook with attached, local, missing and remote images.
func illustrated(t *testing.T) *notebook.Notebook {
	dir := t.TempDir()
	for name, data := range map[string]string{"my pic.PNG": "local", "key": "secret"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(data), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	nb, err := notebook.Parse(filepath.Join(dir, "a.ipynb"), []byte(`{"nbformat": 4, "cells": [{"cell_type": "markdown",
		"attachments": {"a b.svg": {"image/svg+xml": "PHN2Zy8+"}},
		"source": "![a](attachment:a%20b.svg) <img src='my pic.PNG' width=9> ![](key)`+
		` ![](gone.png) ![](https://b.test/c.png) my pic.PNG"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	return nb
}

func TestImagesAreInlined(t *testing.T) {
	var warnings string
	page := string(Options{}.HTML(t.Context(), illustrated(t), func(err error) { warnings += err.Error() + "\n" }))
	encode := base64.StdEncoding.EncodeToString
	contains(t, page, "data:image/svg+xml;base64,PHN2Zy8+", "data:image/png;base64,"+encode([]byte("local")),
		`src="https://b.test/c.png"`, "!"+encode([]byte("secret")))
	contains(t, warnings, "key is not named like an image", "gone.png: ", "!c.png")
}

func TestMarkdown(t *testing.T) {
	nb := illustrated(t)
	nb.Cells = append(nb.Cells, code(
		&notebook.Output{Type: notebook.Stream, Text: "```\n\x1b[1m# text\n"},
		shown(display.Bundle{display.Text: "a [b]\nmore", display.SVG: "<svg>3</svg>",
			display.HTML: "<script></script>"}),
		shown(display.Bundle{display.HTML: "<p>a\n\n*b*"}),
	))
	text, files := Options{}.Markdown(nb, "my files", func(error) {})
	want := "![a](my%20files/figure-1.svg) <img src='my%20files/figure-2.png' width=9>" +
		" ![](key) ![](gone.png) ![](https://b.test/c.png) my pic.PNG\n\n" +
		"```go\nx := \"</pre>\"\n```\n\n``````text\n```\n# text\n``````\n\n" +
		"![a \\[b\\]](my%20files/figure-3.svg)\n\n<div><p>a&#10;&#10;*b*</p></div>\n"
	want += "\n***\n\n```text\nMade by: "
	if !strings.HasPrefix(string(text), want) {
		t.Errorf("got:\n%s\nwant:\n%s", text, want)
	}
	var got string
	for _, f := range files {
		got += f.Name + "=" + string(f.Data) + " "
	}
	contains(t, got, "figure-1.svg=<svg/> figure-2.png=local figure-3.svg=<svg>3</svg>")
}

func TestHighlight(t *testing.T) {
	contains(t, highlight("%time it's\nfor f(1, nil) // c"),
		`<span class="go-magic">%time it&#39;s</span>`,
		`"go-keyword">for<`, `"go-call">f<`, `"go-constant">nil<`, `"go-comment">// c<`)
}

func TestRandomText(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	const samples = "a,if,1,0x,.,\n, ,\",',`,/*,*/,//,%,!,<,&,é,(,{,},^,_,\\,\\frac," +
		"\\begin{cases},\\end{cases},\\\\,$,$$," +
		"<div>,</div>,<table>,<!--,<script>,<svg>"
	pieces := strings.Split(samples, ",")
	for range 2000 {
		var text string
		for range random.IntN(14) {
			text += pieces[random.IntN(len(pieces))]
		}
		if got := textOf(fragment(highlight(text))); got != text {
			t.Fatalf("highlighting changed %q to %q", text, got)
		}
		nb := &notebook.Notebook{Cells: []*notebook.Cell{prose(text), prose("$" + text + "$")}}
		made := string(Options{}.HTML(t.Context(), nb, func(error) {}))
		made, _, _ = strings.Cut(made, "</main>\n<style>") // Temml would take long to parse.
		page := fragment(made)
		var footers int
		for n := range page.Descendants() {
			if n.Data == "footer" && n.Parent.Data == "main" {
				footers++
			}
		}
		if footers != 1 {
			t.Fatalf("%q broke out of its cell", text)
		}
	}
}

func BenchmarkHTML(b *testing.B) {
	var cells []*notebook.Cell
	for range 500 {
		cells = append(cells, prose("## Part\n\nSome *words* on $n \\log n$.\n\n| a | b |\n|---|---|\n| 1 | 2 |"),
			code(&notebook.Output{Type: notebook.Stream, Text: strings.Repeat("a line\n", 20)},
				shown(display.Bundle{display.HTML: `<img src="` + strings.Repeat("A", 20000) + `">`})))
	}
	for b.Loop() {
		b.SetBytes(int64(len(Options{}.HTML(b.Context(), &notebook.Notebook{Cells: cells}, nil))))
	}
}

// A counterexample is one output: a live figure, a table of steps and the line that replays it.
func TestFigureKeepsItsTableAndText(t *testing.T) {
	b := plot.Sequence([]int{1, 2}).Titled("Story").Display()
	b[display.HTML] += plot.NewTable("step").Add("lose 1>2").Display()[display.HTML] + `<pre>Replay("a&gt;b")</pre>`
	page := pageOf(t, code(shown(b)))
	contains(t, page, `</script></div><div class="on-paper"><img src="data:image/svg+xml`, "!shown on-paper")

	nb := &notebook.Notebook{Cells: []*notebook.Cell{code(shown(b))}}
	text, files := Options{}.Markdown(nb, "f", func(err error) { t.Error(err) })
	contains(t, string(text), "[Story: chart](f/figure-1.svg)", ">lose 1&gt;2</td>",
		"```text\nReplay(\"a>b\")\n```", "!<script")
	if len(files) != 1 || string(files[0].Data) != b[display.SVG] {
		t.Errorf("got %d files, and not just the figure", len(files))
	}
}
