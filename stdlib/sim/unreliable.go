package sim

import (
	"reflect"
	"slices"

	"github.com/gophernb/gophernb/stdlib/internal/backstage"
)

// An unreliable is the world of a run whose links or senders can go wrong.
// Other runs use the engine itself, and so pay nothing for these faults.
type unreliable struct {
	*engine
	rules      []rule
	index      ruleIndex
	partitions []partition // those that have begun, and then the others by their beginning
	gst, bound int         // gst is Never if the network does not settle
	chances    stream
	letter     letter
	lying      bool // a Lie is running
	told       version
	director   backstage.Director // or nil
}

// A version is what a Byzantine node sent in place of a message, the first time in a step that it lied about it.
// A later version that differs is an equivocation.
type version struct {
	step         int
	honest, sent any
}

// newWorld returns the cheapest world that can do what the scenario asks.
func (e *engine) newWorld() world {
	var director backstage.Director
	if create := e.result.scenario.newDirector; create != nil {
		director = create(e.cast)
		e.mortal = slices.Repeat([][]Timer{{}}, len(e.members))
	}
	w := e.newLinkWorld(director)
	crashesMidway := slices.ContainsFunc(e.cues, func(c cue) bool { return c.actions > 0 })
	if e.result.scenario.countsActions {
		e.result.actions = map[[2]int]int{}
	} else if director == nil && !crashesMidway {
		return w
	}
	e.actionsLeft = map[int32]int{}
	return &fragile{world: w, e: e, director: director, ghostStep: -1}
}

func (e *engine) newLinkWorld(director backstage.Director) world {
	s, plan := &e.result.scenario, &e.result.plan
	if director == nil && s.rules.Items == nil && plan.partitions == nil && plan.lies == nil && s.bound == 0 {
		if plan.clocks != nil {
			return drifting{e}
		}
		return e
	}
	u := &unreliable{
		engine: e, rules: slices.Clone(s.rules.Items), partitions: slices.Clone(plan.partitions),
		index: newRuleIndex(s.rules.Items), gst: Never, chances: newStream(s.seed, forFaults),
		director: director,
	}
	if s.bound > 0 {
		u.gst, u.bound = s.gst, s.bound
	}
	if s.has(Overtaken) {
		e.newest = map[[2]int]int{}
		for i := range e.members {
			e.members[i].wary = true
		}
	}
	return u
}

// has tells whether the scenario has a rule of a kind.
func (s *Scenario) has(kind Kind) bool {
	return slices.ContainsFunc(s.rules.Items, func(r rule) bool { return r.kind == kind })
}

func (u *unreliable) setTimer(delay int, value any) Timer {
	if u.director != nil && delay >= 0 {
		delay = u.director.Timer(u.self.id, u.now, later(u.now, delay)) - u.now
	}
	return drifting{u.engine}.setTimer(delay, value)
}

// random gives a lie its own stream of numbers, so that lying does not change the numbers that honest nodes draw.
func (u *unreliable) random(n int) int {
	if u.lying && n > 0 {
		return u.chances.below(n)
	}
	if u.director != nil && n > 0 {
		return u.director.Rand(u.self.id, u.now, n)
	}
	return u.engine.random(n)
}

func (u *unreliable) send(to int, msg any) {
	index, link := u.findLink(to, msg)
	switch lie := u.result.plan.lies[u.self.id]; {
	case lie == nil:
		u.transmit(index, link, msg)
	case u.lying:
		u.transmit(index, link, msg)
		u.report(Altered, index, 0, nil)
	default:
		u.sendLie(lie, index, link, msg)
	}
}

func (u *unreliable) sendLie(lie Lie, index int32, link int, honest any) {
	u.lying = true
	msg := lie(&u.Ctx, u.net.ids[index], u.clone("send", honest))
	u.lying = false
	if msg == nil {
		u.report(Withheld, index, 0, honest)
		return
	}
	u.transmit(index, link, msg)
	if !reflect.DeepEqual(msg, honest) {
		u.report(Altered, index, 0, honest)
	}
	if u.told.step != u.step || !reflect.DeepEqual(honest, u.told.honest) {
		u.told = version{u.step, u.clone("send", honest), msg}
	} else if !reflect.DeepEqual(msg, u.told.sent) {
		u.result.Faults.Equivocated++
	}
}

// A verdict is what the rules do to one message.
type verdict struct {
	delay         *Delay // nil for that of Async
	lost, doubled bool
	heldBack      int
}

func (u *unreliable) judge() (v verdict) {
	for _, i := range u.index.candidates(&u.letter) {
		switch r := &u.rules[i]; {
		case !r.matches(&u.letter):
		case r.kind == Sent:
			v.delay = &r.delay
		case u.now >= u.gst || u.chances.fraction() > r.chance:
		case r.kind == Dropped:
			v.lost = true
		case r.kind == Duplicated:
			v.doubled = true
		default:
			v.heldBack = r.delay.draw(&u.chances)
		}
	}
	return v
}

