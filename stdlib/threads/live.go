package threads

import (
	"fmt"
	"slices"
	"sync"

	"github.com/gophernb/gophernb/internal/hosting"
)

// A live run has all threads of a program together, as goroutines of the host's search. The host sees plain variables,
// real locks and channels by itself, and is told here of what the [Program] has made.
type live struct {
	hosting.ThreadScheduler
	rules
	p       *Program
	things  []thing // by object
	threads []liveThread
	output  []string
	// These two are objects of the search. The first stands for the output.
	printing, spuriousWakes int

	listsEnds bool
	failure   *Outcome // the first problem that a thread has met
}

// A thing is an object during a live run.
type thing struct {
	object  // whose value changes
	lock    sync.Mutex
	holds   []int // by thread: how often it holds the lock
	writer  int
	waiters []*liveThread
}

type liveThread struct {
	*Thread
	goroutine int
	end       int // an object of the search, which is 1 once the thread has ended
	joiners   []*liveThread
	wake      func() // set while it sleeps
	cause     *int   // what has woken it
}

// waitsForAll is how the main goroutine, and the thread of Finally, wait.
const waitsForAll = "waits for the other threads to end"

// run is the main goroutine.
func (l *live) run(program func(*Program)) {
	l.ThreadScheduler = hosting.Current().Scheduler().(hosting.ThreadScheduler)
	l.p = &Program{final: none, live: l}
	l.Version(program).(func(*Program))(l.p)
	l.p.started = true
	l.p.mustHaveThreads()
	l.things, l.threads = make([]thing, len(l.p.objects)), make([]liveThread, len(l.p.threads))
	for i, o := range l.p.objects {
		l.things[i] = thing{object: o, holds: make([]int, len(l.threads)), writer: none}
		l.Introduce(&l.things[i].value)
	}
	l.Introduce(&l.printing)
	l.Introduce(&l.spuriousWakes)
	for i, thread := range l.p.threads {
		t := &l.threads[i]
		t.Thread = thread
		l.Introduce(&t.end)
		t.goroutine = l.Go(t.name, func() { l.live(t) })
	}
	// The host finds a deadlock if this goroutine cannot end. In a list of outcomes, that is one more way to end.
	main := new(liveThread)
	for i := range l.threads {
		if t := &l.threads[i]; t.end == 0 && !l.listsEnds {
			t.joiners = append(t.joiners, main)
			l.Park(waitsForAll, &main.wake)
		}
	}
}

func (l *live) live(t *liveThread) {
	for i := range l.threads {
		if t.id == l.p.final && i != t.id {
			l.join(t, &l.threads[i], waitsForAll)
		}
	}
	t.body()
	t.end = 1
	l.Publish(&t.end)
	l.wakeAll(&t.joiners)
}

func (l *live) join(t, other *liveThread, reason string) {
	if other.end == 0 {
		other.joiners = append(other.joiners, t)
		l.sleep(t, reason)
	}
	l.Learn(&other.end)
}

func (l *live) sleep(t *liveThread, reason string) {
	l.Park(reason, &t.wake)
	l.Acquire(t.cause)
}

// wake ends a thread's sleep. Its next step follows from the caller's last.
func (l *live) wake(t *liveThread) {
	t.cause = new(int)
	l.Release(t.cause)
	if wake := t.wake; wake != nil {
		t.wake = nil
		wake()
	}
}

func (l *live) wakeAll(waiters *[]*liveThread) {
	for _, t := range *waiters {
		l.wake(t)
	}
	*waiters = nil
}

// running returns the calling thread.
func (l *live) running() *liveThread {
	i := slices.IndexFunc(l.threads, func(t liveThread) bool { return t.goroutine == l.Current() })
	if i < 0 {
		l.Refuse("uses a variable or lock of the program, which only the threads of Program.Go and Finally may do")
	}
	return &l.threads[i]
}

// fail ends the run with a problem of the calling thread. In a list of outcomes it only stops that thread.
func (l *live) fail(problem Problem, step, reason string) {
	l.Turn()
	l.Use(&l.printing, true)
	for i := range l.things { // The outcome has their values at this moment.
		l.Use(&l.things[i].value, false)
	}
	if l.failure == nil {
		l.failure = new(l.outcome(problem, reason))
	}
	if l.listsEnds {
		l.Park("", new(func()))
	}
	l.Fail(step)
}

