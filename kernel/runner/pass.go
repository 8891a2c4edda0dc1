package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/notice"
	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/internal/exit"
	"github.com/gophernb/gophernb/internal/origin"
	"github.com/gophernb/gophernb/kernel"
	"github.com/gophernb/gophernb/kernel/compare"
	"github.com/gophernb/gophernb/kernel/console"
	"github.com/gophernb/gophernb/kernel/export"
	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/kernel/outputs"
	"github.com/gophernb/gophernb/kernel/parameters"
)

// A Pass runs the cells of a notebook once, from top to bottom.
type Pass struct {
	// Origin is what the results follow from. It is complete when [Pass.Finish] returns.
	Origin export.Origin

	nb      *notebook.Notebook
	client  *worker.Client
	console *console.Console
	record  *outputs.Reducer // Nil if the outputs are not kept.
	check   *compare.Check   // Nil if they are not compared.
	ctx     context.Context
	stop    context.CancelCauseFunc

	watch    bool // Whether the worker reports marks and inputs.
	measured atomic.Bool
	unseen   []string       // The parameters that only the run can show to be known.
	unnoted  *notebook.Cell // The parameters cell, until the origin has its variables.
}

// Start sets the notebook's parameters and starts a worker. With keep, the pass gives the cells their outputs.
// The caller must call [Pass.Finish].
func Start(nb *notebook.Notebook, out *console.Console, opts Options, keep bool) (p *Pass, err error) {
	p = &Pass{nb: nb, console: out, watch: keep || opts.Check || opts.Params != nil}
	p.Origin.Args = opts.Args
	p.unseen, err = parameters.Inject(nb, opts.Params)
	if err != nil {
		return nil, err
	}
	if opts.Check {
		p.check, err = compare.New(nb)
		if err != nil {
			return nil, err
		}
	}
	if keep {
		p.record, p.unnoted = new(outputs.Reducer), parameters.Cell(nb)
	}
	settings := worker.Options{Args: append([]string{nb.Path}, opts.Args...), Unlimited: true, Watch: p.watch}
	if nb.Script {
		settings.Stdin = os.Stdin
	} else {
		settings.Dir = filepath.Dir(nb.Path) // As in Jupyter.
	}
	p.client, err = worker.Start(settings)
	return p, err
}

// Finish runs the cells until one fails or ctx ends, and ends the worker.
// If the user has been shown the failure, the error is an [exit.Status].
func (p *Pass) Finish(ctx context.Context) error {
	p.ctx, p.stop = context.WithCancelCause(ctx)
	defer p.stop(nil)
	done := make(chan struct{})
	defer close(done)
	defer context.AfterFunc(p.ctx, func() { p.interruptUntil(done) })()

	var code []*notebook.Cell
	for _, c := range p.nb.Cells {
		c.SetRun(0, nil)
		if c.Runs() {
			code = append(code, c)
		}
	}
	last, status := p.cells(code)
	if err := p.client.Close(); err != nil && last != nil {
		crash, ok := errors.AsType[*dsl.Error](err)
		if !ok {
			crash = &dsl.Error{Kind: "Crash", Message: err.Error(), Traceback: strings.Split(err.Error(), "\n")}
		}
		p.add(last, outputs.Failure(crash))
		p.tell(crash)
		status = max(status, 1)
	}
	p.console.Announce("")
	p.conclude(code)
	if err := context.Cause(p.ctx); err != nil {
		return err
	}
	if status != 0 {
		return status
	}
	return parameters.CheckRead(p.nb, p.unseen, p.Origin.Params)
}

// cells runs cells until one ends the run, and returns the last that it began.
func (p *Pass) cells(code []*notebook.Cell) (last *notebook.Cell, status exit.Status) {
	for i, c := range code {
		if p.ctx.Err() != nil {
			break
		}
		c.Count, last = i+1, c
		task := fmt.Sprintf("%s: cell %d of %d", filepath.Base(p.nb.Path), c.Count, len(code))
		if i == 0 && !dsl.IsPrepared() {
			task = "learning the libraries' types, once for this machine"
		}
		p.console.Announce(task)
		failure := p.cell(c)
		if failure == nil {
			p.noteVariables(code[i+1:])
			continue
		}
		if p.nb.Script && failure.Kind == "Exit" { // A program that exits has already said why.
			if failure.Status != 0 {
				p.add(c, outputs.Failure(failure))
			}
			return c, exit.Status(failure.Status)
		}
		p.add(c, outputs.Failure(failure))
		expected := c.HasTag(notebook.RaisesException)
		if !expected || p.check == nil {
			p.tell(failure)
		}
		if !expected {
			if !p.nb.Script {
				p.console.Say(fmt.Sprintf("gophernb: %s stopped at code cell %d of %d", p.nb.Path, c.Count, len(code)))
			}
			return c, 1
		}
	}
	return last, 0
}

