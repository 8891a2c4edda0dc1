package consensus_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/consensus"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/election"
	"github.com/gophernb/gophernb/stdlib/sim"
)

func resultOf(op consensus.Operation, value int) int {
	return []int{consensus.Get: value, consensus.Put: op.Value, consensus.Add: value + op.Value}[op.Op]
}

// orderable is the naive twin of History.Check: it tries every order.
func orderable(h consensus.History, values [2]int) bool {
	if h.Answered() == 0 {
		return true
	}
	for i, op := range h {
		after := values
		after[op.Key] = resultOf(op, values[op.Key])
		first := !slices.ContainsFunc(h, func(other consensus.Operation) bool { return other.Returned <= op.Called })
		fits := op.Pending() || op.Result == after[op.Key]
		if first && fits && orderable(slices.Delete(slices.Clone(h), i, i+1), after) {
			return true
		}
	}
	return false
}

// randomHistory is linearizable: operation i takes effect just after time 3i+6.
func randomHistory(random *rand.Rand, length int) (h consensus.History) {
	var values [2]int
	for i := range length {
		op := consensus.Operation{Called: 3*i + 6 - random.IntN(6), Returned: 3*i + 7 + random.IntN(6)}
		op.Command = consensus.Command{Client: int32(i%4 + 1), Seq: int32(i + 1)}
		op.Op, op.Key, op.Value = consensus.Op(random.IntN(3)), random.Int32N(2), random.IntN(3)
		values[op.Key] = resultOf(op, values[op.Key])
		op.Result = values[op.Key]
		if i > 0 && i > length-6 && random.IntN(4) == 0 {
			op.Returned = sim.Never
		}
		h = append(h, op)
	}
	return h
}

func TestLinearizabilityAgainstTwin(t *testing.T) {
	illegal := 0
	for seed := range 3000 {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		h := randomHistory(random, 1+seed%8)
		h[random.IntN(len(h))].Result = random.IntN(3)
		var want error
		if !orderable(h, [2]int{}) {
			want = consensus.ErrNotLinearizable
			illegal++
		}
		if err := h.Check(); !errors.Is(err, want) {
			t.Fatalf("%v: got %v, want %v", h.Table(), err, want)
		}
	}
	if illegal < 500 || illegal > 2500 {
		t.Errorf("%d of 3000 histories are illegal", illegal)
	}
}

func TestLongHistoriesAreCutSoundly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	if err := randomHistory(random, 100_000).Check(); err != nil {
		t.Fatal(err)
	}
	h := randomHistory(random, 400)
	for i, op := range h[:390] {
		wrong := slices.Clone(h)
		wrong[i].Result = -1
		want := fmt.Sprintf("client %d get -1 from %v", op.Client, op.Command)
		if err := wrong.Check(); !errors.Is(err, consensus.ErrNotLinearizable) || !strings.Contains(err.Error(), want) {
			t.Fatalf("got %v, want %s", err, want)
		}
	}
}

func TestAHopelessSearchIsUnknown(t *testing.T) {
	var h consensus.History
	for i := range 40 {
		put := consensus.Command{Op: consensus.Put, Value: i}
		h = append(h, consensus.Operation{Command: put, Result: i, Returned: 10})
	}
	h = append(h, consensus.Operation{Result: -1, Called: 20, Returned: 30})
	if err := h.Check(); !errors.Is(err, consensus.ErrUnknown) {
		t.Error(err)
	}
	if err := h[:0].Check(); !errors.Is(err, consensus.ErrNoProgress) {
		t.Errorf("an empty history: %v", err)
	}
}

func TestManyClientsNeedNoSearch(t *testing.T) {
	k := consensus.Cluster{Servers: 4, Requests: 10, Keys: 1}
	for _, p := range []sim.Protocol{consensus.Raft(k), consensus.PBFT(k)} {
		if err := consensus.Check(sim.Complete(204).Async(1, 3).Run(p)); err != nil {
			t.Error(p.Name(), err)
		}
	}
}

// lone is a student's server that keeps its values outside a Store.
type lone map[int32]int

func (lone) Start(*sim.Ctx) {}

func (n lone) Receive(c *sim.Ctx, from int, msg any) {
	m := msg.(consensus.Request)
	n[m.Key] = resultOf(consensus.Operation{Command: m.Command}, n[m.Key])
	c.Send(from, consensus.Reply{Seq: m.Seq, Result: n[m.Key]})
}

func TestChecksAreNotVacuous(t *testing.T) {
	k := consensus.Cluster{Servers: 3, Requests: 20}
	own := k.Serve(1, func(consensus.Cluster) sim.Node { return lone{} })
	s := sim.Complete(4).Until(300)
	for name, c := range map[string]struct {
		run  *sim.Result
		want error
	}{
		"no clients": {sim.Complete(3).Until(300).Run(consensus.Raft(k)), consensus.ErrNoProgress},
		"cut short in a rest": {
			s.Run(consensus.Raft(consensus.Cluster{Servers: 3, Requests: 20, Think: 150})), consensus.ErrNoProgress,
		},
		"no log":           {s.Run(own), consensus.ErrInvalid},
		"applies twice":    {s.Duplicate(1).Run(own), consensus.ErrNotLinearizable},
		"another protocol": {sim.Complete(3).Run(election.LCR), consensus.ErrNoProgress},
	} {
		if err := consensus.Check(c.run); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
	if consensus.Check(nil) == nil {
		t.Error("a nil run passed")
	}
}

func TestFigures(t *testing.T) {
	run := sim.Complete(5).Until(60).Run(consensus.Raft(consensus.Cluster{Servers: 3, Requests: 2}))
	h := consensus.HistoryOf(run)
	text := run.Display()[display.Text]
	if !strings.HasPrefix(text, "Raft on") || !strings.Contains(text, "answered: 4 of 4") {
		t.Error(text)
	}
	h[2].Result = -1
	figure, picture := h.Timeline(), h.Display()[display.SVG]
	if len(figure.Operations) != 4 || len(figure.Marks) != 1 || !strings.Contains(picture, "not linearizable") {
		t.Error(figure)
	}
}

func TestRefusals(t *testing.T) {
	for want, f := range map[string]func(){
		"Servers is 0":         func() { consensus.Raft(consensus.Cluster{Requests: 1}) },
		"Servers of PBFT is 3": func() { consensus.PBFT(consensus.Cluster{Servers: 3}) },
		"Requests is -1":       func() { consensus.Raft(consensus.Cluster{Servers: 3, Requests: -1}) },
		"Keys is -1":           func() { consensus.Raft(consensus.Cluster{Servers: 3, Keys: -1}) },
		"Think is -1":          func() { consensus.Raft(consensus.Cluster{Servers: 3, Think: -1}) },
		"Timeout is 3":         func() { consensus.Raft(consensus.Cluster{Servers: 3, Timeout: 3}) },
		"replies is 4":         func() { consensus.Cluster{Servers: 3}.Serve(4, nil) },
		"only 2 nodes":         func() { sim.Complete(2).Run(consensus.Raft(consensus.Cluster{Servers: 3})) },
		"2 inputs for 3":       func() { sim.Complete(3).Run(consensus.Paxos(5, 0, 1)) },
		"the time-out is 0":    func() { consensus.Paxos(0, 1) },
		"ballots is -1":        func() { consensus.Stall(sim.Complete(3), 5, -1) },
		"no request was": func() {
			consensus.Latency(sim.Complete(1).Until(9).Run(consensus.Raft(consensus.Cluster{Servers: 1})))
		},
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
