package par

import (
	"cmp"
	"strconv"

	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// A graph is a workload as a DAG, with its loops cut for some number of workers. Node 0 comes before all others.
type graph struct {
	nodes []node
	// permits holds the initial count of each semaphore. These stand for what orders work without fixing the order:
	// critical sections, turns of MutexInOut, and the threads of a dynamic loop.
	permits []int
	work    float64
}

// A node is work that can run without interruption once its predecessors have ended.
type node struct {
	cost float64
	label
	successors   []int32
	takes, gives []int32 // the semaphores that it acquires before it runs, and releases after
	priority     int
	predecessors int32
	home         int32 // the worker that should run it if that worker is idle, counted from 1
	previous     int32 // the node before it in its thread
	isTask       bool  // whether it begins a task
}

// A label says what some work is.
type label struct {
	kind, name string
	lo, hi     int // iterations, if it is a chunk
}

func (l label) String() string {
	switch {
	case l.name != "" || l.hi == 0:
		return l.name
	case l.hi == l.lo+1:
		return strconv.Itoa(l.lo)
	}
	return strconv.Itoa(l.lo) + "–" + strconv.Itoa(l.hi-1)
}

// label returns the label of the steps from lo to hi-1.
func (l *loopTape) label(lo, hi int) label {
	if l.fixed {
		return label{kind: l.name}
	}
	return label{kind: cmp.Or(l.name, kindChunk), lo: lo * l.grain, hi: min(l.n, hi*l.grain)}
}

// guarded returns the label of the work inside a step that enters a critical section or an ordered part.
func (s step) guarded() label {
	if s.op == opOrdered {
		return label{kind: kindOrdered}
	}
	return label{kind: kindCritical, name: s.name}
}

// maxNodes bounds a graph's memory.
const maxNodes = 4_000_000

// A builder turns a tape into a graph.
type builder struct {
	graph
	workers  int
	schedule schedule // for all loops, if it is set
	overhead float64
	unit     float64 // the cost of an iteration or a task, besides what it declares

	ends       map[*record]int32
	semaphores map[any]int32
}

// A thread is a line of nodes that is being extended.
type thread struct {
	at int32 // the last node, which has no successor yet, and so can take more cost
	label
	home     int32
	children []int32  // the ends of the tasks that Wait waits for
	loose    *[]int32 // the ends of the tasks that the construct around it waits for
	ordered  *int32   // the end of the last ordered part of the loop around it

	team                *teamNodes
	id, barriers, loops int // its number in the team, and how many barriers and shared loops it has passed
}

// teamNodes are the nodes that a team's threads share.
type teamNodes struct {
	size     int
	barriers []int32 // after the team's start
	loops    []loopNodes
}

// loopNodes are where each thread enters a loop, and where it leaves.
type loopNodes struct{ entries, exits []int32 }

func (w *Workload) build(workers int, s settings) *graph {
	b := &builder{
		workers: workers, schedule: s.schedule, overhead: s.overhead,
		ends: map[*record]int32{}, semaphores: map[any]int32{},
	}
	if !w.tape.timed && !w.tape.declared.Load() {
		b.unit = 1
	}
	main := &thread{label: label{kind: kindSerial}, home: 1, loose: new([]int32)}
	b.advance(main)
	b.walk(w.root, main)
	return &b.graph
}

// add returns a new node after the given ones.
func (b *builder) add(n node, after ...int32) int32 {
	id := int32(len(b.nodes))
	if id%4096 == 0 {
		interrupt.Check()
	}
	if id == maxNodes {
		fail("the replay has too many chunks and tasks: use larger chunks")
	}
	b.nodes = append(b.nodes, n)
	b.link(id, after...)
	return id
}

func (b *builder) link(to int32, from ...int32) {
	for _, id := range from {
		b.nodes[id].successors = append(b.nodes[id].successors, to)
		b.nodes[to].predecessors++
	}
}

// advance continues t with a node after the given ones.
func (b *builder) advance(t *thread, after ...int32) *node {
	t.at = b.add(node{label: t.label, home: t.home, previous: t.at}, after...)
	return &b.nodes[t.at]
}

// semaphore returns the semaphore that key names, which has one permit.
func (b *builder) semaphore(key any) int32 {
	if _, ok := b.semaphores[key]; !ok {
		b.semaphores[key] = b.newSemaphore(1)
	}
	return b.semaphores[key]
}

func (b *builder) newSemaphore(permits int) int32 {
	b.permits = append(b.permits, permits)
	return int32(len(b.permits) - 1)
}

// walk extends t by what r did. A task that was cancelled did nothing.
func (b *builder) walk(r *record, t *thread) {
	type entered struct {
		step
		outer label
	}
	var guards []entered
	for i, work := range r.stretches {
		b.nodes[t.at].cost += work.cost
		b.work += work.cost
		if i == len(r.steps) {
			return
		}
		switch s := r.steps[i]; s.op {
		case opCritical, opOrdered:
			guards = append(guards, entered{s, t.label})
			t.label = s.guarded()
			n := b.advance(t, t.at)
			if s.op == opCritical {
				n.takes = []int32{b.semaphore(s.name)}
			} else if *t.ordered > 0 {
				b.link(t.at, *t.ordered)
			}
		case opLeave:
			last := guards[len(guards)-1]
			guards = guards[:len(guards)-1]
			t.label = last.outer
			if last.op == opCritical {
				b.give(t.at, b.semaphore(last.name))
			} else {
				*t.ordered = t.at
			}
			b.advance(t, t.at)
		default:
			b.advance(t, b.step(s, t)...)
		}
	}
}

func (b *builder) give(at int32, semaphores ...int32) {
	b.nodes[at].gives = append(b.nodes[at].gives, semaphores...)
}

// step adds the nodes of a step, and returns those after which t goes on.
func (b *builder) step(s step, t *thread) (after []int32) {
	after = []int32{t.at}
	switch s.op {
	case opSpawn:
		end := b.task(s.children[0], t.at, t.loose)
		t.children, *t.loose = append(t.children, end), append(*t.loose, end)
	case opWait:
		after, t.children = append(after, t.children...), nil
	case opGroup:
		inner := &thread{label: t.label, home: t.home, loose: &after}
		b.advance(inner, t.at)
		b.walk(s.children[0], inner)
		after = append(after, inner.at)
	case opFork:
		for _, child := range s.children {
			end := b.task(child, t.at, &after)
			after = append(after, end)
		}
	case opTeam:
		team := &teamNodes{size: len(s.children), barriers: []int32{t.at}}
		for id, child := range s.children {
			member := &thread{label: label{kind: kindThread}, home: b.homeOf(id), team: team, id: id}
			member.loose = new([]int32)
			b.advance(member, t.at)
			b.walk(child, member)
			after = append(append(after, member.at), *member.loose...)
		}
	case opBarrier:
		t.barriers++
		if t.barriers == len(t.team.barriers) {
			t.team.barriers = append(t.team.barriers, b.add(node{}))
		}
		barrier := t.team.barriers[t.barriers]
		b.link(barrier, append(*t.loose, t.at)...)
		after, *t.loose, t.children = []int32{barrier}, nil, nil
	case opLoop:
		threads := min(cmp.Or(s.loop.limit, b.workers), s.loop.steps())
		b.loop(s.loop, threads, nil, t, &after)
	case opShare:
		t.loops++
		if t.loops > len(t.team.loops) {
			t.team.loops = append(t.team.loops, b.share(s.loop, t))
		}
		shared := t.team.loops[t.loops-1]
		b.link(shared.entries[t.id], t.at)
		after = []int32{shared.exits[t.id]}
	}
	return after
}

// homeOf returns the home of a construct's thread.
func (b *builder) homeOf(id int) int32 { return int32(id%b.workers) + 1 }

// task adds a task that is started at a node, and returns its end.
func (b *builder) task(r *record, start int32, loose *[]int32) int32 {
	t := &thread{label: label{kind: kindTask, name: r.name}, loose: loose}
	var turns []int32
	for _, turn := range r.turns {
		turns = append(turns, b.semaphore(turn))
	}
	first := b.advance(t, start)
	first.isTask, first.priority, first.takes = true, r.priority, turns
	if len(r.stretches) > 0 {
		first.cost = b.overhead + b.unit
		b.work += b.unit
	}
	for _, earlier := range r.after {
		if end, ok := b.ends[earlier]; ok {
			b.link(t.at, end)
		}
	}
	b.walk(r, t)
	b.give(t.at, turns...)
	b.ends[r] = t.at
	return t.at
}
