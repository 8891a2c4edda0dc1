//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"

	"github.com/gophernb/gophernb/kernel/export"
	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
)

type object = map[string]any

func codeCell(source string, outputs ...object) object {
	outputs = append([]object{}, outputs...) // A nil slice would become null.
	return object{"cell_type": "code", "source": source, "execution_count": nil, "outputs": outputs}
}

func displayed(data display.Bundle) object {
	return object{"output_type": "display_data", "data": data, "metadata": object{}}
}

func printed(text string) object {
	return object{"output_type": "stream", "name": "stdout", "text": text}
}

// notebookOf returns a notebook that ends with a cell which prints "the end".
func notebookOf(cells ...object) string {
	cells = append(cells, codeCell(`fmt.Println("the", "end")`))
	for i, c := range cells {
		c["id"], c["metadata"] = fmt.Sprint("c", i), object{}
	}
	data, _ := json.Marshal(object{"nbformat": 4, "nbformat_minor": 5, "cells": cells,
		"metadata": object{"kernelspec": object{"name": "gophernb", "display_name": "Go", "language": "go"}}})
	return string(data)
}

func manyCells(n int) string {
	const (
		text = "## Part %d\n\nThe sum of the first $n$ numbers, by a `for` loop."
		code = `sum%d := 0 // of the numbers below %[1]d
for i := range %[1]d {
	sum%[1]d += i
}
fmt.Println("sum", sum%[1]d)`
	)
	var cells []object
	for i := range n - 1 {
		if i%5 == 4 {
			cells = append(cells, object{"cell_type": "markdown", "source": fmt.Sprintf(text, i/5+1)})
		} else {
			cells = append(cells, codeCell(fmt.Sprintf(code, i), printed("stored\n")))
		}
	}
	return notebookOf(cells...)
}

func longCell(lines int) string {
	var source strings.Builder
	for i := range lines / 5 {
		fmt.Fprintf(&source, `// f%d returns the length of a greeting.
func f%[1]d(n int) int {
	return len(fmt.Sprint("hello", n+%[1]d))
}

`, i)
	}
	return notebookOf(codeCell(source.String()))
}

// storedOutputs returns a notebook with about size bytes of outputs: half charts, and half printed lines.
func storedOutputs(size int) string {
	xs, ys := make([]float64, 2000), make([]float64, 2000)
	for i := range xs {
		xs[i], ys[i] = float64(i), float64(i*i%1009)
	}
	chart, _ := plot.Of(plot.Line(xs, ys))
	each := len(chart[display.HTML]) + len(chart[display.SVG])
	const line = "round 17: node 4 sends <Bid 23> to node 5\n"
	var cells []object
	for range size / each / 2 {
		lines := printed(strings.Repeat(line, each/len(line)))
		cells = append(cells, codeCell("1", displayed(chart)), codeCell("2", lines))
	}
	return notebookOf(cells...)
}

func oneCell(source string) func() string {
	return func() string { return notebookOf(codeCell(source)) }
}

// pageCases are notebooks of the usual large size, and of ten times that.
var pageCases = []struct {
	name     string
	notebook func() string
	runs     bool
}{
	{"1000-cells", func() string { return manyCells(1000) }, true},
	{"10000-cells", func() string { return manyCells(10_000) }, true},
	{"5000-lines", func() string { return longCell(5000) }, false},
	{"50000-lines", func() string { return longCell(50_000) }, false},
	{"5MB", func() string { return storedOutputs(5 << 20) }, false},
	{"50MB", func() string { return storedOutputs(50 << 20) }, false},
	{"chart-1e6", oneCell(`xs, ys := make([]float64, 1e6), make([]float64, 1e6)
for i := range xs { xs[i], ys[i] = float64(i), rand.NormFloat64() }
plot.Line(xs, ys)`), true},
	{"timeline-1e6", oneCell(`ids := make([]int, 1414)
for i := range ids { ids[i] = 1414 - i }
sim.Ring(ids...).Run(election.LCR)`), true},
	{"flood-1e5", oneCell(`for i := range 100_000 { fmt.Println("line", i) }`), true},
	{"flood-1e6", oneCell(`for i := range 1_000_000 { fmt.Println("line", i) }`), true},
}

// A frontEnd has the JavaScript by which a benchmark uses a notebook.
type frontEnd struct {
	name  string
	serve func(b *testing.B, content string) (url string)
	// ready and hasRun are conditions. edit puts the caret in the first cell.
	ready, scroller, edit, runAll, hasRun, save string
}

