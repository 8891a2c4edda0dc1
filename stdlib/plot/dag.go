package plot

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/stdlib/display"
)

// A DAG is a directed graph without cycles, such as tasks and their dependences. It is drawn in layers, with the edges pointing down.
// Labels are left out where there is no room for them.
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

func (n DAGNode) isDot() bool { return n.Kind == "" && n.Label == "" && n.Detail == "" }

// Display draws the graph.
func (d DAG) Display() display.Bundle {
	if len(d.Nodes) > MaxDAGNodes || len(d.Edges) > MaxDAGEdges {
		fail("a DAG may have %d nodes and %d edges, and this has %d and %d", MaxDAGNodes, MaxDAGEdges, len(d.Nodes), len(d.Edges))
	}
	for i, e := range d.Edges {
		if min(e.From, e.To) < 0 || max(e.From, e.To) >= len(d.Nodes) {
			fail("edge %d joins nodes %d and %d, of %s", i, e.From, e.To, count(len(d.Nodes), "node"))
		}
	}
	f := &figure{title: d.Title, note: d.Note, summary: count(len(d.Nodes), "node") + ", " + count(len(d.Edges), "edge"), details: d.text()}
	l := newDAGLayout(d)
	f.width = l.width
	colours := slices.Clone(d.Kinds)
	var keys []key
	colourOf := func(kind string) string {
		if !slices.Contains(colours, kind) {
			colours = append(colours, kind)
		}
		colour := palette[slices.Index(colours, kind)%len(palette)]
		if kind != "" && !slices.ContainsFunc(keys, func(k key) bool { return k.label == kind }) {
			keys = append(keys, key{kind, 22, func(s *svg, p point) { drawDAGBox(s, around(p, 22, 14), colour, false) }})
		}
		return colour
	}
	for _, n := range d.Nodes {
		if !n.isDot() {
			colourOf(n.Kind)
		}
	}
	if slices.ContainsFunc(d.Nodes, func(n DAGNode) bool { return n.Marked }) {
		keys = append(keys, key{"critical path", keyWidth, func(s *svg, p point) { s.arrow(sampleLine(p), alarm, 2, "") }})
	}
	top := f.legend(keys) + 8
	f.height = top + l.height
	l.shift(top)
	for _, marked := range []bool{false, true} {
		for i, e := range d.Edges {
			if e.Marked == marked {
				l.drawEdge(&f.svg, l.routes[i], marked)
			}
		}
	}
	for i, n := range d.Nodes {
		if b := l.spots[i].box; n.isDot() {
			f.circle(b.centre(), b.w/2, map[bool]string{false: muted, true: alarm}[n.Marked], "")
		} else {
			drawDAGBox(&f.svg, b, colourOf(n.Kind), n.Marked)
			n.drawText(&f.svg, b)
		}
	}
	return measuredIf(d.Measured, f.bundle())
}

func (d DAG) String() string { return d.Display()[display.Text] }

func drawDAGBox(s *svg, b box, colour string, marked bool) {
	s.rect(b, paper, ` rx="4"`)
	outline := outlined(colour, 1)
	if marked {
		outline = outlined(alarm, min(2.5, max(1.2, b.w/6)))
	}
	s.rect(b, colour, outline+` fill-opacity=".3" rx="4"`)
}

func (n DAGNode) drawText(s *svg, b box) {
	fits := func(text string) bool { return text != "" && b.h >= 14 && textWidth(text, smallSize) <= b.w-2 }
	label := n.Label
	if b.w > 50 {
		label = clip(label, smallSize*boldWidth, b.w-4)
	}
	switch up := (point{0, 7.5}); {
	case fits(label) && fits(n.Detail) && b.h >= 30:
		s.text(b.centre().minus(up), smallSize, label, centred+bold)
		s.text(b.centre().plus(up), smallSize, n.Detail, centred)
	case fits(label):
		s.text(b.centre(), smallSize, label, centred+bold)
	case label == "" && fits(n.Detail):
		s.text(b.centre(), smallSize, n.Detail, centred)
	}
}

// drawEdge draws a line through the spots of a route, with an arrowhead if there is room.
func (l *dagLayout) drawEdge(s *svg, route []int, marked bool) {
	colour, width := muted, 1.0
	if marked {
		colour, width = alarm, 2
	}
	from, to := l.spots[route[0]].box, l.spots[route[len(route)-1]].box
	points := []point{{from.centre().x, from.y + from.h}}
	for _, i := range route[1 : len(route)-1] {
		b := l.spots[i].box
		points = append(points, point{b.centre().x, b.y}, point{b.centre().x, b.y + b.h})
	}
	last := points[len(points)-1]
	lean := max(-0.4, min(0.4, (last.x-to.centre().x)/300)) // spreads the arrowheads along the top of the box
	end := point{to.centre().x + lean*to.w, to.y}
	if len(points) > 1 {
		s.stroke(polyline(points...), colour, width, "")
	}
	if l.pitch < 30 || to.w < 10 {
		s.stroke(polyline(last, end), colour, width, "")
	} else {
		s.arrow(bent(last, end, 0), colour, width, "")
	}
}

// text lists the marked nodes.
func (d DAG) text() string {
	const most = 24
	var marked []string
	for i, n := range d.Nodes {
		if n.Marked && !n.isDot() {
			name := brief(cmp.Or(n.Label, n.Kind, strconv.Itoa(i)))
			if n.Detail != "" {
				name += " (" + brief(n.Detail) + ")"
			}
			marked = append(marked, name)
		}
	}
	if len(marked) > most {
		marked = append(marked[:most], "…")
	}
	if len(marked) == 0 {
		return ""
	}
	return "critical path: " + strings.Join(marked, " → ")
}
