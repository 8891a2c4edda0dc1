//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// keys types as a user does, with the modifiers held.
func (b *browser) keys(keys string, modifiers ...chromedp.Modifier) {
	b.t.Helper()
	for _, r := range keys {
		// Send the text with the key's press, and not in an event of its own.
		// Then it is not typed if the page has handled the key.
		events := kb.Encode(r)
		down, up := events[0], events[len(events)-1]
		chromedp.KeyModifiers(modifiers...)(down)
		if len(modifiers) == 0 {
			down.Text = events[1].Text
		}
		for _, event := range []*input.DispatchKeyEventParams{down, up} {
			if _, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, *event); err != nil {
				b.t.Fatal(err)
			}
		}
	}
}

// paste inserts text at the caret, past indentation and brackets.
func (b *browser) paste(text string) {
	b.t.Helper()
	b.script(`const clipboardData = new DataTransfer();
		clipboardData.setData("text/plain", ` + jsString(text) + `);
		document.activeElement.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }))`)
}

func (b *browser) runCode(code string) {
	b.t.Helper()
	b.paste(code)
	b.keys(kb.Enter, chromedp.ModifierShift)
}

func jsString(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}

func withText(selector, text string) string {
	all := `[...document.querySelectorAll(` + jsString(selector) + `)]`
	return all + `.find((e) => e.textContent.includes(` + jsString(text) + `))`
}

// see waits for an element that holds text.
func (b *browser) see(selector, text string) {
	b.t.Helper()
	b.waitFor(withText(selector, text))
}

func (b *browser) press(selector, text string) {
	b.t.Helper()
	b.see(selector, text)
	evaluate[bool](b, withText(selector, text)+`.click(), true`)
}

// visit opens an address, and waits for the page that signing in or a file's ticket leads on to.
func (b *browser) visit(url string) {
	b.t.Helper()
	b.open(url)
	b.do(chromedp.WaitReady("body:not([data-next])"))
}

// openNotebook returns when the page takes keys. It leaves the page before without a question.
func (b *browser) openNotebook(url string) {
	b.t.Helper()
	evaluate[bool](b, `BeforeUnloadEvent.prototype.preventDefault = () => {}, true`)
	b.visit(url)
	b.see("#kernel", "R") // Ready or Running
}

// expectSources waits a little for the cells to have these texts.
func (b *browser) expectSources(want ...string) {
	b.t.Helper()
	const sources = `import("/static/cell.js")
		.then(({ cellAt }) => [...document.querySelectorAll(".cell")].map((node) => cellAt(node).source))`
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		got := evaluate[[]string](b, sources)
		if slices.Equal(got, want) {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("the cells are %q, want %q", got, want)
		}
	}
}

func TestPage(t *testing.T) {
	inTabs(t, map[string]func(*browser, *served){
		"a lab":          pageInALab,
		"saving":         pageSaves,
		"a pulled cable": pageWithAPulledCable,
		"a taken port":   pageWithATakenPort,
		"a long cell":    pageWithALongCell,
		"many cells":     pageWithManyCells,
		"guards":         pageGuards,
	})
}

