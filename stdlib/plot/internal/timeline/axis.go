package timeline

import (
	"slices"
	"sort"

	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/run"
	"github.com/gophernb/gophernb/stdlib/plot/internal/scale"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

// An axis is stretches of time, all at the same scale, with folds between them.
type axis struct {
	stretches []stretch
	unit      float64 // pixels per unit of time
	fold      float64 // pixels per fold
}

// A stretch is a part of the axis that is to scale. It starts at pixel x.
type stretch struct {
	from, to int64
	x        float64
}

// A folding says whether the time between two events may be folded away.
type folding int

const (
	idle    folding = iota // if it is long
	busy                   // never
	omitted                // always
)

// newAxis lays the sorted, distinct times out from pixel left, within a width.
// A usual message takes latency, and is given at most pixelsPerHop.
func newAxis(times []int64, foldingOf func(from, to int64) folding, latency, left, width, pixelsPerHop float64) axis {
	var pauses []float64
	var busyTime, omissions float64
	for i, to := range times[1:] {
		switch length := run.Elapsed(times[i], to); foldingOf(times[i], to) {
		case idle:
			pauses = append(pauses, length)
		case busy:
			busyTime += length
		case omitted:
			omissions++
		}
	}
	slices.Sort(pauses)
	if latency == 0 && len(pauses) > 0 {
		latency = pauses[(len(pauses)-1)/4]
	}

	var a axis
	kept := a.chooseScale(pauses, busyTime, omissions, max(latency, 1), width, pixelsPerHop)
	a.stretches = []stretch{{times[0], times[0], left}}
	for _, t := range times[1:] {
		last := &a.stretches[len(a.stretches)-1]
		how := foldingOf(last.to, t)
		isLong := kept < len(pauses) && run.Elapsed(last.to, t) >= pauses[kept]
		if how == omitted || how == idle && isLong {
			a.stretches = append(a.stretches, stretch{t, t, a.end(*last) + a.fold})
		} else {
			last.to = t
		}
	}
	return a
}

// chooseScale folds the longest of the sorted pauses for as long as they are long and messages are short of room.
// It sets the unit and the width of a fold, and returns how many pauses stay unfolded.
func (a *axis) chooseScale(pauses []float64, busyTime, omissions, latency, width, pixelsPerHop float64) int {
	const foldWidth, shortPause, hugePause = 52.0, 8, 1000 // The last two are in units of latency.
	unfolded := []float64{busyTime}                        // by the number of pauses that are kept
	for i, pause := range pauses {
		unfolded = append(unfolded, unfolded[i]+pause)
	}
	for kept := len(pauses); ; kept-- {
		folds := float64(len(pauses)-kept) + omissions
		a.fold = min(foldWidth, width*0.55/max(1, folds))
		a.unit = min((width-folds*a.fold)/max(unfolded[kept], 1), pixelsPerHop/latency)
		if kept == 0 {
			return 0
		}
		longest, someFolded := pauses[kept-1], kept < len(pauses)
		if someFolded && longest == pauses[kept] { // Equal pauses are treated alike.
			continue
		}
		likeFolded := someFolded && longest > pauses[kept]*0.75
		cramped := a.unit*latency < pixelsPerHop*0.5 && longest*a.unit > 1.5*a.fold
		worthFolding := cramped || likeFolded || longest >= hugePause*latency
		if longest < shortPause*latency || !worthFolding {
			return kept
		}
	}
}

func (a *axis) end(s stretch) float64 { return s.x + run.Elapsed(s.from, s.to)*a.unit }

func (a *axis) left() float64  { return a.stretches[0].x }
func (a *axis) right() float64 { return a.end(a.stretches[len(a.stretches)-1]) }

// x returns the pixel of a time. A time within a fold lies at its middle. The scale goes on beyond both ends.
func (a *axis) x(t int64) float64 {
	i := sort.Search(len(a.stretches)-1, func(i int) bool { return a.stretches[i].to >= t })
	s := a.stretches[i]
	if i > 0 && t < s.from {
		return s.x - a.fold/2
	}
	return s.x + run.Elapsed(s.from, t)*a.unit
}

// ticks returns evenly spaced times within the stretches, at least so many pixels apart.
func (a *axis) ticks(spacing float64) []int64 {
	step := int64(min(5e18, scale.Range{Hi: spacing / a.unit, Whole: true}.Step(1)))
	var ticks []int64
	for _, s := range a.stretches {
		for k := s.from / step; k <= s.to/step; k++ {
			if t := k * step; t >= s.from && t <= s.to {
				ticks = append(ticks, t)
			}
			if k == s.to/step { // k++ might overflow.
				break
			}
		}
	}
	return ticks
}

// draw writes the axis at bottom, with grid lines and folds up to top.
func (a *axis) draw(f *frame.Figure, top, bottom float64) {
	last := a.stretches[len(a.stretches)-1]
	labelled := a.ticks(max(22, words.Width(run.Instant(last.to), frame.LabelSize)+14))
	ruled := labelled
	if a.unit >= 14 {
		ruled = a.ticks(a.unit)
	}
	var grid, marks, line geom.Path
	for _, t := range ruled {
		grid = grid.MoveTo(geom.Pt(a.x(t), top)).LineTo(geom.Pt(a.x(t), bottom))
	}
	f.Stroke(grid, canvas.Faint, 1)

	// The ends of the stretches matter most, so they get the first choice of room.
	times := []int64{last.to}
	for _, s := range a.stretches {
		times = append(times, s.from)
	}
	for _, s := range a.stretches[:len(a.stretches)-1] {
		times = append(times, s.to)
	}
	var labels canvas.Canvas
	placer := frame.Placer{Bounds: geom.Rect(2, 0, f.Width-4, 0)}
	for _, t := range append(times, labelled...) {
		x, text := a.x(t), run.Instant(t)
		width := words.Width(text, frame.LabelSize) + 9
		centre := min(max(x, width/2+3), f.Width-width/2-3)
		if p, ok := placer.Place(width, 14, geom.Pt(centre, bottom+15)); ok {
			labels.Text(p, frame.LabelSize, text, canvas.Centred, canvas.Quiet)
			marks = marks.MoveTo(geom.Pt(x, bottom)).LineBy(0, 5)
		}
	}
	labels.Stroke(marks, canvas.Rule, 1.2)
	f.Group(canvas.Class("ticks"), func() { f.Append(labels) })

	pad := a.fold * 0.3
	for i, s := range a.stretches {
		line = line.MoveTo(geom.Pt(s.x-min(pad, 10), bottom)).LineTo(geom.Pt(a.end(s)+min(pad, 10), bottom))
		if i > 0 {
			drawFold(f, geom.Rect(s.x-a.fold+pad, top, a.fold-2*pad, bottom-top))
		}
	}
	f.Stroke(line, canvas.Rule, 1.2)
}

// drawFold draws a strip that looks torn out.
func drawFold(f *frame.Figure, b geom.Box) {
	if b.W < 8 {
		f.Rect(b, canvas.Faint)
		return
	}
	teeth := 2 * int(b.H/16)
	outline := make([]geom.Point, 2*(teeth+1))
	for i := range teeth + 1 {
		p := geom.Pt(b.X+float64(i%2)*3-1.5, b.Y+b.H*float64(i)/float64(teeth))
		outline[i], outline[len(outline)-1-i] = p, p.Plus(geom.Pt(b.W, 0))
	}
	f.Fill(geom.Polygon(outline...), canvas.Faint)
}
