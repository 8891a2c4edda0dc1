package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/kernel/lab"
	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/stdlib/plot"
)

var labCommand = command{"lab", "ACTION MASTER ...", "make a lab's hand-out, or grade it", `  lab assign MASTER -o HANDOUT       write the hand-out (.ipynb or .gnb), without solutions and hidden tests
  lab try HANDOUT SUBMISSION         for students: run the visible tests under the lab's rules, as grading will
  lab grade MASTER SUBMISSION...     grade notebooks and scripts, or folders and zips of them
      -o DIR                         where grades.csv and feedback/ go; by default NAME-grades
      --gradescope FILE              write one student's results.json, and the rest only if -o is given
      --jobs N                       how many to grade at once; by default one for each core
      --slurm                        grade as a Slurm job array; what is finished is not graded again
      --sbatch=OPTION                pass an option to sbatch; may be repeated
  lab autograder MASTER -o ZIP       write an autograder for Gradescope
      --release FILE                 put in this release archive for Linux, and not this program
  lab nbgrader MASTER -o DIR         add the master to an nbgrader course

Each that takes a master first checks that the master's own solution passes every test.`, runLab}

// labOptions are the command line of an action.
type labOptions struct {
	words                       []string // after MASTER
	output, gradescope, release string
	jobs                        int
	slurm                       bool
	sbatch                      []string
}

func runLab(args []string) error {
	if len(args) == 0 {
		return usagef("an action is missing: assign, try, grade, autograder or nbgrader")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if args[0] == lab.PartAction {
		return lab.GradePart(ctx, args[1:], os.Stdout)
	}
	if args[0] == "try" {
		return tryLab(ctx, args[1:])
	}
	action, known := map[string]func(context.Context, *lab.Master, labOptions) error{
		"assign": assign, "grade": grade, "autograder": autograder, "nbgrader": addToCourse,
	}[args[0]]
	if strings.HasPrefix(args[0], "-") {
		return cmp.Or(parse(nil, args, 0), flag.ErrHelp)
	} else if !known {
		return usagef("unknown action %q: there are assign, try, grade, autograder and nbgrader", args[0])
	}
	path, o, err := parseLab(args[0], args[1:])
	if err != nil {
		return err
	}
	m, err := lab.Load(path)
	if err == nil {
		fmt.Fprint(os.Stderr, m.Warnings())
		err = errors.Join(m.CheckOutput(o.output), m.CheckOutput(o.gradescope))
	}
	if err == nil {
		err = m.Verify(ctx)
	}
	if err == nil {
		err = action(ctx, m, o)
	}
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	return err
}

// parseLab takes flags from anywhere among the words.
func parseLab(action string, args []string) (master string, o labOptions, err error) {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&o.output, "o", "", "")
	flags.StringVar(&o.output, "output", "", "")
	switch action {
	case "grade":
		flags.StringVar(&o.gradescope, "gradescope", "", "")
		flags.IntVar(&o.jobs, "jobs", 0, "")
		flags.BoolVar(&o.slurm, "slurm", false, "")
		flags.Func("sbatch", "", func(option string) error { o.sbatch = append(o.sbatch, option); return nil })
	case "autograder":
		flags.StringVar(&o.release, "release", "", "")
	}
	for ; ; args = flags.Args()[1:] {
		if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
			return "", o, err
		} else if err != nil {
			return "", o, usageError{err}
		} else if flags.NArg() == 0 {
			break
		}
		o.words = append(o.words, flags.Arg(0))
	}
	switch {
	case len(o.words) == 0:
		return "", o, usagef("the master is missing")
	case action == "grade" && len(o.words) == 1:
		err = usagef("there is no submission to grade")
	case action != "grade" && len(o.words) > 1:
		err = usagef("unexpected argument %q", o.words[1])
	case action != "grade" && o.output == "":
		err = usagef("-o is missing")
	case o.jobs < 0:
		err = usagef("--jobs must be at least 1")
	case len(o.sbatch) > 0 && !o.slurm:
		err = usagef("--sbatch needs --slurm")
	}
	master, o.words = o.words[0], o.words[1:]
	return master, o, err
}

func assign(ctx context.Context, m *lab.Master, o labOptions) error {
	handout, err := m.Assign(ctx)
	if err != nil {
		return err
	}
	var data []byte
	switch strings.ToLower(filepath.Ext(o.output)) {
	case ".ipynb":
		data, err = handout.JSON()
	case ".gnb":
		data, err = handout.ScriptText(nil)
	default:
		err = usagef("the name of a hand-out must end in .ipynb or .gnb")
	}
	if err != nil {
		return err
	}
	if err := notebook.WriteFile(o.output, data); err != nil {
		return err
	}
	tests := plot.NewTable("test", "points", "steps", "")
	for _, t := range m.Tests {
		tests.Add(t.Name, t.Points, t.Steps, map[bool]string{true: "hidden"}[t.Hidden])
	}
	fmt.Printf("%v\nWrote %s. The lab has %v points, and a test may take %d steps.\n", tests, o.output, m.Points(), m.Steps())
	return nil
}

