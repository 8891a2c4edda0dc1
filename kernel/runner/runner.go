// Package runner runs a notebook or script from top to bottom, with no Jupyter, and saves the result.
package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/kernel"
	"github.com/gophernb/gophernb/kernel/export"
	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/stdlib/param"
)

// Options say how to [Run] a file.
type Options struct {
	// Args follow the file's name in the cells' os.Args.
	Args []string
	// Outputs are the files to write. Each ends in .ipynb, .html or .md, or for a grid in .csv.
	Outputs []string
	Params  []param.Setting
	// Check prints how the outputs differ from the stored ones, in place of the outputs themselves.
	Check    bool
	HideCode bool
	Grid     Grid
	// Part is set for the run of one point of a grid, to the version of the file that the grid was started with.
	Part string
}

func (o Options) validate() error {
	switch grid := o.Grid; {
	case grid.Axes == nil && (grid.Slurm || grid.Resume || grid.Dir != "" || grid.Jobs != 0):
		return usagef("there is no grid to run; add --grid NAME=VALUES")
	case grid.Sbatch != nil && !grid.Slurm:
		return usagef("--sbatch needs --slurm")
	case grid.Jobs < 0 || grid.Jobs > 0 && grid.Slurm:
		return usagef("--grid-jobs is the number of runs at a time on this machine, from 1 up")
	case grid.Axes != nil && o.Check:
		return usagef("a notebook stores the outputs of one run, so a grid cannot be checked against it")
	}
	return nil
}

// An Exit is a failure that the user has been told about, and the status for the process to end with.
type Exit int

func (e Exit) Error() string { return fmt.Sprint("exit status ", int(e)) }

// signalExit is the status by which a shell reports a death by s.
func signalExit(s syscall.Signal) Exit { return Exit(128 + int(s)) }

// Run runs the cells of a file until one fails, with this process's standard streams, and writes the outputs.
// It handles SIGINT and SIGTERM itself. If a cell failed, the error holds an [Exit].
func Run(path string, opts Options) error {
	if err := opts.validate(); err != nil {
		return err
	}
	before, _ := os.Stat(path) // Read reports the error.
	nb, err := notebook.Read(path)
	if err == nil && opts.Part == "" {
		fmt.Fprint(os.Stderr, nb.Warnings())
	}
	switch {
	case err != nil:
		return err
	case len(opts.Args) > 0 && !mayReadArgs(nb):
		return usagef("%q is no option of run, and no cell of %s reads os.Args", opts.Args[0], path)
	case opts.Grid.Axes != nil:
		return runGrid(nb, before, opts)
	case opts.Part != "" && opts.Part != fileVersion(nb):
		return fmt.Errorf("%s has changed since the grid was started", path)
	}
	for _, out := range opts.Outputs {
		if err := checkOutput(nb, before, out); err != nil {
			return err
		}
	}
	unseen, err := inject(nb, opts.Params)
	if err != nil {
		return err
	}

	r := &run{nb: nb, saver: saver{input: before, console: newConsole(os.Stdout, os.Stderr, !readsInput(nb))}}
	defer r.console.close()
	r.ctx, r.stop = context.WithCancelCause(context.Background())
	defer r.stop(nil)
	defer stopOnSignal(r.stop)()
	var stdout, stderr strings.Builder
	if opts.Part != "" {
		r.console.stdout, r.console.stderr = &stdout, io.MultiWriter(os.Stderr, &stderr)
	}
	if err := r.start(opts); err != nil {
		return err
	}

	failure := r.cells()
	var problems []error
	if failure == nil {
		problems = append(problems, checkRead(nb, unseen, r.origin.Params))
		if r.check != nil && !r.check.report(nb, r.console) {
			failure = Exit(1)
		}
	}
	problems = append(problems, r.console.problem())
	for _, out := range opts.Outputs {
		problems = append(problems, r.save(nb, export.Options{HideCode: opts.HideCode, Origin: r.origin}, out))
	}
	if err := cmp.Or(errors.Join(problems...), failure); err != nil || opts.Part == "" {
		return err
	}
	data, err := nb.JSON()
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(part{stdout.String(), stderr.String(), data, r.origin})
}

