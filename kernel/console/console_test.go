package console

import (
	"strings"
	"testing"

	"github.com/gophernb/gophernb/dsl/notice"
	"github.com/gophernb/gophernb/dsl/worker"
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

func TestStdoutIsKeptForResults(t *testing.T) {
	var stdout, stderr strings.Builder
	c := Plain(&stdout, &stderr)
	for _, e := range []worker.Event{
		out("a"), show("b", plain), show("50%", progress), log("warning"), show("1", live), show("2", update),
		out("c\n"), show("3", update), {Display: display.Output{Bundle: notice.Bundle("notice")}}, show("4", update),
	} {
		c.Event(e)
	}
	c.Say("message")
	if stdout.String() != "a\nb\n2\nc\n4\n" || stderr.String() != "warning\nnotice\nmessage\n" {
		t.Errorf("stdout %q, stderr %q", stdout.String(), stderr.String())
	}
}

func TestStatusLineStaysOutOfTheWay(t *testing.T) {
	var screen strings.Builder
	c := &Console{stdout: &screen, stderr: &screen, terminal: true, shared: true}
	c.Announce("task")
	c.Event(show("half\nway there", progress))
	c.draw(15)
	c.Event(out("Name? "))
	c.draw(15)
	c.Event(out("done\n"))
	c.Announce("")
	c.draw(15)
	if want := "\rtask  half way\r\r              \rName? done\n"; screen.String() != want {
		t.Errorf("got %q, want %q", screen.String(), want)
	}
}
