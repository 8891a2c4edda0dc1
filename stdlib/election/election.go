// Package election holds leader elections, one to a file, and the check that one has succeeded.
//
//	run := sim.Ring(7, 6, 9, 8).Run(election.TimeSlice)
//	election.Leader(run) // 6
//
// [TimeSlice] and [VariableSpeeds] need a synchronous ring and elect the smallest id.
// [LCR], [RingElection], [HS], [Peterson] and [Franklin] work with any delays and elect the largest.
// [ItaiRodeh] needs no ids. [Bully] runs on a complete graph, and survives crashes.
//
// Each algorithm uses only what package sim offers to anyone, so a copy of its file runs in a notebook cell.
package election

import (
	"reflect"
	"slices"

	"github.com/gophernb/gophernb/stdlib/internal/blame"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// Leader returns the id of the node that a run elected. If [Check] finds fault with the run, it panics with that error.
func Leader(run *sim.Result) int {
	id, err := leader(run)
	if err != nil {
		panic(err)
	}
	return id
}

// Check returns a [*sim.Error] unless the run elected a leader.
//
// A node claims to lead if it ends in the state "leader" or has decided its own id. Exactly one node that has not
// crashed must do so, and each of the others that has decided must have decided that id. They need not all
// decide, as some algorithms make no announcement.
func Check(run *sim.Result) error {
	_, err := leader(run)
	return err
}

// CheckLargest is [Check], and also demands that the leader has the largest id of the nodes that have not crashed,
// and that all of those have decided on it.
func CheckLargest(run *sim.Result) error {
	winner, err := leader(run)
	if err != nil {
		return err
	}
	for _, id := range run.IDs() {
		switch {
		case run.Crashed(id):
		case id > winner:
			return atEnd(run, id).And(winner, run.Time).Errorf("it is alive, but the smaller id %d leads", winner)
		case run.Decision(id) == nil:
			return atEnd(run, id).And(winner, run.Time).Errorf("it has not learnt that %d leads", winner)
		}
	}
	return nil
}

// Leaders returns all the nodes that claim to lead and have not crashed, in the scenario's order.
func Leaders(run *sim.Result) []int {
	return slices.DeleteFunc(run.IDs(), func(id int) bool { return run.Crashed(id) || !claims(run, id) })
}

func claims(run *sim.Result, id int) bool {
	return run.State(id) == "leader" || isID(run.Decision(id), id)
}

// atEnd points to a node at the time of the run's last event.
func atEnd(run *sim.Result, id int) blame.Place { return blame.At(run, id, run.Time) }

func leader(run *sim.Result) (int, error) {
	if err := blame.Unusable(run); err != nil {
		return 0, err
	}
	winner, err := onlyClaimant(run)
	if err != nil {
		return 0, err
	}
	for _, id := range run.IDs() {
		decision := run.Decision(id)
		if decision == nil || run.Crashed(id) || isID(decision, winner) {
			continue
		}
		here := atEnd(run, id).And(winner, run.Time)
		if v := reflect.ValueOf(decision); !v.CanInt() && !v.CanUint() {
			return 0, here.Errorf("it decided the %T %v, but the leader's id is the int %d", decision, decision, winner)
		}
		return 0, here.Errorf("it decided %v, but the leader's id is %d", decision, winner)
	}
	return winner, nil
}

// onlyClaimant returns the live node that claims to lead, or an error unless there is exactly one.
func onlyClaimant(run *sim.Result) (int, error) {
	winner, crashed := sim.NoNode, sim.NoNode
	for _, id := range run.IDs() {
		switch {
		case !claims(run, id):
		case run.Crashed(id):
			crashed = id
		case winner != sim.NoNode:
			return 0, atEnd(run, id).And(winner, run.Time).
				Errorf("more than one leader: both %d and %d claim to lead", winner, id)
		default:
			winner = id
		}
	}
	if winner != sim.NoNode {
		return winner, nil
	}
	if crashed != sim.NoNode {
		outages := run.Outages(crashed)
		return 0, atEnd(run, crashed).And(crashed, outages[len(outages)-1].From).
			Errorf("no leader: node %d was elected, but has crashed", crashed)
	}
	return 0, atEnd(run, sim.NoNode).Errorf(`no leader: no node has decided its own id or ended in the state "leader"`)
}

// isID tells whether a decision, of any integer type, is the given id.
func isID(decision any, id int) bool {
	v := reflect.ValueOf(decision)
	if v.CanInt() {
		return v.Int() == int64(id)
	}
	return v.CanUint() && id >= 0 && v.Uint() == uint64(id)
}
