package check_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/mutex"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// chatter sends numbered messages until time 100.
var chatter = script(func(n *scripted, c *sim.Ctx, from int, _ any) {
	if from == c.ID() && c.Now() < 100 {
		n.count++
		c.Broadcast(n.count)
		c.After(5+c.Rand(150)/30, 0)
	}
})

// reordered counts the messages that arrive after one that was sent later on their link.
func reordered(run *sim.Result) (count int) {
	newest := map[[2]int]int{}
	for e := range run.Events() {
		if link := [2]int{e.Peer, e.Node}; e.Kind == sim.Received {
			if e.Serial < newest[link] {
				count++
			}
			newest[link] = max(newest[link], e.Serial)
		}
	}
	return count
}

func TestHuntUsesJustTheFaultsThatItIsGiven(t *testing.T) {
	for want, options := range map[string][]check.Option{
		"0 0 0 0 false": nil,
		"2 1 0 0 false": {check.Crashes(2), check.Restarts(1)},
		"0 0 3 2 false": {check.Losses(3), check.Duplicates(2)},
		"0 0 0 0 true":  {check.Unordered()},
	} {
		var most sim.Faults
		judge := func(run *sim.Result) error {
			f := run.Faults
			most.Crashes, most.Restarts = max(most.Crashes, f.Crashes), max(most.Restarts, f.Restarts)
			most.Dropped, most.Duplicated = max(most.Dropped, f.Dropped), max(most.Duplicated, f.Duplicated)
			most.Reordered += reordered(run)
			if len(run.Outages(3)) > 0 {
				return errors.New("the spared node has crashed")
			}
			return nil
		}
		r := check.Hunt(sim.Complete(3).Async(1, 4).Spare(3), chatter, judge, append(options, check.Random(150))...)
		got := fmt.Sprint(most.Crashes, most.Restarts, most.Dropped, most.Duplicated, most.Reordered > 0)
		if got != want || r.Verdict != check.Unknown || r.Bound != "150 runs with faults" || r.Failure() != nil {
			t.Errorf("got %s, want %s: %v", got, want, r)
		}
	}
}

func TestHuntShrinksAndReplays(t *testing.T) {
	s, lock := sim.Complete(3), mutex.Busy(3).Drive(mutex.Lamport)
	r := check.Hunt(s, lock, mutex.CheckSafety, check.Unordered())
	expect(t, r, check.Violated, "a run goes wrong")
	if events := len(r.Table().Rows); events > 25 || r.Failure() == nil {
		t.Errorf("the run has %d events: %v", events, r)
	}
	again := check.Hunt(s, lock, mutex.CheckSafety, check.Unordered(), check.Replay(r.Schedule))
	if again.Reason != r.Reason || again.Schedule != r.Schedule {
		t.Errorf("the replay gives %v, and not %v", again, r)
	}
	expect(t, check.Hunt(s, lock, mutex.Check, check.Random(200)), check.Unknown, "no violation in 200 runs")
}

func TestHuntCrashesWithinHandlers(t *testing.T) {
	broadcast := script(func(_ *scripted, c *sim.Ctx, from int, _ any) {
		if from != c.ID() {
			c.Decide(true)
		} else if c.ID() == 1 {
			c.Broadcast(0)
		}
	})
	allOrNone := func(run *sim.Result) error {
		if run.Decision(2) != run.Decision(3) {
			return errors.New("only one node has the message")
		}
		return nil
	}
	s, options := sim.Complete(3).Spare(2, 3), []check.Option{check.Crashes(1), check.Random(300)}
	expect(t, check.Hunt(s, broadcast, allOrNone, options...), check.Violated, "crash1@1 ")
	expect(t, check.Hunt(s.AtomicHandlers(), broadcast, allOrNone, options...), check.Unknown, "atomic handlers")
}

func TestHuntRefusals(t *testing.T) {
	two := sim.Complete(2)
	for want, c := range map[string]struct {
		s      sim.Scenario
		option check.Option
	}{
		"no property":          {two, check.Agreement()},
		"needs no Partitions":  {two, check.Partitions(1)},
		"takes only":           {two, check.Timed()},
		"the scenario's Loss":  {two.Loss(0.1), check.Losses(1)},
		`word 2, "1>2@0+0"`:    {two, check.Replay("seed1 1>2@0+0")},
		`word 1, "start"`:      {two, check.Replay("start 1>2")},
		"no node 7 to wake at": {two.Wake(7), check.Losses(1)},
	} {
		got := fmt.Sprint(recovered(func() { check.Hunt(c.s, chatter, mutex.Check, c.option) }))
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
