package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing/fstest"

	"github.com/gophernb/gophernb/dsl/toolchain"
	"github.com/gophernb/gophernb/internal/npm"
)

// addTexts puts the manual and the licences beside the program.
func addTexts(dir, program string) error {
	notices, err := noticesOf(filepath.Join(dir, program))
	err = errors.Join(err,
		os.WriteFile(filepath.Join(dir, "NOTICES.txt"), notices, 0o644),
		os.CopyFS(filepath.Join(dir, "docs"), os.DirFS("docs")))
	for _, name := range []string{"README.md", "CHANGELOG.md", "LICENSE"} {
		text, readErr := os.ReadFile(name)
		err = errors.Join(err, readErr, os.WriteFile(filepath.Join(dir, name), text, 0o644))
	}
	return err
}

// noticesOf returns the licences of Go, and of each module and npm package that is in the program.
func noticesOf(program string) ([]byte, error) {
	info, err := buildinfo.ReadFile(program)
	if err != nil {
		return nil, err
	}
	root, err := toolchain.Go(context.Background(), "", "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	args := []string{"list", "-m", "-f", "{{.Path}} {{.Dir}}"}
	for _, module := range info.Deps {
		args = append(args, module.Path)
	}
	list, err := toolchain.Go(context.Background(), "", args...)
	if err != nil {
		return nil, err
	}
	browsers, err := npm.Notices(context.Background())
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	fmt.Fprintf(&text, "gophernb contains the following.\n%s", browsers)
	isLicence := regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice)`).MatchString
	for line := range strings.Lines("Go " + string(root) + string(list)) {
		name, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		fmt.Fprintf(&text, "\n== %s\n", name)
		entries, err := os.ReadDir(dir)
		for _, entry := range entries {
			if isLicence(entry.Name()) && !entry.IsDir() {
				licence, readErr := os.ReadFile(filepath.Join(dir, entry.Name()))
				err = errors.Join(err, readErr)
				fmt.Fprintf(&text, "\n%s", licence)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return text.Bytes(), nil
}

// writeLibraries writes a .zip with the libraries that run in a browser.
func writeLibraries(path string) error {
	files, err := npm.Get(context.Background(), npm.All()...)
	if err != nil {
		return err
	}
	content := fstest.MapFS{}
	for f, data := range files {
		content[f.Name()] = &fstest.MapFile{Data: data}
	}
	return writeArchive(path, content)
}

// writeArchive writes a .zip or a .tar.gz.
func writeArchive(path string, content fs.FS) error {
	var data bytes.Buffer
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if filepath.Ext(path) == ".zip" {
		w := zip.NewWriter(&data)
		err = errors.Join(err, w.AddFS(content), w.Close())
	} else {
		compressed := gzip.NewWriter(&data)
		w := tar.NewWriter(compressed)
		err = errors.Join(err, w.AddFS(content), w.Close(), compressed.Close())
	}
	if err != nil {
		return err
	}
	return os.WriteFile(path, data.Bytes(), 0o644)
}
