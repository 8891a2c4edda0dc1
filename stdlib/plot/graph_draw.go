package plot

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/gophernb/gophernb/stdlib/display"
)

// Display draws the graph, with its last step as the picture.
// It panics, with the reason, if an edge or an element of the run is on no node.
func (g Graph) Display() display.Bundle { return g.figure().bundle() }

// String describes the graph.
func (g Graph) String() string { return g.Display()[display.Text] }

// At returns g with the step at a time as its picture, such as for a slide.
func (g Graph) At(time int64) Graph {
	g.at = &time
	return g
}

// A network is a graph that is being drawn.
type network struct {
	layout
	f        *figure
	run      Timeline
	style    runStyle
	centre   point
	cramped  bool    // there is no room for an arrow and its label between two nodes
	radius   float64 // of a node
	frames   []int64 // their times
	captionY float64
	shown    int // the frame of the picture
}

func (g Graph) figure() *figure {
	n := &network{f: &figure{title: g.Title}, run: g.window()}
	f := n.f
	var edges []Edge
	seen := map[Edge]bool{}
	for i, e := range g.Edges {
		if min(e.From, e.To) < 0 || max(e.From, e.To) >= len(g.Nodes) {
			fail("edge %d links nodes %d and %d, but the graph has %s", i, e.From, e.To, count(len(g.Nodes), "node"))
		}
		if !g.Directed {
			e = Edge{min(e.From, e.To), max(e.From, e.To)}
		}
		if n.run.hasLane(e.From) && n.run.hasLane(e.To) && !seen[e] {
			edges, seen[e] = append(edges, e), true
		}
	}
	n.layout, n.style = arrange(len(n.run.Lanes), edges), newRunStyle(&n.run)
	f.summary = fmt.Sprintf("graph of %s and %s", count(len(n.run.Lanes), "node"), count(len(edges), "link"))
	n.fit(g.Run != nil)
	n.drawEdges(edges, g.Directed)
	for _, p := range n.places {
		f.circle(p, n.radius, paper, "")
	}
	if g.Run != nil {
		n.chooseFrames(g.at)
		n.drawRun()
		f.summary += ", in " + count(len(n.frames), "step")
	}
	n.drawNodes()
	f.note = n.run.Note
	return f
}

// window returns the part of the run that is drawn, on the nodes that are drawn.
func (g Graph) window() Timeline {
	var run Timeline
	if g.Run != nil {
		if run = *g.Run; len(run.Lanes) > len(g.Nodes) || len(run.Lanes) < min(len(g.Nodes), MaxGraphNodes) {
			fail("the graph has %s, but its run has %s", count(len(g.Nodes), "node"), count(len(run.Lanes), "lane"))
		}
	}
	if run.Note == "" || len(run.Lanes) == len(g.Nodes) {
		run.Lanes = g.Nodes
	} else { // the note tells of the nodes that are missing
		run.Lanes = g.Nodes[:len(run.Lanes)]
	}
	return run.window(MaxGraphNodes, MaxGraphMessages)
}

// fit scales the layout to pixels, below the legend and the caption.
func (n *network) fit(withRun bool) {
	const roomAround = 64.0
	bounds := enclosing(n.places)
	largest := 300 + 6*float64(len(n.places))
	zoom := min(210, 800/max(bounds.w, 0.01), largest/max(bounds.h, 0.01))
	closest := math.Inf(1)
	for i, p := range n.places {
		for _, q := range n.places[:i] {
			closest = min(closest, p.minus(q).length()*zoom)
		}
	}
	n.radius, n.cramped = min(22, max(7, min(closest*0.36, 6+closest*0.17))), closest < 80
	n.f.width = min(timelineWidth, wholePixels(max(660, bounds.w*zoom+4*roomAround)))
	top := 0.0
	if withRun {
		top = n.f.legend(n.style.keys(&n.run, false)) + 22
		n.captionY = top - 4
	}
	n.f.height = top + bounds.h*zoom + 2*roomAround
	shift := point{n.f.width / 2, (top + n.f.height) / 2}.minus(bounds.centre().times(zoom))
	for i, p := range n.places {
		n.places[i] = p.times(zoom).plus(shift)
	}
	n.centre = shift
}

