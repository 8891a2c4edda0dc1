package sim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/stdlib/plot"
)

// A sketch turns a trace of any length into a timeline of bounded size.
type sketch struct {
	run      *Result
	ids      []int
	lanes    map[int]int // by id
	from, to int
	room     int            // for messages; there is marksPerMessage times as much for the rest
	keepEnd  bool           // when it is full, give up the beginning and not the end
	crowded  bool           // some elements between from and to are left out
	sent     map[string]int // the run's counts
	view     View

	messages []*plot.Message
	holds    []plot.Hold
	marks    []plot.Mark
	states   []plot.State
	cuts     []plot.Cut

	opening   []plot.State            // each lane's state at from
	flying    map[int][]*plot.Message // by serial number; a duplicate is the second
	waiting   map[int]plot.Hold       // likewise
	arrival   *plot.Message           // the last one received
	sending   *plot.Message           // the last one sent, if it is drawn
	dots      int                     // numbers the events of a view that sets them apart
	lastLabel int                     // one more than the index in marks of the view's last label
}

const marksPerMessage = 4

func (r *Result) newSketch(ids []int, from, to int) *sketch {
	s := &sketch{
		run: r, lanes: map[int]int{}, from: from, to: to, room: plot.MaxMessages, sent: r.Counts(),
		flying: map[int][]*plot.Message{}, waiting: map[int]plot.Hold{},
	}
	for _, id := range ids {
		if _, repeated := s.lanes[r.member(id).id]; !repeated {
			s.lanes[id], s.ids = len(s.ids), append(s.ids, id)
		}
	}
	s.opening = make([]plot.State, len(s.ids))
	return s
}

// isKept tells whether the run's history has all that the sketch needs.
func (s *sketch) isKept() bool {
	behind := s.view.asks() || slices.ContainsFunc(s.ids, func(id int) bool { return s.run.member(id).index >= frontNodes })
	return s.to < s.run.allBefore || !behind && s.to < s.run.frontBefore
}

func (s *sketch) draw() plot.Timeline {
	r := s.run
	events, replayed := r.kept, !s.isKept()
	if replayed {
		events = r.replay
	}
	for e := range events {
		if e.Time > s.to {
			break
		}
		s.consult(e)
	}

	t := plot.Timeline{
		Title: cmp.Or(s.view.Title, r.headline()), Lanes: names(s.ids), Start: int64(s.from), End: int64(s.to), Note: s.note(replayed),
		Holds: s.holds, Marks: s.marks, Cuts: s.cuts,
	}
	for _, messages := range r.types {
		t.Types = append(t.Types, messages.name)
	}
	s.addConditions(&t)
	if r.scenario.maxDelay == 1 && !r.scenario.has(Sent) && !r.scenario.has(Overtaken) {
		t.TimeLabel = "time (round r ends at time r)"
	}
	for _, m := range s.messages {
		// A message that leaves at the right edge of a window would be a mere dot.
		if m.Sent < t.End || s.to == r.end || s.to == s.from {
			t.Messages = append(t.Messages, *m)
		}
	}
	t.States = append(slices.DeleteFunc(s.opening, func(st plot.State) bool { return st.Label == "" }), s.states...)
	for _, serial := range slices.Sorted(maps.Keys(s.waiting)) {
		if len(t.Holds) < 2*marksPerMessage*s.room {
			t.Holds = append(t.Holds, s.waiting[serial])
		}
	}
	if e := r.failure; e != nil && e.Time >= s.from && e.Time <= s.to && s.lane(e.Node) != plot.Elsewhere {
		t.Marks = append(t.Marks, plot.Mark{Lane: s.lane(e.Node), Time: int64(e.Time), Step: r.steps, Kind: plot.Failure, Label: "failed"})
	}
	return t
}

func (s *sketch) note(replayed bool) string {
	var parts []string
	if n := len(s.run.members); len(s.ids) < n {
		parts = append(parts, fmt.Sprintf("%d of %s", len(s.ids), count(n, "node")))
	}
	if s.from > 0 || s.to < s.run.end {
		parts = append(parts, fmt.Sprintf("times %s to %s of %s", grouped(s.from), grouped(s.to), grouped(s.run.end)))
	}
	if s.crowded {
		parts = append(parts, "only as many events as fit")
	}
	if len(parts) == 0 {
		return ""
	}
	if replayed {
		parts = append(parts, "from a replay")
	}
	return "Showing " + strings.Join(parts, ", ") + "; Window(from, to, ids...) draws other parts."
}

func (s *sketch) lane(id int) int {
	if lane, ok := s.lanes[id]; ok {
		return lane
	}
	return plot.Elsewhere
}

