package runner

import (
	"fmt"
	"slices"
	"strings"
	"testing"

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

var (
	plain    = display.Output{}
	live     = display.Output{ID: "a"}
	update   = display.Output{ID: "a", Update: true}
	progress = display.Output{ID: "p", Progress: true}
)

func TestConsoleKeepsStdoutForResults(t *testing.T) {
	var stdout, stderr strings.Builder
	c := &console{stdout: &stdout, stderr: &stderr}
	for _, e := range []worker.Event{out("a"), show("b", plain), show("50%", progress), log("warning"), show("1", live), show("2", update), out("c\n"), show("3", update), show("4", update)} {
		c.event(e)
	}
	c.say("message")
	if stdout.String() != "a\nb\n2\nc\n4\n" || stderr.String() != "warning\nmessage\n" {
		t.Errorf("stdout %q, stderr %q", stdout.String(), stderr.String())
	}
}

func TestStatusLineStaysOutOfTheWay(t *testing.T) {
	var screen strings.Builder
	c := &console{stdout: &screen, stderr: &screen, terminal: true, shared: true}
	c.announce("task")
	c.event(show("half\nway there", progress))
	c.draw(15)
	c.event(out("Name? "))
	c.draw(15)
	c.event(out("done\n"))
	c.announce("")
	c.draw(15)
	if want := "\rtask  half way\r\r              \rName? done\n"; screen.String() != want {
		t.Errorf("got %q, want %q", screen.String(), want)
	}
}

func TestRecord(t *testing.T) {
	r, first, second := newRecord(), &notebook.Cell{}, &notebook.Cell{}
	for _, e := range []worker.Event{log("x"), out("a"), show("50%", progress), log("y"), out("b\xff"), show("1", live), out("c")} {
		r.event(first, e)
	}
	r.event(second, show("2", update))
	r.event(second, out("d"))
	r.result(second, display.Bundle{display.Text: "value"})
	r.event(second, out("late"))
	r.finish()
	var got []string
	for i, c := range []*notebook.Cell{first, second} {
		for _, o := range c.Outputs {
			got = append(got, fmt.Sprint(i, " ", o.Name, " ", o.Text, o.Data[display.Text]))
		}
	}
	if want := []string{"0 stdout ab\uFFFD", "0 stderr xy", "0  2", "0 stdout c", "1 stdout d", "1  value", "1 stdout late"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFloodIsCutAtTheSamePlace(t *testing.T) {
	for _, chunk := range []int{maxSaved / 4, 1000003} {
		r, c := newRecord(), &notebook.Cell{}
		for range 8 {
			r.event(c, out(strings.Repeat("x", chunk)))
		}
		r.finish()
		if text := c.Outputs[0].Text; text[maxSaved-1:] != "x\n[The rest is not saved: this cell printed more than 4 MiB.]\n" {
			t.Errorf("chunks of %d: %d bytes were saved", chunk, len(text))
		}
	}
}

func TestCheckComparesAllTheTextThatIsStored(t *testing.T) {
	text := strings.Repeat("a line\n", maxSaved/6)
	r, cut := newRecord(), &notebook.Cell{}
	r.event(cut, out(text))
	r.finish()
	for _, tt := range []struct {
		name, stored string
		same         bool
	}{{"whole", text, true}, {"cut by a run", cut.Outputs[0].Text, true}, {"longer", text + "more\n", false}} {
		c := &notebook.Cell{Count: 1, Outputs: []*notebook.Output{{Type: notebook.Stream, Name: worker.Stdout, Text: tt.stored}}}
		nb := &notebook.Notebook{Cells: []*notebook.Cell{c}}
		k, err := newCheck(nb)
		if err != nil {
			t.Fatal(err)
		}
		k.event(c, out(text))
		var said strings.Builder
		if k.report(nb, &console{stdout: &said, stderr: &said}) != tt.same {
			t.Errorf("%s: %s", tt.name, &said)
		}
	}
}
