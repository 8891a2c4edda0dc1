package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/gophernb/gophernb/dsl/cellerr"
	"github.com/gophernb/gophernb/dsl/magic"
	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/display"
)

// A command is a magic and what it does.
type command struct {
	magic.Spec
	run func(*script, call) (display.Bundle, *cellerr.Error)
}

func table() []command {
	return []command{
		{magic.Spec{Name: "%help", Args: "[MAGIC]", Help: "Lists the magics, or explains one."}, (*script).help},
		{magic.Spec{Name: "%who", Help: whoHelp}, (*script).who},
		{magic.Spec{Name: "%reset", Help: resetHelp}, (*script).reset},
		{magic.Spec{Name: "%time", Args: "STATEMENT", TakesGo: true, Help: timeLineHelp}, (*script).time},
		{magic.Spec{Name: "%%time", TakesGo: true, Help: timeCellHelp}, (*script).time},
		{magic.Spec{Name: "%param", Args: "NAME=VALUE", Help: paramHelp}, (*script).param},
		{magic.Spec{Name: magic.Args, Args: "[ARGS]", Help: argsHelp}, (*script).args},
		{magic.Spec{Name: "%env", Args: "NAME=VALUE", Help: "Sets an environment variable."}, (*script).env},
		{magic.Spec{Name: "%load", Args: "FILE", Help: loadHelp}, (*script).load},
		{magic.Spec{Name: "%%writefile", Args: "[-a] FILE", Help: writeFileHelp}, (*script).writeFile},
		{magic.Spec{Name: "%require", Args: "MODULE@VERSION", Help: requireHelp}, (*script).require},
		{magic.Spec{Name: "%%explore", Args: "[FLAGS]", TakesGo: true, Help: exploreHelp()}, (*script).explore},
		{magic.Spec{Name: "%%race", TakesGo: true, Help: raceHelp}, (*script).race},
		{magic.Spec{Name: "%%test", Args: "[FLAGS]", TakesGo: true, Help: testHelp}, (*script).test},
		{magic.Spec{Name: magic.Shell, Args: "COMMAND", Help: shellHelp}, (*script).shell},
	}
}

func find(name string) command {
	all := table()
	return all[slices.IndexFunc(all, func(c command) bool { return c.Name == name })]
}

// Specs describes the magics.
func Specs() (set magic.Set) {
	for _, c := range table() {
		set = append(set, c.Spec)
	}
	return set
}

// elsewhere says what to do in place of the magics of gonb and IPython.
var elsewhere = map[string]string{
	"%%":      "leave out the space after it",
	"%ls":     "use %who",
	"%list":   "use %who",
	"%cd":     "use os.Chdir",
	"%test":   "begin the cell with %%test",
	"%rm":     "declare the name again, or use %reset",
	"%%bash":  "begin each command with !",
	"%%sh":    "begin each command with !",
	"%timeit": "use Bench",
}

// unknown returns the error for a name that is no magic's.
func (c call) unknown(name string) *cellerr.Error {
	var names []string
	for _, spec := range Specs() {
		names = append(names, spec.Name)
	}
	advice := cmp.Or(phrase.DidYouMean(name, names), " (%help lists them)")
	if elsewhere[name] != "" {
		advice = " (" + elsewhere[name] + ")"
	}
	return c.fail(cellerr.Usage, "there is no magic %s%s", name, advice)
}

func (r *script) help(c call) (display.Bundle, *cellerr.Error) {
	set := Specs()
	if c.Args != "" {
		for _, name := range []string{c.Args, "%" + c.Args, "%%" + c.Args} {
			if spec, ok := set.Find(name); ok {
				fmt.Println(spec.Doc())
				return nil, nil
			}
		}
		return nil, c.unknown("%" + strings.TrimPrefix(c.Args, "%"))
	}
	var rows [][]string
	for _, spec := range set {
		summary, _, _ := strings.Cut(spec.Help, "\n")
		rows = append(rows, []string{spec.Usage(), summary})
	}
	printColumns(rows)
	fmt.Println("\n%help MAGIC says more.",
		"Tab completes a name, Shift-Tab or NAME? documents it, and NAME?? shows its source.")
	return nil, nil
}

func printColumns(rows [][]string) {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush()
	for line := range strings.Lines(text.String()) {
		fmt.Println(strings.TrimRight(line, " \n"))
	}
}
