package check_test

import (
	"testing"

	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/election"
	"github.com/gophernb/gophernb/stdlib/mutex"
	"github.com/gophernb/gophernb/stdlib/sim"
	"github.com/gophernb/gophernb/stdlib/snapshot"
)

// A bug comes between a node and what it receives.
type bug struct {
	receive func(c *sim.Ctx, node sim.Node, from int, msg any)
}

type bugged struct {
	sim.Node
	*bug
}

func (n bugged) Receive(c *sim.Ctx, from int, msg any) { n.receive(c, n.Node, from, msg) }

func seed(p sim.Protocol, b *bug) sim.Protocol { return func() sim.Node { return bugged{p(), b} } }

// misread has nodes misread the messages of one type.
func misread[M any](change func(c *sim.Ctx, m M) any) *bug {
	return &bug{func(c *sim.Ctx, node sim.Node, from int, msg any) {
		if m, ok := msg.(M); ok {
			msg = change(c, m)
		}
		node.Receive(c, from, msg)
	}}
}

// twice has nodes handle the messages of one type twice.
func twice[M any]() *bug {
	return &bug{func(c *sim.Ctx, node sim.Node, from int, msg any) {
		if _, ok := msg.(M); ok {
			node.Receive(c, from, sim.Copy(msg))
		}
		node.Receive(c, from, msg)
	}}
}

// prove demands that a protocol holds, that it is violated once it has the bug, and that the schedule replays.
func prove(t *testing.T, s sim.Scenario, p, broken sim.Protocol, options ...check.Option) {
	t.Helper()
	options = append(options, check.MaxStates(1_000_000))
	if r := check.Explore(s, p, options...); r.Verdict != check.Holds {
		t.Error(r)
	} else {
		t.Log(r)
	}
	r := check.Explore(s, broken, options...)
	t.Log(r)
	if r.Verdict != check.Violated || r.Property == "no handler fails" {
		t.Fatal("the bug was not found")
	}
	again := check.Explore(s, broken, append(options, check.Replay(r.Schedule))...)
	if again.Verdict != check.Violated || again.Reason != r.Reason {
		t.Errorf("replay: %v", again)
	}
	if r.Display()["image/svg+xml"] == "" {
		t.Error("there is no figure")
	}
}

func TestElections(t *testing.T) {
	one := check.AtMostOne("leader")
	elected := check.AtEnd("a leader", func(s *check.State) bool { return s.Count("leader") == 1 })
	ring := sim.Ring(2, 4, 1, 3)
	async := []check.Option{one, elected, check.Agreement(), check.Validity(4), check.Termination(), check.LateStarts()}
	rounds := []check.Option{one, elected, check.Agreement(), check.Validity(1), check.Timed()}
	noCancel := &bug{func(c *sim.Ctx, node sim.Node, from int, msg any) {
		node.Receive(c.Intercept(sim.Hooks{Cancel: func(sim.Timer) {}}), from, msg)
	}}
	tooSmall := misread(func(_ *sim.Ctx, m election.Fast) any { return election.Fast{ID: max(1, m.ID-1)} })
	for name, c := range map[string]struct {
		s       sim.Scenario
		p       sim.Protocol
		bug     *bug
		options []check.Option
	}{
		"LCR": {ring, election.LCR,
			misread(func(c *sim.Ctx, m election.Candidate) any { m.ID = max(m.ID, c.ID()); return m }), async},
		"RingElection": {ring, election.RingElection,
			misread(func(c *sim.Ctx, m election.Ballot) any { return election.Ballot{ID: min(m.ID, 3)} }), async},
		"HS": {ring, election.HS,
			misread(func(c *sim.Ctx, m election.Probe) any { m.ID = max(m.ID, c.ID()); return m }), async},
		"Peterson": {ring, election.Peterson,
			misread(func(c *sim.Ctx, m election.Far) any { return election.Far{ID: m.ID + 2} }), async},
		"Franklin": {ring, election.Franklin,
			misread(func(c *sim.Ctx, m election.Rival) any { m.ID = max(m.ID, c.ID()); return m }), async},
		"TimeSlice": {ring, election.TimeSlice, noCancel, append(rounds, check.Termination())},
		"Speeds":    {ring.Wake(2).WakeAt(1, 1, 3), election.VariableSpeeds, tooSmall, rounds},
		"EagerRelays": {ring.Wake(1, 2), election.VariableSpeedsEagerRelays,
			misread(func(_ *sim.Ctx, m election.Slow) any { return election.Slow{ID: m.ID + 1} }), rounds},
		"Bully": {sim.Complete(4).Async(1, 2).Crash(4, 0).Wake(1, 2), election.Bully(4, 4),
			misread(func(*sim.Ctx, election.OK) any { return election.NoAnswer{} }),
			[]check.Option{one, elected, check.Validity(3), check.Termination(), check.Timed()}},
		// Ties can go on for ever, so only a bounded time has finitely many states.
		"ItaiRodeh": {sim.Ring(1, 2, 3).Async(1, 2).Until(9), election.ItaiRodeh,
			misread(func(_ *sim.Ctx, m election.Draw) any { m.Tied = false; return m }),
			[]check.Option{one, check.Timed()}},
	} {
		t.Run(name, func(t *testing.T) {
			prove(t, c.s, c.p, seed(c.p, c.bug), c.options...)
		})
	}
}

