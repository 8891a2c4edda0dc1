// Package dag draws directed graphs without cycles. Its types mirror those of package plot, where they are documented.
package dag

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

type DAG struct {
	Title, Note string
	Nodes       []Node
	Edges       []frame.Link
	Kinds       frame.Kinds
}

type Node struct {
	Kind, Label, Detail string
	Marked              bool
}

func (n Node) hasText() bool { return n.Label != "" || n.Detail != "" }
func (n Node) isDot() bool   { return n.Kind == "" && !n.hasText() }

// Figure draws the graph.
func (d DAG) Figure() *frame.Figure {
	nodes := phrase.Count(len(d.Nodes), "node")
	for i, e := range d.Edges {
		if min(e.From, e.To) < 0 || max(e.From, e.To) >= len(d.Nodes) {
			frame.Fail("edge %d joins nodes %d and %d, of %s", i, e.From, e.To, nodes)
		}
	}
	l := newLayout(d)
	f := &frame.Figure{Title: d.Title, Note: d.Note, Width: l.width, Details: d.text()}
	f.Summary = nodes + ", " + phrase.Count(len(d.Edges), "edge")
	top := f.Legend(d.keys()) + 8
	f.Height = top + l.height
	for i := range l.spots {
		l.spots[i].Y += top
	}
	for _, marked := range []bool{false, true} { // The marked edges lie on top.
		for i, e := range d.Edges {
			if e.Marked == marked {
				l.drawEdge(&f.Canvas, l.routes[i], marked)
			}
		}
	}
	cutShort := 0
	for i, n := range d.Nodes {
		switch b := l.spots[i].Box; {
		case n.isDot() && n.Marked:
			f.Circle(b.Centre(), b.W/2, canvas.Alarm)
		case n.isDot():
			f.Circle(b.Centre(), b.W/2, canvas.Muted)
		default:
			drawBox(&f.Canvas, b, d.Kinds.Colour(n.Kind), n.Marked)
			if whole := n.drawText(&f.Canvas, b); !whole {
				cutShort++
			}
		}
	}
	if cutShort > 0 {
		f.Remark("There is no room for the whole text of %s.", phrase.Count(cutShort, "node"))
	}
	return f
}

// keys returns the legend, and gives each kind its colour.
func (d *DAG) keys() (keys []frame.Key) {
	listed := map[string]bool{"": true}
	for _, n := range d.Nodes {
		if n.isDot() {
			continue
		}
		colour := d.Kinds.Colour(n.Kind)
		if !listed[n.Kind] {
			listed[n.Kind] = true
			sample := func(out *canvas.Canvas, p geom.Point) { drawBox(out, geom.Around(p, 22, 14), colour, false) }
			keys = append(keys, frame.Key{Label: n.Kind, Width: 22, Sample: sample})
		}
	}
	if slices.ContainsFunc(d.Nodes, func(n Node) bool { return n.Marked }) {
		sample := func(out *canvas.Canvas, p geom.Point) { out.Arrow(frame.SampleLine(p), canvas.Alarm, 2) }
		keys = append(keys, frame.Key{Label: "critical path", Width: frame.KeyWidth, Sample: sample})
	}
	return keys
}

func drawBox(out *canvas.Canvas, b geom.Box, colour canvas.Colour, marked bool) {
	outline := canvas.Outlined(colour, 1)
	if marked {
		outline = canvas.Outlined(canvas.Alarm, min(2.5, max(1.2, b.W/6)))
	}
	out.Rect(b, canvas.Paper, canvas.Rounded(4))
	out.Rect(b, colour, outline, canvas.FillOpacity(0.3), canvas.Rounded(4))
}

// drawText writes the label over the detail, and reports whether both fit into the box.
func (n Node) drawText(out *canvas.Canvas, b geom.Box) (whole bool) {
	whole = true
	write := func(text string, offset, boldness float64, weight canvas.Option) {
		fitted := words.Clip(text, frame.SmallSize*boldness, b.W-2)
		whole = whole && fitted == words.OneLine(text)
		if fitted != "…" {
			out.Text(b.Centre().Plus(geom.Pt(0, offset)), frame.SmallSize, fitted, canvas.Centred, weight)
		}
	}
	apart := 0.0
	if n.Label != "" && n.Detail != "" {
		apart = 7.5
	}
	write(n.Label, -apart, words.BoldWidth, canvas.Bold)
	write(n.Detail, apart, 1, nil)
	return whole
}

// drawEdge draws a line through the spots of a route, with an arrowhead if there is room.
func (l *layout) drawEdge(out *canvas.Canvas, route []int, marked bool) {
	colour, width := canvas.Muted, 1.0
	if marked {
		colour, width = canvas.Alarm, 2
	}
	from, to := l.spots[route[0]].Box, l.spots[route[len(route)-1]].Box
	path := geom.From(geom.Pt(from.Centre().X, from.Bottom()))
	for _, i := range route[1 : len(route)-1] {
		b := l.spots[i].Box
		path = path.LineTo(geom.Pt(b.Centre().X, b.Y)).LineBy(0, b.H)
	}
	lean := max(-0.4, min(0.4, (path.End().X-to.Centre().X)/300)) // spreads the arrowheads along the top of the box
	end := geom.Pt(to.Centre().X+lean*to.W, to.Y)
	if l.pitch < 30 || to.W < 10 {
		out.Stroke(path.LineTo(end), colour, width)
		return
	}
	if len(path) > 1 {
		out.Stroke(path, colour, width)
	}
	out.Arrow(geom.Bent(path.End(), end, 0), colour, width)
}

// text lists the marked nodes.
func (d DAG) text() string {
	const most = 24
	var marked []string
	for i, n := range d.Nodes {
		if n.Marked && !n.isDot() {
			name := words.Brief(cmp.Or(n.Label, n.Kind, strconv.Itoa(i)))
			if n.Detail != "" {
				name += " (" + words.Brief(n.Detail) + ")"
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
