package simt

// A Thread is one run of the kernel. Its methods are the instructions that the model sees; all other Go code is free.
//
// Write branches with [Thread.If], [Thread.While] and [Thread.For]. Go's own if and for work too, but the model cannot
// see their conditions. It then runs together the threads that have come to the same call, and sets [Result.Estimated].
type Thread struct {
	// ID is the thread's number in the whole grid: Block*BlockSize + Index.
	ID int
	// Index is the thread's number in its block, and Block is the block's number in the grid.
	Index, Block int
	// BlockSize is the number of threads in a block, and Blocks is the number of blocks.
	BlockSize, Blocks int

	launch *launch
	trace  []event
	path   uint64 // a hash of the sides and rounds that it is in
}

// An event is an instruction in a thread's trace. A branch or loop is followed by its parts, each of which has an end.
// The parts of a branch are its condition and one side. Those of a loop are condition, body, condition and so on.
type event struct {
	kind  kind
	taken bool   // of the end of a condition
	array uint16 // of an access, as an index of Result.arrays
	// n is the element of an access, the amount of work, or the index of the event after a whole branch or loop.
	n    int32
	site site
}

// An instruction is what the events of threads that run together have in common.
type instruction struct {
	site  site
	array uint16
	kind  kind
}

func (e event) instruction() instruction { return instruction{e.site, e.array, e.kind} }

// after returns the index of what follows event i, and all its parts.
func after(trace []event, i int32) int32 {
	if trace[i].kind >= branch {
		return trace[i].n
	}
	return i + 1
}

type kind uint8

const (
	load kind = iota
	store
	atomicAdd
	work
	barrier
	branch
	loop
	end
)

// Lane is the thread's place in its warp.
func (t *Thread) Lane() int { return t.Index % WarpSize }

// Warp is the number of the thread's warp in its block.
func (t *Thread) Warp() int { return t.Index / WarpSize }

func (t *Thread) record(e event) {
	l := t.launch
	if l.running != t {
		fail("thread %d is used outside its kernel", t.ID)
	}
	if e.kind != end {
		l.count()
		e.site = l.sites.here()
	}
	t.trace = append(t.trace, e)
}

// Load reads element i of an array.
func (t *Thread) Load(a *Array, i int) float32 {
	t.access(load, a, i, 0)
	return a.Data[i]
}

// Store writes element i of an array.
func (t *Thread) Store(a *Array, i int, value float32) {
	t.access(store, a, i, value)
	a.Data[i] = value
}

// AtomicAdd adds to element i of an array, which other threads may add to as well. It returns the old value.
func (t *Thread) AtomicAdd(a *Array, i int, delta float32) float32 {
	t.access(atomicAdd, a, i, 0)
	old := a.Data[i]
	a.Data[i] += delta
	return old
}

func (t *Thread) access(k kind, a *Array, i int, value float32) {
	if uint(i) >= uint(len(a.Data)) {
		fail("thread %d uses %s[%d], but the length is %d", t.ID, a.name, i, len(a.Data))
	}
	u := t.launch.usageOf(a)
	t.record(event{kind: k, array: u.number, n: int32(i)})
	t.launch.checkRace(t, k, u, i, value)
}

// Work stands for n arithmetic instructions.
func (t *Thread) Work(n int) {
	within("the amount of work", n, 0, MaxSteps)
	if n > 0 {
		t.record(event{kind: work, n: int32(n)})
	}
}

// Sync waits until all threads of the block have come to this barrier.
func (t *Thread) Sync() {
	t.record(event{kind: barrier})
	t.launch.threads.Pause()
}

// If runs then if the condition holds, and otherwise the other function, if one is given.
// A warp whose threads disagree runs both sides, one after the other.
func (t *Thread) If(condition bool, then func(), otherwise ...func()) {
	if len(otherwise) > 1 {
		fail("If has %d sides, and can have two", 1+len(otherwise))
	}
	start := t.open(branch)
	t.record(event{kind: end, taken: condition})
	if condition {
		t.part(1, then)
	} else if len(otherwise) > 0 {
		t.part(2, otherwise[0])
	} else {
		t.record(event{kind: end})
	}
	t.trace[start].n = int32(len(t.trace))
}

// While runs body as long as the condition holds. A warp goes round until its last thread has finished.
func (t *Thread) While(condition func() bool, body func()) {
	start := t.open(loop)
	for round := 3; ; round++ { // The parts 1 and 2 are the sides of an If.
		t.launch.count()
		taken := condition()
		t.record(event{kind: end, taken: taken})
		if !taken {
			break
		}
		t.part(round, body)
	}
	t.trace[start].n = int32(len(t.trace))
}

// For is [Thread.While] for i = from, from+step and so on, below to.
func (t *Thread) For(from, to, step int, body func(i int)) {
	if step < 1 {
		fail("the step of For is %d, but must be positive", step)
	}
	t.While(func() bool { return from < to }, func() {
		body(from)
		from += step
	})
}

func (t *Thread) open(k kind) int {
	t.record(event{kind: k})
	return len(t.trace) - 1
}

// part runs one side of a branch or one round of a loop. Its number goes into the thread's path.
func (t *Thread) part(number int, f func()) {
	outer := t.path
	t.path = (outer + uint64(number)) * 0x9e3779b97f4a7c15
	f()
	t.path = outer
	t.record(event{kind: end})
}
