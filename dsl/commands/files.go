package commands

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/cellerr"
	"github.com/gophernb/gophernb/internal/atomicfile"
	"github.com/gophernb/gophernb/internal/textfile"
	"github.com/gophernb/gophernb/stdlib/display"
)

func unquote(arg string) string {
	if len(arg) > 1 && (arg[0] == '"' || arg[0] == '\'') && arg[len(arg)-1] == arg[0] {
		return arg[1 : len(arg)-1]
	}
	return arg
}

// fileName returns the path that a magic's argument names.
func fileName(arg string) string {
	arg = unquote(arg)
	if rest, ok := strings.CutPrefix(arg, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return arg
}

const loadHelp = `Runs a file as if it were a cell.
Errors point at the lines of the file.`

func (r *script) load(c call) (display.Bundle, *cellerr.Error) {
	path := fileName(c.Args)
	if slices.Contains(r.loading, path) {
		return nil, c.fail(cellerr.Magic, "%s loads itself", path)
	}
	text, err := readText(path)
	if err != nil {
		return nil, c.fail(cellerr.Magic, "%v", err)
	}
	r.loading = append(r.loading, path)
	defer func() { r.loading = r.loading[:len(r.loading)-1] }()
	file := cell.Source{Name: path, Text: text}
	if err := vet(file); err != nil {
		return nil, err
	}
	return r.run(file)
}

func readText(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a file", path)
	}
	return textfile.Read(path)
}

const writeFileHelp = `Writes the rest of the cell to a file.
It replaces the file, or with -a adds to its end, and makes the folders that are missing.`

func (r *script) writeFile(c call) (display.Bundle, *cellerr.Error) {
	write, verb, arg := atomicfile.Write, "Wrote", c.Args
	if first := strings.Fields(arg)[0]; first == "-a" {
		write, verb, arg = appendFile, "Added to", strings.TrimSpace(arg[len(first):])
	}
	if arg == "" || arg[0] == '-' {
		return nil, c.misused()
	}
	path, text := fileName(arg), c.Body()
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	_ = os.MkdirAll(filepath.Dir(path), 0o777) // If this fails, so does the write.
	if err := write(path, []byte(text)); err != nil {
		return nil, c.fail(cellerr.Magic, "cannot write %s: %v", path, err)
	}
	fmt.Println(verb, path)
	return nil, nil
}

func appendFile(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}
