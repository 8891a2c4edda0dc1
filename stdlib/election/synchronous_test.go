package election_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/election"
	"github.com/gophernb/gophernb/stdlib/sim"
)

func expectTrace(t *testing.T, run *sim.Result, want string, kinds ...sim.Kind) {
	t.Helper()
	got := "\n"
	for e := range run.Events() {
		if slices.Contains(kinds, e.Kind) {
			got += e.String() + "\n"
		}
	}
	if got != want {
		t.Errorf("got%swant%s", got, want)
	}
}

func TestTimeSliceExample(t *testing.T) {
	expectTrace(t, sim.Ring(7, 6, 9, 8).Run(election.TimeSlice), `
time 24: node 6 sent Elected(6) to 9
time 25: node 9 sent Elected(6) to 8
time 26: node 8 sent Elected(6) to 7
time 27: node 7 sent Elected(6) to 6
`, sim.Sent)
}

func TestTimeSliceCost(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		n := 1 + r.IntN(30)
		ids := r.Perm(n + r.IntN(500))[:n]
		m := slices.Min(ids)
		if got, want := outcome(sim.Ring(ids...).Run(election.TimeSlice)), [3]int{m, n, n * (m + 1)}; got != want {
			t.Fatalf("ring %v: got %v, want %v", ids, got, want)
		}
	}
}

func TestTimeSliceNeedsItsModel(t *testing.T) {
	ring := sim.Ring(7, 6, 9, 8)
	if got := election.Leader(ring.Wake(7, 9, 8).WakeAt(10, 6).Run(election.TimeSlice)); got != 7 {
		t.Errorf("with 6 late, %d leads", got)
	}
	err := election.Check(ring.Async(3, 3).Run(election.TimeSlice))
	if !strings.Contains(fmt.Sprint(err), "more than one leader") {
		t.Errorf("with slow links: %v", err)
	}
}

func TestVariableSpeedsExample(t *testing.T) {
	lecture := sim.Ring(1, 8, 2, 7).Wake(1, 2)
	const opening = `
time 0: node 1 sent Fast(1) to 8
time 0: node 2 sent Fast(2) to 7
time 1: node 8 sent Fast(1) to 2
time 1: node 7 sent Fast(2) to 1
time 2: node 1 discarded
time 4: node 2 sent Slow(1) to 7
`
	run := lecture.Run(election.VariableSpeeds)
	const ending = "time 7: node 7 sent Slow(1) to 1\ntime 8: node 1 decided 1\n"
	expectTrace(t, run, opening+ending, sim.Sent, sim.Discarded, sim.Decided)
	expectTrace(t, lecture.Run(election.VariableSpeedsEagerRelays),
		opening+"time 5: node 7 sent Slow(1) to 1\ntime 6: node 1 decided 1\n", sim.Sent, sim.Discarded, sim.Decided)

	const want = "VariableSpeeds on a ring of 4 nodes: 6 messages, done at time 8. " +
		"Sent: 4 Fast, 2 Slow. Node 1 decided 1. " +
		"By class: 4 fast, 0 slow while the winner's is fast, 2 slow while the winner's is slow."
	if run.String() != want {
		t.Errorf("got %q", run)
	}
}

func TestRelayIDTakesNoPart(t *testing.T) {
	if got := outcome(sim.Ring(5, 0, 1, 2).Wake(5).Run(election.VariableSpeeds)); got != [3]int{5, 4, 4} {
		t.Errorf("got %v", got)
	}
}

// classesByTime is the definition of the classes, where ClassesOf relies on the order of the trace.
func classesByTime(run *sim.Result) (k election.Classes) {
	turned := 0
	for e := range run.Events() {
		if e.Kind == sim.Received && e.Value == (election.Fast{ID: election.Leader(run)}) {
			turned = e.Time
		}
	}
	for e := range run.Events() {
		_, slow := e.Value.(election.Slow)
		switch {
		case e.Kind != sim.Sent:
		case !slow:
			k.Fast++
		case e.Time < turned:
			k.SlowEarly++
		default:
			k.SlowLate++
		}
	}
	return k
}

func TestVariableSpeedsBounds(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	early := 0
	for range 2000 {
		n := 1 + r.IntN(40)
		ids := r.Perm(n + r.IntN(3))[:n]
		s := someWake(r, ids, r.IntN(2*n))
		run := s.Run(election.VariableSpeeds)
		winner := sim.Never
		for e := range run.Events() {
			if e.Kind == sim.Woke {
				winner = min(winner, e.Node)
			}
		}
		k := election.ClassesOf(run)
		early += k.SlowEarly
		withinBounds := k.Fast <= n && k.SlowEarly <= n && k.SlowLate <= 2*n
		inTime := run.Time <= 3*n+n*(sim.Pow2(winner)+1)
		if election.Leader(run) != winner || k != classesByTime(run) || !withinBounds || !inTime {
			t.Fatalf("ring %v: %v; by time, %v", ids, run, classesByTime(run))
		}
		eager := s.Run(election.VariableSpeedsEagerRelays)
		if election.Leader(eager) != winner || election.ClassesOf(eager) != classesByTime(eager) {
			t.Fatalf("ring %v: %v; by time, %v", ids, eager, classesByTime(eager))
		}
	}
	if early == 0 {
		t.Error("no run had a message of the second class")
	}
}

