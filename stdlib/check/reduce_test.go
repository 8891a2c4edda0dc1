package check_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// A peer is a monkey that treats all nodes alike. It also takes and leaves the state "held", and decides.
type peer struct {
	seed, fuel, mood int
	heard            [5]bool
}

func (n *peer) Start(c *sim.Ctx) { c.After(1, 0) }

func (n *peer) Receive(c *sim.Ctx, from int, msg any) {
	known := 0
	if n.heard[from] {
		known = 1
	}
	random := rand.New(rand.NewPCG(uint64(n.seed), uint64(n.mood+3*msg.(int)+9*known)))
	n.mood, n.heard[from] = random.IntN(3), true
	switch action := random.IntN(12); {
	case action == 0:
		c.SetState("held")
	case action == 1:
		c.Decide(n.mood % 2)
	case action == 2:
		c.Done()
	case action == 3:
		c.SetState("held")
		c.SetState("")
	case action < 6:
		c.SetState("")
	}
	if n.fuel == 0 {
		return
	}
	n.fuel--
	if from == c.ID() {
		c.Broadcast(random.IntN(3))
	} else {
		c.Send(from, random.IntN(3))
	}
}

func peers(seed int) sim.Protocol {
	return func() sim.Node { return &peer{seed: seed, fuel: 1 + seed%2} }
}

func TestReductionsLoseNoViolation(t *testing.T) {
	properties := []check.Option{check.AtMostOne("held"), check.Agreement(), check.NoDeadlock("")}
	faults := []check.Option{check.Losses(0), check.Unordered(), check.Losses(1), check.Crashes(1), check.LateStarts()}
	s := sim.Complete(3).AtomicHandlers()
	for name, reduction := range map[string]check.Option{
		"partial orders": check.PartialOrder(), "symmetry": check.Symmetric(1, 2, 3),
	} {
		verdicts, smaller := map[check.Verdict]int{}, 0
		for seed := range 90 {
			property, fault := properties[seed%3], faults[seed%5]
			full := check.Explore(s, peers(seed), property, fault)
			reduced := check.Explore(s, peers(seed), property, fault, reduction)
			if reduced.Verdict != full.Verdict {
				t.Fatalf("%s, seed %d:\n%v\nbut without it:\n%v", name, seed, reduced, full)
			}
			if reduced.Verdict == check.Violated {
				replayed := check.Explore(s, peers(seed), property, fault, check.Replay(reduced.Schedule))
				expect(t, replayed, check.Violated, "")
			} else if reduced.States < full.States {
				smaller++
			}
			verdicts[full.Verdict]++
		}
		if verdicts[check.Violated] < 10 || verdicts[check.Holds] < 10 || smaller < 10 {
			t.Errorf("%s: the verdicts are %v, and %d searches are smaller", name, verdicts, smaller)
		}
	}
}

func TestPartialOrdersKeepEveryEnd(t *testing.T) {
	for seed := range 24 {
		ends := func(options ...check.Option) map[string]bool {
			found := map[string]bool{}
			collect := check.AtEnd("collect", func(s *check.State) bool {
				found[fmt.Sprint(s.Node(1), s.Node(2), s.Node(3))] = true
				return true
			})
			check.Explore(sim.Complete(3), monkeys(seed, 2), append(options, collect)...)
			return found
		}
		if full, reduced := ends(), ends(check.PartialOrder()); !maps.Equal(full, reduced) {
			t.Errorf("seed %d: %d of %d ends are left", seed, len(reduced), len(full))
		}
	}
}

func TestAFalseSymmetryIsUnknown(t *testing.T) {
	r := check.Explore(sim.Complete(3), ra(true), check.AtMostOne("held"), check.Symmetric(1, 2, 3))
	expect(t, r, check.Unknown, "not interchangeable")
}

func BenchmarkRicartAgrawalaReduced(b *testing.B) {
	for b.Loop() {
		r := check.Explore(sim.Complete(4), ra(true), check.AtMostOne("held"), check.PartialOrder())
		b.ReportMetric(float64(r.States), "states")
	}
}

func TestPartialOrdersKeepPassingLabelsAndFairLoops(t *testing.T) {
	passing := script(func(n *scripted, c *sim.Ctx, _ int, msg any) {
		if msg == "go" {
			c.SetState("held")
		}
		if msg == "go" && c.ID() == 2 {
			c.After(1, "leave")
		} else {
			c.SetState("")
		}
	})
	two := sim.Complete(2)
	expect(t, check.Explore(two, passing, check.AtMostOne("held"), check.PartialOrder()), check.Violated, "held")
	beating := script(func(n *scripted, c *sim.Ctx, _ int, _ any) {
		c.Decide(1)
		if c.ID() == 1 {
			c.After(1, "go")
		}
	})
	expect(t, check.Explore(two, beating, check.Termination(), check.PartialOrder()), check.Holds, "")
}
