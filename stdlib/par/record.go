package par

import (
	"cmp"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gophernb/gophernb/internal/origin"
	"github.com/gophernb/gophernb/stdlib/bench"
	"github.com/gophernb/gophernb/stdlib/internal/pool"
)

// Trace calls f and returns what each worker did meanwhile, by the clock. It sees the constructs that f's goroutine
// begins, and all constructs inside them. In a notebook, Trace first has f compiled.
func Trace(f func()) *Run {
	origin.Note(origin.Clock)
	t := &tape{timed: true, uncompiled: bench.Compile(f)}
	return t.play("Trace", runtime.GOMAXPROCS(0), f).measured()
}

// RecordThreads is what [Workers] returns inside [Record], by default.
const RecordThreads = 64

// Record calls f and returns its tasks and loops, with the costs that they declare with [Cost]. If f declares none,
// each iteration and each task costs 1. Record reads no clock, and runs all but teams on one worker,
// so its result is the same on every machine. It takes [Threads], which sets what [Workers] returns inside it.
func Record(f func(), options ...Option) *Workload {
	var s settings
	s.read("Record", optThreads, options)
	return new(tape).play("Record", cmp.Or(s.threads, RecordThreads), f)
}

// Cost tells [Record] that the caller does the given amount of work here. Outside Record it returns at once.
func Cost(units float64) {
	checkCost("Cost", units)
	if recordings.Load() == 0 {
		return
	}
	if r := recordOf(pool.Current()); r != nil && !r.tape.timed {
		r.declared += units
		if !r.tape.declared.Load() {
			r.tape.declared.Store(true)
		}
	}
}

func checkCost(call string, cost float64) {
	if !(cost >= 0 && cost <= math.MaxFloat32) {
		fail("%s(%v): a cost must be finite, and not negative", call, cost)
	}
}

// recordings counts the calls of Record and Trace that are under way.
var recordings atomic.Int32

// A tape is a recording: a tree of records.
type tape struct {
	timed      bool
	uncompiled error // why the times are the interpreter's
	start      time.Time
	threads    int         // the most that an outermost construct has had
	declared   atomic.Bool // Cost has been called
	size       atomic.Int64
}

const (
	// maxSize bounds a tape's memory. A piece of a loop counts 1, and a step or a record 2.
	maxSize = 2_000_000
	// maxPieces is about the most parts of one chunked loop that get a cost each.
	maxPieces = 1 << 14
)

func (t *tape) grow(size int64) {
	if t.size.Add(size) > maxSize {
		fail("the work is too large to record: the limit is about 300,000 tasks, or a million chunks; " +
			"use a smaller input, or larger tasks")
	}
}

func (t *tape) play(call string, threads int, f func()) *Workload {
	if pool.Current() != nil {
		fail("%s must be called outside all parallel work, and outside Trace and Record", call)
	}
	local := pool.Enter()
	defer local.Leave()
	recordings.Add(1)
	defer recordings.Add(-1)
	root := t.newRecord(kindSerial, threads)
	t.threads, t.start = 1, time.Now()
	root.run(local, f)
	return &Workload{tape: t, root: root}
}

// now returns the seconds since the start, or 0 if the tape is not timed.
func (t *tape) now() float64 {
	if !t.timed {
		return 0
	}
	return time.Since(t.start).Seconds()
}

// The kinds of work, as figures name them.
const (
	kindSerial   = "serial"
	kindChunk    = "chunk"
	kindTask     = "task"
	kindStolen   = "stolen task"
	kindThread   = "thread"
	kindCritical = "critical"
	kindOrdered  = "ordered"
	kindIdle     = "idle"
)

// A record is what one task, thread or piece of a loop did. Only its own goroutine writes its steps.
type record struct {
	tape       *tape
	kind, name string
	threads    int // what Workers returns in it
	priority   int
	after      []*record // the siblings that it depends on
	turns      []*pool.Turn
	place      pool.Place

	// Stretches of work alternate with steps, so there is one more stretch than there are steps.
	stretches []stretch
	steps     []step
	since     float64 // when the current stretch began
	declared  float64 // the cost declared in the current stretch
}

// A stretch is the work between two calls of this package.
type stretch struct{ from, to, cost float64 }

// A step is a call of this package.
type step struct {
	op       op
	children []*record
	loop     *loopTape
	name     string // of a critical section
}

type op int

const (
	opSpawn    op = iota // Go
	opWait               // Wait
	opGroup              // Tasks
	opFork               // Do
	opTeam               // Team
	opBarrier            // Thread.Barrier
	opLoop               // For and its like
	opShare              // Thread.For and its like
	opCritical           // enters a critical section
	opOrdered            // enters an ordered part
	opLeave              // leaves the last one entered
)

