package check

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/stdlib/internal/search"
)

// A trace is a path with what each step did.
type trace struct {
	*model
	states [][]uint32
	steps  []step
}

type step struct {
	move
	acts   []act
	letter uint32
	time   int // where it is drawn
}

// trace finds the steps between some states: those with the given labels, or else any.
func (w *worker) trace(states [][]uint32, path search.Path) *trace {
	t := &trace{model: w.model, states: states}
	time := 0
	for i, to := range states[1:] {
		w.emit = func(label uint64, next []uint32) {
			if len(t.steps) == i && slices.Equal(next, to) && (path == nil || path[i].Label == label) {
				t.steps = append(t.steps, step{move: move(label), acts: slices.Clone(w.acts), letter: w.letter})
			}
		}
		w.enter(states[i])
		w.moves()
		if w.timed {
			w.load(to)
			time = w.global.now
		} else if w.global.starters == 0 {
			time++
		}
		t.steps[i].time = time
	}
	return t
}

var moveNames = [...]string{
	start: "start", wake: "wake", fire: "timer", crash: "crash", restart: "restart",
	duplicate: "copy", lose: "lose", tick: "tick", split: "split", heal: "heal",
}

// word writes a move as a schedule has it.
func (m *model) word(x move) string {
	word := moveNames[x.kind()]
	switch x.kind() {
	case wake, fire, crash, restart:
		word += strconv.Itoa(m.stage.IDs[x.subject()])
	case deliver, duplicate, lose:
		ends := m.stage.Links[x.subject()]
		word += fmt.Sprintf("%d>%d", m.stage.IDs[ends[0]], m.stage.IDs[ends[1]])
	case split:
		var ids []string
		for _, id := range m.side(x) {
			ids = append(ids, strconv.Itoa(id))
		}
		word += strings.Join(ids, ",")
	case start:
		if x.isMidway() {
			word += strconv.Itoa(m.stage.IDs[x.subject()])
		}
	}
	if x.place() > 0 {
		word += fmt.Sprintf(".%d", x.place())
	}
	if x.isMidway() {
		word += "!"
	}
	if x.outcome() > 0 {
		word += fmt.Sprintf("/%d", x.outcome())
	}
	return word
}

// side returns the ids on one side of the partition that a move makes.
func (m *model) side(x move) (ids []int) {
	for i, id := range m.stage.IDs {
		if nodeSet(x.subject()).has(i) {
			ids = append(ids, id)
		}
	}
	return ids
}

func (t *trace) String() string {
	words := make([]string, len(t.steps))
	for i, s := range t.steps {
		words[i] = t.word(s.move)
	}
	return strings.Join(words, " ")
}

// walk takes, from the initial state, the first step that fits, for as long as there is one.
// It also returns the steps that were possible where it has stopped.
func (m *model) walk(steps int, fits func(i int, x move, next []uint32) bool) (path search.Path, possible []string) {
	w, state := m.newWorker(), m.initial
	for i := range steps {
		possible = nil
		w.enter(state)
		w.emit = func(label uint64, next []uint32) {
			if len(path) == i && fits(i, move(label), next) {
				path = append(path, search.Step{Label: label, Choice: len(possible), State: slices.Clone(next)})
			}
			possible = append(possible, m.word(move(label)))
		}
		w.moves()
		if len(path) == i {
			break
		}
		state = path[i].State
	}
	return path, possible
}

// follow takes the steps of a schedule, as far as a violation. The option that gave it is named in an error.
func (m *model) follow(option string, words []string) search.Result {
	path, possible := m.walk(len(words), func(i int, x move, _ []uint32) bool { return m.word(x) == words[i] })
	graph := m.graph(m.initial)
	result, _ := search.Follow(graph, path.Choices()) // Those steps are possible.
	if result.Verdict != Violated && len(path) < len(words) {
		fail("%s: step %d, %q, is not possible in this protocol with these options; the choice there is %q. "+
			"If either has changed since the schedule was found, explore again without %[1]s",
			option, len(path)+1, words[len(path)], possible)
	}
	// If the schedule ends in a loop, a search from there tells whether a fair schedule can stay in it.
	states := result.Path.States(m.initial)
	state := states[len(states)-1]
	first := slices.IndexFunc(states, func(s []uint32) bool { return slices.Equal(s, state) })
	hasLiveness := slices.ContainsFunc(m.properties, (*property).isLiveness)
	if result.Verdict == Unknown && first < len(result.Path) && hasLiveness && m.search.Replays {
		graph.Initial, m.isBounded = state, true
		defer func() { m.isBounded = false }()
		after := search.Exhaust(graph, m.search.Limits)
		startsInLoop := after.Loop > 0 && after.Loop == len(after.Path)
		if after.Verdict == Violated && startsInLoop {
			result.Verdict, result.Group, result.Loop = Violated, after.Group, len(result.Path)-first
		}
	}
	return result
}
