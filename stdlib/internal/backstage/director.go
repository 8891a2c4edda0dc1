package backstage

// Direct returns a sim.Scenario whose runs ask a director about each message, timer, random number and crash.
// A run and each of its replays make a new director, and all those must give the same answers.
var Direct func(scenario any, newDirector func() Director) any

// Crashes returns what a sim.Scenario says about the crashes that a search adds to it.
var Crashes func(scenario any) (spared []int, atomicHandlers bool)

// A Director steers a run while it happens. It knows nodes by their ids.
type Director interface {
	// Message is given the time at which a message would arrive. It returns when it does, and when a copy does.
	// A time of 0 means never.
	Message(from, to, now, due int, msg any) (arrival, copyArrival int)
	// Timer returns when a timer fires. If slot is not 0, the timer replaces the last one that had that slot.
	Timer(node, now, due int, value any) (at, slot int)
	// Rand may replace a number below n that a node has drawn.
	Rand(node, now, n, drawn int) int
	// Labelled is told of each call of SetState.
	Labelled(node, now int, label string)
	// Acted is told of each send, save, decision and record. The last two are outputs.
	// If it returns a time other than 0, the node crashes at once, and restarts at that time, which may be sim.Never.
	Acted(node, now int, isOutput bool) (restart int)
}

// A Bystander is a [Director] that changes nothing. Embed it to write only some of the methods.
type Bystander struct{}

// Message lets the message arrive when it is due.
func (Bystander) Message(_, _, _, due int, _ any) (arrival, copyArrival int) { return due, 0 }

// Timer lets the timer fire when it is due.
func (Bystander) Timer(_, _, due int, _ any) (at, slot int) { return due, 0 }

// Rand keeps the number.
func (Bystander) Rand(_, _, _, drawn int) int { return drawn }

// Labelled does nothing.
func (Bystander) Labelled(int, int, string) {}

// Acted crashes no node.
func (Bystander) Acted(int, int, bool) (restart int) { return 0 }