// outcome describes the run as it stands.
func (l *live) outcome(problem Problem, reason string) Outcome {
	o := Outcome{Problem: problem, Output: slices.Clone(l.output), reason: reason}
	o.ended = !slices.ContainsFunc(l.threads, func(t liveThread) bool { return t.end == 0 && t.id != l.p.final })
	for i := range l.things {
		if l.things[i].isVariable() {
			o.final = append(o.final, l.things[i].value)
		}
	}
	return o
}

// ending is the outcome of a run in which no thread can move any more.
func (l *live) ending() Outcome {
	switch {
	case l.failure != nil:
		return *l.failure
	case slices.ContainsFunc(l.threads, func(t liveThread) bool { return t.end == 0 }):
		return l.outcome(Deadlock, Deadlock.String())
	}
	return l.outcome(NoProblem, "ends")
}

func (l *live) misuse(t *liveThread, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	l.fail(Misuse, text, t.name+" "+text)
}

// do carries out an operation of the calling thread.
func (l *live) do(o op) int {
	t := l.running()
	switch o.kind {
	case refuse:
		l.Refuse(o.text)
	case assertion:
		l.fail(FailedAssertion, "fails: "+o.text, fmt.Sprintf("failed assertion in %s: %s", t.name, o.text))
	case choose:
		n := l.Choose(o.a)
		l.Tell(fmt.Sprint("chooses ", n))
		return n
	case output:
		l.Turn()
		l.Use(&l.printing, true)
		l.output = append(l.output, o.text)
		l.Tell("prints " + o.text)
	case join:
		l.join(t, &l.threads[o.a], "waits for "+l.threads[o.a].name+" to end")
	case await:
		l.await(t, o.tests)
	default:
		return l.operate(t, &l.things[o.object], o)
	}
	return 0
}

func (l *live) operate(t *liveThread, x *thing, o op) int {
	switch {
	case x.kind == plainVariable:
		return l.access(x, o)
	case x.kind == atomicVariable:
		return l.update(x, o)
	case x.isLock():
		return oneIf(l.useLock(t, x, o.kind))
	case x.kind == semaphore:
		return oneIf(l.useSemaphore(t, x, o.kind))
	case x.kind == barrier:
		l.arrive(t, x)
	case o.kind == signal || o.kind == broadcast:
		l.signal(x, o.kind)
	default:
		return oneIf(l.wait(t, x, o.kind == timedWait))
	}
	return 0
}

func (l *live) access(x *thing, o op) (old int) {
	if o.kind != store {
		l.Access(&x.value, x.name, false)
		old = x.value
	}
	if o.kind != load {
		l.Access(&x.value, x.name, true)
		x.value = old + o.a
	}
	return old
}

// update carries out an operation on an atomic variable.
func (l *live) update(x *thing, o op) (result int) {
	l.Turn()
	old := x.value
	value, writes := o.a, true
	switch o.kind {
	case load:
		value, writes, result = old, false, old
	case add, increment:
		value, result = old+o.a, old+o.a
	case swap:
		result = old
	case compareAndSwap:
		writes = old == o.b
		result = oneIf(writes)
	}
	l.Use(&x.value, writes && value != old)
	if o.kind != store {
		l.Learn(&x.value)
	}
	if !writes {
		l.Tell(fmt.Sprintf("reads %s → %d", x.name, old))
		return result
	}
	x.value = value
	l.Tell(fmt.Sprintf("sets %s = %d", x.name, value))
	l.Publish(&x.value)
	if value != old {
		l.wakeAll(&x.waiters)
	}
	return result
}

func (l *live) await(t *liveThread, tests []Test) {
	text := describeTests(l.p.objects, tests)
	passes := func(test Test) bool { return test.equal == (l.things[test.object].value == test.value) }
	for {
		l.Turn()
		for _, test := range tests {
			l.Use(&l.things[test.object].value, false)
		}
		if i := slices.IndexFunc(tests, passes); i >= 0 {
			l.Learn(&l.things[tests[i].object].value)
			l.Tell("finds " + describeTests(l.p.objects, tests[i:i+1]))
			return
		}
		for _, test := range tests {
			l.things[test.object].waiters = append(l.things[test.object].waiters, t)
		}
		l.sleep(t, "awaits "+text)
		for _, test := range tests {
			l.things[test.object].forget(t)
		}
	}
}

// forget takes a thread off the waiters, and reports whether it was one.
func (x *thing) forget(t *liveThread) bool {
	before := len(x.waiters)
	x.waiters = slices.DeleteFunc(x.waiters, func(other *liveThread) bool { return other == t })
	return len(x.waiters) < before
}

