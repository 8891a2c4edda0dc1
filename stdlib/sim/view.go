package sim

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gophernb/gophernb/stdlib/plot"
)

// A View says which part of a run to draw, and what to add to it.
// The zero View is the whole run, as far as it fits.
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
	// Focus lists moments that the picture must show, with what leads to them, however long the run is.
	// Times far from all of them are left out where there is no room. Their nodes are among the default IDs.
	Focus []Moment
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
	room := plot.MaxMessages
	switch {
	case v.To != 0:
	case len(v.Focus) == 0:
		v.To = r.end
	case r.Messages <= room:
		v.To = max(r.keptEnd(), lastTime(v.Focus))
	default: // A long run is drawn only up to its focus, and less crowded.
		v.To, room = max(1, lastTime(v.Focus)), focusMessages
	}
	return r.draw("Draw", v, room)
}

func lastTime(moments []Moment) (time int) {
	for _, m := range moments {
		time = max(time, m.Time)
	}
	return time
}

func (r *Result) draw(method string, v View, room int) plot.Timeline {
	if v.From < 0 || v.To < v.From || v.From > r.end {
		panic(fmt.Errorf("sim: %s(%d, %d): the times must be in order, and the run goes from 0 to %d",
			method, v.From, v.To, r.end))
	}
	if len(v.IDs) > plot.MaxLanes {
		panic(fmt.Errorf("sim: %s: a timeline draws at most %d nodes, not %d", method, plot.MaxLanes, len(v.IDs)))
	}
	v.To = min(v.To, r.end)
	for _, m := range v.Focus {
		if m.Time < v.From || m.Time > v.To {
			panic(fmt.Errorf("sim: %s: the focus at time %d is not within the times %d to %d",
				method, m.Time, v.From, v.To))
		}
	}
	if len(v.IDs) == 0 {
		v.IDs = r.around(v.Focus)
	}
	return r.newSketch(v, room).draw()
}

// around returns as many ids as a timeline has lanes, in the scenario's order: the nodes in focus,
// then those the fewest links away from them, then the first ones.
func (r *Result) around(focus []Moment) []int {
	var chosen []int32
	choose := func(index int32) {
		if len(chosen) < plot.MaxLanes && !slices.Contains(chosen, index) {
			chosen = append(chosen, index)
		}
	}
	for _, m := range focus {
		if m.Node != NoNode {
			choose(r.member(m.Node).index)
		}
	}
	for i := 0; i < len(chosen); i++ {
		for k := range min(r.net.degree(chosen[i]), plot.MaxLanes) {
			choose(r.net.neighbor(chosen[i], k))
		}
	}
	for index := range r.first(plot.MaxLanes) {
		choose(int32(index))
	}
	slices.Sort(chosen)
	ids := make([]int, len(chosen))
	for i, index := range chosen {
		ids[i] = r.net.ids[index]
	}
	return ids
}

// asks tells whether the view has functions, which need every node's events.
func (v *View) asks() bool {
	cutAsks := slices.ContainsFunc(v.Cuts, func(c Cut) bool { return c.Holds != nil })
	return v.Label != nil || v.Marked != nil || v.Hide != nil || cutAsks
}

func (s *sketch) newCut(c Cut) plot.Cut {
	if (c.Times == nil) == (c.Holds == nil) {
		panic(fmt.Errorf("sim: Draw: the cut %q needs either Times or Holds", c.Label))
	}
	cut := plot.Cut{Label: c.Label, Times: slices.Repeat([]int64{int64(s.from()) - 1}, len(s.ids))}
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
		drawn.Step = s.dot(e.Kind)
	}
	if e.Time >= s.from() {
		s.causes.observe(drawn, lane)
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
		s.hide(drawn, lane)
		return
	}
	s.add(drawn, lane)
	if marked && s.sending != nil {
		s.sending.Marked = true
	}
	if text != "" && lane != plot.Elsewhere {
		s.annotate(drawn, lane, text)
	}
}

// dot returns the number of the dot for the next event, in a view that sets events apart.
func (s *sketch) dot(kind Kind) int {
	switch kind {
	case Discarded, Dropped, Blocked, Duplicated, Altered: // These belong to the dot of their message.
	case Overtaken: // This belongs to the dot of the Received that follows.
		return s.dots + 1
	default:
		s.dots++
	}
	return s.dots
}

// hide leaves an event out, unless it is the fate of a message that is drawn.
func (s *sketch) hide(e Event, lane int) {
	switch e.Kind {
	case Sent:
		s.sending = nil
	case Received, Lost, Dropped, Blocked, Altered, Overtaken:
		s.add(e, lane)
	}
}

// annotate writes a text at the dot of an event, in place of any that the view has written there before.
func (s *sketch) annotate(e Event, lane int, text string) {
	mark := plot.Mark{Lane: lane, Time: int64(e.Time), Step: e.Step, Label: text}
	if s.lastLabel > 0 {
		last := &s.marks[s.lastLabel-1]
		if last.Lane == mark.Lane && last.Time == mark.Time && last.Step == mark.Step {
			*last = mark
			return
		}
	}
	if s.admits(e, lane) {
		s.marks = append(s.marks, mark)
		s.lastLabel = len(s.marks)
	}
}
