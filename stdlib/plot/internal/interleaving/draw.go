package interleaving

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

// An arrow is a way to draw that one step leads to another.
type arrow struct {
	meaning string
	colour  canvas.Colour
	width   float64
	dashes  canvas.Option
}

var (
	message = &arrow{"message", canvas.Blue, 1.6, nil}
	wakeUp  = &arrow{"wake-up", canvas.Muted, 1.2, nil}
	start   = &arrow{"start", canvas.Muted, 1, canvas.Dashed(2, 3)}
)

// lockColours leaves out blue and red, which are for messages and faults.
var lockColours = []canvas.Colour{canvas.Orange, canvas.Green, canvas.Pink, canvas.Sky, canvas.Indigo, canvas.Grey}

// A painter draws a layout.
type painter struct {
	*layout
	canvas.Canvas
	locks  []string // in the order of their colours
	arrows []*arrow // the kinds that have been drawn
	tracks [][]track
}

// A track is the rows over which an arrow runs down beside a lane.
type track struct{ from, to, offset int }

func (l *layout) draw(f *frame.Figure) {
	p := &painter{layout: l, tracks: make([][]track, len(l.Lanes))}
	p.drawBands()
	for lane := range l.Lanes {
		p.drawLane(lane)
	}
	p.drawHolds()
	for i := range l.Steps {
		p.drawGap(i)
	}
	for i := range l.Steps {
		p.drawStep(i)
		p.drawArrowsTo(i)
	}

	legend := frame.Figure{Width: f.Width}
	legendHeight := legend.Legend(p.keys())
	y := 4.0
	for paragraph := range strings.Lines(l.Lead) {
		x := frame.Margin + 7*float64(len(paragraph)-len(strings.TrimLeft(paragraph, " ")))
		for _, line := range words.Wrap(paragraph, frame.LabelSize, f.Width-frame.Margin-x, frame.MaxLines) {
			f.Text(geom.Pt(x, y+8), frame.LabelSize, line)
			y += 18
		}
	}
	f.Group(canvas.Shifted(geom.Pt(0, y+10)), func() { f.Append(p.Canvas) })
	y += 10 + l.height
	f.Group(canvas.Shifted(geom.Pt(0, y)), func() { f.Append(legend.Canvas) })
	f.Height = y + legendHeight
}

// drawBands shades every other row, which leads the eye from a step to its source.
func (p *painter) drawBands() {
	for i, r := range p.rows {
		band := geom.Rect(frame.Margin/2, r.Y-rowGap/2, p.width-frame.Margin, r.H+rowGap)
		if p.Steps[i].Marked {
			p.Rect(band, canvas.Alarm, canvas.FillOpacity(0.09))
		} else if i%2 == 0 {
			p.Rect(band, canvas.Faint, canvas.FillOpacity(0.4))
		}
	}
}

// drawLane draws the name and the line of a goroutine. The line is dashed while the goroutine waits.
func (p *painter) drawLane(lane int) {
	c := p.columns[lane]
	x := c.middle()
	for i, line := range c.name {
		y := p.top - lineHeight*float64(len(c.name)-i) + 2
		p.Text(geom.Pt(x, y), size, line, canvas.Centred, canvas.Bold)
	}
	y, bottom := p.life(lane)
	if y > p.top {
		p.Stroke(geom.Polyline(geom.Pt(x, p.top), geom.Pt(x, y)), canvas.Faint, 1)
	}
	if i, isShown := p.rowOf(p.Lanes[lane].StartedBy); isShown {
		p.drawArrow(start, p.exit(i, x), geom.Pt(x, y))
	}
	var dashes canvas.Option
	for i, s := range p.Steps {
		if s.Lane == lane {
			p.Stroke(geom.Polyline(geom.Pt(x, y), geom.Pt(x, p.rows[i].Y)), canvas.Rule, 2, dashes)
			y, dashes = p.rows[i].Bottom(), nil
			if s.Waits {
				dashes = canvas.Dashed(2, 4)
			}
		}
	}
	p.Stroke(geom.Polyline(geom.Pt(x, y), geom.Pt(x, bottom)), canvas.Rule, 2, dashes)
	if p.Lanes[lane].EndsAfter > 0 {
		drawEnd(&p.Canvas, geom.Pt(x, bottom))
	}
}

func drawEnd(out *canvas.Canvas, at geom.Point) {
	out.Stroke(geom.From(at.Minus(geom.Pt(9, 0))).LineBy(18, 0), canvas.Muted, 2.5)
}

func (p *painter) drawHolds() {
	for _, h := range p.holds {
		if !slices.Contains(p.locks, h.lock) {
			p.locks = append(p.locks, h.lock)
		}
		top, bottom := p.rows[h.from].Y, p.height
		if h.to < len(p.rows) {
			bottom = p.rows[h.to].Bottom()
		}
		x := p.columns[h.lane].left - barPitch*float64(h.slot+1)
		colour := lockColours[slices.Index(p.locks, h.lock)%len(lockColours)]
		p.Rect(geom.Rect(x, top, barPitch-1, bottom-top), colour, canvas.Rounded(2))
	}
}

