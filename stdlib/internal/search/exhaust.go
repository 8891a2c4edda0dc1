package search

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// The search takes each level in batches of fixed size. First the cores expand the batch's parts, and sort what
// follows by shard. Then they fill the shards, each from the parts in order. So a state's parent, and its place in
// the next level, are those that a plain queue would give it.
const (
	partSize  = 256
	batchSize = 32 * partSize
)

// A candidate is a state that may be new.
type candidate struct {
	hash         uint32
	start        uint32 // in the part's keys
	order        uint32 // among the part's candidates
	size, parent uint16 // the parent is one of the part's states
}

// A part is what one core found out about some states in a row.
type part struct {
	states     []ref
	keys       []byte
	candidates []candidate // by shard
	bounds     [shards + 1]int32
	added      []ref // for each candidate in order, its ref if it was new
	goals      []finding
	violation  finding
	cut        string
	waits      uint64
	pruned     bool
}

type finding struct {
	name  string
	state ref
}

type core struct {
	expand  Expander
	out     Out
	state   []uint32
	part    *part
	current int
	found   []candidate
	homes   []uint8 // the shard of each
	warm    int
	_       [64]byte // keeps cores off each other's cache lines
}

type exhaustive struct {
	model   Model
	store   store
	cores   []*core
	parts   []*part
	reached map[string]bool
	goals   []finding
	cut     string
	waits   uint64
	pruned  bool
	Result
}

// Exhaust visits every state, nearest first, until it finds a violation or passes a limit.
func Exhaust(m Model, o Limits) Result {
	e := &exhaustive{model: m, reached: map[string]bool{}, cores: make([]*core, o.cores())}
	e.store.seed = maphash.MakeSeed()
	w := newWatch(o)
	e.run(w)
	e.Revisits = e.store.revisited()
	if (e.Verdict == Holds || e.Bounded) && e.waits != 0 && e.Revisits {
		e.findLoops(w)
	}
	e.traceGoals()
	w.Progress = nil
	w.exceeded(&e.Stats)
	return e.Result
}

const tooLarge = "a state is too large to store"

func (e *exhaustive) run(w *watch) {
	first := encode(nil, e.model.Initial)
	if len(first) > maxEncoded {
		e.Reason = tooLarge
		return
	}
	level, next := []ref{e.store.add(first, noRef)}, []ref(nil)
	e.States = 1
	for {
		e.store.beginLevel()
		for batch := range slices.Chunk(level, batchSize) {
			parts := e.expand(batch)
			if bad := e.gather(parts); bad.name != "" {
				e.Verdict, e.Reason, e.Path = Violated, bad.name, e.pathTo(bad.state)
				return
			}
			next = e.insert(parts, next)
			full := e.measure(cap(level) + cap(next))
			e.Reason = cmp.Or(w.exceeded(&e.Stats), full)
			if e.Reason != "" {
				return
			}
		}
		if len(next) == 0 {
			break
		}
		if w.Depth > 0 && e.Depth == w.Depth {
			e.Reason = fmt.Sprintf("the depth limit of %d steps was reached", w.Depth)
			e.Bounded = e.cut == ""
			return
		}
		level, next = next, level[:0]
		e.Depth++
	}
	switch {
	case e.cut != "":
		e.Reason = e.cut
	case e.pruned:
		e.Reason, e.Bounded = "some states lie beyond the bound", true
	default:
		e.Verdict = Holds
	}
}

func (e *exhaustive) core(i int) *core {
	if e.cores[i] != nil {
		return e.cores[i]
	}
	c := &core{expand: e.model.NewExpander()}
	c.out.step = func(label uint64, next []uint32) {
		p := c.part
		start := len(p.keys)
		p.keys = encode(p.keys, next)
		size := len(p.keys) - start
		if size > maxEncoded || len(p.keys) > 1<<30 {
			p.keys = p.keys[:start]
			c.out.Cut(tooLarge)
			return
		}
		c.found = append(c.found, candidate{0, uint32(start), uint32(len(p.added)), uint16(size), uint16(c.current)})
		p.added = append(p.added, ref(label)|noRef)
	}
	c.out.reach = func(goal string) {
		if !e.reached[goal] {
			c.part.goals = append(c.part.goals, finding{goal, c.part.states[c.current]})
		}
	}
	c.out.trail = func() [][]uint32 { return e.trail(c.part.states[c.current]) }
	e.cores[i] = c
	return c
}

func (e *exhaustive) expand(batch []ref) []*part {
	n := (len(batch) + partSize - 1) / partSize
	for len(e.parts) < n {
		e.parts = append(e.parts, new(part))
	}
	share(len(e.cores), n, func(core, i int) {
		interrupt.Check()
		c, p := e.core(core), e.parts[i]
		p.states = batch[i*partSize : min(len(batch), (i+1)*partSize)]
		p.keys, p.added, p.goals = p.keys[:0], p.added[:0], p.goals[:0]
		c.part, c.found = p, c.found[:0]
		// Touching all the states first lets the processor fetch them from memory together.
		for _, r := range p.states {
			c.warm += len(e.store.key(r))
		}
		for j, r := range p.states {
			c.current, c.state = j, decode(c.state[:0], e.store.key(r))
			c.out.arrival = uint64(r &^ noRef)
			c.out.ask(c.expand, c.state)
			if c.out.violation != "" {
				p.violation = finding{c.out.violation, r}
				return
			}
			p.cut = cmp.Or(p.cut, c.out.cut)
			p.waits, p.pruned = p.waits|c.out.waits, p.pruned || c.out.pruned
		}
		c.sort(&e.store)
	})
	return e.parts[:n]
}