func tryLab(ctx context.Context, args []string) error {
	if len(args) > 0 && strings.HasPrefix(args[0], "-") {
		return cmp.Or(parse(nil, args, 0), flag.ErrHelp)
	} else if len(args) != 2 {
		return usagef("try takes two files: the hand-out as you got it, and your work")
	}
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
	r, err := m.Grade(ctx, lab.Submission{File: args[1], Read: func() ([]byte, error) { return data, nil }})
	if err == nil {
		fmt.Print(r.Report())
	}
	return err
}

func grade(ctx context.Context, m *lab.Master, o labOptions) error {
	found, err := m.Find(o.words...)
	if err != nil {
		return err
	}
	defer found.Close()
	for _, name := range found.Skipped {
		fmt.Fprintf(os.Stderr, "gophernb: not graded: %q\n", name)
	}
	if o.gradescope == "" {
		if len(found.Submissions) == 0 {
			return errors.New("found no notebook (.ipynb) or script (.gnb, .go) to grade")
		}
		o.output = cmp.Or(o.output, m.Name+"-grades")
	} else if err := notebook.CheckWritable(o.gradescope); err != nil {
		return err
	}
	if o.output != "" { // a folder that cannot be made should not cost the whole run
		if err := os.MkdirAll(o.output, 0o777); err != nil {
			return err
		}
	}
	fmt.Fprintf(os.Stderr, "gophernb: grading %d, %s\n", len(found.Submissions), confinement(m))
	var results []lab.Result
	if o.slurm {
		results, err = m.GradeOnSlurm(ctx, found.Submissions, filepath.Join(cmp.Or(o.output, "."), ".parts"), o.sbatch, os.Stderr)
	} else {
		results, err = m.GradeAll(ctx, found.Submissions, o.jobs, showProgress(len(found.Submissions)))
	}
	if err != nil {
		return err
	}
	fmt.Print(lab.Summary(results))
	if o.gradescope != "" {
		data, err := m.Gradescope(results)
		if err := after(err, func() error { return notebook.WriteFile(o.gradescope, data) }); err != nil || o.output == "" {
			return err
		}
	}
	return after(m.WriteReports(o.output, results), func() error {
		_, err := fmt.Printf("Wrote %s, and a page for each in %s.\n", filepath.Join(o.output, lab.GradebookFile), filepath.Join(o.output, lab.FeedbackFolder))
		return err
	})
}

func confinement(m *lab.Master) string {
	switch version := worker.Landlock(); {
	case m.Unconfined():
		return "NOT confined, as the master asks"
	case version == 0:
		return "confined by the evaluator alone, for this system has no Landlock"
	default:
		return fmt.Sprintf("confined by the evaluator and by Landlock (version %d)", version)
	}
}

// showProgress keeps a line up to date on a terminal, and elsewhere writes one every few seconds.
func showProgress(total int) func(done int) {
	start, last := time.Now(), time.Now()
	isTerminal := term.IsTerminal(int(os.Stderr.Fd()))
	return func(done int) {
		left := (time.Since(start) * time.Duration(total-done) / time.Duration(done)).Round(time.Second)
		line := fmt.Sprintf("gophernb: %d of %d graded, about %v to go", done, total, left)
		switch {
		case isTerminal && done == total:
			fmt.Fprint(os.Stderr, "\r\x1b[K")
		case isTerminal:
			fmt.Fprint(os.Stderr, "\r\x1b[K", line)
		case time.Since(last) > 5*time.Second:
			last = time.Now()
			fmt.Fprintln(os.Stderr, line)
		}
	}
}

func autograder(_ context.Context, m *lab.Master, o labOptions) error {
	data, err := m.Autograder(o.release)
	if err := after(err, func() error { return notebook.WriteFile(o.output, data) }); err != nil {
		return err
	}
	fmt.Printf("Wrote %s. Upload it as the autograder of an assignment with %v points.\n", o.output, m.Points())
	return nil
}

func addToCourse(_ context.Context, m *lab.Master, o labOptions) error {
	missing, err := m.WriteCourse(o.output)
	if err != nil {
		return err
	}
	if missing != "" {
		fmt.Printf("Add this to the course's nbgrader_config.py:\n\n%s\n", missing)
	}
	fmt.Printf("Added %s to the course in %s. There, run: nbgrader generate_assignment %[1]q\n", m.Name, o.output)
	return nil
}
