package dsl

import "slices"

// The naive twin of Explore. It runs small straight-line programs by the rules of Go's specification,
// in every interleaving, and shares no code with the controlled runtime.

const twinGoroutines = 3

type opKind int

const (
	opRead opKind = iota // a plain variable
	opWrite
	opLoad // an atomic variable
	opStore
	opAdd
	opSwapIf
	opSpinUntil
	opLock // the locks are RWMutexes
	opUnlock
	opReadLock
	opReadUnlock
	opTryLock // if that fails, the next value ops are skipped
	opSelect
	opClose
	opLength
	opDone
	opWait
	opCondWait // on lock 0
	opSignal
	opBroadcast
	opSleep
)

type op struct {
	kind          opKind
	object, value int
	cases         []twinCase
	// A select may have a default case or a time-out.
	hasDefault, hasTimeout bool
}

type twinCase struct {
	channel int
	sends   bool
}

type twinProgram struct {
	goroutines [twinGoroutines][]op
	capacities [2]int
	dones      int
}

// An ending has what each goroutine has observed, as the digits of a number. The last digit of one that returns is 9.
type ending = [twinGoroutines]int

type twinState struct {
	logs         ending
	next, phase  [twinGoroutines]int // the phase counts the steps that an op has made. A parked select has made one
	plain, atoms [2]int
	locks        [2]twinLock
	buffers      [2]string
	closed       [2]bool
	dones        int
	condQueue    string
}

type twinLock struct {
	hasWriter bool // which holds the lock or waits for the readers
	readers   int
}

type twin struct {
	twinProgram
	seen    map[twinState]bool
	endings map[ending]bool
	// hasRace says that two accesses to a plain variable, not both reads, can each come next.
	hasRace, canBlock bool
}

func runTwin(p twinProgram) *twin {
	t := &twin{twinProgram: p, seen: map[twinState]bool{}, endings: map[ending]bool{}}
	t.visit(twinState{})
	return t
}

func (t *twin) op(s twinState, g int) (o op, ok bool) {
	if s.next[g] >= len(t.goroutines[g]) {
		return o, false
	}
	return t.goroutines[g][s.next[g]], true
}

func (t *twin) visit(s twinState) {
	if t.seen[s] {
		return
	}
	t.seen[s] = true
	var successors, handOffs []twinState
	var accesses []op
	for g := range twinGoroutines {
		o, ok := t.op(s, g)
		if !ok {
			continue
		}
		successors = append(successors, t.steps(s, g, o)...)
		if o.kind == opSelect && s.phase[g] == 1 {
			handOffs = append(handOffs, t.readyCases(s, g, o)...)
		}
		if o.kind <= opWrite {
			races := func(a op) bool { return a.object == o.object && (a.kind == opWrite || o.kind == opWrite) }
			t.hasRace = t.hasRace || slices.ContainsFunc(accesses, races)
			accesses = append(accesses, o)
		}
	}
	if len(handOffs) > 0 { // What makes a parked goroutine's case ready also carries it out.
		successors = handOffs
	}
	for _, next := range successors {
		t.visit(next)
	}
	if len(successors) == 0 {
		for g := range twinGoroutines {
			if _, isBlocked := t.op(s, g); isBlocked {
				t.canBlock = true
			} else {
				s.logs[g] = s.logs[g]*10 + 9
			}
		}
		t.endings[s.logs] = true
	}
}

// finish ends g's op, which has observed the digits.
func (s twinState) finish(g int, digits ...int) twinState {
	for _, digit := range digits {
		s.logs[g] = s.logs[g]*10 + digit
	}
	s.next[g]++
	s.phase[g] = 0
	return s
}

// panics ends g.
func (s twinState) panics(g int) twinState {
	s = s.finish(g, 8)
	s.next[g] = 1000
	return s
}

func when(isPossible bool, s twinState) []twinState {
	if !isPossible {
		return nil
	}
	return []twinState{s}
}

func digit(b bool) int {
	if b {
		return 2
	}
	return 1
}

func (t *twin) steps(s twinState, g int, o op) []twinState {
	switch o.kind {
	case opLock, opUnlock, opReadLock, opReadUnlock, opTryLock:
		return s.lockSteps(g, o)
	case opCondWait, opSignal, opBroadcast:
		return s.condSteps(g, o)
	case opSelect:
		return t.selectSteps(s, g, o)
	case opClose:
		if s.closed[o.object] {
			return when(true, s.panics(g))
		}
		s.closed[o.object] = true
	case opLength:
		return when(true, s.finish(g, len(s.buffers[o.object])+1))
	case opDone:
		s.dones++
	case opWait:
		return when(s.dones == t.dones, s.finish(g, 1))
	case opSleep:
	default:
		return s.memorySteps(g, o)
	}
	return when(true, s.finish(g))
}

