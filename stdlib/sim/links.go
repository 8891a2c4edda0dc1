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
	prefetched       byte // keeps the compiler from dropping the reads of prefetch

	types    []*messageType // in order of first use
	lastType *messageType

	// With random delays, FIFO order takes the latest arrival on each link. It is in a table
	// or, for a large complete graph, in a map of the links in use.
	lastArrival []int
	busy        map[int]int
	busyLimit   int

	newest map[[2]int]int // where links reorder: by sender and receiver, the highest serial number received
}

type messageType struct {
	payload.Layout
	name   string
	isKind bool // the name is a MessageKind, which other values of the type may not share
	count  int
}

func newLinks(s Scenario, net *network) links {
	horizon := s.maxDelay
	for _, r := range s.rules.Items {
		horizon = max(horizon, later(s.maxDelay, r.delay.typical))
	}
	l := links{
		inFlight: newCalendar(horizon),
		minDelay: s.minDelay,
		spread:   s.maxDelay - s.minDelay + 1,
		delays:   newStream(s.seed, forDelays),
		lastType: &messageType{},
	}
	switch {
	case l.spread == 1 && !s.has(Sent) && s.bound == 0:
	case net.complete() && net.links() > 1<<22:
		l.busy = map[int]int{}
	default:
		l.lastArrival = make([]int, max(1, net.links()))
	}
	return l
}

// later adds a delay to a time, up to Never.
func later(now, delay int) int { return now + min(delay, Never-now) }

// latest is max for two times, with no branch for the processor to guess.
func latest(a, b int) int { return a - (a-b)&((a-b)>>63) }

// send is the hot path of every run. What most messages do not need is in other functions.
func (e *engine) send(to int, msg any) {
	m := e.self
	// The link to the next node is the only one that most ring protocols use, and needs no search.
	index, link := m.index+1, -1
	if to != m.next || !m.linkedToNext {
		index, link = e.findLink(to, msg)
	}

	t := e.lastType
	sum, ok := t.Word(msg)
	if !ok {
		t, msg, sum = e.pack(msg)
	}
	e.account(m, t, sum, index)

	at := later(e.now, e.minDelay)
	if e.spread > 1 {
		at = later(at, e.delays.below(e.spread))
		if link < 0 {
			at = latest(at, m.lastToNext)
			m.lastToNext = at
		} else {
			at = e.keepOrder(link, at)
		}
	}
	x := e.inFlight.addQuickly(e.now, at)
	if x == nil {
		x = e.addSlowly(at)
	}
	x.value, x.from, x.to, x.serial = msg, m.id, index, uint32(e.sent)
	if e.watches(min(m.index, index), Sent) {
		e.logSend(x, at)
	}
}

// account counts a message from m.
func (e *engine) account(m *member, t *messageType, sum uint64, to int32) {
	e.print = e.print.with(sum + t.Tag + uint64(m.index)<<40 + uint64(to)<<16)
	t.count++
	m.sent++
	e.sent++
}

func (e *engine) findLink(to int, msg any) (index int32, link int) {
	// Where delays are equal a link needs no number, and the one to the previous node no search.
	before := e.self.index - 1
	if before >= 0 && !e.ordered() && e.members[before].id == to && e.members[before].linkedToNext {
		return before, 0
	}
	index, link, ok := e.net.link(e.self.index, to)
	// A lone node is its own successor.
	if !ok && (len(e.members) > 1 || to != e.self.id) {
		e.fail("cannot send %s to %d: %s", Label(msg), to, e.net.noLink(e.self.index, to))
	}
	return index, link
}

// pack returns the type of a message, a copy if it needs one, and its fingerprint.
func (e *engine) pack(msg any) (*messageType, any, uint64) {
	t := e.lastType
	if !t.Describes(msg) || t.name == "" {
		t = e.typeOf(msg)
	}
	if sum, ok := t.Short(msg); ok {
		return t, msg, sum
	}
	if !t.Flat {
		msg = e.clone("send", msg)
	}
	return t, msg, t.Sum(msg)
}

