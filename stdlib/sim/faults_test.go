package sim

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

// ticker has each node broadcast the time, at each time below end.
func ticker(end int) Protocol {
	tick := func(c *Ctx) {
		if c.Now() < end {
			c.Broadcast(small{c.Now()})
			c.After(1, nil)
		}
	}
	return script{tick, func(c *Ctx, from int, _ any) {
		if from == c.ID() {
			tick(c)
		}
	}}.node
}

// heard returns when the messages from one node to another were sent, and when they were received.
func heard(run *Result, from, to int) (sent, received []int) {
	for e := range run.Events() {
		if e.Kind == Received && e.Peer == from && e.Node == to {
			sent, received = append(sent, e.Value.(small).n), append(received, e.Time)
		}
	}
	return sent, received
}

func TestScriptedFaults(t *testing.T) {
	const all = "[0 1 2 3 4] [1 2 3 4 5]" // every message, on time
	three := Complete(3)
	for name, c := range map[string]struct {
		scenario     Scenario
		want, faults string // what 2 hears from 1
	}{
		"none":     {three, all, "none"},
		"too late": {three.Crash(2, 99).Partition(50, 60, []int{1}).Pause(1, 70, 80), all, "none"},
		"restart": {three.Crash(2, 2).Restart(2, 4),
			"[0 3 4] [1 4 5]", "1 crash, 1 restart, 4 messages lost to a crash"},
		"pause": {three.Pause(2, 2, 4).Pause(2, 3, 9), "[0 1 2 3 4] [1 9 9 9 9]", "1 pause"},
		"cut pause": {three.Pause(2, 2, 9).Crash(2, 4).Restart(2, 4),
			"[0 3 4] [1 4 5]", "1 crash, 1 restart, 1 pause, 4 messages lost to a crash"},
		"partition": {three.Partition(2, 4, []int{1}), "[0 4] [1 5]", "1 partition, 12 messages lost to a partition"},
		"same side": {three.Partition(2, 4, []int{3}), all, "1 partition, 12 messages lost to a partition"},
		"one way": {three.OneWay(0, 3, []int{1}, []int{2}),
			"[3 4] [4 5]", "1 partition, 3 messages lost to a partition"},
		"other way": {three.OneWay(0, Never, []int{2}, []int{1}), all, "1 partition, 5 messages lost to a partition"},
		"nth":       {three.Loss(1, Nth(2, 4), From(1), To(2)), "[0 2 4] [1 3 5]", "2 messages lost on a link"},
		"duplicate": {three.Duplicate(1, Between(1, 2), During(3, 4)),
			"[0 1 2 3 3 4] [1 2 3 4 4 5]", "2 messages duplicated"},
		"slow link": {three.Delay(Fixed(2)).Delay(Fixed(5), From(1), During(1, 2)), "[0 1 2 3 4] [2 6 6 6 6]", "none"},
		"reorder": {three.Delay(Fixed(3), Nth(1)).Reorder(1, 1, Nth(1)).Loss(1, OfType("large")),
			"[1 2 0 3 4] [2 3 4 4 5]", "1 message overtaken"},
		"silent": {three.Byzantine(1, Silent), "[] []", "10 messages withheld"},
		"alters": {three.Byzantine(1, Alters(func(any) any { return small{4} })),
			"[4 4 4 4 4] [1 2 3 4 5]", "8 messages altered"},
		"equivocates": {three.Byzantine(1, Equivocates(func(any) any { return small{9} })),
			"[0 1 2 3 4] [1 2 3 4 5]", "5 messages altered, 5 equivocations"},
		"slow clock": {three.Clock(1, 100, -0.5), "[0 2 4] [1 3 5]", "none"},
		"until":      {three.Until(3).Crash(3, 3), "[0 1 2] [1 2 3]", "1 crash, 2 messages lost to a crash"},
	} {
		run := c.scenario.Run(ticker(5))
		if got := fmt.Sprint(heard(run, 1, 2)); got != c.want || run.Faults.String() != c.faults {
			t.Errorf("%s: got %s with faults %v", name, got, run.Faults)
		}
	}
}

type saver struct{ volatile int }

func (n *saver) Receive(c *Ctx, _ int, _ any) { c.Record("timer") }

func (n *saver) Start(c *Ctx) {
	kept, _ := c.Load("list").([]int)
	c.Record(fmt.Sprint(c.Restarts(), n.volatile, kept, c.Load(7)))
	if c.Restarts() == 0 {
		list := []int{c.ID()}
		c.Save("list", list)
		c.Save(7, true)
		c.Save(7, nil)
		list[0], n.volatile = -1, 1
		c.Load("list").([]int)[0] = -2
		c.SetState("leader")
		c.Decide(1)
		c.After(10, nil)
	}
}

