package control

import (
	"errors"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"
	"weak"

	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/internal/phrase"
)

// A Process is a runtime with one run, which stops whenever all its goroutines wait and goes on when the simulator has
// something new for it. It implements [hosting.Machine].
//
// The run may be very long, so it keeps no events, uses the numbers of ended goroutines again, and forgets old
// accesses. That can hide a data race, but cannot invent one.
type Process struct {
	*Runtime
	ProcessConfig
	networkOrder

	fault       string       // against the restraint
	picks       int          // in this call of Run
	unused      []*goroutine // that have ended
	substitutes map[*Call]unsafe.Pointer
	dormant     map[uintptr]dormantObject // by address
	mostDormant int                       // before the dead ones are dropped
	waiting     string
}

// A ProcessConfig is what a process needs from outside.
type ProcessConfig struct {
	Surroundings hosting.Surroundings
	Observer     Observer
	// Activate makes the observer the active one for a while. OnStop is called once, by Stop.
	Activate func() (end func())
	OnStop   func()
	// Restraint is nil unless a checker or a sweep runs the process.
	Restraint Restraint
}

// A Restraint keeps a process from sharing memory, and from depending on anything outside the simulation.
type Restraint interface {
	// Guard says what is wrong with changing some memory, or returns "".
	Guard(p unsafe.Pointer, size uintptr) (fault string)
	ForbidsEffects() bool
	// Stop reports a fault, and does not return.
	Stop(fault string)
}

// A dormantObject has not been used since the accesses were last forgotten. It does not keep its variable alive.
type dormantObject struct {
	*object
	variable weak.Pointer[byte]
}

const (
	// mostPicks ends a process whose goroutines keep each other busy for ever, so that time can never pass.
	mostPicks = 20_000_000
	// A process forgets its accesses between two calls of Run if it has used so many words of memory.
	processWords = 1 << 11
)

// processTurn lets one process run at a time, also when a checker uses several cores.
var processTurn sync.Mutex

// NewProcess returns a process that has no goroutine yet.
func NewProcess(config ProcessConfig) *Process {
	r := &Runtime{observer: config.Observer, facts: map[any]bool{}}
	p := &Process{Runtime: r, ProcessConfig: config}
	r.process, r.chooser, r.MaxEvents, r.MaxWork = p, p, math.MaxInt, math.MaxInt
	r.memory = memory{run: 1, slots: make([]slot, 16), most: keptWords, keepsWrites: true}
	r.tasks.cores = manyCores
	r.current = r.newGoroutine(nil, "clock")
	r.current.state = ended
	r.beginEvent(r.current)
	return p
}

// enter makes p the runtime that observed code calls, until leave is called.
func (p *Process) enter() (leave func(), err error) {
	isNested := rt.Current().IsControlled()
	if isNested && active.process != nil {
		return nil, errors.New("a simulated process cannot run further simulated processes")
	}
	processTurn.Lock()
	isOutermost := !isNested && isOpen.CompareAndSwap(false, true)
	outer := active
	if !isNested && !isOutermost && (outer == nil || outer.Graded == nil) {
		processTurn.Unlock()
		return nil, errors.New("another cell is searching schedules, and processes cannot run meanwhile")
	}
	if p.Restraint != nil {
		p.guard = p.restrain
	} else if outer != nil {
		p.guard = outer.guard
	}
	active = p.Runtime
	end := p.Activate()
	return func() {
		end()
		active, p.current = outer, p.goroutines[Clock]
		isOpen.Store(!isOutermost)
		processTurn.Unlock()
	}, nil
}

// restrain is the guard of a process that has a restraint.
func (p *Process) restrain(address unsafe.Pointer, size uintptr) string {
	if fault := p.Restraint.Guard(address, size); fault != "" {
		p.breach(fault)
	}
	return ""
}

func (p *Process) breach(fault string) {
	p.fault = fault + here().Suffix()
	p.stop(Unseen, fault)
}

// Run implements [hosting.Machine].
func (p *Process) Run(now time.Time) (status hosting.Status) {
	leave, err := p.enter()
	if err != nil {
		return hosting.Status{Failure: err}
	}
	defer leave()
	p.picks = 0
	for isDue := true; isDue && !p.hasEnded; isDue = p.hasTimerBy(now) {
		for p.hasTimerBy(now) {
			p.fireTimers()
		}
		p.timing.now = now.Sub(epoch)
		for p.current = p.next(); p.current != nil; {
			p.current.resume()
		}
	}
	if p.signal != nil {
		rt.Poll()
		panic(p.signal.Value)
	}
	if p.fault != "" {
		p.Restraint.Stop(p.fault)
	}
	if p.memory.used > processWords {
		p.forget()
	}
	status.HasExited = p.hasExited
	if p.result.Problem != None {
		status.Failure = errors.New(p.result.Reason)
	} else if len(p.timing.timers) > 0 && !p.hasExited {
		status.Alarm = epoch.Add(p.timing.timers[0].deadline)
	}
	return status
}

func (p *Process) hasTimerBy(now time.Time) bool {
	return len(p.timing.timers) > 0 && p.timing.timers[0].deadline <= now.Sub(epoch)
}

// Stop implements [hosting.Machine].
func (p *Process) Stop() (waiting string) {
	defer p.OnStop()
	leave, err := p.enter()
	if err != nil {
		return ""
	}
	defer leave()
	p.abandonAll()
	for _, g := range p.all {
		g.retire()
	}
	return p.waiting
}

// noteWaiting is called by each goroutine that is being abandoned.
func (p *Process) noteWaiting(g *goroutine) {
	if g.id == Main && p.waiting == "" && p.result.Problem == None && p.signal == nil {
		place := here()
		p.waiting = "waits in “" + place.Text + "”" + place.Suffix()
	}
}

