package control

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/internal/story"
)

// maxGoroutines bounds a run, because each goroutine has a vector clock with an entry for every other.
const maxGoroutines = 5000

// What a goroutine panics with to leave its stack. Neither can be recovered.
var (
	abandon = rt.NewUnwind(false)
	goexit  = rt.NewUnwind(true)
)

type state uint8

const (
	running state = iota // or about to
	blocked
	spinning
	ended
)

// A goroutine is a coroutine, which is used again in the next run.
type goroutine struct {
	*Runtime
	id      ID
	advance func() (struct{}, bool)
	retire  func()
	yield   func(struct{}) bool
	life
}

// A life is what a goroutine is in one run.
type life struct {
	body        func()
	name        string
	parent      ID // whose go statement has started it, or else Clock
	state       state
	hasBegun    bool // and has not ended
	clock       []uint32
	event       int32   // its last
	after       []int32 // the causes of its next event
	held        []*object
	regions     []region // that the running calls of the host can reach
	hint        *Site    // names the operand of the next operation
	calling     *Site    // the last call of a library function that has effects, in a process
	outcome     outcome  // of a channel operation that has waited
	cases       []selectCase
	waitsOnCond bool
	keepsTurn   bool // see [KeepTurn]
	turnsKept   int  // in a row
	atomic      atomicAccess
	// These say that the next range over a map, or the next random number, cannot matter.
	rangesToSort, drawsForSleep bool

	changes, choices, clockReads, turns, draws int // it has made so many
	spin                                       spin
	luck                                       *rand.Rand // takes its choices while it is probed

	task task // of package par

	laneNumber int     // in the story, or -1
	step       int     // its last in the story, or -1
	waiting    string  // what it waits for, in a story
	awaited    *object // the lock, if it is one
}

func (r *Runtime) newGoroutine(body func(), name string) *goroutine {
	id, time := len(r.goroutines), uint32(1)
	// Two goroutines with one number cannot be seen to race, so the one that has ended last keeps its number for now.
	if p := r.process; p != nil && len(p.unused) > 1 {
		old := p.unused[0]
		p.unused = slices.Delete(p.unused, 0, 1)
		id, time = int(old.id), old.clock[old.id]+1
	}
	if id == len(r.all) {
		g := &goroutine{Runtime: r, id: ID(id)}
		g.advance, g.retire = iter.Pull(g.serve)
		r.all = append(r.all, g)
	}
	g := r.all[id]
	g.life = life{body: body, name: name, event: -1, step: -1, laneNumber: -1,
		clock: g.clock[:0], after: g.after[:0], held: g.held[:0], cases: g.cases[:0]}
	for range id {
		g.clock = append(g.clock, 0)
	}
	g.clock = append(g.clock, time)
	r.goroutines = r.all[:max(id+1, len(r.goroutines))]
	if r.Narrate && name != unnamedTask {
		r.result.Story.addLane(g)
	}
	return g
}

// start makes a goroutine that will call body.
func (r *Runtime) start(body func(), name string) *goroutine {
	if len(r.goroutines) > maxGoroutines {
		r.end(TooLong, "a run started more than "+phrase.Count(maxGoroutines, "goroutine"))
	}
	g := r.newGoroutine(body, name)
	r.ready = append(r.ready, g)
	return g
}

// Go is the go statement.
func Go(body func()) { active.current.spawn(body, "") }

func (g *goroutine) spawn(body func(), name string) *goroutine {
	if body == nil {
		g.stop(Panic, "fails with a fatal error: go of nil func value")
	}
	g.settleRegions()
	g.change()
	child := g.start(body, name)
	child.parent = g.id
	if g.Narrate {
		g.narrate("starts " + child.title())
	}
	child.acquire(g.release())
	child.after = append(child.after, g.after...)
	return child
}

func (g *goroutine) resume() { g.advance() }

// serve is the body of the coroutine. It lives one life after another.
func (g *goroutine) serve(yield func(struct{}) bool) {
	g.yield = yield
	host := rt.Current()
	host.Control(g.observer.Redirect)
	host.Scheduler = scheduler{g.Runtime}
	live := g.live
	for more := true; more; more = yield(struct{}{}) {
		g.hasBegun = true
		failure := host.Try(live)
		if failure != nil && isPanic(failure) {
			host.Try(g.awaitFailure)
		}
		g.hasBegun, g.state = false, ended
		g.lingering++
		if failure != nil {
			g.die(failure)
		}
		if g.process != nil && g.id != Main {
			g.process.unused = append(g.process.unused, g)
		}
		g.current = g.next()
	}
}