func (s *sketch) add(e Event) {
	lane := s.lane(e.Node)
	switch {
	case e.Kind == Sent:
		s.addMessage(e)
	case e.Kind >= Dropped && e.Kind <= Altered:
		s.addFault(e)
	case e.Kind == Overtaken:
		if copies := s.flying[e.Serial]; copies != nil {
			copies[0].Overtaken = true
		}
	case e.Kind == Received || e.Kind == Lost:
		s.land(e)
	case e.Kind == Discarded && s.arrival != nil && e.Step == s.arrival.ArrivedStep:
		s.arrival.Fate = plot.Dropped
	case lane == plot.Elsewhere:
	case (e.Kind == TimerSet || e.Kind == Recorded) && Label(e.Value) == "":
	case e.Kind == TimerSet:
		hold := plot.Hold{Lane: lane, From: int64(e.Time), To: int64(e.Due), FromStep: e.Step}
		if e.Value != nil {
			hold.Label = Label(e.Value)
		}
		if name := TypeName(e.Value); s.sent[name] > 0 {
			hold.Type = name
		}
		s.waiting[e.Serial] = hold
	case e.Kind == TimerFired || e.Kind == TimerCancelled:
		hold, drawn := s.waiting[e.Serial]
		delete(s.waiting, e.Serial)
		hold.To, hold.ToStep, hold.Cancelled = int64(e.Time), e.Step, e.Kind == TimerCancelled
		if drawn && s.admitsMark(e.Time) {
			s.holds = append(s.holds, hold)
		}
	case e.Kind == Restarted && e.Time < s.from:
		s.opening[lane] = plot.State{}
	case e.Kind == StateChanged:
		state := plot.State{Lane: lane, Time: int64(e.Time), Step: e.Step, Label: e.Value.(string)}
		if e.Time < s.from {
			s.opening[lane] = state
		} else if s.admitsMark(e.Time) {
			s.states = append(s.states, state)
		}
	case s.admitsMark(e.Time):
		mark := plot.Mark{Lane: lane, Time: int64(e.Time), Step: e.Step, Kind: markKinds[e.Kind]}
		if e.Kind == Decided || e.Kind == Noted || e.Kind == Recorded || e.Kind == Withheld {
			mark.Label = Label(e.Value)
		}
		s.marks = append(s.marks, mark)
	}
}

var markKinds = [...]plot.MarkKind{
	Woke: plot.Wake, Discarded: plot.Drop, Decided: plot.Decision, Noted: plot.Annotation, Recorded: plot.Annotation, Crashed: plot.Crash,
	Restarted: plot.Restart, Paused: plot.Pause, Resumed: plot.Resume, Withheld: plot.Withhold,
}

func (s *sketch) addMessage(e Event) {
	s.sending = nil
	if from, to := s.lane(e.Node), s.lane(e.Peer); from != plot.Elsewhere || to != plot.Elsewhere {
		m := &plot.Message{From: from, To: to, Sent: int64(e.Time), SentStep: e.Step, Type: TypeName(e.Value)}
		s.sending = m
		s.launch(m, e)
	}
}

// launch adds a message, or its duplicate, if that is in the window and there is room.
func (s *sketch) launch(m *plot.Message, e Event) {
	due, fate := s.foresee(e.Peer, e.Due, m.To != plot.Elsewhere)
	m.Arrived, m.Fate = int64(due), fate
	if due >= s.from && (len(s.messages) < s.room || s.makeRoom(e.Time)) {
		m.Label = Label(e.Value)
		s.messages = append(s.messages, m)
		s.flying[e.Serial] = append(s.flying[e.Serial], m)
	}
}

func (s *sketch) land(e Event) {
	copies := s.flying[e.Serial]
	if copies == nil || copies[0].Arrived > int64(e.Time) {
		return
	}
	m := copies[0]
	if s.flying[e.Serial] = copies[1:]; len(copies) == 1 {
		delete(s.flying, e.Serial)
	}
	if m.ArrivedStep = e.Step; e.Kind == Received {
		m.Fate, s.arrival = plot.Delivered, m
	}
}

// admitsMark tells whether an element other than a message, which ends at the given time, is to be drawn.
func (s *sketch) admitsMark(now int) bool {
	return now >= s.from && (len(s.holds)+len(s.marks)+len(s.states) < marksPerMessage*s.room || s.makeRoom(now))
}

// makeRoom narrows the window of a full sketch, and tells whether there is now room for another element.
func (s *sketch) makeRoom(now int) bool {
	if !s.keepEnd {
		s.to = min(s.to, max(now, s.from+1))
		s.crowded = s.crowded || now < s.to || s.to == s.run.end
		return false
	}
	s.from += (now - s.from + 1) / 2
	from := int64(s.from)
	s.messages = slices.DeleteFunc(s.messages, func(m *plot.Message) bool { return m.Arrived < from })
	s.holds = slices.DeleteFunc(s.holds, func(h plot.Hold) bool { return h.To < from })
	s.marks = slices.DeleteFunc(s.marks, func(m plot.Mark) bool { return m.Time < from })
	for len(s.states) > 0 && s.states[0].Time < from {
		s.opening[s.states[0].Lane], s.states = s.states[0], s.states[1:]
	}
	if len(s.messages) < s.room && len(s.holds)+len(s.marks)+len(s.states) < marksPerMessage*s.room {
		return true
	}
	if s.from < now {
		return s.makeRoom(now)
	}
	s.crowded = true
	return false
}
