package clock_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/clock"
	"github.com/gophernb/gophernb/stdlib/sim"
)

func TestCristiansFormula(t *testing.T) {
	// The request takes 30 and the reply 10, so RTT = 40 and t = 30. With a = 6 and b = 2, C = 30 + (40+2-6)/2 = 48.
	s := sim.Star(2).Clock(2, 500, 0).Delay(sim.Fixed(30), sim.To(1)).Delay(sim.Fixed(10), sim.To(2))
	run := s.Run(clock.Cristian(clock.Options{Rounds: 1, MinRequest: 6, MinReply: 2}))
	want := clock.Correction{Node: 2, Time: 40, By: -492, Error: 8, Bound: 16}
	if got := clock.Measure(run).Corrections; len(got) != 1 || got[0] != want || run.Messages != 2 {
		t.Errorf("%+v", got)
	}
}

func TestNTPsFormula(t *testing.T) {
	// t0 = 500, t1 = 30, t2 = 37, t3 = 547: the offset is (-470-510)/2 = -490, and the delay 47-7 = 40.
	s := sim.Line(2).Clock(2, 500, 0).Delay(sim.Fixed(30), sim.To(1)).Delay(sim.Fixed(10), sim.To(2))
	want := clock.Correction{Node: 2, Time: 47, By: -490, Error: 10, Bound: 20}
	run := s.Run(clock.NTP(clock.Options{Rounds: 1, Hold: 7}))
	if got := clock.Measure(run).Corrections; len(got) != 1 || got[0] != want {
		t.Errorf("%+v", got)
	}
}

func TestBerkeleyAveragesWithoutOutliers(t *testing.T) {
	s := sim.Star(4).Async(5, 5).Clock(2, -10, 0).Clock(3, 25, 0).Clock(4, 9000, 0)
	for tolerance, want := range map[int]float64{100: 5, 0: 2253.75} {
		run := s.Run(clock.Berkeley(clock.Options{Rounds: 1, Tolerance: tolerance, Step: true}))
		a := clock.Measure(run)
		if a.Internal(run.End()) > 1e-9 || math.Abs(a.Error(4, run.End())-want) > 1e-9 || run.Messages != 9 {
			t.Errorf("tolerance %d: %+v", tolerance, a.Corrections)
		}
	}
}

func TestStrataAreDistancesAndSurviveACrash(t *testing.T) {
	for seed := range 50 {
		run := sim.Grid(3, 4).Async(1, 30).Crash(2, 7500).Seed(seed).Run(clock.NTP(clock.Options{Rounds: 12}))
		for _, id := range run.IDs() {
			n := run.Node(id).(*clock.NTPNode)
			if n.Stratum != 1+(id-1)/4+(id-1)%4 || id == 6 && n.Parent != 5 {
				t.Fatalf("seed %d: node %d has stratum %d and parent %d", seed, id, n.Stratum, n.Parent)
			}
		}
	}
	cost := func(rounds int) int { return sim.Grid(3, 4).Run(clock.NTP(clock.Options{Rounds: rounds})).Messages }
	if got := cost(11) - cost(10); got != 2*11 {
		t.Errorf("a round takes %d messages", got)
	}
}

func rough(s sim.Scenario, seed int) sim.Scenario {
	s = s.Async(4, 10+seed%30).Loss(0.1).Duplicate(0.1).Reorder(0.1, 300)
	return s.Spare(1).RandomRestarts(1, 0, 1500, sim.Uniform(1, 300)).Seed(seed)
}

