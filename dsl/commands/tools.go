package commands

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/cellerr"
	"github.com/gophernb/gophernb/dsl/standalone"
	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/internal/origin"
	"github.com/gophernb/gophernb/stdlib/display"
)

const standaloneHelp = `
The cell and the declarations that it needs are built as a separate program, so the session does not change.
The program gets a copy of each variable that holds plain data; any other must be declared in the cell.`

// standaloneMeasurements matches what differs between runs of a separate program: the times of tests and benchmarks,
// the machine that they ran on, and the reports of races, which hold addresses and depend on the race seen first.
const standaloneMeasurements = `(?m) \(\d+\.\d+s\)$|^Benchmark\S*\s+\d+\s.*|^(goos|goarch|cpu): .*` +
	`|found (a|\d+) data races?(?s:.*)`

// maxRaces is how many reports an error shows.
const maxRaces = 10

const raceHelp = `Runs the rest of the cell under Go's race detector.
A race is an error in the cell. This needs Go and a C compiler.` + standaloneHelp

func (r *script) race(c call) (display.Bundle, *cellerr.Error) {
	if isBlank(c.Body()) {
		return nil, c.fail(cellerr.Usage, "the code to run goes in the lines after %s", c.Name)
	}
	err := r.runStandalone(c, false, standalone.Options{Race: true})
	if err == nil {
		fmt.Println("No data race was seen in this run.")
	}
	return nil, err
}

const testHelp = `Runs the cell's Test and Benchmark functions, or the session's if it has none.
The flags are those of go test, such as -run Sort, -benchtime 100x and -race. This needs Go.` + standaloneHelp

func (r *script) test(c call) (display.Bundle, *cellerr.Error) {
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

func (r *script) runStandalone(c call, test bool, options standalone.Options) *cellerr.Error {
	return r.wait(func(ctx context.Context) *cellerr.Error {
		origin.Note(origin.Shell)
		hosting.SendMark(hosting.MarkPattern, standaloneMeasurements)
		program, err := r.writeProgram(c.body(), test)
		if err == nil {
			options.GoMod, options.GoSum = r.Modules().ModFile()
			options.Root = r.Modules().Root()
			err = program.Run(ctx, options)
		}
		if errs, ok := errors.AsType[standalone.CompileErrors](err); ok {
			return cell.Report(errs)
		}
		if races, ok := errors.AsType[standalone.Races](err); ok {
			e := cellerr.New(cellerr.DataRace, races.Error())
			for _, report := range races[:min(len(races), maxRaces)] {
				e.Add("\n" + strings.Join(report, "\n"))
			}
			return e
		}
		switch _, ran := errors.AsType[*exec.ExitError](err); {
		case err == nil:
			return nil
		case ran && test:
			return c.fail(cellerr.TestFailure, "the tests failed")
		case ran:
			return c.fail(cellerr.Exit, "the program failed: %v", err)
		}
		return c.fail(cellerr.Magic, "%v", err)
	})
}

func (r *script) writeProgram(source cell.Source, test bool) (program *standalone.Program, err error) {
	var code strings.Builder
	for _, c := range callsIn(source) {
		if c.Name != "" {
			return nil, fmt.Errorf("a separate program cannot have the magic %s in it", c.Name)
		}
		code.WriteString(c.Text)
	}
	source.Text = code.String()
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("gophernb cannot make a program of this cell: %v", failure)
		}
	}()
	r.Look(func(s standalone.Session) { program, err = s.Write(source, test) })
	return program, err
}
