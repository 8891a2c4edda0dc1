package threads

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/stdlib/internal/search"
)

// A model is a program as a graph of states.
type model struct {
	rules
	settings  search.Settings
	program   func(*Program)
	watch     hosting.Watch // nil if the user's code is not watched
	objects   []object
	names     []string // of the threads
	final     int
	places    []int // by object: where its words begin in a state
	roots     []*history
	initial   state
	replayed  []move // the schedule to follow, if the settings have one
	listsEnds bool   // a problem is one more outcome, and does not end the search

	histories atomic.Pointer[[]*history] // by id

	mu      sync.Mutex // held while the user's code runs, and for what follows
	bytes   int
	lines   []line // by id: the outputs so far
	lineIDs map[line]uint32
}

// A line is some output: its last line, and the id of what came before. Id 0 is no output.
type line struct {
	before uint32
	text   string
}

// A state has these words, then one for each thread with its history and phase, then those of each object:
// two for an int; one for a lock with its owner and depth, and for a read-write lock one more for each reader.
// If there is a Var, each thread then has an int that it has read but not seen.
type state []uint32

const (
	outputWord = iota
	spuriousWord
	headWords
)

const (
	phaseBits = 3
	ownerBits = 6 // for the thread plus one
)

// The phases of an operation that takes more than one step.
const (
	fresh    = iota
	halfway  // it has read and will write, or is the writer that waits for readers to leave
	asleep   // on a condition variable or at a barrier
	woken    // and has yet to go on
	timedOut // likewise
)

func (s state) history(t int) uint32 { return s[headWords+t] >> phaseBits }
func (s state) phase(t int) uint32   { return s[headWords+t] & (1<<phaseBits - 1) }

func (s state) put(t int, history, phase uint32) { s[headWords+t] = history<<phaseBits | phase }
func (s state) setPhase(t int, phase uint32)     { s.put(t, s.history(t), phase) }

func (m *model) register(t int) int { return len(m.initial) - 2*(t+1) }

func (s state) get(place int) int { return int(uint64(s[place]) | uint64(s[place+1])<<32) }

func (s state) set(place, value int) { s[place], s[place+1] = uint32(value), uint32(uint64(value)>>32) }

// owner returns the thread that holds a lock, or is the writer that waits for it. depth says how often it holds it.
func (s state) owner(lock int) int { return int(s[lock]&(1<<ownerBits-1)) - 1 }
func (s state) depth(lock int) int { return int(s[lock] >> ownerBits) }

func (s state) setLock(lock, owner, depth int) { s[lock] = uint32(depth<<ownerBits | (owner + 1)) }

func newModel(program func(*Program), options []Option) *model {
	m := &model{rules: defaultRules, program: program, lines: []line{{}}, lineIDs: map[line]uint32{}}
	m.settings = search.Configure(&m.rules, options)
	if m.settings.Replays {
		// A schedule's text carries the rules under which it was found. The caller's options come after those.
		var carried []Option
		text := m.settings.Schedule
		if isLiveSchedule(text) {
			text, carried = parseLiveSchedule(text)
		} else {
			m.replayed, carried = parseSchedule(text)
		}
		m.settings = search.Configure(&m.rules, append(carried, options...))
		m.settings.Schedule = text
	}
	return m
}

// prepare calls the program function, and lays out the states.
func (m *model) prepare() {
	p := m.build()
	p.mustHaveThreads()
	m.objects, m.final = p.objects, p.final
	for _, t := range p.threads {
		m.names = append(m.names, t.name)
	}
	m.initial = make(state, headWords+len(m.names))
	for _, o := range m.objects {
		place := len(m.initial)
		m.places = append(m.places, place)
		switch o.kind {
		case plainVariable, atomicVariable, semaphore:
			m.initial = append(m.initial, 0, 0)
			m.initial.set(place, o.value)
		case mutex, recursiveMutex:
			m.initial = append(m.initial, 0)
		case rwMutex:
			m.initial = append(m.initial, make(state, 1+len(m.names))...)
		}
	}
	if slices.ContainsFunc(m.objects, func(o object) bool { return o.kind == plainVariable }) {
		m.initial = append(m.initial, make(state, 2*len(m.names))...)
	}
	m.histories.Store(&[]*history{ended: {}})
}

// at returns the history of a thread, and so its next operation.
func (m *model) at(s state, t int) *history { return (*m.histories.Load())[s.history(t)] }

func (m *model) readers(s state, object int) []uint32 { return s[m.places[object]+1:][:len(m.names)] }

// A move is one step of a thread. The choice is the result of Choose, or which waiter a signal wakes.
type move struct{ thread, choice int }

func (v move) label() uint64 { return uint64(v.thread)<<32 | uint64(v.choice) }

func movesOf(path search.Path) []move {
	moves := make([]move, len(path))
	for i, s := range path {
		moves[i] = move{int(s.Label >> 32), int(uint32(s.Label))}
	}
	return moves
}

// moves appends the moves that s allows.
func (m *model) moves(to []move, s state) []move {
	for t := range m.names {
		for choice := range m.ways(s, t) {
			to = append(to, move{t, choice})
		}
	}
	return to
}

// graph learns each thread's first operation, and returns the model for a search.
func (m *model) graph() search.Model {
	for t, name := range m.names {
		h := m.learn(&history{thread: t})
		if h.kind == end && t != m.final && m.watch == nil && !m.settings.Replays {
			panic(flaw(name + " uses no variable or lock of the program, " +
				"and the search cannot see plain Go variables: make shared ones with Program.Var"))
		}
		m.roots = append(m.roots, h)
		m.initial.put(t, h.id, fresh)
	}
	return search.Model{Initial: m.initial, NewExpander: m.expander, Memory: func() int { return m.bytes }}
}

func (m *model) expander() search.Expander {
	var moves []move
	next := slices.Clone(m.initial)
	return func(s []uint32, out *search.Out) {
		moves = m.moves(moves[:0], s)
		problem := m.inspect(s, moves)
		switch {
		case m.listsEnds && (problem.kind != NoProblem || m.allEnded(s)):
			out.Reach(m.outcome(s, problem).key())
			if problem.kind != Deadlock { // which a spurious wake-up may yet end
				return
			}
		case problem.kind != NoProblem:
			out.Violate(problem.kind.String())
			return
		}
		for t := range m.names {
			if h := m.at(s, t); h.kind == cut {
				out.Cut(h.text)
			}
		}
		for _, v := range moves {
			copy(next, s)
			m.step(next, v)
			out.Step(v.label(), next)
		}
	}
}

// unfinished counts the threads that have not ended.
func (m *model) unfinished(s state) (n int) {
	for t := range m.names {
		if s.history(t) != ended {
			n++
		}
	}
	return n
}

func (m *model) allEnded(s state) bool { return m.unfinished(s) == 0 }

// mayRun is false only for the thread of Finally, while others are left.
func (m *model) mayRun(s state, t int) bool { return t != m.final || m.unfinished(s) == 1 }

// extend returns the id of an output with one more line.
func (m *model) extend(before uint32, text string) uint32 {
	m.mu.Lock()
	defer m.mu.Unlock()
	l := line{before, text}
	if m.lineIDs[l] == 0 {
		m.lineIDs[l], m.lines = uint32(len(m.lines)), append(m.lines, l)
		m.bytes += 100
	}
	return m.lineIDs[l]
}

func (m *model) printed(s state) (lines []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for id := s[outputWord]; id != 0; id = m.lines[id].before {
		lines = append(lines, m.lines[id].text)
	}
	slices.Reverse(lines)
	return lines
}
