//go:build e2e

package e2e

import (
	"archive/zip"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// act chooses an action for a file of the folder view.
func (b *browser) act(name, action string) {
	b.t.Helper()
	b.press(`#files button[title$="delete `+name+`"]`, "")
	b.screenshot("folder-actions")
	b.press(".choices button", action)
}

// answer enters a text in the open dialog.
func (b *browser) answer(text string) {
	b.t.Helper()
	b.waitFor(`document.activeElement.matches("dialog input")`)
	b.keys(text + "\r")
}

// download returns the path of the file with this name, once the action has downloaded it.
func (b *browser) download(name string, action func()) string {
	b.t.Helper()
	dir := b.t.TempDir()
	allow := cdpbrowser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: dir}
	if _, err := chromedp.Call(b.ctx, cdpbrowser.SetDownloadBehavior, allow); err != nil {
		b.t.Fatal(err)
	}
	action()
	path := filepath.Join(dir, name)
	for deadline := time.Now().Add(b.patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if info, err := os.Stat(path); err == nil && info.Size() > 0 {
			return path
		}
	}
	b.t.Fatalf("%s was not downloaded", name)
	return ""
}

func TestPageManagesFiles(t *testing.T) {
	inTabs(t, map[string]func(*browser, *served){
		"folders":        pageCopiesAndMoves,
		"uploads":        pageUploads,
		"a late list":    pageIgnoresALateList,
		"a new notebook": pageMakesANotebookAfresh,
		"as a page":      pageDownloadsAPage,
	})
}

func pageCopiesAndMoves(b *browser, s *served) {
	s.write("a.txt", "text")
	b.visit(s.url + "?token=" + s.token)
	b.press("#actions button", "New folder")
	b.answer("week #1")
	b.see("#files", "week #1")
	b.act("a.txt", "Copy")
	b.press("dialog .primary", "Copy here")
	b.act("a-Copy.txt", "Move")
	b.press(".choices button", "week #1")
	b.see("dialog", "to week #1")
	b.screenshot("folder-move")
	b.press("dialog .primary", "Move here")
	b.waitFor(`document.querySelectorAll("#files li").length === 2`)
	b.act("week #1", "Copy")
	b.press("dialog .primary", "Copy here")

	archive, err := zip.OpenReader(b.download("week #1-Copy.zip", func() { b.act("week #1-Copy", "Download") }))
	if err != nil {
		b.t.Fatal(err)
	}
	defer archive.Close()
	if content, err := fs.ReadFile(archive, "week #1-Copy/a-Copy.txt"); string(content) != "text" {
		b.t.Errorf("the archive has %q: %v", content, err)
	}

	b.do(chromedp.EmulateViewport(360, 700))
	b.act("week #1", "Delete")
	b.press("dialog .primary", "Delete")
	b.waitFor(`document.querySelectorAll("#files li").length === 2`)
	if left, _ := fs.Glob(os.DirFS(s.dir), "*/*"); len(left) != 1 || left[0] != "week #1-Copy/a-Copy.txt" {
		b.t.Errorf("the folders hold %q", left)
	}
}

// pageIgnoresALateList holds back the answer to one request for the lists until a later request has been shown.
func pageIgnoresALateList(b *browser, s *served) {
	b.visit(s.url + "?token=" + s.token)
	b.see("#files", "Nothing here")
	b.script(`const original = fetch;
		window.fetch = async (url, options) => {
			if (!url.includes("/api/contents")) return original(url, options);
			window.fetch = original;
			const response = await original(url, options);
			const text = await response.text();
			response.text = () => new Promise((resolve) => window.release = () => resolve(text));
			return response;
		};
		dispatchEvent(new Event("focus"))`)
	b.waitFor(`window.release`)
	b.press("#actions button", "New folder")
	b.answer("newer")
	b.see("#files", "newer")
	b.script(`release(); await fetch("/static/folder.js")`)
	if shown := evaluate[string](b, `document.querySelector("#files").textContent`); !containsAll(shown, "newer") {
		b.t.Errorf("the older list has replaced the newer one: %q", shown)
	}
}

func pageUploads(b *browser, s *served) {
	if err := os.Mkdir(filepath.Join(s.dir, "taken"), 0o755); err != nil {
		b.t.Fatal(err)
	}
	b.visit(s.url + "?token=" + s.token)
	b.see("#files", "taken")
	b.script(`const dataTransfer = new DataTransfer();
		for (const name of [".hidden", "a.txt", "taken", "b.txt"]) dataTransfer.items.add(new File([name], name));
		dispatchEvent(new DragEvent("drop", { dataTransfer }))`)
	b.see("#files", "b.txt")
	b.see(".notice", ".hidden was not uploaded")
	b.see(".notice", "taken was not uploaded: taken is a folder")
	b.screenshot("folder-upload")
	if got := s.read("a.txt") + s.read("b.txt"); got != "a.txtb.txt" {
		b.t.Errorf("the files hold %q", got)
	}
}

func pageMakesANotebookAfresh(b *browser, s *served) {
	runInNew := func(code string) {
		b.visit(s.url + "?token=" + s.token)
		b.do(chromedp.Click("#actions .primary"), chromedp.WaitVisible(".editor :focus"))
		b.see("#name", "Untitled.ipynb")
		b.runCode(code)
	}
	runInNew("x := 42; x")
	s.await("Untitled.ipynb", `"42"`)
	b.visit(s.url)
	b.act("Untitled.ipynb", "Delete")
	b.press("dialog .primary", "Delete")
	b.see("#files", "Nothing here")
	runInNew("x")
	b.see(".error", "undefined: x")
	b.expectSources("x", "")
}

func pageDownloadsAPage(b *browser, s *served) {
	s.write("dot.svg", `<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>`)
	s.write("a.gnb", "// %% [markdown]\n// # Answer\n// ![dot](dot.svg)\n\n// %%\n6 * 7\n")
	b.openNotebook(s.url + "notebooks/a.gnb?token=" + s.token)
	b.press("#tool-runAll", "")
	b.see(".result", "42")
	page := b.download("a.html", func() {
		b.keys("k", chromedp.ModifierCtrl)
		b.keys("as a page" + kb.Enter)
	})
	b.visit(s.url)
	stored := readText(b.t, b.download("a.html", func() { b.act("a.gnb", "as a page") }))
	if !containsAll(stored, "Answer") {
		b.t.Errorf("the folder view has downloaded %.1000s", stored)
	}
	b.open("file://" + page)
	b.see(".printed", "42")
	b.waitFor(`document.querySelector(".text img").naturalWidth === 7`)
	b.screenshot("page-downloaded")
}
