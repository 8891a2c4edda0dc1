package graph

import (
	_ "embed"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/run"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

//go:embed graph.js
var script string

// chooseFrames makes a frame of each time at which something happens, and shows the last one up to a time.
func (n *network) chooseFrames(at *int64, most int) {
	n.frames = []int64{n.run.Start}
	for _, e := range n.run.Events() {
		n.frames = append(n.frames, e.Time)
	}
	for _, m := range n.run.Messages {
		if n.run.HasTime(m.To.Time) {
			n.frames = append(n.frames, m.To.Time)
		}
	}
	slices.Sort(n.frames)
	n.frames = slices.Compact(n.frames)
	start, end := n.run.Start, n.run.End
	if len(n.frames) > most {
		if n.endsInFailure() && (at == nil || *at > n.frames[most-1]) {
			n.frames = n.frames[len(n.frames)-most:]
			start = n.frames[0]
			n.f.Remark("The steps start at %s %s.", n.run.Clock(), run.Instant(start))
		} else {
			n.frames = n.frames[:most]
			end = n.frames[most-1]
			n.f.Remark("The steps end at %s %s.", n.run.Clock(), run.Instant(end))
		}
	}
	n.shown = len(n.frames) - 1
	if at != nil {
		if *at < start || *at > end {
			frame.Fail("the graph shows %s %d to %d, not %d", n.run.Clock(), start, end, *at)
		}
		n.shown = n.after(*at) - 1
	}
}

func (n *network) endsInFailure() bool {
	isLastFailure := func(m run.Mark) bool { return m.Kind == run.Failure && m.Time == n.run.End }
	return slices.ContainsFunc(n.run.Marks, isLastFailure)
}

// from returns the first frame at or after a time.
func (n *network) from(time int64) int {
	i, _ := slices.BinarySearch(n.frames, time)
	return i
}

// after returns the first frame after a time.
func (n *network) after(time int64) int {
	return sort.Search(len(n.frames), func(i int) bool { return n.frames[i] > time })
}

// during puts what draw adds into the frames from first up to, but not including, end.
func (n *network) during(first, end int, draw func()) {
	if first >= end {
		return
	}
	option := canvas.Data("f", fmt.Sprint(first, end-1))
	if n.shown < first || n.shown >= end {
		option = canvas.With(option, canvas.Hidden)
	}
	n.f.Group(option, draw)
}

// drawRun draws every frame. The frame of time t shows the messages that are under way just before t,
// which in a synchronous run are those of round t, and the nodes as they are after t.
func (n *network) drawRun() {
	n.drawStates()
	// The nodes' remarks get their room first, and lie above the messages.
	below := len(n.f.Items)
	for node := range n.places {
		n.drawStatus(node)
	}
	remarks := slices.Clone(n.f.Items[below:])
	n.f.Items = n.f.Items[:below]
	underWay := n.drawMessages()
	n.f.Items = append(n.f.Items, remarks...)
	captions := make([]string, len(n.frames))
	for i, time := range n.frames {
		captions[i] = n.run.Clock() + " " + run.Instant(time)
		detail := ""
		if underWay[i] > 0 {
			detail = phrase.Count(underWay[i], "message")
		} else if i > 0 && run.Elapsed(n.frames[i-1], time) > 1 {
			detail = "quiet since " + run.Instant(n.frames[i-1])
		}
		n.during(i, i+1, func() {
			n.f.Text(geom.Pt(frame.Margin, n.captionY), 16, captions[i], canvas.Bold)
			n.f.Text(geom.Pt(frame.Margin, n.captionY+20), frame.LabelSize, detail, canvas.Quiet)
		})
	}
	if len(n.frames) > 1 {
		n.f.Script, n.f.Data = script, map[string]any{"frames": captions, "shown": n.shown}
	}
}

func (n *network) drawStates() {
	for i, s := range n.run.States {
		if s.Label == "" {
			continue
		}
		end := len(n.frames)
		if at, ends := n.run.StateEnd(i); ends {
			end = n.from(at.Time)
		}
		fill, _ := n.style.Tint(s.Label)
		n.during(n.from(s.Time), end, func() { n.f.Circle(n.places[s.Lane], n.radius, fill) })
	}
}

// tracks is how many messages are drawn side by side along one link. Further ones share the last track.
const tracks = 4

// drawMessages draws each message beside its link, and returns how many each frame has.
func (n *network) drawMessages() []int {
	underWay := make([]int, len(n.frames))
	busyUntil := map[Edge][]int{} // for each track beside a link, the frame from which it is free
	crowded := false
	for _, m := range n.run.Messages {
		first, end := min(n.after(m.From.Time), n.from(m.To.Time)), n.after(m.To.Time)
		if m.IsLoose() || first >= end {
			continue
		}
		for i := first; i < end; i++ {
			underWay[i]++
		}
		link := Edge{m.From.Lane, m.To.Lane}
		track := slices.IndexFunc(busyUntil[link], func(free int) bool { return free <= first })
		if track < 0 {
			track = len(busyUntil[link])
			busyUntil[link] = append(busyUntil[link], 0)
		}
		busyUntil[link][track] = end
		if track >= tracks {
			track, m.Label, crowded = tracks-1, "", true
		}
		n.drawMessage(m, track, first, end)
	}
	if crowded {
		n.f.Remark("Where a link has more than %d messages at once, only the first are labelled.", tracks)
	}
	return underWay
}

// drawMessage draws m on a track beside its link, in the frames from first up to end.
func (n *network) drawMessage(m run.Message, track, first, end int) {
	offset, text := n.radius*0.45, m.Label
	if n.cramped {
		text = m.ShortLabel()
		if n.round {
			offset = n.radius + 6
		}
	}
	text = words.Clip(text, frame.LabelSize, messageWidth)
	a := n.link(m.From.Lane, m.To.Lane, offset+float64(track)*max(n.radius, 19))
	share := 0.5
	crossesMiddle := n.round && len(n.places) > 3 && a.At(0.5).Minus(n.centre).Length() < n.radius*3
	if crossesMiddle { // So do other arrows, whose labels would collide there.
		share = 0.25
	}
	centre := n.placeLabel(text, a, share, first, end)
	n.during(first, end, func() {
		n.style.DrawMessage(&n.f.Canvas, m, a, min(2.4, max(1.5, n.radius/7)))
		n.f.Text(centre, frame.LabelSize, text, canvas.Centred, canvas.Halo)
	})
	if m.Fate == run.Dropped && n.run.HasTime(m.To.Time) {
		n.during(end-1, end, func() { run.DrawMark(&n.f.Canvas, run.Drop, a.At(0.72)) })
	}
}

// A label is the room that a text takes in the frames from first up to end.
type label struct {
	geom.Box
	first, end int
}

// placeLabel returns the centre for a text beside an arrow. It is at a share of the arrow's length,
// unless another label is there in one of the same frames and a different share is free.
func (n *network) placeLabel(text string, a geom.Arc, share float64, first, end int) geom.Point {
	side, width := a.To.Minus(a.From).Unit().Left(), words.Width(text, frame.LabelSize)
	at := func(share float64) geom.Point { return beside(a.At(share), side, 3, width, frame.LabelSize) }
	for _, s := range []float64{share, 0.7, 0.3, 0.85, 0.15} {
		box := geom.Around(at(s), width+2, frame.LabelSize+2)
		collides := func(l label) bool { return l.first < end && first < l.end && l.Overlaps(box) }
		if text != "" && !slices.ContainsFunc(n.labels, collides) {
			n.labels = append(n.labels, label{box, first, end})
			return at(s)
		}
	}
	return at(share)
}

// beside returns the centre of a label of size w by h that lies a distance from p, in a direction.
func beside(p, direction geom.Point, distance, w, h float64) geom.Point {
	return p.Plus(direction.Times(distance + math.Abs(direction.X)*w/2 + math.Abs(direction.Y)*h/2))
}
