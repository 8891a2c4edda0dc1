package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/cellerr"
	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/internal/exit"
	"github.com/gophernb/gophernb/kernel/console"
)

var exploreCommand = command{
	name: "explore", args: "FILE [OPTIONS]", summary: "search every schedule of a Go program, or of its tests",
	details: `FILE is a file of package main, a _test.go file, or the folder of a package.
The first word printed is the verdict: holds, violated or unknown. The exit status is then 0, 1 or 3.
It is 2 if nothing could be explored, such as when the code does not compile.`,
	least: 1, most: 1, define: defineExplore,
}

// notExplored is the exit status for any failure of the command itself, because 1 means "violated".
const notExplored = exit.Status(2)

func defineExplore(flags *pflag.FlagSet) action {
	var job dsl.Exploration
	job.Define(flags)
	flags.StringVar(&job.Tests, "run", "", "explore only the tests whose names match `REGEXP`")
	flags.StringVar(&job.Picture, "picture", "", "draw the run that fails into `FILE`, which is .svg, .png or .pdf")
	return func(words []string) error {
		if err := job.Validate(); err != nil {
			return exit.Usagef("%w", err)
		}
		if _, err := regexp.Compile(job.Tests); err != nil {
			return exit.Usagef("--run: %w", err)
		}
		if job.Picture != "" && !slices.Contains([]string{".svg", ".png", ".pdf"}, filepath.Ext(job.Picture)) {
			return exit.Usagef("the name of the picture must end in .svg, .png or .pdf")
		}
		err := explore(words[0], job)
		if err != nil && !errors.As(err, new(exit.Status)) {
			fmt.Fprintln(os.Stderr, "gophernb:", err)
			return notExplored
		}
		return err
	}
}

func explore(path string, job dsl.Exploration) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	dir, read := filepath.Dir(path), packagesOfFile
	if info.IsDir() {
		dir, read = path, packagesOfFolder
	}
	job.Packages, err = read(path)
	if err == nil && job.Picture != "" {
		job.Picture, err = filepath.Abs(job.Picture)
	}
	if err != nil {
		return err
	}

	ctx, release := exit.OnSignal()
	defer release()
	out := console.New(os.Stdout, os.Stderr, true)
	defer out.Close()
	client, err := worker.Start(worker.Options{Dir: dir, Args: []string{path}, Unlimited: true})
	if err != nil {
		return err
	}
	defer func() { _ = client.Close() }()
	defer context.AfterFunc(ctx, func() { _ = client.Close() })()
	out.Announce("exploring " + path)
	_, end := client.Run(dsl.Cell{Name: path, Script: true, Explore: &job}, worker.IO{Output: out.Event})
	out.Announce("")
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case end == nil:
		return errors.New("an imported package has ended the process")
	case end.Kind == cellerr.Exit && end.Message == "":
		return exit.Status(end.Status)
	}
	out.Say(strings.TrimPrefix(end.Error(), "panic: ")) // The search refuses a bad schedule with a panic.
	return notExplored
}
