package plot

import (
	"fmt"
	"math"
	"slices"

	"github.com/gophernb/gophernb/stdlib/display"
)

const (
	timelineWidth = 940.0
	bandHeight    = 18.0
	remarkSize    = 11.0
)

// Display draws the timeline. It panics, with the reason, if an element is on no lane or ends before it starts.
func (t Timeline) Display() display.Bundle { return t.figure().bundle() }

// String describes the timeline and lists its first events.
func (t Timeline) String() string { return t.Display()[display.Text] }

// A diagram is a window of a timeline that is being drawn.
type diagram struct {
	*Timeline
	f      *figure
	style  runStyle
	axis   timeAxis
	top    float64 // the y of lane 0
	gap    float64 // between lanes
	right  float64 // where the lanes end
	index  map[moment]int
	points []point // of the events
	placer placer
	// unlabelled counts the labels for which there is no room.
	unlabelled int
	labels     svg // drawn last, above all else
}

// liveEvent is an event as js/timeline.js takes it: x, y, lane, heading and actions.
type liveEvent [5]any

func (t Timeline) figure() *figure {
	w := t.window(MaxLanes, MaxMessages)
	events := w.events()
	d := &diagram{Timeline: &w, f: &figure{title: w.Title, note: w.Note}, style: newRunStyle(&w)}
	f := d.f
	f.summary = fmt.Sprintf("timeline of %s and %s, %s %s to %s",
		count(len(w.Lanes), "node"), count(len(w.Messages), "message"), w.clock(), grouped(w.Start), grouped(w.End))
	f.details = w.transcript(events)
	d.layOut(events)

	d.drawPartitions()
	d.drawMilestones()
	d.drawLanes()
	stateLabels := d.drawStates()
	d.drawPauses()
	d.drawCuts()
	d.drawHolds()
	arcs := d.drawMessages()
	d.drawEvents(arcs)
	d.labelMessages(arcs)
	stateLabels()
	f.add("%s", d.labels.String())
	if d.unlabelled > 0 {
		f.note = sentences(f.note, "There is no room for "+count(d.unlabelled, "label")+".")
	}

	if len(events) > 0 {
		live := make([]liveEvent, len(events))
		for i, e := range events {
			p := d.points[i]
			live[i] = liveEvent{tenth(p.x), tenth(p.y), e.lane, fmt.Sprintf("%s at %s %s", w.laneName(e.lane), w.clock(), grouped(e.time)), e.actions}
		}
		// Causes may pass through what is not drawn.
		partial := w.Note != t.Note || slices.ContainsFunc(w.Messages, func(m Message) bool { return m.From == Elsewhere || m.To == Elsewhere })
		f.script, f.data = "timeline", map[string]any{"events": live, "partial": partial, "left": tenth(d.axis.left() - 12), "right": tenth(d.right)}
	}
	return f
}

