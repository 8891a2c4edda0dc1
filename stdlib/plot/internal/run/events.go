package run

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

// An Event is all that a lane does at one moment, in words.
type Event struct {
	Moment
	Actions []string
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
	Failure:    {"failure", "fails"},
	Pause:      {"pause", "pauses"},
	Resume:     {"", "resumes"},
	Withhold:   {"withheld", "withholds"},
	Mention:    {"named in the error", "is named in the error"},
	Point:      {"linearization point", ""},
}

// Events returns the events of a window, in order. Within each, causes come before effects.
func (r *Run) Events() []Event {
	n := narrator{r, map[Moment][]string{}}
	n.causes()
	n.effects()
	var events []Event
	for _, at := range slices.SortedFunc(maps.Keys(n.actions), Moment.Compare) {
		const most = 8
		actions := n.actions[at]
		if len(actions) > most {
			actions = append(actions[:most-1], fmt.Sprintf("and %d more", len(actions)-most+1))
		}
		events = append(events, Event{at, actions})
	}
	return events
}

// A narrator collects what the lanes of a window do.
type narrator struct {
	*Run
	actions map[Moment][]string
}

func (n narrator) say(at Moment, parts ...string) {
	if n.HasLane(at.Lane) && n.HasTime(at.Time) {
		n.actions[at] = append(n.actions[at], words.Sentences(parts...))
	}
}

// causes tells what starts each event.
func (n narrator) causes() {
	for _, m := range n.Marks {
		if m.startsEvent() {
			n.say(m.Moment, m.action())
		}
	}
	for _, m := range n.Messages {
		if m.Fate == Dropped {
			n.say(m.To, "drops", messageName(m.Type, m.Label), "from", n.LaneName(m.From.Lane))
		} else if m.Arrives() {
			n.say(m.To, "receives", messageName(m.Type, m.Label), "from", n.LaneName(m.From.Lane), m.mishaps())
		}
	}
	for _, h := range n.Holds {
		switch {
		case h.Type == "" && h.Cancelled:
			n.say(h.To, "cancels timer", words.Brief(h.Label))
		case h.Type == "":
			n.say(h.To, "timer", words.Brief(h.Label), "fires")
		case h.Cancelled:
			n.say(h.To, "discards", messageName(h.Type, h.Label))
		default:
			n.say(h.To, "releases", messageName(h.Type, h.Label))
		}
	}
	for _, op := range n.Operations {
		if op.Pending {
			n.say(op.From, "calls", words.Brief(op.Kind), words.Brief(op.Label), "and gets no answer")
		} else {
			n.say(op.From, "calls", words.Brief(op.Kind), words.Brief(op.Label))
			n.say(op.To, words.Brief(cmp.Or(op.Kind, op.Label)), "returns", words.Brief(op.Result))
		}
	}
}

// effects tells what the lanes do in reply.
func (n narrator) effects() {
	for _, s := range n.States {
		if s.Label == "" {
			n.say(s.Moment, "leaves its state")
		} else {
			n.say(s.Moment, "becomes", words.Brief(s.Label))
		}
	}
	for _, m := range n.Marks {
		if !m.startsEvent() && m.Kind != Point { // A linearization point belongs to its operation, and is no event.
			n.say(m.Moment, m.action())
		}
	}
	for _, h := range n.Holds {
		if h.Type == "" {
			n.say(h.From, "sets timer", words.Brief(h.Label))
		} else {
			n.say(h.From, "holds", messageName(h.Type, h.Label))
		}
	}
	for _, m := range n.Messages {
		n.say(m.From, "sends", messageName(m.Type, m.Label), "to", n.LaneName(m.To.Lane), m.mishaps())
	}
}

func (m Mark) startsEvent() bool {
	return m.Kind == Wake || m.Kind == Timeout || m.Kind == Restart || m.Kind == Resume
}

func (m Mark) action() string {
	if m.Kind == Failure && m.Label != "" { // The label says what went wrong.
		return words.Brief(m.Label)
	}
	return markNames[m.Kind].verb + " " + words.Brief(m.Label)
}

// messageName names a message, without repeating a type that its label starts with.
func messageName(kind, label string) string {
	if !strings.HasPrefix(label, kind) {
		label = kind + " " + label
	}
	return cmp.Or(words.Sentences(words.Brief(label)), "a message")
}

// mishaps says what happened to a message on its way.
func (m Message) mishaps() string {
	var mishaps []string
	for i, happened := range []bool{m.Altered, m.Duplicate, m.Overtaken, m.Fate == Lost} {
		if happened {
			mishaps = append(mishaps, [...]string{"altered", "duplicate", "overtaken", "lost"}[i])
		}
	}
	if mishaps == nil {
		return ""
	}
	return "(" + strings.Join(mishaps, ", ") + ")"
}

// ShortLabel returns m's label without the type, which its colour tells: Probe(8, 1) becomes 8,1.
func (m Message) ShortLabel() string {
	rest, hasType := strings.CutPrefix(m.Label, m.Type)
	n := len(rest)
	if hasType && n > 2 && slices.Contains([]string{"()", "{}", "[]"}, rest[:1]+rest[n-1:]) {
		return strings.ReplaceAll(rest[1:n-1], ", ", ",")
	}
	if m.Label == m.Type {
		return ""
	}
	return m.Label
}

// Clock returns the word that goes before a time: the label of the axis, without a remark in brackets.
func (r *Run) Clock() string {
	word, _, _ := strings.Cut(r.TimeLabel, " (")
	return words.Brief(word)
}

// LaneName names a lane, or Elsewhere, within a sentence.
func (r *Run) LaneName(lane int) string {
	if lane == Elsewhere {
		return "a node not shown"
	}
	return words.Brief(r.Lanes[lane])
}

// Transcript lists some events, a line each. Of many it lists the first, or else those that lead to a failure.
func (r *Run) Transcript(events []Event) string {
	const most = 40
	if len(events) == 0 {
		return ""
	}
	first := 0
	if i := slices.IndexFunc(r.Marks, func(m Mark) bool { return m.Kind == Failure }); i >= 0 {
		failure := slices.IndexFunc(events, func(e Event) bool { return e.Moment == r.Marks[i].Moment })
		first = max(0, failure+1-most)
	}
	end := min(first+most, len(events))

	rows := [][3]string{{r.Clock(), "node", ""}}
	for _, e := range events[first:end] {
		rows = append(rows, [3]string{phrase.Commas(e.Time), r.LaneName(e.Lane), strings.Join(e.Actions, "; ")})
	}
	var timeWidth, nodeWidth int
	for _, row := range rows {
		timeWidth = max(timeWidth, utf8.RuneCountInString(row[0]))
		nodeWidth = max(nodeWidth, utf8.RuneCountInString(row[1]))
	}
	var lines []string
	if first > 0 {
		lines = append(lines, "After "+phrase.Count(first, "earlier event")+":")
	}
	for _, row := range rows {
		line := fmt.Sprintf("%*s  %*s  %s", timeWidth, row[0], nodeWidth, row[1], row[2])
		lines = append(lines, strings.TrimRight(line, " "))
	}
	if end < len(events) {
		lines = append(lines, "… and "+phrase.Count(len(events)-end, "more event"))
	}
	return strings.Join(lines, "\n")
}
