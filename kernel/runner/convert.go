package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// Convert writes a notebook as a script, a script as a notebook, or a figure's SVG as PNG or PDF. It runs nothing.
// If out is empty, the name is that of in with .gnb or .ipynb, and no file may have it yet.
func Convert(in, out string) error {
	data, err := notebook.ReadFile(in)
	if err != nil {
		return err
	}
	if out == "" {
		ext, special := map[string]string{".ipynb": ".gnb", ".svg": ".pdf"}[format(in)]
		if !special {
			ext = ".ipynb"
		}
		out = strings.TrimSuffix(in, filepath.Ext(in)) + ext
		if _, err := os.Lstat(out); err == nil {
			return fmt.Errorf("%s exists; name it after %s to replace it", out, in)
		}
	}
	input, _ := os.Stat(in) // It has been read.
	if output, err := os.Stat(out); err == nil && os.SameFile(input, output) {
		return fmt.Errorf("cannot write %s: it is the same file as %s", out, in)
	}
	if format(in) == ".svg" {
		if len(data) == 0 {
			return fmt.Errorf("%s: the file is empty", in)
		}
		if data, err = plot.Encode(plot.SVG(string(data)), strings.TrimPrefix(format(out), ".")); err != nil {
			err = fmt.Errorf("%s: %w", in, err)
		}
	} else {
		data, err = convertCells(in, data, out)
	}
	if err != nil {
		return err
	}
	return notebook.WriteFile(out, data)
}

func convertCells(in string, data []byte, out string) ([]byte, error) {
	if !slices.Contains([]string{".ipynb", ".gnb", ".go"}, format(out)) {
		return nil, usagef("cannot write %q: the name must end in .ipynb, .gnb or .go; for .html and .md, use gophernb run -o", out)
	}
	nb, err := notebook.Parse(in, data)
	if err != nil {
		return nil, err
	}
	fmt.Fprint(os.Stderr, nb.Warnings())
	if format(out) != ".ipynb" {
		if data, err = nb.AsScript(); err != nil {
			err = fmt.Errorf("%s: %w", in, err)
		}
		return data, err
	}
	if old, err := notebook.Read(out); err == nil && nb.Script {
		nb.KeepOutputs(old)
	}
	return nb.JSON()
}
