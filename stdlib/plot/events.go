package plot

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A moment identifies an event.
type moment struct {
	lane int
	time int64
	step int
}

func (a moment) compare(b moment) int {
	return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.step, b.step), cmp.Compare(a.lane, b.lane))
}

func (m Message) departure() moment { return moment{m.From, m.Sent, m.SentStep} }
func (m Message) arrival() moment   { return moment{m.To, m.Arrived, m.ArrivedStep} }
func (h Hold) start() moment        { return moment{h.Lane, h.From, h.FromStep} }
func (h Hold) end() moment          { return moment{h.Lane, h.To, h.ToStep} }
func (s State) moment() moment      { return moment{s.Lane, s.Time, s.Step} }
func (m Mark) moment() moment       { return moment{m.Lane, m.Time, m.Step} }

// An event is all that a lane does at one moment, in words.
type event struct {
	moment
	actions []string
}

// markNames holds, by kind, the entry in the legend and the verb for an event.
var markNames = [...]struct{ noun, verb string }{
	Annotation: {"", ""},
	Wake:       {"wakes up", "wakes up"},
	Decision:   {"decision", "decides"},
	Timeout:    {"timer", "times out"},
	Drop:       {"dropped", "drops"},
	Crash:      {"crash", "crashes"},
	Restart:    {"restart", "restarts"},
	Failure:    {"failure", "fails:"},
	Pause:      {"pause", "pauses"},
	Resume:     {"", "resumes"},
	Withhold:   {"withheld", "withholds"},
}

// messageName names a message, without repeating a type that its label starts with.
func messageName(kind, label string) string {
	if !strings.HasPrefix(label, kind) {
		label = kind + " " + label
	}
	return cmp.Or(sentences(brief(label)), "a message")
}

// clock returns the word that goes before a time: the label of the axis, without a remark in brackets.
func (t *Timeline) clock() string {
	word, _, _ := strings.Cut(t.TimeLabel, " (")
	return brief(word)
}

func (t *Timeline) laneName(lane int) string {
	if lane == Elsewhere {
		return "a node not shown"
	}
	return brief(t.Lanes[lane])
}

// events returns the events of a window, in order. Within each, causes come before effects.
func (t *Timeline) events() []event {
	actions := map[moment][]string{}
	add := func(at moment, words ...string) {
		if t.hasLane(at.lane) && t.hasTime(at.time) {
			actions[at] = append(actions[at], sentences(words...))
		}
	}
	marks := func(causes bool) {
		for _, m := range t.Marks {
			if causes == (m.Kind == Wake || m.Kind == Timeout || m.Kind == Restart || m.Kind == Resume) {
				add(m.moment(), markNames[m.Kind].verb, brief(m.Label))
			}
		}
	}
	marks(true)
	for _, m := range t.Messages {
		if m.Fate == Dropped {
			add(m.arrival(), "drops", messageName(m.Type, m.Label), "from", t.laneName(m.From))
		} else if m.arrives() {
			add(m.arrival(), "receives", messageName(m.Type, m.Label), "from", t.laneName(m.From), m.mishaps())
		}
	}
	for _, h := range t.Holds {
		switch {
		case h.Type == "" && h.Cancelled:
			add(h.end(), "cancels timer", brief(h.Label))
		case h.Type == "":
			add(h.end(), "timer", brief(h.Label), "fires")
		case h.Cancelled:
			add(h.end(), "discards", messageName(h.Type, h.Label))
		default:
			add(h.end(), "releases", messageName(h.Type, h.Label))
		}
	}
	for _, s := range t.States {
		add(s.moment(), "becomes", cmp.Or(brief(s.Label), "stateless"))
	}
	marks(false)
	for _, h := range t.Holds {
		if h.Type == "" {
			add(h.start(), "sets timer", brief(h.Label))
		} else {
			add(h.start(), "holds", messageName(h.Type, h.Label))
		}
	}
	for _, m := range t.Messages {
		add(m.departure(), "sends", messageName(m.Type, m.Label), "to", t.laneName(m.To), m.mishaps())
	}

	var events []event
	for _, at := range slices.SortedFunc(maps.Keys(actions), moment.compare) {
		const most = 8
		e := event{at, actions[at]}
		if len(e.actions) > most {
			e.actions = append(e.actions[:most-1], fmt.Sprintf("and %d more", len(e.actions)-most+1))
		}
		events = append(events, e)
	}
	return events
}

// transcript lists the first events, a line each.
func (t *Timeline) transcript(events []event) string {
	const most = 40
	s := sheet{cells: [][]string{{t.clock(), "node", ""}}, flushRight: []bool{true, true, false}}
	for _, e := range events[:min(most, len(events))] {
		s.cells = append(s.cells, []string{grouped(e.time), t.laneName(e.lane), strings.Join(e.actions, "; ")})
	}
	if len(events) > most {
		s.note = "… and " + count(len(events)-most, "more event")
	}
	if len(events) == 0 {
		return ""
	}
	return s.text()
}
