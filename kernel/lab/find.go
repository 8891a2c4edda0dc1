package lab

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"
)

// MaxFile is the size in bytes of the largest submission, outputs and all.
const MaxFile = 64 << 20

// A Submission is one student's file.
type Submission struct {
	Student
	// File is that path, with slashes, from the folder or the zip that was given.
	File string
	// Read returns the content.
	Read func() ([]byte, error)

	attempt     int  // Canvas numbers the files in the order in which they were handed in.
	hasLabsName bool // Canvas has kept that name.
	isOther     bool // It is no notebook or script.
}

func inMemory(name, file string, data []byte) Submission {
	return Submission{Student: Student{Name: name}, File: file, Read: func() ([]byte, error) { return data, nil }}
}

// Found is what [Master.Find] has found. It keeps zips open until it is closed.
type Found struct {
	Submissions []Submission
	// Skipped are the files in folders and zips that are not notebooks or scripts,
	// that stand beside a file with the master's name, or that are earlier attempts.
	Skipped []string

	master  *Master
	closers []io.Closer
}

// Close closes the zips.
func (f *Found) Close() {
	for _, c := range f.closers {
		_ = c.Close()
	}
}

// Find lists the submissions in files, folders and zips, by name. With allAttempts it keeps the earlier attempts that
// Canvas exports; [Best] chooses among their results. A student who has handed in only other files gets
// a submission that cannot be read. Find passes over the master itself,
// links, and what systems and editors leave behind. It looks into a zip in a zip or a folder, but no deeper.
func (m *Master) Find(allAttempts bool, paths ...string) (*Found, error) {
	f := &Found{master: m}
	for _, p := range paths {
		before := len(f.Submissions)
		info, err := os.Stat(p)
		switch {
		case err != nil:
		case info.IsDir():
			err = f.addFolder(p)
		case isZip(p):
			err = f.addZipFile(p)
		default:
			open := func() (io.ReadCloser, error) { return os.Open(p) }
			f.Submissions = append(f.Submissions, Submission{File: filepath.ToSlash(p), Read: reader(open)})
		}
		if err != nil {
			f.Close()
			return nil, err
		}
		// Of several folders or zips, each may be one student's.
		if isOne := !info.IsDir() && !isZip(p); !isOne {
			f.Submissions = append(f.Submissions[:before], f.preferNamesakes(f.Submissions[before:])...)
			for i := before; i < len(f.Submissions); i++ {
				f.Submissions[i].File = path.Join(filepath.ToSlash(p), f.Submissions[i].File)
			}
		}
	}
	f.name()
	f.choose(allAttempts)
	return f, nil
}

func isZip(name string) bool { return strings.EqualFold(path.Ext(name), ".zip") }

func isLitter(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		isHidden := strings.HasPrefix(part, ".") && part != "." && part != ".."
		return isHidden || part == "__MACOSX" || part == "Thumbs.db" || part == "desktop.ini"
	})
}

// reader returns a function that reads a file of at most MaxFile bytes.
func reader(open func() (io.ReadCloser, error)) func() ([]byte, error) {
	return func() ([]byte, error) {
		r, err := open()
		if err != nil {
			return nil, err
		}
		defer r.Close()
		data, err := io.ReadAll(io.LimitReader(r, MaxFile+1))
		if len(data) > MaxFile {
			return nil, fmt.Errorf("the file is larger than the limit of %d MiB", MaxFile>>20)
		}
		return data, err
	}
}

func (f *Found) addFolder(dir string) error {
	master, _ := os.Stat(f.master.notebook.Path)
	files := os.DirFS(dir)
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil && name == ".":
			return err
		case err != nil:
			f.Submissions = append(f.Submissions, unreadable(name, err))
		case isLitter(name) && entry.IsDir():
			return fs.SkipDir
		case isLitter(name) || entry.IsDir():
		case !entry.Type().IsRegular(): // a link could lead to the master
			f.Skipped = append(f.Skipped, name)
		default:
			// On Windows, the entry of a folder on FAT has no identity.
			if info, _ := fs.Stat(files, name); !os.SameFile(info, master) {
				f.add(name, reader(func() (io.ReadCloser, error) { return files.Open(name) }), true)
			}
		}
		return nil
	})
}

