package check

import (
	"fmt"
	"html"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/stdlib/check/internal/capture"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/internal/search"
	"github.com/gophernb/gophernb/stdlib/plot"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// A story is what a report keeps of a schedule, so that the model can be freed.
type story struct {
	rows       []row
	timed      bool
	failed     int              // the index of the node whose handler went wrong, or -1
	loop       int              // the time at which a loop begins, or -1
	partitions []plot.Partition // with a group for each node
	failure    *sim.Error       // of a hunt
	calm       int              // when the faults of a hunt end
	isTail     bool             // the rows are only the last events of the run
}

// A row is one call of a handler, or one fault.
type row struct {
	time, id     int
	event, state string
	changes      []string // the fields that have new values
}

func (m *model) tell(r *Report, path search.Path, loop int) {
	t := m.newWorker().trace(path.States(m.initial), path)
	r.Schedule, r.Run = t.String(), t.run()
	r.story = &story{timed: m.timed, failed: -1, loop: -1}
	if loop > 0 {
		r.story.loop = 0
		if before := len(path) - loop; before > 0 {
			r.story.loop = t.steps[before-1].time
		}
	}
	for _, s := range t.steps {
		r.story.rows = append(r.story.rows, m.rowsOf(s)...)
		switch s.kind() {
		case split:
			p := plot.Partition{From: int64(s.time), To: int64(r.Run.End() + 1)}
			for i := range m.n {
				p.Groups = append(p.Groups, s.subject()>>i&1)
			}
			r.story.partitions = append(r.story.partitions, p)
		case heal:
			r.story.partitions[len(r.story.partitions)-1].To = int64(s.time)
		}
	}
}

// rowsOf describes one step of a schedule.
func (m *model) rowsOf(s step) (rows []row) {
	kind := s.kind()
	event := moveNames[kind]
	switch kind {
	case split:
		return []row{{time: s.time, id: sim.NoNode, event: fmt.Sprintf("a partition cuts off %v", m.side(s.move))}}
	case heal:
		return []row{{time: s.time, id: sim.NoNode, event: "the partition heals"}}
	}
	if s.isOnLink() {
		ends := m.stage.Links[s.subject()]
		message := m.decode(m.letters.items[s.letter].value)
		event = fmt.Sprintf("%s from %d", sim.Label(message), m.stage.IDs[ends[0]])
		if kind == duplicate {
			event += ", which will come again"
		} else if len(s.acts) == 0 {
			rows = append(rows, row{time: s.time, id: m.stage.IDs[ends[1]], event: event + " is lost"})
		}
	}
	for _, a := range s.acts {
		locals := m.locals[a.node].items
		before := m.restore(locals[a.local], capture.Style{})
		after := m.restore(locals[a.after], capture.Style{})
		x := row{time: s.time, id: m.stage.IDs[a.node], event: event, state: after.label}
		if a.kind == fire {
			x.event += " " + sim.TypeName(before.timers[a.which].value)
		}
		for _, c := range a.choices {
			x.event += fmt.Sprintf(", Rand(%d) = %d", c.of, c.value)
		}
		if a.midway {
			x.event += "; the node crashes before its handler has ended"
		}
		x.changes = changed(fields(m.nodeOf(a.node, before)), fields(m.nodeOf(a.node, after)))
		rows = append(rows, x)
	}
	return rows
}

// changed returns the fields that have new values.
func changed(before, after []string) []string {
	return slices.DeleteFunc(slices.Clone(after), func(f string) bool { return slices.Contains(before, f) })
}

// fields lists a node's fields as name=value, with those of the nodes and structs inside it.
func fields(node sim.Node) (list []string) {
	var add func(path string, v reflect.Value, depth int)
	add = func(path string, v reflect.Value, depth int) {
		inner := v
		for range 2 {
			if kind := inner.Kind(); kind == reflect.Interface || kind == reflect.Pointer {
				inner = inner.Elem()
			}
		}
		switch {
		case v.Type() == reflect.TypeFor[sim.Timer]() || v.Type() == reflect.TypeFor[*sim.Ctx]():
		case inner.Kind() == reflect.Struct && inner.CanAddr() && depth < 3:
			for i := range inner.NumField() {
				// Going through the address makes an unexported field readable.
				f := inner.Field(i)
				readable := reflect.NewAt(f.Type(), f.Addr().UnsafePointer()).Elem()
				add(strings.TrimPrefix(path+"."+inner.Type().Field(i).Name, "."), readable, depth+1)
			}
		case inner.IsValid():
			list = append(list, path+"="+sim.Label(v.Interface()))
		default:
			list = append(list, path+"=nil")
		}
	}
	if node != nil && sim.TypeName(node) != "processNode" { // A process has no fields to show.
		add("", reflect.ValueOf(node), 0)
	}
	return list
}

func (r *Report) needSchedule(method string) {
	if r.story == nil {
		fail("%s: the report has no schedule; its verdict is %v", method, r.Verdict)
	}
}

// Table lists the steps of the schedule, and how each changed its node's fields. It panics if there is no schedule.
func (r *Report) Table() *plot.Table {
	r.needSchedule("Table")
	t := plot.NewTable("step", "node", "event", "state", "fields that change")
	if r.story.timed {
		t.Columns[0] = "time"
	}
	if r.story.failure != nil {
		t.Columns[4] = "outputs"
	}
	for _, x := range r.story.rows {
		var node any = x.id
		if x.id == sim.NoNode {
			node = ""
		}
		t.Add(x.time, node, x.event, x.state, strings.Join(x.changes, ", "))
	}
	return t
}

// Transcript returns the table of steps and the text that replays them, or "" if there is no schedule.
func (r *Report) Transcript() string {
	if r.story == nil {
		return ""
	}
	return r.Table().String() + "\n" + r.replayText()
}

// Timeline draws the schedule, or the end of a long one. It panics if there is none.
func (r *Report) Timeline() plot.Timeline {
	r.needSchedule("Timeline")
	if r.story.failure != nil {
		return r.huntTimeline()
	}
	end := sim.Moment{Node: sim.NoNode, Time: r.Run.End()}
	if r.story.failed >= 0 {
		end = sim.Moment{Node: r.Run.IDs()[r.story.failed], Time: r.Run.Time}
	}
	focus := []sim.Moment{end}
	if r.story.loop >= 0 {
		focus = append(focus, sim.Moment{Node: sim.NoNode, Time: min(r.story.loop, r.Run.End())})
	}
	t := r.Run.Draw(sim.View{Title: r.title, Focus: focus})
	t.Note = strings.TrimSpace(strings.Join(r.details(), " ") + " " + t.Note)
	t.Partitions = append(t.Partitions, r.story.partitions...)
	if !r.story.timed {
		t.TimeLabel = "step"
	}
	isFailed := func(name string) bool { return strings.Fields(name)[0] == strconv.Itoa(end.Node) }
	if lane := slices.IndexFunc(t.Lanes, isFailed); lane >= 0 {
		last := 0
		for e := range r.Run.Events() {
			last = e.Step
		}
		t.Marks = append(t.Marks, plot.Mark{Lane: lane, Time: int64(end.Time), Step: last, Kind: plot.Failure})
	}
	if r.story.loop >= 0 {
		t.Milestones = append(t.Milestones, plot.Milestone{Time: int64(r.story.loop), Label: "repeats from here"})
	}
	return t
}

// Display shows the summary and, if there is a schedule, its timeline, its table and the text that replays it.
func (r *Report) Display() display.Bundle {
	if r.story == nil || len(r.story.rows) == 0 {
		return display.Bundle{display.Text: r.String()}
	}
	b := r.Timeline().Display()
	b[display.Text] = r.String()
	b[display.HTML] += r.Table().Display()[display.HTML]
	b[display.HTML] += `<pre style="white-space:pre-wrap">` + html.EscapeString(r.replayText()) + "</pre>"
	return b
}