func TestBoundsHoldUnderFaults(t *testing.T) {
	options := clock.Options{Period: 200, MinRequest: 4, MinReply: 3, Hold: 5}
	for name, p := range map[string]sim.Protocol{"Cristian": clock.Cristian(options), "NTP": clock.NTP(options)} {
		closest, restarts := 0.0, 0
		for seed := range 2000 {
			s := sim.Star(4)
			if name == "NTP" {
				s = sim.RandomGraph(6, 8)
			}
			run := rough(s, seed).RandomPauses(1, 0, 1500, sim.Fixed(90)).RandomClocks(5000, 0).Clock(1, 0, 0).Run(p)
			for _, err := range []error{clock.CheckBounds(run, 0), clock.CheckMonotonic(run)} {
				if err != nil {
					t.Fatalf("%s, seed %d: %v", name, seed, err)
				}
			}
			for _, c := range clock.Measure(run).Corrections {
				closest = max(closest, math.Abs(c.Error)/c.Bound)
			}
			restarts += run.Faults.Restarts
		}
		if closest < 0.95 || restarts < 1000 {
			t.Errorf("%s: errors reach only %.2f of their bounds; %d restarts", name, closest, restarts)
		}
	}
}

func TestCheckAllowsForDrift(t *testing.T) {
	for seed := range 300 {
		options := clock.Options{Rounds: 1 + seed%12, Period: 200, MinRequest: 4, MinReply: 4}
		drift := []float64{0, 0.0002, 0.005, 0.2}[seed/12%4]
		for _, c := range []struct {
			network  sim.Scenario
			protocol sim.Protocol
		}{
			{sim.Star(4), clock.Cristian(options)},
			{sim.Line(8), clock.NTP(options)},
			{sim.Star(4), clock.Berkeley(options)},
		} {
			run := c.network.Async(4, 4+seed%5).RandomClocks(100, drift).Clock(1, 0, 0).Seed(seed).Run(c.protocol)
			if err := clock.Check(run); err != nil {
				t.Fatalf("%s, seed %d: %v", c.protocol.Name(), seed, err)
			}
		}
	}
}

// With delays from 5 to 15 an estimate is wrong by at most 5, and a period's drift adds ρ·period.
func TestExternalAndInternalUnderDrift(t *testing.T) {
	const drift, period, ticks = 0.01, 500, 2
	options := clock.Options{Period: period, Slew: 0.5}
	for seed := range 1000 {
		s := sim.Star(5).Async(5, 15).Duplicate(0.1).RandomClocks(100, drift).Seed(seed)
		delta := 5 + drift*(period+50) + ticks
		cristian := s.Clock(1, 0, 0).Run(clock.Cristian(options))
		berkeley := s.Spare(1).RandomCrashes(1, 0, 4000).Run(clock.Berkeley(options))
		for _, err := range []error{
			clock.CheckExternal(cristian, 1000, delta), clock.CheckInternal(cristian, 1000, 2*delta),
			clock.CheckInternal(berkeley, 1000, 2*delta), clock.CheckMonotonic(berkeley),
		} {
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
		}
	}
}

// Without drift a clock that Berkeley has reached in a round is within half a round trip of the master's.
func TestBerkeleyUnderFaults(t *testing.T) {
	for seed := range 2000 {
		berkeley := clock.Berkeley(clock.Options{Period: 1000, Rounds: 5, Tolerance: 3000})
		run := rough(sim.Star(5), seed).RandomClocks(5000, 0).Run(berkeley)
		var master clock.Correction
		for _, c := range clock.Measure(run).Corrections {
			if c.Node == 1 {
				master = c
			} else if math.Abs(c.Error-master.Error) > 250 || c.Time-master.Time > 1000 {
				t.Fatalf("seed %d: %+v follows %+v", seed, c, master)
			}
		}
	}
}

// hasty sets its clock as a student might, from one message of node 1.
type hasty struct {
	clock.Clock
	estimate func(t, rtt float64) float64
}

func (n *hasty) Start(c *sim.Ctx) {
	if c.ID() != 1 {
		c.Send(1, "time?")
	}
}

func (n *hasty) Receive(c *sim.Ctx, from int, msg any) {
	if t, ok := msg.(int); ok {
		rtt := float64(c.Now())
		n.Set(c, n.estimate(float64(t), rtt), (rtt-10-10)/2)
	} else {
		c.Send(from, c.Clock())
	}
}

