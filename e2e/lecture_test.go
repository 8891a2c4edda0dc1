//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/stdlib/display"
)

const lecture = "../notebooks/ring-election.ipynb"

func readNotebook(t *testing.T, path string) *notebook.Notebook {
	t.Helper()
	nb, err := notebook.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	return nb
}

// runLecture runs the lecture with our own runner, and returns the path of the result less its extension.
func runLecture(t *testing.T) string {
	base := filepath.Join(t.TempDir(), "lecture")
	mustRun(t, binary, "run", lecture, "-o", base+".ipynb", "-o", base+".html")
	return base
}

// A census counts figures: all of them, those that have become interactive, and the charts that ECharts draws.
type census struct{ Figures, Live, Charts int }

// expectedFigures counts the lecture's figures as they are where scripts run.
func expectedFigures(t *testing.T, path string) (want census) {
	for _, c := range readNotebook(t, path).Cells {
		for _, o := range c.Outputs {
			page := o.Data[display.HTML]
			want.Figures += strings.Count(page, `<div class="gophernb-figure`)
			want.Live += strings.Count(page, "<script>")
			want.Charts += strings.Count(page, " data-gophernb-echarts")
		}
	}
	if want.Charts == 0 || want.Live <= want.Charts {
		t.Fatalf("the lecture lacks charts or timelines: %+v", want)
	}
	return want
}

// awaitFigures waits until the page shows these figures, each drawn at a readable size.
func awaitFigures(b *browser, want census) {
	b.t.Helper()
	count := func(n int) string { return ".length === " + strconv.Itoa(n) }
	b.waitFor(`(() => {
		const all = [...document.querySelectorAll(".gophernb-figure")];
		const drawn = (f) => {
			const picture = f.querySelector("img, svg");
			const isWide = picture?.getBoundingClientRect().width > 200;
			return isWide && (picture.naturalWidth > 0 || picture.querySelector("text"));
		};
		return all.filter(drawn)` + count(want.Figures) + ` &&
			all.filter((f) => f.matches("[data-live]"))` + count(want.Live) + ` &&
			all.filter((f) => f.querySelector("[_echarts_instance_] path"))` + count(want.Charts) + `;
	})()`)
}

// results returns what each cell printed and showed, whichever way its text was split into messages.
func results(nb *notebook.Notebook) (all []string) {
	for _, c := range nb.Cells {
		var shown strings.Builder
		for _, o := range c.Outputs {
			shown.WriteString(o.Text + o.Data[display.Text] + o.Data[display.SVG] + o.Data[display.HTML])
		}
		all = append(all, shown.String())
	}
	return all
}

func TestNbclientAgreesWithTheRunner(t *testing.T) {
	ours, theirs := runLecture(t)+".ipynb", filepath.Join(t.TempDir(), "nbclient.ipynb")
	mustRun(t, "python", "-c", `
import sys, nbclient, nbformat
nb = nbformat.read(sys.argv[1], as_version=4)
nbclient.NotebookClient(nb, timeout=300).execute()
nbformat.write(nb, sys.argv[2])`, lecture, theirs)
	expectedFigures(t, theirs)
	got, want := results(readNotebook(t, theirs)), results(readNotebook(t, ours))
	for i := range want {
		if got[i] != want[i] {
			t.Errorf("cell %d: nbclient has\n%.500s\nand the runner\n%.500s", i+1, got[i], want[i])
		}
	}
}

func TestTwoRunsGiveTheSameBytes(t *testing.T) {
	one, two := runLecture(t), runLecture(t)
	for _, ext := range []string{".ipynb", ".html"} {
		a, _ := os.ReadFile(one + ext)
		if b, _ := os.ReadFile(two + ext); len(a) == 0 || !slices.Equal(a, b) {
			t.Errorf("the %s files differ", ext)
		}
	}
}

func TestFilesSuitJupytersTools(t *testing.T) {
	ours := runLecture(t) + ".ipynb"
	script, fromScript := ours+".go", ours+".go.ipynb"
	mustRun(t, "jupytext", "--to", "go:percent", "-o", script, ours)
	mustRun(t, binary, "run", script, "-o", fromScript)
	mustRun(t, "python", "-W", "error", "-c", `
import json, sys, nbformat
cells = []
for path in sys.argv[1:]:
    text = open(path, encoding="utf-8").read()
    nbformat.validate(json.loads(text))
    nb = nbformat.reads(text, as_version=4)
    assert nbformat.writes(nb) + "\n" == text, path + " is not laid out as Jupyter saves it"
    cells.append([(c.cell_type, c.source.strip(), c.metadata.get("tags")) for c in nb.cells])
assert cells[0] == cells[1], "cells were changed on the way through a script"`, ours, fromScript)
}

func TestExportedPage(t *testing.T) {
	base := runLecture(t)
	want := expectedFigures(t, base+".ipynb")
	b := startBrowser(t)
	b.open("file://" + base + ".html")
	awaitFigures(b, want)
	expectCount := func(want int, list string) {
		t.Helper()
		if got := evaluate[int](b, list+".length"); got != want {
			t.Errorf("%s has %d elements, want %d", list, got, want)
		}
	}
	expectCount(0, `performance.getEntriesByType("resource")`)
	expectCount(1, `[...document.scripts].filter((s) => s.text.length > 500000)`)
	expectCount(1, `document.querySelectorAll("h1")`)
	expectCount(1, `document.querySelectorAll("nav details[open]")`)
	expectCount(0, `[...document.querySelectorAll("code")].filter((c) => /^\$/.test(c.textContent))`)
	expectCount(0, `[...document.links].filter((a) =>
		a.getAttribute("href")[0] === "#" && !document.getElementById(decodeURIComponent(a.hash.slice(1))))`)
	b.screenshot("page-light")

	b.prefer("dark")
	b.waitFor(`getComputedStyle(document.documentElement).colorScheme === "dark"`)
	b.screenshot("page-dark")

	b.prefer("light")
	b.do(chromedp.EmulateViewport(390, 800))
	b.waitFor(`!document.querySelector("nav details").open && document.documentElement.scrollWidth <= 390`)
	awaitFigures(b, want)
	b.screenshot("page-phone")
	if thrown := b.exceptions(); len(thrown) > 0 {
		t.Errorf("scripts threw %q", thrown)
	}
}
