package snapshot_test

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/election"
	"github.com/gophernb/gophernb/stdlib/sim"
	"github.com/gophernb/gophernb/stdlib/snapshot"
)

// network returns a small network of a shape that the seed chooses, with random delays.
func network(seed int) sim.Scenario {
	n := 2 + seed%5
	shapes := []sim.Scenario{
		sim.Complete(n), sim.RandomRing(n), sim.Line(n), sim.Star(n), sim.Grid(2, n), sim.RandomGraph(n+2, n+3),
	}
	return shapes[seed%len(shapes)].Async(1, 1+seed%11).Seed(seed)
}

func links(run *sim.Result) (n int) {
	for _, id := range run.IDs() {
		n += len(run.Neighbors(id))
	}
	return n
}

func TestMoneyIsConservedInEverySnapshot(t *testing.T) {
	inTransit, pauses := 0, 0
	for seed := range 3000 {
		plan := snapshot.At(seed%9, 1).At(seed%13, 1, 2).At(12, 2)
		bank := snapshot.ChandyLamport(snapshot.Bank(100, 8), plan)
		run := network(seed).RandomPauses(seed%3, 0, 20, sim.Uniform(1, 15)).Run(bank)
		if err := snapshot.Check(run); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if got := run.Count("Marker"); got != 3*links(run) {
			t.Fatalf("seed %d: %d markers for 3 snapshots and %d one-way links", seed, got, links(run))
		}
		for _, s := range snapshot.All(run) {
			home, away := snapshot.Money(s)
			if home+away != 100*len(run.IDs()) {
				t.Fatalf("seed %d: snapshot %d has %d + %d", seed, s.Number, home, away)
			}
			inTransit += away
		}
		pauses += run.Faults.Pauses
	}
	if inTransit == 0 || pauses == 0 {
		t.Errorf("the runs show nothing: %d in transit, %d pauses", inTransit, pauses)
	}
}

func TestTheLinkOfTheFirstMarkerIsEmpty(t *testing.T) {
	for seed := range 300 {
		run := network(seed).Run(snapshot.ChandyLamport(snapshot.Bank(100, 8), snapshot.At(5, 1)))
		first := map[int]int{1: 1}
		for e := range run.Events() {
			if _, marker := e.Value.(snapshot.Marker); marker && e.Kind == sim.Received && first[e.Node] == 0 {
				first[e.Node] = e.Peer
			}
		}
		for _, m := range snapshot.Of(run).InTransit {
			if first[m.To] == m.From {
				t.Fatalf("seed %d: %v is on the link of the first marker", seed, m)
			}
		}
	}
}

func TestFaultsThatItDoesNotTolerate(t *testing.T) {
	protocol := snapshot.ChandyLamport(snapshot.Bank(100, 8), snapshot.At(5, 1))
	s := sim.Complete(3).Async(1, 5)
	for _, c := range []struct {
		name string
		s    sim.Scenario
		want error
	}{
		{"a transfer overtakes a marker", s.Reorder(0.5, 10, sim.OfType("Marker")), snapshot.ErrInconsistent},
		{"a marker overtakes a transfer", s.Reorder(0.5, 10, sim.OfType("Transfer")), snapshot.ErrLinks},
		{"a marker is lost", s.Loss(0.3, sim.OfType("Marker")), snapshot.ErrIncomplete},
		{"a node crashes", s.Crash(3, 4), snapshot.ErrIncomplete},
		{"the initiator crashes", s.Crash(1, 4), snapshot.ErrIncomplete},
	} {
		failures := 0
		for seed := range 100 {
			run := c.s.Seed(seed).Run(protocol)
			if err := snapshot.Check(run); errors.Is(err, c.want) {
				failures++
			} else if err != nil {
				continue
			} else if home, away := snapshot.Money(snapshot.Of(run)); home+away != 300 {
				t.Fatalf("%s, seed %d: Check passes a snapshot of $%d", c.name, seed, home+away)
			}
		}
		if failures == 0 {
			t.Errorf("%s: no run failed", c.name)
		}
	}
}

