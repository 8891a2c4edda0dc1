package election_test

import (
	"fmt"
	"math/bits"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/election"
	"github.com/gophernb/gophernb/stdlib/sim"
)

func TestArrangementsAreTheExtremes(t *testing.T) {
	for n := 1; n <= 8; n++ {
		for _, p := range asynchronous {
			least, _, most := overAllRings(t, n, p)
			best, worst := contest(t, election.Best(p)(n).Run(p), n), contest(t, election.Worst(p)(n).Run(p), n)
			if best != least || worst != most {
				t.Errorf("%s, n = %d: from %d to %d, but the rings give %d and %d",
					p.Name(), n, least, most, best, worst)
			}
		}
	}
}

func TestArrangementsBoundRandomRings(t *testing.T) {
	for _, p := range append([]sim.Protocol{election.RingElection}, all...) {
		for _, n := range []int{33, 100, 256} {
			best, worst := election.Best(p)(n).Run(p), election.Worst(p)(n).Run(p)
			if election.Check(best) != nil || election.Check(worst) != nil {
				t.Fatalf("%v\n%v", best, worst)
			}
			for seed := range 10 {
				run := election.Random(p)(n).Seed(seed).Trace(0).Run(p)
				if run.Messages < best.Messages || run.Messages > worst.Messages {
					t.Errorf("%v, which is not from %d to %d", run, best.Messages, worst.Messages)
				}
			}
		}
	}
}

func TestWorstRingsOfVariableSpeeds(t *testing.T) {
	for _, n := range []int{1, 2, 3, 5, 1000} {
		rule, eager := election.VariableSpeeds, election.VariableSpeedsEagerRelays
		a, b := election.Worst(rule)(n).Run(rule), election.Worst(eager)(n).Run(eager)
		if election.Leader(a) != 0 || a.Messages > 4*n || n == 1000 && (a.Messages < 3900 || b.Messages < 7*n) {
			t.Errorf("%v\n%v", a, b)
		}
	}
}

func TestWorstHSKeepsItsBound(t *testing.T) {
	for _, n := range []int{9, 65, 1000, 1025} {
		got := contest(t, election.Worst(election.HS)(n).Run(election.HS), n)
		if got > 8*n*(1+bits.Len(uint(n-1))) || got < contest(t, sim.AlternatingRing(n).Run(election.HS), n) {
			t.Errorf("n = %d: %d messages", n, got)
		}
	}
}

// Ring election is O(n) only when one node starts.
func TestRingElection(t *testing.T) {
	p := election.RingElection
	for n := 1; n <= 40; n++ {
		best, worst, crowd := election.Best(p)(n).Run(p), election.Worst(p)(n).Run(p), sim.DescendingRing(n).Run(p)
		if contest(t, best, n) != n || contest(t, worst, n) != 2*n-1 || contest(t, crowd, n) != n*(n+1)/2 {
			t.Errorf("%v\n%v\n%v", best, worst, crowd)
		}
		for id := 1; id <= n; id++ {
			run := sim.RandomRing(n).Async(1, 9).Wake(id).Run(p)
			if election.CheckLargest(run) != nil || contest(t, run, n) > 2*n-1 {
				t.Fatal(run)
			}
		}
	}
}

func TestMistakes(t *testing.T) {
	check := func(start scripted) func() {
		return func() { panic(election.CheckLargest(sim.Ring(1, 2).Run(func() sim.Node { return start }))) }
	}
	for want, f := range map[string]func(){
		"Bully: the timeout must be":          func() { election.Bully(0) },
		"there is no node 9 to have failed":   func() { sim.Complete(3).Run(election.Bully(2, 9)) },
		"Worst: no ring is known for Bully":   func() { election.Worst(election.Bully(2)) },
		"n must be at most 16384 for HS":      func() { election.Worst(election.HS)(1 << 20) },
		"from 1 to":                           func() { election.Worst(election.HS)(0).Run(election.HS) },
		"no leader":                           check(func(c *sim.Ctx) { c.Decide(3) }),
		"alive, but the smaller id 1 leads":   check(func(c *sim.Ctx) { c.Decide(1) }),
		"node 1 at time 0: it has not learnt": check(func(c *sim.Ctx) { c.SetState([]string{"", "leader"}[c.ID()-1]) }),
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("got %q, want %q", got, want)
				}
			}()
			f()
		}()
	}
}
