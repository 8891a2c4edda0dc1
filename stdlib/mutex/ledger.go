package mutex

import (
	"slices"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// An Entry is one request for the lock, and what came of it. A time is [sim.Never] for what did not happen.
type Entry struct {
	Node int
	// Requested is Never for a node that entered without setting the state [Wanted]. A crash counts as leaving.
	Requested, Entered, Left int
}

// A ledger follows the clients' states through a run. Its memory does not grow with the number of entries.
type ledger struct {
	clients byID
	waiting int
	inside  []*client
	last    Entry // the last to leave
	changes int   // requests and exits so far

	entries                int
	fleeting               int // entries that ended in the call of a handler in which they began
	client, sync, response tally
	overlap                [2]Entry // the first breach of safety, as it began
	unsafe                 bool
	withdrawn              *Entry      // the first request that a live node gave up
	keep                   func(Entry) // if not nil, it gets each entry as it ends

	nodes    int
	finished int // the nodes 1 to finished have no more to do
	over     bool
	messages int // sent by then
	stopped  bool
}

type client struct {
	Entry
	waits, held bool
	step        int // of its entry
	alone       int // the ledger's changes at its request, if nobody else waited or held then
}

// byID finds a node's client: in a list if its id is small, as nearly all are.
type byID struct {
	near []*client
	far  map[int]*client
}

func (b *byID) get(id int) *client {
	if id < 0 || id >= 1<<20 {
		if b.far == nil {
			b.far = map[int]*client{}
		}
		if b.far[id] == nil {
			b.far[id] = &client{}
		}
		return b.far[id]
	}
	for len(b.near) <= id {
		b.near = append(b.near, &client{})
	}
	return b.near[id]
}

// observed returns the ledger that [Workload.Setup] gave the run, or nil.
func observed(run *sim.Result) *ledger {
	for _, o := range run.Observers() {
		if l, ok := o.(*ledger); ok {
			return l
		}
	}
	return nil
}

func ledgerOf(run *sim.Result) *ledger {
	if l := observed(run); l != nil {
		return l
	}
	return (&ledger{}).read(run)
}

func (l *ledger) read(run *sim.Result) *ledger {
	for e := range run.Events() {
		l.Observe(e)
	}
	return l
}

// Observe takes in a change of state, a crash or a restart.
func (l *ledger) Observe(e sim.Event) {
	switch e.Kind {
	case sim.Restarted:
		l.finished, l.over = 0, false
	case sim.Crashed:
		l.end(l.clients.get(e.Node), &e)
	case sim.StateChanged:
		switch c := l.clients.get(e.Node); e.Value.(string) {
		case Wanted:
			if !c.waits {
				l.end(c, &e)
				l.request(c, &e)
			}
		case Held:
			if !c.held {
				l.enter(c, &e)
			}
		case Released, "":
			if c.waits && l.withdrawn == nil {
				l.withdrawn = &Entry{Node: e.Node, Requested: c.Requested}
			}
			l.end(c, &e)
		}
	}
}

func (l *ledger) request(c *client, e *sim.Event) {
	l.changes++
	*c = client{Entry: Entry{e.Node, e.Time, sim.Never, sim.Never}, waits: true}
	if l.waiting+len(l.inside) == 0 {
		c.alone = l.changes
	}
	l.waiting++
}

func (l *ledger) enter(c *client, e *sim.Event) {
	if c.waits {
		l.waiting--
		l.response.add(e.Time - c.Requested)
		if c.alone == l.changes {
			l.client.add(e.Time - c.Requested)
		}
		takesOver := l.entries > 0 && len(l.inside) == 0 && l.last.Node != e.Node
		if takesOver && c.Requested < l.last.Left {
			l.sync.add(e.Time - l.last.Left)
		}
	} else {
		c.Entry = Entry{e.Node, sim.Never, sim.Never, sim.Never}
	}
	c.Entered, c.step, c.waits, c.held = e.Time, e.Step, false, true
	if len(l.inside) > 0 && !l.unsafe {
		l.unsafe, l.overlap = true, [2]Entry{l.inside[0].Entry, c.Entry}
	}
	l.inside = append(l.inside, c)
	l.entries++
}

// end has a client leave, or give up its request.
func (l *ledger) end(c *client, e *sim.Event) {
	switch {
	case c.held:
		c.Left = e.Time
		if e.Kind == sim.StateChanged && e.Step == c.step {
			l.fleeting++
		}
		l.last = c.Entry
		i := slices.Index(l.inside, c)
		l.inside[i], l.inside = l.inside[len(l.inside)-1], l.inside[:len(l.inside)-1]
	case c.waits:
		l.waiting--
	default:
		return
	}
	c.waits, c.held = false, false
	l.changes++
	if l.keep != nil {
		l.keep(c.Entry)
	}
}

// overstays tells whether a driven run should be stopped: all its clients are done, and N more messages have been sent.
func (l *ledger) overstays(run *sim.Result) bool {
	if l.waiting+len(l.inside) > 0 {
		return false
	}
	if l.nodes == 0 {
		l.nodes = len(run.IDs())
	}
	for ; l.finished < l.nodes; l.finished++ {
		id := l.finished + 1
		if c, ok := run.Node(id).(*Client); !run.Crashed(id) && (!ok || !c.finished()) {
			return false
		}
	}
	if !l.over {
		l.over, l.messages = true, run.Messages
	}
	l.stopped = run.Messages-l.messages >= l.nodes
	return l.stopped
}
