// Package consensus holds [Raft], [PBFT], the checks that judge them, and [Paxos] with the adversary that shows
// why no such algorithm can promise to finish in an asynchronous network.
//
//	cluster := consensus.Cluster{Servers: 5, Requests: 20}
//	run := sim.Complete(7).Crash(1, 100).Until(2000).Run(consensus.Raft(cluster))
//	consensus.Check(run)     // one log, one leader a term, a linearizable history, all requests answered
//	consensus.HistoryOf(run) // what the clients saw
//
// Raft and PBFT replicate a [Store] for clients that make random requests. A server of one's own gets the same
// clients from [Cluster.Serve], and the same checks if it applies its log to a Store.
package consensus

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// A Cluster divides the nodes of a complete graph into servers and clients.
type Cluster struct {
	Servers  int // nodes 1 to Servers are servers, and the rest are clients
	Requests int // how many each client makes, one after another
	Keys     int // how many keys they use; 2 if zero
	Think    int // before each request a client waits for a random time, up to this
	Timeout  int // the time-out of clients and servers; 20 if zero
	// Commands fixes what the clients ask, in place of Requests and Keys. A semicolon ends the list of each client:
	// with "k1=5 k1?; k1+=2", the first client writes and then reads, and the second adds.
	Commands string
}

// MaxParameter is the largest value of any parameter.
const MaxParameter = 1 << 30

// InRange panics, with the name of the parameter, unless its value is from least to [MaxParameter].
func InRange(name string, value, least int) {
	if value < least || value > MaxParameter {
		panic(fmt.Errorf("consensus: %s is %d, but must be from %d to %d", name, value, least, MaxParameter))
	}
}

// Serve returns the protocol in which the servers are made by the function, which is given the cluster with its
// defaults filled in. The other nodes are clients. They send [Request] messages, and believe a [Reply] once
// that many servers have given it. The run ends when they have had all their answers; if they might not, or if there
// are no requests, its scenario needs an Until. Serve panics if a parameter is out of range.
func (k Cluster) Serve(replies int, server func(Cluster) sim.Node) sim.Protocol {
	k.Keys, k.Timeout = cmp.Or(k.Keys, 2), cmp.Or(k.Timeout, 20)
	InRange("Servers", k.Servers, 1)
	InRange("Requests", k.Requests, 0)
	InRange("Keys", k.Keys, 1)
	InRange("Think", k.Think, 0)
	InRange("Timeout", k.Timeout, 4)
	if replies < 1 || replies > k.Servers {
		panic(fmt.Errorf("consensus: replies is %d, but must be from 1 to Servers, which is %d", replies, k.Servers))
	}
	if server == nil {
		panic(errors.New("consensus: the function that makes a server is nil"))
	}
	s := &service{k, replies, server, parseCommands(k.Commands)}
	return func() sim.Node { return &member{service: s} }
}

// IsServer tells whether a node is a server.
func (k *Cluster) IsServer(id int) bool { return id >= 1 && id <= k.Servers }

// Tell sends a message to every server but the sender.
func (k *Cluster) Tell(c Actor, msg any) {
	for id := 1; id <= k.Servers; id++ {
		if id != c.ID() {
			c.Send(id, msg)
		}
	}
}

// Nodes is a [*sim.Result], or the [*check.State] that a property is given.
type Nodes interface {
	IDs() []int
	Node(id int) sim.Node
}

// Server returns one of the servers that [Cluster.Serve] made, as the run left it. It is nil if that node never ran.
func Server(run Nodes, id int) sim.Node {
	m, ok := run.Node(id).(*member)
	if !ok || !m.cluster.IsServer(id) {
		panic(fmt.Errorf("consensus: node %d is no server of a cluster", id))
	}
	return m.node
}

// Leading is the record that [Lead] makes.
type Leading struct{ Term int }

func (r Leading) String() string { return fmt.Sprintf("leads %d", r.Term) }

// Lead records that the server leads a term or view, so that [Check] can tell if another does too.
func Lead(c Actor, term int) { c.Record(Leading{term}) }

type service struct {
	cluster Cluster
	replies int
	server  func(Cluster) sim.Node
	scripts [][]Command // for each client, if the cluster has Commands
}

// A member becomes a server or a client once it knows its id.
type member struct {
	*service
	node sim.Node
}

func (m *member) Name() string {
	return sim.Protocol(func() sim.Node { return m.server(m.cluster) }).Name()
}

// NodeName passes on the name that a server has given itself.
func (m *member) NodeName() string {
	if named, ok := m.node.(sim.NodeNamer); ok {
		return named.NodeName()
	}
	return ""
}

func (m *member) Start(c *sim.Ctx) {
	switch k := &m.cluster; {
	case k.Servers > c.N():
		panic(fmt.Errorf("consensus: Servers is %d, but the network has only %d nodes", k.Servers, c.N()))
	case c.ID() < 1 || c.ID() > c.N():
		panic(errors.New("consensus: a cluster needs the ids 1 to n, as in sim.Complete"))
	case m.scripts != nil && len(m.scripts) != c.N()-k.Servers:
		panic(fmt.Errorf("consensus: Commands has %d lists, but the network has room for %d clients",
			len(m.scripts), c.N()-k.Servers))
	case k.IsServer(c.ID()):
		m.node = m.server(*k)
		if k.Servers < c.N() && (k.Requests > 0 || m.scripts != nil) {
			c.Done() // so that the run ends when the clients are done
		}
	case m.scripts != nil:
		script := m.scripts[c.ID()-k.Servers-1]
		m.node = &client{cluster: k, needed: m.replies, leader: 1, requests: len(script), script: script}
	default:
		m.node = &client{cluster: k, needed: m.replies, leader: 1, requests: k.Requests}
	}
	m.node.Start(c)
}

// Receive starts a node that the message wakes.
func (m *member) Receive(c *sim.Ctx, from int, msg any) {
	if m.node == nil {
		m.Start(c)
	}
	m.node.Receive(c, from, msg)
}

// Report adds to the summary of a run.
func (m *member) Report(run *sim.Result) string {
	return fmt.Sprintf("Requests answered: %d of %d.", HistoryOf(run).Answered(), m.requests(run))
}

func (m *member) requests(run *sim.Result) int {
	if m.scripts != nil {
		return len(slices.Concat(m.scripts...))
	}
	return (len(run.IDs()) - m.cluster.Servers) * m.cluster.Requests
}
