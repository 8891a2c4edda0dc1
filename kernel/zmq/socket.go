package zmq

import (
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/go-zeromq/zmq4"
)

// A socket is a listener and the peers that it has accepted.
type socket struct {
	listener net.Listener

	mu     sync.Mutex
	peers  []*peer // oldest first
	closed bool
}

// accept serves peers until the socket is closed. It calls receive with each message, and report with
// the reason why a peer was dropped.
func (s *socket) accept(kind zmq4.SocketType, receive func(from *peer, frames [][]byte), report func(error)) {
	for {
		conn, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(50 * time.Millisecond) // out of descriptors, until silent peers time out
			continue
		}
		go func() {
			err := s.serve(conn, kind, receive)
			for _, ordinary := range []error{io.EOF, net.ErrClosed, syscall.ECONNRESET, syscall.EPIPE} {
				if errors.Is(err, ordinary) {
					return
				}
			}
			report(err)
		}()
	}
}

func (s *socket) serve(conn net.Conn, kind zmq4.SocketType, receive func(*peer, [][]byte)) error {
	defer func() { _ = conn.Close() }()
	p, err := greet(conn, kind)
	if err != nil {
		return err
	}
	s.mu.Lock()
	if s.closed {
		s.mu.Unlock()
		return net.ErrClosed
	}
	s.peers = append(s.peers, p)
	s.mu.Unlock()
	go p.write()
	defer func() {
		p.hangUp(time.Now())
		s.mu.Lock()
		defer s.mu.Unlock()
		s.peers = slices.DeleteFunc(s.peers, func(q *peer) bool { return q == p })
	}()
	for {
		frames, err := p.read()
		if err != nil {
			return err
		}
		receive(p, frames)
	}
}

// find returns the peer that is the same client as like, which may be on another socket or have reconnected since.
func (s *socket) find(like *peer) *peer {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range slices.Backward(s.peers) {
		if p == like || p.identity != "" && p.identity == like.identity {
			return p
		}
	}
	return nil
}

func (s *socket) sendAll(frames [][]byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.peers {
		p.send(frames)
	}
}

// close stops listening, and returns the peers, which have until the deadline to take their queued messages.
func (s *socket) close(deadline time.Time) []*peer {
	_ = s.listener.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for _, p := range s.peers {
		p.hangUp(deadline)
	}
	return slices.Clone(s.peers)
}
