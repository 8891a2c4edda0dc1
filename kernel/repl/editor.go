package repl

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/peterh/liner"

	"github.com/gophernb/gophernb/dsl/worker"
)

// indentation stands for a tab, which the editor cannot show.
const indentation = "    "

// An editor reads lines from a terminal.
type editor struct {
	liner  *liner.State
	worker *worker.Client
	// The terminal is in editing mode only at a prompt, so that cells read from it as any program does.
	ordinary, editing liner.ModeApplier
	history           *os.File // nil if it cannot be kept
	before            string   // the earlier lines of the cell
}

func newEditor(w *worker.Client) *editor {
	e := &editor{worker: w}
	e.ordinary, _ = liner.TerminalMode() // the caller has checked that there is a terminal
	e.liner = liner.NewLiner()
	e.editing, _ = liner.TerminalMode()
	e.liner.SetCtrlCAborts(true)
	e.liner.SetMultiLineMode(true)
	e.liner.SetTabCompletionStyle(liner.TabPrints)
	e.liner.SetWordCompleter(e.complete)
	if dir, err := os.UserConfigDir(); err == nil {
		dir = filepath.Join(dir, "gophernb")
		_ = os.MkdirAll(dir, 0o700)
		// Each line is appended at once, so consoles that run side by side or are killed lose nothing.
		e.history, err = os.OpenFile(filepath.Join(dir, "history"), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
		if err == nil {
			text, _ := io.ReadAll(e.history)
			for line := range strings.Lines(string(text)) {
				e.liner.AppendHistory(strings.TrimSuffix(line, "\n"))
			}
		}
	}
	return e
}

func (e *editor) readLine(prompt, before, indent string) (string, error) {
	_ = e.editing.ApplyMode()
	defer func() { _ = e.ordinary.ApplyMode() }()
	e.before = before
	line, err := e.liner.PromptWithSuggestion(prompt, strings.ReplaceAll(indent, "\t", indentation), -1)
	switch text := strings.TrimSpace(line); {
	case err == liner.ErrPromptAborted:
		return "", errAbandoned
	case err != nil:
		fmt.Println()
	case text != "":
		e.liner.AppendHistory(text)
		_, _ = e.history.WriteString(text + "\n")
	}
	return line, err
}

// complete answers the tab key, at a position in code points. After white space it indents, as pasted code needs.
func (e *editor) complete(line string, pos int) (head string, matches []string, tail string) {
	head = string([]rune(line)[:pos])
	tail = line[len(head):]
	if head == "" || strings.HasSuffix(head, " ") {
		return head, []string{indentation}, tail
	}
	source := e.before + line
	found := e.worker.Complete(source, len(e.before)+len(head))
	if found.Start < len(e.before) {
		return head, nil, tail
	}
	for _, m := range found.Matches {
		matches = append(matches, m.Text)
	}
	return source[len(e.before):found.Start], matches, source[found.End:]
}

func (e *editor) close() {
	_ = e.liner.Close()
	_ = e.history.Close()
}
