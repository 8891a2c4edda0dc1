package timeline

import (
	"cmp"
	"slices"

	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/run"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

// A label is a text that is never left out. One that belongs to a lane is called a note.
type label struct {
	text   string
	style  canvas.Option
	anchor float64 // the x of what the text is about
	// x is the middle of the text when it stands in a row. That is the anchor, except near the edges of the figure.
	x, width float64
	row      int
	lane     int
	// hasSymbol says that a symbol marks the anchor, so that the text is understood a little to its side.
	hasSymbol bool
}

func (d *diagram) newLabel(text string, anchor float64, options ...canvas.Option) label {
	bounds := d.placer.Bounds
	text = words.Clip(text, frame.SmallSize*words.BoldWidth, min(frame.MaxLabel, bounds.W-8))
	width := words.Width(text, frame.SmallSize*words.BoldWidth) + 4
	return label{
		text: text, style: canvas.With(canvas.With(options...), canvas.Pinned(anchor)), anchor: anchor, width: width,
		x: max(bounds.X+width/2, min(anchor, bounds.Right()-width/2)),
	}
}

// allNotes returns the labels of the marks, and of the operations whose bars are too short for them.
// The most important come first.
func (d *diagram) allNotes() (notes []label) {
	for _, m := range slices.Backward(d.symbols()) {
		if m.Label == "" {
			continue
		}
		text, style := m.Label, canvas.With(canvas.Halo, d.hover.between(m.Moment, m.Moment))
		if m.Kind == run.Decision {
			style = canvas.With(style, canvas.Bold)
			if len(d.Lanes) <= 12 && words.Width(text, frame.SmallSize) < 36 {
				text = "decides " + text
			}
		}
		note := d.newLabel(text, d.x(m.Moment), style)
		note.lane, note.hasSymbol = m.Lane, m.Kind != run.Annotation
		notes = append(notes, note)
	}
	for _, op := range d.Operations {
		if text, fits := d.operationLabel(op); !fits && text != "" {
			note := d.newLabel(text, (d.x(op.From)+d.x(op.To))/2, canvas.Halo, d.hover.operation(op))
			note.lane = op.From.Lane
			notes = append(notes, note)
		}
	}
	return notes
}

// operationLabel returns the text for an operation, and whether it fits on the bar.
func (d *diagram) operationLabel(op run.Operation) (text string, fits bool) {
	text = op.Label
	if op.Result != "" {
		text += " → " + op.Result
	}
	return text, words.Width(text, frame.SmallSize)+16 < d.x(op.To)-d.x(op.From)
}

// stackNotes gives each note a row at its lane, and returns the rows of each lane.
func (d *diagram) stackNotes() []frame.Rows {
	rows := make([]frame.Rows, len(d.Lanes))
	slices.SortStableFunc(d.notes, func(a, b label) int { return cmp.Compare(a.anchor, b.anchor) })
	for i, note := range d.notes {
		d.notes[i].row = rows[note.lane].Add(note.x, note.width)
	}
	return rows
}

// writeNotes writes the notes, and reports whether all have room. They always have if they are stacked.
func (d *diagram) writeNotes(arcs []geom.Arc) bool {
	if d.stacked {
		d.writeStackedNotes()
		return true
	}
	for _, note := range d.notes {
		if !d.write(note.text, note.style, d.notePlaces(note, arcs)...) {
			return false
		}
	}
	return true
}

// writeStackedNotes puts the first row above its lane, the second below, and the others higher and higher above.
// A thin line joins each note to its place on the lane.
func (d *diagram) writeStackedNotes() {
	var leaders geom.Path
	for _, note := range d.notes {
		y, up := d.ys[note.lane], 1.0
		if note.row == 1 {
			up = -1
		}
		centre := geom.Pt(note.x, y-up*(18+frame.RowHeight*float64(max(0, note.row-1))))
		leaders = leaders.MoveTo(geom.Pt(note.anchor, y-up*4)).LineTo(geom.Pt(note.anchor, centre.Y+up*6))
		d.placer.Taken = append(d.placer.Taken, geom.Around(centre, note.width, frame.SmallSize+1))
		d.labels.Text(centre, frame.SmallSize, note.text, canvas.Centred, note.style)
	}
	d.f.Stroke(leaders, canvas.Muted, 0.8, backdrop)
}

// notePlaces returns the places beside its anchor where a note may stand, the best first.
func (d *diagram) notePlaces(note label, arcs []geom.Arc) []geom.Point {
	width := words.Width(note.text, frame.SmallSize)
	side := width/2 + 6
	at := func(dx, dy float64) geom.Point { return geom.Pt(note.anchor+dx, d.ys[note.lane]+dy) }
	places := []geom.Point{at(side, -17), at(0, -17), at(-side, -17), at(side, 17), at(-side, 17)}
	if note.hasSymbol {
		return places
	}
	hidesArrow := func(p geom.Point) bool {
		b := geom.Around(p, width, frame.SmallSize)
		return slices.ContainsFunc(arcs, func(a geom.Arc) bool { return touches(a, b) })
	}
	best, second := at(0, -14), at(0, 14)
	if hidesArrow(best) && !hidesArrow(second) {
		best, second = second, best
	}
	return append([]geom.Point{best, second}, places...)
}

// labelHolds names each hold that is long enough. The others are read by pointing at their events.
func (d *diagram) labelHolds() {
	for _, h := range d.Holds {
		a, text := d.holdCurve(h), words.Clip(h.Label, frame.SmallSize, 140)
		if text == "" || words.Width(text, frame.SmallSize) >= a.To.X-a.From.X {
			continue
		}
		var above geom.Point
		if h.Type != "" {
			above.Y = -17
		}
		style := canvas.With(canvas.Halo, d.hover.between(h.From, h.To))
		d.write(text, style, a.At(0.5).Plus(above), a.At(0.25).Plus(above), a.At(0.75).Plus(above))
	}
}

// labelStates names the bands where other labels have left room. The legend names them all.
func (d *diagram) labelStates() {
	d.labels.Group(backdrop, func() {
		for i, s := range d.States {
			b, text := d.band(i), words.Clip(s.Label, frame.SmallSize, 160)
			half := words.Width(text, frame.SmallSize) / 2
			var centres []geom.Point
			for x := b.X + 10 + half; x+half+2 < b.Right(); x += 6 {
				centres = append(centres, geom.Pt(x, b.Centre().Y))
			}
			d.write(text, canvas.Italic, centres...)
		}
	})
}

// write puts a text at the first of the centres that is free, and reports whether one was.
func (d *diagram) write(text string, style canvas.Option, centres ...geom.Point) bool {
	p, ok := d.placer.Place(words.Width(text, frame.SmallSize)+3, frame.SmallSize+1, centres...)
	if ok {
		d.labels.Text(p, frame.SmallSize, text, canvas.Centred, style)
	}
	return ok
}
