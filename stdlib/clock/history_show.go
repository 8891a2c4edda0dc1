package clock

import (
	"cmp"
	"fmt"
	"slices"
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
	return h.annotate(h.run.Timeline(), "Events by node and number", func(place int) string { return h.at(int32(place)).String() })
}

// Lamports returns the run's timeline with each event's Lamport stamp.
func (h *History) Lamports() plot.Timeline {
	return h.annotate(h.run.Timeline(), "Lamport stamps", func(place int) string { return fmt.Sprint(h.events[place].lamport) })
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
	n, _ := slices.BinarySearchFunc(h.events, t.End+1, func(e event, end int64) int { return cmp.Compare(int64(e.time), end) })
	return n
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
			t.Marks = append(t.Marks, plot.Mark{Lane: int(e.lane), Time: int64(e.time), Step: e.step, Label: label(place)})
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
	return e.Kind == sim.Sent || e.Kind == sim.Decided || e.Kind == sim.Noted || e.Kind == sim.StateChanged && e.Value != ""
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
				log, separator = strconv.AppendInt(append(log, `":`...), int64(events), 10), `, "`
			}
		}
		log = append(append(append(log, "}\n"...), story...), '\n')
	}
	return string(log)
}
