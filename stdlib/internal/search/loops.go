package search

import (
	"math/bits"
	"slices"
)

// A run that waits for ever goes round a loop of waiting states. The loop is a violation if it is weakly fair: each
// action that is owed in all its states is taken. It must also not rely on a coin that always falls the same way.

// A vertex is a state in the graph that is searched for loops.
type vertex struct {
	state     ref
	depth     int
	waits     uint64
	edges     []edge // only of a state that waits
	component int    // the edges between vertices with the same number count
	order     int    // for Tarjan's algorithm
}

type edge struct {
	to        int
	action    uint64
	isOwed    bool
	withdrawn *[]uint64 // or nil
	// isLucky says that another outcome of the same action leaves the component.
	isLucky bool
}

// A loopFinder looks for loops among the waiting states, once all states are stored.
type loopFinder struct {
	*exhaustive
	vertices   []vertex // the nearest first
	components int
}

// findLoops replaces the verdict if it finds a fair loop of states that wait for the same thing.
func (e *exhaustive) findLoops(w *watch) {
	f := &loopFinder{exhaustive: e}
	if reason := f.build(w); reason != "" {
		e.Verdict, e.Reason, e.Bounded = Unknown, reason, false
		return
	}
	for groups := e.waits; groups != 0 && e.Verdict != Violated; groups &= groups - 1 {
		f.search(bits.TrailingZeros64(groups))
	}
}

// build asks the model about every state again. It returns the limit that has stopped it, if any.
func (f *loopFinder) build(w *watch) string {
	walker, bytes := f.newWalker(), f.Bytes
	key := encode(nil, f.model.Initial)
	f.vertices = []vertex{{state: f.store.add(key, noRef)}}
	numbers := map[ref]int{f.vertices[0].state: 0}
	for i := 0; i < len(f.vertices) && (w.Depth == 0 || f.vertices[i].depth <= w.Depth); i++ {
		v := f.vertices[i]
		walker.visit(f.store.state(v.state))
		v.waits = walker.out.waits
		for k, label := range walker.labels {
			key = encode(key[:0], walker.next(k))
			next := f.store.add(key, v.state)
			if _, isKnown := numbers[next]; !isKnown {
				numbers[next] = len(f.vertices)
				f.vertices = append(f.vertices, vertex{state: next, depth: v.depth + 1})
			}
			if v.waits != 0 {
				v.edges = append(v.edges, f.newEdge(walker.current, label, numbers[next]))
			}
		}
		f.vertices[i] = v
		bytes += 100 + 40*cap(v.edges)
		if i%4096 == 0 {
			f.Bytes = bytes
			if reason := w.exceeded(&f.Stats); reason != "" {
				return reason
			}
		}
	}
	return ""
}

func (f *loopFinder) newEdge(state []uint32, label uint64, to int) edge {
	e := edge{to: to}
	e.action, e.isOwed = f.model.Action(state, label)
	if f.model.Withdrawn != nil {
		if actions := f.model.Withdrawn(state, label); actions != nil {
			e.withdrawn = &actions
		}
	}
	return e
}

// search looks among the states that wait for one thing.
func (f *loopFinder) search(group int) {
	var waiting []int
	for i := range f.vertices {
		v := &f.vertices[i]
		if v.waits>>group&1 != 0 {
			waiting = append(waiting, i)
		}
		for k := range v.edges {
			v.edges[k].isLucky = false
		}
	}
	fair := f.fairComponents(waiting)
	if len(fair) == 0 {
		return
	}
	f.report(fair, Unknown, group)
	var certain [][]int
	for len(fair) > 0 {
		component := fair[0]
		fair = fair[1:]
		if f.dropLuckyEdges(component) {
			fair = append(fair, f.fairComponents(component)...)
		} else {
			certain = append(certain, component)
		}
	}
	if len(certain) > 0 {
		f.report(certain, Violated, group)
	}
}

// stays reports whether a loop in the component of v can take the edge.
func (f *loopFinder) stays(v *vertex, e edge) bool {
	return !e.isLucky && f.vertices[e.to].component == v.component
}

