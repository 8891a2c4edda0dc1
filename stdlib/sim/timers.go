package sim

import "slices"

// timers is the part of the engine that keeps timers. A stopped timer frees its slot at once,
// and leaves in the calendar a dead entry, whose serial number no longer matches the slot's.
type timers struct {
	alarms    calendar
	slots     []timerSlot
	freeSlots []int32
	running   int
	serial    int
	// mortal lists the timers of each node that will crash, so that the crash can cancel them. Some may have ended.
	// It has nil for the other nodes.
	mortal [][]Timer
}

type timerSlot struct {
	value  any
	serial int // 0 in a free slot
	owner  int32
}

// timerHorizon is the longest delay for which a timer costs O(1).
const timerHorizon = 255

func (e *engine) setTimer(delay int, value any) Timer {
	if delay < 0 {
		e.fail("After(%d, %s): the delay is negative; if it overflowed, see sim.Pow2 and sim.Never",
			delay, Label(value))
	}
	if e.running >= e.maxPending {
		e.failPending("timer")
	}
	if e.alarms.wheel == nil {
		e.alarms = newCalendar(timerHorizon)
	}
	e.running++
	e.serial++
	t := Timer{int32(len(e.slots)), e.serial}
	if last := len(e.freeSlots) - 1; last >= 0 {
		t.slot, e.freeSlots = e.freeSlots[last], e.freeSlots[:last]
	} else {
		if len(e.slots) == manyTimers {
			e.expectTimerEach()
		}
		e.slots = appendDoubling(e.slots, timerSlot{})
	}
	e.slots[t.slot] = timerSlot{value, t.serial, e.self.index}
	if e.mortal != nil && e.mortal[e.self.index] != nil {
		e.addMortal(t)
	}
	at := later(e.now, delay)
	*e.alarms.add(e.now, at) = entry{from: t.serial, to: t.slot}
	e.print = e.print.with(uint64(at)).with(uint64(e.self.index) + e.layouts.Of(value).Sum(value))
	if e.watches(e.self.index, TimerSet) {
		e.log(e.self, &Event{Kind: TimerSet, Peer: e.self.id, Due: at, Serial: t.serial, Value: value})
	}
	return t
}

// manyTimers is the number of timers after which the engine expects every node to have one.
const manyTimers = 128

// expectTimerEach makes room at once, which leaves less garbage than doubling does.
func (e *engine) expectTimerEach() {
	n := min(len(e.members), 1<<16)
	e.slots, e.freeSlots = slices.Grow(e.slots, n), slices.Grow(e.freeSlots, n)
	if len(e.alarms.far) > manyTimers/2 {
		e.alarms.far = slices.Grow(e.alarms.far, n)
	}
}

func (e *engine) cancelTimer(t Timer) {
	if t.serial == 0 || int(t.slot) >= len(e.slots) || e.ended(t) {
		return
	}
	if owner := e.slots[t.slot].owner; owner != e.self.index {
		e.fail("cannot cancel a timer of node %d", e.net.ids[owner])
	}
	e.release(t.slot, TimerCancelled)
	if len(e.alarms.far) > 2*e.running+1024 {
		e.alarms.purge(e.dead)
	}
}

func (e *engine) dead(x *entry) bool { return e.slots[x.to].serial != x.from }

// release ends a timer and returns its value.
func (e *engine) release(slot int32, how Kind) any {
	t := e.slots[slot]
	e.slots[slot] = timerSlot{}
	e.freeSlots = appendDoubling(e.freeSlots, slot)
	e.running--
	e.print = e.print.with(uint64(t.serial)<<8 | uint64(how))
	if e.watches(t.owner, how) {
		m := &e.members[t.owner]
		e.log(m, &Event{Kind: how, Peer: m.id, Serial: t.serial, Value: t.value})
	}
	return t.value
}

func (e *engine) ended(t Timer) bool { return e.slots[t.slot].serial != t.serial }

func newTimers(cues []cue, nodes int) (t timers) {
	for _, c := range cues {
		if c.kind == Crashed {
			if t.mortal == nil {
				t.mortal = make([][]Timer, nodes)
			}
			t.mortal[c.index] = []Timer{}
		}
	}
	return t
}

func (e *engine) addMortal(t Timer) {
	own := e.mortal[e.self.index]
	if len(own) == cap(own) {
		own = slices.DeleteFunc(own, e.ended)
		own = slices.Grow(own, len(own))
	}
	e.mortal[e.self.index] = append(own, t)
}

// stopTimers cancels the timers of the nodes that have just crashed.
func (e *engine) stopTimers(crashes []cue) {
	var all []Timer
	for _, c := range crashes {
		all, e.mortal[c.index] = append(all, e.mortal[c.index]...), []Timer{}
	}
	slices.SortFunc(all, func(a, b Timer) int { return int(a.slot - b.slot) })
	for _, t := range all {
		if !e.ended(t) {
			e.release(t.slot, TimerCancelled)
		}
	}
}

func (e *engine) fireDue() {
	for batch := e.alarms.take(e.now); len(batch) > 0; batch = e.alarms.take(e.now) {
		for i := range batch {
			x := &batch[i]
			if e.dead(x) {
				continue
			}
			m := &e.members[e.slots[x.to].owner]
			if e.now == Never {
				e.failClock(m, "the timer "+Label(e.slots[x.to].value))
			}
			if !m.wary || !e.postpone(m, TimerFired, *x) {
				e.fire(m, x)
			}
		}
	}
}

func (e *engine) fire(m *member, x *entry) {
	e.begin(m)
	m.node.Receive(&e.Ctx, m.id, e.release(x.to, TimerFired))
}
