package dsl

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/gophernb/gophernb/dsl/standalone"
	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/internal/origin"
	"github.com/gophernb/gophernb/stdlib/display"
)

const standaloneHelp = "The cell and the declarations that it needs are built as a separate program, so the session does not change.\n" +
	"That gets a copy of each variable that holds plain data; any other must be declared in the cell."

// standaloneMeasurements matches what differs between runs of a separate program: the times of tests and benchmarks,
// the machine that they ran on, and the reports of races, which hold addresses and depend on the race seen first.
const standaloneMeasurements = `(?m) \(\d+\.\d+s\)$|^Benchmark\S*\s+\d+\s.*|^(goos|goarch|cpu): .*` +
	`|found (a|\d+) data races?(?s:.*)`

// maxRaces is how many reports an error shows.
const maxRaces = 10

func (r *script) race(c call) (display.Bundle, *Error) {
	if isBlank(c.Body()) {
		return nil, c.fail(usageError, "the code to run goes in the lines after %s", c.Name)
	}
	err := r.runStandalone(c, false, standalone.Options{Race: true})
	if err == nil {
		fmt.Println("No data race was seen in this run.")
	}
	return nil, err
}

func (r *script) test(c call) (display.Bundle, *Error) {
	options := standalone.Options{Args: []string{"-test.v", "-test.bench=.", "-test.paniconexit0"}}
	for arg := range strings.FieldsSeq(c.Args) {
		switch flag := strings.TrimLeft(arg, "-"); flag {
		case arg:
			options.Args = append(options.Args, unquote(arg))
		case "race":
			options.Race = true
		default:
			if name, value, ok := strings.Cut(flag, "="); ok {
				flag = name + "=" + unquote(value)
			}
			options.Args = append(options.Args, "-test."+strings.TrimPrefix(flag, "test."))
		}
	}
	return nil, r.runStandalone(c, true, options)
}

func (r *script) runStandalone(c call, test bool, options standalone.Options) *Error {
	return r.wait(func(ctx context.Context) *Error {
		origin.Note(origin.Shell)
		hosting.SendMark(hosting.MarkPattern, standaloneMeasurements)
		program, err := r.writeProgram(c.body(), test)
		if err == nil {
			options.GoMod, options.GoSum = r.modules.ModFile()
			options.Root = r.modules.Root()
			err = program.Run(ctx, options)
		}
		if errs, ok := errors.AsType[standalone.CompileErrors](err); ok {
			return compileError(errs)
		}
		if races, ok := errors.AsType[standalone.Races](err); ok {
			e := newError("DataRace", races.Error())
			for _, report := range races[:min(len(races), maxRaces)] {
				e.Traceback = append(append(e.Traceback, ""), report...)
			}
			return e
		}
		switch _, ran := errors.AsType[*exec.ExitError](err); {
		case err == nil:
			return nil
		case ran && test:
			return c.fail("TestFailure", "the tests failed")
		case ran:
			return c.fail("Exit", "the program failed: %v", err)
		}
		return c.fail(magicError, "%v", err)
	})
}

func (r *script) writeProgram(c Cell, test bool) (program *standalone.Program, err error) {
	var text strings.Builder
	for _, p := range magicSet().Split(c.Source) {
		if p.Name != "" {
			return nil, fmt.Errorf("a separate program cannot have the magic %s in it", p.Name)
		}
		text.WriteString(p.Text)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("gophernb cannot make a program of this cell: %v", failure)
		}
	}()
	return standalone.Session{Files: r.files, Scope: r.scope, Value: r.lowerer.Value}.Write(c.piece(text.String(), 0).source(), test)
}
