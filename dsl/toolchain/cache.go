package toolchain

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Beside each entry of the cache lie its checksum and, while it is being built, a lock and a scratch folder.
const (
	sumSuffix     = ".sum"
	lockSuffix    = ".lock"
	scratchPrefix = "scratch"
)

// CacheDir returns a folder in gophernb's cache, which GOPHERNB_CACHE can move, and makes it if need be.
func CacheDir(name string) (string, error) {
	root := os.Getenv("GOPHERNB_CACHE")
	if root == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("%w; set GOPHERNB_CACHE to a folder", err)
		}
		root = filepath.Join(user, "gophernb")
	}
	dir, err := filepath.Abs(filepath.Join(root, name))
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return "", fmt.Errorf("cannot make the cache: %w; set GOPHERNB_CACHE to another folder", err)
	}
	return dir, nil
}

// A Builder makes a file or a folder at the path result. It may use the empty folder scratch.
type Builder func(scratch, result string) error

// Cached makes sure that the file or folder at path is there, exactly as it was built, and marks it as used.
// If the entry is missing or damaged, one process at a time builds it.
func Cached(path string, build Builder) error {
	return CachedIf(path, IsIntact, Summed(path, build))
}

// Summed returns a builder that also records the checksum that [IsIntact] compares the entry at path with.
func Summed(path string, build Builder) Builder {
	return func(scratch, result string) error {
		if err := build(scratch, result); err != nil {
			return err
		}
		sum, err := checksum(result)
		if err != nil {
			return err
		}
		return os.WriteFile(path+sumSuffix, []byte(sum), 0o600)
	}
}

// CachedIf is [Cached] for a caller that has its own way to tell whether the entry is usable.
func CachedIf(path string, isUsable func(path string) bool, build Builder) error {
	_ = os.Chtimes(path, time.Time{}, time.Now())
	if isUsable(path) {
		return nil
	}
	lock := flock.New(path + lockSuffix)
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() {
		_ = lock.Close()
		_ = os.Remove(lock.Path())
	}()
	if isUsable(path) { // Another process has built it in the meantime.
		return nil
	}
	scratch, err := os.MkdirTemp(filepath.Dir(path), scratchPrefix)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	result := filepath.Join(scratch, "_"+filepath.Base(path))
	if err := build(scratch, result); err != nil {
		return err
	}
	_ = os.RemoveAll(path) // A rename cannot replace a folder.
	return os.Rename(result, path)
}

// IsIntact reports whether an entry still matches its checksum. It reads the whole entry.
func IsIntact(path string) bool {
	want, err := os.ReadFile(path + sumSuffix)
	if err != nil {
		return false
	}
	got, err := checksum(path)
	return err == nil && got == string(want)
}

// checksum hashes a file, or the names and contents of all the files in a folder.
func checksum(root string) (string, error) {
	hash := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		size, err := io.Copy(hash, file)
		fmt.Fprintln(hash, strings.TrimPrefix(path, root), size)
		return errors.Join(err, file.Close())
	})
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// Trim keeps the entries of a cache folder that were used last, and removes the others.
// It also removes what killed builds have left there.
func Trim(dir string, keep int) {
	files, _ := os.ReadDir(dir)
	var entries []os.FileInfo
	for _, file := range files {
		info, err := file.Info()
		if err != nil || strings.HasSuffix(file.Name(), sumSuffix) {
			continue
		}
		isTemporary := strings.HasPrefix(file.Name(), scratchPrefix) || strings.HasSuffix(file.Name(), lockSuffix)
		if !isTemporary {
			entries = append(entries, info)
		} else if time.Since(info.ModTime()) > time.Hour {
			_ = os.RemoveAll(filepath.Join(dir, file.Name()))
		}
	}
	slices.SortFunc(entries, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range entries[min(keep, len(entries)):] {
		path := filepath.Join(dir, info.Name())
		_ = os.RemoveAll(path)
		_ = os.Remove(path + sumSuffix)
	}
}
