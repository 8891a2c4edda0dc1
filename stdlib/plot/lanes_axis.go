package plot

import (
	"cmp"
	"math"
	"slices"
)

// drawRows numbers the rows of upright lanes, and heads their columns.
func (g *gantt) drawRows() {
	for row := math.Ceil(g.window.lo); row < g.window.hi && row+1 > row; row++ {
		g.f.text(point{g.area.x - 10, g.area.y + g.along(row) + ganttRow/2}, smallSize, number(row), atEnd+quiet)
	}
	g.f.text(point{g.area.x - 10, g.area.y - 14}, smallSize, clip(cmp.Or(g.TimeLabel, "time"), smallSize, 42), atEnd+quiet)
	for lane, name := range g.Names {
		x := g.area.x + (float64(lane)+0.5)*g.pitch
		g.f.text(point{x, g.area.y - 14}, labelSize, clip(name, labelSize*boldWidth, g.pitch-6), centred+bold)
		g.f.stroke(polyline(point{x, g.area.y - 2}, point{x, g.area.y + g.area.h}), faint, 1.5, "")
	}
	g.f.height = g.area.y + g.area.h + 8
}

// drawAxis draws the grid, the lanes' names and the level.
func (g *gantt) drawAxis() {
	bottom := g.area.y + g.area.h
	if len(g.Level.Values) > 0 {
		bottom += levelHeight + 14
	}
	axis := scale{lo: g.window.lo, hi: g.window.hi}
	axis.evenTicks(g.window, 14)
	for _, tick := range axis.ticks {
		x := g.area.x + tick.Value*g.area.w
		g.f.stroke(polyline(point{x, g.area.y}, point{x, bottom + 5}), faint, 1, "")
		g.f.text(point{x, bottom + 15}, labelSize, tick.Label, centred+quiet)
	}
	g.f.stroke(polyline(point{g.area.x, bottom}, point{g.area.x + g.area.w, bottom}), rule, 1, "")
	g.f.text(point{g.area.centre().x, bottom + 35}, 14, clip(cmp.Or(g.TimeLabel, "time"), 14, g.area.w), centred)
	for lane, name := range g.Names {
		g.f.text(point{g.area.x - 10, g.area.y + (float64(lane)+0.5)*g.pitch}, labelSize, clip(name, labelSize*boldWidth, 141), atEnd+bold)
	}
	if len(g.Level.Values) > 0 {
		g.drawLevel(bottom)
	}
	g.f.height = bottom + 48
}

// drawLevel draws steps up from the line at bottom. Where several fall in one pixel, the highest shows.
func (g *gantt) drawLevel(bottom float64) {
	level := g.Level
	lo, hi := min(0, slices.Min(level.Values)), max(0, slices.Max(level.Values))
	if hi == lo {
		hi++
	}
	corners := []point{{g.area.x + math.Round(g.along(level.Times[0])), bottom}}
	for i, value := range level.Values {
		until := g.window.hi
		if i+1 < len(level.Times) {
			until = min(until, level.Times[i+1])
		}
		if until <= max(level.Times[i], g.window.lo) {
			continue
		}
		end := point{g.area.x + math.Round(g.along(until)), bottom - levelHeight*scale{lo: lo, hi: hi}.share(value)}
		n := len(corners)
		switch last := corners[n-1]; {
		case n > 1 && end.x == last.x && last.x-corners[n-2].x <= 1:
			corners[n-2].y, corners[n-1].y = min(last.y, end.y), min(last.y, end.y)
		case n > 1 && end.y == last.y:
			corners[n-1] = end
		default:
			corners = append(corners, point{last.x, end.y}, end)
		}
	}
	g.f.fill(polygon(append(corners, point{corners[len(corners)-1].x, bottom})...), grey, ` fill-opacity=".25"`)
	g.f.stroke(polyline(corners...), muted, 1.5, "")
	g.f.text(point{g.area.x - 10, bottom - levelHeight/2}, labelSize, clip(level.Name, labelSize, 140), atEnd)
	g.f.text(point{g.area.x - 10, bottom - levelHeight}, smallSize, number(hi), atEnd+quiet)
	g.f.text(point{g.area.x - 10, bottom - 2}, smallSize, number(lo), atEnd+quiet)
}
