package sim

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
)

type tally struct{ events int }

func (t *tally) Observe(Event) { t.events++ }

func TestObserversSeeEachRunOnce(t *testing.T) {
	s := AscendingRing(100).Trace(500).Until(40)
	observed := s.Observe(func() Observer { return &tally{} }, Sent)
	for range 2 {
		run := observed.Run(ticker(Never))
		run.Window(30, 31)
		if got := run.Observers()[0].(*tally).events; got != run.Messages || got != 41*200 || !run.Stopped() {
			t.Errorf("%d events in %v", got, run)
		}
		if plain := s.Run(ticker(Never)); !reflect.DeepEqual(run.events, plain.events) {
			t.Errorf("with an observer, %d entries are kept; without, %d", len(run.events), len(plain.events))
		}
	}
}

func TestWaysToStop(t *testing.T) {
	retiring := script{
		func(c *Ctx) { c.After(10*c.ID(), nil) },
		func(c *Ctx, _ int, _ any) { c.Done(); c.After(7, nil) },
	}.node
	three := Complete(3).Trace(0)
	for name, c := range map[string]struct {
		scenario Scenario
		protocol Protocol
		end      int
		stopped  bool
	}{
		"until":              {three.Until(9), ticker(Never), 9, true},
		"until, but silent":  {three.Until(9), ticker(2), 9, false},
		"when":               {three.StopWhen(func(r *Result) bool { return r.Messages > 20 }), ticker(Never), 3, true},
		"done":               {three, retiring, 30, true},
		"done or crashed":    {three.Crash(3, 22), retiring, 22, true},
		"done after restart": {three.Crash(1, 15).Restart(1, 50), retiring, 60, true},
	} {
		run := c.scenario.Run(c.protocol)
		replayed := slices.Collect(run.Events())
		if run.End() != c.end || run.Stopped() != c.stopped || replayed[len(replayed)-1].Time < run.Time {
			t.Errorf("%s: it ends at %d: %v", name, run.End(), run)
		}
	}
}

// An envelope is what a wrapper sends, and sets as a timer, for its inner node.
type envelope struct{ inside any }

type wrapper struct{ inner Node }

func (w *wrapper) hook(c *Ctx) *Ctx {
	return c.Intercept(Hooks{
		Send:   func(to int, msg any) { c.Send(to, envelope{msg}) },
		After:  func(delay int, value any) Timer { return c.After(delay, envelope{value}) },
		Decide: c.Record,
	})
}

func (w *wrapper) Start(c *Ctx) { w.inner.Start(w.hook(c)) }

func (w *wrapper) Receive(c *Ctx, from int, msg any) {
	w.inner = Copy(w.inner).(Node)
	w.inner.Receive(w.hook(c), from, msg.(envelope).inside)
}

func TestWrappersChangeNothingElse(t *testing.T) {
	for seed := range 20 {
		s := Complete(4).Async(1, 9).Crash(2, 9).Restart(2, 12).RandomClocks(9, 0.2).Seed(seed)
		plain, wrapped := s.Run(newDiarist), s.Run(func() Node { return &wrapper{&wrapper{newDiarist()}} })
		decisions := slices.DeleteFunc(slices.Collect(plain.Events()), func(e Event) bool { return e.Kind != Decided })
		sameRun := wrapped.Count("envelope") == plain.Messages && wrapped.Time == plain.Time
		if !sameRun || len(wrapped.Records()) != len(decisions) || wrapped.Decision(1) != nil {
			t.Fatalf("seed %d: %v, but %v", seed, plain, wrapped)
		}
	}
}

func TestStayAsleep(t *testing.T) {
	run := Ring(1, 2).Wake(1).WakeAt(5, 2).Run(script{
		func(c *Ctx) { c.Decide(c.Now()); c.Send(c.RandomNeighbor(), nil) },
		func(c *Ctx, _ int, _ any) { c.StayAsleep() },
	}.node)
	if run.Decision(2) != 5 || run.Messages != 2 {
		t.Error(run)
	}
}

func TestCopy(t *testing.T) {
	type state struct {
		list []int
		next func() int
	}
	original := &state{[]int{1}, func() int { return 7 }}
	clone := Copy(original).(*state)
	original.list[0] = 2
	if clone.list[0] != 1 || clone.next() != 7 {
		t.Errorf("got %+v", clone)
	}
}

