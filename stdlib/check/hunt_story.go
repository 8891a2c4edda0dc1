package check

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/stdlib/internal/hunt"
	"github.com/gophernb/gophernb/stdlib/plot"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// blame fills the report in with a failure.
func (r *Report) blame(protocol string, f *hunt.Failure, until int) {
	r.Verdict, r.Problem, r.Property, r.Bound = Violated, BrokenProperty, "the judge's demand", ""
	r.Reason, r.Err, r.title = f.Err.Error(), f.Err, protocol+": a run goes wrong"
	if f.Err.Run.Err() != nil {
		r.Problem, r.Property = Panic, noPanic
	}
	if !f.IsRepeatable {
		r.Reason += ". The run cannot be repeated or drawn, because the protocol is not deterministic: " +
			"it may depend on a global variable, the order of a map, the real clock, " +
			"or random numbers other than Ctx.Rand"
		return
	}
	r.Schedule, r.Run = f.Script.String(), f.Err.Run
	r.story = &story{timed: true, failed: -1, loop: -1, failure: f.Err, calm: f.Script.Calm}
	if r.Run.Err() == nil {
		r.Run = r.Run.At(f.Err.Time)
	}
	r.story.rows = rowsOfRun(r.Run, f.Script.Calm)
	isEndless := errors.Is(f.Err, sim.ErrLimit)
	if isEndless || f.Script.Calm == 0 && f.Err.Time < until { // Such a run has not been shrunk, so show its end.
		all := rowsOfRun(r.Run, sim.Never)
		r.story.rows = all[max(0, len(all)-hunt.ShortEnough):]
		r.story.isTail = len(all) > hunt.ShortEnough
	}
}

// rowsOfRun lists the events before the time calm, and later ones as long as the list is short.
func rowsOfRun(run *sim.Result, calm int) (rows []row) {
	states, isEventful := map[int]string{}, hunt.Eventful(run, sim.Never)
	for e := range run.Events() {
		x := row{time: e.Time, id: e.Node, state: states[e.Node]}
		switch e.Kind {
		case sim.Received:
			x.event = fmt.Sprintf("%s from %d", sim.Label(e.Value), e.Peer)
		case sim.TimerFired:
			if isEventful[e.Step] {
				x.event = "timer " + sim.TypeName(e.Value)
			}
		case sim.Crashed:
			x.event = "crash"
		case sim.Restarted:
			x.event = "restart"
		case sim.StateChanged:
			states[e.Node] = e.Value.(string)
		}
		isOver := e.Time >= calm && len(rows) >= hunt.ShortEnough
		switch last := len(rows) - 1; {
		case x.event != "" && isOver:
			return rows
		case x.event != "":
			rows = append(rows, x)
		case last < 0 || rows[last].id != e.Node || rows[last].time != e.Time:
		case e.Kind == sim.StateChanged:
			rows[last].state = states[e.Node]
		case e.Kind == sim.Recorded:
			rows[last].changes = append(rows[last].changes, sim.Label(e.Value))
		case e.Kind == sim.Decided:
			rows[last].changes = append(rows[last].changes, "decides "+sim.Label(e.Value))
		}
	}
	return rows
}

// huntTimeline draws the events of the story's rows.
func (r *Report) huntTimeline() plot.Timeline {
	s := r.story
	view := sim.View{Title: r.title, To: r.Run.End()}
	if len(s.rows) > 0 {
		view.To = min(view.To, max(1, s.rows[len(s.rows)-1].time))
	}
	if s.isTail {
		view.From = s.rows[0].time
	}
	type serial struct {
		isTimer bool
		number  int
	}
	handled, isEventful := map[serial]bool{}, hunt.Eventful(r.Run, view.To+1)
	for e := range r.Run.Events() {
		if e.Time > view.To {
			break
		}
		if e.Kind == sim.Received || e.Kind == sim.TimerFired && isEventful[e.Step] {
			handled[serial{e.Kind == sim.TimerFired, e.Serial}] = true
		}
	}
	view.Hide = func(e sim.Event) bool {
		isTimer := e.Kind == sim.TimerSet || e.Kind == sim.TimerFired
		return (isTimer || e.Kind == sim.Sent) && !handled[serial{isTimer, e.Serial}]
	}
	t := r.Run.Draw(view)
	t.TimeLabel = "time"
	const omission = " What is not drawn is lost, late, or a timer with no visible effect. "
	t.Note = strings.TrimSpace(strings.Join(r.details(), " ") + omission + t.Note)
	moments := append([]sim.Moment{{Node: s.failure.Node, Time: s.failure.Time}}, s.failure.Related...)
	for i, m := range moments {
		isItsLane := func(name string) bool { return strings.Fields(name)[0] == strconv.Itoa(m.Node) }
		lane := slices.IndexFunc(t.Lanes, isItsLane)
		mark := plot.Mark{Lane: lane, Time: int64(m.Time), Step: math.MaxInt32, Kind: plot.Mention}
		if i == 0 {
			mark.Kind = plot.Failure
		}
		isMarked := i == 0 && r.Run.Err() != nil
		if mark.Lane >= 0 && m.Time >= view.From && m.Time <= view.To && !isMarked {
			t.Marks = append(t.Marks, mark)
		}
	}
	if s.calm > 0 && s.calm <= view.To {
		t.Milestones = append(t.Milestones, plot.Milestone{Time: int64(s.calm), Label: "the faults end"})
	}
	return t
}
