// Gophernb runs Go in notebooks and scripts. See "gophernb --help".
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gophernb/gophernb/dsl/doctor"
	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/internal/exit"
	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/kernel"
	"github.com/gophernb/gophernb/kernel/repl"
	"github.com/gophernb/gophernb/kernel/spec"
	"github.com/gophernb/gophernb/kernel/zmq"
)

var commands = []command{
	serveCommand,
	newCommand,
	runCommand,
	exploreCommand,
	launchCommand,
	convertCommand,
	labCommand,
	{
		name: "install", args: "[--prefix DIR]", summary: "add the kernel to Jupyter and VS Code",
		define: installer(spec.Install, spec.InstallPapermill),
	},
	{
		name: "uninstall", args: "[--prefix DIR]", summary: "remove the kernel",
		define: installer(spec.Uninstall, spec.UninstallPapermill),
	},
	{
		name: "repl", summary: "type cells at a prompt",
		define: withoutFlags(func([]string) error { return repl.Run() }),
	},
	{
		name: "doctor", summary: "tell what works on this machine, and how to get the rest",
		define: withoutFlags(examine),
	},
	{
		name: "kernel", args: "CONNECTION_FILE", summary: "serve a Jupyter client (Jupyter runs this)",
		least: 1, most: unlimited,
		define: func(flags *pflag.FlagSet) action {
			flags.SetInterspersed(false) // Clients may add options of their own after the file.
			return func(words []string) error { return zmq.Serve(words[0]) }
		},
	},
}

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
	c, known := find(commands, args[0])
	if !known {
		advice := "\n\n" + usage()
		if nearest := phrase.Closest(args[0], names(commands)); nearest != "" {
			advice = fmt.Sprintf("; did you mean %s?\n", nearest)
		}
		fmt.Fprintf(os.Stderr, "gophernb: unknown command %q%s", args[0], advice)
		return 2
	}
	return c.conclude(c.run(args[1:]))
}

// conclude tells the user of the command's error, and returns the exit status.
func (c command) conclude(err error) int {
	if told, ok := errors.AsType[exit.Status](err); ok || err == nil {
		return int(told)
	}
	if errors.Is(err, pflag.ErrHelp) {
		fmt.Println(c.help())
		return 0
	}
	fmt.Fprintln(os.Stderr, "gophernb:", err)
	if errors.As(err, new(exit.UsageError)) {
		fmt.Fprintln(os.Stderr, "Usage:", c.synopsis())
		return 2
	}
	return 1
}

func usage() string {
	text := "gophernb runs Go in notebooks and scripts, for parallel and distributed computing.\n\nUsage:\n"
	line := func(synopsis, summary string) { text += fmt.Sprintf("  %-40s %s\n", synopsis, summary) }
	for _, c := range commands {
		line(c.synopsis(), c.summary)
	}
	line("gophernb help COMMAND", "explain a command")
	line("gophernb --version", "print the version")
	return text
}

func examine([]string) error {
	if !doctor.Examine(os.Stdout) {
		return exit.Status(1)
	}
	return nil
}

// installer defines the command that installs, or the one that uninstalls.
func installer(kernelspec, papermill func(where string, log io.Writer) error) func(*pflag.FlagSet) action {
	return func(flags *pflag.FlagSet) action {
		prefix := flags.String("prefix", "",
			"use `DIR`/share/jupyter, as in a conda or virtual environment, and not the user's folder")
		python := flags.String("papermill", "",
			"also what papermill needs to set parameters, in that `PYTHON`, such as python3")
		return func([]string) error {
			if *python != "" {
				if err := papermill(*python, os.Stdout); err != nil {
					return err
				}
			}
			return kernelspec(*prefix, os.Stdout)
		}
	}
}
