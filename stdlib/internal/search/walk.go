package search

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// A walker looks at one state at a time.
type walker struct {
	expand  Expander
	out     Out
	labels  []uint64
	states  []uint32 // those that follow, end to end
	bounds  []int
	goals   []string
	current []uint32
	visits  int
}

func newWalker(expand Expander) *walker {
	w := &walker{expand: expand}
	w.out.step = func(label uint64, next []uint32) {
		w.labels, w.states = append(w.labels, label), append(w.states, next...)
		w.bounds = append(w.bounds, len(w.states))
	}
	w.out.reach = func(goal string) { w.goals = append(w.goals, goal) }
	return w
}

func (w *walker) visit(state []uint32) {
	w.visits++
	if w.visits%256 == 0 {
		interrupt.Check()
	}
	w.labels, w.states, w.bounds, w.goals = w.labels[:0], w.states[:0], append(w.bounds[:0], 0), w.goals[:0]
	w.current = state
	w.out.ask(w.expand, state)
}

func (w *walker) next(choice int) []uint32 { return w.states[w.bounds[choice]:w.bounds[choice+1]] }

func (w *walker) step(choice int) Step {
	return Step{w.labels[choice], choice, slices.Clone(w.next(choice))}
}

// find returns the first choice that leads to a state, or -1.
func (w *walker) find(state []uint32) int {
	for choice := range w.labels {
		if slices.Equal(w.next(choice), state) {
			return choice
		}
	}
	return -1
}

// walk takes the steps that choose picks, until a violation, a state with no steps, or a negative choice.
// Goals that are not known are returned, with the first path to each.
func (w *walker) walk(state []uint32, known map[string]bool, choose func(taken int) int) (path Path, goals []Goal) {
	initial := state
	w.out.trail = func() [][]uint32 { return path.States(initial) }
	for {
		w.visit(state)
		for _, name := range w.goals {
			if !known[name] && !slices.ContainsFunc(goals, func(g Goal) bool { return g.Name == name }) {
				goals = append(goals, Goal{name, slices.Clip(path)})
			}
		}
		if w.out.violation != "" || len(w.labels) == 0 {
			return path, goals
		}
		choice := choose(len(path))
		if choice < 0 {
			return path, goals
		}
		path = append(path, w.step(choice))
		state = path[len(path)-1].State
	}
}

// Follow takes the given choices from the initial state, and stops early at a violation. The verdict is never
// [Holds]. It is an error if the model has no such choice.
func Follow(m Model, choices []int) (Result, error) {
	w := newWalker(m.NewExpander())
	path, goals := w.walk(m.Initial, nil, func(taken int) int {
		if taken == len(choices) || choices[taken] >= len(w.labels) {
			return -1
		}
		return choices[taken]
	})
	r := Result{Reason: "only one schedule was followed", followed: true, Path: path, Goals: goals}
	r.Stats = Stats{States: len(path) + 1, Steps: len(path), Depth: len(path)}
	if w.out.violation != "" {
		r.Verdict, r.Reason = Violated, w.out.violation
	} else if len(path) < len(choices) {
		return r, fmt.Errorf("step %d of the schedule is not possible", len(path)+1)
	}
	return r, nil
}

// Sample takes random walks that follow from the seed, and shrinks the first that ends in a violation.
// The verdict is never [Holds].
func Sample(m Model, o Limits, seed, walks int) Result {
	display.Seeded(seed)
	const batch = 32
	type outcome struct {
		path           Path
		goals          []Goal
		violation, cut string
	}
	var r Result
	var cut string
	limits, depth, known := newWatch(o), cmp.Or(o.Depth, WalkDepth), map[string]bool{}
	walkers, outcomes := make([]*walker, o.cores()), make([]outcome, batch)
	for i := range walkers {
		walkers[i] = newWalker(m.NewExpander())
	}
	for r.Walks < walks && r.Reason == "" {
		n := min(batch, walks-r.Walks)
		share(len(walkers), n, func(core, i int) {
			w, cut := walkers[core], ""
			pick := newPicker(seed, r.Walks+i)
			path, goals := w.walk(m.Initial, known, func(taken int) int {
				cut = cmp.Or(cut, w.out.cut)
				if taken == depth {
					return -1
				}
				return pick(w.labels)
			})
			outcomes[i] = outcome{path, goals, w.out.violation, cmp.Or(cut, w.out.cut)}
		})
		for _, x := range outcomes[:n] {
			r.Walks++
			r.States += len(x.path) + 1
			r.Steps += len(x.path)
			r.Depth = max(r.Depth, len(x.path))
			for _, g := range x.goals {
				if !known[g.Name] {
					known[g.Name] = true
					r.Goals = append(r.Goals, g)
				}
			}
			cut = cmp.Or(cut, x.cut)
			if x.violation != "" {
				r.Verdict, r.Reason = Violated, x.violation
				r.Path = walkers[0].shrink(m.Initial, x.path, x.violation, limits)
				break
			}
		}
		r.Bytes = m.memory()
		r.Reason = cmp.Or(r.Reason, limits.exceeded(&r.Stats))
	}
	if r.Reason == "" {
		r.Reason = fmt.Sprintf("%d random schedules found no violation, but others were not tried", r.Walks)
		r.Bounded = true
		if cut != "" {
			r.Reason += "; also, " + cut
		}
	}
	return r
}

// newPicker returns the function with which one walk picks its steps. A walk with an even number gives all steps the
// same chance. One with an odd number makes some labels slow for the whole walk, since many bugs need one message or
// thread to be overtaken again and again.
func newPicker(seed, walk int) func(labels []uint64) int {
	random := rand.New(rand.NewPCG(uint64(seed), uint64(walk)*0x9e3779b97f4a7c15))
	if walk%2 == 0 {
		return func(labels []uint64) int { return random.IntN(len(labels)) }
	}
	weights := map[uint64]int{}
	return func(labels []uint64) int {
		total := 0
		for _, label := range labels {
			if weights[label] == 0 {
				weights[label] = 1 << (4 * random.IntN(3))
			}
			total += weights[label]
		}
		choice := 0
		for x := random.IntN(total); x >= weights[labels[choice]]; choice++ {
			x -= weights[labels[choice]]
		}
		return choice
	}
}

// shrink leaves out ever smaller runs of steps, as long as what remains ends sooner in the same violation.
// That takes the square of the length, so on a long path it stops early, at the same place on any machine.
func (w *walker) shrink(initial []uint32, path Path, violation string, limits *watch) Path {
	budget := 4_000_000 + 100*len(path) // steps
	for before := len(path) + 1; len(path) < before; {
		before = len(path)
		for size := (len(path) + 1) / 2; size > 0; size /= 2 {
			for at := 0; at < len(path); {
				budget -= len(path)
				if budget < 0 || limits.exceeded(new(Stats)) != "" {
					return path
				}
				plan := slices.Concat(path[:at], path[min(at+size, len(path)):])
				if shorter := w.imitate(initial, plan, len(path)-1); w.out.violation == violation {
					path = shorter
				} else {
					at += size
				}
			}
		}
	}
	return path
}

// imitate takes those steps of a plan that are possible, and then first choices, up to a length.
func (w *walker) imitate(initial []uint32, plan Path, length int) Path {
	path, _ := w.walk(initial, nil, func(taken int) int {
		if taken == length {
			return -1
		}
		for len(plan) > 0 {
			choice := slices.Index(w.labels, plan[0].Label)
			plan = plan[1:]
			if choice >= 0 {
				return choice
			}
		}
		return 0
	})
	return path
}
