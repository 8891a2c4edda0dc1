package server

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gophernb/gophernb/kernel/notebook"
)

// A folder is the served folder. Its files have names with slashes, and its own name is ".".
type folder struct {
	dir  string
	root *os.Root // follows no link that leads out
	// changing makes one step of looking at a file and replacing it.
	changing sync.Mutex
	// kernels are told when a document is saved, moved or deleted.
	kernels *kernels
}

func openFolder(dir string) (*folder, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot serve %s: %w", dir, cause(err))
	}
	return &folder{dir: dir, root: root}, nil
}

// cause takes the system call and its path off an error.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// fileName returns the name for a path of the API. Hidden files, such as .ssh and .git, have none.
func fileName(apiPath string) (string, error) {
	name := cmp.Or(strings.Trim(apiPath, "/"), ".")
	if _, err := filepath.Localize(name); err != nil || name != "." && strings.Contains("/"+name, "/.") {
		return "", refuse(http.StatusNotFound, "%q is hidden, or not a path in the served folder", apiPath)
	}
	return name, nil
}

// maxLinks is how many symbolic links a path may pass through. Only a cycle needs more.
const maxLinks = 40

// checkLinks refuses a name that reaches a hidden file or folder through symbolic links, whether or not that exists.
// Links that lead out of the folder, or in a cycle, are left for f.root to refuse.
func (f *folder) checkLinks(name string) error {
	reached, rest := ".", strings.Split(name, "/")
	for links := 0; len(rest) > 0 && links < maxLinks; {
		step := rest[0]
		rest = rest[1:]
		if strings.HasPrefix(step, ".") && step != "." && step != ".." {
			return refuse(http.StatusNotFound, "%s leads to a hidden file or folder through a link", name)
		}
		next := path.Join(reached, step)
		target, err := f.root.Readlink(next)
		if err != nil {
			reached = next
			continue
		}
		rest = append(strings.Split(filepath.ToSlash(target), "/"), rest...)
		links++
	}
	return nil
}

// stat describes a regular file or a folder, and refuses all else. It returns nil if nothing has the name.
func (f *folder) stat(name string) (fs.FileInfo, error) {
	if err := f.checkLinks(name); err != nil {
		return nil, err
	}
	info, err := f.root.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case errors.Is(err, fs.ErrPermission):
		return nil, refuse(http.StatusForbidden, "%s: %w", name, cause(err))
	case err != nil:
		return nil, refuse(http.StatusNotFound, "%s: %w", name, cause(err))
	case !info.IsDir() && !info.Mode().IsRegular():
		return nil, refuse(http.StatusNotFound, "%s is neither a regular file nor a folder", name)
	}
	return info, nil
}

// find returns the name and the description of something that must exist.
func (f *folder) find(apiPath string) (string, fs.FileInfo, error) {
	name, err := fileName(apiPath)
	if err != nil {
		return "", nil, err
	}
	info, err := f.stat(name)
	if info == nil && err == nil {
		err = refuse(http.StatusNotFound, "%s does not exist", name)
	}
	return name, info, err
}

// nearest returns the absolute path of the innermost folder on a path of the API.
// Clients may name documents that are elsewhere.
func (f *folder) nearest(apiPath string) string {
	name, err := fileName(apiPath)
	for ; err == nil && name != "."; name = path.Dir(name) {
		if info, _ := f.stat(name); info != nil && info.IsDir() {
			return filepath.Join(f.dir, name)
		}
	}
	return f.dir
}

func (f *folder) read(name string, info fs.FileInfo) ([]byte, error) {
	if info.IsDir() {
		return nil, refuse(http.StatusBadRequest, "%s is a folder", name)
	}
	if info.Size() > notebook.MaxSize {
		return nil, refuse(http.StatusRequestEntityTooLarge,
			"%s is larger than the limit of %d MiB", name, notebook.MaxSize>>20)
	}
	return f.root.ReadFile(name)
}

// write replaces a file in one step, and makes the folders that it needs. It needs f.changing.
func (f *folder) write(name string, data []byte) error {
	if len(data) > notebook.MaxSize { // A notebook's file is larger than the request that held it.
		return refuse(http.StatusRequestEntityTooLarge,
			"%s would be larger than the limit of %d MiB, and could not be opened again: clear some outputs",
			name, notebook.MaxSize>>20)
	}
	if err := f.root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	if _, err := f.stat(name); err != nil { // WriteFile follows any link.
		return err
	}
	return notebook.WriteFile(filepath.Join(f.dir, name), data)
}

// freeName returns the first of stem.ext, stem1.ext and so on that nothing in dir has.
func (f *folder) freeName(dir, stem, ext string) (string, error) {
	for n := 0; ; n++ {
		suffix := strings.TrimPrefix(fmt.Sprint(n), "0")
		name, err := fileName(path.Join(dir, stem) + suffix + ext)
		if err == nil {
			_, err = f.root.Lstat(name)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return name, nil
		} else if err != nil {
			return "", err
		}
	}
}

// shownTypes are the files that a browser is told the type of.
// Any other is plain text or bytes, so no page can load it as a script.
var shownTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".svg": "image/svg+xml",
	".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg",
	".gif": "image/gif", ".webp": "image/webp", ".avif": "image/avif", ".bmp": "image/bmp",
}

// serveFile sends a file as it is. If it holds scripts, they do not run. With ?zip it sends a folder.
func (f *folder) serveFile(w http.ResponseWriter, r *http.Request) error {
	name, info, err := f.find(r.PathValue("path"))
	if err != nil {
		return err
	}
	if info.IsDir() && r.URL.Query().Has("zip") {
		return f.serveZip(w, name)
	}
	if info.IsDir() {
		return refuse(http.StatusBadRequest, "%s is a folder", name)
	}
	file, err := f.root.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	kind := shownTypes[strings.ToLower(path.Ext(name))]
	if kind == "" {
		start, _ := io.ReadAll(io.NewSectionReader(file, 0, 512)) // ServeContent will meet any error again.
		kind = "application/octet-stream"
		if strings.HasPrefix(http.DetectContentType(start), "text/") {
			kind = "text/plain; charset=utf-8"
		}
	}
	w.Header().Set("Content-Type", kind)
	w.Header().Set("Content-Security-Policy", filePolicy)
	http.ServeContent(w, r, "", info.ModTime(), file)
	return nil
}
