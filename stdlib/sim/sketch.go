package sim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// A sketch turns a trace of any length into a timeline of bounded size. It reads the trace once, in order.
type sketch struct {
	run   *Result
	view  View
	ids   []int
	lanes map[int]int    // by id
	sent  map[string]int // the run's counts of messages, by type
	window
	causes causality

	messages []*arrow
	holds    []plot.Hold
	marks    []plot.Mark
	states   []plot.State
	cuts     []plot.Cut

	opening   []plot.State      // by lane: the last state that was entered in the latest gap
	flying    map[int][]*arrow  // by serial number; a duplicate comes second
	waiting   map[int]plot.Hold // the timers that run, by serial number
	arrival   *arrow            // the last message received
	sending   *arrow            // the last message sent, if it is drawn
	dots      int               // numbers the events of a view that sets them apart
	lastLabel int               // one more than the index in marks of the view's last label
}

// An arrow is a message in a sketch. Its label is written at the end, because most arrows of a long run are given up.
type arrow struct {
	plot.Message
	value any
}

// newSketch starts a sketch of the view's IDs, from its From to its To, with room for so many messages.
func (r *Result) newSketch(v View, room int) *sketch {
	s := &sketch{
		run: r, view: v, sent: r.Counts(), window: newWindow(v, room),
		lanes: map[int]int{}, flying: map[int][]*arrow{}, waiting: map[int]plot.Hold{},
	}
	for _, id := range v.IDs {
		if _, repeated := s.lanes[r.member(id).id]; !repeated {
			s.lanes[id] = len(s.ids)
			s.ids = append(s.ids, id)
		}
	}
	s.opening = make([]plot.State, len(s.ids))
	s.causes = newCausality(len(s.ids))
	for _, c := range v.Cuts {
		s.cuts = append(s.cuts, s.newCut(c))
	}
	return s
}

// isKept tells whether the run's history has all that the sketch needs.
func (s *sketch) isKept() bool {
	isBehind := func(id int) bool { return s.run.member(id).index >= frontNodes }
	needsAllNodes := s.view.asks() || slices.ContainsFunc(s.ids, isBehind)
	return s.to < s.run.allBefore || !needsAllNodes && s.to < s.run.frontBefore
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
		s.passFocus(e.Time)
		s.consult(e)
	}
	s.passFocus(Never)
	s.closeGap()

	t := plot.Timeline{
		Title: cmp.Or(s.view.Title, r.headline()), Note: s.note(replayed),
		Lanes: s.run.labels(s.ids), Start: int64(s.from()), End: int64(s.to),
		Messages: s.finishedMessages(), Holds: s.finishedHolds(), Marks: s.marks, States: s.states, Cuts: s.cuts,
		Causes:    s.causes.links(s.from()),
		AllCauses: replayed || s.to < r.allBefore || len(r.members) <= frontNodes,
	}
	for _, gap := range s.gaps[1:] {
		t.Gaps = append(t.Gaps, plot.Gap{From: int64(gap.From - 1), To: int64(gap.To)})
	}
	for _, messages := range r.types {
		t.Types = append(t.Types, messages.name)
	}
	if r.scenario.maxDelay == 1 && !r.scenario.has(Sent) && !r.scenario.has(Overtaken) {
		t.TimeLabel = "time (round r ends at time r)"
	}
	s.addScenario(&t)
	s.addFailure(&t)
	return t
}

func (s *sketch) finishedMessages() (messages []plot.Message) {
	// A message that leaves at the right edge of a window is a mere dot, so it is drawn only if that edge matters.
	edgeMatters := s.to == s.run.end || s.to == s.from() || slices.Contains(s.focus, s.to)
	for _, m := range s.messages {
		if m.Sent < int64(s.to) || edgeMatters {
			m.Label = Label(m.value)
			messages = append(messages, m.Message)
		}
	}
	return messages
}

// finishedHolds returns the holds, with the timers that still run at the end.
func (s *sketch) finishedHolds() []plot.Hold {
	most := 2 * othersPerMessage * s.room
	if s.focus != nil {
		most = plot.MaxOthers
	}
	holds := s.holds
	for _, serial := range slices.Sorted(maps.Keys(s.waiting)) {
		if len(holds) < most {
			holds = append(holds, s.waiting[serial])
		}
	}
	return holds
}

