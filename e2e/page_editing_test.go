//go:build e2e

package e2e

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const (
	ctrl  = chromedp.ModifierCtrl
	shift = chromedp.ModifierShift
	// endCell is the cell that notebookOf adds.
	endCell = `fmt.Println("the", "end")`
)

func TestPageEditing(t *testing.T) {
	inTabs(t, map[string]func(*browser, *served){
		"undo in a cell":    undoStaysInItsCell,
		"undo of the list":  undoKeepsLaterTyping,
		"undo of an insert": undoRemovesNoWrittenCell,
		"a late answer":     lateAnswerChangesNothing,
		"typing Markdown":   typingMarkdown,
		"Enter after a dot": enterAfterADot,
		"typing Go":         typingGo,
		"cut and paste":     cutAndPasteAcrossNotebooks,
		"attachments":       attachmentsSurvive,
		"find and replace":  findAndReplace,
		"pictures":          pasteAndDropPictures,
		"a new notebook":    newNotebookHasTheFocus,
		"formulas":          formulasAreSet,
		"arrows":            arrowsCrossCells,
	})
}

// openCells opens a new notebook, which is named after the test, and returns its name.
func (b *browser) openCells(s *served, cells ...object) string {
	b.t.Helper()
	name := filepath.Base(b.t.Name()) + ".ipynb"
	s.write(name, notebookOf(cells...))
	b.openNotebook(s.url + "notebooks/" + name + "?token=" + s.token)
	return name
}

func textCell(source string) object { return object{"cell_type": "markdown", "source": source} }

func undoStaysInItsCell(b *browser, s *served) {
	tall := strings.Repeat("\n", 300)
	name := b.openCells(s, codeCell(""), codeCell(tall))
	b.keys("\rfirst" + kb.Escape + "f")
	b.keys("zzz", ctrl) // in the field for finding
	b.keys(kb.Escape + kb.Escape + kb.End + "\r// slowly")
	time.Sleep(700 * time.Millisecond) // A beginner looks for the next key.
	b.keys(" typed")
	b.keys("z", ctrl)
	b.expectSources("first", tall, endCell)
	b.keys("zzz", ctrl)
	b.see("#saved", "Saved")
	if got := s.sources(name)[0]; got != "first" {
		b.t.Errorf("the first cell is saved as %q", got)
	}
	// The first cell has been far from the screen, and still has its history.
	b.keys(kb.Escape + kb.Home + "\r")
	b.keys("z", ctrl)
	b.expectSources("", tall, endCell)
}

func undoKeepsLaterTyping(b *browser, s *served) {
	b.openCells(s, codeCell("one\ntwo"))
	b.keys("\r" + kb.ArrowDown)
	b.keys("_", ctrl, shift)
	b.expectSources("one", "two", endCell)
	b.keys(kb.End + "2" + kb.Escape + "k\r" + kb.End + "1" + kb.Escape + "m\rM" + kb.Escape)
	b.expectSources("Mone1", "two2", endCell)
	b.keys("z")
	b.waitFor(`!document.querySelector(".markdown")`)
	b.expectSources("Mone1", "two2", endCell)
	b.keys("z")
	b.expectSources("Mone1\ntwo2", endCell)

	// So does a redo, and the undo of a merge.
	b.keys("\r")
	b.keys(kb.End, ctrl)
	b.keys("3" + kb.Escape + "Z")
	b.expectSources("Mone1", "two23", endCell)
	b.keys(kb.Home + "M\rA")
	b.keys(kb.End, ctrl)
	b.keys("\r\rB" + kb.Escape + "z")
	b.expectSources("AMone1", "two23\n\nB", endCell)
}

