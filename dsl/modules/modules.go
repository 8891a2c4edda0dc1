// Package modules loads packages that are not linked into gophernb: those of other modules, at a pinned version,
// and those of the module around the notebook. They are run from source, like cells, and compiled when they turn hot.
//
// The go command lists the files (list.go), and go/types checks them (check.go). What has no Go source is supplied:
// embedded files (embed.go), and functions that are written in assembly or linked by name (assembly.go).
// The user's own packages are loaded again when their files change (reload.go).
package modules

import (
	"context"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"runtime/debug"
	"slices"
	"strings"

	"golang.org/x/mod/semver"
	"golang.org/x/tools/txtar"

	"github.com/gophernb/gophernb/dsl/bundle"
	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/host"
	"github.com/gophernb/gophernb/dsl/ir"
)

// A Loader loads the packages of one session.
// It works on a copy of the surrounding go.mod, and never changes the user's.
type Loader struct {
	bundle *bundle.Bundle
	added  func([]*check.Unit)
	root   string // of the module around the notebook, or ""
	modFiles
	original modFiles // as the user has them
	pins     []string // what has been required since, as PATH@VERSION
	loaded   map[string]*loaded
	lines    map[*token.File][]string // of each file that has been loaded; nil unless the user may edit it
	broken   failedReload
}

// A loaded is a package that runs from source.
type loaded struct {
	*listed
	*check.Unit
	sources     []txtar.File
	fingerprint string // of its files, if the user may edit them
}

// New returns a loader that calls added with the packages that it loads. Each comes after those that it imports.
func New(b *bundle.Bundle, added func([]*check.Unit)) *Loader {
	return &Loader{bundle: b, added: added, loaded: map[string]*loaded{}, lines: map[*token.File][]string{}}
}

// Root returns the folder of the module around the notebook, or "".
func (l *Loader) Root() string { return l.root }

// ModFile returns go.mod and go.sum with the versions in use, or nil if no module has been asked for.
func (l *Loader) ModFile() (goMod, goSum []byte) { return l.Mod, l.Sum }

// Require pins a module, or the module of a package, given as PATH@VERSION, and downloads it.
func (l *Loader) Require(ctx context.Context, spec string) error {
	path, version, _ := strings.Cut(spec, "@")
	if version == "" || strings.HasPrefix(spec, "-") {
		return fmt.Errorf("%q is not of the form module@version", spec)
	}
	for _, p := range l.loaded {
		if m := p.Module; m != nil && m.Version != "" && (path == m.Path || path == p.ImportPath) {
			if m.Version == version || version == "latest" {
				return nil
			}
			return fmt.Errorf("%s is in use at %s; to take another version, run %%reset first", m.Path, m.Version)
		}
	}
	if err := l.readModule(ctx); err != nil {
		return err
	}
	if err := l.get(ctx, spec); err != nil {
		return err
	}
	l.pins = append(l.pins, spec)
	return nil
}

// Import loads a package and those that it needs. The path may end in @VERSION.
func (l *Loader) Import(ctx context.Context, spec string) (pkg *types.Package, err error) {
	path, _, pinned := strings.Cut(spec, "@")
	if path == "" || strings.ContainsAny(path[:1], "-./") || strings.Contains(path, "...") {
		return nil, errors.New("that is no import path")
	}
	if err := l.readModule(ctx); err != nil {
		return nil, err
	}
	defer func(files modFiles, pins []string) {
		if err != nil { // A failure pins nothing.
			l.modFiles, l.pins = files, pins
		}
	}(l.modFiles, l.pins)
	if version := builtIn(path); !pinned && version != "" && l.loaded[path] == nil {
		spec, pinned = path+"@"+version, true
	}
	if pinned {
		if err := l.Require(ctx, spec); err != nil {
			return nil, err
		}
	}
	if slices.Contains(l.broken.paths, path) {
		return nil, l.broken.err
	}
	if l.loaded[path] == nil {
		if err := l.load(ctx, []string{path}); err != nil {
			return nil, err
		}
	}
	if l.loaded[path] == nil {
		return l.bundle.Import(path)
	}
	return l.loaded[path].Pkg, nil
}

// load loads the packages, even if they are loaded, and what they need that is not. With an error, it loads none.
// It takes a package's assembly if this machine can load that, and otherwise the portable Go that stands in for it.
func (l *Loader) load(ctx context.Context, paths []string) error {
	portable, err := l.newBatch(ctx, paths, portableTags)
	if err != nil {
		return err
	}
	if portable.ignoresAssembly() {
		fast, err := l.newBatch(ctx, paths, fastTags)
		if err == nil && fast.hasMoreAssembly(portable) && fast.check() == nil && fast.link(ctx, true) == nil {
			l.commit(fast)
			return nil
		}
	}
	if err := portable.check(); err != nil {
		return err
	}
	_ = portable.link(ctx, false) // Most programs never call what is missing then, and a call of it is refused.
	if ctx.Err() != nil {
		return ctx.Err()
	}
	l.commit(portable)
	return nil
}

func (l *Loader) commit(b *batch) {
	var units []*check.Unit
	for _, p := range b.order {
		l.loaded[p.ImportPath], units = p, append(units, p.Unit)
		for i, file := range p.Files {
			var lines []string
			if p.Module.isLocal() {
				lines = strings.Split(string(p.sources[i].Data), "\n")
			}
			l.lines[l.bundle.Fset.File(file.FileStart)] = lines
		}
	}
	if len(units) > 0 {
		l.added(units)
	}
}

// Position returns the place of pos, or false if it is in no package that has been loaded.
// The place has the text of its line if the user may edit the file.
func (l *Loader) Position(pos token.Pos) (ir.Position, bool) {
	file := l.bundle.Fset.File(pos)
	lines, ok := l.lines[file]
	if !ok {
		return ir.Position{}, false
	}
	position := ir.Position{Cell: file.Name(), Line: file.PositionFor(pos, false).Line}
	if lines != nil {
		position.Text = lines[position.Line-1]
	}
	return position, true
}

// Source returns the Go files of a package that is linked or has been loaded.
func (l *Loader) Source(path string) []txtar.File {
	if p := l.loaded[path]; p != nil {
		return p.sources
	}
	files, _ := l.bundle.Source(path)
	return files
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

// checkVersion returns an error if the linked package p cannot stand in for the version that is wanted.
// A later version can stand in for an earlier one, as it does for the go command. Nearly every module needs the linked
// packages of golang.org/x, which only gain names, so those serve for all versions.
func checkVersion(p *listed) error {
	version := builtIn(p.ImportPath)
	if version == "" || p.Module == nil || strings.HasPrefix(p.ImportPath, "golang.org/x/") {
		return nil
	}
	if semver.Compare(p.Module.Version, version) > 0 {
		return fmt.Errorf("it needs %s %s, and gophernb has %s built in", p.Module.Path, p.Module.Version, version)
	}
	return nil
}
