//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const looseScript = `// ---
// title: 2024
// authors: Ada
// kernelspec: {name: gophernb}
// language_info: go
// orig_nbformat: 0
// ---

// %% [markdown] attachments={"a": 1} name=""
// Text

// %% [raw] format=1 jupyter=[]

// %% tags=["a", "a", "b,c", 7] collapsed="yes" scrolled=1 execution={"a": 1}
%time n := 3
// !ok means n > limit
!echo hello
`

func TestScriptsBecomeValidNotebooksAndSurviveJupytext(t *testing.T) {
	dir := t.TempDir()
	script, converted := filepath.Join(dir, "a.gnb"), filepath.Join(dir, "a.ipynb")
	writeFile(t, script, looseScript)
	mustRun(t, binary, "convert", script, converted)
	mustRun(t, "python", "-W", "error", "-c",
		"import json, sys, nbformat; nbformat.validate(json.load(open(sys.argv[1])))", converted)

	// Jupytext writes the magics as comments under its header. Both tools read that, and our rewriting of it.
	theirs, ours, back := filepath.Join(dir, "a.go"), filepath.Join(dir, "b.go"), filepath.Join(dir, "b.ipynb")
	mustRun(t, "jupytext", "--to", "go:percent", converted)
	mustRun(t, binary, "convert", theirs, ours)
	mustRun(t, "jupytext", "--to", "ipynb", ours)
	want := readNotebook(t, script).Cells[2].Source
	for _, path := range []string{theirs, ours, back} {
		if got := readNotebook(t, path).Cells[2].Source; got != want {
			t.Errorf("%s has %q, want %q", path, got, want)
		}
	}
}

func TestPageKeepsOutputWithItsCell(t *testing.T) {
	b, s := startBrowser(t), startServe(t)
	s.write("a.gnb", `// %%
gate, done := make(chan bool), make(chan bool)
go func() { <-gate; fmt.Println("from A"); close(done) }()
answer := 42
// %%
close(gate); <-done; fmt.Println("from B")
// %%
func double(n int) int { return 2 * n }
// %%
Test("doubles", 10, func() { Expect(double(21) == answer) })
// %%
func double(n int) int { return n }
Score()
`)
	b.visit(s.url + "?token=" + s.token)
	b.openNotebook(s.url + "notebooks/a.gnb")
	for range 5 {
		b.keys(kb.Enter, chromedp.ModifierShift)
	}
	b.see(".cell", "double has changed since this test ran")
	const printed = `[...document.querySelectorAll(".cell")].map((c) => c.querySelector(".stdout")?.textContent.trim())`
	b.waitFor(printed + `.join().startsWith("from A,from B,")`)
	b.screenshot("page-late-output")
}
