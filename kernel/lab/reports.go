package lab

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// The names of the reports in their folder.
const (
	GradebookFile  = "grades.csv"
	FeedbackFolder = "feedback"
)

// WriteReports writes the gradebook and a feedback page for each result into dir, which it makes if need be.
func (m *Master) WriteReports(dir string, results []Result) error {
	if err := os.MkdirAll(filepath.Join(dir, FeedbackFolder), 0o777); err != nil {
		return err
	}
	columns := []string{"name", "score", "out of"}
	for _, t := range m.Tests {
		columns = append(columns, t.Name)
	}
	book, taken := plot.NewTable(append(columns, "notes", "feedback")...), map[string]bool{}
	for _, r := range results {
		file := FeedbackFolder + "/" + unique(fileName(r.Name), taken) + ".html"
		var page bytes.Buffer
		if err := feedbackPage().Execute(&page, feedback{m, r}); err != nil {
			return err
		}
		if err := notebook.WriteFile(filepath.Join(dir, file), page.Bytes()); err != nil {
			return err
		}
		earned, possible := r.Total()
		row := []any{asText(r.Name), earned, possible}
		for _, o := range r.Card {
			row = append(row, o.Earned())
		}
		book.Add(append(row, r.remark(), file)...)
	}
	const byteOrderMark = "\ufeff" // without it, Excel misreads accents
	return writeGradebook(filepath.Join(dir, GradebookFile), []byte(byteOrderMark+book.CSV()))
}

// writeGradebook keeps an earlier gradebook that differs under a numbered name,
// since it may have other students, or marks that were changed by hand.
func writeGradebook(path string, data []byte) error {
	old, err := os.ReadFile(path)
	if err != nil || bytes.Equal(old, data) {
		return notebook.WriteFile(path, data)
	}
	for n := 1; ; n++ {
		kept := fmt.Sprintf("%s-earlier-%d.csv", strings.TrimSuffix(path, ".csv"), n)
		if _, err := os.Lstat(kept); err == nil {
			continue
		}
		if err := notebook.WriteFile(kept, old); err != nil {
			return err
		}
		return notebook.WriteFile(path, data)
	}
}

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
	if r.Timed {
		return "stopped by the clock: check by hand"
	}
	first, _, _ := strings.Cut(strings.Join(r.Notes, "\n"), "\n")
	return first
}

// looksLikeValue matches what a spreadsheet would take for a number, a date or a truth value, and so alter.
var looksLikeValue = sync.OnceValue(func() *regexp.Regexp {
	const (
		number = `[\d\s.,:/e%$()+-]*\d[\d\s.,:/e%$()+-]*`
		hour   = `\d[\d:]*\s+[ap]m?`
		month  = `(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*`
		date   = month + `[\s./-]*\d+|\d+[\s./-]*` + month
	)
	return regexp.MustCompile(`(?i)^\s*(` + number + `|` + hour + `|true|false|` + date + `)\s*$`)
})

// asText marks such a name as text. The table does the same for formulas.
func asText(name string) string {
	if looksLikeValue().MatchString(name) {
		return "'" + name
	}
	return name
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

//go:embed feedback.html
var feedbackSource string

var feedbackPage = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		// As an image, a picture can run no script.
		"picture": func(figure display.Bundle) template.URL {
			encoded := base64.StdEncoding.EncodeToString([]byte(figure[display.SVG]))
			return template.URL("data:image/svg+xml;base64," + encoded)
		},
	}).Parse(feedbackSource))
})

// feedback is what the page shows.
type feedback struct {
	Lab *Master
	Result
}

func (f feedback) Earned() float64 {
	earned, _ := f.Total()
	return earned
}
