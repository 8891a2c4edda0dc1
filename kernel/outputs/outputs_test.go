package outputs

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/dsl/notice"
	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/stdlib/display"
)

func out(text string) worker.Event { return worker.Event{Stream: worker.Stdout, Text: text} }
func log(text string) worker.Event { return worker.Event{Stream: worker.Stderr, Text: text} }

func show(text string, o display.Output) worker.Event {
	o.Bundle = display.Bundle{display.Text: text}
	return worker.Event{Display: o}
}

func expect(t *testing.T, outputs []*notebook.Output, want ...string) {
	t.Helper()
	var got []string
	for _, o := range outputs {
		got = append(got, fmt.Sprint(o.Name, ":", o.Text, o.Data[display.Text]))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func reduce(events ...worker.Event) []*notebook.Output {
	var r Reducer
	c := new(notebook.Cell)
	for _, e := range events {
		r.Event(c, e)
	}
	return r.Take(c)
}

func TestCellsInterleave(t *testing.T) {
	var r Reducer
	first, second := new(notebook.Cell), new(notebook.Cell)
	for _, e := range []worker.Event{
		log("x"), out("a"), show("50%", display.Output{ID: "p", Progress: true}), log("y"), out("b\xff"),
		show("1", display.Output{ID: "a"}), out("c"),
	} {
		r.Event(first, e)
	}
	r.Event(second, show("2", display.Output{ID: "a", Update: true}))
	r.Event(second, out("d"))
	r.Event(first, out("c"))
	r.Add(second, Value(display.Bundle{display.Text: "value"}))
	r.Event(second, out("late"))
	expect(t, r.Take(first), "stdout:ab\uFFFD", "stderr:xy", ":2", "stdout:cc")
	expect(t, r.Take(second), "stdout:d", ":value", "stdout:late")
}

func TestControlCharacters(t *testing.T) {
	warning := worker.Event{Display: display.Output{Bundle: notice.Bundle("slow")}}
	expect(t, reduce(out("10%"), warning, out("\r99"), out("9\b\n")), ":slow", "stdout:99\n")
	expect(t, reduce(out("a"), log("b"), show("c", display.Output{}), out("d\x1b[2J\x1b[He")), "stdout:e")
}

func TestProgressLinesTakeNoRoom(t *testing.T) {
	frames := out(strings.Repeat("\rworking", MaxText/4))
	expect(t, reduce(frames, out("\nresult\n")), "stdout:working\nresult\n")
}

func TestFloodIsCutAtTheSamePlace(t *testing.T) {
	cut := func(text string, chunk int) string {
		var events []worker.Event
		for part := range slices.Chunk([]byte(text), chunk) {
			events = append(events, out(string(part)))
		}
		return reduce(events...)[0].Text[MaxText-1:]
	}
	for _, unit := range []string{"xxxxxxxx", "xxxxxx\nx"} {
		text := strings.Repeat(unit, MaxText/4)
		end := cut(text, 65536)
		if !strings.HasPrefix(end, "x\n[The rest is not saved: this cell printed more than 4 MiB.") {
			t.Errorf("the text ends with %.100q", end)
		}
		if other := cut(text, 1000003); other != end {
			t.Errorf("in other chunks it ends with %.100q", other)
		}
		if cut(text+"more", 65536) == end {
			t.Error("the remark does not depend on what was cut")
		}
	}
}

func TestPeekGivesWhatTakeWouldAndChangesNothing(t *testing.T) {
	events := []worker.Event{
		out("10%\r2"), log("a"), out("0%\n"), show("1", display.Output{ID: "a"}), out("too long\n"),
		show("2", display.Output{ID: "a", Update: true}), show("3", display.Output{}), out("more\n"),
		out("\x1b[2Jnew"), show("4", display.Output{ID: "a", Update: true}),
	}
	limit, c := func(*notebook.Cell) int { return 8 }, new(notebook.Cell)
	peeked := Reducer{Limit: limit}
	for i, e := range events {
		peeked.Event(c, e)
		taken := Reducer{Limit: limit}
		for _, e := range events[:i+1] {
			taken.Event(c, e)
		}
		if !reflect.DeepEqual(peeked.Peek(c), taken.Take(c)) {
			t.Errorf("Peek and Take differ after event %d", i)
		}
	}
}
