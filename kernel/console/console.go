// Package console prints a run on the standard streams: results on standard output, and messages on standard error.
package console

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"
	"unicode"

	"golang.org/x/term"

	"github.com/gophernb/gophernb/dsl/notice"
	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/stdlib/display"
)

// A Console prints what cells print and show. On a terminal it keeps a status line below that.
type Console struct {
	stdout, stderr io.Writer
	// terminal says that stderr is one, and shared that stdout is too.
	terminal, shared bool
	closed           chan struct{}

	mu      sync.Mutex
	failure error // Of the first write to stdout that failed.
	// midOut and midErr say that a stream's last line has no end yet.
	midOut, midErr bool
	// live is a display that may still change. It is printed when something else follows it.
	live *display.Output

	task, progress string
	since          time.Time
	drawn          int // The width of the status line on the screen.
}

const statusInterval = 150 * time.Millisecond

// New returns a console on the process's streams. With withStatus, a terminal gets a status line until [Console.Close].
func New(stdout, stderr *os.File, withStatus bool) *Console {
	c := Plain(stdout, stderr)
	c.terminal = term.IsTerminal(int(stderr.Fd())) && os.Getenv("TERM") != "dumb"
	c.shared = c.terminal && term.IsTerminal(int(stdout.Fd()))
	// A pipe may lead to a program that writes on the same terminal.
	info, err := stdout.Stat()
	mayBePipe := err != nil || info.Mode()&os.ModeNamedPipe != 0
	if withStatus && c.terminal && !mayBePipe {
		go c.keepStatus(int(stderr.Fd()))
	}
	return c
}

// Plain returns a console that has no status line.
func Plain(stdout, stderr io.Writer) *Console {
	return &Console{stdout: stdout, stderr: stderr, closed: make(chan struct{})}
}

func (c *Console) keepStatus(terminal int) {
	for {
		select {
		case <-c.closed:
			return
		case <-time.After(statusInterval):
			width, _, _ := term.GetSize(terminal)
			c.draw(cmp.Or(width, 80))
		}
	}
}

// Close removes the status line.
func (c *Console) Close() {
	c.Announce("")
	close(c.closed)
}

// IsTerminal reports whether standard error is a terminal.
func (c *Console) IsTerminal() bool { return c.terminal }

// Err returns the error of the first write to standard output that failed.
func (c *Console) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.failure
}

// Problem is like [Console.Err], but returns nil if the reader has merely gone away.
func (c *Console) Problem() error {
	if err := c.Err(); !errors.Is(err, syscall.EPIPE) {
		return err
	}
	return nil
}

// Announce ends the current task and names the next on the status line. An empty one removes the line.
func (c *Console) Announce(task string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.settle()
	c.task, c.progress, c.since = task, "", time.Now()
	if task == "" {
		c.erase()
	}
}

// Event prints an event of a running cell.
func (c *Console) Event(e worker.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	shown := e.Display
	if shown.Progress {
		c.progress = shown.Bundle[display.Text]
		return
	}
	if notice.Is(shown.Bundle) {
		c.writeLines(worker.Stderr, shown.Bundle[display.Text])
		return
	}
	if !shown.Update || c.live == nil || c.live.ID != shown.ID {
		c.settle()
	}
	switch {
	case e.Stream != "":
		c.write(e.Stream, e.Text)
	case shown.ID != "":
		c.live, c.progress = &shown, shown.Bundle[display.Text]
	default:
		c.writeLines(worker.Stdout, shown.Bundle[display.Text])
	}
}

// Show prints the text form of a value.
func (c *Console) Show(value display.Bundle) {
	c.Event(worker.Event{Display: display.Output{Bundle: value}})
}

// Print prints text on lines of its own on stdout.
func (c *Console) Print(text string) { c.Show(display.Bundle{display.Text: text}) }

// Say prints a message of our own on stderr.
func (c *Console) Say(message string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.settle()
	c.writeLines(worker.Stderr, message)
}

// settle prints the live display as it stands.
func (c *Console) settle() {
	if c.live != nil {
		c.writeLines(worker.Stdout, c.live.Bundle[display.Text])
		c.live, c.progress = nil, ""
	}
}

// writeLines writes text on lines of its own.
func (c *Console) writeLines(stream, text string) {
	if text == "" {
		return
	}
	if stream == worker.Stdout && c.midOut || stream == worker.Stderr && c.midScreen() {
		text = "\n" + text
	}
	c.write(stream, strings.TrimSuffix(text, "\n")+"\n")
}

func (c *Console) midScreen() bool { return c.midErr || c.shared && c.midOut }

func (c *Console) write(stream, text string) {
	if stream == worker.Stderr || c.shared {
		c.erase()
	}
	mid := !strings.HasSuffix(text, "\n")
	if stream == worker.Stderr {
		_, _ = io.WriteString(c.stderr, text) // There is nowhere to report it.
		c.midErr = mid
	} else if c.failure == nil {
		_, c.failure = io.WriteString(c.stdout, text)
		c.midOut = mid
	}
}

func (c *Console) draw(width int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.task == "" || c.midScreen() {
		return
	}
	status := cmp.Or(c.progress, time.Since(c.since).Round(100*time.Millisecond).String())
	line := []rune(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, c.task+"  "+status))
	line = line[:min(len(line), width-1)]
	// Spaces do the erasing, because old Windows consoles know no escape sequences.
	fmt.Fprintf(c.stderr, "\r%-*s\r", c.drawn, string(line))
	c.drawn = len(line)
}

func (c *Console) erase() {
	if c.drawn > 0 {
		fmt.Fprintf(c.stderr, "\r%*s\r", c.drawn, "")
		c.drawn = 0
	}
}
