package commands

import (
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/spf13/pflag"

	"github.com/gophernb/gophernb/dsl/cellerr"
	"github.com/gophernb/gophernb/dsl/prelude/explorer"
	"github.com/gophernb/gophernb/stdlib/display"
)

func exploreFlags() (*explorer.Flags, *pflag.FlagSet) {
	flags, set := new(explorer.Flags), pflag.NewFlagSet("%%explore", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	set.SortFlags = false
	flags.Define(set)
	return flags, set
}

var exploreHelp = sync.OnceValue(func() string {
	_, set := exploreFlags()
	return `Runs the rest of the cell on every schedule of its goroutines, and draws one that fails.
It finds data races, deadlocks, goroutine leaks, panics, failed Expects and endless loops.
The cell's functions and types stay declared. What it assigns is undone, and what it prints is part of the picture.
` + strings.TrimRight(strings.ReplaceAll(set.FlagUsages(), "[=true|false]", "             "), "\n")
})

// argument matches a word of a magic's line, which may have spaces inside quotes.
var argument = regexp.MustCompile(`(?:[^\s"']|"[^"]*"|'[^']*')+`)

func (r *script) explore(c call) (display.Bundle, *cellerr.Error) {
	if isBlank(c.Body()) {
		return nil, c.fail(cellerr.Usage, "the code to explore goes in the lines after %s", c.Name)
	}
	for _, part := range callsIn(c.body()) {
		if part.Name != "" && !r.isNegation(part.source) {
			return nil, c.fail(cellerr.Usage, "code that is explored cannot have the magic %s in it", part.Name)
		}
	}
	args := argument.FindAllString(c.Args, -1)
	for i := range args {
		args[i] = strings.NewReplacer(`"`, "", `'`, "").Replace(args[i])
	}
	flags, set := exploreFlags()
	err := set.Parse(args)
	if err == nil {
		err = flags.Validate()
	}
	if err != nil {
		return nil, c.fail(cellerr.Usage, "%v (%%help %s lists the flags)", err, c.Name)
	}
	if set.NArg() > 0 {
		return nil, c.misused()
	}
	return r.Explore(c.body(), *flags)
}