// A run is one pass over a notebook.
type run struct {
	saver
	nb     *notebook.Notebook
	client *worker.Client
	record *record // Nil if nothing will be saved.
	check  *check  // Nil if nothing will be compared.
	stop   context.CancelCauseFunc

	watch    bool // Whether the worker reports what follows.
	origin   export.Origin
	measured atomic.Bool
	unnoted  *notebook.Cell // The parameters cell, until the origin has its variables.
}

// start starts the worker, and what takes its outputs.
func (r *run) start(opts Options) (err error) {
	if opts.Check {
		if r.check, err = newCheck(r.nb); err != nil {
			return err
		}
	}
	if len(opts.Outputs) > 0 || opts.Part != "" {
		r.record = newRecord()
		if i := parametersCell(r.nb); i >= 0 {
			r.unnoted = r.nb.Cells[i]
		}
	}
	r.watch, r.origin.Args = r.record != nil || opts.Check || opts.Params != nil, opts.Args
	settings := worker.Options{Args: append([]string{r.nb.Path}, opts.Args...), Unlimited: true, Watch: r.watch}
	if r.nb.Script {
		settings.Stdin = os.Stdin
	} else {
		settings.Dir = filepath.Dir(r.nb.Path) // As in Jupyter.
	}
	r.client, err = worker.Start(settings)
	return err
}

// runs reports whether a run executes c.
func runs(c *notebook.Cell) bool {
	return c.Type == notebook.Code && strings.TrimSpace(c.Source) != "" && !c.HasTag(notebook.SkipExecution)
}

// readsInput guesses whether the user will type while nb runs, in which case a status line would be in the way.
func readsInput(nb *notebook.Notebook) bool {
	return nb.Script && slices.ContainsFunc(nb.Cells, func(c *notebook.Cell) bool {
		return strings.Contains(c.Source, "os.Stdin") || strings.Contains(c.Source, "fmt.Scan")
	})
}

// mayReadArgs reports whether a cell, or code that it brings in, could look at the arguments.
// If none can, they are a slip: a misspelt --check, or a second notebook that would not be run.
func mayReadArgs(nb *notebook.Notebook) bool {
	signs := regexp.MustCompile(`\b(Args|flag|import)\b|%load`)
	return slices.ContainsFunc(nb.Cells, func(c *notebook.Cell) bool { return runs(c) && signs.MatchString(c.Source) })
}

