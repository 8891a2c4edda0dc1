package plot

// A Timeline is a space-time diagram: a lane per node, with time running to the right.
//
// Each element names its lane by index, and its place on the lane by a time and a step.
// Steps order what happens on one lane at one time: number the events of a run as they are handled,
// and give all that one event does the same step. Where all steps are zero, all that
// a lane does at one time is one event.
//
// A timeline draws at most [MaxLanes] lanes and the first [MaxMessages] messages on them, and says what it left out.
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
	// Note is printed under the figure. Whoever hands over only part of a run says so here.
	Note string

	Messages   []Message
	States     []State
	Holds      []Hold
	Marks      []Mark
	Cuts       []Cut
	Partitions []Partition
	Milestones []Milestone
}

// The most that a [Timeline] draws.
const (
	MaxLanes    = 24
	MaxMessages = 300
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
}

// A Partition keeps groups of lanes apart from one time until another.
type Partition struct {
	From, To int64
	// Groups has a number for each lane; lanes with the same number are together.
	Groups []int
	// OneWay says that only the messages from group 1 to group 2 are stopped.
	OneWay bool
}
