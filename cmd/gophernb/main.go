// Gophernb runs Go in notebooks and scripts. See "gophernb --help".
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/kernel"
	"github.com/gophernb/gophernb/kernel/repl"
	"github.com/gophernb/gophernb/kernel/runner"
	"github.com/gophernb/gophernb/kernel/spec"
	"github.com/gophernb/gophernb/kernel/zmq"
)

// A command is a word after "gophernb".
type command struct {
	name, args, summary, details string
	run                          func(args []string) error
}

const prefixHelp = `  --prefix DIR         use DIR/share/jupyter, as in a conda or virtual environment, and not the user's folder
  --papermill PYTHON   also what papermill needs to set parameters, in that Python, such as python3`

var commands = []command{
	serveCommand,
	newCommand,
	{"run", "FILE [ARGS...] [OPTIONS]", "run a notebook (.ipynb) or a script (.gnb, .go)", runHelp, run},
	convertCommand,
	labCommand,
	{"install", "[--prefix DIR]", "add the kernel to Jupyter and VS Code", prefixHelp, installer(spec.Install, spec.InstallPapermill)},
	{"uninstall", "[--prefix DIR]", "remove the kernel", prefixHelp, installer(spec.Uninstall, spec.UninstallPapermill)},
	{"repl", "", "type cells at a prompt", "", func(args []string) error {
		return after(parse(nil, args, 0), repl.Run)
	}},
	{"doctor", "", "tell what works on this machine, and how to get the rest", "", func(args []string) error {
		return after(parse(nil, args, 0), doctor)
	}},
	{"kernel", "CONNECTION_FILE", "serve a Jupyter client (Jupyter runs this)", "", func(args []string) error {
		// Clients may add arguments of their own after the file.
		return after(parse(nil, args[:min(1, len(args))], 1), func() error { return zmq.Serve(args[0]) })
	}},
}

func doctor() error {
	report, ok := dsl.Doctor()
	if fmt.Print(report); !ok {
		return runner.Exit(1)
	}
	return nil
}

// A usageError is a mistake on the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() {
	worker.Main()
	os.Exit(dispatch(os.Args[1:]))
}

// dispatch runs a command line and returns the exit status.
func dispatch(args []string) int {
	if len(args) == 0 {
		fmt.Fprint(os.Stderr, usage())
		return 2
	}
	switch args[0] {
	case "--version", "-version", "-v", "-V", "version":
		fmt.Printf("gophernb %s (%s %s/%s)\n", kernel.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
		return 0
	case "--help", "-help", "-h", "help":
		if len(args) == 1 || args[1] == "help" || strings.HasPrefix(args[1], "-") {
			fmt.Print(usage())
			return 0
		}
		args = []string{args[1], "--help"}
	}
	// A path in place of a command is what the line "#!/usr/bin/env gophernb" gives.
	if strings.ContainsAny(args[0], `./\`) && !strings.HasPrefix(args[0], "-") {
		args = append([]string{"run"}, args...)
	}
	i := slices.IndexFunc(commands, func(c command) bool { return c.name == args[0] })
	if i < 0 {
		advice := "\n\n" + usage()
		distance := func(c command) int { return levenshtein.ComputeDistance(c.name, args[0]) }
		if nearest := slices.MinFunc(commands, func(a, b command) int { return distance(a) - distance(b) }); distance(nearest) <= 2 {
			advice = fmt.Sprintf("; did you mean %s?\n", nearest.name)
		}
		fmt.Fprintf(os.Stderr, "gophernb: unknown command %q%s", args[0], advice)
		return 2
	}
	c := commands[i]
	err := c.run(args[1:])
	if status, ok := errors.AsType[runner.Exit](err); ok || err == nil {
		return int(status)
	}
	if errors.Is(err, flag.ErrHelp) {
		fmt.Println(strings.TrimSpace(fmt.Sprintf("Usage: %s\n\n%s%s.\n\n%s", c.synopsis(), strings.ToUpper(c.summary[:1]), c.summary[1:], c.details)))
		return 0
	}
	fmt.Fprintln(os.Stderr, "gophernb:", err)
	if errors.As(err, new(usageError)) || errors.As(err, new(runner.UsageError)) {
		fmt.Fprintln(os.Stderr, "Usage:", c.synopsis())
		return 2
	}
	return 1
}

func (c command) synopsis() string { return strings.TrimSpace("gophernb " + c.name + " " + c.args) }

func usage() string {
	text := "gophernb runs Go in notebooks and scripts, for parallel and distributed computing.\n\nUsage:\n"
	for _, c := range append(slices.Clone(commands), command{name: "help", args: "COMMAND", summary: "explain a command"}, command{name: "--version", summary: "print the version"}) {
		text += strings.TrimRight(fmt.Sprintf("  %-40s %s", c.synopsis(), c.summary), " ") + "\n"
	}
	return text
}

// installer makes the command that installs, or the one that uninstalls.
func installer(kernelspec, papermill func(where string, log io.Writer) error) func([]string) error {
	return func(args []string) error {
		var prefix, python string
		err := parse(func(f *flag.FlagSet) {
			f.StringVar(&prefix, "prefix", "", "")
			f.StringVar(&python, "papermill", "", "")
		}, args, 0)
		if err == nil && python != "" {
			err = papermill(python, os.Stdout)
		}
		return after(err, func() error { return kernelspec(prefix, os.Stdout) })
	}
}

// parse reads the flags that define declares, which must be followed by n arguments.
func parse(define func(*flag.FlagSet), args []string, n int) error {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	if define != nil {
		define(flags)
	}
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		return err
	case err != nil:
		return usageError{err}
	case flags.NArg() > n:
		return usagef("unexpected argument %q", flags.Arg(n))
	case flags.NArg() < n:
		return usagef("an argument is missing")
	}
	return nil
}

// parseOneOrTwo checks that args are one or two words, with no flag among them.
func parseOneOrTwo(args []string) error {
	if i := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") }); i >= 0 {
		return cmp.Or(parse(nil, args[i:i+1], 0), usagef("unexpected argument %q", args[i]))
	}
	return parse(nil, args, min(max(len(args), 1), 2))
}

// after runs action unless the command line had an error.
func after(err error, action func() error) error {
	if err != nil {
		return err
	}
	return action()
}
