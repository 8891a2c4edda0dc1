package check_test

import (
	"runtime"
	"testing"

	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// Ricart-Agrawala with one entry for each node. SPIN, with its reductions off, finds 2,102 and 1,412,506 states
// in the same model for 3 and 4 nodes. Like Explore, it counts the state before the nodes start.

type Request struct{ stamp int }
type Reply struct{}
type want struct{}
type leave struct{}

type Node struct {
	breakTies             bool
	wanted, held          bool
	clock, stamp, replies int
	deferred              [5]bool
}

func (n *Node) Start(c *sim.Ctx) { c.After(1, want{}) }

func (n *Node) Receive(c *sim.Ctx, from int, msg any) {
	switch m := msg.(type) {
	case want:
		n.clock++
		n.wanted, n.stamp = true, n.clock
		c.Broadcast(Request{n.stamp})
	case Request:
		n.clock = max(n.clock, m.stamp)
		first := n.stamp < m.stamp || n.breakTies && n.stamp == m.stamp && c.ID() < from
		if n.held || n.wanted && first {
			n.deferred[from] = true
		} else {
			c.Send(from, Reply{})
		}
	case Reply:
		n.replies++
		if n.replies == c.N()-1 {
			n.wanted, n.held = false, true
			c.SetState("held")
			c.After(1, leave{})
		}
	case leave:
		n.held = false
		c.SetState("released")
		for id, waits := range n.deferred {
			if waits {
				c.Send(id, Reply{})
			}
		}
		n.deferred = [5]bool{}
	}
}

func ra(breakTies bool) sim.Protocol {
	return func() sim.Node { return &Node{breakTies: breakTies} }
}

func TestStateCountsAreSPINs(t *testing.T) {
	for n, states := range map[int]int{3: 2102, 4: 1412506} {
		r := check.Explore(sim.Complete(n), ra(true), check.AtMostOne("held"))
		if r.Verdict != check.Holds || r.States != states || n == 4 && r.Bytes > 56*states {
			t.Errorf("%d nodes, %d bytes: %v", n, r.Bytes, r)
		}
	}
}

func BenchmarkRicartAgrawala(b *testing.B) {
	for b.Loop() {
		r := check.Explore(sim.Complete(4), ra(true), check.AtMostOne("held"))
		b.ReportMetric(float64(r.States)/r.Elapsed.Seconds(), "states/s")
		b.ReportMetric(float64(r.Bytes)/float64(r.States), "B/state")
	}
}

// BenchmarkLarge exhausts a model of 96 million states, and needs about 6 GB.
func BenchmarkLarge(b *testing.B) {
	for b.Loop() {
		r := check.Explore(sim.Complete(4), ra(true), check.AtMostOne("held"),
			check.Crashes(1), check.Losses(1), check.MaxMemory(8000))
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		b.Log(r)
		b.ReportMetric(float64(r.States), "states")
		b.ReportMetric(float64(memory.Sys)/float64(r.States), "process-B/state")
	}
}
