package consensus

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// A loner takes itself for the only server.
type loner struct{ store Store }

func newLoner(Cluster) sim.Node { return &loner{} }

func (*loner) Start(*sim.Ctx) {}

func (n *loner) Receive(c *sim.Ctx, _ int, msg any) {
	command := msg.(Request).Command
	if !n.store.Seen(command) {
		n.store.Apply(c, command)
	}
	n.store.Answer(c, command, c.ID())
}

func TestReadyMadeProperties(t *testing.T) {
	for _, c := range []struct {
		servers  int
		property check.Option
		want     string
	}{
		{1, OneLog(), "no violation"}, {1, Linearizable(), "no violation"},
		{2, OneLog(), "at index 1, where node"}, {2, Linearizable(), "no order of the operations"},
	} {
		loners := Cluster{Servers: c.servers, Commands: "k1+=1; k1+=2"}.Serve(1, newLoner)
		r := check.Explore(sim.Complete(c.servers+2), loners, c.property, check.MaxDepth(7))
		if !strings.Contains(r.Reason, c.want) {
			t.Errorf("%d servers: %v", c.servers, r)
		}
	}
}

func TestFixedRequestsLetASearchReachACommit(t *testing.T) {
	answered := check.Goal("an answer", func(s *check.State) bool { return s.State(4) == "done" })
	raft := Raft(Cluster{Servers: 3, Commands: "k1=5"})
	elected := check.Explore(sim.Complete(4), raft, check.Goal("a leader", func(s *check.State) bool {
		return s.State(1) == "leader"
	}))
	r := check.Explore(sim.Complete(4), raft, answered, OneLog(), check.From(elected.Schedule), check.MaxDepth(12))
	if r.Reached == "" {
		t.Fatal(r)
	}
	if logs := Logs(r.Run).String(); strings.Count(logs, "k1=5") != 2 {
		t.Errorf("the entry is not on just a majority:\n%s", logs)
	}
}

func TestCommandsAndLogs(t *testing.T) {
	run := sim.Complete(5).Crash(3, 0).Until(500).Run(Raft(Cluster{Servers: 3, Commands: "k1=5 k1+=-2 k1?; "}))
	if got := fmt.Sprint([]Operation(HistoryOf(run))); got != "[k1=5 k1+=-2 → 3 k1? → 3]" || Check(run) != nil {
		t.Errorf("got %s: %v", got, Check(run))
	}
	logs := Logs(run)
	if len(logs.Cells) != 6 || logs.Remarks[2] != "crashed" || !strings.HasPrefix(logs.Cells[0].Kind, "term ") {
		t.Errorf("got %+v", logs)
	}
	lone := sim.Complete(2).Run(Cluster{Servers: 1, Commands: "k2?"}.Serve(1, newLoner))
	if cells := Logs(lone).Cells; len(cells) != 1 || cells[0].Label != "k2?" || cells[0].Hollow {
		t.Errorf("a server with no log has the cells %+v", cells)
	}
	_, err := sim.Complete(5).Try(Raft(Cluster{Servers: 3, Commands: "k1?"}))
	if !strings.Contains(fmt.Sprint(err), "2 clients") {
		t.Errorf("too few lists give %v", err)
	}
}

func TestLinearizationPointsExplainTheResults(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var h History
		value := 0
		for i := range 8 {
			at := 1000 + 200*i
			op := Operation{Command: Command{int32(i + 1), 1, Op(random.IntN(3)), 1, 1 + random.IntN(3)}}
			value = op.on(value)
			op.Result, op.Called, op.Returned = value, at-1-random.IntN(900), at+50+random.IntN(900)
			h = append(h, op)
		}
		points := h.points()
		order := h.pieces()[0].order()
		isSorted := slices.IsSortedFunc(order, func(a, b Operation) int { return points[a] - points[b] })
		value = 0
		for _, op := range order {
			value = op.on(value)
			isWithin := op.Called <= points[op] && points[op] <= op.Returned
			if !isSorted || len(order) != len(h) || value != op.Result || !isWithin {
				t.Fatalf("%v has the points %v", h, points)
			}
		}
	}
}
