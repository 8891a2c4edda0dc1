package control

import (
	"cmp"
	"reflect"
	"slices"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/layout"
)

// The k-th send on a channel meets the k-th receive, whichever comes first, so a send and a receive commute.
// The k-th receive lets the send that is cap places later go on. The real channel is never changed.

// The parts of a channel that events use.
const (
	sendSide    = 0
	receiveSide = 1
	closedFlag  = 2
)

// A channel is the model of one channel. A value is passed as the address of a copy.
type channel struct {
	*object
	origin    any // where it was made. It is a fact once a channel from there has carried a value
	element   *Site
	messages  []message // sent and not received, with those whose senders wait at the end
	receivers []party
	room      int     // sends that can go on without any receive
	credits   []stamp // receives that each let one more send go on
	isClosed  bool
	closing   stamp
	timer     *timer // that feeds it
}

// A party is a goroutine that waits in one case of its select.
type party struct {
	*goroutine
	index int
	stamp stamp
}

type message struct {
	value  unsafe.Pointer
	stamp  stamp
	sender party // while it waits
}

// A selectCase sends the value, or receives if there is none. The channel may be nil.
type selectCase struct {
	*channel
	value unsafe.Pointer
}

// An outcome is how a select has ended.
type outcome struct {
	index    int // -1 for the default case
	value    unsafe.Pointer
	isClosed bool
	stamp    stamp
}

// MakeChannel follows the making of a real channel.
func MakeChannel(c unsafe.Pointer, site *Site) {
	g := active.current
	o := g.objectAt(c)
	o.model = &channel{object: o, origin: site, element: site, room: capacity(c)}
	if g.Narrate {
		o.name = g.result.Story.nameChannel(site)
	}
}

func capacity(c unsafe.Pointer) int { return cap(*(*chan struct{})(unsafe.Pointer(&c))) }

// channelAt returns the model of a channel, or nil for nil. The site has the type of its elements.
func (g *goroutine) channelAt(c unsafe.Pointer, site *Site) *channel {
	if c == nil {
		return nil
	}
	g.hint = site
	o := g.objectAt(c)
	if o.model != nil {
		return o.model.(*channel)
	}
	// The channel is older than the run.
	state := layout.ChannelState(c)
	if state.HasWaiters || state.HasTimer {
		g.unseen("uses the channel %s, which a goroutine or a timer from outside also uses", o.label())
	}
	if g.process != nil && !state.IsClosed {
		name := cmp.Or(site.Name, "a channel")
		g.unseen("uses %s, a channel that its process has not made; processes share only messages,", name)
	}
	ch := &channel{object: o, origin: c, element: site, room: capacity(c) - len(state.Values), isClosed: state.IsClosed}
	for _, value := range state.Values {
		ch.messages = append(ch.messages, message{value: value})
		g.facts[c] = true
	}
	o.model = ch
	return ch
}

// Case adds a case to the next [Select]. It sends the value, or receives if that is nil.
func Case(c, value unsafe.Pointer, site *Site) {
	g := active.current
	g.cases = append(g.cases, selectCase{g.channelAt(c, site), value})
}

// Select carries out the cases, and returns the one that it has chosen or -1. A lone send or receive is a Select too.
func Select(blocks bool) (chosen int, ok bool) {
	g := active.current
	g.turn()
	var room [4]int
	ready := room[:0]
	for i, c := range g.cases {
		if c.channel != nil && c.isReady() {
			ready = append(ready, i)
		}
	}
	g.outcome = outcome{index: -1}
	if len(ready) > 0 {
		g.outcome.index = ready[g.choose(len(ready))]
	}
	g.useCases(blocks)
	switch i := g.outcome.index; {
	case i >= 0 && g.cases[i].value != nil:
		g.send(g.cases[i].channel, g.cases[i].value)
	case i >= 0:
		g.receive(g.cases[i].channel)
	case blocks:
		g.awaitCases()
	case g.Narrate:
		g.narrateDefault()
	}
	return g.finishSelect()
}

