package detector

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// SWIM has every node ping one other, chosen at random, each period. If no ack has come after a third of the period,
// it asks K others to ping that node for it. If none has come by the end of the period it suspects the node, and
// later declares it dead, unless the node refutes that with a higher incarnation. All such news rides on the pings
// and acks. Unlike in the paper, death is not final: a node that is held dead is told so now and then, and may
// refute that too, so that a restart or a healed partition is noticed.
//
// Model: a complete graph, in which a round trip takes at most a third of the period.
//
// Guarantee: in the end every live node declares every crashed one dead. A crash at the start of a period is first
// noticed after 1/(1-(1-1/(n-1))^(n-1)) periods on average. False alarms fall exponentially with K.
//
// Cost: whatever n is, a node sends 2 messages a period on average, and each silence costs up to 4K more.
//
// Source: Das, Gupta and Motivala, 2002.
func SWIM(o SWIMOptions) sim.Protocol {
	InRange("Period", o.Period, 6)
	InRange("K", o.K, 0)
	InRange("Suspicion", o.Suspicion, 0)
	InRange("Piggyback", o.Piggyback, 0)
	return func() sim.Node { return &SWIMNode{options: &o} }
}

// SWIMOptions are the parameters of [SWIM]. A zero turns that part of it off.
type SWIMOptions struct {
	Period    int // at least 6, which is three round trips of a synchronous network
	K         int // how many others are asked to ping a silent node
	Suspicion int // how many periods a suspect has to refute
	Piggyback int // the most rumours on one message
}

// SWIMFor returns options that suit n nodes and delays of up to 2.
func SWIMFor(n int) SWIMOptions {
	InRange("n", n, 1)
	return SWIMOptions{Period: 12, K: 3, Suspicion: 3 * bits.Len(uint(n)), Piggyback: 100}
}

// An Update is news of a node. Only the node itself raises its incarnation.
type Update struct {
	ID, Incarnation int32
	Status          Status
}

func (u Update) String() string { return fmt.Sprintf("%d %v #%d", u.ID, u.Status, u.Incarnation) }

// overrides tells whether an update replaces an older one: it has a later incarnation, or worse news of the same one.
func (u Update) overrides(old Update) bool {
	if u.Incarnation != old.Incarnation {
		return u.Incarnation > old.Incarnation
	}
	return u.Status > old.Status
}

// A Probe is node Origin's attempt, in one period, to hear from node Target.
type Probe struct{ Origin, Target, Period int32 }

// Ping asks the target for an [Ack].
type Ping struct {
	Probe
	News []Update
}

// PingReq asks a helper to send a [Ping] on the origin's behalf.
type PingReq Ping

// Ack goes back to the origin by the way that the [Ping] came.
type Ack Ping

func (m Ping) String() string    { return m.label("Ping") }
func (m PingReq) String() string { return Ping(m).label("PingReq") }
func (m Ack) String() string     { return Ping(m).label("Ack") }

func (m Ping) label(name string) string {
	if len(m.News) == 0 {
		return fmt.Sprintf("%s(%d)", name, m.Target)
	}
	return fmt.Sprintf("%s(%d, %v)", name, m.Target, m.News)
}

// The timers of a SWIMNode.
type (
	tick    struct{}
	silence struct{}
)

// A suspicion becomes a verdict at the end of period due.
type suspicion struct {
	Update
	due int32
}

// A rumour is an update that is still being spread.
type rumour struct {
	Update
	told int32
}

// A SWIMNode runs [SWIM].
type SWIMNode struct {
	options    *SWIMOptions
	probe      Probe // its Target is 0 once it has been answered
	timer      sim.Timer
	rumours    []rumour    // the most told first
	suspicions []suspicion // the oldest first
	// view has only the nodes of which there has been news, so that a large group needs no n² memory.
	view map[int32]Update
	dead int // how many nodes in the view are dead
	// mentioned has bit id%64 set for each node in the view, which saves most look-ups.
	mentioned uint64
}

// Start begins the first period.
func (n *SWIMNode) Start(c *sim.Ctx) {
	n.view = map[int32]Update{}
	n.tick(c)
}

// Receive answers pings, and passes on those of others.
func (n *SWIMNode) Receive(c *sim.Ctx, from int, msg any) {
	if n.view == nil {
		n.Start(c)
	}
	switch m := msg.(type) {
	case tick:
		n.tick(c)
	case Ping:
		n.learn(c, m.News...)
		c.Send(from, Ack{m.Probe, n.gossipAbout(c, c.ID())})
	case PingReq:
		n.learn(c, m.News...)
		n.ping(c, m.Probe)
	case Ack:
		n.learn(c, m.News...)
		if int(m.Origin) != c.ID() {
			c.Send(int(m.Origin), Ack{m.Probe, n.gossipAbout(c, from)})
		} else if m.Probe == n.probe {
			n.probe.Target = 0
			c.Cancel(n.timer)
		}
	case silence:
		n.askHelpers(c)
	}
}

