package mutex_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/mutex"
	"github.com/gophernb/gophernb/stdlib/sim"
)

var all = []mutex.Algorithm{mutex.Central, mutex.TokenRing, mutex.RicartAgrawala, mutex.Lamport, mutex.SuzukiKasami}

func name(a mutex.Algorithm) string { return mutex.Busy(1).Drive(a).Name() }

func TestTheTable(t *testing.T) {
	for _, n := range []int{3, 4, 7, 12} {
		others := fmt.Sprint(n - 1)
		upToN, asks := fmt.Sprint("0 to ", n), fmt.Sprint(2*(n-1))
		want := [][]any{
			{"Central", "2", "1", "3", "2", "2"},
			{"Token ring", upToN, "1", "1", upToN, "1 to " + others},
			{"Ricart-Agrawala", asks, "0", asks, "2", "1"},
			{"Lamport", asks, others, fmt.Sprint(3 * (n - 1)), "2", "1"},
			{"Suzuki-Kasami", upToN, "0", nil, "0 to 2", "1"},
		}
		got := mutex.Compare(n, all...).Rows
		got[4][3] = nil
		if !reflect.DeepEqual(got, want) {
			t.Errorf("n = %d:\n got %v\nwant %v", n, got, want)
		}
	}
}

func TestSuzukiKasamiCostsNothingOrN(t *testing.T) {
	for id, want := range map[int][2]int{1: {0, 0}, 2: {6, 2}, 6: {6, 2}} {
		m := mutex.Measure(mutex.At(3, id).Run(sim.Complete(6), mutex.SuzukiKasami))
		if [2]int{m.Messages, m.ClientDelay.Max} != want {
			t.Errorf("node %d: %v", id, m)
		}
	}
}

func TestTiesGoToTheLowerID(t *testing.T) {
	for _, a := range []mutex.Algorithm{mutex.RicartAgrawala, mutex.Lamport} {
		want := []mutex.Entry{
			{Node: 2, Entered: 2, Left: 3}, {Node: 3, Entered: 4, Left: 5}, {Node: 4, Entered: 6, Left: 7},
		}
		if got := mutex.Entries(mutex.At(0, 4, 3, 2).Run(sim.Complete(4), a)); !slices.Equal(got, want) {
			t.Errorf("%s: %v", name(a), got)
		}
	}
}

func schedule(seed int) (sim.Scenario, mutex.Workload, int) {
	n := 2 + seed%5
	s := sim.Complete(n).Async(1, 1+seed%23).RandomPauses(seed%3, 0, 60, sim.Uniform(1, 40)).Seed(seed)
	return s, mutex.Busy(3).Think(0, seed%7*9).Hold(1 + seed%4), n
}

// hasTextbookCost tells whether a run on n nodes took as many messages as the algorithm should.
func hasTextbookCost(algorithm string, n int, m mutex.Metrics) bool {
	switch algorithm {
	case "Central":
		return m.Messages == 3*m.Entries
	case "Ricart-Agrawala":
		return m.Messages == 2*(n-1)*m.Entries
	case "Lamport":
		return m.Messages == 3*(n-1)*m.Entries
	case "Suzuki-Kasami":
		return m.Messages%n == 0 && m.Messages <= n*m.Entries
	}
	return true
}

func TestWorkloadKeepsTheScenariosStopWhen(t *testing.T) {
	s := sim.Complete(3).StopWhen(func(run *sim.Result) bool { return run.Time >= 10 })
	if run := mutex.Busy(100).Run(s, mutex.TokenRing); run.End() != 10 {
		t.Errorf("the run ended at time %d", run.End())
	}
	if err := mutex.Check(mutex.Busy(1).Run(s, mutex.TokenRing)); err != nil {
		t.Error(err)
	}
}

