package sim

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/gophernb/gophernb/stdlib/plot"
	"github.com/gophernb/gophernb/stdlib/sim/internal/payload"
)

// An Event is one entry of a trace: something that happened to a node, or that its handler did.
type Event struct {
	Kind Kind
	Time int
	// Step numbers the calls of handlers from 1. All that one call does has the same Step.
	Step int
	Node int
	// Peer is the other end of a message. Otherwise it is Node.
	Peer int
	// Due is when a Sent message will arrive, or a TimerSet timer will fire.
	Due int
	// Serial pairs the entries of one message, or of one timer. Each of the two series counts from 1.
	Serial int
	// Value is the message, timer value, state, decision or note, as it was then. It must not be changed.
	Value any
}

// A Kind says what an [Event] is.
type Kind uint8

// The kinds of [Event].
const (
	Woke Kind = iota + 1 // by itself
	Sent
	Received
	Discarded // the message received in the same Step
	Lost      // the message reached a crashed node
	TimerSet
	TimerFired
	TimerCancelled
	StateChanged
	Decided
	Noted
	Recorded
	Crashed
	Restarted // Start follows in the same Step
	Paused
	Resumed
	// These four follow a Sent, at the same node and with the same Serial.
	Dropped    // the link loses the message
	Blocked    // a partition loses it
	Duplicated // a copy arrives at Due, so that the Serial is Received twice
	Altered    // by a Byzantine sender; Value is the honest message, or nil if there was none
	Withheld   // by a Byzantine sender; there is no Sent
	Overtaken  // the message Received next, in the same Step, was sent before one that has already arrived
)

var kindNames = [...]string{
	Woke: "woke", Sent: "sent", Received: "received", Discarded: "discarded", Lost: "lost",
	TimerSet: "set timer", TimerFired: "timed out", TimerCancelled: "cancelled timer",
	StateChanged: "became", Decided: "decided", Noted: "noted", Recorded: "recorded", Crashed: "crashed",
	Restarted: "restarted", Paused: "paused", Resumed: "resumed",
	Dropped: "had the link lose", Blocked: "had a partition block",
	Duplicated: "had the link duplicate", Altered: "altered", Withheld: "withheld", Overtaken: "got, out of order,",
}

func (k Kind) String() string {
	if k == 0 || int(k) >= len(kindNames) {
		return fmt.Sprintf("Kind(%d)", k)
	}
	return kindNames[k]
}

func (e Event) String() string {
	s := fmt.Sprintf("time %d: node %d %v", e.Time, e.Node, e.Kind)
	switch e.Kind {
	case Woke, Discarded, Crashed, Restarted, Paused, Resumed:
		return s
	case Sent, Dropped, Blocked, Duplicated, Altered, Withheld:
		return fmt.Sprintf("%s %s to %d", s, Label(e.Value), e.Peer)
	case Received, Lost, Overtaken:
		return fmt.Sprintf("%s %s from %d", s, Label(e.Value), e.Peer)
	}
	return s + " " + Label(e.Value)
}

// A history is what a result keeps of its trace. Its size has a bound that does not depend on the run.
//
// It has every entry, up to the number that Scenario.Trace sets. After that it keeps half as many more, but only
// those of the first nodes, which the default figures draw. What is missing comes from a replay.
type history struct {
	events []Event
	// Entries are complete for times below these: for all nodes, and for the first frontNodes.
	allBefore, frontBefore int
	// checkpoints are the run's fingerprints after 0 events, then pollInterval and each double of it.
	checkpoints []fingerprint
}

const frontNodes = plot.MaxGraphNodes

// entrySize is how many bytes of a large value count as one more entry.
const entrySize = 512

// A recorder collects the trace of a run, or passes on that of a replay.
type recorder struct {
	history
	watched     int32 // entries are made for the nodes with lower indexes
	kept        int32 // entries are kept for the nodes with lower indexes, and for messages to them
	observed    kindSet
	room, extra int
	copier      payload.Copier

	original *Result          // what a replay must repeat
	yield    func(Event) bool // nil once it wants no more
	flushing bool
	verdict  error // errReplayed or ErrDiverged, once a replay can stop
}

var errReplayed = errors.New("replayed as far as needed")

func (r *recorder) keep(entries, nodes int) {
	if entries > 0 {
		r.watched, r.kept, r.room, r.extra = int32(nodes), int32(nodes), entries, entries/2
		r.allBefore, r.frontBefore = Never, Never
	}
}

// watches tells whether an entry of a kind is wanted for the node with that index.
func (e *engine) watches(index int32, kind Kind) bool {
	return index < e.trace.watched && (index < e.trace.kept || e.trace.observed.has(kind))
}

