package plot

import (
	"cmp"
	"slices"
)

// A runStyle gives a run's message types and states their looks, the same in a timeline and a graph.
type runStyle struct {
	types, states []string // those that are drawn, in order of first appearance
	coloured      []string // the types in the order of their colours
}

func newRunStyle(t *Timeline) runStyle {
	var s runStyle
	note := func(names *[]string, name string) {
		if !slices.Contains(*names, name) {
			*names = append(*names, name)
		}
	}
	for _, m := range t.Messages {
		note(&s.types, m.Type)
	}
	for _, h := range t.Holds {
		if h.Type != "" {
			note(&s.types, h.Type)
		}
	}
	for _, state := range t.States {
		if state.Label != "" && !golden(state.Label) {
			note(&s.states, state.Label)
		}
	}
	s.coloured = slices.Clone(t.Types)
	for _, name := range s.types {
		note(&s.coloured, name)
	}
	return s
}

// golden tells whether a state always gets the colour that stands out most: that of a leader, or of a lock's holder.
func golden(state string) bool { return state == "leader" || state == "held" }

func (s runStyle) typeColour(name string) string {
	return palette[slices.Index(s.coloured, name)%len(palette)]
}

// tint returns the colour and the attributes that fill a state's shape.
func (s runStyle) tint(state string) (colour, attributes string) {
	if golden(state) {
		return orange, ` fill-opacity=".52"`
	}
	tints := [...]string{sky, grey, green, pink, indigo, vermilion}
	return tints[slices.Index(s.states, state)%len(tints)], ` fill-opacity=".3"`
}

// drawMessage draws m along a, with its fate.
func (s runStyle) drawMessage(out *svg, m Message, a arc, width float64) {
	colour, pattern := s.typeColour(m.Type), ""
	// Few colours are distinct to every eye, so later types also differ in their stroke.
	if i := slices.Index(s.coloured, m.Type); i >= len(palette) {
		pattern = dashed("10 2 2 2")
	} else if i >= 4 {
		pattern = dashed("11 2")
	}
	if m.Marked {
		out.stroke(a.path(), alarm, 8, opacity(0.3))
	}
	switch m.Fate {
	case Lost:
		out.stroke(a.part(0, lostShare).path(), colour, width, dashed("4 3"))
		out.stroke(cross(a.at(lostShare), 4), colour, 2, "")
	case InFlight:
		out.arrow(a, colour, width, dashed("4 3"))
	default:
		out.arrow(a, colour, width, pattern)
	}
	drawBadges(out, m, a, colour)
}

func drawMark(s *svg, kind MarkKind, p point) {
	switch kind {
	case Wake:
		s.circle(p, 4.5, paper, outlined(ink, 2))
	case Decision:
		s.fill(diamond.path(p, 5.5), ink, outlined(paper, 1))
	case Timeout:
		s.circle(p, 5.5, paper, outlined(muted, 1.4))
		s.stroke("M"+p.String()+"m0-3.5v3.5h3", muted, 1.2, "")
	case Drop:
		s.stroke(cross(p, 4.2), paper, 4.5, "")
		s.stroke(cross(p, 4), ink, 2, "")
	case Crash:
		s.fill("M"+p.String()+"m4-11l-10 13h5l-3 9l10-13h-5z", alarm, outlined(paper, 1))
	case Restart:
		s.fill("M"+p.String()+"m-4-7l11 7l-11 7z", green, outlined(paper, 1))
	case Pause:
		s.rect(around(p, 13, 14), paper, ` rx="2"`)
		s.stroke("M"+p.String()+"m-2.5-6v12m5-12v12", ink, 3, "")
	case Withhold:
		s.circle(p, 5.5, paper, outlined(alarm, 2))
		s.stroke("M"+p.String()+"m-4 4l8-8", alarm, 2, "")
	case Failure:
		s.circle(p, 8, alarm, outlined(paper, 1))
		s.text(p, labelSize, "!", centred+bold+` fill="`+paper+`"`)
	}
}

// keys returns the legend of a window: its message types, its states, and the symbols that it uses.
func (s runStyle) keys(t *Timeline, timers bool) []key {
	var keys []key
	add := func(label string, width float64, sample func(*svg, point)) {
		if label != "" && !slices.ContainsFunc(keys, func(k key) bool { return k.label == label }) {
			keys = append(keys, key{label, width, sample})
		}
	}
	arrow := func(m Message) func(*svg, point) {
		return func(out *svg, p point) { s.drawMessage(out, m, sampleLine(p), 2) }
	}
	mark := func(kind MarkKind) {
		add(markNames[kind].noun, 14, func(out *svg, p point) { drawMark(out, kind, p) })
	}
	for _, name := range s.types {
		add(cmp.Or(name, "message"), keyWidth, arrow(Message{Type: name}))
	}
	for _, state := range t.States {
		if state.Label != "" {
			// The space keeps a state apart from a message type of the same name.
			colour, attributes := s.tint(state.Label)
			add(state.Label+" ", 20, func(out *svg, p point) { out.rect(around(p, 20, 14), colour, attributes+` rx="4"`) })
		}
	}
	for _, h := range t.Holds {
		if h.Type != "" {
			add("held", keyWidth, func(out *svg, p point) { out.stroke(sampleLine(p).path(), s.typeColour(h.Type), holdWidth, "") })
		} else if timers {
			mark(Timeout)
		}
		if h.Cancelled && h.Type != "" {
			mark(Drop)
		}
	}
	for _, m := range t.Messages {
		switch m.Fate {
		case Dropped:
			mark(Drop)
		case Lost:
			add("lost", keyWidth, arrow(Message{Type: m.Type, Fate: Lost}))
		}
		if m.Altered {
			add("altered", keyWidth, arrow(Message{Type: m.Type, Altered: true}))
		}
		if m.Duplicate {
			add("duplicate", keyWidth, arrow(Message{Type: m.Type, Duplicate: true}))
		}
		if m.Overtaken {
			add("overtaken", keyWidth, arrow(Message{Type: m.Type, Overtaken: true}))
		}
	}
	for _, p := range t.Partitions {
		name := "partition"
		if p.OneWay {
			name = "one-way partition"
		}
		if timers {
			add(name, keyWidth, func(out *svg, at point) { drawWall(out, sampleLine(at).from, keyWidth, p.OneWay) })
		}
	}
	for _, m := range t.Marks {
		mark(m.Kind)
	}
	return keys
}

const (
	holdWidth = 5.0
	lostShare = 0.6 // of its way that a lost message is drawn
)
