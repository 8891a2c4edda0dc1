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

// backdrop is the class of what the script dims whenever an event is chosen.
var backdrop = canvas.Class("states")

// drawNames names the lanes and the axis.
func (d *diagram) drawNames() {
	for lane, y := range d.ys {
		d.f.Text(geom.Pt(d.axis.left()-26, y), nameSize, d.name(lane), canvas.AtEnd, canvas.Bold)
		d.f.Text(geom.Pt(d.axis.left()-26, y+14), remarkSize, d.remark(lane), canvas.AtEnd, canvas.Quiet)
	}
	below := geom.Pt((d.axis.left()+d.axis.right())/2, d.bottom()+35)
	d.f.Text(below, nameSize, words.Clip(d.TimeLabel, nameSize, nameWidth), canvas.Centred)
}

// drawLanes draws each lane as a line, dotted from a crash until a restart.
func (d *diagram) drawLanes() {
	for lane, y := range d.ys {
		from := geom.Pt(d.axis.left()-12, y)
		var pattern canvas.Option
		for _, m := range d.Marks {
			if m.Lane != lane || m.Kind != run.Crash && m.Kind != run.Restart {
				continue
			}
			d.f.Stroke(geom.Polyline(from, d.at(m.Moment)), canvas.Rule, 1.5, pattern)
			from, pattern = d.at(m.Moment), nil
			if m.Kind == run.Crash {
				pattern = canvas.Dashed(1.5, 5)
			}
		}
		d.f.Stroke(geom.Polyline(from, geom.Pt(d.right, y)), canvas.Rule, 1.5, pattern)
	}
}

// band returns the box of state i. It has no width if the state is not drawn.
func (d *diagram) band(i int) geom.Box {
	start, end := d.at(d.States[i].Moment), d.right
	if at, ends := d.StateEnd(i); ends {
		end = d.x(at)
	}
	if d.States[i].Label == "" || end <= start.X {
		return geom.Box{}
	}
	return geom.Rect(start.X, start.Y-bandHeight/2, end-start.X, bandHeight)
}

func (d *diagram) drawStates() {
	d.f.Group(backdrop, func() {
		for i, s := range d.States {
			if b := d.band(i); b.W > 0 {
				fill, _ := d.style.Tint(s.Label)
				d.f.Rect(b, fill, canvas.Rounded(4))
			}
		}
	})
}

// drawOperations draws each operation as a bar. A pending one has a dashed outline, and runs to the end of its lane.
func (d *diagram) drawOperations() {
	for _, op := range d.Operations {
		from := d.at(op.From)
		bar := geom.Rect(from.X, from.Y-bandHeight/2, max(2, d.x(op.To)-from.X), bandHeight)
		fill, colour := d.style.Tint(op.Kind)
		outline := canvas.Outlined(colour, 1.2)
		if op.Pending {
			outline = canvas.With(outline, canvas.Dashed(4, 3))
		}
		d.f.Rect(bar, fill, outline, canvas.Rounded(4), d.hover.operation(op))
		if text, fits := d.operationLabel(op); fits {
			d.labels.Text(bar.Centre(), frame.SmallSize, text, canvas.Centred, d.hover.operation(op))
		}
	}
}

// drawPauses lays a hatched strip on a lane from each pause to what ends it.
func (d *diagram) drawPauses() {
	for i, m := range d.Marks {
		if m.Kind != run.Pause {
			continue
		}
		endsPause := func(n run.Mark) bool { return n.Lane == m.Lane && (n.Kind == run.Resume || n.Kind == run.Crash) }
		start, end := d.at(m.Moment), d.right
		if j := slices.IndexFunc(d.Marks[i+1:], endsPause); j >= 0 {
			end = d.x(d.Marks[i+1+j].Moment)
		}
		strip := geom.Polyline(start, geom.Pt(end, start.Y))
		d.f.Stroke(strip, canvas.Muted, 12, canvas.Dashed(1.5, 3), canvas.Opacity(0.7))
	}
}

