package run

import (
	"math"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
)

// A checker panics at an element that cannot be drawn, and finds the first and the last time of the others.
type checker struct {
	*Run
	first, last int64
}

// check panics if an element cannot be drawn, and returns the first and the last time of any.
// It also notes whether the messages are in order.
func (r *Run) check() (first, last int64) {
	c := checker{r, math.MaxInt64, math.MinInt64}
	c.elementsOnLanes()
	c.elementsAcrossLanes()
	if r.Remarks != nil && len(r.Remarks) != len(r.Lanes) {
		frame.Fail("there are %s for %s", phrase.Count(len(r.Remarks), "remark"), c.lanes())
	}
	if r.End < r.Start {
		frame.Fail("the timeline ends at time %d, before it starts at %d", r.End, r.Start)
	}
	if c.first > c.last {
		return 0, 0
	}
	return c.first, c.last
}

func (c *checker) elementsOnLanes() {
	inOrder, previous := true, int64(math.MinInt64)
	for i := range c.Source.Len {
		from, to := c.Source.Ends(i)
		inOrder, previous = inOrder && previous <= from.Time, from.Time
		for _, lane := range [...]int{from.Lane, to.Lane} {
			if lane != Elsewhere && !c.HasLane(lane) {
				c.lane("message", i, lane)
			}
		}
		c.times("message", i, from.Time, to.Time)
	}
	c.Source.inOrder = inOrder
	for i, s := range c.States {
		c.span("state", i, s.Moment, s.Moment)
	}
	for i, h := range c.Holds {
		c.span("hold", i, h.From, h.To)
	}
	for i, m := range c.Marks {
		c.span("mark", i, m.Moment, m.Moment)
		if m.Kind < 0 || int(m.Kind) >= len(markNames) {
			frame.Fail("mark %d has the unknown kind %d", i, m.Kind)
		}
	}
	for i, op := range c.Operations {
		if op.Pending {
			op.To = op.From
		}
		c.span("operation", i, op.From, op.To)
	}
	for i, cause := range c.Causes {
		c.span("cause", i, cause.Before, cause.After)
	}
}

func (c *checker) elementsAcrossLanes() {
	for i, cut := range c.Cuts {
		c.onePerLane("cut", i, len(cut.Times), "time")
		if cut.Steps != nil {
			c.onePerLane("cut", i, len(cut.Steps), "step")
		}
		for _, time := range cut.Times {
			c.times("cut", i, time, time)
		}
	}
	for i, p := range c.Partitions {
		c.onePerLane("partition", i, len(p.Groups), "group number")
		c.times("partition", i, p.From, min(p.From, p.To)) // A partition may last for ever, and the axis should not.
	}
	for i, m := range c.Milestones {
		c.times("milestone", i, m.Time, m.Time)
	}
	for i, gap := range c.Gaps {
		c.times("gap", i, gap.From, gap.To)
	}
}

func (c *checker) lanes() string { return phrase.Count(len(c.Lanes), "lane") }

func (c *checker) span(kind string, i int, from, to Moment) {
	c.lane(kind, i, from.Lane)
	c.lane(kind, i, to.Lane)
	c.times(kind, i, from.Time, to.Time)
}

func (c *checker) lane(kind string, i, lane int) {
	if !c.HasLane(lane) {
		frame.Fail("%s %d is on lane %d, but the timeline has %s", kind, i, lane, c.lanes())
	}
}

func (c *checker) times(kind string, i int, from, to int64) {
	if to < from {
		frame.Fail("%s %d ends at time %d, before it starts at %d", kind, i, to, from)
	}
	c.first, c.last = min(c.first, from), max(c.last, to)
}

func (c *checker) onePerLane(kind string, i, n int, noun string) {
	if n != len(c.Lanes) {
		frame.Fail("%s %d has %s for %s", kind, i, phrase.Count(n, noun), c.lanes())
	}
}
