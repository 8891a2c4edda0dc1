package sim

import (
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// Display draws the timeline, with the summary around it. Of a failed run it draws what led to the failure.
func (r *Result) Display() display.Bundle {
	var t plot.Timeline
	if r.failure != nil {
		t = r.failure.timeline()
	} else {
		t = r.Timeline()
	}
	details := r.details()
	t.Note = strings.TrimSpace(details + " " + t.Note)
	b := t.Display()
	b[display.Text] = t.Title + ". " + details
	return b
}

// Timeline returns the run as a space-time diagram. Of a large run it has the first nodes and the beginning.
func (r *Result) Timeline() plot.Timeline {
	return r.newSketch(View{IDs: r.first(plot.MaxLanes), To: r.keptEnd()}, plot.MaxMessages).draw()
}

// Window returns the timeline between two times, of the given nodes or else the first ones. It stops early where it
// would be too crowded. If that part of the trace was not kept, Window replays the run, and panics with an [*Error]
// if the replay differs.
func (r *Result) Window(from, to int, ids ...int) plot.Timeline {
	return r.draw("Window", View{From: from, To: to, IDs: ids}, plot.MaxMessages)
}

// Graph returns the network with a slider that steps through the run.
// Of a long run it has the beginning, or else the steps that led to the run's failure.
func (r *Result) Graph() plot.Graph {
	ids := r.first(plot.MaxGraphNodes)
	t := r.newSketch(View{IDs: ids, To: r.keptEnd()}, plot.MaxGraphMessages).draw()
	if e := r.failure; e != nil && t.End < int64(r.end) && e.whyOutOfReach() == "" {
		end := View{IDs: ids, To: r.end, Focus: e.moments()[:1]}
		// A replay that differs from the run leaves the beginning, whose note says which times it has.
		_ = catch(func() { t = r.newSketch(end, plot.MaxGraphMessages).draw() })
	}
	g := r.net.figure()
	g.Title, g.Run = t.Title, &t
	return g
}

// Display draws the network. It panics with an [*Error] if the scenario is invalid.
func (s Scenario) Display() display.Bundle { return s.network().figure().Display() }

func (g *network) figure() plot.Graph {
	f := plot.Graph{Title: "A" + g.String()[1:], Nodes: names(g.ids)}
	shown := int32(min(len(g.ids), plot.MaxGraphNodes))
	for i := range shown {
		for k := 0; k < g.degree(i) && g.neighbor(i, k) < i; k++ {
			f.Edges = append(f.Edges, plot.Edge{From: int(g.neighbor(i, k)), To: int(i)})
		}
	}
	return f
}

func names(ids []int) []string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = strconv.Itoa(id)
	}
	return names
}

// labels returns what figures call the nodes.
func (r *Result) labels(ids []int) []string {
	labels := names(ids)
	for i, id := range ids {
		if named, ok := r.member(id).node.(NodeNamer); ok && named.NodeName() != "" {
			labels[i] += " " + named.NodeName()
		}
	}
	return labels
}

func (r *Result) first(n int) []int { return r.net.ids[:min(n, len(r.net.ids))] }

// keptEnd returns the last time up to which the first nodes can be drawn with no replay, if there is one.
func (r *Result) keptEnd() int {
	if r.frontBefore > 1 {
		return min(r.end, r.frontBefore-1)
	}
	return r.end
}
