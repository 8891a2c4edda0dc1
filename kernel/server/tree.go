package server

import (
	"archive/zip"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// A member is a file or a folder within a tree. Its name starts from the top of the tree, which is ".".
type member struct {
	name string
	info fs.FileInfo
}

// members lists what is served of a file or a folder and all below it, with each folder before its content.
// A link to a folder is left out, since it could lead in a cycle.
func (f *folder) members(top string) (members []member, err error) {
	err = fs.WalkDir(f.root.FS(), top, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("cannot read %s: %w", name, cause(err))
		}
		_, info, err := f.find(name)
		if err == nil && info.IsDir() == entry.IsDir() {
			relative, _ := filepath.Rel(top, name) // The name starts with top.
			members = append(members, member{filepath.ToSlash(relative), info})
		} else if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return members, err
}

func (f *folder) copyContent(to io.Writer, name string) error {
	file, err := f.root.Open(name)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", name, cause(err))
	}
	defer file.Close()
	_, err = io.Copy(to, file)
	return err
}

// serveZip sends a folder as an archive.
func (f *folder) serveZip(w http.ResponseWriter, dir string) error {
	members, err := f.members(dir)
	if err != nil {
		return err
	}
	base := filepath.Base(filepath.Join(f.dir, dir))
	disposition := mime.FormatMediaType("attachment", map[string]string{"filename": base + ".zip"})
	w.Header().Set("Content-Type", "application/zip")
	w.Header().Set("Content-Disposition", disposition)
	archive := zip.NewWriter(w)
	for _, m := range members {
		if err := f.addToZip(archive, path.Join(base, m.name), path.Join(dir, m.name), m.info); err != nil {
			// The answer has begun, so only a broken connection tells the browser that the archive is incomplete.
			f.kernels.log.Printf("the archive of %s is not complete: %v", dir, err)
			panic(http.ErrAbortHandler)
		}
	}
	_ = archive.Close() // It fails only if the client has left.
	return nil
}

func (f *folder) addToZip(archive *zip.Writer, as, name string, info fs.FileInfo) error {
	header := &zip.FileHeader{Name: as, Method: zip.Deflate, Modified: info.ModTime()}
	header.SetMode(info.Mode())
	if info.IsDir() {
		header.Name += "/"
	}
	content, err := archive.CreateHeader(header)
	if err != nil || info.IsDir() {
		return err
	}
	return f.copyContent(content, name)
}

// copyInto copies a file or a folder into dir under a name that is free, and returns that name.
// The copy has a hidden name until it is complete.
func (f *folder) copyInto(dir, apiPath string) (string, error) {
	original, info, err := f.find(apiPath)
	if err != nil {
		return "", err
	}
	if original == "." {
		return "", refuse(http.StatusBadRequest, "the served folder cannot be copied into itself")
	}
	members, err := f.members(original)
	if err != nil {
		return "", err
	}
	unfinished := path.Join(dir, ".copy-"+newID())
	defer func() { _ = f.root.RemoveAll(unfinished) }() // Nothing has the name after a copy that has succeeded.
	for _, m := range members {
		if err := f.copyMember(path.Join(unfinished, m.name), path.Join(original, m.name), m.info); err != nil {
			return "", fmt.Errorf("cannot copy %s: %w", original, cause(err))
		}
	}

	stem, ext := path.Base(original), ""
	if !info.IsDir() {
		ext = path.Ext(stem)
		stem = strings.TrimSuffix(stem, ext)
	}
	if path.Dir(original) == dir {
		stem += "-Copy"
	}
	f.changing.Lock()
	defer f.changing.Unlock()
	name, err := f.freeName(dir, stem, ext)
	if err != nil {
		return "", err
	}
	f.kernels.discard(name)
	return name, f.root.Rename(unfinished, name)
}

// copyMember keeps the permissions, except that the owner can write to the copy.
func (f *folder) copyMember(to, from string, info fs.FileInfo) error {
	permissions := info.Mode().Perm() | 0o200
	if info.IsDir() {
		return f.root.Mkdir(to, permissions)
	}
	file, err := f.root.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := f.copyContent(file, from); err != nil {
		return err
	}
	return file.Close()
}

// litter are the hidden names that other programs leave in any folder that they show.
var litter = map[string]bool{".ipynb_checkpoints": true, ".DS_Store": true}

// removeTree deletes a folder with its content, but of a link only the link.
// It refuses a folder with hidden files, such as a repository, since the user has not seen what would be lost.
func (f *folder) removeTree(top string) error {
	if info, err := f.root.Lstat(top); err != nil || !info.IsDir() || top == "." {
		return f.root.Remove(top)
	}
	err := fs.WalkDir(f.root.FS(), top, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case litter[entry.Name()] && entry.IsDir():
			return fs.SkipDir
		case strings.HasPrefix(entry.Name(), ".") && !litter[entry.Name()]:
			return fmt.Errorf("%s holds hidden files, which can be deleted only from a terminal", path.Dir(name))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return f.root.RemoveAll(top)
}
