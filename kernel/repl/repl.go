// Package repl is a console for cells, with line editing, history and completion.
package repl

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/notice"
	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/kernel"
	"github.com/gophernb/gophernb/stdlib/display"
)

// Run reads cells from standard input and evaluates them until the input ends. It handles SIGINT itself.
func Run() error {
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())) {
		return runPiped(os.Stdin, os.Stdout, os.Stderr)
	}
	w, err := worker.Start(worker.Options{Stdin: os.Stdin})
	if err != nil {
		return err
	}
	interrupts := make(chan os.Signal, 2)
	signal.Notify(interrupts, os.Interrupt)
	defer close(interrupts)
	defer signal.Stop(interrupts)
	go func() {
		for range interrupts {
			w.Interrupt()
		}
	}()
	fmt.Println(kernel.Banner() + "\nCtrl-D ends the session.")
	editor := newEditor(w)
	defer editor.close()
	c := &console{worker: w, readLine: editor.readLine, stdout: os.Stdout, stderr: os.Stderr}
	_, err = c.run()
	return err
}

// runPiped is the console with no terminal: it has no prompts, a cell that reads
// gets the lines after it, and the run fails if a cell does.
func runPiped(stdin io.Reader, stdout, stderr io.Writer) error {
	w, err := worker.Start(worker.Options{Unlimited: true})
	if err != nil {
		return err
	}
	lines := bufio.NewReader(stdin)
	var mu sync.Mutex
	next := func() (string, error) {
		mu.Lock()
		defer mu.Unlock()
		line, err := lines.ReadString('\n')
		if line == "" {
			return "", err
		}
		return strings.TrimRight(line, "\r\n"), nil
	}
	c := &console{
		worker: w, stdout: stdout, stderr: stderr,
		readLine: func(_, _, _ string) (string, error) { return next() },
		input:    func(context.Context) (string, error) { return next() },
	}
	failed, err := c.run()
	if err == nil && failed > 0 {
		err = fmt.Errorf("%d of the cells failed", failed)
	}
	return err
}

// errAbandoned is how reading a line ends when the user gives up the cell.
var errAbandoned = errors.New("the cell was abandoned")

// A console reads cells and prints what they do.
type console struct {
	worker *worker.Client
	// readLine reads the line that follows the text before, and offers to indent it.
	readLine       func(prompt, before, indent string) (string, error)
	input          func(context.Context) (string, error)
	stdout, stderr io.Writer

	mu      sync.Mutex
	midLine io.Writer // where a line is unfinished, if anywhere
}

// run evaluates cells until the input ends, closes the worker and returns how many have failed.
func (c *console) run() (failed int, err error) {
	defer func() { err = errors.Join(err, c.worker.Close()) }()
	for n := 1; ; {
		cell, err := c.readCell(fmt.Sprintf("In[%d]", n))
		switch {
		case err == io.EOF:
			return failed, nil
		case err == errAbandoned:
		case err != nil:
			return failed, err
		case strings.TrimSpace(cell.Source) != "":
			n++
			if !c.evaluate(cell) {
				failed++
			}
		}
	}
}

// readCell reads lines until they make a whole cell.
func (c *console) readCell(name string) (dsl.Cell, error) {
	cell := dsl.Cell{Name: name}
	prompt, indent := name+": ", ""
	for {
		line, err := c.readLine(prompt, cell.Source, indent)
		if err == io.EOF && cell.Source != "" {
			return cell, nil // for the evaluator to say what is missing
		} else if err != nil {
			return cell, err
		}
		var status string
		cell.Source += line
		status, indent = kernel.IsComplete(cell.Source)
		if status != "incomplete" {
			return cell, nil
		}
		cell.Source += "\n"
		prompt = fmt.Sprintf("%*s: ", len(name), "...")
	}
}

func (c *console) evaluate(cell dsl.Cell) (ok bool) {
	value, isQuestion := kernel.Page(c.worker, cell.Source)
	var err *dsl.Error
	if !isQuestion {
		value, err = c.worker.Run(cell, worker.IO{Output: c.show, Input: c.input})
	}
	if err != nil && err.Kind == "Interrupted" {
		c.print(c.stdout, "\n") // after the terminal's ^C
	}
	c.printLine(c.stdout, value[display.Text])
	if err != nil {
		c.printLine(c.stderr, err.Error())
	}
	return err == nil
}

func (c *console) show(e worker.Event) {
	switch {
	case e.Stream == worker.Stdout:
		c.print(c.stdout, e.Text)
	case e.Stream == worker.Stderr:
		c.print(c.stderr, e.Text)
	case notice.Is(e.Display.Bundle):
		c.printLine(c.stderr, e.Display.Bundle[display.Text])
	case !e.Display.Progress:
		c.printLine(c.stdout, e.Display.Bundle[display.Text])
	}
}

// printLine finishes the current line, which the next prompt would wipe out, and prints text, if any, on its own.
func (c *console) printLine(w io.Writer, text string) {
	c.mu.Lock()
	unfinished := c.midLine
	c.mu.Unlock()
	if unfinished != nil {
		c.print(unfinished, "\n")
	}
	if text != "" {
		c.print(w, strings.TrimSuffix(text, "\n")+"\n")
	}
}

func (c *console) print(w io.Writer, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, _ = io.WriteString(w, text) // a console has nowhere else to complain
	c.midLine = w
	if strings.HasSuffix(text, "\n") {
		c.midLine = nil
	}
}