func TestGuaranteesUnderToleratedFaults(t *testing.T) {
	for _, a := range all {
		var faults sim.Faults
		stamped := slices.Contains([]string{"Lamport", "Ricart-Agrawala"}, name(a))
		ordered := 0
		for seed := range 2000 {
			s, w, n := schedule(seed)
			// Gossip shows the order only where it cannot overtake the request.
			if seed%2 == 0 {
				w = w.Gossip()
			} else if name(a) != "Lamport" {
				s = s.Reorder(0.3, 30)
			}
			if seed%8 == 3 {
				s = s.Wake(1, 2)
			}
			run := w.Run(s, a)
			if err := mutex.Check(run); err != nil {
				t.Fatalf("%s, seed %d: %v", name(a), seed, err)
			}
			m := mutex.Measure(run)
			allAreClients := name(a) != "Central" && seed%8 != 3
			if !hasTextbookCost(name(a), n, m) || allAreClients && m.Entries != 3*n {
				t.Fatalf("%s, seed %d, %d nodes: %v", name(a), seed, n, m)
			}
			if stamped {
				if err := mutex.CheckOrder(run); err == nil {
					ordered++
				} else if errors.Is(err, mutex.ErrOrder) {
					t.Fatalf("%s, seed %d: %v", name(a), seed, err)
				}
			}
			faults.Pauses, faults.Reordered = faults.Pauses+run.Faults.Pauses, faults.Reordered+run.Faults.Reordered
		}
		canReorder := !slices.Contains([]string{"Lamport", "Token ring"}, name(a))
		if faults.Pauses == 0 || stamped && ordered < 1900 || canReorder && faults.Reordered == 0 {
			t.Errorf("%s: the runs show little: %v; %d in order", name(a), faults, ordered)
		}
	}
}

func TestCrashesAndLossesNeverBreakSafety(t *testing.T) {
	for _, a := range all {
		stuck := 0
		for seed := range 500 {
			s, w, _ := schedule(seed)
			s = s.RandomCrashes(1, 10, 60)
			if name(a) != "Lamport" {
				s = s.Loss(0.02)
			}
			err := mutex.Check(w.Run(s, a))
			if errors.Is(err, mutex.ErrLiveness) {
				stuck++
			} else if err != nil {
				t.Fatalf("%s, seed %d: %v", name(a), seed, err)
			}
		}
		if stuck == 0 {
			t.Errorf("%s never got stuck", name(a))
		}
	}
}

func TestCentralSurvivesAnIdleClientsCrash(t *testing.T) {
	run := mutex.At(0, 2, 3).At(30, 3, 4).Run(sim.Star(4).Crash(2, 20), mutex.Central)
	if err := mutex.Check(run); err != nil || run.Faults.Crashes != 1 {
		t.Error(err, run.Faults)
	}
}

func TestFaultsThatAreNotTolerated(t *testing.T) {
	s := sim.Complete(4).Async(1, 6)
	for _, c := range []struct {
		a    mutex.Algorithm
		s    sim.Scenario
		want error
	}{
		{mutex.Central, s.Crash(mutex.Coordinator, 20), mutex.ErrLiveness},
		{mutex.Central, s.Crash(mutex.Coordinator, 20).Restart(mutex.Coordinator, 21), mutex.ErrSafety},
		{mutex.Central, s.Duplicate(0.3, sim.OfType("Return")), mutex.ErrSafety},
		{mutex.TokenRing, s.Loss(1, sim.Nth(3)), mutex.ErrLiveness},
		{mutex.TokenRing, s.Duplicate(1, sim.Nth(2)), mutex.ErrSafety},
		{mutex.RicartAgrawala, s.Crash(4, 20), mutex.ErrLiveness},
		{mutex.RicartAgrawala, s.Duplicate(0.3, sim.OfType("Reply")), mutex.ErrSafety},
		{mutex.Lamport, s.Reorder(0.5, 30, sim.OfType("Request")), mutex.ErrSafety},
		{mutex.SuzukiKasami, s.Loss(1, sim.OfType("Privilege"), sim.Nth(2)), mutex.ErrLiveness},
	} {
		if !fails(c.s, c.a, mutex.Check, c.want) {
			t.Errorf("%s: never %q", name(c.a), c.want)
		}
	}
}

func TestStampsOrderOnlyWhatTheyTravelWith(t *testing.T) {
	lateRequests := sim.Complete(4).Reorder(0.5, 30, sim.OfType("Request"))
	if !fails(lateRequests, mutex.RicartAgrawala, mutex.CheckOrder, mutex.ErrOrder) {
		t.Error("gossip that overtakes requests never broke the order")
	}
}

func fails(s sim.Scenario, a mutex.Algorithm, check func(*sim.Result) error, want error) bool {
	for seed := range 200 {
		if errors.Is(check(mutex.Busy(4).Think(0, seed%3*15).Hold(5).Gossip().Run(s.Seed(seed), a)), want) {
			return true
		}
	}
	return false
}