// interruptUntil stops the running cell. The repeats end a cell that will not stop, or that had not yet begun.
func (p *Pass) interruptUntil(done <-chan struct{}) {
	for next := time.After(0); ; next = time.After(time.Second) {
		select {
		case <-done:
			return
		case <-next:
			p.client.Interrupt()
		}
	}
}

// CellOf returns what a worker is given to run the notebook's cell with that number.
func CellOf(nb *notebook.Notebook, c *notebook.Cell, number int) dsl.Cell {
	cell := dsl.Cell{Name: fmt.Sprintf("In[%d]", number), Source: strings.ReplaceAll(c.Source, "\r\n", "\n")}
	if nb.Script {
		cell.Name, cell.Line, cell.Script = nb.Path, c.Line, true
	}
	return cell
}

func (p *Pass) cell(c *notebook.Cell) *dsl.Error {
	cell := CellOf(p.nb, c, c.Count)
	var failure *dsl.Error
	value, isQuestion := kernel.Page(p.client, cell.Source)
	if !isQuestion {
		value, failure = p.client.Run(cell, worker.IO{Output: func(e worker.Event) { p.event(c, e) }})
	}
	if value != nil {
		p.add(c, outputs.Value(value))
		if p.check == nil {
			p.console.Show(value)
		}
	}
	p.noteInputs()
	return failure
}

func (p *Pass) event(c *notebook.Cell, e worker.Event) {
	if p.check != nil {
		p.check.Event(c, e)
	}
	if e.Display.Mark != 0 {
		p.measured.Store(true)
		return
	}
	if p.record != nil {
		p.record.Event(c, e)
	}
	if p.check == nil || e.Display.Progress || notice.Is(e.Display.Bundle) {
		p.console.Event(e)
	}
	if p.record == nil && p.console.Err() != nil {
		p.stop(exit.Signal(syscall.SIGPIPE)) // Nobody will see the rest.
	}
}

// add gives a cell its value or its failure.
func (p *Pass) add(c *notebook.Cell, o *notebook.Output) {
	if p.check != nil {
		p.check.Add(c, o)
	}
	if p.record != nil {
		p.record.Add(c, o)
	}
}

// tell prints a failure, unless it only comes from stopping the cell for a reader that has gone away.
func (p *Pass) tell(failure *dsl.Error) {
	if context.Cause(p.ctx) != exit.Signal(syscall.SIGPIPE) {
		p.console.Say(failure.Error())
	}
}

// noteInputs adds to the origin after each cell, because a worker that has been replaced knows only the later inputs.
func (p *Pass) noteInputs() {
	if !p.watch || p.ctx.Err() != nil {
		return
	}
	inputs := p.client.Inputs()
	p.Origin.Seeds = p.Origin.Seeds.With(inputs.Seeds)
	p.Origin.Sources |= inputs.Sources
	for _, s := range inputs.Params {
		if !slices.Contains(p.Origin.Params, s) {
			p.Origin.Params = append(p.Origin.Params, s)
		}
	}
}

// noteVariables adds the variables of the cell tagged "parameters" to the origin,
// once that cell and the injected cell after it have run.
func (p *Pass) noteVariables(rest []*notebook.Cell) {
	c := p.unnoted
	aboutToBeSet := len(rest) > 0 && rest[0].HasTag(notebook.InjectedParameters)
	if c == nil || c.Count == 0 || aboutToBeSet {
		return
	}
	p.unnoted = nil
	for _, name := range parameters.Declared(c.Source) {
		read := dsl.Cell{Name: notebook.Parameters, Source: fmt.Sprintf("_ = Param(%q, %[1]s)", name)}
		_, _ = p.client.Run(read, worker.IO{}) // This fails for what cannot be a parameter, such as a function.
	}
	p.noteInputs()
}

// conclude gives the cells their outputs, and completes the origin.
func (p *Pass) conclude(code []*notebook.Cell) {
	measured := p.measured.Load() || p.Origin.Sources&(origin.Clock|origin.Machine|origin.Shell) != 0
	for _, c := range code {
		measured = measured || c.HasTag(compare.MeasuredTag)
		if p.record != nil {
			c.Outputs = p.record.Take(c)
		}
	}
	if measured {
		p.Origin.Machine = fmt.Sprintf("%s/%s, %d cores, %s",
			runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), runtime.Version())
	}
}
