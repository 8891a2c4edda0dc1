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
		w.load(states[i])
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
	duplicate: "copy", lose: "lose", tick: "tick",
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
	}
	if x.place() > 0 {
		word += fmt.Sprintf(".%d", x.place())
	}
	if x.outcome() > 0 {
		word += fmt.Sprintf("/%d", x.outcome())
	}
	return word
}

func (t *trace) String() string {
	words := make([]string, len(t.steps))
	for i, s := range t.steps {
		words[i] = t.word(s.move)
	}
	return strings.Join(words, " ")
}

// follow takes the steps of the schedule that is to be replayed, as far as a violation.
func (m *model) follow(graph search.Model) search.Result {
	w, state := m.newWorker(), m.initial
	var choices []int
	var possible []string
	words := strings.Fields(m.search.Schedule)
	for _, word := range words {
		possible = nil
		w.load(state)
		w.emit = func(label uint64, next []uint32) {
			possible = append(possible, m.word(move(label)))
			if possible[len(possible)-1] == word {
				state = slices.Clone(next)
			}
		}
		w.moves()
		choice := slices.Index(possible, word)
		choices = append(choices, choice)
		if choice < 0 {
			break
		}
	}
	result, err := search.Follow(graph, choices)
	if err != nil {
		fail("Replay: step %d, %q, is not possible in this protocol with these options; the choice there is %q. "+
			"If either has changed since the schedule was found, explore again without Replay",
			len(choices), words[len(choices)-1], possible)
	}
	// If the schedule ends in a loop, a search from there tells whether that has a way out.
	states := result.Path.States(m.initial)
	first := slices.IndexFunc(states, func(s []uint32) bool { return slices.Equal(s, state) })
	if result.Verdict == Unknown && first < len(result.Path) && m.needs&needSteps != 0 {
		graph.Initial = state
		after := search.Exhaust(graph, m.search.Limits)
		startsInLoop := after.Loop > 0 && after.Loop == len(after.Path)
		if after.Verdict == Violated && startsInLoop {
			result.Verdict, result.Reason, result.Loop = Violated, after.Reason, len(result.Path)-first
		}
	}
	return result
}