func (u *unreliable) transmit(index int32, link int, msg any) {
	t, msg, sum := u.pack(msg)
	u.account(u.self, t, sum, index)
	u.letter = letter{from: u.self.id, to: u.net.ids[index], time: u.now, typeName: t.name, value: msg}
	v := u.judge()

	at := u.arrival(v.delay, &u.delays, v.heldBack)
	inOrder, copyAt := v.heldBack == 0, 0
	if u.director != nil && !v.lost {
		due := at
		at, copyAt = u.director.Message(u.self.id, u.letter.to, u.now, due, t.name)
		inOrder = inOrder && at == due
		if at == 0 {
			at, v.lost = due, true
		}
	}
	fate := Dropped // if it is lost
	if !v.lost {
		fate = Blocked
		at, v.lost = u.launch(index, link, at, inOrder, msg)
	}
	if u.watches(min(u.self.index, index), Sent) {
		u.log(u.self, &Event{Kind: Sent, Peer: u.letter.to, Due: at, Serial: u.sent, Value: msg})
	}
	if v.lost {
		u.report(fate, index, at, msg)
	} else if v.doubled || copyAt != 0 {
		if copyAt == 0 {
			copyAt = max(at, u.arrival(v.delay, &u.chances, 0))
		} else {
			inOrder = false
		}
		if at, lost := u.launch(index, link, copyAt, inOrder, u.clone("send", msg)); !lost {
			u.report(Duplicated, index, at, msg)
		}
	}
}

// arrival draws when a message that is sent now arrives, if no other is in its way.
func (u *unreliable) arrival(d *Delay, r *stream, heldBack int) int {
	delay := u.minDelay
	if d != nil {
		delay = d.draw(r)
	} else if u.spread > 1 {
		delay += r.below(u.spread)
	}
	at := later(later(u.now, delay), heldBack)
	if settled := max(u.now, u.gst); at > later(settled, u.bound) {
		return later(settled, 1+u.chances.below(u.bound))
	}
	return at
}

// launch puts the current letter on its link, unless a partition is in its way, and returns when it arrives.
func (u *unreliable) launch(index int32, link, at int, inOrder bool, msg any) (due int, blocked bool) {
	if inOrder {
		at = max(at, u.lastOn(link))
	}
	if len(u.partitions) > 0 && u.blocks(at) {
		return at, true
	}
	if inOrder && u.ordered() {
		u.keepOrder(link, at)
	}
	x := u.inFlight.addQuickly(u.now, at)
	if x == nil {
		x = u.addSlowly(at)
	}
	*x = entry{value: msg, from: u.self.id, to: index, serial: uint32(u.sent)}
	return at, false
}

// blocks tells whether the current letter's link is cut at some time from now to its arrival.
func (u *unreliable) blocks(arrival int) bool {
	for i := 0; i < len(u.partitions) && u.partitions[i].From <= arrival; {
		switch p := &u.partitions[i]; {
		case p.To <= u.now: // it has healed
			*p, u.partitions = u.partitions[0], u.partitions[1:]
		case p.separates(u.letter.from, u.letter.to):
			return true
		default:
			i++
		}
	}
	return false
}

// report counts and records a fault of the message that is being sent.
func (u *unreliable) report(kind Kind, to int32, due int, value any) {
	serial := u.sent
	switch f := &u.result.Faults; kind {
	case Dropped:
		f.Dropped++
	case Blocked:
		f.Blocked++
	case Duplicated:
		f.Duplicated++
	case Altered:
		f.Altered++
	case Withheld:
		f.Withheld++
		serial = 0
	}
	if (kind == Dropped || kind == Blocked) && due != Never {
		u.lastFault = max(u.lastFault, due)
	}
	if u.watches(min(u.self.index, to), kind) {
		u.log(u.self, &Event{Kind: kind, Peer: u.net.ids[to], Due: due, Serial: serial, Value: value})
	}
}

// deliverWarily is the slow path of delivery, for a node that may be crashed or paused, or a link that may reorder.
func (e *engine) deliverWarily(m *member, x *entry) {
	if m.crashed || e.now == Never {
		e.miss(m, x)
		return
	}
	if e.postpone(m, Received, *x) {
		return
	}
	e.begin(m)
	m.received++
	e.arrivalStep, e.arrivalSerial = e.step, e.serialOf(x)
	if link := [2]int{x.from, m.id}; e.newest != nil {
		if serial := e.serialOf(x); serial >= e.newest[link] {
			e.newest[link] = serial
		} else {
			e.result.Faults.Reordered++
			e.logArrival(Overtaken, m, x)
		}
	}
	e.logArrival(Received, m, x)
	m.node.Receive(&e.Ctx, x.from, x.value)
}
