package consensus

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// MaxBallots is the most ballots that [Stall] spoils.
const MaxBallots = 1000

// Stall adds to a synchronous scenario the adversary of Fischer, Lynch and Paterson, for [Paxos] with the given
// time-out. It crashes no node, and loses and reorders no message. It only delays each [Accept] until the next
// ballot has begun, so that the leader looks as if it had crashed. So none of the first ballots succeeds,
// for any number of them.
func Stall(s sim.Scenario, timeout, ballots int) sim.Scenario {
	InRange("the time-out", timeout, 1)
	if ballots < 0 || ballots > MaxBallots {
		panic(fmt.Errorf("consensus: ballots is %d, but must be from 0 to %d", ballots, MaxBallots))
	}
	for b := 1; b <= ballots; b++ {
		s = s.Delay(sim.Fixed(b*timeout+2), sim.Where(func(msg any) bool {
			m, ok := msg.(Accept)
			return ok && m.Ballot == b
		}))
	}
	return s
}

// A Future is one way for a run to go on.
type Future struct {
	Crashed  int // an id, or sim.NoNode
	Decision any // nil if no node decides
	Run      *sim.Result
}

// Futures are ways for a run to go on from one moment. They show themselves as a table.
type Futures []Future

// FuturesAt runs the scenario as it is before the given time. From then on each message that is sent takes one unit,
// and either no node crashes or one does, at that time. It takes any protocol whose nodes Decide, and panics if a run fails.
func FuturesAt(time int, s sim.Scenario, p sim.Protocol) Futures {
	InRange("the time", time, 0)
	s = s.Delay(sim.Fixed(1), sim.During(time, sim.Never))
	future := func(crashed int, run *sim.Result) Future {
		f := Future{Crashed: crashed, Run: run}
		for _, id := range run.IDs() {
			if f.Decision == nil {
				f.Decision = run.Decision(id)
			}
		}
		return f
	}
	futures := Futures{future(sim.NoNode, s.Run(p))}
	for _, id := range futures[0].Run.IDs() {
		futures = append(futures, future(id, s.Crash(id, time).Run(p)))
	}
	return futures
}

// Values returns the different decisions. If there are two, that proves the moment to be bivalent.
// If there is one, some future that was not tried may still give another.
func (futures Futures) Values() []any {
	var values []any
	for _, f := range futures {
		if f.Decision != nil && !slices.ContainsFunc(values, func(v any) bool { return reflect.DeepEqual(v, f.Decision) }) {
			values = append(values, f.Decision)
		}
	}
	return values
}

// Display lists the futures.
func (futures Futures) Display() display.Bundle {
	t := plot.NewTable("from then on", "decision", "ends at")
	for _, f := range futures {
		what := "no node crashes"
		if f.Crashed != sim.NoNode {
			what = fmt.Sprintf("node %d crashes", f.Crashed)
		}
		t.Add(what, f.Decision, f.Run.End())
	}
	return t.Display()
}

// CheckDecision returns a [*sim.Error] unless the run has solved consensus on one value: all decisions that honest
// nodes ever made are the same, that is one of the inputs, and each honest node that is up at the end has decided.
func CheckDecision(run *sim.Result, inputs ...int) error {
	if err := usable(run); err != nil {
		return err
	}
	var first sim.Event
	for e := range run.Events() {
		if e.Kind != sim.Decided || run.Byzantine(e.Node) {
			continue
		}
		if value, ok := e.Value.(int); !ok || !slices.Contains(inputs, value) {
			return blame(run, e.Node, e.Time, "%w: it decided the %T %v, which is none of the inputs %v", ErrInvalid, e.Value, e.Value, inputs)
		}
		if first.Value == nil {
			first = e
		}
		if e.Value != first.Value {
			return blame(run, e.Node, e.Time, "%w: it decided %v, after node %d had decided %v", ErrDisagreement, e.Value, first.Node, first.Value)
		}
	}
	if first.Value == nil {
		return blame(run, sim.NoNode, run.End(), "%w: no node has decided", ErrNoProgress)
	}
	for _, id := range run.IDs() {
		if run.Decision(id) == nil && !run.Crashed(id) && !run.Byzantine(id) {
			return blame(run, id, run.End(), "%w: it has not decided", ErrNoProgress)
		}
	}
	return nil
}
