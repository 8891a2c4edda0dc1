// Package bundle gives the types and the source of the packages that the host links.
//
// They are in one zip file, with the entries PATH/export and PATH/source for each package.
// It is built once with the local Go toolchain, into the user's cache. A release's binary carries it.
package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"

	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/txtar"

	"github.com/gophernb/gophernb"
	"github.com/gophernb/gophernb/dsl/host"
	"github.com/gophernb/gophernb/dsl/toolchain"
)

// A Bundle is an open bundle and the packages read from it. Only [Bundle.Source] is safe for concurrent use.
type Bundle struct {
	Fset     *token.FileSet
	archive  atomic.Pointer[archive]
	packages map[string]*types.Package
}

// Path returns where the bundle for this binary is kept.
func Path() (string, error) {
	dir, err := toolchain.CacheDir("bundles")
	if err != nil {
		return "", err
	}
	// This is on the way to every first cell, so it allocates little and uses the quickest checksum.
	hash, buffer := crc32.New(crc32.MakeTable(crc32.Castagnoli)), make([]byte, 32<<10)
	_, _ = fmt.Fprintln(hash, host.Paths())
	size := int64(0)
	err = fs.WalkDir(gophernb.Source, ".", func(path string, _ fs.DirEntry, err error) error {
		isSource := strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go")
		if !isSource && path != "go.mod" {
			return err
		}
		file, err := gophernb.Source.Open(path)
		if err != nil {
			return err
		}
		n, err := io.CopyBuffer(hash, file, buffer)
		size += n
		return errors.Join(err, file.Close())
	})
	name := fmt.Sprintf("%s-%s-%s-%d-%x.zip", toolchain.Version(), runtime.GOOS, runtime.GOARCH, size, hash.Sum(nil))
	return filepath.Join(dir, name), err
}

// carried is the bundle in a release's binary.
var carried string

// IsReady reports whether [Open] has nothing to build.
func IsReady() bool {
	if carried != "" {
		return true
	}
	path, err := Path()
	if err == nil {
		_, err = os.Stat(path)
	}
	return err == nil
}

// Open opens the bundle for the life of the process. It builds the bundle first if there is none.
// A damaged bundle is built again, either now or when the damaged part is first read.
func Open() (*Bundle, error) {
	b := &Bundle{Fset: token.NewFileSet(), packages: map[string]*types.Package{"unsafe": types.Unsafe}}
	if err := b.open(false); err != nil {
		return nil, err
	}
	return b, nil
}

// Repair checks the whole bundle, and builds it again if it is damaged.
// A process that is about to give up the right to run the go command must call it.
func (b *Bundle) Repair() error { return b.open(true) }

func (b *Bundle) open(checkAll bool) error {
	a, err := openArchive(checkAll)
	if err == nil {
		b.archive.Store(&a)
	}
	return err
}

// Has reports whether the bundle has the types of the package, which may be one that only others import.
func (b *Bundle) Has(path string) bool { return path == "unsafe" || b.hasEntry(path+"/export") }

func (b *Bundle) hasEntry(name string) bool { return (*b.archive.Load())[name] != nil }

// Import implements [types.Importer].
func (b *Bundle) Import(path string) (*types.Package, error) {
	if pkg := b.packages[path]; pkg != nil && pkg.Complete() {
		return pkg, nil
	}
	data, err := b.read(path, "export")
	if err != nil {
		return nil, err
	}
	return gcexportdata.Read(bytes.NewReader(data), b.Fset, b.packages, path)
}

// Source returns the Go files of a linked package.
func (b *Bundle) Source(path string) ([]txtar.File, error) {
	data, err := b.read(path, "source")
	return txtar.Parse(data).Files, err
}

func (b *Bundle) read(path, part string) ([]byte, error) {
	name := path + "/" + part
	if !b.hasEntry(name) {
		return nil, fmt.Errorf("package %s is not part of gophernb", path)
	}
	if data, err := b.archive.Load().read(name); err == nil {
		return data, nil
	}
	if err := b.Repair(); err != nil {
		return nil, err
	}
	return b.archive.Load().read(name)
}
