package lanes

import (
	"math"
	"slices"

	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/scale"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

// drawRows numbers the rows of an upright chart, and heads its columns.
func (g *gantt) drawRows() {
	// The second condition ends the loop where a float64 is too coarse to count rows.
	for row := math.Ceil(g.window.Lo); row < g.window.Hi && row+1 > row; row++ {
		y, text := g.area.Y+g.along(row), words.Number(row)
		if row == g.skipped.Lo && row < g.skipped.Hi {
			g.f.Rect(geom.Rect(g.area.X, y+6, g.area.W, rowHeight-12), canvas.Faint)
			row, text = g.skipped.Hi-1, "…"
		}
		g.atLeft(y+rowHeight/2, frame.SmallSize, text, canvas.Quiet)
	}
	g.atLeft(g.area.Y-14, frame.SmallSize, words.Clip(g.TimeLabel, frame.SmallSize, 42), canvas.Quiet)
	for lane, name := range g.Names {
		x := g.area.X + g.across(lane) + g.pitch/2
		name = words.Clip(name, frame.LabelSize*words.BoldWidth, g.pitch-6)
		g.f.Text(geom.Pt(x, g.area.Y-14), frame.LabelSize, name, canvas.Centred, canvas.Bold)
		g.f.Stroke(geom.Polyline(geom.Pt(x, g.area.Y-2), geom.Pt(x, g.area.Bottom())), canvas.Faint, 1.5)
	}
	g.f.Height = g.area.Bottom() + 8
}

// atLeft writes a text to the left of the lanes.
func (g *gantt) atLeft(y, size float64, text string, option canvas.Option) {
	g.f.Text(geom.Pt(g.area.X-10, y), size, text, canvas.AtEnd, option)
}

// drawAxis draws the grid, the lanes' names and the level.
func (g *gantt) drawAxis() {
	bottom := g.area.Bottom()
	if len(g.Level.Values) > 0 {
		bottom += levelHeight + 14
	}
	for _, tick := range scale.Exact(g.window, 14).Ticks {
		x := g.area.X + tick.Value*g.area.W
		g.f.Stroke(geom.Polyline(geom.Pt(x, g.area.Y), geom.Pt(x, bottom+5)), canvas.Faint, 1)
		g.f.Text(geom.Pt(x, bottom+15), frame.LabelSize, tick.Label, canvas.Centred, canvas.Quiet)
	}
	g.f.Stroke(geom.Polyline(geom.Pt(g.area.X, bottom), geom.Pt(g.area.Right(), bottom)), canvas.Rule, 1)
	g.f.Text(geom.Pt(g.area.Centre().X, bottom+35), 14, words.Clip(g.TimeLabel, 14, g.area.W), canvas.Centred)
	for lane, name := range g.Names {
		name = words.Clip(name, frame.LabelSize*words.BoldWidth, nameWidth+1)
		g.atLeft(g.area.Y+g.across(lane)+g.pitch/2, frame.LabelSize, name, canvas.Bold)
	}
	if len(g.Level.Values) > 0 {
		g.drawLevel(bottom)
	}
	g.f.Height = bottom + 48
}

// drawLevel draws steps up from the line at bottom. Where several fall in one pixel, the highest shows.
func (g *gantt) drawLevel(bottom float64) {
	level := g.Level
	heights := scale.Scale{Lo: min(0, slices.Min(level.Values)), Hi: max(0, slices.Max(level.Values))}
	if heights.Hi == heights.Lo {
		heights.Hi++
	}
	corners := []geom.Point{geom.Pt(g.area.X+math.Round(g.along(level.Times[0])), bottom)}
	for i, value := range level.Values {
		until := g.window.Hi
		if i+1 < len(level.Times) {
			until = min(until, level.Times[i+1])
		}
		if until > max(level.Times[i], g.window.Lo) {
			end := geom.Pt(g.area.X+math.Round(g.along(until)), bottom-levelHeight*heights.Share(value))
			corners = addStep(corners, end)
		}
	}
	foot := geom.Pt(corners[len(corners)-1].X, bottom)
	g.f.Fill(geom.Polygon(append(corners, foot)...), canvas.Grey, canvas.FillOpacity(0.25))
	g.f.Stroke(geom.Polyline(corners...), canvas.Muted, 1.5)
	g.atLeft(bottom-levelHeight/2, frame.LabelSize, words.Clip(level.Name, frame.LabelSize, nameWidth), nil)
	g.atLeft(bottom-levelHeight, frame.SmallSize, words.Number(heights.Hi), canvas.Quiet)
	g.atLeft(bottom-2, frame.SmallSize, words.Number(heights.Lo), canvas.Quiet)
}

// addStep extends a staircase by a level stretch that ends at a point.
func addStep(corners []geom.Point, end geom.Point) []geom.Point {
	n := len(corners)
	last := corners[n-1]
	switch {
	case n > 1 && end.X == last.X && last.X-corners[n-2].X <= 1: // It falls in the same pixel as the last step.
		highest := min(last.Y, end.Y)
		corners[n-2].Y, corners[n-1].Y = highest, highest
	case n > 1 && end.Y == last.Y:
		corners[n-1] = end
	default:
		corners = append(corners, geom.Pt(last.X, end.Y), end)
	}
	return corners
}
