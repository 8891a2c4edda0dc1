package server

import (
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/gophernb/gophernb/kernel"
)

// How many bytes of messages a relay keeps.
const (
	keepDelivered = 2 << 20   // though all have them: a page that is reloaded wants its running cell's output again
	keepForAbsent = 32 << 20  // for a client that is away
	keepForSlow   = 256 << 20 // for one that is connected
)

// forgetAfter is how long a client can be away and still catch up.
const forgetAfter = 12 * time.Hour

// A relay holds a kernel's latest messages in one numbered list, through which each client goes at its own pace.
// So no client holds up the kernel or another client, and one that comes back goes on where it stopped.
type relay struct {
	mu      sync.Mutex
	entries []entry
	first   int // the number of entries[0]
	size    int
	clients map[string]*client
	runs    *runLog
	life    int // counts the kernels that have been silenced
	last    time.Time
	closed  bool
}

// An entry is a message with the two fields of its header that transports need.
type entry struct {
	kernel.Message
	ID   string `json:"msg_id"`
	Type string `json:"msg_type"`

	number int
	to     *client // nil for all, or allPages
}

func newEntry(m kernel.Message, to *client) entry {
	var e entry
	_ = json.Unmarshal(m.Header, &e) // The kernel has written it.
	e.Message, e.to = m, to
	return e
}

func (e entry) size() int { return 200 + len(e.Header) + len(e.Parent) + len(e.Content) }

// A client is one session_id, over all its connections. Its relay's lock covers its fields.
type client struct {
	next      int // the number of the message to send next
	confirmed int // the messages before this one are known to have arrived
	link      *link
	left      time.Time
	isPage    bool
}

// allPages is the receiver of the replies to a run. Any page can show them, and give the input that a cell asks for.
var allPages = &client{}

// A link is one connection of a client.
type link struct {
	client *client
	wake   chan struct{} // has a value when there may be something to take
}

func (l *link) notify() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

func newRelay() *relay {
	return &relay{clients: map[string]*client{}, runs: newRunLog(), last: time.Now()}
}

func (r *relay) end() int { return r.first + len(r.entries) }

// sender returns a function that adds messages for one client, or for all, until [relay.silence].
func (r *relay) sender(to *client) func(kernel.Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	life := r.life
	return func(m kernel.Message) {
		e := newEntry(m, to)
		r.mu.Lock()
		defer r.mu.Unlock()
		if life == r.life {
			r.last = time.Now()
			r.add(e)
		}
	}
}

func (r *relay) add(e entry) {
	e.number = r.end()
	r.runs.note(e)
	e.Shown = nil // It would double the memory that an entry holds.
	r.entries, r.size = append(r.entries, e), r.size+e.size()
	r.trim()
	r.notifyAll()
}

// receiver notes a message from c, and returns whom the replies to it are for.
func (r *relay) receiver(m kernel.Message, c *client) *client {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !c.isPage {
		return c
	}
	if m.Channel == kernel.Stdin {
		if echo, ok := r.runs.echo(m); ok {
			r.add(newEntry(echo, allPages))
		}
	} else if r.runs.request(m) {
		return allPages
	}
	return c
}

func (r *relay) withRuns(use func(*runLog)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	use(r.runs)
}

// hasUnwatchedNews reports whether there may be outputs to save, and no page that would save them.
func (r *relay) hasUnwatchedNews() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.clients {
		if c.isPage && c.link != nil {
			return false
		}
	}
	return r.runs.news
}

// silence makes the senders so far do nothing, so that a kernel's last words are not taken for its successor's.
func (r *relay) silence() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.life++
	r.runs.endAll()
}

// close ends each link once it has taken what is left.
func (r *relay) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	r.notifyAll()
}

func (r *relay) notifyAll() {
	for _, c := range r.clients {
		if c.link != nil {
			c.link.notify()
		}
	}
}

func (r *relay) trim() {
	if r.size <= keepDelivered {
		return
	}
	unconfirmed, unsent := r.end(), r.end()
	for _, c := range r.clients {
		if !c.isPage {
			unconfirmed = min(unconfirmed, c.confirmed)
		} else if c.link != nil {
			unconfirmed = min(unconfirmed, c.next)
		}
		if c.link != nil {
			unsent = min(unsent, c.next)
		}
	}
	for {
		dropsDelivered := r.size > keepDelivered && r.first < unconfirmed
		dropsForAbsent := r.size > keepForAbsent && r.first < unsent
		dropsForSlow := r.size > keepForSlow && len(r.entries) > 1
		if !dropsDelivered && !dropsForAbsent && !dropsForSlow {
			return
		}
		r.size -= r.entries[0].size()
		r.entries[0] = entry{}
		r.entries = r.entries[1:]
		r.first++
	}
}

// join connects the client with this id, in place of any connection that it has. A new client gets the messages
// from now on. One that knows the msg_id of the last message that it has seen may give it as after.
// A page does not catch up. Its first message is a summary of the runs so far.
func (r *relay) join(id, after string, isPage bool) *link {
	r.mu.Lock()
	defer r.mu.Unlock()
	isGone := func(_ string, c *client) bool { return c.link == nil && time.Since(c.left) > forgetAfter }
	maps.DeleteFunc(r.clients, isGone)
	c := r.clients[id]
	if c == nil {
		c = &client{confirmed: r.end(), isPage: isPage}
		r.clients[id] = c
	} else if c.link != nil {
		c.link.notify()
	}
	if i := slices.IndexFunc(r.entries, func(e entry) bool { return e.ID == after }); i >= 0 {
		c.confirmed = r.first + i + 1
	}
	if isPage {
		c.confirmed = r.end()
	}
	c.next, c.link = c.confirmed, &link{c, make(chan struct{}, 1)}
	if isPage {
		r.add(newEntry(r.runs.summary(), c))
	}
	c.link.notify()
	return c.link
}

// A batch is what a link has to send next.
type batch struct {
	entries []entry
	gap     bool // messages before them have been dropped
	last    bool // the link is to be closed after them
}

func (r *relay) take(l *link) batch {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := l.client
	if c.link != l {
		return batch{last: true}
	}
	b := batch{gap: c.next < r.first, last: r.closed}
	for _, e := range r.entries[max(c.next-r.first, 0):] {
		if e.to == nil || e.to == c || e.to == allPages && c.isPage {
			b.entries = append(b.entries, e)
		}
	}
	c.next = r.end()
	return b
}

// confirm notes that the messages before number n have reached the client.
func (r *relay) confirm(l *link, n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := l.client; c.link == l {
		c.confirmed = min(max(c.confirmed, n), c.next)
		r.trim()
	}
}

func (r *relay) leave(l *link) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := l.client; c.link == l {
		c.link, c.left = nil, time.Now()
	}
	l.notify()
}

// activity returns the time of the latest message, and the number of links.
func (r *relay) activity() (last time.Time, links int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.clients {
		if c.link != nil {
			links++
		}
	}
	return r.last, links
}