func (l *live) useLock(t *liveThread, x *thing, kind opKind) (ok bool) {
	isAgain := x.kind == recursiveMutex && x.writer == t.id
	switch kind {
	case unlock:
		if x.writer != t.id {
			l.misuse(t, "unlocks %s, which it does not hold", x.name)
		}
		x.holds[t.id]--
		if x.holds[t.id] == 0 {
			x.writer = none
			l.UnlockMutex(&x.lock, x.name, true)
		}
		return true
	case readUnlock:
		if x.writer == t.id || x.holds[t.id] == 0 {
			l.misuse(t, "read-unlocks %s, which it does not hold for reading", x.name)
		}
		x.holds[t.id]--
		l.UnlockMutex(&x.lock, x.name, false)
		return true
	case tryLock, timedLock:
		if !isAgain && !l.TryLockMutex(&x.lock, x.name) {
			return false
		}
	default:
		if !isAgain {
			l.LockMutex(&x.lock, x.name, kind != readLock)
		}
	}
	x.holds[t.id]++
	if kind != readLock {
		x.writer = t.id
	}
	return true
}

func (l *live) useSemaphore(t *liveThread, x *thing, kind opKind) (ok bool) {
	for {
		l.Turn()
		l.Use(&x.value, kind == release || x.value > 0)
		switch {
		case kind == release:
			x.value++
			l.Tell("releases " + x.name)
			l.Publish(&x.value)
			l.wakeAll(&x.waiters)
			return true
		case x.value > 0:
			x.value--
			l.Learn(&x.value)
			l.Tell("acquires " + x.name)
			return true
		case kind == tryAcquire:
			l.Tell("fails to acquire " + x.name)
			return false
		}
		x.waiters = append(x.waiters, t)
		l.sleep(t, "waits to acquire "+x.name)
	}
}

func (l *live) arrive(t *liveThread, x *thing) {
	l.Turn()
	l.Use(&x.value, true)
	if len(x.waiters)+1 < x.value {
		l.Publish(&x.value)
		x.waiters = append(x.waiters, t)
		l.sleep(t, "waits at "+x.name)
		return
	}
	l.Learn(&x.value)
	l.Tell("opens " + x.name)
	l.wakeAll(&x.waiters)
}

func (l *live) signal(x *thing, kind opKind) {
	l.Turn()
	l.Use(&x.value, len(x.waiters) > 0)
	switch {
	case len(x.waiters) == 0:
		l.Tell("signals " + x.name + ", where nobody waits")
	case kind == broadcast:
		l.Tell("broadcasts on " + x.name)
		l.wakeAll(&x.waiters)
	default:
		t := x.waiters[l.Choose(len(x.waiters))]
		l.Tell("signals " + x.name)
		x.forget(t)
		l.wake(t)
	}
}

// wait waits on a condition variable, and reports whether a signal has ended that.
func (l *live) wait(t *liveThread, x *thing, isTimed bool) (isSignalled bool) {
	mutex := &l.things[x.value]
	if mutex.writer != t.id {
		l.misuse(t, "waits on %s without holding %s", x.name, mutex.name)
	} else if mutex.holds[t.id] > 1 {
		l.misuse(t, "waits on %s while it holds %s more than once", x.name, mutex.name)
	}
	l.Turn()
	l.Use(&x.value, true)
	mayEndEarly := isTimed || l.spendSpuriousWake()
	x.waiters = append(x.waiters, t)
	l.useLock(t, mutex, unlock)
	if mayEndEarly { // This step can come before or after any signal.
		l.Turn()
		l.Use(&x.value, true)
	}
	switch {
	case mayEndEarly && x.forget(t):
		l.Tell("stops waiting on " + x.name + " with no signal")
	case slices.Contains(x.waiters, t):
		l.sleep(t, "waits for a signal on "+x.name)
		isSignalled = true
	default:
		l.Acquire(t.cause)
		isSignalled = true
	}
	l.useLock(t, mutex, lock)
	return isSignalled
}

// spendSpuriousWake chooses whether a wait may end with no signal.
func (l *live) spendSpuriousWake() bool {
	if l.spurious == 0 {
		return false
	}
	spends := l.spuriousWakes < l.spurious && l.Choose(2) == 1
	l.Use(&l.spuriousWakes, spends)
	l.spuriousWakes += oneIf(spends)
	return spends
}
