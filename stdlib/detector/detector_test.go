package detector_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/detector"
	"github.com/gophernb/gophernb/stdlib/sim"
)

var heartbeats = []struct {
	make func(period, timeout int) sim.Protocol
	// watchers of a node among 1 to n
	watchers func(id, n int) []int
}{
	{detector.Central, func(id, n int) []int { return []int{1}[:min(1, id-1)] }},
	{detector.OneWayRing, func(id, n int) []int { return []int{id%n + 1} }},
	{detector.TwoWayRing, func(id, n int) []int { return []int{id%n + 1, (id+n-2)%n + 1} }},
	{detector.AllToAll, func(id, n int) []int { return sim.Complete(n).Until(0).Run(silent).Neighbors(id) }},
}

// script is a student's detector that gives set verdicts at set times.
type script []struct {
	time, by int
	verdict  detector.Verdict
}

func (s script) Start(c *sim.Ctx) {
	for _, line := range s {
		if line.by == c.ID() && line.time >= c.Now() {
			c.After(line.time-c.Now(), line.verdict)
		}
	}
}

func (s script) Receive(c *sim.Ctx, _ int, msg any) {
	v := msg.(detector.Verdict)
	map[detector.Status]func(*sim.Ctx, int){
		detector.Alive: detector.Clear, detector.Suspected: detector.Suspect, detector.Dead: detector.Declare,
	}[v.Status](c, v.ID)
}

func silent() sim.Node { return script{} }

func panicOf(f func()) (text string) {
	defer func() { text = fmt.Sprint(recover()) }()
	f()
	return ""
}

func TestHeartbeatCosts(t *testing.T) {
	const n, periods = 9, 100
	costs := []struct{ messages, busiest int }{{n - 1, n - 1}, {n, 2}, {2 * n, 4}, {n * (n - 1), 2 * (n - 1)}}
	for i, want := range costs {
		p := heartbeats[i].make(10, 25)
		run := sim.Complete(n).Until(10*periods - 1).Run(p)
		load := 10 * detector.MaxLoad(run)
		if run.Messages != want.messages*periods || math.Abs(load/float64(want.busiest)-1) > 0.002 {
			t.Errorf("%s: %d messages and a load of %v, want %+v a period", p.Name(), run.Messages, load, want)
		}
		if got, want := 10*detector.MeanLoad(run), 2*float64(want.messages)/n; math.Abs(got/want-1) > 0.002 {
			t.Errorf("%s: mean load %v, want %v", p.Name(), got, want)
		}
	}
}

func TestHeartbeatDetectionTime(t *testing.T) {
	for _, h := range heartbeats {
		for at := 41; at <= 50; at++ { // the last heartbeat arrives at 41
			run := sim.Complete(5).Crash(3, at).Until(100).Run(h.make(10, 25))
			if got := detector.DetectionTime(run); got != float64(41+25-at) {
				t.Errorf("%v: a crash at %d was noticed after %v", run, at, got)
			}
		}
	}
}

// With bounded delays there is no false alarm, and a crash is known to exactly its watchers that are up.
func TestHeartbeatsUnderCrashes(t *testing.T) {
	for _, h := range heartbeats {
		p, missed := h.make(10, 17), 0
		for seed := range 2000 {
			n := 3 + seed%6
			run := sim.Complete(n).Seed(seed).Async(1, 6).Duplicate(0.1).RandomClocks(1000, 0.01).Trace(0).
				RandomCrashes(1+seed/6%(n-1), 0, 100).Until(130).Run(p)
			report, complete := detector.Judge(run), true
			for _, crash := range report.Crashes {
				watchers := slices.DeleteFunc(h.watchers(crash.ID, n), run.Crashed)
				complete = complete && len(watchers) > 0
				if crash.Known != len(watchers) {
					t.Fatalf("%v, seed %d: %+v, but its live watchers are %v", run, seed, crash, watchers)
				}
			}
			if err := detector.Check(run); complete && err != nil || !complete && !errors.Is(err, detector.ErrMissed) {
				t.Fatalf("%v, seed %d: %v", run, seed, err)
			}
			if !complete {
				missed++
			}
		}
		if (missed == 0) != (p.Name() == "AllToAll") {
			t.Errorf("%s missed a crash in %d runs", p.Name(), missed)
		}
	}
}

// unruly has every fault but lies until time 300, and then one crash for good.
func unruly(n, seed int) sim.Scenario {
	victim := 2 + seed%(n-1)
	return sim.Complete(n).Seed(seed).Trace(0).
		Async(1, 8).Loss(0.2).Duplicate(0.1).Reorder(0.1, 20).PartialSynchrony(300, 2).
		Spare(victim).RandomRestarts(2, 0, 200, sim.Uniform(1, 80)).RandomPauses(2, 0, 200, sim.Uniform(1, 80)).
		RandomPartitions(2, 0, 200, sim.Uniform(1, 100)).Crash(victim, seed%300)
}

