package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/gophernb/gophernb/internal/exit"
	"github.com/gophernb/gophernb/kernel/lab"
	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/stdlib/plot"
)

var labCommand = command{
	name: "lab", args: "ACTION MASTER ...", summary: "make a lab's hand-out, or grade it",
	details: labHelp() +
		"\nEach that grades or publishes a master first checks that the master's own solution passes every test.",
	most: unlimited,
	define: func(flags *pflag.FlagSet) action {
		flags.SetInterspersed(false) // The flags belong to the action.
		return runLab
	},
}

var labActions = []command{
	{
		name: "assign", args: "MASTER -o HANDOUT", summary: "write the hand-out, without solutions and hidden tests",
		least: 1, most: 1,
		define: func(flags *pflag.FlagSet) action {
			return writing(flags, "the `HANDOUT`, an .ipynb or a .gnb", assign)
		},
	},
	{
		name: "try", args: "HANDOUT SUBMISSION",
		summary: "for students: run the visible tests under the lab's rules, as grading will",
		least:   2, most: 2, define: withoutFlags(tryLab),
	},
	{
		name: "grade", args: "MASTER SUBMISSION...",
		summary: "grade notebooks and scripts, or folders and zips of them",
		least:   1, most: unlimited, define: defineGrade,
	},
	{
		name: "tally", args: "MASTER DIR", summary: "add the marks up again after you have edited grades.csv",
		least: 2, most: 2, define: defineTally,
	},
	{
		name: "autograder", args: "MASTER -o ZIP", summary: "write an autograder for Gradescope",
		least: 1, most: 1, define: defineAutograder,
	},
	{
		name: "nbgrader", args: "MASTER -o DIR", summary: "add the master to an nbgrader course",
		least: 1, most: 1,
		define: func(flags *pflag.FlagSet) action { return writing(flags, "the course's `DIR`", addToCourse) },
	},
}

func labHelp() (text string) {
	for _, c := range labActions {
		text += fmt.Sprintf("  lab %-30s %s\n%s", c.name+" "+c.args, c.summary, c.flagsHelp("      ", 30))
	}
	return text
}

func runLab(args []string) error {
	known := strings.Join(names(labActions), ", ")
	if len(args) == 0 {
		return exit.Usagef("an action is missing: there are %s", known)
	}
	if args[0] == lab.PartAction {
		return interruptible(func(ctx context.Context) error { return lab.GradePart(ctx, args[1:], os.Stdout) })
	}
	c, ok := find(labActions, args[0])
	if !ok {
		return exit.Usagef("unknown action %q: there are %s", args[0], known)
	}
	return c.run(args[1:])
}

// interruptible calls f with a context that Ctrl-C and SIGTERM end.
func interruptible(f func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	err := f(ctx)
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	return err
}

// withMaster verifies a master, and then calls use. The outputs are the files that use will write.
func withMaster(m *lab.Master, outputs []string, use func(context.Context, *lab.Master) error) error {
	fmt.Fprint(os.Stderr, m.Warnings())
	for _, output := range outputs {
		if err := m.CheckOutput(output); err != nil {
			return err
		}
	}
	return interruptible(func(ctx context.Context) error {
		if err := m.Verify(ctx); err != nil {
			return err
		}
		return use(ctx, m)
	})
}

// writing defines an action that takes a master, and writes what its required flag -o names.
func writing(flags *pflag.FlagSet, help string, write func(context.Context, *lab.Master, string) error) action {
	output := flags.StringP("output", "o", "", help)
	return func(words []string) error {
		if *output == "" {
			return exit.Usagef("-o is missing")
		}
		m, err := lab.Load(words[0])
		if err != nil {
			return err
		}
		return withMaster(m, []string{*output}, func(ctx context.Context, m *lab.Master) error {
			return write(ctx, m, *output)
		})
	}
}

func assign(ctx context.Context, m *lab.Master, output string) error {
	handout, err := m.Assign(ctx)
	if err != nil {
		return err
	}
	fmt.Fprint(os.Stderr, m.DoubtfulMarkers())
	var data []byte
	switch strings.ToLower(filepath.Ext(output)) {
	case ".ipynb":
		data, err = handout.JSON()
	case ".gnb":
		data, err = handout.ScriptText(nil)
	default:
		err = exit.Usagef("the name of a hand-out must end in .ipynb or .gnb")
	}
	if err != nil {
		return err
	}
	if err := notebook.WriteFile(output, data); err != nil {
		return err
	}
	tests := plot.NewTable("test", "points", "steps", "")
	for _, t := range m.Tests {
		tests.Add(t.Name, t.Points, t.Steps, map[bool]string{true: "hidden"}[t.Hidden])
	}
	fmt.Printf("%v\nWrote %s. The lab has %v points, and a test may take %d steps.\n",
		tests, output, m.Points(), m.Steps())
	return nil
}

func tryLab(args []string) error {
	m, err := lab.LoadHandout(args[0])
	if err != nil {
		return err
	}
	data, err := notebook.ReadFile(args[1])
	if err != nil {
		return err
	}
	if len(data) > lab.MaxFile {
		return fmt.Errorf("%s is larger than the limit of %d MiB for a submission", args[1], lab.MaxFile>>20)
	}
	if _, err := notebook.Parse(args[1], data); err != nil && !errors.As(err, new(notebook.KernelError)) {
		return err
	}
	submission := lab.Submission{File: args[1], Read: func() ([]byte, error) { return data, nil }}
	return interruptible(func(ctx context.Context) error {
		r, err := m.Grade(ctx, submission)
		if err == nil {
			fmt.Print(r.Report())
		}
		return err
	})
}

func defineAutograder(flags *pflag.FlagSet) action {
	release := flags.String("release", "", "put in this `FILE`, a release archive for Linux, and not this program")
	return writing(flags, "the `ZIP` to upload", func(_ context.Context, m *lab.Master, output string) error {
		data, err := m.Autograder(*release)
		if err != nil {
			return err
		}
		if err := notebook.WriteFile(output, data); err != nil {
			return err
		}
		fmt.Printf("Wrote %s. Upload it as the autograder of an assignment with %v points.\n", output, m.Points())
		if memory, isSet := m.Memory(); isSet && memory > lab.GradescopeMemory {
			fmt.Printf("In its settings, choose a container with at least %d MB of memory.\n", memory+200)
		}
		return nil
	})
}

func addToCourse(_ context.Context, m *lab.Master, output string) error {
	missing, err := m.WriteCourse(output)
	if err != nil {
		return err
	}
	fmt.Fprint(os.Stderr, m.DoubtfulMarkers())
	if missing != "" {
		fmt.Printf("Add this to the course's nbgrader_config.py:\n\n%s\n", missing)
	}
	fmt.Printf("Added %s to the course in %s. There, run: nbgrader generate_assignment %[1]q\n",
		m.Name, output)
	return nil
}
