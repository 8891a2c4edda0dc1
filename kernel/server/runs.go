package server

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/kernel"
	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/kernel/outputs"
	"github.com/gophernb/gophernb/stdlib/display"
)

// The states of a run.
const (
	queued  = "queued"
	running = "running"
	done    = "done"
)

// A run is one execution of a cell that a page has asked for.
type run struct {
	ID    string    `json:"id"` // of the request
	Cell  cellPlace `json:"cell"`
	Code  string    `json:"code"`
	State string    `json:"state"`
	Count int       `json:"count"`
	// WantsInput says that the cell waits for a line from the user.
	WantsInput bool `json:"wantsInput"`

	header  string
	turn    int // orders the runs
	began   time.Time
	area    *notebook.Cell // what the reducer files the outputs under
	changed int            // the number of the last message that has changed the outputs
	unsaved bool
}

// A cellPlace names a cell. The index helps to find it in a file whose cells have no ids.
type cellPlace struct {
	ID    string `json:"id"`
	Index int    `json:"index"`
}

// A runLog follows the runs of one kernel, so that their outputs do not depend on any page staying open.
// A page that joins is told of the runs, and [host.keepOutputs] saves what no page has.
// The lock of its relay covers it.
type runLog struct {
	byHeader  map[string]*run // A message carries its request's header as its parent, byte for byte.
	byCell    map[string]*run // the run that has begun last
	byDisplay map[string]*run
	reducer   outputs.Reducer
	turns     int
	// news says that there may be more to save than at the last attempt.
	news bool
}

func newRunLog() *runLog {
	return &runLog{byHeader: map[string]*run{}, byCell: map[string]*run{}, byDisplay: map[string]*run{}}
}

// request notes a message from a page, and reports whether it starts a run.
// The page names the cell in the header, so that each page can tell which cell a message belongs to.
func (l *runLog) request(m kernel.Message) bool {
	var header struct {
		ID   string     `json:"msg_id"`
		Type string     `json:"msg_type"`
		Cell *cellPlace `json:"gophernb_cell"`
	}
	var content struct{ Code string }
	if json.Unmarshal(m.Header, &header) != nil || json.Unmarshal(m.Content, &content) != nil {
		return false // The kernel will refuse it.
	}
	if header.Type != "execute_request" || header.Cell == nil {
		return false
	}
	l.turns++
	l.byHeader[string(m.Header)] = &run{
		ID: header.ID, Cell: *header.Cell, Code: content.Code, State: queued,
		header: string(m.Header), turn: l.turns, area: &notebook.Cell{},
	}
	return true
}

// echo returns the message that shows a line of input among the outputs, if a cell waits for that line.
func (l *runLog) echo(reply kernel.Message) (kernel.Message, bool) {
	const endOfInput = "\x04"
	var line struct{ Value string }
	_ = json.Unmarshal(reply.Content, &line) // The page has written it.
	for _, r := range l.byCell {
		if r.WantsInput {
			r.WantsInput = false
			shown := worker.Event{Stream: worker.Stdout, Text: line.Value + "\n"}
			m := pageMessage("stream", r.header, object{"name": shown.Stream, "text": shown.Text})
			m.Shown = &shown
			return m, line.Value != endOfInput
		}
	}
	return kernel.Message{}, false
}

// pageMessage makes a message that comes from the server, and not from the kernel.
func pageMessage(kind, parent string, content object) kernel.Message {
	return kernel.Message{
		Channel: kernel.IOPub, Header: marshal(object{"msg_id": newID(), "msg_type": kind}),
		Parent: []byte(parent), Metadata: []byte("{}"), Content: marshal(content),
	}
}

