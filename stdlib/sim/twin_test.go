package sim

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
)

// A twin is the engine written as plainly as possible: one list, searched for its least element.
// It drives the same nodes through the same Ctx, and draws the same random numbers.
type twin struct {
	Ctx
	scenario                 Scenario
	protocol                 Protocol
	plan                     schedule
	nodes                    map[int]*twinNode
	delays, choices, chances stream
	agenda                   []item
	added, timers, messages  int
	last, newest             map[[2]int]int
	rules                    []rule
	lying                    bool
	log                      []string
	end                      int
}

type twinNode struct {
	member
	restarts, pausedUntil int // 0 if it is not paused
	backlog               []item
	disk                  map[any]any
}

// At one instant, items are handled in the order of their kinds here.
var twinOrder = []Kind{Crashed, Paused, Resumed, Restarted, Woke, Received, TimerFired}

type item struct {
	at, order     int
	kind          Kind
	node, from    int
	value         any
	serial, until int
}

func (w *twin) add(x item) {
	w.added++
	x.order = w.added
	w.agenda = append(w.agenda, x)
}

func (w *twin) note(kind Kind, peer int, value any) {
	w.log = append(w.log, Event{Kind: kind, Time: w.now, Node: w.self.id, Peer: peer, Value: value}.String())
}

func (w *twin) send(to int, msg any) {
	lie := w.plan.lies[w.self.id]
	if lie == nil || w.lying {
		w.transmit(to, msg)
		if w.lying {
			w.note(Altered, to, nil)
		}
		return
	}
	w.lying = true
	told := lie(&w.Ctx, to, msg)
	w.lying = false
	if told == nil {
		w.note(Withheld, to, msg)
		return
	}
	w.transmit(to, told)
	if !reflect.DeepEqual(told, msg) {
		w.note(Altered, to, msg)
	}
}

// judge applies the scenario's rules to a message. It returns the faults that happen, the delay and any extra delay.
func (w *twin) judge(to int, msg any) (happens map[Kind]bool, delay func(*stream) int, extra int) {
	s := w.scenario
	settled := s.bound > 0 && w.now >= s.gst
	delay = func(r *stream) int {
		if s.minDelay == s.maxDelay {
			return s.minDelay
		}
		return s.minDelay + r.below(s.maxDelay-s.minDelay+1)
	}
	happens = map[Kind]bool{}
	for i := range w.rules {
		r := &w.rules[i]
		if !r.matches(&letter{w.self.id, to, w.now, TypeName(msg), msg}) {
			continue
		}
		if r.kind == Sent {
			delay = r.delay.draw
		} else if !settled && w.chances.fraction() <= r.chance {
			happens[r.kind] = true
			if r.kind == Overtaken {
				extra = r.delay.draw(&w.chances)
			}
		}
	}
	return happens, delay, extra
}

func (w *twin) transmit(to int, msg any) {
	s := w.scenario
	w.messages++
	w.note(Sent, to, msg)
	happens, delay, extra := w.judge(to, msg)
	bounded := func(at int) int {
		if s.bound > 0 && at > max(w.now, s.gst)+s.bound {
			return max(w.now, s.gst) + 1 + w.chances.below(s.bound)
		}
		return at
	}
	link, at := [2]int{w.self.id, to}, bounded(w.now+delay(&w.delays)+extra)
	post := func() bool {
		if extra == 0 {
			at = max(at, w.last[link])
		}
		for _, p := range w.plan.partitions {
			if p.From <= at && w.now < p.To && p.separates(w.self.id, to) {
				return false
			}
		}
		if extra == 0 {
			w.last[link] = at
		}
		w.add(item{at: at, kind: Received, node: to, from: w.self.id, value: msg, serial: w.messages})
		return true
	}
	switch {
	case happens[Dropped]:
		w.note(Dropped, to, msg)
	case !post():
		w.note(Blocked, to, msg)
	case happens[Duplicated]:
		at = max(at, bounded(w.now+delay(&w.chances)))
		if post() {
			w.note(Duplicated, to, msg)
		}
	}
}

func (w *twin) clockAt(t int) int {
	c := w.plan.clockOf(w.self)
	return c.offset + t + int(math.Floor(float64(t)*c.drift))
}

func (w *twin) setTimer(delay int, value any) Timer {
	at := w.now
	for w.clockAt(at) < w.clock()+delay {
		at++
	}
	w.timers++
	w.add(item{at: at, kind: TimerFired, node: w.self.id, from: w.self.id, value: value, serial: w.timers})
	return Timer{serial: w.timers}
}

func (w *twin) cancelTimer(t Timer) {
	is := func(x item) bool { return x.kind == TimerFired && x.serial == t.serial }
	n := w.nodes[w.self.id]
	w.agenda, n.backlog = slices.DeleteFunc(w.agenda, is), slices.DeleteFunc(n.backlog, is)
}

