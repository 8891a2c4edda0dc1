package plot

import (
	"math"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot/internal/run"
	"github.com/gophernb/gophernb/stdlib/plot/internal/timeline"
)

// A Timeline is a space-time diagram: a lane per node, with time running to the right.
//
// Each element names its lane by index, and its place on the lane by a time and a step.
// Steps order what happens on one lane at one time: number the events of a run as they are handled,
// and give all that one event does the same step. Where all steps are zero, all that
// a lane does at one time is one event.
//
// A timeline draws at most [MaxLanes] lanes and the first [MaxMessages] messages on them, and says what it left out.
// The causal order that it shows follows from all its messages and Causes, whether they are drawn or not.
type Timeline struct {
	Title string
	Lanes []string
	// Remarks, if given, has a few words for each lane, which stand under its name.
	Remarks []string
	// Start and End are the times at the ends of the axis. If both are zero, the axis covers all elements.
	// Elements may begin before Start and finish after End.
	Start, End int64
	// TimeLabel names the axis; it is "time" by default.
	TimeLabel string
	// Types, if given, hands out colours to message types in this order, so that all windows of one run agree.
	// Otherwise the order is that of first appearance.
	Types []string
	// Kinds does the same for states and kinds of operation.
	Kinds []string
	// Note is printed under the figure. Whoever hands over only part of a run says so here.
	Note string

	Messages   []Message
	States     []State
	Holds      []Hold
	Marks      []Mark
	Cuts       []Cut
	Partitions []Partition
	Milestones []Milestone
	Operations []Operation
	Gaps       []Gap

	// Causes adds the causal order that Messages lacks, such as that of messages which are hidden.
	Causes []Cause
	// AllCauses says that Causes includes every chain of messages that passes [Elsewhere] or through a gap.
	// Otherwise a timeline that may have such chains calls no events concurrent.
	AllCauses bool
}

// The most that a [Timeline] draws.
const (
	MaxLanes      = 24
	MaxMessages   = 300
	MaxOperations = 120
	MaxOthers     = 400 // of each other kind of element
)

// Elsewhere stands for a lane that is not in the timeline, at one end of a [Message].
const Elsewhere = -1

// A Message is an arrow from one lane to another.
type Message struct {
	From, To int
	// Arrived is when the message arrives, or would have if it were not lost.
	Sent, Arrived         int64
	SentStep, ArrivedStep int
	// Type chooses the colour and is listed in the legend. Label, best kept short, is written on the arrow.
	Type, Label string
	Fate        Fate
	// Marked draws attention to the message, such as one that makes a cut inconsistent.
	Marked bool
	// These add a badge: a Byzantine sender changed the message, a link copied it, a later one passed it.
	Altered, Duplicate, Overtaken bool
}

// A Fate is what becomes of a message.
type Fate int

const (
	Delivered Fate = iota
	Dropped        // it arrives, and the receiver discards it
	Lost           // it never arrives
	InFlight       // the run ends before it arrives
)

// A State is a band on a lane. It lasts until the lane's next state; an empty Label ends the band.
type State struct {
	Lane  int
	Time  int64
	Step  int
	Label string
}

// A Hold is a wait on one lane: a message that the node keeps for a while, or a timer.
type Hold struct {
	Lane             int
	From, To         int64
	FromStep, ToStep int
	// Type is the type of the held message. It is empty for a timer.
	Type, Label string
	// Cancelled says that the wait was cut short at To: the message was discarded, or the timer stopped.
	Cancelled bool
}

// A Mark is a single event on a lane.
type Mark struct {
	Lane  int
	Time  int64
	Step  int
	Kind  MarkKind
	Label string
}

// A MarkKind chooses the symbol of a [Mark].
type MarkKind int

const (
	Annotation MarkKind = iota // only the label, such as a clock's value
	Wake
	Decision
	Timeout
	Drop // the node discards something
	Crash
	Restart
	Failure // where a run went wrong
	Pause   // lasts until a Resume or a Crash
	Resume
	Withhold // a Byzantine node keeps a message back
	Mention  // another moment that the text of a failure names
	Point    // the linearization point of an operation, drawn under its bar
)

// A Cut is a line across the lanes. It passes each lane just after the time given for it.
type Cut struct {
	Label string
	Times []int64
	// Steps, if given, has it pass just after one step of each time, and so between events of one time.
	Steps []int
}

// A Milestone is a named time, drawn as an upright line.
type Milestone struct {
	Time  int64
	Label string
	// Marked draws it in red.
	Marked bool
}

