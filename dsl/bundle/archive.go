package bundle

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"strings"

	"github.com/gophernb/gophernb/dsl/toolchain"
)

// To check the whole zip file would slow down every start. So a start checks only the directory, and each entry is
// checked, by the zip format's own checksum, when it is read. The file's comment holds two more checksums:
// that of the directory, and that of all the bytes before the second checksum.
const sumSize = 8

// An archive is the entries of an open zip file, by name.
type archive map[string]*zip.File

func sumOf(r io.Reader) string {
	sum := crc32.NewIEEE()
	_, _ = io.Copy(sum, r) // A read that fails gives another sum.
	return fmt.Sprintf("%08x", sum.Sum32())
}

func directorySum(r *zip.Reader) string {
	var names []byte
	for _, f := range r.File {
		names = append(append(names, f.Name...), 0)
	}
	return sumOf(bytes.NewReader(names))
}

// seal writes the checksums into a zip file that ends in a comment with room for them.
func seal(data []byte) error {
	r, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	last := len(data) - sumSize
	copy(data[last-sumSize:], directorySum(r))
	copy(data[last:], sumOf(bytes.NewReader(data[:last])))
	return nil
}

// isIntact checks every byte of a file that [seal] has written.
func isIntact(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return false
	}
	// Each of a grader's processes does this, so the file is not held in memory.
	sum := sumOf(io.LimitReader(file, info.Size()-sumSize))
	rest, err := io.ReadAll(file)
	return err == nil && info.Size() > sumSize && sum == string(rest)
}

func newArchive(r *zip.Reader) archive {
	a := make(archive, len(r.File))
	for _, f := range r.File {
		a[f.Name] = f
	}
	return a
}

// openFile opens the zip file at path, for the life of the process, and checks its directory.
func openFile(path string) (archive, error) {
	r, err := zip.OpenReader(path)
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(r.Comment, directorySum(&r.Reader)) {
		return nil, errors.Join(fmt.Errorf("%s is damaged", path), r.Close())
	}
	return newArchive(&r.Reader), nil
}

// openArchive opens the bundle that the binary carries, or else the one in the cache, which it builds if need be.
// With checkAll it also finds the damage that would otherwise show only when an entry is read.
func openArchive(checkAll bool) (archive, error) {
	if carried != "" {
		r, err := zip.NewReader(strings.NewReader(carried), int64(len(carried)))
		if err != nil {
			return nil, err
		}
		return newArchive(r), nil
	}
	path, err := Path()
	if err != nil {
		return nil, err
	}
	var a archive
	opens := func(path string) bool {
		if checkAll && !isIntact(path) {
			return false
		}
		a, _ = openFile(path)
		return a != nil
	}
	if err := toolchain.CachedIf(path, opens, build); err != nil {
		return nil, fmt.Errorf("gophernb needs %s once, with the modules that it was built from or a network to get "+
			"them, to learn the types of the libraries, which it keeps in %s: %w", toolchain.Version(), path, err)
	}
	if a == nil {
		return openFile(path)
	}
	return a, nil
}

// read returns the contents of an entry that exists, or an error if they do not match their checksum.
func (a archive) read(name string) ([]byte, error) {
	r, err := a[name].Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	return io.ReadAll(r)
}
