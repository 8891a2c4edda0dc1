// Package runner runs a notebook or script from top to bottom, with no Jupyter, and saves the result.
package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/kernel/notebook"
)

// Options say how to [Run] a file.
type Options struct {
	// Args follow the file's name in the cells' os.Args.
	Args []string
	// Outputs are the files to write. Each ends in .ipynb, .html or .md.
	Outputs []string
}

// An Exit is a failure that the user has been told about, and the status for the process to end with.
type Exit int

func (e Exit) Error() string { return fmt.Sprint("exit status ", int(e)) }

// signalExit is the status by which a shell reports a death by s.
func signalExit(s syscall.Signal) Exit { return Exit(128 + int(s)) }

// Run runs the cells of a file until one fails, with this process's standard streams, and writes the outputs.
// It handles SIGINT and SIGTERM itself. If a cell failed, the error holds an [Exit].
func Run(path string, opts Options) error {
	before, _ := os.Stat(path) // Read reports the error.
	nb, err := notebook.Read(path)
	if err != nil {
		return err
	}
	for _, out := range opts.Outputs {
		if err := checkOutput(nb, before, out); err != nil {
			return err
		}
	}

	settings := worker.Options{Args: append([]string{path}, opts.Args...), Unlimited: true}
	if nb.Script {
		settings.Stdin = os.Stdin
	} else {
		settings.Dir = filepath.Dir(path) // As in Jupyter.
	}
	r := &run{nb: nb, console: newConsole(os.Stdout, os.Stderr, !readsInput(nb))}
	defer r.console.close()
	r.ctx, r.stop = context.WithCancelCause(context.Background())
	defer r.stop(nil)
	defer stopOnSignal(r.stop)()
	if len(opts.Outputs) > 0 {
		r.record = newRecord()
	}
	if r.client, err = worker.Start(settings); err != nil {
		return err
	}

	failure := r.cells()
	var problems []error
	if err := r.console.err(); err != nil && !errors.Is(err, syscall.EPIPE) {
		problems = append(problems, err)
	}
	for _, out := range opts.Outputs {
		problems = append(problems, r.save(before, out))
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	return failure
}

// A run is one pass over a notebook.
type run struct {
	nb      *notebook.Notebook
	client  *worker.Client
	console *console
	record  *record // Nil if nothing will be saved.
	ctx     context.Context
	stop    context.CancelCauseFunc
}

// readsInput guesses whether the user will type while nb runs, in which case a status line would be in the way.
func readsInput(nb *notebook.Notebook) bool {
	return nb.Script && slices.ContainsFunc(nb.Cells, func(c *notebook.Cell) bool {
		return strings.Contains(c.Source, "os.Stdin") || strings.Contains(c.Source, "fmt.Scan")
	})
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
		if c.Type == notebook.Code && strings.TrimSpace(c.Source) != "" && !c.HasTag(notebook.SkipExecution) {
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
	value, failure := r.client.Run(cell, worker.IO{Output: func(e worker.Event) {
		r.console.event(e)
		r.record.event(c, e)
		if r.record == nil && r.console.err() != nil {
			r.stop(signalExit(syscall.SIGPIPE)) // Nobody will see the rest.
		}
	}})
	if value != nil {
		r.console.result(value)
		r.record.result(c, value)
	}
	return failure
}

func (r *run) fail(c *notebook.Cell, failure *dsl.Error) {
	r.record.fail(c, failure)
	if context.Cause(r.ctx) != signalExit(syscall.SIGPIPE) {
		r.console.say(failure.Error())
	}
}