// link returns the curve from one node to another, so many pixels to the left of their edge.
func (n *network) link(from, to int, offset float64) arc {
	a, b := n.places[from], n.places[to]
	if from == to {
		out := n.outward(from)
		side, base := out.left().times(n.radius*0.7), a.plus(out.times(n.radius*0.75))
		return bent(base.plus(side), base.minus(side), 20+offset)
	}
	bulge := 0.0
	if size := len(n.places); n.round && size > 2 && ((from+1)%size == to || (to+1)%size == from) {
		if bulge = a.minus(n.centre).length() - a.towards(b, 0.5).minus(n.centre).length(); (from+1)%size != to {
			bulge = -bulge
		}
	} else if !n.round {
		bulge = n.detour(a, b)
	}
	shift := b.minus(a).unit().left().times(offset)
	free := math.Sqrt(max(n.radius*n.radius-offset*offset, 0)) + 3
	return bent(a.plus(shift), b.plus(shift), bulge).trim(free, free)
}

// detour returns how far an edge has to bulge so that it does not seem to end at a node on its way.
func (n *network) detour(a, b point) float64 {
	length, along := b.minus(a).length(), b.minus(a).unit()
	for _, p := range n.places {
		d := p.minus(a)
		share, left := (d.x*along.x+d.y*along.y)/length, d.x*along.y-d.y*along.x
		if clearance := n.radius + 7; share > 0.15 && share < 0.85 && math.Abs(left) < clearance {
			return (left - math.Copysign(clearance, left)) / (4 * share * (1 - share))
		}
	}
	return 0
}

// outward returns the direction in which a node has room for a label.
func (n *network) outward(node int) point {
	if n.round {
		return n.places[node].minus(n.centre).unit()
	}
	return point{1, 1}.unit()
}

func (n *network) drawEdges(edges []Edge, directed bool) {
	path := ""
	for _, e := range edges {
		switch {
		case !directed:
			path += n.link(e.From, e.To, 0).path()
		case e.From != e.To && slices.Contains(edges, Edge{e.To, e.From}):
			n.f.arrow(n.link(e.From, e.To, 3), rule, 1.2, "")
		default:
			n.f.arrow(n.link(e.From, e.To, 0), rule, 1.5, "")
		}
	}
	n.f.stroke(path, rule, min(1.5, max(0.4, 60/float64(len(edges)+1))), "")
}

// drawNodes draws outlines and names, which lie above the states.
func (n *network) drawNodes() {
	size := min(16, n.radius*1.1)
	for _, name := range n.run.Lanes {
		size = max(min(9, size), min(size, 1.75*n.radius/textWidth(name, boldWidth)))
	}
	for i, p := range n.places {
		n.f.circle(p, n.radius, "none", outlined(muted, 1.5))
		name, attributes := clip(n.run.Lanes[i], size, 90), centred+bold
		if textWidth(name, size*boldWidth) > 2*n.radius {
			attributes += halo
		}
		n.f.text(p, size, name, attributes)
	}
}

// chooseFrames makes a frame of each time at which something happens, and shows the last one up to a time.
func (n *network) chooseFrames(at *int64) {
	n.frames = []int64{n.run.Start}
	for _, e := range n.run.events() {
		n.frames = append(n.frames, e.time)
	}
	for _, m := range n.run.Messages {
		if n.run.hasTime(m.Arrived) {
			n.frames = append(n.frames, m.Arrived)
		}
	}
	slices.Sort(n.frames)
	if n.frames = slices.Compact(n.frames); len(n.frames) > MaxFrames {
		n.frames = n.frames[:MaxFrames]
		n.run.Note = sentences(n.run.Note, fmt.Sprintf("The steps end at %s %s.", n.run.clock(), instant(n.frames[MaxFrames-1])))
	}
	if n.shown = len(n.frames) - 1; at != nil {
		if !n.run.hasTime(*at) || len(n.frames) == MaxFrames && *at > n.frames[n.shown] {
			fail("the graph shows %s %d to %d, not %d", n.run.clock(), n.run.Start, n.frames[n.shown], *at)
		}
		n.shown = n.after(*at) - 1
	}
}

// from returns the first frame at or after a time.
func (n *network) from(time int64) int {
	i, _ := slices.BinarySearch(n.frames, time)
	return i
}

// after returns the first frame after a time.
func (n *network) after(time int64) int {
	return sort.Search(len(n.frames), func(i int) bool { return n.frames[i] > time })
}

// during puts what draw writes into the frames from first up to, but not including, end.
func (n *network) during(first, end int, draw func()) {
	if first >= end {
		return
	}
	attributes := fmt.Sprintf(` data-f="%d %d"`, first, end-1)
	if n.shown < first || n.shown >= end {
		attributes += ` display="none"`
	}
	n.f.group(attributes, draw)
}
