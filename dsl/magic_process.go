package dsl

import (
	"cmp"
	"flag"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/google/shlex"

	"github.com/gophernb/gophernb/dsl/traceback"
	"github.com/gophernb/gophernb/stdlib/display"
)

func (r *script) args(c call) (display.Bundle, *Error) {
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
		if signal := r.current().group.Run(func() { err = flags.Parse(args) }); signal != nil { // a flag's Set may be a cell's code
			return nil, traceback.Of(signal, nil)
		}
		err = cmp.Or(err, flag.CommandLine.Parse(append([]string{"--"}, flags.Args()...)))
	}
	if err != nil {
		return nil, c.fail(magicError, "%v", err)
	}
	return nil, nil
}

func (r *script) env(c call) (display.Bundle, *Error) {
	end := strings.IndexAny(c.Args, "= ")
	if end < 1 {
		return nil, c.fail(usageError, "usage: %s", findCommand(c.Name).Usage())
	}
	value := strings.TrimPrefix(strings.TrimSpace(c.Args[end:]), "=")
	if err := os.Setenv(c.Args[:end], strings.TrimSpace(value)); err != nil {
		return nil, c.fail(magicError, "%v", err)
	}
	return nil, nil
}
