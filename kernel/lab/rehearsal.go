package lab

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/dsl/prelude/score"
	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/kernel/notebook"
)

// A hand-out's first code cell holds a packed copy of its own code, and each cell with tests passes that to UseRules.
// So the student's kernel can grade those tests just as the grader will, whatever has been edited meanwhile.

const (
	rulesCell = "// Run this cell first. It lets the tests below grade your code just as the grader will.\n" +
		"const labRules = %q"
	rulesCall = "UseRules(labRules)\n"
)

// packedRules is what a hand-out says of itself.
type packedRules struct {
	Code      []string
	Remainder string
}

// Handout returns the master without its solutions and hidden tests, and with what applies its rules in a notebook.
func (m *Master) Handout() (*notebook.Notebook, error) {
	if err := checkMarkers(m.pages); err != nil {
		return nil, fmt.Errorf("%s: %w", m.notebook.Path, err)
	}
	pages := handoutOf(m.pages)
	var rules packedRules
	hasTests := false
	for i, p := range pages {
		if !p.isCode() {
			continue
		}
		rules.Code = append(rules.Code, p.Source)
		parts := partsOf(p.Source, i)
		if at := slices.IndexFunc(parts, (*part).isTest); at >= 0 {
			offset := parts[at].Offset
			pages[i].Source, hasTests = p.Source[:offset]+rulesCall+p.Source[offset:], true
		}
	}
	if !hasTests {
		return bind(m.notebook.Path, pages)
	}
	visible, err := rules.master()
	if err != nil {
		return nil, fmt.Errorf("the hand-out would not work; keep what its tests need outside the blocks: %w", err)
	}
	rules.Remainder = m.remainder(visible)
	first := slices.IndexFunc(pages, page.isCode)
	return bind(m.notebook.Path, slices.Insert(pages, first, page{
		Type: notebook.Code, Source: fmt.Sprintf(rulesCell, rules.pack()),
	}))
}

// remainder says what the grade depends on besides the visible tests.
func (m *Master) remainder(visible *Master) string {
	var hidden score.Card
	longer := 0
	for _, t := range m.Tests {
		if !slices.ContainsFunc(visible.Tests, func(v Test) bool { return v.Name == t.Name }) {
			hidden = append(hidden, score.Outcome{Points: t.Points})
		} else if t.Hidden {
			longer++
		}
	}
	var parts []string
	if _, points := hidden.Total(); hidden != nil {
		parts = append(parts, fmt.Sprintf("%s, for %s", phrase.Count(len(hidden), "hidden test"), pointsText(points)))
	}
	if longer > 0 {
		parts = append(parts, "hidden parts of "+phrase.Count(longer, "visible test"))
	}
	if points := m.writtenPoints(); points > 0 {
		parts = append(parts, phrase.Count(len(m.Questions), "written answer")+", for "+pointsText(points))
	}
	if parts == nil {
		return ""
	}
	return fmt.Sprintf("The lab has %s in all. The grade also depends on %s.",
		pointsText(m.Points()+m.writtenPoints()), strings.Join(parts, ", and on "))
}

func pointsText(points float64) string {
	if points == 1 {
		return "1 point"
	}
	return fmt.Sprintf("%.6g points", points)
}

func (r packedRules) pack() string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_ = json.NewEncoder(w).Encode(r) // Neither can fail on a buffer.
	_ = w.Close()
	return base64.StdEncoding.EncodeToString(packed.Bytes())
}

func unpack(text string) (r packedRules, err error) {
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(text)))
	if err == nil {
		err = json.NewDecoder(io.LimitReader(unzipped, MaxFile)).Decode(&r)
	}
	if err != nil {
		return r, errors.New("labRules has been changed; copy its cell from the hand-out as you got it")
	}
	return r, nil
}

func (r packedRules) master() (*Master, error) {
	var pages []page
	for _, source := range r.Code {
		pages = append(pages, page{Type: notebook.Code, Source: source})
	}
	nb, err := bind("hand-out.ipynb", pages)
	if err != nil {
		return nil, err
	}
	data, err := nb.JSON()
	if err != nil {
		return nil, err
	}
	return parse(nb.Path, data, true)
}

func init() {
	score.OpenLab = func(_ context.Context, text string) (score.Lab, error) {
		rules, err := unpack(text)
		if err != nil {
			return nil, err
		}
		m, err := rules.master()
		return rehearsal{m, rules.Remainder}, err
	}
}

// A rehearsal is the [score.Lab] of a hand-out.
type rehearsal struct {
	master    *Master
	remainder string
}

func (r rehearsal) find(name string) (Test, bool) {
	i := slices.IndexFunc(r.master.Tests, func(t Test) bool { return t.Name == name })
	if i < 0 {
		return Test{}, false
	}
	return r.master.Tests[i], true
}

func (r rehearsal) Has(name string, c score.Cell) bool {
	t, ok := r.find(name)
	return ok && strings.Contains(squeeze(c.Source), squeeze(t.call.Text))
}

var printing = regexp.MustCompile(`(?i)\b(f?print|show\b)`)

func (r rehearsal) Grade(ctx context.Context, name string, cells []score.Cell,
) (o score.Outcome, mayPrint bool, err error) {
	nb := &notebook.Notebook{}
	for _, c := range cells {
		nb.Cells = append(nb.Cells, &notebook.Cell{Type: notebook.Code, Source: c.Source})
	}
	g := &grader{Master: r.master, process: process{rules: r.master.rules}}
	defer g.stop()
	g.program, err = g.newProgram(nb, func(cell, line int) string {
		return fmt.Sprintf("%s:%d", cells[cell].Name, cells[cell].Line+line)
	})
	if err != nil {
		return o, false, err
	}
	t, _ := r.find(name)
	o, err = g.outcome(ctx, t)
	problems := notes(g.program.problems)
	if !o.Passed && len(problems) > 0 && !strings.Contains(o.Reason, problems[0]) {
		o.Where = append(o.Where, problems...)
	}
	return o, !g.mayHang && printing.MatchString(g.program.running.text), err
}

func (r rehearsal) Sheet() score.Sheet {
	sheet := score.Sheet{Card: r.master.unanswered("", "This test has not run yet.").Card, Remainder: r.remainder}
	for i := range sheet.Card {
		sheet.Card[i].Outdated = true
	}
	return sheet
}
