package plot

import (
	"fmt"
	"math"
)

// A gantt is [Lanes] laid out. Its Names are those of the lanes that are drawn.
type gantt struct {
	Lanes
	f       figure
	window  valueRange
	area    box            // of the lanes
	pitch   float64        // from one lane to the next
	visible int            // how many spans are in view
	colours map[string]int // by kind
	edges   map[[2]int]int // by lane and colour: how far out an edging lies
}

const (
	ganttRow    = 27.0 // the height of a unit of time in upright lanes
	levelHeight = 56.0
)

func newGantt(l Lanes) *gantt {
	g := &gantt{Lanes: l, f: figure{title: l.Title, width: timelineWidth}, window: l.times(), colours: map[string]int{}, edges: map[[2]int]int{}}
	g.f.note = l.Note
	if len(l.Names) > MaxGanttLanes {
		g.Names = l.Names[:MaxGanttLanes]
		g.remark("The first %d of %s.", MaxGanttLanes, count(len(l.Names), "lane"))
	}
	if rows := g.window.hi - g.window.lo; l.Upright && rows > MaxUprightRows {
		g.window.hi = g.window.lo + MaxUprightRows
		g.remark("The first %d of %s rows.", MaxUprightRows, number(rows))
	}
	for _, kind := range l.Kinds {
		g.colourIndex(kind)
	}
	var keys []key
	longest, listed := 0.0, map[Span]bool{}
	for _, s := range l.Spans {
		if !g.shows(s) {
			continue
		}
		g.visible++
		if l.Upright {
			longest = max(longest, textWidth(s.Label, smallSize))
		}
		if sample := (Span{Kind: s.Kind, Shape: s.Shape, Marked: s.Marked && s.Shape == Hollow}); !listed[sample] {
			listed[sample] = true
			g.colourIndex(s.Kind)
			if s.Kind != "" {
				keys = append(keys, key{s.Kind, 22, func(out *svg, p point) {
					g.paint(out, sample, around(p, 22, [...]float64{Solid: 14, Thin: 4, Hollow: 14, Edging: 3}[s.Shape]))
				}})
			}
		}
	}
	widest, n := 0.0, float64(max(1, len(g.Names)))
	for _, name := range g.Names {
		widest = max(widest, min(140, textWidth(name, labelSize)*boldWidth))
	}
	if l.Upright {
		g.pitch = max(60, min(max(longest+52, widest+20, 130), 320, 1100/n))
		g.f.width = max(620, wholePixels(56+n*g.pitch+margin))
		g.area = box{56, g.f.legend(keys) + 32, n * g.pitch, (g.window.hi - g.window.lo) * ganttRow}
		return g
	}
	if len(l.Level.Values) > 0 {
		widest = max(widest, min(140, textWidth(l.Level.Name, labelSize)+24))
	}
	g.pitch = min(34, max(14, math.Floor(480/n)))
	left := margin + widest + 12
	g.area = box{left, g.f.legend(keys) + 6, g.f.width - left - 2*margin, n * g.pitch}
	return g
}

func (g *gantt) remark(format string, args ...any) {
	g.f.note = sentences(g.f.note, fmt.Sprintf(format, args...))
}

func (g *gantt) shows(s Span) bool {
	if s.From == s.To {
		return s.Lane < len(g.Names) && s.From >= g.window.lo && s.From <= g.window.hi
	}
	return s.Lane < len(g.Names) && s.To > g.window.lo && s.From < g.window.hi
}

func (g *gantt) colourIndex(kind string) int {
	i, ok := g.colours[kind]
	if !ok {
		i = len(g.colours)
		g.colours[kind] = i
	}
	return i
}

// along returns how many pixels from the start of the lanes a time lies.
func (g *gantt) along(time float64) float64 {
	share := min(1, max(0, scale{lo: g.window.lo, hi: g.window.hi}.share(time)))
	if g.Upright {
		return share * g.area.h
	}
	return share * g.area.w
}

// place returns the box of a span.
func (g *gantt) place(s Span) box {
	from, length := g.along(s.From), max(1.5, g.along(s.To)-g.along(s.From))
	thickness := g.pitch * 0.72
	if g.Upright {
		thickness = g.pitch - 36
	}
	side := (g.pitch - thickness) / 2
	switch s.Shape {
	case Thin:
		side, thickness = g.pitch/2-2, 4
	case Edging:
		side, thickness = side-5-4*float64(g.edge(s)%3), 3
	}
	side += float64(s.Lane) * g.pitch
	if g.Upright {
		return box{g.area.x + side, g.area.y + from + 2, thickness, max(1.5, length-4)}
	}
	return box{g.area.x + from, g.area.y + side, length, thickness}
}

// edge numbers the kinds of edging on each lane, so that they lie side by side.
func (g *gantt) edge(s Span) int {
	id := [2]int{s.Lane, g.colourIndex(s.Kind)}
	if _, ok := g.edges[id]; !ok {
		taken := 0
		for other := range g.edges {
			if other[0] == s.Lane {
				taken++
			}
		}
		g.edges[id] = taken
	}
	return g.edges[id]
}

func (g *gantt) paint(out *svg, s Span, b box) {
	colour := palette[g.colourIndex(s.Kind)%len(palette)]
	switch {
	case s.Shape == Hollow && s.Marked:
		out.rect(b, paper, outlined(alarm, 2)+dashed("5 3")+` rx="3"`)
		return
	case s.Shape == Hollow:
		out.rect(b, paper, outlined(colour, 1.4)+dashed("4 3")+` rx="3"`)
	case s.Shape != Solid || b.w < 4:
		out.rect(b, colour, "")
	default:
		out.rect(b, paper, ` rx="3"`)
		out.rect(b, colour, outlined(colour, 1)+` fill-opacity=".3" rx="3"`)
	}
	if s.Marked {
		out.rect(b, "none", outlined(alarm, 2.5)+` rx="3"`)
	}
}

func (g *gantt) draw() {
	if g.Upright {
		g.drawRows()
	} else {
		g.drawAxis()
	}
	if g.visible > MaxSpans {
		g.drawCrowd()
		return
	}
	for _, behind := range []bool{true, false} {
		for _, s := range g.Spans {
			if g.shows(s) && behind == (s.Shape == Thin) {
				g.drawSpan(s)
			}
		}
	}
	drawn := 0
	for _, link := range g.Links {
		if g.shows(g.Spans[link.From]) && g.shows(g.Spans[link.To]) {
			if drawn++; drawn > MaxMessages {
				g.remark("The first %d links.", MaxMessages)
				return
			}
			g.drawLink(link)
		}
	}
}

func (g *gantt) drawSpan(s Span) {
	b := g.place(s)
	g.paint(&g.f.svg, s, b)
	if b.h >= 10 && b.w > 8 && (g.Upright || textWidth(s.Label, smallSize) < b.w-2) {
		g.f.text(b.centre(), smallSize, clip(s.Label, smallSize, b.w-2), centred)
	}
}

func (g *gantt) drawLink(link Link) {
	from, to := g.place(g.Spans[link.From]), g.place(g.Spans[link.To])
	a := bent(point{from.x + from.w, from.centre().y}, point{to.x, to.centre().y}, 0)
	if g.Upright && to.x < from.x {
		a = bent(point{from.x, from.centre().y}, point{to.x + to.w, to.centre().y}, 0)
	} else if g.Upright && to.x == from.x {
		a = bent(a.from, point{to.x + to.w, to.centre().y}, 12)
	}
	colour := ink
	if link.Marked {
		colour = alarm
	}
	g.f.arrow(a, colour, 1.6, "")
}
