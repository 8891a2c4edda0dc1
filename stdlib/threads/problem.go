package threads

import (
	"fmt"
	"slices"

	"github.com/gophernb/gophernb/stdlib/internal/search"
)

// A Problem is a way in which a program goes wrong.
type Problem = search.Problem

// The problems that a program can have.
const (
	NoProblem       = search.NoProblem
	DataRace        = search.DataRace
	Deadlock        = search.Deadlock   // no thread can move, and not all have ended
	LostWakeup      = search.LostWakeup // a deadlock in which a thread sleeps because the signal came before its Wait
	FailedAssertion = search.FailedAssertion
	Panic           = search.Panic
	Misuse          = search.Misuse // a thread unlocks a lock that it does not hold, or waits without the mutex
)

// A finding is a problem of one state, and the threads whose next steps cause it.
type finding struct {
	kind          Problem
	thread, other int
}

// inspect looks for a problem in a state that allows these moves.
//
// A program has a data race exactly if in some state two threads are about to make conflicting accesses,
// so states need no vector clocks.
func (m *model) inspect(s state, moves []move) finding {
	limited := false
	for t := range m.names {
		switch o := &m.at(s, t).op; {
		case !m.mayRun(s, t):
		case o.kind == assertion:
			return finding{kind: FailedAssertion, thread: t}
		case o.kind == panics:
			return finding{kind: Panic, thread: t}
		case o.kind == cut:
			limited = true
		case m.misuse(s, t, o) != "":
			return finding{kind: Misuse, thread: t}
		}
	}
	if !m.allowRaces {
		if race := m.findRace(s, moves); race.kind != NoProblem {
			return race
		}
	}
	notSpurious := func(v move) bool { return s.phase(v.thread) != asleep || m.at(s, v.thread).kind != wait }
	if !limited && !slices.ContainsFunc(moves, notSpurious) && !m.allEnded(s) {
		return finding{kind: Deadlock}
	}
	return finding{}
}

// findRace looks for two moves that access the same variable, of which at least one writes.
func (m *model) findRace(s state, moves []move) finding {
	for i, a := range moves {
		object, writes := m.access(s, a.thread)
		if object == none {
			continue
		}
		for _, b := range moves[i+1:] {
			if same, alsoWrites := m.access(s, b.thread); same == object && (writes || alsoWrites) {
				return finding{DataRace, a.thread, b.thread}
			}
		}
	}
	return finding{}
}

// access returns the ordinary variable that a thread's next step reads or writes, if any.
func (m *model) access(s state, t int) (object int, writes bool) {
	o := &m.at(s, t).op
	if (o.kind == load || o.kind == store || o.kind == readThenWrite) && m.objects[o.object].kind == plainVariable {
		return o.object, o.kind == store || s.phase(t) == halfway
	}
	return none, false
}

// misuse says what is wrong with a thread's next operation, if anything.
func (m *model) misuse(s state, t int, o *op) string {
	switch o.kind {
	case unlock:
		if s.owner(m.places[o.object]) != t {
			return "unlocks " + m.objects[o.object].name + ", which it does not hold"
		}
	case readUnlock:
		if m.readers(s, o.object)[t] == 0 {
			return "read-unlocks " + m.objects[o.object].name + ", which it does not hold for reading"
		}
	case wait, timedWait:
		switch lock := m.objects[o.object].value; {
		case s.phase(t) != fresh:
		case s.owner(m.places[lock]) != t:
			return "waits on " + m.objects[o.object].name + " without holding " + m.objects[lock].name
		case s.depth(m.places[lock]) > 1:
			return "waits on " + m.objects[o.object].name +
				" while it holds " + m.objects[lock].name + " more than once"
		}
	}
	return ""
}

// explain puts a finding into words. A deadlock needs its schedule too: see [trace.diagnose].
func (m *model) explain(s state, f finding) string {
	name, o := m.names[f.thread], &m.at(s, f.thread).op
	switch f.kind {
	case DataRace:
		verb := func(t int) string {
			if _, writes := m.access(s, t); writes {
				return "write"
			}
			return "read"
		}
		return fmt.Sprintf("data race on %s: %s is about to %s it and %s to %s it, and nothing orders the two",
			m.objects[o.object].name, name, verb(f.thread), m.names[f.other], verb(f.other))
	case FailedAssertion:
		return fmt.Sprintf("failed assertion in %s: %s", name, o.text)
	case Panic:
		return fmt.Sprintf("panic in %s: %s", name, o.text)
	case Misuse:
		return name + " " + m.misuse(s, f.thread, o)
	}
	return f.kind.String()
}