func TestMistakesAreTakenBack(t *testing.T) {
	protocols := []sim.Protocol{
		detector.SWIM(detector.SWIMOptions{Period: 12, K: 2, Suspicion: 3, Piggyback: 2}),
		detector.SWIM(detector.SWIMOptions{Period: 12}),
	}
	for _, h := range heartbeats {
		protocols = append(protocols, h.make(10, 25))
	}
	for _, p := range protocols {
		end, alarmed := 400, 0
		if p.Name() == "SWIM" {
			end = 1500
		}
		for seed := range 1000 {
			run := unruly(3+seed%5, seed).Until(end).Run(p)
			if err := detector.CheckEventually(run); err != nil {
				t.Fatalf("%v, seed %d: %v", run, seed, err)
			}
			if end > 400 && detector.Spread(run) != 1 {
				t.Fatalf("%v, seed %d: %v", run, seed, detector.Judge(run).Crashes)
			}
			if errors.Is(detector.Check(run), detector.ErrFalseAlarm) {
				alarmed++
			}
		}
		if alarmed < 500 {
			t.Errorf("%s had false alarms in only %d runs", p.Name(), alarmed)
		}
	}
}

func TestAllToAllHasMoreFalseAlarms(t *testing.T) {
	const n, periods, loss = 8, 5000, 0.2
	s := sim.Complete(n).Loss(loss).Until(10 * periods)
	for i, links := range []float64{n - 1, n, 2 * n, n * (n - 1)} {
		// One heartbeat arrives and the next two do not.
		got, want := detector.FalseAlarms(s.Run(heartbeats[i].make(10, 25))), links*periods*(1-loss)*loss*loss
		if math.Abs(got/want-1) > 0.1 {
			t.Errorf("detector %d: %v false alarms, want about %v", i, got, want)
		}
	}
}

func TestSWIMDetectionTime(t *testing.T) {
	formula := func(n float64) float64 { return 1 / (1 - math.Pow(1-1/(n-1), n-1)) }
	if got := formula(8); math.Abs(got-1.515) > 0.0005 || math.Abs(formula(1e6)-math.E/(math.E-1)) > 1e-5 {
		t.Fatalf("the formula gives %v at 8", got)
	}
	for _, n := range []int{2, 3, 8, 64} {
		const seeds = 4000
		o, sum := detector.SWIMFor(n), 0.0
		noticed := func(run *sim.Result) bool { return len(run.Records()) > 0 }
		s := sim.Complete(n).Crash(2, o.Period).Trace(0).StopWhen(noticed)
		for seed := range seeds {
			sum += detector.DetectionTime(s.Seed(seed).Run(detector.SWIM(o)))
		}
		got, want := sum/seeds/float64(o.Period), formula(float64(n))
		t.Logf("n = %d: %.4f periods, by the formula %.4f", n, got, want)
		if math.Abs(got/want-1) > 0.03 {
			t.Fail()
		}
	}
}

// A probe fails if the direct round trip does, and each of the K detours of four messages.
func TestSWIMFalseAlarmsFallWithK(t *testing.T) {
	const n, periods, loss = 20, 2000, 0.15
	for k := range 5 {
		patient := detector.SWIM(detector.SWIMOptions{Period: 12, K: k, Suspicion: periods})
		run := sim.Complete(n).Loss(loss).Until(12 * periods).Run(patient)
		got := float64(len(run.Records())) / (n * periods) // all are suspicions
		want := (1 - (1-loss)*(1-loss)) * math.Pow(1-math.Pow(1-loss, 4), float64(k))
		t.Logf("K = %d: %.4f of the probes fail, by the formula %.4f", k, got, want)
		if math.Abs(got/want-1) > 0.12 {
			t.Fail()
		}
	}
	last := math.Inf(1)
	for k := range 5 {
		hasty := detector.SWIM(detector.SWIMOptions{Period: 12, K: k})
		alarms := detector.FalseAlarms(sim.Complete(n).Loss(loss).Until(12 * 500).Run(hasty))
		if alarms == 0 || alarms > 0.7*last {
			t.Errorf("K = %d: %v false alarms, after %v", k, alarms, last)
		}
		last = alarms
	}
}

func TestSWIMSuspicionPreventsFalseAlarms(t *testing.T) {
	s, o := sim.Complete(32).Loss(0.1).Crash(5, 100).Until(6000), detector.SWIMFor(32)
	if err := detector.Check(s.Run(detector.SWIM(o))); err != nil {
		t.Error(err)
	}
	o.Suspicion = 0
	if err := detector.Check(s.Run(detector.SWIM(o))); !errors.Is(err, detector.ErrFalseAlarm) {
		t.Errorf("without suspicion: %v", err)
	}
}

