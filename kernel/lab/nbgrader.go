package lab

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/dsl/prelude/score"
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
// Each test, or each loop of tests, gets a cell of its own, which ends in the points that it has earned.
func (m *Master) nbgraderPages() (pages []page) {
	add := func(p page, g nbgrader) {
		g.Schema, g.ID, g.Locked = 3, fmt.Sprint("cell-", len(pages)+1), !g.Solution
		p.Metadata.Nbgrader = &g
		pages = append(pages, p)
	}
	for i, p := range m.pages {
		whole, groups := p.piece(0, len(p.Source)), m.testsIn(i)
		switch {
		case !p.isCode() && p.has(solution): // The instructor marks it by hand.
			points := 0.0
			for _, q := range m.Questions {
				if q.page == i {
					points += q.Points
				}
			}
			add(whole, nbgrader{Solution: true, Grade: true, Points: &points})
		case !p.isCode():
			p.Source = strip(p.Source, p.blocks, false)
			pages = append(pages, p)
		case len(groups) == 0 && p.has(hiddenTests):
			add(whole, nbgrader{Grade: true, Points: new(0.0)})
		case len(groups) == 0:
			add(whole, nbgrader{Solution: p.has(solution)})
		}
		start := 0
		for j, tests := range groups {
			end := len(p.Source)
			if j < len(groups)-1 {
				end = tests[0].call.Offset + len(tests[0].call.Text)
			}
			var names []string
			var card score.Card
			for _, t := range tests {
				names, card = append(names, strconv.Quote(t.Name)), append(card, score.Outcome{Points: t.Points})
			}
			_, points := card.Total()
			piece := p.piece(start, end)
			piece.Source += fmt.Sprintf("\n// BEGIN %s\nScore().Of(%s)\n// END %[1]s",
				hiddenTests, strings.Join(names, ", "))
			add(piece, nbgrader{Grade: true, Points: &points})
			start = end
		}
	}
	return pages
}

// testsIn returns the tests of a cell, grouped by the statements that make them.
func (m *Master) testsIn(cell int) (groups [][]Test) {
	for i, t := range m.Tests {
		switch {
		case t.call.cell != cell:
		case i > 0 && m.Tests[i-1].call == t.call:
			groups[len(groups)-1] = append(groups[len(groups)-1], t)
		default:
			groups = append(groups, []Test{t})
		}
	}
	return groups
}

// piece returns part of a cell, with markers spelled just as nbgrader looks for them around what it has of each block.
func (p page) piece(start, end int) page {
	var text strings.Builder
	for _, b := range p.blocks {
		from, to := max(b.start, start), min(b.end, end)
		if from >= to {
			continue
		}
		text.WriteString(p.Source[start:from])
		start = to
		prefix := indentOf(p.Source[b.start:])
		if p.isCode() {
			prefix += "// "
		}
		isKept := b.kind == solution || b.kind == hiddenTests && p.isCode()
		if inside := withoutMarkers(p.Source[from:to]); isKept && (inside != "" || b.kind == solution) {
			fmt.Fprintf(&text, "%sBEGIN %s\n%s\n%[1]sEND %[2]s\n", prefix, b.kind, inside)
		}
	}
	p.Source = strings.Trim(text.String()+p.Source[start:end], "\n")
	return p
}
