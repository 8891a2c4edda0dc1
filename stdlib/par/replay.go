package par

import (
	"container/heap"
	"slices"

	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// Replay simulates the workload on the given number of virtual workers, with a deque each and work stealing.
// Loops are cut into chunks again for that number. A worker idles only when nothing is ready, and caches and memory
// cost nothing, so the result is a best case.
// It takes a schedule, which replaces that of every loop, and [Overhead].
func (w *Workload) Replay(workers int, options ...Option) *Run {
	var set settings
	set.read("Replay", optSchedule|optOverhead, options)
	g := w.build(checkThreads("Replay", workers, 1), set)
	s := &simulation{
		graph: g, run: &Run{Workload: w, simulated: true, workers: workers},
		workers: make([]virtualWorker, workers), waiters: make([][]int32, len(g.permits)),
	}
	for i := range s.workers {
		s.workers[i].lastSpan = -1
	}
	s.push(0, 0)
	for rounds := 0; ; rounds++ {
		if rounds%1024 == 0 {
			interrupt.Check()
		}
		s.assign()
		if len(s.ending) == 0 {
			break
		}
		s.now = s.ending[0].key
		for len(s.ending) > 0 && s.ending[0].key == s.now {
			worker := heap.Pop(&s.ending).(ranked).id
			s.workers[worker].busy = false
			s.finish(s.workers[worker].node, worker)
		}
	}
	if s.finished < len(g.nodes) {
		fail("the replay on %d workers deadlocks: critical sections or ordered parts wait for each other", workers)
	}
	s.run.time = s.now
	return s.run
}

type simulation struct {
	*graph
	run      *Run
	now      float64
	workers  []virtualWorker
	ending   ranking // the busy workers, by when they finish
	urgent   ranking // the ready tasks that have a priority
	waiters  [][]int32
	queued   int // nodes in deques
	victim   int
	finished int
}

type virtualWorker struct {
	deque    []queued
	busy     bool
	node     int32
	lastSpan int
	robbed   *queued // what it has stolen, until that has a span
}

// A queued node remembers the last span of the worker that queued it.
type queued struct {
	node int32
	span int
}

// assign gives work to the idle workers. A worker steals only when no idle worker has work of its own.
func (s *simulation) assign() {
	for progress := true; progress && s.queued+len(s.urgent) > 0; {
		progress = false
		for i := range s.workers {
			progress = s.work(i) || progress
		}
		thief := slices.IndexFunc(s.workers, func(w virtualWorker) bool { return !w.busy })
		if !progress && thief >= 0 {
			s.steal(thief)
			progress = true
		}
	}
}

// work has an idle worker run its own nodes, until one takes time. It reports whether it found any.
func (s *simulation) work(worker int) (found bool) {
	for w := &s.workers[worker]; !w.busy; found = true {
		last := len(w.deque) - 1
		switch {
		case len(s.urgent) > 0 && (last < 0 || s.nodes[w.deque[last].node].isTask):
			s.start(int32(heap.Pop(&s.urgent).(ranked).id), worker)
		case last >= 0:
			id := w.deque[last].node
			w.deque = w.deque[:last]
			s.queued--
			s.start(id, worker)
		default:
			w.robbed = nil
			return found
		}
	}
	return found
}

func (s *simulation) steal(thief int) {
	for len(s.workers[s.victim].deque) == 0 {
		s.victim = (s.victim + 1) % len(s.workers)
	}
	victim := &s.workers[s.victim]
	loot := victim.deque[0]
	victim.deque = victim.deque[1:]
	s.queued--
	s.victim = (s.victim + 1) % len(s.workers)
	if s.nodes[loot.node].isTask {
		s.run.steals++
		s.workers[thief].robbed = &loot
	}
	s.start(loot.node, thief)
	s.work(thief)
}

func (s *simulation) start(id int32, worker int) {
	n, w := &s.nodes[id], &s.workers[worker]
	if !s.acquire(id) {
		return
	}
	if n.cost == 0 {
		s.finish(id, worker)
		return
	}
	span := plot.Span{Lane: worker, From: s.now, To: s.now + n.cost, Kind: n.kind, Label: n.String()}
	if w.robbed != nil && n.kind == kindTask {
		span.Kind = kindStolen
		if w.robbed.span >= 0 {
			s.run.links = append(s.run.links, plot.Link{From: w.robbed.span, To: len(s.run.spans)})
		}
	}
	w.busy, w.node, w.lastSpan, w.robbed = true, id, len(s.run.spans), nil
	s.run.spans = append(s.run.spans, span)
	heap.Push(&s.ending, ranked{span.To, worker})
}

// acquire takes all of a node's semaphores, or has it wait for one.
func (s *simulation) acquire(id int32) bool {
	n := &s.nodes[id]
	for _, semaphore := range n.takes {
		if s.permits[semaphore] == 0 {
			s.waiters[semaphore] = append(s.waiters[semaphore], id)
			return false
		}
	}
	for _, semaphore := range n.takes {
		s.permits[semaphore]--
	}
	n.takes = nil
	return true
}

// finish queues what a node has made ready. Its own continuation goes last, so that the worker takes that next.
func (s *simulation) finish(id int32, worker int) {
	var ready []int32
	n := &s.nodes[id]
	for _, next := range n.successors {
		if next := &s.nodes[next]; next.previous == id && next.home == 0 {
			next.home = int32(worker + 1)
		}
		s.nodes[next].predecessors--
		if s.nodes[next].predecessors == 0 {
			ready = append(ready, next)
		}
	}
	for _, semaphore := range n.gives {
		s.permits[semaphore]++
	}
	for _, semaphore := range n.gives {
		for s.permits[semaphore] > 0 && len(s.waiters[semaphore]) > 0 {
			waiter := s.waiters[semaphore][0]
			s.waiters[semaphore] = s.waiters[semaphore][1:]
			if s.acquire(waiter) {
				ready = append(ready, waiter)
			}
		}
	}
	s.finished++
	if len(ready) == 0 {
		return
	}
	own := max(0, slices.IndexFunc(ready, func(next int32) bool { return !s.nodes[next].isTask }))
	for i, next := range ready {
		if i != own {
			s.push(next, worker)
		}
	}
	s.push(ready[own], worker)
}

func (s *simulation) push(id int32, worker int) {
	n, q := &s.nodes[id], queued{id, s.workers[worker].lastSpan}
	if n.priority > 0 {
		heap.Push(&s.urgent, ranked{-float64(n.priority), int(id)})
		return
	}
	if n.home > 0 && !s.workers[n.home-1].busy {
		worker = int(n.home - 1)
	}
	s.workers[worker].deque = append(s.workers[worker].deque, q)
	s.queued++
}

// A ranking is a heap with the lowest key first. A tie goes to the lowest id.
type ranking []ranked

type ranked struct {
	key float64
	id  int
}

func (r ranking) Len() int      { return len(r) }
func (r ranking) Swap(i, j int) { r[i], r[j] = r[j], r[i] }
func (r *ranking) Push(x any)   { *r = append(*r, x.(ranked)) }

func (r ranking) Less(i, j int) bool {
	return r[i].key < r[j].key || r[i].key == r[j].key && r[i].id < r[j].id
}

func (r *ranking) Pop() any {
	last := (*r)[len(*r)-1]
	*r = (*r)[:len(*r)-1]
	return last
}