func undoRemovesNoWrittenCell(b *browser, s *served) {
	name := b.openCells(s, codeCell("deleted"))
	b.keys("dd")
	b.keys("z", ctrl)
	b.expectSources("deleted", endCell)
	b.keys("ddb\rnew" + kb.Escape + "b")
	b.keys("zzz", ctrl) // Only the blank cell is more recent than the typing.
	b.see(".notice", "To undo typing")
	b.expectSources(endCell, "new")
	b.keys("z")
	b.expectSources("deleted", endCell, "new")

	// A pasted cell goes only while it is unchanged.
	b.keys(kb.Home + "xv")
	b.expectSources(endCell, "deleted", "new")
	b.keys("z")
	b.expectSources(endCell, "new")
	b.keys("Z\run" + kb.Escape + "z")
	b.expectSources("deleted", endCell, "undeleted", "new")
	b.see("#saved", "Saved")
	if got := strings.Count(s.read(name), `"c0"`); got != 1 {
		b.t.Errorf("%d cells have the id of the one that was cut", got)
	}
}

// lateAnswerChangesNothing acts as completions do that arrive after their editor has lost its view and been edited.
func lateAnswerChangesNothing(b *browser, s *served) {
	b.openCells(s, codeCell("old"))
	b.script(`const { cellAt } = await import("/static/cell.js");
		const cell = cellAt(document.querySelector(".cell"));
		const view = cell.editor.mount();
		cell.editor.unmount();
		cell.source = "new";
		view.dispatch({})`)
	b.typeIn(0, "er")
	b.expectSources("newer", endCell)
}

func enterAfterADot(b *browser, s *served) {
	const option = ".cm-tooltip-autocomplete li"
	b.openCells(s, codeCell(""))
	b.keys("\rSweep(Doubling(8, 16)).On(sim.RandomRing).Seeds(20).")
	b.see(option, "Compare")
	b.screenshot("page-completions")
	b.keys("\rCompare(")
	const chain = "Sweep(Doubling(8, 16)).On(sim.RandomRing).Seeds(20).\n\tCompare()"
	b.expectSources(chain, endCell)

	// Tab takes the first match, and Enter one that has been chosen.
	b.keys(")\rstrings.Bui")
	b.see(option, "Builder")
	b.keys("\t\rstrings.ToU")
	b.see(option, "ToUpperSpecial")
	b.keys(kb.ArrowDown + kb.ArrowDown + "\r")
	b.expectSources(chain+"\nstrings.Builder\nstrings.ToUpperSpecial", endCell)
}

// formattedGo is laid out as by gofmt.
var formattedGo = []string{
	"const (\n\ta = iota\n\tb\n)\nc := 1",
	"import (\n\t\"fmt\"\n\t\"os\"\n)",
	"f(a,\n\tb,\n)\nf(a,\n\tb)\nf(\n\tg(1),\n\t[]int{\n\t\t2,\n\t},\n)",
	"go func() {\n\tif a &&\n\t\tb {\n\t\ti++\n\t} else {\n\t\tm[i]--\n\t}\n}()",
	"select {\ncase <-c:\n\tf(func() {\n\t\tg()\n\t})\ndefault:\n\treturn\n}",
	"f( // 1) :( don't\n\t\"a ( \\\" {\", '\"', '(',\n\t`raw (\nline`,\n)",
	"%time it's\nx := a +\n\tb\ny := x",
}

// typingGo types code key by key, with its closing brackets and without its indentation.
func typingGo(b *browser, s *served) {
	b.openCells(s, codeCell(""))
	b.keys("\r")
	for _, code := range formattedGo {
		b.keys("a", ctrl)
		b.keys(kb.Backspace + strings.NewReplacer("\t", "", "\n", "\r").Replace(code))
		b.expectSources(code, endCell)
	}
}

func typingMarkdown(b *browser, s *served) {
	const text = "- a\n- b\n\n1. c\n2. d\n\n> e\n> f\n\n<details>\n<summary>g</summary>\n</details>"
	b.openCells(s, textCell(""))
	b.keys("\r" + strings.ReplaceAll(text, "\n", "\r"))
	b.expectSources(text, endCell)
}

