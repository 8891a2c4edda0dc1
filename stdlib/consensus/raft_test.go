package consensus_test

import (
	"errors"
	"flag"
	"testing"

	"github.com/gophernb/gophernb/stdlib/consensus"
	"github.com/gophernb/gophernb/stdlib/sim"
)

var seeds = flag.Int("seeds", 2000, "how many random schedules each algorithm is run under")

// storm makes the network misbehave in every way until time 600, and in none after it.
func storm(n, seed int) sim.Scenario {
	s := sim.Complete(n).Seed(seed).Trace(0).Async(1, 1+seed%7).
		Loss(0.05*float64(seed%5)).Duplicate(0.1).Reorder(0.1, 40).PartialSynchrony(600, 2).RandomClocks(100, 0.05).
		RandomPauses(2, 0, 500, sim.Uniform(1, 100)).RandomPartitions(1+seed%4, 0, 500, sim.Uniform(10, 100)).
		OneWay(seed%400, seed%400+80, []int{1 + seed%2}, []int{3})
	return s.Until(20_000)
}

func raftStorm(seed int) (sim.Scenario, consensus.Cluster) {
	k := consensus.Cluster{Servers: 3 + seed%3, Requests: 8, Think: 60}
	return storm(k.Servers+3, seed).RandomRestarts(12, 0, 500, sim.Uniform(1, 60)), k
}

// verify also has porcupine search the history without the help of the log.
func verify(t *testing.T, seed int, run *sim.Result) {
	t.Helper()
	if err := errors.Join(consensus.Check(run), consensus.HistoryOf(run).Check()); err != nil {
		t.Fatalf("seed %d: %v\n%v", seed, err, run)
	}
}

func leaders(run *sim.Result) (count int) {
	for _, e := range run.Records() {
		if _, ok := e.Value.(consensus.Leading); ok {
			count++
		}
	}
	return count
}

func TestRaftUnderFaults(t *testing.T) {
	var elected, restarts, blocked, reordered int
	for seed := range *seeds {
		s, k := raftStorm(seed)
		run := s.Run(consensus.Raft(k))
		verify(t, seed, run)
		elected, restarts = elected+leaders(run), restarts+run.Faults.Restarts
		blocked, reordered = blocked+run.Faults.Blocked, reordered+run.Faults.Reordered
	}
	t.Logf("%d leaders, %d restarts, %d messages blocked, %d overtaken", elected, restarts, blocked, reordered)
	if min(elected, restarts, blocked, reordered) < 2**seeds {
		t.Error("the schedules are too tame")
	}
}

func TestRaftNeedsAMajority(t *testing.T) {
	for servers := 1; servers <= 6; servers++ {
		for down := range servers + 1 {
			s := sim.Complete(servers + 1).Until(2000)
			for id := 1; id <= down; id++ {
				s = s.Crash(id, 100)
			}
			run := s.Run(consensus.Raft(consensus.Cluster{Servers: servers, Requests: 30, Think: 20}))
			var want error
			if 2*down >= servers {
				want = consensus.ErrNoProgress
			}
			if err, unsafe := consensus.Check(run), consensus.CheckSafety(run); !errors.Is(err, want) || unsafe != nil {
				t.Errorf("%d of %d down: %v; %v", down, servers, err, unsafe)
			}
		}
	}
}

func TestRaftCost(t *testing.T) {
	for _, n := range []int{3, 5, 9} {
		cost := func(requests int) *sim.Result {
			return sim.Complete(n + 1).Run(consensus.Raft(consensus.Cluster{Servers: n, Requests: requests}))
		}
		if a, b := cost(10), cost(110); b.Messages-a.Messages != 100*2*n || b.Time-a.Time != 100*4 {
			t.Errorf("100 more requests took from %v to %v", a, b)
		}
	}
}

