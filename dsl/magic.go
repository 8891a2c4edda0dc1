package dsl

import (
	"cmp"
	"context"
	"fmt"
	"go/token"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/cellerr"
	"github.com/gophernb/gophernb/dsl/magic"
	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/dsl/traceback"
	"github.com/gophernb/gophernb/stdlib/display"
)

// A script runs the parts of one cell in turn. Each piece of Go is an execution of its own.
type script struct {
	*Session
	executions []*execution
	loading    []string // the files that %load is in the middle of
}

// A call is one use of a magic.
type call struct {
	magic.Part
	cell Cell // the magic's own lines
}

// body returns what follows a cell magic's line.
func (c call) body() Cell { return c.cell.piece(c.Body(), 1) }

func (c Cell) piece(source string, linesBefore int) Cell {
	c.Source, c.Line = source, c.Line+linesBefore
	return c
}

// fail returns an error that points at the magic.
func (c call) fail(kind cellerr.Kind, format string, args ...any) *Error {
	return newError(kind, fmt.Sprintf("%s:%d: %s", c.cell.Name, c.cell.Line+1, fmt.Sprintf(format, args...)))
}

// The kinds of error that magics have.
const (
	usageError = "UsageError"
	magicError = "MagicError"
)

var newError, compileError, clip = cellerr.New, cell.Report, cellerr.Clip

// runMagics evaluates a cell that may have magics.
func (s *Session) runMagics(x *execution, c Cell) (display.Bundle, *Error) {
	if parts := magicSet().Split(c.Source); len(parts) == 1 && parts[0].Name == "" {
		return s.runGo(x, c.piece(parts[0].Text, 0))
	}
	if err := vet(c); err != nil {
		return nil, err
	}
	r := &script{Session: s, executions: []*execution{x}}
	result, err := r.run(c)
	if err != nil && err.Kind == rt.Interrupted {
		for _, x := range r.executions {
			x.group.Stop(&rt.Signal{Kind: rt.Interrupted, Message: err.Message})
		}
	}
	return result, err
}

// vet finds unknown magics and faults of syntax before any part of a cell runs.
func vet(c Cell) *Error {
	set := magicSet()
	for _, p := range set.Split(c.Source) {
		use := call{p, c.piece(p.Text, p.Line)}
		spec, known := set.Find(p.Name)
		var err *Error
		switch {
		case p.Name == "":
			err = vetGo(use.cell)
		case !known:
			err = use.fail(usageError, "%s", unknownMagic(p.Name))
		case p.Args != "" && spec.Args == "", p.Args == "" && spec.Args != "" && spec.Args[0] != '[':
			err = use.fail(usageError, "usage: %s", spec.Usage())
		case spec.TakesGo && p.IsCell():
			err = vet(use.body())
		case spec.TakesGo:
			err = vetGo(use.cell.piece(p.Code(), 0))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func vetGo(c Cell) *Error {
	if _, errs := cell.NewFiles(token.NewFileSet()).Parse(c.source()); len(errs) > 0 {
		return cell.Report(errs)
	}
	return nil
}

func (c Cell) source() cell.Source { return cell.Source{Name: c.Name, Text: c.Source, Line: c.Line} }

// elsewhere says what to do in place of the magics of gonb and IPython.
var elsewhere = map[string]string{
	"%%": "leave out the space after it", "%ls": "use %who", "%list": "use %who", "%cd": "use os.Chdir", "%test": "begin the cell with %%test",
	"%rm": "declare the name again, or use %reset", "%%bash": "begin each command with !", "%%sh": "begin each command with !", "%timeit": "use Bench",
}

func unknownMagic(name string) string {
	advice, least := "%help lists them", 3
	for _, spec := range magicSet() {
		if distance := levenshtein.ComputeDistance(strings.ToLower(name), spec.Name); distance < least && spec.Name != magic.Shell {
			advice, least = "did you mean "+spec.Name+"?", distance
		}
	}
	return fmt.Sprintf("there is no magic %s (%s)", name, cmp.Or(elsewhere[name], advice))
}

// run runs a cell that has been vetted, and returns the value of its last part.
func (r *script) run(c Cell) (result display.Bundle, err *Error) {
	for _, p := range magicSet().Split(c.Source) {
		use := call{p, c.piece(p.Text, p.Line)}
		if p.Name == "" && isBlank(p.Text) {
			continue
		}
		if err := r.next(); err != nil {
			return nil, err
		}
		if p.Name == "" || p.Name == magic.Shell && r.compiles(use.cell) {
			result, err = r.runGo(r.current(), use.cell)
		} else {
			result, err = findCommand(p.Name).run(r, use)
		}
		if err != nil {
			return nil, err
		}
	}
	return result, nil
}

// isBlank reports whether Go text has only spaces and line comments.
func isBlank(text string) bool {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "//") {
			return false
		}
	}
	return true
}

func (r *script) current() *execution { return r.executions[len(r.executions)-1] }

// next begins an execution. It fails if an interrupt has come since the one before did its work.
func (r *script) next() *Error {
	before, x := r.current(), &execution{group: rt.NewGroup()}
	x.group.Late = before.group.Late
	r.executions = append(r.executions, x)
	r.running.Store(x)
	return before.interruption()
}

// compiles reports whether a line such as "!done" is sound Go.
func (r *script) compiles(c Cell) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	parsed, errs := r.files.Parse(c.source())
	defer r.files.Forget(parsed)
	return len(errs) == 0 && r.scope.Probe(parsed).Compiles
}

// wait calls work with a context that an interrupt cancels, and then reports that interrupt.
func (r *script) wait(work func(context.Context) *Error) *Error {
	x := r.current()
	err := work(x.group.Context())
	return cmp.Or(x.interruption(), err)
}

// interruption returns an error if the execution has been interrupted.
func (x *execution) interruption() *Error {
	if x.group.Context().Err() != nil {
		if signal := x.group.Run(func() {}); signal.Kind == rt.Interrupted {
			return traceback.Of(signal, nil)
		}
	}
	return nil
}
