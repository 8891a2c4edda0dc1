package lab

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/cellerr"
	"github.com/gophernb/gophernb/kernel/notebook"
)

// maxCode is how many bytes of code a submission may have.
const maxCode = 1 << 20

// What errors call a submission's listing, and a test's.
const programName, testName = "submission", "test"

// A program is the code of a submission, with the master's given code for what it lacks.
// A part that does not compile or that fails is dropped, and so is then whatever needs it.
type program struct {
	master   *Master
	locate   func(cell, line int) string // names a line as the student knows it
	texts    []string                    // the cells that are not code
	parts    []*part
	isGiven  map[*part]bool
	running  listing
	dropped  map[*part]bool
	problems []problem
}

// A problem says why a part is not used.
type problem struct {
	*part
	text    string
	missing string // as in [cellerr.Place]
}

// programIn reads a submission. Colab and VS Code may label a notebook as Python's,
// so the label counts only if there is no answer in Go.
func (m *Master) programIn(file string, data []byte) (*program, error) {
	nb, err := notebook.Parse(file, data)
	if err == nil {
		return m.newProgram(nb, locatorOf(nb))
	}
	if other, ok := errors.AsType[notebook.KernelError](err); ok {
		g, _ := m.newProgram(other.Notebook, locatorOf(other.Notebook))
		isAnswer := func(p *part) bool { return !g.isGiven[p] && p.Declares != nil }
		if g != nil && slices.ContainsFunc(g.running.parts, isAnswer) {
			return g, nil
		}
	}
	return nil, err
}

func locatorOf(nb *notebook.Notebook) func(cell, line int) string {
	if !nb.Script {
		return func(cell, line int) string { return fmt.Sprintf("cell %d, line %d", cell+1, line) }
	}
	var starts []int
	for _, c := range nb.Cells {
		starts = append(starts, c.Line)
	}
	return func(cell, line int) string { return fmt.Sprint("line ", starts[cell]+line) }
}

func (m *Master) newProgram(nb *notebook.Notebook, locate func(cell, line int) string) (*program, error) {
	g := &program{master: m, parts: slices.Clone(m.given), isGiven: map[*part]bool{}, dropped: map[*part]bool{}}
	givenText := map[string]bool{}
	for _, p := range m.given {
		g.isGiven[p], givenText[squeeze(p.Text)] = true, true
	}
	g.locate = locate
	size, lastTest := 0, len(nb.Cells)
	for i, c := range nb.Cells {
		if c.Type != notebook.Code {
			g.texts = append(g.texts, clipTo(unixLines(c.Source), maxAnswer))
		}
		if c.Type != notebook.Code || c.HasTag(notebook.SkipExecution) {
			continue
		}
		size += len(c.Source)
		if size > maxCode {
			return nil, fmt.Errorf("the code is longer than the limit of %d MiB", maxCode>>20)
		}
		// A copy does not keep the file, with all its outputs, in memory.
		for _, p := range partsOf(strings.Clone(unixLines(c.Source)), i) {
			switch isFixed := p.declaresAny(m.fixed); {
			case isFixed && !givenText[squeeze(p.Text)] && p.Kind != cell.Import && p.Kind != cell.Variable:
				g.note(p, 1, "this is not used, for the tests need "+p.Declares[0]+" as the hand-out has it")
			case p.isTest() && m.hasTest(p):
				lastTest = i
			case !isFixed && !p.isTest():
				g.parts = append(g.parts, p)
			}
		}
	}
	g.omitTrialsAfter(lastTest)
	all := g.parts
	g.parts = g.neededFor(m.rules.Shared)
	// A syntax error may have hidden a declaration, and then it matters although nothing needs its part.
	if g.lack(m.rules.Shared) == "" {
		all = g.parts
	}
	for _, p := range all {
		if e := p.Err; e != nil {
			g.dropped[p] = true
			g.note(p, e.Line, e.Message+"\n    "+strings.TrimSpace(e.Text))
		}
	}
	g.relist()
	return g, nil
}

// omitTrialsAfter leaves out the statements that follow the last of the lab's tests, such as a last try of another
// threshold. The student has seen the tests pass without them. They stay if a part of the answer is declared there too.
func (g *program) omitTrialsAfter(lastTest int) {
	isLate := func(p *part) bool { return !g.isGiven[p] && p.cell > lastTest }
	isTrial := func(p *part) bool { return isLate(p) && p.isStatement() }
	declarations := slices.DeleteFunc(slices.Clone(g.parts), isTrial)
	if !slices.ContainsFunc(needed(declarations, g.master.rules.Shared, nil), isLate) {
		g.parts = declarations
	}
}

// note records a problem at a line of a part, counted from 1.
func (g *program) note(p *part, line int, message string) {
	g.problems = append(g.problems, problem{part: p, text: g.place(p, p.Line+line) + ": " + message})
}

func (g *program) relist() {
	g.running = join(slices.DeleteFunc(slices.Clone(g.parts), func(p *part) bool { return g.dropped[p] }))
}

func squeeze(code string) string { return strings.Join(strings.Fields(code), "") }

