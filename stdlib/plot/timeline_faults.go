package plot

import (
	"cmp"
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

// untilLost fits the arrow of a lost message so that its × lies on the wall that stops it, or else just short of its receiver.
func (d *diagram) untilLost(m Message, a arc) arc {
	if m.Fate != Lost || m.From == Elsewhere || m.To == Elsewhere || m.Sent < d.Start || m.Arrived > d.End {
		return a
	}
	for _, p := range d.Partitions {
		if p.OneWay || m.Sent < p.From || m.Sent >= p.To || p.Groups[m.From] == p.Groups[m.To] {
			continue
		}
		step, lane := cmp.Compare(m.To, m.From), m.From
		for p.Groups[lane] == p.Groups[m.From] {
			lane += step
		}
		return a.part(0, (float64(lane-m.From)-0.5*float64(step))/float64(m.To-m.From)/lostShare)
	}
	if lanes := math.Abs(float64(m.To - m.From)); lanes > 1 {
		return a.part(0, (1-(1-lostShare)/lanes)/lostShare)
	}
	return a
}

func (d *diagram) drawMilestones() {
	for _, m := range d.Milestones {
		top := point{d.within(moment{0, m.Time, math.MinInt}).x, d.y(0) - 26}
		d.f.stroke(polyline(top, point{top.x, d.y(max(1, len(d.Lanes))-1) + 28}), green, 2, "")
		d.label(clip(m.Label, smallSize, 200), bold+halo, top.minus(point{0, 9}), top.plus(point{0, 5}))
	}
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

// badges returns where an arrow has the badge of an altered, a duplicate and an overtaken message.
func (m Message) badges(a arc) (places [3]point, has [3]bool) {
	return [...]point{a.at(0.3), a.at(0.72), a.at(0.55)}, [...]bool{m.Altered, m.Duplicate, m.Overtaken}
}

// drawBadges marks the arrow of a message that was tampered with.
func drawBadges(s *svg, m Message, a arc, colour string) {
	places, has := m.badges(a)
	if p := places[0]; has[0] {
		s.circle(p, 6.5, alarm, outlined(paper, 1))
		s.stroke("M"+p.String()+"m-3.5-1.5h7m-7 3h7m-2-5.5l-3 8", paper, 1.2, "")
	}
	if p := places[1]; has[1] {
		s.circle(p, 6, paper, outlined(colour, 1.2))
		s.text(p, 9, "2", centred+bold)
	}
	if has[2] {
		s.fill(hourglass.path(places[2], 4.5), ink, outlined(paper, 1))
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
