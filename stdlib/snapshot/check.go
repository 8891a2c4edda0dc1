package snapshot

import (
	"errors"
	"reflect"

	"github.com/gophernb/gophernb/stdlib/internal/blame"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// What the [*sim.Error] of [Check] wraps.
var (
	ErrIncomplete   = errors.New("the snapshot is incomplete")
	ErrInconsistent = errors.New("the cut is not consistent")
	ErrLinks        = errors.New("a link is recorded wrongly")
)

// Check returns an error unless the run has a snapshot, and each is complete and right: its cut is consistent,
// and it has for each link just the messages that cross the cut there, in order. It does not judge the saved states.
func Check(run *sim.Result) error {
	all, err := collect(run)
	for _, s := range all {
		if err == nil {
			err = s.check()
		}
	}
	if err == nil {
		err = checkPlan(run, all)
	}
	return err
}

// checkPlan returns an error if a run of [ChandyLamport] ended by itself, and yet a planned snapshot never began.
func checkPlan(run *sim.Result, all []*Snapshot) error {
	n, ok := run.Node(all[0].Cut.ids[0]).(*ChandyLamportNode)
	if !ok || run.Stopped() {
		return nil
	}
	for number := 1; number < len(n.saved); number++ {
		if number > len(all) || all[number-1].Number != number {
			return blame.End(run).
				Errorf("%w: snapshot %d never began; an initiator must be awake", ErrIncomplete, number)
		}
	}
	return nil
}

func (s *Snapshot) check() error {
	if !s.Cut.Consistent() {
		m := s.Cut.Orphans[0]
		return s.blame(m).Errorf("%w in snapshot %d: it has the receipt, but not the sending, of %v",
			ErrInconsistent, s.Number, m)
	}
	recorded := map[[2]int][]Message{}
	for _, m := range s.InTransit {
		link := [2]int{m.From, m.To}
		recorded[link] = append(recorded[link], m)
	}
	for _, m := range s.Cut.InTransit {
		link := [2]int{m.From, m.To}
		if len(recorded[link]) == 0 || !same(recorded[link][0].Value, m.Value) {
			return s.blame(m).Errorf("%w in snapshot %d: %v was in transit, and is missing or out of place",
				ErrLinks, s.Number, m)
		}
		recorded[link] = recorded[link][1:]
	}
	for _, m := range s.InTransit {
		if extra := recorded[[2]int{m.From, m.To}]; len(extra) > 0 {
			return s.blame(m).Errorf("%w in snapshot %d: %v was not in transit", ErrLinks, s.Number, extra[0])
		}
	}
	return nil
}

// blame points to a message's receiver at the snapshot's end, and to where the cut passes its sender and its receiver.
func (s *Snapshot) blame(m Message) blame.Place {
	place := blame.At(s.Cut.run, m.To, s.End)
	for _, id := range []int{m.From, m.To} {
		if lane, ok := s.Cut.lanes[id]; ok {
			place = place.And(id, s.Cut.times[lane])
		}
	}
	return place
}

// same compares two copies of a message. One that holds a NaN does not equal itself.
func same(a, b any) bool {
	if reflect.DeepEqual(a, b) {
		return true
	}
	holdsNaN := !reflect.DeepEqual(a, sim.Copy(a))
	return holdsNaN && sim.Label(a) == sim.Label(b)
}
