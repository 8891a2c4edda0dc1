package commands

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/google/shlex"

	"github.com/gophernb/gophernb/dsl/cellerr"
	"github.com/gophernb/gophernb/dsl/child"
	"github.com/gophernb/gophernb/dsl/traceback"
	"github.com/gophernb/gophernb/internal/origin"
	"github.com/gophernb/gophernb/stdlib/display"
)

const argsHelp = `Sets os.Args, and the flags that cells have defined.
"%% ARGS" is the same.`

func (r *script) args(c call) (display.Bundle, *cellerr.Error) {
	if runtime.GOOS == "windows" { // There a backslash is part of a path.
		c.Args = strings.ReplaceAll(c.Args, `\`, `\\`)
	}
	args, err := shlex.Split(c.Args)
	if err == nil {
		os.Args = append(os.Args[:1:1], args...)
		// A set of its own reports a mistake, where flag.CommandLine would end the process.
		flags := flag.NewFlagSet("", flag.ContinueOnError)
		flags.SetOutput(io.Discard)
		flag.VisitAll(func(f *flag.Flag) { flags.Var(f.Value, f.Name, f.Usage) })
		// A flag's Set method may be a cell's code, which has to run in a group.
		if signal := r.group().Run(func() { err = flags.Parse(args) }); signal != nil {
			return nil, traceback.Of(signal, nil)
		}
		err = cmp.Or(err, flag.CommandLine.Parse(append([]string{"--"}, flags.Args()...)))
	}
	if err != nil {
		return nil, c.fail(cellerr.Magic, "%v", err)
	}
	return nil, nil
}

func (r *script) env(c call) (display.Bundle, *cellerr.Error) {
	end := strings.IndexAny(c.Args, "= ")
	if end < 1 {
		return nil, c.misused()
	}
	value := strings.TrimPrefix(strings.TrimSpace(c.Args[end:]), "=")
	if err := os.Setenv(c.Args[:end], strings.TrimSpace(value)); err != nil {
		return nil, c.fail(cellerr.Magic, "%v", err)
	}
	return nil, nil
}

const shellHelp = `Runs a command in the shell: sh, or cmd on Windows.
A command that fails is an error in the cell. It gets no input, and a cd lasts only for its line: use os.Chdir.
A line that negates a boolean, such as !done, is Go.`

func (r *script) shell(c call) (display.Bundle, *cellerr.Error) {
	return nil, r.wait(func(ctx context.Context) *cellerr.Error {
		origin.Note(origin.Shell)
		cmd := child.Shell(c.Args)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		if err := child.Run(ctx, cmd); err != nil {
			return c.fail(cellerr.Shell, "%s: %v", cellerr.Clip(c.Args), err)
		}
		return nil
	})
}

const (
	timeLineHelp = "Runs a statement" + timeHelp
	timeCellHelp = "Runs the rest of the cell" + timeHelp
	timeHelp     = ` once and says how long it took.
The time includes type checking, and interpreting until the code is compiled. To compare algorithms, use Bench.`
)

func (r *script) time(c call) (result display.Bundle, err *cellerr.Error) {
	start, startCPU := time.Now(), child.CPUTime()
	if c.IsCell() {
		result, err = r.run(c.body())
	} else {
		result, err = r.RunGo(c.as(c.Code()))
	}
	if err == nil {
		const precision = 100 * time.Microsecond
		wall, cpu := time.Since(start).Round(precision), (child.CPUTime() - startCPU).Round(precision)
		fmt.Println(display.Measurement(fmt.Sprintf("Wall time: %v, CPU time: %v", wall, cpu)))
	}
	return result, err
}