// A Partition keeps groups of lanes apart from one time until another.
type Partition struct {
	From, To int64
	// Groups has a number for each lane; lanes with the same number are together.
	Groups []int
	// OneWay says that only the messages from group 1 to group 2 are stopped.
	OneWay bool
}

// An Operation is a bar from a call to its return. Its time is never folded away.
// It is in the causal past of all operations that are called after it has returned.
type Operation struct {
	Lane             int
	From, To         int64
	FromStep, ToStep int
	// Kind chooses the colour and is listed in the legend. Label and Result are written on the bar.
	Kind, Label, Result string
	// Pending says that the operation never returns, so To has no meaning.
	Pending bool
}

// A Gap leaves out the times after From and before To. It is drawn as a torn strip that says so.
type Gap struct{ From, To int64 }

// A Cause says that one event happened before another. Neither needs to be drawn.
type Cause struct{ Before, After Moment }

// A Moment is the place of an event.
type Moment struct {
	Lane int
	Time int64
	Step int
}

// Display draws the timeline. It panics, with the reason, if an element is on no lane or ends before it starts.
func (t Timeline) Display() display.Bundle {
	return timeline.Draw(t.run(), limits(MaxLanes, MaxMessages)).Bundle()
}

// String describes the timeline and lists its first events.
func (t Timeline) String() string { return t.Display()[display.Text] }

func limits(lanes, messages int) run.Limits {
	return run.Limits{Lanes: lanes, Messages: messages, Operations: MaxOperations, Others: MaxOthers}
}

// run converts t for the packages that draw it.
func (t Timeline) run() *run.Run {
	at := func(lane int, time int64, step int) run.Moment { return run.Moment{Lane: lane, Time: time, Step: step} }
	ends := func(i int) (from, to run.Moment) {
		m := &t.Messages[i]
		return at(m.From, m.Sent, m.SentStep), at(m.To, m.Arrived, m.ArrivedStep)
	}
	message := func(i int) run.Message {
		m := &t.Messages[i]
		from, to := ends(i)
		return run.Message{
			From: from, To: to, Type: m.Type, Label: m.Label, Fate: run.Fate(m.Fate),
			Marked: m.Marked, Altered: m.Altered, Duplicate: m.Duplicate, Overtaken: m.Overtaken,
		}
	}
	return &run.Run{
		Title: t.Title, Note: t.Note, TimeLabel: t.TimeLabel, Lanes: t.Lanes, Remarks: t.Remarks,
		Types: t.Types, Kinds: t.Kinds, Start: t.Start, End: t.End, AllCauses: t.AllCauses,
		Source: run.Source{Len: len(t.Messages), Ends: ends, Message: message},
		States: converted(t.States, func(s State) run.State {
			return run.State{Moment: at(s.Lane, s.Time, s.Step), Label: s.Label}
		}),
		Holds: converted(t.Holds, func(h Hold) run.Hold {
			from, to := at(h.Lane, h.From, h.FromStep), at(h.Lane, h.To, h.ToStep)
			return run.Hold{From: from, To: to, Type: h.Type, Label: h.Label, Cancelled: h.Cancelled}
		}),
		Marks: converted(t.Marks, func(m Mark) run.Mark {
			return run.Mark{Moment: at(m.Lane, m.Time, m.Step), Kind: run.MarkKind(m.Kind), Label: m.Label}
		}),
		Operations: converted(t.Operations, func(op Operation) run.Operation {
			from, to := at(op.Lane, op.From, op.FromStep), at(op.Lane, op.To, op.ToStep)
			if op.Pending {
				to.Time = math.MaxInt64
			}
			return run.Operation{
				From: from, To: to, Kind: op.Kind, Label: op.Label, Result: op.Result, Pending: op.Pending,
			}
		}),
		Causes: converted(t.Causes, func(c Cause) run.Cause {
			return run.Cause{Before: run.Moment(c.Before), After: run.Moment(c.After)}
		}),
		Cuts:       converted(t.Cuts, func(c Cut) run.Cut { return run.Cut(c) }),
		Partitions: converted(t.Partitions, func(p Partition) run.Partition { return run.Partition(p) }),
		Milestones: converted(t.Milestones, func(m Milestone) run.Milestone { return run.Milestone(m) }),
		Gaps:       converted(t.Gaps, func(g Gap) run.Gap { return run.Gap(g) }),
	}
}
