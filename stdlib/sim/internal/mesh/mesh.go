// Package mesh carries the messages of real processes, over one TCP connection for each direction between two nodes.
// Sending never waits. Messages arrive in order, and those for a node that is down are lost.
package mesh

import (
	"crypto/subtle"
	"encoding/gob"
	"io"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/gophernb/gophernb/internal/cluster"
)

// A Frame is one message.
type Frame struct {
	From int
	// Call is the number of the call that the message belongs to, or 0. Restarts are those of the caller.
	Call, Restarts int
	IsReply        bool
	Value          []byte
}

// A Mesh is one node's connections.
type Mesh struct {
	cluster.Assignment
	listener net.Listener
	outboxes []*Queue[Frame]
	unsent   sync.WaitGroup
}

const timeout = 2 * time.Second

// Listen opens the node's port.
func Listen(a cluster.Assignment) (*Mesh, error) {
	address := &net.TCPAddr{Port: a.Port}
	if own := a.Hosts[a.ID-1]; own.IsLoopback() {
		address.IP = own.AsSlice()
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, err
	}
	a.Port = listener.Addr().(*net.TCPAddr).Port
	return &Mesh{Assignment: a, listener: listener}, nil
}

// Open begins to send and to receive. It takes the port of each node.
func (m *Mesh) Open(ports []int, deliver func(Frame)) {
	for i, host := range m.Hosts {
		link := &link{address: netip.AddrPortFrom(host, uint16(ports[i])), token: m.Token}
		m.outboxes = append(m.outboxes, NewQueue(func(frame Frame) {
			link.send(frame)
			m.unsent.Done()
		}))
	}
	go func() {
		for {
			conn, err := m.listener.Accept()
			if err != nil {
				return
			}
			go m.receive(conn, deliver)
		}
	}()
}

// Send queues a message.
func (m *Mesh) Send(to int, frame Frame) {
	frame.From = m.ID
	m.unsent.Add(1)
	m.outboxes[to-1].Put(frame)
}

// Flush waits a short while for the queued messages to leave.
func (m *Mesh) Flush() {
	left := make(chan struct{})
	go func() {
		m.unsent.Wait()
		close(left)
	}()
	select {
	case <-left:
	case <-time.After(timeout):
	}
}

func (m *Mesh) receive(conn net.Conn, deliver func(Frame)) {
	defer conn.Close()
	token := make([]byte, len(m.Token))
	if _, err := io.ReadFull(conn, token); err != nil || subtle.ConstantTimeCompare(token, []byte(m.Token)) == 0 {
		return
	}
	for decoder := gob.NewDecoder(conn); ; {
		var frame Frame
		if decoder.Decode(&frame) != nil {
			return
		}
		deliver(frame)
	}
}

// A link is the connection to one node.
type link struct {
	address netip.AddrPort
	token   string
	conn    net.Conn
	encoder *gob.Encoder
}

func (l *link) send(frame Frame) {
	if l.conn != nil {
		if l.encoder.Encode(frame) == nil {
			return
		}
		l.conn.Close()
	}
	conn, err := net.DialTimeout("tcp", l.address.String(), timeout)
	l.conn = conn
	if err != nil {
		return
	}
	go func() { // The other node never writes, so this ends when it has gone. The next message then dials again.
		_, _ = io.Copy(io.Discard, conn)
		conn.Close()
	}()
	l.encoder = gob.NewEncoder(conn)
	_, _ = io.WriteString(conn, l.token)
	_ = l.encoder.Encode(frame)
}

// A Queue has no bound, and hands its values to a function one by one.
type Queue[T any] struct {
	take    func(T)
	mu      sync.Mutex
	waiting []T
}

// NewQueue returns an empty queue.
func NewQueue[T any](take func(T)) *Queue[T] { return &Queue[T]{take: take} }

// Put adds a value, and does not wait.
func (q *Queue[T]) Put(value T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, value)
	if len(q.waiting) == 1 {
		go q.drain(value)
	}
}

// drain leaves each value in the queue until it has been taken, so that only one drain runs at a time.
func (q *Queue[T]) drain(first T) {
	for hasMore := true; hasMore; {
		q.take(first)
		q.mu.Lock()
		q.waiting = q.waiting[1:]
		hasMore = len(q.waiting) > 0
		if hasMore {
			first = q.waiting[0]
		}
		q.mu.Unlock()
	}
}
