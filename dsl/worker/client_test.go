package worker

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/stdlib/display"
)

func start(t testing.TB, opts Options) *Client {
	t.Helper()
	c, err := Start(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// A recorder keeps the events of cells.
type recorder struct {
	mu     sync.Mutex
	events []Event
}

func (r *recorder) add(e Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = append(r.events, e)
}

func (r *recorder) text(stream string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var b strings.Builder
	for _, e := range r.events {
		if e.Stream == stream {
			b.WriteString(e.Text + e.Display.Bundle[display.Text])
		}
	}
	return b.String()
}

func run(c *Client, source string) (*recorder, *dsl.Error) {
	r := new(recorder)
	_, err := c.Run(dsl.Cell{Source: source}, IO{Output: r.add})
	return r, err
}

func mustRun(t testing.TB, c *Client, source string) *recorder {
	t.Helper()
	r, err := run(c, source)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return r
}

// runUntilOutput starts a cell, waits for its first output and returns where its error will arrive.
func runUntilOutput(c *Client, source string, input func(context.Context) (string, error)) <-chan *dsl.Error {
	printed, result := make(chan struct{}), make(chan *dsl.Error, 1)
	once := sync.OnceFunc(func() { close(printed) })
	go func() {
		_, err := c.Run(dsl.Cell{Source: source}, IO{Output: func(Event) { once() }, Input: input})
		result <- err
	}()
	<-printed
	return result
}

func eventually(t *testing.T, what string, ok func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !ok(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

func wantError(t *testing.T, err *dsl.Error, kind string, parts ...string) {
	t.Helper()
	if err == nil || string(err.Kind) != kind {
		t.Fatalf("got error %#v, want kind %s", err, kind)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("no %q in:\n%v", part, err)
		}
	}
}

func TestDirAndArgs(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	c := start(t, Options{Dir: dir, Args: []string{"a.gnb", "x y"}})
	if got := mustRun(t, c, "where").text(Stdout); got != dir+"[a.gnb x y]" {
		t.Errorf("got %q", got)
	}
}

func TestStartErrors(t *testing.T) {
	if _, err := Start(Options{Dir: filepath.Join(t.TempDir(), "missing")}); err == nil {
		t.Error("started in a missing directory")
	}
	for env, want := range map[string]string{
		"FAKE_BROKEN=1": "no Go here", "GOPHERNB_MEMORY=lots": "GOPHERNB_MEMORY=lots",
	} {
		c := start(t, Options{Env: []string{env}})
		for range 2 {
			_, err := run(c, "out x")
			wantError(t, err, "StartError", want)
		}
		if got := c.Complete("x", 1); got.Matches != nil {
			t.Errorf("completed %v", got)
		}
	}
}

func TestInput(t *testing.T) {
	c := start(t, Options{})
	long := strings.Repeat("x", 300_000)
	for _, test := range []struct {
		source  string
		answers []string
		want    string
	}{
		{"out name?; scan", []string{"Ada"}, "name?|<Ada <nil>>"},
		{"scan; scan; scan", []string{"a b", "c unread"}, "|<a <nil>><b <nil>>|<c <nil>>"},
		{"readline; readline", []string{"", long}, "|<1 <nil>>|<300001 <nil>>"},
		{"readline", []string{"same reader"}, "|<12 <nil>>"},
		{"readall; scan", []string{"a", "b", "EOF", "c"}, `|||"a\nb\n"|<c <nil>>`},
		{"scan", nil, "< EOF>"},
	} {
		r := new(recorder)
		user := IO{Output: r.add}
		if answers := slices.Clone(test.answers); answers != nil {
			user.Input = func(context.Context) (line string, err error) {
				r.add(Event{Stream: Stdout, Text: "|"})
				if len(answers) == 0 {
					return "", io.EOF
				}
				line, answers = answers[0], answers[1:]
				if line == "EOF" {
					err = io.EOF
				}
				return line, err
			}
		}
		if _, err := c.Run(dsl.Cell{Source: test.source}, user); err != nil || r.text(Stdout) != test.want {
			t.Errorf("%s: got %q, %v; want %q", test.source, r.text(Stdout), err, test.want)
		}
	}
}

func TestStdinFile(t *testing.T) {
	r, w, _ := os.Pipe()
	c := start(t, Options{Stdin: r})
	_, _ = w.WriteString("one two\n")
	if got := mustRun(t, c, "scan").text(Stdout) + mustRun(t, c, "scan").text(Stdout); got != "<one <nil>><two <nil>>" {
		t.Errorf("got %q", got)
	}
	_ = w.Close()
	if got := mustRun(t, c, "scan").text(Stdout); got != "< EOF>" {
		t.Errorf("got %q", got)
	}
}

func TestInterrupt(t *testing.T) {
	c := start(t, Options{})
	pid := mustRun(t, c, "pid").text(Stdout)
	c.Interrupt() // with no cell running, nothing
	mustRun(t, c, "out fine")
	for _, source := range []string{"out x; wait", "out x; scan; scan; wait", "out x; spin 1000"} {
		result := runUntilOutput(c, source, func(ctx context.Context) (string, error) {
			<-ctx.Done()
			return "", ctx.Err()
		})
		c.Interrupt()
		c.Interrupt() // a double click
		wantError(t, <-result, "Interrupted")
	}
	if got := mustRun(t, c, "pid").text(Stdout); got != pid {
		t.Error("the worker was replaced")
	}
}

func TestSecondInterrupt(t *testing.T) {
	c := start(t, Options{})
	result := runUntilOutput(c, "var a; out x; hang", nil)
	c.Interrupt()
	c.Interrupt()
	wantError(t, <-result, "Interrupted", "did not stop", "values: a.")
	mustRun(t, c, "out back")
}

func TestHelpWhileRunning(t *testing.T) {
	c := start(t, Options{})
	result := runUntilOutput(c, "out x; hang", nil)
	if got := c.Complete("fmt.P", 3); len(got.Matches) != 1 || got.Matches[0].Text != "fmt!" {
		t.Errorf("got %v", got)
	}
	if got := c.Inspect("x", 1, true); got[display.Text] != "x true" {
		t.Errorf("got %v", got)
	}
	if err := c.Close(); err != nil {
		t.Error(err)
	}
	wantError(t, <-result, "Interrupted", "closed")
}

func TestCrashes(t *testing.T) {
	c := start(t, Options{Env: []string{"GOPHERNB_MEMORY=100",
		"GORACE=log_path=" + filepath.Join(t.TempDir(), "race")}})
	var lost []string
	for _, test := range []struct{ command, kind, message, advice string }{
		{"unlock", "Fatal", "sync: unlock of unlocked mutex", "needs a Lock"},
		{"map", "Fatal", "concurrent map writes", "sync.Mutex"},
		{"recurse", "Fatal", "stack overflow", "base case"},
		{"hog", "Fatal", "out of memory: the limit is 100 MiB", "GOPHERNB_MEMORY"},
		{"panic", "Fatal", "panic: boom", ""},
		{"exit 3", "Exit", "exit status 3", ""},
	} {
		lost = append(lost, fmt.Sprint("v", len(lost)))
		r, err := run(c, "var "+lost[len(lost)-1]+"; out last words; err warning\n; "+test.command)
		wantError(t, err, test.kind, test.message, test.advice, "values: "+strings.Join(lost, ", ")+".")
		if len(err.Traceback) > 4 || r.text(Stdout) != "last words" || r.text(Stderr) != "warning\n" {
			t.Errorf("%s: stdout %q, stderr %q, error %v", test.command, r.text(Stdout), r.text(Stderr), err)
		}
	}
	mustRun(t, c, "out alive")
}

func TestCrashWhileRestoring(t *testing.T) {
	c := start(t, Options{})
	_, err := run(c, "var poison; exit 1")
	wantError(t, err, "Exit", "declarations and variables are lost")
	mustRun(t, c, "out alive")
}

func TestCrashBetweenCells(t *testing.T) {
	c := start(t, Options{})
	r := mustRun(t, c, "var a; later unlock")
	eventually(t, "the report", func() bool { return strings.Contains(r.text(Stderr), "values: a.") })
	r, err := run(c, "out x")
	wantError(t, err, "Fatal", "unlocked mutex", "not run")
	if got := r.text(Stdout) + mustRun(t, c, "out y").text(Stdout); got != "y" {
		t.Errorf("got %q", got)
	}
}

func TestScriptExit(t *testing.T) {
	c := start(t, Options{})
	if _, err := c.Run(dsl.Cell{Source: "exit 0", Script: true}, IO{}); err != nil {
		t.Error(err)
	}
	if _, err := c.Run(dsl.Cell{Source: "exit 7", Script: true}, IO{}); err == nil || err.Status != 7 {
		t.Errorf("got %#v", err)
	}
}

func BenchmarkInterruptOfManyGoroutines(b *testing.B) {
	c := start(b, Options{})
	for b.Loop() {
		b.StopTimer()
		result := runUntilOutput(c, "out x; spin 1000", nil)
		b.StartTimer()
		c.Interrupt()
		<-result
	}
}

func BenchmarkTrivialCell(b *testing.B) {
	c := start(b, Options{})
	mustRun(b, c, "out x")
	for b.Loop() {
		mustRun(b, c, "out x")
	}
}
