package check_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/election"
	"github.com/gophernb/gophernb/stdlib/mutex"
	"github.com/gophernb/gophernb/stdlib/sim"
	"github.com/gophernb/gophernb/stdlib/threads"
)

func oppositeOrders(p *threads.Program) {
	a, b := p.Mutex("a"), p.Mutex("b")
	takeBoth := func(first, second *threads.Mutex) func() {
		return func() {
			first.Lock()
			defer first.Unlock()
			second.Lock()
			defer second.Unlock()
		}
	}
	p.Go("A", takeBoth(a, b))
	p.Go("B", takeBoth(b, a))
}

// One function can drive both checkers, with the same options, and read what they find.
func TestBothCheckersShareOptionsAndFindings(t *testing.T) {
	for name, explore := range map[string]func(...check.Option) check.Findings{
		"check": func(options ...check.Option) check.Findings {
			options = append(options, check.NoDeadlock("released"), check.Losses(1))
			return check.Explore(sim.Complete(2), ra(true), options...).Findings
		},
		"threads": func(options ...check.Option) check.Findings {
			return threads.Explore(oppositeOrders, options...).Findings
		},
	} {
		all := explore()
		if all.Verdict != check.Violated || all.Problem != check.Deadlock || all.Schedules != 0 || all.Steps == 0 {
			t.Errorf("%s, all schedules: %+v", name, all)
		}
		if f := explore(check.Replay(all.Schedule)); f.Reason != all.Reason || f.Schedules != 1 {
			t.Errorf("%s, a replay: %+v", name, f)
		}
		if f := explore(check.Random(500)); f.Problem != threads.Deadlock || f.Schedules < 1 || f.Schedules > 500 {
			t.Errorf("%s, random schedules: %+v", name, f)
		}
		for _, limit := range []check.Option{check.MaxDepth(1), threads.MaxDepth(1), threads.MaxStates(1)} {
			if f := explore(limit); f.Verdict != check.Unknown || f.Problem != check.NoProblem {
				t.Errorf("%s, with a limit: %+v", name, f)
			}
		}
	}
}

func TestProblemsOfProtocols(t *testing.T) {
	fails := once(func(_ *scripted, c *sim.Ctx) { c.Send(7, 0) })
	if got := check.Explore(sim.Complete(2), fails).Problem; got != check.Panic {
		t.Errorf("a handler that fails gives %v", got)
	}
	if got := check.Explore(sim.Complete(2), ra(false), check.AtMostOne("held")).Problem; got != check.BrokenProperty {
		t.Errorf("two nodes inside give %v", got)
	}
}

func TestAnOptionOfTheOtherCheckerIsRefused(t *testing.T) {
	for want, f := range map[string]func(){
		"check.Crashes":      func() { threads.Explore(oppositeOrders, check.Crashes(1)) },
		`"agreement"`:        func() { threads.Outcomes(oppositeOrders, check.Agreement()) },
		"threads.AllowRaces": func() { check.Explore(sim.Complete(2), ra(true), threads.AllowRaces()) },
	} {
		if got := fmt.Sprint(recovered(f)); !strings.Contains(got, want+" does not apply") {
			t.Errorf("got %s, want a refusal of %s", got, want)
		}
	}
}

// These schedules were printed by the first release, and may be stored in anyone's notebook.
func TestStoredSchedulesStillReplay(t *testing.T) {
	held := check.AtMostOne("held")
	for _, c := range []struct {
		scenario sim.Scenario
		protocol sim.Protocol
		options  []check.Option
		schedule string
	}{
		{sim.Complete(2), ra(false), []check.Option{held}, "start timer1 timer2 1>2 2>1 1>2 2>1"},
		{sim.Complete(4), mutex.Busy(2).Drive(mutex.Lamport), []check.Option{held, check.Unordered()},
			"start timer3 3>2 timer1 2>3 3>4 3>1 1>2 timer2 2>1.1 timer4 4>3.1 1>3 4>1"},
		{sim.Complete(3).Wake(1), election.Bully(4), []check.Option{check.AtMostOne("leader")},
			"start timer1 1>3 timer3"},
	} {
		r := check.Explore(c.scenario, c.protocol, append(c.options, check.Replay(c.schedule))...)
		if r.Verdict != check.Violated || r.Schedule != c.schedule {
			t.Errorf("%s: %v", c.schedule, r)
		}
	}
	if r := threads.Replay(oppositeOrders, "races spurious=1 1 2"); r.Problem != threads.Deadlock {
		t.Error(r)
	}
}

// A new method of Scenario fails this test until it is listed here, as explored or as refused.
func TestEveryMethodOfAScenarioIsExploredOrRefused(t *testing.T) {
	s, one := sim.Complete(2), sim.Fixed(1)
	explored := map[string]sim.Scenario{
		"Async": s.Async(1, 3), "Seed": s.Seed(2), "Limit": s.Limit(9), "Trace": s.Trace(0), "Spare": s.Spare(1),
		"Wake": s.Wake(1), "WakeAt": s.WakeAt(3, 1), "Crash": s.Crash(1, 2), "RandomCrashes": s.RandomCrashes(1, 0, 5),
		"Pause": s.Pause(1, 1, 2), "RandomPauses": s.RandomPauses(1, 0, 5, one),
		"Delay": s.Delay(one), "Reorder": s.Reorder(0.5, 2), "PartialSynchrony": s.PartialSynchrony(5, 1),
		"Clock": s.Clock(1, 1, 0), "RandomClocks": s.RandomClocks(1, 0), "AtomicHandlers": s.AtomicHandlers(),
	}
	refused := map[string]sim.Scenario{
		"Loss": s.Loss(0.1), "Duplicate": s.Duplicate(0.1),
		"Partition": s.Partition(1, 2, []int{1}), "OneWay": s.OneWay(1, 2, []int{1}, []int{2}),
		"RandomPartitions": s.RandomPartitions(1, 0, 5, one),
		"Byzantine":        s.Byzantine(1, sim.Silent), "RandomByzantine": s.RandomByzantine(1, sim.Silent),
		"Restart": s.Crash(1, 1).Restart(1, 2), "RandomRestarts": s.RandomRestarts(1, 0, 5, one),
		"CrashAfter": s.CrashAfter(1, 1, 1),
		"Until":      s.Until(5), "StopWhen": s.StopWhen(func(*sim.Result) bool { return true }),
		"Watch": s.Watch(func(sim.Event) {}), "Observe": s.Observe(func() sim.Observer { return nil }),
	}
	scenarioType := reflect.TypeFor[sim.Scenario]()
	for method := range scenarioType.Methods() {
		if method.Type.NumOut() != 1 || method.Type.Out(0) != scenarioType {
			continue
		}
		if scenario, ok := explored[method.Name]; ok {
			expect(t, check.Explore(scenario, ra(true)), check.Holds, "")
			continue
		}
		got := fmt.Sprint(recovered(func() { check.Explore(refused[method.Name], ra(true)) }))
		if !strings.Contains(got, "cannot model the scenario's") || !strings.Contains(got, method.Name) {
			t.Errorf("%s is neither explored nor refused: %s", method.Name, got)
		}
	}
}
