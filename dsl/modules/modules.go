// Package modules loads packages that are not linked into gophernb: those of other modules, at a pinned version,
// and those of the module around the notebook. They are run from source, like cells, and compiled when they turn hot.
package modules

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/dsl/bundle"
	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/host"
	"github.com/gophernb/gophernb/dsl/toolchain"
)

// A Loader loads the packages of one session.
// It works on a copy of the surrounding go.mod, and never changes the user's.
type Loader struct {
	bundle       *bundle.Bundle
	added        func(*check.Unit)
	root         string // of the module around the notebook, or ""
	goMod, goSum []byte // nil until they are needed
	loaded       map[string]*loaded
}

type loaded struct {
	pkg    *types.Package
	module *module
	local  map[string][]byte // the files of a package that the user may edit
}

// listed is what go list says of a package.
type listed struct {
	ImportPath, Dir        string
	GoFiles, EmbedPatterns []string
	Imports                []string
	ImportMap              map[string]string
	Module                 *module
	Error                  *struct{ Err string }
}

type module struct {
	Path, Version, GoVersion string
	Main                     bool
	Replace                  *module
}

// isLocal reports whether m is in a folder of the user's, and not in the module cache.
func (m *module) isLocal() bool {
	return m != nil && (m.Main || m.Replace != nil && m.Replace.Version == "")
}

// New returns a loader that calls added with each package that it loads, after those that the package imports.
func New(b *bundle.Bundle, added func(*check.Unit)) *Loader {
	return &Loader{bundle: b, added: added, loaded: map[string]*loaded{}}
}

// Root returns the folder of the module around the notebook, or "".
func (l *Loader) Root() string { return l.root }

// ModFile returns go.mod and go.sum with the versions in use, or nil if no module has been asked for.
func (l *Loader) ModFile() (goMod, goSum []byte) { return l.goMod, l.goSum }

func (l *Loader) findModule() {
	l.goMod = []byte("module notebook\n\ngo " + strings.TrimPrefix(toolchain.Version(), "go") + "\n")
	dir, _ := os.Getwd()
	for below := ""; dir != below; below, dir = dir, filepath.Dir(dir) {
		if goMod, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
			l.root, l.goMod = dir, goMod
			l.goSum, _ = os.ReadFile(filepath.Join(dir, "go.sum"))
			return
		}
	}
}

// goCommand runs a go command on the copy of go.mod, and returns its output and the files as it leaves them.
func (l *Loader) goCommand(ctx context.Context, verb string, args ...string) (out, goMod, goSum []byte, err error) {
	if l.goMod == nil {
		l.findModule()
	}
	scratch, err := os.MkdirTemp("", "gophernb-module")
	if err != nil {
		return nil, nil, nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	modPath, sumPath, dir := filepath.Join(scratch, "go.mod"), filepath.Join(scratch, "go.sum"), l.root
	if dir == "" {
		dir = scratch
	}
	if err := errors.Join(os.WriteFile(modPath, l.goMod, 0o644), os.WriteFile(sumPath, l.goSum, 0o644)); err != nil {
		return nil, nil, nil, err
	}
	cmd, err := toolchain.Command(ctx, dir, append([]string{verb, "-modfile", modPath}, args...)...)
	if err != nil {
		return nil, nil, nil, err
	}
	cmd.Env = append(cmd.Env, "CGO_ENABLED=0", "GIT_TERMINAL_PROMPT=0")
	out, err = toolchain.Output(cmd)
	if err != nil {
		return nil, nil, nil, err
	}
	goMod, _ = os.ReadFile(modPath)
	goSum, _ = os.ReadFile(sumPath)
	return out, goMod, goSum, nil
}

// Require pins a module, or the module of a package, given as PATH@VERSION, and downloads it.
func (l *Loader) Require(ctx context.Context, spec string) error {
	path, version, _ := strings.Cut(spec, "@")
	if version == "" || strings.HasPrefix(spec, "-") {
		return fmt.Errorf("%q is not of the form module@version", spec)
	}
	for _, p := range l.loaded {
		if m := p.module; m != nil && m.Version != "" && (path == m.Path || l.loaded[path] == p) {
			if m.Version == version || version == "latest" {
				return nil
			}
			return fmt.Errorf("%s is in use at %s; to take another version, run %%reset first", m.Path, m.Version)
		}
	}
	_, goMod, goSum, err := l.goCommand(ctx, "get", spec)
	if err == nil {
		l.goMod, l.goSum = goMod, goSum
	}
	return err
}

// Loaded returns a package that has been imported, or nil. The path may end in @VERSION.
func (l *Loader) Loaded(path string) *types.Package {
	path, _, _ = strings.Cut(path, "@")
	if p := l.loaded[path]; p != nil {
		return p.pkg
	}
	return nil
}

// Import loads a package and those that it needs. The path may end in @VERSION.
func (l *Loader) Import(ctx context.Context, spec string) (pkg *types.Package, err error) {
	defer func(goMod, goSum []byte, count int) {
		if err != nil && len(l.loaded) == count { // a failure pins nothing
			l.goMod, l.goSum = goMod, goSum
		}
	}(l.goMod, l.goSum, len(l.loaded))
	path, _, pinned := strings.Cut(spec, "@")
	if version := builtIn(path); !pinned && version != "" && l.Loaded(path) == nil {
		spec, pinned = path+"@"+version, true
	}
	if pinned {
		if err := l.Require(ctx, spec); err != nil {
			return nil, err
		}
	}
	if err := l.checkUnchanged(); err != nil {
		return nil, err
	}
	if pkg := l.Loaded(path); pkg != nil {
		return pkg, nil
	}
	if path == "" || strings.ContainsAny(path[:1], "-./") || strings.Contains(path, "...") {
		return nil, errors.New("that is no import path")
	}
	// The tags ask for portable Go in place of assembly.
	out, _, _, err := l.goCommand(ctx, "list", "-mod=readonly", "-e", "-deps", "-tags=purego,noasm,safe",
		"-json=ImportPath,Dir,GoFiles,EmbedPatterns,Imports,ImportMap,Module,Error", path)
	if err != nil {
		return nil, err
	}
	all := map[string]*listed{}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		p := new(listed)
		if err := decoder.Decode(p); err != nil {
			return nil, err
		}
		all[p.ImportPath] = p
	}
	return l.load(all, path)
}

