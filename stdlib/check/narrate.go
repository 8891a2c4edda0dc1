package check

import (
	"cmp"
	"slices"

	"github.com/gophernb/gophernb/stdlib/check/internal/capture"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// A flight is a message in a trace.
type flight struct {
	letter   uint32
	serial   int
	arrivals []int
	lost     bool
}

// A narrator turns steps into the events of a run.
type narrator struct {
	*trace
	events  []sim.Event
	at      sim.Event // the time and step
	flights []*flight
	links   map[int][]*flight
	newest  map[int]int // by link: the highest serial number that has arrived
	timers  []sim.Event // as set
	agendas [][]int     // by node: the serial number of each entry, or 0 for a wake-up
}

// run returns the trace as a run. Its caller holds the lock, if the search goes on.
func (t *trace) run() *sim.Result {
	n := &narrator{trace: t, links: map[int][]*flight{}, newest: map[int]int{}}
	nodes := make([]sim.Node, t.n)
	for i := range t.n {
		first := t.locals[i].items[t.initial[1+i]]
		n.agendas = append(n.agendas, make([]int, len(first.agenda)))
		if first.down {
			n.log(i, sim.Event{Kind: sim.Crashed})
		}
		nodes[i] = t.nodeOf(i, t.restore(t.locals[i].items[t.states[len(t.states)-1][1+i]], capture.Style{}))
	}
	for _, s := range t.steps {
		n.at.Time = s.time
		if s.isOnLink() {
			n.arrive(s)
		}
		for _, a := range s.acts {
			n.narrate(a)
		}
	}
	return t.stage.Result(n.finish(), n.at.Time, nodes)
}

func (n *narrator) log(node int, e sim.Event) {
	e.Time, e.Step, e.Node = n.at.Time, n.at.Step, n.stage.IDs[node]
	if e.Kind != sim.Sent && e.Kind != sim.Received && e.Kind != sim.Lost && e.Kind != sim.Overtaken {
		e.Peer = e.Node
	}
	n.events = append(n.events, e)
}

func (n *narrator) arrive(s step) {
	link := s.subject()
	at := slices.IndexFunc(n.links[link], func(f *flight) bool { return f.letter == s.letter })
	f, from, to := n.links[link][at], n.stage.Links[link][0], n.stage.Links[link][1]
	f.arrivals = append(f.arrivals, s.time)
	if s.kind() != duplicate {
		n.links[link] = slices.Delete(n.links[link], at, at+1)
	}
	value := n.decode(n.letters.items[f.letter].value)
	e := sim.Event{Kind: sim.Lost, Peer: n.stage.IDs[from], Serial: f.serial, Value: value}
	f.lost = s.kind() == lose
	if f.lost {
		return
	}
	if len(s.acts) > 0 {
		n.at.Step++
		if f.serial < n.newest[link] {
			e.Kind = sim.Overtaken
			n.log(to, e)
		}
		e.Kind, n.newest[link] = sim.Received, max(n.newest[link], f.serial)
	}
	n.log(to, e)
}

var openings = [...]sim.Kind{wake: sim.Woke, crash: sim.Crashed, restart: sim.Restarted}

func (n *narrator) narrate(a act) {
	agenda := n.agendas[a.node]
	endTimer := func(kind sim.Kind, serial int) {
		if serial > 0 {
			n.log(a.node, sim.Event{Kind: kind, Serial: serial, Value: n.timers[serial-1].Value})
			if !n.timed {
				n.timers[serial-1].Due = n.at.Time
			}
		}
	}
	if a.kind != deliver {
		n.at.Step++
		if a.kind == fire {
			endTimer(sim.TimerFired, agenda[a.which])
		} else {
			n.log(a.node, sim.Event{Kind: openings[a.kind]})
		}
	}
	if a.kind == crash {
		for _, serial := range agenda {
			endTimer(sim.TimerCancelled, serial)
		}
	}
	for _, x := range a.effects {
		e := sim.Event{Kind: x.kind, Value: n.decode(x.value)}
		switch x.kind {
		case sim.Sent:
			f := &flight{letter: x.letter, serial: len(n.flights) + 1}
			n.flights, n.links[x.number] = append(n.flights, f), append(n.links[x.number], f)
			e.Peer, e.Serial = n.stage.IDs[n.stage.Links[x.number][1]], f.serial
		case sim.TimerSet:
			e.Due, e.Serial = x.due, len(n.timers)+1
			n.timers, agenda = append(n.timers, e), append(agenda, e.Serial)
		case sim.TimerCancelled:
			endTimer(x.kind, agenda[x.number])
			continue
		}
		n.log(a.node, e)
	}
	n.agendas[a.node] = nil
	for _, origin := range a.origins {
		n.agendas[a.node] = append(n.agendas[a.node], agenda[origin])
	}
	if a.midway {
		n.at.Step++
		n.log(a.node, sim.Event{Kind: sim.Crashed})
		for _, serial := range n.agendas[a.node] {
			endTimer(sim.TimerCancelled, serial)
		}
		n.agendas[a.node] = nil
	}
}

// finish fills in what a run knows at once, and a schedule only later: when messages and timers are due.
func (n *narrator) finish() (events []sim.Event) {
	later := n.at.Time + 1
	for _, flights := range n.links {
		for _, f := range flights {
			f.arrivals = append(f.arrivals, later)
		}
	}
	for _, e := range n.events {
		if e.Kind == sim.TimerSet && !n.timed {
			e.Due = cmp.Or(n.timers[e.Serial-1].Due, later)
		}
		if e.Kind != sim.Sent {
			events = append(events, e)
			continue
		}
		f := n.flights[e.Serial-1]
		if f.lost && len(f.arrivals) > 1 { // a copy arrived in its place
			f.lost, f.arrivals = false, f.arrivals[:len(f.arrivals)-1]
		}
		for _, arrival := range f.arrivals {
			e.Due = arrival
			events = append(events, e)
			e.Kind = sim.Duplicated // any further arrival is that of a copy
		}
		if f.lost {
			e.Kind = sim.Dropped
			events = append(events, e)
		}
	}
	return events
}
