package plot

import (
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot/internal/dag"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
)

// A DAG is a directed graph without cycles, such as tasks and their dependences.
// It is drawn in layers, with the edges pointing down, and as large as the texts of its nodes need.
type DAG struct {
	Title string
	Nodes []DAGNode
	// Edges join nodes by their indices. Marked edges and nodes show a path, such as the critical one.
	Edges []Link
	// Kinds, if given, hands out colours in this order, so that several figures agree.
	Kinds []string
	// Note is printed under the figure.
	Note string
	// Measured marks the figure as a measurement, as [display.Measurement] does.
	Measured bool
}

// The most that a [DAG] may have.
const (
	MaxDAGNodes = 300
	MaxDAGEdges = 1000
)

// A DAGNode is a box with a label over a detail. Kind chooses its colour. One that has none of the three is a dot.
type DAGNode struct {
	Kind, Label, Detail string
	Marked              bool
}

// Display draws the graph.
func (d DAG) Display() display.Bundle {
	if len(d.Nodes) > MaxDAGNodes || len(d.Edges) > MaxDAGEdges {
		frame.Fail("a DAG may have %d nodes and %d edges, and this has %d and %d",
			MaxDAGNodes, MaxDAGEdges, len(d.Nodes), len(d.Edges))
	}
	nodes := converted(d.Nodes, func(n DAGNode) dag.Node { return dag.Node(n) })
	f := dag.DAG{Title: d.Title, Note: d.Note, Nodes: nodes, Edges: internalLinks(d.Edges), Kinds: d.Kinds}.Figure()
	return measuredIf(d.Measured, f.Bundle())
}

// String gives the size of the graph and lists its marked nodes.
func (d DAG) String() string { return d.Display()[display.Text] }
