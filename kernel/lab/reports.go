package lab

import (
	"bytes"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/stdlib/display"
)

// Summary returns a line for each result, for a terminal.
func Summary(results []Result) string {
	var text strings.Builder
	for _, r := range results {
		earned, possible := r.Total()
		line := fmt.Sprintf("%5v of %v  %s", earned, possible, r.Name)
		if remark := r.remark(); remark != "" {
			line += " (" + remark + ")"
		}
		text.WriteString(strings.Map(func(r rune) rune {
			if unicode.IsControl(r) {
				return unicode.ReplacementChar
			}
			return r
		}, line) + "\n")
	}
	return text.String()
}

// Report returns all of a result but its pictures, for a terminal.
func (r Result) Report() string {
	lines := slices.Clone(r.Notes)
	for _, o := range r.Card {
		lines = append(lines, o.String())
	}
	earned, possible := r.Total()
	return strings.Join(append(lines, fmt.Sprintf("Score: %v of %v\n", earned, possible)), "\n")
}

// remark returns the first thing that an instructor should know of a result, in one line.
func (r Result) remark() string {
	if len(r.Flags) > 0 {
		first, _, _ := strings.Cut(strings.Join(r.Flags, "; "), "\n")
		return "CHECK: " + first
	}
	first, _, _ := strings.Cut(strings.Join(r.Notes, "\n"), "\n")
	return first
}

// fileName returns a name that every system takes for one plain file.
func fileName(name string) string {
	const maxBytes = 200
	name = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || strings.ContainsRune(`/\:*?"<>|`, r) {
			return '_'
		}
		return r
	}, strings.ToValidUTF8(name[:min(len(name), maxBytes)], ""))
	if !filepath.IsLocal(name) || strings.HasPrefix(name, ".") {
		return "_" + name
	}
	return name
}

//go:embed *.html
var pageSources embed.FS

var pageTemplates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		// As an image, a picture can run no script.
		"picture": func(figure display.Bundle) template.URL {
			encoded := base64.StdEncoding.EncodeToString([]byte(figure[display.SVG]))
			return template.URL("data:image/svg+xml;base64," + encoded)
		},
		"column": questionColumn,
	}).ParseFS(pageSources, "*.html"))
})

func writePage(path, name string, content any) error {
	var page bytes.Buffer
	if err := pageTemplates().ExecuteTemplate(&page, name, content); err != nil {
		return err
	}
	return notebook.WriteFile(path, page.Bytes())
}