func TestSWIMUnderCrashes(t *testing.T) {
	for seed := range 2000 {
		n := 2 + seed%9
		run := sim.Complete(n).Seed(seed).Async(1, 2).Duplicate(0.1).Trace(0).RandomCrashes(1+seed/9%(n-1), 0, 100).
			Until(1500).Run(detector.SWIM(detector.SWIMFor(n)))
		if err := detector.Check(run); err != nil || detector.Spread(run) != 1 {
			t.Fatalf("%v, seed %d: %v; %v", run, seed, err, detector.Judge(run).Crashes)
		}
	}
}

func TestSWIMAtAThousandNodes(t *testing.T) {
	s, o := sim.Complete(1000).Loss(0.02).RandomCrashes(5, 0, 60).Until(60*12), detector.SWIMFor(1000)
	run := s.Run(detector.SWIM(o))
	if err := detector.Check(run); err != nil || detector.Spread(run) != 1 || 12*detector.MaxLoad(run) > 7 {
		t.Errorf("%v; %v", err, detector.Judge(run))
	}
	o.Piggyback = 0
	if spread := detector.Spread(s.Run(detector.SWIM(o))); spread > 0.05 {
		t.Errorf("without piggy-backing the news reached %v of the nodes", spread)
	}
}

func TestSWIMBelievesALiar(t *testing.T) {
	slander := sim.Alters(func(msg any) any {
		if m, ok := msg.(detector.Ack); ok {
			m.News = []detector.Update{{ID: 2, Status: detector.Dead}}
			return m
		}
		return msg
	})
	run := sim.Complete(8).Byzantine(1, slander).Crash(3, 10).Until(600).Run(detector.SWIM(detector.SWIMFor(8)))
	if err := detector.Check(run); !errors.Is(err, detector.ErrFalseAlarm) {
		t.Error(err)
	}
}

func TestTinyGroupsAndOtherIDs(t *testing.T) {
	for _, p := range []sim.Protocol{
		detector.TwoWayRing(10, 25), detector.AllToAll(10, 25), detector.SWIM(detector.SWIMFor(2)),
	} {
		if run := sim.Complete(1).Until(100).Run(p); run.Messages != 0 || len(run.Records()) != 0 {
			t.Error(run)
		}
		if err := detector.Check(sim.Complete(2).Crash(2, 30).Until(200).Run(p)); err != nil {
			t.Error(p.Name(), err)
		}
	}
	oddIDs := sim.Ring(900, -4, 0, 17).Crash(0, 30).Until(200)
	if err := detector.Check(oddIDs.Run(detector.TwoWayRing(10, 25))); err != nil {
		t.Error(err)
	}
}

func TestANodeThatAMessageWakesTakesPart(t *testing.T) {
	for _, p := range []sim.Protocol{
		detector.OneWayRing(10, 25), detector.TwoWayRing(10, 25), detector.AllToAll(10, 25),
		detector.SWIM(detector.SWIMFor(4)),
	} {
		run := sim.Complete(4).Wake(1).Crash(1, 200).Until(800).Run(p)
		if err := detector.Check(run); err != nil {
			t.Error(p.Name(), err)
		}
	}
	sleepingCentre := sim.Star(4).Wake(2, 3, 4).Crash(2, 50).Until(200)
	if err := detector.Check(sleepingCentre.Run(detector.Central(10, 25))); err != nil {
		t.Error(err)
	}
}

func TestChecksAreNotVacuous(t *testing.T) {
	suspected := detector.Verdict{ID: 3, Status: detector.Suspected}
	missed, falseAlarm := detector.ErrMissed, detector.ErrFalseAlarm
	dead := func(id int) detector.Verdict { return detector.Verdict{ID: id, Status: detector.Dead} }
	quiet := sim.Complete(3).Until(100)
	crash := quiet.Crash(3, 20)
	for name, c := range map[string]struct {
		s                   sim.Scenario
		script              script
		perfect, eventually error
	}{
		"right":           {crash, script{{30, 1, dead(3)}}, nil, nil},
		"no crash":        {quiet, nil, detector.ErrNoCrash, detector.ErrNoCrash},
		"silent":          {crash, nil, missed, missed},
		"only suspects":   {crash, script{{30, 1, suspected}}, missed, missed},
		"accuses all":     {crash, script{{30, 1, dead(2)}, {30, 1, dead(3)}}, falseAlarm, falseAlarm},
		"too early":       {crash, script{{19, 1, dead(3)}}, falseAlarm, nil},
		"takes it back":   {crash, script{{30, 1, dead(3)}, {40, 1, detector.Verdict{ID: 3}}}, missed, missed},
		"forgets":         {crash.Crash(1, 40).Restart(1, 50), script{{30, 1, dead(3)}}, missed, missed},
		"misses a return": {crash.Restart(3, 50), script{{30, 1, dead(3)}}, falseAlarm, falseAlarm},
		"a liar's word":   {crash.Byzantine(1, sim.Silent), script{{30, 1, dead(3)}}, missed, missed},
	} {
		run := c.s.Run(func() sim.Node { return c.script })
		perfect, eventually := detector.Check(run), detector.CheckEventually(run)
		if !errors.Is(perfect, c.perfect) || !errors.Is(eventually, c.eventually) {
			t.Errorf("%s: %v; eventually: %v", name, perfect, eventually)
		}
	}
	err := detector.Check(crash.Run(func() sim.Node { return script{{30, 1, dead(9)}} }))
	if err == nil || !strings.Contains(err.Error(), "no such node") {
		t.Error(err)
	}
	if detector.Check(nil) == nil {
		t.Error("a nil run passed")
	}
}

