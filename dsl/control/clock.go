package control

import (
	"fmt"
	"math"
	"slices"
	"time"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/layout"
)

// epoch is the time at which every run begins.
var epoch = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

var timeSite = siteFor[time.Time]("")

// busyWait is how long a turn of a loop takes if all that it does is look at the clock.
const busyWait = time.Millisecond

// timing is the virtual clock. It moves only from one timer's deadline to the next.
// Firing timers Writes its object. Setting a timer and reading the time only depend on that, so they commute.
type timing struct {
	id     int32
	now    time.Duration
	timers []*timer // those that are set, earliest first
}

func (t *timing) reset(r *Runtime) {
	*t = timing{id: r.newObject(nil).id, timers: t.timers[:0]}
}

// A timer wakes a sleeper, starts a function, or feeds a channel.
type timer struct {
	*object
	deadline time.Duration
	period   time.Duration // of a ticker that has not been stopped
	setting  stamp
	setter   ID

	sleeper *goroutine
	body    func()
	channel *channel

	maker      *goroutine
	madeAt     int        // the maker's turns of loops
	receiver   *goroutine // of its last value
	receivedAt int32
}

func (r *Runtime) arm(t *timer, d time.Duration) {
	t.deadline = r.timing.now + min(max(d, 0), math.MaxInt64-max(r.timing.now, 0))
	// Timers that are set by events which commute must fire in the same order, whichever was set first.
	i := slices.IndexFunc(r.timing.timers, func(other *timer) bool {
		return other.deadline > t.deadline || other.deadline == t.deadline && other.setter > t.setter
	})
	if i < 0 {
		i = len(r.timing.timers)
	}
	r.timing.timers = slices.Insert(r.timing.timers, i, t)
}

// set is the rest of an event that sets a timer.
func (g *goroutine) set(t *timer, d time.Duration) {
	g.use(g.timing.id, Commutes)
	g.result.UsedTimers = true
	t.setting, t.setter = g.release(), g.id
	g.arm(t, d)
}

// fireTimers moves the clock to the earliest deadline, and fires the timers that have it.
func (r *Runtime) fireTimers() {
	r.isBetweenEvents = r.Time != AnyMoment
	defer func() { r.isBetweenEvents = false }()
	if !r.isBetweenEvents {
		r.use(r.timing.id, Writes)
	}
	if r.Graded != nil {
		r.Graded.stillSince = 0
	}
	clock := r.goroutines[Clock]
	r.timing.now = r.timing.timers[0].deadline
	if r.Narrate {
		clock.narrateAt(fmt.Sprint("moves on to ", r.timing.now), Place{})
	}
	for len(r.timing.timers) > 0 && r.timing.timers[0].deadline == r.timing.now {
		t := r.timing.timers[0]
		r.timing.timers = slices.Delete(r.timing.timers, 0, 1)
		t.fire(clock)
	}
}

func (t *timer) fire(clock *goroutine) {
	firing := stamp{t.setting.clock, clock.event, int32(clock.step)}
	switch {
	case t.sleeper != nil:
		t.sleeper.acquire(firing)
		if t.sleeper.state == blocked { // A process's signal may have woken it already.
			t.sleeper.wake()
		}
	case t.body != nil:
		clock.start(t.body, timerName).acquire(firing)
	default:
		c := t.channel
		// A tick that the last idle turn of a loop has consumed would only give that loop another.
		idles := t.receiver != nil && (t.receiver.state == spinning || t.receiver.isPolling())
		isIdleTick := idles && t.receivedAt >= t.receiver.spin.since
		if len(c.receivers) == 0 && !isIdleTick {
			clock.progress++
		}
		var receiver *goroutine
		if len(c.receivers) > 0 {
			receiver = c.receivers[0].goroutine
		}
		c.deliver(message{value: unsafe.Pointer(new(epoch.Add(t.deadline))), stamp: firing})
		if receiver != nil {
			t.drained(receiver)
		}
	}
}

// drained is told that g has received the timer's value. Only then is a ticker set again, since Go drops further ticks.
func (t *timer) drained(g *goroutine) {
	t.receiver, t.receivedAt = g, g.event
	t.channel.credits = nil
	if t.period > 0 {
		g.arm(t, t.period-(g.timing.now-t.deadline)%t.period)
	}
}

