package election_test

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/election"
	"github.com/gophernb/gophernb/stdlib/sim"
)

const schedules = 2000

// unhurried is a ring with the faults that only make things late.
func unhurried(seed int) sim.Scenario {
	n := 2 + seed%9
	s := sim.RandomRing(n).Seed(seed).Trace(0).
		Delay(sim.Pareto(1, 1.2)).RandomPauses(3, 0, 30, sim.Uniform(1, 40)).RandomClocks(50, 0.3)
	for id := 1; id <= n; id += 1 + seed%4 {
		s = s.WakeAt(seed*id%7, id)
	}
	return s
}

func reordering(seed int) sim.Scenario  { return unhurried(seed).Reorder(0.3, 20) }
func duplicating(seed int) sim.Scenario { return reordering(seed).Duplicate(0.1) }

func TestRingsUnderFaultsThatTheyTolerate(t *testing.T) {
	for _, c := range []struct {
		protocol sim.Protocol
		scenario func(seed int) sim.Scenario
		check    func(*sim.Result) error
		reorders bool
	}{
		{election.LCR, duplicating, election.CheckLargest, true},
		{election.RingElection, duplicating, election.CheckLargest, true},
		{election.HS, reordering, election.CheckLargest, true},
		{election.Peterson, unhurried, election.CheckLargest, false},
		{election.Franklin, unhurried, election.CheckLargest, false},
		{election.ItaiRodeh, reordering, allFollow, true},
	} {
		pauses, reordered := 0, 0
		for seed := range schedules {
			run := c.scenario(seed).Run(c.protocol)
			if err := c.check(run); err != nil {
				t.Fatalf("seed %d: %v: %v", seed, run, err)
			}
			pauses, reordered = pauses+run.Faults.Pauses, reordered+run.Faults.Reordered
		}
		if pauses < schedules || c.reorders && reordered < schedules/4 {
			t.Errorf("%s met only %d pauses and %d overtaken messages", c.protocol.Name(), pauses, reordered)
		}
	}
}

func allFollow(run *sim.Result) error {
	if len(slices.DeleteFunc(run.IDs(), func(id int) bool { return run.State(id) == "follower" })) != 1 {
		return errors.New("not all but one follow")
	}
	return election.Check(run)
}

// The synchronous elections count rounds, and so do not care what the clocks read.
func TestSynchronousRingsUnderClockOffsets(t *testing.T) {
	for seed := range schedules {
		for _, p := range []sim.Protocol{election.TimeSlice, election.VariableSpeeds} {
			run := sim.RandomRing(2+seed%9).RandomClocks(1000, 0).Seed(seed).Trace(0).Run(p)
			if election.Leader(run) != 1 {
				t.Fatalf("seed %d: %v", seed, run)
			}
		}
	}
}

func TestFailuresUnderOtherFaults(t *testing.T) {
	ring, complete := sim.RandomRing(6).Async(1, 4).Limit(5000), sim.Complete(5).Async(1, 2)
	for name, c := range map[string]struct {
		scenario sim.Scenario
		protocol sim.Protocol
	}{
		"LCR, loss":                {ring.Loss(0.05), election.LCR},
		"LCR, a lie":               {ring.RandomByzantine(1, sim.Garbles(0.5)), election.LCR},
		"RingElection, crash":      {ring.Wake(1).RandomCrashes(1, 0, 5), election.RingElection},
		"HS, partition":            {ring.RandomPartitions(1, 0, 9, sim.Fixed(9)), election.HS},
		"Peterson, reordering":     {ring.Reorder(0.3, 20), election.Peterson},
		"Franklin, loss":           {ring.Loss(0.05), election.Franklin},
		"ItaiRodeh, restart":       {ring.RandomRestarts(1, 0, 30, sim.Fixed(3)), election.ItaiRodeh},
		"TimeSlice, delays":        {ring, election.TimeSlice},
		"VariableSpeeds, loss":     {sim.RandomRing(6).Loss(0.1), election.VariableSpeeds},
		"Bully, loss":              {complete.Loss(0.5), election.Bully(4)},
		"Bully, one-way partition": {complete.OneWay(0, sim.Never, []int{5}, []int{1, 2, 3, 4}), election.Bully(4)},
	} {
		failures := 0
		for seed := range 200 {
			if run, err := c.scenario.Seed(seed).Trace(0).Try(c.protocol); err != nil || election.Check(run) != nil {
				failures++
			}
		}
		if failures == 0 {
			t.Errorf("%s: no run fails", name)
		}
	}
}

func TestBullyCounts(t *testing.T) {
	for n := 3; n <= 30; n++ {
		s, bully := sim.Complete(n).Crash(n, 0), election.Bully(2, n)
		best, worst := s.Wake(n-1).Run(bully), s.Wake(1).Run(bully)
		if err := errors.Join(election.CheckLargest(best), election.CheckLargest(worst)); err != nil {
			t.Fatal(err)
		}
		want := map[string]int{"Election": n * (n - 1) / 2, "OK": (n - 1) * (n - 2) / 2, "Coordinator": n - 2}
		if best.Messages != n-2 || !maps.Equal(worst.Counts(), want) {
			t.Errorf("best: %v\nworst: %v", best, worst)
		}
	}
}

