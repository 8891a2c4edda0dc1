package server

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/gophernb/gophernb/kernel/notebook"
)

// The types of contents.
const (
	typeFolder   = "directory"
	typeFile     = "file"
	typeNotebook = "notebook"
)

// A model is how the contents API describes a file or a folder. Its fields of type any are null until they are filled.
type model struct {
	Name          string `json:"name"`
	Path          string `json:"path"`
	Type          string `json:"type"`
	Created       string `json:"created"`
	LastModified  string `json:"last_modified"`
	Writable      bool   `json:"writable"`
	Size          any    `json:"size"`
	MIMEType      any    `json:"mimetype"`
	Format        any    `json:"format"`
	Content       any    `json:"content"`
	Hash          any    `json:"hash"`
	HashAlgorithm any    `json:"hash_algorithm"`
}

func describe(name string, info fs.FileInfo) model {
	m := model{Name: path.Base(name), Path: name, Type: typeFile, Size: info.Size(), Writable: info.Mode()&0o222 != 0}
	m.Created, m.LastModified = stamp(info.ModTime()), stamp(info.ModTime())
	if name == "." {
		m.Name, m.Path = "", ""
	}
	if info.IsDir() {
		m.Type, m.Size = typeFolder, nil
	} else if isIPYNB(name) {
		m.Type = typeNotebook
	}
	return m
}

func isIPYNB(name string) bool { return strings.EqualFold(path.Ext(name), ".ipynb") }

// hashOf starts to hash data beside the caller's other work, and returns a function that waits for the result.
func hashOf(data []byte) func() string {
	hash := sync.OnceValue(func() string { return fmt.Sprintf("%x", sha256.Sum256(data)) })
	go hash()
	return hash
}

func (m *model) setHash(hash func() string) { m.Hash, m.HashAlgorithm = hash(), "sha256" }

// setContent fills in a file's content, as a notebook, as text or in base64. An empty format picks the best.
func (m *model) setContent(data []byte, format string) error {
	switch {
	case m.Type == typeNotebook:
		nb, err := notebook.Parse(m.Path, data)
		if err != nil {
			return refusal{http.StatusBadRequest, err}
		}
		m.Format, m.Content = "json", nb.Joined()
	case format != "base64" && utf8.Valid(data):
		m.Format, m.MIMEType, m.Content = "text", "text/plain", string(data)
	case format == "text":
		return refuse(http.StatusBadRequest, "%s is not UTF-8 text", m.Path)
	default:
		m.Format, m.MIMEType = "base64", http.DetectContentType(data)
		m.Content = base64.StdEncoding.EncodeToString(data)
	}
	return nil
}

// An upload is the body of a request that saves or makes something.
type upload struct {
	Type, Format string
	Content      notebook.Value
	Chunk        int
	Ext          string
	CopyFrom     string `json:"copy_from"`
	// Original is the file or the lesson that the content of a new script comes from.
	Original string
	Heard    heardMark
}

// bytes returns what to write to the named file, in the layout of previous.
func (u upload) bytes(name string, previous []byte) ([]byte, error) {
	if u.Chunk != 0 {
		return nil, fmt.Errorf("uploads in chunks are not supported: send the file whole, up to %d MiB", maxUpload>>20)
	}
	if u.Type == typeNotebook {
		nb, err := u.Content.Notebook("the content for " + name)
		if err != nil {
			return nil, err
		}
		if isIPYNB(name) {
			return nb.JSON()
		}
		return nb.ScriptText(previous)
	}
	text, isText := u.Content.Text()
	if u.Type != typeFile || !isText {
		return nil, fmt.Errorf(`"type" must be %q, or %q with a string as its "content"`, typeNotebook, typeFile)
	}
	if u.Format == "base64" {
		return base64.StdEncoding.DecodeString(text)
	}
	return []byte(text), nil
}
