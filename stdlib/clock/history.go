package clock

import (
	"fmt"
	"slices"
	"sync"

	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// MaxCounts is the most numbers, events times nodes, that the vectors of a [History] may have.
const MaxCounts = 1 << 27

// A History is the events of a run and the happened-before relation between them. An event is one call of a handler:
// a wake-up, restart, receipt or time-out, together with all that the node sends in reply.
// A lost message causes nothing.
type History struct {
	run     *sim.Result
	ids     []int
	lanes   map[int]int32 // places in ids
	events  []event       // in the order of the run, so causes come first
	byLane  [][]int32     // places in events
	vectors func() []int32
}

type event struct {
	time, step       int
	lane, number     int32
	previous, sender int32 // its direct causes, or none
	lamport          int32
}

const none = -1

// An Event is one event of a [History]. Its methods panic if given an event of another history.
type Event struct {
	// Node is an id, and Number counts that node's events from 1.
	Node, Number int
	// Time and Step are as in [sim.Event].
	Time, Step int
	Lamport    Lamport

	history *History
	place   int32
}

// HistoryOf stamps the events of any run; the protocol needs no clocks of its own.
// It takes time and memory in proportion to the events. Vectors are worked out when first needed.
func HistoryOf(run *sim.Result) *History {
	need(run)
	h := &History{run: run, ids: run.IDs(), lanes: map[int]int32{}}
	h.byLane, h.vectors = make([][]int32, len(h.ids)), sync.OnceValue(h.countAll)
	for lane, id := range h.ids {
		h.lanes[id] = int32(lane)
	}
	senders := make([]int32, run.Messages+1) // by serial number
	for e := range run.Events() {
		switch {
		case e.Kind == sim.Sent:
			senders[e.Serial] = int32(len(h.events) - 1)
		case e.Kind == sim.Received:
			h.add(e, senders[e.Serial])
		case begins(e):
			h.add(e, none)
		}
	}
	return h
}

// begins tells whether an entry of a trace is the first of an event.
func begins(e sim.Event) bool {
	return e.Kind == sim.Woke || e.Kind == sim.Restarted || e.Kind == sim.Received || e.Kind == sim.TimerFired
}

func (h *History) add(e sim.Event, sender int32) {
	lane := h.lanes[e.Node]
	own := h.byLane[lane]
	next := event{time: e.Time, step: e.Step, lane: lane, number: int32(len(own) + 1), previous: none, sender: sender}
	if len(own) > 0 {
		next.previous = own[len(own)-1]
		next.lamport = h.events[next.previous].lamport
	}
	if sender != none {
		next.lamport = max(next.lamport, h.events[sender].lamport)
	}
	next.lamport++
	h.byLane[lane] = append(own, int32(len(h.events)))
	h.events = append(h.events, next)
}

// countAll returns the vectors of all events, one after the other.
func (h *History) countAll() []int32 {
	if len(h.events) > MaxCounts/len(h.ids) {
		fail("%d events at %d nodes are too many for vectors: the product may be at most %d",
			len(h.events), len(h.ids), MaxCounts)
	}
	return h.count(len(h.events), len(h.ids))
}

// count returns the vectors of the first events, cut off after the first lanes.
func (h *History) count(events, lanes int) []int32 {
	counts := make([]int32, events*lanes)
	for i, e := range h.events[:events] {
		vector := counts[i*lanes:][:lanes]
		if e.previous != none {
			copy(vector, counts[int(e.previous)*lanes:])
		}
		if e.sender != none {
			for lane, n := range counts[int(e.sender)*lanes:][:lanes] {
				vector[lane] = max(vector[lane], n)
			}
		}
		if int(e.lane) < lanes {
			vector[e.lane] = e.number
		}
	}
	return counts
}

func (h *History) vector(place int32) []int32 {
	return h.vectors()[int(place)*len(h.ids):][:len(h.ids)]
}

func (h *History) at(place int32) Event {
	e := h.events[place]
	return Event{h.ids[e.lane], int(e.number), e.time, e.step, Lamport(e.lamport), h, place}
}

// Len returns the number of events.
func (h *History) Len() int { return len(h.events) }

// Event returns a node's event with the given number, which counts from 1. It panics if there is none.
func (h *History) Event(id, number int) Event {
	lane, ok := h.lanes[id]
	if !ok {
		fail("the run has no node %d", id)
	}
	if number < 1 || number > len(h.byLane[lane]) {
		fail("node %d has no event %d: it has %d, numbered from 1", id, number, len(h.byLane[lane]))
	}
	return h.at(h.byLane[lane][number-1])
}

// Events returns all events in the order of the run.
func (h *History) Events() []Event {
	events := make([]Event, len(h.events))
	for place := range events {
		events[place] = h.at(int32(place))
	}
	return events
}

// String names the event by its node and number, as in 2.5.
func (e Event) String() string { return fmt.Sprintf("%d.%d", e.Node, e.Number) }

func (e Event) of() *History {
	if e.history == nil {
		fail("the event %v belongs to no history; History.Event returns one that does", e)
	}
	return e.history
}

// Vector returns the event's vector stamp.
func (e Event) Vector() Vector {
	var v Vector
	for lane, events := range e.of().vector(e.place) {
		if events > 0 {
			v.counts = append(v.counts, count{e.history.ids[lane], int(events)})
		}
	}
	slices.SortFunc(v.counts, func(a, b count) int { return byID(a, b.id) })
	return v
}

// Compare tells how e stands to f. Once the vectors are there, it takes constant time.
func (e Event) Compare(f Event) Order {
	h := e.of()
	if f.of() != h {
		fail("the events %v and %v belong to different histories", e, f)
	}
	switch {
	case e.place == f.place:
		return Equal
	case h.knows(f.place, e.place):
		return Before
	case h.knows(e.place, f.place):
		return After
	}
	return Concurrent
}

func (h *History) knows(place, other int32) bool {
	return h.vector(place)[h.events[other].lane] >= h.events[other].number
}

// Before tells whether e happened before f: whether a chain of messages and local steps leads from e to f.
func (e Event) Before(f Event) bool { return e.Compare(f) == Before }

// Concurrent tells whether e and f are two events of which neither happened before the other.
func (e Event) Concurrent(f Event) bool { return e.Compare(f) == Concurrent }

// Past returns the events that happened before e.
func (e Event) Past() []Event { return e.related(After) }

// Future returns the events that e happened before.
func (e Event) Future() []Event { return e.related(Before) }

// Elsewhere returns the events that are concurrent with e.
func (e Event) Elsewhere() []Event { return e.related(Concurrent) }

func (e Event) related(order Order) []Event {
	interrupt.Check()
	return slices.DeleteFunc(e.of().Events(), func(f Event) bool { return e.Compare(f) != order })
}
