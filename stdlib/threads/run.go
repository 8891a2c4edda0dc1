package threads

import (
	"fmt"
	"hash/fnv"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// A Thread is one thread of a [Program].
//
// It has a goroutine, which runs only while its caller waits. The two hand over through mutexes, so that a host sees
// a thread that waits on a real channel or lock as a deadlock. An unfinished thread is ended with runtime.Goexit,
// which no recover can stop.
type Thread struct {
	p    *Program
	id   int
	name string
	body func()

	script   []*history // what is left to replay: it expects each one's op, and the next one has the result
	wary     bool       // whether to make sure that new operations come from the thread's own goroutine
	asserted uint64     // a hash of the assertions passed since the last operation
	testing  bool       // it is in the function of a WaitUntil
	calls    int        // of do

	pending         op
	result          int
	resumed         sync.Mutex // a baton, like Program.paused
	alive, stopping bool
	signal          interrupt.Signal
}

// build calls the program function.
func (m *model) build() *Program {
	p := &Program{final: none, watch: m.watch}
	p.paused.Lock()
	p.watched(nil, func() { m.program(p) })
	p.mustShareNothing()
	p.started = true
	return p
}

// start runs t up to its first operation that is not in the script.
func (t *Thread) start() {
	t.alive = true
	t.resumed.Lock()
	t.p.current.Store(t)
	go t.main()
	t.await()
}

// resume gives t the result of its pending operation, and runs it up to the next.
func (t *Thread) resume(result int) {
	t.result = result
	t.p.current.Store(t)
	t.resumed.Unlock()
	t.await()
}

func (t *Thread) await() {
	t.p.paused.Lock()
	t.p.current.Store(nil)
	if t.signal != nil && !t.stopping {
		panic(t.signal)
	}
}

// stop ends the goroutines of all threads. Their deferred calls run up to their first operation.
func (p *Program) stop() {
	var signal interrupt.Signal
	for _, t := range p.threads {
		if t.alive {
			t.stopping = true
			t.resume(0)
			if t.signal != nil {
				signal = t.signal
			}
		}
	}
	if signal != nil {
		panic(signal)
	}
}

// main is the outermost function of t's goroutine.
func (t *Thread) main() {
	defer func() {
		t.pending = op{kind: end, asserted: t.asserted}
		switch value := recover().(type) {
		case nil:
		case interrupt.Signal:
			t.signal = value
		default:
			t.pending = op{kind: panics, text: fmt.Sprint(value)}
		}
		t.alive = false
		t.p.paused.Unlock()
	}()
	t.p.watched(t.others(), t.body)
}

// onThread reports whether the calling goroutine is a thread's.
func onThread() bool {
	var small [128]uintptr
	pcs := small[:]
	n := runtime.Callers(2, pcs)
	for ; n == len(pcs); n = runtime.Callers(2, pcs) {
		pcs = make([]uintptr, 4*n)
	}
	return slices.ContainsFunc(pcs[max(0, n-2):n], func(pc uintptr) bool {
		return strings.HasSuffix(runtime.FuncForPC(pc-1).Name(), "/threads.(*Thread).main")
	})
}

func (p *Program) running() *Thread {
	t := p.current.Load()
	if t == nil {
		fail("variables, locks and Assert are for the threads that Program.Go and Finally start: " +
			"not for the program function itself, for a go statement, or for keeping in a global")
	}
	return t
}

// do hands an operation to whoever runs the thread, and returns its result.
func (p *Program) do(o op) int {
	if p.live != nil {
		return p.live.do(o)
	}
	t := p.running()
	if t.wary && len(t.script) <= 1 && !onThread() {
		p.strayed.Store(true)
		runtime.Goexit()
	}
	if t.stopping {
		runtime.Goexit()
	}
	t.calls++
	if t.testing && o.kind > load {
		o = op{kind: refuse, text: "does more than read in the function of a WaitUntil: write the loop out with Wait"}
	}
	o.asserted, t.asserted = t.asserted, 0
	if len(t.script) > 1 && o.equal(&t.script[0].op) {
		t.script = t.script[1:]
		return t.script[0].result
	}
	t.pending = o
	p.paused.Unlock()
	t.resumed.Lock()
	if t.stopping {
		runtime.Goexit()
	}
	return t.result
}

// test calls the function of a WaitUntil, and counts its reads.
func (t *Thread) test(ready func() bool) (ok bool, reads int) {
	defer func(outer bool) { t.testing = outer }(t.testing)
	before := t.calls
	t.testing = true
	t.p.watched(append(t.others(), ready), func() { ok = ready() }) // A test that writes a variable may remember.
	if t.p.sharesMore {
		runtime.Goexit()
	}
	return ok, t.calls - before
}

// passed notes an assertion's message, in which a value that the search cannot see may show.
func (t *Thread) passed(message string) {
	h := fnv.New64a()
	_, _ = h.Write([]byte(message))
	t.asserted = t.asserted*31 + h.Sum64()
}