// record makes an entry that involves no other node, if m is watched.
func (e *engine) record(m *member, kind Kind, value any) {
	if e.watches(m.index, kind) {
		e.log(m, &Event{Kind: kind, Peer: m.id, Value: value})
	}
}

func (e *engine) log(m *member, event *Event) {
	r := &e.trace
	event.Time, event.Step, event.Node = e.now, e.step, m.id
	if r.observed != 0 {
		if r.observed.has(event.Kind) {
			e.notify(event)
		}
		if r.kept == 0 || m.index >= r.kept && !e.sendsToKept(event) {
			return
		}
	}
	r.copier.ShareFuncs = true
	value, err := r.copier.Copy(event.Value)
	if err != nil { // only a timer's value can hold what cannot be copied
		value = TypeName(event.Value)
	}
	event.Value = value
	// The list grows in a few large steps, since each step leaves the old list as garbage.
	if n := len(r.events); n == cap(r.events) {
		r.events = slices.Grow(r.events, max(64, min(7*n, r.room+r.extra)))
	}
	r.events = append(r.events, *event)
	r.room -= 1 + r.copier.Bytes/entrySize
	if r.room > 0 {
		return
	}
	r.allBefore = min(r.allBefore, e.now)
	r.kept, r.room, r.extra = frontNodes, r.extra, 0
	if r.room == 0 {
		r.kept, r.frontBefore = 0, e.now
	}
	if r.observed == 0 {
		r.watched = r.kept
	}
}

func (e *engine) sendsToKept(event *Event) bool {
	peer, _ := e.net.index(event.Peer)
	return peer < e.trace.kept && (event.Kind == Sent || event.Kind >= Dropped && event.Kind <= Withheld)
}

// poll is called between handlers, when that many events are done.
func (r *recorder) poll(events int, print fingerprint) {
	if r.original != nil {
		r.flush()
	}
	if bits.OnesCount(uint(events)) > 1 || events%pollInterval != 0 {
		return
	}
	r.checkpoints = append(r.checkpoints, print)
	if r.original == nil {
		return
	}
	switch known, i := r.original.checkpoints, len(r.checkpoints)-1; {
	case i >= len(known) || known[i] != print:
		r.verdict = ErrDiverged
	case r.yield == nil:
		r.verdict = errReplayed
	default:
		return
	}
	panic(r.verdict)
}

// flush hands a replay's entries to its reader. It runs between handlers, so no handler can recover the reader's panic.
func (r *recorder) flush() {
	r.flushing = true
	for _, event := range r.events {
		if r.yield != nil && !r.yield(event) {
			r.yield, r.watched = nil, 0
		}
	}
	r.events, r.flushing = r.events[:0], false
}

// replay runs the protocol again and yields the whole trace. If yield stops it, the replay goes on
// to the next checkpoint, so that all that was yielded has been compared with the run.
func (r *Result) replay(yield func(Event) bool) {
	e := newEngine(context.Background(), r.scenario, r.protocol)
	all := int32(len(r.members))
	e.trace = recorder{watched: all, kept: all, room: math.MaxInt, original: r, yield: yield}
	e.done, e.until = nil, min(e.until, r.stoppedAt)
	// A replay must not go on for ever. If the run was stopped, its replay must stop at the same place.
	if r.failure != nil && r.failure.stopped() {
		e.limit = r.steps - 1
	} else {
		e.limit = min(e.limit, r.steps)
	}
	e.runReplay()
	again := e.result
	same := again.steps == r.steps && again.print == r.print && (again.failure == nil) == (r.failure == nil)
	if e.trace.verdict == errReplayed {
		return
	}
	if e.trace.verdict == ErrDiverged || !same {
		panic(&Error{Node: NoNode, Time: again.Time, Run: r, Cause: fmt.Errorf(
			"%w. The protocol has been changed, or is not deterministic: it may depend on a global variable, "+
				"the order of a map, the real clock, or random numbers other than Ctx.Rand. "+
				"A larger Trace in the scenario avoids the replay", ErrDiverged)})
	}
	e.trace.flush()
}

// runReplay runs to the end, which may be a failure as the run's was. A panic of the reader passes through.
func (e *engine) runReplay() {
	if err := catch(e.run); err != nil && e.trace.flushing {
		panic(err)
	}
}

// Events returns the whole trace, in order, for a range loop. If the run was too large to keep it all,
// the loop replays the run, and panics with an [*Error] if the replay differs.
func (r *Result) Events() func(yield func(Event) bool) {
	if r.allBefore == Never {
		return r.kept
	}
	return r.replay
}

func (r *Result) kept(yield func(Event) bool) {
	for _, event := range r.events {
		if !yield(event) {
			return
		}
	}
}
