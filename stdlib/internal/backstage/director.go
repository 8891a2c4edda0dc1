package backstage

// Direct returns a sim.Scenario whose runs ask a director about each message, timer, random number and crash.
// A run and each of its replays make a new director, and all those must give the same answers.
var Direct func(scenario any, newDirector func(Cast) Director) any

// Crashes returns what a sim.Scenario says about the crashes that a search adds to it.
var Crashes func(scenario any) (spared []int, atomicHandlers bool)

// CountActions returns a sim.Scenario whose runs count the actions after which a node can crash.
// Actions returns those counts of a *sim.Result, by node and time.
var (
	CountActions func(scenario any) any
	Actions      func(run any) map[[2]int]int
)

// Work returns how many handlers a *sim.Result has called. A step of a process counts as several, since it costs more.
var Work func(run any) int

// A Cast shows a director a node as it is now, and its stable storage. Neither may be changed.
type Cast func(id int) (node any, storage map[any]any)

// A Director steers a run while it happens. It knows nodes by their ids.
type Director interface {
	// Message is given the time at which a message would arrive. It returns when it does, and when a copy does.
	// A time of 0 means never.
	Message(from, to, now, due int, kind string) (arrival, copyArrival int)
	// Timer is given the time at which a timer would fire, and returns when it does.
	Timer(node, now, due int) int
	// Rand returns the number below n that a node draws.
	Rand(node, now, n int) int
	// Acted is told of each send, save, decision, record and change of state. The kind is the message's kind, the name
	// of the recorded type, the label of the state, "Save" or "Decide".
	// If it returns a time other than 0, the node crashes, and restarts at that time, which may be sim.Never.
	Acted(node, now int, kind string) (restart int)
}
