// Package snapshot is about global states: cuts through a run, and snapshots that a running protocol takes of itself.
//
//	bank := snapshot.ChandyLamport(snapshot.Bank(100, 5), snapshot.At(6, 1))
//	s := snapshot.Of(sim.Complete(3).Async(1, 5).Run(bank))
//	snapshot.Money(s) // at the branches and in transit: 300 together
//
// [ChandyLamport] wraps any protocol. Any other algorithm that reports through [Save] and [Finish] gets the same
// figures and the same [Check]. [CutAt] makes a cut by hand. [Bank], [Jobs] and [Calls] are protocols to try them on.
package snapshot

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/internal/blame"
	"github.com/gophernb/gophernb/stdlib/plot"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// A Message is a message of the protocol that is being watched.
type Message struct {
	From, To int
	Value    any
}

func (m Message) String() string {
	return fmt.Sprintf("%s from %d to %d", sim.Label(m.Value), m.From, m.To)
}

// Marker separates, on one link, what was sent before a snapshot from what was sent after it.
type Marker struct{ Number int }

// Begin is an initiator's timer. Like a [Marker], it is no part of the state that is recorded.
type Begin struct{ Number int }

func (Begin) String() string { return "" }

// Save reports a copy of the calling node's state as its part of the snapshot with the given number.
// The cut passes just before the event that is being handled, so the state must not reflect that event yet.
func Save(c *sim.Ctx, number int, state any) { c.Record(saved{number, state}) }

// Finish reports that the calling node's part of a snapshot is complete, and the messages that were on their way to it.
func Finish(c *sim.Ctx, number int, inTransit []Message) { c.Record(finished{number, inTransit}) }

type saved struct {
	number int
	state  any
}

func (s saved) String() string {
	if _, ok := s.state.(fmt.Stringer); ok {
		return "saved: " + sim.Label(s.state)
	}
	return "saved"
}

type finished struct {
	number    int
	inTransit []Message
}

func (finished) String() string { return "" }

// A Snapshot is a global state as an algorithm recorded it.
type Snapshot struct {
	Number int
	// Begin is when the first node saved its state, and End when the last one finished.
	Begin, End int
	// InTransit is what was recorded on the links; that of one link is in order.
	InTransit []Message
	// Cut is where in the run the states were saved.
	Cut *Cut

	states   []any // in the scenario's order
	finished []bool
}

func fail(format string, args ...any) { panic(fmt.Errorf("snapshot: "+format, args...)) }

// Of returns the only snapshot of a run. It panics if there are several, and as [All] does.
func Of(run *sim.Result) *Snapshot {
	all := All(run)
	if len(all) > 1 {
		fail("Of: the run has %d snapshots; All returns them", len(all))
	}
	return all[0]
}

// All returns the snapshots of a run by number, right or wrong. It panics if there is none, or one is incomplete.
// It reads the trace once, which replays a run that is too large to keep it.
func All(run *sim.Result) []*Snapshot {
	all, err := collect(run)
	if err != nil {
		panic(err)
	}
	return all
}

func collect(run *sim.Result) ([]*Snapshot, error) {
	if err := blame.Unusable(run); err != nil {
		return nil, err
	}
	g := newGrid(run)
	byNumber := map[int]*Snapshot{}
	for _, e := range run.Records() {
		switch r := e.Value.(type) {
		case saved:
			s, lane := byNumber[r.number], g.lanes[e.Node]
			if s == nil {
				s = &Snapshot{Number: r.number, Begin: e.Time, Cut: g.newCut()}
				s.states, s.finished = make([]any, len(g.ids)), make([]bool, len(g.ids))
				byNumber[r.number] = s
			}
			if s.Cut.before[lane] != 0 {
				return nil, blame.At(run, e.Node, e.Time).And(e.Node, s.Cut.times[lane]).
					Errorf("it saves its state for snapshot %d a second time", r.number)
			}
			s.states[lane] = r.state
			s.Cut.before[lane], s.Cut.times[lane] = e.Step, e.Time
		case finished:
			s, lane := byNumber[r.number], g.lanes[e.Node]
			if s == nil || s.Cut.before[lane] == 0 || s.finished[lane] {
				return nil, blame.At(run, e.Node, e.Time).
					Errorf("it finishes snapshot %d twice, or before it has saved its state", r.number)
			}
			s.finished[lane] = true
			s.End = e.Time
			s.InTransit = append(s.InTransit, r.inTransit...)
		}
	}
	if len(byNumber) == 0 {
		return nil, blame.End(run).Errorf("%w: no node saved its state; an initiator must be awake", ErrIncomplete)
	}

	var all []*Snapshot
	var cuts []*Cut
	for _, number := range slices.Sorted(maps.Keys(byNumber)) {
		s := byNumber[number]
		if lane := slices.Index(s.Cut.before, 0); lane >= 0 {
			return nil, blame.At(run, g.ids[lane], run.End()).
				Errorf("%w: it never saved its state for snapshot %d", ErrIncomplete, number)
		}
		if lane := slices.Index(s.finished, false); lane >= 0 {
			return nil, blame.At(run, g.ids[lane], run.End()).
				Errorf("%w: it never finished recording its links for snapshot %d", ErrIncomplete, number)
		}
		all, cuts = append(all, s), append(cuts, s.Cut)
	}
	g.survey(cuts)
	return all, nil
}

// IDs returns the ids of all nodes, in the scenario's order.
func (s *Snapshot) IDs() []int { return slices.Clone(s.Cut.ids) }

// State returns what a node saved. With [ChandyLamport] that is a copy of the wrapped node.
func (s *Snapshot) State(id int) any { return s.states[s.Cut.lane(id)] }

// Table lists each node's saved state and the messages on their way to it.
func (s *Snapshot) Table() *plot.Table {
	t := plot.NewTable("node", "saved state", "on its way to the node")
	t.Title = s.title()
	arriving := map[int][]string{}
	for _, m := range s.InTransit {
		arriving[m.To] = append(arriving[m.To], fmt.Sprintf("%s from %d", sim.Label(m.Value), m.From))
	}
	for lane, id := range s.Cut.ids {
		t.Add(id, sim.Label(s.states[lane]), strings.Join(arriving[id], ", "))
	}
	return t
}

func (s *Snapshot) title() string {
	return fmt.Sprintf("Snapshot %d, taken from time %d to %d", s.Number, s.Begin, s.End)
}

func (s *Snapshot) String() string { return s.title() + ". " + s.Cut.String() }

// Timeline draws the snapshot's cut, with its own markers and no others.
func (s *Snapshot) Timeline() plot.Timeline {
	return s.Cut.draw(s.title(), s.End, func(e sim.Event) bool {
		switch v := e.Value.(type) {
		case Marker:
			return v.Number != s.Number
		case saved:
			return v.number != s.Number
		}
		return false
	})
}

// Display draws [Snapshot.Timeline].
func (s *Snapshot) Display() display.Bundle { return show(s.Timeline(), s.String()) }
