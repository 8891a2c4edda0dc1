package that_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/consensus"
	"github.com/gophernb/gophernb/stdlib/sim"
	"github.com/gophernb/gophernb/stdlib/that"
)

type bestEffort struct{}

func (bestEffort) Start(c *sim.Ctx) {
	if c.ID() == 1 {
		c.Broadcast("news")
	}
}

func (bestEffort) Receive(c *sim.Ctx, _ int, msg any) { c.Decide(msg) }

func TestSurvivesAndBounds(t *testing.T) {
	broadcast := func() sim.Node { return bestEffort{} }
	allOrNone := func(run *sim.Result) error {
		if run.Decision(2) != run.Decision(3) {
			return errors.New("only one has the news")
		}
		return nil
	}
	three := sim.Complete(3).Spare(2, 3)
	raft := consensus.Raft(consensus.Cluster{Servers: 3, Commands: "k1=1 k1?"})
	servers := consensus.Raft(consensus.Cluster{Servers: 3})
	for i, c := range []struct {
		err  error
		want string
	}{
		{that.Survives(1, 3, three, broadcast, allOrNone), "node 1 crashes at time 0 after 1 action"},
		{that.Survives(1, 3, three.AtomicHandlers(), broadcast, allOrNone), "<nil>"},
		{that.Survives(1, 60, sim.Complete(4).Spare(4).Until(2000), raft, consensus.Check), "<nil>"},
		{that.WithinBounds(sim.Complete(3), servers, consensus.OneLog(), check.MaxDepth(5)), "<nil>"},
		{that.OnEverySchedule(sim.Complete(3), servers, consensus.OneLog(), check.MaxDepth(5)), "that.WithinBounds"},
		{that.WithinBounds(sim.Complete(3), servers, consensus.OneLog(), check.MaxStates(100)), "limit of 100 states"},
		{that.WithinBounds(sim.Complete(3), servers, check.AtMostOne("leader")), `, at most one "leader" fails`},
	} {
		if got := fmt.Sprint(c.err); !strings.Contains(got, c.want) {
			t.Errorf("check %d: got %s, want %s", i, got, c.want)
		}
	}
}
