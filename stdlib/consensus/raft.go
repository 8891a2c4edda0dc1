package consensus

import (
	"fmt"
	"slices"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// Raft replicates a log. A server that hears from no leader stands for election in a new term, and wins with the
// votes of a majority, none of which has a better log. The leader appends each request to its log and copies it
// to the others. An entry of the leader's own term that a majority has stored is committed, with all before it.
// Reads go through the log too. There are no snapshots and no changes of membership.
//
// Model: a complete graph. Servers crash, restart and pause; links lose, duplicate, reorder and partition.
// Term, vote and log are in stable storage.
//
// Guarantee: always at most one leader a term, one log, and a linearizable history. Requests are answered whenever
// a majority can talk with round trips well under the cluster's Timeout.
//
// Cost with n servers: 2n messages a request, the client's two included, and 4 message delays.
// An idle leader sends n-1 heartbeats every quarter of the Timeout, and each is answered.
//
// Source: Ongaro and Ousterhout, 2014, figure 2.
func Raft(cluster Cluster) sim.Protocol {
	return cluster.Serve(1, func(cluster Cluster) sim.Node { return NewRaftNode(cluster) })
}

// NewRaftNode returns one server, for a variant of Raft to embed. It takes the cluster that [Cluster.Serve] hands out.
func NewRaftNode(cluster Cluster) *RaftNode { return &RaftNode{cluster: cluster} }

// An Entry is a command in a log, with the term of the leader that put it there.
type Entry struct {
	Term    int
	Command Command
}

// RequestVote asks for a vote, and describes the end of the candidate's log.
type RequestVote struct{ Term, LastIndex, LastTerm int }

// Vote answers [RequestVote].
type Vote struct {
	Term    int
	Granted bool
}

// Append has a follower store the entries that follow PrevIndex, if its entry there is of PrevTerm.
// With no entries it is a heartbeat.
type Append struct {
	Term, PrevIndex, PrevTerm, Commit int
	Entries                           []Entry
}

// Appended answers [Append]. If OK, the logs agree up to Index. If not, the leader should try the entries after Index.
type Appended struct {
	Term, Index int
	OK          bool
}

func (m RequestVote) String() string { return fmt.Sprintf("RequestVote(t%d)", m.Term) }
func (m Vote) String() string        { return fmt.Sprintf("Vote(%t)", m.Granted) }

func (m Append) String() string {
	if len(m.Entries) == 0 {
		return fmt.Sprintf("Append(t%d)", m.Term)
	}
	return fmt.Sprintf("Append(t%d, #%d)", m.Term, m.PrevIndex+len(m.Entries))
}

func (m Appended) String() string {
	if !m.OK {
		return "Appended(no)"
	}
	return fmt.Sprintf("Appended(#%d)", m.Index)
}

// RaftDisk is what a server keeps through a crash.
type RaftDisk struct {
	Term     int
	VotedFor int     // 0 for nobody
	Log      []Entry // Log[0] is a blank, so that indexes count from 1
}

// The timers of a RaftNode.
type (
	electionTimeout struct{}
	heartbeat       struct{}
)

// maxEntries is the most entries in one message.
const maxEntries = 64

// A RaftNode is a server of [Raft].
type RaftNode struct {
	*RaftDisk
	Role  string // "follower", "candidate" or "leader"
	Store Store  // has applied all entries known to be committed

	cluster     Cluster
	timer       sim.Timer // a leader's heartbeat, or another's election time-out
	voters      []int     // of a candidate
	next, match []int     // of a leader, by server: the next index to send, and the last known to be stored
}

// Start begins as a follower, with what is in stable storage.
func (n *RaftNode) Start(c *sim.Ctx) {
	n.RaftDisk = c.Disk("raft", func() any { return &RaftDisk{Log: []Entry{{}}} }).(*RaftDisk)
	n.become(c, "follower")
}

// Receive first catches up with the term of a message, and then handles it.
func (n *RaftNode) Receive(c *sim.Ctx, from int, msg any) {
	switch m := msg.(type) {
	case electionTimeout:
		n.stand(c)
	case RequestVote:
		n.observe(c, m.Term)
		c.Send(from, Vote{n.Term, n.vote(c, from, m)})
	case Vote:
		if n.observe(c, m.Term); n.Role == "candidate" && m.Term == n.Term && m.Granted {
			n.countVote(c, from)
		}
	case Request:
		n.request(c, m.Command)
	case heartbeat:
		n.replicate(c)
	case Append:
		n.observe(c, m.Term)
		c.Send(from, n.append(c, m))
	case Appended:
		if n.observe(c, m.Term); n.Role == "leader" && m.Term == n.Term {
			n.appended(c, from, m)
		}
	}
}

func (n *RaftNode) observe(c *sim.Ctx, term int) {
	if term > n.Term {
		n.Term, n.VotedFor = term, 0
		if n.Role != "follower" {
			n.become(c, "follower")
		}
	}
}

// become takes a role, or keeps it, and starts its timer afresh.
func (n *RaftNode) become(c *sim.Ctx, role string) {
	if n.Role != role {
		n.Role = role
		c.SetState(role)
	}
	c.Cancel(n.timer)
	if timeout := n.cluster.Timeout; role == "leader" {
		n.timer = c.After(timeout/4, heartbeat{})
	} else {
		n.timer = c.After(timeout+c.Rand(timeout), electionTimeout{})
	}
}

func (n *RaftNode) last() int { return len(n.Log) - 1 }

func (n *RaftNode) majority() int { return n.cluster.Servers/2 + 1 }

func (n *RaftNode) stand(c *sim.Ctx) {
	n.Term++
	n.VotedFor, n.voters = c.ID(), nil
	n.become(c, "candidate")
	n.cluster.Tell(c, RequestVote{n.Term, n.last(), n.Log[n.last()].Term})
	n.countVote(c, c.ID())
}

// vote grants one vote a term, to a candidate whose log is at least as up to date.
func (n *RaftNode) vote(c *sim.Ctx, candidate int, m RequestVote) bool {
	lastTerm := n.Log[n.last()].Term
	behind := m.LastTerm < lastTerm || m.LastTerm == lastTerm && m.LastIndex < n.last()
	if m.Term < n.Term || behind || n.VotedFor != 0 && n.VotedFor != candidate {
		return false
	}
	n.VotedFor = candidate
	n.become(c, "follower")
	return true
}

func (n *RaftNode) countVote(c *sim.Ctx, voter int) {
	if !slices.Contains(n.voters, voter) {
		n.voters = append(n.voters, voter)
	}
	if len(n.voters) >= n.majority() {
		Lead(c, n.Term)
		n.next = slices.Repeat([]int{n.last() + 1}, n.cluster.Servers+1)
		n.match = make([]int, n.cluster.Servers+1)
		n.replicate(c)
	}
}

func (n *RaftNode) request(c *sim.Ctx, m Command) {
	switch {
	case n.Role != "leader":
		c.Discard()
	case n.Store.Seen(m):
		n.Store.Answer(c, m, c.ID())
	default:
		n.Log = append(n.Log, Entry{n.Term, m})
		n.replicate(c)
		n.commit(c, n.last()) // a lone server is a majority
	}
}

// replicate sends every follower what it has not been sent, if only a heartbeat.
func (n *RaftNode) replicate(c *sim.Ctx) {
	n.become(c, "leader")
	n.match[c.ID()] = n.last()
	for id := 1; id <= n.cluster.Servers; id++ {
		if id != c.ID() {
			n.sendEntries(c, id)
		}
	}
}

// sendEntries counts on its message to arrive. If it does not, the follower refuses the next one.
func (n *RaftNode) sendEntries(c *sim.Ctx, id int) {
	prev := n.next[id] - 1
	m := Append{n.Term, prev, n.Log[prev].Term, n.Store.Applied(), nil}
	if prev < n.last() {
		n.next[id] = min(prev+maxEntries, n.last()) + 1
		m.Entries = n.Log[prev+1 : n.next[id]]
	}
	c.Send(id, m)
}

func (n *RaftNode) append(c *sim.Ctx, m Append) Appended {
	if m.Term < n.Term {
		return Appended{Term: n.Term}
	}
	n.become(c, "follower")
	if m.PrevIndex > n.last() {
		return Appended{n.Term, n.last(), false}
	}
	if wrong := n.Log[m.PrevIndex].Term; wrong != m.PrevTerm {
		index := m.PrevIndex
		for index > n.Store.Applied() && n.Log[index].Term == wrong { // skip that whole term
			index--
		}
		return Appended{n.Term, index, false}
	}
	index := m.PrevIndex
	for _, entry := range m.Entries {
		// Only a conflict cuts the log short: this may be an old message that has been overtaken.
		if index++; index > n.last() || n.Log[index].Term != entry.Term {
			n.Log = append(n.Log[:index], entry)
		}
	}
	n.apply(c, min(m.Commit, index))
	return Appended{n.Term, index, true}
}

func (n *RaftNode) appended(c *sim.Ctx, id int, m Appended) {
	if m.OK {
		n.match[id] = max(n.match[id], m.Index)
		n.commit(c, m.Index)
	} else {
		n.next[id] = min(n.next[id], m.Index+1)
	}
	if n.next[id] <= n.last() {
		n.sendEntries(c, id)
	}
}

// commit applies the log up to index, if a majority has stored it. An entry of an earlier term is never committed
// by that count alone, since a later leader could still replace it.
func (n *RaftNode) commit(c *sim.Ctx, index int) {
	if index <= n.Store.Applied() || n.Log[index].Term != n.Term {
		return
	}
	stored := 0
	for _, match := range n.match {
		if match >= index {
			stored++
		}
	}
	if stored >= n.majority() {
		n.apply(c, index)
	}
}

func (n *RaftNode) apply(c *sim.Ctx, index int) {
	for n.Store.Applied() < index {
		m := n.Log[n.Store.Applied()+1].Command
		if n.Store.Apply(c, m); n.Role == "leader" {
			n.Store.Answer(c, m, c.ID())
		}
	}
}