// sloppy is Ricart-Agrawala with a bug to choose.
type sloppy struct {
	bug                   string
	wanted                bool
	clock, stamp, missing int
	deferred              []int
}

type (
	ask   struct{ stamp int }
	allow struct{ stamp int }
)

func (n *sloppy) Start(*sim.Ctx) {}
func (n *sloppy) Held() bool     { return n.wanted && n.missing == 0 || n.bug == "always held" }

func (n *sloppy) Acquire(c *sim.Ctx) {
	n.clock++
	n.wanted, n.stamp, n.missing = true, n.clock, c.N()-1
	c.Broadcast(ask{n.stamp})
}

func (n *sloppy) Release(c *sim.Ctx) {
	for _, id := range n.deferred {
		if n.bug != "forgets the deferred" {
			c.Send(id, allow{n.clock})
		}
	}
	n.wanted, n.deferred = false, nil
}

func (n *sloppy) Receive(c *sim.Ctx, from int, msg any) {
	switch m := msg.(type) {
	case ask:
		if n.bug != "no clock" {
			n.clock = max(n.clock, m.stamp)
		}
		tie := n.bug == "ties wait" || n.bug != "ties pass" && c.ID() < from
		if n.Held() || n.wanted && (n.stamp < m.stamp || n.stamp == m.stamp && tie) {
			n.deferred = append(n.deferred, from)
		} else {
			c.Send(from, allow{n.clock})
		}
	case allow:
		n.missing--
		if n.bug != "no clock" {
			n.clock = max(n.clock, m.stamp)
		}
	}
}

func TestChecksCatchSeededBugs(t *testing.T) {
	s := sim.Complete(4).Async(1, 9)
	for _, c := range []struct {
		bug   string
		check func(*sim.Result) error
		want  error
	}{
		{"always held", mutex.CheckSafety, mutex.ErrSafety},
		{"ties pass", mutex.CheckSafety, mutex.ErrSafety},
		{"ties wait", mutex.CheckLiveness, mutex.ErrLiveness},
		{"forgets the deferred", mutex.CheckLiveness, mutex.ErrLiveness},
		{"no clock", mutex.CheckOrder, mutex.ErrOrder},
	} {
		if !fails(s, func() mutex.Lock { return &sloppy{bug: c.bug} }, c.check, c.want) {
			t.Errorf("the bug %q is never caught", c.bug)
		}
		if fails(s, func() mutex.Lock { return &sloppy{} }, c.check, c.want) {
			t.Errorf("with no bug: %v", c.want)
		}
	}
}

// outOfOrder is a naive twin of CheckOrder: it carries along the set of all earlier requests.
func outOfOrder(run *sim.Result) bool {
	known, carried := map[int][]int{}, map[int][]int{}
	own, earlier, served := map[int]int{}, map[int][]int{}, map[int]bool{}
	for e := range run.Events() {
		switch {
		case e.Kind == sim.Sent:
			carried[e.Serial] = known[e.Node]
		case e.Kind == sim.Received:
			both := slices.Concat(known[e.Node], carried[e.Serial])
			known[e.Node] = slices.Compact(slices.Sorted(slices.Values(both)))
		case e.Value == mutex.Wanted:
			own[e.Node], earlier[e.Node] = e.Step, known[e.Node]
			known[e.Node] = append(slices.Clone(known[e.Node]), e.Step)
		case e.Value == mutex.Held:
			if slices.ContainsFunc(earlier[e.Node], func(request int) bool { return !served[request] }) {
				return true
			}
			served[own[e.Node]] = true
		}
	}
	return false
}

func TestOrderAgainstItsTwin(t *testing.T) {
	for _, a := range []mutex.Algorithm{mutex.Central, mutex.TokenRing, mutex.SuzukiKasami} {
		violations := 0
		for seed := range 300 {
			run := mutex.Busy(2).Think(0, 60).Gossip().Run(sim.Complete(4).Async(1, 20).Seed(seed), a)
			got := errors.Is(mutex.CheckOrder(run), mutex.ErrOrder)
			if got != outOfOrder(run) {
				t.Fatalf("%s, seed %d: %v", name(a), seed, mutex.CheckOrder(run))
			} else if got {
				violations++
			}
		}
		if violations == 0 || violations == 300 {
			t.Errorf("%s: %d of 300 runs are out of order", name(a), violations)
		}
	}
}

// script is a node that drives itself: it sets a state at each time.
type script []string

