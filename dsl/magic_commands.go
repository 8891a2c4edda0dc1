package dsl

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/gophernb/gophernb/dsl/child"
	"github.com/gophernb/gophernb/dsl/magic"
	"github.com/gophernb/gophernb/internal/atomicfile"
	"github.com/gophernb/gophernb/internal/origin"
	"github.com/gophernb/gophernb/internal/textfile"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/param"
)

// A command is a magic and what it does.
type command struct {
	magic.Spec
	run func(*script, call) (display.Bundle, *Error)
}

func commands() []command {
	return []command{
		{magic.Spec{Name: "%help", Args: "[MAGIC]", Help: "Lists the magics, or explains one."}, (*script).help},
		{magic.Spec{Name: "%who", Help: "Lists what the cells have declared.\n" +
			"Each name has its type, the start of its value, and its cell, or the reason why it cannot be used."}, (*script).who},
		{magic.Spec{Name: "%reset", Help: "Forgets all declarations, imports and variables.\n" +
			"The goroutines that cells have started are ended."}, (*script).forget},
		{magic.Spec{Name: "%time", Args: "STATEMENT", TakesGo: true, Help: "Runs a statement once and says how long it took.\n" + timeHelp}, (*script).time},
		{magic.Spec{Name: "%%time", TakesGo: true, Help: "Runs the rest of the cell once and says how long it took.\n" + timeHelp}, (*script).time},
		{magic.Spec{Name: "%param", Args: "NAME=VALUE", Help: paramHelp}, (*script).param},
		{magic.Spec{Name: magic.Args, Args: "[ARGS]", Help: "Sets os.Args, and the flags that cells have defined.\n\"%% ARGS\" is the same."}, (*script).args},
		{magic.Spec{Name: "%env", Args: "NAME=VALUE", Help: "Sets an environment variable."}, (*script).env},
		{magic.Spec{Name: "%load", Args: "FILE", Help: "Runs a file as if it were a cell.\nErrors point at the lines of the file."}, (*script).load},
		{magic.Spec{Name: "%%writefile", Args: "[-a] FILE", Help: "Writes the rest of the cell to a file.\n" +
			"It replaces the file, or with -a adds to its end, and makes the folders that are missing."}, (*script).writeFile},
		{magic.Spec{Name: "%require", Args: "MODULE@VERSION", Help: "Downloads a module, so that cells can import its packages at that version.\n" +
			"The go.mod around the notebook, if there is one, does not change."}, (*script).require},
		{magic.Spec{Name: "%%race", TakesGo: true, Help: "Runs the rest of the cell under Go's race detector.\n" +
			"A race is an error in the cell. This needs Go and a C compiler.\n" + standaloneHelp}, (*script).race},
		{magic.Spec{Name: "%%test", Args: "[FLAGS]", TakesGo: true, Help: "Runs the cell's Test and Benchmark functions, or the session's if it has none.\n" +
			"The flags are those of go test, such as -run Sort, -benchtime 100x and -race. This needs Go.\n" + standaloneHelp}, (*script).test},
		{magic.Spec{Name: magic.Shell, Args: "COMMAND", Help: "Runs a command in the shell: sh, or cmd on Windows.\n" +
			"A command that fails is an error in the cell. It gets no input, and a cd lasts only for its line: use os.Chdir.\n" +
			"A line that is sound Go, such as !done, is Go."}, (*script).shell},
	}
}

const timeHelp = "The time includes type checking, and interpreting until the code is compiled. To compare algorithms, use Bench."

func findCommand(name string) command {
	all := commands()
	return all[slices.IndexFunc(all, func(c command) bool { return c.Name == name })]
}

func magicSet() (set magic.Set) {
	for _, c := range commands() {
		set = append(set, c.Spec)
	}
	return set
}

