package detector

import (
	"slices"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// Heartbeat says that its sender is alive.
type Heartbeat struct{}

// A Pulse is all of a heartbeat detector but the choice of who watches whom. A node embeds one, which gives it
// its Start and Receive.
type Pulse struct {
	period, timeout int
	roles           Roles
	begun           bool
	watchers        []int
	watched         []int // in ascending order
	heard           []int // for each watched node: when it was last heard, or sim.Never while it is held dead
	armed           bool  // a deadline is running
}

// Roles returns the nodes to which a node sends heartbeats, and those from which it expects them.
type Roles func(c *sim.Ctx) (watchers, watched []int)

// The timers of a Pulse.
type (
	beat     struct{}
	deadline struct{}
)

// NewPulse returns a Pulse that beats once a period, and declares a node dead after a silence of timeout.
// It panics unless 1 ≤ period ≤ timeout.
func NewPulse(period, timeout int, roles Roles) Pulse {
	InRange("the period", period, 1)
	InRange("the time-out", timeout, period)
	return Pulse{period: period, timeout: timeout, roles: roles}
}

// Start sends the first heartbeats, and starts to wait for those of others.
func (p *Pulse) Start(c *sim.Ctx) {
	others := func(ids []int) []int {
		ids = slices.DeleteFunc(slices.Clone(ids), func(id int) bool { return id == c.ID() })
		slices.Sort(ids)
		return slices.Compact(ids)
	}
	watchers, watched := p.roles(c)
	p.watchers, p.watched = others(watchers), others(watched)
	p.begun = true
	p.heard = slices.Repeat([]int{c.Clock()}, len(p.watched))
	p.beat(c)
	p.expire(c)
}

// Receive takes heartbeats, and the Pulse's own timers.
func (p *Pulse) Receive(c *sim.Ctx, from int, msg any) {
	if !p.begun {
		p.Start(c)
	}
	switch msg.(type) {
	case Heartbeat:
		p.hear(c, from)
	case beat:
		p.beat(c)
	case deadline:
		p.expire(c)
	}
}

func (p *Pulse) beat(c *sim.Ctx) {
	for _, id := range p.watchers {
		c.Send(id, Heartbeat{})
	}
	if len(p.watchers) > 0 {
		c.After(p.period, beat{})
	}
}

func (p *Pulse) hear(c *sim.Ctx, from int) {
	i, found := p.find(c, from)
	if !found {
		return
	}
	if p.heard[i] == sim.Never {
		Clear(c, from)
	}
	p.heard[i] = c.Clock()
	if !p.armed {
		p.expire(c)
	}
}

// find returns a node's place among the watched. If they are all the others, that needs no search.
func (p *Pulse) find(c *sim.Ctx, id int) (int, bool) {
	i := id - 1
	if id > c.ID() {
		i--
	}
	if i >= 0 && i < len(p.watched) && p.watched[i] == id {
		return i, true
	}
	return slices.BinarySearch(p.watched, id)
}

// expire declares dead the nodes that have been silent too long. It sets one timer, for the earliest other deadline.
func (p *Pulse) expire(c *sim.Ctx) {
	now, wait := c.Clock(), sim.Never
	for i, heard := range p.heard {
		switch left := heard + p.timeout - now; {
		case heard == sim.Never:
		case left > 0:
			wait = min(wait, left)
		default:
			p.heard[i] = sim.Never
			Declare(c, p.watched[i])
		}
	}
	p.armed = wait != sim.Never
	if p.armed {
		c.After(wait, deadline{})
	}
}
