package modules

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/tools/txtar"

	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/host"
	"github.com/gophernb/gophernb/dsl/typekey"
)

// A batch is the packages that one import adds.
type batch struct {
	*Loader
	listing map[string]*listed
	order   []*loaded // each comes after those that it imports
	// packages has a function for every package in the batch, and for those that they import.
	// It checks the package when it is first called.
	packages map[string]func() (*types.Package, error)
}

// newBatch lists the packages with the given paths, and those that they need and that are neither linked nor loaded.
func (l *Loader) newBatch(ctx context.Context, paths []string, tags string) (*batch, error) {
	all, err := l.list(ctx, paths, tags)
	if err != nil {
		return nil, err
	}
	b := &batch{Loader: l, listing: map[string]*listed{}, packages: map[string]func() (*types.Package, error){}}
	for _, p := range all {
		b.listing[p.ImportPath] = p
	}
	for _, path := range paths {
		if err := b.add(path, paths); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func (b *batch) add(path string, wanted []string) error {
	p, old := b.listing[path], b.loaded[path]
	switch {
	case b.packages[path] != nil:
		return nil
	case p == nil:
		return fmt.Errorf("there is no package %s", path)
	case host.Has(path) || path == "unsafe":
		pkg, err := b.bundle.Import(path) // The bundle cannot be asked from several goroutines later.
		b.packages[path] = func() (*types.Package, error) { return pkg, nil }
		return cmp.Or(checkVersion(p), err)
	case old != nil && !slices.Contains(wanted, path):
		b.packages[path] = func() (*types.Package, error) { return old.Pkg, nil }
		return nil
	case p.Error != nil:
		return p.problem()
	}
	for _, imported := range p.Imports {
		if path == godebugPath {
			break
		}
		if err := b.add(imported, wanted); err != nil {
			return err
		}
	}
	added := &loaded{listed: p}
	b.order = append(b.order, added)
	b.packages[path] = sync.OnceValues(func() (*types.Package, error) {
		if err := b.checkPackage(added); err != nil {
			return nil, err
		}
		return added.Pkg, nil
	})
	return nil
}

// check reads and checks the packages, in parallel, and returns the first error in the order of imports.
func (b *batch) check() error {
	var group sync.WaitGroup
	for _, p := range b.order {
		group.Go(func() { _, _ = b.packages[p.ImportPath]() })
	}
	group.Wait()
	for _, p := range b.order {
		if _, err := b.packages[p.ImportPath](); err != nil {
			return err
		}
	}
	return nil
}

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

func (b *batch) checkPackage(p *loaded) (err error) {
	isEditable := p.Module.isLocal()
	if isEditable {
		p.fingerprint = fingerprint(p.listed)
	}
	files, err := b.parse(p)
	if err != nil {
		return err
	}
	goVersion := ""
	if p.Module != nil {
		goVersion = "go" + cmp.Or(p.Module.GoVersion, "1.16") // That is what a go.mod without a go line means.
	}
	importer := func(path string) (*types.Package, error) {
		find := b.packages[cmp.Or(p.ImportMap[path], path)]
		if find == nil {
			return nil, fmt.Errorf("%s has changed while it was being read", p.Dir)
		}
		return find()
	}
	p.Unit, err = check.Package(b.bundle.Fset, p.ImportPath, files, importerFunc(importer), goVersion)
	if err != nil {
		return err
	}
	if isEditable || slices.ContainsFunc(p.Pkg.Imports(), typekey.IsEditable) {
		typekey.MarkEditable(p.Pkg)
	}
	p.Supplied = map[string]unsafe.Pointer{}
	return p.embedFiles()
}

// parse reads the package's files. It keeps their comments only if some of them are directives.
func (b *batch) parse(p *loaded) ([]*ast.File, error) {
	if p.ImportPath == godebugPath {
		file, err := parser.ParseFile(b.bundle.Fset, "godebug.go", godebugSource, parser.SkipObjectResolution)
		return []*ast.File{file}, err
	}
	files := make([]*ast.File, len(p.GoFiles))
	p.sources = make([]txtar.File, len(p.GoFiles))
	errs := make([]error, len(p.GoFiles))
	var group sync.WaitGroup
	for i, name := range p.GoFiles {
		group.Go(func() {
			path := filepath.Join(p.Dir, name)
			text, err := os.ReadFile(path)
			if err != nil {
				errs[i] = err
				return
			}
			mode := parser.SkipObjectResolution
			if bytes.Contains(text, []byte(embedDirective)) || bytes.Contains(text, []byte(linkDirective)) {
				mode |= parser.ParseComments
			}
			p.sources[i] = txtar.File{Name: name, Data: text}
			files[i], errs[i] = parser.ParseFile(b.bundle.Fset, path, text, mode)
		})
	}
	group.Wait()
	return files, cmp.Or(errs...)
}

// A few packages of Go's library, such as expvar, are not linked, and import internal/godebug. The runtime serves only
// one copy of that package, so they get this one, in which every setting has its default.
const (
	godebugPath   = "internal/godebug"
	godebugSource = `package godebug

type Setting struct{}

func New(name string) *Setting  { return new(Setting) }
func (*Setting) Value() string  { return "" }
func (*Setting) IncNonDefault() {}
`
)
