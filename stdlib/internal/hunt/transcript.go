package hunt

import (
	"cmp"
	"slices"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// A transcript is a run up to some time, as shrinking sees it.
type transcript struct {
	seed, calm int
	lines      []line // in the order in which they have begun
	crashes    []item
}

// A line is a message or a timer.
type line struct {
	key
	previous int // the last line before it of the same kind and between the same nodes, or -1
	cause    int // the step that has sent or set it
	handling []handling
}

// A handling is the arrival of a message, or the firing of a timer.
type handling struct{ time, step int }

// transcribe reads a run whose faults end at the time calm.
func transcribe(run *sim.Result, seed, calm int, crashes []item) *transcript {
	t := &transcript{seed: seed, calm: calm}
	t.crashes = slices.DeleteFunc(slices.Clone(crashes), func(x item) bool { return x.Time >= calm })
	var keys counter
	messages, timers := map[int]int{}, map[int]int{}
	handle := func(lines map[int]int, e sim.Event) {
		if i, ok := lines[e.Serial]; ok {
			t.lines[i].handling = append(t.lines[i].handling, handling{e.Time, e.Step})
		}
	}
	type series struct {
		key
		kind string
	}
	latest := map[series]int{}
	begin := func(lines map[int]int, e sim.Event, k key, kind string) {
		own := series{key{Kind: k.Kind, From: k.From, To: k.To}, kind}
		lines[e.Serial] = len(t.lines)
		t.lines = append(t.lines, line{key: k, previous: latest[own] - 1, cause: e.Step})
		latest[own] = len(t.lines)
	}
	for e := range run.Events() {
		switch {
		case e.Kind == sim.Received:
			handle(messages, e)
		case e.Kind == sim.TimerFired:
			handle(timers, e)
		case e.Time >= calm:
		case e.Kind == sim.Sent:
			begin(messages, e, keys.next(message, e.Node, e.Peer, e.Time), sim.KindOf(e.Value))
		case e.Kind == sim.TimerSet:
			begin(timers, e, keys.next(timer, e.Node, e.Node, e.Time), sim.TypeName(e.Value))
		}
	}
	return t
}

// An event is a handling of a line.
type event struct {
	handling
	line int
}

// events lists the handlings in their order.
func (t *transcript) events() (events []event) {
	for i, l := range t.lines {
		for _, h := range l.handling {
			events = append(events, event{h, i})
		}
	}
	slices.SortFunc(events, func(a, b event) int { return a.step - b.step })
	return events
}

// script returns the script without some events. An event whose message or timer came from one of those takes an
// earlier one of its kind instead, as when the third heartbeat becomes the first. If there is none, it is left out too.
func (t *transcript) script(omitted []event, reusesMessages bool) Script {
	gone := map[int]bool{} // by step
	for _, e := range omitted {
		gone[e.step] = true
	}
	dues := make([][]int, len(t.lines))
	for _, e := range t.events() {
		if gone[e.step] {
			continue
		}
		i := e.line
		if gone[t.lines[i].cause] {
			i = t.standIn(i, reusesMessages, func(k int) bool { return !gone[t.lines[k].cause] && dues[k] == nil })
		}
		if i < 0 {
			gone[e.step] = true
		} else {
			dues[i] = append(dues[i], e.time)
		}
	}
	s := Script{Seed: t.seed, Calm: t.calm, items: slices.Clone(t.crashes)}
	var keys counter
	for i, l := range t.lines {
		if gone[l.cause] {
			continue
		}
		k := keys.next(l.Kind, l.From, l.To, l.Time)
		for _, due := range dues[i] {
			s.items = append(s.items, item{k, due})
		}
	}
	slices.SortStableFunc(s.items, func(a, b item) int { return cmp.Compare(a.Time, b.Time) })
	return s
}

// furthestStandIn is how many lines of its kind a line looks back.
const furthestStandIn = 64

// standIn returns the latest line before line i that is of the same kind and free, or -1.
func (t *transcript) standIn(i int, reusesMessages bool, isFree func(line int) bool) int {
	if t.lines[i].Kind == message && !reusesMessages {
		return -1
	}
	for range furthestStandIn {
		i = t.lines[i].previous
		if i < 0 || isFree(i) {
			return i
		}
	}
	return -1
}

// Eventful returns the steps of a run that are worth showing. It leaves out each timer whose handler does nothing that
// others could see, such as the tick of a clock.
func Eventful(run *sim.Result, before int) map[int]bool {
	steps := map[int]bool{}
	for e := range run.Events() {
		if e.Time >= before {
			break
		}
		if e.Kind == sim.Received || e.Kind == sim.Sent || e.Kind == sim.StateChanged || e.Kind == sim.Recorded ||
			e.Kind == sim.Decided || e.Kind == sim.Restarted {
			steps[e.Step] = true
		}
	}
	return steps
}
