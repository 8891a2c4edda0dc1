package timeline

import (
	"math"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/run"
)

// This file draws what goes across all lanes: partitions, milestones and cuts, and their names above the grid.

// stackHeader puts the labels that stand above the grid in rows, and returns how many rows they take.
func (d *diagram) stackHeader() int {
	var rows frame.Rows
	add := func(l label) {
		if l.text != "" {
			l.row = rows.Add(l.x, l.width)
			d.header = append(d.header, l)
		}
	}
	for _, p := range d.Partitions {
		middle := (d.timeX(p.From) + d.timeX(p.To)) / 2
		add(d.newLabel(d.partitionName(p), middle, canvas.Bold, canvas.Filled(canvas.Alarm)))
	}
	for _, m := range d.Milestones {
		add(d.newLabel(m.Label, d.timeX(m.Time), canvas.Bold))
	}
	for _, c := range d.Cuts {
		if len(d.Lanes) > 0 {
			add(d.newLabel(c.Label, d.crossing(c, 0), canvas.Bold))
		}
	}
	for i, s := range d.axis.stretches[1:] {
		from, middle := d.axis.stretches[i].to, s.x-d.axis.fold/2
		if d.folding(from, s.from) == omitted {
			add(d.newLabel("left out", middle, canvas.Quiet, canvas.Italic))
			continue
		}
		// The axis also tells how long a fold is, so a crowd of folds gets no more than two rows.
		length := d.newLabel("+"+run.Instant(s.from-from), middle, canvas.Quiet)
		if overflows := s.from-from < 0; !overflows && rows.Free(length.x, length.width) < 2 {
			add(length)
		}
	}
	return len(rows)
}

// drawPartitions shades the time of each partition, with a wall wherever two neighbouring lanes are kept apart.
func (d *diagram) drawPartitions() {
	for _, p := range d.Partitions {
		left, right := d.timeX(p.From), d.timeX(p.To)
		d.f.Rect(geom.Rect(left, d.top+2, right-left, d.bottom()-d.top-6), canvas.Alarm, canvas.FillOpacity(0.06))
		for lane := 1; lane < len(d.Lanes); lane++ {
			a, b := p.Groups[lane-1], p.Groups[lane]
			oneIsFree := p.OneWay && (a == 0 || b == 0)
			if a != b && !oneIsFree {
				drawWall(&d.f.Canvas, geom.Pt(left, d.wallAbove(lane)), right-left, p.OneWay)
			}
		}
	}
}

// wallAbove returns the y of a wall between a lane and the one above it.
func (d *diagram) wallAbove(lane int) float64 { return d.ys[lane-1] + d.gap/2 }

func drawWall(c *canvas.Canvas, from geom.Point, length float64, oneWay bool) {
	teeth := max(2, int(length/6))
	points := make([]geom.Point, teeth+1)
	for i := range points {
		points[i] = from.Plus(geom.Pt(length*float64(i)/float64(teeth), float64(i%2)*5-2.5))
	}
	var pattern canvas.Option
	if oneWay {
		pattern = canvas.Dashed(2, 3)
	}
	c.Stroke(geom.Polyline(points...), canvas.Alarm, 1.5, pattern)
}

func (d *diagram) addPartitionKeys(legend *run.Legend) {
	for _, p := range d.Partitions {
		name := "partition"
		if p.OneWay {
			name = "one-way partition"
		}
		legend.Add(name, frame.KeyWidth, func(c *canvas.Canvas, at geom.Point) {
			drawWall(c, frame.SampleLine(at).From, frame.KeyWidth, p.OneWay)
		})
	}
}

// partitionName lists the groups, as in "1 2 | 3 4 5" or "1 ↛ 2 3". An ellipsis stands for nodes that are not drawn.
func (d *diagram) partitionName(p run.Partition) string {
	order, separator := []int{1, 2}, " ↛ "
	if !p.OneWay {
		order, separator = nil, " | "
		for _, group := range p.Groups[:len(d.Lanes)] {
			if !slices.Contains(order, group) {
				order = append(order, group)
			}
		}
	}
	var groups []string
	for _, group := range order {
		var names []string
		for lane := range d.Lanes {
			if p.Groups[lane] == group {
				names = append(names, d.LaneName(lane))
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

func (d *diagram) drawMilestones() {
	for _, m := range d.Milestones {
		colour := canvas.Green
		if m.Marked {
			colour = canvas.Alarm
		}
		x := d.timeX(m.Time)
		d.f.Stroke(geom.Polyline(geom.Pt(x, d.top), geom.Pt(x, d.bottom())), colour, 2)
	}
}

func (d *diagram) drawCuts() {
	for _, c := range d.Cuts {
		var points []geom.Point
		for lane, y := range d.ys {
			x := d.crossing(c, lane)
			points = append(points, geom.Pt(x, y-13), geom.Pt(x, y+13))
		}
		if len(points) > 0 {
			points[0].Y = d.top + 1
			d.f.Stroke(geom.Polyline(points...), canvas.Ink, 2, canvas.Dashed(7, 4))
		}
	}
}

// crossing returns the x at which a cut passes a lane: after its last event before the cut, and before the next.
func (d *diagram) crossing(c run.Cut, lane int) float64 {
	at := run.Moment{Lane: lane, Time: c.Times[lane], Step: math.MaxInt}
	if c.Steps != nil {
		at.Step = c.Steps[lane]
	}
	x := d.x(at)
	if !d.HasTime(at.Time) {
		return x
	}
	previous, next := math.Inf(-1), math.Inf(1)
	for i, e := range d.events {
		if e.Lane == lane && e.Compare(at) > 0 {
			next = min(next, d.xs[i])
		} else if e.Lane == lane {
			previous = max(previous, d.xs[i])
		}
	}
	if x > next-2 { // The next event is at the cut's own time.
		x = next - 20
	}
	x = max(x, previous)
	return (x + min(next, x+28)) / 2
}