// fairComponents splits some vertices into strongly connected components, and returns those with a fair loop.
// Each has its nearest vertex first.
func (f *loopFinder) fairComponents(members []int) (fair [][]int) {
	f.components++
	for _, i := range members {
		f.vertices[i].component, f.vertices[i].order = f.components, 0
	}
	var stack []int
	var visit func(i int) (low int)
	visit = func(i int) (low int) {
		v := &f.vertices[i]
		stack = append(stack, i)
		v.order, low = len(stack), len(stack)
		for _, e := range v.edges {
			if !f.stays(v, e) {
				continue
			}
			if order := f.vertices[e.to].order; order == 0 {
				low = min(low, visit(e.to))
			} else {
				low = min(low, order)
			}
		}
		if low == v.order {
			component := stack[low-1:]
			stack = stack[:low-1]
			f.components++
			for _, member := range component {
				f.vertices[member].component = f.components
			}
			if f.isFair(component) {
				fair = append(fair, slices.Sorted(slices.Values(component)))
			}
		}
		return low
	}
	for _, i := range members {
		if f.vertices[i].order == 0 {
			visit(i)
		}
	}
	return fair
}

func (v *vertex) owes(action uint64) bool {
	return slices.ContainsFunc(v.edges, func(e edge) bool { return e.isOwed && e.action == action })
}

// serves reports whether an action is not neglected by a loop that takes the edge e from v.
func (f *loopFinder) serves(v *vertex, e edge, action uint64) bool {
	isWithdrawn := e.withdrawn != nil && slices.Contains(*e.withdrawn, action)
	return f.stays(v, e) && (e.action == action || isWithdrawn || !v.owes(action))
}

// isFair reports whether a loop through all of a component is fair.
func (f *loopFinder) isFair(component []int) bool {
	has := func(wanted func(v *vertex, e edge) bool) bool {
		return slices.ContainsFunc(component, func(i int) bool {
			v := &f.vertices[i]
			return slices.ContainsFunc(v.edges, func(e edge) bool { return wanted(v, e) })
		})
	}
	if !has(f.stays) {
		return false
	}
	for _, duty := range f.vertices[component[0]].edges {
		if duty.isOwed && !has(func(v *vertex, e edge) bool { return f.serves(v, e, duty.action) }) {
			return false
		}
	}
	return true
}

// dropLuckyEdges rules out the actions that only by chance stay in the component, and reports whether there were any.
func (f *loopFinder) dropLuckyEdges(component []int) (dropped bool) {
	for _, i := range component {
		v := &f.vertices[i]
		for k, e := range v.edges {
			leaves := func(other edge) bool { return other.action == e.action && !f.stays(v, other) }
			if f.stays(v, e) && slices.ContainsFunc(v.edges, leaves) {
				v.edges[k].isLucky, dropped = true, true
			}
		}
	}
	return dropped
}

// report gives the result a path to the nearest of the components, and a fair loop in it.
func (f *loopFinder) report(components [][]int, verdict Verdict, group int) {
	start := slices.MinFunc(components, func(a, b []int) int { return a[0] - b[0] })[0]
	type hop struct {
		from int
		edge
	}
	var loop []hop
	at := start
	// extend takes the shortest way that ends with a wanted edge.
	extend := func(wanted func(v *vertex, e edge) bool) {
		ways := map[int][]hop{at: nil}
		for queue := []int{at}; ; queue = queue[1:] {
			v := &f.vertices[queue[0]]
			for _, e := range v.edges {
				if !f.stays(v, e) {
					continue
				}
				way := append(slices.Clip(ways[queue[0]]), hop{queue[0], e})
				if wanted(v, e) {
					loop, at = append(loop, way...), e.to
					return
				}
				if _, isSeen := ways[e.to]; !isSeen {
					ways[e.to], queue = way, append(queue, e.to)
				}
			}
		}
	}
	for _, duty := range f.vertices[start].edges {
		serves := func(v *vertex, e edge) bool { return f.serves(v, e, duty.action) }
		isServed := slices.ContainsFunc(loop, func(h hop) bool { return serves(&f.vertices[h.from], h.edge) })
		if duty.isOwed && !isServed {
			extend(serves)
		}
	}
	if at != start || len(loop) == 0 {
		extend(func(_ *vertex, e edge) bool { return e.to == start })
	}

	f.Path = f.pathTo(f.vertices[start].state)
	w := f.newWalker()
	for _, h := range loop {
		v := &f.vertices[h.from]
		w.visit(f.store.state(v.state))
		f.Path = append(f.Path, w.step(slices.Index(v.edges, h.edge)))
	}
	f.Verdict, f.Reason, f.Bounded = verdict, "a fair loop", false
	f.Loop, f.Group = len(loop), group
}
