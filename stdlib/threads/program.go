package threads

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gophernb/gophernb/internal/hosting"
)

// The most that a program may have.
const (
	MaxThreads = 32
	MaxObjects = 1000 // variables, locks and the like
	maxCount   = 1 << 16
)

// A Program makes the threads and all that they share. It does so before any thread runs.
// Names appear in figures and outcomes; a name that is taken gets a number.
type Program struct {
	objects []object
	threads []*Thread
	final   int // the thread that Finally made

	started bool
	current atomic.Pointer[Thread] // the one that runs
	paused  sync.Mutex             // a baton: the running thread unlocks it when it stops
	strayed atomic.Bool            // a goroutine that is no thread has used an object

	watch      hosting.Watch // or nil
	sharesMore bool          // the watch has seen that the threads cannot run alone
	live       *live         // set if they run together, in the host's search
}

const none = -1

type objectKind int

const (
	plainVariable objectKind = iota
	atomicVariable
	mutex
	recursiveMutex
	rwMutex
	condition
	semaphore
	barrier
)

// An object is something shared.
type object struct {
	kind objectKind
	name string
	// value is the first value of a variable or semaphore, the size of a barrier, or the mutex of a condition.
	value int
}

func (o object) isVariable() bool { return o.kind == plainVariable || o.kind == atomicVariable }

func (o object) isLock() bool {
	return o.kind == mutex || o.kind == recursiveMutex || o.kind == rwMutex
}

// A handle is how a thread refers to an object.
type handle struct {
	p  *Program
	id int
}

func (h handle) do(kind opKind, a, b int) int {
	return h.p.do(op{kind: kind, object: h.id, a: a, b: b})
}

// String returns the name.
func (h handle) String() string { return h.p.objects[h.id].name }

func (p *Program) add(kind objectKind, name string, value int) handle {
	p.mustNotRun(name)
	if len(p.objects) == MaxObjects {
		fail("the program has more than %d variables and locks", MaxObjects)
	}
	name = unique(name, func(name string) bool {
		return slices.ContainsFunc(p.objects, func(o object) bool { return o.name == name })
	})
	p.objects = append(p.objects, object{kind, name, value})
	return handle{p, len(p.objects) - 1}
}

func (p *Program) mustNotRun(name string) {
	if p.started {
		const format = "makes %q while it runs: make all threads, variables and locks in the program function"
		p.do(op{kind: refuse, text: fmt.Sprintf(format, name)})
	}
}

func (p *Program) mustHaveThreads() {
	if len(p.threads) == 0 {
		fail("the program has no thread: add some with Program.Go")
	}
}

func unique(name string, taken func(string) bool) string {
	free := name
	for n := 2; taken(free); n++ {
		free = fmt.Sprintf("%s %d", name, n)
	}
	return free
}

// Go adds a thread. All threads start when the program function has returned, in any order.
func (p *Program) Go(name string, body func()) *Thread {
	p.mustNotRun(name)
	if len(p.threads) == MaxThreads {
		fail("the program has more than %d threads", MaxThreads)
	}
	if body == nil {
		fail("the function of thread %q is nil", name)
	}
	name = unique(name, func(name string) bool {
		return slices.ContainsFunc(p.threads, func(t *Thread) bool { return t.name == name })
	})
	t := &Thread{p: p, id: len(p.threads), name: name, body: body}
	p.threads = append(p.threads, t)
	return t
}

// Finally adds a thread that runs when all others have ended. It is the place to assert what the result must be.
func (p *Program) Finally(body func()) {
	p.mustNotRun("finally")
	if p.final != none {
		fail("Finally is called twice")
	}
	p.final = p.Go("finally", body).id
}

// Join waits until t has ended.
func (t *Thread) Join() { t.p.do(op{kind: join, a: t.id}) }

// Assert reports a violation unless ok. The message is formatted as by fmt.Sprintf.
func (p *Program) Assert(ok bool, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if !ok {
		p.do(op{kind: assertion, text: message})
	}
	if p.live == nil {
		p.running().passed(message)
	}
}

// Choose returns a number from 0 to n-1. The search tries each. Use it in place of a random number.
func (p *Program) Choose(n int) int {
	if n < 1 || n > maxCount {
		p.do(op{kind: refuse, text: fmt.Sprintf("calls Choose(%d); the number must be from 1 to %d", n, maxCount)})
	}
	return p.do(op{kind: choose, a: n})
}

// Print adds a line, formatted as by fmt.Println, to the output of the run. The output is part of an [Outcome].
func (p *Program) Print(args ...any) {
	p.do(op{kind: output, text: strings.TrimSuffix(fmt.Sprintln(args...), "\n")})
}