func cutAndPasteAcrossNotebooks(b *browser, s *served) {
	b.openCells(s, codeCell("moved := 1", printed("its output\n")))
	b.keys("x")
	b.expectSources(endCell)
	b.see("#saved", "Saved")
	s.write("other.ipynb", notebookOf())
	b.openNotebook(s.url + "notebooks/other.ipynb")
	b.keys("v")
	b.expectSources(endCell, "moved := 1")
	b.see("#saved", "Saved")
	if saved := s.read("other.ipynb"); !strings.Contains(saved, "its output") || strings.Count(saved, `"c0"`) != 1 {
		b.t.Errorf("the pasted cell lacks its output, or an id of its own:\n%s", saved)
	}
}

// pngOfWidth returns a picture that a test can tell from others.
func pngOfWidth(width int) []byte {
	var data bytes.Buffer
	_ = png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 20)))
	return data.Bytes()
}

// expectPictures waits until the formatted text shows pictures of these widths, such as "3,5".
func (b *browser) expectPictures(widths string) {
	b.t.Helper()
	b.waitFor(`[...document.querySelectorAll(".rendered img")].map((e) => e.naturalWidth).join() === "` + widths + `"`)
}

func attachmentsSurvive(b *browser, s *served) {
	illustrated := func(width int) object {
		cell := textCell("![a](attachment:image.png)")
		cell["attachments"] = object{"image.png": object{"image/png": pngOfWidth(width)}}
		return cell
	}
	name := b.openCells(s, illustrated(3), illustrated(5))
	b.keys("M")
	b.waitFor(`document.querySelectorAll(".cell").length === 2`)
	b.expectPictures("3,5")
	b.keys("\rtyped " + kb.Escape + "z")
	b.see(".rendered", "typed")
	b.expectPictures("3,5")

	b.keys("y")
	b.see("#saved", "Saved")
	if got := strings.Count(s.read(name), `"attachments"`); got != 1 {
		b.t.Errorf("%d cells have attachments, which nbformat allows only the Markdown cell", got)
	}
	b.openNotebook(s.url + "notebooks/" + name)
	b.expectPictures("5")
	b.keys(kb.Home + "m")
	b.expectPictures("3,5")
}

func findAndReplace(b *browser, s *served) {
	tall := strings.Repeat("\n", 300)
	name := b.openCells(s, codeCell("sum := 1\nsummary := Sum"), textCell("The *sum*."), codeCell(tall+"sum++"))
	b.keys("f", ctrl)
	b.keys("sum")
	b.see("#find output", "1 of 5")
	b.see(".found.current", "sum")
	b.screenshot("page-find")
	b.keys("\r\r\r")
	b.see(".markdown .found.current", "sum")
	b.keys("\r")
	b.see("#find output", "5 of 5")
	b.waitFor(`(({ top }) => top > 48 && top < innerHeight)(
		document.querySelector(".cell.active .current")?.getBoundingClientRect() ?? {})`)
	b.see(".rendered em", "sum")

	b.do(chromedp.SendKeys("[aria-label='Replace with']", "total\r"))
	b.expectSources("sum := 1\nsummary := Sum", "The *sum*.", tall+"total++", endCell)
	b.press("#find button", "Aa")
	b.press("#find button", "W")
	b.see("#find output", "1 of 2")
	b.press("#find button", "All")
	b.see(".rendered em", "total")
	b.see("#saved", "Saved")
	if got := s.sources(name); got[0] != "total := 1\nsummary := Sum" || got[1] != "The *total*." {
		b.t.Errorf("saved as %q", got)
	}
	b.press(".notice button", "Undo")
	b.expectSources("sum := 1\nsummary := Sum", "The *sum*.", tall+"total++", endCell)

	b.press("#find button", ".*")
	b.keys("f", ctrl)
	b.script(`document.querySelector("[aria-label=Find]").select()`)
	b.keys(`(\w+`)
	b.see("#find output", "Bad pattern")
	b.keys(`) := (\w+)`)
	b.script(`document.querySelector("[aria-label='Replace with']").value = "var $1 = $2"`)
	b.press("#find button", "All")
	b.expectSources("var sum = 1\nvar summary = Sum", "The *sum*.", tall+"total++", endCell)

	s.write("locked.ipynb", strings.Replace(notebookOf(codeCell("e"), codeCell("e é")),
		`"metadata":{}`, `"metadata":{"editable":false}`, 1))
	b.openNotebook(s.url + "notebooks/locked.ipynb")
	b.keys("fe")
	b.press("#find button", "All")
	b.see(".notice", "Left 1 in locked cells")
	b.expectSources("e", " é", `fmt.Println("th", "nd")`)
}