func TestRestartKeepsOnlyStableStorage(t *testing.T) {
	run := Ring(4, 5).Crash(4, 3).Restart(4, 50).Run(func() Node { return &saver{} })
	want := "[time 0: node 4 recorded 0 0 [] <nil> time 0: node 5 recorded 0 0 [] <nil> " +
		"time 10: node 5 recorded timer time 50: node 4 recorded 1 0 [4] <nil>]"
	if got := fmt.Sprint(run.Records()); got != want {
		t.Errorf("got %s", got)
	}
	cleared := run.State(4) == "" && run.Decision(4) == nil
	if !cleared || run.Crashed(4) || !slices.Equal(run.Outages(4), []Span{{3, 50}}) ||
		run.Down(4, 2) || !run.Down(4, 3) || run.Down(4, 50) {
		t.Errorf("got %v with outages %v", run, run.Outages(4))
	}
}

func TestDiskOutlastsRestarts(t *testing.T) {
	run := Ring(1, 2).Crash(1, 1).Restart(1, 2).Crash(1, 3).Restart(1, 3).Run(onStart(func(c *Ctx) {
		starts := c.Disk("starts", func() any { return new(int) }).(*int)
		*starts++
		c.Decide(*starts)
	}))
	if run.Decision(1) != 3 || run.Decision(2) != 1 {
		t.Error(run.Table())
	}
}

func TestChancesAreMet(t *testing.T) {
	run := Ring(1, 2).Loss(0.1).Duplicate(0.2).Byzantine(1, Drops(0.3)).Trace(0).Run(ticker(20_000))
	f, sent := run.Faults, float64(run.Messages)
	for i, ratio := range []float64{
		float64(f.Dropped) / sent / 0.1, float64(f.Duplicated) / sent / 0.18, float64(f.Withheld) / 20_000 / 0.3,
	} {
		if math.Abs(ratio-1) > 0.05 {
			t.Errorf("fault %d occurs %.2f times as often as it should: %v", i, ratio, run)
		}
	}
	if got := run.Received(1) + run.Received(2); got != run.Messages-f.Dropped+f.Duplicated {
		t.Errorf("%d were received in %v", got, run)
	}
}

func TestDelayDistributions(t *testing.T) {
	zeta3 := 1.2020569 // the mean of Pareto(1, 3), rounded down, is the sum of k^-3
	for want, d := range map[float64]Delay{
		7: Fixed(7), 5.5: Uniform(2, 9), 4.5: Exponential(3, 4.5), 20: Normal(20, 4), zeta3: Pareto(1, 3),
	} {
		r, sum, least := newStream(1, forDelays), 0, Never
		for range 50_000 {
			x := d.draw(&r)
			sum, least = sum+x, min(least, x)
		}
		if mean := float64(sum) / 50_000; math.Abs(mean/want-1) > 0.01 || least < 1 {
			t.Errorf("the mean is %v, want %v; the least is %d", mean, want, least)
		}
	}
}

func TestChanceOfZeroChangesNothing(t *testing.T) {
	for seed := range 20 {
		s := RandomGraph(8, 14).Async(1, 30).Seed(seed)
		idleFaults := s.Loss(0).Duplicate(0).Reorder(0, 5).RandomCrashes(0, 0, 9).Clock(1, 0, 0)
		a, b := s.Run(newDiarist), idleFaults.Run(newDiarist)
		if fmt.Sprint(slices.Collect(a.Events())) != fmt.Sprint(slices.Collect(b.Events())) {
			t.Fatalf("seed %d: %v, but %v", seed, a, b)
		}
	}
}

func TestPartialSynchrony(t *testing.T) {
	late := 0
	for seed := range 100 {
		wild := Ring(1, 2).Delay(Pareto(1, 0.3)).Loss(0.3).Reorder(0.3, 500).Duplicate(0.2)
		run := wild.PartialSynchrony(20, 3).Seed(seed).Run(ticker(30))
		sent, received := heard(run, 1, 2)
		for i, at := range sent {
			if received[i] > max(at, 20)+3 {
				t.Fatalf("seed %d: sent at %d, received at %d", seed, at, received[i])
			}
			late = max(late, received[i]-at)
		}
		after := slices.DeleteFunc(sent, func(at int) bool { return at < 20 })
		if len(after) != 10 || !slices.IsSorted(after) {
			t.Fatalf("seed %d: after the stabilisation came %v", seed, after)
		}
	}
	if late < 20 {
		t.Errorf("no message took more than %d", late)
	}
}

