package plot

import (
	"cmp"
	"math"
	"slices"
)

// drawLanes draws each lane as a line, dotted from a crash until a restart.
func (d *diagram) drawLanes() {
	for lane, name := range d.Lanes {
		d.f.text(point{d.axis.left() - 26, d.y(lane)}, 14, clip(name, 14, 140), atEnd+bold)
		d.f.text(point{d.axis.left() - 26, d.y(lane) + 14}, remarkSize, d.remark(lane), atEnd+quiet)
		p, pattern := point{d.axis.left() - 12, d.y(lane)}, ""
		for _, m := range d.Marks {
			if m.Lane == lane && (m.Kind == Crash || m.Kind == Restart) {
				d.f.stroke(polyline(p, d.within(m.moment())), rule, 1.5, pattern)
				if p, pattern = d.within(m.moment()), ""; m.Kind == Crash {
					pattern = dashed("1.5 5")
				}
			}
		}
		d.f.stroke(polyline(p, point{d.right, p.y}), rule, 1.5, pattern)
	}
}

// drawStates draws the bands. The function that it returns names them, where other labels have left room.
func (d *diagram) drawStates() (label func()) {
	bands := make([]box, len(d.States))
	d.f.group(` class="states"`, func() {
		for i, s := range d.States {
			start, end := d.within(s.moment()), d.right
			if j := slices.IndexFunc(d.States[i+1:], func(next State) bool { return next.Lane == s.Lane }); j >= 0 {
				end = d.within(d.States[i+1+j].moment()).x
			}
			for _, m := range d.Marks {
				if m.Kind == Crash && m.Lane == s.Lane && m.moment().compare(s.moment()) > 0 {
					end = min(end, d.at(m.moment()).x)
				}
			}
			if s.Label != "" && end > start.x {
				bands[i] = box{start.x, start.y - bandHeight/2, end - start.x, bandHeight}
				colour, attributes := d.style.tint(s.Label)
				d.f.rect(bands[i], paper, ` rx="4"`)
				d.f.rect(bands[i], colour, attributes+` rx="4"`)
			}
		}
	})
	return func() {
		d.labels.group(` class="states"`, func() {
			for i, b := range bands {
				text := clip(d.States[i].Label, smallSize, 160)
				var centres []point
				half := textWidth(text, smallSize) / 2
				for x := b.x + 10 + half; x+half+2 < b.x+b.w; x += 6 {
					centres = append(centres, point{x, b.centre().y})
				}
				d.label(text, italic, centres...)
			}
		})
	}
}

func (d *diagram) drawCuts() {
	for _, c := range d.Cuts {
		var points []point
		for lane := range d.Lanes {
			p := d.crossing(c, lane)
			points = append(points, p.minus(point{0, 13}), p.plus(point{0, 13}))
		}
		if len(points) > 0 {
			points[0].y -= 12
			d.f.stroke(polyline(points...), ink, 2, dashed("7 4"))
			d.label(clip(c.Label, smallSize, 200), bold+halo, points[0].minus(point{0, 10}))
		}
	}
}

// crossing returns where a cut passes a lane: after its last event before the cut, and before the next.
func (d *diagram) crossing(c Cut, lane int) point {
	at := moment{lane, c.Times[lane], math.MaxInt}
	if c.Steps != nil {
		at.step = c.Steps[lane]
	}
	p := d.within(at)
	if !d.hasTime(at.time) {
		return p
	}
	previous, next := math.Inf(-1), math.Inf(1)
	for m, i := range d.index {
		if x := d.points[i].x; m.lane == lane && m.compare(at) > 0 {
			next = min(next, x)
		} else if m.lane == lane {
			previous = max(previous, x)
		}
	}
	if p.x > next-2 { // the next event is at the cut's own time
		p.x = next - 20
	}
	p.x = max(p.x, previous)
	return point{(p.x + min(next, p.x+28)) / 2, p.y}
}

// drawHolds draws a held message as a bar on its lane, and a timer as a dotted bow below it.
func (d *diagram) drawHolds() {
	for _, h := range d.Holds {
		from, to, events := d.within(h.start()), d.within(h.end()), d.between(h.start(), h.end())
		a := bent(from, to, 0)
		d.f.group(events, func() {
			if h.Type != "" {
				d.f.stroke(a.path(), d.style.typeColour(h.Type), holdWidth, "")
				d.placer.taken = append(d.placer.taken, box{from.x, from.y - 2, to.x - from.x, 4})
				return
			}
			a = bent(from, to, -min(14, 6+(to.x-from.x)/12))
			d.f.stroke(a.path(), muted, 1.2, dashed("2 3"))
			if h.Cancelled && d.hasTime(h.To) {
				d.f.stroke(cross(a.trim(0, 12).to, 3), muted, 1.4, "")
			}
		})
		if text := clip(h.Label, smallSize, 140); text != "" && textWidth(text, smallSize) < to.x-from.x {
			above := point{0, -17}
			if h.Type == "" {
				above.y = 0
			}
			d.label(text, halo+events, a.at(0.5).plus(above), a.at(0.25).plus(above), a.at(0.75).plus(above))
		}
	}
}

