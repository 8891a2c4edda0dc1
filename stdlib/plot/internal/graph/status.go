package graph

import (
	"fmt"
	"slices"

	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/run"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

// A remark is a line beside a node, with a symbol or the colour of a held message.
type remark struct {
	text   string
	colour canvas.Colour
	kind   run.MarkKind
}

const lineHeight, symbolWidth, remarkWidth = 17.0, 18.0, 100.0

// remarks returns what is written beside a node at a time.
func (n *network) remarks(node int, now int64) []remark {
	all := n.marksAt(node, now)
	for _, h := range n.run.Holds {
		if h.From.Lane != node || h.Type == "" {
			continue
		}
		text := words.Clip(h.Label, frame.LabelSize, remarkWidth)
		if h.From.Time <= now && now < h.To.Time {
			all = append(all, remark{text: text, colour: n.style.Colour(h.Type)})
		} else if h.To.Time == now && h.Cancelled {
			all = append(all, remark{text: text, kind: run.Drop})
		}
	}
	if n.radius < 12 { // Small nodes are close together, so each has only its most lasting remark.
		return all[:min(len(all), 1)]
	}
	if len(all) > 3 {
		all = append(all[:2], remark{text: fmt.Sprintf("and %d more", len(all)-2)})
	}
	return all
}

// marksAt returns a node's marks that last until a time, and then its other marks of that time.
// Decisions, crashes, failures and pauses last until a restart, and a pause also ends when the node resumes.
func (n *network) marksAt(node int, now int64) []remark {
	var lasting, passing []remark
	forget := func(kind run.MarkKind) {
		lasting = slices.DeleteFunc(lasting, func(old remark) bool { return old.kind == kind })
	}
	for _, m := range n.run.Marks {
		if m.Lane != node || m.Time > now {
			continue
		}
		r := remark{text: words.Clip(m.Label, frame.LabelSize, remarkWidth), kind: m.Kind}
		switch m.Kind {
		case run.Decision, run.Crash, run.Failure, run.Pause:
			forget(m.Kind)
			lasting = append(lasting, r)
			continue
		case run.Restart:
			lasting = nil
		case run.Resume:
			forget(run.Pause)
		}
		if m.Time == now {
			passing = append(passing, r)
		}
	}
	return append(lasting, passing...)
}

// drawStatus draws a node's remarks, once for each stretch of frames in which they stay the same.
func (n *network) drawStatus(node int) {
	for first := 0; first < len(n.frames); {
		remarks, end := n.remarks(node, n.frames[first]), first+1
		for end < len(n.frames) && slices.Equal(remarks, n.remarks(node, n.frames[end])) {
			end++
		}
		if len(remarks) > 0 {
			box := n.remarksBox(node, remarks)
			n.labels = append(n.labels, label{box, first, end})
			n.during(first, end, func() { n.drawRemarks(box, remarks) })
		}
		first = end
	}
}

func (n *network) remarksBox(node int, remarks []remark) geom.Box {
	width, height := 0.0, lineHeight*float64(len(remarks))
	for _, r := range remarks {
		width = max(width, symbolWidth+words.Width(r.text, frame.LabelSize))
	}
	distance := n.radius + 3
	if n.cramped && n.round { // The arrows run outside the nodes.
		distance += 9
	}
	return geom.Around(beside(n.places[node], n.outward(node), distance, width, height), width, height)
}

func (n *network) drawRemarks(box geom.Box, remarks []remark) {
	p := geom.Pt(box.X+symbolWidth/2, box.Y+lineHeight/2)
	for _, r := range remarks {
		run.DrawMark(&n.f.Canvas, r.kind, p)
		if r.colour != "" {
			n.f.Rect(geom.Around(p, 12, run.HoldWidth), r.colour)
		}
		n.f.Text(p.Plus(geom.Pt(symbolWidth/2, 0)), frame.LabelSize, r.text, canvas.Halo)
		p.Y += lineHeight
	}
}
