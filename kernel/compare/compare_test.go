package compare

import (
	"strings"
	"testing"

	"github.com/gophernb/gophernb/dsl/notice"
	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/kernel/console"
	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/kernel/outputs"
	"github.com/gophernb/gophernb/kernel/terminal"
	"github.com/gophernb/gophernb/stdlib/display"
)

func out(text string) worker.Event { return worker.Event{Stream: worker.Stdout, Text: text} }

func show(b display.Bundle) worker.Event { return worker.Event{Display: display.Output{Bundle: b}} }

func mark(kind hosting.Mark, text string) worker.Event {
	return worker.Event{Display: display.Output{Mark: kind, Bundle: display.Bundle{display.Text: text}}}
}

func measured(text string) worker.Event { return mark(hosting.MarkText, text) }

func printed(text string) *notebook.Output {
	return &notebook.Output{Type: notebook.Stream, Name: worker.Stdout, Text: text}
}

// passes reports whether a cell with these events gives its stored outputs.
func passes(t *testing.T, stored []*notebook.Output, events ...worker.Event) bool {
	c := &notebook.Cell{Count: 1, Outputs: stored}
	k, err := New(&notebook.Notebook{Cells: []*notebook.Cell{c}})
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range events {
		k.Event(c, e)
	}
	var said strings.Builder
	return k.Report(console.Plain(&said, &said), 0)
}

func TestMarksCoverOnlyTheMeasurement(t *testing.T) {
	type events = []worker.Event
	rest := mark(hosting.MarkRest, "")
	for name, c := range map[string]struct {
		stored string
		fresh  events
		same   bool
	}{
		"a timing":          {"5 in 12ms\n", events{measured("3ms"), out("5 in 3"), out("ms\n")}, true},
		"the result before": {"6 in 12ms\n", events{measured("3ms"), out("5 in 3ms\n")}, false},
		"the result after":  {"12ms for 6\n", events{measured("3ms"), out("3ms for 5\n")}, false},
		"the next line":     {"7\n4\n", events{measured("3"), out("3\n3\n")}, false},
		"a line is gone":    {"7\n4\n", events{measured("3"), out("3\n")}, false},
		"two in a line":     {"1, 2\n", events{measured("3"), measured("3"), out("3, 3\n")}, true},
		"inside a number":   {"12 2.5 on 4\n", events{measured("2"), out("12 2.5 on 2\n")}, true},
		"an equal result":   {"3 on 2\n", events{measured("2"), out("2 on 2\n")}, false},
		"an equal line":     {"is 3\non 2\n", events{measured("2"), out("is 2\non 2\n")}, false},
		"a word is gone":    {"took 5ms FAILED\n", events{measured("3ms"), out("took 3ms\n")}, false},
		"a longer name":     {"on Intel Xeon.\n", events{measured("EPYC"), out("on EPYC.\n")}, true},
		"columns shift":     {"t     n\n10ms  1\n", events{measured("3s"), out("t   n\n3s  1\n")}, true},
		"several lines":     {"a\nb\nend\n", events{measured("c\nd\n"), out("c\nd\nend\n")}, true},
		"the rest":          {"a\nb\nc\n", events{out("a\n"), rest, out("d\n")}, true},
		"before the rest":   {"a\nb\n", events{out("x\n"), rest, out("b\n")}, false},
		"cleared later":     {"b\n", events{out("a\n"), rest, out("\x1b[2Jc\n")}, true},
		"a pattern":         {"ok (1s)\n", events{mark(hosting.MarkPattern, `\d+s`), out("ok (22s)\n")}, true},
		"beside a pattern":  {"ok (1s)\n", events{mark(hosting.MarkPattern, `\d+s`), out("no (1s)\n")}, false},
		"no mark":           {"a\n", events{out(wildcard + "\n")}, false},
		"a file's line":     {"a.go:1\n", events{out("a.go:2\n")}, false},
	} {
		if passes(t, []*notebook.Output{printed(c.stored)}, c.fresh...) != c.same {
			t.Errorf("%s: want %v", name, c.same)
		}
	}
}

func TestMeasuredDisplays(t *testing.T) {
	figure := func(text string) display.Bundle { return display.Bundle{display.Text: text, display.SVG: text} }
	stored := []*notebook.Output{outputs.Value(figure("sum 5 in 1s"))}
	if !passes(t, stored, measured("a\nchart"), show(figure("a\nchart"))) {
		t.Error("a measured figure is compared")
	}
	if !passes(t, stored, measured("2s"), show(figure("sum 5 in 2s"))) {
		t.Error("a measurement in a figure is compared")
	}
	if passes(t, stored, measured("2s"), show(figure("sum 6 in 2s"))) {
		t.Error("the result beside a measurement is not compared")
	}
	if passes(t, nil, measured("chart"), show(figure("chart"))) {
		t.Error("a measured figure that was not stored passes")
	}
}

func TestNoticesAreNotCompared(t *testing.T) {
	stored := []*notebook.Output{printed("a"), outputs.Value(notice.Bundle("unused")), printed("b")}
	if !passes(t, stored, show(notice.Bundle("slow")), out("ab")) {
		t.Error("a notice counts as a difference")
	}
	if passes(t, stored, out("a"), show(notice.Bundle("slow")), out("c")) {
		t.Error("a notice hides what follows it")
	}
}

func TestAllOfAFloodIsCompared(t *testing.T) {
	text := strings.Repeat("a line\n", outputs.MaxText/6)
	var r outputs.Reducer
	r.Event(nil, out(text))
	for name, stored := range map[string][]*notebook.Output{"whole": {printed(text)}, "cut": r.Take(nil)} {
		if !passes(t, stored, out(text)) {
			t.Errorf("%s: the same text differs", name)
		}
		if passes(t, stored, out(text+"more\n")) || passes(t, stored, out(text[:len(text)-2])) {
			t.Errorf("%s: the end is not compared", name)
		}
	}
}

// A check passes on the same output, also as JupyterLab stores it, and reports any other.
func FuzzDifferences(f *testing.F) {
	f.Add("10%\r20%\b\nend\n", "20\n end \n")
	f.Fuzz(func(t *testing.T, stored, fresh string) {
		if strings.Contains(stored+fresh, "\x1b") || strings.ToValidUTF8(stored+" "+fresh, "") != stored+" "+fresh {
			return
		}
		if !passes(t, []*notebook.Output{printed(terminal.Settled(fresh))}, out(fresh)) {
			t.Errorf("%q differs from itself", fresh)
		}
		differs := terminal.Settled(stored) != terminal.Settled(fresh)
		hasPlace := strings.Contains(terminal.Settled(fresh), "In[")
		if differs && !hasPlace && passes(t, []*notebook.Output{printed(stored)}, out(fresh)) {
			t.Errorf("%q passed for %q", fresh, stored)
		}
	})
}
