// Package run is what timelines and graphs share: the elements of a distributed run, the window of them that fits
// into a figure, their events in words, the causal order of those events, and their colours and symbols.
//
// Package plot documents the elements. Here each has its lane, time and step together, as a [Moment].
package run

import (
	"cmp"
	"sort"
)

// A Run is a plot.Timeline, or a window of one.
type Run struct {
	Title, Note, TimeLabel string
	Lanes, Remarks         []string
	Types, Kinds           []string
	Start, End             int64
	AllCauses              bool

	// A whole run has its messages in Source, and a window has them in Messages.
	Source   Source
	Messages []Message

	States     []State
	Holds      []Hold
	Marks      []Mark
	Operations []Operation
	Causes     []Cause
	Cuts       []Cut
	Partitions []Partition
	Milestones []Milestone
	Gaps       []Gap
}

// A Source gives the messages of a run by index. There may be millions, so they are not copied.
type Source struct {
	Len     int
	Message func(i int) Message
	Ends    func(i int) (from, to Moment) // is quicker than Message

	inOrder bool // the messages are known to be in the order in which they were sent
}

// sentBy returns an index from which on all messages are sent after a time.
func (s Source) sentBy(time int64) int {
	if !s.inOrder {
		return s.Len
	}
	return sort.Search(s.Len, func(i int) bool {
		from, _ := s.Ends(i)
		return from.Time > time
	})
}

// Elsewhere is the lane of a node that is not drawn.
const Elsewhere = -1

// A Moment identifies an event.
type Moment struct {
	Lane int
	Time int64
	Step int
}

// Compare orders moments by time, then by step, then by lane.
func (a Moment) Compare(b Moment) int {
	return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Step, b.Step), cmp.Compare(a.Lane, b.Lane))
}

// A Message is an arrow.
type Message struct {
	From, To                              Moment
	Type, Label                           string
	Fate                                  Fate
	Marked, Altered, Duplicate, Overtaken bool
}

// Arrives tells whether the message reaches its receiver.
func (m Message) Arrives() bool { return m.Fate == Delivered || m.Fate == Dropped }

// IsLoose tells whether one end of the message is on no lane.
func (m Message) IsLoose() bool { return m.From.Lane == Elsewhere || m.To.Lane == Elsewhere }

// A Fate has the values of plot.Fate.
type Fate int

// The fates of a message.
const (
	Delivered Fate = iota
	Dropped
	Lost
	InFlight
)

// A State is a band on a lane.
type State struct {
	Moment
	Label string
}

// A Hold is a held message or, without a Type, a timer.
type Hold struct {
	From, To    Moment
	Type, Label string
	Cancelled   bool
}

// A Mark is a single event.
type Mark struct {
	Moment
	Kind  MarkKind
	Label string
}

// A MarkKind has the values of plot.MarkKind.
type MarkKind int

// The kinds of mark.
const (
	Annotation MarkKind = iota
	Wake
	Decision
	Timeout
	Drop
	Crash
	Restart
	Failure
	Pause
	Resume
	Withhold
	Mention
	Point
)

// An Operation is a bar from a call to its return. A pending one ends at the last time there is.
type Operation struct {
	From, To            Moment
	Kind, Label, Result string
	Pending             bool
}

// A Cause says that one event happened before another.
type Cause struct{ Before, After Moment }

// A Cut is a line across the lanes.
type Cut struct {
	Label string
	Times []int64
	Steps []int
}

// A Partition keeps groups of lanes apart.
type Partition struct {
	From, To int64
	Groups   []int
	OneWay   bool
}

// A Milestone is a named time.
type Milestone struct {
	Time   int64
	Label  string
	Marked bool
}

// A Gap leaves out the times after From and before To.
type Gap struct{ From, To int64 }

// HasLane tells whether a lane is one of the run's.
func (r *Run) HasLane(lane int) bool { return lane >= 0 && lane < len(r.Lanes) }

// HasTime tells whether what happens at a time is drawn.
func (r *Run) HasTime(time int64) bool {
	for _, gap := range r.Gaps {
		if gap.From < time && time < gap.To {
			return false
		}
	}
	return time >= r.Start && time <= r.End
}

// StateEnd returns what ends state i of a window: the next state on its lane, or a crash. It reports whether any does.
func (r *Run) StateEnd(i int) (end Moment, ends bool) {
	state := r.States[i]
	for _, next := range r.States[i+1:] {
		if next.Lane == state.Lane {
			end, ends = next.Moment, true
			break
		}
	}
	for _, m := range r.Marks {
		isLaterCrash := m.Kind == Crash && m.Lane == state.Lane && m.Compare(state.Moment) > 0
		if isLaterCrash && (!ends || m.Compare(end) < 0) {
			end, ends = m.Moment, true
		}
	}
	return end, ends
}
