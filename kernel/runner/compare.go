package runner

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/stdlib/display"
)

// anything stands in a fresh output for the rest of a line, or a whole display, that is not to be compared.
const anything = "\uFFFFmeasured\uFFFF"

// A step is what a cell printed between two displays, and the display or error that followed.
// Each tool splits and interleaves the two streams in its own way, and that is no difference.
type step struct {
	stdout, stderr string
	shown          display.Bundle
}

// adviceRE matches what a slow cell is told on a machine that cannot compile it.
var adviceRE = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(regexp.QuoteMeta(dsl.SlowNotice) + `.*\n`) })

func steps(outputs []*notebook.Output) (all []step) {
	var stdout, stderr strings.Builder
	end := func(shown display.Bundle) {
		all = append(all, step{settled(stdout.String()), settled(adviceRE().ReplaceAllString(stderr.String(), "")), shown})
		stdout.Reset()
		stderr.Reset()
	}
	for _, o := range outputs {
		switch {
		case o.Type == notebook.Stream && o.Name == worker.Stderr:
			stderr.WriteString(o.Text)
		case o.Type == notebook.Stream:
			stdout.WriteString(o.Text)
		case o.Type == notebook.Error:
			end(display.Bundle{display.Text: o.Name + ": " + strings.Join(o.Traceback, "\n")})
		case len(o.Data) > 1 || len(o.Data) == 1 && !maps.Equal(o.Data, display.Bundle{display.Text: ""}): // Jupyter keeps a finished progress bar, empty.
			end(o.Data)
		}
	}
	end(nil)
	return all
}

// settled applies carriage returns and backspaces, as JupyterLab does before it saves.
func settled(text string) string {
	if !strings.ContainsAny(text, "\r\b") {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, raw := range lines {
		var line []rune
		at := 0
		for _, r := range raw {
			switch {
			case r == '\r':
				at = 0
			case r == '\b' && at > 0:
				line, at = slices.Delete(line, at-1, at), at-1
			case r == '\b':
			case at < len(line):
				line[at], at = r, at+1
			default:
				line, at = append(line, r), at+1
			}
		}
		lines[i] = string(line)
	}
	return strings.Join(lines, "\n")
}

// differences describes each way in which a cell's outputs differ. If the fresh ones are cut, the stored ones may go on.
func differences(stored, fresh []*notebook.Output, cut bool) (found []string) {
	was, now := steps(stored), steps(fresh)
	if cut {
		was = was[:min(len(was), len(now))]
	}
	n := max(len(was), len(now))
	was, now = append(was, make([]step, n-len(was))...), append(now, make([]step, n-len(now))...)
	for i := range n {
		open := cut && i == n-1
		found = append(found, textDifference("standard output", was[i].stdout, now[i].stdout, open),
			textDifference("standard error", was[i].stderr, now[i].stderr, open))
		if !open && now[i].shown[display.Text] != anything {
			found = append(found, shownDifference(fmt.Sprint("display ", i+1), was[i].shown, now[i].shown))
		}
	}
	return slices.DeleteFunc(found, func(s string) bool { return s == "" })
}

func shownDifference(what string, was, now display.Bundle) string {
	var forms []string
	all := display.Bundle{}
	maps.Copy(all, was)
	maps.Copy(all, now)
	for _, form := range slices.Sorted(maps.Keys(all)) {
		if form != display.Text && !sameForm(form, was[form], now[form]) {
			forms = append(forms, form)
		}
	}
	if text := textDifference(what, was[display.Text], now[display.Text], false); text != "" || len(forms) == 0 {
		return text
	}
	caption, _, _ := strings.Cut(now[display.Text], "\n")
	return fmt.Sprintf("  %s (%s) differs in: %s\n", what, shorten(caption, 0), strings.Join(forms, ", "))
}

// placeRE matches a place in the source, as errors name it. That depends on how often the user ran cells in Jupyter,
// and on whether the notebook was a script then.
var placeRE = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`In\[\d+\](:\d+)?|[^\s(]+\.(gnb|go):\d+`) })

// textDifference returns the lines that differ, or "". If open, was may go on after the end of now.
func textDifference(what, was, now string, open bool) string {
	if was == now {
		return ""
	}
	was, now = placeRE().ReplaceAllString(was, "In[…]"), placeRE().ReplaceAllString(now, "In[…]")
	if open {
		now += anything
	}
	old, lines := strings.Split(was, "\n"), strings.Split(now, "\n")
	for i, line := range lines {
		if start, _, wild := strings.Cut(line, anything); wild && i < len(old) && strings.HasPrefix(old[i], start) {
			lines[i] = old[i]
		} else if wild {
			lines[i] = start + "[measured]"
		}
	}
	if open {
		old = old[:min(len(old), len(lines))]
	}
	if slices.Equal(old, lines) {
		return ""
	}
	return "  " + what + " (- stored, + now):\n" + showDiff(old, lines)
}

// showDiff returns the start of a unified diff.
func showDiff(old, now []string) string {
	const most, header = 40, 3
	text := func(lines []string) []byte { return []byte(strings.Join(lines, "\n") + "\n") }
	lines := strings.Split(strings.TrimRight(string(diff.Diff("", text(old), "", text(now))), " \n"), "\n")[header:]
	if strings.HasPrefix(lines[0], "@@") {
		lines = lines[1:]
	}
	// Long lines are shown from just before the first place where two of them part.
	from := 0
	for i := range min(len(old), len(now)) {
		if a, b := old[i], now[i]; a != b {
			for from < min(len(a), len(b)) && a[from] == b[from] {
				from++
			}
			break
		}
	}
	var b strings.Builder
	for _, line := range lines[:min(len(lines), most)] {
		fmt.Fprintf(&b, "    %s%s\n", line[:1], shorten(line[1:], from))
	}
	if len(lines) > most {
		fmt.Fprintf(&b, "    and %d more lines\n", len(lines)-most)
	}
	return b.String()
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