func (e *engine) addSlowly(at int) *entry {
	if e.inFlight.len >= e.maxPending {
		e.failPending("message")
	}
	return e.inFlight.add(e.now, at)
}

func (e *engine) logSend(x *entry, at int) {
	e.log(e.self, &Event{Kind: Sent, Peer: e.net.ids[x.to], Due: at, Serial: e.sent, Value: x.value})
}

func (l *links) typeOf(msg any) *messageType {
	if named, ok := msg.(KindNamer); ok {
		return l.kindOf(msg, named.MessageKind())
	}
	for _, t := range l.types {
		if t.Describes(msg) {
			l.lastType = t
			return t
		}
	}
	l.lastType = &messageType{Layout: *payload.LayoutOf(msg), name: TypeName(msg)}
	l.types = append(l.types, l.lastType)
	return l.lastType
}

func (l *links) kindOf(msg any, kind string) *messageType {
	for _, t := range l.types {
		if t.Describes(msg) && t.name == kind {
			return t
		}
	}
	t := &messageType{Layout: *payload.LayoutOf(msg), name: kind, isKind: true}
	l.types = append(l.types, t)
	return t
}

// ordered tells whether delays differ, so that FIFO order has to be kept.
func (l *links) ordered() bool { return l.lastArrival != nil || l.busy != nil }

// lastOn returns the latest arrival on a link, or some past time.
func (l *links) lastOn(link int) int {
	if l.lastArrival != nil {
		return l.lastArrival[link]
	}
	return l.busy[link]
}

// keepOrder delays an arrival until after the last one on its link.
func (e *engine) keepOrder(link, at int) int {
	if e.busy == nil {
		e.lastArrival[link] = max(at, e.lastArrival[link])
		return e.lastArrival[link]
	}
	if len(e.busy) >= e.busyLimit {
		maps.DeleteFunc(e.busy, func(_, last int) bool { return last <= e.now })
		e.busyLimit = max(e.busyLimit, 2*len(e.busy)+1024)
	}
	at = max(at, e.busy[link])
	e.busy[link] = at
	return at
}

func (e *engine) deliverDue() {
	for batch := e.inFlight.take(e.now); len(batch) > 0; batch = e.inFlight.take(e.now) {
		if len(batch) > 1 && len(e.members) > cachedNodes {
			e.prefetch(batch)
		}
		for i := range batch {
			x := &batch[i]
			m := &e.members[x.to]
			if m.wary || e.now == Never {
				e.deliverWarily(m, x)
				continue
			}
			e.begin(m)
			m.received++
			if e.watches(m.index, Received) {
				e.logArrival(Received, m, x)
			}
			m.node.Receive(&e.Ctx, x.from, x.value)
		}
	}
}

// cachedNodes is about how many nodes fit in a processor's own cache.
const cachedNodes = 1 << 13

// prefetch reads what a batch will need, so that its cache misses overlap.
func (e *engine) prefetch(batch []entry) {
	var sum byte
	for i := range batch {
		sum += byte(e.members[batch[i].to].index) + payload.Touch(batch[i].value)
	}
	for i := range batch {
		sum += payload.Touch(e.members[batch[i].to].node)
	}
	e.prefetched = sum
}

// miss deals with a message that cannot be delivered.
func (e *engine) miss(m *member, x *entry) {
	if e.now == Never {
		e.failClock(m, "the message "+Label(x.value))
	}
	e.lastFault = max(e.lastFault, e.now)
	e.result.Faults.Lost++
	e.logArrival(Lost, m, x)
}

func (e *engine) logArrival(kind Kind, m *member, x *entry) {
	if e.watches(m.index, kind) {
		e.log(m, &Event{Kind: kind, Peer: x.from, Serial: e.serialOf(x), Value: x.value})
	}
}

func (l *links) serialOf(x *entry) int { return l.sent - int(uint32(l.sent)-x.serial) }