func (r *script) help(c call) (display.Bundle, *Error) {
	set := magicSet()
	if c.Args != "" {
		for _, name := range []string{c.Args, "%" + c.Args, "%%" + c.Args} {
			if spec, ok := set.Find(name); ok {
				fmt.Println(spec.Doc())
				return nil, nil
			}
		}
		return nil, c.fail(usageError, "%s", unknownMagic("%"+strings.TrimPrefix(c.Args, "%")))
	}
	var rows [][]string
	for _, spec := range set {
		summary, _, _ := strings.Cut(spec.Help, "\n")
		rows = append(rows, []string{spec.Usage(), summary})
	}
	printColumns(rows)
	fmt.Println("\n%help MAGIC says more. Tab completes a name, Shift-Tab or NAME? documents it, and NAME?? shows its source.")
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

func (r *script) forget(c call) (display.Bundle, *Error) {
	r.mu.Lock()
	r.reset()
	r.mu.Unlock()
	r.commit(c.cell.piece(c.Name, 0))
	return nil, nil
}

// require leaves the session unlocked while it downloads, for help while typing does not use the loader.
func (r *script) require(c call) (display.Bundle, *Error) {
	return nil, r.wait(func(ctx context.Context) *Error {
		if err := r.modules.Require(ctx, c.Args); err != nil {
			return c.fail(magicError, "%v", err)
		}
		r.commit(c.cell.piece(c.Name+" "+c.Args, 0))
		return nil
	})
}

// restoreMagic repeats a magic that was committed, and reports false if c is Go.
func (s *Session) restoreMagic(c Cell) bool {
	if strings.TrimSpace(c.Source) == "%reset" {
		s.reset()
		return true
	}
	if args, ok := strings.CutPrefix(c.Source, "%param "); ok {
		name, value, _ := splitSetting(args)
		param.Set(name, value)
		return true
	}
	spec, ok := strings.CutPrefix(c.Source, "%require ")
	if ok {
		_ = s.modules.Require(context.Background(), spec) // if it fails, so do the imports, with the reason
	}
	return ok
}

func (r *script) commit(c Cell) {
	if r.options.Committed != nil {
		r.options.Committed(c)
	}
}

func (r *script) time(c call) (result display.Bundle, err *Error) {
	start, startCPU := time.Now(), child.CPUTime()
	if c.IsCell() {
		result, err = r.run(c.body())
	} else {
		result, err = r.runGo(r.current(), c.cell.piece(c.Code(), 0))
	}
	if err == nil {
		const precision = 100 * time.Microsecond
		wall, cpu := time.Since(start).Round(precision), (child.CPUTime() - startCPU).Round(precision)
		fmt.Println(display.Measurement(fmt.Sprintf("Wall time: %v, CPU time: %v", wall, cpu)))
	}
	return result, err
}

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

func (r *script) load(c call) (display.Bundle, *Error) {
	path := fileName(c.Args)
	if slices.Contains(r.loading, path) {
		return nil, c.fail(magicError, "%s loads itself", path)
	}
	text, err := readText(path)
	if err != nil {
		return nil, c.fail(magicError, "%v", err)
	}
	r.loading = append(r.loading, path)
	defer func() { r.loading = r.loading[:len(r.loading)-1] }()
	file := Cell{Name: path, Source: text, Script: c.cell.Script}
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

func (r *script) writeFile(c call) (display.Bundle, *Error) {
	write, verb, arg := atomicfile.Write, "Wrote", c.Args
	if first := strings.Fields(arg)[0]; first == "-a" {
		write, verb, arg = appendFile, "Added to", strings.TrimSpace(arg[len(first):])
	}
	if arg == "" || arg[0] == '-' {
		return nil, c.fail(usageError, "usage: %s", findCommand(c.Name).Usage())
	}
	path, text := fileName(arg), c.Body()
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	_ = os.MkdirAll(filepath.Dir(path), 0o777) // if it fails, so does what follows
	if err := write(path, []byte(text)); err != nil {
		return nil, c.fail(magicError, "cannot write %s: %v", path, err)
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

func (r *script) shell(c call) (display.Bundle, *Error) {
	return nil, r.wait(func(ctx context.Context) *Error {
		origin.Note(origin.Shell)
		cmd := child.Shell(c.Args)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		if err := child.Run(ctx, cmd); err != nil {
			return c.fail("ShellError", "%s: %v", clip(c.Args), err)
		}
		return nil
	})
}
