// Package graph draws nodes and their links, and the frames of a run on them.
package graph

import (
	"fmt"
	"math"
	"slices"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/run"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

// A Graph is a plot.Graph with its limits.
type Graph struct {
	Title     string
	Nodes     []string
	Edges     []Edge
	Directed  bool
	Run       *run.Run // or nil
	At        *int64   // the time of the picture, or nil for the last frame
	Limits    run.Limits
	MaxFrames int
}

// An Edge links two nodes, given by index.
type Edge struct{ From, To int }

// A network is a graph that is being drawn.
type network struct {
	layout
	f        *frame.Figure
	run      *run.Run
	style    *run.Style
	edges    []Edge
	labels   []label // those beside nodes and arrows so far
	centre   geom.Point
	cramped  bool    // there is no room for an arrow and its full label between two nodes
	radius   float64 // of a node
	frames   []int64 // their times
	captionY float64
	shown    int // the frame of the picture
}

// Draw draws the graph. It panics if an edge or an element of the run is on no node.
func (g Graph) Draw() *frame.Figure {
	w := g.window()
	edges := g.edgesIn(w)
	f := &frame.Figure{Title: g.Title, Note: w.Note}
	n := &network{f: f, run: w, edges: edges, layout: arrange(len(w.Lanes), edges), style: run.NewStyle(w)}
	f.Summary = fmt.Sprintf("graph of %s and %s", phrase.Count(len(w.Lanes), "node"), phrase.Count(len(edges), "link"))
	n.fit(g.Run != nil)
	n.drawEdges(g.Directed)
	for _, p := range n.places {
		f.Circle(p, n.radius, canvas.Paper)
	}
	if g.Run != nil {
		n.chooseFrames(g.At, g.MaxFrames)
		n.drawRun()
		f.Summary += ", in " + phrase.Count(len(n.frames), "step")
	}
	n.drawNodes()
	return f
}

// window returns the part of the run that is drawn, on the nodes that are drawn.
func (g Graph) window() *run.Run {
	var r run.Run
	if g.Run != nil {
		r = *g.Run
		if len(r.Lanes) > len(g.Nodes) || len(r.Lanes) < min(len(g.Nodes), g.Limits.Lanes) {
			frame.Fail("the graph has %s, but its run has %s",
				phrase.Count(len(g.Nodes), "node"), phrase.Count(len(r.Lanes), "lane"))
		}
	}
	if r.Note == "" {
		r.Lanes = g.Nodes
	} else { // The run's own note tells of any nodes that it lacks.
		r.Lanes = g.Nodes[:len(r.Lanes)]
	}
	return r.Window(g.Limits)
}

// edgesIn returns the distinct edges between the nodes of a window.
func (g Graph) edgesIn(w *run.Run) (edges []Edge) {
	seen := map[Edge]bool{}
	for i, e := range g.Edges {
		if min(e.From, e.To) < 0 || max(e.From, e.To) >= len(g.Nodes) {
			frame.Fail("edge %d links nodes %d and %d, but the graph has %s",
				i, e.From, e.To, phrase.Count(len(g.Nodes), "node"))
		}
		if !g.Directed {
			e = Edge{min(e.From, e.To), max(e.From, e.To)}
		}
		if w.HasLane(e.From) && w.HasLane(e.To) && !seen[e] {
			seen[e] = true
			edges = append(edges, e)
		}
	}
	return edges
}

// fit scales the layout to pixels, below the legend and the caption.
func (n *network) fit(withRun bool) {
	const roomAround = 64.0
	bounds := enclosing(n.places)
	width, height := max(bounds.W, 0.01), max(bounds.H, 0.01)
	closest := math.Inf(1)
	for i, p := range n.places {
		for _, q := range n.places[:i] {
			closest = min(closest, p.Minus(q).Length())
		}
	}
	zoom := min(210, 800/width, (300+6*float64(len(n.places)))/height)
	// The figure grows until neighbours are far enough apart for what is written at them.
	zoom = max(zoom, min(n.leastDistance()/closest, frame.MaxSide/2/max(width, height)))
	if !n.round { // The labels of two arrows may stand between two neighbours, if the figure still fits a page.
		zoom = max(zoom, min((2*n.widestMessage()+50)/closest, 680/width, 520/height))
	}
	closest *= zoom
	n.radius = min(22, max(7, min(closest*0.36, 6+closest*0.17)))
	n.cramped = closest < 80

	n.f.Width = geom.WholePixels(max(660, bounds.W*zoom+4*roomAround))
	top := 0.0
	if withRun {
		top = n.f.Legend(n.style.Legend(n.run, false).Keys) + 22
		n.captionY = top - 4
	}
	n.f.Height = top + bounds.H*zoom + 2*roomAround
	n.centre = geom.Pt(n.f.Width/2, (top+n.f.Height)/2).Minus(bounds.Centre().Times(zoom))
	for i, p := range n.places {
		n.places[i] = p.Times(zoom).Plus(n.centre)
	}
}

const (
	smallestName = 9.0   // the least size of a node's name
	nameWidth    = 200.0 // the most for a node's name
	messageWidth = 120.0 // the most for a message's label
)

// leastDistance returns how far apart nodes must be for their names and their decisions.
func (n *network) leastDistance() float64 {
	least := min(nameWidth, words.Widest(n.run.Lanes, smallestName*words.BoldWidth)) + 6
	for _, m := range n.run.Marks {
		if m.Kind == run.Decision {
			least = max(least, symbolWidth+min(remarkWidth, words.Width(m.Label, frame.LabelSize))+4)
		}
	}
	return least
}

func (n *network) widestMessage() (width float64) {
	for _, m := range n.run.Messages {
		width = max(width, words.Width(m.Label, frame.LabelSize))
	}
	return min(width, messageWidth)
}

// link returns the curve from one node to another, so many pixels to the left of their edge.
func (n *network) link(from, to int, offset float64) geom.Arc {
	a, b := n.places[from], n.places[to]
	if from == to {
		out := n.outward(from)
		side, base := out.Left().Times(n.radius*0.7), a.Plus(out.Times(n.radius*0.75))
		return geom.Bent(base.Plus(side), base.Minus(side), 20+offset)
	}
	size, bulge := len(n.places), 0.0
	toCircle := a.Minus(n.centre).Length() - a.Towards(b, 0.5).Minus(n.centre).Length()
	switch {
	case !n.round:
		bulge = n.detour(a, b)
	case size > 2 && (from+1)%size == to:
		bulge = toCircle
	case size > 2 && (to+1)%size == from:
		bulge = -toCircle
	}
	shift := b.Minus(a).Unit().Left().Times(offset)
	free := math.Sqrt(max(n.radius*n.radius-offset*offset, 0)) + 3
	return geom.Bent(a.Plus(shift), b.Plus(shift), bulge).Trim(free, free)
}

// detour returns how far an edge has to bulge so that it does not seem to end at a node on its way.
func (n *network) detour(a, b geom.Point) float64 {
	length, along := b.Minus(a).Length(), b.Minus(a).Unit()
	clearance := n.radius + 7
	for _, p := range n.places {
		d := p.Minus(a)
		share, left := (d.X*along.X+d.Y*along.Y)/length, d.X*along.Y-d.Y*along.X
		if share > 0.15 && share < 0.85 && math.Abs(left) < clearance {
			return (left - math.Copysign(clearance, left)) / (4 * share * (1 - share))
		}
	}
	return 0
}

// outward returns the direction in which a node has room for a label.
func (n *network) outward(node int) geom.Point {
	if n.round {
		return n.places[node].Minus(n.centre).Unit()
	}
	// Of eight directions, it is the first that is furthest from all the node's edges.
	var best geom.Point
	least := math.Inf(1)
	for _, direction := range []geom.Point{
		geom.Pt(1, 0), geom.Pt(-1, 0), geom.Pt(0, 1), geom.Pt(0, -1),
		geom.Pt(1, 1), geom.Pt(1, -1), geom.Pt(-1, 1), geom.Pt(-1, -1),
	} {
		direction, nearness := direction.Unit(), -1.0
		for _, e := range n.edges {
			if (e.From == node) != (e.To == node) {
				along := n.places[e.From+e.To-node].Minus(n.places[node]).Unit()
				nearness = max(nearness, along.X*direction.X+along.Y*direction.Y)
			}
		}
		if direction.X != 0 && direction.Y != 0 { // A label on a diagonal reaches further towards the neighbours.
			nearness += 0.15
		}
		if nearness < least-1e-6 {
			best, least = direction, nearness
		}
	}
	return best
}

func (n *network) drawEdges(directed bool) {
	var path geom.Path
	for _, e := range n.edges {
		switch {
		case !directed:
			path = append(path, n.link(e.From, e.To, 0).Path()...)
		case e.From != e.To && slices.Contains(n.edges, Edge{e.To, e.From}):
			n.f.Arrow(n.link(e.From, e.To, 3), canvas.Rule, 1.2)
		default:
			n.f.Arrow(n.link(e.From, e.To, 0), canvas.Rule, 1.5)
		}
	}
	n.f.Stroke(path, canvas.Rule, min(1.5, max(0.4, 60/float64(len(n.edges)+1))))
}

// drawNodes draws outlines and names, which lie above the states.
func (n *network) drawNodes() {
	size := min(16, n.radius*1.1)
	fitting := 1.75 * n.radius / words.Widest(n.run.Lanes, words.BoldWidth)
	size = min(size, max(smallestName, fitting))
	for i, p := range n.places {
		n.f.Circle(p, n.radius, canvas.None, canvas.Outlined(canvas.Muted, 1.5))
		name := words.Clip(n.run.Lanes[i], size, nameWidth)
		var halo canvas.Option
		if words.Width(name, size*words.BoldWidth) > 2*n.radius {
			halo = canvas.Halo
		}
		n.f.Text(p, size, name, canvas.Centred, canvas.Bold, halo)
	}
}