func (g *goroutine) live() {
	if g.Narrate && g.id != Main && g.laneNumber >= 0 {
		g.narrateAt("begins", Place{}).Kind = story.Begins
	}
	g.body()
	if g.Narrate && g.laneNumber >= 0 {
		g.narrateAt("returns", Place{}).Kind = story.Returns
	}
}

// isPanic reports whether the program itself has panicked, and has not been abandoned or interrupted.
func isPanic(failure *rt.Panic) bool {
	switch failure.Value.(type) {
	case *rt.Unwind, *rt.Signal:
		return false
	}
	return true
}

// die handles the panic that has ended g.
func (g *goroutine) die(failure *rt.Panic) {
	switch failure.Value.(type) {
	case *rt.Unwind:
		return
	case *rt.Signal:
		g.signal = failure
		g.hasEnded = true
		return
	}
	if g.Graded != nil && !g.hasEnded {
		g.Graded.Panic = failure
	}
	reason := "panics"
	if g.Narrate && !g.hasEnded {
		reason = "panics: " + describePanic(failure.Value)
		g.narrateFaultAt(reason, placeIn(failure.Trace.Frames()))
		reason = g.sentence(reason)
	} else if g.process != nil && !g.hasEnded {
		reason = "panic: " + describePanic(failure.Value) + placeIn(failure.Trace.Frames()).Suffix()
	}
	g.end(Panic, reason)
}

// describePanic formats a value without running the program's own methods, unless it is an error.
func describePanic(value any) (text string) {
	if err, ok := value.(error); ok {
		text = fmt.Sprintf("an error of type %T", err)
		rt.Current().Try(func() { text = err.Error() })
		return text
	}
	return fmt.Sprint(value)
}

// turn returns when g has been picked for the event that it has reached.
func (g *goroutine) turn() {
	if g.keepsTurn {
		g.keepsTurn = false
		return
	}
	g.turnsKept = 0
	g.offer(g.id, true)
	g.pause()
}

// block returns when another goroutine has woken g.
func (g *goroutine) block() {
	g.state = blocked
	if g.process != nil { // A loop that sleeps must keep its times, and so does not count as spinning.
		g.changes++
	}
	g.pause()
}

// wake lets a goroutine that is blocked run up to its next event.
func (g *goroutine) wake() {
	g.state = running
	g.ready = append(g.ready, g)
}

func (g *goroutine) pause() {
	g.task.hasPaused = true
	if len(g.regions) > 0 {
		g.settleRegions()
		defer g.refreshRegions()
	}
	if g.hasEnded {
		panic(abandon)
	}
	if next := g.next(); next != g {
		g.current = next
		g.yield(struct{}{})
	}
	if g.hasEnded {
		if g.process != nil {
			g.process.noteWaiting(g)
		}
		panic(abandon)
	}
}

// change notes that g has changed the program's state, so that the loop that it is in does not merely spin.
func (g *goroutine) change() {
	g.changes++
	g.luck = nil
	g.progress++
}

// A stamp is what a goroutine had done and seen at one moment.
type stamp struct {
	clock []uint32
	event int32
	step  int32
}

// release returns a stamp of this moment. What g does afterwards is not covered by it.
func (g *goroutine) release() stamp {
	first := len(g.clocks)
	g.clocks = append(g.clocks, g.clock...)
	g.clock[g.id]++
	g.result.Work += len(g.clock) / 8 // That bounds the memory for the copies.
	return stamp{g.clocks[first:], g.event, int32(g.step)}
}

// acquire orders all that g does from now on after the stamp.
func (g *goroutine) acquire(s stamp) {
	if s.clock == nil {
		return
	}
	for len(g.clock) < len(s.clock) {
		g.clock = append(g.clock, 0)
	}
	for i, time := range s.clock {
		g.clock[i] = max(g.clock[i], time)
	}
	if s.event >= 0 {
		g.after = append(g.after, s.event)
	}
	if g.Narrate {
		g.result.Story.link(int(s.step), g)
	}
}

// hasSeen reports whether something that a goroutine did at a time of its own clock happened before g's present.
func (g *goroutine) hasSeen(other ID, time uint32) bool {
	return int(other) < len(g.clock) && time <= g.clock[other]
}

// exit is os.Exit. With status 0 the program has ended well, whatever its other goroutines are doing.
func exit(status int) {
	g := active.current
	if status != 0 {
		g.stop(Panic, fmt.Sprint("exits with status ", status))
	}
	endProgram()
	g.AllowLeaks = g.AllowLeaks || !g.isTesting
	g.hasExited, g.hasEnded = true, g.hasEnded || g.process != nil
	panic(abandon)
}