// note says which part of the run the sketch shows, unless it shows all.
func (s *sketch) note(replayed bool) string {
	var parts []string
	if n := len(s.run.members); len(s.ids) < n {
		parts = append(parts, fmt.Sprintf("%d of %s", len(s.ids), phrase.Count(n, "node")))
	}
	times := func(from, to int) string { return phrase.Commas(from) + " to " + phrase.Commas(to) }
	if s.from() > 0 || s.to < s.run.end || len(s.gaps) > 1 {
		parts = append(parts, "times "+times(s.from(), s.to)+" of "+phrase.Commas(s.run.end))
	}
	for _, gap := range s.gaps[1:] {
		parts = append(parts, "without "+times(gap.From, gap.To-1))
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

// add draws an event, whose node is on the given lane or else Elsewhere.
func (s *sketch) add(e Event, lane int) {
	switch e.Kind {
	case Sent:
		s.addMessage(e, lane)
		return
	case Dropped, Blocked, Duplicated, Altered:
		s.addFault(e)
		return
	case Overtaken:
		if copies := s.flying[e.Serial]; copies != nil {
			copies[0].Overtaken = true
		}
		return
	case Received, Lost:
		s.land(e, lane)
		return
	case Discarded:
		if s.arrival != nil && e.Step == s.arrival.ArrivedStep {
			s.arrival.Fate = plot.Dropped
			return
		}
	}
	if lane != plot.Elsewhere {
		s.addToLane(e, lane)
	}
}

// addToLane draws an event that involves no other node.
func (s *sketch) addToLane(e Event, lane int) {
	switch e.Kind {
	case TimerSet:
		s.startHold(e, lane)
	case TimerFired, TimerCancelled:
		hold, drawn := s.waiting[e.Serial]
		delete(s.waiting, e.Serial)
		hold.To, hold.ToStep, hold.Cancelled = int64(e.Time), e.Step, e.Kind == TimerCancelled
		if drawn && s.admits(e, lane) {
			s.holds = append(s.holds, hold)
		}
	case StateChanged:
		state := plot.State{Lane: lane, Time: int64(e.Time), Step: e.Step, Label: e.Value.(string)}
		if s.admits(e, lane) {
			s.states = append(s.states, state)
		} else if s.omits(state.Time, state.Time) {
			s.opening[lane] = state
		}
	default:
		mark := plot.Mark{Lane: lane, Time: int64(e.Time), Step: e.Step, Kind: markKinds[e.Kind]}
		hasLabel := e.Kind == Decided || e.Kind == Noted || e.Kind == Recorded || e.Kind == Withheld
		if hasLabel && !s.omits(mark.Time, mark.Time) {
			mark.Label = Label(e.Value)
		}
		isSilent := e.Kind == Recorded && mark.Label == ""
		if !isSilent && s.admits(e, lane) {
			s.marks = append(s.marks, mark)
		}
	}
}

var markKinds = [...]plot.MarkKind{
	Woke: plot.Wake, Discarded: plot.Drop, Decided: plot.Decision, Noted: plot.Annotation, Recorded: plot.Annotation,
	Crashed: plot.Crash, Restarted: plot.Restart, Paused: plot.Pause, Resumed: plot.Resume, Withheld: plot.Withhold,
}

// startHold notes a timer, which is drawn when it ends. A timer whose value has an empty label is not drawn.
func (s *sketch) startHold(e Event, lane int) {
	label := Label(e.Value)
	if label == "" {
		return
	}
	hold := plot.Hold{Lane: lane, From: int64(e.Time), To: int64(e.Due), FromStep: e.Step}
	if e.Value != nil {
		hold.Label = label
	}
	if name := KindOf(e.Value); s.sent[name] > 0 {
		hold.Type = name
	}
	s.waiting[e.Serial] = hold
	s.stamp(e, lane)
}

func (s *sketch) addMessage(e Event, lane int) {
	s.sending = nil
	to := s.lane(e.Peer)
	if lane == plot.Elsewhere && to == plot.Elsewhere {
		return
	}
	s.sending = &arrow{
		Message: plot.Message{From: lane, To: to, Sent: int64(e.Time), SentStep: e.Step, Type: KindOf(e.Value)},
		value:   e.Value,
	}
	s.launch(s.sending, e)
}

// launch adds a message, or its duplicate, if that is in the window and there is room.
// A message that arrives at a moment in focus is followed in any case, and land makes room for it.
func (s *sketch) launch(m *arrow, e Event) {
	due, fate := s.foresee(e.Peer, e.Due, m.To != plot.Elsewhere)
	m.Arrived, m.Fate = int64(due), fate
	switch {
	case s.omits(m.Sent, m.Arrived):
		return
	case s.makeRoom(e.Time, s.fitsMessage):
		s.messages = append(s.messages, m)
		s.stamp(e, m.From)
	case !s.arrivesInFocus(m):
		return
	}
	s.flying[e.Serial] = append(s.flying[e.Serial], m)
}

func (s *sketch) land(e Event, lane int) {
	copies := s.flying[e.Serial]
	if copies == nil || copies[0].Arrived > int64(e.Time) {
		return
	}
	m := copies[0]
	if len(copies) == 1 {
		delete(s.flying, e.Serial)
	} else {
		s.flying[e.Serial] = copies[1:]
	}
	m.ArrivedStep = e.Step
	if e.Kind == Received {
		m.Fate, s.arrival = plot.Delivered, m
		s.stamp(e, lane)
	}
	if s.arrivesInFocus(m) && !slices.Contains(s.messages, m) {
		s.insist(m)
	}
}

// admits tells whether an element other than a message, which ends with the event, is to be drawn.
func (s *sketch) admits(e Event, lane int) bool {
	now := int64(e.Time)
	if s.omits(now, now) || !s.makeRoom(e.Time, s.fitsOther) {
		return false
	}
	s.stamp(e, lane)
	return true
}

// stamp notes the causal past of an event that is drawn.
func (s *sketch) stamp(e Event, lane int) {
	if now := int64(e.Time); lane != plot.Elsewhere && !s.omits(now, now) {
		s.causes.stamp(e.Node, plot.Moment{Lane: lane, Time: now, Step: e.Step})
	}
}
