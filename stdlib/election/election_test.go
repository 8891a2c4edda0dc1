package election_test

import (
	"errors"
	"fmt"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/election"
	"github.com/gophernb/gophernb/stdlib/sim"
)

var (
	asynchronous = []sim.Protocol{election.LCR, election.HS, election.Peterson, election.Franklin}
	all          = append([]sim.Protocol{election.TimeSlice, election.VariableSpeeds}, asynchronous...)
)

func synchronous(p sim.Protocol) bool { return p.Name() == "TimeSlice" || p.Name() == "VariableSpeeds" }

// outcome is the leader, the messages and the time.
func outcome(run *sim.Result) [3]int { return [3]int{election.Leader(run), run.Messages, run.Time} }

// contest counts the messages before the announcements, of which there must be n.
func contest(t *testing.T, run *sim.Result, n int) int {
	t.Helper()
	if got := run.Count("Elected"); got != n {
		t.Fatalf("%d announcements in %v", got, run)
	}
	return run.Messages - n
}

func log2(n int) int { return bits.Len(uint(n)) - 1 }

func Example() {
	run := sim.Ring(7, 6, 9, 8).Run(election.TimeSlice)
	fmt.Println(election.Leader(run), run.Messages, run.Time)

	lecture := sim.Ring(1, 8, 2, 7).Wake(1, 2)
	for _, p := range []sim.Protocol{election.VariableSpeeds, election.VariableSpeedsEagerRelays} {
		run := lecture.Run(p)
		fmt.Println(election.Leader(run), run.Messages, run.Time)
	}

	run = sim.Ring(500, 40, 41).Run(election.VariableSpeeds)
	fmt.Println(election.Leader(run), run.Time == 2<<40+3)

	run = sim.Ring(8, 7, 6, 5, 4, 3, 2, 1).Async(1, 20).Seed(3).Run(election.LCR)
	fmt.Println(election.Leader(run), run.Messages)
	// Output:
	// 6 4 28
	// 1 6 8
	// 1 6 6
	// 40 true
	// 8 44
}

// permute calls f with every order of ids[k:].
func permute(ids []int, k int, f func()) {
	if k == len(ids) {
		f()
	}
	for i := k; i < len(ids); i++ {
		ids[k], ids[i] = ids[i], ids[k]
		permute(ids, k+1, f)
		ids[k], ids[i] = ids[i], ids[k]
	}
}

// overAllRings returns the least, mean and greatest count over the (n-1)! rings of n nodes.
func overAllRings(t *testing.T, n int, p sim.Protocol) (int, *big.Rat, int) {
	var counts []int
	var sum int64
	ids := sim.AscendingRing(n).Run(election.LCR).IDs()
	permute(ids, 1, func() {
		run := sim.Ring(ids...).Trace(0).Run(p)
		if election.Leader(run) != n {
			t.Fatalf("ring %v: %v", ids, run)
		}
		counts = append(counts, contest(t, run, n))
		sum += int64(contest(t, run, n))
	})
	return slices.Min(counts), big.NewRat(sum, int64(len(counts))), slices.Max(counts)
}

func TestAllRingsOfEight(t *testing.T) {
	want := []string{"15 761/35 36", "64 8408/105 89", "24 12616/315 56", "32 15136/315 64"}
	for i, p := range asynchronous {
		least, mean, most := overAllRings(t, 8, p)
		if got := fmt.Sprint(least, mean, most); got != want[i] {
			t.Errorf("%s: got %s, want %s", p.Name(), got, want[i])
		}
	}
}

func TestLCRMeanIsHarmonic(t *testing.T) {
	harmonic := new(big.Rat)
	for n := 1; n <= 7; n++ {
		harmonic.Add(harmonic, big.NewRat(1, int64(n)))
		want := new(big.Rat).Mul(harmonic, big.NewRat(int64(n), 1))
		if _, mean, _ := overAllRings(t, n, election.LCR); mean.Cmp(want) != 0 {
			t.Errorf("n = %d: mean %v, want %v", n, mean, want)
		}
	}
}

func TestBestAndWorstRings(t *testing.T) {
	for n := 2; n <= 70; n++ {
		for _, c := range []struct {
			ring func(int) sim.Scenario
			p    sim.Protocol
			want int
		}{
			{sim.AscendingRing, election.LCR, 2*n - 1},
			{sim.DescendingRing, election.LCR, n * (n + 1) / 2},
			{sim.AscendingRing, election.Peterson, 3 * n},
			{sim.AlternatingRing, election.Peterson, 2*n*log2(n) + n},
			{sim.AscendingRing, election.Franklin, 4 * n},
			{sim.AlternatingRing, election.Franklin, 2*n*log2(n) + 2*n},
		} {
			if got := contest(t, c.ring(n).Async(1, 5).Run(c.p), n); got != c.want {
				t.Errorf("%s, n = %d: %d messages, want %d", c.p.Name(), n, got, c.want)
			}
		}
	}
	for n := 2; n <= 7; n++ {
		least, _, _ := overAllRings(t, n, election.HS)
		if got := contest(t, sim.AscendingRing(n).Run(election.HS), n); got != least {
			t.Errorf("HS, n = %d: %d messages on the ascending ring, but %d on another", n, got, least)
		}
	}
}

