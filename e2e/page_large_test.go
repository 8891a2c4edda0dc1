//go:build e2e

package e2e

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/stdlib/election"
	"github.com/gophernb/gophernb/stdlib/plot"
	"github.com/gophernb/gophernb/stdlib/sim"
)

func (s *served) sources(name string) (sources []string) {
	nb, err := notebook.Read(filepath.Join(s.dir, name))
	if err != nil {
		s.t.Fatal(err)
	}
	for _, c := range nb.Cells {
		sources = append(sources, c.Source)
	}
	return sources
}

// pageWithALongCell edits lines all over a cell, of which the editor draws only those near the screen.
// It makes the same edits to a list of lines, and compares the two.
func pageWithALongCell(b *browser, s *served) {
	var lines []string
	for i := range 2000 {
		lines = append(lines, fmt.Sprint("x", i, strings.Repeat(" wraps", i%7/6*30)))
	}
	original := strings.Join(lines, "\n")
	s.write("a.ipynb", notebookOf(codeCell(original)))
	b.openNotebook(s.url + "notebooks/a.ipynb?token=" + s.token)
	scrollTo := func(fraction float64) {
		b.script(fmt.Sprintf("scrollTo(0, %v * document.querySelector('.editor').offsetHeight)", fraction) +
			strings.Repeat(";"+nextFrame, 3))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5 {
		scrollTo(random.Float64() * 0.9)
		at := evaluate[[]float64](b, `{
			const numbers = [...document.querySelectorAll(".cm-gutterElement")];
			const line = numbers.find((e) => e.getBoundingClientRect().top > 400);
			[Number(line.textContent), line.getBoundingClientRect().bottom - 8] }`)
		b.do(chromedp.MouseClickXY(1000, at[1]))
		scrollTo(random.Float64()) // Keys go to the caret, wherever the view is.
		b.keys("A\rB")
		i := int(at[0]) - 1
		lines = slices.Replace(lines, i, i+1, lines[i]+"A", "B")
	}
	expect := func(want string) {
		b.t.Helper()
		b.see("#saved", "Saved")
		if got := s.sources("a.ipynb")[0]; got != want {
			b.t.Fatalf("the cell has %d bytes, and is not the %d expected", len(got), len(want))
		}
	}
	expect(strings.Join(lines, "\n"))
	if held := evaluate[int](b, `document.querySelectorAll(".cm-line").length`); held > 1000 {
		b.t.Errorf("the editor draws %d lines", held)
	}
	const onPaper = `dispatchEvent(new Event("beforeprint")), document.querySelector(".paper").children.length`
	if got := evaluate[int](b, onPaper); got != len(lines) {
		b.t.Errorf("%d of %d lines would be printed", got, len(lines))
	}
	b.script(`dispatchEvent(new Event("afterprint"))`)
	b.keys("a", chromedp.ModifierCtrl)
	b.keys("y")
	expect("y")
	b.keys(strings.Repeat("z", 20), chromedp.ModifierCtrl)
	expect(original)
}

// pageWithManyCells runs and moves cells that have not been built.
func pageWithManyCells(b *browser, s *served) {
	s.write("a.ipynb", manyCells(300))
	want := s.sources("a.ipynb")
	b.openNotebook(s.url + "notebooks/a.ipynb?token=" + s.token)
	if built := evaluate[int](b, `document.querySelectorAll(".editor").length`); built > 100 {
		b.t.Errorf("%d cells are built", built)
	}
	b.press("#tool-runAll", "")
	b.see(".unbuilt", "the end")
	b.keys(strings.Repeat(kb.ArrowDown, 15), chromedp.ModifierAlt)
	want = slices.Insert(want[1:], 15, want[0])
	b.press("#outline a", "Part 40")
	b.see("#outline [aria-current]", "Part 4")
	b.see("#saved", "Saved")
	b.openNotebook(s.url + "notebooks/a.ipynb")
	b.waitFor(`Math.abs(` + withText(".text h2", "Part 40") + `?.getBoundingClientRect().top - 60) < 60`)
	b.see(".stdout", "sum 19900")
	b.expectSources(want...)
	if !slices.Equal(s.sources("a.ipynb"), want) {
		b.t.Error("the cells are out of order")
	}
}

func TestLargeExportedPage(t *testing.T) {
	figure, _ := plot.Of(sim.Ring(2, 1).Run(election.LCR))
	source := strings.Repeat("x := `a raw\nstring`\n\n", 200) + "x"
	cells := []object{codeCell(source)}
	for range 250 {
		cells = append(cells, codeCell("1"))
	}
	for range 30 {
		cells = append(cells, codeCell("2", displayed(figure)))
	}
	b := startBrowser(t)
	b.open(exported(t, notebookOf(cells...)))
	if evaluate[string](b, `document.querySelector(".code").textContent`) != source {
		t.Error("the blocks of a long cell do not add up to its text")
	}
	const last = `[...document.querySelectorAll(".gophernb-figure")].at(-1)`
	b.waitFor(`!("live" in ` + last + `.dataset)`)
	b.waitFor(`(` + last + `.scrollIntoView(), "live" in ` + last + `.dataset)`)
	b.screenshot("exported-large")
}
