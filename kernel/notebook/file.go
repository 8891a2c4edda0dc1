package notebook

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// MaxSize is the size in bytes of the largest file that is read.
const MaxSize = 256 << 20

// ReadFile returns the content of a file of at most [MaxSize] bytes. Its errors start with the path.
func ReadFile(path string) (data []byte, err error) {
	defer func() { err = named(path, err) }()
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() <= MaxSize {
		data, err = io.ReadAll(io.LimitReader(f, MaxSize+1)) // A pipe has no size.
	}
	if info.Size() > MaxSize || len(data) > MaxSize {
		return nil, fmt.Errorf("the file is larger than the limit of %d MiB", MaxSize>>20)
	}
	return data, err
}

// WriteFile replaces the file at path, or the one that it links to, in one step:
// a reader sees the old content or the new. The file keeps its permissions.
func WriteFile(path string, data []byte) (err error) {
	defer func() { err = named("cannot write "+path, err) }()
	target, temp, err := prepare(path)
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(data)
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), target)
}

// CheckWritable returns the error that [WriteFile] would meet before it writes. It changes nothing.
func CheckWritable(path string) error {
	_, temp, err := prepare(path)
	if err == nil {
		err = errors.Join(temp.Close(), os.Remove(temp.Name()))
	}
	return named("cannot write "+path, err)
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
		if target = link; !filepath.IsAbs(link) {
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

// named puts subject in front of err, in place of the system call and the path that failed.
func named(subject string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", subject, err)
}