func (n script) Start(c *sim.Ctx) { c.After(c.ID()+7, 0) }

func (n script) Receive(c *sim.Ctx, _ int, msg any) {
	if i := msg.(int); i < len(n) {
		c.SetState(n[i])
		c.After(2, i+1)
	}
}

func TestProtocolsThatDriveThemselves(t *testing.T) {
	for want, c := range map[string]struct {
		s sim.Scenario
		n script
	}{
		"<nil>":             {sim.Ring(-7, 1<<40), script{"wanted", "held", "released"}},
		"still inside":      {sim.Ring(1, 4), script{"held", "has token", "released"}},
		"no node ever":      {sim.Ring(1, 9), script{"wanted"}},
		"has waited since":  {sim.Ring(1, 9), script{"held", "wanted"}},
		"gave up this requ": {sim.Ring(1, 19), script{"held", "wanted", ""}},
	} {
		if got := fmt.Sprint(mutex.Check(c.s.Run(func() sim.Node { return c.n }))); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNothingPassesVacuously(t *testing.T) {
	lone := mutex.At(0, 2).Run(sim.Complete(3), mutex.Lamport)
	asleep := mutex.At(0, 2, 3).Run(sim.Complete(3).Wake(2), mutex.Central)
	early := mutex.At(0, 2).At(50, 3).Run(sim.Complete(3).Until(20), mutex.Central)
	for i, err := range []error{mutex.CheckOrder(lone), mutex.Check(asleep), mutex.Check(early), mutex.Check(nil)} {
		if err == nil {
			t.Errorf("case %d passes", i)
		}
	}
}

func TestAReplayMeasuresTheSame(t *testing.T) {
	s, w := sim.Complete(9).Async(1, 9), mutex.Busy(200).Think(0, 400)
	observed, replayed := mutex.Measure(w.Run(s, mutex.Lamport)), mutex.Measure(s.Run(w.Drive(mutex.Lamport)))
	if observed != replayed || observed.ClientDelay.Count == 0 {
		t.Errorf("observed %+v, replayed %+v", observed, replayed)
	}
}

func TestRefusals(t *testing.T) {
	for want, f := range map[string]func(){
		"Busy(0)":            func() { mutex.Busy(0) },
		"Hold(0)":            func() { mutex.Busy(1).Hold(0) },
		"Think(3, 2)":        func() { mutex.Busy(1).Think(3, 2) },
		"At(-1, [1])":        func() { mutex.At(-1, 1) },
		"takes no script":    func() { mutex.Busy(1).At(1, 1) },
		"workload is empty":  func() { mutex.Workload{}.Drive(mutex.Central) },
		"algorithm is nil":   func() { mutex.Busy(1).Drive(nil) },
		"only 3 nodes":       func() { mutex.At(0, 4).Run(sim.Complete(3), mutex.Central) },
		"is no client":       func() { mutex.At(0, 1).Run(sim.Complete(3), mutex.Central) },
		"the ids 1 to 3":     func() { mutex.Busy(1).Run(sim.Ring(1, 2, 7), mutex.TokenRing) },
		"a complete graph":   func() { mutex.Busy(1).Run(sim.Line(3), mutex.Lamport) },
		"must be from 3 to":  func() { mutex.Compare(65, mutex.Central) },
		"Think for longer":   func() { mutex.ClientDelay(mutex.Busy(2).Run(sim.Complete(3), mutex.Lamport)) },
		"no client was wait": func() { mutex.SyncDelay(mutex.At(0, 1).Run(sim.Complete(3), mutex.Lamport)) },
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

// BenchmarkBusy runs, measures and checks one to two million messages.
func BenchmarkBusy(b *testing.B) {
	for _, a := range all {
		for _, n := range []int{20, 200} {
			w := mutex.Busy(max(1, 2_000_000/mutex.Busy(1).Run(sim.Complete(n), a).Messages))
			b.Run(fmt.Sprint(name(a), "/", n), func(b *testing.B) {
				b.ReportAllocs()
				messages := 0
				for b.Loop() {
					run := w.Run(sim.Complete(n).Limit(10_000_000), a)
					if err := mutex.Check(run); err != nil {
						b.Fatal(err)
					}
					messages += run.Messages
				}
				b.ReportMetric(float64(messages)/1e6/b.Elapsed().Seconds(), "Mmsg/s")
			})
		}
	}
}
