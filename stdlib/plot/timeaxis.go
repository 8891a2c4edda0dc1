package plot

import (
	"fmt"
	"slices"
	"sort"
)

// instant writes a time exactly. One near a small multiple of a large power of two is written as such: 3·2⁴⁰+2.
func instant(t int64) string {
	for e := 62; e >= 20 && t > 0; e-- {
		k := int64((uint64(t) + 1<<(e-1)) >> e)
		rest := t - k<<e
		if k == 0 || k >= 100 || rest >= 1000 || rest <= -1000 || t%100_000 == 0 {
			continue
		}
		s := "2" + raised(e)
		if k > 1 {
			s = fmt.Sprintf("%d·%s", k, s)
		}
		if rest > 0 {
			s += fmt.Sprint("+", rest)
		} else if rest < 0 {
			s += fmt.Sprint("−", -rest)
		}
		return s
	}
	return grouped(t)
}

// elapsed returns to - from, which need not fit an int64. It is exact for close times, however large.
func elapsed(from, to int64) float64 {
	if to < from {
		return -float64(uint64(from - to))
	}
	return float64(uint64(to - from))
}

// A stretch is a part of the time axis that is to scale. It starts at pixel x.
type stretch struct {
	from, to int64
	x        float64
}

// A timeAxis is stretches, all at the same scale, with folds between them.
type timeAxis struct {
	stretches []stretch
	unit      float64 // pixels per unit of time
	fold      float64 // pixels per fold
}

// newTimeAxis lays the sorted, distinct times out from pixel left, within a width.
// A usual message takes latency, and is given at most pixelsPerHop.
func newTimeAxis(times []int64, latency, left, width, pixelsPerHop float64) timeAxis {
	const foldWidth, idle = 52.0, 8
	gaps := make([]float64, len(times)-1)
	for i := range gaps {
		gaps[i] = elapsed(times[i], times[i+1])
	}
	slices.Sort(gaps)
	if latency == 0 && len(gaps) > 0 {
		latency = gaps[(len(gaps)-1)/4]
	}
	latency = max(latency, 1)
	sums := make([]float64, len(gaps)+1)
	for i, gap := range gaps {
		sums[i+1] = sums[i] + gap
	}

	// Fold the longest gaps for as long as they are long, and messages are short of room.
	var a timeAxis
	kept := len(gaps)
	for ; ; kept-- {
		folds := float64(len(gaps) - kept)
		a.fold = min(foldWidth, width*0.55/max(1, folds))
		room := width - folds*a.fold
		a.unit = min(room/max(sums[kept], 1), pixelsPerHop/latency)
		if kept == 0 {
			break
		}
		longest := gaps[kept-1]
		likeFolded := kept < len(gaps) && longest > gaps[kept]*0.75
		cramped := a.unit*latency < pixelsPerHop*0.5 && longest*a.unit > 1.5*a.fold
		if kept < len(gaps) && longest == gaps[kept] {
			continue
		}
		if longest < idle*latency || !cramped && !likeFolded && longest < 1000*latency {
			break
		}
	}

	a.stretches = []stretch{{times[0], times[0], left}}
	for _, t := range times[1:] {
		if last := &a.stretches[len(a.stretches)-1]; kept < len(gaps) && elapsed(last.to, t) >= gaps[kept] {
			a.stretches = append(a.stretches, stretch{t, t, a.end(*last) + a.fold})
		} else {
			last.to = t
		}
	}
	return a
}

func (a *timeAxis) end(s stretch) float64 { return s.x + elapsed(s.from, s.to)*a.unit }

func (a *timeAxis) left() float64  { return a.stretches[0].x }
func (a *timeAxis) right() float64 { return a.end(a.stretches[len(a.stretches)-1]) }

// x returns the pixel of a time that is not within a fold. The scale goes on beyond both ends of the axis.
func (a *timeAxis) x(t int64) float64 {
	i := sort.Search(len(a.stretches)-1, func(i int) bool { return a.stretches[i].to >= t })
	return a.stretches[i].x + elapsed(a.stretches[i].from, t)*a.unit
}

// ticks returns evenly spaced times within the stretches, at least so many pixels apart.
func (a *timeAxis) ticks(spacing float64) []int64 {
	step := int64(min(5e18, valueRange{hi: spacing / a.unit, whole: true}.step(1)))
	var ticks []int64
	for _, s := range a.stretches {
		for k := s.from / step; k <= s.to/step; k++ {
			if t := k * step; t >= s.from && t <= s.to {
				ticks = append(ticks, t)
			}
			if k == s.to/step { // k++ might overflow
				break
			}
		}
	}
	return ticks
}

// draw writes the axis at bottom, with grid lines and folds up to top. It takes 45 pixels below bottom.
func (a *timeAxis) draw(f *figure, label string, top, bottom float64) {
	var grid, line string
	last := a.stretches[len(a.stretches)-1]
	labelled := a.ticks(max(22, textWidth(instant(last.to), labelSize)+14))
	ruled := labelled
	if a.unit >= 14 {
		ruled = a.ticks(a.unit)
	}
	for _, t := range ruled {
		grid += polyline(point{a.x(t), top}, point{a.x(t), bottom})
	}
	f.stroke(grid, faint, 1, "")

	labels := placer{bounds: box{2, 0, f.width - 4, 0}}
	mark := func(t int64) {
		x, text := a.x(t), instant(t)
		width := textWidth(text, labelSize) + 9
		centre := min(max(x, width/2+3), f.width-width/2-3)
		if p, ok := labels.place(width, 14, point{centre, bottom + 15}); ok {
			f.text(p, labelSize, text, centred+quiet)
			line += polyline(point{x, bottom}, point{x, bottom + 5})
		}
	}
	mark(last.to)
	for _, s := range a.stretches {
		mark(s.from)
	}
	for _, s := range a.stretches[:len(a.stretches)-1] {
		mark(s.to)
	}
	for _, t := range labelled {
		mark(t)
	}

	pad := a.fold * 0.3
	for i, s := range a.stretches {
		line += polyline(point{s.x - min(pad, 10), bottom}, point{a.end(s) + min(pad, 10), bottom})
		if i > 0 {
			a.drawFold(f, &labels, a.stretches[i-1].to, s.from, box{s.x - a.fold + pad, top, a.fold - 2*pad, bottom - top})
		}
	}
	f.stroke(line, rule, 1.2, "")
	f.text(point{(a.left() + a.right()) / 2, bottom + 35}, 14, clip(label, 14, 300), centred)
}

// drawFold draws a torn-out strip, and above it how much time it stands for.
func (a *timeAxis) drawFold(f *figure, labels *placer, from, to int64, b box) {
	if b.w < 8 {
		f.rect(b, faint, "")
	} else {
		teeth := 2 * int(b.h/16)
		outline := make([]point, 2*(teeth+1))
		for i := range teeth + 1 {
			p := point{b.x + float64(i%2)*3 - 1.5, b.y + b.h*float64(i)/float64(teeth)}
			outline[i], outline[len(outline)-1-i] = p, p.plus(point{b.w, 0})
		}
		f.fill(polygon(outline...), faint, "")
	}
	if to-from < 0 { // too long for an int64
		return
	}
	text := "+" + instant(to-from)
	if p, ok := labels.place(textWidth(text, smallSize)+6, 14, point{b.centre().x, b.y - 9}); ok {
		f.text(p, smallSize, text, centred+quiet)
	}
}