// checkUnchanged refuses to go on with a package that the user has edited since it was loaded.
func (l *Loader) checkUnchanged() error {
	for _, p := range l.loaded {
		for name, was := range p.local {
			if now, _ := os.ReadFile(name); !bytes.Equal(now, was) {
				return fmt.Errorf("%s has changed since it was imported; run %%reset to load it again", name)
			}
		}
	}
	return nil
}

func (l *Loader) load(all map[string]*listed, path string) (*types.Package, error) {
	p := all[path]
	if l.loaded[path] != nil {
		return l.loaded[path].pkg, nil
	}
	switch version := builtIn(path); {
	case version != "" && p != nil && p.Module != nil && version != p.Module.Version:
		return nil, fmt.Errorf("it needs %s %s, and gophernb has %s built in", p.Module.Path, p.Module.Version, version)
	case host.Has(path) || path == "unsafe":
		return l.bundle.Import(path)
	case p == nil:
		return nil, fmt.Errorf("there is no package %s", path)
	case p.Error != nil && strings.Contains(p.Error.Err, "provid") && !strings.Contains(p.Error.Err, "go.sum"):
		return nil, fmt.Errorf("no module in use has it; name a version, as in import %q", path+"@v1.2.3")
	case p.Error != nil && strings.Contains(p.Error.Err, "is not in std"):
		return nil, fmt.Errorf("neither the standard library nor a module around the notebook has %s", path)
	case p.Error != nil:
		return nil, errors.New(p.Error.Err)
	case len(p.EmbedPatterns) > 0:
		return nil, fmt.Errorf("%s uses go:embed, which gophernb cannot do", path)
	}
	for _, imported := range p.Imports {
		if _, err := l.load(all, imported); err != nil {
			return nil, err
		}
	}
	return l.check(all, p)
}

// builtIn returns the version of a package's module if cells get part of that module from this binary, or else "".
func builtIn(path string) string {
	info, ok := debug.ReadBuildInfo()
	for i := 0; ok && i < len(info.Deps); i++ {
		isInModule := func(path string) bool { return strings.HasPrefix(path+"/", info.Deps[i].Path+"/") }
		if isInModule(path) && slices.ContainsFunc(host.Paths(), isInModule) {
			return info.Deps[i].Version
		}
	}
	return ""
}

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

func (l *Loader) check(all map[string]*listed, p *listed) (*types.Package, error) {
	result := &loaded{module: p.Module, local: map[string][]byte{}}
	var files []*ast.File
	for _, name := range p.GoFiles {
		name = filepath.Join(p.Dir, name)
		text, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		file, err := parser.ParseFile(l.bundle.Fset, name, text, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
		if p.Module.isLocal() {
			result.local[name] = text
		}
	}
	goVersion := ""
	if p.Module != nil {
		goVersion = "go1.16" // what a go.mod without a go line means
		if p.Module.GoVersion != "" {
			goVersion = "go" + p.Module.GoVersion
		}
	}
	importer := func(path string) (*types.Package, error) { return l.load(all, cmp.Or(p.ImportMap[path], path)) }
	unit, err := check.Package(l.bundle.Fset, p.ImportPath, files, importerFunc(importer), goVersion)
	if err != nil {
		return nil, err
	}
	result.pkg, l.loaded[p.ImportPath] = unit.Pkg, result
	l.added(unit)
	return unit.Pkg, nil
}
