package server

import (
	"cmp"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"

	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/notebooks"
)

func (f *folder) get(w http.ResponseWriter, r *http.Request) error {
	name, info, err := f.find(r.PathValue("path"))
	if err != nil {
		return err
	}
	m, query := describe(name, info), r.URL.Query()
	wantsContent := query.Get("content") != "0"
	m.Type = cmp.Or(query.Get("type"), m.Type)
	if info.IsDir() != (m.Type == typeFolder) {
		return refuse(http.StatusBadRequest, "%s is not a %s", name, m.Type)
	}
	switch {
	case info.IsDir() && wantsContent:
		m.Format = "json"
		m.Content, err = f.list(name)
	case !info.IsDir() && (wantsContent || query.Get("hash") == "1"):
		var data []byte
		data, err = f.read(name, info)
		hash := hashOf(data)
		if err == nil && wantsContent {
			err = m.setContent(data, query.Get("format"))
		}
		m.setHash(hash)
	}
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, m)
}

func (f *folder) list(dir string) ([]model, error) {
	entries, err := fs.ReadDir(f.root.FS(), dir)
	models := []model{}
	for _, entry := range entries {
		if name, info, err := f.find(path.Join(dir, entry.Name())); err == nil {
			models = append(models, describe(name, info))
		}
	}
	return models, err
}

// save writes a file. With If-Match it must still have that hash, and with "If-None-Match: *" it must not exist.
func (f *folder) save(w http.ResponseWriter, r *http.Request) error {
	name, err := fileName(r.PathValue("path"))
	if err != nil {
		return err
	}
	var body upload
	if err := readJSON(w, r, maxUpload, &body); err != nil {
		return err
	}
	f.changing.Lock()
	defer f.changing.Unlock()
	info, err := f.stat(name)
	if err != nil {
		return err
	}
	status := http.StatusOK
	if info == nil {
		status = http.StatusCreated
	}
	if body.Type == typeFolder {
		if err := f.root.MkdirAll(name, 0o777); err != nil {
			return refuse(http.StatusBadRequest, "cannot make the folder %s: %w", name, cause(err))
		}
		return f.respondWith(w, status, name, nil)
	}

	var previous []byte
	if info != nil {
		previous, err = f.read(name, info)
		if err != nil {
			return err
		}
	} else if !isIPYNB(body.Original) {
		previous = f.original(body.Original)
	}
	previousHash := hashOf(previous)
	data, err := body.bytes(name, previous)
	if err != nil {
		return refusal{http.StatusBadRequest, err}
	}
	// A save that changes nothing is no conflict: it may be a second try, after the answer to the first was lost.
	if info != nil && string(data) == string(previous) {
		f.kernels.noteSave(body.Heard)
		return f.respondWith(w, status, name, previousHash)
	}
	switch expected := strings.Trim(r.Header.Get("If-Match"), `"`); {
	case r.Header.Get("If-None-Match") == "*" && info != nil:
		return refuse(http.StatusPreconditionFailed, "%s exists already", name)
	case expected != "" && info == nil:
		return refuse(http.StatusPreconditionFailed, "%s has been deleted or moved", name)
	case expected != "" && expected != previousHash():
		return refuse(http.StatusPreconditionFailed, "%s has been changed on disk or in another tab", name)
	}
	hash := hashOf(data)
	if err := f.write(name, data); err != nil {
		return err
	}
	f.kernels.noteSave(body.Heard)
	return f.respondWith(w, status, name, hash)
}

// original returns a file, or else the lesson of that name, or else nothing.
func (f *folder) original(apiPath string) (data []byte) {
	if name, info, err := f.find(apiPath); err == nil {
		data, _ = f.read(name, info)
	} else {
		data, _ = notebooks.Read(apiPath)
	}
	return data
}

// respondWith describes what has just been written, with its hash if that is not nil.
func (f *folder) respondWith(w http.ResponseWriter, status int, name string, hash func() string) error {
	name, info, err := f.find(name)
	if err != nil {
		return err
	}
	m := describe(name, info)
	if hash != nil {
		m.setHash(hash)
	}
	w.Header().Set("Location", (&url.URL{Path: "/api/contents/" + m.Path}).EscapedPath())
	return respond(w, status, m)
}

// create makes an untitled notebook, file or folder, or a copy, under a name that is free.
func (f *folder) create(w http.ResponseWriter, r *http.Request) error {
	var body upload
	if err := readJSON(w, r, maxBody, &body); err != nil {
		return err
	}
	dir, info, err := f.find(r.PathValue("path"))
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return refuse(http.StatusBadRequest, "%s is not a folder", dir)
	}
	if body.CopyFrom != "" {
		name, err := f.copyInto(dir, body.CopyFrom)
		if err != nil {
			return err
		}
		return f.respondWith(w, http.StatusCreated, name, nil)
	}
	stem, ext, data := "untitled", strings.TrimSuffix("."+strings.TrimPrefix(body.Ext, "."), "."), []byte{}
	switch {
	case body.Type == typeFolder:
		stem, ext, data = "Untitled Folder", "", nil
	case body.Type == typeNotebook || ext == ".ipynb":
		stem, ext = "Untitled", ".ipynb"
		// A script's cells get ids, as those of a new notebook should.
		data, err = (&notebook.Notebook{Script: true}).JSON()
	}
	if err != nil {
		return err
	}

	f.changing.Lock()
	defer f.changing.Unlock()
	var hash func() string
	name, err := f.freeName(dir, stem, ext)
	if err != nil {
		return err
	}
	f.kernels.discard(name)
	if data == nil {
		err = f.root.Mkdir(name, 0o777)
	} else {
		hash, err = hashOf(data), f.write(name, data)
	}
	if err != nil {
		return err
	}
	return f.respondWith(w, http.StatusCreated, name, hash)
}

func (f *folder) rename(w http.ResponseWriter, r *http.Request) error {
	var body struct{ Path string }
	if err := readJSON(w, r, maxBody, &body); err != nil {
		return err
	}
	f.changing.Lock()
	defer f.changing.Unlock()
	from, info, err := f.find(r.PathValue("path"))
	if err != nil {
		return err
	}
	to, err := fileName(body.Path)
	if err == nil {
		err = f.checkLinks(to)
	}
	if err != nil {
		return err
	}
	// Where file names ignore case, a name that differs only by it finds the same file.
	if other, err := f.root.Lstat(to); err == nil && (!strings.EqualFold(from, to) || !os.SameFile(info, other)) {
		return refuse(http.StatusConflict, "%s exists already", to)
	}
	if err := f.root.Rename(from, to); err != nil {
		return refuse(http.StatusBadRequest, "cannot rename %s to %s: %w", from, to, errors.Unwrap(err))
	}
	if to != from {
		f.kernels.discard(to)
		f.kernels.move(from, to)
	}
	return f.respondWith(w, http.StatusOK, to, nil)
}

// delete removes a file or an empty folder, and with ?recursive a folder with its content.
func (f *folder) delete(w http.ResponseWriter, r *http.Request) error {
	f.changing.Lock()
	defer f.changing.Unlock()
	name, _, err := f.find(r.PathValue("path"))
	if err != nil {
		return err
	}
	remove := f.root.Remove
	if r.URL.Query().Has("recursive") {
		remove = f.removeTree
	}
	if err := remove(name); err != nil {
		return refuse(http.StatusBadRequest, "cannot delete %s: %w", name, cause(err))
	}
	f.kernels.discard(name)
	return noContent(w)
}