func (g *goroutine) finishSelect() (chosen int, ok bool) {
	cases, o := g.cases, g.outcome
	g.cases = g.cases[:0]
	if o.index < 0 {
		return -1, false
	}
	c := cases[o.index]
	if c.value != nil && o.isClosed {
		panic(layout.Error("send on closed channel"))
	}
	if !o.isClosed && (c.timer == nil || c.timer.isOld(g)) {
		g.change()
	}
	if g.Narrate && c.value == nil {
		g.narrateReceive(c.channel)
	}
	return o.index, c.value == nil && !o.isClosed
}

// Received returns the address of what a case of the last [Select] has received, which may be nothing.
func Received(index int, site *Site) unsafe.Pointer {
	if o := &active.current.outcome; o.index == index && !o.isClosed {
		return o.value
	}
	return site.zeroValue()
}

func (c selectCase) isReady() bool {
	if c.value == nil {
		return c.isClosed || len(c.messages) > 0
	}
	return c.isClosed || len(c.receivers) > 0 || c.room+len(c.credits) > 0
}

// useCases notes what a select uses. A lone case that blocks does the same whatever the channel's other side has done.
func (g *goroutine) useCases(blocks bool) {
	looks := len(g.cases) > 1 || !blocks
	for i, c := range g.cases {
		if c.channel == nil {
			continue
		}
		own, other := int32(receiveSide), int32(sendSide)
		if c.value != nil {
			own, other = other, own
			g.learn(c.origin)
		}
		if looks || c.value != nil {
			g.use(c.id+closedFlag, Reads)
		}
		if c.timer != nil {
			g.use(g.timing.id, Commutes)
		}
		if !g.carriesValues(c.channel) { // It is only ever closed, so the order of its receivers cannot matter.
			continue
		}
		mode := Reads
		if i == g.outcome.index || g.outcome.index < 0 && blocks {
			mode = Writes
		}
		g.use(c.id+own, mode)
		if looks {
			g.use(c.id+other, Reads)
		}
	}
}

func (r *Runtime) learn(fact any) {
	if !r.facts[fact] {
		r.facts[fact] = true
	}
}

func (r *Runtime) carriesValues(c *channel) bool { return c.timer != nil || r.facts[c.origin] }

// send carries out a send that need not wait.
func (g *goroutine) send(c *channel, value unsafe.Pointer) {
	if c.isClosed {
		g.acquire(c.closing)
		g.outcome.isClosed = true
		return
	}
	if g.Narrate {
		g.narrate("sends " + c.describe(value) + "on " + c.label())
	}
	c.deliver(message{value: value, stamp: g.release()})
	c.takeCredit(g)
}

// deliver hands a message to the first receiver that waits, or else queues it.
func (c *channel) deliver(m message) {
	if len(c.receivers) == 0 {
		c.messages = append(c.messages, m)
		return
	}
	receiver := c.receivers[0]
	c.credits = append(c.credits, receiver.stamp)
	receiver.acquire(m.stamp)
	receiver.finish(outcome{index: receiver.index, value: m.value})
}

func (c *channel) takeCredit(sender *goroutine) {
	if c.room > 0 {
		c.room--
		return
	}
	sender.acquire(c.credits[0])
	c.credits = c.credits[1:]
}

// receive carries out a receive that need not wait.
func (g *goroutine) receive(c *channel) {
	if len(c.messages) == 0 {
		g.acquire(c.closing)
		g.outcome.isClosed = true
		return
	}
	m := c.messages[0]
	g.outcome.value = m.value
	own := g.release()
	own.step = g.nextStep()
	c.credits = append(c.credits, own)
	g.acquire(m.stamp)
	if i := slices.IndexFunc(c.messages, func(m message) bool { return m.sender.goroutine != nil }); i >= 0 {
		sender := c.messages[i].sender
		c.messages[i].sender = party{}
		c.takeCredit(sender.goroutine)
		sender.finish(outcome{index: sender.index})
	}
	c.messages = c.messages[1:]
	if c.timer != nil {
		c.timer.drained(g)
	}
}