// student is a snapshot algorithm written apart from the library's, with a bug to choose.
type student struct {
	bug       string
	inner     sim.Node
	open      map[int]bool
	inTransit []snapshot.Message
	last      map[int]any
}

func (n *student) Start(c *sim.Ctx) {
	n.last = map[int]any{}
	if c.ID() == 1 {
		c.After(6, snapshot.Begin{})
	}
	n.inner.Start(c)
}

func (n *student) Receive(c *sim.Ctx, from int, msg any) {
	switch msg.(type) {
	case snapshot.Begin, snapshot.Marker:
		if n.open == nil {
			n.save(c, from)
		} else if n.bug == "late markers" && from == c.ID() {
			c.Broadcast(snapshot.Marker{})
		}
		if n.open[from] {
			delete(n.open, from)
			if len(n.open) == 0 {
				snapshot.Finish(c, 0, n.inTransit)
			}
		}
	default:
		if n.open[from] && n.bug != "no links" {
			n.inTransit = append(n.inTransit, snapshot.Message{From: from, To: c.ID(), Value: msg})
		}
		n.last[from] = msg
		n.inner.Receive(c, from, msg)
	}
}

func (n *student) save(c *sim.Ctx, from int) {
	snapshot.Save(c, 0, n.inner)
	n.open = map[int]bool{}
	for _, id := range c.Neighbors() {
		n.open[id] = true
	}
	if n.bug == "first link not empty" && n.open[from] && n.last[from] != nil {
		n.inTransit = append(n.inTransit, snapshot.Message{From: from, To: c.ID(), Value: n.last[from]})
	}
	if n.bug == "late markers" {
		c.After(3, snapshot.Begin{})
	} else {
		c.Broadcast(snapshot.Marker{})
	}
}

func TestCheckCatchesSeededBugs(t *testing.T) {
	for bug, want := range map[string]error{
		"":                     nil,
		"no links":             snapshot.ErrLinks,
		"first link not empty": snapshot.ErrLinks,
		"late markers":         snapshot.ErrInconsistent,
	} {
		caught := 0
		for seed := range 100 {
			buggy := func() sim.Node { return &student{bug: bug, inner: snapshot.Bank(100, 8)()} }
			run := sim.Complete(4).Async(1, 5).Seed(seed).Run(buggy)
			if errors.Is(snapshot.Check(run), want) {
				caught++
			}
		}
		if caught < 20 || want == nil && caught < 100 {
			t.Errorf("bug %q: %d of 100 runs gave %v", bug, caught, want)
		}
	}
	if err := snapshot.Check(sim.Complete(3).Run(snapshot.Bank(100, 3))); !errors.Is(err, snapshot.ErrIncomplete) {
		t.Errorf("a run with no snapshot: %v", err)
	}
}

