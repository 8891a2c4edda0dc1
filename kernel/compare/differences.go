package compare

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/gophernb/gophernb/dsl/notice"
	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/kernel/outputs"
	"github.com/gophernb/gophernb/stdlib/display"
)

// A step is what a cell printed between two displays, and the display or error that followed.
// Each tool splits and interleaves the two streams in its own way, and that is no difference.
type step struct {
	stdout, stderr string
	shown          display.Bundle
}

// replayed puts stored outputs through the reducer, since some tools store control characters as they were printed.
func replayed(stored []*notebook.Output) []*notebook.Output {
	var cell notebook.Cell
	reducer := outputs.Reducer{Limit: func(*notebook.Cell) int { return notebook.MaxSize }}
	for _, o := range stored {
		// Jupyter keeps a finished progress bar as an empty display.
		isEmpty := len(o.Data) == 0 || maps.Equal(o.Data, display.Bundle{display.Text: ""})
		switch {
		case o.Type == notebook.Stream:
			reducer.Event(&cell, worker.Event{Stream: o.Name, Text: o.Text})
		case o.Type == notebook.Error, !isEmpty && !notice.Is(o.Data):
			reducer.Add(&cell, o)
		}
	}
	return reducer.Take(&cell)
}

func steps(all []*notebook.Output) []step {
	result := make([]step, 1)
	for _, o := range replayed(all) {
		last := &result[len(result)-1]
		switch {
		case o.Type == notebook.Stream && o.Name == worker.Stderr:
			last.stderr = o.Text
		case o.Type == notebook.Stream:
			last.stdout = o.Text
		case o.Type == notebook.Error:
			last.shown = display.Bundle{display.Text: o.Name + ": " + strings.Join(o.Traceback, "\n")}
			result = append(result, step{})
		default:
			last.shown = o.Data
			result = append(result, step{})
		}
	}
	return result
}

// differences describes each way in which a cell's fresh outputs differ from its stored ones.
func (m *marks) differences(stored, fresh []*notebook.Output) (found []string) {
	was, now := steps(stored), steps(fresh)
	if m.rest { // The fresh outputs end at the mark, and the stored ones may go on.
		was = was[:min(len(was), len(now))]
	}
	n := max(len(was), len(now))
	was = append(was, make([]step, n-len(was))...)
	now = append(now, make([]step, n-len(now))...)
	for i := range n {
		open := m.rest && i == n-1
		found = append(found,
			m.textDifference("standard output", was[i].stdout, now[i].stdout, open),
			m.textDifference("standard error", was[i].stderr, now[i].stderr, open))
		if !open {
			found = append(found, m.shownDifference(fmt.Sprint("display ", i+1), was[i].shown, now[i].shown))
		}
	}
	return slices.DeleteFunc(found, func(s string) bool { return s == "" })
}

func (m *marks) shownDifference(what string, was, now display.Bundle) string {
	if now[display.Text] == wildcard {
		if was == nil {
			return "  " + what + " is a measurement that was not stored\n"
		}
		return ""
	}
	text := m.textDifference(what, was[display.Text], now[display.Text], false)
	if text != "" || m.hasWildcard(now[display.Text]) {
		return text
	}
	all := display.Bundle{}
	maps.Copy(all, was)
	maps.Copy(all, now)
	var forms []string
	for _, form := range slices.Sorted(maps.Keys(all)) {
		if form != display.Text && !sameForm(form, was[form], now[form]) {
			forms = append(forms, form)
		}
	}
	if len(forms) == 0 {
		return ""
	}
	caption, _, _ := strings.Cut(now[display.Text], "\n")
	return fmt.Sprintf("  %s (%s) differs in: %s\n", what, shorten(caption, 0), strings.Join(forms, ", "))
}

func (m *marks) hasWildcard(text string) bool { return m.used && strings.Contains(text, wildcard) }

// placeRE matches a place in the source, as errors name it. The name depends on how often the user ran cells
// in Jupyter, and on whether the notebook was a script then.
var placeRE = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`In\[\d+\](:\d+)?|[^\s(]+\.(gnb|go):\d+`)
})

// textDifference returns the lines that differ, or "". If open, was may go on after the end of now.
func (m *marks) textDifference(what, was, now string, open bool) string {
	if was == now {
		return ""
	}
	if strings.Contains(now, "In[") {
		was, now = placeRE().ReplaceAllString(was, "In[…]"), placeRE().ReplaceAllString(now, "In[…]")
	}
	for _, pattern := range m.patterns {
		was, now = pattern.ReplaceAllString(was, "[measured]"), pattern.ReplaceAllString(now, "[measured]")
	}
	old, lines := strings.Split(was, "\n"), strings.Split(now, "\n")
	last := len(lines) - 1
	if open && last < len(old) {
		old = old[:last+1]
	}
	if m.hasWildcard(now) {
		acceptMeasurements(old, lines)
	}
	if open && last < len(old) && matches(old[last], lines[last]+wildcard) {
		lines[last] = old[last]
	}
	if slices.Equal(old, lines) {
		return ""
	}
	for i, line := range lines {
		lines[i] = strings.NewReplacer(oneWord, "", wildcard, "[measured]").Replace(line)
	}
	return "  " + what + " (- stored, + now):\n" + showDiff(old, lines)
}

// acceptMeasurements sets each fresh line to the stored one, if they differ only in measurements.
// The amount of space between words does not count, because the width of a measurement shifts the columns of a table.
func acceptMeasurements(stored, fresh []string) {
	squeeze := func(line string) string { return strings.Join(strings.Fields(line), " ") }
	for i := range min(len(stored), len(fresh)) {
		was, now := squeeze(stored[i]), squeeze(fresh[i])
		if was == now || strings.Contains(now, wildcard) && matches(was, now) {
			fresh[i] = stored[i]
		}
	}
}

// showDiff returns the start of a unified diff.
func showDiff(old, now []string) string {
	const most, header = 40, 3
	text := func(lines []string) []byte { return []byte(strings.Join(lines, "\n") + "\n") }
	unified := string(diff.Diff("", text(old), "", text(now)))
	lines := strings.Split(strings.TrimRight(unified, " \n"), "\n")[header:]
	if strings.HasPrefix(lines[0], "@@") {
		lines = lines[1:]
	}
	column := firstDifference(old, now)
	var b strings.Builder
	for _, line := range lines[:min(len(lines), most)] {
		fmt.Fprintf(&b, "    %s%s\n", line[:1], shorten(line[1:], column))
	}
	if len(lines) > most {
		fmt.Fprintf(&b, "    and %d more lines\n", len(lines)-most)
	}
	return b.String()
}

// firstDifference returns the offset at which the first two unequal lines differ.
func firstDifference(old, now []string) (column int) {
	for i := range min(len(old), len(now)) {
		a, b := old[i], now[i]
		if a == b {
			continue
		}
		for column < min(len(a), len(b)) && a[column] == b[column] {
			column++
		}
		break
	}
	return column
}

// shorten cuts a long line to the part around an offset.
func shorten(line string, around int) string {
	const width = 160
	if utf8.RuneCountInString(line) <= width {
		return line
	}
	start := max(0, min(around-width/2, len(line)-width))
	part := strings.ToValidUTF8(line[start:start+width], "")
	if start > 0 {
		part = "…" + part
	}
	if start+width < len(line) {
		part += "…"
	}
	return part
}
