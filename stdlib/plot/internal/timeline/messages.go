package timeline

import (
	"cmp"
	"math"
	"slices"

	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/run"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

// drawMessages draws the arrows, and returns their curves.
func (d *diagram) drawMessages() []geom.Arc {
	width := 1.8
	if len(d.Messages) > fewMessages {
		width = 1.2
	}
	arcs := make([]geom.Arc, len(d.Messages))
	parallel := map[[2]run.Moment]int{}
	for i, m := range d.Messages {
		ends := [2]run.Moment{m.From, m.To}
		arcs[i] = d.untilLost(m, d.route(m, parallel[ends])).Trim(0, 4)
		parallel[ends]++
		d.placer.Taken = append(d.placer.Taken, m.Badges(arcs[i])...)
		if m.To.Time > d.End && m.Arrives() && m.To.Lane != run.Elsewhere {
			m.Fate = run.InFlight
		}
		d.f.Group(d.hover.message(m), func() { d.style.DrawMessage(&d.f.Canvas, m, arcs[i], width) })
	}
	return arcs
}

// route returns the curve of a message, as far as it lies in the window.
// So many messages with the same two ends have been drawn already.
func (d *diagram) route(m run.Message, parallel int) geom.Arc {
	fromX, toX := d.exactX(m.From), d.exactX(m.To)
	if m.IsLoose() { // A stub points away from the middle of the figure.
		lane := max(m.From.Lane, m.To.Lane)
		y := d.ys[lane]
		reach := min(26, max(6, math.Abs(toX-fromX)/2))
		outward := math.Copysign(min(24, d.gap*0.55), float64(2*lane+1-len(d.Lanes)))
		if m.From.Lane == run.Elsewhere {
			return geom.Bent(geom.Pt(toX-reach, y+outward), geom.Pt(toX, y), 0)
		}
		return geom.Bent(geom.Pt(fromX, y), geom.Pt(fromX+reach, y+outward), 0)
	}
	first, last := 0.0, 1.0
	if m.From.Time < d.Start {
		first = max(0.2, (d.axis.left()-16-fromX)/(toX-fromX))
	}
	if m.To.Time > d.End {
		last = min(0.8, (d.axis.right()+30-fromX)/(toX-fromX))
	}
	whole := geom.Bent(geom.Pt(fromX, d.ys[m.From.Lane]), geom.Pt(toX, d.ys[m.To.Lane]), 0)
	part := whole.Part(min(first, last), last)

	side := parallel%2*2 - 1 // Parallel arrows bend to the left and to the right in turn.
	bulge := 9 * float64((parallel+1)/2*side)
	if m.From.Lane == m.To.Lane {
		bulge = 16 + 5*float64(parallel)
	}
	return geom.Bent(part.From, part.To, min(30, max(-30, bulge)))
}

// untilLost fits the arrow of a lost message so that its × lies on the wall that stops it,
// or else just short of its receiver.
func (d *diagram) untilLost(m run.Message, a geom.Arc) geom.Arc {
	if m.Fate != run.Lost || m.IsLoose() || m.From.Time < d.Start || m.To.Time > d.End {
		return a
	}
	from, to := m.From.Lane, m.To.Lane
	for _, p := range d.Partitions {
		isDuring := m.From.Time >= p.From && m.From.Time < p.To
		if p.OneWay || !isDuring || p.Groups[from] == p.Groups[to] {
			continue
		}
		step, beyond := cmp.Compare(to, from), from
		for p.Groups[beyond] == p.Groups[from] {
			beyond += step
		}
		wall := d.wallAbove(max(beyond, beyond-step))
		return a.Part(0, (wall-d.ys[from])/(d.ys[to]-d.ys[from])/run.LostShare)
	}
	if lanes := math.Abs(float64(to - from)); lanes > 1 {
		return a.Part(0, (1-(1-run.LostShare)/lanes)/run.LostShare)
	}
	return a
}

// labelMessages writes each label on its arrow: in full if all have room, or else short.
// In a crowd, where even most short ones would hide other arrows, it writes none.
func (d *diagram) labelMessages(arcs []geom.Arc) (written, missing int) {
	items, taken := len(d.labels.Items), len(d.placer.Taken)
	undo := func() { d.labels.Items, d.placer.Taken = d.labels.Items[:items], d.placer.Taken[:taken] }
	full, short := make([]string, len(arcs)), make([]string, len(arcs))
	labelled := 0
	for i, m := range d.Messages {
		full[i], short[i] = m.Label, m.ShortLabel()
		if short[i] != "" {
			labelled++
		}
	}
	written, missing = d.tryLabels(arcs, full, 0, 0)
	if missing == 0 {
		return written, 0
	}
	undo()
	if len(d.Messages) <= fewMessages {
		return d.tryLabels(arcs, short, 3, labelled)
	}
	written, missing = d.tryLabels(arcs, short, 1, labelled/2)
	if missing > labelled/2 {
		undo()
		return 0, labelled
	}
	return written, missing
}

// tryLabels puts each label where it touches the fewest other arrows, and no more than mostTouched.
// It gives up once more than mostMissing labels have no room.
func (d *diagram) tryLabels(arcs []geom.Arc, texts []string, mostTouched, mostMissing int) (written, missing int) {
	order := make([]int, len(arcs))
	for i := range order {
		order[i] = i
	}
	// Long arrows have more places to choose from, so they come last.
	slices.SortStableFunc(order, func(i, j int) int { return d.lanesCrossed(arcs[i]) - d.lanesCrossed(arcs[j]) })
	for _, i := range order {
		m := d.Messages[i]
		text := words.Clip(texts[i], frame.SmallSize, 150)
		if text == "" {
			continue
		}
		width, allowed, places := words.Width(text, frame.SmallSize)+2, mostTouched, d.labelPlaces(m, arcs[i])
		style := canvas.With(canvas.Halo, d.hover.message(m))
		along := arcs[i].To.Minus(arcs[i].From)
		if along.Length() < 45 && math.Abs(along.X) < math.Abs(along.Y) {
			// A label would hide so short an arrow, so it stands beside it, further away from the other arrows.
			side := geom.Pt(width/2+5, 0)
			width, allowed, style = width+16, allowed/2, canvas.With(style, canvas.Pinned(places[0].X))
			places = []geom.Point{places[0].Plus(side), places[0].Minus(side)}
		}
		byTouched := make([][]geom.Point, allowed+1)
		for _, p := range places {
			b, touched := geom.Around(p, width, frame.SmallSize-1), 0
			for j := 0; j < len(arcs) && touched <= allowed; j++ {
				if j != i && touches(arcs[j], b) {
					touched++
				}
			}
			if touched <= allowed {
				byTouched[touched] = append(byTouched[touched], p)
			}
		}
		if d.write(text, style, slices.Concat(byTouched...)...) {
			written++
		} else {
			missing++
		}
		if missing > mostMissing {
			break
		}
	}
	return written, missing
}

func (d *diagram) lanesCrossed(a geom.Arc) int {
	return max(1, int(math.Round(math.Abs(a.To.Y-a.From.Y)/d.gap)))
}

// labelPlaces returns points of an arrow that lie between lanes, the best first.
func (d *diagram) labelPlaces(m run.Message, a geom.Arc) []geom.Point {
	if m.Fate == run.Lost {
		a = a.Part(0, 0.5)
	}
	var places []geom.Point
	crossed := d.lanesCrossed(a)
	for _, shift := range []float64{0.5, 0.38, 0.62, 0.27, 0.72} {
		for i := range crossed {
			lane := (i + crossed/2) % crossed // starting in the middle
			places = append(places, a.At((float64(lane)+shift)/float64(crossed)))
		}
	}
	return places
}

// touches reports whether the straight line between the ends of a passes through b.
func touches(a geom.Arc, b geom.Box) bool {
	isLeft := a.From.X <= b.X && a.To.X <= b.X
	isRight := a.From.X >= b.Right() && a.To.X >= b.Right()
	if isLeft || isRight { // This settles most cases cheaply.
		return false
	}
	half, offset := a.To.Minus(a.From).Times(0.5), b.Centre().Minus(a.From.Towards(a.To, 0.5))
	w, h := math.Abs(half.X), math.Abs(half.Y)
	return math.Abs(offset.Y) < h+b.H/2 && math.Abs(offset.X*half.Y-offset.Y*half.X) < (b.W*h+b.H*w)/2
}
