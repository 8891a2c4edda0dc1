package sim

import "reflect"

// outages is the part of the engine that crashes, restarts and pauses nodes.
type outages struct {
	cues     []cue // those still to come
	restarts int   // how many of them are restarts
	backlogs map[int32]*backlog
	waiting  int // entries in all backlogs
	storage  map[storageKey]any

	actionsLeft map[int32]int // until each node crashes that does so in the middle of this instant
	isCrashing  bool          // the processes of a node are resetting their connections
	lateCues    []cue         // these join the cues at the end of the instant
}

// A backlog is what has fallen due at a paused node.
type backlog struct {
	until   int
	entries []deferred
}

type deferred struct {
	kind Kind // Woke, Received or TimerFired
	entry
}

type storageKey struct {
	owner int32
	key   any
}

func newOutages(cues []cue) outages {
	o := outages{cues: cues}
	for _, c := range cues {
		if c.kind == Restarted {
			o.restarts++
		}
	}
	return o
}

func (e *engine) faultsDue() {
	e.armCrashes()
	due := e.cues
	for ; len(e.cues) > 0 && e.cues[0].at == e.now && e.cues[0].isPlainCrash(); e.cues = e.cues[1:] {
		e.crash(&e.members[e.cues[0].index])
	}
	e.stopTimers(due[:len(due)-len(e.cues)])
	for ; len(e.cues) > 0 && e.cues[0].at == e.now; e.cues = e.cues[1:] {
		switch c, m := e.cues[0], &e.members[e.cues[0].index]; c.kind {
		case Paused:
			e.pause(m, c.until)
		case Resumed:
			e.resume(m)
		case Restarted:
			e.restart(m)
		}
	}
}

// armCrashes prepares the crashes in the middle of this instant. A node that does too little crashes at its end.
func (e *engine) armCrashes() {
	for i := 0; i < len(e.cues) && e.cues[i].at == e.now; i++ {
		if c := e.cues[i]; c.actions > 0 {
			e.actionsLeft[c.index] = c.actions
			e.lateCues = append(e.lateCues, cue{at: e.now, index: c.index, kind: Crashed})
		}
	}
}

func (e *engine) takeLateCues() {
	plan := schedule{cues: append(e.lateCues, e.cues...)}
	plan.sortCues()
	e.cues, e.lateCues = plan.cues, nil
	clear(e.actionsLeft)
}

// mark records something that happens to a node outside its handlers.
func (e *engine) mark(m *member, kind Kind) {
	e.lastFault = max(e.lastFault, e.now)
	e.record(m, kind, nil)
}

// spans holds, by id, the times for which nodes were crashed, or paused.
type spans map[int][]Span

func (s *spans) open(id, at int) {
	if *s == nil {
		*s = spans{}
	}
	(*s)[id] = append((*s)[id], Span{at, Never})
}

func (s spans) close(id, at int) { s[id][len(s[id])-1].To = at }

func (e *engine) crash(m *member) {
	e.isCrashing = true
	e.crashProcesses(m)
	e.isCrashing = false
	if !m.crashed {
		e.markCrashed(m)
	}
}

func (e *engine) markCrashed(m *member) {
	m.crashed, m.wary = true, true
	delete(e.retired, m.index)
	e.result.Faults.Crashes++
	e.result.outages.open(m.id, e.now)
	e.mark(m, Crashed)
	for _, d := range e.endPause(m) {
		if d.kind == Received {
			e.miss(m, &d.entry)
		}
	}
}

func (e *engine) restart(m *member) {
	e.restarts--
	if !m.crashed {
		return
	}
	r := e.result
	m.crashed = false
	r.Faults.Restarts++
	r.outages.close(m.id, e.now)
	if r.states != nil {
		r.states[m.index] = ""
	}
	if r.decisions != nil {
		r.decisions[m.index] = nil
	}
	e.begin(m)
	e.record(m, Restarted, nil)
	e.create(m, m.node)
	m.node.Start(&e.Ctx)
}

func (e *engine) pause(m *member, until int) {
	if b := e.backlogs[m.index]; b != nil {
		b.until = max(b.until, until)
		return
	}
	if m.crashed {
		return
	}
	if e.backlogs == nil {
		e.backlogs = map[int32]*backlog{}
	}
	e.backlogs[m.index], m.wary = &backlog{until: until}, true
	e.result.Faults.Pauses++
	e.result.pauses.open(m.id, e.now)
	e.mark(m, Paused)
}

// postpone puts something in the backlog of m if m is paused, and tells whether it did.
func (e *engine) postpone(m *member, kind Kind, x entry) bool {
	b := e.backlogs[m.index]
	if b == nil {
		return false
	}
	e.waiting++
	if e.waiting > e.maxPending {
		e.failPending("message")
	}
	b.entries = append(b.entries, deferred{kind, x})
	return true
}

// endPause returns the backlog of m, if m was paused.
func (e *engine) endPause(m *member) []deferred {
	b := e.backlogs[m.index]
	if b == nil {
		return nil
	}
	delete(e.backlogs, m.index)
	e.waiting -= len(b.entries)
	e.result.pauses.close(m.id, e.now)
	return b.entries
}

func (e *engine) resume(m *member) {
	if b := e.backlogs[m.index]; b == nil || b.until != e.now {
		return
	}
	e.mark(m, Resumed)
	for _, d := range e.endPause(m) {
		switch {
		case d.kind == Woke:
			e.wake(m)
		case d.kind == Received:
			e.deliverWarily(m, &d.entry)
		case !e.dead(&d.entry):
			e.fire(m, &d.entry)
		}
	}
}

func (e *engine) restartCount() int { return len(e.result.outages[e.self.id]) }

func (e *engine) storageKey(method string, key any) storageKey {
	switch key.(type) {
	case int, string:
		return storageKey{e.self.index, key}
	}
	if key == nil || !reflect.ValueOf(key).Comparable() {
		e.fail("%s: the key %s cannot be compared; use a string, a number or a struct of them", method, Label(key))
	}
	return storageKey{e.self.index, key}
}

func (e *engine) save(key, value any) {
	if k := e.storageKey("Save", key); value == nil {
		delete(e.storage, k)
	} else {
		e.store(k, e.clone("save", value))
	}
}

func (e *engine) store(k storageKey, value any) {
	if e.storage == nil {
		e.storage = map[storageKey]any{}
	}
	e.storage[k] = value
}

func (e *engine) disk(key any, create func() any) any {
	k := e.storageKey("Disk", key)
	if e.storage[k] == nil {
		e.store(k, create())
	}
	return e.storage[k]
}

// storageOf returns what one node has in stable storage.
func storageOf(storage map[storageKey]any, index int32) map[any]any {
	own := map[any]any{}
	for k, value := range storage {
		if k.owner == index && k.key != (farewells{}) {
			own[k.key] = value
		}
	}
	return own
}

// cast is a [backstage.Cast].
func (e *engine) cast(id int) (node any, storage map[any]any) {
	m := e.result.member(id)
	return m.node, storageOf(e.storage, m.index)
}

func (e *engine) load(key any) any { return e.clone("load", e.storage[e.storageKey("Load", key)]) }
