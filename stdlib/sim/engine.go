package sim

import (
	"context"
	"errors"
	"reflect"

	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/sim/internal/payload"
)

// An engine drives one run, or one replay of it.
type engine struct {
	Ctx
	members []member
	links
	timers
	wakes, crashes []cue // those still to come

	step, nextPoll int // events begun, and the step of the next call of poll
	lastEvent      int
	limit          int
	choices        stream
	copier         payload.Copier
	print          fingerprint
	trace          recorder
	context        context.Context
	fault          *Error // kept in case a handler recovers it
	result         *Result
}

// A member holds what each event needs of a node. It fills one cache line.
type member struct {
	id, next       int
	index          int32
	awake, crashed bool
	linkedToNext   bool // the node at index+1 is a neighbour
	node           Node
	sent, received int
	lastToNext     int // the latest arrival on the link to the next node
}

// pollInterval is how many events pass between looks at interrupts. It is a power of two.
const pollInterval = 1 << 10

func newEngine(ctx context.Context, s Scenario, p Protocol) *engine {
	net := s.network()
	if p == nil {
		panic(badScenario(errors.New("the protocol is nil")))
	}
	e := &engine{
		Ctx:     Ctx{net: net, world: noWorld{}},
		members: make([]member, len(net.ids)),
		links:   newLinks(s, net),
		wakes:   s.cues(net, Woke),
		crashes: s.cues(net, Crashed),
		limit:   s.eventLimit(len(net.ids)),
		choices: newStream(s.seed, forNodes),
		context: ctx,
	}
	e.maxPending = min(e.limit, maxPending)
	e.result = &Result{scenario: s, protocol: p, net: net, members: e.members}
	return e
}

// run fills in the result, or panics with an *Error.
func (e *engine) run() {
	defer func() {
		e.world = noWorld{}
		// The new panic starts in here so that the stack still has the frames of the handler.
		switch value := recover().(type) {
		case nil:
		case interrupt.Signal:
			panic(value)
		default:
			if e.trace.flushing {
				panic(value)
			}
			panic(e.failure(value))
		}
	}()
	e.populate()
	e.world = e
	for e.pending() {
		e.now = min(e.inFlight.next(e.now), e.alarms.next(e.now), nextCue(e.wakes), nextCue(e.crashes))
		e.print = e.print.with(uint64(e.now))
		e.crashDue()
		e.wakeDue()
		e.deliverDue()
		e.fireDue()
	}
	e.raiseFault()
	e.finish()
}

func (e *engine) populate() {
	for i, id := range e.net.ids {
		m := &e.members[i]
		m.id, m.index = id, int32(i)
		m.next = e.net.ids[e.net.after(m.index)]
		if i+1 < len(e.members) {
			_, _, m.linkedToNext = e.net.link(m.index, m.next)
		}
	}

	for i := range e.members {
		if i%pollInterval == 0 {
			interrupt.Check()
		}
		e.self = &e.members[i]
		if e.self.node = e.result.protocol(); e.self.node == nil {
			e.fail("the protocol returned a nil node")
		}
		if i > 0 && samePointer(e.self.node, e.members[i-1].node) {
			e.fail("the protocol returned the same node twice; it must make a new one each time")
		}
	}
}

func samePointer(a, b Node) bool {
	t := reflect.TypeOf(a)
	return t.Kind() == reflect.Pointer && a == b && t.Elem().Size() > 0
}

// pending tells whether the run goes on.
func (e *engine) pending() bool {
	for len(e.wakes) > 0 && !e.members[e.wakes[0].index].sleeping() {
		e.wakes = e.wakes[1:]
	}
	if len(e.wakes) == 0 {
		e.wakes = nil // lets go of a list as long as the network
	}
	return e.inFlight.len > 0 || e.running > 0 || len(e.wakes) > 0
}

func (m *member) sleeping() bool { return !m.awake && !m.crashed }

func nextCue(cues []cue) int {
	if len(cues) == 0 {
		return Never
	}
	return cues[0].at
}

func (e *engine) crashDue() {
	before := len(e.result.crashes)
	for ; len(e.crashes) > 0 && e.crashes[0].at == e.now; e.crashes = e.crashes[1:] {
		if m := &e.members[e.crashes[0].index]; !m.crashed {
			m.crashed = true
			if e.result.crashes == nil {
				e.result.crashes = map[int]int{}
			}
			e.result.crashes[m.id] = e.now
			e.record(m, Event{Kind: Crashed})
		}
	}
	if len(e.result.crashes) > before {
		e.stopTimersOfCrashed()
	}
}

func (e *engine) wakeDue() {
	for ; len(e.wakes) > 0 && e.wakes[0].at == e.now; e.wakes = e.wakes[1:] {
		if m := &e.members[e.wakes[0].index]; m.sleeping() {
			e.begin(m)
			e.record(m, Event{Kind: Woke})
			m.node.Start(&e.Ctx)
		}
	}
}

// begin starts an event at m.
func (e *engine) begin(m *member) {
	e.self, e.lastEvent, m.awake = m, e.now, true
	if e.step++; e.step > e.nextPoll {
		e.poll()
	}
}

// poll does what need not be done at every event.
func (e *engine) poll() {
	interrupt.Check()
	e.raiseFault()
	if err := e.context.Err(); err != nil {
		e.fail("%w: %w", errStopped, err)
	}
	if e.step > e.limit {
		e.failLimit()
	}
	e.trace.poll(e.step-1, e.print)
	e.nextPoll = min(e.nextPoll+pollInterval, e.limit)
}

func (e *engine) random(n int) int {
	if n < 1 {
		e.fail("Rand(%d): n must be at least 1", n)
	}
	return e.choices.below(n)
}

func (e *engine) declare(kind Kind, value any) {
	m, r := e.self, e.result
	switch kind {
	case StateChanged:
		if r.states == nil {
			r.states = make([]string, len(e.members))
		}
		r.states[m.index] = value.(string)
	case Decided:
		if r.decisions == nil {
			r.decisions = make([]any, len(e.members))
		}
		r.decisions[m.index] = e.clone("decide on", value)
	}
	e.print = e.print.with(uint64(m.index)<<8 | uint64(kind)).with(payload.LayoutOf(value).Sum(value))
	e.record(m, Event{Kind: kind, Value: value})
}

// clone returns a copy of value that shares no memory with it.
func (e *engine) clone(verb string, value any) any {
	clone, err := e.copier.Copy(value)
	if err != nil {
		e.fail("cannot %s %s: %w", verb, typeNameOf(value), err)
	}
	e.print = e.print.with(e.copier.Sum)
	return clone
}

// finish completes the result with what has happened so far.
func (e *engine) finish() {
	r := e.result
	r.Messages, r.Time, r.end = e.sent, e.lastEvent, max(e.lastEvent, e.lastLoss)
	for _, at := range r.crashes {
		r.end = max(r.end, at)
	}
	r.types, r.steps, r.print = e.types, e.step, e.print
	r.history = e.trace.history
}
