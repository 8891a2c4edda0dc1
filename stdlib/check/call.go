package check

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/stdlib/check/internal/capture"
	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// A call is one run of a handler, on a copy of its node. It is the [backstage.Driver] of that run.
type call struct {
	*model
	*memory
	chooser
	stimulus stimulus
	effects  []effect
	history  []uint32 // the records whose order is kept
	moments  []frozen
	cut      string // why there may be more outcomes
	labels   []string
	origins  []int
	entries  int // in the old agenda, and set since
	failure  failure
	endless  bool
	print    []byte
	size     int // of the memory's encoding, which begins the print
}

// An effect is something that a handler did, for the trace.
type effect struct {
	kind   sim.Kind
	value  uint32
	number int // the link of a message, or the origin of a timer
	due    int
	letter uint32
}

// noPanic is the property that every search has.
const noPanic = "no handler fails"

// newHandles is above the numbers that the timers of a restored node have.
const newHandles = 1 << 30

var errEndless = errors.New("the handler does too much to explore")

func (m *model) call(s stimulus, planned []choice, t trial) (c *call) {
	interrupt.Check()
	c = &call{model: m, memory: m.restore(m.locals[s.node].items[s.local], t), stimulus: s}
	c.planned = planned
	c.entries = len(c.agenda)
	c.origins = make([]int, c.entries, c.entries+1)
	for i := range c.origins {
		c.origins[i] = i
	}
	defer func() {
		switch p := recover().(type) {
		case nil:
		case interrupt.Signal:
			panic(p)
		default:
			if c.failure.text == "" {
				c.failure = failure{noPanic, fmt.Sprintf("node %d fails: %v", m.stage.IDs[s.node], p), s.node}
			}
		}
	}()
	if s.kind == crash {
		c.crash()
	} else if fault := m.watched(hosting.Rules{Choose: c.chooseKey}, c.run); fault != "" {
		c.doubt(impureHandler(m.stage.IDs[s.node], fault))
	}
	c.tidy()
	return c
}

func (c *call) run() {
	c.Acting()
	if c.stage.Call(c.stimulus.node, c.stimulus.now, c, c.handle) {
		c.remove(func(i int) bool { return c.agenda[i].kind == wake })
	}
}

func (c *call) handle(ctx *sim.Ctx) {
	s := c.stimulus
	switch s.kind {
	case deliver:
		c.node.Receive(ctx, c.stage.IDs[s.from], c.decode(c.letters.items[s.which].value))
	case restart:
		c.node, c.down, c.label, c.decision = c.protocol(), false, "", 0
		c.restarts++
		c.node.Start(ctx)
	default:
		value := c.timers[s.which].value
		c.remove(func(i int) bool { return i == int(s.which) })
		if s.kind == wake {
			c.node.Start(ctx)
		} else {
			c.node.Receive(ctx, ctx.ID(), value)
		}
	}
}

// remove takes entries off the agenda.
func (c *call) remove(which func(i int) bool) {
	for i := len(c.agenda) - 1; i >= 0; i-- {
		if which(i) {
			c.agenda = slices.Delete(c.agenda, i, i+1)
			c.timers = slices.Delete(c.timers, i, i+1)
			c.origins = slices.Delete(c.origins, i, i+1)
		}
	}
}

// tidy puts a memory in a canonical form, so that equal states have equal encodings whatever led to them.
// With a clock, timers that are due together stay in the order in which they were set.
func (c *call) tidy() {
	if len(c.storage) == 0 {
		c.storage = nil
	}
	if len(c.agenda) == 0 {
		c.agenda, c.timers = nil, nil
	}
	if len(c.agenda) < 2 {
		return
	}
	type row struct {
		entry
		timer
		origin int
		order  string
	}
	rows := make([]row, len(c.agenda))
	for i := range rows {
		rows[i] = row{entry: c.agenda[i], timer: c.timers[i], origin: c.origins[i]}
		if !c.timed {
			order, _ := c.codec.Encode(nil, c.timers[i].value, capture.Copy) // sealing reports what cannot be captured
			rows[i].order = string(order)
		}
	}
	slices.SortStableFunc(rows, func(a, b row) int {
		return cmp.Or(cmp.Compare(a.due, b.due), cmp.Compare(a.kind, b.kind), cmp.Compare(a.order, b.order))
	})
	for i, r := range rows {
		c.agenda[i], c.timers[i], c.origins[i] = r.entry, r.timer, r.origin
	}
}

