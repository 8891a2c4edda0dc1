package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gophernb/gophernb/internal/exit"
)

// A command is a word after "gophernb", or after "gophernb lab".
type command struct {
	name, args, summary string
	// details ends the help, after the list of flags.
	details string
	// least and most bound the number of words that are not flags.
	least, most int
	// define declares the flags, each with its help, and returns what to do once they have been parsed.
	// In a flag's help, the word in back quotes names its value.
	define func(*pflag.FlagSet) action
	// arrange, if set, rewrites the arguments before they are parsed.
	arrange func(flags *pflag.FlagSet, args []string) []string
}

// An action carries out a command, given the words that are not flags.
type action func(words []string) error

const unlimited = math.MaxInt

func withoutFlags(do action) func(*pflag.FlagSet) action {
	return func(*pflag.FlagSet) action { return do }
}

func find(among []command, name string) (command, bool) {
	i := slices.Index(names(among), name)
	if i < 0 {
		return command{}, false
	}
	return among[i], true
}

func names(of []command) (all []string) {
	for _, c := range of {
		all = append(all, c.name)
	}
	return all
}

func (c command) flags() (*pflag.FlagSet, action) {
	flags := pflag.NewFlagSet(c.name, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	return flags, c.define(flags)
}

func (c command) run(args []string) error {
	flags, do := c.flags()
	if c.arrange != nil {
		args = c.arrange(flags, args)
	}
	switch err := flags.Parse(withTwoDashes(flags, args)); {
	case errors.Is(err, pflag.ErrHelp):
		return err
	case err != nil:
		return exit.Usagef("%w", err)
	case flags.NArg() > c.most:
		return exit.Usagef("unexpected argument %q", flags.Arg(c.most))
	case flags.NArg() < c.least:
		return exit.Usagef("an argument is missing: %s takes %s", c.name, c.args)
	}
	return do(flags.Args())
}

// withTwoDashes lets a flag's name follow one dash, as in Go's own tools.
// The parser would otherwise take -output for -o with the value "utput".
func withTwoDashes(flags *pflag.FlagSet, args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if arg == "--" {
			break
		}
		name, _, _ := strings.Cut(arg, "=")
		if long, isFlag := strings.CutPrefix(name, "-"); isFlag && flags.Lookup(long) != nil {
			args[i] = "-" + arg
		}
	}
	return args
}

func (c command) synopsis() string { return strings.TrimSpace("gophernb " + c.name + " " + c.args) }

func (c command) help() string {
	summary := strings.ToUpper(c.summary[:1]) + c.summary[1:] + ".\n"
	parts := []string{"Usage: " + c.synopsis() + "\n", summary, c.flagsHelp("  ", 22), c.details}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return strings.TrimSpace(strings.Join(parts, "\n"))
}

// flagsHelp has a line for each flag. It never prints a default, because that of --token is a secret.
func (c command) flagsHelp(indent string, width int) (text string) {
	flags, _ := c.flags()
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		name := "--" + f.Name
		if f.Shorthand != "" {
			name = "-" + f.Shorthand
		}
		value, usage := pflag.UnquoteUsage(f)
		usage = strings.ReplaceAll(usage, "\n", "\n"+indent+strings.Repeat(" ", width+1))
		text += fmt.Sprintf("%s%-*s %s\n", indent, width, name+" "+value, usage)
	})
	return text
}
