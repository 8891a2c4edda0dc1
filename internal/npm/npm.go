// Package npm supplies the libraries that run in a browser: ECharts, CodeMirror, Temml and DOMPurify.
//
// No Go module carries them. This package gets them once with "npm pack", which follows the user's configuration
// of npm, checks each file against the hash in manifest.go, and keeps it in the user's cache folder.
// A release's binary carries them all.
package npm

import (
	"context"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A File is one file of an npm package.
type File struct {
	Package, Version string
	// Path is the file's place in the package.
	Path string
	// Hash has the form of an HTML integrity attribute.
	Hash string
}

// All returns every file of the manifest.
func All() []File { return slices.Concat([]File{ECharts, Temml, TemmlStyle, TemmlFont}, Modules) }

// Stem returns a name for the package at its version, such as "codemirror-view-6.44.5". It is that of npm's archive.
func (f File) Stem() string {
	return strings.NewReplacer("@", "", "/", "-").Replace(f.Package) + "-" + f.Version
}

// Name returns the file's place in the cache and in a release's binary.
func (f File) Name() string { return f.Stem() + "/" + path.Base(f.Path) }

// carried has the files in a release's binary, and is nil in any other.
var carried fs.FS

// Local returns the copy in the binary or in the cache, or nil if there is none.
// A file with another hash, such as one that is half written, does not count.
func (f File) Local() []byte {
	store := carried
	if store == nil {
		store = os.DirFS(cacheDir())
	}
	data, err := fs.ReadFile(store, f.Name())
	if err != nil || hash(data) != f.Hash {
		return nil
	}
	return data
}

// Get returns the content of each file. It fetches and caches those that have no [File.Local] copy, and prints nothing.
// Its error, such as for want of npm or a network, need not stop the caller.
func Get(ctx context.Context, files ...File) (map[File][]byte, error) {
	contents := map[File][]byte{}
	var missing []File
	for _, f := range files {
		contents[f] = f.Local()
		if contents[f] == nil {
			missing = append(missing, f)
		}
	}
	if missing == nil {
		return contents, nil
	}
	fetched, err := fetch(ctx, missing, func(f File, name string) bool { return name == f.Path })
	if err != nil {
		return nil, err
	}
	for _, f := range missing {
		contents[f] = fetched[f][f.Path]
		if got := hash(contents[f]); got != f.Hash {
			err = errors.Join(err, fmt.Errorf("%s has the hash %s, not %s", f.Name(), got, f.Hash))
			continue
		}
		_ = f.keep(contents[f]) // A cache that cannot be written only costs another fetch.
	}
	if err != nil {
		return nil, err
	}
	return contents, nil
}

// cacheDir returns "" if the user has no cache folder.
func cacheDir() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "gophernb")
}

func (f File) keep(data []byte) error {
	dir := cacheDir()
	if dir == "" {
		return nil
	}
	if err := os.MkdirAll(filepath.Join(dir, f.Stem()), 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, f.Name()), data, 0o644)
}

func hash(data []byte) string {
	sum := sha512.Sum384(data)
	return "sha384-" + base64.StdEncoding.EncodeToString(sum[:])
}