func TestViewWithLamportClocksAndCuts(t *testing.T) {
	for _, kept := range []int{0, 100} {
		run := Ring(1, 2, 3).Wake(1).Trace(kept).Run(script{
			func(c *Ctx) { c.Send(2, small{1}); c.Send(3, small{2}); c.After(1, nil) },
			func(c *Ctx, from int, _ any) {
				if c.ID() == 2 {
					c.Send(3, small{3})
				}
			},
		}.node)
		clocks, stamps := map[int]int{}, map[int]int{}
		drawn := run.Draw(View{
			IDs: []int{2, 3}, Apart: true,
			Label: func(e Event) string {
				if e.Kind != Sent && e.Kind != Received {
					return ""
				}
				clocks[e.Node] = max(clocks[e.Node], stamps[e.Serial]) + 1
				stamps[e.Serial] = clocks[e.Node]
				return fmt.Sprint(clocks[e.Node])
			},
			Marked: func(e Event) bool { return e.Node == 2 },
			Hide:   func(e Event) bool { return e.Value == small{2} },
			Cuts: []Cut{
				{Label: "by event", Holds: func(e Event) bool { return e.Kind == Received }},
				{Label: "by time", Times: map[int]int{1: 0, 3: 1}},
			},
		})
		var labels []string
		for _, m := range drawn.Marks {
			labels = append(labels, m.Label)
		}
		first, second := drawn.Messages[0], drawn.Messages[1]
		onlySecondMarked, inOrder := second.Marked && !first.Marked, second.SentStep > first.ArrivedStep
		if fmt.Sprint(labels) != "[2 3 4]" || len(drawn.Messages) != 2 || !onlySecondMarked || !inOrder {
			t.Errorf("got %#v", drawn)
		}
		want := []plot.Cut{
			{Label: "by event", Times: []int64{1, 2}, Steps: []int{first.ArrivedStep, second.ArrivedStep}},
			{Label: "by time", Times: []int64{-1, 1}},
		}
		if !reflect.DeepEqual(drawn.Cuts, want) {
			t.Errorf("got %+v", drawn.Cuts)
		}
	}
}

func TestHiddenMessagesKeepTheirFaults(t *testing.T) {
	run := Complete(3).Loss(1, From(2)).Byzantine(2, Garbles(1)).Loss(1, From(3)).Run(ticker(3))
	hide := func(e Event) bool { return e.Kind == Sent && e.Node == 2 || e.Kind == Dropped && e.Node == 3 }
	drawn := run.Draw(View{Hide: hide})
	for _, m := range drawn.Messages {
		if m.Altered || (m.Fate == plot.Lost) != (m.From == 2) || len(drawn.Messages) != 12 {
			t.Errorf("got %+v among %d", m, len(drawn.Messages))
		}
	}
}

func TestEachFaultIsDrawn(t *testing.T) {
	s := Complete(3).Async(1, 2)
	for want, faulty := range map[string]Scenario{
		">crash<":                s.Crash(1, 2),
		">restart<":              s.Crash(1, 2).Restart(1, 3),
		">pause<":                s.Pause(1, 2, 4),
		">lost<":                 s.Loss(0.3),
		">duplicate<":            s.Duplicate(0.3),
		">overtaken<":            s.Reorder(0.5, 5),
		">1 3 | 2<":              s.Partition(1, 3, []int{2}),
		">3 ↛ 1<":                s.OneWay(1, 3, []int{3}, []int{1}),
		">withheld<":             s.Byzantine(1, Silent),
		">altered<":              s.Byzantine(1, Garbles(1)),
		">Byzantine<":            s.Byzantine(1, Drops(0)),
		">offset +4, drift -1%<": s.Clock(2, 4, -0.01),
		">stable from here<":     s.PartialSynchrony(2, 1),
	} {
		shows := func(s Scenario) bool { return strings.Contains(s.Run(ticker(4)).Display()[display.SVG], want) }
		if !shows(faulty) || shows(s) {
			t.Errorf("%s is not in the picture of the faulty run alone", want)
		}
	}
	late := s.Crash(1, 2).Pause(2, 1, 20).Run(ticker(9)).Window(5, 7).Display()[display.SVG]
	if !strings.Contains(late, ">crash<") || !strings.Contains(late, ">pause<") {
		t.Error("a window forgets what befell its nodes before it opens")
	}
}