// sort hashes what the core has found, and gives it to the part by shard.
func (c *core) sort(s *store) {
	p := c.part
	var next [shards]int32
	c.homes = slices.Grow(c.homes[:0], len(c.found))[:len(c.found)]
	for i := range c.found {
		x := &c.found[i]
		k, hash := s.locate(p.keys[x.start:][:x.size])
		x.hash, c.homes[i] = hash, uint8(k)
		next[k]++
	}
	for k, count := range next {
		next[k], p.bounds[k+1] = p.bounds[k], p.bounds[k]+count
	}
	p.candidates = slices.Grow(p.candidates[:0], len(c.found))[:len(c.found)]
	for i, k := range c.homes {
		p.candidates[next[k]] = c.found[i]
		next[k]++
	}
}

func (p *part) of(shard int) []candidate { return p.candidates[p.bounds[shard]:p.bounds[shard+1]] }

// gather takes the parts' findings in order, up to the first violation.
func (e *exhaustive) gather(parts []*part) finding {
	for _, p := range parts {
		for _, g := range p.goals {
			if !e.reached[g.name] {
				e.reached[g.name] = true
				e.goals = append(e.goals, g)
			}
		}
		if p.violation.name != "" {
			return p.violation
		}
		e.cut, e.waits, e.pruned = cmp.Or(e.cut, p.cut), e.waits|p.waits, e.pruned || p.pruned
		e.Steps += len(p.added)
	}
	return finding{}
}

// insert stores the candidates, and appends the new ones to next.
func (e *exhaustive) insert(parts []*part, next []ref) []ref {
	share(min(len(e.cores), len(parts)), shards, func(_, k int) {
		s := &e.store.shards[k]
		for _, p := range parts {
			s.touchSlots(p.of(k))
		}
		for _, p := range parts {
			s.touchRecords(p.of(k))
		}
		for _, p := range parts {
			for _, c := range p.of(k) {
				if place, added := s.add(c.hash, p.keys[c.start:][:c.size], p.states[c.parent]); added {
					p.added[c.order] &= ^noRef | ref(k)<<32 | ref(place)
				} else if place < s.level {
					s.revisited = true
				}
			}
		}
	})
	for _, p := range parts {
		for _, r := range p.added {
			if r&noRef != noRef {
				next = append(next, r)
				e.States++
			}
		}
	}
	return next
}

// measure counts the memory, and says so if another batch might overflow a shard.
func (e *exhaustive) measure(queued int) (full string) {
	e.Bytes = 8*queued + e.model.memory()
	for k := range e.store.shards {
		s := &e.store.shards[k]
		e.Bytes += s.bytes
		if len(s.blocks) > maxBlocks/2 {
			full = "the table of states is full"
		}
	}
	for _, p := range e.parts {
		e.Bytes += cap(p.keys) + 32*cap(p.added)
	}
	return full
}

// trail follows the parents back from a state.
func (e *exhaustive) trail(r ref) (states [][]uint32) {
	for ; r != noRef; r = e.store.parent(r) {
		states = append(states, e.store.state(r))
	}
	slices.Reverse(states)
	return states
}

// newWalker returns a walker among the stored states.
func (e *exhaustive) newWalker() *walker {
	w := newWalker(e.core(0).expand)
	w.out.trail = func() [][]uint32 { return e.trail(e.store.add(encode(nil, w.current), noRef)) }
	return w
}

func (e *exhaustive) pathTo(r ref) Path { return e.pathAlong(e.trail(r)) }

// pathAlong asks the model again for the steps between some states.
func (e *exhaustive) pathAlong(states [][]uint32) Path {
	w := e.newWalker()
	path := make(Path, 0, len(states)-1)
	for i, state := range states[1:] {
		w.visit(states[i])
		path = append(path, w.stepTo(state))
	}
	return path
}

// traceGoals finds the path to each goal. It asks the model once about a state that is on many of them.
func (e *exhaustive) traceGoals() {
	if e.goals == nil {
		return
	}
	var parents []ref
	children, steps := map[ref][]ref{}, map[ref]Step{}
	for _, g := range e.goals {
		for r := g.state; e.store.parent(r) != noRef; r = e.store.parent(r) {
			if _, seen := steps[r]; seen {
				break
			}
			parent := e.store.parent(r)
			if children[parent] == nil {
				parents = append(parents, parent)
			}
			children[parent], steps[r] = append(children[parent], r), Step{}
		}
	}
	w := e.newWalker()
	for _, parent := range parents {
		w.visit(e.store.state(parent))
		for _, r := range children[parent] {
			steps[r] = w.stepTo(e.store.state(r))
		}
	}
	for _, g := range e.goals {
		path := Path{}
		for r := g.state; e.store.parent(r) != noRef; r = e.store.parent(r) {
			path = append(path, steps[r])
		}
		slices.Reverse(path)
		e.Goals = append(e.Goals, Goal{g.name, path})
	}
}

// stepTo returns the step from the state that w has visited to another.
func (w *walker) stepTo(state []uint32) Step {
	choice := w.find(state)
	if choice < 0 {
		panic("search: the model gave different steps for the same state")
	}
	return w.step(choice)
}
