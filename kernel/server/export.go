package server

import (
	"net/http"
	"path/filepath"

	"github.com/gophernb/gophernb/kernel/export"
)

// export turns the notebook in the request into one HTML page, with the outputs that it has.
// The page comes as a JSON string, so that a browser never shows it under the server's origin.
func (f *folder) export(w http.ResponseWriter, r *http.Request) error {
	name, err := fileName(r.PathValue("path"))
	if err != nil {
		return err
	}
	var body upload
	if err := readJSON(w, r, maxUpload, &body); err != nil {
		return err
	}
	nb, err := body.Content.Notebook(name)
	if err != nil {
		return refusal{http.StatusBadRequest, err}
	}
	warnings := []string{}
	options := export.Options{Origin: export.Origin{Unknown: true}, ReadFile: f.readServed}
	page := options.HTML(r.Context(), nb, func(err error) { warnings = append(warnings, err.Error()) })
	return respond(w, http.StatusOK, object{"html": string(page), "warnings": warnings})
}

// readServed reads a file under the same guards as a request for it.
func (f *folder) readServed(path string) ([]byte, error) {
	name, info, err := f.find(filepath.ToSlash(path))
	if err != nil {
		return nil, err
	}
	return f.read(name, info)
}
