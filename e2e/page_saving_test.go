//go:build e2e

package e2e

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// inTabs runs each test with a server and a tab of its own, in one browser.
func inTabs(t *testing.T, tests map[string]func(*browser, *served)) {
	first := startBrowser(t)
	for name, test := range tests {
		t.Run(name, func(t *testing.T) { test(first.another(t), startServe(t)) })
	}
}

// another opens another tab, whose scripts must throw nothing.
func (b *browser) another(t testing.TB) *browser {
	tab := openTab(b.ctx, t)
	t.Cleanup(func() {
		if thrown := tab.exceptions(); len(thrown) > 0 {
			t.Errorf("the page threw %q", thrown)
		}
	})
	return tab
}

// tabWith opens a notebook in another tab.
func (b *browser) tabWith(s *served, name string) *browser {
	b.t.Helper()
	tab := b.another(b.t)
	tab.openNotebook(s.url + "notebooks/" + name + "?token=" + s.token)
	return tab
}

// typeIn types at the end of the cell with this index.
func (b *browser) typeIn(index int, text string) {
	b.t.Helper()
	b.keys(kb.Escape + kb.Home + strings.Repeat("j", index) + "\r")
	b.keys(kb.End, chromedp.ModifierCtrl)
	b.keys(text)
}

// await waits until the file holds each text.
func (s *served) await(name string, texts ...string) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); !containsAll(s.read(name), texts...); {
		if time.Now().After(deadline) {
			s.t.Fatalf("%s lacks some of %q:\n%.3000s", name, texts, s.read(name))
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func (s *served) expectSources(name string, want ...string) {
	s.t.Helper()
	if got := s.sources(name); !slices.Equal(got, want) {
		s.t.Fatalf("%s has the cells %q, want %q", name, got, want)
	}
}

const (
	lastCell = `fmt.Println("the", "end")`
	// gated prints, waits until the test has written the file "go", and prints again.
	gated = `fmt.Println("be" + "fore")
for _, err := os.Stat("go"); err != nil; _, err = os.Stat("go") { time.Sleep(10 * time.Millisecond) }
fmt.Println("af" + "ter")`
)

func TestPageLosesNoWork(t *testing.T) {
	inTabs(t, map[string]func(*browser, *served){
		"two drafts": func(b *browser, s *served) {
			pageMergesDrafts(b, s, "a.ipynb", notebookOf(codeCell("a"), codeCell("b")))
		},
		"two drafts of a script": func(b *browser, s *served) {
			pageMergesDrafts(b, s, "a.gnb", "// %%\na\n\n// %%\nb\n\n// %%\n"+lastCell+"\n")
		},
		"a slow draft":       pageKeepsADraftThatTypingOvertakes,
		"a closed tab":       pageClosesDuringRunAll,
		"two tabs":           pageInTwoTabs,
		"a forgotten tab":    pageSavesForAnotherTab,
		"undo after a merge": pageUndoesOnlyItsOwn,
		"a long absence":     pageComesBackAfterItsKernel,
		"a reload":           pageKeepsMarksOverAReload,
		"a file that goes":   pageOfAFileThatGoes,
		"random merges":      pageMergesAtRandom,
	})
}

// pageMergesDrafts types in two tabs while the server is down, and closes them.
func pageMergesDrafts(b *browser, s *served, name, content string) {
	s.write(name, content)
	first, second := b.tabWith(s, name), b.tabWith(s, name)
	s.stop()
	first.typeIn(0, " // one")
	first.typeIn(1, " // first")
	second.typeIn(1, " // second")
	for _, tab := range []*browser{first, second} {
		tab.keys("s", chromedp.ModifierCtrl)
		tab.see(".notice", "keeps your edits")
		tab.close()
	}
	s.write(name, strings.Replace(content, "the", "newer", 1))

	address, _ := url.Parse(s.url)
	again := startServeAt(b.t, s.dir, address.Port())
	tab := b.tabWith(again, name)
	tab.see(".notice", "a tab that was closed")
	again.await(name, "// one", "// first", "// second")
	tab.see("#saved", "Saved")
	tab.screenshot("page-merged")
	got := again.sources(name)
	want := []string{"a // one", "b // first", "b // second", `fmt.Println("newer", "end")`}
	if !slices.Equal(slices.Sorted(slices.Values(got)), want) {
		b.t.Fatalf("the cells are %q", got)
	}

	// No draft is left to come back over later work.
	tab.typeIn(0, ", later")
	tab.see("#saved", "Saved")
	tab.waitFor(`!Object.keys(localStorage).some((key) => key.startsWith("draft"))`)
	tab.openNotebook(again.url + "notebooks/" + name)
	tab.expectSources(append([]string{"a // one, later"}, got[1:]...)...)
}

// pageKeepsADraftThatTypingOvertakes crashes while a later draft is still being encrypted.
func pageKeepsADraftThatTypingOvertakes(b *browser, s *served) {
	c := s.cable()
	s.write("a.gnb", "")
	tab := b.another(b.t)
	tab.openNotebook(c.url + "notebooks/a.gnb?token=" + s.token)
	c.pull(true)
	tab.script(`const encrypt = crypto.subtle.encrypt.bind(crypto.subtle);
		window.held = [];
		crypto.subtle.encrypt = (...args) => new Promise((resolve) => held.push(() => resolve(encrypt(...args))))`)
	tab.paste("kept")
	tab.waitFor(`held.length > 0`)
	tab.keys("!")
	tab.waitFor(`held.length > 1`)
	tab.script(`held[0]()`)
	tab.waitFor(`Object.keys(localStorage).some((key) => key.startsWith("draft"))`)
	tab.close()
	c.pull(false)
	b.openNotebook(c.url + "notebooks/a.gnb")
	b.expectSources("kept")
}

func pageClosesDuringRunAll(b *browser, s *served) {
	const asks = `var n int; fmt.Scan(&n); n * 2`
	s.write("a.ipynb", notebookOf(codeCell(gated), codeCell(`plot.Line([]int{1, 2}, []int{3, 4})`), codeCell(asks)))
	tab := b.tabWith(s, "a.ipynb")
	tab.press("#tool-runAll", "")
	tab.see(".stdout", "before")
	tab.close()

	tab = b.tabWith(s, "a.ipynb")
	tab.see("[data-state=running] .stdout", "before")
	tab.waitFor(`document.querySelectorAll("[data-state=queued]").length === 3`)
	tab.close()
	s.write("go", "")
	s.await("a.ipynb", "before", "after", "gophernb-figure")

	tab = b.tabWith(s, "a.ipynb")
	tab.see(".stdout", "before\nafter")
	tab.waitFor(`document.activeElement.matches(".prompt input")`)
	tab.screenshot("page-reopened")
	tab.keys("21\r")
	tab.see(".result", "42")
	tab.close()
	s.await("a.ipynb", `"21\n"`, `"42"`, "the end")
}

// pageInTwoTabs runs cells in one tab, and types in the other.
func pageInTwoTabs(b *browser, s *served) {
	s.write("a.ipynb", notebookOf(codeCell(gated), codeCell("// b")))
	runs, types := b.tabWith(s, "a.ipynb"), b.tabWith(s, "a.ipynb")
	runs.script(`document.hasFocus = () => false`) // It then does not follow the other tab's saves.
	runs.press("#tool-runAll", "")
	types.see("[data-state=running] .stdout", "before")
	types.typeIn(1, " typed")
	s.await("a.ipynb", "typed")
	s.write("go", "")
	for _, tab := range []*browser{runs, types} {
		tab.see(".stdout", "the end")
		tab.see("#saved", "Saved")
		tab.expectSources(gated, "// b typed", lastCell)
		tab.waitFor(`!document.querySelector(".notice")`)
	}
	types.keys(" on") // The caret has stayed through the merges.
	s.await("a.ipynb", "// b typed on", "before", "after", "the end")
	s.expectSources("a.ipynb", gated, "// b typed on", lastCell)
}

func pageUndoesOnlyItsOwn(b *browser, s *served) {
	s.write("a.gnb", "// %%\na\n\n// %%\nb\n")
	b.openNotebook(s.url + "notebooks/a.gnb?token=" + s.token)
	b.keys("dd")
	b.see("#saved", "Saved")
	s.write("a.gnb", "// %%\nb // edited\n\n// %%\nadded\n")
	b.script(`dispatchEvent(new Event("focus"))`)
	b.see(".editor", "added")
	b.keys("zzz")
	b.see("#saved", "Saved")
	s.expectSources("a.gnb", "a", "b // edited", "added")
}

// pageSavesForAnotherTab is left alone with the run of a cell that it has never seen.
func pageSavesForAnotherTab(b *browser, s *served) {
	s.write("a.ipynb", notebookOf())
	forgotten, tab := b.tabWith(s, "a.ipynb"), b.tabWith(s, "a.ipynb")
	forgotten.script(`document.hasFocus = () => false`)
	tab.keys("a\r")
	tab.runCode(gated)
	s.await("a.ipynb", "before")
	tab.close()
	s.write("go", "")
	s.await("a.ipynb", "before", "after")
	forgotten.see(".stdout", "before\nafter")
}

// pageComesBackAfterItsKernel must not save the start of an output over the whole.
func pageComesBackAfterItsKernel(b *browser, s *served) {
	c := s.cable()
	s.write("a.ipynb", notebookOf(codeCell(gated)))
	b.openNotebook(c.url + "notebooks/a.ipynb?token=" + s.token)
	b.press("#tool-runAll", "")
	b.see(".stdout", "before")
	c.pull(true)
	b.typeIn(1, " // typed")
	s.write("go", "")
	s.await("a.ipynb", "after", "the end")
	folder := b.another(b.t)
	folder.visit(s.url + "?token=" + s.token)
	folder.press("#running button", "Stop")
	folder.waitFor(`document.querySelector("#running").hidden`)
	c.pull(false)
	b.see(".stdout", "before\nafter")
	s.await("a.ipynb", "// typed", "after", "the end")
}

func pageKeepsMarksOverAReload(b *browser, s *served) {
	const fails = "func fail() {\n\tpanic(1)\n}"
	s.write("a.ipynb", notebookOf(codeCell(fails), codeCell("6 * 7"), codeCell("fail()")))
	b.openNotebook(s.url + "notebooks/a.ipynb?token=" + s.token)
	b.press("#tool-runAll", "")
	b.see(".place", "In[1]:2")
	b.typeIn(1, "0")
	b.keys(kb.Escape + "o")
	b.see("#saved", "Saved")
	s.stop() // Nothing is left but the file.

	again := startServeAt(b.t, s.dir, "0")
	b.openNotebook(again.url + "notebooks/a.ipynb?token=" + again.token)
	b.see(".cell.edited.folded", "6 * 70")
	b.waitFor(`document.querySelectorAll(".edited, .folded").length === 1`)
	b.press(".place", "In[1]:2")
	b.see(".cell.active", "func fail")
	b.screenshot("page-marks")
	b.keys(kb.Escape + "jo")
	b.keys(kb.Enter, chromedp.ModifierCtrl)
	b.see(".cell:not(.edited, .folded) .result", "420")
	b.see("#saved", "Saved")
	if saved := again.read("a.ipynb"); containsAny(saved, "collapsed", "edited_after") {
		b.t.Errorf("a mark is left:\n%s", saved)
	}

	// A script stores no outputs, so they come from the server.
	again.write("a.gnb", "// %%\n6 * 7\n")
	b.openNotebook(again.url + "notebooks/a.gnb")
	b.press("#tool-runAll", "")
	b.see(".result", "42")
	b.openNotebook(again.url + "notebooks/a.gnb")
	b.see(".result", "42")
}

// pageOfAFileThatGoes stays open while its folder is renamed, and then deleted.
func pageOfAFileThatGoes(b *browser, s *served) {
	if err := os.Mkdir(filepath.Join(s.dir, "old"), 0o755); err != nil {
		b.t.Fatal(err)
	}
	s.write("old/a.ipynb", notebookOf(codeCell("x := 6"), codeCell("x")))
	tab := b.tabWith(s, "old/a.ipynb")
	tab.press("#tool-runAll", "")
	s.await("old/a.ipynb", "the end")

	b.visit(s.url)
	b.act("old", "Rename")
	b.answer("new")
	b.see("#running", "new/a.ipynb")
	tab.typeIn(1, " * 7")
	tab.keys(kb.Enter, chromedp.ModifierCtrl)
	s.await("new/a.ipynb", "x * 7", `"42"`)
	tab.waitFor(`location.pathname === "/notebooks/new/a.ipynb"`)

	b.act("new", "Delete")
	b.press("dialog .primary", "Delete")
	b.see("#files", "Nothing here")
	tab.keys("0")
	tab.see(".about-save", "deleted or moved")
	tab.press(".notice button", "Save it here again")
	tab.see("#saved", "Saved")
	s.expectSources("new/a.ipynb", "x := 6", "x * 70", lastCell)
}

// pageMergesAtRandom changes two copies of a list of cells, and checks the laws of the merge, with and without ids.
func pageMergesAtRandom(b *browser, s *served) {
	s.write("a.gnb", "")
	b.openNotebook(s.url + "notebooks/a.gnb?token=" + s.token)
	if failure := evaluate[string](b, readText(b.t, "testdata/merges.js")); failure != "" {
		b.t.Error(failure)
	}
}
