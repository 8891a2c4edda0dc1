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
// A difference stays right however long it travels; a time would not.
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

	// At the master:
	others   []int     // sorted
	ahead    []float64 // how far each of their clocks is ahead of its own, or NaN
	missing  int
	deadline sim.Timer
}

// Start begins the master's first round.
func (n *BerkeleyNode) Start(c *sim.Ctx) {
	if c.ID() == Server {
		n.others = slices.Sorted(slices.Values(c.Neighbors()))
		if len(n.others) != c.N()-1 {
			panic(fmt.Errorf("clock: Berkeley's master needs links to all %d other nodes, but has %d", c.N()-1, len(n.others)))
		}
		n.Receive(c, c.ID(), Round{})
	}
}

// Receive polls, reports, collects, or changes the clock.
func (n *BerkeleyNode) Receive(c *sim.Ctx, from int, msg any) {
	switch m := msg.(type) {
	case Round:
		n.round, n.open, n.missing = c.Clock(), true, len(n.others)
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
		if i, _ := slices.BinarySearch(n.others, from); n.open && m.Began == n.round && math.IsNaN(n.ahead[i]) {
			n.ahead[i] = m.Time + float64(c.Clock()-m.Began)/2 - n.clock.Target(c)
			if n.missing--; n.missing == 0 {
				c.Cancel(n.deadline)
				n.average(c)
			}
		}
	case Deadline:
		n.average(c)
	case Adjust:
		if n.open && m.Began == n.round {
			n.adjust(c, m.By)
		}
	}
}

func (n *BerkeleyNode) average(c *sim.Ctx) {
	all := append(slices.DeleteFunc(slices.Clone(n.ahead), math.IsNaN), 0)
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