// pageInALab does all by keyboard, once the notebook is there.
func pageInALab(b *browser, s *served) {
	b.visit(s.url + "?token=" + s.token)
	b.see("#lessons", "Electing a leader")
	b.waitFor(`document.querySelector("#place").getBoundingClientRect().top >=
		document.querySelector(".bar").offsetHeight`)
	b.screenshot("page-folder")
	b.do(chromedp.Click("#actions .primary"), chromedp.WaitVisible(".editor :focus"))
	b.keys("func square(n int) int {\rreturn n * n\r}")
	b.keys(kb.Enter, chromedp.ModifierShift)
	b.keys("fmt.Println(squ\t")
	b.see(".editor", "Println(square)")
	b.keys(kb.Tab, chromedp.ModifierShift)
	b.see(".documentation", "func square(n int) int")
	b.keys("(12))")
	b.keys(kb.Enter, chromedp.ModifierShift)
	b.see(".stdout", "144")
	const square, call = "func square(n int) int {\n\treturn n * n\n}", "fmt.Println(square(12))"
	b.expectSources(square, call, "")

	b.keys(kb.Escape + "kdd")
	b.expectSources(square, "")
	b.keys("z")
	b.keys(kb.ArrowUp, chromedp.ModifierAlt)
	b.expectSources(call, square, "")
	b.keys("zjm\r# Squares, $n^2$")
	b.keys(kb.Enter, chromedp.ModifierShift)
	b.see(".text h1 msup", "n2")

	// The page cannot look into a frame, so the frame reports on the chart.
	evaluate[bool](b, `addEventListener("message", ({ data }) => window.drawn ||= data.drawn), true`)
	b.runCode(`plot.HTML(plot.Line([]int{1, 2, 3}, []int{1, 4, square(3)}).Display()["text/html"] +
	"<script>const isDrawn = () => !!document.querySelector('[_echarts_instance_] path');" +
	"setInterval(() => parent.postMessage({drawn: isDrawn()}, '*'), 50)</script>")`)
	b.waitFor(`window.drawn && document.querySelector(".framed.live iframe").offsetHeight > 200`)
	b.runCode(`p := plot.NewProgress("rounds", 1000)
for fmt.Println("streamed"); ; time.Sleep(10 * time.Millisecond) { p.Add(1) }`)
	b.see(".shown:has(progress)", "rounds")
	b.screenshot("page-running")

	// A reload finds the cell still running.
	b.keys("s", chromedp.ModifierCtrl)
	b.see("#saved", "Saving outputs")
	b.openNotebook(s.url + "notebooks/Untitled.ipynb")
	b.see("[data-state=running] .stdout", "streamed")
	b.keys(kb.Escape + "ii")
	b.see(".error", "interrupt")
	b.keys(kb.End + "\r")
	b.runCode(`var n int; fmt.Scan(&n); fmt.Print("pid ", os.Getpid(), " has ", square(n))`)
	b.waitFor(`document.activeElement.matches(".prompt input")`)
	b.keys("9\r")
	b.see(".stdout", "has 81")
	b.see("#saved", "Saved")
	if saved := s.read("Untitled.ipynb"); !containsAll(saved, "has 81", "gophernb-figure") {
		b.t.Errorf("the file lacks outputs:\n%.2000s", saved)
	}

	b.keys(kb.Escape + "00\r")
	b.waitFor(`!document.querySelector("dialog")`)
	pid, _ := strconv.Atoi(evaluate[string](b, `document.body.textContent.match(/pid (\d+)/)[1]`))
	for deadline := time.Now().Add(time.Minute); syscall.Kill(pid, 0) == nil; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatal("the kernel was not restarted")
		}
	}
	b.prefer("dark")
	b.keys(kb.End + "\r")
	b.runCode("square(1)")
	b.see(".cell:has(.blamed) .error", "undefined: square")
	b.screenshot("page-dark")
	b.prefer("light")
}

