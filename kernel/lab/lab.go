// Package lab makes hand-outs from an instructor's master, and grades what students hand in.
//
// A master has solution cells, test cells and given cells (lab.go). Each is taken apart into its declarations and
// statements (parts.go). Of a submission, only the parts that the solution cells' names depend on are run
// (program.go), in a confined process and under rules (rules.go). Then each of the master's tests runs there as a
// trusted cell (grade.go), and sees only those names. Results are plain data, from which the reports are written
// (reports.go, class.go, gradescope.go). A hand-out carries a copy of itself, with which a student's kernel grades the
// visible tests in the same way (rehearsal.go).
package lab

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/kernel/notebook"
)

// A Master is a lab with its solutions and all its tests.
type Master struct {
	// Name is the file's name without its extension.
	Name string
	// Data is the content of the file.
	Data  []byte
	Tests []Test
	// Questions are answered in words, and marked by the instructor.
	Questions []Question

	notebook *notebook.Notebook
	pages    []page
	rules    rules
	answers  map[string]bool // what the solution cells of the hand-out declare
	given    []*part         // of the cells that have neither solutions nor tests
	// fixed has the given types that pass between tests and submission, and every name that those use.
	// A submission cannot declare these.
	fixed map[string]bool

	givenPhrases func() []uint32
}

// A Test is one call of the prelude's Test in a master.
type Test struct {
	Name   string
	Points float64
	// Hidden says that all or part of the test is left out of the hand-out.
	Hidden bool
	// Steps is how many the master's solution takes, once [Master.Verify] has run it.
	Steps int

	call    *part    // or the loop that makes the test
	source  string   // the call, after all that it needs of the master
	answers []string // that it mentions
}

// Load reads a master. It runs nothing, unless the master makes tests in a loop.
func Load(path string) (*Master, error) { return read(path, false) }

// LoadHandout reads an untouched hand-out as a master that has no solutions, and only the visible tests.
func LoadHandout(path string) (*Master, error) { return read(path, true) }

// Parse is [Load] for the content of a file.
func Parse(path string, data []byte) (*Master, error) { return parse(path, data, false) }

func read(path string, isHandout bool) (*Master, error) {
	data, err := notebook.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parse(path, data, isHandout)
}

func parse(path string, data []byte, isHandout bool) (m *Master, err error) {
	base := filepath.Base(path)
	m = &Master{
		Name: strings.TrimSuffix(base, filepath.Ext(base)), Data: data, answers: map[string]bool{},
		fixed: map[string]bool{},
	}
	m.givenPhrases = sync.OnceValue(m.findGivenPhrases)
	m.notebook, err = notebook.Parse(path, data)
	if err != nil {
		return nil, err
	}
	m.pages, err = pagesOf(m.notebook)
	if err != nil {
		return nil, err
	}
	if isHandout && !markStubs(m.pages) {
		return nil, fmt.Errorf("%s has no %s: the first file must be the hand-out as you got it", path, codeStub)
	}
	m.rules, err = readRules(m.pages)
	if err == nil {
		err = m.analyse()
	}
	if err == nil {
		err = m.findQuestions()
	}
	if err == nil {
		err = m.unrollLoops()
	}
	if err != nil {
		// A misspelt marker is the likely cause. Alone, it does not keep a master from grading.
		return nil, fmt.Errorf("%s: %w", path, errors.Join(checkMarkers(m.pages), err))
	}
	return m, nil
}

// Warnings is [notebook.Notebook.Warnings] for the master's file.
func (m *Master) Warnings() string { return m.notebook.Warnings() }

// Points returns what the tests are worth.
func (m *Master) Points() float64 {
	_, possible := m.unanswered("", "").Total()
	return possible
}

