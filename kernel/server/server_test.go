package server

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gophernb/gophernb/dsl/worker"
)

func TestMain(m *testing.M) {
	worker.Main()
	m.Run()
}

const testToken = "s3cret-of-the-test"

// A site is a server on loopback. Its methods fail the test on an error.
type site struct {
	*Server
	t      *testing.T
	client *http.Client
	// stop stops the server and returns its log.
	stop func() string
}

func startSite(t *testing.T, change ...func(*Options)) *site {
	t.Helper()
	var logged bytes.Buffer
	opts := Options{
		Dir: filepath.Join(t.TempDir(), "served"), Token: testToken, MaxKernels: DefaultMaxKernels,
		Log: log.New(&logged, "", 0),
	}
	must(t, os.Mkdir(opts.Dir, 0o755))
	for _, f := range change {
		f(&opts)
	}
	server, err := Listen(opts)
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- server.Serve(ctx) }()
	s := &site{Server: server, t: t, client: &http.Client{
		Transport:     &http.Transport{},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	s.stop = sync.OnceValue(func() string {
		s.client.CloseIdleConnections()
		cancel()
		must(t, <-served)
		opts.Log.SetOutput(io.Discard)
		return logged.String()
	})
	t.Cleanup(func() { s.stop() })
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type answer struct {
	status int
	header http.Header
	body   string
}

// field returns what a path of keys leads to in the body.
func (a answer) field(keys ...string) (value any) {
	_ = json.Unmarshal([]byte(a.body), &value)
	for _, key := range keys {
		o, _ := value.(object)
		value = o[key]
	}
	return value
}

func (a answer) text(keys ...string) string {
	s, _ := a.field(keys...).(string)
	return s
}

// send makes a request such as "GET /api" with no more than the given headers, as pairs of a name and a value.
func (s *site) send(request, body string, headers ...string) answer {
	s.t.Helper()
	method, path, _ := strings.Cut(request, " /")
	r, err := http.NewRequestWithContext(s.t.Context(), method, s.URL()+path, strings.NewReader(body))
	must(s.t, err)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := s.client.Do(r)
	must(s.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	must(s.t, err)
	return answer{response.StatusCode, response.Header, string(data)}
}

// expect makes a request with the token, which must get the status.
func (s *site) expect(status int, request, body string, headers ...string) answer {
	s.t.Helper()
	a := s.send(request, body, append(headers, "Authorization", "token "+testToken)...)
	if a.status != status {
		s.t.Fatalf("%s: status %d, want %d: %s", request, a.status, status, a.body)
	}
	return a
}

func (s *site) write(name, content string) {
	s.t.Helper()
	must(s.t, os.MkdirAll(filepath.Dir(filepath.Join(s.Dir(), name)), 0o755))
	must(s.t, os.WriteFile(filepath.Join(s.Dir(), name), []byte(content), 0o644))
}

func (s *site) read(name string) string {
	s.t.Helper()
	data, err := os.ReadFile(filepath.Join(s.Dir(), name))
	must(s.t, err)
	return string(data)
}

func contain(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in: %.1000s", part, text)
		}
	}
}

func TestSpecs(t *testing.T) {
	s := startSite(t)
	specs := s.expect(200, "GET /api/kernelspecs", "")
	logo := specs.text("kernelspecs", specs.text("default"), "resources", "logo-64x64")
	contain(t, s.expect(200, "GET "+logo, "").body, "\x89PNG")
	contain(t, s.expect(200, "GET /api/kernelspecs/gophernb", "").body, `"language":"go"`)
	s.expect(404, "GET /api/kernelspecs/python3", "")
	s.expect(404, "GET /kernelspecs/gophernb/kernel.json", "")
	contain(t, s.expect(404, "POST /api/kernels", `{"name": "python3"}`).text("message"), "python3", "gophernb")
}

func TestCourse(t *testing.T) {
	s := startSite(t)
	s.write("clocks.ipynb", "{}")
	var items []struct {
		Path, Title string
		Copied      bool
	}
	must(t, json.Unmarshal([]byte(s.expect(200, "GET /api/course", "").body), &items))
	if len(items) < 10 || items[0].Path != "tour.ipynb" {
		t.Fatalf("the course is %v", items)
	}
	for _, item := range items {
		if item.Copied != (item.Path == "clocks.ipynb") || strings.HasSuffix(item.Title, item.Path) {
			t.Errorf("%+v", item)
		}
	}
	contain(t, s.expect(200, "GET /api/course/scripts/sjf.gnb", "").body, `"cell_type":"markdown"`)
	s.expect(404, "GET /api/course/course.go", "")
}

func TestMarkdownRunsNoCode(t *testing.T) {
	got := startSite(t).expect(200, "POST /api/markdown",
		`["*a* $n^2$", "<img src=x onerror=f()><script>f()</script>[a](javascript:f())"]`).body
	contain(t, got, "<em>a</em>", "$n^2$</code>", "&lt;script&gt;")
	if strings.Contains(got, "onerror") || strings.Contains(got, `href=\"javascript`) {
		t.Error(got)
	}
}

func TestPortInUse(t *testing.T) {
	s := startSite(t)
	port := s.listener.Addr().(*net.TCPAddr).Port
	if _, err := Listen(Options{Dir: s.Dir(), Port: port}); err == nil || !strings.Contains(err.Error(), "--port") {
		t.Errorf("a port that is taken gave %v", err)
	}
	startSite(t, func(o *Options) { o.Port, o.NextPort = port, true }).expect(200, "GET /api/status", "")
}