func TestChecksFail(t *testing.T) {
	s := sim.Star(4).Async(10, 14).Clock(2, 300, 0)
	student := func(estimate func(t, rtt float64) float64) error {
		return clock.CheckBounds(s.Run(func() sim.Node { return &hasty{estimate: estimate} }), 0)
	}
	cristian, berkeley := clock.Cristian(clock.Options{}), clock.Berkeley(clock.Options{})
	late := sim.Alters(func(msg any) any { m := msg.(clock.Answer); m.Time += 100; return m })
	drifting := s.Clock(3, 0, 0.01).Until(20_000).Crash(1, 4000)
	for i, c := range []struct {
		err  error
		want string
	}{
		{student(func(t, rtt float64) float64 { return t + rtt/2 }), "<nil>"},
		{student(func(t, rtt float64) float64 { return t + (rtt-10-10)/2 }), "but claims at most"},
		{student(func(t, rtt float64) float64 { return t }), "but claims at most"},
		{clock.CheckMonotonic(s.Run(clock.Cristian(clock.Options{Step: true}))), "jumps back"},
		{clock.CheckBounds(s.Byzantine(1, late).Run(cristian), 0), "but claims at most"},
		{clock.CheckBounds(s.Clock(1, 100, 0).Run(clock.NTP(clock.Options{})), 0), "but claims at most"},
		{clock.CheckExternal(drifting.Run(cristian), 5000, 50), "from the true time"},
		{clock.CheckInternal(drifting.Run(berkeley), 5000, 50), "apart"},
		{clock.CheckExternal(s.Run(berkeley), 5000, 50), "from the true time"},
		{clock.CheckInternal(s.Run(berkeley), 5000, 10), "<nil>"},
		{clock.CheckBounds(s.Run(berkeley), 0), "no node claimed"},
		{clock.CheckExternal(s.Run(cristian), 1e6, 50), "ends before"},
		{clock.CheckInternal(sim.Star(2).Run(func() sim.Node { return &pinger{} }), 0, 50), "nothing to check"},
		{clock.Check(s.Run(clock.Cristian(clock.Options{Step: true}))), "jumps back"},
		{clock.Check(s.Clock(3, 0, 0.001).Byzantine(1, late).Run(cristian)), "but claims at most"},
		{clock.Check(sim.Star(2).Run(func() sim.Node { return &pinger{} })), "nothing to check"},
		{clock.Check(nil), "no run"},
		{clock.CheckMonotonic(nil), "no run"},
	} {
		if got := fmt.Sprint(c.err); !strings.Contains(got, c.want) {
			t.Errorf("case %d: got %q, want %q", i, got, c.want)
		}
	}
}

// jumpy sets its clock at random, and reads it at every time.
type jumpy struct{ clock.Clock }

type reading float64

func (n *jumpy) Start(c *sim.Ctx) { n.Receive(c, c.ID(), nil) }

func (n *jumpy) Receive(c *sim.Ctx, _ int, _ any) {
	before := n.Read(c)
	switch goal := float64(c.Now() + c.Rand(41) - 20); c.Rand(40) {
	case 0:
		n.Step(c, goal, clock.Unbounded)
	case 1, 2:
		n.Set(c, goal, clock.Unbounded)
		if n.Read(c) != before || n.Target(c) != goal {
			panic("Set made the clock jump")
		}
	}
	c.Record(reading(n.Read(c)))
	c.After(1, nil)
}

func TestAccuracyAgainstReadingEveryClockAtEveryTime(t *testing.T) {
	const end = 120
	for seed := range 300 {
		s := sim.Complete(2+seed%9).RandomClocks(30, 0).Until(end).Seed(seed).
			Spare(1).RandomRestarts(2, 0, end, sim.Uniform(1, 40))
		run := s.Run(func() sim.Node { return &jumpy{clock.Clock{Slew: 0.7}} })
		a, errors := clock.Measure(run), map[int][]float64{}
		for _, e := range run.Records() {
			if r, ok := e.Value.(reading); ok {
				errors[e.Time] = append(errors[e.Time], float64(r)-float64(e.Time))
				if got := a.Error(e.Node, e.Time); !(math.Abs(got+float64(e.Time)-float64(r)) < 1e-6) {
					t.Fatalf("seed %d: %v, but the error is %v", seed, e, got)
				}
			}
		}
		external, internal := 0.0, 0.0
		for from := end; from >= 0; from-- {
			for _, x := range errors[from] {
				external = max(external, math.Abs(x))
				for _, y := range errors[from] {
					internal = max(internal, x-y)
				}
			}
			if !(math.Abs(a.External(from)-external)+math.Abs(a.Internal(from)-internal) < 1e-6) {
				t.Fatalf("seed %d, from %d: got %v and %v, want %v and %v",
					seed, from, a.External(from), a.Internal(from), external, internal)
			}
		}
		if want := map[bool]int{true: 2, false: 2 + seed%9}[seed%9 > 6]; len(a.Chart().Series) != want {
			t.Fatalf("seed %d: %d series", seed, len(a.Chart().Series))
		}
	}
}

