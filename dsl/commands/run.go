// Package commands carries out the magics of a cell, such as %time and !ls, in order with the Go between them.
//
// Package magic finds them in the text. To add a magic, add an entry to the table in commands.go.
package commands

import (
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/cellerr"
	"github.com/gophernb/gophernb/dsl/magic"
	"github.com/gophernb/gophernb/dsl/modules"
	"github.com/gophernb/gophernb/dsl/prelude/explorer"
	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/dsl/standalone"
	"github.com/gophernb/gophernb/dsl/traceback"
	"github.com/gophernb/gophernb/stdlib/display"
)

// A Session is what magics need of the session that runs their cell.
type Session interface {
	// Begin starts the next part of the cell, and returns the group of goroutines that an interrupt now stops.
	Begin() *rt.Group
	// RunGo evaluates Go as the current part.
	RunGo(cell.Source) (display.Bundle, *cellerr.Error)
	// Explore searches the schedules of Go as the current part, and returns the report.
	Explore(cell.Source, explorer.Flags) (display.Bundle, *cellerr.Error)
	// Look calls f with the declarations and variables. Nothing else uses them until f returns.
	Look(f func(standalone.Session))
	// Modules returns the loader of the packages that are not linked in.
	Modules() *modules.Loader
	// Reset forgets all declarations, and ends the cells' goroutines.
	Reset()
	// Commit records a magic that must be repeated, with [Restore], if the session's process is restarted.
	Commit(cell.Source)
}

// A script runs the parts of one cell in turn.
type script struct {
	Session
	groups  []*rt.Group // of the parts so far
	loading []string    // the files that %load is in the middle of
}

// A call is one use of a magic.
type call struct {
	magic.Part
	source cell.Source // the magic's own lines
}

// callsIn divides a cell into its magics and the Go between them, whose calls have no name.
func callsIn(source cell.Source) (calls []call) {
	for _, p := range Specs().Split(source.Text) {
		calls = append(calls, call{p, cell.Source{Name: source.Name, Text: p.Text, Line: source.Line + p.Line}})
	}
	return calls
}

// as returns other text at the place of the magic.
func (c call) as(text string) cell.Source {
	return cell.Source{Name: c.source.Name, Text: text, Line: c.source.Line}
}

// body returns what follows a cell magic's line.
func (c call) body() cell.Source {
	return cell.Source{Name: c.source.Name, Text: c.Body(), Line: c.source.Line + 1}
}

// fail returns an error that points at the magic.
func (c call) fail(kind cellerr.Kind, format string, args ...any) *cellerr.Error {
	place := cellerr.Place{Cell: c.source.Name, Line: c.source.Line + 1, Detail: ": " + fmt.Sprintf(format, args...)}
	e := &cellerr.Error{Kind: kind, Message: place.String()}
	e.AddPlaces(place)
	return e
}

// misused returns the error for wrong arguments.
func (c call) misused() *cellerr.Error {
	spec, _ := Specs().Find(c.Name)
	return c.fail(cellerr.Usage, "usage: %s", spec.Usage())
}

// Run evaluates a cell that may have magics. The group is the one that an interrupt stops until a part begins.
func Run(s Session, group *rt.Group, source cell.Source) (display.Bundle, *cellerr.Error) {
	if calls := callsIn(source); len(calls) == 1 && calls[0].Name == "" {
		return s.RunGo(calls[0].source)
	}
	if err := vet(source); err != nil {
		return nil, err
	}
	r := &script{Session: s, groups: []*rt.Group{group}}
	result, err := r.run(source)
	if err != nil && err.Kind == cellerr.Interrupted {
		for _, group := range r.groups {
			group.Stop(&rt.Signal{Kind: rt.Interrupted, Message: err.Message})
		}
	}
	return result, err
}

// vet finds unknown magics and syntax errors before any part of a cell runs.
func vet(source cell.Source) *cellerr.Error {
	for _, c := range callsIn(source) {
		spec, known := Specs().Find(c.Name)
		needsArgs := spec.Args != "" && spec.Args[0] != '['
		var err *cellerr.Error
		switch {
		case c.Name == "":
			err = vetGo(c.source)
		case !known:
			err = c.unknown(c.Name)
		case c.Args != "" && spec.Args == "", c.Args == "" && needsArgs:
			err = c.misused()
		case spec.TakesGo && c.IsCell():
			err = vet(c.body())
		case spec.TakesGo:
			err = vetGo(c.as(c.Code()))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func vetGo(source cell.Source) *cellerr.Error {
	if _, errs := cell.NewFiles(token.NewFileSet()).Parse(source); len(errs) > 0 {
		return cell.Report(errs)
	}
	return nil
}

// run runs a cell that has been vetted, and returns the value of its last part.
func (r *script) run(source cell.Source) (result display.Bundle, err *cellerr.Error) {
	for _, c := range callsIn(source) {
		if c.Name == "" && isBlank(c.Text) {
			continue
		}
		before := r.group()
		r.groups = append(r.groups, r.Begin())
		// An interrupt may have come after the part before did its work, and before this one began.
		if err := interruption(before); err != nil {
			return nil, err
		}
		if c.Name == "" || c.Name == magic.Shell && r.isNegation(c.source) {
			result, err = r.RunGo(c.source)
		} else {
			result, err = find(c.Name).run(r, c)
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
		if line := strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "//") {
			return false
		}
	}
	return true
}

// isNegation reports whether a line that begins with "!" is Go, because it parses and what it negates is a boolean.
// The rest of the line need not compile: "!ok || n > limt" must give an error, and not empty a file called limt.
func (r *script) isNegation(line cell.Source) (is bool) {
	r.Look(func(s standalone.Session) {
		parsed, errs := s.Files.Parse(line)
		defer s.Files.Forget(parsed)
		if len(errs) > 0 || parsed.Body == nil {
			return
		}
		info := s.Scope.Probe(parsed).Info
		for node := range ast.Preorder(parsed.Body) {
			if not, ok := node.(*ast.UnaryExpr); ok && not.Op == token.NOT {
				is = isBoolean(info.TypeOf(not.X))
				return
			}
		}
	})
	return is
}

func isBoolean(t types.Type) bool {
	if t == nil {
		return false
	}
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsBoolean != 0
}

// group returns the group of the current part.
func (r *script) group() *rt.Group { return r.groups[len(r.groups)-1] }

// wait calls work with a context that an interrupt cancels, and then reports that interrupt.
func (r *script) wait(work func(context.Context) *cellerr.Error) *cellerr.Error {
	err := work(r.group().Context())
	return cmp.Or(interruption(r.group()), err)
}

// interruption returns an error if the group has been interrupted.
func interruption(group *rt.Group) *cellerr.Error {
	if group.Context().Err() != nil {
		if signal := group.Run(func() {}); signal.Kind == rt.Interrupted {
			return traceback.Of(signal, nil)
		}
	}
	return nil
}
