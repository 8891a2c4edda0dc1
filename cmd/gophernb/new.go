package main

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gophernb/gophernb/internal/exit"
	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/notebooks"
)

var newCommand = command{
	name: "new", args: "course|notebook|lab [NAME]", summary: "copy out the course, or start a notebook or a lab",
	details: `  course [DIR]      the lessons, and the labs as students get them, into DIR (by default "course")
  notebook [NAME]   a notebook, or a script if NAME ends in .gnb
  lab [NAME]        a small master with a solution and tests, for "gophernb lab assign"

No file is ever replaced.`,
	least: 1, most: 2, define: withoutFlags(create),
}

//go:embed starters
var starters embed.FS

func create(args []string) error {
	switch kind, name := args[0], args[len(args)-1]; kind {
	case "course":
		return copyCourse(name)
	case "notebook", "lab":
		return start(kind, name)
	}
	return exit.Usagef("%q is not course, notebook or lab", args[0])
}

func copyCourse(dir string) error {
	copied, items := 0, notebooks.List()
	for _, item := range items {
		data, err := notebooks.Read(item.Path)
		if err == nil {
			err = writeNew(filepath.Join(dir, item.Path), data)
		}
		if err == nil {
			copied++
		} else if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	fmt.Printf("Copied %d files to %s", copied, dir)
	if copied < len(items) {
		fmt.Printf(", and left the %d that were there", len(items)-copied)
	}
	fmt.Printf(". Open them with: gophernb serve \"%s\"\n", dir) // %q would double the backslashes of Windows.
	return nil
}

func start(kind, name string) error {
	data, err := starters.ReadFile("starters/" + kind + ".gnb")
	if err != nil {
		return err
	}
	if ext := strings.ToLower(filepath.Ext(name)); ext != ".gnb" {
		if ext != ".ipynb" {
			name += ".ipynb"
		}
		data, err = convertCells(kind+".gnb", data, name)
		if err != nil {
			return err
		}
	}
	if err := writeNew(name, data); err != nil {
		return err
	}
	fmt.Println("Wrote", name)
	return nil
}

// writeNew writes a file that does not exist yet, and the folders above it.
func writeNew(path string, data []byte) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s: %w", path, fs.ErrExist)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return notebook.WriteFile(path, data)
}
