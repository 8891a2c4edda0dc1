package lab

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/kernel/notebook"
)

// maxCode is how many bytes of code a submission may have.
const maxCode = 1 << 20

// programName is what errors call a submission's listing.
const programName = "submission"

// A program is the code of a submission, with the master's given code for what it lacks.
// A part that does not compile or that fails is dropped, and so is then whatever needs it.
type program struct {
	master   *Master
	starts   []int // of a script, the line before each cell
	parts    []*part
	isGiven  map[*part]bool
	running  listing
	dropped  map[*part]bool
	problems []problem
}

// A problem says why a part is not used.
type problem struct {
	*part
	text string
}

// programIn reads a submission. Colab and VS Code may label a notebook as Python's, so the label counts only if there is no answer in Go.
func (m *Master) programIn(file string, data []byte) (*program, error) {
	nb, err := notebook.Parse(file, data)
	if err == nil {
		return m.newProgram(nb)
	}
	if other, ok := errors.AsType[notebook.KernelError](err); ok {
		if g, _ := m.newProgram(other.Notebook); g != nil && slices.ContainsFunc(g.running.parts, func(p *part) bool { return !g.isGiven[p] && p.Declares != nil }) {
			return g, nil
		}
	}
	return nil, err
}

func (m *Master) newProgram(nb *notebook.Notebook) (*program, error) {
	g := &program{master: m, parts: slices.Clone(m.given), isGiven: map[*part]bool{}, dropped: map[*part]bool{}}
	givenText := map[string]bool{}
	for _, p := range m.given {
		g.isGiven[p], givenText[squeeze(p.Text)] = true, true
	}
	size := 0
	for i, c := range nb.Cells {
		if nb.Script {
			g.starts = append(g.starts, c.Line)
		}
		if c.Type != notebook.Code || c.HasTag(notebook.SkipExecution) {
			continue
		}
		if size += len(c.Source); size > maxCode {
			return nil, fmt.Errorf("the code is longer than the limit of %d MiB", maxCode>>20)
		}
		// A copy does not keep the file, with all its outputs, in memory.
		for _, p := range partsOf(strings.Clone(unixLines(c.Source)), i) {
			switch isFixed := p.declaresAny(m.fixed); {
			case isFixed && !givenText[squeeze(p.Text)] && p.Kind != cell.Import && p.Kind != cell.Variable:
				g.problems = append(g.problems, problem{p, fmt.Sprintf("%s: this is not used, for the tests need %s as the hand-out has it", g.place(p, p.Line+1), p.Declares[0])})
			case !isFixed && !p.isTest():
				g.parts = append(g.parts, p)
			}
		}
	}
	all := g.parts
	g.parts = g.neededFor(m.rules.Shared)
	// A syntax error may have hidden a declaration, and then it matters although nothing needs its part.
	if g.lack(m.rules.Shared) == "" {
		all = g.parts
	}
	for _, p := range all {
		if e := p.Err; e != nil {
			g.dropped[p] = true
			g.problems = append(g.problems, problem{p, fmt.Sprintf("%s: %s\n    %s", g.place(p, p.Line+e.Line), e.Message, strings.TrimSpace(e.Text))})
		}
	}
	g.relist()
	return g, nil
}

func (g *program) relist() {
	g.running = join(slices.DeleteFunc(slices.Clone(g.parts), func(p *part) bool { return g.dropped[p] }))
}

func squeeze(code string) string { return strings.Join(strings.Fields(code), "") }

// neededFor is [needed] for the program. A given statement counts only if the submission has no variable of its own for it.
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
	switch {
	case g.isGiven[p]:
		return "the hand-out's own code"
	case g.starts != nil:
		return fmt.Sprint("line ", g.starts[p.cell]+line)
	}
	return fmt.Sprintf("cell %d, line %d", p.cell+1, line)
}

var position = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^` + programName + `:(\d+)(:\d+)?`) })

// entries returns the entries of a traceback or of a list of errors that are in the program, with their places
// as the student knows them. Those in the tests are left out, since they would show the tests' source.
func (g *program) entries(lines []string) (entries []problem) {
	inside := false
	for _, line := range lines {
		if m := position().FindStringSubmatch(line); m != nil && len(g.running.parts) > 0 {
			number, _ := strconv.Atoi(m[1])
			p, number := g.running.at(number)
			entries, inside = append(entries, problem{p, g.place(p, number) + line[len(m[0]):]}), true
		} else if inside = inside && strings.TrimLeft(line, " \t") != line; inside {
			entries[len(entries)-1].text += "\n" + line
		}
	}
	return entries
}

// where returns the program's lines of a traceback.
func (g *program) where(traceback []string) (lines []string) {
	const most = 5
	entries := g.entries(traceback)
	for _, e := range entries[:min(len(entries), most)] {
		lines = append(lines, e.text)
	}
	return lines
}

// drop takes out the parts that are to blame for a failure of the program: at least one.
func (g *program) drop(failure *dsl.Error) {
	blamed := g.entries(failure.Traceback)
	if failure.Kind != compileError {
		text := strings.Join(append([]string{"While the notebook's own statements ran: " + headline(failure)}, g.where(failure.Traceback)...), "\n")
		if i := slices.IndexFunc(blamed, func(e problem) bool { return !e.isHoisted() }); i >= 0 {
			blamed = []problem{{blamed[i].part, text}}
		} else {
			blamed = g.suspects(text)
		}
	}
	if len(blamed) == 0 {
		blamed = g.suspects(failure.Message)
	}
	for _, b := range blamed {
		g.dropped[b.part] = true
		if b.Kind != cell.Expression || failure.Kind != compileError { // a call that is refused is a student's own trial
			g.problems = append(g.problems, b)
		}
	}
	g.relist()
}

// suspects returns the parts to drop for a failure that has no place: the calls, or else the statements, the variables, or all.
func (g *program) suspects(text string) (blamed []problem) {
	kinds := []cell.ItemKind{cell.Expression, cell.Statement, cell.Variable}
	for i := 0; len(blamed) == 0 && i <= len(kinds); i++ {
		for _, p := range g.running.parts {
			if i == len(kinds) || p.Kind == kinds[i] {
				blamed = append(blamed, problem{p, text})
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
		follows := slices.ContainsFunc(slices.Collect(maps.Keys(lost)), func(name string) bool {
			return strings.Contains(p.text, "undefined: "+name) || strings.Contains(p.text, "missing method "+strings.TrimPrefix(name, owner(name)+"."))
		})
		for _, name := range p.Declares {
			lost[name] = true
		}
		if text := clip(p.text); !follows && !slices.Contains(texts, text) {
			if texts = append(texts, text); len(texts) == most {
				break
			}
		}
	}
	return texts
}
