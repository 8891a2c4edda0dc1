package that_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/election"
	"github.com/gophernb/gophernb/stdlib/par"
	"github.com/gophernb/gophernb/stdlib/sim"
	"github.com/gophernb/gophernb/stdlib/sweep"
	"github.com/gophernb/gophernb/stdlib/that"
	"github.com/gophernb/gophernb/stdlib/threads"
)

// A vain node leads at once, or else never.
type vain struct{ leads bool }

func (v vain) Start(c *sim.Ctx) {
	if v.leads {
		c.Decide(c.ID())
	}
}

func (vain) Receive(*sim.Ctx, int, any) {}

func counter(locked bool) func(*threads.Program) {
	return func(p *threads.Program) {
		n, mu := p.Var("n", 0), p.Mutex("mu")
		for _, name := range []string{"A", "B"} {
			p.Go(name, func() {
				if locked {
					mu.Lock()
					defer mu.Unlock()
				}
				n.Add(1)
			})
		}
		p.Finally(func() { p.Print(n.Load()) })
	}
}

func TestChecks(t *testing.T) {
	ring := sim.Ring(2, 3, 1)
	costs := func(p sim.Protocol) sweep.Results {
		return sweep.Over(sweep.Doubling(8, 128)).On(sim.DescendingRing).Compare(p)
	}
	fourN := func(n float64) float64 { return 4 * n }
	printsTwo := func(lines []string) error { return that.Equal(lines, []string{"2"}) }
	halfSerial := par.Record(func() {
		par.Cost(100)
		par.For(100, func(int) { par.Cost(1) })
	})
	anyRun := func(*sim.Result) error { return nil }
	twoCrashes := func(run *sim.Result) error {
		if run.Down(2, 1) && !run.Down(2, 0) && run.Down(1, 0) {
			return errors.New("found")
		}
		return nil
	}
	for i, c := range []struct {
		err   error
		words string
	}{
		{that.ElectsOneLeader(ring, election.LCR), ""},
		{that.ElectsOneLeader(ring, func() sim.Node { return vain{true} }), `"at most one leader" fails`},
		{that.ElectsOneLeader(ring, func() sim.Node { return vain{false} }), "known to all"},
		{that.ElectsOneLeader(ring, election.LCR, check.Losses(1)), "known to all"},
		{that.OnEverySeed(5, ring.Async(1, 9), election.LCR, election.CheckLargest), ""},
		{that.OnEverySeed(5, ring, election.TimeSlice, election.CheckLargest), "with seed 1"},
		{that.Survives(2, 3, ring, election.LCR, anyRun), ""},
		{that.Survives(1, 3, ring, election.LCR, election.Check), "when node 2 crashes at time 0"},
		{that.Survives(2, 3, ring, election.LCR, twoCrashes), "node 1 crashes at time 0 and node 2 crashes at time 1"},
		{that.SendsAtMost(costs(election.VariableSpeeds).Time(), "4n", fourN), ""},
		{that.SendsAtMost(costs(election.LCR), "4n", fourN),
			"at n = 8 a run has messages = 44, and the bound 4n is 32"},
		{that.GrowsAs(costs(election.Franklin), "n log n"), ""},
		{that.GrowsAs(costs(election.LCR), "n log n"), "is like n²"},
		{that.HasNoRace(counter(true)), ""},
		{that.HasNoRace(counter(false)), "data race"},
		{that.AlwaysPrints(counter(true), printsTwo), ""},
		{that.AlwaysPrints(counter(false), printsTwo), "got [1], want [2]"},
		{that.Scales(halfSerial, 1.5, 4), ""},
		{that.Scales(halfSerial, 2, 4), "the speed-up is 1.6"},
	} {
		if c.err == nil && c.words == "" {
			continue
		}
		if c.err == nil || c.words == "" || !strings.Contains(c.err.Error(), c.words) {
			t.Errorf("check %d: got %v, want %q", i, c.err, c.words)
		} else if c.err.(display.Displayer).Display()[display.SVG] == "" {
			t.Errorf("check %d has no picture: %v", i, c.err)
		}
	}
	if err := that.ElectsOneLeader(ring, election.LCR, check.MaxDepth(2)); err == nil {
		t.Error("a search that was cut short has passed")
	}
}

func ExampleEqual() {
	fmt.Println(that.Equal([]int{}, []int(nil)))
	fmt.Println(that.Equal(2.0, 2))
	fmt.Println(that.Equal(append(make([]int, 30), 7), make([]int, 31)))
	// Output:
	// <nil>
	// got the float64 2, want the int 2
	// element 30 of 31 is 7, want 0
}
