package par

import (
	"math"
	"sync/atomic"

	"github.com/gophernb/gophernb/stdlib/internal/pool"
	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// A loopBody is one of the three forms of a body.
type loopBody struct {
	each    func(i int)
	chunk   func(lo, hi int)
	ordered func(i int) func()
}

func (b loopBody) defaultSchedule() schedule {
	if b.ordered != nil {
		return schedule{dynamic, 1}
	}
	return schedule{policy: auto}
}

// A loop is what the threads of a loop share.
type loop struct {
	dealer
	tape    *loopTape    // if it is being recorded
	grain   int          // is set if a search gives each chunk a thread, and counts the iterations of a step
	lineUp  func()       // if set, precedes each thread's first chunk
	helpers atomic.Int32 // the number of threads that have begun
	turn    atomic.Int64 // the iteration whose ordered part is next
}

const loopOptions = optSchedule | optThreads | optContext | optName

func product(a, b int) int {
	if a <= 0 || b <= 0 {
		return 0
	}
	if a > math.MaxInt/b {
		fail("%d×%d iterations are too many", a, b)
	}
	return a * b
}

func runLoop(call string, n int, body loopBody, options []Option) {
	var s settings
	s.read(call, loopOptions, options)
	s.loop(n, 1, body)
}

// loop runs a loop over n iterations, in steps that stand for grain iterations each.
func (s *settings) loop(n, grain int, body loopBody) {
	if n <= 0 {
		return
	}
	c, l, steps := begin(*s), new(loop), ceilDiv(n, grain)
	chosen := s.schedule.or(body.defaultSchedule())
	threads := min(c.threads, steps)
	alone := c.record != nil && !c.record.tape.timed
	if threads > 1 && s.threads == 0 && c.record == nil && pool.Scheduler() != nil {
		l.init(widest(chosen.inSteps(grain), steps), false)
		l.grain, threads = grain, l.threads
	} else {
		// A thread here is a task, which may begin late, so an ordered part must never wait for its chunk.
		l.init(plan{chosen.inSteps(grain), steps, threads}, alone || body.ordered != nil)
	}
	if alone {
		threads = 1
	}
	if c.record != nil {
		l.tape = &loopTape{
			tape: c.record.tape, name: s.name, schedule: chosen,
			n: n, grain: grain, limit: s.threads, threads: c.threads,
		}
	}
	if isRaceBuild {
		l.lineUp = c.lineUp(l.busyThreads())
	}
	thread := func() { l.work(pool.Current(), int(l.helpers.Add(1))-1, body) }
	first := func() { l.work(pool.Current(), 0, body) }
	l.helpers.Store(1)
	c.run(step{op: opLoop, loop: l.tape}, func(w *pool.Worker) {
		w.Fork(threads, func(i int) func() {
			if i == 0 {
				return first
			}
			return thread
		})
	})
}

// inSteps converts the chunk size from iterations to steps of grain iterations.
func (s schedule) inSteps(grain int) schedule {
	if s.chunk > 0 {
		s.chunk = ceilDiv(s.chunk, grain)
	}
	return s
}

// work runs a thread's chunks.
func (l *loop) work(local *pool.Local, thread int, given loopBody) {
	w := local.Worker
	body, costliest := l.tape.watchCosts(local, given)
	lineUp := l.lineUp
	run := func(lo, hi int) {
		if isRaceBuild && lineUp != nil {
			lineUp()
			lineUp = nil
		}
		w.Poll()
		switch {
		case body.chunk != nil:
			body.chunk(lo, hi)
		case body.ordered != nil:
			for i := lo; i < hi; i++ {
				l.takeTurn(local, i, body.ordered(i))
			}
		default:
			iterate(w, lo, hi, body.each)
		}
	}
	record := run
	if l.tape != nil {
		record = func(lo, hi int) { l.tape.recordChunk(local, lo, hi, body.chunk == nil, costliest, run) }
	}
	if search := w.Search(); search != nil {
		l.explore(search, thread, record)
	} else {
		l.deal(thread, record)
	}
}

// iterate calls body for lo to hi-1. It checks for a stop before each iteration, and for an interrupt now and then.
func iterate(w *pool.Worker, lo, hi int, body func(int)) {
	const perCheck = 4096
	for alerts := w.Alerts(); ; interrupt.Check() {
		for end := lo + min(perCheck, hi-lo); lo < end; lo++ {
			if alerts.Load() != 0 {
				w.Poll()
			}
			body(lo)
		}
		if lo == hi {
			return
		}
	}
}

// takeTurn runs the ordered part of iteration i.
func (l *loop) takeTurn(local *pool.Local, i int, part func()) {
	recordOf(local).guard(step{op: opOrdered}, func() {
		local.Worker.Await(false, "waits for its ordered part", func() bool { return l.turn.Load() == int64(i) })
	}, func() {
		if search := pool.Scheduler(); search != nil {
			search.Acquire(l)
			defer search.Release(l)
			part = search.Observe(part)
		}
		if part != nil {
			part()
		}
	})
	l.turn.Add(1)
	local.Worker.Notify()
}

// MaxBlocks is the most blocks that [Blocks] makes.
const MaxBlocks = 1024

// Blocks is [Range] over blocks whose bounds depend on n alone: not on the schedule, the threads or the machine.
// The blocks are numbered from 0, so that a reduction or a scan can keep a result for each.
// Blocks returns their number, or 0 if it was cancelled.
func Blocks(n int, body func(block, lo, hi int), options ...Option) int {
	var s settings
	s.read("Blocks", loopOptions, options)
	if n <= 0 {
		return 0
	}
	size := ceilDiv(n, MaxBlocks)
	s.loop(n, size, loopBody{each: func(b int) { body(b, b*size, b*size+min(size, n-b*size)) }})
	if s.context != nil && s.context.Err() != nil {
		return 0
	}
	return ceilDiv(n, size)
}