// holdCurve returns a line along the lane for a held message, and a bow below the lane for a timer.
func (d *diagram) holdCurve(h run.Hold) geom.Arc {
	from, to := d.at(h.From), d.at(h.To)
	if h.Type != "" {
		return geom.Bent(from, to, 0)
	}
	return geom.Bent(from, to, -min(14, 6+(to.X-from.X)/12))
}

func (d *diagram) drawHolds() {
	for _, h := range d.Holds {
		a := d.holdCurve(h)
		d.f.Group(d.hover.between(h.From, h.To), func() {
			if h.Type != "" {
				d.f.Stroke(a.Path(), d.style.Colour(h.Type), run.HoldWidth)
				d.placer.Taken = append(d.placer.Taken, geom.Rect(a.From.X, a.From.Y-2, a.To.X-a.From.X, 4))
				return
			}
			d.f.Stroke(a.Path(), canvas.Muted, 1.2, canvas.Dashed(2, 3))
			if h.Cancelled && d.HasTime(h.To.Time) {
				p := a.Trim(0, 12).To
				d.f.Stroke(geom.Cross(p, 3), canvas.Muted, 1.4, canvas.Pinned(p.X))
			}
		})
	}
}

// drawEvents draws a dot for each event, and over it the symbols of marks.
func (d *diagram) drawEvents() {
	var dots geom.Path
	for _, e := range d.events {
		p := d.at(e.Moment)
		dots = dots.MoveTo(p).LineTo(p)
		d.placer.Taken = append(d.placer.Taken, geom.Around(p, 9, 6))
	}
	size := min(6, max(3, 30/math.Sqrt(float64(len(d.events)+1))+1.5))
	d.f.Stroke(dots, canvas.Ink, size, canvas.RoundCaps, backdrop)
	var covered []geom.Box // by the symbols that a failure must not hide
	for _, m := range d.symbols() {
		p := d.at(m.Moment)
		if m.Kind == run.Point {
			p.Y += bandHeight/2 + 3
		}
		if m.Kind == run.Failure && slices.ContainsFunc(covered, geom.Around(p, 12, 12).Overlaps) {
			p.Y += 17
			d.placer.Taken = append(d.placer.Taken, geom.Around(p, 16, 16))
		} else if importance[m.Kind] > 1 && m.Kind != run.Mention {
			covered = append(covered, geom.Around(p, 12, 12))
		}
		options := canvas.With(d.hover.between(m.Moment, m.Moment), canvas.Pinned(p.X))
		d.f.Group(options, func() { run.DrawMark(&d.f.Canvas, m.Kind, p) })
	}
}

// importance orders marks that may cover each other. Kinds that are not listed have 0.
var importance = map[run.MarkKind]int{
	run.Drop: 1, run.Restart: 2, run.Pause: 2, run.Withhold: 2, run.Decision: 3, run.Crash: 4,
	run.Mention: 5, run.Failure: 6,
}

// symbols returns the marks that are drawn, with those that messages and holds imply. The most important come last.
func (d *diagram) symbols() []run.Mark {
	marks := slices.Clone(d.Marks)
	for _, m := range d.Messages {
		if m.Fate == run.Dropped {
			marks = append(marks, run.Mark{Moment: m.To, Kind: run.Drop})
		}
	}
	for _, h := range d.Holds {
		if h.Type != "" && h.Cancelled {
			marks = append(marks, run.Mark{Moment: h.To, Kind: run.Drop})
		} else if h.Type == "" && !h.Cancelled {
			marks = append(marks, run.Mark{Moment: h.To, Kind: run.Timeout})
		}
	}
	slices.SortStableFunc(marks, func(a, b run.Mark) int { return cmp.Compare(importance[a.Kind], importance[b.Kind]) })
	return slices.DeleteFunc(marks, func(m run.Mark) bool { return !d.HasLane(m.Lane) || !d.HasTime(m.Time) })
}