func TestRandomFaultsKeepTheirBounds(t *testing.T) {
	victims := map[int]bool{}
	for seed := range 200 {
		s := Complete(7).Spare(1).Crash(2, 5).RandomRestarts(9, 0, 20, Uniform(1, 5)).RandomCrashes(2, 10, 20).
			RandomPauses(3, 0, 20, Fixed(2)).RandomByzantine(2, Silent).RandomPartitions(2, 0, 20, Fixed(3))
		run := s.RandomClocks(50, 0.1).Until(100).Seed(seed).Run(script{}.node)
		dead := slices.DeleteFunc(run.IDs(), func(id int) bool { return !run.Crashed(id) })
		liars := slices.DeleteFunc(run.IDs(), func(id int) bool { return !run.Byzantine(id) })
		spared := !run.Byzantine(1) && run.Outages(1) == nil && run.Pauses(1) == nil
		if f := run.Faults; len(dead) != 3 || dead[0] != 2 || len(liars) != 2 || !spared ||
			f.Restarts < 3 || f.Crashes != f.Restarts+3 || f.Partitions != 2 || run.End() != 100 {
			t.Fatalf("seed %d: dead are %v, Byzantine %v: %v", seed, dead, liars, run)
		}
		if at := run.Outages(dead[1])[0].From; at < 10 || at >= 20 {
			t.Fatalf("seed %d: a crash at %d", seed, at)
		}
		offset := run.Clock(3, 0)
		gain := run.Clock(3, 1000) - offset - 1000
		if max(offset, -offset) > 50 || max(gain, -gain) > 100 {
			t.Fatalf("seed %d: a clock is off by %d and gains %d", seed, offset, gain)
		}
		victims[dead[1]], victims[dead[2]] = true, true
	}
	if len(victims) != 5 {
		t.Errorf("only %v ever crash", victims)
	}
}

func TestFarTimersOnDriftingClocks(t *testing.T) {
	for _, drift := range []float64{-0.999, -0.3, 1e-6, 0.999} {
		run := Ring(1).Clock(1, -7, drift).Run(onStart(func(c *Ctx) {
			c.Cancel(c.After(Never, nil))
			c.After(1<<40, nil)
		}))
		if goal := 1<<40 - 7; run.Clock(1, run.Time) < goal || run.Clock(1, run.Time-1) >= goal {
			t.Errorf("drift %v: the timer fired at %d, when the clock read %d", drift, run.Time, run.Clock(1, run.Time))
		}
	}
}

func TestGarbleLeavesTheSenderAlone(t *testing.T) {
	var got []large
	mine := &large{5, "five"}
	Star(30).Wake(1).Byzantine(1, Garbles(1)).Run(script{
		func(c *Ctx) { c.Broadcast(mine) },
		func(_ *Ctx, _ int, msg any) { got = append(got, *msg.(*large)) },
	}.node)
	for _, want := range []large{{4, "five"}, {6, "five"}, {5, "five?"}} {
		if !slices.Contains(got, want) || slices.Contains(got, large{5, "five"}) || *mine != (large{5, "five"}) {
			t.Fatalf("sent %v, got %v", mine, got)
		}
	}
}