// sortSends puts each run of sends in the order of their links. Then a handler that sends in the order of a map has one
// outcome, and not one for each order.
func (c *call) sortSends() {
	for rest := c.effects; len(rest) > 0; {
		n := slices.IndexFunc(rest, func(e effect) bool { return e.kind != sim.Sent })
		if n < 0 {
			n = len(rest)
		}
		slices.SortStableFunc(rest[:n], func(a, b effect) int { return cmp.Compare(a.number, b.number) })
		rest = rest[min(n+1, len(rest)):]
	}
}

// doubt notes that the search cannot go on from here.
func (c *call) doubt(text string) { c.failure = failure{text: text, node: c.stimulus.node} }

func (c *call) doubtful() bool { return c.failure.text != "" && c.failure.property == "" }

func (c *call) stop() {
	c.endless = true
	panic(errEndless)
}

func (c *call) log(e effect) {
	if len(c.effects) == maxEffects {
		c.stop()
	}
	c.effects = append(c.effects, e)
}

func (c *call) capture(what string, v any, mode capture.Mode) uint32 {
	id, err := c.value(v, mode)
	if err != nil {
		c.failure = c.uncapturable(c.stimulus.node, what+" "+sim.TypeName(v), err)
		panic(err)
	}
	return id
}

func (c *call) Send(link int, msg any) {
	l := letter{value: c.capture("message", msg, capture.Message), sent: c.stimulus.now}
	if c.needs&needPast != 0 {
		c.sent++
		l.serial = c.sent
	}
	c.log(effect{kind: sim.Sent, value: l.value, number: link, letter: c.letters.add(l, l)})
}

func (c *call) After(delay int, value any) sim.Timer {
	now, handle := c.stimulus.now, c.stage.Timer(newHandles+c.entries)
	due := c.when(now + min(delay, sim.Never-now))
	c.log(effect{kind: sim.TimerSet, value: c.shown(value), number: c.entries, due: due})
	c.agenda = append(c.agenda, entry{fire, due})
	c.timers = append(c.timers, timer{handle, value})
	c.origins = append(c.origins, c.entries)
	c.entries++
	return handle
}

func (c *call) Cancel(t sim.Timer) {
	if at := slices.IndexFunc(c.timers, func(x timer) bool { return x.handle == t }); at >= 0 && t != (sim.Timer{}) {
		c.log(effect{kind: sim.TimerCancelled, number: c.origins[at]})
		c.remove(func(i int) bool { return i == at })
	}
}

func (c *call) Rand(n int) int {
	if n == 1 {
		return 0
	}
	if len(c.choices)-c.orders == maxChoices {
		c.stop()
	}
	return c.choose(n)
}

func (c *call) Clock() int {
	if !c.timed {
		c.doubt(readsClock(c.stage.IDs[c.stimulus.node]))
		panic(errors.New(c.failure.text))
	}
	return c.stimulus.now
}

func (c *call) Restarts() int { return c.restarts }

func (c *call) Cut(reason string) { c.cut = reason }

func (c *call) Done() { c.done = true }

func (c *call) Storage() map[any]any {
	if c.storage == nil {
		c.storage = map[any]any{}
	}
	return c.storage
}

func (c *call) Declare(kind sim.Kind, value any) {
	id := c.capture("value", value, capture.Copy)
	c.log(effect{kind: kind, value: id})
	switch kind {
	case sim.StateChanged:
		c.label, c.labels = value.(string), append(c.labels, value.(string))
	case sim.Decided:
		c.decision = id
		if c.needs&needDecided != 0 && id != 0 && !slices.Contains(c.decided, id) {
			c.decided = append(c.decided, id)
		}
	case sim.Recorded:
		if c.needs&needRecords != 0 {
			c.records = append(c.records, id)
		}
		if c.keepsOrderOf(value) {
			c.history = append(c.history, id)
		}
	}
}
