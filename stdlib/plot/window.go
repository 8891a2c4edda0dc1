package plot

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// maxOthers limits the states, the holds and the marks that a figure draws.
const maxOthers = 400

// check panics if an element cannot be drawn, and returns the first and the last time of any.
func (t *Timeline) check() (first, last int64) {
	first, last = math.MaxInt64, math.MinInt64
	element := func(kind string, i int, from, to int64, lanes ...int) {
		for _, lane := range lanes {
			if (lane < 0 || lane >= len(t.Lanes)) && (lane != Elsewhere || len(lanes) == 1) {
				fail("%s %d is on lane %d, but the timeline has %s", kind, i, lane, count(len(t.Lanes), "lane"))
			}
		}
		if to < from {
			fail("%s %d ends at time %d, before it starts at %d", kind, i, to, from)
		}
		first, last = min(first, from), max(last, to)
	}
	for i, m := range t.Messages {
		element("message", i, m.Sent, m.Arrived, m.From, m.To)
	}
	for i, s := range t.States {
		element("state", i, s.Time, s.Time, s.Lane)
	}
	for i, h := range t.Holds {
		element("hold", i, h.From, h.To, h.Lane)
	}
	for i, m := range t.Marks {
		element("mark", i, m.Time, m.Time, m.Lane)
		if m.Kind < 0 || int(m.Kind) >= len(markNames) {
			fail("mark %d has the unknown kind %d", i, m.Kind)
		}
	}
	for i, c := range t.Cuts {
		if len(c.Times) != len(t.Lanes) {
			fail("cut %d has %s for %s", i, count(len(c.Times), "time"), count(len(t.Lanes), "lane"))
		}
		if c.Steps != nil && len(c.Steps) != len(t.Lanes) {
			fail("cut %d has %s for %s", i, count(len(c.Steps), "step"), count(len(t.Lanes), "lane"))
		}
		for _, at := range c.Times {
			element("cut", i, at, at)
		}
	}
	for i, p := range t.Partitions {
		if len(p.Groups) != len(t.Lanes) {
			fail("partition %d has %s for %s", i, count(len(p.Groups), "group number"), count(len(t.Lanes), "lane"))
		}
		element("partition", i, p.From, min(p.From, p.To))
	}
	for i, m := range t.Milestones {
		element("milestone", i, m.Time, m.Time)
	}
	if t.Remarks != nil && len(t.Remarks) != len(t.Lanes) {
		fail("there are %s for %s", count(len(t.Remarks), "remark"), count(len(t.Lanes), "lane"))
	}
	if t.End < t.Start {
		fail("the timeline ends at time %d, before it starts at %d", t.End, t.Start)
	}
	if first > last {
		return 0, 0
	}
	return first, last
}

// window returns the part of t that is drawn, in order of time, with a note on what is missing.
// Its Start and End are set, and its states include the one that each lane has at Start.
func (t Timeline) window(maxLanes, maxMessages int) Timeline {
	if first, last := t.check(); t.Start == 0 && t.End == 0 {
		t.Start, t.End = min(first, 0), last
	}
	w := cutter{Timeline: t}
	w.TimeLabel = cmp.Or(t.TimeLabel, "time")
	w.Lanes = t.Lanes[:min(len(t.Lanes), maxLanes)]
	w.Messages = earliest(&w, "messages", t.Messages, maxMessages, w.messageExtent)
	w.States = earliest(&w, "states", t.States, maxOthers, w.stateExtent)
	w.Holds = earliest(&w, "holds", t.Holds, maxOthers, w.holdExtent)
	w.Marks = earliest(&w, "marks", t.Marks, maxOthers, w.markExtent)

	// A later list may have moved the end.
	w.Messages = slices.DeleteFunc(w.Messages, func(m Message) bool { return !w.shows(w.messageExtent(m)) })
	w.States = slices.DeleteFunc(w.States, func(s State) bool { return s.Time > w.End })
	w.Holds = slices.DeleteFunc(w.Holds, func(h Hold) bool { return h.From > w.End })
	w.Marks = append(w.inheritedFaults(t.Marks), slices.DeleteFunc(w.Marks, func(m Mark) bool { return m.Time > w.End })...)
	w.Milestones = earliest(&w, "milestones", t.Milestones, maxOthers, func(m Milestone) extent { return extent{from: m.Time, to: m.Time} })
	w.Partitions = earliest(&w, "partitions", t.Partitions, maxOthers, w.partitionExtent)
	w.States = append(w.inherited(t.States), w.States...)
	slices.SortStableFunc(w.States, func(a, b State) int { return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Step, b.Step)) })
	for i, m := range w.Messages {
		if !w.hasLane(m.From) {
			w.Messages[i].From = Elsewhere
		}
		if !w.hasLane(m.To) {
			w.Messages[i].To = Elsewhere
		}
	}

	var parts []string
	if len(w.Lanes) < len(t.Lanes) {
		parts = append(parts, fmt.Sprintf("the first %d of %s", len(w.Lanes), count(len(t.Lanes), "node")))
	}
	if w.End < t.End {
		parts = append(parts, fmt.Sprintf("%s %s to %s", w.clock(), instant(w.Start), instant(w.End)))
	}
	if parts != nil {
		w.Note = sentences(w.Note, "The figure has room only for "+strings.Join(parts, " and ")+".")
	}
	if w.thinned != nil {
		w.Note = sentences(w.Note, "There are more "+strings.Join(w.thinned, " and ")+" at these times than can be drawn.")
	}
	return w.Timeline
}