func TestTheHighestBullyWaitsForNoTimeOut(t *testing.T) {
	const timeout = 1000
	for name, s := range map[string]sim.Scenario{
		"woken by the lowest":  sim.Complete(5).Wake(1),
		"woken by the second":  sim.Complete(5).Wake(4),
		"asked while it leads": sim.Complete(5),
	} {
		run := s.Run(election.Bully(timeout))
		if err := election.CheckLargest(run); err != nil || run.Time > 3 {
			t.Errorf("%s: %v: %v", name, run, err)
		}
	}
}

func TestBullyStaysQuadraticUnderUnevenDelays(t *testing.T) {
	const n = 100
	for _, s := range []sim.Scenario{sim.Complete(n), sim.Complete(n).Wake(1)} {
		run := s.Async(1, 9).Run(election.Bully(18))
		if err := election.CheckLargest(run); err != nil || run.Messages > 6*n*n {
			t.Errorf("%v: %v", run, err)
		}
	}
}

func TestBullyUnderCrashesAndRestarts(t *testing.T) {
	checked, restarts, retries := 0, 0, 0
	for seed := range 2 * schedules {
		n := 3 + seed%6
		s := sim.Complete(n).Async(1, 3).Seed(seed).
			RandomCrashes(seed/6%(n-1), 0, 12).RandomRestarts(seed%4, 0, 12, sim.Uniform(1, 20))
		if seed%5 < 2 {
			s = s.Wake(1).Spare(1).Crash(n, 0)
		}
		announced := map[int]bool{}
		run, err := s.Trace(0).Watch(func(e sim.Event) {
			announced[e.Node] = announced[e.Node] || e.Value == "leader"
			if e.Value == (election.NoCoordinator{}) {
				retries++
			}
		}, sim.StateChanged, sim.TimerFired).Try(election.Bully(6))
		if failure := new(sim.Error); errors.As(err, &failure) && failure.Run == nil {
			continue // no node is left to restart
		} else if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		// Nothing tells Bully's nodes that a leader has died in office.
		if slices.ContainsFunc(run.IDs(), func(id int) bool { return announced[id] && run.Crashed(id) }) {
			if leaders := election.Leaders(run); len(leaders) > 1 {
				t.Fatalf("seed %d: the leaders are %v", seed, leaders)
			}
			continue
		}
		if err := election.CheckLargest(run); err != nil {
			t.Fatalf("seed %d: %v: %v", seed, run, err)
		}
		checked, restarts = checked+1, restarts+run.Faults.Restarts
	}
	if checked < schedules || restarts < schedules || retries < 20 {
		t.Errorf("only %d runs, with %d restarts and %d second tries", checked, restarts, retries)
	}
}

func TestPartitionYieldsTwoBullies(t *testing.T) {
	run := sim.Complete(5).Partition(0, 20, []int{1, 2, 3}).Run(election.Bully(2))
	if got := election.Leaders(run); !slices.Equal(got, []int{3, 5}) {
		t.Errorf("the leaders are %v: %v", got, run)
	}
	var failure *sim.Error
	if !errors.As(election.Check(run), &failure) || failure.Node != 5 || failure.Related[0].Node != 3 {
		t.Errorf("the error does not point to both leaders: %#v", failure)
	}
}

func TestItaiRodehIsFairAndQuick(t *testing.T) {
	wins := map[int]int{}
	for seed := range schedules {
		wins[election.Leader(sim.AscendingRing(4).Seed(seed).Trace(0).Run(election.ItaiRodeh))]++
	}
	for id := 1; id <= 4; id++ {
		if math.Abs(float64(wins[id])/schedules-0.25) > 0.04 {
			t.Errorf("wins by id: %v", wins)
		}
	}
	for _, n := range []int{16, 128, 1024} {
		draws := 0
		for seed := range 30 {
			draws += sim.AscendingRing(n).Seed(seed).Trace(0).Run(election.ItaiRodeh).Count("Draw")
		}
		if ratio := float64(draws) / 30 / (float64(n) * math.Log(float64(n))); ratio < 1 || ratio > 2 {
			t.Errorf("n = %d: %.2f n ln n messages", n, ratio)
		}
	}
}

func TestBullyRefusesMissingLinks(t *testing.T) {
	for _, s := range []sim.Scenario{sim.RandomRing(6), sim.Star(4).Wake(1)} {
		if _, err := s.Try(election.Bully(4)); err == nil || !strings.Contains(err.Error(), "needs a complete graph") {
			t.Errorf("got %v", err)
		}
	}
}

// A speller takes node 1 for the leader, but the others say so in a string.
type speller struct{}

func (speller) Start(c *sim.Ctx) {
	c.Decide("1")
	if c.ID() == 1 {
		c.Decide(1)
	}
}

func (speller) Receive(*sim.Ctx, int, any) {}

func TestADecisionOfAnotherTypeIsNamed(t *testing.T) {
	err := election.Check(sim.Ring(1, 2).Run(func() sim.Node { return speller{} }))
	if err == nil || !strings.Contains(err.Error(), "the string 1, but the leader's id is the int 1") {
		t.Errorf("got %v", err)
	}
}

func TestSummarySetsACrashedLeaderApart(t *testing.T) {
	run := sim.Complete(3).Crash(3, 10).Crash(1, 11).Restart(1, 12).Run(election.Bully(2))
	const want = "2 live nodes decided 2; one that crashed had decided otherwise."
	if !strings.Contains(run.String(), want) {
		t.Errorf("got %v, want %q", run, want)
	}
}