const twinNodes, twinEnd = 4, 40

// A twin is the naive twin of Judge. It steps through time with a matrix of beliefs.
type twin struct {
	run     *sim.Result
	holds   [twinNodes + 1][twinNodes + 1]bool // by observer, then by subject
	alarms  int
	noticed map[[2]int]int // by the id and the time of a crash
}

func (w *twin) notice(id, time int) {
	for _, o := range w.run.Outages(id) {
		if _, done := w.noticed[[2]int{id, o.From}]; !done && o.From <= time && time < o.To {
			w.noticed[[2]int{id, o.From}] = time
		}
	}
}

func (w *twin) step(time int) {
	for by := 1; by <= twinNodes; by++ {
		if slices.ContainsFunc(w.run.Outages(by), func(o sim.Span) bool { return o.From == time }) {
			clear(w.holds[by][:])
		}
		for id, held := range w.holds[by] {
			if held {
				w.notice(id, time)
			}
		}
	}
	for _, e := range w.run.Records() {
		if e.Time != time {
			continue
		}
		v := e.Value.(detector.Verdict)
		if v.Status != detector.Alive {
			w.notice(v.ID, time)
		}
		if v.Status == detector.Dead && !w.holds[e.Node][v.ID] && !w.run.Down(v.ID, time) {
			w.alarms++
		}
		if v.Status != detector.Suspected {
			w.holds[e.Node][v.ID] = v.Status == detector.Dead
		}
	}
}

func TestJudgeAgainstTwin(t *testing.T) {
	for seed := range 2000 {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		lines := make(script, 25)
		for i := range lines {
			lines[i].time, lines[i].by = random.IntN(twinEnd), 1+random.IntN(twinNodes)
			lines[i].verdict.ID = 1 + random.IntN(twinNodes)
			lines[i].verdict.Status = detector.Status(min(2, random.IntN(4)))
		}
		s := sim.Complete(twinNodes).Seed(seed).RandomRestarts(3, 0, 30, sim.Uniform(1, 20)).Until(twinEnd)
		w := twin{run: s.Run(func() sim.Node { return lines }), noticed: map[[2]int]int{}}
		for time := range twinEnd + 1 {
			w.step(time)
		}
		report := detector.Judge(w.run)
		held := len(report.Standing)
		for _, c := range report.Crashes {
			held += c.Known
			want, found := w.noticed[[2]int{c.ID, c.From}]
			if !found {
				want = sim.Never
			}
			if c.Noticed != want {
				t.Fatalf("seed %d: %+v, want it noticed at %v", seed, c, w.noticed)
			}
		}
		if want := strings.Count(fmt.Sprint(w.holds), "true"); len(report.FalseAlarms) != w.alarms || held != want {
			t.Fatalf("seed %d: %v, want %d false alarms and %d beliefs", seed, report, w.alarms, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	quiet := sim.Complete(3).Until(50)
	for want, f := range map[string]func(){
		"the period is 0":     func() { detector.Central(0, 5) },
		"the time-out is 9":   func() { detector.AllToAll(10, 9) },
		"Period is 0":         func() { detector.SWIM(detector.SWIMOptions{}) },
		"K is -1":             func() { detector.SWIM(detector.SWIMOptions{Period: 6, K: -1}) },
		"Suspicion is -1":     func() { detector.SWIM(detector.SWIMOptions{Period: 6, Suspicion: -1}) },
		"Piggyback is -1":     func() { detector.SWIM(detector.SWIMOptions{Period: 6, Piggyback: -1}) },
		"no node is down":     func() { detector.Completeness(quiet.Run(silent)) },
		"nothing to detect":   func() { detector.DetectionTime(quiet.Run(silent)) },
		"no node has noticed": func() { detector.DetectionTime(quiet.Crash(1, 5).Run(silent)) },
		"not its neighbour":   func() { sim.AscendingRing(9).Until(50).Run(detector.SWIM(detector.SWIMFor(9))) },
	} {
		if got := panicOf(f); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