// stopOnSignal calls stop when the user asks, until release is called.
func stopOnSignal(stop context.CancelCauseFunc) (release func()) {
	signals := make(chan os.Signal, 4)
	// With SIGPIPE caught, a write to a closed pipe returns an error and does not end the process.
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGPIPE)
	go func() {
		for s := range signals {
			if s != syscall.SIGPIPE {
				stop(signalExit(s.(syscall.Signal)))
			}
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}

// cells runs the code cells and ends the worker. It returns nil or an [Exit].
func (r *run) cells() error {
	var code []*notebook.Cell
	for _, c := range r.nb.Cells {
		c.Count, c.Outputs = 0, nil
		if runs(c) {
			code = append(code, c)
		}
	}
	done := make(chan struct{})
	defer close(done)
	context.AfterFunc(r.ctx, func() { r.interruptUntil(done) })

	var last *notebook.Cell
	var status Exit
	for i, c := range code {
		if r.ctx.Err() != nil {
			break
		}
		c.Count, last = i+1, c
		task := fmt.Sprintf("%s: cell %d of %d", filepath.Base(r.nb.Path), c.Count, len(code))
		if i == 0 && !dsl.IsPrepared() {
			task = "learning the libraries' types, once for this machine"
		}
		r.console.announce(task)
		failure := r.cell(c)
		if failure == nil {
			r.noteVariables(code[i+1:])
			continue
		}
		if r.nb.Script && failure.Kind == "Exit" {
			// A program that exits has said what it had to say.
			if status = Exit(failure.Status); status != 0 {
				r.record.fail(c, failure)
			}
			break
		}
		r.fail(c, failure)
		if !c.HasTag(notebook.RaisesException) {
			if status = 1; !r.nb.Script {
				r.console.say(fmt.Sprintf("gophernb: %s stopped at code cell %d of %d", r.nb.Path, c.Count, len(code)))
			}
			break
		}
	}
	if err := r.client.Close(); err != nil && last != nil {
		crash, ok := errors.AsType[*dsl.Error](err)
		if !ok {
			crash = &dsl.Error{Kind: "Crash", Message: err.Error(), Traceback: strings.Split(err.Error(), "\n")}
		}
		r.fail(last, crash)
		status = max(status, 1)
	}
	r.console.announce("")
	r.record.finish()
	if err := context.Cause(r.ctx); err != nil {
		return err
	}
	if status != 0 {
		return status
	}
	return nil
}

// interruptUntil stops the running cell. The repeats end one that will not stop, or that had not yet begun.
func (r *run) interruptUntil(done <-chan struct{}) {
	for next := time.After(0); ; next = time.After(time.Second) {
		select {
		case <-done:
			return
		case <-next:
			r.client.Interrupt()
		}
	}
}

func (r *run) cell(c *notebook.Cell) *dsl.Error {
	cell := dsl.Cell{Name: fmt.Sprintf("In[%d]", c.Count), Source: strings.ReplaceAll(c.Source, "\r\n", "\n")}
	if r.nb.Script {
		cell.Name, cell.Line, cell.Script = r.nb.Path, c.Line, true
	}
	var failure *dsl.Error
	value, isQuestion := kernel.Page(r.client, cell.Source)
	if !isQuestion {
		value, failure = r.client.Run(cell, worker.IO{Output: func(e worker.Event) { r.event(c, e) }})
	}
	r.check.end(c, value, failure)
	if value != nil {
		r.record.result(c, value)
		if r.check == nil {
			r.console.result(value)
		}
	}
	if r.watch && r.ctx.Err() == nil {
		r.note(r.client.Inputs())
	}
	return failure
}

func (r *run) event(c *notebook.Cell, e worker.Event) {
	r.check.event(c, e)
	if e.Display.Mark != 0 {
		r.measured.Store(true)
		return
	}
	r.record.event(c, e)
	if r.check == nil || e.Display.Progress {
		r.console.event(e)
	}
	if r.record == nil && r.console.err() != nil {
		r.stop(signalExit(syscall.SIGPIPE)) // Nobody will see the rest.
	}
}

// note adds a cell's inputs to the origin. A worker that has been replaced knows only the later ones.
func (r *run) note(inputs worker.Inputs) {
	r.origin.Seeds = r.origin.Seeds.With(inputs.Seeds)
	for _, s := range inputs.Params {
		if !slices.Contains(r.origin.Params, s) {
			r.origin.Params = append(r.origin.Params, s)
		}
	}
	if r.measured.Load() {
		r.origin.Machine = fmt.Sprintf("%s/%s, %d cores, %s", runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), runtime.Version())
	}
}

// noteVariables adds the variables of the cell tagged "parameters" to the origin, once that cell and any that sets them have run.
func (r *run) noteVariables(rest []*notebook.Cell) {
	c := r.unnoted
	if c == nil || c.Count == 0 || len(rest) > 0 && rest[0].HasTag(notebook.InjectedParameters) {
		return
	}
	r.unnoted = nil
	for _, name := range declared(c.Source) {
		// This fails for what cannot be a parameter, such as a function.
		_, _ = r.client.Run(dsl.Cell{Name: notebook.Parameters, Source: fmt.Sprintf("_ = Param(%q, %[1]s)", name)}, worker.IO{})
	}
	if r.ctx.Err() == nil {
		r.note(r.client.Inputs())
	}
}

func (r *run) fail(c *notebook.Cell, failure *dsl.Error) {
	r.record.fail(c, failure)
	if context.Cause(r.ctx) != signalExit(syscall.SIGPIPE) && (r.check == nil || !c.HasTag(notebook.RaisesException)) {
		r.console.say(failure.Error())
	}
}
