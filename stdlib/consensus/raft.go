package consensus

import (
	"fmt"
	"slices"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// Raft replicates a log. A server that hears from no leader stands for election in a new term. It wins with the votes
// of a majority, none of which has a more up-to-date log. The leader appends each request to its log and copies it to
// the followers. When a majority has stored an entry of the leader's own term, that entry and all earlier ones are
// committed. Reads go through the log too. There are no snapshots and no changes of membership.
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

// NewRaftNode returns one server, for a variant of Raft to embed. Its cluster is the one that [Cluster.Serve] passes.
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

// Append is the paper's AppendEntries. It asks a follower to store the entries that follow PrevIndex, provided that
// the follower's entry at PrevIndex is from PrevTerm. Commit is the leader's commit index.
// An Append with no entries is a heartbeat.
type Append struct {
	Term, PrevIndex, PrevTerm, Commit int
	Entries                           []Entry
}

// Appended answers [Append]. If OK is true, the two logs agree up to Index.
// Otherwise the leader should try again with the entries after Index.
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

// RaftDisk is the paper's persistent state, which a server keeps through a crash.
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
	Store Store  // applies each entry as soon as it is committed, so Store.Applied() is the commit index

	cluster Cluster
	timer   sim.Timer // a leader's next heartbeat, or any other server's election time-out
	voters  []int     // the servers that have voted for this candidate

	// A leader keeps these for each server, by id.
	next  []int // nextIndex: the next entry to send to the server
	match []int // matchIndex: the last entry that the server is known to have stored
}

// Start loads the persistent state and makes the server a follower.
func (n *RaftNode) Start(c *sim.Ctx) {
	n.RaftDisk = c.Disk("raft", func() any { return &RaftDisk{Log: []Entry{{}}} }).(*RaftDisk)
	n.become(c, "follower")
}

// Receive handles a message or a timer. A message from another server first brings this server's term up to date.
func (n *RaftNode) Receive(c *sim.Ctx, from int, msg any) {
	switch m := msg.(type) {
	case electionTimeout:
		n.startElection(c)
	case RequestVote:
		n.updateTerm(c, m.Term)
		granted := n.vote(c, from, m)
		c.Send(from, Vote{Term: n.Term, Granted: granted})
	case Vote:
		n.updateTerm(c, m.Term)
		if n.Role == "candidate" && m.Term == n.Term && m.Granted {
			n.countVote(c, from)
		}
	case Request:
		n.handleRequest(c, m.Command)
	case heartbeat:
		n.replicate(c)
	case Append:
		n.updateTerm(c, m.Term)
		c.Send(from, n.appendEntries(c, m))
	case Appended:
		n.updateTerm(c, m.Term)
		if n.Role == "leader" && m.Term == n.Term {
			n.handleAppended(c, from, m)
		}
	}
}

// updateTerm follows the rule for all servers: a server that sees a later term adopts it and becomes a follower.
func (n *RaftNode) updateTerm(c *sim.Ctx, term int) {
	if term <= n.Term {
		return
	}
	n.Term = term
	n.VotedFor = 0
	if n.Role != "follower" {
		n.become(c, "follower")
	}
}

// become gives the server a role, which may be the one that it has already, and restarts the timer of that role.
func (n *RaftNode) become(c *sim.Ctx, role string) {
	if n.Role != role {
		n.Role = role
		c.SetState(role)
	}
	c.Cancel(n.timer)
	timeout := n.cluster.Timeout
	if role == "leader" {
		n.timer = c.After(timeout/4, heartbeat{})
	} else {
		// A random time-out makes it unlikely that two candidates split the vote again and again.
		n.timer = c.After(timeout+c.Rand(timeout), electionTimeout{})
	}
}

func (n *RaftNode) lastIndex() int { return len(n.Log) - 1 }

func (n *RaftNode) lastTerm() int { return n.Log[n.lastIndex()].Term }

func (n *RaftNode) commitIndex() int { return n.Store.Applied() }

func (n *RaftNode) majority() int { return n.cluster.Servers/2 + 1 }

// Leader election (section 5.2 of the paper).

// startElection begins a new term, in which the server votes for itself and asks the others for their votes.
func (n *RaftNode) startElection(c *sim.Ctx) {
	n.Term++
	n.VotedFor = c.ID()
	n.voters = nil
	n.become(c, "candidate")
	n.cluster.Tell(c, RequestVote{Term: n.Term, LastIndex: n.lastIndex(), LastTerm: n.lastTerm()})
	n.countVote(c, c.ID())
}

// vote grants at most one vote in a term, and only to a candidate whose log is at least as up to date as this server's.
func (n *RaftNode) vote(c *sim.Ctx, candidate int, m RequestVote) (granted bool) {
	if m.Term < n.Term {
		return false
	}
	mayVote := n.VotedFor == 0 || n.VotedFor == candidate
	upToDate := m.LastTerm > n.lastTerm() || (m.LastTerm == n.lastTerm() && m.LastIndex >= n.lastIndex())
	if !mayVote || !upToDate {
		return false
	}
	n.VotedFor = candidate
	n.become(c, "follower")
	return true
}

