package rt

import (
	"cmp"
	"net/http"
	"runtime"
	"sync/atomic"
)

// A Panic is a panic in progress.
//
// A function takes every panic from Go before it runs its deferred calls, offers it to each of them,
// and raises it again if none recovers it. So a deferred call can recover whichever tier runs either side.
type Panic struct {
	Value     any
	Trace     *Trace
	recovered bool
}

// Try calls f and returns the panic that it ends with, if any.
func (g *Goroutine) Try(f func()) (p *Panic) {
	defer func() {
		if value := recover(); value != nil {
			p = g.Caught(value)
		}
	}()
	f()
	return nil
}

// Caught describes a value that the calling deferred function has recovered.
func (g *Goroutine) Caught(value any) *Panic {
	g.SetChannel(nil) // A send on a closed channel does not come to the end of its wait.
	if _, ok := value.(*Signal); ok && g.Stopped() {
		g.noteStop("")
		return g.stopping
	}
	if u, ok := value.(*Unwind); ok {
		return &u.panic
	}
	if p := g.flying; p != nil && isRethrown() { // the host may have wrapped the value on the way
		g.flying = nil
		return &Panic{Value: value, Trace: p.Trace}
	}
	return g.NewPanic(value)
}

// NewPanic starts a panic here.
func (g *Goroutine) NewPanic(value any) *Panic {
	if value == nil {
		return g.Try(func() { panic(value) }) // Go substitutes its own error
	}
	return &Panic{Value: value, Trace: g.trace()}
}

// Rethrow hands p to Go's own unwinding.
//
//go:noinline
func (g *Goroutine) Rethrow(p *Panic) {
	g.flying = p
	panic(p.Value)
}

// Escape is [Goroutine.Rethrow] for a panic that leaves interpreted code for the host's. In a goroutine that a library
// has started, such as one that serves a request, that would end the process. There it reports the panic and ends
// the goroutine.
func (g *Goroutine) Escape(p *Panic) {
	if g.isGuarded || g.top != nil || isOnStack(CompiledPrefix, stdlibPrefix, "testing.") {
		g.Rethrow(p)
	}
	if !isOnStack("net/http.") {
		g.end(p)
	} else if p != g.stopping && p.Value != any(http.ErrAbortHandler) { // a web server outlives a panic
		g.group.Late(&Signal{Kind: Panicked, Value: p.Value, Trace: p.Trace})
	}
	runtime.Goexit()
}

// Deferred makes a deferred call while p, which may be nil, is in progress. It returns what is in progress afterwards.
func (g *Goroutine) Deferred(p *Panic, call func()) *Panic {
	switch p {
	case nil:
		return g.Try(call)
	case g.stopping:
		g.cleanUp(call)
		return p
	}
	if u, ok := p.Value.(*Unwind); ok {
		if u.RunsDeferred {
			return cmp.Or(g.Try(call), p)
		}
		return p
	}
	defer func(outer *Panic) { g.offer = outer }(g.offer)
	g.offer = p
	g.group.hasPanicked.Store(true)
	if next := g.tryOffered(call); next != nil || p.recovered {
		return next
	}
	return p
}

// tryOffered marks the place on the stack where a panic was offered.
//
//go:noinline
func (g *Goroutine) tryOffered(call func()) *Panic { return g.Try(call) }

// cleanUp gives a deferred call of a stopped goroutine a moment to release what it holds.
func (g *Goroutine) cleanUp(call func()) {
	if kind := g.group.signal.Load().Kind; kind == Exit || kind == Ended {
		return
	}
	if !g.cleaning {
		g.cleaning, g.grace = true, gracePolls
		defer func() { g.cleaning, g.grace = false, 0 }()
	}
	g.Try(call)
}

// Recover is the built-in function.
func Recover() any {
	p := Current().offer
	if p == nil || p.recovered || !isCalledByOffer() {
		return nil
	}
	p.recovered = true
	return p.Value
}

// A DeferList holds the deferred calls of one activation.
// A range-over-func body adds to the list of its function, possibly from another goroutine.
type DeferList struct{ last atomic.Pointer[deferredCall] }

type deferredCall struct {
	call   func()
	before *deferredCall
}

// Push defers a call.
func (l *DeferList) Push(call func()) {
	d := &deferredCall{call, l.last.Load()}
	for !l.last.CompareAndSwap(d.before, d) {
		d.before = l.last.Load()
	}
}

// Run makes the calls, last first, as [Goroutine.Deferred] does.
func (l *DeferList) Run(g *Goroutine, p *Panic) *Panic {
	for d := l.last.Load(); d != nil; d = l.last.Load() {
		l.last.Store(d.before)
		p = g.Deferred(p, d.call)
	}
	return p
}