// tick ends one period and begins the next.
func (n *SWIMNode) tick(c *sim.Ctx) {
	if id := n.probe.Target; id != 0 {
		status := Dead
		if n.options.Suspicion > 0 {
			status = Suspected
			Suspect(c, int(id))
		}
		n.learn(c, Update{id, n.about(int(id)).Incarnation, status})
	}
	for len(n.suspicions) > 0 && n.suspicions[0].due <= n.probe.Period {
		s := n.suspicions[0]
		n.suspicions = n.suspicions[1:]
		n.learn(c, Update{s.ID, s.Incarnation, Dead}) // has no effect after a refutation
	}
	if c.N() == 1 {
		return
	}
	c.After(n.options.Period, tick{})

	n.probe = Probe{int32(c.ID()), int32(anyOther(c)), n.probe.Period + 1}
	n.ping(c, n.probe)
	if n.holdsDead(int(n.probe.Target)) { // that ping only tells the target that it is held dead; probe a live node too
		if n.dead >= c.N()-1 {
			n.probe.Target = 0
			return
		}
		n.probe.Target = int32(n.anyLive(c))
		n.ping(c, n.probe)
	}
	n.timer = c.After(n.options.Period/3, silence{})
}

func (n *SWIMNode) ping(c *sim.Ctx, p Probe) {
	c.Send(int(p.Target), Ping{p, n.gossipAbout(c, int(p.Target))})
}

// askHelpers asks K live nodes, or as many as there are, to ping the silent target.
func (n *SWIMNode) askHelpers(c *sim.Ctx) {
	target := int(n.probe.Target)
	if n.holdsDead(target) {
		return
	}
	chosen := []int{target}
	for len(chosen) <= min(n.options.K, c.N()-2-n.dead) {
		if id := n.anyLive(c); !slices.Contains(chosen, id) {
			chosen = append(chosen, id)
			c.Send(id, PingReq{n.probe, n.gossip(c)})
		}
	}
}

// anyOther returns a random id other than the node's own.
func anyOther(c *sim.Ctx) int { return (c.ID()+c.Rand(c.N()-1))%c.N() + 1 }

func (n *SWIMNode) anyLive(c *sim.Ctx) int {
	for {
		if id := anyOther(c); !n.holdsDead(id) {
			return id
		}
	}
}

// about returns the latest news of a node, or else the zero Update, which says that it is alive.
func (n *SWIMNode) about(id int) Update {
	if n.mentioned>>(id&63)&1 == 0 {
		return Update{}
	}
	return n.view[int32(id)]
}

func (n *SWIMNode) holdsDead(id int) bool { return n.about(id).Status == Dead }

// learn takes in the updates that are new, and refutes those about this node.
func (n *SWIMNode) learn(c *sim.Ctx, news ...Update) {
	for _, u := range news {
		id := int(u.ID)
		old := n.about(id)
		switch {
		case id == c.ID() && u.Status != Alive:
			u = Update{u.ID, max(u.Incarnation+1, old.Incarnation), Alive}
		case !u.overrides(old):
			continue
		case u.Status == Dead && old.Status != Dead:
			n.dead++
			Declare(c, id)
		case u.Status != Dead && old.Status == Dead:
			n.dead--
			Clear(c, id)
		}
		if u.Status == Suspected {
			n.suspicions = append(n.suspicions, suspicion{u, n.probe.Period + int32(n.options.Suspicion)})
		}
		n.view[u.ID] = u
		n.mentioned |= 1 << (id & 63)
		if n.options.Piggyback > 0 {
			n.spread(u)
		}
	}
}

// spread starts a rumour, in place of any other about the same node.
func (n *SWIMNode) spread(u Update) {
	n.rumours = slices.DeleteFunc(n.rumours, func(r rumour) bool { return r.ID == u.ID })
	n.rumours = append(n.rumours, rumour{Update: u})
}

// gossipAbout adds to the gossip what is known of a probe's target. So a ping tells the target of any charge
// against it, and the ack brings back the refutation.
func (n *SWIMNode) gossipAbout(c *sim.Ctx, target int) []Update {
	news := n.gossip(c)
	if u := n.about(target); u != (Update{}) && !slices.Contains(news, u) {
		news = append(news, u)
	}
	return news
}

// gossip returns the rumours that have been told least. Each is told about log₂ n + 8 times.
func (n *SWIMNode) gossip(c *sim.Ctx) []Update {
	if len(n.rumours) == 0 {
		return nil
	}
	count := min(len(n.rumours), n.options.Piggyback)
	// The list has the most told first, so its last count rumours are due. Where several rumours tie with the first
	// of those, the earliest in the list are told, which keeps the list sorted.
	level, ties := n.rumours[len(n.rumours)-count].told, 0
	for _, r := range n.rumours[len(n.rumours)-count:] {
		if r.told == level {
			ties++
		}
	}
	news := make([]Update, 0, count)
	for i := range n.rumours {
		r := &n.rumours[i]
		if r.told == level {
			ties--
		}
		winsTie := r.told == level && ties >= 0
		if r.told < level || winsTie {
			news = append(news, r.Update)
			r.told++
		}
	}
	enough := bits.Len(uint(c.N())) + 8
	for len(n.rumours) > 0 && int(n.rumours[0].told) >= enough {
		n.rumours = n.rumours[1:]
	}
	return news
}
