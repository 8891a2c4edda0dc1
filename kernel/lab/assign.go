package lab

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/kernel/notebook"
)

// Verify grades the master's own solution as it would a submission. That must pass every test,
// and leave half of its steps to spare. Verify fills in the tests' Steps.
func (m *Master) Verify(ctx context.Context) error {
	g := &grader{Master: m, process: process{rules: m.rules}, frank: true}
	r, err := g.grade(ctx, inMemory(m.Name, filepath.Base(m.notebook.Path), m.Data))
	if err != nil {
		return err
	}
	var failures []string
	for _, o := range r.Card {
		if !o.Passed {
			failures = append(failures, o.String())
		}
	}
	if strings.Contains(strings.Join(failures, ""), "undefined: ") {
		failures = append(failures, "Tests see only the names that the hand-out declares: "+
			"keep each declaration that they use outside the solution blocks.")
	}
	if earned, possible := r.Total(); len(failures) > 0 {
		reasons := strings.Join(append(failures, r.Notes...), "\n")
		return fmt.Errorf("%s: the master's own solution earns %v of %v, and must pass every test:\n%s",
			m.notebook.Path, earned, possible, reasons)
	}
	for i, steps := range g.steps {
		m.Tests[i].Steps = steps
		if steps > m.rules.Steps/2 {
			return fmt.Errorf("%s: the master's own solution takes %d of the %d steps in the test %q, "+
				"which leaves students too few; raise the limit, as in // lab: steps %d",
				m.notebook.Path, steps, m.rules.Steps, m.Tests[i].Name, 10*steps)
		}
	}
	return nil
}

// Unconfined reports whether the master lets submissions use files, the network and the rest.
func (m *Master) Unconfined() bool { return m.rules.Open }

// CheckOutput refuses a path that leads to the master.
func (m *Master) CheckOutput(path string) error {
	master, _ := os.Stat(m.notebook.Path)
	if target, err := os.Stat(path); err == nil && os.SameFile(master, target) {
		return fmt.Errorf("%s is the master, and would be lost", path)
	}
	return nil
}

// Memory returns how many MiB a submission's process may use, and whether the master has set that.
func (m *Master) Memory() (mebibytes int, isSet bool) {
	return m.rules.memory, m.rules.memory != defaultMemory
}

// SetMemory replaces that limit.
func (m *Master) SetMemory(mebibytes int) { m.rules.memory = mebibytes }

// Steps returns how many steps each test may take.
func (m *Master) Steps() int { return m.rules.Steps }

// Assign returns the hand-out, if that compiles, and all tests do with it.
func (m *Master) Assign(ctx context.Context) (*notebook.Notebook, error) {
	handout, err := m.Handout()
	if err != nil {
		return nil, err
	}
	p := process{rules: m.rules}
	p.rules.CompileOnly = true
	defer p.stop()
	if err := p.start(ctx); err != nil {
		return nil, err
	}
	compile := func(name, source string) error {
		code := dsl.Cell{Name: name, Source: dsl.WithoutMagics(source), Script: true, Trusted: true}
		if _, failure := p.run(ctx, code); failure != nil {
			return fmt.Errorf("%s: the hand-out would not compile; "+
				"keep what other code needs outside the solution blocks:\n%w", m.notebook.Path, failure)
		}
		return nil
	}
	for i, page := range m.pages {
		tags := page.Metadata.Tags
		mayFail := slices.Contains(tags, notebook.RaisesException) || slices.Contains(tags, notebook.SkipExecution)
		if page.isCode() && !mayFail {
			if err := compile(fmt.Sprint("cell ", i+1), strip(page.Source, page.blocks, true)); err != nil {
				return nil, err
			}
		}
	}
	for _, t := range m.Tests {
		if err := compile(fmt.Sprintf("the test %q", t.Name), t.source); err != nil {
			return nil, err
		}
	}
	return handout, nil
}
