package sim

import (
	"math"
	"slices"

	"github.com/gophernb/gophernb/stdlib/plot"
)

// A window is the times that a sketch draws. It narrows when the sketch is full. Without a focus it gives up its end.
// With a focus it gives up times that lie well before the next time in focus, and these become a gap.
type window struct {
	to int
	// gaps are the times before to that are left out, in order. The first starts at time 0, and may be empty.
	gaps []Span
	// focus has the times that must stay in the window, in order. The sketch has passed the first few.
	focus  []int
	passed int
	// gapLeadsTo is the index in focus of the time that follows the last gap.
	gapLeadsTo int

	room    int  // for messages
	crowded bool // some elements are missing even at the times that are drawn
}

const (
	// othersPerMessage is how much more room a sketch without a focus has for holds, marks and states together.
	othersPerMessage = 4
	// focusOthers is the room for each of those three kinds in a sketch with a focus.
	// It stays below plot's own limit, beyond which plot would cut off the end.
	focusOthers = plot.MaxOthers * 3 / 4
	// focusMessages is the room around the focus in a run that cannot be drawn whole. More would hide the focus.
	focusMessages = 160
)

func newWindow(v View, room int) window {
	w := window{to: v.To, gaps: []Span{{0, v.From}}, room: room}
	for _, m := range v.Focus {
		w.focus = append(w.focus, m.Time)
	}
	slices.Sort(w.focus)
	w.focus = slices.Compact(w.focus)
	return w
}

func (w *window) from() int { return w.gaps[0].To }

func (w *window) lastGap() *Span { return &w.gaps[len(w.gaps)-1] }

// omits tells whether an element that lasts from one time to another lies within the last gap.
func (w *window) omits(from, to int64) bool {
	gap := w.lastGap()
	return from >= int64(gap.From) && to < int64(gap.To)
}

// share returns the part of some room that may be used up to the next time in focus, so that later ones get theirs.
func (w *window) share(room int) int {
	if w.passed == len(w.focus) {
		return room
	}
	return room * (w.passed + 1) / len(w.focus)
}

// fitsMessage tells whether there is room for another message: within the current share, or else at all.
func (s *sketch) fitsMessage(withinShare bool) bool {
	if withinShare && s.run.Messages > s.room {
		return len(s.messages) < s.share(s.room)
	}
	return len(s.messages) < s.room
}

// fitsOther is fitsMessage for a hold, a mark or a state.
func (s *sketch) fitsOther(withinShare bool) bool {
	if s.focus == nil {
		return len(s.holds)+len(s.marks)+len(s.states) < othersPerMessage*s.room
	}
	room := focusOthers
	if withinShare {
		room = s.share(room)
	}
	return max(len(s.holds), len(s.marks), len(s.states)) < room
}

// makeRoom narrows the window until another element fits, and tells whether one does.
func (s *sketch) makeRoom(now int, fits func(withinShare bool) bool) bool {
	for !fits(true) {
		if s.passed == len(s.focus) {
			s.to = min(s.to, max(now, s.from()+1))
			s.crowded = s.crowded || now < s.to || s.to == s.run.end
			return false
		}
		if !s.widenGap(now) {
			s.crowded = s.crowded || !fits(false)
			return fits(false)
		}
	}
	return true
}

// widenGap leaves out a third of the time that is drawn on the way to the next focus, and tells whether it could.
func (s *sketch) widenGap(now int) bool {
	latest := min(now, s.focus[s.passed]-1)
	if s.gapLeadsTo < s.passed {
		// What follows the previous focus matters too, so the new gap starts a little after it.
		previous := s.focus[s.passed-1]
		start := previous + 1 + (now-previous)/3
		if start >= latest {
			return false
		}
		s.closeGap()
		s.gaps = append(s.gaps, Span{start, start})
		s.gapLeadsTo = s.passed
	}
	gap := s.lastGap()
	if gap.To >= latest {
		return false
	}
	gap.To += 1 + (latest-gap.To-1)/3
	s.emptyGap()
	return true
}

