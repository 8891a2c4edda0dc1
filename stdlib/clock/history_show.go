package clock

import (
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// Display draws [History.Vectors].
func (h *History) Display() display.Bundle { return h.Vectors().Display() }

// Names returns the run's timeline with each event's name, as in 2.5.
func (h *History) Names() plot.Timeline {
	name := func(place int) string { return h.at(int32(place)).String() }
	return h.annotate(h.run.Timeline(), "Events by node and number", name)
}

// Lamports returns the run's timeline with each event's Lamport stamp.
func (h *History) Lamports() plot.Timeline {
	stamp := func(place int) string { return fmt.Sprint(h.events[place].lamport) }
	return h.annotate(h.run.Timeline(), "Lamport stamps", stamp)
}

// Vectors returns the run's timeline with each event's vector stamp, which has a count for each lane, from the top.
func (h *History) Vectors() plot.Timeline {
	t := h.run.Timeline()
	lanes := len(t.Lanes)
	counts := h.count(h.drawn(t), lanes)
	return h.annotate(t, "Vector stamps", func(place int) string { return tuple(counts[place*lanes:][:lanes]) })
}

func tuple(counts []int32) string { return strings.ReplaceAll(fmt.Sprint(counts), " ", ",") }

// drawn returns the number of events up to the end of the timeline.
func (h *History) drawn(t plot.Timeline) int {
	return sort.Search(len(h.events), func(i int) bool { return int64(h.events[i].time) > t.End })
}

// annotate labels each event of t, and takes away the labels that would compete for room.
func (h *History) annotate(t plot.Timeline, title string, label func(place int) string) plot.Timeline {
	t.Title = title
	t.Marks = slices.DeleteFunc(t.Marks, func(m plot.Mark) bool { return m.Kind == plot.Annotation })
	for i := range t.Holds {
		t.Holds[i].Label = ""
	}
	for place, e := range h.events[:h.drawn(t)] {
		if int(e.lane) < len(t.Lanes) {
			mark := plot.Mark{Lane: int(e.lane), Time: int64(e.time), Step: e.step, Label: label(place)}
			t.Marks = append(t.Marks, mark)
		}
	}
	return t
}

// Table lists the events with their stamps. A vector has a count for each node, in the scenario's order.
func (h *History) Table() *plot.Table {
	h.vectors()
	t := plot.NewTable("event", "time", "Lamport", "vector", "what happened")
	for place, story := range h.stories() {
		e := h.at(int32(place))
		t.Add(e.String(), e.Time, int(e.Lamport), tuple(h.vector(e.place)), story)
	}
	return t
}

// stories describes each event in one line.
func (h *History) stories() []string {
	var stories []string
	var parts []string
	step := 0
	end := func() {
		if parts != nil {
			stories = append(stories, strings.Join(strings.Fields(strings.Join(parts, "; ")), " "))
		}
	}
	for e := range h.run.Events() {
		if begins(e) {
			end()
			parts, step = parts[:0], e.Step
		}
		if begins(e) || e.Step == step && told(e) {
			_, what, _ := strings.Cut(e.String(), fmt.Sprintf("node %d ", e.Node))
			parts = append(parts, what)
		}
	}
	end()
	return stories
}

// told tells whether an entry of a trace is a handler's action that is worth telling.
func told(e sim.Event) bool {
	switch e.Kind {
	case sim.Sent, sim.Decided, sim.Noted:
		return true
	case sim.StateChanged:
		return e.Value != ""
	}
	return false
}

// shivizPattern is the expression by which ShiViz splits the log into events.
const shivizPattern = `(?<host>\S*) (?<clock>{.*})\n(?<event>.*)`

// ShiViz returns the history as a log file for the ShiViz viewer. The node with id 3 is the host "node3".
func (h *History) ShiViz() string {
	if len(h.vectors()) == 0 {
		fail("the run has no events, and ShiViz reads no empty log")
	}
	log := []byte(shivizPattern + "\n\n")
	host := func(lane int) { log = strconv.AppendInt(append(log, "node"...), int64(h.ids[lane]), 10) }
	for place, story := range h.stories() {
		host(int(h.events[place].lane))
		separator := ` {"`
		for lane, events := range h.vector(int32(place)) {
			if events > 0 { // ShiViz refuses a count of 0
				log = append(log, separator...)
				host(lane)
				log = strconv.AppendInt(append(log, `":`...), int64(events), 10)
				separator = `, "`
			}
		}
		log = append(append(append(log, "}\n"...), story...), '\n')
	}
	return string(log)
}
