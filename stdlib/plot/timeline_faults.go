package plot

import (
	"math"
	"slices"
	"strings"
)

// drawPartitions shades the time of each partition, with a wall wherever two neighbouring lanes are kept apart.
func (d *diagram) drawPartitions() {
	for _, p := range d.Partitions {
		left, right := d.within(moment{0, p.From, math.MinInt}).x, d.within(moment{0, p.To, math.MinInt}).x
		top := d.y(0) - 24
		d.f.rect(box{left, top, right - left, d.y(len(d.Lanes)-1) + 24 - top}, alarm, ` fill-opacity=".06"`)
		for lane := 1; lane < len(d.Lanes); lane++ {
			if a, b := p.Groups[lane-1], p.Groups[lane]; a != b && (!p.OneWay || a != 0 && b != 0) {
				drawWall(&d.f.svg, point{left, d.y(lane) - d.gap/2}, right-left, p.OneWay)
			}
		}
		text := clip(d.partitionName(p), smallSize, 240)
		d.label(text, halo+bold+` fill="`+alarm+`"`, point{(left + right) / 2, top - 10}, point{left + textWidth(text, smallSize)/2, top - 10}, point{(left + right) / 2, top + 4})
	}
}

// partitionName lists the groups, as in "1 2 | 3 4 5" or "1 ↛ 2 3".
func (t *Timeline) partitionName(p Partition) string {
	order, separator := []int{1, 2}, " ↛ "
	if !p.OneWay {
		order, separator = nil, " | "
		for _, group := range p.Groups[:len(t.Lanes)] {
			if !slices.Contains(order, group) {
				order = append(order, group)
			}
		}
	}
	var groups []string
	for _, group := range order {
		var names []string
		for lane := range t.Lanes {
			if p.Groups[lane] == group {
				names = append(names, t.laneName(lane))
			}
		}
		if names == nil {
			names = []string{"…"}
		}
		groups = append(groups, strings.Join(names, " "))
	}
	if len(groups) == 1 {
		groups = append(groups, "…")
	}
	return strings.Join(groups, separator)
}

func drawWall(s *svg, from point, length float64, oneWay bool) {
	teeth := max(2, int(length/6))
	points := make([]point, teeth+1)
	for i := range points {
		points[i] = from.plus(point{length * float64(i) / float64(teeth), float64(i%2)*5 - 2.5})
	}
	pattern := ""
	if oneWay {
		pattern = dashed("2 3")
	}
	s.stroke(polyline(points...), alarm, 1.5, pattern)
}

// drawPauses lays a hatched strip on a lane from each pause to what ends it.
func (d *diagram) drawPauses() {
	for i, m := range d.Marks {
		if m.Kind != Pause {
			continue
		}
		start, end := d.within(m.moment()), d.right
		if j := slices.IndexFunc(d.Marks[i+1:], func(n Mark) bool { return n.Lane == m.Lane && (n.Kind == Resume || n.Kind == Crash) }); j >= 0 {
			end = d.within(d.Marks[i+1+j].moment()).x
		}
		d.f.stroke(polyline(start, point{end, start.y}), muted, 12, dashed("1.5 3")+opacity(0.7))
	}
}

// drawBadges marks the arrow of a message that was tampered with.
func drawBadges(s *svg, m Message, a arc, colour string) {
	if m.Altered {
		p := a.at(0.3)
		s.circle(p, 6.5, alarm, outlined(paper, 1))
		s.stroke("M"+p.String()+"m-3.5-1.5h7m-7 3h7m-2-5.5l-3 8", paper, 1.2, "")
	}
	if m.Duplicate {
		p := a.at(0.72)
		s.circle(p, 6, paper, outlined(colour, 1.2))
		s.text(p, 9, "2", centred+bold)
	}
	if m.Overtaken {
		s.fill(hourglass.path(a.at(0.84), 4), ink, outlined(paper, 1))
	}
}

// mishaps says in words what happened to a message on its way.
func (m Message) mishaps() string {
	var words []string
	for i, is := range []bool{m.Altered, m.Duplicate, m.Overtaken, m.Fate == Lost} {
		if is {
			words = append(words, [...]string{"altered", "duplicate", "overtaken", "lost"}[i])
		}
	}
	if words == nil {
		return ""
	}
	return "(" + strings.Join(words, ", ") + ")"
}
