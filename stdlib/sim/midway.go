package sim

import (
	"maps"

	"github.com/gophernb/gophernb/stdlib/internal/backstage"
	"github.com/gophernb/gophernb/stdlib/sim/internal/payload"
)

// A fragile is the world of a run in which a node can crash in the middle of a handler.
//
// A handler cannot be stopped without running its deferred calls. So it goes on to its end as a ghost: nothing that
// it does after the crash has any effect, and it writes to a stable storage of its own.
type fragile struct {
	world
	e            *engine
	director     backstage.Director
	ghostStep    int
	ghostStorage map[storageKey]any
}

func (w *fragile) isGhost() bool { return w.e.step == w.ghostStep }

// acted follows each action, and crashes the node if its moment has come.
func (w *fragile) acted(kind string) {
	e := w.e
	m := e.self
	if e.isCrashing {
		return
	}
	if counts := e.result.actions; counts != nil {
		counts[[2]int{m.id, e.now}]++
	}
	if left, isArmed := e.actionsLeft[m.index]; isArmed {
		e.actionsLeft[m.index]--
		if left == 1 {
			w.crash(m)
			return
		}
	}
	w.consult(kind)
}

// consult tells the director of an action, and crashes the node if the director says so.
func (w *fragile) consult(kind string) {
	if w.director == nil {
		return
	}
	e := w.e
	m := e.self
	restart := w.director.Acted(m.id, e.now, kind)
	if restart == 0 {
		return
	}
	if !e.result.scenario.atomic {
		w.crash(m)
	}
	e.lateCues = append(e.lateCues, cue{at: e.now, index: m.index, kind: Crashed})
	if restart != Never {
		e.restarts++
		e.lateCues = append(e.lateCues, cue{at: restart, index: m.index, kind: Restarted})
	}
}

// crash leaves the node's processes running until the end of the instant, since one of them may be the caller.
func (w *fragile) crash(m *member) {
	e := w.e
	e.markCrashed(m)
	e.stopTimers([]cue{{index: m.index}})
	w.ghostStep, w.ghostStorage = e.step, maps.Clone(e.storage)
	copier := payload.Copier{ShareFuncs: true}
	for key, value := range e.storage {
		if key.owner != m.index {
			continue
		}
		// The ghost may hold a pointer from Disk.
		if clone, err := copier.Copy(value); err == nil {
			e.storage[key] = clone
		}
	}
}

// swapStorage exchanges the ghost's storage with the real one.
func (w *fragile) swapStorage() { w.e.storage, w.ghostStorage = w.ghostStorage, w.e.storage }

func (w *fragile) send(to int, msg any) {
	if !w.isGhost() {
		w.world.send(to, msg)
		w.acted(KindOf(msg))
	}
}

func (w *fragile) save(key, value any) {
	if !w.isGhost() {
		w.world.save(key, value)
		w.acted("Save")
		return
	}
	w.swapStorage()
	defer w.swapStorage()
	w.world.save(key, value)
}

func (w *fragile) load(key any) any {
	if w.isGhost() {
		w.swapStorage()
		defer w.swapStorage()
	}
	return w.world.load(key)
}

func (w *fragile) disk(key any, create func() any) any {
	if w.isGhost() {
		w.swapStorage()
		defer w.swapStorage()
	}
	return w.world.disk(key, create)
}

func (w *fragile) declare(kind Kind, value any) {
	if w.isGhost() {
		return
	}
	w.world.declare(kind, value)
	switch kind {
	case Decided:
		w.acted("Decide")
	case Recorded:
		w.acted(TypeName(value))
	}
}

func (w *fragile) setTimer(delay int, value any) Timer {
	if w.isGhost() {
		return Timer{}
	}
	return w.world.setTimer(delay, value)
}

func (w *fragile) setState(label string) {
	if w.isGhost() {
		return
	}
	w.world.setState(label)
	w.consult(label)
}

func (w *fragile) retire() {
	if !w.isGhost() {
		w.world.retire()
	}
}