// isOld reports whether g has changed the program's state by receiving the timer's value. It has not if the timer
// is a ticker, which will tick again, or if g has made it in this turn of its loop, as with time.After.
func (t *timer) isOld(g *goroutine) bool {
	return t.period == 0 && (t.maker != g || t.madeAt != g.turns)
}

func sleep(d time.Duration) {
	g := active.current
	g.result.UsedTimers = true
	if d <= 0 || g.Time == Sleepless {
		if g.Narrate {
			g.narrate(fmt.Sprint("sleeps for ", d))
		}
		return
	}
	g.turn()
	if g.Narrate {
		g.narrateWait(fmt.Sprint("sleeps for ", d))
	}
	g.set(&timer{sleeper: g}, d)
	g.block()
	if g.Narrate {
		g.narrate("wakes up")
	}
}

// tellTime notes that the program can tell how much time has passed.
func (g *goroutine) tellTime() {
	g.result.ToldTime = true
	if g.Time == Sleepless {
		g.unseen("tells the time in a schedule that has none")
	}
}

// Epoch stands for a call of time.Now whose result cannot matter.
func Epoch() time.Time { return epoch }

func now() time.Time {
	g := active.current
	g.tellTime()
	g.turn()
	g.use(g.timing.id, Commutes)
	g.clockReads++
	return epoch.Add(g.timing.now)
}

// newTimer sets a timer, which the variable at owner stands for. It feeds the returned channel unless it has a body.
func newTimer(owner unsafe.Pointer, d, period time.Duration, body func()) <-chan time.Time {
	g := active.current
	g.tellTime()
	t := &timer{object: g.objectAt(owner), period: period, body: body, maker: g, madeAt: g.turns}
	t.model = t
	var c chan time.Time
	if body == nil {
		c = make(chan time.Time)
		o := g.objectAt(layout.DataOf(c))
		o.name = fmt.Sprint("the timer of ", d)
		t.channel = &channel{object: o, element: timeSite, timer: t}
		o.model = t.channel
	}
	if body != nil || period > 0 {
		g.change()
	}
	g.turn()
	if g.Narrate {
		g.narrate(fmt.Sprint("sets a timer of ", d))
	}
	g.set(t, d)
	return c
}

func makeTimer(d time.Duration, body func()) *time.Timer {
	t := new(time.Timer)
	t.C = newTimer(unsafe.Pointer(t), d, 0, body)
	return t
}

func makeTicker(period time.Duration) *time.Ticker {
	if period <= 0 {
		panic("non-positive interval for NewTicker")
	}
	t := new(time.Ticker)
	t.C = newTimer(unsafe.Pointer(t), period, period, nil)
	return t
}

// stopTimer stops a timer, drops a value that has not been received, and reports whether there was anything to stop.
func stopTimer(owner unsafe.Pointer) (t *timer, wasSet bool) {
	g := active.current
	t, ok := g.objectAt(owner).model.(*timer)
	if !ok {
		g.unseen("uses a timer that was made before the run")
	}
	g.turn()
	g.use(g.timing.id, Commutes)
	g.use(t.id, Writes)
	if i := slices.Index(g.timing.timers, t); i >= 0 {
		g.timing.timers = slices.Delete(g.timing.timers, i, i+1)
		wasSet = true
	}
	if c := t.channel; c != nil {
		g.use(c.id+receiveSide, Writes)
		wasSet = wasSet || len(c.messages) > 0
		c.messages = nil
	}
	if wasSet && t.isOld(g) || t.period > 0 {
		g.change()
	}
	t.period = 0
	if g.Narrate {
		g.narrate("stops a timer")
	}
	return t, wasSet
}

func resetTimer(owner unsafe.Pointer, d, period time.Duration) bool {
	g := active.current
	t, wasSet := stopTimer(owner)
	t.period = period
	g.change()
	if g.Narrate {
		g.narrate(fmt.Sprint("sets it to ", d))
	}
	g.set(t, d)
	return wasSet
}
