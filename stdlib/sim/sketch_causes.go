package sim

import (
	"slices"

	"github.com/gophernb/gophernb/stdlib/plot"
)

// causality follows the happened-before relation through all events of a run, whether they are drawn or not.
// It gives every node a vector clock, with an entry only for each lane of the sketch.
type causality struct {
	lanes   int
	clocks  map[int]vector // by id; a node that has heard from no lane has none
	carried map[int]news   // the messages under way, by serial number
	stamps  []stamp        // of the events that are drawn, in order
}

// A vector has, for each lane, the latest event that a node has heard of. Step 0 stands for none.
// Vectors are shared, so they never change.
type vector []tick

type tick struct{ time, step int }

// news is what a message tells its receiver about the past.
type news struct {
	clock  vector
	lane   int // of the sender, or Elsewhere
	sent   tick
	copies int
}

// A stamp is an event with its vector clock.
type stamp struct {
	plot.Moment
	clock vector
}

func newCausality(lanes int) causality {
	return causality{lanes: lanes, clocks: map[int]vector{}, carried: map[int]news{}}
}

// observe takes the next event of the trace, whose node is on the given lane or else Elsewhere.
func (c *causality) observe(e Event, lane int) {
	switch e.Kind {
	case Sent:
		if clock := c.clocks[e.Node]; clock != nil || lane != plot.Elsewhere {
			c.carried[e.Serial] = news{clock: clock, lane: lane, sent: tick{e.Time, e.Step}, copies: 1}
		}
	case Duplicated, Received, Lost, Dropped, Blocked:
		l, ok := c.carried[e.Serial]
		if !ok {
			return
		}
		if e.Kind == Received {
			c.clocks[e.Node] = c.merge(c.clocks[e.Node], l)
		}
		if e.Kind == Duplicated {
			l.copies++
		} else {
			l.copies--
		}
		if l.copies == 0 {
			delete(c.carried, e.Serial)
		} else {
			c.carried[e.Serial] = l
		}
	}
}

// merge returns the clock of a node that has had news.
func (c *causality) merge(own vector, l news) vector {
	merged := make(vector, c.lanes)
	copy(merged, own)
	for lane, heard := range l.clock {
		if heard.step > merged[lane].step {
			merged[lane] = heard
		}
	}
	if l.lane != plot.Elsewhere && l.sent.step > merged[l.lane].step {
		merged[l.lane] = l.sent
	}
	return merged
}

// stamp keeps the clock that a node has now, as that of an event.
func (c *causality) stamp(id int, at plot.Moment) {
	clock := c.clocks[id]
	isRepeat := len(c.stamps) > 0 && c.stamps[len(c.stamps)-1].Moment == at
	if isRepeat {
		c.stamps = c.stamps[:len(c.stamps)-1]
	}
	if clock != nil {
		c.stamps = append(c.stamps, stamp{at, clock})
	}
}

// links returns what each stamped event has heard of since the one before it on its lane, from a time on.
func (c *causality) links(from int) (causes []plot.Cause) {
	previous := slices.Repeat([]vector{make(vector, c.lanes)}, c.lanes)
	for _, s := range c.stamps {
		for lane, heard := range s.clock {
			isNews := lane != s.Lane && heard.step > previous[s.Lane][lane].step
			if isNews && heard.time >= from {
				before := plot.Moment{Lane: lane, Time: int64(heard.time), Step: heard.step}
				causes = append(causes, plot.Cause{Before: before, After: s.Moment})
			}
		}
		previous[s.Lane] = s.clock
	}
	return causes
}