// A cutter is a timeline whose End is being moved earlier, until the rest can be drawn.
type cutter struct {
	Timeline
	thinned []string // the kinds of element of which some are missing even before End
}

// An extent is when an element is on the lanes that are drawn.
type extent struct {
	from, to int64
	hidden   bool
	loose    bool // one of its ends is on no such lane
}

func (t *Timeline) hasLane(lane int) bool { return lane >= 0 && lane < len(t.Lanes) }

func (t *Timeline) hasTime(at int64) bool { return at >= t.Start && at <= t.End }

func (t *Timeline) shows(e extent) bool { return !e.hidden && e.from <= t.End && e.to >= t.Start }

func (t *Timeline) messageExtent(m Message) extent {
	switch from, to := t.hasLane(m.From), t.hasLane(m.To); {
	case from && to:
		return extent{from: m.Sent, to: m.Arrived}
	case from:
		return extent{from: m.Sent, to: m.Sent, loose: true}
	default:
		return extent{from: m.Arrived, to: m.Arrived, loose: true, hidden: !to || !m.arrives()}
	}
}

func (t *Timeline) stateExtent(s State) extent {
	return extent{from: s.Time, to: s.Time, hidden: !t.hasLane(s.Lane)}
}

func (t *Timeline) holdExtent(h Hold) extent {
	return extent{from: h.From, to: h.To, hidden: !t.hasLane(h.Lane)}
}

func (t *Timeline) markExtent(m Mark) extent {
	return extent{from: m.Time, to: m.Time, hidden: !t.hasLane(m.Lane)}
}

func (t *Timeline) partitionExtent(p Partition) extent {
	return extent{from: p.From, to: p.To, hidden: len(t.Lanes) == 0}
}

func (m Message) arrives() bool { return m.Fate == Delivered || m.Fate == Dropped }

// earliest returns the first elements that w shows, up to a limit. If there are more, it ends w before
// the first that is missing; or, where that would leave next to nothing, once those returned are over.
func earliest[T any](w *cutter, kind string, elements []T, limit int, extentOf func(T) extent) []T {
	type entry struct {
		extent
		index int
	}
	var entries []entry
	before := func(a, b entry) int {
		if a.from == b.from && a.loose != b.loose {
			if a.loose {
				return 1
			}
			return -1
		}
		return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.index, b.index))
	}
	trim := func() {
		interrupt.Check()
		slices.SortFunc(entries, before)
		entries = entries[:min(len(entries), limit+1)]
	}
	for i, element := range elements {
		if e := (entry{extentOf(element), i}); w.shows(e.extent) {
			if entries = append(entries, e); len(entries) > 4*limit {
				trim()
			}
		}
	}
	trim()
	if len(entries) > limit {
		missing := entries[limit].from
		if entries = entries[:limit]; entries[limit/4].from < missing && missing > w.Start {
			w.End = missing - 1
		} else {
			w.End = min(w.End, slices.MaxFunc(entries, func(a, b entry) int { return cmp.Compare(a.to, b.to) }).to)
			w.thinned = append(w.thinned, kind)
		}
	}
	var kept []T
	for _, e := range entries {
		if e.from <= w.End {
			kept = append(kept, elements[e.index])
		}
	}
	return kept
}

// inheritedFaults returns the crash or pause that each lane is in at Start.
func (t *Timeline) inheritedFaults(marks []Mark) []Mark {
	last := make([]Mark, len(t.Lanes))
	for _, m := range marks {
		if m.Time < t.Start && t.hasLane(m.Lane) && (m.Kind == Crash || m.Kind == Restart || m.Kind == Pause || m.Kind == Resume) {
			if l := last[m.Lane]; l.Kind == Annotation || m.moment().compare(l.moment()) >= 0 {
				last[m.Lane] = m
			}
		}
	}
	return slices.DeleteFunc(last, func(m Mark) bool { return m.Kind != Crash && m.Kind != Pause })
}

// inherited returns the last state that each lane entered before Start.
func (t *Timeline) inherited(states []State) []State {
	last := make([]*State, len(t.Lanes))
	for i, s := range states {
		if s.Time < t.Start && t.hasLane(s.Lane) {
			if l := last[s.Lane]; l == nil || s.Time > l.Time || s.Time == l.Time && s.Step >= l.Step {
				last[s.Lane] = &states[i]
			}
		}
	}
	var kept []State
	for _, s := range last {
		if s != nil {
			kept = append(kept, *s)
		}
	}
	return kept
}
