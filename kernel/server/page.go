package server

import (
	"cmp"
	"embed"
	"html/template"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/gophernb/gophernb/kernel/export"
	"github.com/gophernb/gophernb/notebooks"
	"github.com/gophernb/gophernb/stdlib/plot/echarts"
)

//go:embed page
var pageFiles embed.FS

// pagePolicy lets the page run its own files and nothing else, whatever HTML a notebook gets into it.
const pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; " +
	"img-src 'self' data: https:; font-src data:; " +
	"connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// filePolicy is for the folder's files. A script in one would have the page's origin, and so its key.
const filePolicy = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"

// framePolicy is for outputs, which may hold anyone's scripts. They get an origin that is nobody's,
// so no cookie, storage or other window, and can fetch nothing but ECharts.
func framePolicy() string {
	return "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; " +
		"style-src 'unsafe-inline'; img-src data: blob:; media-src data: blob:; font-src data:; " +
		"form-action 'none'; base-uri 'none'; frame-ancestors 'self'; " +
		"connect-src " + cmp.Or(echarts.CDN(), "'none'")
}

// staticTypes does not depend on the system's table, which on Windows may call a script plain text.
var staticTypes = map[string]string{".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8"}

// isStatic reports whether r asks for a part of the page. Those hold no secret, and signing in needs some.
func isStatic(r *http.Request) bool {
	return r.Method == http.MethodGet && path.Dir(r.URL.Path) == "/static" && r.URL.RawPath == ""
}

func serveStatic(w http.ResponseWriter, r *http.Request) error {
	file := r.PathValue("file")
	data, err := pageFiles.ReadFile("page/" + file)
	kind := staticTypes[path.Ext(file)]
	library := pageLibraries.file(file)
	switch {
	case library != nil:
		data = library
		if strings.HasPrefix(file, modulePrefix) {
			w.Header().Set("Cache-Control", "max-age=31536000, immutable") // Its name has its version.
		}
	case file == "logo.svg":
		data, kind = logos()["logo-svg.svg"], shownTypes[".svg"]
	case file == "frame.html":
		kind = shownTypes[".html"]
		w.Header().Set("Content-Security-Policy", framePolicy())
	case err != nil || kind == "":
		return refuse(http.StatusNotFound, "the page has no file %q", file)
	}
	w.Header().Set("Content-Type", kind)
	_, _ = w.Write(data) // It fails only if the client has left.
	return nil
}

var views = sync.OnceValue(func() *template.Template {
	return template.Must(template.ParseFS(pageFiles,
		"page/head.html", "page/login.html", "page/forward.html", "page/folder.html", "page/notebook.html"))
})

func render(w http.ResponseWriter, status int, view string, data object) error {
	w.Header().Set("Content-Type", shownTypes[".html"])
	w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
	w.WriteHeader(status)
	_ = views().ExecuteTemplate(w, view, data) // It fails only if the client has left.
	return nil
}

// isView reports whether r asks for the folder view or the notebook view.
// Those are empty until their scripts call the API.
func isView(r *http.Request) bool {
	path := r.URL.EscapedPath()
	isViewPath := path == "/" || strings.HasPrefix(path, "/tree/") || strings.HasPrefix(path, "/notebooks/")
	return r.Method == http.MethodGet && isViewPath
}

func view(name string) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		data := object{"Path": strings.Trim(r.PathValue("path"), "/")}
		firstTry := pageLibraries.load() // The folder view gives it a head start.
		if name == "notebook.html" {
			select {
			case <-firstTry:
			case <-time.After(libraryPatience):
			}
			pageLibraries.describe(w.Header(), data)
		}
		return render(w, http.StatusOK, name, data)
	}
}

// listCourse tells what the course holds, and of which parts the folder has a copy.
func (s *Server) listCourse(w http.ResponseWriter, _ *http.Request) error {
	items := []object{}
	for _, item := range notebooks.List() {
		info, _ := s.folder.stat(item.Path)
		items = append(items, object{"path": item.Path, "title": item.Title, "copied": info != nil})
	}
	return respond(w, http.StatusOK, items)
}

// getLesson sends a part of the course as if it were a file without a hash.
func getLesson(w http.ResponseWriter, r *http.Request) error {
	name := r.PathValue("path")
	data, err := notebooks.Read(name)
	if err != nil {
		return refuse(http.StatusNotFound, "%s does not exist", name)
	}
	m := model{Name: path.Base(name), Path: name, Type: typeNotebook, Writable: true}
	if err := m.setContent(data, ""); err != nil {
		return err
	}
	return respond(w, http.StatusOK, m)
}

// formatMarkdown turns a list of texts into a list of HTML.
func formatMarkdown(w http.ResponseWriter, r *http.Request) error {
	var texts []string
	if err := readJSON(w, r, maxMessage, &texts); err != nil {
		return err
	}
	for i, text := range texts {
		texts[i] = export.Formatted(text)
	}
	return respond(w, http.StatusOK, texts)
}