// awaitCases joins the queues of all the cases, and waits until one of them has been carried out.
func (g *goroutine) awaitCases() {
	if g.Narrate {
		g.narrateWait(g.describeCases())
	}
	now := g.release()
	for i, c := range g.cases {
		if c.channel == nil || slices.ContainsFunc(g.cases[:i], c.isLike) {
			continue
		}
		i = g.chooseAlike(i)
		if value := g.cases[i].value; value != nil {
			c.messages = append(c.messages, message{value, now, party{g, i, now}})
		} else {
			c.receivers = append(c.receivers, party{g, i, now})
		}
	}
	g.block()
	if c := g.cases[g.outcome.index]; g.Narrate && c.value != nil && !g.outcome.isClosed {
		g.narrate("has sent " + c.describe(c.value) + "on " + c.label())
	}
}

// isLike reports whether two cases use the same side of the same channel.
func (c selectCase) isLike(other selectCase) bool {
	return c.channel == other.channel && (c.value == nil) == (other.value == nil)
}

// chooseAlike chooses among a case and the later ones that are like it, since a partner could meet any of them.
func (g *goroutine) chooseAlike(first int) int {
	var room [4]int
	alike := room[:0]
	for i := first; i < len(g.cases); i++ {
		if g.cases[i].isLike(g.cases[first]) {
			alike = append(alike, i)
		}
	}
	return alike[g.choose(len(alike))]
}

// finish ends the select in which g waits, and takes g out of the queues of its other cases.
func (g *goroutine) finish(o outcome) {
	g.outcome = o
	for _, c := range g.cases {
		if c.channel == nil {
			continue
		}
		c.receivers = slices.DeleteFunc(c.receivers, func(p party) bool { return p.goroutine == g })
		c.messages = slices.DeleteFunc(c.messages, func(m message) bool { return m.sender.goroutine == g })
		if len(g.cases) > 1 && !g.isBetweenEvents {
			g.use(c.id+closedFlag, Reads)
			if g.carriesValues(c.channel) {
				g.use(c.id+sendSide, Writes)
				g.use(c.id+receiveSide, Writes)
			}
		}
	}
	g.wake()
}

// Close is the built-in function.
func Close(address unsafe.Pointer, site *Site) {
	g := active.current
	c := g.channelAt(address, site)
	if c == nil {
		panic(layout.Error("close of nil channel"))
	}
	g.turn()
	g.use(c.id+closedFlag, Writes)
	if c.isClosed {
		panic(layout.Error("close of closed channel"))
	}
	if g.Narrate {
		g.narrate("closes " + c.label())
	}
	g.change()
	c.isClosed, c.closing = true, g.release()
	if g.process != nil { // Linked code may look at the real channel, such as that of a context.
		close(*(*chan struct{})(unsafe.Pointer(&address)))
	}
	waiting := slices.Clone(c.receivers)
	for _, m := range c.messages {
		if m.sender.goroutine != nil {
			waiting = append(waiting, m.sender)
			g.use(c.id+receiveSide, Writes) // A receive could have spared the sender its panic.
		}
	}
	for _, p := range waiting {
		if p.state == blocked {
			p.acquire(c.closing)
			p.finish(outcome{index: p.index, isClosed: true})
		}
	}
}

// Length is the built-in function len.
func Length(address unsafe.Pointer, site *Site) (n int) {
	g := active.current
	c := g.channelAt(address, site)
	if c == nil || c.timer != nil {
		return 0
	}
	g.turn()
	g.use(c.id+sendSide, Reads)
	g.use(c.id+receiveSide, Reads)
	for _, m := range c.messages {
		if m.sender.goroutine == nil {
			n++
		}
	}
	if g.Narrate {
		g.narrate("finds that the length of " + c.label() + " is " + valueText(reflect.ValueOf(n)))
	}
	return n
}