// layOut chooses the size, draws the legend and the axis, and places the events.
func (d *diagram) layOut(events []event) {
	const tail = 76 // room for the last states and decisions
	left := margin + 30
	for lane, name := range d.Lanes {
		left = max(left, margin+30+max(textWidth(clip(name, 14, 140), 14*boldWidth), textWidth(d.remark(lane), remarkSize)))
	}
	times := []int64{d.Start, d.End}
	for _, e := range events {
		times = append(times, e.time)
	}
	for _, m := range d.Messages {
		if !m.arrives() && m.To != Elsewhere && d.hasTime(m.Arrived) { // no event, but it must not lie in a fold
			times = append(times, m.Arrived)
		}
	}
	for _, c := range d.Cuts {
		for _, at := range c.Times[:len(d.Lanes)] {
			times = append(times, min(d.End, max(d.Start, at)))
		}
	}
	for _, p := range d.Partitions {
		times = append(times, max(d.Start, p.From), min(d.End, p.To))
	}
	for _, m := range d.Milestones {
		times = append(times, min(d.End, m.Time))
	}
	slices.Sort(times)
	times = slices.Compact(times)
	latency, hop, room := d.latency(), d.hopWidth(), timelineWidth-left-tail-margin
	d.axis = newTimeAxis(times, latency, left, room, hop)
	// A short run is stretched, up to twice, so that its arrows and its title have room.
	titled := textWidth(d.Title, titleSize*boldWidth) + 2*margin + 1
	wanted := max(720, titled) - left - tail - margin
	if length := d.axis.right() - left; length < wanted {
		d.axis = newTimeAxis(times, latency, left, room, hop*min(2, wanted/length))
	}
	d.right = d.axis.right() + tail
	d.f.width = wholePixels(max(480, d.right+margin, min(timelineWidth, titled)))
	d.placer.bounds = box{left - 22, 0, d.f.width - left + 20, 0}

	d.gap = math.Round(min(64, max(32, 480/float64(max(1, len(d.Lanes))))))
	top := d.f.legend(d.style.keys(d.Timeline, true)) + 6
	if len(d.axis.stretches) > 1 || len(d.Cuts)+len(d.Partitions)+len(d.Milestones) > 0 {
		top += 18
	}
	d.top = top + 26
	bottom := d.y(max(1, len(d.Lanes))-1) + 28
	d.axis.draw(d.f, d.TimeLabel, top, bottom)
	d.f.height = bottom + 45

	// Events of one lane at one time stand a little apart, in their order.
	together := map[moment][]int{}
	d.index, d.points = map[moment]int{}, make([]point, len(events))
	for i, e := range events {
		d.index[e.moment] = i
		together[moment{e.lane, e.time, 0}] = append(together[moment{e.lane, e.time, 0}], i)
	}
	most, share := max(8, d.annotationWidth()+4), 0.35
	if most > 8 {
		share = 0.6
	}
	for at, group := range together {
		last := float64(len(group) - 1)
		for j, i := range group {
			nudge := (float64(j) - last/2) * min(most, d.axis.unit*share/max(1, last), 2.5*most/max(1, last))
			d.points[i] = point{d.axis.x(at.time) + nudge, d.y(at.lane)}
		}
	}
}

// latency returns how long a usual message takes, or 0 if there is none.
func (d *diagram) latency() float64 {
	if len(d.Messages) == 0 {
		return 0
	}
	latencies := make([]float64, len(d.Messages))
	for i, m := range d.Messages {
		latencies[i] = elapsed(m.Sent, m.Arrived)
	}
	slices.Sort(latencies)
	return latencies[(len(latencies)-1)/2]
}

// hopWidth returns the most pixels that a usual message should take: more where many leave at once.
func (d *diagram) hopWidth() float64 {
	sent, most := map[int64]float64{}, 0.0
	for _, m := range d.Messages {
		sent[m.Sent]++
		most = max(most, sent[m.Sent])
	}
	return min(600, max(96, 6*most, 4*d.annotationWidth()))
}

// annotationWidth returns the width of the widest annotation that is short enough to be given room, like a clock.
func (d *diagram) annotationWidth() float64 {
	widest := 0.0
	for _, m := range d.Marks {
		if width := textWidth(m.Label, smallSize); m.Kind == Annotation && width < 64 {
			widest = max(widest, width)
		}
	}
	return widest
}

func (d *diagram) remark(lane int) string {
	if d.Remarks == nil {
		return ""
	}
	return clip(d.Remarks[lane], remarkSize, 140)
}

func (d *diagram) y(lane int) float64 { return d.top + float64(lane)*d.gap }

// at returns the place of a moment, which need not be an event.
func (d *diagram) at(m moment) point {
	if i, ok := d.index[m]; ok {
		return d.points[i]
	}
	return point{d.axis.x(m.time), d.y(m.lane)}
}

// within is at, but stops at the ends of the lane.
func (d *diagram) within(m moment) point {
	p := d.at(m)
	if m.time < d.Start {
		p.x = d.axis.left() - 12
	} else if m.time > d.End {
		p.x = d.right
	}
	return p
}

// nowhere is a moment that is no event.
var nowhere = moment{lane: Elsewhere}

// between returns the attribute that tells the script which events an element leads from and to; -1 is none.
func (d *diagram) between(from, to moment) string {
	number := func(m moment) int {
		if i, ok := d.index[m]; ok {
			return i
		}
		return -1
	}
	return fmt.Sprintf(` data-e="%d %d"`, number(from), number(to))
}

// label writes text at the first of the centres that is free, and reports whether one was.
func (d *diagram) label(text, attributes string, centres ...point) bool {
	p, ok := d.placer.place(textWidth(text, smallSize)+3, smallSize+1, centres...)
	if ok {
		d.labels.text(p, smallSize, text, centred+attributes)
	}
	return ok
}
