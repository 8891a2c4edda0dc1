package threads

import (
	"fmt"
	"slices"
	"strings"
)

type opKind uint8

const (
	// After these a thread does not move.
	end opKind = iota
	assertion
	panics
	refuse // the thread does what the search cannot follow
	cut    // the thread has reached a limit

	// These tell the thread something.
	load
	add
	swap
	compareAndSwap
	tryLock
	timedLock
	tryAcquire
	timedWait
	choose

	store
	readThenWrite
	increment
	await
	lock
	unlock
	writeLock
	readLock
	readUnlock
	wait
	signal
	broadcast
	acquire
	release
	arrive
	join
	output
)

func (k opKind) informs() bool { return k >= load && k <= choose }

// An op is what a thread wants to do next.
type op struct {
	kind     opKind
	loops    bool // it is the wait of a WaitUntil; field a then counts the reads of the test that failed
	object   int
	a, b     int
	text     string
	tests    []Test
	asserted uint64
}

func (o *op) equal(other *op) bool {
	return o.kind == other.kind && o.object == other.object && o.a == other.a && o.b == other.b &&
		o.loops == other.loops && o.text == other.text && o.asserted == other.asserted &&
		slices.Equal(o.tests, other.tests)
}

var verbs = [...]string{
	load: "read",
	lock: "lock", tryLock: "try to lock", timedLock: "timed lock", unlock: "unlock",
	writeLock: "write-lock", readLock: "read-lock", readUnlock: "read-unlock",
	wait: "wait on", timedWait: "timed wait on", signal: "signal", broadcast: "broadcast",
	acquire: "acquire", tryAcquire: "try to acquire", release: "release",
	arrive: "arrive at",
}

// describe puts an operation into words, before its result is known.
func (m *model) describe(o *op) string {
	switch o.kind {
	case end:
		return "end"
	case assertion:
		return "fail: " + o.text
	case panics:
		return "panic: " + o.text
	case refuse, cut:
		return o.text
	case choose:
		return fmt.Sprintf("choose from %d", o.a)
	case join:
		return "join " + m.names[o.a]
	case output:
		return "print " + o.text
	case await:
		return "await " + describeTests(m.objects, o.tests)
	}
	name := m.objects[o.object].name
	switch o.kind {
	case store:
		return fmt.Sprintf("write %s = %d", name, o.a)
	case readThenWrite, add, increment:
		return fmt.Sprintf("%s += %d", name, o.a)
	case swap:
		return fmt.Sprintf("swap %s = %d", name, o.a)
	case compareAndSwap:
		return fmt.Sprintf("CAS(%s, %d, %d)", name, o.b, o.a)
	}
	return verbs[o.kind] + " " + name
}

func describeTests(objects []object, tests []Test) string {
	var texts []string
	for _, t := range tests {
		relation := "≠"
		if t.equal {
			relation = "="
		}
		texts = append(texts, fmt.Sprintf("%s %s %d", objects[t.object].name, relation, t.value))
	}
	return strings.Join(texts, " or ")
}
