package consensus_test

import (
	"errors"
	"testing"

	"github.com/gophernb/gophernb/stdlib/consensus"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// forger does what harm it can in a view change, under its own good signature.
func forger(c *sim.Ctx, _ int, msg any) any {
	forge := func(m consensus.ViewChange) consensus.ViewChange {
		switch c.Rand(5) {
		case 0: // hides what it has prepared
			m.Prepared = nil
		case 1: // says that no-ops were prepared since
			for i := range m.Prepared {
				p := &m.Prepared[i]
				p.View, p.Request = m.View-1, consensus.Request{}
				if c.Rand(2) == 0 {
					for j := range p.Prepares {
						p.Prepares[j] = consensus.Sign(c, p.Claim().Digest())
					}
				}
			}
		case 2: // says that far more is stable
			far := consensus.Checkpoint{Seq: 1000}
			far.Signature = consensus.Sign(c, far.Digest())
			m.Checkpoints = []consensus.Checkpoint{far, far, far, far, far}[:1+c.Rand(5)]
		case 3:
			m.View += 100
		}
		m.Signature = consensus.Sign(c, m.Digest())
		return m
	}
	switch m := msg.(type) {
	case consensus.ViewChange:
		return forge(m)
	case consensus.NewView:
		switch c.Rand(4) {
		case 0:
			m.Calls = m.Calls[c.Rand(len(m.Calls)):][:1]
		case 1:
			for i := range m.Calls {
				m.Calls[i].Prepared = nil
			}
		case 2:
			for i := range m.Calls {
				m.Calls[i] = forge(m.Calls[i])
			}
		}
		return m
	case consensus.Progress:
		clear(m.Commands)
		return m
	case consensus.PrePrepare:
		switch c.Rand(8) {
		case 0:
			m.Request.Value++
		case 1:
			m.Seq = 1 + c.Rand(m.Seq)
		case 2:
			m.Seq += 1 << 40
		}
		return m
	}
	return msg
}

// stutterer says everything three times, in the hope of being counted thrice.
func stutterer(lie sim.Lie) sim.Lie {
	return func(c *sim.Ctx, to int, msg any) any {
		msg = consensus.WrongResults(c, to, lie(c, to, msg))
		c.Send(to, msg)
		c.Send(to, msg)
		return msg
	}
}

func TestPBFTUnderFaults(t *testing.T) {
	var views, checkpoints, altered int
	for seed := range *seeds {
		k := consensus.Cluster{Servers: []int{4, 4, 4, 4, 5, 4, 4, 6, 4, 4, 7}[seed%11], Requests: 7, Think: 60}
		s := storm(k.Servers+3, seed)
		for i := range (k.Servers - 1) / 3 {
			id := 1 + (seed/8%3+i)%k.Servers
			twoFaced := consensus.TwoFaced([]int{4, 3}[:1+seed/24%2]...)
			lies := []sim.Lie{sim.Silent, sim.Drops(0.3), sim.Garbles(0.3), forger, twoFaced, stutterer(twoFaced)}
			switch {
			case seed/3%8 < len(lies):
				s = s.Byzantine(id, lies[seed/3%8])
			case seed%2 == 0:
				s = s.Crash(id, seed%500)
			default: // it forgets what it has said
				s = s.Byzantine(id, sim.Drops(0)).Crash(id, seed%500).Restart(id, seed%500+5)
			}
		}
		run := s.Run(consensus.PBFT(k))
		verify(t, seed, run)
		views += leaders(run)
		checkpoints += run.Count("Checkpoint")
		altered += run.Faults.Altered
	}
	t.Logf("%d views begun, %d checkpoints sent, %d messages altered", views, checkpoints, altered)
	if min(views, checkpoints, altered) < 2**seeds {
		t.Error("the schedules are too tame")
	}
}

func TestPBFTCost(t *testing.T) {
	const requests = 320
	for _, n := range []int{4, 7, 10} {
		run := sim.Complete(n + 1).Run(consensus.PBFT(consensus.Cluster{Servers: n, Requests: requests}))
		verify(t, 1, run)
		want := requests*(2*n*n-n+1) + requests/16*n*(n-1)
		perRequest := consensus.MessagesPerRequest(run)
		if run.Messages != want || consensus.Latency(run) != 5 || perRequest != float64(want)/requests {
			t.Errorf("%v, want %d messages", run, want)
		}
	}
}

func TestPBFTReplacesBadPrimaries(t *testing.T) {
	censor := func(_ *sim.Ctx, _ int, msg any) any {
		if m, ok := msg.(consensus.PrePrepare); ok && m.Request.Client == 9 {
			m.Request = consensus.Request{}
			return m
		}
		return msg
	}
	s := sim.Complete(9).Until(5000)
	for want, s := range map[int]sim.Scenario{
		0: s.Crash(3, 0).Byzantine(4, consensus.WrongResults),
		1: s.Byzantine(1, censor),
		2: s.Crash(1, 400).Byzantine(2, sim.Silent),
	} {
		run := s.Run(consensus.PBFT(consensus.Cluster{Servers: 7, Requests: 150}))
		verify(t, want, run)
		if view := consensus.Server(run, 7).(*consensus.PBFTNode).View; view != want {
			t.Errorf("view %d, want %d", view, want)
		}
	}
}

func TestSteadyLossWithNoServerToSpare(t *testing.T) {
	k := consensus.Cluster{Servers: 4, Requests: 30}
	for seed := range 50 {
		s := sim.Complete(7).Seed(seed).Async(1, 3).Loss(0.1).Crash(2, 40).Trace(0).Until(4000)
		verify(t, seed, s.Run(consensus.PBFT(k)))
		verify(t, seed, s.Run(consensus.Raft(k)))
	}
}

func TestPBFTLaggardCatchesUp(t *testing.T) {
	// Server 4 misses several windows, and is then needed for a quorum.
	run := sim.Complete(6).Partition(0, 1000, []int{4}).Crash(1, 1100).Until(5000).
		Run(consensus.PBFT(consensus.Cluster{Servers: 4, Requests: 400}))
	verify(t, 1, run)
	if applied := consensus.Server(run, 4).(*consensus.PBFTNode).Store.Applied(); applied < 800 {
		t.Errorf("server 4 has applied %d commands", applied)
	}
}

func TestPBFTFailsWithOneFaultTooMany(t *testing.T) {
	s, lie := sim.Complete(5).Until(1000), consensus.TwoFaced(4)
	for want, s := range map[error]sim.Scenario{
		consensus.ErrDisagreement:    s.Byzantine(1, lie).Byzantine(2, lie),
		consensus.ErrNotLinearizable: s.Byzantine(2, consensus.WrongResults).Byzantine(3, consensus.WrongResults),
		consensus.ErrNoProgress:      s.Crash(1, 12).Crash(2, 12),
	} {
		run := s.Run(consensus.PBFT(consensus.Cluster{Servers: 4, Requests: 10}))
		if err := consensus.Check(run); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}
