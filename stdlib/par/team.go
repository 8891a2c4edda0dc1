package par

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/gophernb/gophernb/stdlib/internal/pool"
)

// Team calls body in each of size threads, which all run at once, however few the cores. Zero means [Workers].
// It is OpenMP's parallel. A team inside another has threads of its own. It takes [Context].
func Team(size int, body func(t *Thread), options ...Option) {
	s := settings{threads: checkThreads("Team", size, 0)}
	s.read("Team", optContext, options)
	c := begin(s)
	if size == 0 {
		noteMachine(c.local)
	}
	c.config.Workers = c.threads
	if c.record == nil || c.record.tape.timed { // spare workers serve what the threads fork
		c.config.Workers = max(c.threads, c.local.Workers())
	}
	m := &team{size: c.threads, next: new(link)}
	threads, records := make([]Thread, m.size), c.children(m.size, kindThread)
	for id := range threads {
		threads[id] = Thread{id: id, team: m, next: m.next}
	}
	c.run(step{op: opTeam, children: records}, func(w *pool.Worker) {
		w.Assign(m.size, func() {
			local := pool.Current()
			if t := &threads[local.Worker.Index()]; records == nil {
				t.run(local, body)
			} else {
				records[t.id].run(local, func() { t.run(local, body) })
			}
		})
		w.WaitDescendants()
		if !w.Stopped() {
			for i := range threads {
				threads[i].agree(threads[0].next)
			}
		}
	})
}

// A team is what its threads share.
type team struct {
	size     int
	arrived  atomic.Int32 // at the barrier
	phase    atomic.Int64 // the number of barriers passed
	returned atomic.Bool  // whether some thread has returned from the body
	next     *link        // the next loop of the thread that was last to reach the barrier
	gathered atomic.Pointer[[]any]
}

// A sharedLoop is a loop that a team shares out. The first thread to meet it links it to the one before.
type sharedLoop struct {
	loop
	next link
}

type link = atomic.Pointer[sharedLoop]

// A Thread is a member of a team. Only the team's body may call its methods, except ID and Size.
// All threads must call Barrier, For, Range, Ordered, Sections, Single and Gather in the same order,
// and with the same sizes.
type Thread struct {
	id      int
	team    *team
	local   *pool.Local
	task    *pool.Task
	next    *link    // to the next loop that it will meet
	sharing bool     // it is in the body of a shared loop
	_       [16]byte // fills a cache line
}

func (t *Thread) run(local *pool.Local, body func(*Thread)) {
	t.local, t.task = local, local.Worker.Task()
	body(t)
	t.team.returned.Store(true)
	if t.team.arrived.Load() > 0 {
		t.local.Worker.Notify()
	}
}

// ID returns the thread's number, from 0.
func (t *Thread) ID() int { return t.id }

// Size returns the number of threads in the team.
func (t *Thread) Size() int { return t.team.size }

// check refuses a call that not all threads can make.
func (t *Thread) check(call string) {
	if pool.Current() != t.local || t.local.Worker == nil || t.local.Worker.Task() != t.task || t.sharing {
		fail("Thread.%s must be called by the team's body itself: "+
			"not inside a loop, section, single, task or goroutine", call)
	}
}

func (t *Thread) agree(next *link) {
	if t.next != next {
		fail("some threads of the team have skipped a For, Range, Ordered, Sections or Single that others have called")
	}
}

// Barrier returns when every thread has called it, and the tasks that the threads have started have ended.
// A waiting thread runs those tasks.
func (t *Thread) Barrier() {
	t.check("Barrier")
	m, w := t.team, t.local.Worker
	if r := recordOf(t.local); r != nil {
		r.suspend(step{op: opBarrier})
		defer r.resume()
	}
	w.WaitDescendants()
	w.Poll()
	phase := m.phase.Load()
	if search := w.Search(); search != nil {
		search.Release(barrier{m, phase})
		defer search.Acquire(barrier{m, phase})
	}
	if int(m.arrived.Add(1)) == m.size {
		m.arrived.Store(0)
		m.next = t.next
		m.phase.Add(1)
		w.Notify()
		return
	}
	w.Await(true, "waits at a barrier", func() bool { return m.phase.Load() != phase || m.returned.Load() })
	if m.phase.Load() == phase {
		fail("a barrier can never fill: a thread of the team has returned without reaching it")
	}
	t.agree(m.next)
}