// route returns the curve of a message, as far as it lies in the window.
func (d *diagram) route(m Message, parallel int) arc {
	from, to := d.at(m.departure()), d.at(m.arrival())
	reach := min(26, max(6, math.Abs(to.x-from.x)/2))
	outward := func(lane int) float64 { return math.Copysign(min(24, d.gap*0.55), float64(2*lane+1-len(d.Lanes))) }
	switch {
	case m.From == Elsewhere:
		return bent(to.plus(point{-reach, outward(m.To)}), to, 0)
	case m.To == Elsewhere:
		return bent(from, from.plus(point{reach, outward(m.From)}), 0)
	}
	whole := arc{from, from.towards(to, 0.5), to}
	first, last := 0.0, 1.0
	if m.Sent < d.Start {
		first = max(0.2, (d.axis.left()-16-from.x)/(to.x-from.x))
	}
	if m.Arrived > d.End {
		last = min(0.8, (d.axis.right()+30-from.x)/(to.x-from.x))
	}
	whole = whole.part(min(first, last), last)
	bulge := float64((parallel+1)/2*(parallel%2*2-1)) * 9
	if m.From == m.To {
		bulge = 16 + 5*float64(parallel)
	}
	return bent(whole.from, whole.to, min(30, max(-30, bulge)))
}

func (d *diagram) messageEvents(m Message) string {
	if !m.arrives() {
		return d.between(m.departure(), nowhere)
	}
	return d.between(m.departure(), m.arrival())
}

func (d *diagram) drawMessages() []arc {
	width := 1.8
	if len(d.Messages) > 100 {
		width = 1.2
	}
	arcs := make([]arc, len(d.Messages))
	parallel := map[[2]moment]int{}
	for i, m := range d.Messages {
		ends := [2]moment{m.departure(), m.arrival()}
		arcs[i] = d.untilLost(m, d.route(m, parallel[ends])).trim(0, 4)
		places, has := m.badges(arcs[i])
		for k, p := range places {
			if has[k] {
				d.placer.taken = append(d.placer.taken, around(p, 12, 12))
			}
		}
		parallel[ends]++
		if m.Arrived > d.End && m.arrives() && m.To != Elsewhere {
			m.Fate = InFlight
		}
		d.f.group(d.messageEvents(m), func() { d.style.drawMessage(&d.f.svg, m, arcs[i], width) })
	}
	return arcs
}

// drawEvents draws a dot for each event, and over it the symbols of marks.
func (d *diagram) drawEvents(arcs []arc) {
	dots := ""
	for _, p := range d.points {
		dots += "M" + p.String() + "h0"
		d.placer.taken = append(d.placer.taken, around(p, 9, 6))
	}
	d.f.stroke(dots, ink, min(6, max(3, 30/math.Sqrt(float64(len(d.points)+1))+1.5)), ` stroke-linecap="round" class="states"`)

	marks := slices.Clone(d.Marks)
	for _, m := range d.Messages {
		if m.Fate == Dropped {
			marks = append(marks, Mark{Lane: m.To, Time: m.Arrived, Step: m.ArrivedStep, Kind: Drop})
		}
	}
	for _, h := range d.Holds {
		if h.Type != "" && h.Cancelled {
			marks = append(marks, Mark{Lane: h.Lane, Time: h.To, Step: h.ToStep, Kind: Drop})
		} else if h.Type == "" && !h.Cancelled {
			marks = append(marks, Mark{Lane: h.Lane, Time: h.To, Step: h.ToStep, Kind: Timeout})
		}
	}
	// What matters most is labelled first and drawn last.
	weight := [len(markNames)]int{Drop: 1, Restart: 2, Pause: 2, Withhold: 2, Decision: 3, Crash: 4, Failure: 5}
	slices.SortStableFunc(marks, func(a, b Mark) int { return cmp.Compare(weight[a.Kind], weight[b.Kind]) })
	marks = slices.DeleteFunc(marks, func(m Mark) bool { return !d.hasLane(m.Lane) || !d.hasTime(m.Time) })
	for _, m := range marks {
		d.f.group(d.between(m.moment(), m.moment()), func() { drawMark(&d.f.svg, m.Kind, d.at(m.moment())) })
	}
	for _, m := range slices.Backward(marks) {
		if text := clip(m.Label, smallSize, 220); text != "" {
			attributes := halo + d.between(m.moment(), m.moment())
			if m.Kind == Decision {
				attributes += bold
				if len(d.Lanes) <= 12 && textWidth(text, smallSize) < 36 {
					text = markNames[Decision].verb + " " + text
				}
			}
			p, side := d.at(m.moment()), textWidth(text, smallSize)/2+6
			places := []point{p.plus(point{side, -17}), p.plus(point{0, -17}), p.plus(point{-side, -17}), p.plus(point{side, 17}), p.plus(point{-side, 17})}
			if m.Kind == Annotation { // it has no symbol, so it must stand right at its dot
				above, below := p.plus(point{0, -14}), p.plus(point{0, 14})
				hides := func(q point) bool {
					return slices.ContainsFunc(arcs, func(a arc) bool { return a.touches(around(q, 2*side-12, smallSize)) })
				}
				if hides(above) && !hides(below) {
					above, below = below, above
				}
				places = append([]point{above, below}, places...)
			}
			if !d.label(text, attributes, places...) {
				d.unlabelled++
			}
		}
	}
}
