package sim

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/internal/phrase"
)

// maxOutputLines bounds the memory for what processes print.
const maxOutputLines = 1 << 22

// A PrintedLine is a line that a process has printed.
type PrintedLine struct {
	Node, Time int
	Text       string
}

// Output is what processes have printed, in order. It shows as one line for each, with its time and its host.
type Output []PrintedLine

// Output returns what the processes of [Main] have printed: all of them, or those with the given ids.
func (r *Result) Output(ids ...int) Output {
	for _, id := range ids {
		r.member(id)
	}
	isOthers := func(line PrintedLine) bool { return len(ids) > 0 && !slices.Contains(ids, line.Node) }
	return slices.DeleteFunc(slices.Clone(r.output), isOthers)
}

func (o Output) String() string {
	lines := make([]string, len(o))
	for i, line := range o {
		timeWidth := len(fmt.Sprint(o[len(o)-1].Time))
		lines[i] = fmt.Sprintf("%*d n%d: %s", timeWidth, line.Time, line.Node, line.Text)
	}
	return strings.Join(lines, "\n")
}

func (e *engine) addOutput(text string) {
	if len(e.result.output) == maxOutputLines {
		e.fail("%w of %s", ErrLimit, phrase.Count(maxOutputLines, "printed line"))
	}
	e.result.output = append(e.result.output, PrintedLine{e.self.id, e.now, text})
}