// note takes in a message from the kernel.
func (l *runLog) note(e entry) {
	r := l.byHeader[string(e.Parent)]
	if e.Type == "update_display_data" { // Any cell may update a display.
		r = l.byDisplay[e.Shown.Display.ID]
	}
	if r == nil {
		return
	}
	if e.Shown != nil {
		l.show(r, e)
		return
	}
	var content struct {
		State         string `json:"execution_state"`
		Count         int    `json:"execution_count"`
		Ename, Evalue string
		Traceback     []string
		Payload       []struct{ Data display.Bundle }
	}
	_ = json.Unmarshal(e.Content, &content) // The kernel has written it.
	switch e.Type {
	case "status":
		if content.State == "idle" {
			l.end(r)
		}
	case "input_request":
		r.WantsInput = true
	case "execute_input":
		l.begin(r, content.Count)
		l.change(r, e.number)
	case "clear_output":
		l.reducer.Take(r.area)
		l.change(r, e.number)
	case "error":
		l.reducer.Add(r.area, &notebook.Output{
			Type: notebook.Error, Name: content.Ename, Text: content.Evalue, Traceback: content.Traceback,
		})
		l.change(r, e.number)
	case "execute_reply":
		for _, help := range content.Payload {
			l.reducer.Add(r.area, &notebook.Output{Type: notebook.Display, Data: help.Data})
			l.change(r, e.number)
		}
	}
}

func (l *runLog) show(r *run, e entry) {
	shown := e.Shown.Display
	switch {
	case shown.Progress:
		return
	case e.Type == "execute_result":
		l.reducer.Add(r.area, outputs.Value(shown.Bundle))
	default:
		l.reducer.Event(r.area, *e.Shown)
	}
	if shown.ID != "" {
		l.byDisplay[shown.ID] = r
	}
	l.change(r, e.number)
}

func (l *runLog) change(r *run, number int) { r.changed, r.unsaved, l.news = number, true, true }

// begin makes r the run whose outputs its cell has.
func (l *runLog) begin(r *run, count int) {
	if earlier := l.byCell[r.Cell.ID]; earlier != nil {
		delete(l.byHeader, earlier.header)
		maps.DeleteFunc(l.byDisplay, func(_ string, owner *run) bool { return owner == earlier })
		l.reducer.Take(earlier.area)
	}
	l.byCell[r.Cell.ID] = r
	r.State, r.Count, r.began = running, count, time.Now()
}

// end keeps a run that has begun, since its goroutines may go on printing.
func (l *runLog) end(r *run) {
	if r.State == queued {
		delete(l.byHeader, r.header)
	}
	r.State, r.WantsInput = done, false
}

func (l *runLog) endAll() {
	for _, r := range l.byHeader {
		l.end(r)
	}
}

// savedThrough notes that the file has the outputs as they were after the message with this number.
func (l *runLog) savedThrough(number int) {
	for _, r := range l.byCell {
		r.unsaved = r.changed > number
	}
	l.news = true
}

// A result is a run as it is at one moment.
type result struct {
	run
	outputs []*notebook.Output
}

// unsaved returns the runs whose outputs the file lacks, in order.
func (l *runLog) unsaved() (results []result) {
	for _, r := range l.inOrder() {
		if r.unsaved {
			results = append(results, result{*r, l.reducer.Peek(r.area)})
		}
	}
	l.news = false
	return results
}

// saved notes that the file has these results. A run that has gone on since stays unsaved.
func (l *runLog) saved(results []result) {
	for _, saved := range results {
		if r := l.byHeader[saved.header]; r != nil && r.changed == saved.changed {
			r.unsaved = false
		}
	}
}

func (l *runLog) inOrder() []*run {
	return slices.SortedFunc(maps.Values(l.byHeader), func(a, b *run) int { return cmp.Compare(a.turn, b.turn) })
}

// A report tells a page of a run. It has the outputs only if the file may lack some.
type report struct {
	run
	Milliseconds int64          `json:"milliseconds"`
	Result       object         `json:"result,omitzero"` // a cell with the outputs
	Displays     map[string]int `json:"displays"`        // which of the outputs can be updated, by their ids
}

// summary returns the first message for a page that joins.
func (l *runLog) summary() kernel.Message {
	reports := []report{}
	for _, r := range l.inOrder() {
		told := report{run: *r}
		if r.State == running {
			told.Milliseconds = time.Since(r.began).Milliseconds()
		}
		if r.unsaved || r.State == running {
			cell := notebook.Cell{Type: notebook.Code, Count: r.Count, Outputs: l.reducer.Peek(r.area)}
			told.Result, told.Displays = cell.Joined(), l.reducer.Displays(r.area)
		}
		reports = append(reports, told)
	}
	return pageMessage("gophernb_runs", "{}", object{"runs": reports})
}
