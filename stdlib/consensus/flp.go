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

// FuturesAt runs the scenario as it is before the given time. From then on, each message that is sent takes one unit,
// and either no node crashes or one does, at that time. It takes any protocol whose nodes Decide.
// It panics if a run fails.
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
		same := func(value any) bool { return reflect.DeepEqual(value, f.Decision) }
		if f.Decision != nil && !slices.ContainsFunc(values, same) {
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
