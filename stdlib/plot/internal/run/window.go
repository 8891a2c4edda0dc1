package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

// Limits are the most elements of each kind that a window has. Others is for each kind that has no limit of its own.
type Limits struct{ Lanes, Messages, Operations, Others int }

// Window returns the part of r that is drawn, in order of time, with a note on what is missing. Its Start and End are
// set, and it includes the state, crash or pause that each lane is in at Start. It panics if r cannot be drawn.
func (r *Run) Window(most Limits) *Run {
	w := cutter{Run: *r}
	first, last := r.check()
	if r.Start == 0 && r.End == 0 {
		w.Start, w.End = min(first, 0), last
	}
	end := w.End
	w.TimeLabel = cmp.Or(r.TimeLabel, "time")
	w.Lanes = r.Lanes[:min(len(r.Lanes), most.Lanes)]
	for _, i := range w.earliestIndices("messages", r.Source.Len, most.Messages, w.sourceExtent) {
		w.Messages = append(w.Messages, r.Source.Message(i))
	}
	w.Operations = earliest(&w, "operations", r.Operations, most.Operations, w.operationExtent)
	w.States = earliest(&w, "states", r.States, most.Others, w.stateExtent)
	w.Holds = earliest(&w, "holds", r.Holds, most.Others, w.holdExtent)
	w.Marks = earliest(&w, "marks", r.Marks, most.Others, w.markExtent)
	w.Milestones = earliest(&w, "milestones", r.Milestones, most.Others, w.milestoneExtent)
	w.Partitions = earliest(&w, "partitions", r.Partitions, most.Others, w.partitionExtent)

	// A later list may have moved the end.
	w.Messages = stillShown(&w, w.Messages, w.messageExtent)
	w.Operations = stillShown(&w, w.Operations, w.operationExtent)
	w.States = stillShown(&w, w.States, w.stateExtent)
	w.Holds = stillShown(&w, w.Holds, w.holdExtent)
	w.Marks = stillShown(&w, w.Marks, w.markExtent)
	w.Milestones = stillShown(&w, w.Milestones, w.milestoneExtent)

	w.Marks = append(w.inheritedFaults(r.Marks), w.Marks...)
	w.States = append(w.inheritedStates(r.States, r.Marks), w.States...)
	slices.SortStableFunc(w.States, func(a, b State) int { return a.Compare(b.Moment) })
	for i := range w.Messages {
		for _, end := range [...]*Moment{&w.Messages[i].From, &w.Messages[i].To} {
			if !w.HasLane(end.Lane) {
				end.Lane = Elsewhere
			}
		}
	}
	w.addNote(len(r.Lanes), end)
	return &w.Run
}

// A cutter is a run whose End is being moved earlier, until the rest can be drawn.
type cutter struct {
	Run
	thinned []string // the kinds of element of which some are missing even before End
}

// addNote says what is missing of a run that has so many lanes, and ends at that time.
func (w *cutter) addNote(lanes int, end int64) {
	var parts []string
	if len(w.Lanes) < lanes {
		parts = append(parts, fmt.Sprintf("the first %d of %s", len(w.Lanes), phrase.Count(lanes, "node")))
	}
	if w.End < end {
		parts = append(parts, fmt.Sprintf("%s %s to %s", w.Clock(), Instant(w.Start), Instant(w.End)))
	}
	if parts != nil {
		w.Note = words.Sentences(w.Note, "The figure has room only for", strings.Join(parts, " and ")+".")
	}
	if w.thinned != nil {
		kinds := strings.Join(w.thinned, " and ")
		w.Note = words.Sentences(w.Note, "There are more", kinds, "at these times than can be drawn.")
	}
}

// An extent is when an element is on the lanes that are drawn.
type extent struct {
	from, to int64
	hidden   bool
	loose    bool // one of its ends is on no such lane
}

func (w *cutter) shows(e extent) bool { return !e.hidden && e.from <= w.End && e.to >= w.Start }

// sourceExtent is messageExtent for message i of the source. It reads the whole message only if it has to.
func (w *cutter) sourceExtent(i int) extent {
	from, to := w.Source.Ends(i)
	if !w.HasLane(from.Lane) && !w.HasLane(to.Lane) {
		return extent{hidden: true}
	}
	return w.messageExtent(w.Source.Message(i))
}

func (w *cutter) messageExtent(m Message) extent {
	switch from, to := w.HasLane(m.From.Lane), w.HasLane(m.To.Lane); {
	case from && to:
		return extent{from: m.From.Time, to: m.To.Time}
	case from:
		return extent{from: m.From.Time, to: m.From.Time, loose: true}
	default:
		return extent{from: m.To.Time, to: m.To.Time, loose: true, hidden: !to || !m.Arrives()}
	}
}

