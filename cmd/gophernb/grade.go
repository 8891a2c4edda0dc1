package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/internal/exit"
	"github.com/gophernb/gophernb/kernel/batch"
	"github.com/gophernb/gophernb/kernel/gradebook"
	"github.com/gophernb/gophernb/kernel/lab"
	"github.com/gophernb/gophernb/kernel/notebook"
)

// gradeOptions are the command line of "gophernb lab grade".
type gradeOptions struct {
	submissions        []string
	output, gradescope string
	jobs               int
	slurm, resume      bool
	sbatch             []string
	attempt            string
	memory             int
	rosterFile, title  string
	roster             *gradebook.Roster
}

func (o *gradeOptions) defineRoster(flags *pflag.FlagSet) {
	flags.StringVar(&o.rosterFile, "roster", "", "a `CSV` from Canvas or Moodle; its import file is written too")
	flags.StringVar(&o.title, "assignment", "", "the `TITLE` of the assignment there; by default the lab's name")
}

// prepare reads the roster and the earlier gradebook, whose mistakes should not cost a whole run.
func (o *gradeOptions) prepare(m *lab.Master) (err error) {
	if o.rosterFile != "" {
		o.roster, err = m.ReadRoster(o.rosterFile, cmp.Or(o.title, m.Name))
	}
	if err != nil || o.output == "" {
		return err
	}
	if err := m.CheckReports(o.output); err != nil {
		return err
	}
	return os.MkdirAll(o.output, 0o777)
}

func defineTally(flags *pflag.FlagSet) action {
	var o gradeOptions
	o.defineRoster(flags)
	return func(words []string) error {
		m, err := lab.Load(words[0])
		if err != nil {
			return err
		}
		o.output = words[1]
		results, err := m.KeptResults(o.output)
		if err == nil {
			err = o.prepare(m)
		}
		if err != nil {
			return err
		}
		return o.report(m, results)
	}
}

func defineGrade(flags *pflag.FlagSet) action {
	var o gradeOptions
	flags.StringVarP(&o.output, "output", "o", "", "the `DIR` for grades.csv and feedback/; by default NAME-grades")
	flags.StringVar(&o.gradescope, "gradescope", "",
		"write one student's results.json to `FILE`, and the rest only if -o is given")
	flags.IntVar(&o.jobs, "jobs", 0, "grade `N` at once; by default one for each core")
	flags.BoolVar(&o.slurm, "slurm", false, "grade as a Slurm job array")
	flags.BoolVar(&o.resume, "resume", false, "with --slurm, grade only the files that are new or have changed")
	flags.StringArrayVar(&o.sbatch, "sbatch", nil, "pass an `OPTION` to sbatch; may be repeated")
	flags.StringVar(&o.attempt, "attempt", "latest", "`WHICH` of a student's attempts on Canvas counts: latest or best")
	flags.IntVar(&o.memory, "memory", 0, "let each submission use `MIB` of memory, in place of the lab's own limit")
	o.defineRoster(flags)
	return func(words []string) error {
		o.submissions = words[1:]
		switch {
		case len(o.submissions) == 0:
			return exit.Usagef("there is no submission to grade")
		case o.jobs < 0:
			return exit.Usagef("--jobs must be at least 1")
		case o.attempt != "latest" && o.attempt != "best":
			return exit.Usagef("--attempt must be latest or best")
		case o.memory < 0 || o.memory > 0 && o.slurm:
			return exit.Usagef("--memory must be at least 1, and does not go with --slurm")
		case len(o.sbatch) > 0 && !o.slurm:
			return exit.Usagef("--sbatch needs --slurm")
		case o.resume && !o.slurm:
			return exit.Usagef("--resume needs --slurm")
		}
		m, err := lab.Load(words[0])
		if err != nil {
			return err
		}
		if o.memory > 0 {
			m.SetMemory(o.memory)
		}
		return withMaster(m, []string{o.output, o.gradescope}, o.grade)
	}
}

func (o gradeOptions) grade(ctx context.Context, m *lab.Master) error {
	found, err := m.Find(o.attempt == "best", o.submissions...)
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
	if err := o.prepare(m); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "gophernb: grading %d, %s\n", len(found.Submissions), confinement(m))
	var results []lab.Result
	if o.slurm {
		parts := filepath.Join(cmp.Or(o.output, "."), ".parts")
		job := batch.Job{Dir: parts, Sbatch: o.sbatch, Resume: o.resume, Log: os.Stderr}
		results, err = m.GradeOnSlurm(ctx, found.Submissions, job)
	} else {
		results, err = m.GradeAll(ctx, found.Submissions, o.jobs, showProgress(len(found.Submissions)))
	}
	if err != nil {
		return err
	}
	results = m.Best(results)
	fmt.Print(lab.Summary(results))
	return o.report(m, results)
}

func (o gradeOptions) report(m *lab.Master, results []lab.Result) error {
	if o.gradescope != "" {
		data, err := m.Gradescope(results)
		if err != nil {
			return err
		}
		if err := notebook.WriteFile(o.gradescope, data); err != nil {
			return err
		}
	}
	if o.output == "" {
		return nil
	}
	files, warnings, err := m.WriteReports(o.output, results, o.roster)
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		fmt.Fprintln(os.Stderr, "gophernb: warning:", warning)
	}
	_, err = fmt.Printf("Wrote %s and %s/ in %s.\n", strings.Join(files, ", "), lab.FeedbackFolder, o.output)
	return err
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
