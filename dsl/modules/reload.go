package modules

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/dsl/check"
)

// A failedReload is the last attempt to load edited packages, if that has failed.
type failedReload struct {
	paths []string
	err   error
}

// fingerprint hashes the files that a package is made of, and those that would join it.
func fingerprint(p *listed) string {
	var parts []any
	add := func(dir string, isWanted func(name string) bool) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if isWanted(entry.Name()) {
				data, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
				parts = append(parts, entry.Name(), data)
			}
		}
	}
	add(p.Dir, func(name string) bool {
		isSource := slices.Contains([]string{".go", ".s", ".h"}, filepath.Ext(name))
		return isSource && !strings.HasSuffix(name, "_test.go") || slices.Contains(p.EmbedFiles, name)
	})
	seen := map[string]bool{".": true}
	for _, file := range p.EmbedFiles {
		for dir := filepath.Dir(file); !seen[dir]; dir = filepath.Dir(dir) {
			seen[dir] = true
			add(filepath.Join(p.Dir, dir), func(string) bool { return true })
		}
	}
	return digest(parts...)
}

// Reload loads again the user's packages whose files have changed, and the packages that import those.
// It returns the paths of the changed ones, and all that it has loaded again.
// With an error, all packages stay as they were.
func (l *Loader) Reload(ctx context.Context) (edited []string, units []*check.Unit, err error) {
	for _, path := range slices.Sorted(maps.Keys(l.loaded)) {
		p := l.loaded[path]
		if p.fingerprint == "" {
			continue
		}
		if fingerprint(p.listed) != p.fingerprint {
			edited = append(edited, path)
		}
	}
	l.broken = failedReload{}
	if len(edited) == 0 {
		return nil, nil, nil
	}
	paths := l.withImporters(edited)
	err = l.readModule(ctx)
	if err == nil {
		err = l.load(ctx, paths)
	}
	if err != nil {
		l.broken = failedReload{paths: paths, err: err}
		const format = "%s has been edited and cannot be loaded, so cells still use the earlier version: %w"
		return nil, nil, fmt.Errorf(format, strings.Join(edited, ", "), err)
	}
	for _, path := range paths {
		units = append(units, l.loaded[path].Unit)
	}
	return edited, units, nil
}

// withImporters adds the loaded packages that import one of the given ones, directly or not.
func (l *Loader) withImporters(paths []string) []string {
	paths = slices.Clone(paths)
	for i := 0; i < len(paths); i++ {
		for path, p := range l.loaded {
			if slices.Contains(p.Imports, paths[i]) && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	slices.Sort(paths)
	return paths
}