func TestBadFaultsAreRefusedByName(t *testing.T) {
	s, nan := Complete(3), math.NaN()
	for want, bad := range map[string]Scenario{
		"Loss: the chance p must be from 0 to 1, not 5": s.Loss(5),
		"Duplicate: the chance p":                       s.Duplicate(nan),
		"Reorder: by must be":                           s.Reorder(0.5, 0),
		"Delay: sim.Exponential(4, 3)":                  s.Delay(Exponential(4, 3)),
		"Delay: the Delay is empty":                     s.Delay(Delay{}),
		"Delay: sim.Normal(NaN, 1)":                     s.Delay(Normal(nan, 1)),
		"Delay: sim.Pareto(1, 0)":                       s.Delay(Pareto(1, 0)),
		"Loss: there is no node 9":                      s.Loss(1, From(9)),
		"Loss: sim.To names no node":                    s.Loss(1, To()),
		"Loss: sim.Nth(0)":                              s.Loss(1, Nth(0)),
		"Loss: sim.During: the times":                   s.Loss(1, During(5, 5)),
		"Loss: a Filter is empty":                       s.Loss(1, Filter{}),
		"node 1 cannot restart at time 4: no Crash":     s.Crash(1, 5).Restart(1, 4),
		"there is no node 9 to pause":                   s.Pause(9, 1, 2),
		"Pause: the times need":                         s.Pause(1, 3, 2),
		"never ends is a Crash":                         s.Pause(1, 3, Never),
		"Partition: node 1 is in two groups":            s.Partition(0, 5, []int{1}, []int{1, 2}),
		"Partition: all nodes are in one group":         s.Partition(0, 5, []int{1, 2, 3}),
		"Partition: it needs groups":                    s.Partition(0, 5),
		"OneWay: there is no node 7":                    s.OneWay(0, 5, []int{1}, []int{7}),
		"RandomCrashes: k = 3 needs 3 nodes":            s.Spare(1).RandomCrashes(3, 0, 5),
		"RandomRestarts: sim.Fixed(0)":                  s.RandomRestarts(1, 0, 5, Fixed(0)),
		"RandomPauses: k must be":                       s.RandomPauses(-1, 0, 5, Fixed(1)),
		"RandomPartitions: k = 1 needs 2 nodes":         Ring(1).RandomPartitions(1, 0, 5, Fixed(1)),
		"Spare: there is no node 0":                     s.Spare(0),
		"Byzantine: the lie of node 1 is nil":           s.Byzantine(1, Alters(nil)),
		"PartialSynchrony(5, 0)":                        s.PartialSynchrony(5, 0),
		"Clock(1, 0, -1): the drift":                    s.Clock(1, 0, -1),
		"RandomClocks(-1, 0)":                           s.RandomClocks(-1, 0),
		"Until(-1)":                                     s.Until(-1),
		"Observe: there is no Kind(99)":                 s.Watch(func(Event) {}, 99),
		"Save: the key [1] cannot be compared":          s,
	} {
		_, err := bad.Try(onStart(func(c *Ctx) { c.Save([]int{1}, 1) }))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkFaults(b *testing.B) {
	s := Complete(50)
	for name, s := range map[string]Scenario{
		"none":     s,
		"loss":     s.Loss(0.1),
		"observed": s.Watch(func(Event) {}, Received),
		"all": s.Delay(Exponential(1, 5)).Loss(0.1).Duplicate(0.1).Reorder(0.1, 9).
			RandomPartitions(9, 0, 400, Fixed(9)).RandomPauses(20, 0, 400, Fixed(9)).
			RandomRestarts(20, 0, 400, Fixed(9)).RandomClocks(9, 0.01).RandomByzantine(2, Garbles(0.1)),
	} {
		b.Run(name, func(b *testing.B) {
			messages := 0
			for b.Loop() {
				messages += s.Run(ticker(400)).Messages
			}
			b.ReportMetric(float64(messages)/1e6/b.Elapsed().Seconds(), "Mmsg/s")
		})
	}
}

func TestTypeSpeltAnotherWayIsRefused(t *testing.T) {
	type Probe struct{}
	type Prove struct{}
	probe := onStart(func(c *Ctx) {
		c.Send(c.Next(), &Probe{})
		if c.N() > 2 {
			c.Send(c.Next(), Prove{})
		}
	})
	run := Ring(1, 2).Run(probe)
	if run.Count("Probe") != 2 || run.Count("Prove") != 0 {
		t.Errorf("the counts are %v", run.Counts())
	}
	type PROBE struct{}
	for _, name := range []string{TypeName(PROBE{}), "*Probe", "sim.Probe"} {
		count := func() { run.Count(name) }
		filter := func() { Ring(1, 2).Loss(1, OfType(name)).Run(probe) }
		for _, use := range []func(){count, filter} {
			if got := fmt.Sprint(panicOf(use)); !strings.Contains(got, `did you mean "Probe"?`) {
				t.Errorf("%s: %s", name, got)
			}
		}
	}
}

func TestNameThatNoTypeHasIsRefused(t *testing.T) {
	hello := onStart(func(c *Ctx) { c.Send(c.Next(), "hello") })
	run := Ring(1, 2).Run(hello)
	if run.Count("string") != 2 || run.Count("int") != 0 || run.Count("[]int") != 0 {
		t.Errorf("the counts are %v", run.Counts())
	}
	for _, name := range []string{"strng", "Greeting"} {
		count := func() { run.Count(name) }
		filter := func() { Ring(1, 2).Loss(1, OfType(name)).Run(hello) }
		for _, use := range []func(){count, filter} {
			if got := fmt.Sprint(panicOf(use)); !strings.Contains(got, "no type has that name") {
				t.Errorf("%s: %s", name, got)
			}
		}
	}
}

// With many rules, only those that name a message's ends are asked, which must change nothing.
func TestIdleRulesChangeNothing(t *testing.T) {
	s := Complete(5).Async(1, 4).Delay(Fixed(9), To(2, 2)).Delay(Fixed(5), Between(2, 3)).
		Loss(0.3, From(1, 4), To(3, 5)).Duplicate(1, Nth(2, 5), To(4)).Reorder(0.2, 5)
	padded := s
	for id := range 5 {
		padded = padded.Delay(Fixed(99), Between(id+1, id+1))
	}
	got, want := padded.Run(ticker(20)), s.Run(ticker(20))
	if !slices.Equal(slices.Collect(got.Events()), slices.Collect(want.Events())) {
		t.Errorf("%v\nis not\n%v", got, want)
	}
}
