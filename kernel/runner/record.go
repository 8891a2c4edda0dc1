package runner

import (
	"fmt"
	"strings"
	"sync"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/stdlib/display"
)

// maxSaved is how many bytes of each stream of a cell are saved. More would choke a browser.
const maxSaved = 4 << 20

// notSaved starts the notice that ends a stream which is cut.
const notSaved = "\n[The rest is not saved: "

// A record gives cells their outputs. A nil record drops them.
//
// Standard output and error come through separate pipes, so the order between them varies from run to run.
// So that files do not, what a cell prints between two displays is saved as all of one, then all of the other.
type record struct {
	mu      sync.Mutex
	cell    *notebook.Cell // The cell that printed the text in streams.
	streams [2]stream
	live    map[string][]*notebook.Output
	extra   map[*notebook.Cell]int // Room beyond maxSaved.
}

type stream struct {
	name  string
	text  []byte
	total int // The bytes that the cell has written, saved or not.
}

func newRecord() *record {
	return &record{streams: [2]stream{{name: worker.Stdout}, {name: worker.Stderr}}, live: map[string][]*notebook.Output{}, extra: map[*notebook.Cell]int{}}
}

func (r *record) event(c *notebook.Cell, e worker.Event) {
	if r == nil || e.Display.Progress {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.enter(c)
	switch shown := e.Display; {
	case e.Stream == worker.Stdout:
		r.streams[0].write(e.Text, maxSaved+r.extra[c])
	case e.Stream == worker.Stderr:
		r.streams[1].write(e.Text, maxSaved+r.extra[c])
	case shown.Update:
		for _, o := range r.live[shown.ID] {
			o.Data = shown.Bundle
		}
	default:
		o := &notebook.Output{Type: notebook.Display, Data: shown.Bundle}
		if shown.ID != "" {
			r.live[shown.ID] = append(r.live[shown.ID], o)
		}
		r.flush()
		c.Outputs = append(c.Outputs, o)
	}
}

func (r *record) result(c *notebook.Cell, value display.Bundle) {
	r.add(c, &notebook.Output{Type: notebook.Result, Data: value})
}

func (r *record) fail(c *notebook.Cell, e *dsl.Error) {
	r.add(c, &notebook.Output{Type: notebook.Error, Name: string(e.Kind), Text: e.Message, Traceback: e.Traceback})
}

// finish saves the last text.
func (r *record) finish() { r.add(nil, nil) }

func (r *record) add(c *notebook.Cell, o *notebook.Output) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.enter(c); c != nil {
		r.flush()
		c.Outputs = append(c.Outputs, o)
	}
}

func (r *record) enter(c *notebook.Cell) {
	if c != r.cell {
		r.flush()
		r.cell, r.streams[0].total, r.streams[1].total = c, 0, 0
	}
}

func (r *record) flush() {
	for i := range r.streams {
		if s := &r.streams[i]; len(s.text) > 0 {
			text := strings.ToValidUTF8(string(s.text), "\uFFFD")
			r.cell.Outputs = append(r.cell.Outputs, &notebook.Output{Type: notebook.Stream, Name: s.name, Text: text})
			s.text = s.text[:0]
		}
	}
}

func (s *stream) write(text string, limit int) {
	room := limit - s.total
	s.total += len(text)
	if room >= len(text) {
		s.text = append(s.text, text...)
	} else if room >= 0 {
		s.text = fmt.Appendf(s.text, "%s%sthis cell printed more than %d MiB.]\n", text[:room], notSaved, limit>>20)
	}
}