func TestRaftRecoversFromItsDisks(t *testing.T) {
	// Server 3 misses hundreds of entries, and later all lose power at once.
	s := sim.Complete(5).Crash(3, 10).Restart(3, 700).Until(3000)
	for id := 1; id <= 3; id++ {
		s = s.Crash(id, 800).Restart(id, 850)
	}
	run := s.Run(consensus.Raft(consensus.Cluster{Servers: 3, Requests: 300}))
	verify(t, 1, run)
	for id := 1; id <= 3; id++ {
		if applied := consensus.Server(run, id).(*consensus.RaftNode).Store.Applied(); applied < 590 {
			t.Errorf("server %d has applied %d commands", id, applied)
		}
	}
}

func TestRaftBelievesALiar(t *testing.T) {
	s := sim.Complete(4).Until(500)
	p := consensus.Raft(consensus.Cluster{Servers: 3, Requests: 10})
	for _, e := range s.Run(p).Records() {
		if _, ok := e.Value.(consensus.Leading); ok {
			s = s.Byzantine(e.Node, consensus.WrongResults)
		}
	}
	if err := consensus.Check(s.Run(p)); !errors.Is(err, consensus.ErrNotLinearizable) {
		t.Error(err)
	}
}

// buggy is a student's Raft: ours, with one mistake. The mistake returns the message to handle, or nil.
type buggy struct {
	*consensus.RaftNode
	amnesia bool
	mistake func(n *consensus.RaftNode, c *sim.Ctx, msg any) any
}

func (n buggy) Start(c *sim.Ctx) {
	n.RaftNode.Start(c)
	if n.amnesia {
		n.Log = n.Log[:1]
	}
}

func (n buggy) Receive(c *sim.Ctx, from int, msg any) {
	if n.mistake != nil {
		msg = n.mistake(n.RaftNode, c, msg)
	}
	n.RaftNode.Receive(c, from, msg)
}

func TestChecksCatchBugsInRaft(t *testing.T) {
	for name, c := range map[string]struct {
		bug  buggy
		want error
	}{
		"loses its log": {buggy{amnesia: true}, consensus.ErrDisagreement},
		"votes twice": {buggy{mistake: func(n *consensus.RaftNode, _ *sim.Ctx, msg any) any {
			n.VotedFor = 0
			return msg
		}}, consensus.ErrTwoLeaders},
		"votes for a worse log": {buggy{mistake: func(_ *consensus.RaftNode, _ *sim.Ctx, msg any) any {
			if m, ok := msg.(consensus.RequestVote); ok {
				m.LastTerm = m.Term
				return m
			}
			return msg
		}}, consensus.ErrDisagreement},
		"reads locally": {buggy{mistake: func(n *consensus.RaftNode, c *sim.Ctx, msg any) any {
			if m, ok := msg.(consensus.Request); ok && m.Op == consensus.Get && n.Role == "leader" {
				c.Send(int(m.Client), consensus.Reply{Seq: m.Seq, Result: n.Store.Value(m.Key)})
				return nil
			}
			return msg
		}}, consensus.ErrNotLinearizable},
		"changes a command": {buggy{mistake: func(_ *consensus.RaftNode, _ *sim.Ctx, msg any) any {
			if m, ok := msg.(consensus.Request); ok {
				m.Value++
				return m
			}
			return msg
		}}, consensus.ErrInvalid},
		"never answers": {buggy{mistake: func(*consensus.RaftNode, *sim.Ctx, any) any {
			return nil
		}}, consensus.ErrNoProgress},
	} {
		caught := false
		for seed := 0; seed < 2000 && !caught; seed++ {
			s, k := raftStorm(seed)
			run, err := s.Until(2000).Try(k.Serve(1, func(k consensus.Cluster) sim.Node {
				n := c.bug
				n.RaftNode = consensus.NewRaftNode(k)
				return n
			}))
			caught = err == nil && errors.Is(consensus.Check(run), c.want)
		}
		if !caught {
			t.Errorf("a Raft that %s was never found to give %q", name, c.want)
		}
	}
}