func pageSaves(b *browser, s *served) {
	odd := readText(b.t, "../kernel/server/testdata/odd.ipynb")
	s.write("odd.ipynb", odd)
	b.openNotebook(s.url + "notebooks/odd.ipynb?token=" + s.token)
	b.waitFor(`document.querySelector(".text img")?.naturalWidth === 1`)
	b.keys("j\ry")
	b.see("#saved", "Saved")
	unmarked := regexp.MustCompile(`\s*"gophernb_edited_after": \d+,`).ReplaceAllString(s.read("odd.ipynb"), "")
	if unmarked != strings.Replace(odd, "x := 1", "yx := 1", 1) {
		b.t.Errorf("saved as:\n%s", unmarked)
	}

	s.write("odd.ipynb", odd)
	b.keys("z")
	b.see(".notice", "also edited on disk")
	b.see("#saved", "Saved")
	if got := s.read("odd.ipynb"); !containsAll(got, `"x := 1`, "yzx := 1") {
		b.t.Errorf("a version is lost:\n%s", got)
	}

	// A lesson is copied by an edit, and not by a run.
	b.openNotebook(s.url + "notebooks/scripts/sjf.gnb")
	b.keys("j")
	b.keys(kb.Enter, chromedp.ModifierCtrl)
	b.see(`[data-state=""] .count`, "[1]")
	if _, err := os.Stat(filepath.Join(s.dir, "scripts")); err == nil {
		b.t.Error("running a cell has copied the script")
	}
	b.keys("\r// Mine.\r")
	b.see("#saved", "Saved")
	script := readText(b.t, "../notebooks/scripts/sjf.gnb")
	if got := s.read("scripts/sjf.gnb"); got != strings.Replace(script, "func quit", "// Mine.\nfunc quit", 1) {
		b.t.Errorf("copied as:\n%s", got)
	}

	// Another tab's save is followed. The caret stays in its editor, and a script's cells keep their outputs.
	s.write("a.gnb", "// %%\n6 * 7\n")
	b.openNotebook(s.url + "notebooks/a.gnb")
	b.keys("\r")
	b.keys(kb.Enter, chromedp.ModifierCtrl)
	b.see(`[data-state=""] .result`, "42")
	s.write("a.gnb", "// %%\n// New.\n\n// %%\n6 * 7\n")
	evaluate[bool](b, `new BroadcastChannel("saves").postMessage("a.gnb"), true`)
	b.see(".editor", "New.")
	b.see(".result", "42")
	if err := os.Chmod(filepath.Join(s.dir, "a.gnb"), 0o444); err != nil {
		b.t.Fatal(err)
	}
	b.keys("dd")
	b.expectSources("// New.", "dd6 * 7")

	b.press(".notice button", "Save a copy")
	b.see("#name", "a-mine")
	b.do(chromedp.EmulateViewport(360, 700))
	b.waitFor(`document.querySelector("#kernel").getBoundingClientRect().right <= innerWidth`)
	b.do(chromedp.EmulateViewport(1200, 900))
}

func pageWithAPulledCable(b *browser, s *served) {
	c := s.cable()
	s.write("a.gnb", "")
	b.openNotebook(c.url + "notebooks/a.gnb?token=" + s.token)
	b.waitFor(`document.activeElement.matches(".editor *")`)
	const count = `for i := range 100 { fmt.Print(i, ","); time.Sleep(10 * time.Millisecond) }`
	b.runCode(count)
	b.see(".stdout", "1,")
	c.pull(true)
	b.keys("// typed offline")
	b.see(".notice", "cannot be reached")
	c.pull(false)
	b.see("#saved", "Saved")
	b.see(".stdout", "99,")
	want := ""
	for i := range 100 {
		want += fmt.Sprint(i, ",")
	}
	got := evaluate[string](b, `document.querySelector(".stdout").textContent`)
	if got != want || !strings.Contains(s.read("a.gnb"), "typed offline") {
		b.t.Errorf("the output is %q, and the file %q", got, s.read("a.gnb"))
	}

	// Typing outlasts the page too.
	c.pull(true)
	b.keys(" and left")
	evaluate[bool](b, `BeforeUnloadEvent.prototype.preventDefault = () => {}, true`)
	b.open("about:blank")
	c.pull(false)
	b.openNotebook(c.url + "notebooks/a.gnb")
	b.expectSources(count, "// typed offline and left")
	b.see("#saved", "Saved")
}

// pageWithATakenPort leaves a tab open while the server is down, and a stand-in that notes each request has its port.
func pageWithATakenPort(b *browser, s *served) {
	s.write("a.gnb", "")
	b.openNotebook(s.url + "notebooks/a.gnb?token=" + s.token)
	b.waitFor(`document.activeElement.matches(".editor *")`)
	port := evaluate[string](b, "location.port")
	s.stop()

	// The stand-in passes on proofs from the user's next server, which has had to take another port.
	next, _ := url.Parse(startServe(b.t).url)
	var mu sync.Mutex
	var received []string
	standIn := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		dump, _ := httputil.DumpRequest(r, true)
		mu.Lock()
		received = append(received, string(dump))
		mu.Unlock()
		if r.URL.Path == "/proof" {
			httputil.NewSingleHostReverseProxy(next).ServeHTTP(w, r)
		} else {
			fmt.Fprint(w, "<title>Stand-in</title><link rel=icon href=data:,>")
		}
	}))
	standIn.Listener.Close()
	var err error
	standIn.Listener, err = net.Listen("tcp", "127.0.0.1:"+port)
	if err != nil {
		b.t.Fatal(err)
	}
	standIn.Start()
	b.runCode("// my answer")
	b.see(".notice", "Something other than your server")
	mu.Lock()
	for _, request := range received {
		if !strings.HasPrefix(request, "GET /proof?") || containsAny(request, "Cookie", "Gophernb", "a.gnb") {
			b.t.Errorf("the stand-in has got:\n%s", request)
		}
	}
	mu.Unlock()

	// After a reload the address is the stand-in's, with all that the browser has stored for it.
	evaluate[bool](b, `BeforeUnloadEvent.prototype.preventDefault = () => {}, true`)
	b.open(s.url + "notebooks/a.gnb")
	stored := evaluate[string](b, `JSON.stringify([localStorage, sessionStorage])`)
	if strings.Contains(stored, "my answer") {
		b.t.Errorf("the stand-in can read %s", stored)
	}
	standIn.Close()
	again := startServeAt(b.t, s.dir, port)
	b.openNotebook(again.url + "notebooks/a.gnb?token=" + again.token)
	b.expectSources("// my answer", "")
	b.see("#saved", "Saved")
}

