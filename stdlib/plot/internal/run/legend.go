package run

import (
	"cmp"
	"slices"

	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
)

// A Legend collects keys, one for each label.
type Legend struct {
	Keys  []frame.Key
	style *Style
}

// Legend returns the keys of a window: its message types, its states, and the symbols that it uses.
// Timers get a key only if the figure draws them.
func (s *Style) Legend(r *Run, drawsTimers bool) *Legend {
	l := &Legend{style: s}
	for _, name := range s.types {
		l.arrow(cmp.Or(name, "message"), Message{Type: name})
	}
	for _, state := range r.States {
		l.band(state.Label)
	}
	for _, op := range r.Operations {
		l.band(op.Kind)
	}
	for _, h := range r.Holds {
		if h.Type == "" {
			if drawsTimers {
				l.mark(Timeout)
			}
			continue
		}
		l.Add("held", frame.KeyWidth, func(c *canvas.Canvas, p geom.Point) {
			c.Stroke(frame.SampleLine(p).Path(), s.Colour(h.Type), HoldWidth)
		})
		if h.Cancelled {
			l.mark(Drop)
		}
	}
	for _, m := range r.Messages {
		l.mishaps(m)
	}
	for _, m := range r.Marks {
		l.mark(m.Kind)
	}
	return l
}

// Add adds a key, unless its label is empty or has one already.
func (l *Legend) Add(label string, width float64, sample func(*canvas.Canvas, geom.Point)) {
	if label != "" && !slices.ContainsFunc(l.Keys, func(k frame.Key) bool { return k.Label == label }) {
		l.Keys = append(l.Keys, frame.Key{Label: label, Width: width, Sample: sample})
	}
}

func (l *Legend) arrow(label string, m Message) {
	l.Add(label, frame.KeyWidth, func(c *canvas.Canvas, p geom.Point) {
		l.style.DrawMessage(c, m, frame.SampleLine(p), 2)
	})
}

func (l *Legend) mark(kind MarkKind) {
	l.Add(markNames[kind].noun, 14, func(c *canvas.Canvas, p geom.Point) { DrawMark(c, kind, p) })
}

func (l *Legend) band(name string) {
	if name == "" {
		return
	}
	fill, _ := l.style.Tint(name)
	// The space keeps a state apart from a message type of the same name.
	l.Add(name+" ", 20, func(c *canvas.Canvas, p geom.Point) {
		c.Rect(geom.Around(p, 20, 14), fill, canvas.Rounded(4))
	})
}

func (l *Legend) mishaps(m Message) {
	switch m.Fate {
	case Dropped:
		l.mark(Drop)
	case Lost:
		l.arrow("lost", Message{Type: m.Type, Fate: Lost})
	}
	if m.Altered {
		l.arrow("altered", Message{Type: m.Type, Altered: true})
	}
	if m.Duplicate {
		l.arrow("duplicate", Message{Type: m.Type, Duplicate: true})
	}
	if m.Overtaken {
		l.arrow("overtaken", Message{Type: m.Type, Overtaken: true})
	}
}
