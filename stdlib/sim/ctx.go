package sim

import (
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// Never stands for every time and delay that is past the clock's range.
// A timer may be set for it; a run fails only if it has to wait for such a timer.
const Never = math.MaxInt

// Pow2 returns 2 to the power y, or [Never] if that is past the clock's range. It panics if y is negative.
func Pow2(y int) int {
	if y < 0 {
		panic(fmt.Errorf("sim.Pow2(%d): the exponent is negative", y))
	}
	if y >= bits.UintSize-1 {
		return Never
	}
	return 1 << y
}

// A Ctx is how a handler sees and acts on the world. It is valid until the handler returns.
type Ctx struct {
	self  *member
	now   int
	net   *network
	world world
	// staged says that the handler is on a stage, whose driver must know if it reads the time.
	staged bool
}

// A world carries out the actions of the node whose handler is running.
type world interface {
	send(to int, msg any)
	setTimer(delay int, value any) Timer
	cancelTimer(Timer)
	random(n int) int
	clock() int
	restartCount() int
	save(key, value any)
	load(key any) any
	disk(key any, create func() any) any
	setState(label string)
	retire()
	// declare takes a [Decided], [Discarded], [Noted] or [Recorded].
	declare(kind Kind, value any)
	// fail ends the run, and does not return.
	fail(format string, args ...any)
	// cut tells a checker that some of what the node could do is left out.
	cut(reason string)
	// home returns the engine of the run, or nil in a checker.
	home() *engine
}

// A Timer names a timer that can be cancelled. The zero Timer names none.
type Timer struct {
	slot   int32
	serial int
}

// ID returns the node's id.
func (c *Ctx) ID() int { return c.self.id }

// N returns the number of nodes.
func (c *Ctx) N() int { return len(c.net.ids) }

// Exists tells whether the network has a node with this id, crashed or not.
func (c *Ctx) Exists(id int) bool {
	_, ok := c.net.index(id)
	return ok
}

// Now returns the true time, which a real node would not know.
func (c *Ctx) Now() int {
	if c.staged {
		return c.world.clock()
	}
	return c.now
}

// Clock reads the node's own clock. It is the true time unless the scenario gives it an offset or a drift.
func (c *Ctx) Clock() int { return c.world.clock() }

// Restarts returns how many times the node has restarted.
func (c *Ctx) Restarts() int { return c.world.restartCount() }

// Save puts a copy of value in the node's stable storage, which outlasts a crash. The key is a string, a number or
// any other value that == compares. Saving nil removes the key.
func (c *Ctx) Save(key, value any) { c.world.save(key, value) }

// Load returns a copy of what the node last saved under key, or nil.
func (c *Ctx) Load(key any) any { return c.world.load(key) }

// Disk returns the value that the node keeps in stable storage under key, which create makes at the first call.
// Unlike Load it makes no copy, so that what is written through a pointer outlasts a crash at no cost.
func (c *Ctx) Disk(key any, create func() any) any { return c.world.disk(key, create) }

// Next returns the id that follows this node's in the scenario's list; the first follows the last.
// In a ring or a complete graph it is a neighbour.
func (c *Ctx) Next() int { return c.self.next }

// Prev returns the id of the node whose Next is this one.
func (c *Ctx) Prev() int { return c.net.ids[c.net.before(c.self.index)] }

// Neighbors returns a new slice of the ids of the other nodes that this one has links to, in the scenario's order.
func (c *Ctx) Neighbors() []int {
	ids := make([]int, c.degree())
	for k := range ids {
		ids[k] = c.net.ids[c.net.neighbor(c.self.index, k)]
	}
	return ids
}

// RandomNeighbor returns one of the neighbours, chosen as by Rand. It fails the run if there is none.
func (c *Ctx) RandomNeighbor() int {
	degree := c.net.degree(c.self.index)
	if degree == 0 {
		panic(errors.New("sim: RandomNeighbor: the node has no neighbour"))
	}
	return c.net.ids[c.net.neighbor(c.self.index, c.Rand(degree))]
}

// Send sends a message to a neighbour. What the message refers to through slices, maps and pointers
// is copied, so that the two nodes share no memory.
func (c *Ctx) Send(to int, msg any) { c.world.send(to, msg) }

// Broadcast sends a message to each neighbour.
func (c *Ctx) Broadcast(msg any) {
	for k := range c.degree() {
		c.world.send(c.net.ids[c.net.neighbor(c.self.index, k)], msg)
	}
}

// degree counts the neighbours for a caller that will visit them all.
func (c *Ctx) degree() int {
	n := c.net.degree(c.self.index)
	if n > 64 {
		interrupt.Check()
	}
	return n
}

// After sets a timer: when delay has passed on its clock, the node receives value from itself. A timer is no message.
// If value has the type of a message, figures draw the wait as that message being held.
// If its String method returns "", they leave the timer out.
func (c *Ctx) After(delay int, value any) Timer { return c.world.setTimer(delay, value) }

// At is [Ctx.After] with the delay from now to a time, or none if that has passed.
func (c *Ctx) At(time int, value any) Timer { return c.After(max(0, time-c.now), value) }

// Cancel stops a timer. It does nothing if the timer is zero, has fired or is already stopped.
func (c *Ctx) Cancel(t Timer) { c.world.cancelTimer(t) }

// Rand returns a random number from 0 to n-1 that follows from the scenario's seed.
func (c *Ctx) Rand(n int) int { return c.world.random(n) }

// SetState labels the node's state, such as "leader". Figures draw it as a band.
func (c *Ctx) SetState(label string) { c.world.setState(label) }

// Decide records a copy of the node's answer. A later decision replaces it.
func (c *Ctx) Decide(value any) { c.world.declare(Decided, value) }

// Discard tells figures that the message being handled dies here. It changes nothing in the run.
func (c *Ctx) Discard() { c.world.declare(Discarded, nil) }

// Note writes a few words on the node's lane of the timeline.
func (c *Ctx) Note(text string) { c.world.declare(Noted, text) }

// Record adds a copy of value to [Result.Records], which a run keeps in full, whatever the node does later.
// It is for outputs that a check or a metric reads, such as a verdict or a commit. Figures draw it as a note,
// unless its String method returns "".
func (c *Ctx) Record(value any) { c.world.declare(Recorded, value) }

// Done says that the node's own work is over, though it goes on handling events. A run ends after the first instant
// at which all nodes that are not crashed have said so and no restart is to come. A restart takes it back.
func (c *Ctx) Done() { c.world.retire() }

// StayAsleep is for a wrapper that keeps an event from its sleeping inner node.
// The node then still counts as asleep, so it gets its Start when its wake-up comes.
func (c *Ctx) StayAsleep() { c.self.awake = false }

// noWorld is the world of a Ctx that is used outside a handler.
type noWorld struct{}

var errNoHandler = errors.New("sim: a Ctx was used outside the handler that it was given to")

func (noWorld) send(int, any)            { panic(errNoHandler) }
func (noWorld) setTimer(int, any) Timer  { panic(errNoHandler) }
func (noWorld) cancelTimer(Timer)        { panic(errNoHandler) }
func (noWorld) random(int) int           { panic(errNoHandler) }
func (noWorld) clock() int               { panic(errNoHandler) }
func (noWorld) restartCount() int        { panic(errNoHandler) }
func (noWorld) save(any, any)            { panic(errNoHandler) }
func (noWorld) load(any) any             { panic(errNoHandler) }
func (noWorld) setState(string)          { panic(errNoHandler) }
func (noWorld) retire()                  { panic(errNoHandler) }
func (noWorld) disk(any, func() any) any { panic(errNoHandler) }
func (noWorld) declare(Kind, any)        { panic(errNoHandler) }
