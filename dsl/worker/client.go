package worker

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/stdlib/display"
)

const (
	// signalDelay is how long an interrupted cell has to end before its child processes get SIGINT.
	signalDelay = 40 * time.Millisecond
	// killDelay is how long it has after a second interrupt, so that a double click costs no variables.
	killDelay = 500 * time.Millisecond
	// helpTimeout bounds the wait for a completion or for documentation.
	helpTimeout = 10 * time.Second
)

var errClosed = failure("Interrupted", "the session was closed")

// A Client drives one worker. Its methods may be called from any goroutine.
type Client struct {
	opts Options
	out  *output

	runMu    sync.Mutex // held while a cell runs or the worker is replaced
	mourned  *process   // the last worker whose death has been dealt with
	untold   *dsl.Error // a crash between cells, for the next one to report
	mu       sync.Mutex
	worker   *process
	closed   bool
	stopCell chan struct{} // takes the interrupts of the running cell
}

// Start starts a worker and does not wait for it to be ready.
func Start(opts Options) (*Client, error) {
	if len(opts.Args) == 0 {
		opts.Args = []string{"gophernb"}
	}
	c := &Client{opts: opts, out: newOutput(opts.Unlimited)}
	if _, err := c.replace(nil); err != nil {
		return nil, err
	}
	return c, nil
}

// replace starts a new worker with the declarations of the given cells.
func (c *Client) replace(restore []dsl.Cell) (*process, *dsl.Error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, errClosed
	}
	p, err := spawn(c.opts, c.out, restore)
	if err != nil {
		return nil, failure("StartError", "cannot start the process that runs the cells: "+err.Error())
	}
	c.worker = p
	go func() {
		<-p.dead
		c.runMu.Lock()
		defer c.runMu.Unlock()
		c.noticeCrash()
	}()
	return p, nil
}

func (c *Client) current() *process {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.worker
}

// Run evaluates a cell and returns the value of its last expression, or nil if it has none.
//
// If the worker dies, the error says why and what was lost, and a new worker is ready for the next cell.
// If it has died since the last cell, Run reports that and does not run this one.
func (c *Client) Run(cell dsl.Cell, io IO) (display.Bundle, *dsl.Error) {
	c.runMu.Lock()
	defer c.runMu.Unlock()
	interrupts := make(chan struct{}, 2)
	c.mu.Lock()
	c.stopCell = interrupts
	c.mu.Unlock()

	c.noticeCrash()
	id, end := c.out.begin(io.Output)
	defer end()
	if err := c.untold; err != nil {
		c.untold = nil
		err.Traceback = append(err.Traceback, "This cell was not run.")
		return nil, err
	}
	p := c.current()
	if p == c.mourned {
		var err *dsl.Error
		p, err = c.replace(nil)
		if err != nil {
			return nil, err
		}
	}
	select {
	case <-p.ready:
	case <-interrupts:
		return nil, failure("Interrupted", "interrupted before the cell began")
	}
	if p.started.Err != nil {
		c.mourned = p
		return nil, p.started.Err
	}
	if reply, alive := c.run(p, request{Cell: cell, CellID: id}, io, interrupts); alive {
		p.sync()
		return reply.Bundle, reply.Err
	}
	if cell.Script {
		c.mourned = p
		if p.cause.Kind == "Exit" && p.cause.Status == 0 {
			return nil, nil
		}
		return nil, p.cause
	}
	return nil, c.recover(p)
}