func recordOf(local *pool.Local) *record {
	if local == nil {
		return nil
	}
	r, _ := local.Note.(*record)
	return r
}

func (t *tape) newRecord(kind string, threads int) *record {
	t.grow(2)
	return &record{tape: t, kind: kind, threads: threads}
}

// children returns records for a construct's tasks, or nil if it is not being recorded.
func (c *construct) children(n int, kind string) (records []*record) {
	threads := c.threads
	if kind == kindThread {
		threads = max(threads, c.local.Workers())
	}
	for i := 0; i < n && c.record != nil; i++ {
		records = append(records, c.record.tape.newRecord(kind, threads))
	}
	return records
}

// wrap returns a task that calls f as r.
func (r *record) wrap(f func()) func() { return func() { r.run(pool.Current(), f) } }

func (r *record) run(local *pool.Local, f func()) {
	outer, virtual := local.Note, local.Virtual
	local.Note = r
	r.place = local.Worker.Place()
	if !r.tape.timed {
		local.Virtual = r.threads
	}
	r.resume()
	defer func() {
		r.pause()
		local.Note, local.Virtual = outer, virtual
	}()
	f()
}

func (r *record) resume() { r.since, r.declared = r.tape.now(), 0 }

func (r *record) pause() {
	s := stretch{r.since, r.tape.now(), r.declared}
	if r.tape.timed {
		s.cost = s.to - s.from
	}
	r.stretches = append(r.stretches, s)
}

// suspend ends a stretch with a step. The caller must resume r after it.
func (r *record) suspend(s step) {
	r.tape.grow(2)
	r.pause()
	r.steps = append(r.steps, s)
}

// guard calls enter and body, as a critical section or an ordered part. A nil record notes nothing.
func (r *record) guard(s step, enter, body func()) {
	if r == nil {
		enter()
		body()
		return
	}
	r.suspend(s)
	defer func() {
		r.pause()
		r.steps = append(r.steps, step{op: opLeave})
		r.resume()
	}()
	enter()
	r.resume()
	body()
}

// A loopTape is the record of a loop, in enough detail to cut it anew.
type loopTape struct {
	tape     *tape
	name     string
	schedule schedule
	n, grain int  // the loop has a step for each grain iterations; chunks and pieces count steps
	limit    int  // on its threads, if it has one
	threads  int  // what Workers returns in it
	fixed    bool // it stands for sections or a single, and a replay leaves its schedule alone

	mu     sync.Mutex
	chunks []chunk // as they were run
}

type chunk struct {
	lo, hi int
	place  pool.Place
	pieces []piece
}

// A piece is some steps of a loop, usually one. If it has called this package, it has a record.
// Otherwise it is a single stretch.
type piece struct {
	lo, hi int
	stretch
	record *record
}

func (l *loopTape) steps() int { return ceilDiv(l.n, l.grain) }

// recordChunk calls run for the steps from lo to hi-1, piece by piece if they are divisible.
func (l *loopTape) recordChunk(local *pool.Local, lo, hi int, divisible bool, costliest *peak, run func(lo, hi int)) {
	c, size := chunk{lo: lo, hi: hi, place: local.Worker.Place()}, hi-lo
	if divisible {
		size = ceilDiv(l.steps(), maxPieces)
	}
	var r *record
	defer func() { // a chunk that is cancelled has done some work too
		if r != nil && len(r.stretches) > 0 {
			c.pieces = append(c.pieces, piece{lo: lo, hi: min(hi, lo+size), record: r})
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		l.chunks = append(l.chunks, c)
	}()
	l.tape.grow(1)
	for lo < hi {
		l.tape.grow(1)
		if r == nil {
			r = &record{tape: l.tape, kind: kindChunk, threads: l.threads}
		}
		p := piece{lo: lo, hi: lo + min(size, hi-lo)}
		r.run(local, func() { run(p.lo, p.hi) })
		if len(r.steps) > 0 {
			p.record, r = r, nil
		} else { // The piece needs no record, so the next one can reuse r.
			p.stretch, r.stretches = r.stretches[0], r.stretches[:0]
		}
		c.pieces = costliest.appendPiece(c.pieces, p)
		lo = p.hi
	}
}

// pieces returns all the pieces, in order.
func (l *loopTape) pieces() (all []piece) {
	for _, c := range l.chunks {
		all = append(all, c.pieces...)
	}
	slices.SortFunc(all, func(a, b piece) int { return cmp.Compare(a.lo, b.lo) })
	return all
}
