package runner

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

	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/stdlib/display"
)

// A console prints what cells print and show. On a terminal it keeps a status line below that.
type console struct {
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

func newConsole(stdout, stderr *os.File, withStatus bool) *console {
	c := &console{stdout: stdout, stderr: stderr, closed: make(chan struct{})}
	c.terminal = term.IsTerminal(int(stderr.Fd())) && os.Getenv("TERM") != "dumb"
	c.shared = c.terminal && term.IsTerminal(int(stdout.Fd()))
	// A pipe may lead to a program that writes on the same terminal.
	if info, err := stdout.Stat(); withStatus && c.terminal && err == nil && info.Mode()&os.ModeNamedPipe == 0 {
		go func() {
			for {
				select {
				case <-c.closed:
					return
				case <-time.After(statusInterval):
					width, _, _ := term.GetSize(int(stderr.Fd()))
					c.draw(cmp.Or(width, 80))
				}
			}
		}()
	}
	return c
}

func (c *console) close() {
	c.announce("")
	close(c.closed)
}

func (c *console) err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.failure
}

// problem is like err, but a reader that has gone away is none.
func (c *console) problem() error {
	if err := c.err(); !errors.Is(err, syscall.EPIPE) {
		return err
	}
	return nil
}

// announce ends the current task and names the next on the status line. An empty one removes the line.
func (c *console) announce(task string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.settle()
	c.task, c.progress, c.since = task, "", time.Now()
	if task == "" {
		c.erase()
	}
}

func (c *console) event(e worker.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	shown := e.Display
	if shown.Progress {
		c.progress = shown.Bundle[display.Text]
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

func (c *console) result(value display.Bundle) {
	c.event(worker.Event{Display: display.Output{Bundle: value}})
}

// print prints text on lines of its own on stdout.
func (c *console) print(text string) { c.result(display.Bundle{display.Text: text}) }

// say prints a message of our own on stderr.
func (c *console) say(message string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.settle()
	c.writeLines(worker.Stderr, message)
}

func (c *console) settle() {
	if c.live != nil {
		c.writeLines(worker.Stdout, c.live.Bundle[display.Text])
		c.live, c.progress = nil, ""
	}
}

// writeLines writes text on lines of its own.
func (c *console) writeLines(stream, text string) {
	if text == "" {
		return
	}
	if stream == worker.Stdout && c.midOut || stream == worker.Stderr && c.midScreen() {
		text = "\n" + text
	}
	c.write(stream, strings.TrimSuffix(text, "\n")+"\n")
}

func (c *console) midScreen() bool { return c.midErr || c.shared && c.midOut }

func (c *console) write(stream, text string) {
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

func (c *console) draw(width int) {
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

func (c *console) erase() {
	if c.drawn > 0 {
		fmt.Fprintf(c.stderr, "\r%*s\r", c.drawn, "")
		c.drawn = 0
	}
}
