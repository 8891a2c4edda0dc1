package sim

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/stdlib/plot"
)

// addFault draws what happens to the message that has just been sent.
func (s *sketch) addFault(e Event) {
	m := s.sending
	switch {
	case m == nil:
	case e.Kind == Altered:
		m.Altered = true
	case e.Kind == Duplicated:
		twin := *m
		twin.Duplicate = true
		s.launch(&twin, e)
	default:
		m.Fate, m.Arrived = plot.Lost, int64(e.Due)
		delete(s.flying, e.Serial)
	}
}

// foresee says when and how a message ends, since the sketch may not get to see that.
func (s *sketch) foresee(to, due int, shown bool) (int, plot.Fate) {
	r := s.run
	if pause, paused := r.pauses.at(to, due); paused {
		due = pause.To
		if due == Never {
			return r.end + 1, plot.InFlight
		}
		// A node that crashes during a pause loses its backlog, even if it restarts at once.
		if slices.ContainsFunc(r.outages[to], func(o Span) bool { return o.From == due }) {
			return due, plot.Lost
		}
	}
	switch f := r.failure; {
	case due > r.stoppedAt:
		return due, plot.InFlight
	case r.Down(to, due):
		return due, plot.Lost
	case f != nil && due >= f.Time && (shown || due > f.Time):
		return due, plot.InFlight
	}
	return due, plot.Delivered
}

// addConditions draws the faults that are no events: what is so when the window opens, and what the scenario says.
func (s *sketch) addConditions(t *plot.Timeline) {
	r := s.run
	for lane, id := range s.ids {
		for kind, spans := range []spans{plot.Crash: r.outages, plot.Pause: r.pauses} {
			if span, ok := spans.at(id, s.from-1); ok {
				t.Marks = append([]plot.Mark{{Lane: lane, Time: int64(span.From), Kind: plot.MarkKind(kind)}}, t.Marks...)
			}
		}
		t.Remarks = append(t.Remarks, r.remark(id))
	}
	if strings.Join(t.Remarks, "") == "" {
		t.Remarks = nil
	}
	for _, p := range r.plan.partitions[:r.Faults.Partitions] {
		if p.From <= s.to && p.To > s.from {
			drawn := plot.Partition{From: int64(p.From), To: int64(p.To), OneWay: p.oneWay}
			for _, id := range s.ids {
				drawn.Groups = append(drawn.Groups, p.groups[id])
			}
			t.Partitions = append(t.Partitions, drawn)
		}
	}
	if gst := r.scenario.gst; r.scenario.bound > 0 && gst > s.from && gst <= s.to {
		t.Milestones = []plot.Milestone{{Time: int64(gst), Label: "stable from here"}}
	}
}

// remark says what is special about a node.
func (r *Result) remark(id int) string {
	var parts []string
	if r.Byzantine(id) {
		parts = append(parts, "Byzantine")
	}
	clock := r.plan.clockOf(r.member(id))
	if clock.offset != 0 {
		parts = append(parts, fmt.Sprintf("offset %+d", clock.offset))
	}
	if clock.drift != 0 {
		parts = append(parts, fmt.Sprintf("drift %+.2g%%", 100*clock.drift))
	}
	return strings.Join(parts, ", ")
}
