// Package outputs reduces the events of running cells to the outputs that a notebook stores.
// Saved notebooks, exports, the tables of grids and --check all get their outputs from its [Reducer].
package outputs

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/notice"
	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/kernel/terminal"
	"github.com/gophernb/gophernb/stdlib/display"
)

// MaxText is how many bytes of each stream of a cell are stored. More would choke a browser.
const MaxText = 4 << 20

// NotSaved starts the remark that ends a stream which is cut.
const NotSaved = "\n[The rest is not saved: "

// Value returns the output for the value of a cell's last expression.
func Value(value display.Bundle) *notebook.Output {
	return &notebook.Output{Type: notebook.Result, Data: value}
}

// Failure returns the output for a cell's error.
func Failure(e *dsl.Error) *notebook.Output {
	return &notebook.Output{Type: notebook.Error, Name: string(e.Kind), Text: e.Message, Traceback: e.Traceback}
}

// A Reducer collects the outputs of the cells of one run. The events of different cells may be interleaved,
// because a goroutine goes on printing under the cell that started it. The zero value is ready for use.
//
// Standard output and error come through separate pipes, so the order between them varies from run to run.
// To keep files the same, what a cell prints between two displays is stored as its standard output
// followed by its standard error.
type Reducer struct {
	// Limit, if set, returns how many bytes of each stream of a cell are stored, in place of [MaxText].
	Limit func(*notebook.Cell) int

	mu    sync.Mutex
	areas map[*notebook.Cell]*area
	live  map[string][]*notebook.Output // The displays that can be updated, by their ID.
}

// An area is the place under one cell.
type area struct {
	outputs        []*notebook.Output
	stdout, stderr stream
	displays       map[string]int // The indexes of the outputs that can be updated, by their ID.
}

// Event applies one event of the cell c. Progress reports and marks leave no output.
func (r *Reducer) Event(c *notebook.Cell, e worker.Event) {
	shown := e.Display
	if shown.Progress || shown.Mark != 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case e.Stream != "":
		text, cleared := terminal.AfterClear(e.Text)
		if cleared {
			r.forget(c)
		}
		r.area(c).write(e.Stream, text)
	case shown.Update:
		for _, o := range r.live[shown.ID] {
			o.Data = shown.Bundle
		}
	default:
		o := &notebook.Output{Type: notebook.Display, Data: shown.Bundle}
		a := r.area(c)
		a.add(o)
		if shown.ID != "" {
			a.displays[shown.ID] = len(a.outputs) - 1
			r.live[shown.ID] = append(r.live[shown.ID], o)
		}
	}
}

// Add adds a [Value] or a [Failure] to the outputs of c.
func (r *Reducer) Add(c *notebook.Cell, o *notebook.Output) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.area(c).add(o)
}

// Take returns the outputs of c, and forgets them. Call it when no more events can come.
func (r *Reducer) Take(c *notebook.Cell) []*notebook.Output {
	r.mu.Lock()
	defer r.mu.Unlock()
	a := r.area(c)
	r.forget(c)
	return a.finish()
}

// Peek returns what [Reducer.Take] would, while more events may come.
func (r *Reducer) Peek(c *notebook.Cell) []*notebook.Output {
	r.mu.Lock()
	defer r.mu.Unlock()
	a := r.area(c)
	twin := area{stdout: a.stdout.clone(), stderr: a.stderr.clone()}
	for _, o := range a.outputs {
		own := *o
		twin.outputs = append(twin.outputs, &own)
		for _, s := range []*stream{&twin.stdout, &twin.stderr} {
			if s.cut == o {
				s.cut = &own
			}
		}
	}
	return twin.finish()
}

// Displays returns the indexes of the outputs of c that can be updated, by their ID.
func (r *Reducer) Displays(c *notebook.Cell) map[string]int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.area(c).displays)
}

func (r *Reducer) forget(c *notebook.Cell) {
	a := r.area(c)
	delete(r.areas, c)
	for id, i := range a.displays {
		r.live[id] = slices.DeleteFunc(r.live[id], func(o *notebook.Output) bool { return o == a.outputs[i] })
	}
}

func (r *Reducer) area(c *notebook.Cell) *area {
	if r.areas == nil {
		r.areas, r.live = map[*notebook.Cell]*area{}, map[string][]*notebook.Output{}
	}
	if r.areas[c] == nil {
		limit := MaxText
		if r.Limit != nil {
			limit = r.Limit(c)
		}
		r.areas[c] = &area{
			stdout: stream{name: worker.Stdout, room: limit},
			stderr: stream{name: worker.Stderr, room: limit},

			displays: map[string]int{},
		}
	}
	return r.areas[c]
}

func (a *area) write(name, text string) {
	if name == worker.Stderr {
		a.stderr.write(text)
	} else {
		a.stdout.write(text)
	}
}

func (a *area) add(o *notebook.Output) {
	if !notice.Is(o.Data) { // A notice comes at no fixed moment, so it must not split the text.
		a.flush()
	}
	a.outputs = append(a.outputs, o)
}

func (a *area) finish() []*notebook.Output {
	a.flush()
	a.stdout.explainCut()
	a.stderr.explainCut()
	return a.outputs
}

func (a *area) flush() {
	for _, s := range []*stream{&a.stdout, &a.stderr} {
		if o := s.take(); o != nil {
			a.outputs = append(a.outputs, o)
		}
	}
}

// A stream is the standard output or standard error of one cell.
type stream struct {
	name   string
	screen terminal.Screen // The text since the last display.
	room   int             // How many more bytes can be stored, with those on the screen.
	// rest is the hash of the text that found no room, and cut is the output that the text would have continued.
	// The hash lets --check compare what is not stored.
	rest hash.Hash
	cut  *notebook.Output
}

// clone returns a stream with the same text, which can be taken without a change to s.
func (s *stream) clone() stream {
	twin := stream{name: s.name, room: s.room, cut: s.cut}
	twin.screen.Write(s.screen.String())
	if rest, ok := s.rest.(hash.Cloner); ok {
		twin.rest, _ = rest.Clone() // SHA-256 can be cloned.
	}
	return twin
}

func (s *stream) write(text string) {
	const longestLine = 1 << 20
	s.screen.Write(text)
	if s.screen.Len() > s.room {
		s.drop(s.screen.Cut(s.room, s.screen.Len() < s.room+longestLine))
	}
}

func (s *stream) drop(text []byte) {
	if len(text) == 0 {
		return
	}
	if s.rest == nil {
		s.rest = sha256.New()
	}
	s.rest.Write(text)
}

// take empties the screen, and returns the output for its text, or nil.
func (s *stream) take() *notebook.Output {
	s.drop(s.screen.Cut(s.room, false))
	text := s.screen.String()
	s.screen = terminal.Screen{}
	s.room -= len(text)
	o := &notebook.Output{Type: notebook.Stream, Name: s.name, Text: strings.ToValidUTF8(text, "\uFFFD")}
	switch {
	case s.rest != nil && s.cut == nil:
		s.cut = o
	case text == "":
		return nil
	}
	return o
}

func (s *stream) explainCut() {
	if s.cut != nil {
		s.cut.Text += fmt.Sprintf("%sthis cell printed more than %d MiB. The hash of the rest is %.8x.]\n",
			NotSaved, MaxText>>20, s.rest.Sum(nil))
	}
}