// run attends a cell until it ends or the worker does.
func (c *Client) run(p *process, cell request, io IO, interrupts <-chan struct{}) (_ response, alive bool) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	cell.Op, cell.Watch = opRun, c.opts.Watch
	cell.Ask = io.Input != nil && c.opts.Stdin == nil
	id, reply := p.call(cell)
	var signal, kill <-chan time.Time
	for {
		select {
		case r := <-reply:
			return r, true
		case <-p.dead:
			return response{}, false
		case asker := <-p.asks:
			if asker != id {
				continue
			}
			p.sync()
			c.out.flush() // the prompt
			go func() {
				line, err := io.Input(ctx)
				if ctx.Err() == nil {
					p.send(request{Op: opInput, ID: id, Text: line, EOF: err != nil})
				}
			}()
		case <-interrupts:
			if signal == nil {
				cancel()
				p.send(request{Op: opInterrupt, ID: id})
				signal = time.After(signalDelay)
			} else if kill == nil {
				kill = time.After(killDelay)
			}
		case <-signal:
			p.signal(family.interrupt)
		case <-kill:
			p.kill(failure("Interrupted", "the cell did not stop when interrupted, so its process was ended"))
		}
	}
}

// noticeCrash replaces a worker that has died with no cell running, and tells the user.
func (c *Client) noticeCrash() {
	p := c.current()
	if p == c.mourned || !closed(p.dead) || p.cause == errClosed {
		return
	}
	<-p.ready
	if p.started.Err != nil {
		return // for Run to report
	}
	c.untold = c.recover(p)
	c.untold.Traceback = append([]string{"While no cell was running:"}, c.untold.Traceback...)
	if !c.opts.Unlimited {
		c.out.write(source{stream: Stderr}, []byte(c.untold.Error()+"\n"))
	}
}

// recover replaces the dead worker p, and returns the cause of its death with what has been lost.
func (c *Client) recover(p *process) *dsl.Error {
	c.mourned = p
	report := *p.cause
	next, err := c.replace(p.committed)
	if err == nil {
		<-next.ready
		if next.started.Err != nil {
			c.mourned, err = next, next.started.Err
		}
	}
	var outcome string
	switch {
	case err == errClosed:
		return &report
	case err != nil:
		outcome = "The declarations and variables are lost too: " + err.Message
	case len(next.started.Lost) == 0:
		outcome = "The session was restarted with its imports, types and functions. No variables were lost."
	default:
		lost := strings.Join(next.started.Lost, ", ")
		outcome = "The session was restarted with its imports, types and functions.\n" +
			"These variables lost their values: " + lost + ". Run the cells that declare them again."
	}
	report.Traceback = append(report.Traceback, strings.Split(outcome, "\n")...)
	return &report
}

// Interrupt stops the running cell. A second call for the same cell restarts the worker if need be.
func (c *Client) Interrupt() {
	c.mu.Lock()
	defer c.mu.Unlock()
	select {
	case c.stopCell <- struct{}{}:
	default:
	}
}

// Complete offers completions at a byte offset of source, also while a cell runs.
// The result's Start and End always lie within source.
func (c *Client) Complete(source string, offset int) dsl.Completion {
	found := c.help(request{Op: opComplete, Text: source, Offset: offset}).Completion
	if len(found.Matches) == 0 || found.Start < 0 || found.Start > found.End || found.End > len(source) {
		return dsl.Completion{Start: offset, End: offset}
	}
	return found
}

// Inspect documents the name at a byte offset of source, with its source if detail is set,
// also while a cell runs. It returns nil if there is none.
func (c *Client) Inspect(source string, offset int, detail bool) display.Bundle {
	return c.help(request{Op: opInspect, Text: source, Offset: offset, Detail: detail}).Bundle
}

func (c *Client) help(r request) response {
	p := c.current()
	timeout := time.After(helpTimeout)
	var reply <-chan response
	for ready := p.ready; ; ready = nil {
		select {
		case <-ready:
			if p.started.Err == nil {
				_, reply = p.call(r)
			}
		case answer := <-reply:
			return answer
		case <-p.dead:
			return response{}
		case <-timeout:
			return response{}
		}
	}
}

// Close delivers the last output and ends the worker and its child processes.
// It reports a crash that came after the last cell.
func (c *Client) Close() error {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	p := c.current()
	p.kill(errClosed)
	<-p.dead

	c.runMu.Lock()
	defer c.runMu.Unlock()
	c.noticeCrash()
	_, end := c.out.begin(c.out.deliver)
	end()
	if c.untold != nil {
		return c.untold
	}
	return nil
}
