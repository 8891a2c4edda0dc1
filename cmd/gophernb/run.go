package main

import (
	"errors"
	"flag"
	"io"
	"strings"

	"github.com/gophernb/gophernb/kernel/runner"
	"github.com/gophernb/gophernb/stdlib/param"
)

const runHelp = `  -o OUT                save the result as .ipynb, .html or .md; may be repeated
  -p NAME=VALUE         set a parameter: a Param, or a variable of the cell tagged "parameters"
  --check               show each output that differs from the one that the notebook stores, and fail if any does
  --hide-code           leave the code out of .html and .md
  --grid NAME=A,B,1..9  run once for each value, or with several grids for each combination;
                        -o takes a .csv for all the runs, or a name with {NAME} in it
  --grid-jobs N         make N of those runs at a time
  --grid-dir DIR        keep the finished runs in DIR, and not in FILE_parts
  --resume              reuse the runs that an earlier command has finished; by default all run afresh
  --slurm               send the grid to Slurm as a job array, and wait for it
  --sbatch=OPTION       pass an option to sbatch, as in --sbatch=--time=10
  --                    pass all later arguments to the cells, even these

Standard output carries what cells print and show. The run stops at the first cell that fails.
FILE changes only if -o names it. "gophernb FILE" is short for "gophernb run FILE".`

func runFlags(opts *runner.Options) *flag.FlagSet {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	list := func(into *[]string) func(string) error {
		return func(value string) error {
			*into = append(*into, value)
			return nil
		}
	}
	settings := func(into *[]param.Setting) func(string) error {
		return func(text string) error {
			name, value, ok := strings.Cut(text, "=")
			if !ok {
				return errors.New("write NAME=VALUE")
			}
			*into = append(*into, param.Setting{Name: strings.TrimSpace(name), Value: value})
			return nil
		}
	}
	// A flag's usage says what its value is.
	flags.Func("o", "the name of a file", list(&opts.Outputs))
	flags.Func("output", "the name of a file", list(&opts.Outputs))
	flags.Func("p", "NAME=VALUE", settings(&opts.Params))
	flags.BoolVar(&opts.Check, "check", false, "")
	flags.BoolVar(&opts.HideCode, "hide-code", false, "")
	flags.Func("grid", "NAME=VALUES", settings(&opts.Grid.Axes))
	flags.IntVar(&opts.Grid.Jobs, "grid-jobs", 0, "a number")
	flags.StringVar(&opts.Grid.Dir, "grid-dir", "", "the name of a folder")
	flags.BoolVar(&opts.Grid.Resume, "resume", false, "")
	flags.BoolVar(&opts.Grid.Slurm, "slurm", false, "")
	flags.Func("sbatch", "an option for sbatch", list(&opts.Grid.Sbatch))
	flags.StringVar(&opts.Part, "grid-part", "", "the version of the file")
	return flags
}

// run takes its own flags from anywhere, and leaves the unknown ones after FILE to the cells.
func run(args []string) error {
	var opts runner.Options
	var words []string
	flags := runFlags(&opts)
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		name, value, hasValue := strings.Cut(arg, "=")
		own := flags.Lookup(strings.TrimLeft(name, "-"))
		switch {
		case arg == "--":
			words, args = append(words, args...), nil
		case own != nil && strings.HasPrefix(name, "-"):
			switch {
			case hasValue:
			case own.Usage == "":
				value = "true"
			case len(args) == 0:
				return usagef("%s needs %s", name, own.Usage)
			default:
				value, args = args[0], args[1:]
			}
			if err := own.Value.Set(value); err != nil {
				return usagef("%s %s: it needs %s", name, value, own.Usage)
			}
		case len(words) == 0 && strings.HasPrefix(arg, "-"):
			return parse(nil, []string{arg}, 0)
		default:
			words = append(words, arg)
		}
	}
	if len(words) == 0 {
		return usagef("no file to run")
	}
	opts.Args = words[1:]
	return runner.Run(words[0], opts)
}
