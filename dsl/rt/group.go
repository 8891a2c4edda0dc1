package rt

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gophernb/gophernb/dsl/cellrun"
	"github.com/gophernb/gophernb/dsl/layout"
)

// The kinds of [Signal].
const (
	Interrupted   = "Interrupted"
	Deadlock      = "Deadlock"
	Panicked      = "Panic"
	StackOverflow = "StackOverflow"
	Exit          = "Exit"
	Stale         = "StaleCode"
	Unsupported   = "Unsupported"
	Ended         = "Ended" // a program's main function has returned
)

// A Signal says why a group stopped.
type Signal struct {
	Kind, Message string
	Status        int    // of an Exit
	Value         any    // of a Panicked
	Trace         *Trace // of the goroutine that stopped the group, if one did
	Pending       *Panic // of an Interrupted: a library was holding it until other threads had ended
	InMain        bool   // the panic was in the cell's own goroutine
}

func (s *Signal) Error() string { return s.Message }

// Interrupt makes s a signal that libraries let through.
func (s *Signal) Interrupt() {}

// A Witness is where one goroutine was when its group stopped.
type Witness struct {
	IsMain  bool
	Waiting string // the operation that it waited in, if any
	Trace   *Trace
}

// MaxWitnesses is how many goroutines a group records, besides the cell's own.
const MaxWitnesses = 1000

// A Group is the goroutines of one cell.
type Group struct {
	// Late is told of a failure that comes after Run has returned.
	Late func(*Signal)
	// CellRun is the run of a cell during which the group was made.
	CellRun *cellrun.Run

	signal      atomic.Pointer[Signal]
	wakes       [8]chan struct{} // several, so that waiting goroutines rarely share a channel's lock
	context     context.Context
	cancel      context.CancelFunc
	live        atomic.Int64 // goroutines that we started and that have not ended
	hasPanicked atomic.Bool  // a panic has run some deferred call
	interrupted atomic.Bool
	returned    atomic.Bool
	carried     atomic.Pointer[Panic] // a library has caught it, and will raise it again

	mu        sync.Mutex
	witnesses []Witness
}

// orphans holds the goroutines that no cell started, such as the one that runs finalizers.
var orphans = NewGroup()

// NewGroup returns an empty group.
func NewGroup() *Group {
	gr := &Group{Late: func(*Signal) {}, CellRun: cellrun.Latest()}
	gr.context, gr.cancel = context.WithCancel(context.Background())
	for i := range gr.wakes {
		gr.wakes[i] = make(chan struct{})
	}
	return gr
}

// IsIdle reports whether all the goroutines that the group has started have ended.
func (gr *Group) IsIdle() bool { return gr.live.Load() == 0 }

// Context returns a context that is cancelled when the group stops.
func (gr *Group) Context() context.Context { return gr.context }

// adopt makes the calling goroutine a member.
func (gr *Group) adopt() *Goroutine {
	id := layout.GoroutineID()
	g := &Goroutine{id: id, group: gr, wake: gr.wakes[uint(id)%uint(len(gr.wakes))]}
	g.Attach()
	return g
}

// Do calls f with the calling goroutine as a member. It is how a pool's worker takes on a cell's work.
func (gr *Group) Do(f func()) {
	if own := Current(); own.group != gr {
		defer own.Attach()
		gr.adopt()
	}
	f()
}

// Guard is [Group.Do] for a goroutine that a library has started. A panic in f is reported like that of any other
// goroutine of the group, and Guard returns. If the group has stopped, f runs in one of its own.
func (gr *Group) Guard(f func()) {
	if gr.signal.Load() != nil {
		gr = gr.offshoot()
	}
	defer Current().Attach()
	g := gr.adopt()
	g.isGuarded = true
	if p := g.Try(f); p != nil {
		g.end(p)
	}
}

// offshoot returns an empty group that reports its failures as gr does once its cell has ended.
func (gr *Group) offshoot() *Group {
	other := NewGroup()
	other.Late, other.CellRun = gr.Late, gr.CellRun
	other.returned.Store(true)
	return other
}

// Done returns a channel that is closed when the group stops.
func (gr *Group) Done() <-chan struct{} { return gr.wakes[0] }

// Go is the go statement.
func Go(f func()) { Current().group.start(f, nil) }

// start runs f in a new goroutine. The cell's own has a channel, which is closed at its end.
func (gr *Group) start(f func(), done chan struct{}) {
	gr.live.Add(1)
	go func() {
		g := gr.adopt()
		g.isMain, g.isGuarded = done != nil, true
		defer func() {
			if value := recover(); value != nil {
				g.end(g.Caught(value))
			}
			gr.live.Add(-1)
			if done != nil {
				close(done)
			}
		}()
		f()
	}()
}