// pastePicture pastes as from a screenshot tool, which names every picture alike.
func (b *browser) pastePicture(width int) {
	b.t.Helper()
	b.script(`const bytes = Uint8Array.fromBase64("` + base64.StdEncoding.EncodeToString(pngOfWidth(width)) + `");
		const clipboardData = new DataTransfer();
		clipboardData.items.add(new File([bytes], "image.png", { type: "image/png" }));
		const paste = new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true });
		document.activeElement.dispatchEvent(paste)`)
}

// dropFile drags a file from outside the browser onto an element.
func (b *browser) dropFile(path, selector string) {
	b.t.Helper()
	at := evaluate[[]float64](b, `(({ x, y }) => [x + 200, y + 15])(
		document.querySelector(`+jsString(selector)+`).getBoundingClientRect())`)
	data := &input.DragData{Items: []*input.DragDataItem{}, Files: []string{path}, DragOperationsMask: 1}
	for _, step := range []input.DispatchDragEventType{"dragEnter", "dragOver", "drop"} {
		event := input.DispatchDragEventParams{Type: step, X: at[0], Y: at[1], Data: data}
		if _, err := chromedp.Call(b.ctx, input.DispatchDragEvent, event); err != nil {
			b.t.Fatal(err)
		}
	}
}

func pasteAndDropPictures(b *browser, s *served) {
	name := b.openCells(s, textCell("text"))
	b.keys("\r")
	b.pastePicture(3)
	b.expectSources("![image.png](attachment:image.png)text", endCell)
	b.pastePicture(5)
	b.see(".editor", "attachment:image-")
	b.keys(kb.Enter, ctrl)
	b.expectPictures("3,5")

	s.write("my (1) é.png", string(pngOfWidth(7)))
	b.dropFile(filepath.Join(s.dir, "my (1) é.png"), ".cell.code")
	b.expectPictures("3,5,7")
	b.keys("z", ctrl)
	b.expectPictures("3,5")
	b.keys("Z")
	b.dropFile(filepath.Join(s.dir, name), ".cell.code")
	b.see(".notice", "is not a PNG")
	b.see("#saved", "Saved")
	b.openNotebook(s.url + "notebooks/" + name)
	b.expectPictures("3,5,7")

	s.write("pictures.gnb", "1\n")
	b.openNotebook(s.url + "notebooks/pictures.gnb")
	b.pastePicture(9)
	b.expectPictures("9")
	b.see("#saved", "Saved")
	b.openNotebook(s.url + "notebooks/pictures.gnb")
	b.expectPictures("9")
}

// newNotebookHasTheFocus also makes one under a name that this tab has seen before.
func newNotebookHasTheFocus(b *browser, s *served) {
	for i := range 2 {
		b.visit(s.url + "?token=" + s.token)
		b.script(`const api = await import("/static/api.js");
			await api.contents("DELETE", "Untitled.ipynb").catch(() => {})`)
		b.do(chromedp.Click("#actions .primary"), chromedp.WaitVisible(".editor :focus"))
		b.keys(fmt.Sprint("dd", i))
		b.expectSources(fmt.Sprint("dd", i))
		b.see("#saved", "Saved")
	}
}

