package clock

import (
	"fmt"
	"math"
	"slices"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// Berkeley makes clocks agree with each other, when none has the true time. The master, node 1, polls all clocks and
// allows for half of each round trip. When all have reported, or after half a period, it takes the mean of those within
// the Tolerance of the median, its own among them. It tells each node, outliers too, by how much to change.
// It sends a difference and not a time, because a difference stays right however long the message takes.
//
// Model: a link from node 1 to each other node; round trips within half a period; loss, duplicates and reordering;
// crashes of nodes other than the master; with a Tolerance, a minority of wild clocks.
//
// Cost: 3(N-1) messages a round.
//
// Source: Gusella and Zatti, 1989.
func Berkeley(o Options) sim.Protocol {
	o = o.Complete()
	return func() sim.Node { return &BerkeleyNode{options: o, round: math.MinInt} }
}

// Poll asks for a clock's reading. Began is the master's hardware clock at the time, which names the round.
type Poll struct{ Began int }

func (Poll) String() string { return "time?" }

// Reading answers a [Poll].
type Reading struct {
	Began int
	Time  float64
}

func (r Reading) String() string { return fmt.Sprintf("it is %.0f", r.Time) }

// Adjust says by how much to change the clock whose reading was given in that round.
type Adjust struct {
	Began int
	By    float64
}

func (a Adjust) String() string { return fmt.Sprintf("%+.1f", a.By) }

// Deadline is the timer after which the master stops waiting for readings.
type Deadline struct{}

func (Deadline) String() string { return "" }

// A BerkeleyNode runs [Berkeley].
type BerkeleyNode struct {
	options Options
	clock   Clock
	round   int
	open    bool // the round's correction is still to come

	// The master keeps these.
	others   []int     // the ids of the other nodes, sorted
	ahead    []float64 // how far each of their clocks is ahead of the master's, or NaN before its reading comes
	missing  int       // how many readings are still to come
	deadline sim.Timer
}

// Start begins the master's first round.
func (n *BerkeleyNode) Start(c *sim.Ctx) {
	if c.ID() == Server {
		n.others = slices.Sorted(slices.Values(c.Neighbors()))
		if len(n.others) != c.N()-1 {
			panic(fmt.Errorf("clock: Berkeley's master needs links to all %d other nodes, but has %d",
				c.N()-1, len(n.others)))
		}
		n.Receive(c, c.ID(), Round{})
	}
}

// Receive polls, reports, collects, or changes the clock.
func (n *BerkeleyNode) Receive(c *sim.Ctx, from int, msg any) {
	switch m := msg.(type) {
	case Round:
		n.round = c.Clock()
		n.open = true
		n.missing = len(n.others)
		n.ahead = slices.Repeat([]float64{math.NaN()}, len(n.others))
		c.Broadcast(Poll{n.round})
		n.deadline = c.After(n.options.Period/2, Deadline{})
		n.options.NextRound(c)
	case Poll:
		if m.Began > n.round {
			n.round, n.open = m.Began, true
			c.Send(from, Reading{m.Began, n.clock.Target(c)})
		}
	case Reading:
		if n.open && m.Began == n.round {
			n.collect(c, from, m)
		}
	case Deadline:
		n.average(c)
	case Adjust:
		if n.open && m.Began == n.round {
			n.adjust(c, m.By)
		}
	}
}

// collect has the master note a reading, and take the average once all have come.
func (n *BerkeleyNode) collect(c *sim.Ctx, from int, m Reading) {
	i, _ := slices.BinarySearch(n.others, from)
	if !math.IsNaN(n.ahead[i]) {
		return // a duplicate
	}
	roundTrip := float64(c.Clock() - m.Began)
	n.ahead[i] = m.Time + roundTrip/2 - n.clock.Target(c)
	n.missing--
	if n.missing == 0 {
		c.Cancel(n.deadline)
		n.average(c)
	}
}

// average takes the mean of the clocks, without the outliers, and sends a correction to each node that has reported.
func (n *BerkeleyNode) average(c *sim.Ctx) {
	all := slices.DeleteFunc(slices.Clone(n.ahead), math.IsNaN)
	all = append(all, 0) // the master's own clock
	if n.options.Tolerance > 0 {
		slices.Sort(all)
		median := all[len(all)/2]
		all = slices.DeleteFunc(all, func(x float64) bool { return math.Abs(x-median) > float64(n.options.Tolerance) })
	}
	mean := 0.0
	for _, x := range all {
		mean += x / float64(len(all))
	}
	for i, x := range n.ahead {
		if !math.IsNaN(x) {
			c.Send(n.others[i], Adjust{n.round, mean - x})
		}
	}
	n.adjust(c, mean)
}

func (n *BerkeleyNode) adjust(c *sim.Ctx, by float64) {
	n.open = false
	n.options.Correct(c, &n.clock, n.clock.Target(c)+by, Unbounded)
}
