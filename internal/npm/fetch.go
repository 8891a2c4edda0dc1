package npm

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const fetchTimeout = time.Minute

// fetch downloads the package of each file, and returns what is wanted from it, by its place in the package.
func fetch(ctx context.Context, files []File, wanted func(File, string) bool) (map[File]map[string][]byte, error) {
	dir, err := os.MkdirTemp("", "gophernb-npm-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := pack(ctx, dir, files); err != nil {
		return nil, err
	}
	fetched := map[File]map[string][]byte{}
	for _, f := range files {
		archive := filepath.Join(dir, f.Stem()+".tgz")
		fetched[f], err = extract(archive, func(name string) bool { return wanted(f, name) })
		if err != nil {
			return nil, fmt.Errorf("cannot read the package %s: %w", f.Package, err)
		}
	}
	return fetched, nil
}

// pack has npm put the archives of the files' packages into dir.
func pack(ctx context.Context, dir string, files []File) error {
	args := []string{"pack", "--loglevel=error", "--ignore-scripts", "--prefer-offline", "--no-update-notifier",
		"--fetch-retries=0", "--fetch-timeout=5000"}
	for _, f := range files {
		args = append(args, f.Package+"@"+f.Version)
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, "npm", slices.Compact(args)...)
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = dir, &complaint, time.Second
	err := cmd.Run()
	firstLine, _, _ := strings.Cut(complaint.String(), "\n")
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		err = ctx.Err()
	case firstLine != "":
		err = errors.New(strings.TrimSpace(firstLine))
	}
	return fmt.Errorf("npm pack: %w", err)
}

// extract returns the wanted files of a package's archive.
func extract(archive string, wanted func(name string) bool) (map[string][]byte, error) {
	file, err := os.Open(archive)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	found := map[string][]byte{}
	for entries := tar.NewReader(unzipped); ; {
		header, err := entries.Next()
		if err == io.EOF {
			return found, nil
		} else if err != nil {
			return nil, err
		}
		name := strings.TrimPrefix(header.Name, "package/")
		if !wanted(name) {
			continue
		}
		found[name], err = io.ReadAll(entries)
		if err != nil {
			return nil, err
		}
	}
}

// Notices fetches the licences of all packages, and returns them as one text.
func Notices(ctx context.Context) ([]byte, error) {
	packages := slices.CompactFunc(All(), func(a, b File) bool { return a.Package == b.Package })
	fetched, err := fetch(ctx, packages, func(_ File, name string) bool {
		return name == "NOTICE" || strings.HasPrefix(strings.ToUpper(name), "LICENSE")
	})
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	for _, f := range packages {
		if len(fetched[f]) == 0 {
			return nil, fmt.Errorf("the package %s has no licence", f.Package)
		}
		fmt.Fprintf(&text, "\n== %s %s\n", f.Package, f.Version)
		for _, name := range slices.Sorted(maps.Keys(fetched[f])) {
			fmt.Fprintf(&text, "\n%s", fetched[f][name])
		}
	}
	return text.Bytes(), nil
}
