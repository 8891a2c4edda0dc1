package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gophernb/gophernb/internal/exit"
	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/kernel/save"
	"github.com/gophernb/gophernb/stdlib/plot"
)

var convertCommand = command{
	name: "convert", args: "FILE [[-o] OUT]", summary: "turn a notebook (.ipynb) into a script (.gnb, .go), or back",
	details: `Cells, tags, attachments and metadata come through, and nothing is run. A script holds no outputs;
a notebook that OUT replaces keeps those of its unchanged cells. Without OUT, no file is replaced.
FILE may also be a figure (.svg), with OUT a .png or .pdf.`,
	least: 1, most: 2,
	define: func(flags *pflag.FlagSet) action {
		out := flags.StringP("output", "o", "", "write the file `OUT`")
		return func(words []string) error {
			switch {
			case len(words) == 1:
				return convert(words[0], *out)
			case *out != "":
				return exit.Usagef("unexpected argument %q", words[1])
			}
			return convert(words[0], words[1])
		}
	},
}

// convert writes a notebook as a script, a script as a notebook, or a figure's SVG as PNG or PDF. It runs nothing.
// If out is empty, the name is that of in with another extension, and no file may have it yet.
func convert(in, out string) error {
	data, err := notebook.ReadFile(in)
	if err != nil {
		return err
	}
	if out == "" {
		ext := cmp.Or(map[string]string{".ipynb": ".gnb", ".svg": ".pdf"}[save.Format(in)], ".ipynb")
		out = strings.TrimSuffix(in, filepath.Ext(in)) + ext
		if _, err := os.Lstat(out); err == nil {
			return fmt.Errorf("%s exists; name it after %s to replace it", out, in)
		}
	}
	input, _ := os.Stat(in) // It has been read.
	if output, err := os.Stat(out); err == nil && os.SameFile(input, output) {
		return fmt.Errorf("cannot write %s: it is the same file as %s", out, in)
	}
	if save.Format(in) == ".svg" {
		data, err = convertFigure(in, data, out)
	} else {
		data, err = convertCells(in, data, out)
	}
	if err != nil {
		return err
	}
	return notebook.WriteFile(out, data)
}

func convertFigure(in string, data []byte, out string) ([]byte, error) {
	if len(data) == 0 {
		return nil, fmt.Errorf("%s: the file is empty", in)
	}
	data, err := plot.Encode(plot.SVG(string(data)), strings.TrimPrefix(save.Format(out), "."))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in, err)
	}
	return data, nil
}

func convertCells(in string, data []byte, out string) ([]byte, error) {
	if !slices.Contains([]string{".ipynb", ".gnb", ".go"}, save.Format(out)) {
		return nil, exit.Usagef("cannot write %q: the name must end in .ipynb, .gnb or .go; "+
			"for .html and .md, use gophernb run -o", out)
	}
	nb, err := notebook.Parse(in, data)
	if err != nil {
		return nil, err
	}
	fmt.Fprint(os.Stderr, nb.Warnings())
	if save.Format(out) != ".ipynb" {
		script, err := nb.AsScript()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", in, err)
		}
		return script, nil
	}
	if old, err := notebook.Read(out); err == nil && nb.Script {
		nb.KeepOutputs(old)
	}
	return nb.JSON()
}
