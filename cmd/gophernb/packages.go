package main

import (
	"fmt"
	"go/build"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/internal/textfile"
)

// A folder has the files that the go command would compile on this machine, by the names of their packages.
type folder map[string][]cell.Source

// readFolder also returns the error of a file that it cannot take.
func readFolder(dir string) (folder, error) {
	f := folder{}
	entries, failure := os.ReadDir(dir)
	for _, entry := range entries {
		if matches, _ := build.Default.MatchFile(dir, entry.Name()); !matches || path.Ext(entry.Name()) != ".go" {
			continue
		}
		source, name, err := readSource(filepath.Join(dir, entry.Name()))
		if err != nil {
			failure = err
			continue
		}
		f[name] = append(f[name], source)
	}
	return f, failure
}

// readSource returns a file and the name of its package.
func readSource(file string) (source cell.Source, name string, err error) {
	text, err := textfile.Read(file)
	if err != nil {
		return source, "", err
	}
	syntax, err := parser.ParseFile(token.NewFileSet(), file, text, parser.PackageClauseOnly)
	if err != nil {
		const format = "%s does not begin with a package clause; in a notebook or a script, use %%%%explore"
		return source, "", fmt.Errorf(format, file)
	}
	return cell.Source{Name: file, Text: strings.ReplaceAll(text, "\r\n", "\n")}, syntax.Name.Name, nil
}

// packageFor returns a package with its tests. External tests come with the files of the package that they import,
// so that its lines are shown and its initializers observed. If their names clash, they import it as a library.
func (f folder) packageFor(dir, name string) dsl.Package {
	p := dsl.Package{Package: cell.Package{Files: f[name]}}
	for _, file := range p.Files {
		if strings.HasSuffix(file.Name, "_test.go") {
			p.TestFiles = append(p.TestFiles, file.Name)
		}
	}
	if tested, isExternal := strings.CutSuffix(name, "_test"); isExternal && f[tested] != nil {
		p.Files, p.Path, p.Fallback = slices.Concat(f[tested], p.Files), importPath(dir), p.Files
	}
	return p
}

// importPath returns that of a folder, or "" if it is in no module.
func importPath(dir string) string {
	dir, _ = filepath.Abs(dir)
	for below := ""; dir != filepath.Dir(dir); below, dir = path.Join(filepath.Base(dir), below), filepath.Dir(dir) {
		goMod, _ := os.ReadFile(filepath.Join(dir, "go.mod"))
		if module := modfile.ModulePath(goMod); module != "" {
			return path.Join(module, below)
		}
	}
	return ""
}

// packagesOfFile takes a program by itself, as "go run" does. A file of tests comes with the rest of its package.
func packagesOfFile(file string) ([]dsl.Package, error) {
	source, name, err := readSource(filepath.Clean(file))
	if err != nil {
		return nil, err
	}
	alone := []cell.Source{source}
	if !strings.HasSuffix(file, "_test.go") {
		return []dsl.Package{{Package: cell.Package{Files: alone}}}, nil
	}
	f, _ := readFolder(filepath.Dir(file)) // The file may do without its neighbours.
	if !slices.Contains(f[name], source) { // A build constraint does not hold back a file that is named.
		f[name] = append(f[name], source)
	}
	p := f.packageFor(filepath.Dir(file), name)
	p.TestFiles, p.Fallback = []string{source.Name}, alone
	return []dsl.Package{p}, nil
}

// packagesOfFolder returns the packages that have tests, or all if none has.
func packagesOfFolder(dir string) ([]dsl.Package, error) {
	f, err := readFolder(dir)
	if err != nil {
		return nil, err
	}
	if len(f) == 0 {
		return nil, fmt.Errorf("%s has no Go files", dir)
	}
	var all, tested []dsl.Package
	for _, name := range slices.Sorted(maps.Keys(f)) {
		p := f.packageFor(dir, name)
		all = append(all, p)
		if p.TestFiles != nil {
			tested = append(tested, p)
		}
	}
	if tested != nil {
		return tested, nil
	}
	return all, nil
}
