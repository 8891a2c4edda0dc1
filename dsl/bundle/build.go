package bundle

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/flate"
	"context"
	"encoding/json"
	"go/token"
	"go/types"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/txtar"

	"github.com/gophernb/gophernb"
	"github.com/gophernb/gophernb/dsl/host"
	"github.com/gophernb/gophernb/dsl/toolchain"
)

// kept is how many bundles the cache holds, for other versions of gophernb and of Go.
const kept = 6

// listed is what go list says of a package.
type listed struct {
	ImportPath, Dir, Export string
	GoFiles, CgoFiles       []string
}

func build(scratch, result string) error {
	defer toolchain.Trim(filepath.Dir(scratch), kept-1)
	return Write(scratch, result)
}

// Write builds the bundle into the file result, using the empty folder scratch. Settings such as GOOS=windows choose another system.
func Write(scratch, result string, settings ...string) error {
	if err := os.CopyFS(scratch, gophernb.Source); err != nil {
		return err
	}
	args := []string{"list", "-export", "-deps", "-json=ImportPath,Dir,Export,GoFiles,CgoFiles"}
	cmd, err := toolchain.Command(context.Background(), scratch, append(args, host.Paths()...)...)
	if err != nil {
		return err
	}
	cmd.Env = append(cmd.Env, settings...)
	list, err := toolchain.Output(cmd)
	if err != nil {
		return err
	}
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	for packages := json.NewDecoder(bytes.NewReader(list)); packages.More(); {
		var p listed
		if err := packages.Decode(&p); err != nil {
			return err
		}
		if p.Export != "" {
			err = p.addExport(archive)
		}
		if err == nil && (host.Has(p.ImportPath) || p.ImportPath == "unsafe") {
			err = p.addSource(archive)
		}
		if err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return os.WriteFile(result, data.Bytes(), 0o644)
}

// addExport writes the compiler's export data again without the function bodies, which makes it far quicker to read.
func (p listed) addExport(archive *zip.Writer) error {
	file, err := os.Open(p.Export)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	r, err := gcexportdata.NewReader(bufio.NewReader(file)) //nolint:staticcheck // before Go 1.28, go list gives archives
	if err != nil {
		return err
	}
	fset := token.NewFileSet()
	pkg, err := gcexportdata.Read(r, fset, map[string]*types.Package{}, p.ImportPath)
	if err != nil {
		return err
	}
	w, err := archive.CreateHeader(&zip.FileHeader{Name: p.ImportPath + "/export", Method: zip.Store})
	if err != nil {
		return err
	}
	return gcexportdata.Write(w, nil, pkg) // without positions, which take memory to read
}

func (p listed) addSource(archive *zip.Writer) error {
	var source txtar.Archive
	for _, name := range slices.Concat(p.GoFiles, p.CgoFiles) {
		data, err := os.ReadFile(filepath.Join(p.Dir, name))
		if err != nil {
			return err
		}
		source.Files = append(source.Files, txtar.File{Name: name, Data: data})
	}
	w, err := archive.Create(p.ImportPath + "/source")
	if err == nil {
		_, err = w.Write(txtar.Format(&source))
	}
	return err
}