// converging is a ring in which the ids 1 to 8 sit the given number of hops before node 0.
// All nodes wake, at times that depend on their position, counted from the one after node 0.
func converging(n int, hops func(id int) int, wake func(position int) int) sim.Scenario {
	ids := make([]int, n)
	for i := 1; i < n; i++ {
		ids[i] = 100 + i
	}
	for id := 1; id <= 8; id++ {
		ids[n-hops(id)] = id
	}
	s := sim.Ring(ids...)
	for i, id := range ids {
		s = s.WakeAt(wake((i+n-1)%n), id)
	}
	return s
}

func TestVariableSpeedsAtItsWorst(t *testing.T) {
	const n = 4096
	together := converging(n, func(id int) int { return 2 * n / (1<<id + 1) }, func(int) int { return 0 }).
		Run(election.VariableSpeeds)
	if k := election.ClassesOf(together); k.SlowLate < 2.5*n || together.Messages > 4*n {
		t.Errorf("want a third class past its 2n, within 4n in all: %v", together)
	}
	// Each node wakes as late as it can, which gives the losers a head start.
	inTurn := converging(n, func(id int) int { return 2*n>>id - 3 }, func(position int) int { return position }).
		Run(election.VariableSpeeds)
	if election.Leader(inTurn) != 0 || inTurn.Messages < 39*n/10 || inTurn.Messages > 4*n {
		t.Errorf("want nearly 4n: %v", inTurn)
	}
}

func TestEagerRelaysBreakTheBound(t *testing.T) {
	for n, want := range map[int]string{256: "6.9", 1024: "9.0", 4096: "11.0"} {
		perNode := func(p sim.Protocol) string {
			run := election.StaggeredRing(n).Run(p)
			if k := election.ClassesOf(run); election.Leader(run) != 0 || k.Fast != n {
				t.Error(run)
			}
			return fmt.Sprintf("%4.1f", float64(run.Messages)/float64(n))
		}
		eager, rule := perNode(election.VariableSpeedsEagerRelays), perNode(election.VariableSpeeds)
		if strings.TrimSpace(eager) != want || rule > " 2.1" {
			t.Errorf("n = %d: %sn with eager relays, want %sn; %sn by the rule, want at most 2.1n",
				n, eager, want, rule)
		}
	}
}

func TestLargeIDs(t *testing.T) {
	for _, c := range []struct {
		ring sim.Scenario
		p    sim.Protocol
		want [3]int
	}{
		{sim.Ring(500, 40, 41), election.VariableSpeeds, [3]int{40, 5, 2<<40 + 3}},
		{sim.Ring(3, 500, 501), election.VariableSpeeds, [3]int{3, 5, 19}}, // 501 holds 500 for 2^500
		{sim.Ring(62, 63), election.VariableSpeeds, [3]int{62, 3, 1<<62 + 2}},
		{sim.Ring(500, 600).Wake(500), election.VariableSpeeds, [3]int{500, 2, 2}},
		{sim.Ring(sim.Never, 1<<60, 1<<62), election.TimeSlice, [3]int{1 << 60, 3, 3<<60 + 3}},
	} {
		if got := outcome(c.ring.Run(c.p)); got != c.want {
			t.Errorf("got %v, want %v", got, c.want)
		}
	}
}

func TestEndPastTheClock(t *testing.T) {
	for _, c := range []struct {
		ring sim.Scenario
		p    sim.Protocol
	}{
		{sim.Ring(500, 501), election.VariableSpeeds},
		{sim.Ring(62, 63, 64), election.VariableSpeeds}, // each hold fits, their sum does not
		{sim.Ring(1<<62, 1<<62+1, 1<<62+2, 1<<62+3), election.TimeSlice},
		{sim.Ring(1<<62-1, 1<<62), election.TimeSlice}, // the message is sent in time, and arrives too late
	} {
		if _, err := c.ring.Try(c.p); !errors.Is(err, sim.ErrClock) {
			t.Errorf("got %v", err)
		}
	}
}

func TestNegativeIDs(t *testing.T) {
	for _, p := range []sim.Protocol{election.TimeSlice, election.VariableSpeeds} {
		_, err := sim.Ring(2, -1).Try(p)
		if !strings.Contains(fmt.Sprint(err), "node -1 at time 0: panic: "+p.Name()+" needs ids") {
			t.Errorf("got %v", err)
		}
	}
}
