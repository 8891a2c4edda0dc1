package sim

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gophernb/gophernb/stdlib/plot"
)

// A View says which part of a run to draw, and what to add to it. The zero View is the whole run, as far as it fits.
//
// Its functions are called in the order of the trace, for the events of all nodes from the start of the run,
// so they may keep count as they go. Each gets an event once.
type View struct {
	Title string
	// From and To are times. If both are zero, the view goes to the end of the run.
	From, To int
	// IDs are the nodes to draw, top to bottom; by default the first ones.
	IDs []int
	// Apart gives each event its own dot. Otherwise all that one call of a handler does is one dot.
	Apart bool
	// Label returns the text to write at an event, such as a logical clock, or "". A dot shows its last.
	Label func(e Event) string
	// Marked is asked about each Sent event, and tells whether its arrow should stand out.
	Marked func(sent Event) bool
	// Hide leaves an event out: a Sent with its arrow, a TimerSet with its bow, a state, a note and so on.
	Hide func(e Event) bool
	Cuts []Cut
}

// A Cut is a line across the lanes. It has either Times or Holds.
type Cut struct {
	Label string
	// Times has, by id, the time just after which the line passes. A node without one has nothing before the line.
	Times map[int]int
	// Holds tells whether an event is before the line, which passes each lane just after the last such event.
	Holds func(e Event) bool
}

// Draw returns the timeline of a view. It stops early where it would be too crowded. If the trace that it needs
// was not kept, Draw replays the run, and panics with an [*Error] if the replay differs.
func (r *Result) Draw(v View) plot.Timeline {
	if v.To == 0 {
		v.To = r.end
	}
	return r.draw("Draw", v)
}

func (r *Result) draw(method string, v View) plot.Timeline {
	if v.From < 0 || v.To < v.From || v.From > r.end {
		panic(fmt.Errorf("sim: %s(%d, %d): the times must be in order, and the run goes from 0 to %d", method, v.From, v.To, r.end))
	}
	if len(v.IDs) > plot.MaxLanes {
		panic(fmt.Errorf("sim: %s: a timeline draws at most %d nodes, not %d", method, plot.MaxLanes, len(v.IDs)))
	}
	if len(v.IDs) == 0 {
		v.IDs = r.first(plot.MaxLanes)
	}
	s := r.newSketch(v.IDs, v.From, min(v.To, r.end))
	s.view = v
	for _, c := range v.Cuts {
		s.cuts = append(s.cuts, s.newCut(c))
	}
	return s.draw()
}

// asks tells whether the view has functions, which need every node's events.
func (v *View) asks() bool {
	return v.Label != nil || v.Marked != nil || v.Hide != nil || slices.ContainsFunc(v.Cuts, func(c Cut) bool { return c.Holds != nil })
}

func (s *sketch) newCut(c Cut) plot.Cut {
	if (c.Times == nil) == (c.Holds == nil) {
		panic(fmt.Errorf("sim: Draw: the cut %q needs either Times or Holds", c.Label))
	}
	cut := plot.Cut{Label: c.Label, Times: slices.Repeat([]int64{int64(s.from) - 1}, len(s.ids))}
	if c.Holds != nil {
		cut.Steps = make([]int, len(s.ids))
	}
	for _, id := range slices.Sorted(maps.Keys(c.Times)) {
		if lane := s.lane(s.run.member(id).id); lane != plot.Elsewhere {
			cut.Times[lane] = int64(c.Times[id])
		}
	}
	return cut
}

// consult puts an event to the view's functions, and then draws it as they say.
func (s *sketch) consult(e Event) {
	v, lane, drawn := &s.view, s.lane(e.Node), e
	if v.Apart {
		// A fault or a discard belongs to the dot of its message.
		if e.Kind != Discarded && (e.Kind < Dropped || e.Kind == Withheld) || e.Kind == Overtaken {
			s.dots++
		}
		if drawn.Step = s.dots; e.Kind == Overtaken {
			s.dots--
		}
	}
	for i, c := range v.Cuts {
		if c.Holds != nil && c.Holds(e) && lane != plot.Elsewhere {
			s.cuts[i].Times[lane], s.cuts[i].Steps[lane] = int64(e.Time), drawn.Step
		}
	}
	text := ""
	if v.Label != nil {
		text = v.Label(e)
	}
	marked := e.Kind == Sent && v.Marked != nil && v.Marked(e)
	if v.Hide != nil && v.Hide(e) {
		switch e.Kind {
		case Sent:
			s.sending = nil
		case Received, Lost, Dropped, Blocked, Altered, Overtaken: // an arrow that is drawn shows its true fate
			s.add(drawn)
		}
		return
	}
	s.add(drawn)
	if m := s.sending; marked && m != nil {
		m.Marked = true
	}
	if text != "" && lane != plot.Elsewhere {
		s.annotate(plot.Mark{Lane: lane, Time: int64(e.Time), Step: drawn.Step, Label: text})
	}
}

func (s *sketch) annotate(mark plot.Mark) {
	if i := s.lastLabel - 1; i >= 0 && s.marks[i].Lane == mark.Lane && s.marks[i].Time == mark.Time && s.marks[i].Step == mark.Step {
		s.marks[i] = mark
	} else if s.admitsMark(int(mark.Time)) {
		s.marks = append(s.marks, mark)
		s.lastLabel = len(s.marks)
	}
}
