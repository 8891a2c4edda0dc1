package run

import (
	"cmp"
	"slices"
)

// mostLinks bounds the work of [Run.Order]. Beyond it, events that are not found to be related count as unknown.
const mostLinks = 100_000

// Order finds the happened-before relation among some events of a window of r. It follows all that r says,
// including the lanes and messages that the window leaves out.
//
// For each event it returns the indices of its direct causes among the events, from which all others follow.
// It also tells whether the order is complete, so that events which it does not relate are concurrent.
func (r *Run) Order(window *Run, events []Moment) (causes [][]int, complete bool) {
	links, complete := r.links(window)
	g := newGraph(events, reachable(links, len(window.Lanes)), len(window.Lanes))
	causes = make([][]int, len(events))
	for i, e := range events {
		causes[i] = g.directCauses(g.find(e))
	}
	return causes, complete
}

// links returns the pairs of moments within a window's times that follow each other across lanes.
func (r *Run) links(w *Run) (links []Cause, complete bool) {
	complete = r.AllCauses || len(r.Gaps) == 0
	add := func(before, after Moment) {
		switch {
		case before.Time < w.Start || after.Time > w.End:
		case len(links) == mostLinks:
			complete = false
		default:
			links = append(links, Cause{before, after})
		}
	}
	for i := range r.Source.sentBy(w.End) {
		if from, to := r.Source.Ends(i); from.Time > w.End || to.Time < w.Start {
			continue
		}
		if m := r.Source.Message(i); m.IsLoose() {
			complete = complete && r.AllCauses
		} else if m.Arrives() {
			add(m.From, m.To)
		}
	}
	for _, c := range r.Causes {
		add(c.Before, c.After)
	}
	for _, first := range w.Operations {
		for _, second := range w.Operations {
			if cmp.Or(cmp.Compare(first.To.Time, second.From.Time), cmp.Compare(first.To.Step, second.From.Step)) < 0 {
				add(first.To, second.From)
			}
		}
	}
	return links, complete
}

// reachable drops links that no chain from one of the first lanes can take, which in a large run are most.
func reachable(links []Cause, lanes int) []Cause {
	slices.SortFunc(links, func(a, b Cause) int {
		if a.Before.Time != b.Before.Time {
			return cmp.Compare(a.Before.Time, b.Before.Time)
		}
		return cmp.Compare(a.After.Time, b.After.Time)
	})
	reached := map[int]int64{} // by lane: the earliest time at which a chain may arrive
	var kept []Cause
	for _, link := range links {
		since, isReached := reached[link.Before.Lane]
		// Links that take no time may follow each other in any order, so all are kept.
		isInstant := link.Before.Time == link.After.Time
		if link.Before.Lane < lanes || isInstant || isReached && since <= link.Before.Time {
			kept = append(kept, link)
			if earlier, ok := reached[link.After.Lane]; !ok || link.After.Time < earlier {
				reached[link.After.Lane] = link.After.Time
			}
		}
	}
	return kept
}

// A graph has a node for each event, and for each other end of a link. The nodes are sorted by lane and then by time.
type graph struct {
	nodes  []node
	events []int // the node of each event
	lanes  int   // how many are drawn
}

type node struct {
	Moment
	event   int   // one more than the index of its event, or 0
	sources []int // the nodes that links lead from
	// past is a vector clock: for each lane that is drawn, the event field of the latest event before this node.
	past []int
}

func byLane(a, b Moment) int { return cmp.Or(cmp.Compare(a.Lane, b.Lane), a.Compare(b)) }

func newGraph(events []Moment, links []Cause, lanes int) *graph {
	moments := slices.Clone(events)
	for _, link := range links {
		moments = append(moments, link.Before, link.After)
	}
	slices.SortFunc(moments, byLane)
	g := &graph{lanes: lanes}
	for _, m := range slices.Compact(moments) {
		g.nodes = append(g.nodes, node{Moment: m})
	}
	for i, e := range events {
		g.events = append(g.events, g.find(e))
		g.nodes[g.events[i]].event = i + 1
	}
	for _, link := range links {
		after := &g.nodes[g.find(link.After)]
		after.sources = append(after.sources, g.find(link.Before))
	}
	return g
}

func (g *graph) find(m Moment) int {
	i, _ := slices.BinarySearchFunc(g.nodes, m, func(n node, m Moment) int { return byLane(n.Moment, m) })
	return i
}

// past returns the vector clock of node i.
func (g *graph) past(i int) []int {
	n := &g.nodes[i]
	if n.past != nil { // This also ends a cycle, which messages that take no time can form.
		return n.past
	}
	n.past = make([]int, g.lanes)
	if i > 0 && g.nodes[i-1].Lane == n.Lane {
		g.include(n.past, i-1)
	}
	for _, source := range n.sources {
		g.include(n.past, source)
	}
	return n.past
}

// include adds node i and its past to a vector clock.
func (g *graph) include(clock []int, i int) {
	for lane, event := range g.past(i) {
		clock[lane] = max(clock[lane], event)
	}
	if n := g.nodes[i]; n.event > 0 {
		clock[n.Lane] = max(clock[n.Lane], n.event)
	}
}

// directCauses returns the latest events in the past of node i, less those that are in the past of a later one.
func (g *graph) directCauses(i int) []int {
	latest := slices.Clone(g.past(i))
	slices.Sort(latest)
	causes, implied := []int{}, make([]int, g.lanes)
	for _, event := range slices.Backward(latest) {
		if event == 0 {
			break
		}
		if n := g.events[event-1]; implied[g.nodes[n].Lane] < event {
			causes = append(causes, event-1)
			g.include(implied, n)
		}
	}
	return causes
}