var frontEnds = []frontEnd{{
	name: "gophernb",
	serve: func(b *testing.B, content string) string {
		s := startServe(b)
		s.write("a.ipynb", content)
		return s.url + "notebooks/a.ipynb?token=" + s.token
	},
	ready:    `document.querySelector("#kernel.idle")`,
	scroller: `document.scrollingElement`,
	edit:     `document.querySelector(".cell .cm-content").focus()`,
	runAll:   `document.querySelector("#tool-runAll").click()`,
	hasRun: `document.querySelector("#spoken").textContent && document.querySelector("#kernel.idle") &&
		!document.querySelector(".cell[data-state=queued]")`,
	save: `const press = new KeyboardEvent("keydown", { key: "s", ctrlKey: true, bubbles: true });
		document.activeElement.dispatchEvent(press);
		while (document.querySelector("#saved").textContent !== "Saved") {
			await new Promise((resolve) => setTimeout(resolve, 10));
		}`,
}, {
	name: "jupyterlab",
	serve: func(b *testing.B, content string) string {
		s := served{t: b, dir: b.TempDir()}
		s.write("a.ipynb", content)
		return startJupyterLab(b, s.dir, "a.ipynb")
	},
	ready:    labIsIdle + ` && document.querySelector(".jp-Cell .cm-line")`,
	scroller: panel + `.content.outerNode`,
	edit:     `await ` + panel + `.content.scrollToItem(0); ` + panel + `.content.widgets[0].editor.focus()`,
	runAll:   `jupyterapp.commands.execute("notebook:run-all-cells").then(() => window.hasRun = true)`,
	hasRun:   `window.hasRun`,
	save:     `await jupyterapp.commands.execute("docmanager:save")`,
}}

const nextFrame = `await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))`

func (b *browser) script(statements string) {
	b.t.Helper()
	evaluate[bool](b, "(async () => { "+statements+"; return true })()")
}

// busy returns the processor time, in seconds, that the page's own thread has used.
func (b *browser) busy() float64 {
	result, err := chromedp.Call(b.ctx, performance.GetMetrics, cdp.Empty{})
	for _, m := range result.Metrics {
		if m.Name == "ThreadTime" {
			return m.Value
		}
	}
	b.t.Fatal("no ThreadTime: ", err)
	return 0
}

// measure reports what each of an action's n parts takes, by the clock and on the page's thread.
func measure(b *testing.B, tab *browser, name string, n int, action func()) {
	start, busy := time.Now(), tab.busy()
	action()
	if name == "open" { // The page has a new thread.
		busy = 0
	}
	b.ReportMetric(1000*time.Since(start).Seconds()/float64(n), name+"-ms")
	b.ReportMetric(1000*(tab.busy()-busy)/float64(n), name+"-cpu-ms")
	b.ReportMetric(0, "ns/op")
}

// open times loading a page and then scrolling through it, a third of a screen at a time from three places.
func (f frontEnd) open(b *testing.B, url string) *browser {
	tab := startBrowser(b)
	tab.patience = 5 * time.Minute
	if _, err := chromedp.Call(tab.ctx, performance.Enable, performance.EnableParams{}); err != nil {
		b.Fatal(err)
	}
	measure(b, tab, "open", 1, func() {
		tab.visit(url)
		tab.waitFor(f.ready)
		tab.script(nextFrame)
	})
	measure(b, tab, "scroll", 60, func() {
		tab.script(`const e = ` + f.scroller + `;
			for (let i = 0; i < 60; i++) {
				e.scrollTop = i % 20 ? e.scrollTop + 300 : e.scrollHeight * (40 - i) / 60;
				` + nextFrame + `;
			}
			e.scrollTop = 0`)
	})
	tab.script(nextFrame + ";" + nextFrame)
	return tab
}

// BenchmarkPage uses large notebooks in the page and in JupyterLab.
// The metric "scroll" is for one frame, and "key" is for a key and the frame that shows it.
func BenchmarkPage(b *testing.B) {
	for _, c := range pageCases {
		for _, f := range frontEnds {
			b.Run(c.name+"/"+f.name, func(b *testing.B) {
				if c.name == "10000-cells" && f.name == "jupyterlab" {
					b.Skip("this can take longer than a browser is kept")
				}
				tab := f.open(b, f.serve(b, c.notebook()))
				if c.runs {
					measure(b, tab, "run", 1, func() {
						tab.script(f.runAll)
						tab.waitFor(f.hasRun)
						tab.script(nextFrame)
					})
					const shownError = `document.querySelector(".printed.error")?.textContent ?? ""`
					if failure := evaluate[string](tab, shownError); failure != "" {
						b.Fatal(failure)
					}
				}
				tab.script(f.edit + ";" + nextFrame)
				const typed = "// a remark\r// and one more\r"
				measure(b, tab, "key", len(typed), func() {
					for _, key := range typed {
						tab.keys(string(key))
						tab.script(nextFrame)
					}
				})
				measure(b, tab, "save", 1, func() { tab.script(f.save) })
			})
		}
	}
}

// exported returns the address of a notebook as a page, with its stored outputs.
func exported(t testing.TB, content string) string {
	s := served{t: t, dir: t.TempDir()}
	nb, err := notebook.Parse("a.ipynb", []byte(content))
	if err != nil {
		t.Fatal(err)
	}
	s.write("a.html", string(export.Options{}.HTML(t.Context(), nb, func(err error) { t.Error(err) })))
	return "file://" + filepath.Join(s.dir, "a.html")
}

// BenchmarkExportedPage opens the same notebooks as pages. Those without stored outputs are left out.
func BenchmarkExportedPage(b *testing.B) {
	page := frontEnd{ready: `document.readyState === "complete"`, scroller: `document.scrollingElement`}
	for _, c := range pageCases[:6] {
		b.Run(c.name, func(b *testing.B) {
			page.open(b, exported(b, c.notebook()))
		})
	}
}