// neededFor is [needed] for the program.
// A given statement counts only if the submission has no variable of its own for it.
func (g *program) neededFor(names []string) []*part {
	own := map[string]bool{}
	for _, p := range g.parts {
		for _, name := range p.Declares {
			own[name] = !g.isGiven[p] && p.Kind == cell.Variable
		}
	}
	return needed(g.parts, names, func(p *part) bool {
		return !g.isGiven[p] || !slices.ContainsFunc(p.Mentions, func(name string) bool { return own[name] })
	})
}

func (g *program) cell() dsl.Cell {
	return dsl.Cell{Name: programName, Source: g.running.text, Script: true}
}

func (g *program) place(p *part, line int) string {
	if g.isGiven[p] {
		return "the hand-out's own code"
	}
	return g.locate(p.cell, line)
}

// listedPlace matches a line of the listing or of a test, as the report of a search writes it.
var listedPlace = regexp.MustCompile(`\b` + programName + `:\d+| at ` + testName + `:\d+`)

// relocate rewrites the places in a report or in its picture as the student knows them.
func (g *program) relocate(text string) string {
	return listedPlace.ReplaceAllStringFunc(text, func(place string) string {
		line, err := strconv.Atoi(strings.TrimPrefix(place, programName+":"))
		if err != nil || len(g.running.parts) == 0 {
			return " in the test"
		}
		return g.place(g.running.at(line))
	})
}

// entries returns the places that are in the program, described as the student knows them.
// Places in the tests are left out, since they would show the tests' source.
func (g *program) entries(places []cellerr.Place) (entries []problem) {
	for _, at := range places {
		if at.Cell == programName && len(g.running.parts) > 0 {
			p, line := g.running.at(at.Line)
			entries = append(entries, problem{p, g.place(p, line) + at.Detail, at.Missing})
		}
	}
	return entries
}

// where returns the program's lines of a traceback.
func (g *program) where(places []cellerr.Place) (lines []string) {
	const most = 5
	entries := g.entries(places)
	for _, e := range entries[:min(len(entries), most)] {
		lines = append(lines, e.text)
	}
	return lines
}

// drop takes out the parts that are to blame for a failure of the program: at least one.
func (g *program) drop(failure *dsl.Error) {
	blamed := g.entries(failure.Places)
	if failure.Kind != cellerr.Compile {
		heading := "While the notebook's own statements ran: " + headline(failure)
		text := strings.Join(append([]string{heading}, g.where(failure.Places)...), "\n")
		if i := slices.IndexFunc(blamed, func(e problem) bool { return !e.isHoisted() }); i >= 0 {
			blamed = []problem{{part: blamed[i].part, text: text}}
		} else {
			blamed = g.suspects(text)
		}
	}
	if len(blamed) == 0 {
		blamed = g.suspects(failure.Message)
	}
	for _, b := range blamed {
		g.dropped[b.part] = true
		// A call that does not compile is only the student's own trial of the code, and is not worth a note.
		isTrial := b.Kind == cell.Expression && failure.Kind == cellerr.Compile
		if !isTrial {
			g.problems = append(g.problems, b)
		}
	}
	g.relist()
}

// suspects returns the parts to drop for a failure that has no place.
// They are the calls if there are any, or else the statements, or else the variables, or else all parts.
func (g *program) suspects(text string) (blamed []problem) {
	kinds := []cell.ItemKind{cell.Expression, cell.Statement, cell.Variable}
	for i := 0; len(blamed) == 0 && i <= len(kinds); i++ {
		for _, p := range g.running.parts {
			if i == len(kinds) || p.Kind == kinds[i] {
				blamed = append(blamed, problem{part: p, text: text})
			}
		}
	}
	return blamed
}

// lack returns why the program does not offer all these names, or "".
func (g *program) lack(names []string) string {
	declared, usable := map[string]bool{}, map[string]bool{}
	for _, p := range g.parts {
		for _, name := range p.Declares {
			declared[name], usable[name] = true, !g.dropped[p]
		}
	}
	if i := slices.IndexFunc(names, func(name string) bool { return !declared[name] }); i >= 0 {
		return fmt.Sprintf("The submission does not declare %s.", names[i])
	}
	if i := slices.IndexFunc(names, func(name string) bool { return !usable[name] }); i >= 0 {
		return fmt.Sprintf("%s cannot be used.\n%s", names[i], g.causes(names))
	}
	return ""
}

// causes returns the first problems of what the names depend on. Later ones often only follow from those.
func (g *program) causes(names []string) string {
	const most = 3
	matters := map[*part]bool{}
	for _, p := range g.neededFor(names) {
		matters[p] = true
	}
	texts := notes(slices.DeleteFunc(slices.Clone(g.problems), func(p problem) bool { return !matters[p.part] }))
	return strings.Join(texts[:min(len(texts), most)], "\n")
}

// notes returns the texts of problems, without those that only miss a name which an earlier problem has cost.
func notes(problems []problem) (texts []string) {
	const most = 20
	lost := map[string]bool{}
	for _, p := range problems[:min(len(problems), 10*most)] {
		follows := p.missing != "" && lost[p.missing]
		for _, name := range p.Declares {
			method := strings.TrimPrefix(name, owner(name)) // It begins with the dot.
			lost[cmp.Or(method, name)] = true
		}
		if text := clip(p.text); !follows && !slices.Contains(texts, text) && len(texts) < most {
			texts = append(texts, text)
		}
	}
	return texts
}
