// Package bundle gives the types and the source of the packages that the host links.
//
// They are in one zip file, with the entries PATH/export and PATH/source for each package.
// It is built once with the local Go toolchain, into the user's cache. A release's binary carries it.
package bundle

import (
	"archive/zip"
	"bufio"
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

	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/txtar"

	"github.com/gophernb/gophernb"
	"github.com/gophernb/gophernb/dsl/host"
	"github.com/gophernb/gophernb/dsl/toolchain"
)

// A Bundle is an open bundle and the packages read from it. Only [Bundle.Source] is safe for concurrent use.
type Bundle struct {
	Fset     *token.FileSet
	entries  map[string]*zip.File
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
		if path != "go.mod" && !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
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
	return filepath.Join(dir, fmt.Sprintf("%s-%s-%s-%d-%x.zip", toolchain.Version(), runtime.GOOS, runtime.GOARCH, size, hash.Sum(nil))), err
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

func openArchive() (*zip.Reader, error) {
	if carried != "" {
		return zip.NewReader(strings.NewReader(carried), int64(len(carried)))
	}
	path, err := Path()
	if err != nil {
		return nil, err
	}
	if err := toolchain.Cached(path, build); err != nil {
		return nil, fmt.Errorf("gophernb needs %s once, with the modules that it was built from or a network to get them, to learn the types of the libraries: %w", toolchain.Version(), err)
	}
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; remove it and it will be built again", path, err)
	}
	return &archive.Reader, nil
}

// Open opens the bundle, and builds it first if there is none. It stays open for the life of the process.
func Open() (*Bundle, error) {
	archive, err := openArchive()
	if err != nil {
		return nil, err
	}
	b := &Bundle{Fset: token.NewFileSet(), entries: map[string]*zip.File{}, packages: map[string]*types.Package{"unsafe": types.Unsafe}}
	for _, f := range archive.File {
		b.entries[f.Name] = f
	}
	return b, nil
}

// Has reports whether the bundle has the types of the package, which may be one that only others import.
func (b *Bundle) Has(path string) bool { return path == "unsafe" || b.entries[path+"/export"] != nil }

// Import implements [types.Importer].
func (b *Bundle) Import(path string) (*types.Package, error) {
	if pkg := b.packages[path]; pkg != nil && pkg.Complete() {
		return pkg, nil
	}
	r, err := b.open(path, "export")
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	return gcexportdata.Read(bufio.NewReader(r), b.Fset, b.packages, path)
}

// Source returns the Go files of a linked package.
func (b *Bundle) Source(path string) ([]txtar.File, error) {
	r, err := b.open(path, "source")
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	data, err := io.ReadAll(r)
	return txtar.Parse(data).Files, err
}

func (b *Bundle) open(path, part string) (io.ReadCloser, error) {
	entry := b.entries[path+"/"+part]
	if entry == nil {
		return nil, fmt.Errorf("package %s is not part of gophernb", path)
	}
	return entry.Open()
}
