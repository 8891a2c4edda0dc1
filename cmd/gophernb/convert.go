package main

import (
	"slices"

	"github.com/gophernb/gophernb/kernel/runner"
)

var convertCommand = command{"convert", "FILE [[-o] OUT]", "turn a notebook (.ipynb) into a script (.gnb, .go), or back",
	`Cells, tags, attachments and metadata come through, and nothing is run. A script holds no outputs;
a notebook that OUT replaces keeps those of its unchanged cells. Without OUT, no file is replaced.
FILE may also be a figure (.svg), with OUT a .png or .pdf.`, convert}

func convert(args []string) error {
	if len(args) == 3 {
		switch slices.IndexFunc(args, func(arg string) bool { return arg == "-o" || arg == "--output" }) {
		case 0:
			args = []string{args[2], args[1]}
		case 1:
			args = []string{args[0], args[2]}
		}
	}
	return after(parseOneOrTwo(args), func() error { return runner.Convert(args[0], append(args, "")[1]) })
}
