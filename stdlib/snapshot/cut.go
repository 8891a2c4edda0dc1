package snapshot

import (
	"fmt"
	"slices"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/internal/blame"
	"github.com/gophernb/gophernb/stdlib/plot"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// A Cut has, of each node's events, all up to some point. It is consistent if it holds the cause of each of its events.
// Markers do not count.
type Cut struct {
	// InTransit were sent in the cut and arrive after it. Messages that the network loses do not count.
	InTransit []Message
	// Orphans were received in the cut and sent after it.
	Orphans []Message

	*grid
	before    []int // by lane: the cut has the events with a lower step
	times     []int // by lane: where to draw it
	low, high int   // the least and the greatest step in before
	restless  bool  // at the cut a timer runs, or a node has yet to wake or restart
	crossing  []int // the serial numbers of the messages in transit
	orphaned  []int // and of the orphans
}

// A grid is a run with its nodes in lanes.
type grid struct {
	run   *sim.Result
	ids   []int
	lanes map[int]int
}

func newGrid(run *sim.Result) *grid {
	g := &grid{run, run.IDs(), map[int]int{}}
	for lane, id := range g.ids {
		g.lanes[id] = lane
	}
	return g
}

func (g *grid) newCut() *Cut {
	return &Cut{grid: g, before: make([]int, len(g.ids)), times: make([]int, len(g.ids))}
}

func (g *grid) lane(id int) int {
	lane, ok := g.lanes[id]
	if !ok {
		fail("the run has no node %d", id)
	}
	return lane
}

// CutAt returns the cut that has each node's events up to and at a time. It takes a time for each node, in the
// scenario's order; -1 leaves out all its events.
func CutAt(run *sim.Result, times ...int) *Cut {
	if run == nil {
		panic(blame.ErrNoRun)
	}
	g := newGrid(run)
	if len(times) != len(g.ids) || slices.Min(times) < -1 {
		fail("CutAt: the run has %d nodes, and needs as many times from -1 up, not %v", len(g.ids), sim.Label(times))
	}
	c := g.newCut()
	for lane, time := range times {
		c.times[lane] = min(time, run.End())
	}
	for e := range run.Events() {
		if lane := g.lanes[e.Node]; e.Time <= times[lane] {
			c.before[lane] = e.Step + 1
		}
	}
	g.survey([]*Cut{c})
	return c
}

// Consistent tells whether the cut has no orphan.
func (c *Cut) Consistent() bool { return len(c.Orphans) == 0 }

// RollBack returns the latest consistent cut within c. If c were the nodes' checkpoints, they would restart from there.
func (c *Cut) RollBack() *Cut {
	back := c.newCut()
	copy(back.before, c.before)
	copy(back.times, c.times)
	// The trace has causes before their effects, so one pass finds each node's first event with a cause outside.
	outside := map[int]bool{}
	for e := range c.run.Events() {
		switch {
		case e.Kind == sim.Sent && !back.holds(e.Node, e.Step) && !control(e.Value):
			outside[e.Serial] = true
		case e.Kind == sim.Received && back.holds(e.Node, e.Step) && outside[e.Serial]:
			back.before[c.lanes[e.Node]], back.times[c.lanes[e.Node]] = e.Step, e.Time
		}
	}
	c.survey([]*Cut{back})
	return back
}

func (c *Cut) holds(id, step int) bool { return step < c.before[c.lanes[id]] }

func (c *Cut) String() string {
	if !c.Consistent() {
		return "The cut is not consistent: it has the receipt, but not the sending, of " + some(c.Orphans) + "."
	}
	if len(c.InTransit) == 0 {
		return "The cut is consistent, with no message in transit."
	}
	return fmt.Sprintf("The cut is consistent. In transit: %s.", some(c.InTransit))
}

func some(messages []Message) string {
	const most = 4
	text := messages[0].String()
	for _, m := range messages[1:min(most, len(messages))] {
		text += ", " + m.String()
	}
	if len(messages) > most {
		text += fmt.Sprintf(" and %d more", len(messages)-most)
	}
	return text
}

// Timeline draws the cut. The orphans stand out or, if there are none, the messages in transit.
func (c *Cut) Timeline() plot.Timeline {
	title := "A consistent cut"
	if !c.Consistent() {
		title = "An inconsistent cut"
	}
	return c.draw(title, 0, nil)
}

// draw shows the run from a little before the cut to a little after it, and at least to the given time.
func (c *Cut) draw(title string, until int, hide func(sim.Event) bool) plot.Timeline {
	marked := map[int]bool{}
	serials := c.orphaned
	if c.Consistent() {
		serials = c.crossing
	}
	for _, serial := range serials {
		marked[serial] = true
	}
	from, to := c.window(until)
	at := func(time int) sim.Moment { return sim.Moment{Node: sim.NoNode, Time: max(0, min(time, c.run.End()))} }
	t := c.run.Draw(sim.View{
		Title: title, From: from, To: to,
		Marked: func(e sim.Event) bool { return marked[e.Serial] },
		Hide:   hide,
		Focus:  []sim.Moment{at(slices.Min(c.times)), at(slices.Max(c.times))},
	})
	line := plot.Cut{Label: "cut"}
	for lane := range t.Lanes {
		line.Times, line.Steps = append(line.Times, int64(c.times[lane])), append(line.Steps, c.before[lane]-1)
	}
	t.Cuts = []plot.Cut{line}
	for i, m := range t.Messages {
		if hide != nil && m.Type == "Marker" { // those that are left all have one number
			t.Messages[i].Label = ""
		}
	}
	t.Note = c.String() + " " + t.Note
	return t
}

// window returns the times to draw: those near the cut, with less of a margin where the figure may fill up.
func (c *Cut) window(until int) (from, to int) {
	from, to = slices.Min(c.times), max(until, slices.Max(c.times))
	margin := max(8, (to-from)/2)
	if c.run.Messages > plot.MaxMessages {
		margin = 2
	}
	return max(0, from-margin), to + margin
}

// Display draws [Cut.Timeline].
func (c *Cut) Display() display.Bundle { return show(c.Timeline(), c.String()) }

func show(t plot.Timeline, text string) display.Bundle {
	b := t.Display()
	b[display.Text] = text
	return b
}