// countVote makes the candidate leader once a majority has voted for it. A duplicate of a vote counts once.
func (n *RaftNode) countVote(c *sim.Ctx, voter int) {
	if !slices.Contains(n.voters, voter) {
		n.voters = append(n.voters, voter)
	}
	if len(n.voters) < n.majority() {
		return
	}
	Lead(c, n.Term)
	n.next = slices.Repeat([]int{n.lastIndex() + 1}, n.cluster.Servers+1)
	n.match = make([]int, n.cluster.Servers+1)
	n.replicate(c)
}

// Log replication (section 5.3 of the paper).

// handleRequest has a leader append a client's command to its log. Other servers ignore the request.
func (n *RaftNode) handleRequest(c *sim.Ctx, command Command) {
	switch {
	case n.Role != "leader":
		c.Discard()
	case n.Store.Seen(command): // the client has missed the reply and asks again
		n.Store.Answer(c, command, c.ID())
	default:
		n.Log = append(n.Log, Entry{Term: n.Term, Command: command})
		n.replicate(c)
		n.advanceCommitIndex(c) // in a cluster of one, the leader alone is a majority
	}
}

// replicate sends each follower the entries that it has not been sent yet, or a heartbeat if there are none.
func (n *RaftNode) replicate(c *sim.Ctx) {
	n.become(c, "leader")
	n.match[c.ID()] = n.lastIndex()
	for id := 1; id <= n.cluster.Servers; id++ {
		if id != c.ID() {
			n.sendEntries(c, id)
		}
	}
}

// sendEntries sends one Append to a follower, and advances the follower's next index without waiting for the answer.
// If the message is lost, the follower refuses the next Append, and handleAppended moves the index back.
func (n *RaftNode) sendEntries(c *sim.Ctx, follower int) {
	prev := n.next[follower] - 1
	m := Append{Term: n.Term, PrevIndex: prev, PrevTerm: n.Log[prev].Term, Commit: n.commitIndex()}
	if prev < n.lastIndex() {
		last := min(prev+maxEntries, n.lastIndex())
		m.Entries = n.Log[prev+1 : last+1]
		n.next[follower] = last + 1
	}
	c.Send(follower, m)
}

// appendEntries is the follower's side of replication. The numbers are those of the rules in figure 2.
func (n *RaftNode) appendEntries(c *sim.Ctx, m Append) Appended {
	// 1. Refuse the leader of an earlier term.
	if m.Term < n.Term {
		return Appended{Term: n.Term, OK: false}
	}
	n.become(c, "follower")

	// 2. Refuse unless the log has an entry at PrevIndex whose term is PrevTerm.
	if m.PrevIndex > n.lastIndex() {
		return Appended{Term: n.Term, Index: n.lastIndex(), OK: false}
	}
	if n.Log[m.PrevIndex].Term != m.PrevTerm {
		return Appended{Term: n.Term, Index: n.beforeTermOf(m.PrevIndex), OK: false}
	}

	// 3 and 4. Delete a conflicting entry and all that follow it, and append the entries that are new.
	// Without a conflict nothing is deleted, because this may be an old message that a later one has overtaken.
	index := m.PrevIndex
	for _, entry := range m.Entries {
		index++
		alreadyStored := index <= n.lastIndex() && n.Log[index].Term == entry.Term
		if !alreadyStored {
			n.Log = append(n.Log[:index], entry)
		}
	}

	// 5. Commit what the leader has committed, as far as this message shows the two logs to agree.
	n.commit(c, min(m.Commit, index))
	return Appended{Term: n.Term, Index: index, OK: true}
}

// beforeTermOf steps back from a conflicting entry over all the uncommitted entries of the same term.
// The leader tries again from there, so a conflict costs one round trip for each term, and not one for each entry.
func (n *RaftNode) beforeTermOf(index int) int {
	term := n.Log[index].Term
	for index > n.commitIndex() && n.Log[index].Term == term {
		index--
	}
	return index
}

// handleAppended has the leader note how far a follower's log matches its own, and send what the follower still lacks.
func (n *RaftNode) handleAppended(c *sim.Ctx, follower int, m Appended) {
	if m.OK {
		n.match[follower] = max(n.match[follower], m.Index)
		n.advanceCommitIndex(c)
	} else {
		n.next[follower] = min(n.next[follower], m.Index+1)
	}
	if n.next[follower] <= n.lastIndex() {
		n.sendEntries(c, follower)
	}
}

// advanceCommitIndex follows the leader's last rule in figure 2: it commits up to the largest index N that a majority
// has stored, provided that entry N is from the current term. An entry of an earlier term is never committed by
// counting its replicas, because a later leader could still replace it (figure 8 of the paper).
func (n *RaftNode) advanceCommitIndex(c *sim.Ctx) {
	index := n.commitIndex()
	for n.replicas(index+1) >= n.majority() {
		index++
	}
	if n.Log[index].Term == n.Term {
		n.commit(c, index)
	}
}

// replicas counts the servers that the leader knows to have stored the entry at an index.
func (n *RaftNode) replicas(index int) int {
	count := 0
	for _, match := range n.match {
		if match >= index {
			count++
		}
	}
	return count
}

// commit applies the log to the store, up to an index. A leader also answers the clients.
func (n *RaftNode) commit(c *sim.Ctx, index int) {
	for n.commitIndex() < index {
		command := n.Log[n.commitIndex()+1].Command
		n.Store.Apply(c, command)
		if n.Role == "leader" {
			n.Store.Answer(c, command, c.ID())
		}
	}
}
