package consensus_test

import (
	"testing"

	"github.com/gophernb/gophernb/stdlib/consensus"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// These tests cover rules that random schedules seldom need.
// Node 3 is real, and the other nodes grant votes and play a script.

// A line has a node send something to node 3.
type line struct {
	time, from int
	msg        any // or a func() any, called then
}

type stage struct {
	real  sim.Node
	lines []line
	sign  func(c *sim.Ctx) // called by each node at the start
}

func (s stage) Start(c *sim.Ctx) {
	if c.ID() == 3 {
		s.real.Start(c)
	} else if s.sign != nil {
		s.sign(c)
	}
	for i, l := range s.lines {
		if l.from == c.ID() {
			c.After(l.time, i)
		}
	}
}

func (s stage) Receive(c *sim.Ctx, from int, msg any) {
	if c.ID() == 3 {
		s.real.Receive(c, from, msg)
	} else if m, ok := msg.(consensus.RequestVote); ok {
		c.Send(from, consensus.Vote{Term: m.Term, Granted: true})
	} else if from == c.ID() {
		msg = s.lines[msg.(int)].msg
		if later, ok := msg.(func() any); ok {
			msg = later()
		}
		c.Send(3, msg)
	}
}

func (s stage) play(p sim.Protocol, until int) *sim.Result {
	return sim.Complete(5).Until(until).Run(func() sim.Node { return stage{p(), s.lines, s.sign} })
}

func applied(run *sim.Result) (count int) {
	for _, e := range run.Records() {
		if _, ok := e.Value.(consensus.Applied); ok {
			count++
		}
	}
	return count
}

func TestRaftCommitsOnlyWhatMatchesTheLeader(t *testing.T) {
	s := stage{lines: []line{
		{1, 1, consensus.Append{Term: 1, Entries: []consensus.Entry{{Term: 1}, {Term: 1}}}},
		{2, 2, consensus.Append{Term: 2, PrevIndex: 1, PrevTerm: 1, Commit: 2}},
	}}
	if got := applied(s.play(consensus.Raft(consensus.Cluster{Servers: 3}), 10)); got != 1 {
		t.Errorf("%d entries applied, want 1", got)
	}
}

func TestRaftIgnoresAnswersFromEarlierTerms(t *testing.T) {
	for term, want := range []int{0, 1} {
		s := stage{lines: []line{ // by now node 3 leads term 1
			{201, 5, consensus.Request{Command: consensus.Command{Client: 5, Seq: 1}}},
			{202, 1, consensus.Appended{Term: term, Index: 1, OK: true}},
		}}
		if got := applied(s.play(consensus.Raft(consensus.Cluster{Servers: 3, Timeout: 100}), 210)); got != want {
			t.Errorf("an answer of term %d had %d entries applied", term, got)
		}
	}
}

// Node 3 leads term 1 among five servers, and has three entries. No acknowledged index need be the one to commit.
func TestRaftCommitsTheLargestIndexOnAMajority(t *testing.T) {
	for _, c := range []struct{ first, second, want int }{{1, 3, 1}, {2, 3, 2}, {3, 2, 2}, {3, 3, 3}, {0, 3, 0}} {
		var s stage
		for seq := range int32(3) {
			request := consensus.Request{Command: consensus.Command{Client: 5, Seq: seq + 1}}
			s.lines = append(s.lines, line{201, 5, request})
		}
		s.lines = append(s.lines,
			line{203, 1, consensus.Appended{Term: 1, Index: c.first, OK: true}},
			line{204, 2, consensus.Appended{Term: 1, Index: c.second, OK: true}})
		if got := applied(s.play(consensus.Raft(consensus.Cluster{Servers: 5, Timeout: 100}), 210)); got != c.want {
			t.Errorf("followers that hold %d and %d entries had %d applied, want %d", c.first, c.second, got, c.want)
		}
	}
}

// This is figure 8 of the paper. Node 3 leads term 2, with one entry from term 1 and one of its own.
func TestRaftCommitsAnOldEntryOnlyWithANewOne(t *testing.T) {
	for acknowledged, want := range []int{0, 0, 2} {
		s := stage{lines: []line{
			{1, 1, consensus.Append{Term: 1, Entries: []consensus.Entry{{Term: 1}}}},
			{205, 5, consensus.Request{Command: consensus.Command{Client: 5, Seq: 1}}},
			{207, 1, consensus.Appended{Term: 2, Index: acknowledged, OK: true}},
		}}
		if got := applied(s.play(consensus.Raft(consensus.Cluster{Servers: 3, Timeout: 100}), 210)); got != want {
			t.Errorf("a follower that holds %d entries had %d applied, want %d", acknowledged, got, want)
		}
	}
}

func TestPBFTViewChangeRules(t *testing.T) {
	p := consensus.PBFT(consensus.Cluster{Servers: 4})
	claim := consensus.PrePrepare{Seq: 1}.Claim()
	var (
		checkpoints, forged []consensus.Checkpoint
		prepare             consensus.Prepare
		plain, proved       []consensus.ViewChange
	)
	// Servers 1, 2 and 4 have applied 16 commands, and call for view 1. Server 4 signs last.
	sign := func(c *sim.Ctx) {
		if c.ID() == 5 {
			return
		}
		if c.ID() == 1 {
			checkpoints, plain, proved = nil, nil, nil
		}
		checkpoint := consensus.Checkpoint{Seq: 16}
		checkpoint.Signature = consensus.Sign(c, checkpoint.Digest())
		checkpoints = append(checkpoints, checkpoint)
		call := func(checkpoints []consensus.Checkpoint) consensus.ViewChange {
			m := consensus.ViewChange{View: 1, Checkpoints: checkpoints}
			m.Signature = consensus.Sign(c, m.Digest())
			return m
		}
		plain, proved = append(plain, call(nil)), append(proved, call(checkpoints))
		if c.ID() == 4 {
			prepare = consensus.Prepare{Claim: claim, Signature: consensus.Sign(c, claim.Digest())}
			forged = []consensus.Checkpoint{checkpoint, checkpoint, checkpoint}
			plain = append(plain, call(forged))
		}
	}
	call := func(i int) func() any { return func() any { return plain[i] } }
	vote := func() any { return prepare }
	propose := func(view, seq int) any { return consensus.PrePrepare{View: view, Seq: seq} }
	start := func() any { return consensus.NewView{View: 1, Calls: proved} }
	forgedStart := func() any {
		return consensus.NewView{View: 1, Calls: []consensus.ViewChange{plain[0], plain[1], plain[3]}}
	}
	earlyStart := func() any {
		return consensus.NewView{View: 1, Calls: []consensus.ViewChange{plain[0], plain[1], plain[1]}}
	}
	for name, c := range map[string]struct {
		lines []line
		sends string
		want  int
	}{
		"a new number":        {[]line{{1, 2, start}, {2, 2, propose(1, 17)}}, "Prepare", 3},
		"a stable number":     {[]line{{1, 2, start}, {2, 2, propose(1, 16)}}, "Prepare", 0},
		"a forged checkpoint": {[]line{{1, 2, forgedStart}, {2, 2, propose(1, 17)}}, "Prepare", 0},
		"too few callers":     {[]line{{1, 2, earlyStart}, {2, 2, propose(1, 17)}}, "Prepare", 0},
		"a vote in time":      {[]line{{1, 1, propose(0, 1)}, {3, 4, vote}}, "Commit", 3},
		"a vote too late": {
			[]line{{1, 1, propose(0, 1)}, {2, 1, call(0)}, {2, 2, call(1)}, {3, 4, vote}}, "Commit", 0,
		},
	} {
		if got := (stage{lines: c.lines, sign: sign}).play(p, 10).Count(c.sends); got != c.want {
			t.Errorf("%s: %d %s sent, want %d", name, got, c.sends, c.want)
		}
	}
}
