package worker

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/stdlib/display"
)

func TestOrder(t *testing.T) {
	commands := []string{"out", "show", "err", "builtin"}
	if runtime.GOOS != "linux" {
		commands = commands[:2]
	}
	streamOf := map[string]string{"out": Stdout, "err": Stderr, "builtin": Stderr}
	c := start(t, Options{})
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 20 {
		if round%5 == 4 {
			mustRun(t, c, "lines 5000") // order comes back after a burst
		}
		var cell, want, got []string
		for i := range 100 {
			command := commands[random.IntN(len(commands))]
			cell = append(cell, fmt.Sprintf("%s %d ", command, i))
			want = append(want, fmt.Sprint(streamOf[command], i))
		}
		for _, e := range mustRun(t, c, strings.Join(cell, "; ")).events {
			for word := range strings.FieldsSeq(e.Text + e.Display.Bundle[display.Text]) {
				got = append(got, e.Stream+word)
			}
		}
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("got  %v\nwant %v", got, want)
		}
	}
}

func lines(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintln(&b, "line", i)
	}
	return b.String()
}

func TestManyLines(t *testing.T) {
	c := start(t, Options{})
	r := mustRun(t, c, "lines 100000")
	if r.text(Stdout) != lines(100000) || len(r.events) > 1000 {
		t.Errorf("got %d bytes in %d events", len(r.text(Stdout)), len(r.events))
	}
	r = mustRun(t, c, "turns 20000")
	if r.text(Stdout) != r.text(Stderr) || strings.Count(r.text(Stdout), "\n") != 20000 || len(r.events) > floodEvents {
		t.Errorf("got %d and %d bytes in %d events", len(r.text(Stdout)), len(r.text(Stderr)), len(r.events))
	}
}

func TestFlood(t *testing.T) {
	c := start(t, Options{})
	r := mustRun(t, c, "euros 5000000; out \nresult\n; show figure")
	out, notices := r.text(Stdout), r.text(Stderr)
	left := fmt.Sprintf("[%d bytes were left out", 15_000_000+len("\nresult\n")-len(out))
	if len(out) > 3e6 || !strings.HasSuffix(out, "result\n") || !strings.Contains(notices, left) ||
		r.text("") != "figure" {
		t.Errorf("got %d bytes, the notices %q and the display %q", len(out), notices, r.text(""))
	}
	for _, e := range r.events {
		if !utf8.ValidString(e.Text) {
			t.Fatal("a character was split")
		}
	}
	r = mustRun(t, c, "out next")
	if len(r.events) != 1 || r.text(Stdout) != "next" {
		t.Errorf("the next cell got %v", r.events)
	}
	got := mustRun(t, start(t, Options{Unlimited: true}), "euros 5000000").text(Stdout)
	if got != strings.Repeat("€", 5e6) {
		t.Errorf("a script's output has %d bytes", len(got))
	}
}

func TestDisplayFlood(t *testing.T) {
	o, r := newOutput(false), new(recorder)
	_, end := o.begin(r.add)
	for range 10000 {
		o.show(0, display.Output{Bundle: display.Bundle{display.Text: "x"}})
	}
	end()
	shown := len(r.text(""))
	if shown > 3000 || !strings.Contains(r.text(Stderr), fmt.Sprintf("[%d displays were left out", 10000-shown)) {
		t.Errorf("%d shown, with the notices %q", shown, r.text(Stderr))
	}
}

func TestUpdatesAreThinned(t *testing.T) {
	events := mustRun(t, start(t, Options{}), "updates 1000").events
	first, last := events[0].Display, events[len(events)-1].Display
	if len(events) > 900 || first.Update || !last.Update || last.ID != first.ID || last.Bundle[display.Text] != "1000" {
		t.Errorf("%d events, from %v to %v", len(events), first, last)
	}
}

func TestWritesCutAnywhere(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	text := strings.Repeat("aé€😀\n", 500)
	o, r := newOutput(false), new(recorder)
	_, end := o.begin(r.add)
	for rest := text; rest != ""; o.flush() {
		n := min(random.IntN(6), len(rest))
		o.write(source{stream: Stdout}, []byte(rest[:n]))
		rest = rest[n:]
	}
	for _, e := range r.events {
		if !utf8.ValidString(e.Text) {
			t.Fatalf("event %q", e.Text)
		}
	}
	o.write(source{stream: Stdout}, []byte("\xff\xe2"))
	end()
	if r.text(Stdout) != text+"\xff\xe2" {
		t.Error("the text has changed")
	}
}

func TestBackgroundOutput(t *testing.T) {
	c := start(t, Options{})
	r := mustRun(t, c, "later out late; later show figure")
	if _, err := c.Run(dsl.Cell{Source: "pid"}, IO{}); err != nil { // a silent cell takes nothing over
		t.Fatal(err)
	}
	eventually(t, "the output", func() bool { return r.text(Stdout) == "late" && r.text("") == "figure" })
}

func TestCrashWordsFromALiveCell(t *testing.T) {
	c := start(t, Options{})
	const words = "panic: only words\n"
	if got := mustRun(t, c, "err "+words).text(Stderr); got != words {
		t.Errorf("got %q", got)
	}
	result := runUntilOutput(c, "err "+words+"; wait", nil) // they arrive while the cell runs
	c.Interrupt()
	wantError(t, <-result, "Interrupted")
}

func BenchmarkLines(b *testing.B) {
	c := start(b, Options{})
	for b.Loop() {
		mustRun(b, c, "lines 100000")
	}
}
