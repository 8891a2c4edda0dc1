package check_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/sim"
)

func count(s *check.State) int { return s.Node(1).(*scripted).count }

func countTo(last int) sim.Protocol {
	return script(func(n *scripted, c *sim.Ctx, _ int, _ any) {
		n.count++
		if n.count != last {
			c.After(1, 0)
		}
	})
}

func TestBoundsAndGoals(t *testing.T) {
	one, endless := sim.Complete(1), countTo(-1)
	isSmall := func(s *check.State) bool { return count(s) <= 3 }
	notSix := check.Always("not six", func(s *check.State) error {
		if count(s) == 6 {
			return errors.New("the count is six")
		}
		return nil
	})
	r := check.Explore(one, endless, notSix, check.Within("count ≤ 3", isSmall))
	if r.Verdict != check.Unknown || r.Bound != "all schedules that stay within count ≤ 3" {
		t.Errorf("%q: %v", r.Bound, r)
	}
	if r := check.Explore(one, endless, check.MaxStates(10)); r.Bound != "" {
		t.Errorf("a limit on states counts as the bound %q", r.Bound)
	}
	expect(t, check.Explore(one, countTo(2), check.Within("count ≤ 3", isSmall)), check.Holds, "")

	goal := check.Explore(one, endless, check.Goal("four", func(s *check.State) bool { return count(s) == 4 }))
	if goal.Reached != "four" || len(strings.Fields(goal.Schedule)) != 5 {
		t.Fatal(goal)
	}
	further := check.Explore(one, endless, notSix, check.From(goal.Schedule), check.MaxDepth(2))
	expect(t, further, check.Violated, "the count is six")
	expect(t, check.Explore(one, endless, notSix, check.Replay(further.Schedule)), check.Violated, "the count is six")
	exhausted := check.Explore(one, countTo(5), notSix, check.From(goal.Schedule))
	expect(t, exhausted, check.Unknown, "after the given 5 steps")
}

func TestLivenessUnderWeakFairness(t *testing.T) {
	one, two := sim.Complete(1), sim.Complete(2)
	is := func(n int) func(*check.State) bool { return func(s *check.State) bool { return count(s) == n } }
	expect(t, check.Explore(one, countTo(3), check.Eventually("two", is(2))), check.Violated, "use AtSomeTime")
	expect(t, check.Explore(one, countTo(3), check.AtSomeTime("two", is(2))), check.Holds, "")
	expect(t, check.Explore(one, countTo(3), check.AtSomeTime("four", is(4))), check.Violated, "never true")
	expect(t, check.Explore(one, countTo(3), check.LeadsTo("on", is(1), is(2))), check.Holds, "")
	expect(t, check.Explore(one, countTo(3), check.LeadsTo("back", is(2), is(1))), check.Violated, "never follows")
	expect(t, check.Explore(one, countTo(3), check.LeadsTo("idle", is(9), is(1))), check.Unknown, "never true")

	beating := script(func(_ *scripted, c *sim.Ctx, from int, msg any) {
		switch {
		case from != c.ID():
			c.Decide(1)
			return
		case msg == "go":
			c.Broadcast("news")
		}
		c.After(1, "beat")
	})
	expect(t, check.Explore(two, beating, check.Termination()), check.Holds, "")
	expect(t, check.Explore(two, beating, check.Termination(), check.Losses(1)), check.Violated, "lose")
	cutOff := check.Explore(two, beating, check.Termination(), check.Partitions(1))
	expect(t, cutOff, check.Violated, "split1")
	if len(cutOff.Timeline().Partitions) != 1 {
		t.Error("the partition is not drawn")
	}
}

// A queueNode keeps its state in a channel and a closure, which cannot be copied.
type queueNode struct {
	queue chan int
	sum   func() int
}

func (n *queueNode) Start(c *sim.Ctx) { c.Broadcast(c.ID()) }

func (n *queueNode) Receive(c *sim.Ctx, _ int, msg any) {
	n.queue <- msg.(int)
	if len(n.queue) == cap(n.queue) {
		c.Decide(n.sum() + c.ID())
	}
}

func TestRerunSearchesWhatCannotBeCopied(t *testing.T) {
	queues := func(weight int) sim.Protocol {
		return func() sim.Node {
			queue := make(chan int, 2)
			return &queueNode{queue, func() int { return <-queue + weight*<-queue }}
		}
	}
	three := sim.Complete(3)
	expect(t, check.Explore(three, queues(1), check.Agreement()), check.Unknown, "check.Rerun()")
	expect(t, check.Explore(three, queues(1), check.Agreement(), check.Rerun()),
		check.Holds, "")
	expect(t, check.Explore(three, queues(2), check.Agreement(), check.Rerun()), check.Violated, "decides")
}

func TestAgreementComparesValues(t *testing.T) {
	shared := []int{1}
	for _, pair := range [][2]any{{[]int{}, []int(nil)}, {[][]int{shared, shared}, [][]int{{1}, {1}}}} {
		text := fmt.Sprint(pair)
		protocol := func() sim.Node { return &decider{pair} }
		if r := check.Explore(sim.Complete(2), protocol, check.Agreement()); r.Verdict != check.Holds {
			t.Errorf("%s: %v", text, r)
		}
	}
	r := check.Explore(sim.Complete(2), func() sim.Node { return &decider{[2]any{1, int64(1)}} }, check.Agreement())
	expect(t, r, check.Violated, "the int64 1")
}

type decider struct{ values [2]any }

func (n *decider) Start(c *sim.Ctx)         { c.Decide(n.values[c.ID()-1]) }
func (*decider) Receive(*sim.Ctx, int, any) {}

func TestATimerThatIsAlwaysResetIsNotOwed(t *testing.T) {
	putOff := script(func(n *scripted, c *sim.Ctx, _ int, msg any) {
		if msg == "decide" {
			c.Decide(1)
			return
		}
		c.Cancel(n.timer)
		n.timer = c.After(10, "decide")
		c.After(1, "go")
	})
	expect(t, check.Explore(sim.Complete(1), putOff, check.Termination()), check.Violated, "has not decided")
}

func TestAGoalCountsOnlyAfterThePrefix(t *testing.T) {
	even := check.Goal("even", func(s *check.State) bool { return count(s)%2 == 0 })
	r := check.Explore(sim.Complete(1), countTo(5), even, check.From("start timer1"))
	if r.Reached != "even" || r.Schedule != "start timer1 timer1" {
		t.Error(r)
	}
	expect(t, check.Explore(sim.Complete(1), countTo(1), even, check.From("start timer1")),
		check.Unknown, "true in none")
	never := check.Goal("never", func(*check.State) bool { return false })
	expect(t, check.Explore(sim.Complete(1), countTo(1), never), check.Violated, "no schedule")
}

func TestRerunWritesItsDisksAsANodeDoes(t *testing.T) {
	flips := once(func(_ *scripted, c *sim.Ctx) {
		create := func() any { return new(int) }
		a, b := c.Disk("a", create).(*int), c.Disk("b", create).(*int)
		if c.Restarts() == 0 {
			*a, *b = 1, 1
			c.Decide(1)
		} else if *a+*b > 0 {
			c.Decide(*a * *b)
		}
	})
	never := check.Always("a decision is on disk", func(s *check.State) bool { return s.Decision(1) != 0 })
	expect(t, check.Explore(sim.Ring(1), flips, never, check.Crashes(1), check.Restarts(1), check.Rerun()),
		check.Holds, "")
}
