package consensus_test

import (
	"errors"
	"testing"

	"github.com/gophernb/gophernb/stdlib/consensus"
	"github.com/gophernb/gophernb/stdlib/sim"
)

func TestPaxosUnderFaults(t *testing.T) {
	decisions := map[any]int{}
	for seed := range 2 * *seeds {
		inputs := []int{10, 20, 30, 40, 50}[:3+seed%3]
		victim := 1 + seed/3%3
		run := storm(len(inputs), seed).Trace(20_000).Spare(victim).RandomRestarts(6, 0, 150, sim.Uniform(1, 20)).
			Crash(victim, seed%200).Run(consensus.Paxos(2, inputs...))
		if err := consensus.CheckDecision(run, inputs...); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		decisions[run.Decision(victim%3+1)]++
	}
	if len(decisions) != 5 {
		t.Errorf("the decisions were %v", decisions)
	}
}

func TestCheckJudgesPaxos(t *testing.T) {
	paxos := consensus.Paxos(10, 1, 2, 3)
	if err := consensus.Check(sim.Complete(3).Crash(1, 0).Run(paxos)); err != nil {
		t.Error(err)
	}
	alone := sim.Complete(3).Crash(1, 0).Crash(2, 0).Until(200)
	if err := consensus.Check(alone.Run(paxos)); !errors.Is(err, consensus.ErrNoProgress) {
		t.Errorf("without a majority: %v", err)
	}
}

func TestPaxosCost(t *testing.T) {
	if run := sim.Complete(5).Run(consensus.Paxos(10, 1, 2, 3, 4, 5)); run.Messages != 5*4 || run.Decision(5) != 1 {
		t.Error(run)
	}
}

func TestTheAdversaryStallsPaxosForAsLongAsItLikes(t *testing.T) {
	for _, inputs := range [][]int{{0, 1, 1}, {0, 1, 0, 1, 1}} {
		for _, ballots := range []int{1, 10, 200} {
			run := consensus.Stall(sim.Complete(len(inputs)), 6, ballots).Run(consensus.Paxos(6, inputs...))
			if err := consensus.CheckDecision(run, inputs...); err != nil || run.Faults != (sim.Faults{}) {
				t.Errorf("%v: %v", run, err)
			}
			if want := (ballots + 1) * (len(inputs) - 1); run.Count("Accept") != want {
				t.Errorf("%v, want %d Accept", run, want)
			}
		}
	}
}

func TestEveryStalledMomentIsBivalent(t *testing.T) {
	s, p := consensus.Stall(sim.Complete(3), 6, 12), consensus.Paxos(6, 0, 1, 1)
	if err := consensus.CheckDecision(s.Until(400).Run(p), 0, 1); !errors.Is(err, consensus.ErrNoProgress) {
		t.Error(err)
	}
	for time := range 400 {
		futures := consensus.FuturesAt(time, s, p)
		if len(futures.Values()) != 2 {
			t.Errorf("at time %d: %v", time, futures.Values())
		}
		for _, f := range futures {
			if err := consensus.CheckDecision(f.Run, 0, 1); err != nil {
				t.Error(err)
			}
		}
	}
	if values := consensus.FuturesAt(4, sim.Complete(3), p).Values(); len(values) != 1 {
		t.Errorf("after a majority has accepted: %v", values)
	}
}

// decider is a student's protocol that decides without talking.
type decider func(c *sim.Ctx)

func (d decider) Start(c *sim.Ctx)         { d(c) }
func (decider) Receive(*sim.Ctx, int, any) {}

func TestCheckDecision(t *testing.T) {
	for i, c := range []struct {
		d    decider
		want error
	}{
		{func(c *sim.Ctx) { c.Decide(2) }, nil},
		{func(c *sim.Ctx) {}, consensus.ErrNoProgress},
		{func(c *sim.Ctx) {
			if c.ID() < 3 {
				c.Decide(1)
			}
		}, consensus.ErrNoProgress},
		{func(c *sim.Ctx) { c.Decide(c.ID()) }, consensus.ErrDisagreement},
		{func(c *sim.Ctx) { c.Decide(1); c.Decide(2) }, consensus.ErrDisagreement},
		{func(c *sim.Ctx) { c.Decide(7) }, consensus.ErrInvalid},
	} {
		run := sim.Complete(3).Run(func() sim.Node { return c.d })
		if err := consensus.CheckDecision(run, 1, 2, 3); !errors.Is(err, c.want) {
			t.Errorf("case %d: got %v, want %v", i, err, c.want)
		}
	}
}
