package sim

import (
	"maps"

	"github.com/gophernb/gophernb/stdlib/sim/internal/payload"
)

// links is the part of the engine that carries messages.
type links struct {
	inFlight         calendar
	maxPending       int
	minDelay, spread int // a delay is minDelay plus a number below spread
	delays           stream
	sent             int
	lastLoss         int

	types    []*messageType // in order of first use
	lastType *messageType

	// With random delays, FIFO order takes the latest arrival on each link. It is in a table
	// or, for a large complete graph, in a map of the links in use.
	lastArrival []int
	busy        map[int]int
	busyLimit   int
}

type messageType struct {
	payload.Layout
	name  string
	count int
}

func newLinks(s Scenario, net *network) links {
	l := links{
		inFlight: newCalendar(s.maxDelay),
		minDelay: s.minDelay,
		spread:   s.maxDelay - s.minDelay + 1,
		delays:   newStream(s.seed, forDelays),
	}
	switch {
	case l.spread == 1:
	case net.complete() && net.links() > 1<<22:
		l.busy = map[int]int{}
	default:
		l.lastArrival = make([]int, net.links())
	}
	return l
}

// later adds a delay to a time, up to Never.
func later(now, delay int) int { return now + min(delay, Never-now) }

func (e *engine) send(to int, msg any) {
	m := e.self
	// The link to the next node is the only one that most ring protocols use, and needs no search.
	index, link := e.net.after(m.index), -1
	if to != m.next || !m.linkedToNext {
		var ok bool
		if index, link, ok = e.net.link(m.index, to); !ok {
			e.fail("cannot send %s to %d: %s", label(msg), to, e.net.noLink(m.index, to))
		}
	}

	t := e.lastType
	if t == nil || !t.Describes(msg) {
		t = e.typeOf(msg)
	}
	if !t.Flat {
		msg = e.clone("send", msg)
	}
	sum, ok := t.Word(msg)
	if !ok {
		sum = t.Sum(msg)
	}
	e.print = e.print.with(sum + t.Tag + uint64(m.index)<<40 + uint64(index)<<16)

	at := e.arrival(m, link)
	if e.inFlight.len >= e.maxPending {
		e.failPending("message")
	}
	e.sent++
	t.count++
	m.sent++
	x := e.inFlight.add(e.now, at)
	x.value, x.from, x.to, x.serial = msg, m.id, index, uint32(e.sent)
	if min(m.index, index) < e.trace.watched {
		e.log(m, Event{Kind: Sent, Peer: to, Due: at, Serial: e.sent, Value: msg})
	}
}

func (l *links) typeOf(msg any) *messageType {
	for _, t := range l.types {
		if t.Describes(msg) {
			l.lastType = t
			return t
		}
	}
	l.lastType = &messageType{Layout: *payload.LayoutOf(msg), name: typeNameOf(msg)}
	l.types = append(l.types, l.lastType)
	return l.lastType
}

// arrival decides when a message that m sends now arrives. A link of -1 is the one to the next node.
func (e *engine) arrival(m *member, link int) int {
	if e.spread == 1 {
		return later(e.now, e.minDelay)
	}
	at := later(e.now, e.minDelay+e.delays.below(e.spread))
	switch {
	case link < 0:
		at = max(at, m.lastToNext)
		m.lastToNext = at
	case e.busy == nil:
		at = max(at, e.lastArrival[link])
		e.lastArrival[link] = at
	default:
		if len(e.busy) >= e.busyLimit {
			maps.DeleteFunc(e.busy, func(_, last int) bool { return last <= e.now })
			e.busyLimit = max(e.busyLimit, 2*len(e.busy)+1024)
		}
		at = max(at, e.busy[link])
		e.busy[link] = at
	}
	return at
}

func (e *engine) deliverDue() {
	for batch := e.inFlight.take(e.now); len(batch) > 0; batch = e.inFlight.take(e.now) {
		for i := range batch {
			x := &batch[i]
			m := &e.members[x.to]
			if m.crashed || e.now == Never {
				e.miss(m, x)
				continue
			}
			e.begin(m)
			m.received++
			if m.index < e.trace.watched {
				e.logArrival(Received, m, x)
			}
			m.node.Receive(&e.Ctx, x.from, x.value)
		}
	}
}

// miss deals with a message that cannot be delivered.
func (e *engine) miss(m *member, x *entry) {
	if e.now == Never {
		e.failClock(m, "the message "+label(x.value))
	}
	e.lastLoss = e.now
	if m.index < e.trace.watched {
		e.logArrival(Lost, m, x)
	}
}

func (e *engine) logArrival(kind Kind, m *member, x *entry) {
	serial := e.sent - int(uint32(e.sent)-x.serial)
	e.log(m, Event{Kind: kind, Peer: x.from, Serial: serial, Value: x.value})
}