func TestTheWrappedProtocolRunsUnchanged(t *testing.T) {
	for seed := range 300 {
		s := sim.RandomRing(6).Seed(seed).Wake(1).WakeAt(3+seed%7, 2, 6)
		bare, wrapped := s.Run(election.LCR), s.Run(snapshot.ChandyLamport(election.LCR, snapshot.At(0, 1)))
		counts := wrapped.Counts()
		delete(counts, "Marker")
		if !reflect.DeepEqual(counts, bare.Counts()) || election.Leader(wrapped) != election.Leader(bare) {
			t.Fatalf("seed %d: %v, but without snapshots %v", seed, counts, bare.Counts())
		}
		if err := snapshot.Check(wrapped); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

// scribbler changes the messages that it gets, and its own state in place.
type scribbler struct {
	Seen   []float64
	helper func()
}

func (n *scribbler) Start(c *sim.Ctx) { c.Broadcast([]float64{1, math.NaN()}) }

func (n *scribbler) Receive(c *sim.Ctx, from int, msg any) {
	msg.([]float64)[0]++
	n.Seen[0]++
	n.helper()
}

func TestStatesAndMessagesAreCopied(t *testing.T) {
	inner := func() sim.Node { return &scribbler{Seen: []float64{0}, helper: func() {}} }
	run := sim.Complete(2).Run(snapshot.ChandyLamport(inner, snapshot.At(0, 1, 2)))
	s := snapshot.Of(run)
	untouched := s.State(1).(*scribbler).Seen[0] == 0 && s.InTransit[0].Value.([]float64)[0] == 1
	if err := snapshot.Check(run); err != nil || !untouched {
		t.Errorf("%v; %v", err, s.Table())
	}
}

// stable checks both halves of the theorem on stable properties, given the time from which one holds.
func stable(t *testing.T, seed int, run *sim.Result, property func(*snapshot.Snapshot) bool, since int) {
	t.Helper()
	for _, s := range snapshot.All(run) {
		if holds := property(s); holds && since > s.End || !holds && since < s.Begin {
			t.Fatalf("seed %d: it holds from time %d, and is %v in: %v", seed, since, holds, s)
		}
	}
}

func TestTermination(t *testing.T) {
	fooled := 0
	for seed := range 1500 {
		run := network(seed).Run(snapshot.ChandyLamport(snapshot.Jobs(6), snapshot.Every(9, 12, 1)))
		end := 0
		for e := range run.Events() {
			if _, job := e.Value.(snapshot.Job); job {
				end = e.Time
			}
		}
		stable(t, seed, run, snapshot.Terminated, end)
		s, done := snapshot.Detect(run, snapshot.Terminated), 0
		for _, id := range s.IDs() {
			done += s.State(id).(*snapshot.JobsNode).Done
		}
		if done != 6 {
			t.Fatalf("seed %d: terminated with %d of 6 jobs done", seed, done)
		}
		if snapshot.Detect(run, snapshot.Idle).End < end {
			fooled++
		}
	}
	if fooled == 0 {
		t.Error("ignoring the links never announced the end too soon")
	}
}

func TestANodeThatHasYetToWakeIsNotIdle(t *testing.T) {
	jobs := snapshot.ChandyLamport(snapshot.Jobs(2), snapshot.At(1, 2).At(50, 2))
	run := sim.Complete(3).Wake(2).WakeAt(20, 1).Run(jobs)
	if s := snapshot.Detect(run, snapshot.Terminated); s.Number != 2 {
		t.Errorf("terminated in %v", s)
	}
}

// unanswered returns, by caller, the callee of each call that is never answered, and when that call arrived.
func unanswered(run *sim.Result) (callee, arrived map[int]int) {
	callee, arrived = map[int]int{}, map[int]int{}
	for e := range run.Events() {
		if e.Kind == sim.Received && e.Value == (snapshot.Call{}) {
			callee[e.Peer], arrived[e.Peer] = e.Node, e.Time
		} else if e.Kind == sim.Received && e.Value == (snapshot.Answer{}) {
			delete(callee, e.Node)
		}
	}
	return callee, arrived
}

func TestDeadlock(t *testing.T) {
	deadlocks, phantoms := 0, 0
	for seed := range 1500 {
		run := network(seed).Run(snapshot.ChandyLamport(snapshot.Calls(2, 40), snapshot.Every(12, 10, 1).At(1000, 1)))
		callee, arrived := unanswered(run)
		last := snapshot.All(run)[10]
		cycle := snapshot.Deadlock(last)
		if (cycle != nil) != (len(callee) > 0) {
			t.Fatalf("seed %d: the cycle is %v, but these wait for good: %v", seed, cycle, callee)
		}
		closed := 0
		for i, id := range cycle {
			closed = max(closed, arrived[id])
			if callee[id] != cycle[(i+1)%len(cycle)] {
				t.Fatalf("seed %d: %v is no cycle of %v", seed, cycle, callee)
			}
		}
		for _, s := range snapshot.All(run) {
			found := snapshot.Deadlock(s)
			for i, id := range found {
				if callee[id] != found[(i+1)%len(found)] {
					t.Fatalf("seed %d: the deadlock %v came undone", seed, found)
				}
			}
			if cycle != nil && found == nil && closed < s.Begin {
				t.Fatalf("seed %d: the deadlock of time %d is missing from: %v", seed, closed, s)
			}
			if cycle == nil && snapshot.WaitCycle(s) != nil {
				phantoms++
			}
		}
		deadlocks += min(1, len(cycle))
	}
	if deadlocks < 100 || deadlocks > 1400 || phantoms == 0 {
		t.Errorf("%d of 1500 runs deadlocked, with %d phantoms", deadlocks, phantoms)
	}
}

// crossing is a naive twin of CutAt.
func crossing(run *sim.Result, times []int) (inTransit, orphans int) {
	sent := map[int]bool{}
	for e := range run.Events() {
		inside := e.Time <= times[slices.Index(run.IDs(), e.Node)]
		switch {
		case e.Kind == sim.Sent:
			sent[e.Serial] = inside
		case e.Kind == sim.Received && sent[e.Serial] && !inside:
			inTransit++
		case e.Kind == sim.Received && !sent[e.Serial] && inside:
			orphans++
		}
	}
	return inTransit, orphans
}

func TestCuts(t *testing.T) {
	inconsistent := 0
	for seed := range 1000 {
		run := sim.Complete(3).Async(1, 6).Loss(0.1).Duplicate(0.1).Reorder(0.1, 5).Seed(seed).
			Run(snapshot.Bank(100, 5))
		times := []int{seed%17 - 1, seed % 13, seed % 19}
		cut := snapshot.CutAt(run, times...)
		if inTransit, orphans := crossing(run, times); len(cut.InTransit) != inTransit || len(cut.Orphans) != orphans {
			t.Fatalf("seed %d: want %d in transit and %d orphans; %v", seed, inTransit, orphans, cut)
		}
		back := cut.RollBack()
		if !back.Consistent() || cut.Consistent() && !reflect.DeepEqual(back.InTransit, cut.InTransit) {
			t.Fatalf("seed %d: %v Rolled back: %v", seed, cut, back)
		}
		if !cut.Consistent() {
			inconsistent++
		}
	}
	if inconsistent < 100 || inconsistent > 900 {
		t.Errorf("%d of 1000 cuts are inconsistent", inconsistent)
	}
}

func TestTheTimelineMarksOrphans(t *testing.T) {
	cut := snapshot.CutAt(sim.Complete(3).Async(1, 4).Run(snapshot.Bank(100, 4)), 0, 20, 20)
	timeline, marked := cut.Timeline(), 0
	for _, m := range timeline.Messages {
		if m.Marked != (m.From == 0) {
			t.Errorf("%+v", m)
		} else if m.Marked {
			marked++
		}
	}
	startsAtZero := timeline.Cuts[0].Times[0] == 0
	if marked != 4 || len(cut.Orphans) != 4 || !startsAtZero || len(cut.Display()) < 3 {
		t.Errorf("%d marked; %v", marked, cut)
	}
}

func TestALargeRunIsReplayed(t *testing.T) {
	run := sim.Grid(6, 6).Async(1, 9).Run(snapshot.ChandyLamport(snapshot.Bank(100, 400), snapshot.Every(300, 3, 7)))
	if err := snapshot.Check(run); err != nil {
		t.Fatal(err)
	}
	s := snapshot.All(run)[2]
	if timeline := s.Timeline(); timeline.Start > int64(s.Begin) || timeline.Start < 800 || len(s.Display()) < 3 {
		t.Errorf("the timeline starts at %d for: %v", timeline.Start, s)
	}
}

func TestRefusals(t *testing.T) {
	bank := snapshot.Bank(1, 1)
	run := sim.Complete(2).Run(snapshot.ChandyLamport(bank, snapshot.Every(1, 2, 1)))
	for want, f := range map[string]func(){
		"Bank(-1, 1)":        func() { snapshot.Bank(-1, 1) },
		"Jobs(0)":            func() { snapshot.Jobs(0) },
		"Calls(1, 0)":        func() { snapshot.Calls(1, 0) },
		"At(-1, [1])":        func() { snapshot.At(-1, 1) },
		"an initiator":       func() { snapshot.At(1) },
		"Every(0, 1, [1])":   func() { snapshot.Every(0, 1, 1) },
		"a plan":             func() { snapshot.ChandyLamport(bank, snapshot.Plan{}) },
		"2 snapshots":        func() { snapshot.Of(run) },
		"no node 3":          func() { snapshot.All(run)[0].State(3) },
		"has 2 nodes":        func() { snapshot.CutAt(run, 1) },
		"no method WaitsFor": func() { snapshot.Deadlock(snapshot.All(run)[0]) },
		"no node saved": func() {
			snapshot.Of(sim.Complete(2).Crash(1, 0).Run(snapshot.ChandyLamport(bank, snapshot.At(1, 1))))
		},
		"there is no run":     func() { snapshot.All(nil) },
		"the property is nil": func() { snapshot.Detect(run, nil) },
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

// BenchmarkLCR takes ten snapshots of the workload by which simulators are compared.
func BenchmarkLCR(b *testing.B) {
	messages := 0
	for b.Loop() {
		wrapped := snapshot.ChandyLamport(election.LCR, snapshot.Every(400, 10, 1))
		messages += sim.DescendingRing(2000).Run(wrapped).Messages
	}
	b.ReportMetric(float64(messages)/1e6/b.Elapsed().Seconds(), "Mmsg/s")
}

// BenchmarkBank takes ten snapshots of a busy bank; "checked" includes Check, which replays the run.
func BenchmarkBank(b *testing.B) {
	for _, c := range []struct {
		name      string
		s         sim.Scenario
		transfers int
	}{
		{"complete100", sim.Complete(100), 1000}, {"complete316", sim.Complete(316), 3160},
		{"grid1000", sim.Grid(25, 40), 100}, {"grid10000", sim.Grid(100, 100), 100},
	} {
		protocol := snapshot.ChandyLamport(snapshot.Bank(1000, c.transfers), snapshot.Every(c.transfers/5, 10, 1))
		for _, mode := range []string{"run", "checked"} {
			b.Run(c.name+"/"+mode, func(b *testing.B) {
				b.ReportAllocs()
				messages := 0
				for b.Loop() {
					run := c.s.Async(1, 8).Run(protocol)
					messages += run.Messages
					if mode == "checked" && snapshot.Check(run) != nil {
						b.Fatal(snapshot.Check(run))
					}
				}
				b.ReportMetric(float64(messages)/1e6/b.Elapsed().Seconds(), "Mmsg/s")
			})
		}
	}
}

func TestAPlannedSnapshotThatNeverBegins(t *testing.T) {
	for _, plan := range []snapshot.Plan{snapshot.At(1, 1).At(500, 3), snapshot.At(500, 3).At(5, 1)} {
		run := sim.Complete(3).Crash(3, 400).Run(snapshot.ChandyLamport(snapshot.Bank(100, 3), plan))
		if err := snapshot.Check(run); !errors.Is(err, snapshot.ErrIncomplete) {
			t.Errorf("got %v", err)
		}
	}
	cutShort := sim.Complete(3).Until(15).Run(snapshot.ChandyLamport(snapshot.Bank(100, 3), snapshot.Every(10, 5, 1)))
	if err := snapshot.Check(cutShort); err != nil {
		t.Error(err)
	}
}

func TestAnInitiatorThatDoesNotExist(t *testing.T) {
	for _, plan := range []snapshot.Plan{
		snapshot.At(1, 9), snapshot.At(1, 1, 9), snapshot.At(1, 20, 9, 1), snapshot.At(1, 1).At(5, 9, 20),
	} {
		_, err := sim.Ring(1, 20, 5).Try(snapshot.ChandyLamport(snapshot.Bank(100, 3), plan))
		if err == nil || !strings.Contains(err.Error(), "there is no node 9 to begin snapshot") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAnInitiatorThatIsNamedTwiceHidesNoOther(t *testing.T) {
	_, err := sim.Complete(3).Try(snapshot.ChandyLamport(snapshot.Bank(100, 3), snapshot.At(1, 3, 3, 9)))
	if err == nil || !strings.Contains(err.Error(), "there is no node 9") {
		t.Errorf("got %v", err)
	}
}
