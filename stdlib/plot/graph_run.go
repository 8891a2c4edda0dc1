package plot

import (
	"fmt"
	"math"
	"slices"
)

// drawRun draws every frame. The frame of time t shows the messages that are under way just before t,
// which in a synchronous run are those of round t, and the nodes as they are after t.
func (n *network) drawRun() {
	n.drawStates()
	underWay := n.drawMessages()
	for node := range n.places {
		n.drawStatus(node)
	}
	captions := make([]string, len(n.frames))
	for i, time := range n.frames {
		captions[i] = n.run.clock() + " " + instant(time)
		detail := ""
		if underWay[i] > 0 {
			detail = count(underWay[i], "message")
		}
		if i > 0 && elapsed(n.frames[i-1], time) > 1 && underWay[i] == 0 {
			detail = "quiet since " + instant(n.frames[i-1])
		}
		n.during(i, i+1, func() {
			p := point{margin, n.captionY}
			n.f.text(p, 16, captions[i], bold)
			n.f.text(p.plus(point{0, 20}), labelSize, detail, quiet)
		})
	}
	if len(n.frames) > 1 {
		n.f.script, n.f.data = "graph", map[string]any{"frames": captions, "shown": n.shown}
	}
}

func (n *network) drawStates() {
	for i, s := range n.run.States {
		end := len(n.frames)
		if j := slices.IndexFunc(n.run.States[i+1:], func(next State) bool { return next.Lane == s.Lane }); j >= 0 {
			end = n.from(n.run.States[i+1+j].Time)
		}
		if s.Label != "" {
			colour, attributes := n.style.tint(s.Label)
			n.during(n.from(s.Time), end, func() { n.f.circle(n.places[s.Lane], n.radius, colour, attributes) })
		}
	}
}

// drawMessages draws each message beside its link, and returns how many each frame has.
func (n *network) drawMessages() []int {
	underWay := make([]int, len(n.frames))
	busyUntil := map[Edge][]int{} // for each track beside a link, the frame from which it is free
	for _, m := range n.run.Messages {
		first, end := min(n.after(m.Sent), n.from(m.Arrived)), n.after(m.Arrived)
		if m.From == Elsewhere || m.To == Elsewhere || first >= end {
			continue
		}
		for i := first; i < end; i++ {
			underWay[i]++
		}
		link := Edge{m.From, m.To}
		track := slices.IndexFunc(busyUntil[link], func(free int) bool { return free <= first })
		if track < 0 {
			track, busyUntil[link] = len(busyUntil[link]), append(busyUntil[link], 0)
		}
		busyUntil[link][track] = end

		offset, text := n.radius*0.45, m.Label
		if n.cramped {
			text = m.shortLabel()
			if n.round {
				offset = n.radius + 6
			}
		}
		a := n.link(m.From, m.To, offset+float64(min(track, 3))*max(n.radius, 19))
		n.during(first, end, func() {
			n.style.drawMessage(&n.f.svg, m, a, min(2.4, max(1.5, n.radius/7)))
			if text = clip(text, labelSize, 120); track < 4 {
				side, share := a.to.minus(a.from).unit().left(), 0.5
				if n.round && len(n.places) > 3 && a.at(0.5).minus(n.centre).length() < n.radius*3 {
					share = 0.25 // arrows cross in the middle
				}
				n.f.text(beside(a.at(share), side, 3, textWidth(text, labelSize), labelSize), labelSize, text, centred+halo)
			}
		})
		if m.Fate == Dropped && n.run.hasTime(m.Arrived) {
			n.during(end-1, end, func() { drawMark(&n.f.svg, Drop, a.at(0.72)) })
		}
	}
	return underWay
}

// beside returns the centre of a label of size w by h that lies a distance from p, in a direction.
func beside(p, direction point, distance, w, h float64) point {
	return p.plus(direction.times(distance + math.Abs(direction.x)*w/2 + math.Abs(direction.y)*h/2))
}

// A remark is a line beside a node, with a symbol or the colour of a held message.
type remark struct {
	text, colour string
	kind         MarkKind
}

// remarks returns what is written beside a node in a frame. Decisions, crashes and pauses last; other marks do not.
func (n *network) remarks(node, frame int) []remark {
	now := n.frames[frame]
	var lasting, passing []remark
	for _, m := range n.run.Marks {
		r := remark{text: clip(m.Label, labelSize, 100), kind: m.Kind}
		switch {
		case m.Lane != node || m.Time > now:
		case m.Kind == Decision || m.Kind == Crash || m.Kind == Failure || m.Kind == Pause:
			lasting = append(slices.DeleteFunc(lasting, func(old remark) bool { return old.kind == m.Kind }), r)
		case m.Time == now:
			passing = append(passing, r)
		}
		if m.Lane == node && m.Time <= now && (m.Kind == Restart || m.Kind == Resume) {
			lasting = slices.DeleteFunc(lasting, func(old remark) bool { return m.Kind == Restart || old.kind == Pause })
		}
	}
	for _, h := range n.run.Holds {
		text := clip(h.Label, labelSize, 100)
		switch {
		case h.Lane != node || h.Type == "":
		case h.From <= now && now < h.To:
			passing = append(passing, remark{text: text, colour: n.style.typeColour(h.Type)})
		case h.To == now && h.Cancelled:
			passing = append(passing, remark{text: text, kind: Drop})
		}
	}
	all := append(lasting, passing...)
	if n.radius < 12 { // there is room for one symbol
		if all = all[:min(len(all), 1)]; len(all) > 0 {
			all[0].text = ""
		}
	}
	if len(all) > 3 {
		all = append(all[:2], remark{text: fmt.Sprintf("and %d more", len(all)-2)})
	}
	return all
}

// drawStatus draws a node's remarks, once for each stretch of frames in which they stay the same.
func (n *network) drawStatus(node int) {
	const lineHeight, symbolWidth = 17, 18
	for first := 0; first < len(n.frames); {
		remarks, end := n.remarks(node, first), first+1
		for end < len(n.frames) && slices.Equal(remarks, n.remarks(node, end)) {
			end++
		}
		width := 0.0
		for _, r := range remarks {
			width = max(width, symbolWidth+textWidth(r.text, labelSize))
		}
		if height := lineHeight * float64(len(remarks)); height > 0 {
			distance := n.radius + 3
			if n.cramped && n.round { // beyond the arrows
				distance += 9
			}
			centre := beside(n.places[node], n.outward(node), distance, width, height)
			n.during(first, end, func() {
				p := centre.plus(point{symbolWidth/2 - width/2, lineHeight/2 - height/2})
				for _, r := range remarks {
					if drawMark(&n.f.svg, r.kind, p); r.colour != "" {
						n.f.rect(around(p, 12, holdWidth), r.colour, "")
					}
					n.f.text(p.plus(point{symbolWidth / 2, 0}), labelSize, r.text, halo)
					p.y += lineHeight
				}
			})
		}
		first = end
	}
}