// analyse sorts the master's code into answers, given code and tests.
func (m *Master) analyse() error {
	var solutions, trusted []*part
	for i, p := range m.pages {
		if !p.isCode() {
			continue
		}
		parts, before := partsOf(p.Source, i), len(m.Tests)
		if err := m.findTests(parts); err != nil {
			return fmt.Errorf("cell %d: %w", i+1, err)
		}
		switch hasTests := len(m.Tests) > before || p.has(hiddenTests); {
		case p.has(solution) && hasTests:
			return fmt.Errorf("cell %d has both a solution and tests; "+
				`they need cells of their own (in a script, a line "// %%%%" begins one)`, i+1)
		case p.has(solution):
			solutions = append(solutions, parts...)
			m.addAnswers(partsOf(strip(p.Source, p.blocks, true), i))
		case hasTests:
			trusted = append(trusted, parts...)
		default:
			parts = partsOf(strip(p.Source, p.blocks, true), i)
			trusted, m.given = append(trusted, parts...), append(m.given, parts...)
		}
	}
	switch {
	case len(m.answers) == 0:
		return errors.New("not a master: no cell declares anything around a block from // BEGIN SOLUTION to // " +
			"END SOLUTION")
	case len(m.Tests) == 0:
		return errors.New(`the master has no test, such as Test("its name", 2, func() { Expect(…) })`)
	}
	trusted = slices.DeleteFunc(trusted, func(p *part) bool { return p.isTest() || p.declaresAny(m.answers) })
	m.fixTypes(solutions, trusted)
	trusted = slices.DeleteFunc(trusted, func(p *part) bool {
		return (p.Kind == cell.Type || p.Kind == cell.Method) && p.declaresAny(m.fixed)
	})
	for i := range m.Tests {
		m.assemble(&m.Tests[i], trusted)
	}
	return nil
}

// addAnswers notes what a solution cell declares. A type is the student's if one of its methods is.
func (m *Master) addAnswers(parts []*part) {
	for _, p := range parts {
		for _, name := range p.Declares {
			if p.Kind != cell.Import {
				m.answers[owner(name)] = true
			}
		}
	}
}

// fixTypes finds the given types that both the solution and the tests use. All other given code exists twice,
// once for each side, so that neither can change the other's.
func (m *Master) fixTypes(solutions, trusted []*part) {
	var calls []*part
	for _, t := range m.Tests {
		calls = append(calls, t.call)
	}
	given := slices.DeleteFunc(slices.Clone(m.given), func(p *part) bool { return p.declaresAny(m.answers) })
	ofTests := needed(trusted, mentions(calls), nil)
	var shared []string
	for _, p := range needed(given, mentions(solutions), nil) {
		if p.Kind == cell.Type && slices.Contains(ofTests, p) {
			shared = append(shared, p.Declares...)
		}
	}
	m.rules.Shared = slices.Clone(shared)
	for name := range m.answers {
		m.rules.Shared = append(m.rules.Shared, name)
	}
	for _, p := range needed(given, shared, nil) {
		for _, name := range slices.Concat(p.Declares, p.Mentions) {
			m.fixed[name] = !m.answers[name]
		}
		if p.Kind == cell.Type {
			m.rules.Shared = append(m.rules.Shared, p.Declares...)
		}
	}
}

// assemble makes a test a cell that stands alone, with what it needs of the code before it.
// A call in another cell that would run the submission is a demonstration, and is left out.
func (m *Master) assemble(t *Test, trusted []*part) {
	before := slices.DeleteFunc(slices.Clone(trusted), func(p *part) bool {
		return p.cell > t.call.cell || p.cell == t.call.cell && p.Offset > t.call.Offset && !p.isHoisted()
	})
	answersIn := func(parts ...*part) []string {
		return slices.DeleteFunc(mentions(parts), func(name string) bool { return !m.answers[name] })
	}
	parts := append(needed(before, t.call.Mentions, func(p *part) bool {
		return p.Kind == cell.Statement || p.call() != nil &&
			(p.cell == t.call.cell || len(answersIn(append(needed(before, p.Mentions, nil), p)...)) == 0)
	}), t.call)
	t.source, t.answers = join(parts).text, answersIn(parts...)
}

func (t Test) cell() dsl.Cell {
	return dsl.Cell{Name: testName, Source: t.source, Script: true, Trusted: true, Test: t.Name}
}