// emptyGap removes the elements that lie within the last gap.
func (s *sketch) emptyGap() {
	s.messages = slices.DeleteFunc(s.messages, func(m *arrow) bool { return s.omits(m.Sent, m.Arrived) })
	s.holds = slices.DeleteFunc(s.holds, func(h plot.Hold) bool { return s.omits(h.From, h.To) })
	s.marks = slices.DeleteFunc(s.marks, func(m plot.Mark) bool { return s.omits(m.Time, m.Time) })
	s.lastLabel = 0
	s.causes.stamps = slices.DeleteFunc(s.causes.stamps, func(st stamp) bool { return s.omits(st.Time, st.Time) })
	for _, state := range s.states {
		if s.omits(state.Time, state.Time) {
			s.opening[state.Lane] = state
		}
	}
	s.states = slices.DeleteFunc(s.states, func(state plot.State) bool { return s.omits(state.Time, state.Time) })
}

// closeGap draws the condition in which each node leaves the last gap: its state, and whether it is crashed or paused.
func (s *sketch) closeGap() {
	gap := *s.lastGap()
	var states []plot.State
	var marks []plot.Mark
	for lane, id := range s.ids {
		state := s.opening[lane]
		for _, outage := range s.run.outages[id] {
			if gap.has(outage.From) && int64(outage.From) > state.Time {
				state = plot.State{Lane: lane, Time: int64(outage.From)}
			}
		}
		// An empty state ends the band of an earlier one, and before the first gap there is none.
		endsBand := state != plot.State{} && gap.From > 0
		if state.Label != "" || endsBand {
			states = append(states, state)
		}
		marks = append(marks, changesIn(gap, s.run.outages, id, lane, plot.Crash, plot.Restart)...)
		marks = append(marks, changesIn(gap, s.run.pauses, id, lane, plot.Pause, plot.Resume)...)
	}
	s.states = append(states, s.states...)
	s.marks = append(marks, s.marks...)
	s.lastLabel = 0
	clear(s.opening)
}

// changesIn returns marks for the end of a span that reaches into a gap, and for the start of one that outlasts it.
func changesIn(gap Span, all spans, id, lane int, start, end plot.MarkKind) (marks []plot.Mark) {
	if span, ok := all.at(id, gap.From-1); ok && gap.has(span.To) {
		marks = append(marks, plot.Mark{Lane: lane, Time: int64(span.To), Kind: end})
	}
	if span, ok := all.at(id, gap.To-1); ok && gap.has(span.From) {
		marks = append(marks, plot.Mark{Lane: lane, Time: int64(span.From), Step: 1, Kind: start})
	}
	return marks
}

// afterAllSteps is the step of a mark that stands for a whole moment. It follows all that the node does at that time.
const afterAllSteps = math.MaxInt

// passFocus moves past the times in focus that lie before now, and notes the causal past of their moments.
func (s *sketch) passFocus(now int) {
	for s.passed < len(s.focus) && s.focus[s.passed] < now {
		for _, m := range s.view.Focus {
			if m.Time == s.focus[s.passed] {
				s.stamp(Event{Node: m.Node, Time: m.Time, Step: afterAllSteps}, s.lane(m.Node))
			}
		}
		s.passed++
	}
}

func (s *sketch) arrivesInFocus(m *arrow) bool {
	return m.To != plot.Elsewhere && slices.Contains(s.view.Focus, Moment{s.ids[m.To], int(m.Arrived)})
}

// insist adds a message to a full sketch, in place of the latest one that is not in focus, or else of the oldest.
func (s *sketch) insist(m *arrow) {
	if len(s.messages) >= s.room {
		i := len(s.messages) - 1
		for i > 0 && s.arrivesInFocus(s.messages[i]) {
			i--
		}
		s.messages = slices.Delete(s.messages, i, i+1)
	}
	s.messages = append(s.messages, m)
}