// end reports the panic that ended g. While the cell runs, that stops it.
func (g *Goroutine) end(p *Panic) {
	if g.Stopped() {
		return
	}
	s := &Signal{Kind: Panicked, Message: "panic", Value: p.Value, Trace: p.Trace, InMain: g.isMain}
	if !g.group.stop(s, true) {
		g.group.Late(s)
	}
}

// Stop unwinds every goroutine of the group, unless it has stopped already.
func (gr *Group) Stop(s *Signal) {
	if s.Kind == Interrupted {
		gr.interrupted.Store(true)
		s = &Signal{Kind: s.Kind, Message: s.Message, Pending: gr.carried.Load()}
	}
	if gr != orphans && gr.stop(s, false) && gr.returned.Load() && s.Trace != nil {
		go gr.Late(s)
	}
}

func (gr *Group) stop(s *Signal, onlyWhileRunning bool) bool {
	gr.mu.Lock()
	defer gr.mu.Unlock()
	cellHasEnded := gr.returned.Load() || gr == orphans
	if onlyWhileRunning && cellHasEnded || !gr.signal.CompareAndSwap(nil, s) {
		return false
	}
	raiseAttention()
	for _, wake := range gr.wakes {
		close(wake)
	}
	gr.cancel()
	gr.leaveQueues()
	gr.callOffPlainWaits(time.Millisecond) // Under the lock, so that none unwinds while others still wait.
	go gr.herd()
	return true
}

// herd keeps compiled code polling until the stopped group's goroutines have ended.
// Polling is slow, so for one that is stuck in the host it does so only now and then.
func (gr *Group) herd() {
	for start := time.Now(); ; {
		time.Sleep(time.Millisecond)
		if gr.live.Load() == 0 {
			lowerAttention()
			return
		}
		if time.Since(start) > time.Second {
			lowerAttention()
			time.Sleep(min(time.Since(start)/4, 10*time.Second))
			raiseAttention()
		}
	}
}

func (gr *Group) witness(g *Goroutine, waiting string) {
	kind := gr.signal.Load().Kind
	if kind == Ended { // Nobody asks where, and a traceback would keep the code and its variables alive.
		return
	}
	if waiting == "" && kind == Deadlock { // An example is a barrier of package par.
		waiting = "a library"
	}
	gr.mu.Lock()
	defer gr.mu.Unlock()
	if g.isMain || len(gr.witnesses) < MaxWitnesses {
		gr.witnesses = append(gr.witnesses, Witness{g.isMain, waiting, g.trace()})
	}
}

// Witnesses returns where the goroutines were when the group stopped.
func (gr *Group) Witnesses() []Witness {
	gr.mu.Lock()
	defer gr.mu.Unlock()
	return gr.witnesses[:len(gr.witnesses):len(gr.witnesses)]
}

// Run calls main in the group and returns the signal that stopped it, or nil.
// Goroutines that main starts may outlive it.
func (gr *Group) Run(main func()) *Signal {
	done := make(chan struct{})
	gr.start(main, done)
	gr.watch(done)
	// If a goroutine has only just started or is panicking, wait a moment, so that its failure counts for this cell.
	if gr.signal.Load() == nil && !await(5*time.Millisecond, gr.hasSettled) && gr.hasPanicked.Load() {
		await(300*time.Millisecond, gr.hasSettled)
	}
	gr.mu.Lock()
	s := gr.signal.Load()
	gr.returned.Store(s == nil)
	gr.mu.Unlock()
	if s == nil || await(60*time.Millisecond, gr.IsIdle) {
		return s
	}
	// A goroutine that is still inside the host after this ends when it comes back.
	await(time.Second, gr.hasSettled)
	if s.Kind == StackOverflow || s.Kind == Deadlock { // deep stacks and crowds take long to unwind
		await(10*time.Second, func() bool { return gr.interrupted.Load() || gr.hasSettled() })
	}
	return s
}

// hasSettled reports whether each of the group's goroutines has ended or waits.
func (gr *Group) hasSettled() bool { return gr.IsIdle() || layout.IsAlone() }

// watch returns when done is closed or the group has stopped, and looks for a deadlock meanwhile.
func (gr *Group) watch(done <-chan struct{}) {
	const interval = 50 * time.Millisecond
	timer := time.NewTimer(interval)
	defer timer.Stop()
	for {
		select {
		case <-done:
			return
		case <-gr.wakes[0]:
			return
		case <-timer.C:
			start := time.Now()
			if isDeadlocked() && !isClosed(done) {
				gr.Stop(gr.deadlockSignal())
			}
			// Looking takes a small share of the time. But one slow look, as at a deep stack or on a busy machine,
			// must not put off the next for minutes.
			took := time.Since(start)
			timer.Reset(max(interval, min(50*took, time.Second+5*took)))
		}
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// await reports whether the condition comes to hold within the limit.
func await(limit time.Duration, condition func() bool) bool {
	for start := time.Now(); !condition(); time.Sleep(100 * time.Microsecond) {
		if time.Since(start) > limit {
			return false
		}
	}
	return true
}
