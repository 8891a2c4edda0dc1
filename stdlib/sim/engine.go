package sim

import (
	"context"
	"errors"
	"reflect"
	"sort"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/sim/internal/payload"
)

// An engine drives one run, or one replay of it.
type engine struct {
	Ctx
	members []member
	links
	timers
	outages
	wakes []wakeUp // those still to come
	until int
	done  func(*Result) bool

	step, nextPoll int // events begun, and the step of the next call of poll
	lastEvent      int
	lastFault      int
	limit          int
	choices        stream
	labels         [64]any // recent states, which spares an allocation for each entry
	layouts        payload.Cache
	retired        map[int32]bool // the nodes that are Done and not crashed
	copier         payload.Copier
	print          fingerprint
	trace          recorder
	context        context.Context
	fault          *Error // kept in case a handler recovers it
	result         *Result
	lives          [][]*life // the processes of each node, if there are any

	arrivalStep, arrivalSerial int // of the last message that a process may have got
}

// A member holds what each event needs of a node. It fills one cache line.
type member struct {
	id, next       int
	index          int32
	awake, crashed bool
	wary           bool // it has crashed or paused at some time, or its messages may be reordered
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
	display.Seeded(s.seed)
	plan := s.schedule(net)
	e := &engine{
		Ctx:     Ctx{net: net, world: noWorld{}},
		members: make([]member, len(net.ids)),
		links:   newLinks(s, net),
		timers:  newTimers(plan.cues, len(net.ids)),
		wakes:   s.wakeUps(net),
		outages: newOutages(plan.cues),
		until:   s.until,
		done:    s.done,
		limit:   s.eventLimit(len(net.ids)),
		choices: newStream(s.seed, forNodes),
		context: ctx,
	}
	e.maxPending = min(e.limit, maxPending)
	e.result = &Result{scenario: s, protocol: p, net: net, members: e.members, plan: plan, stoppedAt: Never}
	return e
}

// run fills in the result, or panics with an *Error.
func (e *engine) run() {
	defer e.endProcesses()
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
	e.world = e.newWorld()
	for e.pending() || e.result.scenario.until != Never && len(e.cues) > 0 {
		next := e.inFlight.next(e.now)
		if e.alarms.len > 0 {
			next = min(next, e.alarms.next(e.now))
		}
		if len(e.wakes) > 0 {
			next = min(next, e.wakes[0].at)
		}
		if len(e.cues) > 0 {
			next = min(next, e.cues[0].at)
		}
		if next > e.until {
			break
		}
		e.now = next
		e.print = e.print.with(uint64(e.now))
		if len(e.cues) > 0 {
			e.faultsDue()
		}
		if len(e.wakes) > 0 {
			e.wakeDue()
		}
		e.deliverDue()
		if e.alarms.len > 0 {
			e.fireDue()
		}
		if e.lateCues != nil {
			e.takeLateCues()
		}
		if (e.done != nil || e.retired != nil) && e.isOver() {
			e.until = e.now
			break
		}
	}
	e.raiseFault()
	e.result.stoppedAt, e.result.stopped = e.until, e.pending()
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
		e.create(&e.members[i], e.members[max(0, i-1)].node)
	}
}

// create gives m a new node, which must not be the one made before.
func (e *engine) create(m *member, before Node) {
	e.self = m
	node := e.result.protocol()
	if node == nil {
		e.fail("the protocol returned a nil node")
	}
	m.node = node
	if samePointer(node, before) {
		e.fail("the protocol returned the same node twice; it must make a new one each time")
	}
}

func samePointer(a, b Node) bool {
	t := reflect.TypeOf(a)
	return t.Kind() == reflect.Pointer && a == b && t.Elem().Size() > 0
}

// pending tells whether the run goes on.
func (e *engine) pending() bool {
	for len(e.wakes) > 0 && e.members[e.wakes[0].index].pastWaking() {
		e.wakes = e.wakes[1:]
	}
	if len(e.wakes) == 0 {
		e.wakes = nil // lets go of a list as long as the network
	}
	return e.inFlight.len > 0 || e.running > 0 || len(e.wakes) > 0 || e.restarts+e.waiting > 0
}

// pastWaking tells whether a wake-up would do nothing. A crashed node is woken by its restart, if at all.
func (m *member) pastWaking() bool { return m.awake || m.crashed }

func (e *engine) wakeDue() {
	for ; len(e.wakes) > 0 && e.wakes[0].at == e.now; e.wakes = e.wakes[1:] {
		if m := &e.members[e.wakes[0].index]; !m.wary || m.pastWaking() || !e.postpone(m, Woke, entry{}) {
			e.wake(m)
		}
	}
}

func (e *engine) wake(m *member) {
	if !m.pastWaking() {
		e.begin(m)
		e.record(m, Woke, nil)
		m.node.Start(&e.Ctx)
	}
}

// begin starts an event at m.
func (e *engine) begin(m *member) {
	e.self, e.lastEvent, m.awake = m, e.now, true
	e.step++
	if e.step > e.nextPoll {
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

func (e *engine) setState(label string) {
	m, r := e.self, e.result
	if r.states == nil {
		r.states = make([]string, len(e.members))
	}
	r.states[m.index] = label
	sum := payload.SumString(label)
	e.print = e.print.with(uint64(m.index)<<8 + sum)
	if e.watches(m.index, StateChanged) {
		boxed := &e.labels[sum%uint64(len(e.labels))]
		if known, ok := (*boxed).(string); !ok || known != label {
			*boxed = label
		}
		e.log(m, &Event{Kind: StateChanged, Peer: m.id, Value: *boxed})
	}
}

func (e *engine) declare(kind Kind, value any) {
	m, r := e.self, e.result
	switch kind {
	case Decided:
		if r.decisions == nil {
			r.decisions = make([]any, len(e.members))
		}
		r.decisions[m.index] = e.clone("decide on", value)
	case Recorded:
		e.addRecord(value)
	}
	e.print = e.print.with(uint64(m.index)<<8 | uint64(kind)).with(e.layouts.Of(value).Sum(value))
	e.record(m, kind, value)
}

// clone returns a copy of value that shares no memory with it.
func (e *engine) clone(verb string, value any) any {
	clone, err := e.copier.Copy(value)
	if err != nil {
		e.fail("cannot %s %s: %w", verb, TypeName(value), err)
	}
	e.print = e.print.with(e.copier.Sum)
	return clone
}

// finish completes the result with what has happened so far.
func (e *engine) finish() {
	r := e.result
	r.Messages, r.Time, r.end = e.sent, e.lastEvent, min(max(e.lastEvent, e.lastFault), e.until)
	if r.stoppedAt != Never {
		r.end = r.stoppedAt
	}
	partitions := r.plan.partitions
	r.Faults.Partitions = sort.Search(len(partitions), func(i int) bool { return partitions[i].From > r.end })
	r.types, r.steps, r.print = e.types, e.step, e.print
	r.history, r.storage, r.work = e.trace.history, e.storage, e.step
	if e.lives != nil {
		r.work *= processCost
	}
}
