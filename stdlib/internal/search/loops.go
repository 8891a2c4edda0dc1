package search

import (
	"slices"
)

// A waiting state, as Tarjan's search for strongly connected components sees it.
type vertex struct {
	state  ref
	next   []ref // not yet followed
	low    int32
	leaves bool // a step from it leads out of its component
	loops  bool // a step from it stays in its component
}

// loopFinder looks for loops among the waiting states, once all states are stored.
type loopFinder struct {
	*exhaustive
	walker *walker
	key    []byte
	// number is 1 + the place on the stack of an open state, and closed for any other that was seen.
	number     map[ref]int32
	stack      []vertex
	loop, trap ref // the nearest state in any loop, and in one that cannot be left
}

const closed = -1

// findLoops looks for loops of waiting states. If it finds one, it replaces the verdict Holds.
func (e *exhaustive) findLoops(w *watch) {
	f := &loopFinder{exhaustive: e, walker: e.newWalker(), number: map[ref]int32{}, loop: noRef, trap: noRef}
	stored := e.Bytes
	for roots := []ref{e.store.add(encode(nil, e.model.Initial), noRef)}; len(roots) > 0; {
		root := roots[len(roots)-1]
		roots = roots[:len(roots)-1]
		var calls []int32
		enter := func(r ref) {
			next := f.successors(r)
			if f.walker.out.wait == "" {
				f.number[r], roots = closed, append(roots, next...)
				return
			}
			f.stack = append(f.stack, vertex{state: r, next: next, low: int32(len(f.stack))})
			f.number[r], calls = int32(len(f.stack)), append(calls, int32(len(f.stack)-1))
		}
		if f.number[root] == 0 {
			enter(root)
		}
		for turn := 1; len(calls) > 0; turn++ {
			if turn%4096 == 0 {
				e.Bytes = stored + 32*len(f.number) + 96*len(f.stack)
				if reason := w.exceeded(&e.Stats); reason != "" {
					e.Verdict, e.Reason = Unknown, reason
					return
				}
			}
			at := calls[len(calls)-1]
			v := &f.stack[at]
			if len(v.next) == 0 {
				calls = calls[:len(calls)-1]
				if v.low == at {
					f.close(at)
				}
				continue
			}
			switch n := f.number[v.next[0]]; n {
			case 0: // not seen yet; the same edge is looked at again when the call returns
				enter(v.next[0])
			case closed:
				v.next = v.next[1:]
				v.leaves = true
			default: // on the stack
				v.next = v.next[1:]
				v.low, v.loops = min(v.low, f.stack[n-1].low), true
			}
		}
	}
	f.report()
}

func (f *loopFinder) successors(r ref) []ref {
	f.walker.visit(f.store.state(r))
	next := make([]ref, len(f.walker.labels))
	for i := range next {
		f.key = encode(f.key[:0], f.walker.next(i))
		next[i] = f.store.add(f.key, r)
	}
	return next
}

// close takes a component off the stack.
func (f *loopFinder) close(at int32) {
	component := f.stack[at:]
	f.stack = f.stack[:at]
	leaves := slices.ContainsFunc(component, func(v vertex) bool { return v.leaves })
	for _, v := range component {
		f.number[v.state] = closed
		if v.loops && !leaves {
			f.trap = f.nearer(f.trap, v.state)
		} else if v.loops && f.trap == noRef {
			f.loop = f.nearer(f.loop, v.state)
		}
	}
}

// nearer returns b if it is fewer steps than a from the initial state.
func (f *loopFinder) nearer(a, b ref) ref {
	for x, y := a, b; x != noRef; x, y = f.store.parent(x), f.store.parent(y) {
		if y == noRef {
			return b
		}
	}
	if a == noRef {
		return b
	}
	return a
}

func (f *loopFinder) report() {
	start := f.trap
	if start == noRef {
		start = f.loop
	}
	if start == noRef {
		return
	}
	loop := f.pathAlong(f.shortestLoop(start))
	f.Path, f.Loop = append(f.pathTo(start), loop...), len(loop)
	f.successors(start)
	f.Verdict, f.Reason = Violated, f.walker.out.wait
	if f.trap == noRef {
		f.Verdict = Unknown
		f.Reason += " depends on fairness or luck: a schedule can loop for ever, though it can always leave the loop"
	}
}

// shortestLoop lists waiting states from start back to start.
func (f *loopFinder) shortestLoop(start ref) [][]uint32 {
	from := map[ref]ref{}
	for queue := []ref{start}; ; queue = queue[1:] {
		next := f.successors(queue[0])
		if f.walker.out.wait == "" {
			continue
		}
		for _, r := range next {
			if r == start {
				loop := [][]uint32{f.store.state(start)}
				for r = queue[0]; r != start; r = from[r] {
					loop = append(loop, f.store.state(r))
				}
				slices.Reverse(loop[1:])
				return append(loop, loop[0])
			}
			if _, seen := from[r]; !seen {
				from[r], queue = queue[0], append(queue, r)
			}
		}
	}
}
