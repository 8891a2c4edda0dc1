package par

import (
	"math/big"

	"github.com/gophernb/gophernb/stdlib/plot"
)

// DAG draws the work and what it must wait for, with the critical path marked.
// A task that forks or waits has a node for each part. Edges that follow from other edges are left out.
func (w *Workload) DAG() plot.DAG {
	a := w.analysis()
	dag := plot.DAG{Title: w.summary(), Measured: w.tape.timed}
	critical := map[int32]bool{}
	for _, id := range a.path {
		critical[id] = true
	}
	// Both hold sets of drawn nodes. For a node of the graph, sources has the drawn nodes that lead to it without
	// passing another drawn node. For a drawn node, ancestors has all drawn nodes that lead to it.
	sources, ancestors := map[int32]*big.Int{0: new(big.Int)}, []*big.Int{}
	lastCritical := -1
	for _, id := range a.order {
		n, from := a.nodes[id], sources[id]
		delete(sources, id)
		implied := new(big.Int)
		for _, i := range members(from) {
			implied.Or(implied, ancestors[i])
		}
		direct := members(new(big.Int).AndNot(from, implied))
		if drawn := len(dag.Nodes); id == 0 || n.isBox() || n.isJunction(len(direct)) {
			if drawn == plot.MaxDAGNodes || len(dag.Edges)+len(direct) > plot.MaxDAGEdges {
				dag.Note = "Only the beginning is drawn. Work and span are those of the whole."
				break
			}
			for _, i := range direct {
				dag.Edges = append(dag.Edges, plot.Link{From: i, To: drawn, Marked: critical[id] && i == lastCritical})
			}
			if critical[id] {
				lastCritical = drawn
			}
			shown := plot.DAGNode{Marked: critical[id]}
			if n.isBox() {
				shown.Kind, shown.Label, shown.Detail = n.kind, n.String(), w.amount(n.cost)
			}
			dag.Nodes = append(dag.Nodes, shown)
			dag.Kinds = append(dag.Kinds, shown.Kind)
			ancestors = append(ancestors, implied.Or(implied, from))
			from = new(big.Int).SetBit(new(big.Int), drawn, 1)
		}
		for _, next := range n.successors {
			if sources[next] == nil {
				sources[next] = new(big.Int)
			}
			sources[next].Or(sources[next], from)
		}
	}
	dag.Kinds = colourOrder(dag.Kinds)
	return withoutStem(dag)
}

// isBox reports whether n is drawn as a box: it has work, or begins a task with a name.
func (n node) isBox() bool { return n.cost > 0 || n.isTask && n.name != "" }

// isJunction reports whether n, with the given number of edges into it, is worth drawing as a dot.
// It is if it saves edges, or if it joins the ends of the graph.
func (n node) isJunction(edgesIn int) bool {
	return edgesIn > 2 && len(n.successors) > 1 || edgesIn > 1 && len(n.successors) == 0
}

func members(set *big.Int) (indices []int) {
	for i := range set.BitLen() {
		if set.Bit(i) == 1 {
			indices = append(indices, i)
		}
	}
	return indices
}

// withoutStem removes the first node if it is a dot that leads to one other only.
func withoutStem(dag plot.DAG) plot.DAG {
	var edges []plot.Link
	for _, e := range dag.Edges {
		if e.From > 0 {
			edges = append(edges, plot.Link{From: e.From - 1, To: e.To - 1, Marked: e.Marked})
		}
	}
	if dag.Nodes[0].Kind == "" && len(edges) == len(dag.Edges)-1 {
		dag.Nodes, dag.Edges = dag.Nodes[1:], edges
	}
	return dag
}
