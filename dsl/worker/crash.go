package worker

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/cellerr"
)

// crashOpenings are how the Go run time begins the report of a crash.
var crashOpenings = []string{
	"fatal error: ", "runtime: ", "panic: ", "unexpected fault address ", "SIGSEGV: ", "SIGBUS: ", "SIGABRT: ",
	"SIGILL: ", "SIGQUIT: ",
}

// maxReport bounds the report of a program with very many goroutines.
const maxReport = 4 << 20

// A crashFilter keeps the run time's crash report, with its dump of all goroutines, out of a cell's output.
// A cell may print the same words, so output is only held back, until the worker proves alive or dead.
type crashFilter struct {
	emit    func(stream string, text []byte)
	suspect func() // called when holding begins

	mu     sync.Mutex
	held   []piece
	report []byte // the standard error in held
	full   bool
}

func (f *crashFilter) write(stream string, text []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.held == nil {
		start := -1
		if stream == Stderr {
			start = crashStart(text)
		}
		if start < 0 {
			f.emit(stream, text)
			return
		}
		f.emit(stream, text[:start])
		text = text[start:]
		f.suspect()
	}
	if stream == Stderr {
		if f.full {
			return
		}
		f.report = append(f.report, text...)
		f.full = len(f.report) > maxReport && bytes.Contains(f.report[:maxReport/64], []byte("\n\ngoroutine "))
	}
	f.held = append(f.held, piece{source: source{stream: stream}, text: bytes.Clone(text)})
}

// crashStart returns the offset of the first thing in text that may begin a crash report, or -1.
func crashStart(text []byte) int {
	first := -1
	for _, opening := range crashOpenings {
		if i := bytes.Index(text, []byte(opening)); i >= 0 && (first < 0 || i < first) {
			first = i
		}
	}
	return first
}

// release passes on what was held. If the worker has crashed, it returns the report instead.
func (f *crashFilter) release(crashed bool) (report string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, p := range f.held {
		if !crashed || p.stream != Stderr {
			f.emit(p.stream, p.text)
		}
	}
	if crashed {
		report = string(f.report)
	}
	f.held, f.report, f.full = nil, nil, false
	return report
}

// advice explains fatal errors, by a part of their text.
var advice = []struct{ cause, text string }{
	{"concurrent map", "Two goroutines used one map at the same time, and at least one of them was writing. " +
		"Guard the map with a sync.Mutex, or leave it to one goroutine."},
	{"nlock of unlocked", "A mutex was unlocked while it was not locked. Each Unlock needs a Lock before it."},
	{"stack overflow", "Calls were nested too deeply. Look for a recursion that never reaches its base case."},
	{"out of memory", "The cells asked for more memory than they may use. Look for a slice, " +
		"a map or a number of goroutines that grows without end. " + memoryVariable + " sets the limit, in MiB."},
	{"signal: killed", "Something ended it: the system when the machine runs out of memory, a kill command, " +
		"or a cell that replaced the process with exec or closed its files."},
	{"fault", "Memory was corrupted, by package unsafe or by a data race."},
}

// explain says in a few lines why a worker has ended.
func explain(state *os.ProcessState, report string) *dsl.Error {
	cause := crashCause(report)
	if cause == "" && state.Exited() {
		e := failure("Exit", fmt.Sprintf("the program ended with exit status %d", state.ExitCode()))
		e.Status = state.ExitCode()
		return e
	}
	wasKilled := cause == ""
	if wasKilled {
		cause = fmt.Sprintf("the process that runs the cells was stopped (%v)", state)
	}
	e := failure("Fatal", cause)
	e.WasKilled = wasKilled
	for _, a := range advice {
		if strings.Contains(cause, a.cause) {
			e.Traceback = append(e.Traceback, a.text)
			break
		}
	}
	return e
}

// crashCause picks the line of a report that names the cause.
func crashCause(report string) string {
	head, _, _ := strings.Cut(report, "\n\ngoroutine ")
	for _, opening := range crashOpenings {
		// Goroutines that crash together mix their words.
		if i := strings.LastIndex(head, opening); i >= 0 {
			line, _, _ := strings.Cut(head[i:], "\n")
			return line
		}
	}
	return ""
}

func failure(kind cellerr.Kind, message string) *dsl.Error {
	return &dsl.Error{Kind: kind, Message: message, Traceback: []string{message}}
}
