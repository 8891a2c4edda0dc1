package plot

import (
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot/internal/graph"
)

// A Graph draws nodes and their links. A ring is drawn as a circle, clockwise in the order of Nodes.
// With a Run, a slider steps through the times at which something happens.
//
// A graph of more than [MaxGraphNodes] nodes shows the first ones, and says so.
type Graph struct {
	Title string
	Nodes []string
	Edges []Edge
	// Directed puts an arrowhead on each edge. Otherwise an edge and its reverse are one line.
	Directed bool
	// Run, if not nil, is what happens on the graph. Its lanes are the nodes, in the same order;
	// it may lack those that are not drawn.
	// The first [MaxFrames] steps are drawn, or the last if the run ends in a [Failure].
	Run *Timeline

	at *int64 // the time of the picture
}

// The most that a [Graph] draws.
const (
	MaxGraphNodes    = 64
	MaxFrames        = 200
	MaxGraphMessages = 500 // in all frames together
)

// An Edge links two nodes of a [Graph], given by index.
type Edge struct{ From, To int }

// Display draws the graph, with its last step as the picture.
// It panics, with the reason, if an edge or an element of the run is on no node.
func (g Graph) Display() display.Bundle {
	input := graph.Graph{
		Title: g.Title, Nodes: g.Nodes, Directed: g.Directed, At: g.at,
		Edges:  converted(g.Edges, func(e Edge) graph.Edge { return graph.Edge(e) }),
		Limits: limits(MaxGraphNodes, MaxGraphMessages), MaxFrames: MaxFrames,
	}
	if g.Run != nil {
		input.Run = g.Run.run()
	}
	return input.Draw().Bundle()
}

// String describes the graph.
func (g Graph) String() string { return g.Display()[display.Text] }

// At returns g with the step at a time as its picture, such as for a slide.
func (g Graph) At(time int64) Graph {
	g.at = &time
	return g
}