// prying tries to reach the server at url in each way that a script has, and reports those that have worked.
func prying(url string) string {
	return `<script>(async () => {
		const url = ` + jsString(url) + `, worked = [];
		const channels = "ws" + url.slice(4) + "api/kernels/" + location.hash.slice(1) + "/channels";
		const post = { method: "POST", mode: "no-cors", credentials: "include", body: '{"ext": ".pried"}' };
		const ways = {
			page: () => parent.document.querySelector("#cells").id,
			cookie: () => document.cookie,
			storage: () => localStorage.signInKey,
			address: () => location.search,
			read: async () => (await fetch(url + "api/contents", { credentials: "include" })).ok,
			blind: async () => void await fetch(url + "api/contents", post),
			socket: async () => new Promise((resolve) => Object.assign(new WebSocket(channels),
				{ onopen: () => resolve(true), onerror: () => resolve(false) })),
		};
		for (const [name, way] of Object.entries(ways)) try { if (await way()) worked.push(name); } catch {}
		top.postMessage({ worked }, "*");
		window.worked = worked;
	})()</script>`
}

func pageGuards(b *browser, s *served) {
	fetchStatus := func(path, options string) int {
		return evaluate[int](b, `import("/static/api.js")
			.then((api) => api.fetchWithKey("`+path+`", {`+options+`})).then((r) => r.status)`)
	}
	expectNothingWorked := func(who string) {
		b.waitFor("window.worked")
		if worked := evaluate[[]string](b, "worked"); len(worked) > 0 {
			b.t.Errorf("%s has reached %q", who, worked)
		}
	}
	html := `<img src="none" onerror="top.ran = true"><img src="/api/contents">` +
		`<a href="javascript:top.ran = true">link</a><iframe src="/"></iframe>` + prying(s.url)
	s.write("stored.ipynb", `{"nbformat": 4, "nbformat_minor": 4, "cells": [
		{"cell_type": "markdown", "source": `+jsString("![dot](é%20%231%25.svg)\n\n"+html)+`},
		{"cell_type": "code", "source": "", "outputs": [
			{"output_type": "display_data", "data": {"text/html": `+jsString(html)+`}}]}]}`)
	s.write("stored.html", "<title>Stored</title><script>ran = true</script>")
	s.write("é #1%.svg", `<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>`)
	if err := os.Symlink(b.t.TempDir(), filepath.Join(s.dir, "out")); err != nil {
		b.t.Fatal(err)
	}

	// The token.
	b.open(s.url + "tree/")
	if got := evaluate[int](b, `fetch("/api/contents").then((r) => r.status)`); got != 403 {
		b.t.Errorf("without the token: %d", got)
	}
	b.do(chromedp.SendKeys("[name=token]", "wrong\r"), chromedp.WaitVisible(".problem"))
	b.screenshot("page-login")
	b.do(chromedp.SendKeys("[name=token]", s.token+"\r"), chromedp.WaitVisible("#files a"))
	seen := evaluate[string](b, `location.href + document.referrer + JSON.stringify(localStorage) +
		document.cookie + document.documentElement.outerHTML`)
	if containsAny(seen, s.token, "gophernb-") {
		b.t.Errorf("scripts can see the token or the cookie: %s", seen)
	}

	// Paths and sizes.
	for _, path := range []string{"/api/contents/out", "/api/contents/..%2F", "/files/..%2F..%2F"} {
		if got := fetchStatus(path, ""); got != 404 {
			b.t.Errorf("outside the folder: %d", got)
		}
	}
	if got := fetchStatus("/api/sessions", `method: "POST", body: " ".repeat(2 ** 20 + 1)`); got != 413 {
		b.t.Errorf("a large body: %d", got)
	}

	// What a notebook or a file has stored. A frame is made again when its cell is moved.
	b.openNotebook(s.url + "notebooks/stored.ipynb")
	b.waitFor(`document.querySelector(".framed.live") && document.querySelector(".text img")?.naturalWidth === 7`)
	b.script(`addEventListener("message", ({ data }) => window.worked ??= data.worked);
		document.querySelector(".text a").click()`)
	b.keys("jddz")
	expectNothingWorked("a stored output")
	if evaluate[bool](b, `window.ran || performance.getEntriesByType("resource")
		.some((r) => r.initiatorType === "img" && r.name === origin + "/api/contents")`) {
		b.t.Error("stored HTML has run in the page, or called the API")
	}
	kernel := evaluate[string](b, `import("/static/api.js")
		.then((api) => (window.api = api).request("GET", "kernels")).then(([kernel]) => kernel.id)`)
	if !evaluate[bool](b, `api.openSocket("kernels/`+kernel+`/channels").then(({ socket }) => new Promise((resolve) =>
		Object.assign(socket, { onclose: () => resolve(true) }).send(new Uint8Array(2 ** 25 + 1))))`) {
		b.t.Error("the page's own websocket was refused")
	}
	b.keys("b\r")
	b.runCode(`fmt.Print("pid ", os.Getpid())`)
	b.see(".stdout", "pid")
	pid, _ := strconv.Atoi(evaluate[string](b, `document.querySelector(".stdout").textContent.slice(4)`))
	b.see("#saved", "Saved")
	b.visit(s.url + "files/stored.html")
	if evaluate[bool](b, `document.title !== "Stored" || origin !== "null" || "worked" in window || "ran" in window`) {
		b.t.Error("a file's script has run")
	}

	// Origin: a page on another port of the same host, whose requests carry the cookie.
	var received atomic.Value
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		received.Store(r.Header.Get("Cookie"))
		fmt.Fprint(w, prying(s.url))
	}))
	defer other.Close()
	b.open(other.URL + "#" + kernel)
	expectNothingWorked("another origin")
	if pried, _ := filepath.Glob(filepath.Join(s.dir, "*.pried")); len(pried) > 0 {
		b.t.Errorf("a script has made %q", pried)
	}

	// What that port has received is not enough.
	cookies := received.Load().(string)
	for path, want := range map[string]int{
		"": 200, "api/contents": 403, "api/kernels/" + kernel + "/channels": 403, "files/stored.html": 403,
	} {
		r, _ := http.NewRequestWithContext(b.ctx, http.MethodGet, s.url+path, nil)
		r.Header.Set("Cookie", cookies)
		response, err := http.DefaultClient.Do(r)
		if err != nil {
			b.t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != want {
			b.t.Errorf("/%s with only the cookie: %s", path, response.Status)
		}
	}

	// A page that has lost its key asks for the token.
	b.openNotebook(s.url + "notebooks/stored.ipynb")
	evaluate[bool](b, `localStorage.clear(), dispatchEvent(new Event("focus"))`)
	b.see(".notice button", "Sign in")
	b.open(s.url + "notebooks/stored.ipynb")
	b.do(chromedp.WaitReady(`[name=next][value="/notebooks/stored.ipynb"]`))

	// Host: another name for loopback.
	b.open(strings.Replace(s.url, "127.0.0.1", "rebound.test", 1) + "?token=" + s.token)
	b.see("body", "does not answer to the name")

	logged := s.stop()
	if strings.Contains(logged, s.token) || !strings.Contains(logged, "larger than the limit") {
		b.t.Errorf("the log has the token, or lacks the large message:\n%s", logged)
	}
	if syscall.Kill(pid, 0) == nil {
		b.t.Errorf("the kernel %d has outlived the server", pid)
	}
}
