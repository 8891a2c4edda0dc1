package timeline

import (
	"math"
	"slices"

	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/run"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

const (
	usualWidth = 940.0
	tail       = 76.0 // right of the axis, for the last states and decisions
	bandHeight = 18.0
	nameSize   = 14.0
	nameWidth  = frame.MaxLabel // the most for a lane's name or remark
	remarkSize = 11.0
)

// layOut chooses the size, places the events, and draws the legend and the axis.
func (d *diagram) layOut() {
	d.layOutTimes()
	rows := make([]frame.Rows, len(d.Lanes))
	if d.stacked {
		rows = d.stackNotes()
		// A tall stack is hard to read, so the axis is stretched if that lowers the stack.
		if tall := tallest(rows); tall > 4 {
			wider := *d
			wider.stretch = min(mostStretch, d.stretch*float64(tall)/3)
			wider.layOutTimes()
			if lower := wider.stackNotes(); 3*tallest(lower) <= 2*tall {
				*d, rows = wider, lower
			}
		}
	}

	legend := d.style.Legend(d.Run, true)
	d.addPartitionKeys(legend)
	d.top = d.f.Legend(legend.Keys) + 6
	if headerRows := d.stackHeader(); headerRows > 0 {
		d.top += 4 + frame.RowHeight*float64(headerRows)
	}

	d.gap = math.Round(d.spread * min(64, max(32, 480/float64(max(1, len(d.Lanes))))))
	if tallest(rows) > 1 {
		d.gap = max(d.gap, 52)
	}
	d.ys = nil
	y := d.top + 26
	for lane := range d.Lanes {
		if lane > 0 {
			y += d.gap
		}
		y += frame.RowHeight * float64(max(0, len(rows[lane])-2))
		d.ys = append(d.ys, y)
	}
	d.drawNames()
	d.unmoving = len(d.f.Items)
	d.axis.draw(d.f, d.top, d.bottom())
	d.f.Height = d.bottom() + 45
	for _, l := range d.header {
		centre := geom.Pt(l.x, d.top-9-frame.RowHeight*float64(l.row))
		d.labels.Text(centre, frame.SmallSize, l.text, canvas.Centred, l.style)
	}
}

func tallest(lanes []frame.Rows) (most int) {
	for _, rows := range lanes {
		most = max(most, len(rows))
	}
	return most
}

// layOutTimes starts a figure, and makes all choices about its horizontal direction.
func (d *diagram) layOutTimes() {
	widest := 0.0
	for lane := range d.Lanes {
		name := words.Width(d.name(lane), nameSize*words.BoldWidth)
		widest = max(widest, name, words.Width(d.remark(lane), remarkSize))
	}
	left := frame.Margin + 30 + widest
	around := left + tail + frame.Margin
	times, latency := d.times(), d.latency()
	hop, length := d.hopWidth()*d.stretch, (usualWidth-min(around, 270))*d.stretch
	d.axis = newAxis(times, d.folding, latency, left, length, hop)

	// A short run is stretched, up to twice, so that its arrows and its title have room.
	titled := words.Width(d.Title, frame.TitleSize*words.BoldWidth) + 2*frame.Margin + 1
	wanted := max(720, titled) - around
	if used := d.axis.right() - left; used < wanted {
		d.axis = newAxis(times, d.folding, latency, left, length, hop*min(2, wanted/used))
	}
	d.right = d.axis.right() + tail
	width := geom.WholePixels(max(480, d.right+frame.Margin, min(usualWidth, titled)))
	d.f = &frame.Figure{Title: d.Title, Note: d.Note, Width: width}
	d.placer = frame.Placer{Bounds: geom.Rect(left-22, 0, width-left+20, 0)}
	d.placeEvents()
	d.notes = d.allNotes()
}

// times returns the times that must not lie within a fold, in order.
func (d *diagram) times() []int64 {
	var times []int64
	for _, e := range d.events {
		times = append(times, e.Time)
	}
	for _, m := range d.Messages {
		if !m.Arrives() && m.To.Lane != run.Elsewhere {
			times = append(times, m.To.Time)
		}
	}
	for _, c := range d.Cuts {
		times = append(times, c.Times[:len(d.Lanes)]...)
	}
	for _, p := range d.Partitions {
		times = append(times, p.From, p.To)
	}
	for _, m := range d.Milestones {
		times = append(times, m.Time)
	}
	for _, gap := range d.Gaps {
		times = append(times, gap.From, gap.To)
	}
	times = slices.DeleteFunc(times, func(time int64) bool { return !d.HasTime(time) })
	times = append(times, d.Start, d.End)
	slices.Sort(times)
	return slices.Compact(times)
}

// folding says what may happen to the time between two neighbours among d.times.
func (d *diagram) folding(from, to int64) folding {
	for _, gap := range d.Gaps {
		if from < gap.To && gap.From < to {
			return omitted
		}
	}
	for _, op := range d.Operations {
		if from < op.To.Time && op.From.Time < to {
			return busy
		}
	}
	return idle
}

// placeEvents sets events of one lane and one time a little apart, in their order.
func (d *diagram) placeEvents() {
	together := map[run.Moment][]int{}
	for i, e := range d.events {
		at := run.Moment{Lane: e.Lane, Time: e.Time}
		together[at] = append(together[at], i)
	}
	most, share := max(8, d.annotationWidth()+4), 0.35
	if most > 8 {
		share = 0.6
	}
	d.xs = make([]float64, len(d.events))
	for at, group := range together {
		last := float64(len(group) - 1)
		distance := min(most, min(d.axis.unit*share, 2.5*most)/max(1, last))
		for j, i := range group {
			d.xs[i] = d.axis.x(at.Time) + (float64(j)-last/2)*distance
		}
	}
}

// latency returns how long a usual message or operation takes, or 0 if there is none.
func (d *diagram) latency() float64 {
	var latencies []float64
	for _, m := range d.Messages {
		latencies = append(latencies, run.Elapsed(m.From.Time, m.To.Time))
	}
	for _, op := range d.Operations {
		if !op.Pending {
			latencies = append(latencies, run.Elapsed(op.From.Time, op.To.Time))
		}
	}
	if latencies == nil {
		return 0
	}
	slices.Sort(latencies)
	return latencies[(len(latencies)-1)/2]
}

// hopWidth returns the most pixels that a usual message should take, which is more where many leave at once.
func (d *diagram) hopWidth() float64 {
	sent, most := map[int64]float64{}, 0.0
	for _, m := range d.Messages {
		sent[m.From.Time]++
		most = max(most, sent[m.From.Time])
	}
	return min(600, max(96, 6*most, 4*d.annotationWidth()))
}

// annotationWidth returns the width of the widest annotation that is short enough to be given room, like a clock.
func (d *diagram) annotationWidth() float64 {
	widest := 0.0
	for _, m := range d.Marks {
		if width := words.Width(m.Label, frame.SmallSize); m.Kind == run.Annotation && width < 64 {
			widest = max(widest, width)
		}
	}
	return widest
}

func (d *diagram) name(lane int) string { return words.Clip(d.Lanes[lane], nameSize, nameWidth) }

func (d *diagram) remark(lane int) string {
	if d.Remarks == nil {
		return ""
	}
	return words.Clip(d.Remarks[lane], remarkSize, nameWidth)
}

// bottom returns the y of the axis.
func (d *diagram) bottom() float64 {
	if len(d.ys) == 0 {
		return d.top + 54
	}
	return d.ys[len(d.ys)-1] + 28
}

// exactX returns the horizontal place of a moment, which need not be an event, and may lie beyond the lanes.
func (d *diagram) exactX(m run.Moment) float64 {
	if i, ok := d.index[m]; ok {
		return d.xs[i]
	}
	return d.axis.x(m.Time)
}

// x is exactX, but stops at the ends of the lanes.
func (d *diagram) x(m run.Moment) float64 {
	switch {
	case m.Time < d.Start:
		return d.axis.left() - 12
	case m.Time > d.End:
		return d.right
	}
	return d.exactX(m)
}

// timeX is x for a time that belongs to no lane.
func (d *diagram) timeX(time int64) float64 { return d.x(run.Moment{Lane: run.Elsewhere, Time: time}) }

// at returns the place of a moment on a lane.
func (d *diagram) at(m run.Moment) geom.Point { return geom.Pt(d.x(m), d.ys[m.Lane]) }