func TestRefusals(t *testing.T) {
	run := sim.Star(2).Run(clock.Cristian(clock.Options{}))
	h := clock.HistoryOf(run)
	for want, f := range map[string]func(){
		"Period is -1":        func() { clock.NTP(clock.Options{Period: -1}) },
		"Slew is 1":           func() { clock.Berkeley(clock.Options{Slew: 1}) },
		"count of node 2":     func() { clock.VectorOf(1, -1) },
		"no node 3":           func() { h.Event(3, 1) },
		"no event 0":          func() { h.Event(1, 0) },
		"different histories": func() { h.Event(1, 1).Before(clock.HistoryOf(run).Event(1, 1)) },
		"to no history":       func() { clock.Event{}.Vector() },
		"outside the run":     func() { clock.Measure(run).External(1e9) },
		"no honest node 5":    func() { clock.Measure(run).Chart(5) },
		"delta is NaN":        func() { _ = clock.CheckExternal(run, 0, math.NaN()) },
		"too many": func() {
			clock.HistoryOf(sim.Line(9000).Run(func() sim.Node { return &pinger{} })).ShiViz()
		},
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

// BenchmarkSync runs 1,000 rounds; "measured" also finds the worst internal error.
func BenchmarkSync(b *testing.B) {
	options := clock.Options{Rounds: 1000, Period: 200}
	for _, p := range []sim.Protocol{clock.Cristian(options), clock.NTP(options), clock.Berkeley(options)} {
		for _, n := range []int{100, 1000} {
			s := sim.Star(n)
			if p.Name() == "NTP" {
				s = sim.Tree(n, 4)
			}
			for _, mode := range []string{"run", "measured"} {
				b.Run(fmt.Sprint(p.Name(), "/", n, "/", mode), func(b *testing.B) {
					b.ReportAllocs()
					messages := 0
					for b.Loop() {
						run := s.Async(5, 15).RandomClocks(50, 0.001).Run(p)
						messages += run.Messages
						if mode == "measured" && clock.Measure(run).Internal(5000) > 100 {
							b.Fatal("the clocks are apart")
						}
					}
					b.ReportMetric(float64(messages)/1e6/b.Elapsed().Seconds(), "Mmsg/s")
				})
			}
		}
	}
}

func TestBerkeleyLeavesNoNodeOut(t *testing.T) {
	_, err := sim.AscendingRing(6).Try(clock.Berkeley(clock.Options{}))
	if err == nil || !strings.Contains(err.Error(), "links to all 5 other nodes, but has 2") {
		t.Errorf("got %v", err)
	}
}

func TestOneClockAgreesWithNoOther(t *testing.T) {
	s, berkeley := sim.Star(2).Until(99), clock.Berkeley(clock.Options{Rounds: 1})
	for _, alone := range []sim.Scenario{s.Crash(2, 5), s.Byzantine(2, sim.Drops(0))} {
		err := clock.CheckInternal(alone.Run(berkeley), 10, 1)
		if err == nil || !strings.Contains(err.Error(), "only one") {
			t.Errorf("got %v", err)
		}
	}
	if err := clock.CheckInternal(s.Crash(2, 5).Restart(2, 50).Run(berkeley), 10, 1); err != nil {
		t.Error(err)
	}
}
