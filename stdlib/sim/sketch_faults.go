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
	// A message to a lane that is due at the very time of a failure counts as delivered once land has seen it.
	f := r.failure
	afterFailure := f != nil && (due > f.Time || due == f.Time && shown)
	switch {
	case due > r.stoppedAt:
		return due, plot.InFlight
	case r.Down(to, due):
		return due, plot.Lost
	case afterFailure:
		return due, plot.InFlight
	}
	return due, plot.Delivered
}

// addScenario draws the faults that are no events: odd nodes, partitions and the stabilisation time.
func (s *sketch) addScenario(t *plot.Timeline) {
	r := s.run
	for _, id := range s.ids {
		t.Remarks = append(t.Remarks, r.remark(id))
	}
	if strings.Join(t.Remarks, "") == "" {
		t.Remarks = nil
	}
	for _, p := range r.plan.partitions[:r.Faults.Partitions] {
		if p.From <= s.to && p.To > s.from() {
			drawn := plot.Partition{From: int64(p.From), To: int64(p.To), OneWay: p.oneWay}
			for _, id := range s.ids {
				drawn.Groups = append(drawn.Groups, p.groups[id])
			}
			t.Partitions = append(t.Partitions, drawn)
		}
	}
	if gst := r.scenario.gst; r.scenario.bound > 0 && gst > s.from() && gst <= s.to {
		t.Milestones = []plot.Milestone{{Time: int64(gst), Label: "stable from here"}}
	}
}

// addFailure marks where a failed run ended, if that is in the window.
func (s *sketch) addFailure(t *plot.Timeline) {
	e := s.run.failure
	if e == nil || e.Time < s.from() || e.Time > s.to || s.lane(e.Node) == plot.Elsewhere {
		return
	}
	mark := plot.Mark{Lane: s.lane(e.Node), Time: int64(e.Time), Step: s.run.steps, Kind: plot.Failure, Label: "failed"}
	if s.view.Apart {
		mark.Step = s.dots
	}
	t.Marks = append(t.Marks, mark)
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
