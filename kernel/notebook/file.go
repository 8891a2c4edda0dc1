package notebook

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/gophernb/gophernb/internal/atomicfile"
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
		data, err = ReadAll(io.LimitReader(f, MaxSize+1), info.Size()) // A pipe has no size.
	}
	if info.Size() > MaxSize || len(data) > MaxSize {
		return nil, fmt.Errorf("the file is larger than the limit of %d MiB", MaxSize>>20)
	}
	return data, err
}

// ReadAll is [io.ReadAll] with no copying if r holds as many bytes as expected.
func ReadAll(r io.Reader, expected int64) ([]byte, error) {
	b := bytes.NewBuffer(make([]byte, 0, max(expected, 0)+bytes.MinRead))
	_, err := b.ReadFrom(r)
	return b.Bytes(), err
}

// WriteFile replaces the file at path, or the one that it links to, in one step:
// a reader sees the old content or the new. The file keeps its permissions.
func WriteFile(path string, data []byte) error {
	return named("cannot write "+path, atomicfile.Write(path, data))
}

// CheckWritable returns the error that [WriteFile] would meet before it writes. It changes nothing.
func CheckWritable(path string) error { return named("cannot write "+path, atomicfile.Check(path)) }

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