func (p *painter) drawGap(i int) {
	if text := p.gapBefore(i); text != "" {
		y := p.rows[i].Y - (rowGap+gapHeight)/2
		p.Rect(geom.Rect(frame.Margin/2, y-8, p.width-frame.Margin, 16), canvas.Paper)
		p.Text(geom.Pt(p.numberX+12, y), size, "… "+text+" …", canvas.Quiet, canvas.Italic)
	}
}

func (p *painter) drawStep(i int) {
	s, r := p.Steps[i], p.rows[i]
	middle := r.Centre()
	drawBox(&p.Canvas, r.Box, s.Waits, s.Marked)
	for j, line := range r.lines {
		p.Text(geom.Pt(middle.X, r.Y+padding/2+lineHeight*(float64(j)+0.5)), size, line, canvas.Centred)
	}
	p.Text(geom.Pt(p.numberX, middle.Y), size, strconv.Itoa(s.Number), canvas.AtEnd, canvas.Quiet)
	p.Text(geom.Pt(p.placeX, middle.Y), size, words.Clip(s.Place, size, mostBox), canvas.Quiet)
	p.Text(geom.Pt(p.textX, middle.Y), size, words.Clip(s.Source, size, p.width-frame.Margin-p.textX))
}

func drawBox(out *canvas.Canvas, b geom.Box, waits, marked bool) {
	outline := canvas.Outlined(canvas.Muted, 1)
	if marked {
		outline = canvas.Outlined(canvas.Alarm, 2)
	}
	if waits {
		outline = canvas.With(outline, canvas.Dashed(4, 3))
	}
	out.Rect(b, canvas.Paper, outline, canvas.Rounded(4))
}

// exit returns the middle of the side of a row's box that faces x.
func (p *painter) exit(i int, x float64) geom.Point {
	r := p.rows[i]
	if x < r.X {
		return geom.Pt(r.X, r.Centre().Y)
	}
	return geom.Pt(r.Right(), r.Centre().Y)
}

// drawArrowsTo draws the arrows that end at a row. Each runs along the row of its cause, which has no other box.
// Then it goes down the line of the goroutine, or beside that lane if there are boxes in the way.
func (p *painter) drawArrowsTo(to int) {
	s, box := p.Steps[to], p.rows[to].Box
	kind := wakeUp
	if s.IsMessage {
		kind = message
	}
	for _, number := range s.Follows {
		from, isShown := p.rowOf(number)
		if !isShown || from >= to || p.Steps[from].Lane == s.Lane {
			continue
		}
		begin := p.exit(from, box.X)
		if p.isIdle(s.Lane, from, to) {
			x := box.Centre().X + 12
			if begin.X < box.X {
				x -= 24
			}
			p.drawArrow(kind, begin, geom.Pt(x, begin.Y), geom.Pt(x, box.Y))
			continue
		}
		end := p.exit(to, begin.X)
		before := s.Lane // the lane to the left of the gap
		if begin.X < box.X {
			before--
		}
		x := p.trackAfter(before, from, to)
		p.drawArrow(kind, begin, geom.Pt(x, begin.Y), geom.Pt(x, end.Y), end)
	}
}

// trackAfter returns where an arrow runs down in the gap to the right of a lane.
// Arrows that pass the same rows get different tracks, as far as there is room.
func (p *painter) trackAfter(lane, from, to int) float64 {
	const tracks, nearest, pitch = 4, 9, 4
	offset := 0
	isInTheWay := func(t track) bool { return t.offset == offset && t.to >= from && t.to != to }
	for offset < tracks-1 && slices.ContainsFunc(p.tracks[lane], isInTheWay) {
		offset++
	}
	p.tracks[lane] = append(p.tracks[lane], track{from, to, offset})
	return p.columns[lane].left + p.columns[lane].width + float64(nearest+pitch*offset)
}

func (p *painter) drawArrow(kind *arrow, points ...geom.Point) {
	if !slices.Contains(p.arrows, kind) {
		p.arrows = append(p.arrows, kind)
	}
	last := len(points) - 1
	if last > 1 {
		p.Stroke(geom.Polyline(points[:last]...), kind.colour, kind.width)
	}
	p.Arrow(geom.Bent(points[last-1], points[last], 0), kind.colour, kind.width, kind.dashes)
}

// keys explains what has been drawn.
func (p *painter) keys() (keys []frame.Key) {
	add := func(label string, sample func(*canvas.Canvas, geom.Point)) {
		keys = append(keys, frame.Key{Label: label, Width: frame.KeyWidth, Sample: sample})
	}
	for _, kind := range p.arrows {
		add(kind.meaning, func(out *canvas.Canvas, at geom.Point) {
			out.Arrow(frame.SampleLine(at), kind.colour, kind.width, kind.dashes)
		})
	}
	if slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Waits }) {
		add("waits", func(out *canvas.Canvas, at geom.Point) { drawBox(out, geom.Around(at, 22, 13), true, false) })
	}
	if slices.ContainsFunc(p.Lanes, func(lane Lane) bool { return lane.EndsAfter > 0 }) {
		add("has returned", drawEnd)
	}
	for i, lock := range p.locks {
		add("holds "+lock, func(out *canvas.Canvas, at geom.Point) {
			out.Rect(geom.Around(at.Plus(geom.Pt(8, 0)), barPitch-1, 16), lockColours[i%len(lockColours)])
		})
	}
	return keys
}
