package server

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gophernb/gophernb/kernel/notebook"
)

func textFile(text string) string {
	return fmt.Sprintf(`{"type": "file", "format": "text", "content": %q}`, text)
}

// resave saves a notebook as it has been read, but for one replacement in its JSON.
func (s *site) resave(status int, name, old, new string) {
	s.t.Helper()
	var m struct {
		Content json.RawMessage
		Hash    string
	}
	must(s.t, json.Unmarshal([]byte(s.expect(200, "GET /api/contents/"+name+"?type=notebook", "").body), &m))
	s.expect(status, "PUT /api/contents/"+name,
		`{"type": "notebook", "content": `+strings.Replace(string(m.Content), old, new, 1)+"}", "If-Match", m.Hash)
}

func TestSavingKeepsWhatIsNotUnderstood(t *testing.T) {
	s := startSite(t)
	data, err := os.ReadFile("testdata/odd.ipynb")
	must(t, err)
	original := string(data)
	for _, saved := range []string{original, "\ufeff" + strings.ReplaceAll(original, "\n", "\r\n")} {
		s.write("é a.ipynb", saved)
		contain(t, s.expect(200, "GET /api/contents/é%20a.ipynb", "").body, `"source":"x := 1\nx"`,
			`"text/plain":"one\ntwo"`, `"lines":["a","b"]`)
		s.resave(200, "é%20a.ipynb", "x := 1", "x := 2")
		if got := s.read("é a.ipynb"); got != strings.Replace(original, "x := 1", "x := 2", 1) {
			t.Errorf("saved as:\n%s", got)
		}
	}

	const script = "#!/usr/bin/env gophernb\n// %% [markdown]\n// Text\n\n// %% n=12345678901234567890\nx := 1\n"
	s.write("a.gnb", script)
	s.resave(200, "a.gnb", "x := 1", "x := 2")
	if got := s.read("a.gnb"); got != strings.Replace(script, "x := 1", "x := 2", 1) {
		t.Errorf("saved as:\n%s", got)
	}
	s.resave(400, "a.gnb", `"nbformat":4`, `"nbformat":3`)
	s.write("cut.ipynb", original[:200])
	contain(t, s.expect(400, "GET /api/contents/cut.ipynb", "").text("message"), "cut.ipynb", "cut short")
}

func TestAChangedFileIsNotOverwritten(t *testing.T) {
	s := startSite(t)
	const put = "PUT /api/contents/a.txt"
	hash := s.expect(201, put, textFile("first"), "If-None-Match", "*").text("hash")
	s.expect(412, put, textFile("other"), "If-None-Match", "*")
	s.expect(200, put, textFile("first"), "If-None-Match", "*") // The first answer may have been lost.

	var tabs sync.WaitGroup
	var winners atomic.Int32
	for i := range 8 {
		tabs.Go(func() {
			if s.send(put+"?token="+testToken, textFile(fmt.Sprint(i)), "If-Match", hash).status == 200 {
				winners.Add(1)
			}
		})
	}
	tabs.Wait()
	if winners.Load() != 1 {
		t.Errorf("%d saves replaced the same version", winners.Load())
	}
	s.write("a.txt", "fresh")
	contain(t, s.expect(412, put, textFile("stale"), "If-Match", hash).text("message"), "changed")
	contain(t, s.read("a.txt"), "fresh")
	s.expect(204, "DELETE /api/contents/a.txt", "")
	contain(t, s.expect(412, put, textFile("stale"), "If-Match", hash).text("message"), "deleted")
}

func TestNoFileIsSavedThatCouldNotBeOpened(t *testing.T) {
	s := startSite(t)
	s.write("a.ipynb", "before")
	contain(t, fmt.Sprint(s.folder.write("a.ipynb", make([]byte, notebook.MaxSize+1))), "limit of 256 MiB")
	if got := s.read("a.ipynb"); got != "before" {
		t.Errorf("the file has %d bytes", len(got))
	}
}

func TestRequestsAreText(t *testing.T) {
	s := startSite(t)
	contain(t, s.expect(400, "PUT /api/contents/a.txt", `{"type": "file", "content": "caf`+"\xe9"+`"}`).text("message"),
		"not UTF-8")
	// A browser sends half a surrogate pair like this, and that must not cost the rest of the file.
	s.expect(201, "PUT /api/contents/a.txt", `{"content": "a\ud83db", "type": "file"}`)
	contain(t, s.read("a.txt"), "a\uFFFDb")
}