// For shares out a loop among the team, and ends with a barrier. It takes a schedule, [NoWait] and [Name].
// Under [Static], two loops of one length give each thread the same iterations.
func (t *Thread) For(n int, body func(i int), options ...Option) {
	t.share("For", n, loopBody{each: body}, options)
}

// Range is [Thread.For] with one call for each chunk.
func (t *Thread) Range(n int, body func(lo, hi int), options ...Option) {
	t.share("Range", n, loopBody{chunk: body}, options)
}

// Ordered is [Ordered] for a team.
func (t *Thread) Ordered(n int, body func(i int) (then func()), options ...Option) {
	t.share("Ordered", n, loopBody{ordered: body}, options)
}

// Sections gives each function to the first thread that is free, and ends with a barrier.
// It takes [NoWait] and [Name].
func (t *Thread) Sections(sections []func(), options ...Option) {
	t.share("Sections", len(sections), loopBody{each: func(i int) { sections[i]() }}, options)
}

// Single has body called by the first thread to arrive, and ends with a barrier. It takes [NoWait] and [Name].
func (t *Thread) Single(body func(), options ...Option) {
	t.share("Single", 1, loopBody{each: func(int) { body() }}, options)
}

// Master calls body in thread 0. The others go on at once.
func (t *Thread) Master(body func()) {
	if t.id == 0 {
		body()
	}
}

func (t *Thread) share(call string, n int, body loopBody, options []Option) {
	t.check(call)
	s := settings{schedule: body.defaultSchedule()}
	allowed := optNoWait | optName | optSchedule
	isLoop := call != "Sections" && call != "Single"
	if !isLoop {
		s.schedule, s.name = schedule{dynamic, 1}, strings.ToLower(call)
		allowed &^= optSchedule
	}
	s.read("Thread."+call, allowed, options)
	p, r := plan{s.schedule, max(0, n), t.team.size}, recordOf(t.local)
	if t.next.Load() == nil {
		l := new(sharedLoop)
		l.init(p, body.ordered != nil && p.policy != static)
		if r != nil {
			l.tape = &loopTape{
				tape: r.tape, name: s.name, schedule: s.schedule,
				n: p.n, grain: 1, threads: r.threads, fixed: !isLoop,
			}
		}
		t.next.CompareAndSwap(nil, l)
	}
	l := t.next.Load()
	t.next = &l.next
	if l.plan != p {
		fail("the threads of a team disagree about Thread.%s: "+
			"its length and schedule must be the same in all (%d and %d iterations)", call, p.n, l.n)
	}
	if n > 0 {
		t.work(&l.loop, r, body)
	}
	if !s.noWait {
		t.Barrier()
	}
}

func (t *Thread) work(l *loop, r *record, body loopBody) {
	if r != nil {
		r.suspend(step{op: opShare, loop: l.tape})
		defer r.resume()
	}
	t.sharing = true
	defer func() { t.sharing = false }()
	l.work(t.local, t.id, body)
}

// Gather returns the values that all the threads pass, in the order of their numbers. It is a barrier too.
func (t *Thread) Gather(value any) []any {
	t.check("Gather")
	if t.team.gathered.Load() == nil {
		t.team.gathered.CompareAndSwap(nil, new(make([]any, t.team.size)))
	}
	values := *t.team.gathered.Load()
	values[t.id] = value
	t.Barrier()
	values = slices.Clone(values)
	t.Barrier()
	return values
}
