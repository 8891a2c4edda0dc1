package consensus

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// Request asks the servers to carry out a command. Its client has signed it.
type Request struct {
	Command
	Signature Signature
}

func (m Request) String() string { return fmt.Sprintf("Request(%v)", m.Command) }

// Reply gives a client the result of its Seq-th command, and says which server to ask next.
type Reply struct {
	Seq, Leader int32
	Result      int
}

func (m Reply) String() string { return fmt.Sprintf("Reply(%d)", m.Result) }

// Called is the record that a client has begun a command.
type Called struct{ Command Command }

func (r Called) String() string { return r.Command.String() }

// Returned is the record that a client has accepted the result of the command that it began last.
type Returned struct{ Result int }

func (r Returned) String() string { return fmt.Sprintf("got %d", r.Result) }

// The timers of a client.
type (
	think struct{}
	retry struct{}
)

// A client makes its requests one at a time. It asks the server that it last heard to be the leader,
// and after each time-out all servers.
type client struct {
	cluster  *Cluster
	needed   int // equal replies, from different servers
	requests int
	script   []Command // nil if the requests are random
	*clientDisk
	leader  int
	replies []reply
	timer   sim.Timer
}

// clientDisk lets a client that restarts go on where it was.
type clientDisk struct {
	request Request
	waiting bool
}

type reply struct{ server, result int }

func (n *client) Start(c *sim.Ctx) {
	n.clientDisk = c.Disk("client", func() any { return &clientDisk{} }).(*clientDisk)
	if n.waiting {
		n.askAll(c)
	} else {
		n.rest(c)
	}
}

func (n *client) Receive(c *sim.Ctx, from int, msg any) {
	switch m := msg.(type) {
	case think:
		n.call(c)
	case retry:
		n.askAll(c)
	case Reply:
		if n.waiting && m.Seq == n.request.Seq && n.count(from, m.Result) >= n.needed {
			n.waiting = false
			c.Cancel(n.timer)
			c.Record(Returned{m.Result})
			if n.cluster.IsServer(int(m.Leader)) {
				n.leader = int(m.Leader)
			}
			n.rest(c)
		}
	}
}

// count adds a server's reply, unless it has given one, and returns how many servers have given that result.
func (n *client) count(server, result int) int {
	count := 1
	for _, r := range n.replies {
		if r.server == server {
			return 0
		}
		if r.result == result {
			count++
		}
	}
	n.replies = append(n.replies, reply{server, result})
	return count
}

// rest begins the next request, at once or after some thinking, unless the client has made them all.
func (n *client) rest(c *sim.Ctx) {
	switch {
	case int(n.request.Seq) == n.requests:
		c.SetState("done")
		c.Done()
	case n.cluster.Think == 0:
		n.call(c)
	default:
		c.After(c.Rand(n.cluster.Think+1), think{})
	}
}

var commandText = regexp.MustCompile(`^k(\d{1,9})(?:\?|(\+?=)(-?\d{1,18}))$`)

// parseCommands reads [Cluster.Commands].
func parseCommands(text string) (scripts [][]Command) {
	if text == "" {
		return nil
	}
	for list := range strings.SplitSeq(text, ";") {
		script := []Command{}
		for word := range strings.FieldsSeq(list) {
			parts := commandText.FindStringSubmatch(word)
			if parts == nil {
				panic(fmt.Errorf("consensus: %q in Commands is not a command such as k1=5, k1+=5 or k1?", word))
			}
			key, _ := strconv.Atoi(parts[1]) // The pattern admits only numbers that fit.
			value, _ := strconv.Atoi(parts[3])
			op := map[string]Op{"": Get, "=": Put, "+=": Add}[parts[2]]
			script = append(script, Command{Op: op, Key: int32(key), Value: value})
		}
		scripts = append(scripts, script)
	}
	return scripts
}

// choose returns the next command of the script, or else a random one.
func (n *client) choose(c *sim.Ctx) (m Command) {
	if n.script != nil {
		return n.script[n.request.Seq]
	}
	m.Op = Op(c.Rand(3))
	m.Key = int32(1 + c.Rand(n.cluster.Keys))
	if m.Op != Get {
		m.Value = 1 + c.Rand(99)
	}
	return m
}

// call sends a new request to the server that the client takes for the leader.
func (n *client) call(c *sim.Ctx) {
	m := n.choose(c)
	m.Client, m.Seq = int32(c.ID()), n.request.Seq+1
	n.request = Request{m, Sign(c, m.Digest())}
	n.waiting = true
	n.replies = n.replies[:0]
	c.Record(Called{m})
	c.Send(n.leader, n.request)
	n.timer = c.After(n.cluster.Timeout, retry{})
}

func (n *client) askAll(c *sim.Ctx) {
	n.cluster.Tell(c, n.request)
	n.timer = c.After(n.cluster.Timeout, retry{})
}