// Ring election is O(n) only when one node starts; the descending ring above shows what many do.
func TestLCRWithOneInitiator(t *testing.T) {
	const n = 40
	most := 0
	for seed := range 5 {
		for id := 1; id <= n; id++ {
			run := sim.RandomRing(n).Seed(seed).Wake(id).Run(election.LCR)
			if election.Leader(run) != n {
				t.Fatal(run)
			}
			most = max(most, contest(t, run, n))
		}
	}
	if most != 2*n-1 {
		t.Errorf("at most %d messages, want %d", most, 2*n-1)
	}
}

// someWake has a random non-empty set of the nodes wake at random times, and returns the scenario.
func someWake(r *rand.Rand, ids []int, latest int) sim.Scenario {
	s := sim.Ring(ids...)
	for _, i := range r.Perm(len(ids))[:1+r.IntN(len(ids))] {
		s = s.WakeAt(r.IntN(latest+1), ids[i])
	}
	return s
}

func TestLargestWinsOnAnySchedule(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for seed := range 500 {
		n := 1 + r.IntN(24)
		ids := r.Perm(100)[:n]
		for i := range ids {
			ids[i] -= 50
		}
		s := someWake(r, ids, 60).Async(1, 1+r.IntN(30)).Seed(seed)
		bounds := []int{n * (n + 1) / 2, 8 * n * (1 + bits.Len(uint(n-1))), 2*n*log2(n) + n, 2*n*log2(n) + 2*n}
		for i, p := range asynchronous {
			run := s.Run(p)
			if election.Leader(run) != slices.Max(ids) || contest(t, run, n) > bounds[i] {
				t.Fatalf("ring %v: %v", ids, run)
			}
			for _, id := range ids {
				if run.Decision(id) != slices.Max(ids) {
					t.Fatalf("ring %v: node %d has not learnt the leader: %v", ids, id, run)
				}
			}
		}
	}
}

// A scripted node does at its start what the test says.
type scripted func(c *sim.Ctx)

func (s scripted) Start(c *sim.Ctx)         { s(c) }
func (scripted) Receive(*sim.Ctx, int, any) {}

func TestLeaderIsNeverVacuous(t *testing.T) {
	type id uint8
	ring := sim.Ring(1, 2, 3)
	for _, c := range []struct {
		name     string
		scenario sim.Scenario
		start    scripted
		want     string // in the error; empty if node 2 leads
	}{
		{"silence", ring, func(*sim.Ctx) {}, "no leader"},
		{"an id that nobody has", ring, func(c *sim.Ctx) { c.Decide(9) }, "no leader"},
		{"a leader that does not know", ring.Wake(1, 3), func(c *sim.Ctx) { c.Decide(2) }, "no leader"},
		{"all lead", ring, func(c *sim.Ctx) { c.Decide(c.ID()) }, "both 1 and 2"},
		{"all claim by state", ring, func(c *sim.Ctx) { c.SetState("leader"); c.Decide(2) }, "both 1 and 2"},
		{"a dissenter", ring, func(c *sim.Ctx) { c.Decide([]int{2, 2, 1}[c.ID()-1]) },
			"node 3 at time 0: it decided 1"},
		{"no id", ring.Wake(2), func(c *sim.Ctx) { c.SetState("leader"); c.Decide(true) }, "decided the bool true"},
		{"a dead leader", ring.Crash(2, 1), func(c *sim.Ctx) { c.Decide(2); c.After(5, nil) }, "has crashed"},
		{"all crashed", ring.Crash(1, 0).Crash(2, 0).Crash(3, 0), func(c *sim.Ctx) { c.Decide(2) }, "no leader"},
		{"a dead rival", ring.Crash(1, 1), func(c *sim.Ctx) { c.Decide(min(c.ID(), 2)); c.After(5, nil) }, ""},
		{"by state alone", ring.Wake(2), func(c *sim.Ctx) { c.SetState("leader") }, ""},
		{"an id type of one's own", ring, func(c *sim.Ctx) { c.Decide(id(2)) }, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			run := c.scenario.Run(func() sim.Node { return c.start })
			if c.want == "" {
				if got := election.Leader(run); got != 2 {
					t.Errorf("the leader is %d", got)
				}
				return
			}
			defer func() {
				err, ok := recover().(*sim.Error)
				if !ok || !strings.Contains(err.Error(), c.want) || election.Check(run) == nil {
					t.Errorf("got %v, want an error with %q", err, c.want)
				}
			}()
			election.Leader(run)
		})
	}
}

func TestFailedRunHasNoLeader(t *testing.T) {
	_, err := sim.AscendingRing(4).Limit(13).Try(election.LCR)
	var failure *sim.Error
	if !errors.As(err, &failure) || failure.Run.State(4) != "leader" {
		t.Fatalf("want a run that fails while it announces, got %v", err)
	}
	if err := election.Check(failure.Run); !errors.Is(err, sim.ErrLimit) {
		t.Errorf("got %v", err)
	}
}

func TestCrashStopsRingElection(t *testing.T) {
	for _, p := range asynchronous {
		if run := sim.RandomRing(6).Crash(3, 0).Run(p); election.Check(run) == nil {
			t.Errorf("a leader across a broken ring: %v", run)
		}
	}
}
