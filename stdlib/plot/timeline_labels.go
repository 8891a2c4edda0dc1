package plot

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// shortLabel returns m's label without the type, which its colour tells: Probe(8, 1) becomes 8,1.
func (m Message) shortLabel() string {
	rest, ok := strings.CutPrefix(m.Label, m.Type)
	if n := len(rest); ok && n > 2 && slices.Contains([]string{"()", "{}", "[]"}, rest[:1]+rest[n-1:]) {
		return strings.ReplaceAll(rest[1:n-1], ", ", ",")
	}
	if m.Label == m.Type {
		return ""
	}
	return m.Label
}

// labelMessages writes each label on its arrow: in full if all have room, or else short.
// In a crowd, where even most short ones would hide other arrows, it writes none.
func (d *diagram) labelMessages(arcs []arc) {
	before, taken := d.labels.String(), len(d.placer.taken)
	undo := func() {
		d.labels, d.placer.taken = svg{}, d.placer.taken[:taken]
		d.labels.add("%s", before)
	}
	if _, missing := d.tryLabels(arcs, 0, func(m Message) string { return m.Label }); missing == 0 {
		return
	}
	undo()
	if written, missing := d.tryLabels(arcs, 1, Message.shortLabel); missing > written {
		undo()
		d.f.note = sentences(d.f.note, "There is no room for the labels of the messages.")
	} else {
		d.unlabelled += missing
	}
}

// tryLabels puts each label where it touches the fewest other arrows, and no more than so many.
func (d *diagram) tryLabels(arcs []arc, mostTouched int, labelOf func(Message) string) (written, missing int) {
	order := make([]int, len(arcs))
	for i := range order {
		order[i] = i
	}
	// Long arrows have more places to choose from, so they come last.
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(d.lanesCrossed(arcs[i]), d.lanesCrossed(arcs[j])) })
	for _, i := range order {
		m := d.Messages[i]
		text := clip(labelOf(m), smallSize, 150)
		if text == "" {
			continue
		}
		width, allowed, places := textWidth(text, smallSize)+2, mostTouched, d.labelPlaces(m, arcs[i])
		if along := arcs[i].to.minus(arcs[i].from); along.length() < 45 && math.Abs(along.x) < math.Abs(along.y) {
			// A label would hide so short an arrow. It stands beside it, well away from any other.
			side := point{width/2 + 5, 0}
			width, allowed, places = width+16, 0, []point{places[0].plus(side), places[0].minus(side)}
		}
		byTouched := make([][]point, allowed+1)
		for _, p := range places {
			b, touched := around(p, width, smallSize-1), 0
			for j := 0; j < len(arcs) && touched <= allowed; j++ {
				if j != i && arcs[j].touches(b) {
					touched++
				}
			}
			if touched <= allowed {
				byTouched[touched] = append(byTouched[touched], p)
			}
		}
		if d.label(text, halo+d.messageEvents(m), slices.Concat(byTouched...)...) {
			written++
		} else {
			missing++
		}
	}
	return written, missing
}

func (d *diagram) lanesCrossed(a arc) int {
	return max(1, int(math.Round(math.Abs(a.to.y-a.from.y)/d.gap)))
}

// labelPlaces returns points of an arrow that lie between lanes, the best first.
func (d *diagram) labelPlaces(m Message, a arc) []point {
	if m.Fate == Lost {
		a = a.part(0, 0.5)
	}
	var places []point
	crossed := d.lanesCrossed(a)
	for _, shift := range []float64{0.5, 0.38, 0.62, 0.27, 0.72} {
		for lane := range crossed {
			places = append(places, a.at((float64((lane+crossed/2)%crossed)+shift)/float64(crossed)))
		}
	}
	return places
}

// touches reports whether the straight line between the ends of a passes through b.
func (a arc) touches(b box) bool {
	half, offset := a.to.minus(a.from).times(0.5), b.centre().minus(a.from.towards(a.to, 0.5))
	w, h := math.Abs(half.x), math.Abs(half.y)
	return math.Abs(offset.x) < w+b.w/2 && math.Abs(offset.y) < h+b.h/2 &&
		math.Abs(offset.x*half.y-offset.y*half.x) < (b.w*h+b.h*w)/2
}