func (w *cutter) onLane(from, to Moment) extent {
	return extent{from: from.Time, to: to.Time, hidden: !w.HasLane(from.Lane)}
}

func (w *cutter) operationExtent(op Operation) extent { return w.onLane(op.From, op.To) }
func (w *cutter) stateExtent(s State) extent          { return w.onLane(s.Moment, s.Moment) }
func (w *cutter) holdExtent(h Hold) extent            { return w.onLane(h.From, h.To) }
func (w *cutter) markExtent(m Mark) extent            { return w.onLane(m.Moment, m.Moment) }
func (w *cutter) milestoneExtent(m Milestone) extent  { return extent{from: m.Time, to: m.Time} }

func (w *cutter) partitionExtent(p Partition) extent {
	return extent{from: p.From, to: p.To, hidden: len(w.Lanes) == 0}
}

// An entry is the extent of an element, with the element's index.
type entry struct {
	extent
	index int
}

// compareEntries puts earlier elements first. Among those of one time, it prefers those that are wholly on the lanes.
func compareEntries(a, b entry) int {
	switch {
	case a.from != b.from:
		return cmp.Compare(a.from, b.from)
	case a.loose == b.loose:
		return cmp.Compare(a.index, b.index)
	case a.loose:
		return 1
	}
	return -1
}

// earliest returns the elements that earliestIndices chooses.
func earliest[T any](w *cutter, kind string, elements []T, limit int, extentOf func(T) extent) (kept []T) {
	extentAt := func(i int) extent { return extentOf(elements[i]) }
	for _, i := range w.earliestIndices(kind, len(elements), limit, extentAt) {
		kept = append(kept, elements[i])
	}
	return kept
}

// earliestIndices chooses the first of n elements that w shows, up to a limit. If there are more, it ends w before the
// first that is missing. Where that would leave next to nothing, it ends w once the chosen ones are over.
func (w *cutter) earliestIndices(kind string, n, limit int, extentOf func(i int) extent) (kept []int) {
	var entries []entry
	latest := w.End // An element that starts after this cannot be among the first.
	keepFirst := func() {
		interrupt.Check()
		slices.SortFunc(entries, compareEntries)
		if len(entries) > limit {
			entries, latest = entries[:limit+1], entries[limit].from
		}
	}
	for i := range n {
		if e := extentOf(i); w.shows(e) && e.from <= latest {
			entries = append(entries, entry{e, i})
		}
		if len(entries) > 4*limit {
			keepFirst()
		}
	}
	keepFirst()
	if len(entries) > limit {
		missing := entries[limit].from
		entries = entries[:limit]
		if entries[limit/4].from < missing && missing > w.Start {
			w.End = missing - 1
		} else {
			longest := slices.MaxFunc(entries, func(a, b entry) int { return cmp.Compare(a.to, b.to) })
			w.End = min(w.End, longest.to)
			w.thinned = append(w.thinned, kind)
		}
	}
	for _, e := range entries {
		if e.from <= w.End {
			kept = append(kept, e.index)
		}
	}
	return kept
}

func stillShown[T any](w *cutter, elements []T, extentOf func(T) extent) []T {
	return slices.DeleteFunc(elements, func(element T) bool { return !w.shows(extentOf(element)) })
}

// precedes tells whether a moment lies before the window, on one of its lanes.
func (w *cutter) precedes(m Moment) bool { return m.Time < w.Start && w.HasLane(m.Lane) }

// inheritedFaults returns the crash or pause that each lane is in at Start.
func (w *cutter) inheritedFaults(marks []Mark) []Mark {
	last := make([]Mark, len(w.Lanes))
	for _, m := range marks {
		isFault := m.Kind == Crash || m.Kind == Restart || m.Kind == Pause || m.Kind == Resume
		if !isFault || !w.precedes(m.Moment) {
			continue
		}
		if known := last[m.Lane]; known.Kind == Annotation || m.Compare(known.Moment) >= 0 {
			last[m.Lane] = m
		}
	}
	return slices.DeleteFunc(last, func(m Mark) bool { return m.Kind != Crash && m.Kind != Pause })
}

// inheritedStates returns the last state that each lane entered before Start, unless a crash has ended it.
func (w *cutter) inheritedStates(states []State, marks []Mark) []State {
	last := make([]*State, len(w.Lanes))
	for i, s := range states {
		if w.precedes(s.Moment) && (last[s.Lane] == nil || s.Compare(last[s.Lane].Moment) >= 0) {
			last[s.Lane] = &states[i]
		}
	}
	for _, m := range marks {
		if m.Kind == Crash && w.precedes(m.Moment) && last[m.Lane] != nil && m.Compare(last[m.Lane].Moment) > 0 {
			last[m.Lane] = nil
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