func (w *twin) random(n int) int {
	if w.lying {
		return w.chances.below(n)
	}
	return w.choices.below(n)
}

func (w *twin) declare(kind Kind, value any) { w.note(kind, 0, value) }
func (w *twin) setState(label string)        { w.note(StateChanged, 0, label) }
func (w *twin) clock() int                   { return w.clockAt(w.now) }
func (w *twin) restartCount() int            { return w.nodes[w.self.id].restarts }
func (w *twin) save(key, value any)          { w.nodes[w.self.id].disk[key] = value }
func (w *twin) load(key any) any             { return w.nodes[w.self.id].disk[key] }
func (w *twin) disk(any, func() any) any     { panic("the twin has no Disk") }
func (w *twin) retire()                      { panic("the twin has no Done") }

func runTwin(s Scenario, p Protocol) (log []string, end int) {
	net := s.network()
	w := &twin{
		scenario: s, protocol: p, plan: s.schedule(net), rules: slices.Clone(s.rules.Items), nodes: map[int]*twinNode{},
		delays: newStream(s.seed, forDelays), choices: newStream(s.seed, forNodes),
		chances: newStream(s.seed, forFaults),
		last:    map[[2]int]int{}, newest: map[[2]int]int{},
	}
	w.Ctx = Ctx{net: net, world: w, now: -1}
	for i, id := range net.ids {
		self := member{id: id, next: net.ids[(i+1)%len(net.ids)], index: int32(i), node: p()}
		w.nodes[id] = &twinNode{member: self, disk: map[any]any{}}
	}
	for _, c := range w.plan.cues {
		w.add(item{at: c.at, kind: c.kind, node: net.ids[c.index], until: c.until})
	}
	for _, c := range s.wakeUps(net) {
		w.add(item{at: c.at, kind: Woke, node: net.ids[c.index]})
	}
	for len(w.agenda) > 0 {
		x := slices.MinFunc(w.agenda, func(a, b item) int {
			return cmp.Or(a.at-b.at, slices.Index(twinOrder, a.kind)-slices.Index(twinOrder, b.kind), a.order-b.order)
		})
		if x.at > s.until || x.at > w.now && s.until == Never && !slices.ContainsFunc(w.agenda, w.matters) {
			break
		}
		w.agenda = slices.DeleteFunc(w.agenda, func(y item) bool { return y.order == x.order })
		w.now = x.at
		w.handle(w.nodes[x.node], x)
	}
	return w.log, w.end
}

// matters tells whether a run waits for an item.
func (w *twin) matters(x item) bool {
	n := w.nodes[x.node]
	wakes := x.kind == Woke && !n.awake && !n.crashed
	return len(n.backlog) > 0 || x.kind == Received || x.kind == TimerFired || x.kind == Restarted || wakes
}

func (w *twin) handle(n *twinNode, x item) {
	w.self = &n.member
	switch {
	case x.kind == Restarted:
		if n.crashed {
			n.crashed, n.node = false, w.protocol()
			n.restarts++
			w.call(n, x)
		}
	case n.crashed:
		if x.kind == Received {
			w.note(Lost, x.from, x.value)
		}
	case x.kind == Crashed:
		n.crashed = true
		w.agenda = slices.DeleteFunc(w.agenda, func(y item) bool { return y.kind == TimerFired && y.node == n.id })
		w.unpause(n, Crashed)
	case x.kind == Paused:
		if n.pausedUntil == 0 {
			w.note(Paused, 0, nil)
		}
		n.pausedUntil = max(n.pausedUntil, x.until)
	case x.kind == Resumed:
		if n.pausedUntil == w.now {
			w.unpause(n, Resumed)
		}
	case x.kind == Woke && n.awake:
	case n.pausedUntil > 0:
		n.backlog = append(n.backlog, x)
	default:
		w.call(n, x)
	}
}

func (w *twin) unpause(n *twinNode, why Kind) {
	w.note(why, 0, nil)
	for n.pausedUntil = 0; len(n.backlog) > 0; {
		x := n.backlog[0]
		n.backlog = n.backlog[1:]
		w.handle(n, x)
	}
}

func (w *twin) call(n *twinNode, x item) {
	n.awake, w.end = true, w.now
	if link := [2]int{x.from, n.id}; x.kind == Received {
		if x.serial < w.newest[link] {
			w.note(Overtaken, x.from, x.value)
		}
		w.newest[link] = max(w.newest[link], x.serial)
	}
	w.note(x.kind, x.from, x.value)
	if x.kind == Woke || x.kind == Restarted {
		n.node.Start(&w.Ctx)
	} else {
		n.node.Receive(&w.Ctx, x.from, x.value)
	}
}

func (*twin) home() *engine                   { return nil }
func (*twin) cut(string)                      {}
func (*twin) fail(format string, args ...any) { panic(fmt.Errorf(format, args...)) }
