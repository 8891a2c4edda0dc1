package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gophernb/gophernb/internal/exit"
	"github.com/gophernb/gophernb/kernel/grid"
	"github.com/gophernb/gophernb/kernel/runner"
	"github.com/gophernb/gophernb/stdlib/param"
)

var runCommand = command{
	name: "run", args: "FILE [ARGS...] [OPTIONS]", summary: "run a notebook (.ipynb) or a script (.gnb, .go)",
	details: `Other arguments after FILE go to the cells, and so does everything after --.
Standard output carries what cells print and show. The run stops at the first cell that fails.
FILE changes only if -o names it. "gophernb FILE" is short for "gophernb run FILE".`,
	most: unlimited, define: defineRun, arrange: ownFlagsFirst,
}

func defineRun(flags *pflag.FlagSet) action {
	var opts runner.Options
	var g grid.Grid
	flags.StringArrayVarP(&opts.Outputs, "output", "o", nil,
		"save the result as `OUT`, which is .ipynb, .html or .md; may be repeated")
	flags.FuncP("p", "p", "set a Param, or a variable of the cell tagged \"parameters\", as `NAME=VALUE`",
		addSetting(&opts.Params))
	flags.BoolVar(&opts.Check, "check", false,
		"show each output that differs from the one that the notebook stores, and fail if any does")
	flags.BoolVar(&opts.HideCode, "hide-code", false, "leave the code out of .html and .md")
	flags.Func("grid", "run once for each value in `NAME=A,B,1..9`, or with several grids for each combination;\n"+
		"-o takes a .csv for all the runs, or a name with {NAME} in it", addSetting(&g.Axes))
	flags.IntVar(&g.Jobs, "grid-jobs", 0, "make `N` of those runs at a time")
	flags.StringVar(&g.Dir, "grid-dir", "", "keep the finished runs in `DIR`, and not in FILE_parts")
	flags.BoolVar(&g.Resume, "resume", false,
		"reuse the runs that an earlier command has finished; by default all run afresh")
	flags.BoolVar(&g.Slurm, "slurm", false, "send the grid to Slurm as a job array, and wait for it")
	flags.StringArrayVar(&g.Sbatch, "sbatch", nil, "pass an `OPTION` to sbatch, as in --sbatch=--time=10")
	version := flags.String(grid.PartFlag, "", "")
	flags.Lookup(grid.PartFlag).Hidden = true

	return func(words []string) error {
		if len(words) == 0 {
			return exit.Usagef("no file to run")
		}
		if err := validateGrid(g, opts); err != nil {
			return err
		}
		opts.Args = words[1:]
		switch {
		case g.Axes != nil:
			return g.Run(words[0], opts)
		case *version != "":
			return grid.RunPart(words[0], *version, opts)
		}
		return runner.Run(words[0], opts)
	}
}

func addSetting(to *[]param.Setting) func(string) error {
	return func(text string) error {
		name, value, ok := strings.Cut(text, "=")
		if !ok {
			return errors.New("it needs NAME=VALUE")
		}
		*to = append(*to, param.Setting{Name: strings.TrimSpace(name), Value: value})
		return nil
	}
}

func validateGrid(g grid.Grid, opts runner.Options) error {
	hasGridOption := g.Slurm || g.Resume || g.Dir != "" || g.Jobs != 0
	switch {
	case g.Axes == nil && hasGridOption:
		return exit.Usagef("there is no grid to run; add --grid NAME=VALUES")
	case g.Sbatch != nil && !g.Slurm:
		return exit.Usagef("--sbatch needs --slurm")
	case g.Jobs < 0 || g.Jobs > 0 && g.Slurm:
		return exit.Usagef("--grid-jobs is the number of runs at a time on this machine, from 1 up")
	case g.Axes != nil && opts.Check:
		return exit.Usagef("a notebook stores the outputs of one run, so a grid cannot be checked against it")
	}
	return nil
}

// ownFlagsFirst moves run's own flags to the front, and puts the file and the cells' arguments after a "--".
// Only a whole name counts, so that a script's -procs is not taken for -p with the value "rocs".
func ownFlagsFirst(flags *pflag.FlagSet, args []string) []string {
	var own, words []string
	for len(args) > 0 && args[0] != "--" {
		arg := args[0]
		args = args[1:]
		name, _, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		flag := flags.Lookup(name)
		if len(name) == 1 {
			flag = flags.ShorthandLookup(name)
		}
		switch {
		case !strings.HasPrefix(arg, "-") || flag == nil && len(words) > 0:
			words = append(words, arg)
		case flag == nil && name == "h":
			return []string{"--help"}
		case flag == nil: // No file has been named, so this is a mistake, which the parser reports.
			return []string{"--" + strings.TrimLeft(arg, "-")}
		case hasValue || flag.NoOptDefVal != "":
			own = append(own, "--"+flag.Name+strings.TrimLeft(arg, "-")[len(name):])
		case len(args) == 0:
			return []string{"--" + flag.Name} // The parser reports the missing value.
		default:
			own = append(own, "--"+flag.Name+"="+args[0])
			args = args[1:]
		}
	}
	if len(args) > 0 {
		words = append(words, args[1:]...)
	}
	return slices.Concat(own, []string{"--"}, words)
}
