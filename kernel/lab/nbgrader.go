package lab

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/kernel/notebook"
)

// nbgrader is the metadata that nbgrader keeps with a cell.
type nbgrader struct {
	Schema   int      `json:"schema_version"`
	ID       string   `json:"grade_id"`
	Solution bool     `json:"solution"`
	Grade    bool     `json:"grade"`
	Locked   bool     `json:"locked"`
	Task     bool     `json:"task"`
	Points   *float64 `json:"points,omitempty"`
}

// nbgraderConfig is all that nbgrader needs to know of Go.
//
//go:embed nbgrader_config.py
var nbgraderConfig []byte

// WriteCourse adds the master to nbgrader's course in dir, as source/NAME/NAME.ipynb with the metadata that nbgrader
// reads.
// It returns what is still to be added to the course's nbgrader_config.py, which it writes only if there is none.
func (m *Master) WriteCourse(dir string) (missing string, err error) {
	if err := checkMarkers(m.pages); err != nil {
		return "", fmt.Errorf("%s: %w", m.notebook.Path, err)
	}
	nb, err := bind(m.notebook.Path, m.nbgraderPages())
	if err != nil {
		return "", err
	}
	data, err := nb.JSON()
	if err != nil {
		return "", err
	}
	source := filepath.Join(dir, "source", m.Name, m.Name+".ipynb")
	if err := m.CheckOutput(source); err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(source), 0o777); err != nil {
		return "", err
	}
	if err := notebook.WriteFile(source, data); err != nil {
		return "", err
	}
	config := filepath.Join(dir, "nbgrader_config.py")
	old, err := os.ReadFile(config)
	if errors.Is(err, fs.ErrNotExist) {
		return "", notebook.WriteFile(config, nbgraderConfig)
	}
	if !bytes.Contains(old, []byte(`"go"`)) && !bytes.Contains(old, []byte(`'go'`)) {
		missing = string(nbgraderConfig)
	}
	return missing, err
}

// nbgraderPages marks each cell for what it is.
// Nbgrader gives all of a cell's points or none, so each test gets a cell of its own.
func (m *Master) nbgraderPages() (pages []page) {
	add := func(p page, g nbgrader) {
		g.Schema, g.ID, g.Locked = 3, fmt.Sprint("cell-", len(pages)+1), !g.Solution
		p.Metadata.Nbgrader = &g
		pages = append(pages, p)
	}
	for i, p := range m.pages {
		if !p.isCode() {
			p.Source = strip(p.Source, p.blocks, false)
			if p.has(solution) { // to be marked by hand, with points of the instructor's choice
				add(p, nbgrader{Solution: true, Grade: true, Points: new(0.0)})
			} else {
				pages = append(pages, p)
			}
			continue
		}
		tests := slices.DeleteFunc(slices.Clone(m.Tests), func(t Test) bool { return t.call.cell != i })
		start := 0
		for j, t := range tests {
			end := len(p.Source)
			if j < len(tests)-1 {
				end = t.call.Offset + len(t.call.Text)
			}
			add(p.piece(start, end), nbgrader{Grade: true, Points: &t.Points})
			start = end
		}
		if len(tests) == 0 && p.has(hiddenTests) {
			add(p.piece(0, len(p.Source)), nbgrader{Grade: true, Points: new(0.0)})
		} else if len(tests) == 0 {
			add(p.piece(0, len(p.Source)), nbgrader{Solution: p.has(solution)})
		}
	}
	return pages
}

// piece returns part of a code cell, with markers spelled just as nbgrader looks for them around what it has of each
// block.
func (p page) piece(start, end int) page {
	var text strings.Builder
	for _, b := range p.blocks {
		from, to := max(b.start, start), min(b.end, end)
		if from >= to {
			continue
		}
		text.WriteString(p.Source[start:from])
		start = to
		var inside strings.Builder
		for line := range strings.Lines(p.Source[from:to]) {
			if !markerLine().MatchString(line) {
				inside.WriteString(line)
			}
		}
		if code := strings.Trim(inside.String(), "\n"); b.kind != markScheme && (code != "" || b.kind == solution) {
			fmt.Fprintf(&text, "%s// BEGIN %s\n%s\n%[1]s// END %[2]s\n", indentOf(p.Source[b.start:]), b.kind, code)
		}
	}
	p.Source = strings.Trim(text.String()+p.Source[start:end], "\n")
	return p
}