// Pick implements [Chooser].
func (p *Process) Pick(candidates []ID) ID {
	p.picks++
	if p.picks > mostPicks {
		p.end(TooLong, "its goroutines have synchronised "+phrase.Count(mostPicks, "time")+" without all waiting, "+
			"so time can never pass; does a loop lack a time.Sleep?")
	}
	p.events, p.uses, p.causes = p.events[:0], p.uses[:0], p.causes[:0]
	if len(p.clocks) > 1<<10 {
		p.clocks = make([]uint32, 0, 1<<11)
	}
	return candidates[p.choose(len(candidates))]
}

func (p *Process) choose(n int) int {
	if n < 2 {
		return 0
	}
	return p.Choose(n)
}

// Choose implements [Chooser].
func (p *Process) Choose(n int) int { return int(p.Surroundings.Choose(uint64(n))) }

// mostTurnsKept lets the other goroutines go on if a library waits for them in a loop.
const mostTurnsKept = 1 << 14

// KeepTurn precedes a library's use of a lock, an atomic variable or a function with effects. In a seeded run of a
// process, no other goroutine is picked there unless the operation blocks. A library that fills a cache takes more such
// steps the first time than later, and the run must not depend on that.
func KeepTurn() {
	if g := active.current; g.process != nil && g.turnsKept < mostTurnsKept && g.process.Surroundings.IsSeeded() {
		g.keepsTurn = true
		g.turnsKept++
	}
}

// Quiet implements [Chooser].
func (*Process) Quiet(bool) {}

// forget drops the accesses, and the objects that say nothing which their variables do not.
func (p *Process) forget() {
	if p.dormant == nil {
		p.dormant = map[uintptr]dormantObject{}
	}
	if len(p.dormant) > p.mostDormant {
		maps.DeleteFunc(p.dormant, func(_ uintptr, o dormantObject) bool { return o.variable.Value() == nil })
		p.mostDormant = 2 * len(p.dormant)
	}
	m := &p.memory
	for _, w := range m.words[:m.used] {
		for _, o := range w.objects {
			if o != nil && (o.model != nil || o.isLocked || o.readers > 0 || len(o.waiters) > 0) {
				p.dormant[uintptr(o.address)] = dormantObject{o, weak.Make((*byte)(o.address))}
				o.address = nil
			}
		}
		*w = word{accesses: w.accesses[:0]}
	}
	m.run++
	m.used = 0
}

// objectFor returns the object for a variable that has none among the words of memory.
func (p *Process) objectFor(address unsafe.Pointer) *object {
	if o, ok := p.dormant[uintptr(address)]; ok && o.variable.Value() != nil {
		delete(p.dormant, uintptr(address))
		o.address = address
		return o.object
	}
	p.objectsMet++
	return &object{id: int32(p.objectsMet * numbersPerObject), address: address}
}

// Go implements [hosting.Machine].
func (p *Process) Go(body func()) {
	if len(p.goroutines) == int(Main) {
		main := body
		body = func() {
			main()
			p.hasExited, p.hasEnded = true, true
		}
	}
	if p.current.id == Clock {
		p.Reading()
	}
	p.current.spawn(body, "")
}

// Observed implements [hosting.Machine].
func (p *Process) Observed(function any) any {
	t := reflect.TypeOf(function)
	observed := p.observer.Func(layout.DataOf(function), t)
	return reflect.NewAt(t, unsafe.Pointer(&observed)).Elem().Interface()
}

// Now implements [hosting.Machine].
func (p *Process) Now() time.Time { return epoch.Add(p.timing.now) }

// substitute returns what the process calls in place of a library function that has effects.
func (p *Process) substitute(fn unsafe.Pointer, call *Call) unsafe.Pointer {
	// The library's own locks order the registration of a service before the calls of that service.
	if strings.Contains(call.Name, ".Register") || strings.Contains(call.Name, ".Handle") {
		p.Publishing()
	}
	other, isKnown := p.substitutes[call]
	if !isKnown {
		if found := p.Surroundings.Substitute(call.Name); found != nil {
			other = layout.DataOf(found)
		}
		if p.substitutes == nil {
			p.substitutes = map[*Call]unsafe.Pointer{}
		}
		p.substitutes[call] = other
	}
	if other != nil {
		return other
	}
	if call.LeavesSimulation {
		p.unseen("calls %s, which a simulated process cannot use,", call.Name)
	}
	if p.Restraint != nil && p.Restraint.ForbidsEffects() && !call.IsOurs {
		p.breach("calls " + call.Name + ", whose effects cannot be observed,")
	}
	return fn
}

// A signal implements [hosting.Signal].
type signal struct {
	process *Process
	waiters []*goroutine
}

// NewSignal implements [hosting.Machine].
func (p *Process) NewSignal() hosting.Signal { return &signal{process: p} }

func (s *signal) Wait(deadline time.Time) {
	g := s.process.current
	s.waiters = append(s.waiters, g)
	var alarm *timer
	if !deadline.IsZero() {
		alarm = &timer{sleeper: g, setter: g.id}
		g.arm(alarm, deadline.Sub(s.process.Now()))
	}
	g.block()
	s.waiters = slices.DeleteFunc(s.waiters, func(other *goroutine) bool { return other == g })
	if alarm != nil {
		g.timing.timers = slices.DeleteFunc(g.timing.timers, func(t *timer) bool { return t == alarm })
	}
	g.turn()
}

func (s *signal) Broadcast() {
	for _, g := range s.waiters {
		if g.state == blocked {
			g.wake()
		}
	}
}
