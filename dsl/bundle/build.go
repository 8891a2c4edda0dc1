package bundle

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/flate"
	"context"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/txtar"

	"github.com/gophernb/gophernb"
	"github.com/gophernb/gophernb/dsl/host"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/toolchain"
)

// kept is how many bundles the cache holds, for other versions of gophernb and of Go.
const kept = 6

// listed is what go list says of a package.
type listed struct {
	ImportPath, Dir, Export string
	GoFiles, CgoFiles       []string
	Module                  struct{ Main bool }
}

func build(scratch, result string) error {
	defer toolchain.Trim(filepath.Dir(scratch), kept-1)
	return Write(scratch, result)
}

// Write builds the bundle into the file result, using the empty folder scratch.
// Settings such as GOOS=windows choose another system.
func Write(scratch, result string, settings ...string) error {
	if err := os.CopyFS(scratch, gophernb.Source); err != nil {
		return err
	}
	// Go's cache has the other modules' packages from the build of gophernb. Our own packages are in a new folder,
	// so go list would compile them again. It is far quicker to check them with go/types.
	all, err := list(scratch, settings, "-deps", host.Paths())
	if err != nil {
		return err
	}
	var paths []string
	for _, p := range all {
		if !p.Module.Main {
			paths = append(paths, p.ImportPath)
		}
	}
	others, err := list(scratch, settings, "-export", paths)
	if err != nil {
		return err
	}
	var data bytes.Buffer
	w := writer{zip.NewWriter(&data), token.NewFileSet(), map[string]*types.Package{"unsafe": types.Unsafe}}
	w.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		return flate.NewWriter(w, flate.BestSpeed)
	})
	own := slices.DeleteFunc(all, func(p listed) bool { return !p.Module.Main })
	for _, p := range append(others, own...) {
		if err := w.add(p); err != nil {
			return err
		}
	}
	if err := w.SetComment(strings.Repeat("0", 2*sumSize)); err != nil {
		return err
	}
	if err := w.Close(); err != nil {
		return err
	}
	if err := seal(data.Bytes()); err != nil {
		return err
	}
	return os.WriteFile(result, data.Bytes(), 0o644)
}

func list(dir string, settings []string, flag string, paths []string) (packages []listed, err error) {
	args := []string{"list", flag, "-json=ImportPath,Dir,Export,GoFiles,CgoFiles,Module"}
	cmd, err := toolchain.Command(context.Background(), dir, append(args, paths...)...)
	if err != nil {
		return nil, err
	}
	cmd.Env = append(cmd.Env, settings...)
	text, err := toolchain.Output(cmd)
	for decoder := json.NewDecoder(bytes.NewReader(text)); err == nil && decoder.More(); {
		packages = append(packages, listed{})
		err = decoder.Decode(&packages[len(packages)-1])
	}
	return packages, err
}

// A writer takes each package after those that it imports.
type writer struct {
	*zip.Writer
	fset     *token.FileSet
	packages map[string]*types.Package
}

// Import implements [types.Importer].
func (w writer) Import(path string) (*types.Package, error) { return w.packages[path], nil }

func (w writer) add(p listed) (err error) {
	if err := layout.CheckSource(p.ImportPath, p.Dir, p.GoFiles); err != nil {
		return err
	}
	var source txtar.Archive
	if host.Has(p.ImportPath) || p.ImportPath == "unsafe" || p.Module.Main {
		for _, name := range slices.Concat(p.GoFiles, p.CgoFiles) {
			data, err := os.ReadFile(filepath.Join(p.Dir, name))
			if err != nil {
				return err
			}
			source.Files = append(source.Files, txtar.File{Name: name, Data: data})
		}
		entry, err := w.Create(p.ImportPath + "/source")
		if err != nil {
			return err
		}
		if _, err := entry.Write(txtar.Format(&source)); err != nil {
			return err
		}
	}
	switch {
	case p.Module.Main:
		w.packages[p.ImportPath], err = w.check(p.ImportPath, source.Files)
	case p.Export != "":
		err = w.read(p)
	default:
		return nil
	}
	if err != nil {
		return err
	}
	entry, err := w.CreateHeader(&zip.FileHeader{Name: p.ImportPath + "/export", Method: zip.Store})
	if err != nil {
		return err
	}
	// This leaves out bodies and positions, which are slow to read.
	return gcexportdata.Write(entry, nil, w.packages[p.ImportPath])
}

func (w writer) check(path string, sources []txtar.File) (*types.Package, error) {
	var files []*ast.File
	for _, source := range sources {
		file, err := parser.ParseFile(w.fset, source.Name, source.Data, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return (&types.Config{Importer: w, IgnoreFuncBodies: true}).Check(path, w.fset, files, nil)
}

// read reads the compiler's export data.
func (w writer) read(p listed) error {
	file, err := os.Open(p.Export)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	r, err := gcexportdata.NewReader(bufio.NewReader(file)) //nolint:staticcheck // go list gives archives
	if err == nil {
		_, err = gcexportdata.Read(r, w.fset, w.packages, p.ImportPath)
	}
	return err
}
