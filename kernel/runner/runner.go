// Package runner runs a notebook or script from top to bottom, with no Jupyter.
//
// [Run] is the command "gophernb run". The events of the cells go to package console, which prints them,
// to package outputs, which reduces them to what package save writes, and with --check to package compare.
package runner

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/internal/exit"
	"github.com/gophernb/gophernb/kernel/console"
	"github.com/gophernb/gophernb/kernel/export"
	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/kernel/save"
	"github.com/gophernb/gophernb/stdlib/param"
)

// Options say how to [Run] a file.
type Options struct {
	// Args follow the file's name in the cells' os.Args.
	Args []string
	// Outputs are the files to write. Each ends in .ipynb, .html or .md.
	Outputs []string
	Params  []param.Setting
	// Check prints how the outputs differ from the stored ones, in place of the outputs themselves.
	Check    bool
	HideCode bool
}

// Run runs the cells of a file until one fails, with this process's standard streams, and writes the outputs.
// It handles SIGINT and SIGTERM itself. If a cell failed, the error is an [exit.Status].
func Run(path string, opts Options) error {
	input, err := Open(path, opts.Args)
	if err != nil {
		return err
	}
	for _, path := range opts.Outputs {
		if err := input.CheckOutput(path); err != nil {
			return err
		}
	}
	nb := input.Notebook
	ctx, release := exit.OnSignal()
	defer release()
	out := console.New(os.Stdout, os.Stderr, !readsInput(nb))
	defer out.Close()
	pass, err := Start(nb, out, opts, len(opts.Outputs) > 0)
	if err != nil {
		return err
	}

	failure := pass.Finish(ctx)
	result := save.Result{
		Notebook: nb,
		Export:   export.Options{HideCode: opts.HideCode, Origin: pass.Origin},
		Failed:   failure != nil,
	}
	if failure == nil && opts.Check && !pass.check.Report(out, pass.Origin.Sources) {
		failure = exit.Status(1)
	}
	problems := []error{out.Problem()}
	if !errors.As(failure, new(exit.Status)) { // The user has not been told yet.
		problems = append(problems, failure)
	}
	for _, path := range opts.Outputs {
		problems = append(problems, input.Save(ctx, out, result, path))
	}
	return cmp.Or(errors.Join(problems...), failure)
}

// Open reads the file to run and prints its warnings. It refuses arguments that no cell could read,
// because they are a slip: a misspelt --check, or a second notebook that would not be run.
func Open(path string, args []string) (*save.Input, error) {
	input, err := save.Read(path)
	if err != nil {
		return nil, err
	}
	fmt.Fprint(os.Stderr, input.Notebook.Warnings())
	if len(args) > 0 && !mayReadArgs(input.Notebook) {
		return nil, exit.Usagef("%q is no option of run, and no cell of %s reads os.Args", args[0], path)
	}
	return input, nil
}

// mayReadArgs reports whether a cell, or code that it brings in, could look at the arguments.
func mayReadArgs(nb *notebook.Notebook) bool {
	signs := regexp.MustCompile(`\b(Args|flag|import)\b|%load`)
	return slices.ContainsFunc(nb.Cells, func(c *notebook.Cell) bool {
		return c.Runs() && signs.MatchString(c.Source)
	})
}

// readsInput guesses whether the user will type while nb runs, in which case a status line would be in the way.
func readsInput(nb *notebook.Notebook) bool {
	return nb.Script && slices.ContainsFunc(nb.Cells, func(c *notebook.Cell) bool {
		return strings.Contains(c.Source, "os.Stdin") || strings.Contains(c.Source, "fmt.Scan")
	})
}
