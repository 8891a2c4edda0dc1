package main

import (
	"context"
	"errors"
	"fmt"
	"go/build"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/cellerr"
	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/internal/exit"
	"github.com/gophernb/gophernb/internal/textfile"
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
	dir, read := filepath.Dir(path), readFile
	if info.IsDir() {
		dir, read = path, readFolder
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

// readFile takes a program by itself, as "go run" does. A file of tests comes with the other files of its package.
func readFile(path string) ([]dsl.Package, error) {
	source, name, err := readSource(path)
	if err != nil {
		return nil, err
	}
	p := dsl.Package{Files: []cell.Source{source}}
	if !strings.HasSuffix(path, "_test.go") {
		return []dsl.Package{p}, nil
	}
	p.TestFiles, p.Alone = []string{path}, &source
	for _, other := range goFiles(filepath.Dir(path)) {
		if source, otherName, err := readSource(other); err == nil && otherName == name && other != filepath.Clean(path) {
			p.Files = append(p.Files, source)
		}
	}
	slices.SortFunc(p.Files, func(a, b cell.Source) int { return strings.Compare(a.Name, b.Name) })
	return []dsl.Package{p}, nil
}

// readFolder returns the packages in a folder that have tests, or all if none has.
func readFolder(dir string) (packages []dsl.Package, err error) {
	var names []string
	for _, path := range goFiles(dir) {
		source, name, err := readSource(path)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(names, name) {
			names, packages = append(names, name), append(packages, dsl.Package{})
		}
		p := &packages[slices.Index(names, name)]
		p.Files = append(p.Files, source)
		if strings.HasSuffix(path, "_test.go") {
			p.TestFiles = append(p.TestFiles, path)
		}
	}
	if len(packages) == 0 {
		return nil, fmt.Errorf("%s has no Go files", dir)
	}
	tested := slices.DeleteFunc(slices.Clone(packages), func(p dsl.Package) bool { return p.TestFiles == nil })
	if len(tested) > 0 {
		return tested, nil
	}
	return packages, nil
}

// goFiles returns the files in a folder that the go command would compile on this machine.
func goFiles(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // A folder that cannot be read has none.
	for _, entry := range entries {
		if matches, _ := build.Default.MatchFile(dir, entry.Name()); matches && filepath.Ext(entry.Name()) == ".go" {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// readSource returns a file and the name of its package.
func readSource(path string) (source cell.Source, name string, err error) {
	text, err := textfile.Read(path)
	if err != nil {
		return source, "", err
	}
	file, err := parser.ParseFile(token.NewFileSet(), path, text, parser.PackageClauseOnly)
	if err != nil {
		return source, "", fmt.Errorf("%s does not begin with a package clause; in a notebook or a script, use %%%%explore", path)
	}
	return cell.Source{Name: path, Text: strings.ReplaceAll(text, "\r\n", "\n")}, file.Name.Name, nil
}