func unreadable(name string, err error) Submission {
	return Submission{File: name, Read: func() ([]byte, error) { return nil, err }}
}

func (f *Found) addZipFile(name string) error {
	archive, err := zip.OpenReader(name)
	if errors.Is(err, zip.ErrFormat) {
		return fmt.Errorf("%s is cut short, or is no zip", name)
	} else if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	f.closers = append(f.closers, archive)
	for _, entry := range archive.File {
		f.addEntry("", entry, reader(entry.Open), true)
	}
	return nil
}

func (f *Found) addEntry(prefix string, entry *zip.File, read func() ([]byte, error), openZips bool) {
	name := entry.Name
	if !utf8.ValidString(name) {
		name, _ = charmap.CodePage437.NewDecoder().String(name) // as the format prescribes; every byte has a meaning
	}
	name = strings.ReplaceAll(name, `\`, "/")
	if !isLitter(name) && !strings.HasSuffix(name, "/") {
		f.add(prefix+path.Clean("/" + name)[1:], read, openZips)
	}
}

// add takes in a file of a folder or a zip.
func (f *Found) add(name string, read func() ([]byte, error), openZips bool) {
	switch {
	case slices.Contains([]string{".ipynb", ".gnb", ".go"}, strings.ToLower(path.Ext(name))):
		f.Submissions = append(f.Submissions, Submission{File: name, Read: read})
	case isZip(name) && openZips:
		f.addInnerZip(name, read)
	default:
		f.Skipped = append(f.Skipped, name)
		other := unreadable(name, fmt.Errorf("no notebook or script was handed in, only %s", path.Base(name)))
		other.isOther = true
		f.Submissions = append(f.Submissions, other)
	}
}

// addInnerZip takes in a student's own zip. The zip is read again for each of its files,
// so that the zips of a whole class are never in memory together.
func (f *Found) addInnerZip(name string, read func() ([]byte, error)) {
	const maxEntries = 1000
	entries := func() ([]*zip.File, error) {
		data, err := read()
		if err != nil {
			return nil, err
		}
		archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return nil, err
		}
		if len(archive.File) > maxEntries {
			return nil, fmt.Errorf("the zip has more than %d files", maxEntries)
		}
		return archive.File, nil
	}
	list, err := entries()
	if err != nil {
		f.Submissions = append(f.Submissions, unreadable(name, err))
	}
	for i, entry := range list {
		f.addEntry(name+"/", entry, reader(func() (io.ReadCloser, error) {
			list, err := entries()
			if i >= len(list) {
				return nil, cmp.Or(err, fs.ErrNotExist)
			}
			return list[i].Open()
		}), false)
	}
}

func stem(file string) string { return strings.TrimSuffix(file, path.Ext(file)) }

func (f *Found) isNamesake(name string) bool {
	return strings.EqualFold(norm.NFC.String(path.Base(name)), norm.NFC.String(f.master.Name))
}

// preferNamesakes takes a file with the master's name, and not the others in its folder, if each student seems to have
// a folder.
func (f *Found) preferNamesakes(list []Submission) []Submission {
	hasNamesake := map[string]bool{}
	for _, s := range list {
		if f.isNamesake(stem(s.File)) && !s.isOther {
			hasNamesake[path.Dir(s.File)] = true
		}
	}
	return slices.DeleteFunc(list, func(s Submission) bool {
		dir := path.Dir(s.File)
		isExtra := len(hasNamesake) > 1 && hasNamesake[dir] && dir != "." && !f.isNamesake(stem(s.File)) && !s.isOther
		if isExtra {
			f.Skipped = append(f.Skipped, s.File)
		}
		return isExtra
	})
}