type buggedLock struct {
	mutex.Lock
	*bug
}

func (n buggedLock) Receive(c *sim.Ctx, from int, msg any) { n.receive(c, n.Lock, from, msg) }

func (n buggedLock) Serves(c *sim.Ctx) bool {
	server, ok := n.Lock.(mutex.Server)
	return ok && server.Serves(c)
}

func TestMutualExclusion(t *testing.T) {
	for name, c := range map[string]struct {
		lock    mutex.Algorithm
		bug     *bug
		entries int
	}{
		"Central":        {mutex.Central, twice[mutex.Return](), 2},
		"TokenRing":      {mutex.TokenRing, twice[mutex.Create](), 2},
		"RicartAgrawala": {mutex.RicartAgrawala, twice[mutex.Reply](), 1},
		"Lamport":        {mutex.Lamport, misread(func(_ *sim.Ctx, m mutex.Request) any { m.Stamp += 5; return m }), 1},
		"SuzukiKasami": {mutex.SuzukiKasami,
			misread(func(_ *sim.Ctx, m mutex.Want) any { m.Number = 1; return m }), 2},
	} {
		t.Run(name, func(t *testing.T) {
			clients := mutex.Busy(c.entries)
			broken := clients.Drive(func() mutex.Lock { return buggedLock{c.lock(), c.bug} })
			prove(t, sim.Complete(3), clients.Drive(c.lock), broken, check.AtMostOne(mutex.Held), check.NoDeadlock(""))
		})
	}
}

func TestSnapshots(t *testing.T) {
	bank := snapshot.ChandyLamport(snapshot.Bank(1, 1), snapshot.At(1, 1))
	money := check.Snapshots(func(s *snapshot.Snapshot) bool {
		atBranches, inTransit := snapshot.Money(s)
		return atBranches+inTransit == len(s.IDs())
	})
	bypass := &bug{func(c *sim.Ctx, node sim.Node, from int, msg any) {
		if _, ok := msg.(snapshot.Transfer); ok {
			node = node.(*snapshot.ChandyLamportNode).Inner // which records nothing in transit
		}
		node.Receive(c, from, msg)
	}}
	prove(t, sim.Line(3), bank, seed(bank, bypass), money)
	if r := check.Explore(sim.Line(2), bank, money, check.Unordered()); r.Verdict != check.Violated {
		t.Errorf("a marker can be overtaken, but: %v", r)
	}
}
