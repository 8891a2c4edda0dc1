// Package atomicfile replaces files in one step, so that neither a kill nor a full disk leaves half of one.
package atomicfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at path, or the one that it links to: a reader sees the old content or the new.
// The file keeps its permissions. An error leaves it to the caller to name the file.
func Write(path string, data []byte) error {
	return Stream(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Stream is [Write] for what a function writes.
func Stream(path string, content func(io.Writer) error) error {
	target, temp, err := prepare(path)
	if err != nil {
		return cause(err)
	}
	defer os.Remove(temp.Name())
	defer temp.Close() // if content panics
	if err := cmp.Or(content(temp), temp.Sync(), temp.Close()); err != nil {
		return cause(err)
	}
	return cause(os.Rename(temp.Name(), target))
}

// Check returns the error that [Write] would meet before it writes. It changes nothing.
func Check(path string) error {
	_, temp, err := prepare(path)
	if err == nil {
		err = cmp.Or(temp.Close(), os.Remove(temp.Name()))
	}
	return cause(err)
}

// prepare returns the file that path leads to, and an empty file beside it with the same permissions.
func prepare(path string) (target string, temp *os.File, err error) {
	info, err := os.Stat(path)
	exists, perm := err == nil, fs.FileMode(0o666)
	switch {
	case !exists && !errors.Is(err, fs.ErrNotExist):
		return "", nil, err
	case exists && info.IsDir():
		return "", nil, errors.New("it is a folder")
	case exists && !info.Mode().IsRegular():
		return "", nil, errors.New("it is not a regular file")
	case exists && info.Mode()&0o222 == 0:
		return "", nil, errors.New("it is read-only")
	case exists:
		perm = info.Mode().Perm()
	}
	// filepath.EvalSymlinks fails on a link to a file that is yet to be made. Stat has ruled out a cycle.
	// Paths are not cleaned, because that is wrong for ".." after a linked folder.
	target = path
	dir, _ := filepath.Split(target)
	for link, err := os.Readlink(target); err == nil; link, err = os.Readlink(target) {
		target = link
		if !filepath.IsAbs(link) {
			target = dir + link
		}
		dir, _ = filepath.Split(target)
	}
	temp, err = os.OpenFile(dir+".gophernb-"+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil, fmt.Errorf("the folder %s does not exist", filepath.Clean(dir))
	}
	if err == nil && exists {
		_ = temp.Chmod(perm) // Undoes the umask. File systems without permissions refuse.
	}
	return target, temp, err
}

// cause returns err without the system call and the temporary file's name.
func cause(err error) error {
	switch err.(type) { //nolint:errorlint // only the outermost
	case *fs.PathError, *os.LinkError:
		return errors.Unwrap(err)
	}
	return err
}
