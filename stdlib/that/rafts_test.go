package that

import (
	"slices"

	"github.com/gophernb/gophernb/stdlib/consensus"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// A design is one way to write Raft. All are correct.
type design struct {
	noOp      bool // a new leader appends an entry of its own
	ticks     bool // one timer ticks, and the time-outs are counted
	fixed     bool // the time-outs are constants, which ignore the cluster's
	batch     int  // the most entries in a message, if not 0
	lazy      bool // entries wait for the next heartbeat
	preVote   bool
	redirects bool // a follower passes a request on to the leader
}

type (
	ask struct {
		Term, LastIndex, LastTerm int
		Trial                     bool
	}
	grant struct {
		Term      int
		OK, Trial bool
	}
	push struct {
		Term, Prev, PrevTerm, Commit int
		Entries                      []consensus.Entry
	}
	ack struct {
		Term, Match int
		OK          bool
	}
	alarm struct{ epoch int }
	tick  struct{}
)

type saved struct {
	Term, Vote int
	Log        []consensus.Entry
}

// A raft is written differently from the library's, and can have one bug.
type raft struct {
	design
	bug     string
	cluster consensus.Cluster
	saved
	role                string
	leader, epoch, wait int
	votes               []int
	next, match         []int
	store               consensus.Store
}

func rafts(d design, bug string) func(consensus.Cluster) sim.Node {
	return func(k consensus.Cluster) sim.Node { return &raft{design: d, bug: bug, cluster: k} }
}

func (r *raft) Start(c *sim.Ctx) {
	r.saved = saved{Log: []consensus.Entry{{}}}
	if old, ok := c.Load("state").(saved); ok {
		r.saved = old
	}
	switch r.bug {
	case "forgets its vote":
		r.Vote = 0
	case "forgets its log":
		r.Log = r.Log[:1]
	case "forgets its term":
		r.Term = 0
	}
	if r.ticks {
		c.After(r.timeout()/10, tick{})
	}
	r.become(c, "follower")
}

func (r *raft) timeout() int {
	if r.fixed {
		return 3000
	}
	return r.cluster.Timeout
}

func (r *raft) save(c *sim.Ctx) {
	if r.bug != "saves after it sends" {
		c.Save("state", r.saved)
	}
}

func (r *raft) become(c *sim.Ctx, role string) {
	if role != r.role {
		c.SetState(role)
	}
	r.role, r.wait = role, r.timeout()+c.Rand(r.timeout())
	switch {
	case role == "leader":
		r.wait = r.timeout() / 3
	case r.bug == "has no random time-out":
		r.wait = r.timeout()
	}
	if !r.ticks {
		r.epoch++
		c.After(r.wait, alarm{r.epoch})
	}
}

func (r *raft) last() int { return len(r.Log) - 1 }

func (r *raft) majority() int {
	if r.bug == "takes half for a majority" {
		return (r.cluster.Servers + 1) / 2
	}
	return r.cluster.Servers/2 + 1
}

func (r *raft) see(c *sim.Ctx, term int) {
	if term <= r.Term || r.bug == "never steps down" && r.role == "leader" {
		return
	}
	r.Term, r.Vote = term, 0
	r.save(c)
	if r.role != "follower" {
		r.become(c, "follower")
	}
}

func (r *raft) Receive(c *sim.Ctx, from int, msg any) {
	switch m := msg.(type) {
	case tick:
		c.After(r.timeout()/10, tick{})
		r.wait -= r.timeout() / 10
		if r.wait <= 0 {
			r.expire(c)
		}
	case alarm:
		if m.epoch == r.epoch {
			r.expire(c)
		}
	case ask:
		r.answer(c, from, m)
	case grant:
		r.count(c, from, m)
	case push:
		r.see(c, m.Term)
		c.Send(from, r.accept(c, from, m))
	case ack:
		r.note(c, from, m)
	case consensus.Request:
		r.serve(c, from, m)
	}
	if r.bug == "saves after it sends" {
		c.Save("state", r.saved)
	}
}

func (r *raft) expire(c *sim.Ctx) {
	if r.role == "leader" {
		r.beat(c)
	} else {
		r.stand(c, r.preVote)
	}
}

func (r *raft) stand(c *sim.Ctx, isTrial bool) {
	r.votes = []int{c.ID()}
	if isTrial {
		r.become(c, "hopeful")
	} else {
		r.Term, r.Vote = r.Term+1, c.ID()
		r.save(c)
		r.become(c, "candidate")
	}
	r.cluster.Tell(c, ask{r.Term, r.last(), r.Log[r.last()].Term, isTrial})
}

func (r *raft) answer(c *sim.Ctx, from int, m ask) {
	r.see(c, m.Term)
	own := r.Log[r.last()].Term
	isCurrent := m.LastTerm > own || m.LastTerm == own && m.LastIndex >= r.last()
	switch r.bug {
	case "ignores the election restriction":
		isCurrent = true
	case "compares only the lengths of logs":
		isCurrent = m.LastIndex >= r.last()
	case "compares only the last terms":
		isCurrent = m.LastTerm >= own
	}
	isFree := r.Vote == 0 || r.Vote == from || m.Trial || r.bug == "votes twice"
	ok := m.Term == r.Term && isFree && isCurrent
	if ok && !m.Trial {
		r.Vote = from
		r.save(c)
		r.become(c, "follower")
	}
	c.Send(from, grant{r.Term, ok, m.Trial})
}

func (r *raft) count(c *sim.Ctx, from int, m grant) {
	r.see(c, m.Term)
	isWanted := r.role == "candidate" && !m.Trial || r.role == "hopeful" && m.Trial
	if !isWanted || !m.OK || m.Term != r.Term && r.bug != "counts a vote of an earlier term" {
		return
	}
	if !slices.Contains(r.votes, from) || r.bug == "counts a duplicate vote" {
		r.votes = append(r.votes, from)
	}
	switch {
	case len(r.votes) < r.majority():
	case m.Trial:
		r.stand(c, false)
	default:
		r.lead(c)
	}
}

func (r *raft) lead(c *sim.Ctx) {
	consensus.Lead(c, r.Term)
	r.next = slices.Repeat([]int{r.last() + 1}, r.cluster.Servers+1)
	r.match = make([]int, r.cluster.Servers+1)
	if r.noOp {
		r.Log = append(r.Log, consensus.Entry{Term: r.Term})
		r.save(c)
	}
	r.beat(c)
}

func (r *raft) beat(c *sim.Ctx) {
	r.become(c, "leader")
	for id := 1; id <= r.cluster.Servers; id++ {
		if id != c.ID() {
			r.push(c, id)
		}
	}
}

func (r *raft) push(c *sim.Ctx, id int) {
	prev := r.next[id] - 1
	entries := r.Log[prev+1:]
	if r.batch > 0 {
		entries = entries[:min(len(entries), r.batch)]
	}
	if r.bug == "does not replicate" {
		c.Send(id, push{Term: r.Term})
		return
	}
	c.Send(id, push{r.Term, prev, r.Log[prev].Term, r.store.Applied(), entries})
}

func (r *raft) accept(c *sim.Ctx, from int, m push) ack {
	if m.Term < r.Term && r.bug != "obeys a leader of an earlier term" || r.role == "leader" {
		return ack{Term: r.Term}
	}
	r.leader = from
	if r.role != "follower" || r.bug != "never resets its timer" {
		r.become(c, "follower")
	}
	if m.Prev > r.last() || r.Log[m.Prev].Term != m.PrevTerm && r.bug != "skips the consistency check" {
		return ack{Term: r.Term, Match: min(m.Prev-1, r.last())}
	}
	if r.bug == "truncates on a stale append" {
		r.Log = r.Log[:m.Prev+1]
	}
	for i, entry := range m.Entries {
		index := m.Prev + 1 + i
		if index > r.last() || r.Log[index].Term != entry.Term && r.bug != "keeps a conflicting entry" {
			r.Log = append(r.Log[:index:index], entry)
		}
	}
	if len(m.Entries) > 0 || r.bug == "truncates on a stale append" {
		r.save(c)
	}
	match := m.Prev + len(m.Entries)
	r.commit(c, min(m.Commit, match))
	return ack{m.Term, match, true}
}

func (r *raft) note(c *sim.Ctx, from int, m ack) {
	r.see(c, m.Term)
	if r.role != "leader" || m.Term != r.Term {
		return
	}
	if !m.OK {
		if r.bug != "never repairs a log" && m.Match+1 < r.next[from] {
			r.next[from] = max(m.Match, r.match[from]) + 1
			r.push(c, from)
		}
		return
	}
	isNews := m.Match > r.match[from]
	r.match[from] = min(r.last(), max(r.match[from], m.Match))
	r.next[from] = max(r.next[from], r.match[from]+1)
	r.match[c.ID()] = r.last()
	index := slices.Sorted(slices.Values(r.match[1:]))[r.cluster.Servers-r.majority()]
	if index <= r.last() && (r.Log[index].Term == r.Term || r.bug == "commits an entry of an earlier term") {
		r.commit(c, index)
	}
	if isNews && r.next[from] <= r.last() && !r.lazy {
		r.push(c, from)
	}
}

func (r *raft) serve(c *sim.Ctx, from int, m consensus.Request) {
	switch {
	case r.role != "leader":
		if r.redirects && r.leader != 0 && !r.cluster.IsServer(from) {
			c.Send(r.leader, m)
		}
		return
	case r.store.Seen(m.Command):
		r.store.Answer(c, m.Command, c.ID())
		return
	case m.Op == consensus.Get && r.bug == "reads without the log":
		c.Send(int(m.Client), consensus.Reply{Seq: m.Seq, Leader: int32(c.ID()), Result: r.store.Value(m.Key)})
		return
	}
	entry := consensus.Entry{Term: r.Term, Command: m.Command}
	if slices.Contains(r.Log, entry) {
		return
	}
	r.Log = append(r.Log, entry)
	r.save(c)
	switch {
	case r.bug == "answers before it commits" && m.Op == consensus.Put:
		c.Send(int(m.Client), consensus.Reply{Seq: m.Seq, Leader: int32(c.ID()), Result: m.Value})
	case r.bug == "does not replicate":
		r.commit(c, r.last())
	}
	if !r.lazy {
		r.beat(c)
	}
}

func (r *raft) commit(c *sim.Ctx, index int) {
	for r.store.Applied() < index {
		command := r.Log[r.store.Applied()+1].Command
		r.store.Apply(c, command)
		if r.role == "leader" {
			r.store.Answer(c, command, c.ID())
		}
	}
}

var bugs = []string{
	"forgets its vote", "forgets its log", "forgets its term", "saves after it sends", "has no random time-out",
	"takes half for a majority", "never steps down", "ignores the election restriction",
	"compares only the lengths of logs", "compares only the last terms", "votes twice",
	"counts a vote of an earlier term", "counts a duplicate vote", "does not replicate",
	"obeys a leader of an earlier term", "never resets its timer", "skips the consistency check",
	"truncates on a stale append", "keeps a conflicting entry",
	"never repairs a log", "commits an entry of an earlier term",
	"reads without the log", "answers before it commits",
}