func TestFilesAndFolders(t *testing.T) {
	s := startSite(t)
	for _, step := range [][3]string{
		{"", `{"type": "notebook"}`, "Untitled.ipynb"},
		{"/", `{"ext": ".ipynb"}`, "Untitled1.ipynb"},
		{"", `{"type": "file", "ext": "gnb"}`, "untitled.gnb"},
		{"", `{"copy_from": "Untitled.ipynb"}`, "Untitled-Copy.ipynb"},
		{"", `{"type": "directory"}`, "Untitled Folder"},
		{"/Untitled%20Folder", "", "Untitled Folder/untitled"},
	} {
		if got := s.expect(201, "POST /api/contents"+step[0], step[1]).text("path"); got != step[2] {
			t.Errorf("%s made %q, want %q", step[1], got, step[2])
		}
	}
	contain(t, s.read("Untitled.ipynb"), `"nbformat_minor": 5`, `"name": "gophernb"`)
	s.expect(201, "PUT /api/contents/bytes", `{"type": "file", "format": "base64", "content": "/wA="}`)
	contain(t, s.expect(200, "GET /api/contents/bytes", "").body, `"format":"base64","content":"/wA="`)
	s.expect(400, "PUT /api/contents/bytes", `{"type": "file"}`)
	s.expect(400, "PUT /api/contents/bytes", `{"type": "file", "content": "", "chunk": 1}`)
	s.expect(409, "PATCH /api/contents/bytes", `{"path": "Untitled.ipynb"}`)
	s.expect(200, "PATCH /api/contents/bytes", `{"path": "Untitled Folder/moved"}`)
	if got := s.read("Untitled Folder/moved"); got != "\xff\x00" {
		t.Errorf("the file holds %q", got)
	}
	contain(t, s.expect(400, "DELETE /api/contents/Untitled%20Folder", "").text("message"), "not empty")
	if listed, _ := s.expect(200, "GET /api/contents", "").field("content").([]any); len(listed) != 5 {
		t.Errorf("the folder holds %v", listed)
	}
}

// tryEveryRoute checks that no request can read, write, list, rename, copy or delete the named file.
func (s *site) tryEveryRoute(name string) {
	s.t.Helper()
	escaped := strings.NewReplacer("/", "%2F", "\x00", "%00").Replace(name)
	quoted, _ := json.Marshal(name)
	contents := " /api/contents/" + escaped
	for _, try := range [][2]string{
		{"GET" + contents}, {"GET /files/" + escaped}, {"DELETE" + contents}, {"POST" + contents},
		{"GET /files/" + escaped + "?zip"}, {"DELETE" + contents + "?recursive"},
		{"POST" + contents, `{"copy_from": "inner/own"}`},
		{"PUT" + contents, textFile("changed")}, {"PUT" + contents, `{"type": "directory"}`},
		{"PATCH" + contents, `{"path": "taken"}`},
		{"PATCH /api/contents/inner/own", `{"path": ` + string(quoted) + `}`},
		{"POST /api/contents", `{"copy_from": ` + string(quoted) + `}`},
	} {
		a := s.send(try[0], try[1], "Authorization", "token "+testToken)
		if a.status/100 == 2 || strings.Contains(a.body, "private") {
			s.t.Errorf("%q: %v", try, a)
		}
	}
	s.expect(404, "GET /files/"+escaped, "")
}

func TestNothingLeadsOutOfTheFolderOrToAHiddenFile(t *testing.T) {
	s := startSite(t)
	s.write("../outside/key", "private")
	s.write(".hidden/key", "private")
	s.write("inner/own", "public")
	outside := filepath.Join(s.Dir(), "..", "outside")
	for name, target := range map[string]string{
		"file": "../outside/key", "dir": outside, "dangling": "../outside/new", "loop": "loop", "fine": "inner/own",
		"key": ".hidden/key", "chain": "key", "inner/up": "../.hidden", "unborn": ".hidden/new", "inner/top": "..",
		"roundabout": "inner/top/inner/../.hidden/key",
	} {
		if err := os.Symlink(target, filepath.Join(s.Dir(), name)); err != nil {
			t.Skip(err)
		}
	}
	for _, name := range []string{
		"../outside/key", "inner/../../outside/key", "file", "dir", "dir/key", "dir/new/deep", "dangling", "loop",
		".hidden/key", "a\x00b", "key", "chain", "inner/up", "inner/up/key", "inner/up/new", "inner/up/new/deep",
		"unborn", "inner/top/key", "roundabout",
	} {
		s.tryEveryRoute(name)
	}
	if left, _ := os.ReadDir(filepath.Join(s.Dir(), ".hidden")); len(left) != 1 || s.read(".hidden/key") != "private" {
		t.Errorf("the hidden folder now has %v", left)
	}
	s.expect(404, "POST /api/contents", `{"ext": "/../../outside/new"}`)
	if left, _ := os.ReadDir(outside); len(left) != 1 || s.read("../outside/key") != "private" {
		t.Errorf("outside there are now %v", left)
	}
	if listed, _ := s.expect(200, "GET /api/contents/", "").field("content").([]any); len(listed) != 2 {
		t.Errorf("the folder shows %v", listed)
	}
	if got := s.folder.nearest("dir/a.ipynb"); got != s.Dir() {
		t.Errorf("a kernel would start in %s", got)
	}
	s.expect(200, "PUT /api/contents/fine", textFile("through the link"))
	contain(t, s.read("inner/own"), "through the link")
}

func TestServedFilesAreNoPartOfThePage(t *testing.T) {
	s := startSite(t)
	for name, kind := range map[string]string{
		"a.html": "text/html", "a.svg": "image/svg+xml", "a.js": "text/plain", "a.xhtml": "text/plain",
	} {
		s.write(name, "<script>fetch('/api')</script>")
		h := s.expect(200, "GET /files/"+name, "").header
		contain(t, fmt.Sprint(h), "Content-Type:["+kind, "nosniff", "[sandbox; default-src 'none'")
	}
}
