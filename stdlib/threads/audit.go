package threads

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// An audit makes at least so many runs, and starts none after so many steps.
const (
	auditRuns  = 200
	auditSteps = 100_000
)

// audit runs schedules with all threads together, to catch threads that do not act as they did alone.
// Within its budget it takes every move of every state. It returns the number of runs.
func (m *model) audit() (runs int) {
	type branch struct {
		before []move
		last   move
	}
	var untried []branch
	seen := map[string]bool{}
	random := rand.New(rand.NewPCG(1, 1))
	for steps := 0; steps < auditSteps && (runs < auditRuns || len(untried) > 0); runs++ {
		var plan []move
		if n := len(untried); n > 0 {
			i := random.IntN(n)
			plan = append(slices.Clone(untried[i].before), untried[i].last)
			untried[i], untried = untried[n-1], untried[:n-1]
		}
		taken := 0
		m.runTogether(func(s state, moves []move) (move, bool) {
			if taken == len(plan) {
				if len(moves) == 0 || m.inspect(s, moves).kind != NoProblem {
					return move{}, false
				}
				next := moves[random.IntN(len(moves))]
				if key := s.key(); !seen[key] {
					seen[key] = true
					for _, v := range moves {
						if v != next && len(untried) < auditSteps {
							untried = append(untried, branch{plan[:taken:taken], v})
						}
					}
				}
				plan = append(plan, next)
			}
			taken, steps = taken+1, steps+len(moves)/32 // a Choose among many costs as much as many steps
			return plan[taken-1], true
		})
		steps += taken + len(m.names)
	}
	return runs
}

func (s state) key() string {
	key := make([]byte, 0, 4*len(s))
	for _, word := range s {
		key = append(key, byte(word), byte(word>>8), byte(word>>16), byte(word>>24))
	}
	return string(key)
}

// confirm runs one schedule with all threads together.
func (m *model) confirm(schedule []move) {
	m.runTogether(func(state, []move) (v move, ok bool) {
		if len(schedule) == 0 {
			return move{}, false
		}
		v, schedule = schedule[0], schedule[1:]
		return v, true
	})
}

// runTogether runs the threads of one call of the program function, in the order that pick gives.
// It panics with a flaw if one does not do what it did alone.
func (m *model) runTogether(pick func(state, []move) (move, bool)) {
	interrupt.Check()
	p := m.rebuild()
	defer p.stop()
	s, started := slices.Clone(m.initial), make([]bool, len(m.names))
	var moves []move
	for {
		for t, thread := range p.threads {
			if !started[t] && (t != m.final || m.unfinished(s) == oneIf(s.history(t) != ended)) {
				started[t] = true
				thread.start()
				m.compare(m.roots[t], &thread.pending)
			}
		}
		moves = m.moves(moves[:0], s)
		v, ok := pick(s, moves)
		if !ok {
			return
		}
		if h := m.step(s, v); h != nil {
			thread := p.threads[v.thread]
			thread.resume(h.result)
			m.compare(h, &thread.pending)
		}
	}
}

// compare panics with a flaw unless a thread that ran with the others does what its history says.
func (m *model) compare(h *history, got *op) {
	if h.kind == cut || got.equal(&h.op) {
		return
	}
	m.mustRepeat(h)
	m.auditWaits()
	difference := m.contrast(h, got, "when it runs alone", "when the others run too")
	panic(flaw(fmt.Sprintf("%s seems to share a plain Go variable with another thread, which the search cannot see: "+
		"given the same values, %s. Make shared variables with Program.Var", m.names[h.thread], difference)))
}

// mustRepeat panics with a flaw unless a thread, alone, does the same each time after a history.
func (m *model) mustRepeat(h *history) {
	for range 100 {
		if again := m.runAlone(h); h.kind != cut && !again.equal(&h.op) {
			panic(m.notDeterministic(h, &again))
		}
	}
}

// auditWaits tests that the function of each WaitUntil remembers nothing: after any number of failed tests,
// up to the limit on repeats, a thread must go on as it does after none.
func (m *model) auditWaits() {
	rounds := map[*history][][]*history{} // the failed tests of WaitUntil, by the history at which they begin
	var leaves []*history
	for todo := slices.Clone(m.roots); len(todo) > 0; todo = todo[1:] {
		h := todo[0]
		if children := h.children.Load(); children != nil {
			byResult := func(a, b *history) int { return cmp.Compare(a.result, b.result) }
			todo = append(todo, slices.SortedFunc(slices.Values(*children), byResult)...)
			continue
		}
		leaves = append(leaves, h)
		if h.loops {
			round := h.round()
			rounds[round[0]] = append(rounds[round[0]], round)
		}
	}
	if len(rounds) == 0 {
		return
	}
	random := rand.New(rand.NewPCG(1, 1))
	random.Shuffle(len(leaves), func(i, j int) { leaves[i], leaves[j] = leaves[j], leaves[i] })
	for i, steps := 0, 0; i < len(leaves)*m.repeats && steps < 2*auditSteps; i++ {
		leaf, failures := leaves[i%len(leaves)], 1+(i%len(leaves)+i/len(leaves))%m.repeats
		var script []*history
		for _, h := range leaf.ancestors(leaf.length + 1) {
			script = append(script, h)
			for n := 0; n < failures && rounds[h] != nil; n++ {
				script = append(script, rounds[h][random.IntN(len(rounds[h]))][1:]...)
				script = append(script, &history{op: h.op, thread: h.thread, length: h.length})
			}
		}
		if got, reached := m.play(script); reached.kind != cut && !got.equal(&reached.op) {
			m.mustRepeat(leaf)
			difference := m.contrast(reached, &got, "at once", "after tests that failed")
			panic(flaw(fmt.Sprintf("the function of a WaitUntil in %s remembers its earlier calls: %s. "+
				"Write the loop out with Wait", m.names[leaf.thread], difference)))
		}
		steps += len(script)
	}
}