func (s twinState) memorySteps(g int, o op) []twinState {
	atom := &s.atoms[o.object]
	switch o.kind {
	case opRead:
		return when(true, s.finish(g, s.plain[o.object]+1))
	case opWrite:
		s.plain[o.object] = o.value
	case opLoad:
		return when(true, s.finish(g, *atom+1))
	case opStore:
		*atom = o.value
	case opAdd:
		*atom++
	case opSwapIf:
		swaps := *atom == 0
		if swaps {
			*atom = o.value
		}
		return when(true, s.finish(g, digit(swaps)))
	case opSpinUntil:
		return when(*atom == o.value, s.finish(g, 1))
	}
	return when(true, s.finish(g))
}

func (s twinState) lockSteps(g int, o op) []twinState {
	lock := &s.locks[o.object]
	was := *lock
	switch o.kind {
	case opLock:
		if s.phase[g]%2 == 1 {
			return when(was.readers == 0, s.finish(g, 1))
		}
		lock.hasWriter = true
		s.phase[g]++
		return when(!was.hasWriter, s)
	case opReadLock:
		lock.readers++
		return when(!was.hasWriter, s.finish(g, 1))
	case opUnlock:
		lock.hasWriter = false
	case opReadUnlock:
		lock.readers--
	case opTryLock:
		if was == (twinLock{}) {
			lock.hasWriter = true
		} else {
			s.next[g] += o.value
		}
		return when(true, s.finish(g, digit(was == twinLock{})))
	}
	return when(true, s.finish(g))
}

func (s twinState) condSteps(g int, o op) []twinState {
	switch {
	case o.kind == opSignal:
		s.condQueue = s.condQueue[min(1, len(s.condQueue)):]
		return when(true, s.finish(g))
	case o.kind == opBroadcast:
		s.condQueue = ""
		return when(true, s.finish(g))
	case s.phase[g] == 0:
		s.condQueue += string(rune(g))
	case s.phase[g] == 1:
		s.locks[0].hasWriter = false
	case slices.Contains([]rune(s.condQueue), rune(g)):
		return nil
	default:
		return s.lockSteps(g, op{kind: opLock})
	}
	s.phase[g]++
	return when(true, s)
}

func (t *twin) selectSteps(s twinState, g int, o op) []twinState {
	ready := t.readyCases(s, g, o)
	switch {
	case o.hasTimeout:
		ready = append(ready, when(len(ready) == 0 && s.phase[g] == 0, s.parks(g))...)
		return append(ready, s.finish(g, 7))
	case len(ready) > 0:
		return ready
	case o.hasDefault:
		return when(true, s.finish(g, 7))
	}
	return when(s.phase[g] == 0, s.parks(g))
}

func (s twinState) parks(g int) twinState {
	s.phase[g] = 1
	return s
}

// readyCases carries out each case that is ready. A goroutine sends its own number plus one.
func (t *twin) readyCases(before twinState, g int, o op) (after []twinState) {
	for i, c := range o.cases {
		s, buffer := before, before.buffers[c.channel]
		switch {
		case c.sends && s.closed[c.channel]:
			after = append(after, s.panics(g))
		case c.sends && len(buffer) < t.capacities[c.channel]:
			s.buffers[c.channel] += string(rune(g + 1))
			after = append(after, s.finish(g, i+1))
		case !c.sends && len(buffer) > 0:
			s.buffers[c.channel] = buffer[1:]
			after = append(after, s.finish(g, i+1, int(buffer[0])))
		case s.closed[c.channel]:
			after = append(after, s.finish(g, i+1, 0))
		case t.capacities[c.channel] == 0:
			after = append(after, t.meetings(s, g, i, c)...)
		}
	}
	return after
}

// meetings pairs g's i-th case with each matching case of a parked goroutine.
func (t *twin) meetings(s twinState, g, i int, c twinCase) (after []twinState) {
	for other := range twinGoroutines {
		o, _ := t.op(s, other)
		for j, theirs := range o.cases {
			switch {
			case other == g || s.phase[other] == 0 || theirs != twinCase{c.channel, !c.sends}:
			case c.sends:
				after = append(after, s.finish(g, i+1).finish(other, j+1, g+1))
			default:
				after = append(after, s.finish(g, i+1, other+1).finish(other, j+1))
			}
		}
	}
	return after
}