// formulasAreSet looks at the same formulas in the page and in an export.
func formulasAreSet(b *browser, s *served) {
	name := b.openCells(s,
		textCell(`$\newcommand{\cost}[1]{\mathcal{O}(#1)}$ Let $f'(n) \in \cost{n^2}$, and $\oops{<b>}$.`),
		textCell("\\begin{align}\nT_p &\\le \\frac{T_1}{p} + \\underbrace{T_\\infty}_{\\text{span}} \\\\\n"+
			"&= \\cost{\\log n}\n\\end{align}\n\n```go\nfor range 3 {}\n```"))
	for _, where := range []string{"page", "export"} {
		if where == "export" {
			b.open(exported(b.t, s.read(name)))
		}
		b.see("math msup", "n2")
		b.see("math[display=block] munder", "span")
		b.see("math[display=block]", "𝒪")
		b.see(`code[title*="oops"]`, `$\oops{<b>}$`)
		b.see(".text .go-keyword", "range")
		b.screenshot("formulas-" + where)
	}
}

func arrowsCrossCells(b *browser, s *served) {
	long := "// " + strings.Repeat("wraps ", 40)
	b.openCells(s, codeCell(long), codeCell("a\nb"))
	b.keys("\r" + kb.ArrowDown)
	b.waitFor(`document.querySelector(".cell :focus").textContent.includes("wraps")`)
	b.keys(kb.End, ctrl)
	b.keys(kb.ArrowDown + "1" + kb.ArrowDown + kb.ArrowDown + "2" + kb.ArrowUp + "3")
	b.keys("/", ctrl)
	b.keys(kb.Escape + "q" + kb.Backspace) // Outside an editor these do nothing.
	b.expectSources(long, "1a\n// b3", "2"+endCell)
}

func TestPageWithoutLibraries(t *testing.T) {
	b := startBrowser(t)
	hideLibraries(t)
	s := startServe(t)
	b.openCells(s, codeCell(""), textCell("# Squares, $n^2$ <img src=x onerror='ran = true'>"))
	b.see("#plain", "libraries (npm pack: ")
	b.see("h1", "$n^2$")
	b.keys("\rif true {\r\tfmt.Println(6 * 7)\r}")
	b.keys(kb.Enter, shift)
	b.see(".stdout", "42")
	b.keys(kb.End + "\rundone")
	b.keys(strings.Repeat("z", 10), ctrl) // These must not reach the first cell.
	b.waitFor(`document.activeElement.value === ` + jsString(endCell))
	b.see("#saved", "Saved")
	b.screenshot("page-plain")
	if got := s.sources(t.Name() + ".ipynb")[0]; got != "if true {\n\tfmt.Println(6 * 7)\n}" {
		t.Errorf("saved as %q", got)
	}
	if evaluate[bool](b, `"ran" in window`) || len(b.exceptions()) > 0 {
		t.Errorf("Markdown has run code, or the page threw %q", b.exceptions())
	}
}

// hideLibraries gives the programs that the test starts a cache without the page's libraries, and no way to fetch them.
func hideLibraries(t *testing.T) {
	usual, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	cache := t.TempDir()
	kept, _ := filepath.Glob(filepath.Join(usual, "gophernb", "*"))
	err = os.Mkdir(filepath.Join(cache, "gophernb"), 0o755)
	for _, path := range kept {
		if !strings.HasPrefix(filepath.Base(path), "codemirror-") {
			err = errors.Join(err, os.Symlink(path, filepath.Join(cache, "gophernb", filepath.Base(path))))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOCACHE", strings.TrimSpace(pipe(t, "", "go", "env", "GOCACHE")))
	t.Setenv("XDG_CACHE_HOME", cache)
	t.Setenv("npm_config_cache", t.TempDir())
	t.Setenv("npm_config_offline", "true")
}
